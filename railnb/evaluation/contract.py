"""What every count model promises, and the checks that hold it to that."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar
from railnb.data.city import City, check_city, load
from railnb.data.cityfile import CityFile, Service
from railnb.data.simulate import card_trips
from railnb.errors import InputError, described
from railnb.models.adapters.choose import as_forecaster, is_ours
from railnb.models.base import Forecast, Forecaster

CHECKED_DAYS = 6


@dataclass(frozen=True)
class Trial:
    """One call of a model's `predict`. Only the `used` forecasts [origin, horizon] are judged."""

    city: City
    model: Forecaster
    origins: np.ndarray
    horizon: int
    used: np.ndarray

    def run(self) -> Forecast:
        """An outsider's model works on copies: it can neither remember a run nor alter the data."""
        city, model = self.city, self.model
        if not is_ours(model):
            city, model = city.with_counts(deepcopy(city.counts)), deepcopy(model)
        result = model.predict(city, self.origins.copy(), self.horizon)
        shape = (len(city.counts.series), len(self.origins), self.horizon)
        if not isinstance(result, Forecast) or result.values.shape != (3, *shape):
            got = (
                f"the shape {result.values.shape}"
                if isinstance(result, Forecast)
                else described(result)
            )
            raise InputError(
                f"The model {model.name} has to return a Forecast of a mean, a lower and an upper "
                f"end, each [series, origin, horizon] = {shape}. What it returned is {got}."
            )
        return result

    def refuse(self, where: np.ndarray, fault: str, remedy: str = "") -> None:
        """Raise if a judged cell [series, origin, horizon] is marked, and name the earliest."""
        if (where := where & self.used).any():
            column, h, row = np.argwhere(where.transpose(1, 2, 0))[0]
            counts, origin = self.city.counts, self.origins[column]
            raise InputError(
                f"The model {self.model.name} {fault}: see its forecast for {counts.labels[row]} "
                f"at {counts.times[origin + h]:%Y-%m-%d %H:%M}, {h + 1} slot(s) ahead.{remedy}"
            )

    def check_finite(self, result: Forecast) -> None:
        self.refuse(
            ~np.isfinite(result.values).all(axis=0), "returned a forecast that is NaN or infinite"
        )

    def check_repeatable(self, result: Forecast) -> None:
        self.refuse(
            _changed(result, self.run()),
            "gives another result each time",
            " Draw its random numbers from np.random.default_rng(self.seed).",
        )

    def check_no_look_ahead(self, result: Forecast, cuts: int = 3) -> None:
        """Replace the data from an origin on. No forecast from it, or from before, may change."""
        judged = self.origins[self.used.any(axis=1)]
        # The first origin, the last, and others that seldom fall at the start of a day.
        places = np.r_[0, np.sort(np.arange(1, cuts - 1) * 0.618 % 1), 1]
        for cut in np.unique(judged[(places * (len(judged) - 1)).astype(int)]):
            other = replace(self, city=with_another_future(self.city, cut)).run()
            changed = _changed(result, other) & (self.origins <= cut)[:, None]
            if (changed & self.used).any():
                self.check_repeatable(result)
            self.refuse(
                changed,
                "looks ahead",
                f" It changed when the data from {self.city.counts.times[cut]:%Y-%m-%d %H:%M} on "
                "was replaced. From an origin o, read only city.counts.flat[:, :o].",
            )


def _changed(one: Forecast, other: Forecast) -> np.ndarray:
    return np.asarray(~np.isclose(one.values, other.values, 1e-7, 1e-7, equal_nan=True).all(axis=0))


def with_another_future(city: City, origin: int) -> City:
    """The city with every count from this step on changed, and no trip from then on."""
    counts, rng = city.counts, np.random.default_rng(0)
    future = (np.arange(counts.flat.shape[1]) >= origin).reshape(counts.values.shape[1:])

    def altered(y: np.ndarray) -> np.ndarray:
        lower = (y > 0) & (rng.random(y.shape) < 0.4)
        return np.where(future, np.where(lower, y // 3, 3 * np.nan_to_num(y) + 10), y)

    tail = None if counts.tail is None else altered(counts.tail)
    other = city.with_counts(replace(counts, values=altered(counts.values), tail=tail))
    return replace(other, trips_until=counts.times[origin])


def check_model(model: Any, city: City | None = None, *, horizon: int = 4) -> None:
    """The contract test, which each of railnb's own count models passes.

    The forecasts of the last six days, exactly as the model returns them, have to be finite, not
    negative, inside their intervals, the same on a second run, and unchanged when the data from
    their origin on is replaced.

    Parameters
    ----------
    model
        Anything that `backtest` takes.
    city : City, optional
        By default a small simulated one, with card records and a repeated holiday.
    horizon : int
        Slots ahead.

    Raises
    ------
    InputError
        At the first clause that is broken, naming the first forecast that breaks it.

    Examples
    --------
    >>> railnb.check_model("last-week")
    """
    forecaster, city = as_forecaster(model), small_city() if city is None else city
    check_city(city)
    city = city.with_counts(city.counts.entries() if forecaster.entries_only else city.counts)
    days = len(city.counts.days)
    first = max(days - CHECKED_DAYS, (days + 1) // 2)
    reasons = forecaster.refusals(city, first)
    if not (allowed := [day for day in range(first, days) if not reasons[day]]):
        raise InputError(
            f"The model {forecaster.name} refuses the last days of {city.name}: {reasons[-1]}. "
            "Pass a city that suits it."
        )
    origins = city.counts.steps(np.arange(first, days))
    used = np.isin(origins[:, None] + np.arange(horizon), city.counts.steps(np.array(allowed)))
    trial = Trial(city, forecaster, origins, horizon, used)
    result = trial.run()
    trial.check_finite(result)
    trial.refuse(result.values.min(axis=0) < 0, "returned a negative count")
    outside = (result.mean < result.lower) | (result.mean > result.upper)
    trial.refuse(outside, "has a mean outside its interval")
    trial.check_repeatable(result)
    trial.check_no_look_ahead(result, cuts=6)


def small_city() -> City:
    """Simulated cards at two stations: four weeks to Mid-Autumn 2019, and that holiday in 2018."""
    days = pd.date_range("2018-09-15", "2018-09-24").append(
        pd.date_range("2019-08-19", "2019-09-15")
    )
    hours = Service.model_validate({"start": "06:00", "end": "22:00"})
    spec = CityFile.model_construct(country="CN", service=hours)
    trips = next(card_trips(np.random.default_rng(0), spec, days, 12_000, stations=2))
    city = load(trips[["card", "time", "origin"]], slot="20min")
    counts = replace(city.counts.coarsen(60), calendar=Calendar("CN"))
    return replace(city, name="a small simulated city", simulated=True, counts=counts)
