"""Which days of the week a city has off, by its counts."""

import numpy as np

from railnb.data.calendar import SATURDAY, SUNDAY
from railnb.data.counts import Counts
from railnb.gaps import median_of

WEEKS = 8  # from the start, so that later days change nothing
USUAL = (SATURDAY, SUNDAY)
# Other countries' weekends: Friday and Saturday, Thursday and Friday, or Friday alone.
OTHERS = ((4, 5), (3, 4), (4,))
CLEARLY = 0.15  # of a workday's passengers


def quiet_days(counts: Counts) -> tuple[int, ...]:
    """Saturday and Sunday, unless Sunday is like a workday and Friday clearly is not.

    A weekday's distance is sum |its median day - that of Monday to Wednesday| / sum of the latter.
    """
    early = counts.on(slice(0, 7 * WEEKS))
    flow, weekday = np.nansum(early.values, axis=0), early.days.day_of_week.to_numpy()
    flow[np.isnan(early.values).all(axis=0)] = np.nan
    if len(set(weekday)) < 7:
        return USUAL
    typical = np.array([median_of(flow[weekday == each], 0) for each in range(7)])
    workday = median_of(typical[:3], 0)
    distance = np.nansum(np.abs(typical - workday), axis=1) / (np.nansum(workday) + 1)
    enough = max(CLEARLY, 2 * distance[[0, 1, 2, SUNDAY]].max())
    size = np.nansum(typical, axis=1)
    for days in OTHERS:
        if (distance[list(days)] > enough).all():
            return tuple(sorted(days, key=lambda day: -size[day]))
    return USUAL
