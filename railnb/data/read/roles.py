"""Any table of a city file as one long SQL relation, with a column per role."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb

from railnb.data.cityfile import RECORD_LAYOUTS, CityFile, Table
from railnb.data.counts import NETWORK
from railnb.data.read import spelling
from railnb.data.read.files import Sheet, cell_kind, find_files
from railnb.data.read.layouts import open_table
from railnb.data.read.times import with_time
from railnb.data.sql import Connection, Result, interruptible, literal, one_of
from railnb.errors import InputError

NO_CARD = ("", "-", "NaN", "nan", "NULL", "null", "N/A", "n/a")
# What stops a run. Each is a value of the column `rule`, beside the rules that only drop a row.
FAULTS = {
    "!time": "is not a date and time. Correct it, or leave such rows out with `drop:`",
    "!direction": "is not a known direction. List it under `directions:` or `drop:`",
    "!extra": "stands beyond the last header. Is a separator inside a cell not quoted?",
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
    thorough: bool = False

    @classmethod
    def open(cls, city: CityFile, table: Table, folder: Path) -> "Rows":
        return cls(city, *open_table(table, find_files(table.files, folder)))

    @property
    def label(self) -> str:
        more = len(self.sheets) - 1
        return self.sheets[0].label + (f" (and {more} more)" if more else "")

    def read(self, reader: Callable[["Rows", Connection], Result]) -> Result:
        """Run a reader. If it meets a time unlike the first ones, run it again for any spelling."""
        try:
            return interruptible(partial(reader, self))
        except Fault as fault:
            if fault.rule != "!time" or self.thorough:
                raise
            return replace(self, thorough=True).read(reader)
        except duckdb.InvalidInputException as error:
            cause = " ".join(line for line in str(error).splitlines()[:4] if "Original" not in line)
            raise InputError(f"{self.label} cannot be read: {cause}") from None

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
        table, columns = self.table, self.table.columns
        alike: dict[tuple[str, ...], list[Sheet]] = {}
        for sheet in self.sheets:  # one scan for many files takes far less memory than one each
            alike.setdefault((*sheet.reader, *sheet.names), []).append(sheet)
        scans = (
            f"{self._select(first)} FROM {first.sql(*rest)}" for first, *rest in alike.values()
        )
        source = f"({' UNION ALL '.join(scans)})"
        split = table.layout in ("wide-dates", "wide-times") or bool(
            columns.date and (columns.time or columns.hour)
        )
        parse = partial(
            with_time,
            connection,
            label=self.label,
            split=split,
            day_first=table.day_first,
            timezone=self.city.timezone,
            thorough=self.thorough,
        )
        source, at = parse(source, "time"), "time_at"
        if table.next_day_before:
            early = f"hour(time_at) * 60 + minute(time_at) < {table.next_day_before}"
            at = (
                f"time_at + to_days(({early} AND NOT regexp_matches(time::VARCHAR, "
                "'^2[4-9]\\b'))::INT)"
            )
        text = "concat_ws(' | ', date, time)" if split else "time::VARCHAR"
        left, bad_exit = "NULL::TIMESTAMP", "false"
        if exits and columns.exit_time:
            source, left = parse(source, "exit_time"), "exit_time_at"
            left += f" + to_days((exit_time_at < {at})::INT)" if split else ""
            bad_exit = (
                f"CASE WHEN {left} IS NULL THEN NOT "
                f"{one_of('exit_time::VARCHAR', spelling.MISSING)} END"
            )
        totals = literal(rf"(^|\| )({'|'.join(spelling.TOTALS)})($|[ :：])")
        headers = [name for role, name in columns.named().items() if role in ("time", "date")]
        return f"""(
            SELECT * EXCLUDE (time, exit_time), {at} AS time, {left} AS exit_time, CASE
                WHEN filtered THEN 'filtered by keep or drop'
                WHEN time_at IS NULL THEN CASE
                    WHEN regexp_matches(lower(trim({text})), {totals}) THEN 'total row'
                    WHEN {one_of("time::VARCHAR", headers)} THEN 'repeated header'
                    WHEN lone THEN 'empty row or note'
                    WHEN {one_of("station", spelling.TOTALS)} THEN 'total row'
                    WHEN {one_of("time::VARCHAR", spelling.MISSING)} THEN 'no time'
                    WHEN {split} AND coalesce(trim(date::VARCHAR), '') = '' THEN 'no time'
                    ELSE '!time' END
                WHEN {bad_exit} THEN '!time'
                WHEN trim(extra) <> '' THEN '!extra'
                WHEN CASE WHEN contains(card, '+') THEN regexp_matches(card, '\\d[eE]\\+\\d') END
                    THEN '!card'
                END AS rule,
                CASE WHEN rule IS NULL THEN NULL WHEN rule = '!extra' THEN extra
                    WHEN rule = '!card' THEN card WHEN rule <> '!time' THEN NULL
                    WHEN time_at IS NULL THEN {text} ELSE exit_time::VARCHAR END AS culprit
            FROM {source})"""

    def station(self, column: str) -> str:
        """A station's name after `station_pattern` and `aliases`; NULL if it has none."""
        name = f"trim({column})"
        # railnb writes an apostrophe before a name that a spreadsheet would run as a formula.
        name = (
            f"CASE WHEN {column}[:2] IN ('''=', '''+', '''-', '''@') THEN trim({column}[2:]) "
            f"ELSE {name} END"
        )
        if self.table.station_pattern:
            name = f"regexp_extract({name}, {literal(self.table.station_pattern.pattern)}, 1)"
        cases = " ".join(
            f"WHEN {literal(a)} THEN {literal(b)}" for a, b in self.city.aliases.items()
        )
        return f"CASE {name} WHEN '' THEN NULL WHEN '-' THEN NULL {cases} ELSE {name} END"

    def named(self, relation: str) -> str:
        """`relation` with stations and directions as railnb spells them, and their rules."""
        codes = spelling.DIRECTION_WORDS | {k: tuple(v) for k, v in self.table.directions.items()}
        fixed = "" if self.table.columns.direction else "WHEN true THEN direction"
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

    def _select(self, sheet: Sheet) -> str:
        table = self.table
        cell = {role: sheet.column(name) for role, name in table.columns.named().items()}
        when = cell.get("time") or cell.get("date", "NULL")
        if "hour" in cell:
            when = cell["hour"]
            if "minute" in cell:
                when = (
                    rf"regexp_extract({when}, '\d+') || ':' || lpad(trim({cell['minute']}), 2, '0')"
                )

        def matches(filters: dict[str, list[str]]) -> list[str]:
            return [one_of(f"{sheet.column(name)}::VARCHAR", vs) for name, vs in filters.items()]

        by_name = sorted(range(len(sheet.names)), key=lambda i: spelling.fold(sheet.names[i]))
        roles = dict.fromkeys(
            ("date", "count", "card", "destination", "exit_time"), "NULL::VARCHAR"
        )
        roles |= {role: cell[role] for role in roles if role in cell} | {
            "time": when,
            "station": cell.get("station") or cell.get("origin") or literal(NETWORK),
            "direction": cell.get("direction", literal(table.direction)),
            "part": f"concat_ws('|', '', {', '.join(map(sheet.column, table.parts)) or 'NULL'})",
            "filtered": " OR ".join(
                ["false", *matches(table.drop), *(f"NOT {m}" for m in matches(table.keep))]
            ),
            "shared": " OR ".join(["false", *matches(table.shared_cards)]),
            "lone": " + ".join(f"(coalesce(c{i}::VARCHAR, '') <> '')::INT" for i in by_name[:40])
            + " <= 1",
            "extra": "extra",
        }
        if table.layout in RECORD_LAYOUTS:
            roles["card"] = f"CASE WHEN {roles['card']} NOT IN {NO_CARD} THEN {roles['card']} END"
            whole_row = f"hash({', '.join(f'c{i}' for i in by_name)})"
            roles["fingerprint"] = f"CASE WHEN {roles['card']} IS NOT NULL THEN {whole_row} END"
            roles["lone"] = (
                " AND ".join(f"{c} IS NULL" for c in cell.values() if c != "c0") or "true"
            )
        if spread := self._spread(sheet, cell):
            role, labels = spread
            roles[role] = f"unnest([{', '.join(map(literal, labels.values()))}])"
            roles["count"] = f"unnest([{', '.join(labels)}])"
        return f"SELECT {', '.join(f'{sql} AS {role}' for role, sql in roles.items())}"

    def _spread(self, sheet: Sheet, cell: dict[str, str]) -> tuple[str, dict[str, str]] | None:
        """For counts spread over columns: the role that the headers play, and each column's."""
        if sides := {
            cell[r]: side for r, side in (("entries", "in"), ("exits", "out")) if r in cell
        }:
            return "direction", sides
        if not self.table.layout.startswith("wide-"):
            return None
        role = self.table.layout.removeprefix("wide-")[:-1]
        taken = {sheet.column(name) for name in self.table.headers()}
        skipped = {spelling.fold(name) for name in (*self.table.ignore, *spelling.TOTALS)}
        labels = {
            f"c{i}": name
            for i, name in enumerate(sheet.names)
            if f"c{i}" not in taken
            and spelling.fold(name) not in skipped
            and i not in sheet.blank_headers
        }
        for name in labels.values() if role != "station" else ():
            if not re.search(r"\d", name) or cell_kind(name) == "text":
                raise InputError(
                    f"{sheet.label}: column '{name}' is not a {role}. List it in `ignore:`."
                )
        if not labels:
            raise InputError(f"{sheet.label} has no columns of counts.")
        return role, labels
