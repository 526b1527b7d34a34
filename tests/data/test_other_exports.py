"""Exports that differ from the usual ones in a header, a name or an overlap."""

import pandas as pd
import pytest
from helpers import as_dict, city_of, demand, taps_of, through_init, totals, trips

import railnb

HOURLY = city_of(demand(3, 5), first="2024-03-13").counts.to_frame().astype({"station": str})
LONG = HOURLY.drop(columns="direction")
TIME = LONG.time.dt
BOTH = pd.concat([HOURLY, HOURLY.assign(direction="out", count=HOURLY["count"] + 3)])
PAIRS = BOTH.pivot(index="time", columns=["station", "direction"], values="count").sort_index(
    axis=1
)
RIDES = trips(pd.date_range("2024-03-11", periods=5), 60)
TAPS = taps_of(RIDES)
EACH_WAY = {"in": len(RIDES), "out": len(RIDES)}


def read(folder, files, answers=None):
    for name, table in (files if isinstance(files, dict) else {"a.csv": files}).items():
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (folder / name).write_text(text, encoding="utf-8")
    return through_init(folder, [folder / "*.csv"], answers)


def cells(city):
    return as_dict(city.counts.to_frame())


def at(**columns):
    return pd.DataFrame(columns).join(LONG[["station", "count"]])


def by_hour(label):
    frame = at(date=TIME.date, hour=TIME.hour)
    wide = frame.pivot(index=["date", "station"], columns="hour", values="count")
    return wide.rename(columns=label).reset_index()


def twelve_hour_range(hour):
    return f"{(hour - 1) % 12 + 1}-{hour % 12 + 1} {'am' if hour < 11 else 'pm'}"


WIDE = LONG.pivot(index="time", columns="station", values="count").reset_index()
PLAIN = {
    "a count called number": LONG.rename(columns={"count": "number"}),
    "Russian": at(Дата=TIME.date, Час=TIME.hour),
    "UTC beside local": at(time_utc=LONG.time - pd.Timedelta("9h"), time_local=LONG.time),
    "an earlier time that is no slot": at(created=LONG.time - pd.Timedelta("2D"), time=LONG.time),
    "hours as floats": at(date=TIME.date, hour=TIME.hour * 1.0),
    "a total row that sums the hours": pd.concat(
        [at(date=TIME.date, hour=TIME.hour), pd.DataFrame({"date": ["Total"], "hour": [1215]})]
    ),
    "6-7 pm": by_hour(twelve_hour_range),
    "T06": by_hour("T{:02d}".format),
    "an average and a share": WIDE.assign(Average=WIDE.S0 + 1, **{"S0 % of usual": 97}),
}


@pytest.mark.parametrize("kind", PLAIN)
def test_plain_headers(tmp_path, kind):
    assert cells(read(tmp_path, PLAIN[kind])) == as_dict(HOURLY)


@pytest.mark.parametrize("header", ["time_utc", "Time (GMT)"])
def test_a_header_that_says_utc_needs_a_zone(tmp_path, header):
    frame = at(**{header: LONG.time - pd.Timedelta("9h")})
    city = read(tmp_path, frame, {"timezone: FILL_IN": "timezone: Asia/Tokyo"})
    assert cells(city) == as_dict(HOURLY)


def test_hours_to_24_are_asked_about_in_any_order(tmp_path):
    truth = city_of(demand(2, 3, 24), start=0).counts.to_frame()
    frame = truth.assign(time=truth.time.dt.date, hour=truth.time.dt.hour + 1)
    answer = {"time_marks: FILL_IN": "time_marks: end"}
    assert cells(read(tmp_path, frame.sort_values("count"), answer)) == as_dict(truth)


def test_a_slots_number_is_not_taken_for_its_hour(tmp_path):
    at(date=TIME.date, time_slot=TIME.hour - 5).to_csv(tmp_path / "a.csv", index=False)
    assert railnb.init([tmp_path / "a.csv"], tmp_path / "city.yml") == ["hour: FILL_IN"]


def test_tram_lines_are_not_hours(tmp_path):
    daily = LONG.groupby([TIME.normalize(), "station"])["count"].sum().unstack()
    city = read(tmp_path, daily.set_axis(["T1", "T2", "T10"], axis=1).reset_index())
    assert city.counts.daily and list(city.counts.series.station) == ["T1", "T2", "T10"]


@pytest.mark.parametrize("spelling", ["%d-%m-%Y", "%m.%d.%Y", "%d%b%Y", "%B %d %Y"])
def test_a_date_in_the_name(tmp_path, spelling):
    days = at(hour=TIME.hour).groupby(TIME.date)
    files = {f"counts_{day:{spelling}}.csv": rows for day, rows in days}
    assert cells(read(tmp_path, files)) == as_dict(HOURLY)


@pytest.mark.parametrize(
    ("name", "date"),
    [("March 2024.csv", {"day": TIME.day}), ("2024.csv", {"date": TIME.strftime("%d-%b")})],
)
def test_a_month_by_its_name(tmp_path, name, date):
    assert cells(read(tmp_path, {name: at(**date, hour=TIME.hour)})) == as_dict(HOURLY)


@pytest.mark.parametrize(
    ("words", "answers"),
    [
        ("On,Off", None),
        ("Einsteiger,Aussteiger", None),
        ("Nousut,Poistumat", {'FILL_IN, "out": FILL_IN': 'Nousut, "out": Poistumat'}),
    ],
)
def test_directions_in_the_lower_header_row(tmp_path, words, answers):
    text = f"time,S0,,S1,,S2,\n,{words},{words},{words}\n" + PAIRS.to_csv(header=False)
    assert cells(read(tmp_path, text, answers)) == as_dict(BOTH)


