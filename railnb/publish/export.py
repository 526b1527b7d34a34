"""Tables to files, whole or not at all, with text that no spreadsheet runs as a formula."""

import mimetypes
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter, read_metadata

from railnb.data.read.files import EXCEL, PARQUET
from railnb.data.sql import Connection, interruptible, literal
from railnb.errors import InputError, described
from railnb.resources import scratch

# Formats that Python's own table of suffixes may lack.
OTHER_FORMATS = """docx pptx odt odp rtf md rst tex ipynb yml yaml toml jsonl ndjson geojson webp
bz2 xz zst 7z rar tgz lz4 feather arrow avro orc hdf5 npy npz pkl pickle joblib db sqlite duckdb
dta sav rds mat shp numbers pages r sql"""
EXCEL_ROWS, EXCEL_EPOCH = 1_048_576, pd.Timestamp("1899-12-30")
_FORMULA = r"^(?=[=+\-@\t\r])"


def write_table(frame: pd.DataFrame, path: str | Path, protect: Sequence[Path] = ()) -> None:
    """Write a table, whole or not at all.

    Parameters
    ----------
    frame : DataFrame
    path : path
        Its suffix names the format: .parquet, .csv or .tsv, the last two also with .gz. A name
        of another known format is refused, and any other is CSV.
    protect : list of Path
        Inputs, which are never overwritten.

    Examples
    --------
    >>> railnb.write_table(pd.DataFrame({"station": ["=A"], "count": [3]}), "table.csv")
    >>> pd.read_csv("table.csv").station[0]  # no spreadsheet will run it
    "'=A"
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The table is {described(frame)}. Pass a frame, as from `to_frame()`.")
    write_parts([frame], Path(path), protect)


def write_parts(parts: Iterable[pd.DataFrame], path: Path, protect: Sequence[Path]) -> int:
    """One table from frames that need not be in memory together. Returns its number of rows."""
    options = copy_options(path)
    with whole_file(path, protect) as partial:
        if options is None:
            return _write_parquet(parts, partial)
        return interruptible(lambda connection: _write_csv(connection, parts, partial, options))


@contextmanager
def whole_file(path: Path, protect: Sequence[Path]) -> Iterator[Path]:
    """Yield a file to write. It replaces `path` if nothing fails."""
    if path.exists() and any(path.samefile(each) for each in protect):
        raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_workbook(sheets: dict[str, pd.DataFrame], path: Path) -> None:
    """Each table as a sheet with a fixed header. Text is stored as text, never as a formula."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for name, frame in sheets.items():
        if len(frame) >= EXCEL_ROWS:
            raise InputError(
                f"The sheet {name} would have {len(frame):,} rows, past Excel's {EXCEL_ROWS:,}. "
                "Use longer slots, fewer stations, or a .csv file."
            )
    book = Workbook(path, {"constant_memory": True})
    for name, frame in sheets.items():
        sheet, writers, columns = book.add_worksheet(name), [], []
        for number, (_, column) in enumerate(frame.items()):
            style, write = "@", sheet.write_string
            if pd.api.types.is_datetime64_any_dtype(column):
                style = "yyyy-mm-dd" + " hh:mm" * bool((column != column.dt.normalize()).any())
                column = (column - EXCEL_EPOCH) / pd.Timedelta(days=1)
                write = sheet.write_number
            elif pd.api.types.is_numeric_dtype(column):
                style, write = (
                    "#,##0" if column.abs().max() > 100 else "General",
                    sheet.write_number,
                )
            width = column.astype(str).str.len().max() if style == "@" and len(column) else 0
            sheet.set_column(
                number, number, min(max(width + 2, 17), 100), book.add_format({"num_format": style})
            )
            writers.append(write)
            columns.append(column.astype(object).where(column.notna(), None).tolist())
        sheet.write_row(0, 0, list(frame), book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(zip(*columns, strict=True), 1):
            for number, cell in enumerate(cells):
                if cell is not None:
                    writers[number](row, number, cell)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def copy_options(path: Path) -> str | None:
    """DuckDB's options for the text format that a name asks for, or None for Parquet."""
    name = Path(path.name.lower())
    zipped = name.suffix == ".gz"
    suffix = Path(name.stem).suffix if zipped else name.suffix
    if suffix in PARQUET and not zipped:
        return None
    kind = mimetypes.MimeTypes().types_map[True].get(suffix, "text/plain")  # not the system's list
    text = kind in ("text/plain", "text/csv", "text/tab-separated-values")
    if (
        path.is_dir()
        or not text
        or suffix in (*PARQUET, *EXCEL)
        or suffix[1:] in OTHER_FORMATS.split()
    ):
        raise InputError(
            f"{path}: railnb cannot write that. The output is a file that ends in .csv, .tsv, "
            ".csv.gz, .tsv.gz or .parquet."
        )
    delimiter = "\t" if suffix in (".tsv", ".tab") else ","
    return f"DELIMITER '{delimiter}', COMPRESSION {'gzip' if zipped else 'none'}"


def _write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> int:
    tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
    first = next(tables)
    with ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write(table)
    return int(read_metadata(path).num_rows)


def _write_csv(
    connection: Connection, parts: Iterable[pd.DataFrame], path: Path, options: str
) -> int:
    """DuckDB cannot append, so each later part passes through a file of its own."""
    connection.execute("SET preserve_insertion_order = true")
    written = 0
    for number, part in enumerate(parts):
        file = scratch() if number else path.absolute()
        connection.register("part", _inert(part))
        connection.execute(
            f"COPY part TO {literal(file)} (FORMAT csv, HEADER {number == 0}, {options})"
        )
        if number:
            with file.open("rb") as rows, path.open("ab") as whole:
                shutil.copyfileobj(rows, whole)
            file.unlink()
        written += len(part)
    return written


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe goes before text that starts with = + - or @. railnb's readers remove it."""
    frame = frame.rename(columns=lambda name: re.sub(_FORMULA, "'", str(name)))
    for name in frame.select_dtypes(["object", "string", "category"]):
        column = pd.Categorical(frame[name])
        texts = pd.Index(column.categories.astype(str), dtype="string")
        risky = texts.str[:1].isin(list("=+-@\t\r"))
        same, safe = pd.factorize(texts.where(~risky, "'" + texts))
        codes = np.r_[same, -1].astype(column.codes.dtype)[column.codes]
        frame[name] = pd.Categorical.from_codes(codes, safe) if len(safe) else None
    return frame
