"""`init` reads plain headers without a question, and asks where the evidence is not clear."""

import os

import numpy as np
import pandas as pd
import pytest
from helpers import as_dict, city_of, demand, taps_of, through_init, totals, trips

import railnb
from railnb.cli import main

HOURLY = city_of(demand(3, 14), first="2024-03-11").counts.to_frame().astype({"station": str})
LONG = HOURLY.drop(columns="direction")
DAILY = (
    HOURLY.groupby(
        [HOURLY.time.dt.normalize(), "station", "direction"], as_index=True, observed=True
    )["count"]
    .sum()
    .reset_index()
)
RIDES = trips(pd.date_range("2024-03-11", periods=5), 60)
TIME = LONG.time.dt


def wide(frame):
    return frame.pivot(index="time", columns="station", values="count")


def read(folder, frame, answers=None, name="a.csv", **options):
    frame.to_csv(folder / name, **{"index": False} | options)
    return through_init(folder, [folder / name], answers)


def cells(city):
    return as_dict(city.counts.to_frame())


def at(**columns):
    return pd.DataFrame(columns).join(LONG[["station", "count"]])


PLAIN = {
    **{name: LONG.rename(columns={"count": name}) for name in ("ridership", "riders", "NumUsers")},
    "a rival count": LONG.rename(columns={"count": "ridership"}).assign(
        baseline_ridership=7 + LONG["count"]
    ),
    "a word inside a name": wide(LONG).reset_index(),
    "ends in :59:59": LONG.assign(time=LONG.time + pd.Timedelta("59min 59s")),
    "hour ending": at(date=TIME.date, hour_ending=TIME.hour + 1),
    "start and end": at(period_end=LONG.time + pd.Timedelta("1h"), period_start=LONG.time),
    "year first": LONG.assign(time=TIME.strftime("%y-%m-%d %H:%M")),
    "day first": LONG.assign(time=TIME.strftime("%d/%m/%y %H:%M")),
    "PM first": LONG.assign(time=TIME.strftime("%Y/%m/%d %p %I:%M")),
    "午後": LONG.assign(
        time=TIME.strftime("%Y/%m/%d %p%I:%M").str.replace("AM", "午前").str.replace("PM", "午後")
    ),
    "date in parts": at(Year=TIME.year, Month=TIME.month_name(), Day=TIME.day, Hour=TIME.hour),
    "year in the name": at(月=TIME.month, 日=TIME.day, 小时=TIME.hour),
    "date with no year": at(date=TIME.strftime("%m/%d"), hour=TIME.hour),
    "a row number and a card type": LONG.reset_index().assign(card_type="adult"),
    "a total among the parts": pd.concat(
        [LONG.assign(fare_type=each) for each in ("Adult", "All")]
    ),
    "hour ranges": at(
        day=TIME.date, clock=[f"{h:02d}:00 Hrs To  {h + 1:02d}:00 Hrs" for h in TIME.hour]
    )
    .pivot(index=["day", "station"], columns="clock", values="count")
    .reset_index(),
}


@pytest.mark.parametrize("kind", PLAIN)
def test_plain_headers_need_no_question(tmp_path, kind):
    assert cells(read(tmp_path, PLAIN[kind], name="导出站点数据 2024.csv")) == as_dict(HOURLY)


@pytest.mark.parametrize(
    "names", [["Cardiff", "Union Station", "All Saints"], ["台北車站", "Exit 5", "Card St"]]
)
def test_a_stations_name_is_no_role(tmp_path, names):
    city = read(tmp_path, wide(LONG).set_axis(names, axis=1), index=True)
    assert (set(city.counts.series.station), totals(city)) == (
        set(names),
        {"in": LONG["count"].sum()},
    )


@pytest.mark.parametrize(
    ("frame", "answers"),
    [
        (
            LONG.assign(time=(LONG.time - pd.Timedelta("8h")).astype("M8[s]").astype(int)),
            {"timezone: FILL_IN": "timezone: Asia/Taipei"},
        ),
        (
            LONG.assign(time=LONG.time.astype("M8[ms]").astype(int)),
            {"timezone: FILL_IN": "timezone: UTC"},
        ),
        (
            LONG.rename(columns={"count": "boardings"}).assign(entries=1 + LONG["count"]),
            {"entries: FILL_IN": "entries: boardings"},
        ),
        (at(paiva=TIME.date, tunti=TIME.hour), {"hour: FILL_IN": "hour: tunti"}),
    ],
)
def test_answers(tmp_path, frame, answers):
    assert cells(read(tmp_path, frame, answers)) == as_dict(HOURLY)


