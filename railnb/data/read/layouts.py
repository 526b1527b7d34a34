"""Three layouts of counts that are not tables, rewritten as wide tables that are."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from railnb.data.cityfile import Columns, Table
from railnb.data.read.files import is_listed, open_sheets, write_rows
from railnb.data.read.sheet import Sheet
from railnb.data.read.spelling import parse_clock
from railnb.errors import InputError
from railnb.resources import scratch


def open_table(table: Table, paths: list[Path], timezone: str | None) -> tuple[Table, list[Sheet]]:
    """The table's sheets, and the table that describes them as they now are."""
    if table.layout == "hdf5":
        sheets = [_wide(_hdf5(path), path.name, timezone) for path in paths]
    else:
        height = table.header_rows if table.header and table.layout != "grid" else 0
        options = (
            table.headers(),
            table.encoding,
            table.sheets,
            height,
            timezone,
            table.skip_sheets,
        )
        sheets = [sheet for path in paths for sheet in open_sheets(path, *options)]
        found = [sheet.worksheet for sheet in sheets if sheet.worksheet]
        absent = [name for name in table.sheets if not any(is_listed(f, [name]) for f in found)]
        if found and absent:
            raise InputError(f"{paths[0].name} has no sheet '{absent[0]}', or it is empty.")
    if table.layout == "outline":
        update = {"columns": Columns(station="station", time="time"), "parts": ["part"]}
        flat = [_outline(sheet, table) for sheet in sheets]
        return table.model_copy(update=update | {"layout": "wide-dates"}), flat
    if table.layout == "grid":
        sheets = [_wide(_grid(sheet, table), sheet.label) for sheet in sheets]
    if table.layout in ("grid", "hdf5"):
        update = {"layout": "wide-stations", "columns": Columns(time="time")}
        return table.model_copy(update=update), sheets
    return table, sheets


def _wide(frame: pd.DataFrame, label: str, timezone: str | None = None) -> Sheet:
    path = scratch(".parquet")
    frame.rename(columns=str).reset_index(names="time").to_parquet(path)
    return replace(open_sheets(path, timezone=timezone)[0], label=label)


def _hdf5(path: Path) -> pd.DataFrame:
    """A pandas frame stored as `df`. `pandas.read_hdf` would unpickle parts of the file."""
    import h5py

    try:
        with h5py.File(path) as file:
            group = file["df"]
            blocks = [
                pd.DataFrame(
                    group[f"block{i}_values"][:], columns=_labels(group.get(f"block{i}_items"))
                )
                for i in range(group.attrs.get("nblocks", 1))
            ]
            frame = pd.concat(blocks, axis=1)
            if frame.columns.has_duplicates:
                raise KeyError("its column names repeat, or are pickled")
            return frame.set_axis(_index(group["axis1"]))
    except (OSError, KeyError) as error:
        raise InputError(f"{path.name} is not an HDF5 file with a frame `df`: {error}") from None


def _labels(items: Any) -> list[str] | None:
    """None for pickled names, which are never opened: those columns are numbered from 0."""
    if items is None or items.dtype.kind == "O":
        return None
    return [name.decode() if isinstance(name, bytes) else str(name) for name in items[:]]


def _index(axis: Any) -> pd.DatetimeIndex:
    """Whole numbers in the unit that `kind` names; in UTC if there is a zone."""
    kind, zone = (np.bytes_(axis.attrs.get(key, "")).decode() for key in ("kind", "tz"))
    unit = re.fullmatch(r"datetime64\[(\w+)\]", kind)
    times = pd.to_datetime(axis[:], unit=unit[1] if unit else "ns", utc=bool(zone))
    return times.tz_convert(zone) if zone in available_timezones() else times


def _rows(sheet: Sheet) -> list[list[str]]:
    if sheet.text is None:
        raise InputError(f"{sheet.label}: this layout is read from CSV or Excel, not Parquet.")
    with sheet.text.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.reader(file, delimiter=sheet.delimiter) if any(row)]
    return rows[1:] if sheet.header_rows and not sheet.skipped else rows


def _grid(sheet: Sheet, table: Table) -> pd.DataFrame:
    """A row per station, numbered from 0; the columns run slot by slot and day by day."""
    assert table.grid and table.slot
    days = np.concatenate([pd.date_range(*span) for span in table.grid.days])
    minutes = np.arange(table.grid.hours.start, table.grid.hours.end, table.slot)
    times = (days[:, None] + minutes.astype("timedelta64[m]")).ravel()
    frame = pd.DataFrame(_rows(sheet)).T
    if len(frame) != len(times):
        raise InputError(f"{sheet.label} has {len(frame)} columns, but `grid` gives {len(times)}.")
    return frame.set_axis(times)


def _outline(sheet: Sheet, table: Table) -> Sheet:
    """A pivot table: a level 1 row names a station, and the times below hold its counts."""
    label, level = (int(sheet.column(table.columns.named()[r])[1:]) for r in ("station", "level"))
    others = [i for i in range(len(sheet.names)) if i not in (label, level)]
    flat, station, part = [["station", "part", "time", *(sheet.names[i] for i in others)]], "", 0
    for row in _rows(sheet):
        row += [""] * (len(sheet.names) - len(row))
        if ":" in row[label] and parse_clock(row[label]):
            flat.append([station, str(part), row[label], *(row[i] for i in others)])
        else:
            station, part = row[label] if row[level].strip() == "1" else station, part + 1
    opened = open_sheets(write_rows(flat), ["station", "part"], "utf-8", header_rows=1)[0]
    titles = sheet.titles + (sheet.lines or 0) - (len(flat) - 1)  # the subtotals too
    original = {
        key: getattr(sheet, key) for key in ("label", "text", "delimiter", "skipped", "path")
    }
    return replace(opened, titles=titles, **original)
