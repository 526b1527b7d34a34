"""Arrays in which NaN marks a missing value."""

import numpy as np


def mask_like(values: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """`values`, but missing wherever one of the others is. Shapes broadcast."""
    for other in others:
        values = np.where(np.isfinite(other), values, np.nan)
    return values


def carry_forward(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Each gap takes the latest value before it."""
    values = np.moveaxis(values, axis, -1)
    latest = np.where(np.isnan(values), 0, np.arange(values.shape[-1], dtype=np.int32))
    return np.moveaxis(np.take_along_axis(values, np.maximum.accumulate(latest, -1), -1), -1, axis)


def mean_of(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The mean of what is not missing; NaN, without a warning, where all of it is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.isfinite(values).sum(axis))


def median_of(values: np.ndarray, axis: int) -> np.ndarray:
    """The median of what is not missing. Sorting puts NaN last, and is faster than nanmedian."""
    ordered, n = np.sort(values, axis), np.isfinite(values).sum(axis, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(n - 1) // 2, n // 2], axis), axis)
    return np.asarray(middle.mean(axis))


def shifted(values: np.ndarray, lags: range) -> np.ndarray:
    """[lag, ...]: the values so many places earlier on the last axis, with NaN past the ends."""
    room = max(-lags[0], lags[-1])
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(room, room)], constant_values=np.nan)
    return np.array([padded[..., room - lag :][..., : values.shape[-1]] for lag in lags])
