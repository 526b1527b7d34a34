"""One file or worksheet, opened as columns c0, c1, ... that DuckDB can query."""

import codecs
import csv
import gzip
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from glob import glob
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from railnb.data.read.spelling import MISSING, fold, header_key, parse_clock, parse_date
from railnb.data.sql import file_literal, literal
from railnb.errors import InputError
from railnb.resources import scratch

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEAD_ROWS = 200
SMALL_FILE = 8_000_000


@dataclass(frozen=True)
class Sheet:
    label: str
    names: list[str]
    file: Path
    reader: tuple[str, str]  # the SQL before and after a list of files
    text: Path | None = None
    delimiter: str = ","
    skipped: int = 0  # lines of the original that `text` lacks
    worksheet: str | None = None
    encoding: str | None = None
    header: bool = True
    blank_headers: tuple[int, ...] = ()  # such columns are named by their position, from 1

    def sql(self, *others: "Sheet") -> str:
        """Its columns and `extra`, a cell beyond the last header; with the rows of like sheets."""
        files = ", ".join(file_literal(sheet.file) for sheet in (self, *others))
        return f"{self.reader[0]}[{files}]{self.reader[1]}"

    def column(self, name: str) -> str:
        found = [i for i, each in enumerate(self.names) if header_key(each) == header_key(name)]
        if len(found) != 1:
            cause = "two columns are" if found else "no column is"
            raise InputError(f"{self.label}: {cause} called '{name}'. It has {self.names[:15]}.")
        return f"c{found[0]}"

    def place(self, value: str) -> str:
        """The file and the first row in which a cell holds the value."""
        if self.text:
            with self.text.open(encoding="utf-8", errors="replace") as lines:
                for number, line in enumerate(lines, self.skipped + 1):
                    if value in line:
                        cells = next(csv.reader([line], delimiter=self.delimiter))
                        if value.strip() in map(str.strip, cells):
                            return f"{self.label}, row {number}"
        return self.label


def find_files(patterns: Sequence[str], folder: Path) -> list[Path]:
    paths: list[Path] = []
    for pattern in patterns:
        exact = folder / Path(pattern).expanduser()
        matches = sorted(glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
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
    header: bool | None = None,
) -> list[Sheet]:
    """The header is the first row with all `wanted` names, or else the row above the data."""
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return [_parquet(path)]
        if path.suffix.lower() not in EXCEL:
            return [_delimited(path, path.name, wanted, encoding, header)]
        book = CalamineWorkbook.from_path(path)
        sheets = []
        for name in worksheets or book.sheet_names:
            if name not in book.sheet_names:
                raise InputError(f"{path.name} has no sheet '{name}', only {book.sheet_names}.")
            if rows := _worksheet_rows(
                book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
            ):
                label = f"{path.name}, sheet {name}"
                sheets.append(_delimited(write_rows(rows), label, wanted, "utf-8", header, name))
        if not sheets:
            raise InputError(f"{path.name} is empty.")
        return sheets
    except (CalamineError, pa.ArrowException, csv.Error, gzip.BadGzipFile, EOFError) as error:
        raise InputError(f"{path.name} cannot be read as {path.suffix}: {error}") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path.name}: {error}. Set `encoding:` in the city file.") from None


