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
    old: np.ndarray  # for each day of `new`, the old day that it is paired with
    new_week: np.ndarray
    new: np.ndarray


def holiday_pairs(counts: Counts, on_named_day: bool = True) -> list[Pair]:
    """The repeated holidays whose days, and most of the week before them, are in the data.

    Runs of days off of one length are paired day by day, as in the paper. Others are aligned on
    the named day, and a day with no counterpart takes the nearest day of the earlier run.
    """
    usable = counts.days[~counts.calendar.disrupted(counts.days)]

    def week_before(holiday: Holiday) -> np.ndarray:
        week = pd.date_range(end=holiday.days[0] - ONE_DAY, periods=7)
        return np.flatnonzero(counts.days.isin(week.intersection(usable)))

    pairs = []
    for earlier, later in counts.calendar.repeats(usable):
        name, shift = later.alignment(earlier)
        if not on_named_day or len(later.days) == len(earlier.days):
            shift = later.days[0] - earlier.days[0]
        position = np.clip((later.days - shift - earlier.days[0]).days, 0, len(earlier.days) - 1)
        old, new = (counts.days.get_indexer(days) for days in (earlier.days[position], later.days))
        both, weeks = (old >= 0) & (new >= 0), (week_before(earlier), week_before(later))
        if both.any() and min(map(len, weeks)) >= MIN_WEEK_DAYS:
            pairs.append(Pair(name, weeks[0], old[both], weeks[1], new[both]))
    return pairs
