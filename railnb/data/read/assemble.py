"""Cells to `Counts`: slots, service days, and a ledger of what each rule dropped."""

import re

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar
from railnb.data.cityfile import MINUTES_A_DAY
from railnb.data.counts import NETWORK, Counts
from railnb.data.read.edges import cut_edges
from railnb.data.read.ledger import Sieve, Times
from railnb.data.read.plausible import check_repeated_rides
from railnb.data.read.repeated_counts import repeated_counts
from railnb.data.read.rows import DUPLICATE, Rows
from railnb.data.read.slots import (
    check_one_slot,
    own_slot,
    record_slot,
    service_hours,
    slot_starts,
    stamped_by_the_hour,
)
from railnb.data.read.tallies import BATCH_ROWS
from railnb.errors import InputError

MAX_STATIONS = 5_000
MAX_CELLS = 200_000_000
SURELY_BUSY = 20  # where this many passengers are usual, none at all means no data


def assemble(
    cells: pd.DataFrame, tables: list[Rows], slot: int | None
) -> tuple[Counts, pd.DataFrame]:
    """`slot` is the length that was asked for, if any. Counts come back in their own slots."""
    city, label = tables[0].city, ", ".join(dict.fromkeys(rows.label for rows in tables))
    sieve = Sieve(cells, label)
    times = Times(sieve, [rows.table.time_marks == "end" for rows in tables for _ in rows.sheets])
    minute, slot = _slot_starts(times, tables, slot)
    start, end = service_hours(minute[times.kept] % MINUTES_A_DAY, slot, city)
    day, position = np.divmod(minute - start, MINUTES_A_DAY)
    position //= slot
    per_day = -(-(end - start) // slot)
    times.drop("outside service hours", position >= per_day)
    if city.counts_records:
        times.drop("day with almost no records", _nearly_empty(day, times))

    days = np.unique(day[times.kept])
    series, place = _series(cells, sieve.kept, city.network)
    shape = (len(series), len(days), per_day)
    _check_size(shape, series, label)
    dates = pd.DatetimeIndex(days.astype("datetime64[D]")).as_unit("us")
    counts = Counts(
        np.zeros(shape), series, dates, start, slot, Calendar(city.country, city.calendar)
    )
    step = (np.searchsorted(days, day) * per_day + position).astype(np.int32)
    place *= len(days) * per_day  # in place, as there may be very many
    place += step[times.of_cell]
    if not city.counts_records:
        sieve.drop(DUPLICATE, repeated_counts(cells, place, sieve.kept, city.timezone, label))
    _place(sieve, place, counts.values)
    if city.counts_records or city.absent == "zero":
        _fill_zeros(counts.values)
        cut_edges(sieve, place, counts)
    if "unknown" in cells:
        unknown = cells.unknown.to_numpy() & cells.rule.isna().to_numpy() & (place >= 0)
        inside = (position < per_day) & np.isin(day, days)
        counts.values.flat[place[unknown & inside[times.of_cell]]] = np.nan
    return counts, sieve.ledger()


def _slot_starts(times: Times, tables: list[Rows], asked: int | None) -> tuple[np.ndarray, int]:
    """The minute at which each time's slot starts, counted from 1970, and the slots' length."""
    sieve, seconds, day = times.sieve, times.seconds, times.seconds // (60 * MINUTES_A_DAY)
    times.drop("stray date", np.isin(day, stray_days(times.rows_by(day))))
    if tables[0].city.counts_records:
        slot = record_slot(seconds[times.kept] // 60, sieve, asked, tables[0])
        if slot == MINUTES_A_DAY or stamped_by_the_hour(sieve):
            check_repeated_rides(sieve.cells, tables, "day" if slot == MINUTES_A_DAY else "hour")
    else:
        slot = own_slot(seconds[times.kept], asked, sieve.label)
        labels = [sheet.label for rows in tables for sheet in rows.sheets]
        if len(labels) > 1:
            # With no gaps to fear, counts of any length add up to the slot that is asked for.
            summed = tables[0].city.absent == "zero" and asked != MINUTES_A_DAY and asked
            file = sieve.cells.file.to_numpy()[sieve.kept]
            check_one_slot(seconds[times.of_cell[sieve.kept]], file, summed or slot, labels)
        seconds = slot_starts(seconds, times.kept, slot, times.at_end)
    minute = seconds // 60
    return minute - minute % slot if slot == MINUTES_A_DAY else minute, slot


def _check_size(shape: tuple[int, int, int], series: pd.DataFrame, label: str) -> None:
    if series.station.nunique() > MAX_STATIONS or np.prod(shape) > MAX_CELLS:
        raise InputError(
            f"{label}: {shape[0]:,} series of {shape[1]:,} days and {shape[2]} slots are past the "
            f"limit of {MAX_STATIONS:,} stations and {MAX_CELLS:,} counts. Check the station "
            "column, or use longer slots."
        )


def _place(sieve: Sieve, place: np.ndarray, values: np.ndarray) -> None:
    """Add up the kept counts. A slot that has none is missing."""
    flat, filled = values.reshape(-1), np.zeros(values.size, bool)
    for start in range(0, len(place), BATCH_ROWS):
        batch = slice(start, start + BATCH_ROWS)
        used = place[batch][sieve.kept[batch]].astype(int)
        np.add.at(flat, used, sieve.count[batch][sieve.kept[batch]].astype(float))
        filled[used] = True
    flat[~filled] = np.nan


def stray_days(rows: pd.Series) -> pd.Index:
    """Days over 60 days from the rest that hold under half a day's rows, or lie ten years off."""
    run = np.cumsum(np.diff(rows.index, prepend=rows.index[0]) > 60)
    size = rows.groupby(run).transform("sum")
    main = rows[size == size.max()]
    far = (rows.index < main.index[0] - 3650) | (rows.index > main.index[-1] + 3650)
    return rows.index[(size < main.mean() / 2) | far]


def _nearly_empty(day: np.ndarray, times: Times) -> np.ndarray:
    """Late uploads and exits after midnight make days that would read as all zeros."""
    rows = times.rows_by(day)
    return ~np.isin(day, rows.index[rows >= rows.quantile(0.75) / 200])


def _series(
    cells: pd.DataFrame, kept: np.ndarray, network: bool
) -> tuple[pd.DataFrame, np.ndarray]:
    """The series in natural order, and each cell's row among them."""
    names = [NETWORK] if network else list(cells.station.cat.categories)
    station = 0 if network else cells.station.cat.codes.to_numpy()
    code = np.multiply(2, station, dtype=np.min_scalar_type(-2 * len(names)))
    code = code + (cells.direction == "out").to_numpy()

    def natural(each: int) -> tuple[str, str, int]:
        name = names[each // 2]
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name, each % 2

    found = sorted(pd.unique(code[kept]).tolist(), key=natural)
    row = np.full(2 * len(names) + 2, -1, np.int32)
    row[found] = np.arange(len(found))
    listed = [(names[each // 2], "out" if each % 2 else "in") for each in found]
    return pd.DataFrame(listed, columns=["station", "direction"]), row[code]


def _fill_zeros(values: np.ndarray) -> None:
    """An absent slot is zero, except on a day when a busy station is silent throughout."""
    silent = np.isnan(values).all(axis=2)
    np.nan_to_num(values, copy=False)
    usual = values.sum(axis=(1, 2)) / (~silent).sum(axis=1)
    values[silent & (usual >= SURELY_BUSY)[:, None]] = np.nan
