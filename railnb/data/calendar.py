"""Which days are worked, which are holidays, and which holiday repeats which."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TypeAlias

import holidays
import numpy as np
import pandas as pd

from railnb.data.cityfile import CalendarOverrides
from railnb.errors import InputError

ONE_DAY = pd.Timedelta(days=1)
Day: TypeAlias = str | date | pd.Timestamp


def as_day(day: Day) -> pd.Timestamp:
    with suppress(ValueError):
        if isinstance(day, str | date | np.datetime64):
            return pd.Timestamp(
                date.fromisoformat(day) if isinstance(day, str) else day
            ).normalize()
    raise InputError(f"'{day}' is not a date. Write it as 2019-01-21.")


def days_between(days: pd.DatetimeIndex, first: Day | None, last: Day | None) -> np.ndarray:
    inside = (days >= as_day(first or days[0])) & (days <= as_day(last or days[-1]))
    if not inside.any():
        raise InputError(
            f"The data runs from {days[0].date()} to {days[-1].date()}, with no day from "
            f"{as_day(first).date() if first else 'its start'} to "
            f"{as_day(last).date() if last else 'its end'}."
        )
    return np.flatnonzero(inside)


@dataclass(frozen=True)
class Holiday:
    """A whole run of days off that holds a named holiday."""

    names: tuple[str, ...]
    days: pd.DatetimeIndex


@dataclass(frozen=True)
class Calendar:
    """`country` is a code of the `holidays` package, such as CN or DE-BY. Without it: weekends."""

    country: str | None = None
    overrides: CalendarOverrides = field(default_factory=CalendarOverrides)

    def __post_init__(self) -> None:
        self._official.get_list(date.today())  # a wrong country fails now, not at first use

    @cached_property
    def _official(self) -> holidays.HolidayBase:
        if not self.country:
            return holidays.HolidayBase()
        country, _, region = self.country.upper().partition("-")
        try:
            return holidays.country_holidays(country, subdiv=region or None, language="en_US")
        except NotImplementedError:
            raise InputError(
                f"Key country: '{self.country}' is not a code such as CN, TW or DE-BY."
            ) from None

    def names(self, day: pd.Timestamp) -> list[str]:
        if day.date() in self.overrides.workdays:
            return []
        if day.date() in self.overrides.holidays:
            return [self.overrides.holidays[day.date()]]
        return self._official.get_list(day.date())

    def is_workday(self, day: pd.Timestamp) -> bool:
        if day.date() in self.overrides.workdays:
            return True
        return not self.names(day) and self._official.is_working_day(day.date())

    def workdays(self, days: pd.DatetimeIndex) -> np.ndarray:
        return np.array([self.is_workday(day) for day in days], dtype=bool)

    def holidays(self, days: pd.DatetimeIndex) -> list[Holiday]:
        """The holidays that touch these days."""
        runs = {}
        for day in days[~self.workdays(days)]:
            run = self._run_around(day)
            if names := tuple(dict.fromkeys(name for each in run for name in self.names(each))):
                runs[run[0]] = Holiday(names, run)
        return list(runs.values())

    def repeats(self, days: pd.DatetimeIndex) -> list[tuple[Holiday, Holiday]]:
        """(earlier, later) pairs: those that the city file names, or one name a year apart."""
        pairs = {}
        found = self.holidays(days)
        for later in found:
            for earlier in found:
                apart = (later.days[0] - earlier.days[0]).days
                if 325 <= apart <= 405 and set(earlier.names) & set(later.names):
                    pairs[later.days[0]] = (earlier, later)
        for dates in self.overrides.pairs:
            starts = sorted(map(pd.Timestamp, dates))
            runs = [self._run_around(start) for start in starts]
            first, second = (
                Holiday(tuple(self.names(start)) or ("Holiday",), run[run >= start])
                for start, run in zip(starts, runs, strict=True)
            )
            pairs[runs[1][0]] = (first, second)
        return [pairs[start] for start in sorted(pairs)]

    def _run_around(self, day: pd.Timestamp) -> pd.DatetimeIndex:
        first = last = day
        while not self.is_workday(first - ONE_DAY):
            first -= ONE_DAY
        while not self.is_workday(last + ONE_DAY):
            last += ONE_DAY
        return pd.date_range(first, last)
