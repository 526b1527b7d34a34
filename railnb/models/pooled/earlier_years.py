"""The days of earlier years that answer to a date: the same date, or the same holiday."""

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar

YEARS = 4
NEAR_HOLIDAY = 4  # days


def years_back(dates: int, step: int = 1) -> np.ndarray:
    """[year, date]: the position of each of consecutive dates in earlier years, or -1.

    With `step` 7 it is the nearest date on the same weekday.
    """
    back = step * np.round(365.25 * np.arange(1, YEARS + 1) / step).astype(int)
    return np.maximum(np.arange(dates) - back[:, None], -1)


def nearest_holiday(calendar: Calendar, dates: pd.DatetimeIndex) -> pd.DataFrame:
    """For each date: the `name` of the nearest holiday, and the days `after` its named day.

    A date has none unless it is in the holiday's run of days off, or within four days of it.
    Between two runs, it belongs to the longer.
    """
    margin, number = pd.Timedelta(days=NEAR_HOLIDAY), np.arange(len(dates))
    name, after = np.full(len(dates), "", object), np.zeros(len(dates), int)
    claim = np.zeros(len(dates))
    for holiday in calendar.holidays(pd.date_range(dates[0] - margin, dates[-1] + margin)):
        first, last = ((holiday.days[end] - dates[0]).days for end in (0, -1))
        inside = (first <= number) & (number <= last)
        for each, day in holiday.named.items():
            apart = number - (day - dates[0]).days
            own = 100 * inside + max(len(holiday.days), 3) - np.abs(apart) / 100
            wins = (inside | (np.abs(apart) <= NEAR_HOLIDAY)) & (own > claim)
            name[wins], after[wins], claim[wins] = each, apart[wins], own[wins]
    return pd.DataFrame({"name": name, "after": after})


def same_holiday(calendar: Calendar, dates: pd.DatetimeIndex) -> np.ndarray:
    """[year, date]: the position of the day that was as far from the same holiday then, or -1."""
    near, found = nearest_holiday(calendar, dates), np.full((YEARS, len(dates)), -1)
    for same in near[near.name != ""].groupby(["name", "after"]).groups.values():
        positions = same.to_numpy()
        for later in positions:
            for earlier in positions[positions < later - 300]:
                if (years := round((later - earlier) / 365.25)) <= YEARS:
                    found[years - 1, later] = earlier
    return found
