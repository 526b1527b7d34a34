"""Several misses in a row, all on one side, say that today is unlike any day of the training."""

import numpy as np

STREAK = 4  # slots
FADE = 0.7  # for each slot further ahead


def streak_steps(origins: np.ndarray) -> np.ndarray:
    """[origin, STREAK]: the last steps before each origin. The very first step has no forecast."""
    return np.maximum(origins[:, None] - np.arange(STREAK, 0, -1), 1)


def correction(misses: np.ndarray, slots: np.ndarray, horizon: int, per_day: int) -> np.ndarray:
    """0.7^h m^3 / (m^2 + 1), as [series, origin, h], for h = k - 1.

    m is the smallest of the `misses` [series, origin, STREAK] if
    all have one sign, and otherwise 0. A streak and what it corrects
    lie in one day: `slots` are the origins' places in theirs.
    """
    above = np.maximum(misses.min(axis=2), 0)
    below = np.minimum(misses.max(axis=2), 0)
    m = np.nan_to_num(above + below)[..., None]
    h, slot = np.arange(horizon), slots[:, None]
    same_day = (slot >= STREAK) & (slot + h < per_day)
    fading = (same_day * FADE**h).astype(np.float32)
    return np.asarray(fading * m**3 / (m**2 + 1))
