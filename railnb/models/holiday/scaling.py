"""The paper's baseline: last year's holiday, scaled to this year's week before it."""

import numpy as np

from railnb.gaps import mean_of


def coefficients(old: np.ndarray, old_week: np.ndarray, by_slot: bool = True) -> np.ndarray:
    """c_(d,k) = last year's holiday flow / the mean flow of the week before it.

    Arrays are [..., day, slot]. Per slot is reconstructed. Where that week had under one
    passenger a slot, or if not `by_slot`, the ratio is that of the whole day.
    """
    usual = mean_of(old_week, -2)[..., None, :]
    with np.errstate(invalid="ignore", divide="ignore"):
        daily = (mean_of(old, -1) / mean_of(usual, -1))[..., None]
        ratio = np.where((usual >= 1) & np.isfinite(old) & by_slot, old / usual, daily)
    return np.where(np.isfinite(ratio), ratio, np.nan)


def baseline(coefficient: np.ndarray, new_week: np.ndarray) -> np.ndarray:
    """b_(d,k) = c_(d,k) x this year's mean flow in slot k over the week before."""
    return np.asarray(coefficient * mean_of(new_week, -2)[..., None, :])
