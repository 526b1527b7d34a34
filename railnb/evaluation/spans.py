"""How far ahead, or how often: a number of slots, or a time such as 36h or 7d."""

import re
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from railnb.data.cityfile import MINUTES_A_DAY
from railnb.data.counts import Counts
from railnb.errors import InputError, described

MAX_HORIZON_DAYS = 31
MINUTES = {"min": 1, "h": 60, "d": MINUTES_A_DAY, "w": 7 * MINUTES_A_DAY}
_SPAN = re.compile(r"(\d{1,15}) *(?:(min)(?:ute)?s?|(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)?")


@dataclass(frozen=True)
class Span:
    """One of the two is 0."""

    slots: int = 0
    minutes: int = 0

    @classmethod
    def of(cls, given: object, what: str) -> Span:
        readable = isinstance(given, str | Integral)
        found = _SPAN.fullmatch(str(given).strip().lower()) if readable else None
        if not found or not int(found[1]):
            raise InputError(
                f"{what} is a whole number of slots from 1, or a time such as 36h or 7d, "
                f"not {described(given)}."
            )
        unit = next(filter(None, found.groups()[1:]), None)
        return cls(minutes=int(found[1]) * MINUTES[unit]) if unit else cls(slots=int(found[1]))

    @classmethod
    def horizon(cls, given: object, counts: Counts) -> Span:
        span, longest = cls.of(given, "The horizon"), MAX_HORIZON_DAYS * counts.per_day
        if span.slots > longest or span.minutes > MAX_HORIZON_DAYS * MINUTES_A_DAY:
            raise InputError(
                f"The horizon is 1 to {longest} slots ({MAX_HORIZON_DAYS} days), not {given!r}."
            )
        return span

    def most_slots(self, counts: Counts) -> int:
        days, rest = divmod(self.minutes, MINUTES_A_DAY)
        return self.slots or days * counts.per_day + min(-(-rest // counts.slot), counts.per_day)

    def within(self, counts: Counts, origins: np.ndarray) -> np.ndarray:
        """[origin, horizon]: the steps that exist, and start within the span of their origin."""
        steps, times = origins[:, None] + np.arange(self.most_slots(counts)), counts.times
        if self.slots:
            return np.asarray(steps < len(times))
        ends = times.searchsorted(times[origins] + pd.Timedelta(minutes=self.minutes))
        return np.asarray(steps < ends[:, None])

    def starts(self, counts: Counts, first: int) -> np.ndarray:
        """The step `first`, and the first step after each whole span from it."""
        times = counts.times
        if self.slots:
            return np.arange(first, len(times), self.slots)
        spans = (times[first:] - times[first]) // pd.Timedelta(minutes=1) // self.minutes
        return first + np.asarray(np.unique(spans, return_index=True)[1])
