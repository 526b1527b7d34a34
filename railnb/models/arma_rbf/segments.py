"""Change points, which cut a day into regimes."""

import numpy as np


def waves(y: np.ndarray) -> np.ndarray:
    """Where each wave starts: every second sign change of the forward slope."""
    slope = np.sign(np.diff(y))
    moving = np.flatnonzero(slope)
    return np.r_[0, moving[1:][np.diff(slope[moving]) != 0][1::2]].astype(int)


def change_points(y: np.ndarray, control: float = 0.8) -> np.ndarray:
    """Reconstructed: keep b if |mean(y[last kept : b]) - mean(wave from b)| > control sd(y)."""
    starts, kept = waves(y), [0]
    for start, end in zip(starts[1:], np.r_[starts, len(y)][2:], strict=True):
        if abs(y[kept[-1] : start].mean() - y[start:end].mean()) > control * y.std():
            kept.append(start)
    return np.array(kept[1:], dtype=int)


def regimes(points: np.ndarray, per_day: int) -> np.ndarray:
    """Each slot's regime. The last one runs overnight into the first."""
    return np.searchsorted(points, np.arange(per_day), "right") % max(len(points), 1)


def best_cuts(y: np.ndarray, price: float) -> np.ndarray:
    """The cuts that minimise the squared distances from each segment's mean, plus `price` a cut.

    F(t) = min_s F(s) + cost(y[s:t]) + price, over segments of two values or more. PELT finds
    the same cuts; it only skips starts s that cannot win.
    """
    sums, squares = (np.r_[0, np.cumsum(y**power)] for power in (1, 2))
    best, last_cut = np.r_[0, np.full(len(y), np.inf)], np.zeros(len(y) + 1, int)
    for t in range(2, len(y) + 1):
        s = np.arange(t - 1)
        total = best[s] + squares[t] - squares[s] - (sums[t] - sums[s]) ** 2 / (t - s) + price
        best[t], last_cut[t] = total.min(), total.argmin()
    cuts = [last_cut[-1]]
    while cuts[-1]:
        cuts.append(last_cut[cuts[-1]])
    return np.array(cuts[-2::-1], dtype=int)
