from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, city_of, needs_real_data, saved_city, weekly

import railnb
from railnb.data.calendar import Calendar
from railnb.evaluation.contract import with_another_future
from railnb.models.pooled import Pooled
from railnb.models.pooled.day_totals import believed, usual_day
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.models.pooled.earlier_years import same_holiday


def forecast_after(city, last_day, horizon="7d"):
    """[series, day, slot] for the days after this one."""
    frame = railnb.forecast(railnb.load(city, last_day=last_day), horizon=horizon)
    by_series = frame.forecast.to_numpy().reshape(-1, len(city.counts.series)).T
    return by_series.reshape(len(by_series), -1, city.counts.per_day)


def test_the_usual_day_and_shrinkage_by_hand():
    thursdays = np.full(15, np.nan)
    thursdays[::7] = 7, 7.02, 7.5
    assert usual_day(thursdays)[-1] == pytest.approx(7.0365, abs=1e-4)
    assert believed(np.array(-0.1), 1, 0.05) == pytest.approx(-0.08)


def test_a_moving_holiday_is_matched_by_name():
    dates = pd.date_range("2023-01-01", "2024-12-31")
    then = same_holiday(Calendar("CO"), dates)[0]
    assert dates[then[dates.get_loc("2024-03-29")]] == pd.Timestamp("2023-04-07")  # Good Friday
    assert dates[then[dates.get_loc("2024-03-26")]] == pd.Timestamp("2023-04-04")
    assert then[dates.get_loc("2024-09-18")] == -1


@pytest.mark.parametrize("slot", ["1h", "1D"])
def test_a_planted_holiday_and_season_are_recovered(slot):
    city, _ = weekly("2022-01-01", "2024-08-31", "CO")
    days, values = city.counts.days, city.counts.values
    values[:, days.isin(pd.to_datetime(["2022-04-15", "2023-04-07", "2024-03-29"]))] *= 0.5
    values[:, (days.month == 2) & city.counts.workday] *= 0.7
    city = railnb.load(city, slot=slot)
    for last, checked in (("2024-03-24", slice(3, 5)), ("2024-01-31", slice(5, 7))):
        actual = city.counts.during(last, None).values[:, 1:8]
        made = forecast_after(city, last)
        assert made.sum(axis=2)[:, checked] == pytest.approx(
            actual.sum(axis=2)[:, checked], rel=0.15
        )


def test_saturday_is_not_blurred_with_sunday():
    city, rate = weekly("2024-03-04", "2024-04-07")
    city.counts.values[:, 5::7] *= 2
    made = forecast_after(city, "2024-04-07").sum(axis=(0, 2))
    assert made[5] / made[6] == pytest.approx(2, rel=0.05)


def test_a_lasting_change_of_level_is_followed():
    city, rate = weekly("2024-01-01", "2024-04-07")
    city.counts.values[:, -10:] *= 1.5
    assert forecast_after(city, "2024-04-07").sum() == pytest.approx(
        1.5 * rate[:, :7].sum(), rel=0.06
    )


@pytest.mark.parametrize("weeks", [1, 2, 4])
def test_with_a_few_weeks_it_is_no_worse_than_last_week(weeks):
    city, _ = weekly("2024-03-04", "2024-04-07", series=6, noise=0.05)
    first = city.counts.days[7 * weeks]
    ours, rival = (
        railnb.backtest(city, name, first, horizon="7d", every="7d").scores("kind of day").MAE
        for name in ("pooled", "last-week")
    )
    assert (ours <= rival).all()


def test_there_is_no_jump_where_near_meets_far():
    city, _ = weekly("2024-03-04", "2024-04-07", slots=64, noise=0.15, series=4)
    counts = replace(city.counts, slot=15)
    counts.values[:, -3] *= 1.4
    counts.values[:, -3, 20:] = np.nan
    city = city.with_counts(counts.on(slice(0, -2)))
    ratio = railnb.forecast(city, horizon=40).groupby("time").forecast.sum().to_numpy()
    ratio = ratio / counts.values[:, :-3][:, counts.workday[:-3], 20:60].mean(axis=1).sum(axis=0)
    assert ratio[0] - ratio[-1] > 0.2
    assert np.abs(np.diff(ratio)).max() < 0.3 * (ratio[0] - ratio[-1])


@pytest.fixture
def stadium(tmp_path):
    city, rate = weekly("2024-03-04", "2024-05-26")
    ends = pd.date_range("2024-03-06 20:00", periods=10, freq="9D")  # the last is on 26 May
    ends = ends.append(pd.DatetimeIndex(["2024-05-27 07:00", "2024-05-29 18:00"]))
    city.counts.flat[0, city.counts.times.get_indexer(ends[:10])] += 3000
    events = [
        {
            "station": "s0",
            "start": str(end - pd.Timedelta(hours=2)),
            "end": str(end),
            "kind": "Match",
        }
        for end in ends
    ]
    events.append(
        {"station": "S1", "start": "2024-05-30 12:00", "end": "2024-05-30 14:00", "kind": "Fair"}
    )
    return saved_city(tmp_path, city, events=events), rate


