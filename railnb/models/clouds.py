"""Normal clouds (Ex, En, He): their generators, and the clouds that make up a day's profile."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from railnb.models.base import mean_of

TIME_HYPER_ENTROPY = 0.1  # He / En of a time cloud; the peak transform gives no He
MAX_PEAKS = 99


class Cloud(NamedTuple):
    """Expectation, entropy and hyper-entropy. Each may be an array, for many clouds at once."""

    ex: np.ndarray
    en: np.ndarray
    he: np.ndarray

    def pick(self, index: np.ndarray | int) -> "Cloud":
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


def bell(t: np.ndarray, ex: np.ndarray | float, en: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.exp(-((t - ex) ** 2) / (2 * en**2)))


def peak_transform(
    profile: np.ndarray, widest: float = np.inf, tolerance: float = 0.05
) -> tuple[Cloud, np.ndarray]:
    """Reconstructed: g(t) ~ sum_i a_i exp(-(t - Ex_i)^2 / 2 En_i^2), with t in slots.

    Put a bell on the highest point of what is left, give it the width that leaves least, and
    subtract it, until no point is above `tolerance` times the highest. Returns clouds and a_i.
    """
    t, left = np.arange(len(profile)), profile.astype(float)
    found: list[tuple[int, float, float]] = []
    widths = np.geomspace(0.5, min(len(profile) / 4, widest), 60)
    shapes = bell(np.arange(-len(t) + 1, len(t)), 0, widths[:, None])
    while left.max() > tolerance * profile.max() and len(found) < MAX_PEAKS:
        peak = int(left.argmax())
        rest = left - left[peak] * shapes[:, len(t) - 1 - peak :][:, : len(t)]
        # Overshoot cannot be mended by a later bell, so it costs far more than what remains.
        best = np.where(rest < 0, -20 * rest, rest).sum(axis=1).argmin()
        found.append((peak, widths[best], left[peak]))
        left = np.maximum(rest[best], 0)
    ex, en, amplitude = np.array(sorted(found)).T
    return Cloud(ex, en, TIME_HYPER_ENTROPY * en), amplitude


def promote(clouds: Cloud, amplitude: np.ndarray, concepts: int) -> tuple[Cloud, np.ndarray]:
    """Reconstructed: merge the two closest neighbours until `concepts` are left.

    Each entropy is cut where the scaled curves cross, at c: e = En Phi(|c - Ex| / En). With
    w = a e, the new Ex and He are w-weighted means, En = e_1 + e_2 and a = (w_1 + w_2) / En.
    """
    table = np.array([*clouds, amplitude])
    while table.shape[1] > concepts:
        i = int(np.diff(table[0]).argmin())
        ex, en, he, a = table[:, i : i + 2]
        grid = ex[0] + (ex[1] - ex[0]) * np.arange(51) / 50
        heights = np.log(a)[:, None] - (grid - ex[:, None]) ** 2 / (2 * en[:, None] ** 2)
        crossing = grid[np.abs(heights[0] - heights[1]).argmin()]
        e = en * ndtr(np.abs(crossing - ex) / en)
        w = a * e
        table[:, i] = (w * ex).sum() / w.sum(), e.sum(), (w * he).sum() / w.sum(), w.sum() / e.sum()
        table = np.delete(table, i + 1, axis=1)
    return Cloud(*table[:3]), table[3]


def merge(history: Cloud, trend: Cloud, weights: str = "entropy") -> Cloud:
    """Reconstructed: Ex and He are weighted means of the two clouds'.

    "entropy" weighs by En and sums the En. "precision" weighs by 1 / En^2, as for two
    measurements of one quantity. "none" ignores the trend.
    """
    a, b = np.maximum(history.en, 1e-9), np.maximum(trend.en, 1e-9)
    share, en = {
        "entropy": (a / (a + b), a + b),
        "precision": (b**2 / (a**2 + b**2), a * b / np.hypot(a, b)),
        "none": (1.0, a),
    }[weights]
    return Cloud(
        share * history.ex + (1 - share) * trend.ex, en, share * history.he + (1 - share) * trend.he
    )
