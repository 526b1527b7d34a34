"""The profile: a slot's weighted mean over earlier days. Every method is measured against it."""

import numpy as np

from railnb.data.counts import Counts
from railnb.models.base import targets

HALF_LIFE_DAYS = 7.0
SAME_WEEKDAY = 4.0  # how many times as much a day of the same weekday counts
REMEMBERED_DAYS = 56
BATCH_CELLS = 4_000_000
CACHED_CELLS = 200_000  # a few series at a time stay in the processor's cache


def day_weights(counts: Counts, day: int, same_weekday: float = SAME_WEEKDAY) -> np.ndarray:
    """w = 2^(-days apart / 7), raised for the same weekday and near 0 for the other day type."""
    works, apart = counts.workday, np.abs(counts.date_numbers - counts.date_numbers[day])
    weight = 0.5 ** (np.minimum(apart, 120) / HALF_LIFE_DAYS)
    weekday = counts.like_weekday
    alike = np.where(weekday == weekday[day], same_weekday, 1)
    return np.asarray(weight * alike * np.where(works == works[day], 1, 1e-12))


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """p_(d,k) = sum_d' w_(d,d') y_(d',k) / sum_d' w_(d,d'), over the counts that exist."""
    means = []
    for some in np.array_split(values, values.size // CACHED_CELLS + 1):
        known = np.isfinite(some)
        with np.errstate(invalid="ignore"):
            means.append((weights @ np.where(known, some, 0)) / (weights @ known))
    return np.concatenate(means)


def profile_at(
    counts: Counts, row: np.ndarray | slice, origin: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """The profile of each step, from the last 56 days whose slot was seen before the origin."""
    day, slot = np.divmod(step, counts.per_day)
    days_seen = -((slot - origin) // counts.per_day)
    cases, case = np.unique(day * (len(counts.days) + 1) + days_seen, return_inverse=True)
    target, seen = np.divmod(cases, len(counts.days) + 1)
    used = np.arange(max(0, seen.min() - REMEMBERED_DAYS), seen.max())
    weights = {each: day_weights(counts, each)[used] for each in np.unique(target)}
    known = (used < seen[:, None]) & (used >= seen[:, None] - REMEMBERED_DAYS)
    means = weighted_mean(
        counts.values[:, used], known * np.array([weights[each] for each in target])
    )
    return np.asarray(means[row, case.reshape(day.shape), slot])


def profile(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """f_(d,k) = a weighted mean of y_(d',k) over earlier days d' of the same type as d."""
    steps, day = targets(counts, origins, horizon), origins // counts.per_day
    made = np.empty((len(counts.series), *steps.shape))
    cells_a_day = len(counts.series) * (horizon + 2 * counts.per_day)
    batch = day // int(np.clip(BATCH_CELLS // cells_a_day, 1, 2 * REMEMBERED_DAYS))
    for each in np.unique(batch):
        now = batch == each
        made[:, now] = profile_at(counts, slice(None), origins[now, None], steps[now])
    return made
