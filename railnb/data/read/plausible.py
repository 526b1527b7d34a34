"""Readings that cannot be right, whoever wrote the city file."""

import re

import numpy as np
import pandas as pd

from railnb.data.cityfile import MINUTES_A_DAY, RECORD_LAYOUTS, clock_text
from railnb.data.counts import Counts
from railnb.data.read.rows import DUPLICATE, Rows
from railnb.errors import Ambiguous, InputError

TELLING_CELLS = 24


def check_plausible(counts: Counts, rows: Rows) -> None:
    """`rows` is the city's first table, whose columns the messages name."""
    values = counts.values[:: len(counts.values) // 50 + 1]  # fifty series tell as much as all
    named = rows.table.columns.named()
    counted = next((named[role] for role in ("count", "entries", "exits") if role in named), None)
    column = f"the column '{counted}'" if counted else "the columns of counts"
    if rows.table.layout in RECORD_LAYOUTS and not counted:
        _check_records(values, rows)
    elif _level(values) == 1:
        raise InputError(
            f"{rows.label}: {column} gives one passenger in every slot, so it does not hold "
            "counts. Name the column that does, under `columns:`."
        )
    elif _only_rises(values, counts.slot):
        raise InputError(
            f"{rows.label}: the numbers in {column} only ever rise, so they are readings of "
            "cumulative counters, not passengers. Export the differences between readings."
        )
    by_slot = np.nansum(counts.values, axis=(0, 1))
    if counts.per_day >= 8 and len(counts.days) > 1 and 200 < 0.95 * by_slot.sum() < by_slot.max():
        raise one_slot_a_day(rows, int(counts.minutes[by_slot.argmax()]))


def check_repeated_rides(cells: pd.DataFrame, tables: list[Rows], unit: str) -> None:
    """Where records give only their day or hour, a second ride looks just like a duplicate."""
    repeats = cells[cells.rule == DUPLICATE]
    for rows in tables:
        own = repeats.file.between(rows.first_file, rows.first_file + len(rows.sheets) - 1)
        if (number := repeats.rows[own].sum()) and "duplicates" not in rows.table.model_fields_set:
            raise Ambiguous(
                f"{rows.label}: {number:,} rows repeat another and give only the {unit}, so each "
                "may be a second ride. Set `duplicates:` to keep or drop in a city file.",
                f"Is a row that repeats another in the same {unit} a second ride (keep)?",
                [{"duplicates": each} for each in ("keep", "drop")],
            )


def one_slot_a_day(rows: Rows, minute: int) -> InputError:
    named = rows.table.columns.named()
    when = ", ".join(f"'{named[role]}'" for role in ("date", "time", "hour") if role in named)
    return InputError(
        f"{rows.label}: by the column {when or 'headers'}, each whole day falls in the one slot at "
        f"{clock_text(minute % MINUTES_A_DAY)}. Name the column with the time of day or, if the "
        "data has none, set `slot: 1D`."
    )


def _level(values: np.ndarray) -> float:
    """The one count that nearly every slot in use holds, or 0 if there is none."""
    used = values[:, :, np.nansum(values, axis=(0, 1)) > 0]
    level = np.median(used[used > 0]) if (used > 0).sum() >= TELLING_CELLS else 0
    same = (used == level).sum()
    return (
        float(level)
        if same >= 0.98 * (used > 0).sum() and same >= 0.6 * np.isfinite(used).sum()
        else 0
    )


def _check_records(values: np.ndarray, rows: Rows) -> None:
    """A table of counts that is read as records has as many rows in each slot as in the next."""
    if not (level := _level(values)):
        return
    role_of = {name: role for role, name in rows.table.columns.named().items()}
    numbers = [
        name
        for name, cells in rows.sheets[0].sample(200).items()
        if role_of.get(name, "card") == "card" and not re.search(r"(?i)id$", name)
        if cells.str.fullmatch(r"[\d,.]{1,6}").mean() > 0.9 and cells.nunique() > 5
    ]
    if level == 1 or numbers:
        riders = "one passenger" if level == 1 else f"{level:g} passengers"
        column = f"the column '{numbers[0]}'" if numbers else "some column"
        when = next(iter(role_of), "its time")
        raise InputError(
            f"{rows.label}: with a row for each tap, '{when}' gives {riders} in every slot. If "
            f"{column} holds counts, set `layout: counts` and name it as `count`."
        )


def _only_rises(values: np.ndarray, slot: int) -> bool:
    """Over all days, or from each morning to night, for most series."""
    rising = 0
    for days in values:
        steps = np.diff(days[np.isfinite(days)])
        within = np.diff(days, axis=1)
        long_days = days.shape[1] * slot >= 12 * 60 and days.shape[1] >= 8
        for change in (steps, within[np.isfinite(within)] if long_days else steps):
            if (
                len(change) >= TELLING_CELLS
                and (change < 0).mean() < 0.01
                and (change > 0).mean() > 0.5
            ):
                rising += 1
                break
    return bool(rising > (np.nansum(values, axis=(1, 2)) > 0).sum() / 2)
