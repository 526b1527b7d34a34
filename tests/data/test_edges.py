"""Where an export ends, and where two of them overlap."""

import numpy as np
import pandas as pd
import pytest
from helpers import as_dict, city_of, demand, taps_of, totals, trips, write_city

import railnb
from railnb.cli import main

RNG = np.random.default_rng(0)
DAY_STARTS = np.repeat(pd.date_range("2024-03-04 06:00", periods=4), 4000)
BUSY = pd.DataFrame({"time": DAY_STARTS + pd.to_timedelta(RNG.integers(0, 55_800, 16_000), "s")})
BUSY = BUSY.assign(
    card=BUSY.index.astype(str), origin=RNG.choice(["A", "B"], 16_000), destination="C"
)
BUSY["exit_time"] = BUSY.time + pd.to_timedelta(RNG.integers(600, 1800, 16_000), "s")
WHOLE = railnb.load(BUSY)


def last_times(city):
    frame = city.counts.to_frame()
    same = frame.merge(WHOLE.counts.to_frame(), on=["time", "station", "direction"])
    assert same.count_x.tolist() == same.count_y.tolist()  # no part-slot, and no false zero
    return frame.groupby("direction", observed=True).time.max().dt.strftime("%d %H:%M").to_dict()


@pytest.mark.parametrize(
    ("stop", "last"),
    [("08:02", "07:45"), ("08:00", "07:45"), ("08:12", "07:45"), ("08:15", "08:00")],
)
def test_taps_that_stop_in_mid_day(stop, last):
    taps = taps_of(BUSY)
    assert last_times(railnb.load(taps[taps.time < f"2024-03-07 {stop}"])) == dict.fromkeys(
        ("in", "out"), f"07 {last}"
    )


def test_taps_that_begin_in_mid_day():
    taps = taps_of(BUSY)
    city = railnb.load(taps[taps.time > "2024-03-04 12:07"])
    last_times(city)
    assert city.counts.to_frame().time.min() == pd.Timestamp("2024-03-04 12:15")


def test_trips_that_began_or_that_ended_by_eight():
    begun = railnb.load(BUSY[BUSY.time < "2024-03-07 08:00"])
    assert last_times(begun) == {"in": "07 07:45", "out": "07 07:45"}
    ended = railnb.load(BUSY[BUSY.exit_time < "2024-03-07 08:00"])
    assert last_times(ended) == {"in": "07 07:15", "out": "07 07:45"}


@pytest.mark.parametrize("slot", ["15min", "1h", "4h", "1D"])
def test_a_whole_last_day_loses_nothing(slot):
    assert totals(railnb.load(BUSY, slot=slot)) == {"in": 16_000, "out": 16_000}


def test_entries_and_exits_end_apart_and_the_forecast_says_so(tmp_path, capsys):
    taps = taps_of(BUSY)
    stop = taps.direction.map({"in": "2024-03-07 10:02", "out": "2024-03-07 08:00"})
    taps[taps.time < pd.to_datetime(stop)].to_csv(tmp_path / "a.csv", index=False)
    assert last_times(railnb.load(tmp_path / "a.csv")) == {"in": "07 09:45", "out": "07 07:45"}
    assert (
        main(f"forecast {tmp_path}/a.csv --model profile --horizon 2 -o {tmp_path}/f.csv".split())
        == 0
    )
    assert (
        "(in) is for 2024-03-07 09:45. Forecast: 2024-03-07 10:00 to 2024-03-07 10:15"
        in capsys.readouterr().out
    )
    written = pd.read_csv(tmp_path / "f.csv")
    assert written.groupby("direction").time.min().str[11:16].to_dict() == {
        "in": "10:00",
        "out": "08:00",
    }
    assert len(railnb.load(tmp_path / "a.csv", slot="1D").counts.to_frame().time.unique()) == 3


COUNTS = city_of(demand(3, 7)).counts.to_frame().astype({"station": str})
ROLES = {"time": "time", "station": "station", "count": "count"}


def test_counts_that_leave_out_zeros_and_stop_at_ten(tmp_path):
    COUNTS[COUNTS.time < "2024-03-10 10:00"].to_csv(tmp_path / "a.csv", index=False)
    city = railnb.load(
        write_city(
            tmp_path, [{"files": "a.csv", "layout": "counts", "columns": ROLES}], absent="zero"
        )
    )
    assert railnb.forecast(city, "last-value", 1).time[0] == pd.Timestamp("2024-03-10 10:00")


