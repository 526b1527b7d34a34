"""Effects with 95% intervals that respect how alike neighbouring days are.

Errors on one day move together, across slots and stations, and one day is like the next. So the
n days are cut into about sqrt(n) blocks of consecutive days, and the effect is computed again
with each block left out: the jackknife. No random numbers are drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import nctdtr, stdtrit

MIN_BLOCKS = 3
DAY_TO_DAY = 0.4  # the correlation between days that is allowed for across the blocks' edges
STATION_GROUPS = 20
Statistic = Callable[[np.ndarray], float]


@dataclass(frozen=True)
class Effect:
    """`error` is the standard error, or NaN if there is too little data to know it.

    A `relative` effect is a per cent saved. It cannot pass 100, so its interval is made for the
    logarithm of the ratio, and `error` is on that scale.
    """

    estimate: float
    error: float
    freedom: int
    basis: str
    relative: bool = False
    level: float = 0.95

    def scaled(self, value: float) -> float:
        return _log_ratio(value) if self.relative else value

    @property
    def margin(self) -> float:
        return float(stdtrit(max(self.freedom, 1), (1 + self.level) / 2) * self.error)

    @property
    def low(self) -> float:
        return self._moved(-self.margin)

    @property
    def high(self) -> float:
        return self._moved(self.margin)

    def _moved(self, by: float) -> float:
        moved = self.scaled(self.estimate) + by
        return float(
            100 * (1 - np.exp(min(-moved, 50))) if self.relative and np.isfinite(moved) else moved
        )

    def power(self, size: float) -> float:
        """The chance that the interval lies above zero, if the true effect has this size."""
        if not self.error > 0:
            return float(size > 0) if self.error == 0 else np.nan
        shift = min(self.scaled(size) / self.error, 200)
        return float(1 - np.nan_to_num(nctdtr(self.freedom, shift, self.margin / self.error)))

    def untestable(self, why: str) -> Effect:
        return replace(self, error=np.nan, basis=why)

    def __str__(self) -> str:
        unit = "%" if self.relative else " points"
        if np.isnan(self.error):
            return f"{self.estimate:,.1f}{unit} (no interval: {self.basis})"
        interval = f"{100 * self.level:g}% interval {self.low:,.1f} to {self.high:,.1f}"
        return f"{self.estimate:,.1f}{unit} ({interval}; {self.basis})"


def _log_ratio(percent_saved: float) -> float:
    return float(-np.log(np.maximum(1 - percent_saved / 100, 1e-12)))


def jackknife_variance(blocks: np.ndarray, statistic: Statistic) -> float:
    """(k - 1) / k x sum_i (t_i - mean t)^2, where t_i leaves out block i of the k [block, sum]."""
    total = blocks.sum(axis=0)
    left_out = np.array([statistic(total - block) for block in blocks])
    return float((len(blocks) - 1) * left_out.var())


def allowance(blocks: list[np.ndarray]) -> float:
    """How far the blocks understate the variance, if days m apart correlate by DAY_TO_DAY^m."""
    days = np.concatenate(blocks)
    correlation = DAY_TO_DAY ** np.minimum(np.abs(days[:, None] - days), 50)
    edges = np.cumsum([0, *map(len, blocks)])
    within = np.mean([correlation[a:b, a:b].mean() for a, b in pairwise(edges)])
    return max(1.0, (len(blocks) - 1) * correlation.mean() / (within - correlation.mean()))


def effect(
    sums: np.ndarray, statistic: Statistic, sampled: bool = False, relative: bool = False
) -> Effect | None:
    """A statistic of the totals of `sums` [sum, series, day], which is NaN where there is no data.

    If the series are `sampled` from more, the variance from leaving stations out is added.
    """
    known = np.isfinite(sums).any(axis=0)
    days, sums = np.flatnonzero(known.any(axis=0)), np.nan_to_num(sums)

    def scaled(totals: np.ndarray) -> float:
        return _log_ratio(statistic(totals)) if relative else statistic(totals)

    with np.errstate(invalid="ignore", divide="ignore"):
        if not len(days) or not np.isfinite(estimate := float(statistic(sums.sum(axis=(1, 2))))):
            return None
        basis = f"{len(days):,} day{'s' * (len(days) > 1)}"
        if len(days) < MIN_BLOCKS:
            return Effect(estimate, np.nan, 0, basis, relative)
        blocks = np.array_split(days, max(MIN_BLOCKS, round(np.sqrt(len(days)))))
        by_block = np.array([sums[:, :, block].sum(axis=(1, 2)) for block in blocks])
        variance = jackknife_variance(by_block, scaled) * allowance(blocks)
        if sampled and (stations := across_stations(sums[:, known.any(axis=1)], scaled)):
            variance += stations.error**2
            basis += f", a sample of {stations.basis}"
    error = float(np.sqrt(variance)) if np.isfinite(variance) else np.nan
    return Effect(estimate, error, len(blocks) - 1, basis, relative)


def across_stations(sums: np.ndarray, statistic: Statistic) -> Effect | None:
    """The same with groups of series left out, for a question about stations and not about days."""
    by_series = np.nansum(sums, axis=2).T[np.isfinite(sums).any(axis=(0, 2))]
    if len(by_series) < MIN_BLOCKS:
        return None
    groups = np.array_split(by_series, min(STATION_GROUPS, len(by_series)))
    variance = jackknife_variance(np.array([group.sum(axis=0) for group in groups]), statistic)
    estimate = float(statistic(by_series.sum(axis=0)))
    return Effect(estimate, float(np.sqrt(variance)), len(groups) - 1, f"{len(by_series)} series")


def by_day(*parts: np.ndarray) -> np.ndarray:
    """Arrays [..., day, slot] as sums [part, series, day] over the cells that they all have."""
    shared = np.isfinite(sum(parts))
    sums = np.array([np.where(shared, part, 0).sum(axis=-1) for part in parts], float)
    sums[:, ~shared.any(axis=-1)] = np.nan
    return sums.reshape(len(parts), -1, shared.shape[-2])


def percent_saved(sums: np.ndarray) -> float:
    """From the totals (loss, rival's loss)."""
    return float(100 * (1 - sums[0] / sums[1]))


def rate_saved(sums: np.ndarray) -> float:
    """From the totals (loss, size, rival's loss, rival's size), where each has cells of its own."""
    return float(100 * (1 - (sums[0] / sums[1]) / (sums[2] / sums[3])))


def points_apart(sums: np.ndarray) -> float:
    """From the totals (hits, tries, rival's hits, rival's tries)."""
    return float(100 * (sums[0] / sums[1] - sums[2] / sums[3]))


def saving(loss: np.ndarray, rival_loss: np.ndarray, sampled: bool = False) -> Effect | None:
    """The per cent of the rival's loss that is saved, on shared cells [..., day, slot]."""
    return effect(by_day(loss, rival_loss), percent_saved, sampled, relative=True)
