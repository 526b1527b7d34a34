"""Which days are worked, which are holidays, and which holiday repeats which."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import holidays
import numpy as np
import pandas as pd

from railnb.data.cityfile import CalendarOverrides
from railnb.errors import InputError

ONE_DAY = pd.Timedelta(days=1)
SATURDAY, SUNDAY = 5, 6
# Days that most people take off, but that `holidays` lists outside its public category.
ALSO_TAKEN = {
    "BR": ("Carnival", "Corpus Christi"),
    "CA": ("Victoria Day", "Thanksgiving Day", "Boxing Day"),
    "DK": ("Christmas Eve", "New Year's Eve"),
    "JP": ("Bank Holiday",),
    "KR": ("Workers' Day",),
    "PA": ("Carnival Monday",),
    "SE": ("Midsummer Eve", "Christmas Eve", "New Year's Eve"),
    "UY": ("Carnival",),
}
OTHER_CATEGORIES = {"bank", "de_facto", "government", "optional"}
type Day = str | date | pd.Timestamp


def as_day(day: Day | None) -> pd.Timestamp:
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
    """A whole run of days off. `named` has the day on which each of its holidays falls."""

    named: dict[str, pd.Timestamp]
    days: pd.DatetimeIndex

    def alignment(self, earlier: Holiday) -> tuple[str, pd.Timedelta]:
        """A name that both have, and the time from its day in the one to its day in the other."""
        name = next(name for name in self.named if name in earlier.named)
        return name, self.named[name] - earlier.named[name]


@dataclass(frozen=True)
class Calendar:
    """`country` is a code of the `holidays` package, such as CN or DE-BY. Without it: weekends.

    `quiet_days` are the weekdays that the data shows to be off, the quietest last.
    """

    country: str | None = None
    overrides: CalendarOverrides = field(default_factory=CalendarOverrides)
    quiet_days: tuple[int, ...] = (SATURDAY, SUNDAY)

    def __post_init__(self) -> None:
        self._official.get_list(date.today())  # a wrong country fails now; the weekend is today's

    @cached_property
    def _code(self) -> tuple[str, str | None]:
        """The country and its region, as the package spells them."""
        country, _, region = (self.country or "").strip().partition("-")
        regions = holidays.list_supported_countries().get(country.upper(), []) if region else []
        spelt = (each for each in regions if each.casefold() == region.casefold())
        return country.upper(), next(spelt, region or None)

    @cached_property
    def _official(self) -> holidays.HolidayBase:
        if not self.country:
            return holidays.HolidayBase()
        try:
            return holidays.country_holidays(*self._code, language="en_US")
        except NotImplementedError:
            raise InputError(
                f"The country '{self.country}' is not a code such as CN, TW or DE-BY."
            ) from None

    @cached_property
    def _others(self) -> holidays.HolidayBase:
        if categories := OTHER_CATEGORIES.intersection(self._official.supported_categories):
            return holidays.country_holidays(*self._code, language="en_US", categories=categories)
        return holidays.HolidayBase()

    @cached_property
    def weekend(self) -> tuple[int, ...]:
        """By the city file, or else the country, or else the data. Monday is 0."""
        given = self.overrides.weekend or (self._official.weekend if self.country else ())
        return tuple(sorted(given or self.quiet_days))

    @property
    def rest_day(self) -> int:
        """The day of the weekend that a holiday is most like."""
        return next(d for d in (SUNDAY, *self.quiet_days[::-1], *self.weekend) if d in self.weekend)

    @property
    def week_start(self) -> int:
        return next(d for d in range(7) if d not in self.weekend and (d - 1) % 7 in self.weekend)

    def names(self, day: pd.Timestamp) -> list[str]:
        if day.date() in self.overrides.workdays:
            return []
        if day.date() in self.overrides.holidays:
            return [self.overrides.holidays[day.date()]]
        taken = ALSO_TAKEN.get(self._code[0], ())
        return self._official.get_list(day.date()) or [
            name for name in (self.observances(day) if taken else []) if name in taken
        ]

    def observances(self, day: pd.Timestamp) -> list[str]:
        """Bank and optional holidays, which some people take off and others do not."""
        return self._others.get_list(day.date())

    def is_workday(self, day: pd.Timestamp) -> bool:
        if (known := day.date()) not in self._works:
            if self.country and not self.overrides.weekend:  # it knows the weekends that are worked
                usual = self._official.is_working_day(known)
            else:
                usual = known.weekday() not in self.weekend
            self._works[known] = known in self.overrides.workdays or (usual and not self.names(day))
        return self._works[known]

    @cached_property
    def _works(self) -> dict[date, bool]:
        return {}

    def workdays(self, days: pd.DatetimeIndex) -> np.ndarray:
        return np.array([self.is_workday(day) for day in days], dtype=bool)

    def named(self, days: pd.DatetimeIndex) -> np.ndarray:
        """The days that are themselves holidays, without the weekends that join them."""
        off = ~self.workdays(days)
        off[off] = [bool(self.names(day)) for day in days[off]]
        return off

    def festive(self, days: pd.DatetimeIndex) -> np.ndarray:
        """Those, and the weekends within a run of over three days off, which are no usual ones."""
        long_runs = [day for run in self.holidays(days) if len(run.days) > 3 for day in run.days]
        return np.asarray(self.named(days) | days.isin(long_runs))

    def titles(self, days: pd.DatetimeIndex) -> list[str]:
        """Each festive day's holiday, or "". One with no name of its own takes that of its run."""
        runs = {day: next(iter(run.named)) for run in self.holidays(days) for day in run.days}
        own = ("; ".join(n for n in self.names(day) if not n.startswith("Day off")) for day in days)
        days_and_names = zip(days, own, self.festive(days), strict=True)
        return [name or runs[day] if festive else "" for day, name, festive in days_and_names]

    def like_weekdays(self, days: pd.DatetimeIndex) -> np.ndarray:
        """Each day's weekday, but a holiday in the week is like the day of rest, and a worked
        weekend is like no other: 7 is added to it.
        """
        weekday, works = days.day_of_week.to_numpy(), self.workdays(days)
        weekend = np.isin(weekday, self.weekend)
        return np.where(~works & ~weekend, self.rest_day, weekday + 7 * (works & weekend))

    def holidays(self, days: pd.DatetimeIndex) -> list[Holiday]:
        """The holidays that touch these days."""
        off = days[~self.workdays(days)]
        firsts = off[np.diff(off.to_numpy(), prepend=np.datetime64(0, "D")) > ONE_DAY]
        for day in firsts:
            if day not in self._runs:
                run = self._run_around(day)
                self._runs[day] = (run[0], Holiday(self._named(run), run))
        runs = dict(self._runs[day] for day in firsts)
        return [holiday for holiday in runs.values() if holiday.named]

    @cached_property
    def _runs(self) -> dict[pd.Timestamp, tuple[pd.Timestamp, Holiday]]:
        """For a day off that was asked about: the first day of its run, and the run."""
        return {}

    def in_holiday(self, days: pd.DatetimeIndex) -> np.ndarray:
        return np.asarray(days.isin([day for each in self.holidays(days) for day in each.days]))

    def disrupted(self, days: pd.DatetimeIndex) -> np.ndarray:
        """The days that the city file sets aside, such as those of a pandemic."""
        spans = self.overrides.disrupted
        return np.array([any(a <= day <= b for a, b in spans) for day in days.date], dtype=bool)

    def _named(self, run: pd.DatetimeIndex) -> dict[str, pd.Timestamp]:
        """By name, the longest holiday first. A day given in lieu does not name one."""
        found = [(name, day) for day in run for name in self.names(day)]
        found = [each for each in found if not each[0].startswith("Day off")] or found
        plain = [
            (re.sub(r" \((observed|estimated)[^)]*\)", "", name), name, day) for name, day in found
        ]
        length = Counter(name for name, _, _ in plain)
        named: dict[str, pd.Timestamp] = {}
        for name, _, day in sorted(plain, key=lambda p: (-length[p[0]], "observed" in p[1], p[2])):
            named.setdefault(name, day)
        return named

    def repeats(self, days: pd.DatetimeIndex) -> list[tuple[Holiday, Holiday]]:
        """(earlier, later) pairs: those that the city file names, or one name a year apart."""
        pairs = {}
        found = self.holidays(days)
        for later in found:
            for earlier in found:
                apart = (later.days[0] - earlier.days[0]).days
                if 325 <= apart <= 405 and earlier.named.keys() & later.named.keys():
                    pairs[later.days[0]] = (earlier, later)
        for dates in self.overrides.pairs:
            starts = sorted(map(pd.Timestamp, dates))
            runs = [self._run_around(start) for start in starts]
            name = next(iter(self._named(runs[1])), "Holiday")
            first, second = (
                Holiday({name: start}, run[run >= start])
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