def write_rows(rows: Iterable[Iterable[object]]) -> Path:
    path = scratch(".csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def _worksheet_rows(worksheet: Any) -> list[list[str]]:
    rows = [
        [_cell_text(cell) for cell in row] for row in worksheet.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards labels each of its rows
            row[left : left + 1] = rows[top][left : left + 1]
    return rows if any(map(any, rows)) else []


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:e}"
    if isinstance(cell, timedelta):
        seconds = round(cell.total_seconds())
        return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"
    if isinstance(cell, datetime | time):  # stored as floats, 06:15 can come back as 06:14:59.999
        moment = cell if isinstance(cell, datetime) else datetime.combine(date(2000, 1, 1), cell)
        text = str((moment + timedelta(milliseconds=500)).replace(microsecond=0))
        return text if isinstance(cell, datetime) else text[11:]
    return str(cell)


def _parquet(path: Path) -> Sheet:
    fields = [each for each in pq.read_schema(path) if not each.name.startswith("__index_level")]
    columns = []
    for i, each in enumerate(fields):
        name, zone = '"' + each.name.replace('"', '""') + '"', getattr(each.type, "tz", None)
        if zone and zone[0] in "+-":
            name = f"{name}::TIMESTAMP + INTERVAL {literal(zone.lstrip('+') + ':00')}"
        elif zone and zone != "UTC":
            name = f"timezone({literal(zone)}, {name})"
        elif pa.types.is_floating(each.type):
            name = rf"regexp_replace(nullif({name}, 'nan')::VARCHAR, '\.0$', '')"
        elif zone or not pa.types.is_timestamp(each.type):
            name = f"{name}::VARCHAR"
        columns.append(f"{name} AS c{i}")
    reader = (
        f"(SELECT {', '.join(columns)}, NULL::VARCHAR AS extra FROM read_parquet(",
        ", hive_partitioning=false))",
    )
    return Sheet(path.name, [each.name for each in fields], path, reader)


def _delimited(
    path: Path,
    label: str,
    wanted: Sequence[str],
    encoding: str | None,
    header: bool | None,
    worksheet: str | None = None,
) -> Sheet:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    if not encoding:
        with opener(path, "rb") as raw:
            encoding = _encoding(raw, label)
    plain = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    with opener(path, "rt", encoding="utf-8-sig" if plain else encoding) as file:
        lines = list(islice(file, HEAD_ROWS))
        delimiter = max("\t;|,", key=lambda each: _regularity(lines, each))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        parsed = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        rows = [row for row, _ in parsed]
        if not any(map(any, rows)):
            raise InputError(f"{label} is empty.")
        position, header = _find_header(rows, wanted, header)
        skipped = parsed[position][1] if header else parsed[position - 1][1] if position else 0
        width = max(len(row) for row in rows[position:]) if not header else len(rows[position])
        small = path.stat().st_size < SMALL_FILE
        in_place = plain and not small and opener is open and skipped == header
        text = path if in_place else scratch(".csv")
        if not in_place:
            with text.open("w", encoding="utf-8") as copy:
                copy.writelines(lines[skipped:])
                shutil.copyfileobj(file, copy)
    headers = rows[position] if header else [""] * width
    names = [name or str(i) for i, name in enumerate(headers, 1)]
    columns = dict.fromkeys([*(f"c{i}" for i in range(width)), "extra"], "VARCHAR")
    # DuckDB's parallel reader cannot pad short rows and also follow line breaks inside quotes.
    parallel = not small and len(rows) == len(lines)
    options = (
        f", auto_detect=false, header={in_place and header}, "
        f"delim={literal(delimiter)}, quote='\"', escape='\"', columns={columns}, "
        "hive_partitioning=false, "
        f"null_padding=true, strict_mode=false, parallel={parallel}, buffer_size=4194304)"
    )
    blank = tuple(i for i, name in enumerate(headers) if header and not name)
    cut = 0 if in_place else skipped
    return Sheet(
        label,
        names,
        text,
        ("read_csv(", options),
        text,
        delimiter,
        cut,
        worksheet,
        encoding,
        header,
        blank,
    )


def _encoding(raw: IO[bytes], label: str) -> str:
    start = raw.read(200_000)
    whole_lines = start if len(start) < 200_000 or b"\0" in start else start.rpartition(b"\n")[0]
    # Tables look messy to the library, which would then pass over valid UTF-8: reject nothing.
    matches = charset_normalizer.from_bytes(whole_lines, threshold=100)
    best = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if best is None:
        raise InputError(f"{label} is not text in a known encoding. Set `encoding:` if it is.")
    return "utf-8" if best.encoding == "ascii" else best.encoding


def _regularity(lines: list[str], delimiter: str) -> int:
    """How many rows this delimiter cuts into the same number of cells."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
    return max(widths.values(), default=0)


def cell_kind(cell: str) -> str:
    if fold(cell) in MISSING:
        return "blank"
    if re.fullmatch(r"[-+]?\d[\d,' \xa0]*(\.\d+)?([eE][-+]?\d+)?|\d{1,3}(\.\d{3})+", cell):
        return "number"
    day = re.split(r"[ T]\d\d?[:时時h]", cell)[0]
    if parse_date(day, True) or parse_date(day, False):
        return "date"
    return "clock" if parse_clock(cell) else "text"


def _find_header(
    rows: list[list[str]], wanted: Sequence[str], header: bool | None
) -> tuple[int, bool]:
    """The header's position and True, or the first data row's and False."""
    for position, row in enumerate(rows if wanted and header else ()):
        names = {header_key(name or str(i)) for i, name in enumerate(row, 1)}
        if sum(map(bool, row)) > 1 and names >= set(map(header_key, wanted)):
            return position, True
    filled = [i for i, row in enumerate(rows) if any(row)]
    kinds = {i: [cell_kind(cell) for cell in rows[i][:40]] for i in filled}
    width = Counter(map(len, kinds.values())).most_common(1)[0][0]
    full = [kinds[i] for i in reversed(filled) if len(kinds[i]) >= width]
    usual = [Counter(row[j] for row in full).most_common(1)[0][0] for j in range(width)]
    telling = [j for j in range(width) if usual[j] not in ("text", "blank")]

    def is_data(row: list[str]) -> bool:
        seen = [j for j in telling if j < len(row) and row[j] != "blank"]
        return 2 * len(seen) >= len(telling) > 0 and all(row[j] == usual[j] for j in seen)

    first = next((i for i in filled if is_data(kinds[i])), filled[-1] + 1)
    above = [i for i in filled if i < first and 2 * sum(map(bool, rows[i][:40])) > width]
    if header is False or (header is None and not above):
        return min(first, filled[-1]), False

    # A subtotal or an odd first row may stand between the header and the data.
    def unlike_data(i: int) -> tuple[int, int, int]:
        alike = sum(kinds[i][j] == usual[j] for j in telling if j < len(kinds[i]))
        return -alike, len({*rows[i]} - {""}), i

    return max(above, key=unlike_data, default=filled[0]), True
