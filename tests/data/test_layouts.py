"""Random counts and taps, written as operators write them, come back the same through `init`."""

import numpy as np
import pandas as pd
import pytest
from helpers import as_dict, taps_of, through_init, trips

import railnb

STATIONS = ["人民广场", "徐家汇", "陆家嘴", "虹桥火车站"]


def random_counts(seed, stations=STATIONS, hours=range(6, 22), slot=60):
    days = pd.date_range("2019-01-08", periods=9)
    times = [
        d + pd.Timedelta(minutes=m)
        for d in days
        for m in range(60 * hours[0], 60 * hours[-1] + 60, slot)
    ]
    index = pd.MultiIndex.from_product(
        [times, stations, ["in", "out"]], names=["time", "station", "direction"]
    )
    values = np.random.default_rng(seed).integers(0, 3000, len(index))
    return pd.DataFrame({"count": values}, index).reset_index()


CODES = '{"in": FILL_IN, "out": FILL_IN}'


def long_with_codes(frame, folder):
    frame = frame.assign(direction=frame.direction.map({"in": 1, "out": 0}))
    frame.set_axis(["aika", "asema", "suunta", "maara"], axis=1).to_csv(
        folder / "a.csv", index=False, sep=";"
    )
    return {CODES: "{in: 1, out: 0}"}


def split_time_two_columns(frame, folder):
    wide = frame.pivot(index=["time", "station"], columns="direction", values="count").reset_index()
    time = wide.time.dt
    columns = {
        "日期": time.strftime("%Y/%m/%d"),
        "小时": time.hour,
        "分钟": time.minute,
        "车站": wide.station,
    }
    pd.DataFrame(columns | {"进站": wide["in"], "出站": wide["out"]}).to_csv(
        folder / "a.csv", index=False, encoding="gbk"
    )


def unknown_two_columns(frame, folder):
    wide = frame.pivot(index=["time", "station"], columns="direction", values="count").reset_index()
    wide.set_axis(["waktu", "perhentian", "masuk", "keluar"], axis=1).to_parquet(
        folder / "a.parquet"
    )
    return {"entries: FILL_IN": "entries: masuk", "exits: FILL_IN": "exits: keluar"}


