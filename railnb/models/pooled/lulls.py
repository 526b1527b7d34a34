"""A strike or a typhoon, while it lasts.

Such days are hidden from the network's training, so it cannot be trusted in one. Then the day is
taken to go on at the level that it has reached, and its counts are kept from later forecasts.
"""

from dataclasses import replace

import numpy as np

from railnb.models.base import Notes
from railnb.models.pooled.signals import Signals, ratio

LULL = 0.4  # of the usual flow


def recent_level(signals: Signals, of_network: bool) -> np.ndarray:
    """y / p, in the last slots or in the last hour, whichever is higher."""
    ratios = []
    for excess, usual in (signals.flows["now"], signals.flows["1 h"]):
        ratios.append(ratio(excess.sum(0), usual.sum(0)) if of_network else ratio(excess, usual))
    return np.asarray(1 + np.maximum(*ratios))


def without_lulls(signals: Signals) -> Signals:
    """A late opening is no lull: it has to have lasted for hours, or to be the whole network's."""
    counts, level = signals.counts, recent_level(signals, of_network=False)
    lasting = 1 + ratio(*signals.flows["3 h"]) < LULL
    low = (level < LULL) & (lasting | (recent_level(signals, of_network=True) < LULL))
    # The profile mixes Saturdays with Sundays, but the morning's forecast knows which starts late.
    morning = signals.days_ahead.reshape(low.shape)
    low &= ~((counts.flat >= LULL * morning) | (morning < LULL * signals.profile))
    low[:, : signals.train_steps] = False
    if not low.any():
        return signals
    rest = counts.without(low.reshape(counts.values.shape))
    return replace(signals, counts=rest, lulls=np.where(low, level, np.nan))


def through_lulls(
    signals: Signals, mean: np.ndarray, origins: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """f = level x p, for the rest of a day whose last slot was in a lull."""
    if signals.lulls is None:
        return mean
    level, per_day = signals.lulls[:, origins - 1, None], signals.counts.per_day
    same_day = steps // per_day == (origins[:, None] - 1) // per_day
    return np.where(np.isfinite(level) & same_day, level * signals.profile[:, steps], mean)


def on_lulls(signals: Signals, origins: np.ndarray) -> Notes:
    if signals.lulls is None:
        return []
    rows = np.flatnonzero(np.isfinite(signals.lulls[:, origins - 1]).any(axis=1))
    note = f"flow fell under {LULL:.0%} of the usual; the next hours were taken to stay that low"
    return [(int(row), note) for row in rows]
