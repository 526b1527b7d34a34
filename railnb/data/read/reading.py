"""A city file, read from end to end."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from railnb.data.cityfile import MINUTES_A_DAY, RECORD_LAYOUTS, CityFile, Table
from railnb.data.counts import Counts
from railnb.data.read import tallies
from railnb.data.read.assemble import assemble
from railnb.data.read.overlap import without_copies
from railnb.data.read.plausible import check_plausible, one_slot_a_day
from railnb.data.read.rows import Rows
from railnb.data.read.slots import tally_slot
from railnb.data.read.twins import renamed, twin_spellings


@dataclass(frozen=True)
class Reading:
    counts: Counts
    ledger: pd.DataFrame
    records: list[Rows]  # the tables that trips can be read from


def read_city(spec: CityFile, folder: Path, slot: int | None, trips: bool = False) -> Reading:
    """With `trips`, card records are kept as they are parsed, so that no file is scanned twice."""
    opened = [Rows.open(spec, table, folder) for table in fitting_tables(spec.tables, slot)]
    records = [rows for rows in opened if rows.table.layout in RECORD_LAYOUTS]
    counted = _numbered([r for r in opened if r.table.layout not in RECORD_LAYOUTS] or records)
    counted = _parsed_once(counted, trips)
    cells = _cells(counted, slot)
    if spec.counts_records:
        records = counted
        if once := without_copies(counted, cells, tally_slot(slot)):
            records = _parsed_once(once, trips)
            cells = _cells(records, slot)
    counts, ledger = assemble(cells, counted, slot)
    del cells
    check_plausible(counts, counted[0])
    if counts.slot == MINUTES_A_DAY and slot and slot < MINUTES_A_DAY:
        raise one_slot_a_day(counted[0], 0)
    if slot == MINUTES_A_DAY and spec.timezone:
        _fill_skipped_hour(counts, spec.timezone)
    summed = counts.coarsen(slot or counts.slot)
    return Reading(summed, _after_summing(ledger, counts, summed), records)


def fitting_tables(tables: list[Table], slot: int | None) -> list[Table]:
    """Of tables published at several slot lengths, those with the longest that fits."""
    offered = sorted({table.slot for table in tables if table.slot})
    fitting = [each for each in offered if not slot or slot % each == 0]
    best = fitting[-1] if fitting and slot else offered[0] if offered else None
    return [table for table in tables if table.slot in (None, best)]


def _parsed_once(tables: list[Rows], trips: bool) -> list[Rows]:
    """Spool the records that will be read again: for their trips, or for their exits."""

    def again(rows: Rows) -> bool:
        return (trips and bool(rows.table.columns.card)) or tallies.has_exits(rows)

    return [rows.spooled() if again(rows) else rows for rows in tables]


def _numbered(tables: list[Rows]) -> list[Rows]:
    firsts = np.cumsum([0, *(len(rows.sheets) for rows in tables)]).tolist()
    return [replace(rows, first_file=first) for rows, first in zip(tables, firsts, strict=False)]


def _cells(tables: list[Rows], slot: int | None) -> pd.DataFrame:
    """The tables' cells. Twin spellings are merged, and join the aliases for later scans."""
    spec = tables[0].city
    count = partial(tallies.count_records, slot=tally_slot(slot))
    cells = tallies.combine(
        [r.read(count if spec.counts_records else tallies.read_counts) for r in tables]
    )
    if twins := twin_spellings(cells, spec.aliases):
        spec.aliases = {old: twins.get(new, new) for old, new in spec.aliases.items()} | twins
        cells["station"] = renamed(cells.station, twins)
    return cells


def _fill_skipped_hour(counts: Counts, timezone: str) -> None:
    """The hour that clocks skip is no gap in its day's total."""
    for day, slot in np.argwhere(counts.skipped_by_clocks(timezone)):
        running = np.isfinite(counts.values[:, day]).any(axis=1)
        counts.values[running, day, slot] = np.nan_to_num(counts.values[running, day, slot])


def _after_summing(ledger: pd.DataFrame, fine: Counts, summed: Counts) -> pd.DataFrame:
    """A longer slot with a missing part is missing. Its other parts' passengers get a line."""
    lost = 0 if summed is fine else round(np.nansum(fine.values) - np.nansum(summed.values))
    if lost:
        ledger.loc[len(ledger)] = ["of those kept: in a longer slot with a gap", 0, lost]
    return ledger
