"""Which simple average of earlier days is the strongest, judged on the early days alone."""

import numpy as np
import pandas as pd

from railnb.data.counts import Counts
from railnb.models.profile import day_weights, weighted_mean

FIRST_JUDGED_DAY = 5


def candidates(counts: Counts, day: int) -> dict[str, np.ndarray]:
    """Each candidate's weights for the days before this one."""
    earlier = np.arange(len(counts.days)) < day
    same_type = earlier & (counts.workday == counts.workday[day])
    same_weekday = same_type & (counts.days.day_of_week == counts.days.day_of_week[day])

    def last(days: np.ndarray, number: int) -> np.ndarray:
        return np.asarray(days & (np.cumsum(days[::-1])[::-1] <= number))

    return {
        "all days of the type": 1.0 * same_type,
        "the last 8 of them": 1.0 * last(same_type, 8),
        "the last 4 of that weekday": last(same_weekday, 4) + 1e-9 * same_type,
        "halving weekly": earlier * day_weights(counts, day, same_weekday=1),
        "halving weekly, weekday x 2": earlier * day_weights(counts, day, same_weekday=2),
        "halving weekly, weekday x 4": earlier * day_weights(counts, day, same_weekday=4),
    }


def errors_of_candidates(early: Counts) -> pd.Series:
    """MAE as a share of the plain mean's."""
    days = np.flatnonzero(~early.calendar.in_holiday(early.days))
    days = days[days >= min(FIRST_JUDGED_DAY, int(days.max(initial=0)))]
    weights = [candidates(early, int(day)) for day in days]
    errors = {
        name: np.abs(
            early.values[:, days]
            - weighted_mean(early.values, np.array([w[name] for w in weights]))
        )
        for name in (weights[0] if weights else ())
    }
    shared = np.isfinite(sum(errors.values()))
    totals = pd.Series({name: error[shared].sum() for name, error in errors.items()}, dtype=float)
    return (totals / totals[:1].sum()).rename_axis("average").rename("relative_MAE")