def test_a_planted_crowd_is_learnt_moved_to_its_hour_and_kept_off_other_days(stadium):
    city, rate = stadium
    extra = forecast_after(city, "2024-05-26") - rate[:, :7]
    assert extra[0, [0, 2], [1, 12]] == pytest.approx(3000, rel=0.05)
    extra[0, [0, 2], [1, 12]] = 0
    assert np.abs(extra[0]).max() < 100
    assert railnb.forecast(city, horizon=2).forecast[2] == pytest.approx(
        3000 + rate[0, 0, 1], rel=0.05
    )


def test_a_new_kind_of_event_is_wider_and_noted(stadium):
    frame = railnb.forecast(stadium[0], horizon="7d")
    width = (frame.upper - frame.lower)[frame.station == "S1"].set_axis(frame.time[1::2])
    assert width["2024-05-30 14:00"] > 3 * width["2024-05-29 14:00"]
    notes = [note for note in frame.attrs["notes"] if "kind" in note["note"]]
    assert [(note["station"], "Fair" in note["note"]) for note in notes] == [("S1", True)]


def test_a_new_holiday_is_wider_and_noted_and_a_known_one_is_not():
    city, _ = weekly("2022-01-01", "2024-04-28", "DE")
    known, new = (
        railnb.forecast(railnb.load(city, first_day=first, slot="1D"), horizon=7)
        for first in ("2022-01-01", "2023-06-01")
    )
    assert "no earlier Labor Day" in str(new.attrs["notes"]) and not known.attrs["notes"]
    assert (new.upper - new.lower)[4] > 3 * (known.upper - known.lower)[4]


@pytest.mark.parametrize("slot", ["1h", "1D"])
def test_it_never_looks_ahead_past_years_holidays_or_events(stadium, slot):
    long, _ = weekly("2023-01-01", "2024-05-26", "DE")
    city = railnb.load(replace(long, known=stadium[0].known), slot=slot)
    railnb.check_model("pooled", city, horizon=2 * city.counts.per_day + 1)


def test_a_month_ahead_from_three_days():
    frame = railnb.forecast(city_of(np.full((1, 3, 4), 50)), horizon="31d")
    assert len(frame) == 31 * 4 and frame.forecast.to_numpy() == pytest.approx(50, rel=0.02)


@needs_real_data
def test_a_week_ahead_in_new_york():
    city = railnb.load("new-york", data=DATA)
    ours, rival = (
        railnb.backtest(city, name, "2024-07-01", horizon="7d", every="7d", refit="365d")
        for name in ("pooled", "last-week")
    )
    assert (ours.scores("kind of day").WMAPE < 0.8 * rival.scores("kind of day").WMAPE).all()
    assert ours.scores("kind of day").coverage.min() > 80


def test_an_evening_origin_does_not_see_the_rest_of_its_day():
    city, _ = weekly("2024-03-04", "2024-03-24")
    origins = np.array([19 * 16 + 14])
    made = [
        Pooled().predict(c, origins, 4).values
        for c in (city, with_another_future(city, origins[0]))
    ]
    assert made[0] == pytest.approx(made[1])


def test_a_night_on_which_a_shut_metro_ran_does_not_rule_later_nights():
    city, _ = weekly("2024-03-04", "2024-03-31")
    city.counts.values[..., -1] = 0
    city.counts.values[:, 23, -1] = 3000
    for model in ("pooled", "profile"):
        frame = railnb.forecast(city, model, "7d")
        assert frame.forecast[frame.time.dt.hour == 21].max() < 1
        assert "ten times their flow at 2 station(s), not learnt from: 2024-03-27" in str(
            frame.attrs
        )
    signals = Pooled().prepare(DaysAhead(city), 21)
    assert np.abs(signals.z).max() == 30


@pytest.mark.parametrize("shut, known_after", [(slice(None), 4), (slice(0, 1), 5)])
def test_a_first_shutdown_is_followed_within_the_day_and_forgotten_after_it(shut, known_after):
    city, rate = weekly("2024-03-04", "2024-04-10", series=6, slots=18)
    city.counts.values[shut, 29] = 0  # a Tuesday
    run = railnb.backtest(city, "pooled", "2024-04-01", horizon=2)
    share = run.on(city.counts.days[28:], 2)[0] / rate[0, 28:]
    noted = run.notes.station[run.notes.note.str.contains("under 40%")]
    assert list(noted) == list(city.counts.series.station[shut])
    assert share[1, known_after:].max() < 0.25
    assert share[2] == pytest.approx(1, abs=0.2)
    assert share[8] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("weeks", "low", "high"), [([34], 0.9, 1.15), ([20, 27, 34], 1.6, 4)])
def test_a_crowd_that_nobody_listed_comes_back_only_if_it_has_before(weeks, low, high):
    city, rate = weekly("2024-03-04", "2024-04-08", series=1)
    city.counts.values[0, weeks, 12] *= 4  # on Sundays
    made = railnb.forecast(city, horizon="7d").set_index("time").forecast
    assert low < made["2024-04-14 18:00"] / rate[0, 34, 12] < high


def test_a_station_that_opens_late_on_sundays_is_in_no_lull():
    city, rate = weekly("2024-03-04", "2024-04-14", series=6, slots=18)
    city.counts.values[0, 6::7, :9] = 0
    run = railnb.backtest(city, "pooled", "2024-04-14")
    assert not run.notes.note.str.contains("under 40%").any()
    assert run.on(city.counts.days[-1:], 1)[0, 0, 9] > 0.5 * rate[0, -1, 9]
