"""The account of every row: kept, or dropped by a named rule."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data.read.rows import NOTE
from railnb.errors import InputError


@dataclass
class Sieve:
    """Which cells are still kept, and the rows and passengers that each rule took."""

    cells: pd.DataFrame
    label: str

    def __post_init__(self) -> None:
        self.kept = self.cells.rule.isna().to_numpy().copy()
        self.rows, self.count = self.cells.rows.to_numpy(), self.cells["count"].to_numpy()
        dropped = self.cells[~self.kept].astype({"rows": int}).groupby("rule", observed=True)
        self.lines = {r: (g.rows.sum(), g["count"][g.rows > 0].sum()) for r, g in dropped}
        if (timeless := self.lines.get("no time", (0, 0))[0]) > self.rows.sum() / 3:
            raise InputError(
                f"{self.label}: {timeless:,} rows have no date or time. Fill them in on every row."
            )
        self.drop("no count", np.isnan(self.count))

    def drop(self, rule: str, where: np.ndarray) -> None:
        if (where := where & self.kept).any():
            before = self.lines.get(rule, (0, 0))
            self.lines[rule] = tuple(np.add(before, self._sums(where)))
            self.kept &= ~where
        if not self.rows.any(where=self.kept):
            rules = ", ".join(f"{rule}: {rows:.0f}" for rule, (rows, _) in self.lines.items())
            raise InputError(f"{self.label} has no usable rows ({rules or 'it is empty'}).")

    def ledger(self) -> pd.DataFrame:
        lines = {"read": self._sums(np.ones_like(self.kept)), "kept": self._sums(self.kept)}
        unread = (self.cells.attrs.get("unread lines", 0), 0)
        lines["read"] = tuple(np.add(lines["read"], unread))
        rules = self.lines | {NOTE: tuple(np.add(self.lines.get(NOTE, (0, 0)), unread))}
        lines |= {f"dropped: {rule}": sums for rule, sums in sorted(rules.items()) if sums[0]}
        frame = pd.DataFrame.from_dict(lines, "index", columns=["rows", "passengers"])
        return frame.round().astype(int).rename_axis("outcome").reset_index()

    def _sums(self, where: np.ndarray) -> tuple[int, float]:
        return self.rows.sum(where=where), self.count.sum(
            where=where & (self.rows > 0) & (self.count > 0)
        )
