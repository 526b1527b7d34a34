"""What the studies share: running a method fold by fold, and the baseline that it has to beat."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from railnb.data.counts import Counts
from railnb.errors import Unsupported
from railnb.models.profile import profile_at

Grids = dict[str, np.ndarray]  # each is [series, day, slot], with NaN on the days not tested
# (one series [day, slot], how many of its days are for training) -> arrays [later day, slot]
Method = Callable[[np.ndarray, int], Grids]
MODEL_SEEDS = 3
READING_SERIES = 8  # a table of readings reruns a method many times, so it uses a sample


def over_folds(method: Method, values: np.ndarray, folds: list[np.ndarray], history: int) -> Grids:
    """Fit each series on the `history` days before each fold. One that cannot be fitted is NaN."""
    grids: Grids = defaultdict(lambda: np.full(values.shape, np.nan))
    for fold in folds:
        first = max(0, fold[0] - history)
        for row, y in enumerate(values[:, first : fold[-1] + 1]):
            with suppress(Unsupported):
                for name, made in method(y, fold[0] - first).items():
                    grids[name][row, fold] = made.reshape(-1, y.shape[1])[fold - fold[0]]
    return grids


def daily_profile(counts: Counts, days: np.ndarray) -> np.ndarray:
    """The profile of these days as it stood each morning, as a grid."""
    grid, steps = np.full(counts.values.shape, np.nan), counts.steps(days)
    made = profile_at(counts, slice(None), steps - steps % counts.per_day, steps)
    grid[:, days] = made.reshape(len(grid), len(days), -1)
    return grid


def seeds_from(seed: int) -> range:
    return range(MODEL_SEEDS * seed, MODEL_SEEDS * (seed + 1))
