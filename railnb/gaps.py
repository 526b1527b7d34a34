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