def test_a_question_shows_what_each_answer_gives(tmp_path):
    frame = city_of(demand(1, 3, 24), start=0).counts.to_frame()
    frame.assign(time=frame.time.dt.date, hour=frame.time.dt.hour + 1).to_csv(
        tmp_path / "a.csv", index=False
    )
    proposal = railnb.init([tmp_path / "a.csv"], tmp_path / "asked.yml")
    assert proposal == ["time_marks: FILL_IN"]
    start, end = (line for line in proposal.report.splitlines() if "gives" in line)
    assert "4 days" in start and "3 days from 2024-03-04 to 2024-03-06" in end
    city = through_init(tmp_path, [tmp_path / "a.csv"], {"time_marks: FILL_IN": "time_marks: end"})
    assert cells(city) == as_dict(frame)


def test_a_number_beside_irregular_times_may_be_a_count_or_not(tmp_path):
    frame = RIDES[["time"]].assign(stop=RIDES.origin, luku=np.arange(len(RIDES)) % 4)
    assert totals(read(tmp_path, frame, {"count: FILL_IN": "count: luku"})) == {
        "in": frame.luku.sum()
    }
    (tmp_path / "city.yml").unlink()
    assert totals(read(tmp_path, frame, {"count: FILL_IN": 'count: ""'})) == {"in": len(frame)}


def test_counts_by_the_minute(tmp_path):
    frame = city_of(demand(3, 1, 180), slot=1).counts.to_frame()
    assert cells(read(tmp_path, frame)) == as_dict(frame)


def test_it_shows_its_reading_and_the_columns_it_left(tmp_path, capsys):
    LONG.assign(remark="x").to_csv(tmp_path / "a.csv", index=False)
    assert main(["init", str(tmp_path / "a.csv"), "-o", str(tmp_path / "city.yml")]) == 0
    printed, by_day = capsys.readouterr().out, LONG.groupby(TIME.date)["count"].sum()
    for text in (
        "2024-03-11 to 2024-03-24",
        "S1",
        f"has {sorted(by_day)[7]:,} entries",
        "21:00",
        "not used: remark",
    ):
        assert text in printed


