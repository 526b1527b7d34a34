"""Work out a sheet's layout and the role of each column, from a sample of its rows."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from railnb.data import spelling
from railnb.data.cityfile import QUESTION
from railnb.data.counts import NETWORK
from railnb.data.sheets import cell_kind
from railnb.data.traits import Column, side_of
from railnb.errors import InputError


@dataclass
class Guess:
    """A table's keys, and a comment for some of them."""

    label: str
    columns: list[Column]
    layout: str = ""
    roles: dict[str, Column] = field(default_factory=dict)
    keys: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    counted: list[Column] = field(default_factory=list)

    @property
    def free(self) -> list[Column]:
        used = {*self.roles.values(), *self.counted}
        return [column for column in self.columns if column not in used and column.kind != "blank"]

    def take(self, role: str, options: list[Column]) -> Column | None:
        """The first option whose header hints at the role, or else the first."""
        if options:
            hints = [
                c
                for c in options
                if role in ("card", "station", "count", "hour", "minute", "direction")
                and c.hints(role)
            ]
            self.roles[role] = (hints or options)[0]
        return self.roles.get(role)

    def of_kind(self, *kinds: str) -> list[Column]:
        return [column for column in self.free if column.kind in kinds]

    def when(self) -> pd.Series:
        """Each row's time as one text."""
        parts = [
            self.roles[role].values
            for role in ("date", "time", "hour", "minute")
            if role in self.roles
        ]
        return parts[0].str.cat(parts[1:], sep=" ") if parts[1:] else parts[0]

    def ask(self, key: str, value: Any, question: str) -> None:
        self.keys[key], self.comments[key] = value, question


def guess(label: str, columns: list[Column]) -> Guess:
    found = Guess(label, columns)
    kinds = [_header_kind(column.name) for column in columns]
    for kind, layout in (("date", "wide-dates"), ("clock", "wide-times")):
        if kinds.count(kind) >= 2:
            found.layout, found.counted = (
                layout,
                [c for c, k in zip(columns, kinds, strict=True) if k == kind],
            )
    hours = [c for c in columns if re.fullmatch(r"[012]?\d", c.name)]
    if (
        not found.layout
        and len(hours) >= 12
        and not found.of_kind("stamp", "clock")
        and found.of_kind("date")
    ):
        if not any(
            c.within(0, 29) and len(c.distinct) > 5 for c in found.free[:3] if c not in hours
        ):
            found.layout, found.counted = "wide-times", hours
    if found.layout == "wide-dates" and _outline(found):
        return found
    _find_time(found)
    if not found.layout and _is_records(found):
        _records(found)
    else:
        _counts(found)
    return found


def _header_kind(name: str) -> str:
    if re.fullmatch(r"20\d{6}", name) and spelling.parse_date(name, True):
        return "date"
    kind = cell_kind(name)
    return (
        "clock"
        if re.fullmatch(r"[012]\d[0-5][05]", name)
        and spelling.parse_clock(name)
        and name[2:] in ("00", "15", "30", "45")
        else kind
    )


def _outline(found: Guess) -> bool:
    """A pivot table: one column mixes names with times, and another gives each row's level."""
    labels = [c for c in found.free if 0.3 < c.filled.str.fullmatch(r"\d\d?:\d\d").mean() < 0.999]
    levels = [c for c in found.free if c.within(0, 5)]
    if labels and levels:
        found.layout, found.roles = "outline", {"station": labels[0], "level": levels[0]}
    return bool(labels and levels)


def _find_time(found: Guess) -> None:
    def finest(columns: list[Column]) -> list[Column]:
        return sorted(columns, key=lambda c: -len(c.distinct))

    # A settlement day is stamped 00:00:00. Of real stamps, the earliest is the tap-in.
    stamps = [
        c for c in found.of_kind("stamp") if not c.filled.str.contains(r"[ T]0?0:00(?::00)?$").all()
    ]
    stamps = [c for c in stamps if 3 * len(c.distinct) >= max(len(s.distinct) for s in stamps)]
    if stamps and not found.layout:
        found.roles["time"] = min(stamps[:2], key=lambda c: _earliness(c, stamps[:2]))
        return
    if found.layout != "wide-dates" and not found.take(
        "date", finest(found.of_kind("date", "stamp"))
    ):
        raise InputError(
            f"{found.label}: no column or header holds dates. See the manual's page on the city file."
        )
    if found.layout == "wide-times":
        return
    hours = [c for c in found.free if c.kind != "date" and c.within(0, 29) and c.numbers.max() > 7]
    hours.sort(key=lambda c: (not c.hints("hour"), c.numbers.min() == 1, abs(len(c.distinct) - 19)))
    compact = [
        c
        for c in finest(found.free)
        if c.compact_clock
        and len(c.distinct) > 8
        and c.numbers.max() > 2 * c.numbers.median() / 1.9
    ]
    if clocks := found.of_kind("clock") or ([] if hours and hours[0].hints("hour") else compact):
        found.roles["time"] = (
            min(clocks[:2], key=lambda c: _earliness(c, clocks[:2]))
            if found.of_kind("clock")
            else clocks[0]
        )
    elif found.take("hour", hours):
        quarters = [c for c in found.free if c.within(0, 59) and len(c.distinct) > 1]
        found.take(
            "minute", [c for c in quarters if (c.numbers % 5 == 0).all() or c.hints("minute")]
        )
    else:
        raise InputError(
            f"{found.label}: no column holds a time of day. railnb needs counts by slot, or taps."
        )


