"""A plain function as a forecaster. It is called once for each series and origin."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from railnb.data.city import City
from railnb.errors import InputError
from railnb.gaps import carry_forward
from railnb.models.base import needs_days
from railnb.models.calibrated import Calibrated, Means
from railnb.parallel import each

CALIBRATION_CALLS = 5_000
CALLS_A_SERIES = 20  # at least


@dataclass(frozen=True)
class Function(Calibrated):
    """`function(past, horizon)` gets a copy of one series up to an origin, and nothing later."""

    function: Callable[..., Any]
    name: str = "function"

    def refusals(self, city: City, first_day: int) -> list[str]:
        return [needs_days(2, first_day)] * len(city.counts.days)

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        counts, rng = city.counts, np.random.default_rng(self.seed)
        # Calls may be slow, so each series gets some of the trials, in the history's later half.
        trials = np.flatnonzero((origins < first) & (origins >= first // 2))
        calls = max(CALLS_A_SERIES, CALIBRATION_CALLS // len(counts.series))
        asked = np.flatnonzero(origins >= first)
        chosen = [np.r_[np.sort(rng.permutation(trials)[:calls]), asked] for _ in counts.values]
        tasks = ((y, origins[some], horizon) for y, some in zip(counts.values, chosen, strict=True))
        mean = np.full((len(counts.series), len(origins), horizon), np.nan)
        for row, made in enumerate(each(self._one_series, tasks)):
            mean[row, chosen[row]] = made
        gappy = np.flatnonzero(np.isnan(counts.flat[:, : origins[-1]]).any(axis=1))
        note = "its gaps were filled from earlier counts before the function saw them"
        return Means(mean, [(int(row), note) for row in gappy])

    def _one_series(self, y: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        """A gap takes its slot's count on the latest day with one, else the count before, or 0."""
        filled = np.nan_to_num(carry_forward(carry_forward(y, axis=0).ravel()))
        season = {"season": y.shape[1]} if takes(self.function, season=1) else {}
        answers = (self.function(filled[:origin].copy(), horizon, **season) for origin in origins)
        return np.array([self._checked(answer, horizon) for answer in answers])

    def _checked(self, answer: Any, horizon: int) -> np.ndarray:
        try:
            mean = np.array(answer, float).reshape(horizon)
        except TypeError, ValueError:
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
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        signature.bind("past", "horizon", **named)
    except TypeError, ValueError:
        return False
    return named.keys() <= signature.parameters.keys()
