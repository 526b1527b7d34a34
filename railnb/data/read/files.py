"""Finding files, and opening each by its kind."""

import csv
import gzip
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from railnb.data.read.delimited import open_delimited
from railnb.data.read.parquet import open_parquet
from railnb.data.read.sheet import Sheet
from railnb.data.read.workbook import worksheet_rows
from railnb.errors import InputError
from railnb.resources import scratch

PARQUET = (".parquet", ".pq")
EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def find_files(patterns: Sequence[str], folder: Path) -> list[Path]:
    paths: list[Path] = []
    for pattern in patterns:
        exact = folder / Path(pattern).expanduser()
        matches = sorted(glob(os.path.expanduser(pattern), root_dir=folder, recursive=True))  # noqa: PTH111, PTH207
        matches = [m for m in matches if not Path(m).name.startswith("~$")]  # Excel's lock files
        found = [exact] if exact.is_file() else [folder / match for match in matches]
        if not found or not all(path.is_file() for path in found):
            raise InputError(f"No file matches '{exact}'. Check the name and the folder.")
        paths += found
    return list(dict.fromkeys(paths))


def open_sheets(
    path: Path,
    wanted: Sequence[str] = (),
    encoding: str | None = None,
    worksheets: Sequence[str] = (),
    header_rows: int | None = None,
    timezone: str | None = None,
    skip: Sequence[str] = (),
) -> list[Sheet]:
    """The header is the first row with all `wanted` names, or else the row above the data."""
    try:
        if path.suffix.lower() in PARQUET:
            sheets = [open_parquet(path, timezone)]
        elif path.suffix.lower() in EXCEL:
            sheets = _open_workbook(path, wanted, worksheets, skip, header_rows)
        else:
            sheets = [open_delimited(path, path.name, wanted, encoding, header_rows)]
    except (CalamineError, pa.ArrowException, csv.Error, gzip.BadGzipFile, EOFError) as error:
        raise InputError(f"{path.name} cannot be read as {path.suffix}: {error}") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path.name}: {error}. Set `encoding:` in the city file.") from None
    return [replace(sheet, path=path) for sheet in sheets]


def _open_workbook(
    path: Path,
    wanted: Sequence[str],
    worksheets: Sequence[str],
    skip: Sequence[str],
    header_rows: int | None,
) -> list[Sheet]:
    book, sheets = CalamineWorkbook.from_path(path), []
    names = [name for name in book.sheet_names if not worksheets or is_listed(name, worksheets)]
    if not names:
        raise InputError(f"{path.name} has no sheet '{worksheets[0]}', only {book.sheet_names}.")
    unskipped = [name for name in book.sheet_names if not is_listed(name, skip)]
    for name in unskipped if skip else names:
        merged = path.suffix.lower() != ".ods"
        if rows := worksheet_rows(book.get_sheet_by_name(name, load_merged_cells=merged)):
            if name not in names:
                raise InputError(
                    f"{path.name} has a sheet '{name}' that the city file does not know. "
                    "Add it to `sheets:` or to `skip_sheets:`."
                )
            label = f"{path.name}, sheet {name}"
            sheet = open_delimited(write_rows(rows), label, wanted, "utf-8", header_rows)
            sheets.append(replace(sheet, worksheet=name, encoding=None))
    if not sheets:
        raise InputError(f"{path.name} is empty.")
    return sheets


def is_listed(worksheet: str, names: Sequence[str]) -> bool:
    """No sheet's name can hold * or [, so those make a pattern."""
    return any(fnmatchcase(worksheet, name) for name in names)


def write_rows(rows: Iterable[Iterable[object]]) -> Path:
    path = scratch(".csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path