def _sortable(column: Column) -> pd.Series:
    return column.values.str.replace(r"(?<!\d)(\d)(?!\d)", r"0\1", regex=True)


def _earliness(column: Column, others: list[Column]) -> float:
    return sum(
        (_sortable(column) > _sortable(other))[column.values != ""].mean() for other in others
    )


def _is_records(found: Guess) -> bool:
    """Counts lie on a grid of times and have a column to count. Taps are anything else."""
    times = found.when().drop_duplicates().head(3000)
    clocks = times.str.extract(r"\d:(\d\d)(?::(\d\d))?")
    if clocks[0].isna().all() and "time" in found.roles:
        digits = found.roles["time"].filled.head(3000)
        width = digits.str.len().max()
        digits = digits.str.zfill(6) if width in (5, 6) else digits
        clocks = digits.str.extract(r"^(?:\d{8}T?)?\d\d(\d\d)(\d\d)?$")
    off_grid = ((clocks[0].astype(float) % 5 > 0) | (clocks[1].astype(float) > 0)).mean() > 0.3
    numbers = [c for c in found.free if c.countable and len(c.distinct) > 2]
    crowded = len(found.when()) / len(found.when().unique())
    many_ids = any(
        not c.countable and len(c.distinct) > max(3 * crowded, 20)
        for c in found.of_kind("number", "text")
    )
    return bool(
        off_grid
        or not numbers
        or many_ids
        or any(c.hints("card") and len(c.distinct) > 20 for c in found.free)
    )


def _counts(found: Guess) -> None:
    when = found.when()
    found.take("direction", [c for c in found.free if _named_sides(c)])
    repeats = when[when.str.contains(r"\d")].duplicated().mean() if len(when) else 0
    if "direction" in found.roles:
        repeats = (when + found.roles["direction"].values).duplicated().mean()
    # A label column is the same for all rows of a time (a weekday), or tells such rows apart.
    varying = [c for c in found.free if (when + "|" + c.values).nunique() > 1.2 * when.nunique()]
    keys = [c for c in varying if _is_key(c, when)] if repeats > 0.3 else []
    if "direction" not in found.roles:
        pairs = [
            c
            for c in keys
            if len(c.distinct) == 2 and not c.hints("station") and not c.hints("device")
        ]
        if len(keys) > 1 or not found.layout and len([c for c in found.free if c.countable]) > 4:
            found.take("direction", sorted(pairs, key=lambda c: max(map(len, c.distinct))))
    keys = [c for c in keys if c in found.free]
    single = [c for c in found.free if len(c.distinct) == 1 and c.hints("station")]
    ranked = sorted(keys, key=lambda c: (c.hints("device"), c.kind != "text", -len(c.distinct)))
    found.take("station", ranked or single)
    identity = when.str.cat(
        [found.roles[r].values for r in ("station", "direction") if r in found.roles] or when,
        sep="|",
    )
    for column in (c for c in keys if c in found.free):
        if (identity + column.values).nunique() > identity.nunique():
            identity += column.values
            found.keys.setdefault("parts", []).append(column.name)
            found.comments["parts"] = "rows that differ only here are added up"
    if not found.layout:
        _count_columns(
            found,
            [c for c in found.free if c.countable and c not in keys and not _labels_day(c, found)],
        )
    if found.layout.startswith("wide-"):
        spare = [c.name for c in found.free if c.name not in found.keys.get("parts", [])]
        found.keys |= {"ignore": spare} if spare else {}
    if "direction" in found.roles:
        _directions(found)
    if codes := sorted(
        {v for c in found.counted for v in c.distinct if re.fullmatch(r"-(1|9+)(\.0+)?", v)}
    ):
        found.ask("missing", codes, "taken to mean no data")


def _labels_day(column: Column, found: Guess) -> bool:
    """A weekday number, a year or a row number: numeric, but not a count."""
    day = (found.roles.get("date") or found.roles["time"]).values.str.replace(
        r"[ T]\d\d?:.*", "", regex=True
    )
    by_day = (day + "|" + column.values).nunique() == day.nunique() < len(
        day
    ) / 3 and column.numbers.max() > 0
    return bool(
        by_day
        or (
            len(column.numbers) > 10
            and (column.numbers.diff() == 1).mean() > 0.9
            and column is found.columns[0]
        )
    )


