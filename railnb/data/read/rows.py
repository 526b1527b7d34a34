"""Any table of a city file as one long SQL relation, with a column per role."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from railnb.data.cityfile import CityFile, Table
from railnb.data.read import spelling
from railnb.data.read.files import find_files
from railnb.data.read.layouts import open_table
from railnb.data.read.roles import is_split, select_roles
from railnb.data.read.sheet import Sheet
from railnb.data.read.times import with_time
from railnb.data.sql import (
    Connection,
    copy_to_scratch,
    file_literal,
    interruptible,
    literal,
    one_of,
    trimmed,
)
from railnb.errors import InputError

DUPLICATE, NOTE = "duplicate row", "empty row or note"
CARD = trimmed("card")
ROW_KEY = f"hash(file, {CARD}, time_at, station, direction, destination)"
SPOOLED = f"""time, time_at, exit_time, station, destination, direction, count, {CARD} AS card,
    fingerprint, file, rule, CASE WHEN rule[1] = '!' THEN culprit END AS culprit,
    CASE WHEN shared THEN 'shared card'
        WHEN coalesce({CARD}, '') = '' THEN 'no card' END AS nobody"""
# What stops a run. Each is a value of the column `rule`, beside the rules that only drop a row.
FAULTS = {
    "!time": "is not a date and time. Correct it, or leave such rows out with `drop:`",
    "!direction": "is not a known direction. List it under `directions:` or `drop:`",
    "!extra": "stands beyond the last header. Is a separator inside a cell not quoted?",
    "!count": "is not a number of passengers",
    "!card": "is a card id that a spreadsheet has rounded. Export the ids as text",
}


class Fault(InputError):
    def __init__(self, message: str, rule: str) -> None:
        super().__init__(message)
        self.rule = rule


@dataclass(frozen=True)
class Rows:
    city: CityFile
    table: Table
    sheets: list[Sheet]
    first_file: int = 0
    copies: Path | None = None  # the keys of the rows that another file also holds
    thorough: bool = False
    spool: Path | None = None  # the timed records, if they are to be read more than once

    @classmethod
    def open(cls, city: CityFile, table: Table, folder: Path) -> Rows:
        return cls(city, *open_table(table, find_files(table.files, folder), city.timezone))

    @property
    def label(self) -> str:
        more = len(self.sheets) - 1
        return self.sheets[0].label + (f" (and {more} more)" if more else "")

    def read[Result](self, reader: Callable[[Rows, Connection], Result]) -> Result:
        """Run a reader. If it meets a time unlike the first ones, run it again for any spelling."""
        try:
            return interruptible(lambda connection: reader(self, self.equip(connection)))
        except Fault as fault:
            if fault.rule != "!time" or self.thorough:
                raise
            return replace(self, thorough=True).read(reader)
        except duckdb.InvalidInputException as error:
            cause = " ".join(line for line in str(error).splitlines()[:4] if "Original" not in line)
            raise InputError(f"{self.label} cannot be read: {cause}") from None

    def spooled(self) -> Rows:
        """These records, parsed once and kept for every later reading."""

        def write(rows: Rows, connection: Connection) -> Path:
            timed = rows.timed(connection, exits=True)
            path = copy_to_scratch(connection, f"SELECT {SPOOLED} FROM {timed}")
            rows.check(connection, file_literal(path))
            return path

        return self if self.spool else replace(self, spool=self.read(write))

    def equip(self, connection: Connection) -> Connection:
        """Give SQL the station pattern, run by Python: DuckDB's own `\\w` knows only ASCII."""
        if pattern := self.table.station_pattern:
            group = partial(_first_groups, pattern)
            connection.create_function("station_group", group, ["VARCHAR"], "VARCHAR", type="arrow")  # type: ignore[call-overload]
        return connection

    def fail(self, value: str, cause: str, rule: str = "") -> Fault:
        for cell in (value, *value.split(" | ")):
            for sheet in self.sheets:
                if (place := sheet.place(cell)) != sheet.label:
                    return Fault(f"{place}: '{value}' {cause}.", rule)
        return Fault(f"{self.label}: '{value}' {cause}.", rule)

    def check(self, connection: Connection, relation: str) -> None:
        faults = (
            f"SELECT rule, min(culprit) FROM {relation} WHERE rule[1] = '!' GROUP BY 1 ORDER BY 1"
        )
        if found := connection.sql(faults).fetchall():
            rule, value = found[0]
            raise self.fail(value, FAULTS[rule], rule)

    def timed(self, connection: Connection, exits: bool = False) -> str:
        """The rows with timestamps, and `rule` and `culprit` for those that cannot be used."""
        if self.spool:
            return f"(FROM {file_literal(self.spool)})"
        exits = exits and bool(self.table.columns.exit_time)
        source = self._scan()
        for column in ("time", "exit_time")[: 1 + exits]:
            source = with_time(
                connection,
                source,
                column,
                self.table,
                self.label,
                self.city.timezone,
                self.thorough,
            )
        copied = f"{ROW_KEY} IN (FROM {literal(self.copies)})" if self.copies else "false"
        source = f"(SELECT *, {copied} AS copied FROM {source})"
        at, left = self._entry_time(), "exit_time_at" if exits else "NULL::TIMESTAMP"
        if exits and is_split(self.table):
            left += f" + to_days((exit_time_at < {at})::INT)"
        times = f"* EXCLUDE (time, exit_time), {at} AS time, {left} AS exit_time"
        return f"(SELECT {times}, {self._rules(exits)} FROM {source})"

    def _scan(self) -> str:
        """Every sheet's rows by role. `file` is the sheet's number in the city."""
        alike: dict[tuple[str, ...], dict[int, Sheet]] = {}
        for number, sheet in enumerate(self.sheets, self.first_file):
            # One scan for many files takes far less memory than one each.
            alike.setdefault((select_roles(sheet, self.table), *sheet.reader), {})[number] = sheet
        scans = [
            f"SELECT {roles}, {list(sheets)}[file_index::INT + 1] AS file "
            f"FROM {Sheet.sql(*sheets.values())}"
            for (roles, *_), sheets in alike.items()
        ]
        return f"({' UNION ALL '.join(scans)})"

    def _entry_time(self) -> str:
        if not self.table.next_day_before:
            return "time_at"
        early = f"hour(time_at) * 60 + minute(time_at) < {self.table.next_day_before}"
        past_24 = r"regexp_matches(time::VARCHAR, '^2[4-9]\b')"
        return f"time_at + to_days(({early} AND NOT {past_24})::INT)"

    def _rules(self, exits: bool) -> str:
        split, columns = is_split(self.table), self.table.columns.named()
        text = "concat_ws(' | ', date, time)" if split else "time::VARCHAR"
        totals = literal(rf"(^|\| )({'|'.join(spelling.TOTALS)})($|[ :：])")
        headers = [columns[role] for role in ("time", "date", "hour", "station") if role in columns]
        repeats = " OR ".join(one_of(f"{c}::VARCHAR", headers) for c in ("time", "date", "station"))
        no_exit = one_of("exit_time::VARCHAR", spelling.MISSING)
        bad_exit = f"CASE WHEN exit_time_at IS NULL THEN NOT {no_exit} END" if exits else "false"
        return f"""CASE
                WHEN filtered THEN 'filtered by keep or drop'
                WHEN time_at IS NULL THEN CASE
                    WHEN regexp_matches(lower(trim({text})), {totals}) THEN 'total row'
                    WHEN {repeats} THEN 'repeated header'
                    WHEN lone THEN {literal(NOTE)}
                    WHEN {one_of("station", spelling.TOTALS)} THEN 'total row'
                    WHEN {one_of("time::VARCHAR", spelling.MISSING)} THEN 'no time'
                    WHEN {split} AND coalesce(trim(date::VARCHAR), '') = '' THEN 'no time'
                    ELSE '!time' END
                WHEN {bad_exit} THEN '!time'
                WHEN trim(extra) <> '' THEN '!extra'
                WHEN CASE WHEN contains(card, '+') THEN regexp_matches(card, '\\d[eE]\\+\\d') END
                    THEN '!card'
                WHEN copied THEN {literal(DUPLICATE)}
                END AS rule,
            CASE WHEN rule IS NULL THEN NULL WHEN rule = '!extra' THEN extra
                WHEN rule = '!card' THEN card WHEN rule <> '!time' THEN NULL
                WHEN time_at IS NULL THEN {text} ELSE exit_time::VARCHAR END AS culprit"""

    def unread_lines(self, rows_read: int) -> int:
        """Titles and empty lines, which no scan returns. Any other difference is a loss."""
        titles = sum(sheet.titles for sheet in self.sheets)
        lines = [sheet.lines for sheet in self.sheets if sheet.lines is not None]
        if len(lines) < len(self.sheets) or sum(lines) <= rows_read:
            return titles
        empty = sum(sheet.empty_lines() for sheet in self.sheets)
        if sum(lines) > rows_read + empty:
            raise InputError(
                f"{self.label} has {sum(lines) - empty:,} rows, but only {rows_read:,} could be "
                "told apart. Look for a stray quote."
            )
        return titles + sum(lines) - rows_read

    def station(self, column: str) -> str:
        """A station's name after `station_pattern` and `aliases`; NULL if it has none."""
        name = f"trim({column})"
        # railnb writes an apostrophe before a name that a spreadsheet would run as a formula.
        name = (
            f"CASE WHEN {column}[:2] IN ('''=', '''+', '''-', '''@') THEN trim({column}[2:]) "
            f"ELSE {name} END"
        )
        if self.table.station_pattern:
            name = f"station_group({name})"
        cases = " ".join(
            f"WHEN {literal(a)} THEN {literal(b)}" for a, b in self.city.aliases.items()
        )
        return f"CASE {name} WHEN '' THEN NULL WHEN '-' THEN NULL {cases} ELSE {name} END"

    def named(self, relation: str) -> str:
        """`relation` with stations and directions as railnb spells them, and their rules."""
        codes = spelling.DIRECTION_WORDS | {k: tuple(v) for k, v in self.table.directions.items()}
        fixed = (
            ""
            if self.table.columns.direction or self.table.directions_in_headers
            else "WHEN true THEN direction"
        )
        if self.table.directions == {"in": ["*"]}:
            fixed = "WHEN true THEN 'in'"
        tests = {side: one_of("direction", values) for side, values in codes.items()}
        rest = next((literal(side) for side, values in codes.items() if values == ("*",)), "NULL")
        return f"""(
            SELECT * EXCLUDE (rule, culprit, station, direction, side, name),
                station AS spelt, name AS station, side AS direction,
                coalesce(rule, CASE
                    WHEN {one_of("station", spelling.TOTALS)} THEN 'total row'
                    WHEN side IS NULL AND {one_of("direction", spelling.TOTALS)} THEN 'total row'
                    WHEN name IS NULL THEN 'no station'
                    WHEN side IS NULL THEN '!direction' END) AS rule,
                coalesce(culprit, direction, '') AS culprit
            FROM (SELECT *, {self.station("station")} AS name, CASE {fixed}
                WHEN {tests["in"]} THEN 'in' WHEN {tests["out"]} THEN 'out' ELSE {rest} END AS side
                FROM {relation}))"""


def _first_groups(pattern: re.Pattern[str], names: pa.ChunkedArray) -> pa.Array:
    coded = names.combine_chunks().dictionary_encode()
    found = (pattern.search(unicodedata.normalize("NFC", n)) for n in coded.dictionary.to_pylist())
    return pa.array([match and match[1] or "" for match in found], pa.string()).take(coded.indices)
