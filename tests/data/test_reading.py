"""Ordinary files give the clean file's result; wrong ones get a message that names the cause."""

import gzip
import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import as_dict, taps_of, trips, write_city

import railnb
from railnb import InputError

STANDARD = {"time": "time", "station": "station", "direction": "direction", "count": "count"}
TIMES = [pd.Timestamp(2024, 3, day, hour) for day in (12, 13) for hour in (11, 12, 13, 14)]
CLEAN = pd.DataFrame(
    [
        (time, name, "in", 450 * i + j)
        for i, time in enumerate(TIMES)
        for j, name in enumerate(["NA", "007"])
    ],
    columns=list(STANDARD),
)
TEXT = CLEAN.to_csv(index=False)


def read(folder, text, name="counts.csv", **city):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    if not city:
        return railnb.load(folder / name)
    table = {"files": name, "layout": "counts", "columns": STANDARD} | city.pop("table", {})
    return railnb.load(write_city(folder, [table], **city))


def with_counts(spelling, **options):
    return CLEAN.assign(count=CLEAN["count"].map(spelling)).to_csv(index=False, **options)


DATES = [
    *(
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H",
        "%Y年%m月%d日 %H:%M",
        "%d %b %Y %H:%M",
    ),
    *(
        "%Y-%m-%dT%H:%M:%S+08:00",
        "%Y-%m-%d %H:%M:%S-05:00",
        "%Y-%m-%d %H:%M:%S.000",
        "%B %d, %Y %H:%M",
        "%d.%m.%Y %H.%M",
    ),
]
ORDINARY = {
    "bom and crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "semicolons": TEXT.replace(",", ";"),
    "padded headers": TEXT.replace(
        "time,station,direction,count", " Time , STATION,Direction , Count"
    ),
    "title": "Gate report\nMarch,2024\n\n" + TEXT,
    "empty rows": TEXT.replace("\n", "\n\n,,,\n"),
    "total row": TEXT + "Total,,,25208\nSource: the gates\n",
    "repeated header and rows": TEXT + TEXT,
    "unsorted": CLEAN[::-1].to_csv(index=False),
    "capital direction": TEXT.replace(",in,", ", IN ,"),
    "comma thousands": with_counts("{:,}".format),
    "dot thousands": with_counts(lambda n: f"{n:,}".replace(",", "."), sep=";"),
    "space thousands": with_counts(lambda n: f"{n:,}".replace(",", "\xa0")),
    "decimal comma": with_counts(lambda n: f"{n},00", sep=";"),
    "one other spelling": TEXT.replace("2024-03-13 14:00:00", "2024/3/13 14:00"),
    "stray dates": TEXT + "1970-01-01 11:00:00,NA,in,5\n2099-01-01 11:00:00,NA,in,5\n",
} | {spelling: CLEAN.to_csv(index=False, date_format=spelling) for spelling in DATES}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_files(tmp_path, kind):
    city = read(tmp_path, ORDINARY[kind], 'it\'s [a] "文件".csv')
    assert as_dict(city.counts.to_frame()) == as_dict(CLEAN)
    rows = city.ledger.set_index("outcome").rows
    assert rows["kept"] == len(CLEAN)
    assert rows["read"] == rows.drop("read").sum()


def test_spellings_that_differ_in_form_alone_are_one_station(tmp_path):
    name = "Taë Sîsä-Miçsômä"
    text = TEXT.replace("NA", name).replace("007", "人民广场").replace(name, name.upper(), 1)
    counts = read(tmp_path, text.replace(name, unicodedata.normalize("NFD", name), 1)).counts
    assert counts.labels == [f"{name} (in)", "人民广场 (in)"]
    assert np.isfinite(counts.values).all()


@pytest.mark.parametrize("marked", ["N\u200bA", "\u200fNA", "NA\x00", "\x1b[31mNA\x1b[0m"])
def test_an_invisible_mark_makes_no_new_station(tmp_path, marked):
    clean = read(tmp_path, TEXT).counts.to_frame()
    assert read(tmp_path, TEXT.replace("NA", marked, 1)).counts.to_frame().equals(clean)


@pytest.mark.parametrize("seed", range(12))
def test_valid_utf8_is_read_as_utf8(tmp_path, seed):
    pieces = ["ë", "ô", "西直门", "역", "ж", "$^|{", "<a>", "№", "x", "㎡"]
    name = "a" + "".join(np.random.default_rng(seed).choice(pieces, 4))
    assert name in set(
        read(tmp_path, TEXT.replace("NA", name) * 5 ** (seed % 5)).counts.series.station
    )


