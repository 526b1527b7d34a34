"""A table of a city file, as far as it has been worked out."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from railnb.data.cityfile import QUESTION
from railnb.data.propose.column import Column, side_of

WHEN = ("date", "time", "hour", "minute")


@dataclass
class Guess:
    label: str
    columns: list[Column]
    layout: str = ""
    roles: dict[str, Column] = field(default_factory=dict)
    counted: list[Column] = field(default_factory=list)  # the columns that hold counts
    keys: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)

    @property
    def spare(self) -> list[Column]:
        used = {*self.roles.values(), *self.counted}
        return [column for column in self.columns if column not in used]

    def free(self, *kinds: str) -> list[Column]:
        """The columns with no role yet that are of these kinds, or by default not blank."""
        return [c for c in self.spare if c.kind in kinds or not (kinds or c.kind == "blank")]

    def take(self, role: str, options: list[Column]) -> Column | None:
        """Give the role to the first option whose header hints at it, or else to the first."""
        if options:
            self.roles[role] = next((c for c in options if c.hints(role)), options[0])
        return self.roles.get(role)

    def joined(self, *roles: str) -> pd.Series:
        """Each row's cells in these roles, as one text."""
        first, *rest = (self.roles[role].values for role in roles if role in self.roles)
        return first.str.cat(rest, sep=" ") if rest else first

    def set(self, key: str, value: Any, comment: str) -> None:
        self.keys[key], self.comments[key] = value, comment

    def drop(self, column: Column, values: list[str], comment: str) -> None:
        if values:
            self.set("drop", self.keys.get("drop", {}) | {column.name: values}, comment)

    def read_directions(self, hint: str = "") -> None:
        """Words settle which value is an entry. Codes do not, so they become a question."""
        column = self.roles["direction"]
        if column.names_sides:
            sides = {s: [v for v in column.distinct if side_of(v) == s] for s in ("in", "out")}
            self.keys["directions"] = sides
            others = [value for value in column.distinct if not side_of(value)]
        else:
            codes = list(column.filled.value_counts().index)
            question = f"which of {' and '.join(sorted(codes[:2]))} is which? {hint}"
            self.set("directions", dict.fromkeys(("in", "out"), QUESTION), question)
            others = codes[2:]
        self.drop(column, others, "neither an entry nor an exit")
