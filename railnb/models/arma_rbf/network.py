"""The radial basis function (RBF) network."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from railnb.models.base import require

LAGS = 6
CENTRES = 8


def lagged(y: np.ndarray) -> np.ndarray:
    """Row t holds the LAGS values before t, for t = 0..len(y)."""
    return sliding_window_view(np.pad(y, (LAGS, 0)), LAGS)


def k_means(x: np.ndarray, size: int, seed: int | None = None) -> np.ndarray:
    """Ten times, move each centre to the mean of the rows nearest it.

    The centres start at rows spread evenly through the order of their sums, so that no result
    rests on a lucky draw. With a `seed`, they start at random rows.
    """
    distinct = np.unique(x.sum(axis=1).round(4), return_index=True)[1]
    require(len(distinct) > size, "the series varies too little for an RBF network")
    if seed is not None:
        distinct = np.random.default_rng(seed).permutation(distinct)
    starts = [part[len(part) // 2] for part in np.array_split(distinct, size)]
    with warnings.catch_warnings(action="ignore"):  # a centre with no rows stays where it is
        return np.asarray(kmeans2(x, x[starts], iter=10, minit="matrix")[0])


@dataclass(frozen=True)
class Rbf:
    """g(x) = w_0 + sum_i w_i exp(-|x - c_i|^2 / (2 s_i^2))."""

    centres: np.ndarray
    widths: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, size: int, seed: int | None = None) -> Rbf:
        """k-means centres; reconstructed widths, the mean distance to the two nearest centres."""
        centres = k_means(x, size, seed)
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


def fit_rbf(y: np.ndarray, steps: np.ndarray, size: int = CENTRES, seed: int | None = None) -> Rbf:
    """Learn y[t] from its last values, at these steps."""
    return Rbf.fit(lagged(y)[steps], y[steps], size, seed)