@pytest.mark.parametrize("blank", ["NULL", "None", "NONE", "NA", "#N/A", "\\N", "--", "—", " "])
def test_headers_in_words_and_cards_that_are_not_ids(tmp_path, blank):
    rows = "".join(
        f"{card},2024-03-12 11:00:00,A,B,2024-03-12 11:20:00\n" for card in ("7", blank, blank)
    )
    city = read(tmp_path, "Card,Time,Origin,Destination,Exit Time\n" + rows)
    assert city.counts.flat.sum(axis=1).tolist() == [3, 3]
    assert city.trips.query("FROM trips").card.tolist() == ["7"]


def test_gzip_and_parquet_with_a_zone(tmp_path):
    CLEAN.assign(time=CLEAN.time.dt.tz_localize("Asia/Taipei")).to_parquet(tmp_path / "a.parquet")
    for city in (
        railnb.load(tmp_path / "a.parquet"),
        read(tmp_path, gzip.compress(TEXT.encode()), "a.csv.gz"),
    ):
        assert as_dict(city.counts.to_frame()) == as_dict(CLEAN)


WRONG = [
    (TEXT.replace(",901", ",-901"), "counts.csv, row 7: '-901' is a negative count"),
    (TEXT.replace(",901", ",many"), "row 7: 'many' is not a number"),
    (TEXT.replace(",1351", ",1,351"), "row 9: '351' stands beyond the last header"),
    (
        TEXT + "2024-03-12 11:00:00,NA,in,9\n",
        "station 'NA' .in. has two different counts, 0 and 9, for 2024-03-12 11:00",
    ),
    (TEXT + "2024-02-30 11:00:00,NA,in,9\n", "row 18: '2024-02-30 11:00:00' is not a date"),
    (TEXT + "2024-03-12 11:00:00,NA,up,9\n", "row 18: 'up' is not a known direction"),
    (
        TEXT + "2024-03-12 11:07:00,NA,in,9\n",
        "11:07:00 is not the start of one of its 60-minute slots",
    ),
    (
        TEXT.replace("2024-03-12", "01/02/2024").replace("2024-03-13", "02/02/2024"),
        "day or month first",
    ),
    (TEXT.replace(":00,", ":00Z,"), "in UTC"),
    (with_counts(lambda n: f"{n % 900 + 1}.000"), "thousands or decimals"),
    (TEXT.replace("count", "people"), "railnb init"),
    ("", "counts.csv is empty"),
    (TEXT + ",NA,in,5\n" * 9, "9 rows have no date or time"),
    (
        "card,time,origin,destination,exit_time\n1,2024-03-12 11:00:00,,B,2024-03-12 11:20:00\n",
        "no station: 1",
    ),
    ("time,station,count\n", "counts.csv has no usable rows"),
    ("card,time\n1.23457E+16,2024-03-12 11:00:00\n", "row 2: .* a spreadsheet has rounded"),
]


@pytest.mark.parametrize(("text", "message"), WRONG, ids=[message for _, message in WRONG])
def test_wrong_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"contry": "CN"}, "city.yml: unknown key 'contry'; did you mean 'country'"),
        ({"table": {"colums": {}}}, "key tables.1: unknown key 'colums'"),
        ({"table": {"columns": STANDARD | {"count": "n"}}}, "counts.csv: no column is called 'n'"),
        ({"table": {"files": "nothing*.csv"}}, "No file matches"),
        ({"table": {"day_first": "FILL_IN"}}, r"line \d+: replace FILL_IN"),
        ({"table": {"station_pattern": "(["}}, "station_pattern"),
        ({"table": {"encoding": "klingon"}}, "encoding"),
        ({"country": "XX"}, "'XX' is not a code"),
        ({"slot": "7min"}, "not a slot"),
        ({"slot": "15min"}, "60-minute slots cannot sum to 15"),
        ({"format": 2}, "reads format 1, not 2"),
    ],
)
def test_wrong_city_files(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TEXT, **keys)


def test_missing_is_not_zero(tmp_path):
    text = TEXT.replace(",901", ",-1").replace("2024-03-13 12:00:00,007,in,2251\n", "")
    table = {"missing": [-1]}
    assert np.isnan(read(tmp_path, text, table=table).counts.flat[0, [2, 5]]).all()
    zeros = read(tmp_path, text, table=table, absent="zero").counts.flat[0, [2, 5]]
    assert zeros == pytest.approx([np.nan, 0], nan_ok=True)


def test_aliases_filters_and_service_hours(tmp_path):
    text = TEXT.replace("13 11:00:00,007", "13 11:00:00,O'07")
    hours = {"start": "11:00", "end": "14:00"}
    city = read(
        tmp_path, text, aliases={"O'07": "007"}, service=hours, table={"drop": {"station": "NA"}}
    )
    assert city.counts.flat.tolist() == [[1, 451, 901, 1801, 2251, 2701]]
    assert city.ledger.set_index("outcome").rows.to_dict() == {
        "read": 16,
        "kept": 6,
        "dropped: filtered by keep or drop": 8,
        "dropped: outside service hours": 2,
    }


