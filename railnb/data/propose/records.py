"""The roles in a sheet of card records."""

from collections.abc import Callable
from itertools import combinations

import pandas as pd

from railnb.data.propose.column import Column, side_of
from railnb.data.propose.guess import WHEN, Guess
from railnb.data.read import spelling
from railnb.data.read.assemble import MAX_STATIONS

USUAL_STATIONS = 700
Flips = Callable[[pd.Series], float]


def are_records(found: Guess) -> bool:
    """Counts lie on a grid of times, with few ids and something to count. Records do not."""
    when = found.joined(*WHEN)
    clock = when.drop_duplicates().head(3000).str.extract(r"\d:(\d\d)(?::(\d\d))?")
    if clock[0].isna().all() and "time" in found.roles:
        digits = found.roles["time"].filled.head(3000)
        digits = digits.str.zfill(6) if digits.str.len().max() in (5, 6) else digits
        clock = digits.str.extract(r"^(?:\d{8}T?)?\d\d(\d\d)(\d\d)?$")
    off_grid = ((clock[0].astype(float) % 5 > 0) | (clock[1].astype(float) > 0)).mean() > 0.3
    many = max(3 * len(when) / when.nunique(), 20)
    ids = [c for c in found.free("number", "text") if not c.countable or c.hints("card")]
    numbers = [c for c in found.free() if c.countable and (c.variety > 2 or c.hints("count"))]
    return bool(
        off_grid or not numbers or any(c.variety > many and not c.hints("station") for c in ids)
    )


def describe_records(found: Guess) -> None:
    codes = [c for c in found.free("number", "text") if not _is_measurement(c)]
    codes.sort(key=lambda c: -c.variety)
    card = found.take(
        "card", _cards([c for c in codes if not c.hints("station", "fare", "device")])
    )
    codes = [c for c in codes if c is not card]
    places = [c for c in codes if 1 < c.variety <= MAX_STATIONS and not c.hints("fare", "card")]
    places = [c for c in places if c.variety < max(len(c.filled), 30)]
    if not (card and _find_trips(found, places)):
        _find_direction(found, codes)
        found.layout = "taps" if "direction" in found.roles else "boardings"
        _find_station(found, [c for c in places if c in found.spare])
    for column in found.spare if card else ():
        if spelling.header_key(column.name) == "paytype" and "3" in column.distinct:
            found.set("shared_cards", {column.name: ["3"]}, "single tickets, which have no habits")


def _is_measurement(column: Column) -> bool:
    return column.variety > 50 and column.filled.str.fullmatch(r"-?\d+\.\d*[1-9]\d*").mean() > 0.5


def _cards(options: list[Column]) -> list[Column]:
    """A card has many values, and some come back. A row number's never do."""
    named = [c for c in options if c.hints("card") and 20 * c.variety > options[0].variety]
    varied = [c for c in options if c.variety > min(12, len(c.values) // 4)]
    repeating = [c for c in varied if c.variety < len(c.filled)]
    return named or repeating or [c for c in varied if not c.countable]


def _find_trips(found: Guess, places: list[Column]) -> bool:
    """A trip has two columns that draw on the same stations, and often differ."""
    pairs = [
        (a, b)
        for a, b in combinations(sorted(places, key=found.columns.index), 2)
        if len({*a.distinct} & {*b.distinct}) >= 0.75 * max(a.variety, b.variety)
        and a.hints("station") == b.hints("station")
        and (a.values != b.values).mean() > 0.3
        and (a.variety > 2 or a.hints("station"))
    ]
    if not pairs:
        return False
    origin, destination = max(
        pairs, key=lambda pair: (pair[0].hints("station"), _likeness(pair[0]))
    )
    if side_of(origin.name) == "out" or side_of(destination.name) == "in":
        origin, destination = destination, origin
    found.layout = "trips"
    found.roles |= {"origin": origin, "destination": destination}
    if (entry := found.roles.get("time")) and entry.kind != "number":
        found.take(
            "exit_time", [c for c in found.free(entry.kind) if 3 * c.variety > entry.variety]
        )
    return True


def _likeness(column: Column) -> tuple[bool, int, bool]:
    """Of nested codes (line, station, gate), a station is the finest with a usual variety."""
    return column.variety <= USUAL_STATIONS, column.variety, column.kind == "text"


def _find_direction(found: Guess, codes: list[Column]) -> None:
    """A direction flips from each tap of a card to its next. So does "the fare is zero"."""
    keys = {role: found.roles[role].sortable for role in ("card", *WHEN) if role in found.roles}
    order = pd.DataFrame(keys).sort_values(list(keys)).index
    cards = keys["card"][order] if "card" in keys else order.to_series()
    same = cards == cards.shift()

    def flips(values: pd.Series) -> float:
        return float((values[order] != values[order].shift())[same].sum() / max(same.sum(), 1))

    def two_valued(column: Column) -> bool:
        top = column.filled.value_counts(normalize=True).iloc[:2]
        return len(top) == 2 and top.sum() > 0.9 and top.min() > 0.15 and not column.hints("fare")

    coded = [c for c in codes if two_valued(c) and (c.hints("direction") or flips(c.values) > 0.7)]
    coded.sort(key=lambda c: -flips(c.values))
    if column := found.take("direction", [c for c in codes if c.names_sides] or coded):
        first = column.values[order][~same].mode().iloc[0]
        found.read_directions(f"Most cards begin with {first}." if same.any() else "")
    else:
        _find_zero_fare(found, codes, flips)


def _find_zero_fare(found: Guess, codes: list[Column], flips: Flips) -> None:
    modes = [c for c in codes if c.kind == "text" and 1 < c.variety <= 6]
    for fare in (c for c in codes if c.kind == "number" and c.variety > 1):
        zeros = list(fare.filled[fare.numbers == 0].unique())
        free = fare.values.isin(zeros)
        # Buses in the same file always charge, and have no exits.
        paying = [(c, [v for v in c.distinct if not free[c.values == v].any()]) for c in modes]
        mode, paid = max(paying, key=lambda p: p[0].values.isin(p[1]).sum(), default=(fare, []))
        gated = ~mode.values.isin(paid)
        if 0.35 < free[gated].mean() < 0.7 and flips(free) > 0.7 * gated.mean():
            found.roles["direction"] = fare
            found.set("directions", {"in": zeros, "out": "*"}, "a zero fare marks an entry")
            found.drop(mode, paid, "never free, so not a gate's taps")
            return


def _find_station(found: Guess, places: list[Column]) -> None:
    places = [c for c in places if c.hints("station") or not c.hints("device")]
    places.sort(key=_likeness, reverse=True)
    if found.layout == "boardings":  # a bus's codes are more often terminals and vehicles
        only = len(places) == 1
        stops = [c for c in places if c.hints("station") or _could_be_stop(c, only)]
    station = found.take("station", stops if found.layout == "boardings" else places)
    if others := ", ".join(c.name for c in places if c is not station):
        found.comments["station" if station else "layout"] = f"the station could also be {others}"
    if station:
        rows = station.filled
        for column in found.spare:
            rows = rows[
                ~column.values[rows.index].isin(found.keys.get("drop", {}).get(column.name, []))
            ]
        if rows.str.match(r"\d+号线.").mean() > 0.9:
            found.set(
                "station_pattern", r"^(?:\d+号线)?(.+)$", "a station on two lines counts once"
            )


def _could_be_stop(column: Column, only: bool) -> bool:
    named = column.kind == "text" and column.filled.str.contains(r"\d").mean() < 0.5
    return column.variety > 3 and bool(named or (only and column.kind == "number"))
