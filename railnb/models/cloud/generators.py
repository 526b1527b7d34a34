"""Normal clouds (Ex, En, He): their generators, and how two of them merge."""

from typing import NamedTuple

import numpy as np

from railnb.gaps import mean_of


class Cloud(NamedTuple):
    """Expectation, entropy and hyper-entropy. Each may be an array, for many clouds at once."""

    ex: np.ndarray
    en: np.ndarray
    he: np.ndarray

    def pick(self, index: np.ndarray | int) -> Cloud:
        return Cloud(*(part[index] for part in self))

    def spreads(self, noise: np.ndarray) -> np.ndarray:
        """s ~ N(En, He^2), one for each standard normal in `noise`, along a new last axis."""
        return np.asarray(
            np.abs(np.asarray(self.en)[..., None] + np.multiply.outer(self.he, noise))
        )


def forward(cloud: Cloud, drops: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Drops x ~ N(Ex, s^2) and their certainties exp(-(x - Ex)^2 / 2 s^2)."""
    noise, z = np.random.default_rng(seed).standard_normal((2, drops))
    return cloud.ex + cloud.spreads(noise) * z, np.exp(-(z**2) / 2)


def backward(x: np.ndarray) -> Cloud:
    """Ex = mean, En = sqrt(pi / 2) mean |x - Ex|, He = sqrt(S^2 - En^2), or 0 if S^2 < En^2."""
    ex, n = mean_of(x, -1), np.isfinite(x).sum(axis=-1)
    deviation = x - ex[..., None]
    en = np.sqrt(np.pi / 2) * mean_of(np.abs(deviation), -1)
    variance = mean_of(deviation**2, -1) * n / np.maximum(n - 1, 1)
    return Cloud(ex, en, np.sqrt(np.maximum(variance - en**2, 0)))


def trend_share(history_en: np.ndarray, trend_en: np.ndarray, by: str = "entropy") -> np.ndarray:
    """Reconstructed: the weight w of the trend in the merged Ex = (1 - w) Ex_H + w Ex_R.

    By "entropy", w = En_R / (En_H + En_R), which favours the vaguer cloud. By "precision",
    w = En_H^2 / (En_H^2 + En_R^2), as for two measurements of one quantity.
    """
    a, b = np.maximum(np.abs(history_en), 1e-9), np.maximum(trend_en, 1e-9)
    return np.asarray(b / (a + b) if by == "entropy" else a**2 / (a**2 + b**2))
