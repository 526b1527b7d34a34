from dataclasses import replace

import numpy as np
import pandas as pd
from helpers import city_of, demand

import railnb
from railnb.data import quality
from railnb.data.calendar import Calendar
from railnb.data.cityfile import CalendarOverrides
from railnb.evaluation.protocol import Protocol
from railnb.models.holiday.pairs import holiday_pairs


def test_worked_weekends_and_overrides():
    days = pd.date_range("2019-09-28", "2019-10-01")  # Sunday the 29th was worked for National Day
    assert Calendar("CN").workdays(days).tolist() == [False, True, True, False]
    overrides = CalendarOverrides(workdays=["2019-09-28"], holidays={"2019-09-30": "Typhoon"})
    assert Calendar("CN", overrides).workdays(days).tolist() == [True, True, False, False]


def test_a_holiday_is_the_whole_run_of_days_off():
    days = pd.date_range("2016-03-22", "2016-03-31").append(
        pd.date_range("2017-04-01", "2017-04-29")
    )
    ((old, new),) = Calendar("CO").repeats(days)
    assert list(old.days) == list(pd.date_range("2016-03-24", "2016-03-27"))
    assert list(new.days) == list(pd.date_range("2017-04-13", "2017-04-16"))


def test_the_city_file_can_name_a_pair():
    calendar = Calendar("TW", CalendarOverrides(pairs=[("2016-02-07", "2017-01-27")]))
    ((old, new),) = calendar.repeats(
        pd.date_range("2016-02-01", "2016-02-20").append(pd.date_range("2017-01-20", "2017-01-31"))
    )
    assert (str(old.days[0].date()), str(new.days[0].date())) == ("2016-02-07", "2017-01-27")


def test_the_report_finds_what_was_planted():
    values = demand(days=28, size=2000)
    weekend = np.arange(28) % 7 >= 5
    weekend[13] = False  # a Sunday that was worked
    values[:, weekend] = values[:, weekend].mean(axis=2, keepdims=True).round()
    values[:, 9] //= 5
    values[1, :3] = values[2, 10, 4:6] = np.nan
    report = quality.report(
        city_of(np.delete(values, 22, 1), days=pd.date_range("2024-03-04", periods=28).delete(22))
    )
    odd = report["Days unlike their type"]
    assert dict(zip(odd.day.dt.day, odd.finding, strict=True)) == {
        13: "very low",
        17: "shaped like a workday",
    }
    assert report["Gaps"].to_numpy().tolist() == [["S2", "in", 2]]
    assert report["Stations that open or close"].first_day.tolist() == [pd.Timestamp("2024-03-07")]
    assert report["Days with no data"]["from"].tolist() == [pd.Timestamp("2024-03-26")]


def test_a_station_with_exits_alone_is_reported():
    counts = city_of(np.ones((3, 1, 2))).counts
    counts.series[["station", "direction"]] = [["A", "in"], ["A", "out"], ["B", "out"]]
    assert quality.balance(counts).to_numpy().tolist() == [["(all stations)", 2, 4], ["B", 0, 2]]


def test_longer_slots_start_on_the_clock_and_keep_gaps():
    counts = city_of([[[1, 2, 3, np.nan, 5]]], slot=30, start=330).counts.coarsen(60)
    assert counts.start == 300
    np.testing.assert_array_equal(counts.flat, [[1, 5, np.nan]])


def test_the_report_does_not_cry_wolf():
    values = demand(days=42, size=2000)
    values[:, 5::7] *= 0.7  # Saturdays are unlike Sundays, every week
    values[:, 6::7] *= 0.25
    values[2] = 0
    values[2, [9, 11, 20], 3] = 1  # a dock that is hardly used
    city = city_of(values.round())
    tables = quality.report(city)
    assert tables["Days unlike their type"].empty and tables["Stations that open or close"].empty
    values[1, -9:] = 0
    printed = str(railnb.check(city_of(values.round()))).splitlines()
    assert printed[2:4] == [
        "What matters",
        "- 1 station(s) fall silent before the end; the busiest is S1.",
    ]


def test_runs_are_aligned_on_the_named_day_and_named_for_it():
    days = pd.date_range("2016-01-01", "2017-03-05")
    pairs = holiday_pairs(city_of(np.ones((1, len(days), 1)), days=days, country="TW").counts)
    new_year = next(pair for pair in pairs if pd.Timestamp("2017-01-27") in days[pair.new])
    assert dict(zip(days[new_year.new], days[new_year.old], strict=True))[
        pd.Timestamp("2017-01-27")
    ] == pd.Timestamp("2016-02-07")
    assert "New Year" in new_year.name


def test_no_holiday_is_named_for_a_day_in_lieu():
    found = Calendar("CN").holidays(pd.date_range("2018-01-01", "2019-12-31"))
    assert len(found) >= 14
    assert not [name for each in found for name in each.named if "Day off" in name]


def test_disrupted_days_are_neither_tested_nor_paired():
    days = pd.date_range("2018-01-01", "2020-12-31")
    calendar = Calendar("CO", CalendarOverrides(disrupted=[["2020-01-01", "2020-12-31"]]))
    counts = replace(city_of(np.ones((1, len(days), 1)), days=days).counts, calendar=calendar)
    assert {days[pair.new[-1]].year for pair in holiday_pairs(counts)} == {2019}
    assert days[Protocol.of(counts).tested].max().year == 2019
