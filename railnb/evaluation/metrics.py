"""Scores of forecasts f against actual counts y. Cells where y is missing are left out."""

from collections.abc import Callable

import numpy as np

from railnb.gaps import mask_like, mean_of
from railnb.models.base import LEVEL

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


def absolute_error(y: np.ndarray, f: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(y - f))


def percentage_error(y: np.ndarray, f: np.ndarray) -> np.ndarray:
    """100 |y - f| / y, and NaN where y is zero."""
    return np.asarray(100 * np.abs(y - f) / np.where(y > 0, y, np.nan))


def outside_10(y: np.ndarray, f: np.ndarray) -> np.ndarray:
    """100 where a forecast misses by more than 10%, else 0; NaN where y is zero."""
    error = percentage_error(y, f)
    return mask_like(100 * (error > 10 + 1e-9), error)


def interval_score(y: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The width, plus 2 / alpha times the distance by which y falls outside."""
    return np.asarray(
        upper - lower + 2 / (1 - LEVEL) * (np.maximum(lower - y, 0) + np.maximum(y - upper, 0))
    )


def mase_scale(history: np.ndarray) -> np.ndarray:
    """By series: the MAE of repeating the day before, over a history [series, day, slot]."""
    scale = mean_of(np.abs(np.diff(history, axis=1)), (1, 2))
    return np.where(scale > 0, scale, np.nan)


def score(
    y: np.ndarray,
    f: np.ndarray,
    lower: np.ndarray | None = None,
    upper: np.ndarray | None = None,
    scale: np.ndarray | None = None,
) -> dict[str, float]:
    """Every metric. MAPE and the share within 10% leave out `zero_cells`; the rest keep them."""
    known = np.isfinite(y)
    if not all(np.isfinite(each[known]).all() for each in (f, lower, upper) if each is not None):
        raise ValueError("A forecast is NaN or infinite where a count exists.")
    y, f = y[known], f[known]
    error = absolute_error(y, f)
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = {
            "MAE": mean_of(error, 0),
            "RMSE": np.sqrt(mean_of(error**2, 0)),
            "MAPE": mean_of(percentage_error(y, f), 0),
            "WMAPE": 100 * error.sum() / y.sum(),
            "R2": 1 - (error**2).sum() / ((y - mean_of(y, 0)) ** 2).sum(),
            "within_10": 100 - mean_of(outside_10(y, f), 0),
        }
    if scale is not None:
        scores["MASE"] = mean_of(error / np.broadcast_to(scale, known.shape)[known], 0)
    if lower is not None and upper is not None:
        scores["coverage"] = 100 * mean_of(1.0 * ((lower[known] <= y) & (y <= upper[known])), 0)
        scores["interval_score"] = mean_of(interval_score(y, lower[known], upper[known]), 0)
    sizes = {"cells": len(y), "zero_cells": int((y == 0).sum())}
    return {name: float(value) for name, value in scores.items()} | sizes
