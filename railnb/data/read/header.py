"""Where a sheet's header is, among the titles above it and the data below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from railnb.data.read.spelling import (
    DATE_ORDERS,
    MISSING,
    fold,
    header_key,
    parse_clock,
    parse_date,
)

SEEN_COLUMNS = 40


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" for a column with no name
    rows: int  # 0, 1 or 2
    body: int  # the position of the first row below it


def cell_kind(cell: str) -> str:
    if fold(cell) in MISSING:
        return "blank"
    if re.fullmatch(r"[-+]?\d[\d,' \xa0]*(\.\d+)?([eE][-+]?\d+)?|\d{1,3}(\.\d{3})+", cell):
        return "number"
    day = re.split(r"[ T日午前後]\d\d?[:时時h]", cell)[0]
    if any(parse_date(day, order) for order in DATE_ORDERS):
        return "date"
    line = re.fullmatch(r"[Tt]\d\d?", cell)  # T1 is more often a tram than an hour
    return "clock" if parse_clock(cell) and not line else "text"


def find_header(rows: list[list[str]], wanted: Sequence[str], height: int | None) -> Header:
    """The first row with all `wanted` names, or else what stands above the data.

    `height` is the number of header rows, or None if that is to be found too.
    """
    for position, row in enumerate(rows if wanted and height == 1 else ()):
        names = {header_key(name or str(i)) for i, name in enumerate(row, 1)}
        if sum(map(bool, row)) > (len(wanted) > 1 or len(row) > 1) and names >= set(
            map(header_key, wanted)
        ):
            return Header(row, 1, position + 1)
    first, above = _above_the_data(rows)
    if height == 0 or (height is None and not above):
        return Header([""] * max(map(len, rows[first:])), 0, first)
    filled = [i for i, row in enumerate(rows) if any(row)]
    for low in sorted(above, reverse=True)[:1] if height != 1 else ():
        top = max((i for i in filled if i < low), default=None)
        if top is not None and (height == 2 or _belong_together(rows[top], rows[low])):
            return Header(_joined(rows[top], rows[low]), 2, low + 1)
    position = above[0] if above else filled[0]
    return Header(rows[position], 1, position + 1)


def _above_the_data(rows: list[list[str]]) -> tuple[int, list[int]]:
    """The first row of data, and the well-filled rows above it, the least like data first."""
    filled = [i for i, row in enumerate(rows) if any(row)]
    kinds = {i: [cell_kind(cell) for cell in rows[i][:SEEN_COLUMNS]] for i in filled}
    width = Counter(map(len, kinds.values())).most_common(1)[0][0]
    full = [kinds[i] for i in reversed(filled) if len(kinds[i]) >= width]
    usual = [Counter(row[j] for row in full).most_common(1)[0][0] for j in range(width)]
    telling = [j for j in range(width) if usual[j] not in ("text", "blank")]
    dated = usual.index("date") if "date" in usual else None

    def is_data(i: int) -> bool:
        row = kinds[i]
        seen = [j for j in telling if j < len(row) and row[j] != "blank"]
        alike = 2 * len(seen) >= len(telling) > 0 and all(row[j] == usual[j] for j in seen)
        return alike and dated in (None, *seen) and not _counts_up(rows[i])

    def unlike_data(i: int) -> tuple[int, int, int]:  # a subtotal may stand below the header
        alike = sum(kinds[i][j] == usual[j] for j in telling if j < len(kinds[i]))
        return -alike, len({*rows[i]} - {""}), i

    first = next(filter(is_data, filled), filled[-1] + 1)
    above = [i for i in filled if i < first and 2 * sum(map(bool, rows[i][:SEEN_COLUMNS])) >= width]
    above = [i for i in above if dated is None or kinds[i][dated : dated + 1] != ["date"]]
    above = [i for i in above if sum(map(bool, rows[i])) > 1 or width == 1]
    return min(first, filled[-1]), sorted(above, key=unlike_data, reverse=True)


def _counts_up(row: list[str]) -> bool:
    """Whether most cells are numbers that rise by one, as hours and days do in a header."""
    numbers = [int(cell) for cell in row if cell.isdecimal()]
    rising = sum(after == before + 1 for before, after in pairwise(numbers))
    return rising >= max(0.6 * len(row), 5)


def _belong_together(top: list[str], low: list[str]) -> bool:
    """The lower row needs the upper: it has no first name of its own, or repeats labels."""
    labels = [cell for cell in low if cell]
    if len({*top} - {""}) < 2 or len({*labels}) < 2:  # a title, or a row of units
        return False
    if any(cell_kind(cell) in ("number", "date") for cell in labels) and low[0]:  # a row of data
        return False
    return bool(top[0] and low[0] in ("", top[0])) or len({*labels}) <= (
        len(labels) + 3
    ) // 2 < len(labels)


def _joined(top: list[str], low: list[str]) -> list[str]:
    """The lower label; or `upper | lower` where it repeats. An upper one spans blanks after it."""
    names, group, seen = [], "", Counter(low)
    for upper, lower in zip_longest(top, low, fillvalue=""):
        group = upper or group
        names.append(f"{group} | {lower}" if lower and seen[lower] > 1 else lower or upper)
    return names
