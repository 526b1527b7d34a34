"""Where a sheet keeps its dates and times, and what they mark."""

import re

import numpy as np
import pandas as pd

from railnb.data.cityfile import MINUTES_A_DAY, clock_text
from railnb.data.propose.column import NO_YEAR, Column, kind_of
from railnb.data.propose.draft import DATE_ROLES, Draft
from railnb.data.read.dates_in_parts import PARTS_OF_A_DATE, date_in_name, unordered_date
from railnb.data.read.spelling import parse_clock, split_side
from railnb.errors import InputError


def find_time(draft: Draft) -> None:
    """Set the roles of the date and the time of day, and the layout if the headers are such."""
    if min(len(draft.free("date")), len(draft.free("clock"))) > 3:
        raise InputError(
            f"{draft.first.label}: each row holds several dated readings, as dumps of cumulative "
            "counters do. Export the passengers of one slot on each row, under a header."
        )
    layout = _times_in_headers(draft) if draft.first.header_rows else ""
    draft.set("layout", layout)
    stamps = [c for c in draft.free("stamp") if c.share(r".*[ T]0?0:00(?::00)?") < 1]
    if stamps and not layout:  # not a settlement day, which is stamped at midnight
        draft.keys["time"] = _earliest(stamps).name
        return
    if layout in ("", "wide-times"):
        _find_date(draft)
    if layout in ("", "wide-dates"):
        _find_clock(draft)


def _times_in_headers(draft: Draft) -> str:
    label = {c: split_side(c.name)[0] for c in draft.columns}
    kinds = {c: kind_of(label[c]) for c in label}
    dates, clocks = ([c for c in kinds if kinds[c] == kind] for kind in ("date", "clock"))
    bare = [c for c in label if re.fullmatch(r"T?[0-2]?\d|[012]\d(00|15|30|45)", label[c])]
    days = [c for c in label if re.fullmatch(r"\d\d?([/月월]\d\d?)?[日일]?", label[c])]
    if len(days) >= 28 and not (draft.free("date", "stamp") or draft.named("day")):
        dates, draft.keys["dated"] = days, "name"
    if len(dates) >= 2:
        draft.counted = dates
        mixed = [c for c in draft.free() if 0.3 < c.share(r"\d\d?:\d\d") < 0.999]
        if mixed and (levels := [c for c in draft.free() if c.within(0, 5)]):
            draft.keys |= {"station": mixed[0].name, "level": levels[0].name}
        return "outline" if "level" in draft.keys else "wide-dates"
    # Numbers as headers may also be stations, in which case some column has the time of day.
    timed = draft.free("stamp", "clock") or draft.named("hour")
    draft.counted = clocks if len(clocks) >= 2 else bare if len(bare) >= 12 and not timed else []
    return "wide-times" if draft.counted else ""


def _find_date(draft: Draft) -> None:
    parts = {part: columns[0] for part in PARTS_OF_A_DATE if (columns := draft.named(part))}
    if dates := draft.free("date", "stamp"):
        draft.keys["date"] = (date := _earliest(dates)).name
        lacking = int(date.share(NO_YEAR) > 0.9)
    elif "day" in parts and parts["day"].share(r"[0-3]?\d\D?") > 0.9:
        draft.keys |= {role: column.name for role, column in parts.items()}
        lacking = 3 - len(parts)
    else:
        lacking = 3
    if lacking and not (date_in_name(draft.first, lacking) or unordered_date(draft.first)):
        raise InputError(
            f"{draft.first.label}: no column holds whole dates. Add one, or name the file like "
            "counts-2024-03-04.csv. A typical day or monthly totals cannot be forecast."
        )
    draft.set("dated", lacking and "name", "the name gives what the columns lack")


def _find_clock(draft: Draft) -> None:
    """With no time of day, the data is daily."""
    hours = [c for c in draft.named("hour", "time") if c.median < 30]
    compact = [c for c in draft.named("hour", "time") if c.share(r"\d{3,6}") > 0.8]
    if clocks := draft.free("clock") or compact:
        draft.keys["time"] = _earliest(clocks).name
    elif sure := [c for c in hours if c.sense == "hour" or "?" not in c.words]:  # not `time_slot`
        draft.keys["hour"] = _earliest(sure).name
    elif draft.joined(*DATE_ROLES).duplicated().any():
        draft.choose("hour", [c for c in draft.named("", "time") if c.within(0, 29)], or_none=True)
    draft.choose("minute", draft.named("minute") if draft.role("hour") else [])


def _earliest(columns: list[Column]) -> Column:
    """The one that a header calls the start, or else the earlier. Upload times are few."""
    columns = [c for c in columns if c.sense != "other" and "utc" not in c.name.lower()] or columns
    columns = [c for c in columns if 3 * c.variety >= max(each.variety for each in columns)]
    padded = {c: c.values.str.replace(r"\b(\d)\b", r"0\1", regex=True) for c in columns}
    earlier = {c: ((padded[c] < padded[columns[0]]) & (c.values != "")).mean() for c in columns}
    return max(columns, key=lambda c: (bool(c.words & {"origin", "in"}), earlier[c] > 0.5))


def settle_slots(draft: Draft) -> None:
    """For counts: which day the small hours belong to, and whether a time ends its slot."""
    column = next(iter(draft.role("hour", "time")), None)
    rows = pd.DataFrame({"text": [split_side(c.name)[0] for c in draft.counted], "day": ""})
    if column and column.kind == "stamp":
        rows = column.values.str.extract(r"^(?P<day>.*?)[ T](?P<text>\d\d?:\d\d)").dropna()
    elif column:
        rows = pd.DataFrame({"text": column.values, "day": draft.joined(*DATE_ROLES)})
    rows = rows.drop_duplicates()
    minute = rows.text.map(lambda text: (parse_clock(text) or [np.nan])[0] / 60).dropna()
    if minute.nunique() < 3 or not (column or draft.keys["layout"] == "wide-times"):
        return
    by_day, step = minute.groupby(rows.day), np.diff(np.unique(minute)).min()
    wrapped = minute[(minute < 5 * 60) & (by_day.cummax() >= 20 * 60)].value_counts()
    usual = wrapped[2 * wrapped > by_day.ngroups].index
    if len(usual) and (by_day.diff().dropna() > 0).mean() > 0.85:
        limit = min(by_day.first().mode().iloc[0], usual.max() // 60 * 60 + 60)
        draft.set("next_day_before", clock_text(limit), "these hours follow the evening")
    first, last, words = minute.iloc[0], minute.iloc[-1], column.words if column else set()
    # 01:00 to 24:00, or 06:15 to 22:00, is one slot later than people would begin and end.
    spans = ((first, last), (minute.min(), minute.max()))  # rows may be in any order
    late = any(a % 60 == step < 30 and not b % 60 or b == MINUTES_A_DAY for a, b in spans)
    late |= (first, last) == (step, 0)
    if "destination" in words:
        draft.set("time_marks", "end", "its header says so")
    elif late and "origin" not in words and not re.search(r"(?i)[-–~至]|to", rows.text.iloc[0]):
        ways = [{"time_marks": "start"}, {"time_marks": "end"}]
        draft.settle("Is a time its slot's start or its end?", ways)
