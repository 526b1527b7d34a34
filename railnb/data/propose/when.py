"""Where a sheet keeps its dates and times, and how they are to be read."""

import re

import pandas as pd

from railnb.data.cityfile import QUESTION, clock_text
from railnb.data.propose.column import Column, kind_of
from railnb.data.propose.guess import Guess
from railnb.data.read import spelling
from railnb.data.read.files import Sheet
from railnb.data.sql import interruptible
from railnb.errors import InputError


def find_time(found: Guess) -> None:
    """Set the roles date, time, hour and minute, and the layout if the headers are times."""
    _times_in_headers(found)
    if found.layout == "outline":
        return
    # A settlement day is stamped 00:00:00, and an upload time has few values.
    midnight = r"[ T]0?0:00(?::00)?$"
    stamps = [c for c in found.free("stamp") if not c.filled.str.contains(midnight).all()]
    if stamps and not found.layout:
        most = max(c.variety for c in stamps)
        found.roles["time"] = _earlier([c for c in stamps if 3 * c.variety >= most])
        return
    dates = sorted(found.free("date", "stamp"), key=lambda c: -c.variety)
    if found.layout != "wide-dates" and not found.take("date", dates):
        raise InputError(f"{found.label}: no column or header holds dates.")
    if found.layout != "wide-times":
        _find_clock(found)


def _times_in_headers(found: Guess) -> None:
    quarter = r"[012]\d(00|15|30|45)"
    clocks = [
        c for c in found.columns if kind_of(c.name) == "clock" or re.fullmatch(quarter, c.name)
    ]
    dates = [c for c in found.columns if kind_of(c.name) == "date"]
    hours = [c for c in found.columns if re.fullmatch(r"[012]?\d", c.name)]
    # Numbers as headers may also be stations, in which case some column has the time of day.
    timed = found.free("stamp", "clock") or any(
        c.within(0, 29) and c.variety > 5 for c in found.columns[:3] if c not in hours
    )
    if len(dates) >= 2:
        found.layout, found.counted = "wide-dates", dates
        times = r"\d\d?:\d\d"
        mixed = [c for c in found.free() if 0.3 < c.filled.str.fullmatch(times).mean() < 0.999]
        if mixed and (levels := [c for c in found.free() if c.within(0, 5)]):
            found.layout, found.roles = "outline", {"station": mixed[0], "level": levels[0]}
    elif len(clocks) >= 2 and not (timed and all(c.name.isdecimal() for c in clocks)):
        found.layout, found.counted = "wide-times", clocks
    elif len(hours) >= 12 and not timed:
        found.layout, found.counted = "wide-times", hours


def _find_clock(found: Guess) -> None:
    hours = [c for c in found.free() if c.within(0, 29) and c.numbers.max() > 7]
    hours.sort(key=lambda c: (not c.hints("hour"), c.numbers.min() == 1, abs(c.variety - 19)))
    compact = sorted(filter(_is_compact_clock, found.free("number")), key=lambda c: -c.variety)
    if clocks := found.free("clock"):
        found.roles["time"] = _earlier(clocks)
    elif compact and not (hours and hours[0].hints("hour")):
        found.roles["time"] = compact[0]
    elif found.take("hour", hours):
        minutes = [c for c in found.free() if c.within(0, 59) and c.variety > 1]
        found.take("minute", [c for c in minutes if c.hints("minute") or not any(c.numbers % 5)])
    else:
        raise InputError(f"{found.label}: no column holds a time of day, which railnb needs.")


def _is_compact_clock(column: Column) -> bool:
    """HHMMSS or HHMM, perhaps without the leading zero, and spread over some hours."""
    digits = max(map(len, column.distinct))
    padded = (text.zfill(digits + digits % 2) for text in column.distinct[:3000])
    spread = column.variety > 8 and column.numbers.max() > 1.05 * column.numbers.median()
    return (
        4 <= digits <= 6
        and spread
        and all(t.isdecimal() and spelling.parse_clock(t) for t in padded)
    )


def _earlier(columns: list[Column]) -> Column:
    """Of the first two columns of times, the tap-in is the one that is usually earlier."""
    first, second = columns[0], columns[:2][-1]
    later = (first.sortable > second.sortable)[second.values != ""]
    return second if later.mean() > 0.5 else first


def settle_day_first(found: Guess, sheets: list[Sheet]) -> None:
    """Look at every date, not at a sample: one 13th settles it."""
    column = found.roles.get("date") or found.roles.get("time")
    if found.layout in ("wide-dates", "outline") or column is None:
        texts = [name for sheet in sheets for name in sheet.names]
    elif re.match(r"\d{4}", column.distinct[0]):
        return
    else:
        day = r"regexp_replace(trim({}::VARCHAR), '[ T,]+\d\d?[:.]\d.*', '')"
        scans = (
            f"SELECT DISTINCT {day.format(s.column(column.name))} FROM {s.sql()}" for s in sheets
        )
        found_days = interruptible(lambda c: [row for s in scans for row in c.sql(s).fetchall()])
        texts = [text for (text,) in found_days if text]
    if example := spelling.order_matters(texts):
        order = spelling.day_first(texts)
        question = f"true or false: does the day come first in {example}?"
        settled = "some dates can only be read this way"
        found.set("day_first", *((QUESTION, question) if order is None else (order, settled)))


def settle_small_hours(found: Guess) -> None:
    """If a date's small hours follow its evening, they belong to the next calendar day."""
    clock = found.roles.get("hour") or found.roles.get("time")
    if found.layout == "wide-times":
        texts = pd.Series([column.name for column in found.counted])
    elif clock and clock.kind != "stamp":
        texts = clock.values
    else:
        return
    dated = "date" in found.roles and found.layout != "wide-times"
    rows = pd.DataFrame({"text": texts, "day": found.roles["date"].values if dated else ""})
    rows = rows.drop_duplicates()
    rows["minute"] = [(spelling.parse_clock(text) or [float("nan")])[0] / 60 for text in rows.text]
    rows = rows.dropna()
    by_day, small = rows.groupby("day").minute, rows.minute < 5 * 60
    wrapped = rows.minute[small & (by_day.cummax() >= 20 * 60)]
    in_order = (by_day.diff().dropna() > 0).mean() > 0.85
    if in_order and len(wrapped) > 0.5 * (rows.minute <= wrapped.max()).sum():
        usual = wrapped.value_counts()
        last_hour = usual[usual > 0.5 * usual.max()].index.max() // 60
        limit = clock_text(min(by_day.first().mode().iloc[0], 60 * last_hour + 60))
        found.set(
            "next_day_before", limit, "these hours follow the evening: they are the next day's"
        )
