"""Rules of the form "if the time is T, the flow is H", between clouds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railnb.models.cloud.generators import Cloud, backward, trend_share


@dataclass(frozen=True)
class Clock:
    """What the time clouds make of each slot of the day. It does not depend on the flow."""

    times: Cloud
    fired: np.ndarray  # by slot: the concept of highest membership
    half: np.ndarray  # by slot: 2 x its concept, plus 1 if it lies after the concept's centre
    z: np.ndarray  # [slot, drop]: sqrt(-2 ln certainty)
    weights: np.ndarray  # [slot, drop]: the certainties, scaled to add up to one

    @classmethod
    def read(cls, times: Cloud, per_day: int, noise: np.ndarray) -> Self:
        """The X-condition generator: certainty = exp(-z^2 / 2), with z = |t - Ex| / s."""
        t = np.arange(per_day)
        fired = (np.abs(t - times.ex[:, None]) / times.en[:, None]).argmin(axis=0)
        own = times.pick(fired)
        z = np.abs(t - own.ex)[:, None] / own.spreads(noise)
        # Certainties underflow far from a centre, so each is taken relative to the largest.
        certainty = np.exp((z.min(axis=1, keepdims=True) ** 2 - z**2) / 2)
        weights = certainty / certainty.sum(axis=1, keepdims=True)
        return cls(times, fired, 2 * fired + (t > own.ex), z, weights)

    @property
    def reach(self) -> np.ndarray:
        """By slot: how many widths it lies from its concept's centre, averaged over the drops."""
        return np.asarray((self.weights * self.z).sum(axis=1))


def flow_cloud(flow: np.ndarray, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
    """Reconstructed: Ex and a signed En for the rule of each slot, from a day's flow [..., slot].

    Ex is the flow at the concept's centre. On each side of the centre, En is the least-squares
    slope of the flow on the reach z:  En = sum z (flow - Ex) / sum z^2.
    """
    centre, z = clock.times.ex[clock.fired], clock.reach
    before, share = np.divmod(centre, 1)
    after = np.minimum(before + 1, len(z) - 1)
    ex = (1 - share) * flow[..., before.astype(int)] + share * flow[..., after.astype(int)]
    same_side = clock.half[:, None] == clock.half
    en = (z * (flow - ex)) @ same_side / np.maximum(z**2 @ same_side, 1e-9)
    return ex, en


def fire(ex: np.ndarray, en: np.ndarray, clock: Clock) -> np.ndarray:
    """The Y-condition generator, averaged over the drops: y = Ex + En z."""
    return np.asarray(ex + en * clock.reach)


def follow_trend(
    usual: np.ndarray,
    ex: np.ndarray,
    en: np.ndarray,
    recent: np.ndarray,
    expected: np.ndarray,
    by: str = "precision",
) -> np.ndarray:
    """Reconstructed: f = usual x (1 + w (Ex_R - 1)), for a trend cloud of today's ratios.

    `recent` holds the last counts and `expected` what the rules said of them, each [..., slot].
    """
    pad = 1 + 0.1 * expected.max(axis=-1, keepdims=True)  # or a near-empty slot would dominate
    trend = backward((recent + pad) / (expected + pad))
    w = trend_share(en, trend.en * ex, by)  # x Ex turns the ratios' spread into passengers
    return np.asarray(usual * (1 + w * (trend.ex - 1)))