def test_a_last_slot_that_few_stations_have_reported():
    assert railnb.forecast(railnb.load(COUNTS[:-2]), "profile", 1).time[0] == COUNTS.time.max()


def two_files(folder, first, second, table, tables=1, **keys):
    first.to_csv(folder / "1.csv", index=False)
    second.to_csv(folder / "2.csv", index=False)
    files = [["1.csv", "2.csv"]] if tables == 1 else ["1.csv", "2.csv"]
    return railnb.load(write_city(folder, [table | {"files": each} for each in files], **keys))


@pytest.mark.parametrize("tables", [1, 2])
@pytest.mark.parametrize("spell", [str.lower, "{} Road".format, str])
def test_overlapping_counts(tmp_path, spell, tables):
    later = COUNTS[200:].assign(station=COUNTS.station.map(spell))
    aliases = {f"S{i} Road": f"S{i}" for i in range(3)}
    table = {"layout": "counts", "columns": ROLES}
    city = two_files(tmp_path, COUNTS[:280], later, table, tables, aliases=aliases)
    assert as_dict(city.counts.to_frame()) == as_dict(COUNTS)
    later.loc[210, "count"] += 1
    with pytest.raises(railnb.InputError, match="two different counts"):
        two_files(tmp_path, COUNTS[:280], later, table, tables, aliases=aliases)


def test_two_entrances_under_one_alias_add_up(tmp_path):
    north, south = (COUNTS[COUNTS.station == name] for name in ("S0", "S1"))
    city = two_files(
        tmp_path, north, south, {"layout": "counts", "columns": ROLES}, aliases={"S1": "S0"}
    )
    assert (
        city.counts.flat[0].tolist()
        == (north["count"].to_numpy() + south["count"].to_numpy()).tolist()
    )


RIDES = trips(pd.date_range("2024-03-04", periods=5), 80)
TAPS = taps_of(RIDES)


@pytest.mark.parametrize("tables", [1, 2])
@pytest.mark.parametrize("carded", [True, False])
def test_overlapping_records(tmp_path, carded, tables):
    taps = TAPS if carded else TAPS.drop(columns="card")
    later = taps[300:].assign(
        station=taps.station.str.upper(), time=taps.time.dt.strftime("%Y/%m/%d %H:%M:%S")
    )
    numbered = (part.assign(row=range(len(part))) for part in (taps[:700], later))
    city = two_files(
        tmp_path, *numbered, {"layout": "taps", "columns": {c: c for c in taps}}, tables
    )
    np.testing.assert_array_equal(city.counts.values, railnb.load(TAPS).counts.values)
    assert city.ledger.set_index("outcome").rows["dropped: duplicate row"] == 400
    assert not carded or len(city.trips.query("FROM trips")) == len(RIDES)


def test_records_with_no_card_that_overlap_in_part_or_not_at_all(tmp_path):
    taps = BUSY[["time", "origin"]].sort_values("time")
    table = {"layout": "boardings", "columns": {"time": "time", "station": "origin"}}
    assert totals(two_files(tmp_path, taps[::2], taps[1::2], table)) == {"in": 16_000}  # two gates
    assert totals(two_files(tmp_path, taps[:7001], taps[7001:], table)) == {"in": 16_000}
    late_upload = taps[:9000].drop(taps.index[8000:8010])
    with pytest.raises(railnb.InputError, match="1.csv and 2.csv share most of their records"):
        two_files(tmp_path, late_upload, taps[7000:], table)


@pytest.mark.parametrize(
    ("old", "new"), [("5379.10", "5379.1"), ("007", "7"), ("Línea 1", "linea 1")]
)
def test_a_name_that_was_saved_again(tmp_path, old, new):
    one, table = COUNTS[COUNTS.station == "S0"], {"layout": "counts", "columns": ROLES}
    city = two_files(tmp_path, one[:80].assign(station=old), one[80:].assign(station=new), table)
    assert city.counts.labels == [f"{old} (in)"]
    assert len(railnb.load(COUNTS.replace({"S0": old, "S1": new})).counts.series) == 3
