"""What a slot held on the latest day of the same kind, as far as an origin knows."""

import numpy as np

from railnb.data.counts import Counts
from railnb.gaps import carry_forward


class EarlierDays:
    """`kind` labels each day, as by its weekday or its type."""

    def __init__(self, counts: Counts, kind: np.ndarray) -> None:
        kinds, self.kind = np.unique(kind, return_inverse=True)
        series, days, self.per_day = counts.values.shape
        self.filled = np.full((series, days + 1, self.per_day), np.nan)  # day -1 stays NaN
        self.latest_day = np.full((len(kinds), days + 1), -1)  # [kind, number of days seen]
        for each in range(len(kinds)):
            alike = np.flatnonzero(self.kind == each)
            self.filled[:, alike] = carry_forward(counts.values[:, alike], axis=1)
            self.latest_day[each, alike + 1] = alike
        self.latest_day = np.maximum.accumulate(self.latest_day, axis=1)

    def at(self, row: np.ndarray | slice, origin: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The latest count in the step's slot, on the days of its kind seen before the origin."""
        day, slot = np.divmod(step, self.per_day)
        days_seen = -((slot - origin) // self.per_day)
        return np.asarray(self.filled[row, self.latest_day[self.kind[day], days_seen], slot])
