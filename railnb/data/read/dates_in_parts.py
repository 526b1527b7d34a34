"""Dates that are spread over columns, or partly known only from the file's name."""

import re

from railnb.data.cityfile import Table
from railnb.data.read.sheet import Sheet
from railnb.data.sql import literal
from railnb.errors import InputError

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_. 年년]?(0[1-9]|1[0-2])(?:[-_. 月월]?([0-2]\d|3[01]))?"
    r"|[-_.年년] ?(1[0-2]|[1-9])(?:[-_.月월] ?([0-3]?\d))?)?(?!\d)"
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
    return []


def date_cell(sheet: Sheet, table: Table, cell: dict[str, str]) -> str:
    """SQL for the date of a row whose time of day stands apart."""
    if "date" in cell:
        return with_year(cell["date"], sheet, table)
    if table.layout == "wide-dates":
        return "NULL"  # the headers have it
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