def _is_key(column: Column, when: pd.Series) -> bool:
    """Each of a key's values comes back at most times; a count's values do not."""
    if not column.countable or column.hints("station") and not side_of(column.name):
        return True
    if column.hints("count") or side_of(column.name):
        return False
    times = when.groupby(column.values).nunique()
    return bool(times.median() > 0.5 * when.nunique() and len(column.distinct) > 1)


def _count_columns(found: Guess, numbers: list[Column]) -> None:
    total = sum(c.numbers.reindex(c.values.index).fillna(0) for c in numbers)
    sums = [
        c
        for c in numbers[::-1]
        if len(numbers) > 2
        and np.allclose(2 * c.numbers, total[c.numbers.index])
        and c.numbers.sum()
    ]
    numbers = [c for c in numbers if c not in sums[:1]]
    sides = {side_of(c.name): c for c in numbers}
    if not numbers:
        raise InputError(f"{found.label}: no column holds counts.")
    found.layout = "counts"
    if (
        {"in", "out"} <= set(sides)
        and "direction" not in found.roles
        and ("station" in found.roles or len(numbers) == 2)
    ):
        found.roles |= {"entries": sides["in"], "exits": sides["out"]}
    elif "station" not in found.roles and len(numbers) > 1:
        found.layout = "wide-stations"
    elif (
        len(numbers) == 2
        and "direction" not in found.roles
        and not any(c.hints("count") for c in numbers[:1] if not numbers[1].hints("count"))
    ):
        names = " or ".join(c.name for c in numbers)
        found.ask("columns", {"entries": QUESTION, "exits": QUESTION}, f"which is which: {names}?")
    else:
        column = found.take("count", sorted(numbers, key=lambda c: -len(c.distinct)))
        if column and "direction" not in found.roles and side_of(column.name):
            found.keys["direction"] = side_of(column.name)
        numbers = [found.roles["count"]]
    found.counted = numbers


def _named_sides(column: Column) -> bool:
    return (
        len(column.distinct) <= 6
        and {"in", "out"} <= set(map(side_of, column.distinct))
        and not (column.hints("station") and not column.hints("direction"))
    )


def _directions(found: Guess, first: str | None = None) -> None:
    column = found.roles["direction"]
    if _named_sides(column):
        found.keys["directions"] = {
            side: [v for v in column.distinct if side_of(v) == side] for side in ("in", "out")
        }
        others = [value for value in column.distinct if not side_of(value)]
    else:
        codes = list(column.filled.value_counts().index)
        lean = f" Most cards begin with {first}, so that is probably in." if first else ""
        found.ask(
            "directions",
            {"in": QUESTION, "out": QUESTION},
            f"which of {' and '.join(sorted(codes[:2]))} is which?{lean}",
        )
        others = codes[2:]
    if others:
        found.ask("drop", {column.name: others}, "neither an entry nor an exit")