def test_an_export_that_its_proposal_cannot_read_is_an_error(tmp_path, capsys):
    LONG.astype({"count": str}).replace({str(LONG["count"][9]): "broken"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert main(["init", str(tmp_path / "a.csv"), "-o", str(tmp_path / "city.yml")]) == 2
    assert "'broken' is not a number" in capsys.readouterr().err
    assert (tmp_path / "city.yml").exists()


@pytest.mark.parametrize(
    "frame",
    [
        DAILY.drop(columns="direction")
        .rename(columns={"time": "fecha", "station": "linea"})
        .assign(anio=2024),
        DAILY.assign(registered=DAILY.time + pd.Timedelta(days=8)),
        wide(DAILY).reset_index(),
        wide(DAILY).T.rename(columns=lambda day: f"{day:%Y%m%d}").reset_index(),
    ],
)
def test_daily_totals(tmp_path, frame):
    city = read(tmp_path, frame)
    assert city.counts.daily and cells(city) == as_dict(DAILY)


def test_days_as_headers_with_the_month_in_the_name(tmp_path):
    frame = city_of(demand(2, 30, 1), first="2024-04-01", slot=1440, start=0).counts.to_frame()
    city = read(
        tmp_path,
        wide(frame).T.rename(columns=lambda day: day.day),
        name="x-2024-04.csv",
        index=True,
    )
    assert cells(city) == as_dict(frame)


def test_a_file_a_day_with_the_date_in_its_name_and_one_more_tomorrow(tmp_path):
    def write(days):
        for day, rows in days:
            name = tmp_path / f"gates_{day:%Y%m%d}.csv"
            rows.assign(time=rows.time.dt.strftime("%H:%M")).to_csv(name, index=False)

    days = list(LONG.groupby(TIME.date))
    write(days[:-1])
    railnb.init([tmp_path / "gates_*.csv"], tmp_path / "pattern.yml")
    railnb.init(sorted(tmp_path.glob("*.csv")), tmp_path / "expanded.yml")
    write(days[-1:])
    for name in ("pattern.yml", "expanded.yml"):
        assert cells(railnb.load(tmp_path / name)) == as_dict(HOURLY)


def test_files_with_the_same_columns_are_one_table(tmp_path):
    LONG[:300].to_csv(tmp_path / "early.csv", index=False)
    LONG[200:].iloc[:, ::-1].to_excel(tmp_path / "the rest.xlsx", index=False)
    assert cells(through_init(tmp_path, sorted(tmp_path.iterdir()))) == as_dict(HOURLY)
    assert (tmp_path / "city.yml").read_text().count("files:") == 1


BOTH = pd.concat([HOURLY, HOURLY.assign(direction="out", count=HOURLY["count"] + 3)])


@pytest.mark.parametrize("style", ["spanning", "repeated", "one row"])
def test_a_station_above_each_pair_of_directions(tmp_path, style):
    body = BOTH.pivot(index="time", columns=["station", "direction"], values="count").sort_index(
        axis=1
    )
    head = {
        "spanning": "Report\ntime,S0,,S1,,S2,\n,In,Out,In,Out,In,Out\n",
        "repeated": "time,S0,S0,S1,S1,S2,S2\n,in,out,in,out,in,out\n",
        "one row": "time,S0 entries,S0 exits,S1 entries,S1 exits,S2 entries,S2 exits\n",
    }[style]
    (tmp_path / "a.csv").write_text(head + body.to_csv(header=False).replace("time,,,,,,\n", ""))
    assert cells(through_init(tmp_path, [tmp_path / "a.csv"])) == as_dict(BOTH)


def test_hours_in_a_second_header_row(tmp_path):
    body = at(day=TIME.date, hour=TIME.hour).pivot(
        index=["day", "station"], columns="hour", values="count"
    )
    head = "Day,Line,Hour of service" + "," * 15 + "\n,," + ",".join(map(str, body)) + "\n"
    (tmp_path / "a.csv").write_text(head + body.to_csv(header=False))
    assert cells(through_init(tmp_path, [tmp_path / "a.csv"])) == as_dict(HOURLY)


def test_trips_with_no_card_and_their_od_table(tmp_path):
    headers = ["started_at", "start_station_id", "end_station_id", "ended_at"]
    rides = RIDES.drop(columns="card")[["time", "origin", "destination", "exit_time"]]
    city = read(tmp_path, rides.set_axis(headers, axis=1).assign(ride_id=RIDES.index + 10**9))
    assert not city.card_tables and totals(city) == {"in": len(rides), "out": len(rides)}
    assert (
        main(
            [
                "counts",
                str(tmp_path / "city.yml"),
                "--od",
                "--slot",
                "1h",
                "-o",
                str(tmp_path / "od.csv"),
            ]
        )
        == 0
    )
    hourly = rides.assign(time=rides.time.dt.floor("h"))
    expected = hourly.groupby(["time", "origin", "destination"]).size().reset_index(name="count")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "od.csv"), expected.astype({"time": str}))
    from_taps = railnb.od_table(railnb.load(taps_of(RIDES), slot="1h"))
    assert from_taps.to_numpy().tolist() == expected.to_numpy().tolist()
    ends = taps_of(hourly.assign(card="", exit_time=hourly.time))
    by_station = ends.groupby(["time", "station", "direction"]).size().reset_index(name="count")
    assert cells(railnb.load(tmp_path / "od.csv")) == as_dict(by_station)
    (tmp_path / "city.yml").unlink()
    assert cells(
        read(tmp_path, expected.set_axis(["hour", "from", "to", "riders"], axis=1))
    ) == as_dict(by_station)


def test_tides_fare_transactions(tmp_path):
    taps = taps_of(RIDES)
    action = taps.direction.map({"in": "Enter", "out": "Exit"}).mask(
        taps.index == 0, "Transfer entrance"
    )
    frame = pd.DataFrame(
        {"service_date": taps.time.dt.date, "event_timestamp": taps.time, "fare_action": action}
    )
    frame = frame.assign(stop_id=taps.station, token_id=taps.card, num_riders=1 + (taps.index == 0))
    city = read(tmp_path, pd.concat([frame, frame[:20].assign(fare_action="Add")]))
    assert totals(city) == {"in": len(RIDES) + 1, "out": len(RIDES)}


