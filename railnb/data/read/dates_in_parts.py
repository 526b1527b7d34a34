"""Dates that are spread over columns, or partly known only from the file's name."""

import re

from dateutil.parser import parserinfo

from railnb.data.cityfile import Table
from railnb.data.read.sheet import Sheet
from railnb.data.sql import literal
from railnb.errors import InputError

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_. 年년]?(0[1-9]|1[0-2])(?:[-_. 月월]?([0-2]\d|3[01]))?"
    r"|[-_.年년] ?(1[0-2]|[1-9])(?:[-_.月월] ?([0-3]?\d))?)?(?!\d)"
)
_YEAR_LAST = re.compile(r"(?<![\d.-])\d\d?([-.])\d\d?\1(?:19|20)\d\d(?!\d)")
_MONTHS = "|".join(name for names in parserinfo.MONTHS for name in names)
_MONTH_NAME = re.compile(
    rf"(?i)(?:(?<!\d)(\d\d?)[-_ ]?)?(?<![a-z])({_MONTHS})(?![a-z])(?:[-_ ]?(\d\d?)(?!\d))?"
)
PARTS_OF_A_DATE = ("year", "month", "day")


def date_in_name(sheet: Sheet, parts: int) -> list[str]:
    """The first `parts` of (year, month, day), from the worksheet's name or else the file's.

    Empty if neither name has them, or it has two that differ.
    """
    for name in (sheet.worksheet or "", sheet.path.name):
        dates = ([part.zfill(2) for part in found if part] for found in _IN_NAME.findall(name))
        if found := {tuple(each[:parts]) for each in dates if len(each) >= parts}:
            return list(found.pop()) if len(found) == 1 else []
        if 1 < parts <= 1 + len(rest := _month_and_day(name)) and (year := date_in_name(sheet, 1)):
            return [*year, *rest][:parts]
    return []


def _month_and_day(name: str) -> list[str]:
    """From `March`, `13Mar` or `Mar 13`, if the name has just one month."""
    if len(found := _MONTH_NAME.findall(name)) != 1:
        return []
    before, month, after = found[0]
    return [str(part).zfill(2) for part in (parserinfo().month(month), before or after) if part]


def unordered_date(sheet: Sheet) -> str:
    """A name's date such as 04-03-2024, whose order is settled like that of any other date."""
    found = [*_YEAR_LAST.finditer(f"{sheet.worksheet} {sheet.path.name}")]
    return found[0][0] if len(found) == 1 else ""


def date_cell(sheet: Sheet, table: Table, cell: dict[str, str]) -> str:
    """SQL for the date of a row whose time of day stands apart."""
    if "date" in cell:
        return with_year(cell["date"], sheet, table)
    if table.layout == "wide-dates":
        return "NULL"  # the headers have it
    if table.dated == "name" and "day" not in cell and (written := unordered_date(sheet)):
        return literal(written)
    columns = [
        rf"regexp_replace(trim({cell[r]}), '[年月日년월일]$', '')"
        for r in PARTS_OF_A_DATE
        if r in cell
    ]
    year, month, day = [*map(literal, _given(sheet, table, 3 - len(columns))), *columns]
    by_number, by_name = (
        f"{year} || '-' || {month} || '-' || {day}",
        f"concat_ws(' ', {day}, {month}, {year})",
    )
    return f"CASE WHEN try_cast({month} AS INT) > 0 THEN {by_number} ELSE {by_name} END"


def with_year(text: str, sheet: Sheet, table: Table) -> str:
    """SQL that completes 4/30 and 4月30日 with the year, and a bare 30 with the month too."""
    if not table.dated:
        return text
    (year,) = _given(sheet, table, 1)
    month = table.dated.split("-")[:2] if table.dated != "name" else date_in_name(sheet, 2)
    changes = {
        r"^(\d\d?)[月월] ?(\d\d?)[日일]?": rf"{year}-\1-\2",
        r"^(\d\d?)[-/.](\d\d?)\.?( .*)?$": rf"\1/\2/{year}\3",
        r"^(\d\d?[- ]\pL{3,}|\pL{3,}[- ]\d\d?)$": rf"\1 {year}",
    } | ({r"^(\d\d?)[日일]?$": rf"{'-'.join(month)}-\1"} if len(month) == 2 else {})
    text = f"trim({text})"
    for pattern, replacement in changes.items():
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)})"
    return text


def _given(sheet: Sheet, table: Table, parts: int) -> list[str]:
    stated = (table.dated or "").split("-")[:parts]
    given = date_in_name(sheet, parts) if table.dated == "name" and parts else stated
    if len(given) < parts:
        needed = ", ".join(PARTS_OF_A_DATE[:parts])
        raise InputError(
            f"{sheet.label}: `dated: {table.dated}` does not give one {needed}. Rename the file, "
            f"or write it out, as `dated: {'2024-03-04'[: 1 + 3 * parts]}`."
        )
    return given
