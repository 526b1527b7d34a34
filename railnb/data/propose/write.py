"""`init`: propose a table for each group of sheets, try it, and write the city file."""

import re
from collections.abc import Sequence
from pathlib import Path

from railnb.data.cityfile import QUESTION
from railnb.data.overview import at_a_glance, dropped
from railnb.data.propose import trial
from railnb.data.propose.draft import Draft, Keys
from railnb.data.propose.groups import (
    file_names,
    sheet_names,
    sheets_beside,
    side_in_name,
    tables_of,
)
from railnb.data.propose.layout import describe
from railnb.data.read.files import find_files, open_sheets
from railnb.data.read.repeated_counts import Clash
from railnb.data.read.sheet import Sheet
from railnb.errors import InputError, listed
from railnb.resources import ROOT

TEMPLATE = ROOT / "data" / "city-template.yml"
SIDED_KEYS = {"direction", "entries", "exits", "origin", "directions_in_headers"}


class Proposal(list[str]):
    """The lines left to fill in."""

    report = refusal = ""


def init(files: Sequence[str | Path], output: str | Path) -> Proposal:
    """Propose a city file for an export, and read the export with it.

    Parameters
    ----------
    files : list of str or path
        Files or patterns.
    output : path
        The city file to write. An existing one is never overwritten.

    Returns
    -------
    list of str
        The lines left to fill in. Its `report` shows what was read, or what each answer would
        give. Its `refusal` says why the export cannot be read as proposed, if that is so.

    Examples
    --------
    >>> counts = railnb.load("beijing-sim", slot="1h").counts.to_frame()
    >>> counts.rename(columns={"count": "riders"}).to_csv("export.csv", index=False)
    >>> railnb.init(["export.csv"], "city.yml")
    []
    """
    output, given, folder = Path(output), listed(files), Path(output).resolve().parent
    if output.exists():
        raise InputError(f"{output} already exists, and init never overwrites. Choose a new name.")
    folder.mkdir(parents=True, exist_ok=True)
    sheets = [sheet for path in find_files(given, Path()) for sheet in open_sheets(path)]
    drafts, notes = [], []
    for group in tables_of(sheets):
        try:
            found = [_draft(group, sheets, given, folder, ask=False)]
        except InputError as error:
            if not group[0].worksheet or len(group) == len(sheets):  # a workbook may have notes
                raise
            notes.append(f"Left out: {error}")
            continue
        result = trial.ask_what_reading_shows(found[0], folder)
        if isinstance(result, Clash) and len(halves := tables_of(group, by_name=True)) == 2:
            found = [_draft(half, sheets, given, folder, ask=True) for half in halves]
        drafts += found
    if not drafts:
        raise InputError(" ".join(notes))
    _allow_for_new_sheets(drafts, sheets)
    if len(drafts) > 1:
        result = trial.attempt([draft.supposing() for draft in drafts], folder)
    unused = dict.fromkeys(column.name for draft in drafts for column in draft.free())
    notes += [f"Columns not used: {', '.join(unused)}"] * bool(unused)
    asked = [line for draft in drafts for line in trial.questions(draft, folder)]
    lines = _lines(output.stem, drafts) + list(map(_comment, asked + notes))
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    proposal = Proposal(line.strip() for line in lines if QUESTION in line and line[0] != "#")
    if not isinstance(result, InputError):
        asked = asked or [at_a_glance(result.counts), *dropped(result.ledger)]
    elif not asked:
        proposal.refusal = f"{output} is written, but needs mending. {result}"
    proposal.report = "\n".join(asked + notes)
    return proposal


def _draft(own: list[Sheet], every: list[Sheet], given: list[str], home: Path, ask: bool) -> Draft:
    describe(draft := Draft(own))
    first, side = draft.first, side_in_name(draft.first)
    draft.keys["files"] = file_names(own, given, home)
    if others := sheets_beside(own, every):
        draft.keys["sheets"] = sheet_names(own, others)
    if all(sheet.encoding == first.encoding != "utf-8" for sheet in own):
        draft.set("encoding", first.encoding, "a guess: check the stations' names")
    if first.header_rows != 1:
        draft.keys |= {"header_rows": 2} if first.header_rows else {"header": False}
    if not draft.supposing().keys() & SIDED_KEYS:
        # `out.csv` may be any program's output, unless there are entries beside it.
        vague = side == "out" and own == every and re.search(r"(?i)out|off", first.label)
        sides = [{"side": each} for each in (("in", "out") if ask or vague else [side or "in"])]
        draft.settle(f"Does {first.label} hold entries or exits?", sides)
        draft.comments["direction"] = "by the name" if side else "entries; for exits, write out"
    return draft


def _allow_for_new_sheets(drafts: list[Draft], every: list[Sheet]) -> None:
    """A sheet that is added later is read if it can only be one table's, and is else an error."""
    read = [sheet for draft in drafts for sheet in draft.sheets]
    for draft in drafts:
        others = sheets_beside(draft.sheets, every)
        taken = [sheet for sheet in others if sheet in read]
        left_out = dict.fromkeys(sheet.worksheet for sheet in others if sheet not in read)
        draft.set("skip_sheets", [*sheet_names(taken, draft.sheets), *left_out])
        if not taken:
            draft.keys.pop("sheets", None)


def _lines(name: str, drafts: list[Draft]) -> list[str]:
    top: Keys = {}
    tables = []
    for draft in drafts:
        blanks: Keys = {key: QUESTION for each in draft.questions.values() for key in each[0]}
        if "directions" in blanks:
            blanks["directions"] = {"in": QUESTION, "out": QUESTION}
        keys, comments = draft.keys | blanks, draft.comments
        top |= {key: _line("", key, keys[key], comments) for key in trial.CITY_KEYS if key in keys}
        for key, value in trial.nested(keys).items():
            if key == "columns" and value:
                tables += ["    columns:", *(_line(" " * 6, r, c, {}) for r, c in value.items())]
            else:
                tables.append(_line("  - " if key == "files" else "    ", key, value, comments))
    head = TEMPLATE.read_text(encoding="utf-8").replace("NAME", trial.as_yaml(name))
    return [*head.splitlines(), *top.values(), "tables:", *tables]


def _line(indent: str, key: str, value: object, comments: dict[str, str]) -> str:
    comment = f"  {_comment(comments[key])}" if comments.get(key) else ""
    return f"{indent}{key}: {trial.as_yaml(value)}{comment}"


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)
