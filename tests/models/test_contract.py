"""What every count model promises, present and future."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from helpers import trips, write_city

import railnb
from railnb.data.trips import Trips
from railnb.evaluation.backtest import predict
from railnb.models import COUNT_MODELS, create
from railnb.models.base import Forecast, Forecaster

# Four weeks of cards that end in Mid-Autumn 2019, and that holiday a year before.
DAYS = pd.date_range("2018-09-15", "2018-09-24").append(pd.date_range("2019-08-19", "2019-09-15"))


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    trips(DAYS, 400, stations=("A", "B")).to_parquet(folder / "trips.parquet")
    table = {
        "files": "trips.parquet",
        "layout": "trips",
        "columns": {"card": "card", "time": "time", "origin": "origin"},
    }
    return railnb.load(write_city(folder, [table], country="CN", slot="20min"), slot="1h")


def with_another_future(city, origin):
    counts, rng = city.counts, np.random.default_rng(0)
    future = (np.arange(counts.flat.shape[1]) >= origin).reshape(counts.values.shape[1:])
    noise = rng.choice([0, 7, 900, np.nan], counts.values.shape)
    values = np.where(future, noise, counts.values)
    changed = city.with_counts(
        replace(counts, values=values, tail=np.where(future, noise, counts.tail))
    )
    records = city.trips.query("FROM trips")
    later = records.time >= counts.times[origin]
    records.loc[later, "card"] = rng.permutation(records.card[later].to_numpy())
    changed.trips = Trips.from_frame(records)
    return changed


def keeps_the_contract(city, model, horizon):
    counts = replace(city.counts, tail=city.counts.values // 3)
    city, s = city.with_counts(counts), counts.per_day
    first = counts.days.get_loc("2019-09-10")
    origins = np.arange(first * s, counts.flat.shape[1])
    allowed = np.flatnonzero([not reason for reason in model.refusals(city, first)])
    wanted = counts.steps(allowed[allowed >= first])
    values = predict(city, model, origins, horizon, wanted)[0]
    used = np.isin(origins[:, None] + np.arange(horizon), wanted)
    assert used.any()
    assert (np.isfinite(values) & (values >= 0))[:, :, used].all()
    assert ((values[1] <= values[0]) & (values[0] <= values[2]))[:, used].all()
    np.testing.assert_array_equal(values, predict(city, model, origins, horizon, wanted)[0])
    # At the first origin, in a workday, just before the holiday, and inside it.
    for cut in (0, s + 5, 3 * s - 2, 4 * s + 7):
        other = predict(with_another_future(city, origins[cut]), model, origins, horizon, wanted)[0]
        before = used & (origins <= origins[cut])[:, None]
        np.testing.assert_allclose(other[:, :, before], values[:, :, before], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("horizon", [1, 40])
@pytest.mark.parametrize("name", COUNT_MODELS)
def test_contract(city, name, horizon):
    keeps_the_contract(city, create(name, COUNT_MODELS), horizon)


@dataclass(frozen=True)
class Peeks(Forecaster):
    name = "peeks"

    def predict(self, city, origins, horizon):
        return Forecast(np.array([np.nan_to_num(city.counts.flat[:, origins, None])] * 3))


def test_the_contract_catches_a_model_that_peeks(city):
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        keeps_the_contract(city, Peeks(), 1)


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
