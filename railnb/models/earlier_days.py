"""What a slot held on earlier days of the same kind, as far as an origin knows."""

from collections.abc import Callable
from typing import Self

import numpy as np

from railnb.data.counts import Counts
from railnb.gaps import carry_forward


class EarlierDays:
    """A running summary of each slot. `kind` labels each day, as by its weekday or its type."""

    def __init__(
        self, counts: Counts, kind: np.ndarray, running: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        kinds, self.kind = np.unique(kind, return_inverse=True)
        series, days, self.per_day = counts.values.shape
        self.summary = np.full((series, days + 1, self.per_day), np.nan)  # day -1 stays NaN
        self.latest_day = np.full((len(kinds), days + 1), -1)  # [kind, number of days seen]
        for each in range(len(kinds)):
            alike = np.flatnonzero(self.kind == each)
            self.summary[:, alike] = running(counts.values[:, alike])
            self.latest_day[each, alike + 1] = alike
        self.latest_day = np.maximum.accumulate(self.latest_day, axis=1)

    @classmethod
    def latest(cls, counts: Counts, kind: np.ndarray) -> Self:
        return cls(counts, kind, lambda y: carry_forward(y, axis=1))

    @classmethod
    def mean(cls, counts: Counts, kind: np.ndarray) -> Self:
        return cls(counts, kind, _running_mean)

    def at(self, row: np.ndarray | slice, origin: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The summary of the step's slot, over the days of its kind seen before the origin."""
        day, slot = np.divmod(step, self.per_day)
        days_seen = -((slot - origin) // self.per_day)
        return np.asarray(self.summary[row, self.latest_day[self.kind[day], days_seen], slot])


def _running_mean(y: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nancumsum(y, axis=1) / np.isfinite(y).cumsum(axis=1, dtype=np.int32))