def test_totals_beside_each_pair_of_directions(tmp_path):
    frame = PAIRS.set_axis([f"Park{s} {side}" for s, side in PAIRS], axis=1)
    for station in ("S0", "S1", "S2"):
        frame[f"Park{station} total"] = PAIRS[station].sum(axis=1)
    frame["Total in"] = PAIRS.xs("in", axis=1, level=1).sum(axis=1)
    expected = BOTH.assign(station="Park" + BOTH.station)
    assert cells(read(tmp_path, frame.reset_index())) == as_dict(expected)


def test_entries_in_unknown_words_beside_exits_are_asked_about(tmp_path):
    frame = LONG.rename(columns={"count": "ride_num"}).assign(alight_num=LONG["count"] + 3)
    city = read(tmp_path, frame, {"entries: FILL_IN": "entries: ride_num"})
    assert cells(city) == as_dict(BOTH)


@pytest.mark.parametrize("header", ["type", "tap_type", "is_entry"])
def test_direction_codes_are_asked_about(tmp_path, header):
    frame = TAPS.drop(columns="direction").assign(**{header: (TAPS.direction == "in") * 1})
    answer = {'FILL_IN, "out": FILL_IN': '1, "out": 0'}
    assert totals(read(tmp_path, frame, answer)) == EACH_WAY


@pytest.mark.parametrize("header", ["rides_remaining", "passenger_no"])
def test_a_number_on_a_tap_is_not_its_riders(tmp_path, header):
    frame = TAPS.assign(**{header: TAPS.index % 9 + 4000 * (header == "passenger_no")})
    assert totals(read(tmp_path, frame)) == EACH_WAY


def test_small_od_counts_and_a_row_for_all_destinations(tmp_path):
    keys = [RIDES.time.dt.floor("h"), "origin", "destination"]
    pairs = RIDES.groupby(keys, observed=True).size().reset_index(name="n")
    sums = pairs.groupby(["time", "origin"], as_index=False, observed=True).n.sum()
    frame = pd.concat([pairs, sums.assign(destination="All stations")])
    assert totals(read(tmp_path, frame)) == EACH_WAY


def numbered(frame, header):
    return frame.drop(columns="card").assign(**{header: range(1000, 1000 + len(frame))})


EARLY, LATE = TAPS[:400], TAPS[200:]
OVERLAPS = {
    "seconds lost": (EARLY, LATE.assign(time=LATE.time.dt.floor("min"))),
    "zeros lost": (EARLY.assign(card="00" + EARLY.card.astype(str)), LATE),
    "cards in one": (EARLY, LATE.drop(columns="card")),
    "a row number": (numbered(EARLY, "line_nbr"), numbered(LATE, "line_nbr")),
    "a row number called serial": (numbered(EARLY, "serial"), numbered(LATE, "serial")),
}


@pytest.mark.parametrize("kind", OVERLAPS)
def test_overlapping_taps_count_once(tmp_path, kind):
    early, late = OVERLAPS[kind]
    assert totals(read(tmp_path, {"a.csv": early, "b.csv": late})) == EACH_WAY


def test_daily_totals_beside_hourly_counts_are_refused(tmp_path):
    daily = LONG.groupby([TIME.normalize(), "station"])["count"].sum().reset_index()
    with pytest.raises(railnb.InputError, match="b.csv has slots of a day"):
        read(tmp_path, {"a.csv": LONG, "b.csv": daily})


@pytest.mark.parametrize(("column", "cell"), [("hour", "#DIV/0!"), ("count", "inf")])
def test_one_broken_cell_is_named_and_changes_no_role(tmp_path, column, cell):
    frame = at(date=TIME.date, hour=TIME.hour).astype(str)
    frame.loc[0, column] = cell
    with pytest.raises(railnb.InputError, match=f"row 2: .*{cell}"):
        read(tmp_path, frame)


def test_dates_as_headers_beside_names_under_an_unknown_one(tmp_path):
    daily = LONG.groupby(["station", TIME.date])["count"].sum().unstack()
    city = read(tmp_path, daily.rename_axis("asema").reset_index())
    assert list(city.counts.series.station) == ["S0", "S1", "S2"]


def test_a_name_has_its_accents_as_they_are_typed():
    city = railnb.load(HOURLY.replace("S0", "Ope\u0301ra"), stations=["Op\u00e9ra"])
    assert totals(city) == {"in": LONG["count"][LONG.station == "S0"].sum()}


def test_large_counters_are_refused(tmp_path):
    frame = LONG.assign(count=LONG.groupby("station")["count"].cumsum() + 400_000_000)
    with pytest.raises(railnb.InputError, match="counters"):
        read(tmp_path, frame)


@pytest.mark.parametrize("lines", [(300, 301), (len(TAPS),)])
def test_stray_quotes_on_the_next_or_the_last_line(tmp_path, lines):
    rows = [line.split(",") for line in TAPS.to_csv(index=False).splitlines()]
    for line in lines:
        rows[line][2] = '"' + rows[line][2]
    with pytest.raises(railnb.InputError, match=f"line {lines[0] + 1}: a quote"):
        read(tmp_path, "".join(",".join(row) + "\n" for row in rows))
