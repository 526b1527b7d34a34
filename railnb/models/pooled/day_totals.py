"""A coming day's total: ln(1 + total) = usual + season + holiday + level.

Nothing is fitted. Each part is an average of earlier days, so it is as new as its origin.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from railnb.data.calendar import Calendar
from railnb.gaps import carry_forward, mean_of, median_of, shifted
from railnb.models.pooled.earlier_years import same_holiday, years_back

USUAL_WEEKS = 8
EACH_YEAR = 0.8  # an earlier year's weight, against that of the year after it
# A departure of this size, seen once, is half believed.
SEASON_NOISE, HOLIDAY_NOISE, SHIFT_NOISE = 0.05, 0.14, 0.12
SHIFT_DAYS = {True: 7, False: 4}  # workdays, and days off


def usual_day(y: np.ndarray) -> np.ndarray:
    """For each date, the typical y [..., date] of the last eight weeks on that weekday.

    Values are first pulled to within 0.05 of their median, so that no freak day counts. Their
    weights then halve every 2.5 weeks. Of only two, the later stands for the median.
    """
    weeks = shifted(y, range(0, 7 * USUAL_WEEKS, 7))
    rank = np.cumsum(np.isfinite(weeks), axis=0)  # 1 for the latest
    middle = median_of(np.where((rank == 2) & (rank[-1] == 2), np.nan, weeks), 0)
    weight = 0.5 ** (rank / 2.5) * np.isfinite(weeks)
    with np.errstate(invalid="ignore"):
        return middle + np.nansum(weight * (weeks - middle).clip(-0.05, 0.05), 0) / weight.sum(0)


def believed(effect: np.ndarray, years: np.ndarray | float, noise: float) -> np.ndarray:
    """e x n e^2 / (n e^2 + noise^2): a small effect that was seen in few years is dropped."""
    evidence = years * effect**2
    return np.asarray(effect * evidence / (evidence + noise**2))


def recalled(x: np.ndarray, then: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of x [series, date] at the positions `then` [year, date], and its total weight."""
    seen = x[:, then]
    weight = weight * (then >= 0) * EACH_YEAR ** np.arange(len(then))[:, None] * np.isfinite(seen)
    middle = median_of(np.where(weight > 0, seen, np.nan), 1)[:, None]
    total = weight.sum(axis=1)
    return np.nansum(seen.clip(middle - 0.1, middle + 0.1) * weight, 1) / (total + 1e-9), total


def running_mean(x: np.ndarray, weight: np.ndarray, half_life: float) -> np.ndarray:
    """Up to each date, with weights that halve with age, and half a day's weight on zero."""
    weight, decay = weight * np.isfinite(x), [1, -(0.5 ** (1 / half_life))]
    total = lfilter([1], decay, weight * np.nan_to_num(x))
    return np.asarray(total / (lfilter([1], decay, weight) + 0.5))


