from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import city_of, saved_city, weekly

import railnb
from railnb.data.calendar import Calendar

MODELS = ["pooled", "profile", "last-week", "sarima"]


def month(**more):
    return weekly("2024-03-04", "2024-03-31", series=3, **more)


def by_station(frame):
    return frame.groupby("station", observed=True).forecast.sum()


def notes_of(frame, station):
    return " ".join(n["note"] for n in frame.attrs["notes"] if n["station"] == station)


@pytest.mark.parametrize(
    ("horizon", "last"),
    [
        (3, "2024-04-01 08:00"),
        ("3", "2024-04-01 08:00"),
        ("90min", "2024-04-01 07:00"),
        ("36h", "2024-04-02 17:00"),
        ("20 Hours", "2024-04-01 21:00"),
        ("7d", "2024-04-07 21:00"),
        ("2w", "2024-04-14 21:00"),
    ],
)
def test_a_horizon_in_slots_or_on_the_clock(horizon, last):
    assert railnb.forecast(month()[0], "profile", horizon).time.max() == pd.Timestamp(last)


@pytest.mark.parametrize("horizon", ["0d", "-1", "1.5d", "soon", "32d", None])
def test_a_wrong_horizon(horizon):
    with pytest.raises(railnb.InputError, match="The horizon is"):
        railnb.forecast(month()[0], "profile", horizon)


def test_seven_days_in_a_city_of_workdays_are_five():
    counts = month()[0].counts
    city = city_of(counts.values[:, counts.workday], days=counts.days[counts.workday])
    assert railnb.forecast(city, horizon="7d").time.dt.date.nunique() == 5


@pytest.mark.parametrize("model", [*MODELS, "cloud", "last-value"])
@pytest.mark.parametrize("horizon", ["7d", 2])
def test_a_backtests_first_forecast_is_what_forecast_gives(model, horizon):
    city, _ = weekly("2024-03-04", "2024-04-21", "DE", series=3)
    city.counts.values[:, 16] *= 0.2
    city.counts.values[2, :9] = 0
    alone = railnb.forecast(railnb.load(city, last_day="2024-03-24"), model, horizon)
    result = railnb.backtest(city, model, "2024-03-25", horizon=horizon, every="7d", refit="14d")
    assert list(result.origins.strftime("%m-%d %H")) == [
        "03-25 06",
        "04-01 06",
        "04-08 06",
        "04-15 06",
    ]
    assert len(result.runs) == 2
    first = result.to_frame().query("origin < '2024-03-26'")
    pd.testing.assert_frame_equal(first[list(alone)], alone, check_dtype=False)


@pytest.mark.parametrize("every", ["7d", "5h"])
def test_no_origin_sees_a_strike_before_it_happens(every):
    city, _ = weekly("2024-03-04", "2024-04-14")
    struck = city.with_counts(replace(city.counts, values=city.counts.values.copy()))
    struck.counts.values[:, 30, 3:] *= 0.1  # from 09:00 on 3 April
    frames = (
        railnb.backtest(each, "pooled", "2024-04-01", horizon="3d", every=every).to_frame()
        for each in (city, struck)
    )
    early = (frame[frame.origin <= "2024-04-03 09:00"].drop(columns="actual") for frame in frames)
    pd.testing.assert_frame_equal(*early)


def test_scores_by_station_lead_day_and_kind_of_day():
    city, _ = weekly("2024-03-04", "2024-04-07", "DE")
    result = railnb.backtest(city, "profile", "2024-03-25", horizon="7d", every="7d")
    frame = result.to_frame()
    error, day = (frame.actual - frame.forecast).abs(), frame.time.dt.normalize()
    kind = np.where(day.dt.day_of_week < 5, "workday", "day off")
    kind[day.isin(pd.to_datetime(["2024-03-29", "2024-04-01"]))] = "holiday"
    groups = {"station": frame.station, "lead day": day.dt.day_of_week + 1, "kind of day": kind}
    for by, group in groups.items():
        expected = error.groupby(group, observed=True).mean().to_dict()
        assert result.scores(by).MAE.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("nothing", [0, np.nan])
def test_stations_that_end_or_open(model, nothing):
    city, rate = month()
    city.counts.values[0, 14:] = city.counts.values[1, :21] = nothing
    frame = railnb.forecast(city, model, "7d")
    assert frame[frame.station == "S0"].upper.max() == 0
    assert by_station(frame)["S1"] == pytest.approx(rate[1, :7].sum(), rel=0.06)
    lack = "passengers" if nothing == 0 else "counts"
    assert notes_of(frame, "S0") == f"it has had no {lack} since 2024-03-17, and gets no flow"
    assert "opened on 2024-03-25" in notes_of(frame, "S1")


