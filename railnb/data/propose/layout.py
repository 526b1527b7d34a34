"""What a sheet's rows are: a layout that we know, records, or counts."""

import re
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.propose.column import KNOWN, Column, senses, side_of
from railnb.data.propose.draft import TIME_ROLES, Draft
from railnb.data.propose.meaning import find_counts, find_direction, find_places
from railnb.data.propose.when import find_time, settle_slots
from railnb.data.read.spelling import header_key, split_side
from railnb.errors import InputError

COUNT_SENSES = ("", "count", "total")
LABELS = (*TIME_ROLES, "id", "other")  # numbers that are no counts
AVERAGES = r"(?i)average|avg|mean|median"
STATION_LIKE = 0.5  # rank correlation with the sum of the stations


def describe(draft: Draft) -> None:
    if any(_adopt(draft, dict(known)) for known in KNOWN["layouts"]):
        return
    find_time(draft)
    if draft.keys.get("layout") == "outline":
        return
    # With one row for each time, numbers are counts whatever their headers: "Union Station".
    one_row = not draft.joined(*TIME_ROLES).duplicated().any() and len(draft.free("number")) > 1
    numbers = [c for c in draft.named(*COUNT_SENSES) if c.countable]
    if draft.counted or (_on_grid(draft) and (one_row or (numbers and not draft.named("card")))):
        _describe_counts(draft)
        settle_slots(draft)
    else:
        _describe_records(draft)


def _adopt(draft: Draft, known: dict[str, Any]) -> bool:
    filled = {header_key(c.name): c.name for c in draft.columns if c.variety}
    headers, cells = known.pop("headers", []), known.pop("cells", [])
    fits = [c.share(pattern) > 0.95 for c, pattern in zip(draft.columns, cells, strict=False)]
    headless = not draft.first.header_rows and sum(fits) == len(cells) == len(draft.columns)
    if not (filled.keys() >= set(map(header_key, headers)) if headers else headless):
        return False
    for role, names in known.pop("columns").items():
        present = (filled.get(header_key(name)) for name in np.atleast_1d(names))
        draft.set(role, next(filter(None, present), ""))
    draft.set("layout", known.pop("layout"), known.pop("name"))
    draft.keys |= known
    return True


def _on_grid(draft: Draft) -> bool:
    """Counts stand five minutes apart or more, or have as many rows each minute as the next."""
    if not draft.role("time"):
        return True
    times = draft.role("time")[0].filled
    clock = times.str.extract(r"(?:\d:|^\d{10}(?=\d{4})|^\d\d?(?=\d{4}$))(\d\d):?(\d\d)?")
    minute, second = clock.astype(float).fillna(0).to_numpy().T
    rows = draft.joined(*TIME_ROLES).value_counts()
    steady = (np.diff(pd.unique(minute)) == 1).sum() > 50 and rows.std() < 0.2 * rows.mean()
    even = np.bincount(minute.astype(int) % 5).max() > 0.7 * len(minute)
    return bool(np.isin(second, (0, 59)).mean() > 0.9 and (even or steady))


def _describe_records(draft: Draft) -> None:
    counts = [c for c in draft.named("count") if c.countable]
    # One record is a vehicle's load at most. More may be a passenger's number.
    find_counts(draft, [c for c in counts if side_of(c.name) or c.median < 200])
    # An unnamed card has a long number, and comes back. A row's own id never does.
    unnamed = [c for c in draft.named("") if 12 < c.variety < 0.9 * len(c.filled)]
    cards = draft.named("card") or [c for c in unnamed if c.share(r".*\d{4}.*") > 0.5]
    draft.choose("card", sorted(cards, key=lambda c: -c.variety)[:1])
    codes = [c for c in draft.free("number", "text") if c.sense or c.variety < len(c.filled) / 2]
    if not any(c.words & {"destination", "out"} for c in draft.named("station", "destination")):
        find_direction(draft, codes)
    find_places(draft, codes)
    if (trips := draft.role("destination")) and draft.role("time"):
        later = [c for c in draft.free(draft.role("time")[0].kind) if c.kind != "number"]
        draft.choose("exit_time", [c for c in later if c.words & {"destination", "out"}] or later)
    if not draft.role("card", "count", "entries", "exits", "destination"):
        unnamed = [c for c in draft.named("") if c in codes and c.countable]
        draft.choose("count", counts + unnamed, or_none=True)
    tapped = draft.role("direction") and not draft.role("count")
    draft.keys["layout"] = "trips" if trips else "taps" if tapped else "boardings"
    draft.set("slot", not draft.role("time", "hour") and "1D", "its rows have no time of day")


