"""The forecaster interface.

An *origin* o is a step: a forecast made there may use steps before o and nothing else. Its
horizons 1, 2, ... are the steps o, o + 1, ...
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.errors import Unsupported

LEVEL = 0.9
Z = 1.6448536269514722  # the normal quantile of a 90% interval
Notes = list[tuple[int, str]]  # (series, what was done instead)


class Band(NamedTuple):
    """A forecast and the two ends of its 90% interval, as arrays of one shape."""

    mean: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def possible(self) -> Band:
        """With no negative count, and an interval that holds the mean."""
        mean = np.maximum(self.mean, 0)
        return Band(mean, np.clip(self.lower, 0, mean), np.maximum(self.upper, mean))


class Trials(NamedTuple):
    """A model's forecasts from earlier origins and then the asked ones, beside the profile's."""

    origins: np.ndarray
    mean: np.ndarray
    usual: np.ndarray


class Forecast:
    """What `Forecaster.predict` returns.

    Parameters
    ----------
    values : Band or array
        The mean, the lower end and the upper end, each [series, origin, horizon].
    notes : list of (int, str), optional
        A series' row, and what was done for it in place of the method.

    Attributes
    ----------
    mean, lower, upper : array
        The three parts by name.

    Examples
    --------
    >>> from railnb.models.base import Band, Forecast
    >>> mean = np.full((6, 1, 4), 100.0)
    >>> float(Forecast(Band(mean, lower=mean - 20, upper=mean + 20)).upper.max())
    120.0
    """

    def __init__(self, values: Band | np.ndarray, notes: Notes | None = None) -> None:
        self.values, self.notes = np.asarray(values, float), notes or []
        self.trials: Trials | None = None  # what the intervals came from, for those of totals

    @property
    def band(self) -> Band:
        return Band(*self.values)

    @property
    def mean(self) -> np.ndarray:
        return self.band.mean

    @property
    def lower(self) -> np.ndarray:
        return self.band.lower

    @property
    def upper(self) -> np.ndarray:
        return self.band.upper


@dataclass(frozen=True, kw_only=True)
class Forecaster(ABC):
    """A model that forecasts from all origins in one call, which is the fast way.

    It is handed the test days too, so it has to keep from reading past each origin. A backtest
    checks that it does.

    Parameters
    ----------
    seed : int
        For any random numbers that it draws.

    Attributes
    ----------
    name : str
        Its name in tables; by default that of the class.
    entries_only : bool
        True if it is to be given entries alone.
    pools_series : bool
        True if it learns across series, so that a comparison on a sample gives it all of them.
    scope : str
        Words for its cells, such as "workday entries", if it forecasts only some.

    Examples
    --------
    >>> from railnb.models.base import Band, Forecast, Forecaster
    >>> class Hundred(Forecaster):
    ...     def predict(self, city, origins, horizon):
    ...         mean = np.full((len(city.counts.series), len(origins), horizon), 100.0)
    ...         return Forecast(Band(mean, lower=mean / 10, upper=mean * 3))
    >>> railnb.backtest(railnb.load("beijing-sim"), Hundred(), "2019-03-17").model
    'Hundred'
    """

    name = ""
    entries_only: ClassVar[bool] = False
    pools_series: ClassVar[bool] = False
    scope: ClassVar[str] = ""
    seed: int = 0

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def refusals(self, city: City, first_day: int) -> list[str]:
        """Say which days it cannot forecast. By default it needs one earlier day.

        Parameters
        ----------
        city : City
        first_day : int
            The position in `city.counts.days` at which the test begins.

        Returns
        -------
        list of str
            For each of the city's days, the reason, or "" if it can be forecast.

        Examples
        --------
        >>> from railnb.models.sarima import Sarima
        >>> Sarima().refusals(railnb.load("beijing-sim"), first_day=1)[1]
        'it needs 2 earlier workdays and has 1'
        """
        return [needs_days(1, first_day)] * len(city.counts.days)

    @abstractmethod
    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        """Forecast `horizon` slots from each origin o, using `city.counts.flat[:, :o]` alone.

        Parameters
        ----------
        city : City
        origins : array of int
            Columns of `city.counts.flat`, ascending. An origin is the first slot to be forecast.
        horizon : int

        Returns
        -------
        Forecast
            Slots of refused days, and those past the last day, may hold anything.

        Examples
        --------
        >>> from railnb.models.baselines import LastValue
        >>> LastValue().predict(railnb.load("beijing-sim"), np.array([400, 401]), 3).mean.shape
        (6, 2, 3)
        """


def needs_days(need: int, have: int, kind: str = "day") -> str:
    plural = kind.replace("day", "days") if need > 1 else kind
    return "" if have >= need else f"it needs {need} earlier {plural} and has {have}"


def needs_days_of_each_type(counts: Counts, first_day: int, need: int) -> list[str]:
    before = counts.workday[:first_day]
    workday = needs_days(need, int(before.sum()), "workday")
    day_off = needs_days(need, int((~before).sum()), "day off")
    return [workday if works else day_off for works in counts.workday]


def needs_slots(counts: Counts, reasons: list[str]) -> list[str]:
    """For a method that works within the day."""
    return (
        ["it needs several slots a day, not daily totals"] * len(reasons)
        if counts.daily
        else reasons
    )


def targets(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """The steps [origin, horizon]. Those past the end repeat the last, and are never used."""
    return np.minimum(origins[:, None] + np.arange(horizon), counts.flat.shape[1] - 1)


def normal_interval(mean: np.ndarray, variance: np.ndarray) -> Band:
    return Band(mean, mean - Z * np.sqrt(variance), mean + Z * np.sqrt(variance))


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)
