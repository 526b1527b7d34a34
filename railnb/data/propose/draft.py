"""A table of a city file, as far as it has been worked out, and what is left to ask."""

from typing import Any

import pandas as pd

from railnb.data.cityfile import Columns
from railnb.data.propose.column import Column
from railnb.data.read.sheet import Sheet
from railnb.data.read.spelling import header_key
from railnb.errors import InputError

Keys = dict[str, Any]  # a table's keys, with the roles of `columns` among them
DATE_ROLES = ("date", "year", "month", "day")
TIME_ROLES = (*DATE_ROLES, "time", "hour", "minute")
SAMPLE_CELLS, SAMPLED_SHEETS = 400_000, 6


class Draft:
    def __init__(self, sheets: list[Sheet]) -> None:
        self.sheets, self.first = sheets, next((s for s in sheets if s.lines != 0), sheets[0])
        self.keys: Keys = {}
        self.comments: dict[str, str] = {}
        self.questions: dict[str, list[Keys]] = {}  # each with its possible answers
        self.counted: list[Column] = []  # the columns of counts in a wide table
        names, blank = self.first.names, self.first.blank_headers
        alike = [s for s in sheets if [*map(header_key, s.names)] == [*map(header_key, names)]]
        alike = alike[:: -(-len(alike) // SAMPLED_SHEETS)]
        samples = [s.sample(SAMPLE_CELLS // len(names) // len(alike)) for s in alike]
        rows = pd.concat({str(i): s.set_axis(names, axis=1) for i, s in enumerate(samples)})
        filled = (rows != "").sum(axis=1) >= min(2, len(names))
        rows = rows[filled & ((rows == names).mean(axis=1) < 0.9)]  # no notes or repeated headers
        if rows.empty:
            raise InputError(f"{self.first.label} has no rows of data.")
        self.sheet_of_row = pd.Series(rows.index.get_level_values(0))
        cells = enumerate(rows.reset_index(drop=True).items())
        self.columns = [Column(n, v, i in blank) for i, (n, v) in cells if i not in {*blank} - {0}]

    def supposing(self, answer: Keys | None = None) -> Keys:
        """The keys, with the first answer to every question but this one."""
        firsts = {k: v for answers in self.questions.values() for k, v in answers[0].items()}
        return self.keys | firsts | (answer or {})

    def role(self, *roles: str) -> list[Column]:
        names = map(self.supposing().get, roles)
        return [column for name in names for column in self.columns if column.name == name]

    def free(self, *kinds: str) -> list[Column]:
        """The columns with no role yet, of these kinds or of any."""
        used = [*map(self.supposing().get, Columns.model_fields), *self.keys.get("parts", [])]
        spare = (c for c in self.columns if c.name not in used and c not in self.counted)
        return [column for column in spare if column.kind in kinds or not kinds]

    def named(self, *senses: str) -> list[Column]:
        return [column for column in self.free() if column.sense in senses and column.variety]

    def joined(self, *roles: str) -> pd.Series:
        """Each row's sheet and its cells in these roles, as one text."""
        return sum(("|" + column.values for column in self.role(*roles)), self.sheet_of_row)

    def settle(self, question: str, answers: list[Keys]) -> None:
        """One answer is evidence. Several are a question."""
        if len(answers) > 1:
            self.questions[question] = answers
        elif answers:
            self.keys |= answers[0]

    def choose(self, role: str, options: list[Column], or_none: bool = False) -> None:
        names = [column.name for column in options[:4]] + [""] * (or_none and bool(options))
        self.settle(f"Which column is the {role}?", [{role: name} for name in names])

    def set(self, key: str, value: Any, comment: str = "") -> None:
        if value:
            self.keys[key], self.comments[key] = value, comment

    def drop(self, column: Column, values: list[str], comment: str) -> None:
        self.set("drop", values and self.keys.get("drop", {}) | {column.name: values}, comment)
