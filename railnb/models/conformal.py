"""Intervals from a model's own past errors (split conformal prediction, by group)."""

import numpy as np

from railnb.models.base import LEVEL, Band, Z

CALIBRATION_DAYS = 7
GROUP_SIZE = 150
MAX_GROUPS = 10


def error_quantiles(
    errors: np.ndarray, past_key: np.ndarray, key: np.ndarray, level: float = LEVEL
) -> np.ndarray:
    """The 5% and 95% quantiles [2, *key.shape] of past errors with a similar key.

    Past errors are cut into equal groups by their key. In a group of n, the upper quantile is
    the ceil(0.95 (n + 1))-th smallest error, and the lower one likewise from the other end.
    """
    known = np.isfinite(errors)
    errors, past_key = errors[known], past_key[known]
    if len(errors) < 20:
        return np.multiply.outer([-Z, Z], np.ones_like(key))
    groups = int(np.clip(len(errors) // GROUP_SIZE, 1, MAX_GROUPS))
    edges = np.unique(np.quantile(past_key, np.arange(groups) / groups, method="lower"))[1:]
    past_group, quantiles = np.searchsorted(edges, past_key, "right"), []
    for group in range(len(edges) + 1):
        ordered = np.sort(errors[past_group == group])
        rank = min(int(np.ceil((1 + level) / 2 * (len(ordered) + 1))), len(ordered))
        quantiles.append((ordered[-rank], ordered[rank - 1]))
    return np.array(quantiles).T[:, np.searchsorted(edges, key, "right")]


def with_interval(mean: np.ndarray, past_mean: np.ndarray, past_actual: np.ndarray) -> Band:
    """An interval for each horizon (the last axis), from past errors (y - f) / sqrt(f + 1)."""
    mean, past_mean = np.maximum(mean, 0), np.maximum(past_mean, 0)
    errors = (past_actual - past_mean) / np.sqrt(past_mean + 1)
    ends = np.stack([mean, mean])
    reach = max(1, int(np.isfinite(errors).any(axis=tuple(range(errors.ndim - 1))).sum()))
    for h in range(mean.shape[-1]):
        seen = min(h, reach - 1)  # beyond the history's length, the longest horizon it has
        quantiles = error_quantiles(errors[..., seen], past_mean[..., seen], mean[..., h])
        ends[..., h] += quantiles * np.sqrt(mean[..., h] + 1)
    return Band(mean, *ends).possible()


def past_actuals(flat: np.ndarray, past: np.ndarray, horizon: int, before: int) -> np.ndarray:
    """What followed the `past` origins, as far as it was known at step `before`."""
    steps = past[:, None] + np.arange(horizon)
    return np.where(steps < before, flat[..., np.minimum(steps, before - 1)], np.nan)
