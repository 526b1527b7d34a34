"""The radial basis function (RBF) network."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from railnb.models.base import require

LAGS = 6


CENTRES = (4, 8, 16)


def lagged(y: np.ndarray) -> np.ndarray:
    """Row t holds the LAGS values before t, for t = 0..len(y)."""
    return sliding_window_view(np.pad(y, (LAGS, 0)), LAGS)


@dataclass(frozen=True)
class Rbf:
    """g(x) = w_0 + sum_i w_i exp(-|x - c_i|^2 / (2 s_i^2))."""

    centres: np.ndarray
    widths: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, size: int, seed: int) -> "Rbf":
        """k-means centres; reconstructed widths, the mean distance to the two nearest centres."""
        require(
            len(np.unique(x.round(6), axis=0)) > size,
            "the series varies too little for an RBF network",
        )
        centres = KMeans(size, n_init=1, random_state=seed).fit(x).cluster_centers_
        widths = np.sort(cdist(centres, centres), axis=1)[:, 1:3].mean(axis=1)
        hidden = cls(centres, widths, np.empty(0)).hidden(x)
        return cls(centres, widths, np.linalg.lstsq(hidden, y, rcond=1e-6)[0])

    def hidden(self, x: np.ndarray) -> np.ndarray:
        return np.c_[
            np.ones(len(x)), np.exp(-cdist(x, self.centres, "sqeuclidean") / (2 * self.widths**2))
        ]

    def ahead(self, x: np.ndarray, horizon: int = 1) -> np.ndarray:
        """[row, horizon], feeding each forecast back in."""
        for _ in range(horizon):
            x = np.c_[x, self.hidden(x[:, -LAGS:]) @ self.weights]
        return x[:, LAGS:]


def fit_rbf(y: np.ndarray, steps: np.ndarray, seed: int) -> Rbf:
    """Learn y[t] from its last values at these steps. Their last quarter chooses the size."""
    x, (early, late) = lagged(y), np.split(steps, [len(steps) * 3 // 4])
    sizes = [size for size in CENTRES if size == CENTRES[0] or len(early) >= 10 * size]
    errors = [
        np.abs(Rbf.fit(x[early], y[early], size, seed).ahead(x[late])[:, 0] - y[late]).mean()
        for size in sizes
    ]
    return Rbf.fit(x[steps], y[steps], sizes[int(np.argmin(errors))], seed)
