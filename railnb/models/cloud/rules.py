"""Rules of the form "if the time is T, the flow is H", between clouds."""

from dataclasses import dataclass

import numpy as np

from railnb.gaps import mean_of
from railnb.models.cloud.generators import Cloud, backward


def flow_clouds(history: np.ndarray, times: Cloud) -> Cloud:
    """For each time cloud, the backward cloud of the counts [day, slot] within Ex +/- 3 En."""
    inside = np.abs(np.arange(history.shape[1]) - times.ex[:, None]) <= 3 * times.en[:, None]
    return backward(np.where(inside[:, None], history, np.nan).reshape(len(inside), -1))


@dataclass(frozen=True)
class Rules:
    times: Cloud
    flows: Cloud
    fired: np.ndarray  # by slot: the time cloud of highest membership
    sign: np.ndarray  # by slot: whether the flow lies above or below its cloud's Ex

    @classmethod
    def link(cls, history: np.ndarray, times: Cloud, sign: str = "slope") -> "Rules":
        """Reconstructed signs. "slope": the side of the time cloud times the profile's direction
        on that side. "level": whether the profile is above the flow cloud's Ex.
        """
        profile, flows = np.nan_to_num(mean_of(history, 0)), flow_clouds(history, times)
        slots = np.arange(len(profile))
        fired = (np.abs(slots - times.ex[:, None]) / times.en[:, None]).argmin(axis=0)
        half = 2 * fired + (slots > times.ex[fired])
        mean_of_half = np.bincount(half, profile)[half] / np.bincount(half)[half]
        side = {
            "slope": mean_of_half - np.interp(times.ex, slots, profile)[fired],
            "level": profile - flows.ex[fired],
        }[sign]
        return cls(times, flows, fired, np.sign(side.round(9)))

    def drops(
        self, slots: np.ndarray, flow: Cloud, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """y = Ex +/- s sqrt(-2 ln certainty), and weights in proportion to the certainties.

        The root equals z = |t - Ex_t| / s_t, which does not underflow as a certainty does.
        """
        time = self.times.pick(self.fired[slots])
        z = np.abs(slots - time.ex)[:, None] / time.spreads(noise[0])
        weights = np.exp((z.min(axis=1, keepdims=True) ** 2 - z**2) / 2)
        y = flow.ex[:, None] + self.sign[slots, None] * flow.spreads(noise[1]) * z
        return y, weights / weights.sum(axis=1, keepdims=True)