@pytest.mark.parametrize("spelling", ["utc", "offset", "naive"])
def test_the_hour_that_clocks_repeat_is_added_up(tmp_path, spelling):
    times = pd.date_range("2024-10-27 00:00", periods=6, freq="h", tz="Europe/Rome")
    written = {"utc": times.tz_convert("UTC"), "offset": times, "naive": times.tz_localize(None)}
    frame = pd.DataFrame(
        {"time": written[spelling], "station": "A", "direction": "in", "count": range(1, 7)}
    )
    city = read(tmp_path, frame.to_csv(index=False), timezone="Europe/Rome")
    assert city.counts.flat.tolist() == [[1, 2, 3 + 4, 5, 6]]


def test_too_many_stations_are_refused():
    frame = pd.DataFrame({"time": TIMES[:2] * 2501, "station": range(5002), "count": 1})
    with pytest.raises(InputError, match="past the limit of 5,000 stations"):
        railnb.load(frame)


def test_pairing_rules_account_for_every_tap():
    rows = [
        ("a", "08:00", "X", "in"), ("a", "08:00", "X", "in"), ("a", "08:30", "Y", "out"),
        ("a", "09:00", "Y", "in"), ("a", "13:01", "X", "out"),
        ("b", "08:00", "X", "in"), ("b", "08:10", "Y", "in"), ("b", "08:20", "X", "out"),
        ("", "08:00", "X", "in"), ("", "08:00", "X", "in"),
    ]  # fmt: skip
    taps = pd.DataFrame(rows, columns=["card", "time", "station", "direction"])
    city = railnb.load(taps.assign(time="2024-03-04 " + taps.time))
    assert np.nansum(city.counts.values) == 9
    checked = railnb.check(city).tables["Card records to trips"]  # it pairs them without the ids
    pd.testing.assert_frame_equal(checked, city.trips.ledger)
    found = city.trips.query(
        "SELECT card, origin, coalesce(destination, '?') FROM trips ORDER BY card, time"
    )
    assert found.sum(axis=1).tolist() == ["aXY", "aY?", "bX?", "bYX"]
    assert city.trips.ledger.set_index("outcome").rows.to_dict() == {
        "read": 10,
        "kept: trip": 2,
        "kept: no destination": 2,
        "merged: exit of a trip": 2,
        "dropped: exit with no entry": 1,
        "dropped: duplicate row": 1,
        "dropped: no card": 2,
    }


def test_silence_is_missing_at_a_busy_station_and_after_an_export_ends():
    times = pd.date_range("2024-03-04 08:00", "2024-03-06 09:59", freq="min")
    times = times[(times.hour >= 8) & (times.hour < 12)]
    taps = pd.concat(
        [
            pd.DataFrame({"card": "1", "time": t, "origin": name})
            for name, t in (("old", times), ("new", times[240:]), ("quiet", times[:1]))
        ]
    )
    new, old, quiet = railnb.load(taps, slot="1h").counts.values
    assert np.isnan(new[0]).all()
    assert old[2] == pytest.approx([60, 60, np.nan, np.nan], nan_ok=True)
    assert quiet[1].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("layout", ["taps", "trips"])
def test_records_that_are_kept_for_trips_are_scanned_once(tmp_path, layout):
    rides = trips(pd.date_range("2024-03-04", periods=3), 40)
    records = taps_of(rides) if layout == "taps" else rides
    pd.concat([records, records[:5]]).to_parquet(path := tmp_path / "a.parquet")
    twice = railnb.load(path)
    expected = twice.trips.query("FROM trips ORDER BY ALL")
    once = railnb.load(path, trips=True)
    path.unlink()
    pd.testing.assert_frame_equal(once.ledger, twice.ledger)
    pd.testing.assert_frame_equal(once.trips.query("FROM trips ORDER BY ALL"), expected)
    assert len(expected) == len(rides)


@pytest.mark.parametrize("large", [2**24, 2**24 + 1])
def test_large_counts_add_up_exactly(tmp_path, large):
    gates = pd.concat([CLEAN.assign(gate="a", count=large), CLEAN.assign(gate="b", count=3)])
    text = pd.concat([gates, gates[15:17]]).to_csv(index=False)
    city = read(tmp_path, text, table={"parts": ["gate"]})
    assert set(city.counts.values.flat) == {large + 3}
    assert city.ledger.passengers.tolist() == [n * (large + 3) for n in (17, 16, 1)]