@dataclass(frozen=True)
class DayTotals:
    """`totals` is [series, date] over consecutive `dates`, with NaN where it is not known."""

    totals: np.ndarray
    dates: pd.DatetimeIndex
    calendar: Calendar

    @cached_property
    def y(self) -> np.ndarray:
        return np.log1p(self.totals)

    @cached_property
    def works(self) -> np.ndarray:
        return self.calendar.workdays(self.dates)

    @cached_property
    def like(self) -> np.ndarray:
        """The weekday to start from: that of rest for a holiday, the fifth for a worked weekend."""
        like = self.calendar.like_weekdays(self.dates)
        like = np.where(like > 6, (self.calendar.week_start + 4) % 7, like)
        return np.where(self.is_holiday, self.calendar.rest_day, like)

    @cached_property
    def is_holiday(self) -> np.ndarray:
        return self.calendar.festive(self.dates)

    @cached_property
    def ordinary(self) -> np.ndarray:
        return np.asarray((self.like == self.dates.day_of_week) & ~self.is_holiday)

    @cached_property
    def same_holiday(self) -> np.ndarray:
        return same_holiday(self.calendar, self.dates)

    def latest(self, x: np.ndarray, origin: np.ndarray, date: np.ndarray) -> np.ndarray:
        """x on the last day before the origin with the weekday that `date` is like."""
        last = origin - 1 - (self.dates[0].day_of_week + origin - 1 - self.like[date]) % 7
        return np.where(last >= 0, x[:, last.clip(0, len(self.dates) - 1)], np.nan)

    @cached_property
    def stood_out(self) -> np.ndarray:
        """y, less the median of its weekday over the half year around it.

        Only later years read this. Half of it is the network's, and more at a small station.
        """
        date = np.arange(len(self.dates))
        weeks = shifted(np.where(self.ordinary, self.y, np.nan), range(-91, 92, 7))
        around = self.latest(median_of(weeks, 0), date + 4, date)
        own = self.y - around
        size = np.where(np.isfinite(own), np.exp(around), 0)
        with np.errstate(invalid="ignore"):
            network = np.nansum(own * size, axis=0) / size.sum(axis=0)
        return np.asarray(network + np.nan_to_num(own - network) * 0.5 * size / (size + 300))

    @cached_property
    def fortnight(self) -> dict[bool, np.ndarray]:
        """For workdays and for days off: how they stood out in the two weeks around each date."""
        days = {each: self.ordinary & (self.works == each) for each in (True, False)}
        return {
            each: median_of(shifted(np.where(mask, self.stood_out, np.nan), range(-7, 8)), 0)
            for each, mask in days.items()
        }

    @cached_property
    def season(self) -> np.ndarray:
        """How days of this type stood out around this date in earlier years."""
        then = years_back(len(self.dates))
        on, off = (recalled(self.fortnight[each], then, np.ones(1)) for each in (True, False))
        mean, years = np.where(self.works, on, off)
        return believed(mean, years, SEASON_NOISE)

    @cached_property
    def same_holiday_before(self) -> tuple[np.ndarray, np.ndarray]:
        """How this day of this holiday stood out from its season, and in how many years."""
        then = self.same_holiday
        season = np.where(self.works, self.fortnight[True], self.fortnight[False])
        alike = np.where(self.works[then] == self.works, 1, 0.3)
        alike *= self.is_holiday[then] == self.is_holiday
        return recalled(self.stood_out - np.nan_to_num(season), then, alike)

    @cached_property
    def beside_holiday(self) -> np.ndarray:
        """The effect on days that are near a holiday, such as Christmas Eve."""
        return np.where(self.is_holiday, 0, believed(*self.same_holiday_before, HOLIDAY_NOISE))

    @cached_property
    def plain(self) -> np.ndarray:
        """y on ordinary days, with the season and a holiday's nearness taken out."""
        usable = self.ordinary & (np.abs(self.beside_holiday) < 0.1)
        return np.where(usable, self.y - self.season - self.beside_holiday, np.nan)

    @cached_property
    def usual(self) -> np.ndarray:
        """After a break in the data, each weekday keeps the value that it had."""
        usual = usual_day(self.plain)
        for weekday in range(min(7, len(self.dates))):
            usual[:, weekday::7] = carry_forward(usual[:, weekday::7])
        return usual

    @cached_property
    def any_holiday(self) -> np.ndarray:
        """How holidays so far have stood out from the day of rest."""
        date = np.arange(len(self.dates))
        own = self.y - self.season - self.latest(self.usual, date, date)
        return running_mean(own.clip(-0.5, 0.5), self.is_holiday, 365)

    @cached_property
    def borrowed(self) -> tuple[np.ndarray, np.ndarray]:
        """For a station under a week old: its level, and the other stations' weekday pattern."""
        pattern = median_of(self.usual - shifted(self.usual, range(7)).mean(axis=0), 0)
        return mean_of(shifted(self.plain - pattern, range(7)), 0), pattern[None]

    @cached_property
    def shift(self) -> np.ndarray:
        """[series, date, day off / workday]: a lasting change that `usual` has not caught up with.

        It is the median gap of the last days of that type, unless the latest no longer shows it.
        """
        shift = np.full((*self.y.shape, 2), np.nan)
        for works, days in SHIFT_DAYS.items():
            dates = self.ordinary & (self.works == works)
            gaps = shifted((self.plain - self.usual)[:, dates], range(days))
            gap = np.nan_to_num(median_of(gaps, 0))
            gap = np.where(gaps[0] * gap < 0.3 * gap**2, 0, gap)
            shift[:, dates, int(works)] = believed(gap, np.isfinite(gaps).mean(axis=0), SHIFT_NOISE)
        return np.nan_to_num(carry_forward(shift, axis=1))

    @cached_property
    def lately(self) -> np.ndarray:
        """[series, date, day off / workday]: the last days' gaps, above all those of that type."""
        shift = np.where(self.works, self.shift[..., 1], self.shift[..., 0])
        gap = (self.plain - self.usual - shift).clip(-0.15, 0.15)
        weights = np.where(self.works, 0.3, 1), np.where(self.works, 1, 0.1)
        return np.stack([running_mean(gap, each, 1.5) for each in weights], axis=2)

    def parts(self, origin: np.ndarray, date: np.ndarray) -> dict[str, np.ndarray]:
        """The four parts [series, case] for each date, from the dates before its origin."""
        effect, years = (each[:, date] for each in self.same_holiday_before)
        on_holiday = (years * effect + 0.1 * self.any_holiday[:, origin - 1]) / (years + 0.1)
        shift, lately = (x[:, origin - 1, 1 * self.works[date]] for x in (self.shift, self.lately))
        lasting = 0.8 * 0.5 ** ((date - origin) / 7)
        usual, (level, pattern) = self.latest(self.usual, origin, date), self.borrowed
        new_station = level[:, origin - 1] + self.latest(pattern, origin, date)
        return {
            "usual": np.where(np.isnan(usual), new_station, usual),
            "season": self.season[:, date],
            "holiday": np.where(self.is_holiday[date], on_holiday, self.beside_holiday[:, date]),
            "level": shift + lasting * lately,
        }
