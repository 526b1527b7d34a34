"""Three forecasts that any method has to beat."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.gaps import carry_forward
from railnb.models.base import Forecast, Forecaster, needs_days, targets
from railnb.models.conformal import CALIBRATION_DAYS, past_actuals, with_interval
from railnb.models.earlier_days import EarlierDays
from railnb.models.profile import profile_at

CALIBRATION_CELLS = 2_000_000


def last_value(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """f_t = y_(o-1), the latest count before the origin o."""
    latest = counts.flat[:, origins - 1]
    gappy = np.isnan(latest).any(axis=1)
    latest[gappy] = carry_forward(counts.flat[gappy])[:, origins - 1]
    return np.repeat(latest[..., None], horizon, axis=2)


def last_week(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """f_(d,k) = y_(d-7,k): the same slot k on the latest such weekday with a count."""
    same_weekday = EarlierDays(counts, counts.days.day_of_week.to_numpy())
    return same_weekday.at(slice(None), origins[:, None], targets(counts, origins, horizon))


def profile(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """f_(d,k) = a weighted mean of y_(d',k) over earlier days d' of the same type as d."""
    return profile_at(counts, slice(None), origins[:, None], targets(counts, origins, horizon))


class Baseline(Forecaster):
    """A rule for the mean, with an interval from the rule's errors in the week before the test."""

    @staticmethod
    @abstractmethod
    def rule(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray: ...

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        counts, first = city.counts, origins[0]
        past = np.arange(max(1, first - CALIBRATION_DAYS * counts.per_day), first)
        keep = max(20, CALIBRATION_CELLS // (len(counts.series) * horizon))
        past = np.sort(np.random.default_rng(self.seed).permutation(past)[:keep])
        both = self.rule(counts, np.r_[past, origins], horizon)
        past_mean, mean = np.split(both, [len(past)], axis=1)
        actual = past_actuals(counts.flat, past, horizon, first)
        for stand_in in (profile, last_value):  # if the history is too short to try the rule on
            if np.isfinite(past_mean + actual).any(axis=0)[:, 0].sum() < min(counts.per_day, 20):
                past_mean = stand_in(counts, past, horizon)
        unknown = np.isnan(mean)
        rows = np.flatnonzero(unknown.any(axis=(1, 2)))
        if len(rows):
            latest = np.nan_to_num(last_value(counts.take(rows), origins, horizon))
            mean[rows] = np.where(unknown[rows], latest, mean[rows])
        note = "some slots have no history; used the last value there, or 0 before the first"
        return Forecast(with_interval(mean, past_mean, actual), [(row, note) for row in rows])


@dataclass(frozen=True)
class LastValue(Baseline):
    name = "last-value"
    rule = staticmethod(last_value)


@dataclass(frozen=True)
class LastWeek(Baseline):
    name = "last-week"
    rule = staticmethod(last_week)

    def refusals(self, city: City, first_day: int) -> list[str]:
        weekday = city.counts.days.day_of_week
        return [
            ""
            if each in weekday[:day]
            else f"it needs the same day of the week among its {day} earlier day(s)"
            for day, each in enumerate(weekday)
        ]


@dataclass(frozen=True)
class Profile(Baseline):
    name = "profile"
    rule = staticmethod(profile)

    def refusals(self, city: City, first_day: int) -> list[str]:
        works = city.counts.workday
        earlier = np.where(works, np.cumsum(works), np.cumsum(~works)) - 1
        kinds = np.where(works, "workday", "day off")
        return [needs_days(1, int(n), str(kind)) for n, kind in zip(earlier, kinds, strict=True)]