def _describe_counts(draft: Draft) -> None:
    when = draft.joined(*TIME_ROLES)
    long = when.duplicated().mean() > 0.3  # several rows for each time
    # A weekday or the weather is the same in all rows of a time. Stations and counts are not.
    varying = [c for c in draft.free() if (when + "|" + c.values).nunique() > 1.2 * when.nunique()]
    places = draft.named("station", "line", "origin", "destination", "direction")
    keys = [c for c in places if c.kind == "text" or c.kind == "number" and (long or c.variety < 2)]
    keys += [c for c in varying if long and c not in keys and _is_key(c, when)]
    if not draft.counted and all(c in keys for c in varying):  # small counts come back too
        keys = [c for c in keys if c is not keys[-1] or c.sense or not c.countable]
    find_direction(draft, keys)
    find_places(draft, keys)
    if not draft.role("station", "origin"):
        draft.choose("station", [c for c in draft.named("line", "device", "id") if c in keys][:1])
    _find_parts(draft, keys)
    numbers = [c for c in (varying if long else draft.columns) if c in draft.free() and c.countable]
    numbers = [c for c in numbers if c not in keys and (c.sense not in LABELS or "?" in c.words)]
    named = [c for c in numbers if c.sense == "count"]
    plain = [c for c in named if "?" not in c.words and not c.name[-1].isdigit()]  # not "Exit 5"
    others = _without_total([*draft.counted, *numbers])[len(draft.counted) :]
    paired = len(others) > 3 and all(split_side(c.name)[1] for c in others)  # `Park in`, `Park out`
    if draft.counted and others:
        question = f"Does {others[0].name} hold no counts? If it does, head it like the others."
        draft.questions[question] = [{"ignore": [c.name for c in draft.free()]}]
    elif len(others) > 1 and not draft.role("station", "origin") and (paired or not plain):
        draft.keys["layout"], draft.counted = "wide-stations", others
    elif not draft.counted:
        find_counts(draft, named or [c for c in numbers if c.sense in COUNT_SENSES] or numbers)
    draft.keys.setdefault("layout", "od" if draft.role("origin") else "counts")
    _finish_counts(draft)


def _is_key(column: Column, when: pd.Series) -> bool:
    """A key's values come back at most times, and a count's or a row number's do not."""
    if column.kind != "number" or column.sense in ("count", "total", "device"):
        most = len(when) / min(when.nunique(), 2)  # with dates as headers, a name may stand once
        return column.sense not in ("count", "total") and column.variety <= most
    times = when.groupby(column.values).nunique().median()
    unique = not (when + "|" + column.values).duplicated().any()
    return bool(times > 0.5 * when.nunique() or (unique and times >= 20))


def _without_total(columns: list[Column]) -> list[Column]:
    """Less the column that adds up the others, in whatever language."""
    table = pd.DataFrame({i: c.numbers for i, c in enumerate(columns)}).fillna(0)
    sums = [i for i in table if table[i].any() and (2 * table[i] == table.sum(axis=1)).mean() > 0.9]
    sided = [c for c in columns if split_side(c.name)[1]]  # beside these, `Park total` is one too
    totals = [c for c in columns if "?" not in c.words or (len(sided) > 3 and c not in sided)]
    totals = [c for c in totals if "total" in c.words] + [columns[i] for i in sums[-1:]]
    return [c for c in columns if c not in totals or len(columns) < 3]


def _find_parts(draft: Draft, keys: list[Column]) -> None:
    """What else tells a file's rows apart. Files that overlap must not add up."""
    rows = draft.joined(*TIME_ROLES, "station", "direction", "origin", "destination")
    for column in [c for c in keys if c in draft.free()]:
        if (rows + "|" + column.values).nunique() > rows.nunique() or column.sense == "line":
            rows, parts = rows + "|" + column.values, [*draft.keys.get("parts", []), column.name]
            draft.set("parts", parts, "rows that differ only here are added up")


def _finish_counts(draft: Draft) -> None:
    """Leave out rows of totals, codes for no data, and a wide table's other columns."""
    if not (counted := draft.counted or draft.role("count", "entries", "exits")):
        raise InputError(f"{draft.first.label}: no column holds counts.")
    for column in draft.role("date", "time")[:1]:
        draft.drop(column, [t for t in column.distinct if t.isalpha()][:5], "totals or notes")
    parts = [c for c in draft.columns if c.name in draft.keys.get("parts", [])]
    for key in draft.role("station", "origin", "destination") + parts:
        sums = counted[0].numbers.groupby(key.values).sum()
        whole = (sums / sums.sum() == 0.5) & (len(sums) > 2 and not draft.role("origin"))
        worded = [len(sums) > 1 and senses(v) & {"total", "?"} == {"total"} for v in sums.index]
        draft.drop(key, list(sums.index[whole | np.array(worded)]), "totals")
    codes = {text for c in counted for text in c.filled[c.numbers.isin((-1, -9, -99, -999, -9999))]}
    draft.set("missing", sorted(codes), "taken to mean no data")
    ones, zeros = (sum((c.numbers == n).sum() for c in counted) for n in (1, 0))
    if (ones >= 10 and not zeros) or draft.role("origin"):
        draft.set("absent", "zero", "the export leaves out slots with no passengers")
    if draft.counted:
        by_station = draft.keys["layout"] == "wide-stations"  # where one may be blank so far
        draft.set("ignore", [c.name for c in draft.free() if c.variety or not by_station])
        if by_station:
            _ask_about_labels(draft)
        sided = all(split_side(c.name)[1] or " | " in c.name for c in counted)
        draft.set("directions_in_headers", sided and not draft.role("direction"))


def _ask_about_labels(draft: Draft) -> None:
    """A station may be called Holiday. If such a column rises and falls with the others, ask."""
    whole = pd.concat([column.numbers for column in draft.counted], axis=1).sum(axis=1)
    labels = [c for c in draft.free() if c.countable and c.sense in LABELS and c.variety > 12]
    labels = [c for c in labels if not re.search(AVERAGES, c.name)]
    if likely := [c.name for c in labels if c.numbers.rank().corr(whole.rank()) > STATION_LIKE]:
        ignored = draft.keys["ignore"]
        answers = [[name for name in ignored if name not in likely], ignored]
        draft.settle(f"Is {likely[0]} a station?", [{"ignore": each} for each in answers])
