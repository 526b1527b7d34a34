"""The forecaster interface.

An *origin* o is a step: a forecast made there may use steps before o and nothing else. Its
horizons 1, 2, ... are the steps o, o + 1, ...
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.errors import Unsupported

LEVEL = 0.9
Z = 1.6448536269514722  # the normal quantile of a 90% interval
Notes = list[tuple[int | np.integer, str]]  # (series, what was done instead)


@dataclass
class Forecast:
    """`values` is [mean / lower / upper, series, origin, horizon]."""

    values: np.ndarray
    notes: Notes = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Forecaster(ABC):
    name: ClassVar[str]
    entries_only: ClassVar[bool] = False
    seed: int = 0

    def refusals(self, city: City, first_day: int) -> list[str]:
        """For each day, why it cannot be forecast if tests begin on `first_day`; "" if it can."""
        return [needs_days(1, first_day)] * len(city.counts.days)

    @abstractmethod
    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        """Forecast from each of the ascending origins. Refused days may hold anything."""


def needs_days(need: int, have: int, kind: str = "day") -> str:
    plural = kind.replace("day", "days") if need > 1 else kind
    return "" if have >= need else f"it needs {need} earlier {plural} and has {have}"


def needs_days_of_each_type(counts: Counts, first_day: int, need: int) -> list[str]:
    before = counts.workday[:first_day]
    return [
        needs_days(need, int((before == works).sum()), "workday" if works else "day off")
        for works in counts.workday
    ]


def targets(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """The steps [origin, horizon]. Those past the end repeat the last, and are never used."""
    return np.minimum(origins[:, None] + np.arange(horizon), counts.flat.shape[1] - 1)


def normal_interval(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return np.stack([mean, mean - Z * np.sqrt(variance), mean + Z * np.sqrt(variance)])


def carry_forward(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Each gap takes the latest value before it."""
    values = np.moveaxis(values, axis, -1)
    latest = np.where(np.isnan(values), 0, np.arange(values.shape[-1], dtype=np.int32))
    return np.moveaxis(np.take_along_axis(values, np.maximum.accumulate(latest, -1), -1), -1, axis)


def mean_of(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The mean of what is not missing; NaN, without a warning, where all of it is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.isfinite(values).sum(axis))


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)
