"""Text with separators, as a sheet whose every line is accounted for."""

import codecs
import csv
import gzip
import shutil
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np

from railnb.data.read.header import find_header
from railnb.data.read.sheet import Sheet
from railnb.data.sql import literal
from railnb.errors import InputError
from railnb.resources import scratch

HEAD_LINES = 200
SMALL_FILE = 8_000_000
NOT_QUOTE_OR_NEWLINE = bytes(set(range(256)) - set(b'"\n'))


def open_delimited(
    path: Path, label: str, wanted: Sequence[str], encoding: str | None, height: int | None
) -> Sheet:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    if not encoding:
        with opener(path, "rb") as raw:
            encoding = _encoding(raw, label)
    utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    with opener(path, "rt", encoding=encoding) as file:
        lines = [line.removeprefix("\ufeff") for line in islice(file, HEAD_LINES)]
        delimiter, rows, ends = _parse_head(lines, label)
        header = find_header(rows, wanted, height)
        above = ends[header.body]
        # DuckDB reads a large, plain file where it lies. Any other is copied as UTF-8.
        large = path.stat().st_size >= SMALL_FILE
        in_place = large and utf8 and opener is open and above == header.rows < 2
        text = path if in_place else _copy(lines[above:], file)
    skipped = 0 if in_place else above
    records, broken = _count_records(text, delimiter, len(header.names), label, skipped)
    reader = _read_csv(
        delimiter, len(header.names), in_place and header.rows > 0, large and not broken
    )
    return Sheet(
        label,
        [name or str(i) for i, name in enumerate(header.names, 1)],
        text,
        reader,
        text=text,
        delimiter=delimiter,
        skipped=skipped,
        encoding=encoding,
        header_rows=header.rows,
        blank_headers=tuple(i for i, name in enumerate(header.names) if header.rows and not name),
        titles=header.body - header.rows,
        lines=records - header.rows * in_place,
    )


def _encoding(raw: IO[bytes], label: str) -> str:
    found = chardet.detect(
        raw.read(200_000), encoding_era=chardet.EncodingEra.MODERN_WEB, compat_names=False
    )
    if not found["encoding"]:
        raise InputError(f"{label} is not text in a known encoding. Set `encoding:` if it is.")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _parse_head(lines: list[str], label: str) -> tuple[str, list[list[str]], list[int]]:
    """The separator, the rows, and how many lines stand above each row."""

    def regularity(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    delimiter = max("\t;|,", key=regularity)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    if not any(map(any, rows)):
        raise InputError(f"{label} is empty.")
    return delimiter, rows, ends


def _copy(head: list[str], rest: IO[str]) -> Path:
    path = scratch(".csv")
    with path.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(head)
        shutil.copyfileobj(rest, copy)
    return path


def _count_records(
    path: Path, delimiter: str, width: int, label: str, skipped: int
) -> tuple[int, bool]:
    """How many records the text has, and whether one of them spans lines."""
    lines = 0
    with path.open("rb") as file:
        while block := file.read(1 << 17) + file.readline():
            breaks = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))  # for speed
            lines += int(breaks) + (not block.endswith(b"\n"))
            if b'"' in block and b'"' in block.translate(None, NOT_QUOTE_OR_NEWLINE).replace(
                b'""', b""
            ):
                return _follow_quotes(path, delimiter, width, label, skipped)
    return lines, False


def _follow_quotes(
    path: Path, delimiter: str, width: int, label: str, skipped: int
) -> tuple[int, bool]:
    """A quoted cell may hold line breaks. One that swallows a whole row has a stray quote."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        reader, records, end = csv.reader(file, delimiter=delimiter, skipinitialspace=True), 0, 0
        try:
            for row in reader:
                if "\n" in "".join(row) and _swallows_rows(row, delimiter, width):
                    break
                records, end = records + 1, reader.line_num
            else:
                return records, records < end
        except csv.Error:  # the cell grew past any real one's length
            pass
    raise InputError(
        f'{label}, line {skipped + end + 1}: a quote (") opens a cell and does not close it, '
        "so the rows below would be lost. Remove that quote."
    )


def _swallows_rows(row: list[str], delimiter: str, width: int) -> bool:
    """Whether a row with line breaks is cut short, or its lines are rows by themselves."""
    inside = (line for cell in row for line in cell.split("\n")[1:])
    lines = delimiter.join(row).split("\n")
    return (
        len(row) < width
        or any(line.count(delimiter) >= width - 1 for line in inside)
        or all(line.count(delimiter) == width - 1 for line in lines)
    )


def _read_csv(delimiter: str, width: int, header: bool, parallel: bool) -> tuple[str, str]:
    """DuckDB's parallel reader cannot pad short rows and also follow line breaks inside quotes."""
    columns = dict.fromkeys([*(f"c{i}" for i in range(width)), "extra"], "VARCHAR")
    return "read_csv(", (
        f", auto_detect=false, header={header}, delim={literal(delimiter)}, quote='\"', "
        f"escape='\"', columns={columns}, hive_partitioning=false, null_padding=true, "
        f"strict_mode=false, parallel={parallel}, buffer_size=4194304)"
    )