def sheet_per_direction(frame, folder):
    with pd.ExcelWriter(folder / "a.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"note": ["Counts by gate"]}).to_excel(book, sheet_name="Read me", index=False)
        for side, name in (("in", "Entries"), ("out", "Exits")):
            wide = frame[frame.direction == side].pivot(
                index="time", columns="station", values="count"
            )
            wide["Yhteensä"] = wide.sum(axis=1)
            wide.loc["Total"] = wide.sum()
            wide.to_excel(book, sheet_name=name, startrow=2)
            book.sheets[name]["A1"] = "Monthly report"


def by_date(frame, folder):
    time = frame.time.dt
    frame = frame.assign(day=time.strftime("%d/%m/%Y"), clock=time.strftime("%H:%M"))
    wide = frame.pivot(index=["station", "direction", "clock"], columns="day", values="count")
    wide.assign(Total=wide.sum(axis=1)).map("{:,}".format).to_csv(
        folder / "a.csv", encoding="utf-8-sig"
    )


def by_time(header):
    def write(frame, folder):
        time = frame.time.dt
        frame = frame.assign(
            day=time.strftime("%Y%m%d"),
            direction=frame.direction.map({"in": "승차", "out": "하차"}),
        )
        wide = frame.assign(hour=time.hour).pivot(
            index=["day", "station", "direction"], columns="hour", values="count"
        )
        wide = wide.rename(columns=lambda hour: header.format(hour, hour + 1))
        wide.assign(합계=wide.sum(axis=1)).reset_index().to_csv(folder / "a.csv", index=False)

    return write


def by_gate(frame, folder):
    half = frame["count"] // 2
    both = pd.concat(
        [frame.assign(count=half, gate="A"), frame.assign(count=frame["count"] - half, gate="B")]
    )
    both.sample(frac=1, random_state=0).to_csv(folder / "a.csv", index=False)


def totals_and_units_in_an_unknown_language(frame, folder):
    time = frame.time.dt
    frame = frame.assign(day=time.date, clock=time.strftime("%H:%M"))
    wide = frame.pivot(index=["day", "direction", "station"], columns="clock", values="count")
    sums = wide.groupby(["day", "direction"]).sum().assign(station="Kaikki")
    rows = pd.concat([wide.reset_index(), sums.reset_index()]).assign(remark="")
    header, body = rows.to_csv(index=False).split("\n", 1)
    (folder / "a.csv").write_text(f"{header}\n,,{',hlö' * 16},\n{body}", encoding="utf-8")


def with_weather(frame, folder):
    frame.assign(lampo=frame.time.dt.hour * 7 % 11).to_csv(folder / "a.csv", index=False)


def merged_cells(frame, folder):
    time = frame.time.dt
    frame = frame.assign(day=time.date, clock=time.time)
    frame.set_index(["day", "clock", "station", "direction"])["count"].to_excel(folder / "a.xlsx")


WRITERS = [
    long_with_codes,
    split_time_two_columns,
    unknown_two_columns,
    sheet_per_direction,
    by_date,
    by_gate,
    merged_cells,
    totals_and_units_in_an_unknown_language,
    with_weather,
]
WRITERS += [
    by_time(header)
    for header in ("{:02d}:00", "{:02d}:00-{:02d}:00", "{}时", "H{:02d}", "{:02d}-{:02d}", "{}")
]


@pytest.mark.parametrize(("seed", "write"), list(enumerate(WRITERS)))
def test_counts_round_trip(tmp_path, seed, write):
    slot = 15 if write in (split_time_two_columns, long_with_codes, by_date) else 60
    frame = random_counts(seed, slot=slot)
    answers = write(frame, tmp_path)
    city = through_init(tmp_path, sorted(tmp_path.iterdir()), answers)
    assert as_dict(city.counts.to_frame()) == as_dict(frame)


def test_a_file_per_direction_with_unknown_names_is_asked_about(tmp_path):
    frame = random_counts(0)
    for side, name in (("in", "masuk"), ("out", "keluar")):
        wide = frame[frame.direction == side].pivot(index="time", columns="station", values="count")
        wide.to_csv(tmp_path / f"{name}.tsv", sep="\t")
    assert len(railnb.init([tmp_path / "*.tsv"], path := tmp_path / "city.yml")) == 2
    text = path.read_text(encoding="utf-8").replace("FILL_IN", "out", 1).replace("FILL_IN", "in")
    path.write_text(text, encoding="utf-8")
    assert as_dict(railnb.load(path).counts.to_frame()) == as_dict(frame)


def test_numeric_station_codes_are_not_counts(tmp_path):
    frame = random_counts(0, ["101", "102", "205", "310", "311"])
    frame.set_axis(["a", "b", "c", "d"], axis=1).to_csv(tmp_path / "a.csv", index=False)
    assert as_dict(through_init(tmp_path, [tmp_path / "a.csv"]).counts.to_frame()) == as_dict(frame)


@pytest.mark.parametrize("wide_by", ["station", "hour"])
def test_small_hours_on_the_previous_date(tmp_path, wide_by):
    frame = random_counts(0, hours=range(5, 26)).query("direction == 'in'")
    rows = frame.assign(day=(frame.time - pd.Timedelta(hours=2)).dt.date, hour=frame.time.dt.hour)
    other = "hour" if wide_by == "station" else "station"
    wide = rows.pivot_table("count", ["day", other], wide_by, "sum", sort=False)
    wide.rename(columns=lambda name: f"{name:02d}:00" if wide_by == "hour" else name).to_csv(
        tmp_path / "a.csv"
    )
    city = through_init(tmp_path, [tmp_path / "a.csv"])
    assert as_dict(city.counts.to_frame()) == as_dict(frame)
    assert (city.counts.start, city.counts.per_day, len(city.counts.days)) == (300, 21, 9)


@pytest.fixture(scope="module")
def rides():
    return trips(
        pd.date_range("2019-01-12", periods=4), 120, stations=[*STATIONS, "莘庄", "中山公园"]
    )


@pytest.fixture(scope="module")
def taps(rides):
    return taps_of(rides)


def tally(taps):
    cells = taps.assign(time=taps.time.dt.floor("15min")).groupby(["time", "station", "direction"])
    return as_dict(cells.size().reset_index(name="count"))


def assert_same_trips(city, rides):
    found = city.trips.query("SELECT card, time, origin, destination FROM trips")
    assert sorted(found.to_numpy().tolist()) == sorted(rides[list(found)].to_numpy().tolist())


def test_a_file_a_day_with_status_codes_and_shared_ids(tmp_path, taps):
    code = taps.station.map({name: i for i, name in enumerate(taps.station.unique())})
    export = pd.DataFrame(
        {
            "time": taps.time,
            "lineID": np.where(code < 3, "A", "B"),
            "stationID": code,
            "deviceID": 20 * code + np.arange(len(taps)) % 20,
            "status": (taps.direction == "in").astype(int),
            "userID": "C" + taps.card,
            "payType": taps.card.str[-1].astype(int) % 4,
        }
    )
    for day, rows in export.groupby(export.time.dt.date):
        rows.to_csv(tmp_path / f"record_{day}.csv", index=False)
    city = through_init(tmp_path, [tmp_path / "record_*.csv"])
    assert as_dict(city.counts.to_frame()) == tally(taps.assign(station=code.astype(str)))
    assert set(city.trips.query("FROM trips").card) == set(export.userID[export.payType != 3])


def test_deal_types_blank_stations_and_changing_column_order(tmp_path, taps, rides):
    kind = taps.direction.map({"in": "地铁入站", "out": "地铁出站"})
    export = pd.DataFrame(
        {"card_no": taps.card, "deal_date": taps.time, "deal_type": kind, "station": taps.station}
    )
    extra = export[:30].assign(
        card_no="x", deal_type=["巴士", "地铁入站", "地铁出站"] * 10, station=["M1", "-", ""] * 10
    )
    export = pd.concat([extra, export]).assign(close_date="2019-01-20 00:00:00")
    export[:500].to_csv(tmp_path / "part1.csv", index=False)
    export[500:].iloc[:, ::-1].to_csv(tmp_path / "part2.csv", index=False)
    city = through_init(tmp_path, sorted(tmp_path.iterdir()))
    assert as_dict(city.counts.to_frame()) == tally(taps)
    assert_same_trips(city, rides)


def test_no_header_and_a_zero_fare_for_an_entry(tmp_path, taps, rides):
    line = np.where(np.arange(len(taps)) % 2, "1号线", "2号线")
    fare = np.where(
        taps.direction == "in", "0.00", np.where(np.arange(len(taps)) % 3, "4.00", "3.00")
    )
    export = pd.DataFrame(
        {
            0: taps.card,
            1: taps.time.dt.date,
            2: taps.time.dt.time,
            3: line + taps.station,
            4: "地铁",
            5: fare,
            6: "非优惠",
        }
    )
    buses = export[:200].copy()
    buses[3], buses[4], buses[5] = "71路", "公交", "2.00"
    pd.concat([export, buses]).to_csv(tmp_path / "a.csv", index=False, header=False, encoding="gbk")
    city = through_init(tmp_path, [tmp_path / "a.csv"])
    assert as_dict(city.counts.to_frame()) == tally(taps)
    assert_same_trips(city, rides)


def test_date_and_time_as_bare_numbers(tmp_path, taps, rides):
    code = taps.station.map({name: f"{i + 1:04d}" for i, name in enumerate(taps.station.unique())})
    columns = {
        "TICKET_ID": taps.card,
        "TXN_DATE": taps.time.dt.strftime("%Y%m%d"),
        "TXN_TIME": taps.time.dt.strftime("%H%M%S").astype(int),
    }
    columns |= {"TXN_STATION_ID": code, "TRANS_CODE": taps.direction.map({"in": 21, "out": 22})}
    pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
    city = through_init(tmp_path, [tmp_path / "a.csv"])
    assert as_dict(city.counts.to_frame()) == tally(taps.assign(station=code))


@pytest.mark.parametrize(
    ("headers", "spelling", "name"),
    [
        (["用户ID", "进站名称", "进站时间", "出站名称", "出站时间"], None, "a.xlsx"),
        (
            [
                "user_id",
                "geton_station_id",
                "geton_datetime",
                "getoff_station_id",
                "getoff_datetime",
            ],
            "%Y%m%d%H%M%S",
            "a.csv",
        ),
        (["kortti", "mista", "alku", "minne", "loppu"], "%d.%m.%Y %H:%M:%S", "a.csv"),
    ],
)
def test_a_row_per_trip(tmp_path, rides, taps, headers, spelling, name):
    export = rides[["card", "origin", "time", "destination", "exit_time"]].set_axis(headers, axis=1)
    export = export.assign(channel=np.arange(len(export)) % 3, price=200)
    if spelling:
        export.to_csv(tmp_path / name, index=False, date_format=spelling)
    else:
        export.to_excel(tmp_path / name, index=False)
    asked = {"origin: FILL_IN": "origin: mista", "destination: FILL_IN": "destination: minne"}
    city = through_init(tmp_path, [tmp_path / name], asked if "mista" in headers else None)
    assert as_dict(city.counts.to_frame()) == tally(taps)
    assert_same_trips(city, rides)


def test_bus_taps_with_duplicates(tmp_path, rides):
    rng = np.random.default_rng(0)
    time = [f"{t.year}/{t.month}/{t.day} {t.hour}:{t.minute:02d}" for t in rides.time]
    columns = {
        "经度": rng.uniform(113, 114, len(rides)),
        "纬度": rng.uniform(22, 23, len(rides)),
        "业务时间": time,
    }
    export = pd.DataFrame(
        columns
        | {
            "卡片记录编码": rides.card,
            "线路名称": "68路",
            "车牌号": rng.choice(["粤B1", "粤B2", "粤B3"], len(rides)),
        }
    )
    pd.concat([export, export[::3]]).to_csv(tmp_path / "a.csv", index=False, encoding="gbk")
    city = through_init(tmp_path, [tmp_path / "a.csv"])
    assert as_dict(city.counts.to_frame()) == tally(rides.assign(station="all", direction="in"))
    assert city.ledger.set_index("outcome").rows["dropped: duplicate row"] == len(export[::3])
    assert len(city.trips.query("FROM trips")) == len(rides)


def test_headerless_taps_stamped_by_the_hour(tmp_path, rides):
    terminal = [f"4589bb{i % 40:02x}" for i in range(len(rides))]
    export = pd.DataFrame(
        {
            0: "广州",
            1: "线路10",
            2: terminal,
            3: "f" + rides.card,
            4: "广州",
            5: rides.time.dt.strftime("%Y%m%d%H"),
            6: "普通卡",
        }
    )
    export.to_csv(tmp_path / "a.txt", index=False, header=False)
    city = through_init(tmp_path, [tmp_path / "a.txt"])
    assert as_dict(city.counts.to_frame()) == tally(
        rides.assign(station="all", direction="in", time=rides.time.dt.floor("h"))
    )
    assert city.counts.slot == 60
    assert set(city.trips.query("FROM trips").card) == set(export[3])


def test_baltic_encoding_and_a_date_that_the_known_layout_settles(tmp_path, rides):
    day = rides[rides.time.dt.day == 12].reset_index(drop=True)
    columns = {
        "Ier_ID": day.index + 5000,
        "Parks": "7 parks",
        "TranspVeids": "Autobuss",
        "MarsrNos": "Abrenes iela - Pļavnieki - Ziepniekkalns šķērsiela",
    }
    export = pd.DataFrame(
        columns | {"ValidTalonaId": day.card, "Laiks": day.time.dt.strftime("%d.%m.%Y %H:%M:%S")}
    )
    export.to_csv(tmp_path / "a.txt", index=False, encoding="cp1257")
    city = through_init(tmp_path, [tmp_path / "a.txt"])
    assert as_dict(city.counts.to_frame()) == tally(day.assign(station="all", direction="in"))
    assert set(city.trips.query("FROM trips").card) == set(day.card)


def test_long_ids_and_a_stop(tmp_path, rides):
    stop = rides.origin.map({name: 5001 + i for i, name in enumerate(rides.origin.unique())})
    export = pd.DataFrame(
        {
            "data_validazione": rides.time.dt.strftime("%d/%m/%Y %H:%M"),
            "seriale": rides.card,
            "fermata": stop,
            "titolo": 11101,
        }
    )
    export.to_csv(tmp_path / "a.csv")
    city = through_init(tmp_path, [tmp_path / "a.csv"])
    assert as_dict(city.counts.to_frame()) == tally(
        rides.assign(station=stop.astype(str), direction="in")
    )
    assert set(city.trips.query("FROM trips").card) == set(rides.card)


def test_init_never_overwrites(tmp_path):
    random_counts(0).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "city.yml").write_text("mine")
    with pytest.raises(railnb.InputError, match="never overwrites"):
        railnb.init([tmp_path / "a.csv"], tmp_path / "city.yml")
    assert (tmp_path / "city.yml").read_text() == "mine"