def test_a_station_that_closes_at_weekends_or_comes_back_still_runs():
    city, rate = month()
    city.counts.values[0, ~city.counts.workday] = city.counts.values[1, 8:19] = 0
    frame = railnb.forecast(city, horizon="7d")
    expected = [rate[0, :5].sum(), rate[1, :7].sum()]
    assert by_station(frame)[:2].tolist() == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("days", [[23], [25, 26, 27]])
def test_a_strike_does_not_drag_down_next_week(model, days):
    city, rate = month()
    city.counts.values[:, days] *= 0.2
    frame = railnb.forecast(city, model, "7d")
    by_day = frame.groupby(frame.time.dt.date).forecast.sum().to_numpy()
    assert by_day == pytest.approx(rate[:, :7].sum(axis=(0, 2)), rel=0.06)
    assert str(city.counts.days[days[0]].date()) in notes_of(frame, "all")


def test_what_the_city_file_knows(tmp_path):
    city, rate = month()
    city.counts.values[:, 21:26] *= 3  # a festival that will not return
    city.counts.values[1, :14] *= 0.1  # trial running
    city = saved_city(
        tmp_path,
        city,
        calendar={"disrupted": ["2024-03-25", ["2024-03-26", "2024-03-29"]]},
        stations={"s0": {"closed": "2024-04-03"}, "S1": {"opened": "2024-03-18"}},
    )
    frame = railnb.forecast(city, "profile", "7d")
    expected = [rate[0, :2].sum(), rate[1, :7].sum(), rate[2, :7].sum()]
    assert by_station(frame).tolist() == pytest.approx(expected, rel=0.04)
    assert "closed from 2024-04-03" in notes_of(frame, "S0")
    assert "as the city file says: 2024-03-26" in notes_of(frame, "all")


def test_a_disrupted_last_day_does_not_move_the_origin(tmp_path):
    city = saved_city(tmp_path, month()[0], calendar={"disrupted": ["2024-03-31"]})
    assert railnb.forecast(city, "profile").time[0] == pd.Timestamp("2024-04-01 06:00")


@pytest.mark.parametrize("weekend", [(4, 5), (3, 4), (4,), (5, 6)])
def test_with_no_country_the_weekend_comes_from_the_data(weekend):
    city, rate = month(weekend=weekend)
    city = railnb.load(city.counts.to_frame())
    assert city.counts.calendar.weekend == weekend
    frame = railnb.forecast(city, "profile", "7d")
    by_day = frame.groupby(frame.time.dt.date).forecast.sum().to_numpy()
    assert by_day == pytest.approx(rate[:, :7].sum(axis=(0, 2)), rel=0.05)
    assert "knows no holidays" in notes_of(frame, "all")


def test_a_country_for_a_frame_gives_its_weekend_and_holidays():
    city, rate = weekly("2024-03-04", "2024-03-28", "DE")
    frame = railnb.forecast(railnb.load(city.counts.to_frame(), country="de"), horizon="1d")
    assert frame.forecast.sum() == pytest.approx(rate[:, 6].sum(), rel=0.05)  # Good Friday
    assert railnb.load(city, country="SA").counts.calendar.weekend == (4, 5)
    with pytest.raises(railnb.InputError, match="'Germania' is not a code"):
        railnb.load(city, country="Germania")


@pytest.mark.parametrize(
    ("country", "day", "works"),
    [
        ("BR", "2025-03-04", False),
        ("BR-SP", "2025-03-03", False),
        ("BR", "2025-10-28", True),
        ("JP", "2025-01-02", False),
        ("SE", "2025-06-20", False),
        ("SE", "2025-06-19", True),
        ("DE-Augsburg", "2025-08-08", False),
        ("de-augsburg", "2025-08-08", False),
        ("DE-BY", "2025-08-08", True),
    ],
)
def test_days_off_outside_the_public_category(country, day, works):
    assert Calendar(country).is_workday(pd.Timestamp(day)) == works


def test_a_doubtful_holiday_is_noted():
    frame = railnb.forecast(weekly("2025-10-06", "2025-10-26", "BR")[0], "profile", "7d")
    assert "2025-10-28 (Public Servant's Day) is forecast as a workday" in notes_of(frame, "all")