def test_gtfs_ride_with_a_time_past_24(tmp_path):
    rows = ["1,A,5,2,20250303,23:50:00", "2,A,4,,20250303,23:55:00", "2,B,1,9,20250303,24:10:00"]
    header = "trip_id,stop_id,boardings,alightings,service_date,service_arrival_time"
    (tmp_path / "board_alight.txt").write_text("\n".join([header, *rows]))
    late, later = pd.Timestamp("2025-03-03 23:45"), pd.Timestamp("2025-03-04")
    assert cells(through_init(tmp_path, [tmp_path / "board_alight.txt"])) == {
        (late, "A", "in"): 9, (late, "A", "out"): 2, (later, "B", "in"): 1, (later, "B", "out"): 9,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("big5", "台北車站 西門 忠孝復興"),
        ("shift_jis", "新宿 渋谷 池袋"),
        ("cp1252", "Châtelet République Opéra"),
        ("cp949", "서울역 강남 홍대입구"),
    ],
)
def test_legacy_encodings(tmp_path, encoding, names):
    frame = LONG.replace(dict(zip(["S0", "S1", "S2"], names.split(), strict=True)))
    assert set(read(tmp_path, frame, encoding=encoding).counts.series.station) == set(names.split())


def test_an_export_on_another_drive(tmp_path, monkeypatch):
    def no_way(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    LONG.to_csv(tmp_path / "a.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", no_way)
        railnb.init([tmp_path / "a.csv"], tmp_path / "city.yml")
    assert cells(railnb.load(tmp_path / "city.yml")) == as_dict(HOURLY)


def write_workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["Counts by gate"]}).to_excel(book, sheet_name="Sheet9", index=False)
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)


WEEKS = [LONG[(TIME.day - 11) // 5 == part] for part in range(3)]


def test_a_sheet_that_is_added_beside_a_page_of_notes_is_read(tmp_path):
    write_workbook(path := tmp_path / "a.xlsx", early=WEEKS[0])
    through_init(tmp_path, [path])
    write_workbook(path, early=WEEKS[0], middle=WEEKS[1], Sheet10=WEEKS[2])
    assert cells(railnb.load(tmp_path / "city.yml")) == as_dict(HOURLY)


def test_a_sheet_that_is_added_to_two_tables_joins_its_like_or_is_refused(tmp_path):
    def sheets(weeks):
        return {f"{side} {i}": WEEKS[i] for side in ("Entries", "Exits") for i in range(weeks)}

    write_workbook(path := tmp_path / "a.xlsx", **sheets(2))
    through_init(tmp_path, [path])
    write_workbook(path, **sheets(3), Blank=pd.DataFrame())
    everyone = LONG["count"].sum()
    assert totals(railnb.load(tmp_path / "city.yml")) == {"in": everyone, "out": everyone}
    write_workbook(path, **sheets(2), Latest=WEEKS[2])
    with pytest.raises(railnb.InputError, match="a sheet 'Latest' that the city file does not"):
        railnb.load(tmp_path / "city.yml")


@pytest.mark.parametrize(("header", "place"), [("", 0), ("#", 0), ("No.", 2), ("序号", 4)])
def test_a_tap_that_is_repeated_under_a_new_row_number_counts_once(tmp_path, header, place):
    taps = pd.concat([taps_of(RIDES), taps_of(RIDES)[100:150]], ignore_index=True)
    taps.insert(place, header, taps.index)
    city = read(tmp_path, taps)
    assert totals(city) == {"in": len(RIDES), "out": len(RIDES)}


@pytest.mark.parametrize("name", ["Holiday", "Min", "Key"])
def test_a_station_with_the_name_of_a_label_is_asked_about(tmp_path, name):
    frame = wide(LONG).rename(columns={"S1": name}).assign(Year=2024).reset_index()
    city = read(tmp_path, frame, {"ignore: FILL_IN": "ignore: [Year]"})
    assert totals(city) == {"in": LONG["count"].sum()}
    assert f"# Is {name} a station?" in (tmp_path / "city.yml").read_text()


def test_a_row_of_totals_does_not_make_the_weather_look_like_a_station(tmp_path):
    frame = wide(LONG).assign(Temperature=lambda rows: np.arange(len(rows)) // 16)
    frame.loc["Total"] = frame.sum()
    assert cells(read(tmp_path, frame, index=True)) == as_dict(HOURLY)


@pytest.mark.parametrize(("answer", "share"), [("keep", 1), ("drop", 0.5)])
def test_two_rides_on_a_date_with_no_time_are_not_taken_for_duplicates(tmp_path, answer, share):
    frame = pd.DataFrame({"card": RIDES.card, "date": RIDES.time.dt.date})  # out and back
    city = read(tmp_path, frame, {"duplicates: FILL_IN": f"duplicates: {answer}"})
    assert totals(city) == {"in": share * len(RIDES)}
    with pytest.raises(railnb.InputError, match=f"{len(RIDES) // 2} rows repeat another"):
        railnb.load(frame.rename(columns={"date": "time"}), slot="1D")
