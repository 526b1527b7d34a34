"""A day's profile as a few time clouds: the peak transform, and concept promotion."""

import numpy as np
from scipy.special import ndtr

from railnb.models.cloud.generators import Cloud

MAX_PEAKS = 99


def bell(t: np.ndarray, ex: np.ndarray | float, en: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.exp(-((t - ex) ** 2) / (2 * en**2)))


def peak_transform(
    profile: np.ndarray, tolerance: float = 0.05, vagueness: float = 0.1
) -> tuple[Cloud, np.ndarray]:
    """Reconstructed: g(t) ~ sum_i a_i exp(-(t - Ex_i)^2 / 2 En_i^2), with t in slots.

    Put a bell on the highest point of what is left, give it the width that leaves least, and
    subtract it, until no point is above `tolerance` times the highest. Returns clouds and a_i.
    The transform gives no He, so it is `vagueness` times En.
    """
    t, left = np.arange(len(profile)), profile.astype(float)
    found: list[tuple[int, float, float]] = []
    widths = np.geomspace(0.5, len(profile) / 4, 60)
    shapes = bell(np.arange(-len(t) + 1, len(t)), 0, widths[:, None])
    while left.max() > tolerance * profile.max() and len(found) < MAX_PEAKS:
        peak = int(left.argmax())
        rest = left - left[peak] * shapes[:, len(t) - 1 - peak :][:, : len(t)]
        # Overshoot cannot be mended by a later bell, so it costs far more than what remains.
        best = np.where(rest < 0, -20 * rest, rest).sum(axis=1).argmin()
        found.append((peak, widths[best], left[peak]))
        left = np.maximum(rest[best], 0)
    ex, en, amplitude = np.array(sorted(found)).T
    return Cloud(ex, en, vagueness * en), amplitude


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
