"""The one rolling protocol: which days are tested, and when the models are fitted again."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar, as_day, days_between
from railnb.data.counts import Counts
from railnb.errors import Unsupported

EARLY_DAYS = (14, 56)  # an eighth of the data, within these limits
FOLDS = (3, 13)
SERIES_FITS = 900  # that a model may cost on one city
MOST_CELLS = 3_000_000
RECENT_DAYS = 4  # of the seven before a test day have to be in the data


@dataclass(frozen=True)
class Protocol:
    """Positions among `days`. Models are fitted before each fold, and forecast through it.

    The *early* days at the start are never tested: any choice of ours is made on them. After
    them every ordinary day is tested. A fold is a week or, where fitting each week would cost too
    much, several weeks.
    """

    days: pd.DatetimeIndex
    early: int
    folds: list[np.ndarray]
    stated: bool = False  # whether the reader chose the first test day

    @classmethod
    def of(cls, counts: Counts, test_from: str = "") -> Self:
        held = np.isfinite(counts.values).any(axis=0).mean(axis=1)
        most_folds = int(np.clip(SERIES_FITS // len(counts.series), *FOLDS))
        whole = held >= 0.8 * np.median(held)
        return cls.on(counts.days, counts.calendar, whole, test_from, most_folds)

    @classmethod
    def on(
        cls,
        days: pd.DatetimeIndex,
        calendar: Calendar,
        whole: np.ndarray,
        test_from: str = "",
        most_folds: int = FOLDS[1],
    ) -> Self:
        number, usable = (days - days[0]).days.to_numpy(), ~calendar.disrupted(days)
        early = int((number < np.clip(usable.sum() // 8, *EARLY_DAYS)).sum())
        early = min(early, (len(days) + 1) // 2)
        early = int(days_between(days, as_day(test_from), None)[0]) if test_from else early
        recent = np.searchsorted(number[usable], number) - np.searchsorted(
            number[usable], number - 7
        )
        ordinary = whole & usable & ~calendar.in_holiday(days) & (recent >= RECENT_DAYS)
        tested = early + np.flatnonzero(ordinary[early:])
        if not len(tested):
            raise Unsupported("It has no ordinary day to test on, after the days to learn from.")
        week = (number[tested] + days[0].day_of_week - calendar.week_start) // 7
        weeks = np.split(tested, np.flatnonzero(np.diff(week)) + 1)
        if len(weeks) > 1 and len(weeks[0]) < 3:  # too short for a fit of its own
            weeks[:2] = [np.r_[weeks[0], weeks[1]]]
        # No fold runs across a long break in the data.
        stretch = np.cumsum([0, *(number[b[0]] - number[a[-1]] > 28 for a, b in pairwise(weeks))])
        fold = np.arange(len(weeks)) * min(most_folds, len(weeks)) // len(weeks) + stretch
        folds = [
            np.concatenate([weeks[i] for i in np.flatnonzero(fold == f)]) for f in np.unique(fold)
        ]
        return cls(days, early, folds, bool(test_from))

    @property
    def tested(self) -> np.ndarray:
        return np.concatenate(self.folds)

    @property
    def week(self) -> np.ndarray:
        """The first week of a stated test; or else the latest, if possible with no day left out.

        Lessons draw their pictures from it. Verdicts use all the folds.
        """
        tested, number = self.tested, (self.days - self.days[0]).days.to_numpy()
        if self.stated:
            return np.flatnonzero((number >= number[tested[0]]) & (number < number[tested[0]] + 7))
        weeks = [
            np.flatnonzero((number > end - 7) & (number <= end)) for end in number[tested][::-1]
        ]
        weeks = [week[week >= tested[0]] for week in weeks]
        whole = (w for w in weeks if len(w) >= min(5, len(weeks[0])) and np.isin(w, tested).all())
        return next(whole, weeks[0])

    def __str__(self) -> str:
        first, last = (self.days[day].date() for day in self.tested[[0, -1]])
        days, folds = len(self.tested), f"{len(self.folds)} fold" + "s" * (len(self.folds) > 1)
        return f"{days:,} ordinary days from {first} to {last}, in {folds}"


def series_to_test(counts: Counts, protocol: Protocol, sample: int = 0) -> Counts:
    """All the series, unless a sample is asked for or there are millions of counts to test."""
    affordable = MOST_CELLS // (len(protocol.tested) * counts.per_day)
    return counts.sample(sample or max(affordable, 12), seed=0)
