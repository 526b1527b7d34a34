"""Three layouts of counts that are not tables, rewritten as wide tables that are."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from railnb.data.cityfile import Columns, Table
from railnb.data.read.files import Sheet, open_sheets, write_rows
from railnb.data.read.spelling import parse_clock
from railnb.errors import InputError
from railnb.resources import scratch


def open_table(table: Table, paths: list[Path]) -> tuple[Table, list[Sheet]]:
    """The table's sheets, and the table that describes them as they now are."""
    if table.layout == "hdf5":
        sheets = [_wide(_hdf5(path), path.name) for path in paths]
    else:
        header = table.header and table.layout != "grid"
        options = (table.headers(), table.encoding, table.sheets, header)
        sheets = [sheet for path in paths for sheet in open_sheets(path, *options)]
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


def _wide(frame: pd.DataFrame, label: str) -> Sheet:
    path = scratch(".parquet")
    frame.rename(columns=str).reset_index(names="time").to_parquet(path)
    return replace(open_sheets(path)[0], label=label)


def _hdf5(path: Path) -> pd.DataFrame:
    """A pandas frame stored as `df`. `pandas.read_hdf` would unpickle parts of the file."""
    import h5py

    try:
        with h5py.File(path) as file:
            return pd.DataFrame(file["df/block0_values"][:], pd.to_datetime(file["df/axis1"][:]))
    except (OSError, KeyError) as error:
        raise InputError(f"{path.name} is not an HDF5 file with a frame `df`: {error}") from None


def _rows(sheet: Sheet) -> list[list[str]]:
    if sheet.text is None:
        raise InputError(f"{sheet.label}: this layout is read from CSV or Excel, not Parquet.")
    with sheet.text.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.reader(file, delimiter=sheet.delimiter) if any(row)]
    return rows[1:] if sheet.header and not sheet.skipped else rows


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
    opened = open_sheets(write_rows(flat), ["station", "part"], "utf-8", header=True)[0]
    return replace(
        opened, label=sheet.label, text=sheet.text, delimiter=sheet.delimiter, skipped=sheet.skipped
    )
