"""`railnb init`: look at an export and write a commented city file for it."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from railnb.data import spelling
from railnb.data.cityfile import FORMAT, QUESTION, RECORD_LAYOUTS, clock_text
from railnb.data.roles import Guess, guess
from railnb.data.sheets import EXCEL, Sheet, find_files, open_sheets
from railnb.data.sql import connect
from railnb.data.traits import Column, side_of
from railnb.errors import InputError

SAMPLE_CELLS = 1_500_000
_CALENDAR = """\
# country: CN                # public holidays, by ISO code; without it only weekends are days off
# timezone: Asia/Shanghai    # converts times that carry a UTC offset
# slot: 15min                # card records default to 15min, counts to their own slots
# service: {start: "06:00", end: "01:00"}  # default: every hour that has data
# absent: zero               # if the export leaves out slots with no passengers
# aliases: {"Old name": "New name"}
# calendar: {workdays: [2024-02-04], holidays: {2024-02-09: "New Year's Eve"}}
"""


def init(files: Sequence[str | Path], output: str | Path) -> list[str]:
    """Write a city file, never over an existing one. Returns the lines left to fill in."""
    output = Path(output)
    if output.exists():
        raise InputError(
            f"{output} already exists, and init never overwrites. Choose another name."
        )
    groups: dict[tuple[Any, ...], list[tuple[Path, Sheet]]] = {}
    for path in find_files([str(file) for file in files], Path()):
        for sheet in open_sheets(path):
            shape = frozenset(
                n if not re.search(r"\d[-/.]\d", n) else "date"
                for n in map(spelling.fold, sheet.names)
            )
            family = re.sub(r"[\d_\W]+", "", path.stem + (sheet.worksheet or ""))
            groups.setdefault(
                (shape, family, sheet.worksheet, sheet.header, sheet.encoding), []
            ).append((path, sheet))
    guesses, skipped = [], []
    for members in groups.values():
        sheets = [sheet for _, sheet in members]
        try:
            found = guess(sheets[0].label, _sample(sheets))
        except InputError as error:
            if sheets[0].worksheet is None:
                raise
            skipped.append(error)  # a workbook often has a sheet of notes
            continue
        _settle_dates(found, sheets)
        guesses.append((found, members))
    if not guesses:
        raise skipped[0]
    _settle_directions(guesses)
    lines = [f"format: {FORMAT}", f"name: {_yaml(output.stem)}", *_CALENDAR.splitlines()]
    if any(_in_utc(found) for found, _ in guesses):
        lines.append(f"timezone: {QUESTION}  # the times are in UTC: which zone is the city in?")
    if any(found.layout == "outline" or _omits_zeros(found) for found, _ in guesses):
        lines.append("absent: zero  # the export has small counts but no zeros")
    lines += [_comment(f"Left out: {error}") for error in skipped] + ["tables:"]
    for found, members in guesses:
        lines += _table(found, members, output.resolve().parent)
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("x", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")
    return [line.strip() for line in lines if QUESTION in line]


def _sample(sheets: list[Sheet]) -> list[Column]:
    first, frames = sheets[0], []
    with connect() as connection:
        for sheet in [s for s in sheets if s.names == first.names][:5]:
            cells = ", ".join(
                f"coalesce(trim(c{i}::VARCHAR), '') AS c{i}" for i in range(len(sheet.names))
            )
            connection.execute("SET preserve_insertion_order = true")
            frames.append(
                connection.sql(
                    f"SELECT {cells} FROM {sheet.sql()} LIMIT {SAMPLE_CELLS // len(sheet.names) // len(sheets[:5])}"
                ).df()
            )
    frame = pd.concat(frames, ignore_index=True)
    frame = frame[
        ((frame != "").sum(axis=1) > 1) & (frame.c0 != first.names[0])
        if first.header
        else (frame != "").sum(axis=1) > 1
    ]
    if frame.empty:
        raise InputError(f"{first.label} has no rows of data.")
    return [
        Column(name, frame[f"c{i}"])
        for i, name in enumerate(first.names)
        if i not in first.blank_headers or i == 0
    ]


def _settle_dates(found: Guess, sheets: list[Sheet]) -> None:
    """Day or month first, by all the dates; and whether small hours sit on the day before."""
    column = found.roles.get("date") or found.roles.get("time")
    texts = [name for sheet in sheets for name in sheet.names]
    if column and found.layout not in ("wide-dates", "outline"):
        texts = column.distinct[:200]
        if not any(re.match(r"\d{4}", text) for text in texts):
            day = r"regexp_replace(trim({}::VARCHAR), '[ T,]+\d\d?[:.]\d.*', '')"
            with connect() as connection:
                queries = (
                    f"SELECT DISTINCT {day.format(s.column(column.name))} FROM {s.sql()}"
                    for s in sheets
                )
                texts = [
                    text
                    for query in queries
                    for (text,) in connection.sql(query).fetchall()
                    if text
                ]
    order = spelling.day_first(texts)
    if order is None:
        example = next(
            t for t in texts if spelling.parse_date(t, True) != spelling.parse_date(t, False)
        )
        found.ask("day_first", QUESTION, f"true or false: does the day come first in {example}?")
    elif any(spelling.parse_date(text, True) != spelling.parse_date(text, False) for text in texts):
        found.ask("day_first", order, "some dates can only be read this way")
    clock = found.roles.get("hour") or found.roles.get("time")
    if found.layout == "wide-times":
        clocks, days = (
            pd.Series([c.name for c in found.counted]),
            pd.Series([""] * len(found.counted)),
        )
    elif clock and found.layout not in (*RECORD_LAYOUTS, "outline") and clock.kind != "stamp":
        clocks, days = (
            clock.values,
            found.roles["date"].values if "date" in found.roles else clock.values.str[:0],
        )
    else:
        return
    read = (
        clocks.map({t: (spelling.parse_clock(t) or (None,))[0] for t in clocks.unique()}).astype(
            float
        )
        / 60
    )
    # In order of first appearance within a date, do the small hours follow the evening?
    read = read[~(days + "|" + clocks).duplicated() & read.notna()]
    days = days[read.index]
    wrapped = (read < 5 * 60) & (read.groupby(days).cummax() >= 20 * 60)
    ordered = (read.groupby(days).diff().dropna() > 0).mean() > 0.85
    if ordered and wrapped.sum() > 0.5 * (read < read[wrapped].max() + 1).sum():
        starts = read.groupby(days).first().mode().iloc[0]
        usual = read[wrapped].value_counts()
        limit = min(starts, usual[usual > 0.5 * usual.max()].index.max() // 60 * 60 + 60)
        found.ask(
            "next_day_before",
            clock_text(limit),
            "earlier hours follow the evening, so they are the next day's",
        )


def _settle_directions(guesses: list[tuple[Guess, list[tuple[Path, Sheet]]]]) -> None:
    """A table with no direction of its own takes it from its name. Overlapping ones are asked."""
    plain = [
        (g, m)
        for g, m in guesses
        if not {"direction", "entries", "origin"} & set(g.roles)
        and not {"direction", "columns"} & set(g.keys)
    ]
    for found, members in plain:
        path, sheet = members[0]
        side = side_of(sheet.worksheet or "") or side_of(path.stem)
        overlap = any(other is not found and _starts(other) == _starts(found) for other, _ in plain)
        if side or not overlap:
            found.ask(
                "direction",
                side or "in",
                "from the name" if side else "taken to be entries; else write out",
            )
        else:
            found.ask("direction", QUESTION, "in or out: does this table hold entries or exits?")


def _starts(found: Guess) -> tuple[Any, ...]:
    return tuple(
        c.name for c in found.counted
    ), "" if found.layout == "outline" else found.when().min()


def _in_utc(found: Guess) -> bool:
    return "time" in found.roles and bool(
        found.roles["time"].filled.str.contains(r"(?:Z|UTC|\+00(?::?00)?)$").all()
    )


def _omits_zeros(found: Guess) -> bool:
    """Counts of 1 are common and 0 never occurs: the export leaves empty slots out."""
    numbers = pd.concat([c.numbers for c in found.counted]) if found.counted else pd.Series([0])
    return bool((numbers == 1).sum() >= 10 and not (numbers == 0).any())


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace(f'"{QUESTION}"', QUESTION)


def _comment(text: str) -> str:
    return "# " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _table(found: Guess, members: list[tuple[Path, Sheet]], folder: Path) -> list[str]:
    path, sheet = members[0]
    keys: dict[str, Any] = {
        "files": [Path(os.path.relpath(p.resolve(), folder)).as_posix() for p, _ in members]
    }
    keys |= {"sheets": [sheet.worksheet]} if sheet.worksheet else {}
    keys |= {"layout": found.layout}
    if sheet.encoding and path.suffix.lower() not in EXCEL:
        keys["encoding"] = sheet.encoding.replace("_", "-")
    if not sheet.header:
        found.ask("header", False, "so columns are named by position, from 1")

    def line(key: str, value: object, indent: int, comment: str = "") -> str:
        comment = "; ".join(filter(None, (comment, found.comments.get(key))))
        return f"{' ' * indent}{key}: {_yaml(value)}" + (
            f"  {_comment(comment)}" if comment else ""
        )

    lines = [line(key, value, 4) for key, value in keys.items()] + ["    columns:"]
    for role, column in found.roles.items():
        lines.append(
            line(
                role,
                column.name,
                6,
                f"{len(column.distinct):,} distinct" if role == "card" else column.describe(),
            )
        )
    lines += [
        line(role, value, 6, found.comments["columns"])
        for role, value in found.keys.pop("columns", {}).items()
    ]
    lines += [line(key, value, 4) for key, value in found.keys.items()]
    if unused := [
        c.name
        for c in found.free
        if c.name not in found.keys.get("ignore", []) + found.keys.get("parts", [])
    ]:
        lines.append("    " + _comment(f"Other columns: {', '.join(unused)}"))
    return ["  - " + lines[0].lstrip(), *lines[1:]]
