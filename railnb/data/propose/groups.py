"""Which sheets make one table, and how the city file names them."""

import os
import re
from glob import escape, has_magic
from pathlib import Path

from railnb.data.propose.column import kind_of, senses, side_of
from railnb.data.read.files import find_files, is_listed
from railnb.data.read.sheet import Sheet
from railnb.data.read.spelling import header_key


def side_in_name(sheet: Sheet) -> str | None:
    """By the worksheet, the file or its folder."""
    names = (sheet.worksheet or "", sheet.path.stem, sheet.path.parent.name)
    return next(filter(None, map(side_of, names)), None)


def tables_of(sheets: list[Sheet], by_name: bool = False) -> list[list[Sheet]]:
    """Sheets with the same columns are one table, unless their names give two directions."""
    groups: dict[tuple[object, ...], list[Sheet]] = {}
    for sheet in sheets:
        headers = frozenset(header_key(name) for name in sheet.names if kind_of(name) != "date")
        sided = any(senses(name) & {"direction", "in", "out", "origin"} for name in sheet.names)
        family = by_name and re.sub(r"\d", "", f"{sheet.path} {sheet.worksheet}")
        key = (headers, sheet.header_rows, sided or side_in_name(sheet) == "out", family)
        groups.setdefault(key, []).append(sheet)
    return list(groups.values())


def file_names(sheets: list[Sheet], given: list[str], folder: Path) -> list[str]:
    """Patterns where they match just this table's files, so that tomorrow's file is read too."""
    paths, names = list(dict.fromkeys(sheet.path for sheet in sheets)), []
    patterns = [Path(name) for name in given if has_magic(name) and not Path(name).is_file()]
    numbered = [path.with_name(_any_number(escape(path.name))) for path in paths]
    for pattern in dict.fromkeys(patterns + [p for p in numbered if not has_magic(str(p.parent))]):
        found = set(find_files([str(pattern)], Path()))
        if found <= set(paths) and (patterns or len(found) > 1):
            names.append(pattern)
            paths = [path for path in paths if path not in found]
    return [_relative(path.expanduser(), folder) for path in names + paths]


def sheets_beside(own: list[Sheet], every: list[Sheet]) -> list[Sheet]:
    """The other worksheets of these sheets' workbooks."""
    paths, names = {sheet.path for sheet in own}, {sheet.worksheet for sheet in own}
    return [sheet for sheet in every if sheet.path in paths and sheet.worksheet not in names]


def sheet_names(own: list[Sheet], others: list[Sheet]) -> list[str]:
    """Patterns where they match several of these worksheets and none of the others."""
    mine, theirs = (dict.fromkeys(s.worksheet or "" for s in sheets) for sheets in (own, others))
    names = []
    for name in mine:
        pattern = [_any_number(name)]
        several = sum(is_listed(each, pattern) for each in mine) > 1
        names += pattern if several and not any(is_listed(t, pattern) for t in theirs) else [name]
    return list(dict.fromkeys(names))


def _any_number(name: str) -> str:
    return re.sub(r"\d[-_\d]*", "[0-9]*", name)


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder)).as_posix()
    except ValueError:  # on Windows, another drive
        return path.absolute().as_posix()
