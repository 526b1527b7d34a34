"""95% intervals that respect the dependence within a day.

Errors on one day move together, across slots and stations. So whole days are resampled, for
all stations at once. With under five days the blocks are eighths of a day instead.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

MIN_RESAMPLED_DAYS = 5
BLOCKS_A_DAY = 8
RESAMPLES = 1000
FEW_DAYS = "these days only"


@dataclass(frozen=True)
class Effect:
    estimate: float
    low: float
    high: float
    basis: str

    def __str__(self) -> str:
        return (
            f"{self.estimate:,.2f} (95% interval {self.low:,.2f} to {self.high:,.2f}, {self.basis})"
        )


def block_sums(values: np.ndarray) -> tuple[np.ndarray, str]:
    """[k, day, slot] summed to [block, k], without the blocks that hold nothing."""
    days = int(np.isfinite(values).any(axis=(0, 2)).sum())
    pieces = np.array_split(values, 1 if days >= MIN_RESAMPLED_DAYS else BLOCKS_A_DAY, axis=2)
    sums = [np.nansum(piece, axis=2).T[np.isfinite(piece).any(axis=(0, 2))] for piece in pieces]
    return np.concatenate(sums), f"{days} days" if days >= MIN_RESAMPLED_DAYS else FEW_DAYS


def bootstrap(
    blocks: np.ndarray, statistic: Callable[[np.ndarray], float], basis: str
) -> Effect | None:
    """statistic(sum of blocks) +/- t_(n-1) sqrt(n / (n - 1)) x its spread over resamples.

    Plain percentiles of the resamples are too narrow with a week of days; Student's t is not.
    """
    n = len(blocks)
    if n < 2:
        return None
    draws = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLES)
    with np.errstate(invalid="ignore", divide="ignore"):
        estimate = float(statistic(blocks.sum(axis=0)))
        resampled = np.array([statistic(sums) for sums in draws @ blocks])
    if not np.isfinite(estimate):
        return None
    margin = float(
        stdtrit(n - 1, 0.975) * np.sqrt(n / (n - 1)) * resampled[np.isfinite(resampled)].std()
    )
    return Effect(estimate, estimate - margin, estimate + margin, basis)


def totals(values: np.ndarray) -> list[np.ndarray]:
    """The sum and the number of known values, by [day, slot]."""
    values = values.reshape(-1, *values.shape[-2:])
    number = np.isfinite(values).sum(axis=0)
    return [np.where(number > 0, each, np.nan) for each in (np.nansum(values, axis=0), number)]


def advantage(loss: np.ndarray, rival_loss: np.ndarray) -> Effect | None:
    """Mean (rival's loss - loss) on shared cells [..., day, slot]. Positive is a win."""
    blocks, basis = block_sums(np.array(totals(rival_loss - loss)))
    return bootstrap(blocks, lambda sums: sums[0] / sums[1], basis)


def contrast(
    top: np.ndarray, bottom: np.ndarray, other_top: np.ndarray, other_bottom: np.ndarray
) -> Effect | None:
    """100 (sum top / sum bottom - the same of the other), from arrays [day, slot]."""
    parts = np.array([top, bottom, other_top, other_bottom], dtype=float)
    blocks, basis = block_sums(parts)
    if min((np.nansum(parts[i], axis=1) > 0).sum() for i in (1, 3)) < 2 and basis != FEW_DAYS:
        return None  # one day says nothing about how days vary
    return bootstrap(blocks, lambda sums: 100 * (sums[0] / sums[1] - sums[2] / sums[3]), basis)
