"""Today has gone like some earlier days, and may go on as they did.

Such a day had the same timetable, the same weather or the same school term. Nobody has to say
which: its departures r from today's profile have matched today's residuals z so far.
"""

import numpy as np

from railnb.models.pooled.signals import REGRESSED, Signals

DAYS = 20  # the nearest ones are compared
OTHER_TYPE = 23  # a day of the other type counts as so many days further off
REACH = 4  # slots ahead
NETWORK_MINUTES, OWN_MINUTES = 40, 120  # a match counts for half after so long
RIDGE, LEAST_RIDGE = 0.2, 3  # for each series, and for the network
OWN_TOTAL = 5  # the days' mean is scaled up to the size of the other guesses


def fading(slots: int, half_life: float) -> np.ndarray:
    """[slot, slot]: weights that halve with each `half_life` into the past, and are 0 ahead."""
    decay, back = 0.5 ** min(1 / half_life, 2), np.arange(slots)[:, None] - np.arange(slots)
    weights = (1 - decay) * decay ** np.abs(back)
    return np.where((back >= 0) & (weights > 1e-4), weights, 0).astype(np.float32)


def so_far(memory: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The fading mean of x [slot, ...] up to each slot."""
    return np.tensordot(memory, x, 1)


def network_weights(r: np.ndarray, z: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """[slot, day, 1]: the ridge regression of z on the days' r, over all series so far."""
    _, days, series = r.shape
    columns = r.transpose(0, 2, 1)
    ridge = (RIDGE * series + LEAST_RIDGE) * np.eye(days, dtype=np.float32)
    return np.linalg.solve(
        so_far(memory, r @ columns) + ridge, so_far(memory, r @ z.transpose(0, 2, 1))
    )


def series_weights(r: np.ndarray, z: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """[slot, day, series]: the slope of z on one day's r at a time, in that series alone."""
    slopes = so_far(memory, r * z) / (so_far(memory, r * r) + 1)
    return OWN_TOTAL / max(r.shape[1], 1) * slopes


def from_like_days(signals: Signals, horizon: int) -> dict[str, np.ndarray]:
    """[steps after, series, t]: sum_d w_d r_d, with the weights w as they stood after t."""
    counts = signals.counts
    y, profile, scale, z = (  # each as [slot, day, series]
        np.ascontiguousarray(each.reshape(counts.values.shape).T, np.float32)
        for each in (counts.values, signals.profile, signals.scale, signals.tamed)
    )
    short, long = (fading(counts.per_day, m / counts.slot) for m in (NETWORK_MINUTES, OWN_MINUTES))
    network, own = np.zeros((2, min(horizon, REACH), *counts.values.shape), np.float32)
    for day, usable in enumerate(signals.weights > 0):
        same_type = counts.workday == counts.workday[day]
        apart = np.abs(counts.date_numbers - counts.date_numbers[day]) + OTHER_TYPE * ~same_type
        days = np.flatnonzero(usable)[np.argsort(apart[usable], kind="stable")[:DAYS]]
        r = ((y[:, days] - profile[:, [day]]) / scale[:, [day]]).clip(-REGRESSED, REGRESSED)
        r[np.isnan(r)] = 0
        r[:, ~same_type[days]] /= 2  # a day off differs from a workday by far more
        alike = r[:, same_type[days]]
        shared = network_weights(r, z[:, [day]], short)
        slopes = series_weights(alike, z[:, [day]], long)
        for h in range(len(own)):
            now, then = slice(None, -h - 1), slice(h + 1, None)
            network[h, :, day, now] = np.einsum("kd,kds->sk", shared[now, :, 0], r[then])
            own[h, :, day, now] = np.einsum("kds,kds->sk", slopes[now], alike[then])
    shape = (len(own), *signals.z.shape)
    return {"like days": network.reshape(shape), "its own like days": own.reshape(shape)}
