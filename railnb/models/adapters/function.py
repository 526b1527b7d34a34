"""A plain function as a forecaster. It is called once for each series and origin."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from railnb.data.city import City
from railnb.errors import InputError
from railnb.gaps import carry_forward
from railnb.models.base import Forecast, Forecaster, needs_days
from railnb.models.conformal import CALIBRATION_DAYS, past_actuals, with_interval
from railnb.parallel import each

CALIBRATION_CALLS = 5_000
CALLS_A_SERIES = 20  # at least


@dataclass(frozen=True)
class Function(Forecaster):
    """`function(past, horizon)` gets a copy of one series up to an origin, and nothing later."""

    function: Callable[..., Any]
    name: str = "function"

    def refusals(self, city: City, first_day: int) -> list[str]:
        return [needs_days(2, first_day)] * len(city.counts.days)

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        counts, first, rng = city.counts, int(origins[0]), np.random.default_rng(self.seed)
        # The intervals come from trials in the week before the test, or the history's later half.
        lately = np.arange(max(first - CALIBRATION_DAYS * counts.per_day, first // 2), first)
        calls = max(CALLS_A_SERIES, CALIBRATION_CALLS // len(counts.series))
        trials = [np.sort(rng.permutation(lately)[:calls]) for _ in counts.values]
        tasks = (
            (y, np.r_[past, origins], horizon)
            for y, past in zip(counts.values, trials, strict=True)
        )
        past_mean, mean = np.split(np.array(each(self._one_series, tasks)), [-len(origins)], axis=1)
        actual = [
            past_actuals(y, past, horizon, first)
            for y, past in zip(counts.flat, trials, strict=True)
        ]
        gappy = np.flatnonzero(np.isnan(counts.flat[:, : origins[-1]]).any(axis=1))
        note = "its gaps were filled from earlier counts before the function saw them"
        return Forecast(
            with_interval(mean, past_mean, np.array(actual)), [(r, note) for r in gappy]
        )

    def _one_series(self, y: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        """A gap takes its slot's count on the latest day with one, else the count before, or 0."""
        filled = np.nan_to_num(carry_forward(carry_forward(y, axis=0).ravel()))
        season = {"season": y.shape[1]} if takes(self.function, season=1) else {}
        answers = (self.function(filled[:origin].copy(), horizon, **season) for origin in origins)
        return np.array([self._checked(answer, horizon) for answer in answers])

    def _checked(self, answer: Any, horizon: int) -> np.ndarray:
        try:
            mean = np.array(answer, float).reshape(horizon)
        except (TypeError, ValueError):
            mean = np.full(horizon, np.nan)
        if not np.isfinite(mean).all():
            shown = " ".join(repr(answer).split())[:80]
            raise InputError(
                f"The function {self.name} returned {shown}. It has to return {horizon} finite "
                "number(s), one for each slot ahead."
            )
        return mean


def takes(function: Callable[..., Any], **named: object) -> bool:
    """Whether it can be called with a past, a horizon and these further arguments."""
    try:
        signature = inspect.signature(function)
        signature.bind("past", "horizon", **named)
    except (TypeError, ValueError):
        return False
    return named.keys() <= signature.parameters.keys()
