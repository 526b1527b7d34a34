"""Three forecasts that any method has to beat."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.models.base import needs_days, targets
from railnb.models.calibrated import Calibrated, Means, last_value
from railnb.models.earlier_days import EarlierDays
from railnb.models.profile import profile


def last_week(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """f_(d,k) = y_(d-7,k): the same slot k on the latest such weekday with a count."""
    same_weekday = EarlierDays(counts, counts.days.day_of_week.to_numpy())
    return same_weekday.at(slice(None), origins[:, None], targets(counts, origins, horizon))


class Baseline(Calibrated):
    """A rule with nothing to fit."""

    @staticmethod
    @abstractmethod
    def rule(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray: ...

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        return Means(self.rule(city.counts, origins, horizon))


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
    is_profile = True
    rule = staticmethod(profile)

    def refusals(self, city: City, first_day: int) -> list[str]:
        works = city.counts.workday
        earlier = np.where(works, np.cumsum(works), np.cumsum(~works)) - 1
        kinds = np.where(works, "workday", "day off")
        return [needs_days(1, int(n), str(kind)) for n, kind in zip(earlier, kinds, strict=True)]
