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
        dropped = self.cells[~self.kept].astype({"rows": int, "count": float})
        self.lines = {
            rule: (lost.rows.sum(), lost["count"][lost.rows > 0].sum())
            for rule, lost in dropped.groupby("rule", observed=True)
        }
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
            where=where & (self.rows > 0) & (self.count > 0), dtype=float
        )


class Times:
    """The cells' distinct times. A rule about time is judged once for each, not for each cell."""

    def __init__(self, sieve: Sieve, files_mark_ends: list[bool]) -> None:
        time = pd.Categorical(sieve.cells.time)
        seconds = np.r_[time.categories.to_numpy().astype("M8[s]").view(np.int64), 0]  # 0 for none
        self.sieve, self.of_cell = sieve, time.codes
        self.seconds, self.at_end = seconds, np.zeros(len(seconds), bool)
        if any(files_mark_ends):  # as a slot's end, a time is another one
            self.seconds, self.at_end = np.tile(seconds, 2), np.repeat([False, True], len(seconds))
            self.of_cell = time.codes + len(seconds) * np.array(files_mark_ends)[sieve.cells.file]
        self.kept = np.zeros(len(self.seconds), bool)
        self.kept[self.of_cell[sieve.kept]] = True
        self.rows = np.zeros(len(self.seconds), np.int32)
        np.add.at(self.rows, self.of_cell[sieve.kept], sieve.rows[sieve.kept].astype(np.int32))

    def drop(self, rule: str, where: np.ndarray) -> None:
        if (where & self.kept).any():
            self.sieve.drop(rule, where[self.of_cell])
            self.kept &= ~where

    def rows_by(self, day: np.ndarray) -> pd.Series:
        rows = pd.Series(self.rows[self.kept], dtype=int).groupby(day[self.kept]).sum()
        return rows[rows > 0]