def test_the_hour_that_clocks_skip_is_neither_forecast_nor_learnt_from():
    values = np.full((1, 35, 24), 50.0)
    values[0, 27, 2] = 0  # 31 March, as a reader of card records has it
    city = replace(city_of(values, start=0), timezone="Europe/Berlin")
    frame = railnb.forecast(railnb.load(city, last_day="2024-03-30"), "profile", "1d")
    assert frame.time.dt.hour.tolist() == [0, 1, *range(3, 24)]
    assert railnb.forecast(city, "profile", "7d").forecast.to_numpy() == pytest.approx(50)


def daily(weeks=10):
    """Three stations' totals to Sunday 10 March, and the true totals of a week."""
    city, rate = weekly(
        pd.Timestamp("2024-03-11") - pd.Timedelta(weeks=weeks), "2024-03-10", series=3
    )
    return railnb.load(city, slot="1D"), rate[:, :7].sum(axis=2)


def next_week(city):
    frame = railnb.forecast(city, horizon="7d")
    return frame.forecast.to_numpy().reshape(-1, 3).T, frame


def test_declared_works_do_not_end_a_station(tmp_path):
    city, true = daily()
    city.counts.values[0, -10:] = 0
    city = saved_city(tmp_path, city, calendar={"disrupted": [["2024-03-01", "2024-03-10"]]})
    assert next_week(city)[0] == pytest.approx(true, rel=0.06)


@pytest.mark.parametrize("weeks", [2, 3, 5])
def test_a_lasting_drop_on_workdays_is_followed_on_workdays(weeks):
    city, true = daily()
    city.counts.values[0, -7 * weeks :][city.counts.workday[-7 * weeks :]] /= 2
    true[0, :5] /= 2
    made, frame = next_week(city)
    assert made == pytest.approx(true, rel=0.1)
    assert weeks > 3 or "taken to stay so" in notes_of(frame, "S0")


def test_a_long_strike_that_has_ended_is_over():
    city, true = daily()
    city.counts.values[:, -15:-3] *= 0.1
    assert next_week(city)[0] == pytest.approx(true, rel=0.2)


def test_a_low_first_day_is_not_half_of_the_forecast():
    city, true = daily(2)
    city.counts.values[:, 0] *= 0.05
    assert next_week(city)[0] == pytest.approx(true, rel=0.1)


def test_a_station_that_opened_on_saturday_borrows_the_others_workdays():
    city, true = daily()
    city.counts.values[0, :-2] = 0
    assert next_week(city)[0] == pytest.approx(true, rel=0.08)


def test_no_service_on_sundays():
    city, true = daily()
    sundays = city.counts.days.day_of_week == 6
    made, _ = next_week(city.with_counts(city.counts.on(~sundays)))
    assert made == pytest.approx(true[:, :6], rel=0.06)
    city.counts.values[0, sundays] = np.nan
    made, frame = next_week(city)
    assert made[0, 6] == 0 < made[0, 5] and "no counts on Sundays" in notes_of(frame, "S0")


def test_events_that_close_a_station_or_end_after_midnight(tmp_path):
    city, true = daily()
    city.counts.values[0, [30, 44]] = 0
    city.counts.values[1, [31, 45]] += 9000
    days = ["2024-01-31", "2024-02-14", "2024-03-13"]
    events = [{"station": "S0", "start": day, "end": day, "kind": "works"} for day in days]
    events += [
        {"station": "S1", "start": f"{day} 21:00", "end": end, "kind": "match"}
        for day, end in [
            ("2024-02-01", "2024-02-01 23:00"),
            ("2024-02-15", "2024-02-15 23:00"),
            ("2024-03-14", "2024-03-15 00:30"),
        ]
    ]
    for event in events[:3]:
        event["start"], event["end"] = f"{event['start']} 00:00", f"{event['end']} 00:00"
    true[0, 2], true[1, 3] = 0, true[1, 3] + 9000
    assert next_week(saved_city(tmp_path, city, events=events))[0] == pytest.approx(true, abs=500)


def test_a_new_event_everywhere_widens_the_networks_total(tmp_path):
    event = {"station": "all", "start": "2024-03-13", "end": "2024-03-13", "kind": "marathon"}
    days = railnb.outlook(saved_city(tmp_path, daily()[0], events=[event])).days
    assert days.events.tolist() == ["", "", "marathon", "", "", "", ""]
    assert (days.upper / days.forecast > 1.4).tolist() == (days.events != "").tolist()
