"""The roles in a sheet of counts."""

import re

import numpy as np
import pandas as pd

from railnb.data.cityfile import QUESTION
from railnb.data.propose.column import Column, side_of
from railnb.data.propose.guess import WHEN, Guess
from railnb.errors import InputError


def describe_counts(found: Guess) -> None:
    when = found.joined(*WHEN)
    found.take("direction", [c for c in found.free() if c.names_sides])
    # A weekday or the weather is the same in all rows of a time. Stations and counts are not.
    varying = [c for c in found.free() if (when + "|" + c.values).nunique() > 1.2 * when.nunique()]
    shared = found.joined(*WHEN, "direction").duplicated().mean() > 0.3
    keys = [c for c in varying if _is_key(c, found)] if shared else []
    _assign_keys(found, keys)
    if not found.layout:
        options = varying if shared else [c for c in found.free() if not _is_label(c, found)]
        _assign_counts(found, [c for c in options if c.countable and c not in keys])
    if found.layout.startswith("wide-") and (
        spare := [c.name for c in found.spare if c.name not in found.keys.get("parts", [])]
    ):
        found.keys["ignore"] = spare
    if "direction" in found.roles:
        found.read_directions("If they are not directions, list the column under parts instead.")
    _drop_totals(found)
    codes = {v for c in found.counted for v in c.distinct if re.fullmatch(r"-(1|9+)(\.0+)?", v)}
    if codes:
        found.set("missing", sorted(codes), "taken to mean no data")


def _is_key(column: Column, found: Guess) -> bool:
    """A key's values come back at most times, or at least never twice in one. Counts do neither."""
    if not column.countable or (column.hints("station") and not side_of(column.name)):
        return True
    if column.hints("count") or side_of(column.name):
        return False
    when = found.joined(*WHEN)
    times = when.groupby(column.values).nunique().median()
    unique = not (found.joined(*WHEN, "direction") + "|" + column.values).duplicated().any()
    return bool(times > 0.5 * when.nunique() or (unique and times >= 20))


def _is_label(column: Column, found: Guess) -> bool:
    """A weekday's number, a year or a row number: numeric, but not a count."""
    day = found.joined("date" if "date" in found.roles else "time")
    day = day.str.replace(r"[ T]\d\d?:.*", "", regex=True)
    by_day = (day + "|" + column.values).nunique() == day.nunique() < len(day) / 3
    numbered = column is found.columns[0] and (column.numbers.diff() == 1).mean() > 0.9
    return bool((by_day and column.numbers.max() > 0) or numbered)


def _assign_keys(found: Guess, keys: list[Column]) -> None:
    """The direction, the station, and any other column that is needed to tell rows apart."""
    wide = not found.layout and sum(c.countable for c in found.free()) > 4
    if "direction" not in found.roles and (len(keys) > 1 or wide):
        pairs = [c for c in keys if c.variety == 2 and not c.hints("station", "device")]
        found.take("direction", sorted(pairs, key=lambda c: max(map(len, c.distinct))))
    places = [c for c in keys if c in found.spare]
    places.sort(key=lambda c: (c.hints("device"), c.kind != "text", -c.variety))
    found.take(
        "station", places or [c for c in found.free() if c.variety == 1 and c.hints("station")]
    )
    identity = found.joined(*WHEN, "station", "direction")
    parts: list[str] = []
    for column in (c for c in keys if c in found.spare):
        if (finer := identity + "|" + column.values).nunique() > identity.nunique():
            identity, parts = finer, [*parts, column.name]
    if parts:
        found.set("parts", parts, "rows that differ only here are added up")


def _assign_counts(found: Guess, numbers: list[Column]) -> None:
    if not numbers:
        raise InputError(f"{found.label}: no column holds counts.")
    table = pd.DataFrame({i: c.numbers for i, c in enumerate(numbers)}).fillna(0)
    sums = [i for i in table if table[i].any() and np.allclose(2 * table[i], table.sum(axis=1))]
    if len(numbers) > 2 and sums:
        del numbers[sums[-1]]
    sides = {side_of(c.name): c for c in numbers}
    two_way = "direction" not in found.roles and ("station" in found.roles or len(numbers) == 2)
    found.layout, found.counted = "counts", numbers
    if two_way and {"in", "out"} <= set(sides):
        found.roles |= {"entries": sides["in"], "exits": sides["out"]}
        found.counted = [sides["in"], sides["out"]]
    elif "station" not in found.roles and len(numbers) > 1:
        found.layout = "wide-stations"
    elif two_way and len(numbers) == 2 and numbers[0].hints("count") == numbers[1].hints("count"):
        question = f"which is which: {numbers[0].name} or {numbers[1].name}?"
        found.set("columns", dict.fromkeys(("entries", "exits"), QUESTION), question)
    else:
        found.take("count", sorted(numbers, key=lambda c: -c.variety))
        found.counted = [found.roles["count"]]
        if "direction" not in found.roles and (side := side_of(found.counted[0].name)):
            found.keys["direction"] = side


def _drop_totals(found: Guess) -> None:
    """Totals in any language: a word among the times, or a station that is all the others."""
    when = next(found.roles[role] for role in WHEN if role in found.roles)
    words = [text for text in when.distinct if not re.search(r"\d", text)]
    found.drop(when, words[:5], "taken to be totals or notes")
    if (station := found.roles.get("station")) and station.variety > 2:
        totals = found.counted[0].numbers.groupby(station.filled).sum()
        found.drop(
            station, list(totals.index[(2 * totals == totals.sum()) & (totals > 0)]), "a total"
        )