def _records(found: Guess) -> None:
    ids = sorted(found.of_kind("number", "text"), key=lambda c: -len(c.distinct))
    ids = [
        c
        for c in ids
        if not (
            c.kind == "number"
            and c.filled.str.contains(r"\.\d*[1-9]").any()
            and len(c.distinct) > 50
        )
    ]
    rows = len(found.when())
    cards = [
        c for c in ids if not c.hints("station") and not c.hints("fare") and not c.hints("device")
    ]
    named = [c for c in cards if c.hints("card") and 20 * len(c.distinct) > len(cards[0].distinct)]
    card = found.take(
        "card", named or [c for c in cards if min(12, rows // 4) < len(c.distinct) < len(c.filled)]
    )
    places = [
        c
        for c in ids
        if c is not card
        and 1 < len(c.distinct) <= 5000
        and not c.hints("fare")
        and not c.hints("card")
    ]
    places = [c for c in places if len(c.distinct) < max(len(c.filled), 30)]
    if card and not _trips(found, places):
        _taps(found, card, [c for c in ids if c is not card and c not in found.roles.values()])
    elif not card:
        found.take(
            "direction",
            [
                c
                for c in found.free
                if _named_sides(c) or (c.hints("direction") and len(c.distinct) == 2)
            ],
        )
        if "direction" in found.roles:
            _directions(found)
    if found.layout != "trips":
        found.layout = "taps" if "direction" in found.roles else "boardings"
        places = [
            c
            for c in places
            if c in found.free
            and (c.hints("station") or (len(c.distinct) > 2 and not c.hints("device")))
        ]
        # Of nested codes (line, station, gate), a station is the finest with at most 700 values.
        places.sort(key=lambda c: (len(c.distinct) > 700, -len(c.distinct), c.kind != "text"))
        station = (
            found.take("station", places)
            if found.layout == "taps" or any(_could_be_stop(c, len(places) == 1) for c in places)
            else None
        )
        if rivals := [c.name for c in places if c is not station]:
            found.comments["station" if station else "layout"] = (
                f"{'or' if station else f'counted as one station, {NETWORK}; for more, set station to'} {', '.join(rivals)}"
            )
        if (
            station
            and station.filled.str.match(r"\d+号线.").mean() > 0.9
            or station
            and found.keys.get("directions", {}).get("out") == "*"
            and station.filled.str.match(r"\d+号线.").any()
        ):
            found.ask(
                "station_pattern", r"^\d+号线(.+)$", "one station on several lines counts once"
            )
    for column in found.free:
        if card and spelling.fold(column.name) == "paytype" and "3" in column.distinct:
            found.ask(
                "shared_cards",
                {column.name: ["3"]},
                "single tickets: counted, but no habits are learnt",
            )


def _could_be_stop(column: Column, only: bool) -> bool:
    """Among bus taps, a code that mixes letters and digits is a terminal or a vehicle."""
    named = column.kind == "text" and column.filled.str.contains(r"\d").mean() < 0.5
    return bool(column.hints("station") or named or (only and column.kind == "number"))


def _trips(found: Guess, places: list[Column]) -> bool:
    """A trip has two columns that draw on the same stations, and often differ."""
    pairs = [
        (a, b)
        for a in places
        for b in places
        if found.columns.index(a) < found.columns.index(b)
        and len({*a.distinct} & {*b.distinct}) >= 0.7 * max(len(a.distinct), len(b.distinct))
        and (a.values != b.values).mean() > 0.3
        and (len(a.distinct) > 2 or a.hints("station"))
    ]
    if not pairs:
        return False
    origin, destination = max(
        pairs, key=lambda pair: (pair[0].hints("station"), len(pair[0].distinct))
    )
    if side_of(origin.name) == "out" or side_of(destination.name) == "in":
        origin, destination = destination, origin
    found.layout = "trips"
    found.roles |= {"origin": origin, "destination": destination}
    entry = found.roles.get("time")
    found.take(
        "exit_time",
        [c for c in found.of_kind(entry.kind) if 3 * len(c.distinct) > len(entry.distinct)]
        if entry and entry.kind != "number"
        else [],
    )
    return True


def _taps(found: Guess, card: Column, others: list[Column]) -> None:
    """A direction flips from each tap of a card to its next. So does "the fare is zero"."""
    when = found.when().str.replace(r"(?<!\d)(\d)(?!\d)", r"0\1", regex=True)
    if "date" in found.roles and "time" in found.roles and found.roles["time"].kind == "number":
        when = found.roles["date"].values + found.roles["time"].values.str.zfill(6)
    order = pd.DataFrame({"card": card.values, "when": when}).sort_values(["card", "when"]).index
    same = card.values[order] == card.values[order].shift()

    def flips(values: pd.Series) -> float:
        return float((values[order] != values[order].shift())[same].mean()) if same.any() else 0.0

    def balanced(column: Column) -> bool:
        shares = column.filled.value_counts(normalize=True)
        return (
            len(shares) > 1
            and shares.iloc[1] > 0.7 * shares.iloc[0]
            and shares.iloc[:2].sum() > 0.9
        )

    coded = [c for c in others if balanced(c) and (flips(c.values) > 0.7 or c.hints("direction"))]
    if column := found.take(
        "direction",
        [c for c in others if _named_sides(c)] or sorted(coded, key=lambda c: -flips(c.values)),
    ):
        fare = column.kind == "number" and column.hints("fare")
        if not fare:
            return _directions(found, column.values[order][~same].mode().iloc[0])
        del found.roles["direction"]
    for fare in (c for c in others if c.kind == "number" and len(c.distinct) > 1):
        zeros = list(fare.filled[fare.numbers == 0].unique())
        free = fare.values.isin(zeros)
        # Buses in the same file always charge, and have no exits.
        modes = [
            (c, [v for v in c.distinct if not free[c.values == v].any()])
            for c in others
            if c.kind == "text" and 1 < len(c.distinct) <= 6
        ]
        mode, paid = max(modes, key=lambda m: m[0].values.isin(m[1]).sum(), default=(fare, []))
        gated = ~mode.values.isin(paid)
        if 0.35 < free[gated].mean() < 0.65 and flips(free) > 0.7 * gated.mean():
            found.roles["direction"] = fare
            found.ask("directions", {"in": zeros, "out": "*"}, "a zero fare marks an entry")
            if paid:
                found.ask("drop", {mode.name: paid}, "never free, so not a gate's taps")
            break
    return None
