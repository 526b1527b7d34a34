"""Which days a chapter tests on, when the reader names none."""

import numpy as np
import pandas as pd

from railnb.data.calendar import days_between
from railnb.data.counts import Counts


def week_to_test(counts: Counts, test_from: str = "") -> np.ndarray:
    """A week from `test_from`; by default the latest week with no holiday and no day cut short.

    At least half of the days, or two weeks of them, are left before it.
    """
    days = counts.days
    if test_from:
        first = days[days_between(days, test_from, None)[0]]
        return days_between(days, first, first + pd.Timedelta(days=6))
    holiday = days.isin([day for each in counts.calendar.holidays(days) for day in each.days])
    unusual = holiday | (np.isfinite(counts.values).any(axis=0).mean(axis=1) < 0.8)
    earliest = min(14, (len(days) + 1) // 2)
    weeks = [
        days_between(days, last - pd.Timedelta(days=6), last) for last in days[earliest:][::-1]
    ]
    weeks = [week[week >= earliest] for week in weeks]
    enough = min(5, len(weeks[0]))
    return next(
        (week for week in weeks if len(week) >= enough and not unusual[week].any()), weeks[0]
    )
