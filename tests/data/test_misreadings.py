"""Readings that cannot be right are refused, and types and zones are kept."""

import gzip
from decimal import Decimal

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import as_dict, city_of, demand, taps_of, totals, trips, write_city

import railnb
from railnb import InputError
from railnb.cli import main
from railnb.data.read import delimited

COUNTS = city_of(demand(2, 14), first="2024-03-11").counts.to_frame().astype({"station": str})
RIDES = trips(pd.date_range("2024-03-04", periods=4), 80)
TAPS = taps_of(RIDES)
ROLES = {"time": "time", "station": "station", "count": "count"}


def load(folder, frame, layout="counts", columns=ROLES, table=None, name="a.csv", **city):
    getattr(frame, "to_parquet" if "parquet" in name else "to_csv")(folder / name, index=False)
    table = {"files": name, "layout": layout, "columns": columns} | (table or {})
    return railnb.load(write_city(folder, [table], **city))


BY_DAY = COUNTS.groupby(["station", COUNTS.time.dt.date])["count"]
WRONG = [
    (
        COUNTS,
        "boardings",
        {"time": "time", "station": "station", "card": "count"},
        "one passenger in every slot. If the column 'count'",
    ),
    (COUNTS, "boardings", {"time": "time"}, "2 passengers in every slot. If the column 'count'"),
    (COUNTS.assign(count=1), "counts", ROLES, "'count' gives one passenger in every slot"),
    (
        COUNTS.assign(count=COUNTS.groupby("station")["count"].cumsum()),
        "counts",
        ROLES,
        "'count' only ever rise",
    ),
    (COUNTS.assign(count=BY_DAY.cumsum()), "counts", ROLES, "cumulative counters"),
    (
        COUNTS.assign(count=BY_DAY.transform("sum") * (BY_DAY.cumcount() == 0)),
        "counts",
        ROLES,
        "'time', each whole day falls in the one slot at 06:00",
    ),
    (
        TAPS.assign(settled=TAPS.time.dt.date),
        "boardings",
        {"time": "settled"},
        "'settled', each whole day",
    ),
    (
        TAPS.assign(time=TAPS.time.dt.strftime("%Y-%m-%d %p %I:%M").str.replace("M ", "Ö ")),
        "boardings",
        {"time": "time"},
        "12-hour clock",
    ),
    (
        COUNTS.assign(time=pd.date_range("2000-01", periods=len(COUNTS), freq="MS")),
        "counts",
        ROLES,
        "by week or month",
    ),
]


@pytest.mark.parametrize(
    ("frame", "layout", "columns", "message"), WRONG, ids=[w[-1] for w in WRONG]
)
def test_a_reading_that_cannot_be_right(tmp_path, frame, layout, columns, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, frame, layout, columns)


def test_a_stated_order_that_scatters_the_dates(tmp_path):
    frame = COUNTS.assign(time=COUNTS.time.dt.strftime("%y-%m-%d %H:%M"))
    with pytest.raises(InputError, match="begin with the year"):
        load(tmp_path, frame, table={"day_first": True})
    with pytest.raises(InputError, match="day or year first"):
        load(tmp_path, frame[32 * 4 : 32 * 5])


@pytest.mark.parametrize("in_place", [False, True])
def test_every_line_is_accounted_for(tmp_path, monkeypatch, in_place):
    monkeypatch.setattr(delimited, "SMALL_FILE", 0 if in_place else 10**9)
    lines = TAPS.assign(note="ok").to_csv(index=False).splitlines()

    def read(changes, title=""):
        noted = [line.replace("ok", changes.get(i, "ok")) for i, line in enumerate(lines, 1)]
        (tmp_path / "a.csv").write_text(title + "\n".join(noted))
        return railnb.load(tmp_path / "a.csv").ledger.set_index("outcome").rows.to_dict()

    n = len(TAPS)
    assert read({300: '"two\nlines"', 400: '5" tall'}) == {"read": n, "kept": n}
    assert read({300: "ok\n\n"}, "Title\n") == {
        "read": n + 3,
        "kept": n,
        "dropped: empty row or note": 3,
    }
    for changes in ({251: '"bad gate'}, {251: '"bad', 260: 'gate"'}):
        with pytest.raises(InputError, match="line 251: a quote"):
            read(changes)


@pytest.mark.parametrize("kind", [float, Decimal, "xlsx", "text"])
def test_a_fraction_is_a_fraction(tmp_path, kind):
    frame = COUNTS[:8].assign(count=["12.125", *"1234567"])
    if kind == "text":
        with pytest.raises(InputError, match="thousands or decimals"):
            railnb.load(frame)
        return
    frame["count"] = frame["count"].map(float if kind == "xlsx" else kind)
    if kind == "xlsx":
        frame.to_excel(frame := tmp_path / "a.xlsx", index=False)
    assert totals(railnb.load(frame)) == {"in": 40.125}


def test_a_station_pattern_knows_all_letters(tmp_path):
    rides = RIDES.replace({"North": "Zócalo (2)", "South": "西单 (1)"})
    city = load(tmp_path, rides, "trips", {c: c for c in rides}, {"station_pattern": r"^(\w+)"})
    assert (
        {"Zócalo", "西单"}
        < set(city.counts.series.station)
        == set(city.trips.query("FROM trips").destination)
    )


