"""One file or worksheet, opened as columns c0, c1, ... that DuckDB can query."""

import csv
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from railnb.data.read.spelling import header_key
from railnb.data.sql import Connection, file_literal, interruptible
from railnb.errors import InputError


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
    header_rows: int = 1
    blank_headers: tuple[int, ...] = ()  # such columns are named by their position, from 1
    typed: tuple[str, ...] = ()  # the columns that were stored as numbers
    titles: int = 0  # lines that are neither header nor body
    lines: int | None = None  # in the body, as counted apart from DuckDB
    path: Path = Path()  # the user's file; `file` may be a copy

    def sql(self, *others: Sheet) -> str:
        """Its columns, `extra` (a cell past the last header) and `file_index`; with like sheets."""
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

    def empty_lines(self) -> int:
        with self.file.open("rb") as lines:
            return sum(not line.strip() for line in lines)

    def sample(self, rows: int) -> pd.DataFrame:
        """About so many of its first and last rows, in their order, as trimmed text."""
        cells = ", ".join(f"coalesce(trim(c{i}::VARCHAR), '')" for i in range(len(self.names)))

        def read(connection: Connection) -> list[pd.DataFrame]:
            connection.execute("SET preserve_insertion_order = true")
            size = self.lines or len(connection.sql(f"FROM {self.sql()}"))
            query = f"SELECT {cells} FROM {self.sql()} LIMIT {rows // 2} OFFSET"
            starts = (0, max(rows // 2, size - rows // 2))
            return [connection.sql(f"{query} {start}").df().astype(str) for start in starts]

        return pd.concat(interruptible(read), ignore_index=True).set_axis(self.names, axis=1)
