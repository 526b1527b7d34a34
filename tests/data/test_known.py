import pandas as pd
import pytest
from helpers import saved_city, trips, weekly

import railnb
from railnb.models.rider_split.regulars import regular_counts

CITY, _ = weekly("2024-03-04", "2024-03-17")
EXPECTED = [["S0", "2024-03-15 19:30:00", "2024-03-16 00:30:00", "Match"]]
CLEAN = "station,start,end,kind\nS0,2024-03-15 19:30,2024-03-16 00:30,Match\n"


def events_of(folder, text, **keys):
    (folder / "events.csv").write_text(text, encoding="utf-8")
    city = saved_city(folder, CITY, **{"events": "events.csv"} | keys)
    return city.known.events.astype(str).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + CLEAN.partition("\n")[2],
        "\ufeffFixtures\n\nKind;STATION;Start;End\n"
        "Match; s0 ;15.03.2024 19:30;16.03.2024 00:30\n;;;\n",
        "station\tstart\tend\tkind\tcrowd\nS0\t3/15/2024 7:30 PM\t3/16/2024 12:30 AM\tMatch\t9\n",
    ],
)
def test_events_as_people_save_them(tmp_path, text):
    assert events_of(tmp_path, text) == EXPECTED


def test_events_with_a_date_column_run_past_midnight(tmp_path):
    columns = {"station": "at", "date": "day", "start": "from", "end": "to", "kind": "what"}
    text = "at,day,from,to,what\nS0,2024-03-15,19:30,00:30,Match\n"
    assert events_of(tmp_path, text, events={"files": "events.csv", "columns": columns}) == EXPECTED


def test_an_event_of_whole_days_for_a_group(tmp_path):
    text = "station,start,end,kind\nred,2024-03-15,2024-03-16,Fair\n"
    found = events_of(tmp_path, text, groups={"Red": ["s0", "S1"]})
    assert found == [[name, "2024-03-15", "2024-03-17", "Fair"] for name in ("S0", "S1")]


def test_a_file_with_no_event_yet(tmp_path):
    assert events_of(tmp_path, "station,start,end,kind\n") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("S0", "S9"), "no station is called 'S9'"),
        (CLEAN.replace("03-16", "03-14"), "ends before it starts"),
        (CLEAN.replace("03-16", "06-16"), "lasts over 31 days"),
        (CLEAN.replace("Match", ""), "lacks its station, start, end or kind"),
        (CLEAN + "S1,,2024-03-16 10:00,Fair\n", "lacks its station, start, end or kind"),
        (CLEAN + "S1,soon,2024-03-16 10:00,Fair\n", "row 3: 'soon' is not a date"),
        (CLEAN.replace("kind", "type"), "kind"),
        ("station,start,end,kind\nS0,03/04/2024 10:00,03/04/2024 11:00,x\n", "day or month first"),
    ],
)
def test_wrong_events(tmp_path, text, message):
    with pytest.raises(railnb.InputError, match=message):
        events_of(tmp_path, text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": {"Red": ["S0", "S7"]}}, "groups.Red: no station is called 'S7'"),
        ({"stations": {"S7": {"closed": "2024-03-10"}}}, "no station is called 'S7'"),
        ({"stations": {"S0": {"opened": "2024-03-11", "closed": "2024-03-10"}}}, "before it opens"),
        ({"calendar": {"disrupted": [["2024-03-11", "2024-03-10"]]}}, "ends before it starts"),
        ({"calendar": {"weekend": ["Caturday"]}}, "not a day of the week"),
    ],
)
def test_wrong_keys(tmp_path, keys, message):
    with pytest.raises(railnb.InputError, match=message):
        saved_city(tmp_path, CITY, **keys)


def test_the_city_files_weekend_wins(tmp_path):
    city = saved_city(tmp_path, CITY, country="DE", calendar={"weekend": ["sun"]})
    assert city.counts.workday[:7].tolist() == [True] * 6 + [False]


def test_a_week_that_starts_on_sunday_gives_the_same_riders_and_destinations():
    rides = trips(pd.date_range("2024-03-04", periods=21), cards=60)
    day = pd.Timedelta(days=1)
    earlier = rides.assign(time=rides.time - day, exit_time=rides.exit_time - day)
    usual, other = railnb.load(rides), railnb.load(earlier, country="EG")
    regulars = [regular_counts(c.with_counts(c.counts.entries()), 4) for c in (usual, other)]
    assert regulars[0].sum() > 100 and regulars[0].tolist() == regulars[1].tolist()
    runs = [
        railnb.destinations(*each)
        for each in ((usual, "ranker", "2024-03-21"), (other, "ranker", "2024-03-20"))
    ]
    assert runs[0].to_frame().probability.tolist() == runs[1].to_frame().probability.tolist()
