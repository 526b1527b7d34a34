"""Days ahead: f = the day's total x the slot's share of such a day + any event's crowd."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.data.learnable import day_totals, on_every_date
from railnb.gaps import shifted
from railnb.models.base import targets
from railnb.models.pooled.crowds import Crowds
from railnb.models.pooled.day_totals import EACH_YEAR, DayTotals
from railnb.models.pooled.earlier_years import years_back
from railnb.models.profile import weighted_mean

SHAPE_HALF_LIFE = 14  # days
SMOOTHING_MINUTES = 30
SPIKE, SPIKE_WEEKS = 1.2, 3
BATCH_CELLS = 8_000_000


@dataclass(frozen=True)
class DaysAhead:
    city: City

    @cached_property
    def crowds(self) -> Crowds:
        return Crowds(self.city)

    @cached_property
    def counts(self) -> Counts:
        return replace(self.city.counts, values=self.crowds.without, tail=None)

    @cached_property
    def totals(self) -> DayTotals:
        counts = self.counts
        dates = pd.date_range(counts.days[0], counts.days[-1])
        return DayTotals(on_every_date(day_totals(counts), counts), dates, counts.calendar)

    @cached_property
    def without_spikes(self) -> np.ndarray:
        """y <= 1.2 m + 3 sqrt(m + 1), with m the slot's highest on the last three such weekdays.

        So an event that nobody listed does not come back a week later. A holiday keeps its shape.
        """
        counts, values = self.counts, self.counts.values.copy()
        plain = ~counts.calendar.festive(counts.days)
        for weekday in np.unique(counts.like_weekday):
            days = np.flatnonzero(counts.like_weekday == weekday)
            before = shifted(values[:, days].swapaxes(1, 2), range(1, SPIKE_WEEKS + 1))
            highest = np.fmax.reduce(before).swapaxes(1, 2)
            limit = SPIKE * highest + 3 * np.sqrt(highest + 1)
            judged = plain[days, None] & (np.isfinite(before).sum(axis=0) > 1).swapaxes(1, 2)
            values[:, days] = np.minimum(values[:, days], np.where(judged, limit, np.inf))
        return values

    def shape_weights(self, today: np.ndarray, day: np.ndarray, other: float) -> np.ndarray:
        """[case, earlier day]: recent days, and this day or holiday in earlier years.

        Against the same weekday, another workday counts `other`, and another day off a tenth of it.
        """
        totals, earlier = self.totals, self.counts.date_numbers
        date, age = earlier[day, None], earlier[today, None] - earlier
        works, holiday = totals.works, totals.is_holiday
        same_type, same_weekday = (x[earlier] == x[date] for x in (works, totals.like))
        weight = np.where(same_type, np.where(works[date], other, other / 10), 1e-9)
        weight = np.where(same_weekday, 1, weight) * np.where(holiday[earlier], 0.1, 1)
        weight *= 0.5 ** (age.clip(0, 182) / SHAPE_HALF_LIFE)
        weight += 0.5 * holiday[date] * holiday[earlier] * 0.5 ** (age.clip(0) / 182)
        same_week = years_back(len(works), 7)[0]
        weight += 0.4 * same_weekday * (earlier == same_week[date])
        alike = same_type * (holiday[earlier] == holiday[date])
        for years, then in enumerate(totals.same_holiday):
            stress = np.where(holiday[date], 2, 0.5 * same_weekday) * EACH_YEAR**years
            weight += stress * alike * (earlier == then[date])
        return np.asarray(weight * (age > 0))

    def shares(self, today: np.ndarray, day: np.ndarray) -> np.ndarray:
        """[series, case, slot]: the mean day of that type, bent smoothly towards the weekday's own.

        The type has more days, so less noise; the weekday has the Friday evenings.
        """
        counts = self.counts
        weights = [self.shape_weights(today, day, other) for other in (0.03, 1)]
        both = weighted_mean(self.without_spikes, np.concatenate(weights))
        smooth = gaussian_filter1d(np.nan_to_num(both), SMOOTHING_MINUTES / counts.slot, axis=2)
        weekday, day_type = np.split(smooth + counts.slot, 2, axis=1)  # small counts bend less
        typical = both[:, len(day) :] * weekday / day_type
        return np.asarray(typical / np.maximum(np.nansum(typical, axis=2, keepdims=True), 1e-9))

    def whole_days(self, today: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Forecasts [series, case, slot] of days from the morning of `today`, and how unusual."""
        number = self.counts.date_numbers
        parts = self.totals.parts(number[today], number[day])
        total = np.maximum(np.expm1(sum(parts.values())), 0)[..., None]
        unusual = np.abs(parts["season"]) + np.abs(parts["holiday"]) + np.abs(parts["level"])
        if self.counts.daily:
            return total, unusual
        batches = np.array_split(
            np.arange(len(day)), total.size * self.counts.per_day // BATCH_CELLS + 1
        )
        shares = [self.shares(today[each], day[each]) for each in batches if len(each)]
        return total * np.concatenate(shares, axis=1), unusual

    def forecast(self, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """[series, origin, horizon], and the relative size of error to expect.

        Until a weekday has been seen, its forecast is NaN.
        """
        counts = self.counts
        day, slot = np.divmod(targets(counts, origins, horizon), counts.per_day)
        today = np.broadcast_to(origins[:, None] // counts.per_day, day.shape)
        cases, case = np.unique(today * len(counts.days) + day, return_inverse=True)
        made, unusual = self.whole_days(*np.divmod(cases, len(counts.days)))
        case = case.reshape(day.shape)
        mean = made[:, case, slot]
        for column, origin in enumerate(origins if len(self.crowds.events) else ()):
            morning = origin - origin % counts.per_day
            mean[:, column] += self.crowds.expected(morning, origin, origin + horizon)
        return np.maximum(mean, 0), (1 + unusual / 0.2).astype(np.float32)[:, case]
