"""What every count model promises, present and future."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import repeat_yesterday
from sklearn.linear_model import Ridge

import railnb
from railnb.evaluation.contract import small_city
from railnb.models import COUNT_MODELS
from railnb.models.base import Band, Forecast, Forecaster
from railnb.models.baselines import LastValue

# Four weeks of cards that end in Mid-Autumn 2019, and that holiday a year before.


@pytest.fixture(scope="module")
def city():
    return small_city()


@pytest.mark.parametrize("horizon", [1, 40])
@pytest.mark.parametrize("model", [*COUNT_MODELS, Ridge, repeat_yesterday])
def test_contract(city, model, horizon):
    railnb.check_model(model, city, horizon=horizon)


def outsider(answer):
    """A subclass whose answer(city, origins) is (mean, lower, upper), each [series, origin]."""

    class Mine(Forecaster):
        def predict(self, city, origins, horizon):
            parts = np.broadcast_arrays(*answer(city, origins), city.counts.flat[:, origins])[:3]
            return Forecast(np.repeat(np.array(parts)[..., None], horizon, axis=3))

    return Mine()


def around(mean):
    return mean, mean / 2, mean * 2


def days_total(city, origins):
    return around(city.counts.values.sum(axis=2)[:, origins // city.counts.per_day] / 16)


def last_day_only(city, origins):
    return around(city.counts.flat[:, origins - (origins < origins[-16])])


LEAKS = {
    "the count itself": lambda city, o: around(city.counts.flat[:, o]),
    "a mean of all days": lambda city, o: around(city.counts.flat.mean()),
    "the day's total": days_total,
    "on the last day alone": last_day_only,
    "in the interval alone": lambda city, o: (0, 0, city.counts.flat[:, o]),
    "through finer slots": lambda city, o: around(city.counts.tail.reshape(2, -1)[:, o]),
    "through the trips": lambda city, o: around(len(city.trips.query("FROM trips"))),
}
BROKEN = {
    "NaN or infinite": lambda city, o: (np.nan, 0, 9),
    "a negative count": lambda city, o: (-5, 99, -99),
    "negative": lambda city, o: (5, -1, 9),
    "a mean outside": lambda city, o: (5, 6, 9),
    "outside its interval": lambda city, o: (5, 1, 4),
    "another result each time": lambda city, o: around(np.random.default_rng().random()),
    "looks ahead": LEAKS["the count itself"],
}


@pytest.mark.parametrize("clause", BROKEN)
def test_each_clause_can_fail(city, clause):
    with pytest.raises(railnb.InputError, match=clause):
        railnb.check_model(outsider(BROKEN[clause]), city)


@pytest.mark.parametrize("leak", LEAKS)
def test_a_backtest_refuses_a_leak(city, leak):
    with pytest.raises(railnb.InputError, match="The model Mine looks ahead"):
        railnb.backtest(city, outsider(LEAKS[leak]), "2019-09-11")


def test_the_refusal_names_the_first_forecast_that_changed(city):
    with pytest.raises(railnb.InputError, match=r"for S001 \(in\) at 2019-09-11 06:00, 1 slot"):
        railnb.backtest(city, outsider(LEAKS["the count itself"]), "2019-09-11", horizon=2)


def test_an_honest_subclass_passes_and_scores_as_its_rule(city):
    honest = outsider(lambda city, o: around(city.counts.flat[:, o - 1]))
    railnb.check_model(honest)
    mine, ours = (railnb.backtest(city, m, "2019-09-11").scores() for m in (honest, "last-value"))
    assert mine.MAE[1] == ours.MAE[1] > 0


def test_a_subclass_of_ours_that_remembers_its_first_run_is_checked_too(city):
    class Remembers(LastValue):
        def predict(self, city, origins, horizon):
            seen = vars(self).setdefault("seen", city.counts.flat)
            return Forecast(Band(*around(seen[:, origins, None])))

    with pytest.raises(railnb.InputError, match="Remembers looks ahead"):
        railnb.backtest(city, Remembers(), "2019-09-11")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda city, o: (5, 9, 1), "ends before it starts"),
        (BROKEN["another result each time"], "self.seed"),
    ],
)
def test_a_backtest_names_other_faults(city, answer, message):
    with pytest.raises(railnb.InputError, match=message):
        railnb.backtest(city, outsider(answer), "2019-09-11")


@pytest.mark.parametrize("name", COUNT_MODELS)
def test_awkward_stations_neither_stop_the_run_nor_vanish(city, name):
    counts = city.counts.take([0] * 6)
    values, names = counts.values, ["closed", "constant", "opens", "shuts", "gaps", "A"]
    values[0], values[1] = 0, 5
    values[2, :-5] = values[3, -9:-5] = values[4, :, 3] = values[4, ::3, 6:9] = np.nan
    awkward = city.with_counts(replace(counts, series=counts.series.assign(station=names)))
    result = railnb.backtest(awkward, name, "2019-09-11", horizon=2)
    frame = result.to_frame()
    assert set(frame.station) == set(names)
    assert frame.forecast[frame.station == "closed"].max() < 0.5
    assert frame.forecast[frame.station == "constant"].to_numpy() == pytest.approx(5, abs=0.5)
    assert "opens" in set(result.notes.station)


@pytest.mark.parametrize("model", ["last-value", "last-week", "profile", "sarima", "pooled", Ridge])
def test_contract_on_daily_totals(city, model):
    railnb.check_model(model, railnb.load(city, slot="1D", first_day="2019-08-19"), horizon=9)