@pytest.mark.parametrize("zone", ["UTC", "Etc/UTC", "GMT", "+00:00", "Europe/Paris"])
def test_a_parquet_zone_is_converted(tmp_path, zone):
    frame = COUNTS.assign(time=COUNTS.time.dt.tz_localize("Asia/Taipei").dt.tz_convert(zone))
    city = load(tmp_path, frame, name="a.parquet", timezone="Asia/Taipei")
    assert as_dict(city.counts.to_frame()) == as_dict(COUNTS)
    if zone != "Europe/Paris":
        with pytest.raises(InputError, match="in UTC"):
            railnb.load(tmp_path / "a.parquet")


def test_live_times_are_on_the_citys_clock(tmp_path):
    live = railnb.LivePredictor(railnb.load(RIDES), "patterns")
    zoned = railnb.LivePredictor(
        load(tmp_path, RIDES, "trips", {c: c for c in RIDES}, timezone="Asia/Taipei"), "patterns"
    )
    local = pd.Timestamp("2024-03-11 08:05").timestamp()
    assert live._seconds("2024-03-11 08:05+08:00") == zoned._seconds("2024-03-11 00:05Z") == local
    with pytest.raises(InputError, match="in UTC"):
        live.tap_in("1", "2024-03-11 00:05Z", "North")


@pytest.mark.parametrize("unit", ["ns", "us", "s"])
def test_hdf5_keeps_names_and_times(tmp_path, unit):
    wide = COUNTS.pivot(index="time", columns="station", values="count")
    with h5py.File(tmp_path / "a.h5", "w") as file:  # as pandas lays out an int and a float column
        file["df/axis1"] = wide.index.as_unit(unit).asi8
        file["df/axis1"].attrs["kind"], file["df"].attrs["nblocks"] = (
            np.bytes_(f"datetime64[{unit}]"),
            2,
        )
        for i, kind in enumerate((int, float)):
            file[f"df/block{i}_items"], file[f"df/block{i}_values"] = (
                np.array([f"S{i}"], "S"),
                wide[[f"S{i}"]].astype(kind),
            )
    city = railnb.load(write_city(tmp_path, [{"files": "a.h5", "layout": "hdf5"}]))
    assert as_dict(city.counts.to_frame()) == as_dict(COUNTS)


def test_days_are_summed_unless_a_usual_slot_is_missing():
    one_late_night = COUNTS[:1].assign(time=pd.Timestamp("2024-03-11 22:00"), count=5)
    city = railnb.load(pd.concat([COUNTS.drop(40), one_late_night]), slot="1D")
    expected = BY_DAY.sum().unstack().to_numpy(float, copy=True)
    expected[0, :2] += [5, np.nan]
    np.testing.assert_array_equal(city.counts.flat, expected)
    assert city.ledger.passengers.iloc[-1] == BY_DAY.sum().iloc[1] - COUNTS["count"][40]
    assert as_dict(
        railnb.load(city.counts.to_frame().astype({"time": str})).counts.to_frame()
    ) == as_dict(city.counts.to_frame())


def test_an_output_is_in_the_format_that_its_name_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COUNTS.to_csv("a.csv", index=False)
    for name in ("x.png", "x.docx", "x.json", "x.parquet.gz", "x.zip", "x.PDF"):
        (tmp_path / name).write_text("mine")
        assert main(["counts", "a.csv", "-o", name]) == 2
        assert (tmp_path / name).read_text() == "mine"
    for name in ("x.csv.gz", "x.tsv", "x.out", "x"):
        assert main(["counts", "a.csv", "-o", name]) == 0
    plain = (tmp_path / "x").read_bytes()
    assert (
        gzip.decompress((tmp_path / "x.csv.gz").read_bytes())
        == plain
        == (tmp_path / "x.out").read_bytes()
    )
    assert (tmp_path / "x.tsv").read_bytes() == plain.replace(b",", b"\t")
    (tmp_path / "f.csv.notes.csv").write_text("old")
    assert main(["forecast", "a.csv", "--model", "profile", "--country", "DE", "-o", "f.csv"]) == 0
    assert not (tmp_path / "f.csv.notes.csv").exists()


@pytest.mark.parametrize(
    ("unit", "keys"),
    [("hour", {}), ("hour", {"slot": "2h"}), ("hour", {"slot": "1D"}), ("day", {"slot": "1D"})],
)
def test_equal_records_without_minutes_may_be_second_rides(tmp_path, unit, keys):
    rides = RIDES[["card", "origin"]].assign(time=RIDES.time.dt.floor({"day": "D"}.get(unit, "h")))
    once = rides.drop_duplicates()
    given = pd.concat([once, once[:7]]), "trips", {name: name for name in rides}
    with pytest.raises(InputError, match=f"7 rows repeat another and give only the {unit}"):
        load(tmp_path, *given, **keys)
    for duplicates, more in (("keep", 7), ("drop", 0)):
        city = load(tmp_path, *given, {"duplicates": duplicates}, **keys)
        assert totals(city) == {"in": len(once) + more}
