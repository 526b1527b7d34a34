"""Which holidays the data holds twice, a year apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data.calendar import ONE_DAY, Holiday
from railnb.data.counts import Counts

MIN_WEEK_DAYS = 4


@dataclass(frozen=True)
class Pair:
    """A holiday and the same one a year before, as positions among a city's days."""

    name: str
    old_week: np.ndarray
    old: np.ndarray  # for each day of `new`, the old day at the same position
    new_week: np.ndarray
    new: np.ndarray


def holiday_pairs(counts: Counts) -> list[Pair]:
    """The repeated holidays whose days, and most of the week before them, are in the data."""

    def week_before(holiday: Holiday) -> np.ndarray:
        week = pd.date_range(end=holiday.days[0] - ONE_DAY, periods=7)
        return np.flatnonzero(counts.days.isin(week))

    pairs = []
    for earlier, later in counts.calendar.repeats(counts.days):
        position = np.minimum(np.arange(len(later.days)), len(earlier.days) - 1)
        old, new = (
            counts.days.get_indexer(earlier.days[position]),
            counts.days.get_indexer(later.days),
        )
        both, weeks = (old >= 0) & (new >= 0), (week_before(earlier), week_before(later))
        if both.any() and min(map(len, weeks)) >= MIN_WEEK_DAYS:
            pairs.append(Pair(later.names[0], weeks[0], old[both], weeks[1], new[both]))
    return pairs
