"""Group an export's sheets into tables, and write the commented city file."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from railnb.data.cityfile import FORMAT, QUESTION
from railnb.data.propose import when
from railnb.data.propose.column import Column, kind_of, side_of
from railnb.data.propose.counts import describe_counts
from railnb.data.propose.guess import WHEN, Guess
from railnb.data.propose.records import are_records, describe_records
from railnb.data.read import spelling
from railnb.data.read.files import Sheet, find_files, open_sheets
from railnb.data.sql import Connection, interruptible
from railnb.errors import InputError, listed

Group = list[tuple[Path, Sheet]]
SAMPLE_CELLS = 1_000_000
SAMPLED_SHEETS = 4
OPTIONAL_KEYS = """\
# country: CN                # public holidays, by ISO code; without it only weekends are days off
# timezone: Asia/Shanghai    # converts times that carry a UTC offset
# slot: 15min                # card records default to 15min, counts to their own slots
# service: {start: "06:00", end: "01:00"}  # default: every hour that has data
# absent: zero               # if the export leaves out slots with no passengers
# aliases: {"Old name": "New name"}
# calendar: {workdays: [2024-02-04], holidays: {2024-02-09: "New Year's Eve"}}"""


def init(files: Sequence[str | Path], output: str | Path) -> list[str]:
    """Propose a city file for an export.

    Parameters
    ----------
    files : list of str or path
        Files or patterns.
    output : path
        The city file to write. An existing one is never overwritten.

    Returns
    -------
    list of str
        The lines left to fill in.

    Examples
    --------
    >>> counts = railnb.load("beijing-sim", slot="1h").counts.to_frame()
    >>> counts.rename(columns={"count": "riders"}).to_csv("export.csv", index=False)
    >>> railnb.init(["export.csv"], "city.yml")
    []
    """
    output = Path(output)
    if output.exists():
        raise InputError(
            f"{output} already exists, and init never overwrites. Choose another name."
        )
    tables, skipped = [], []
    for group in _groups(find_files(listed(files), Path())):
        try:
            tables.append((_guess([sheet for _, sheet in group]), group))
        except InputError as error:
            if group[0][1].worksheet is None:
                raise
            skipped.append(error)  # a workbook often has a sheet of notes
    if not tables:
        raise skipped[0]
    _settle_directions(tables)
    lines = [f"format: {FORMAT}", f"name: {_yaml(output.stem)}", OPTIONAL_KEYS]
    if any(_in_utc(found) for found, _ in tables):
        lines.append(f"timezone: {QUESTION}  # the times are in UTC: which zone is the city in?")
    if any(_omits_zeros(found) for found, _ in tables):
        lines.append("absent: zero  # the export has small counts but no zeros")
    lines += [_comment(f"Left out: {error}") for error in skipped] + ["tables:"]
    for found, group in tables:
        lines += _table(found, group, output.resolve().parent)
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("x", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")
    return [line.strip() for line in lines if QUESTION in line]


def _groups(paths: list[Path]) -> list[Group]:
    """Sheets are one table if their headers match and their names differ only in digits."""
    groups: dict[tuple[Any, ...], Group] = {}
    for path in paths:
        for sheet in open_sheets(path):
            headers = frozenset(spelling.fold(n) for n in sheet.names if kind_of(n) != "date")
            family = re.sub(r"[\d_\W]+", "", path.stem)
            key = (headers, family, sheet.worksheet, sheet.header, sheet.encoding)
            groups.setdefault(key, []).append((path, sheet))
    return list(groups.values())


def _guess(sheets: list[Sheet]) -> Guess:
    found = Guess(sheets[0].label, _sample(sheets))
    when.find_time(found)
    if not found.layout and are_records(found):
        describe_records(found)
    elif found.layout != "outline":
        describe_counts(found)
        when.settle_small_hours(found)
    when.settle_day_first(found, sheets)
    return found


def _sample(sheets: list[Sheet]) -> list[Column]:
    """The first and last rows of a few sheets, in their order."""
    first, frames = sheets[0], []
    alike = [sheet for sheet in sheets if sheet.names == first.names][:SAMPLED_SHEETS]
    half = SAMPLE_CELLS // len(first.names) // len(alike) // 2
    cells = ", ".join(f"coalesce(trim(c{i}::VARCHAR), '')" for i in range(len(first.names)))

    def read(connection: Connection) -> None:
        connection.execute("SET preserve_insertion_order = true")
        for sheet in alike:
            rows = connection.sql(f"SELECT count(*) FROM {sheet.sql()}").fetchall()[0][0]
            for offset in (0, max(half, rows - half)):
                query = f"SELECT {cells} FROM {sheet.sql()} LIMIT {half} OFFSET {offset}"
                frames.append(connection.sql(query).df().astype("str"))

    interruptible(read)
    frame = pd.concat(frames, ignore_index=True).set_axis(range(len(first.names)), axis=1)
    repeated_header = (frame == first.names).mean(axis=1) > 0.9
    frame = frame[((frame != "").sum(axis=1) > 1) & ~repeated_header]
    if frame.empty:
        raise InputError(f"{first.label} has no rows of data.")
    kept = (i for i in frame if i == 0 or i not in first.blank_headers)
    return [Column(first.names[i], frame[i]) for i in kept]


def _settle_directions(tables: list[tuple[Guess, Group]]) -> None:
    """A table with no direction takes it from its name. Two over the same times are asked about."""
    telling = {"direction", "entries", "origin", "columns"}
    plain = [
        (found, group[0]) for found, group in tables if not telling & {*found.roles, *found.keys}
    ]
    for found, (path, sheet) in plain:
        if side := side_of(sheet.worksheet or "") or side_of(path.stem):
            found.set("direction", side, "from the name")
        elif any(other is not found and _start(other) == _start(found) for other, _ in plain):
            found.set("direction", QUESTION, "in or out: does this table hold entries or exits?")
        else:
            found.set("direction", "in", "taken to be entries; if not, write out")


def _start(found: Guess) -> tuple[list[str], str]:
    first_time = "" if found.layout == "outline" else found.joined(*WHEN).min()
    return [column.name for column in found.counted], first_time


def _in_utc(found: Guess) -> bool:
    utc = r"(?:Z|UTC|\+00(?::?00)?)$"
    return "time" in found.roles and bool(found.roles["time"].filled.str.contains(utc).all())


def _omits_zeros(found: Guess) -> bool:
    """Counts of 1 are common and 0 never occurs: the export leaves empty slots out."""
    ones, zeros = (sum((c.numbers == n).sum() for c in found.counted) for n in (1, 0))
    return ones >= 10 and not zeros


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace(f'"{QUESTION}"', QUESTION)


def _comment(text: str) -> str:
    return "# " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _table(found: Guess, group: Group, folder: Path) -> list[str]:
    def line(key: str, value: object, indent: int = 4, comment: str = "") -> str:
        comment = "; ".join(filter(None, (comment, found.comments.get(key))))
        return f"{' ' * indent}{key}: {_yaml(value)}" + f"  {_comment(comment)}" * bool(comment)

    sheet = group[0][1]
    files = [Path(os.path.relpath(path.resolve(), folder)).as_posix() for path, _ in group]
    lines = ["  - " + line("files", files, 0), line("layout", found.layout)]
    if sheet.worksheet:
        lines.append(line("sheets", [sheet.worksheet]))
    elif sheet.encoding:
        lines.append(line("encoding", sheet.encoding.replace("_", "-")))
    if not sheet.header:
        lines.append(line("header", False, comment="so columns are named by position, from 1"))
    lines.append("    columns:")
    for role, column in found.roles.items():
        examples = ", such as " + ", ".join(text[:24] for text in column.distinct[:2])
        lines.append(
            line(role, column.name, 6, f"{column.variety:,} distinct" + examples * (role != "card"))
        )
    for role, value in found.keys.pop("columns", {}).items():
        lines.append(line(role, value, 6, found.comments["columns"]))
    lines += [line(key, value) for key, value in found.keys.items()]
    mentioned = {*found.keys.get("ignore", []), *found.keys.get("parts", [])}
    if unused := [column.name for column in found.free() if column.name not in mentioned]:
        lines.append("    " + _comment(f"Other columns: {', '.join(unused)}"))
    return lines
