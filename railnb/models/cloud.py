"""Fu, Wang, Zhang and Xu: rules of the form "if the time is T, the flow is H", between clouds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from railnb.data.city import City
from railnb.models.base import (
    LEVEL,
    Forecast,
    Forecaster,
    mean_of,
    needs_days_of_each_type,
    require,
)
from railnb.models.clouds import Cloud, backward, merge, peak_transform, promote
from railnb.models.per_series import by_day_type, per_series

MIN_TREND = 3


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


@dataclass(frozen=True)
class CloudModel(Forecaster):
    """Rules from earlier days of the same type, bent by a trend cloud of the last hours."""

    name = "cloud"
    concepts: int = 9
    history_days: int = 8
    trend_minutes: int = 180
    weights: Literal["entropy", "precision", "none"] = "entropy"
    sign: Literal["slope", "level"] = "slope"
    widest: float = np.inf  # the largest En of a bell, in slots
    drops: int = 200

    def refusals(self, city: City, first_day: int) -> list[str]:
        return needs_days_of_each_type(city.counts, first_day, 1)

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        window = self.window(city.counts.slot)

        def one_series(y: np.ndarray, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, str]:
            values, day, note = (
                np.full((3, len(origins), horizon), np.nan),
                origins // y.shape[1],
                "",
            )
            for today in np.unique(day):
                history = y[max(0, today - self.history_days) : today]
                if np.nansum(history) > 0:
                    slots = origins[day == today] % y.shape[1]
                    values[:, day == today] = self.run(
                        self.learn(history), y[today], slots, horizon, window
                    )
                else:
                    note = "some days have no flow before them"
            return values, note

        return per_series(one_series, city, origins, horizon, by_day_type(city))

    def window(self, slot: int) -> int:
        return max(MIN_TREND, self.trend_minutes // slot)

    def learn(self, history: np.ndarray) -> Rules:
        profile = np.nan_to_num(mean_of(history, 0))
        require(profile.max() > 0 and len(profile) > 1, "it has no daily profile")
        return Rules.link(
            history, promote(*peak_transform(profile, self.widest), self.concepts)[0], self.sign
        )

    def run(
        self, rules: Rules, today: np.ndarray, origins: np.ndarray, horizon: int, window: int
    ) -> np.ndarray:
        """[mean / lower / upper, origin, horizon] from slots of one day, feeding forecasts back."""
        noise = np.random.default_rng(self.seed).standard_normal((2, self.drops))
        recent = np.r_[np.full(window, np.nan), today][origins[:, None] + np.arange(window)]
        values, tail = np.zeros((3, len(origins), horizon)), round(self.drops * (1 - LEVEL) / 2)
        for h in range(horizon):
            slots = (origins + h) % len(today)
            recent[slots == 0] = np.nan  # a new day has no trend yet
            history = rules.flows.pick(rules.fired[slots])
            merged = merge(history, backward(recent), self.weights)
            # The trend joins the rule of the window's latest slot, and no other.
            joins = (rules.fired[slots - 1] == rules.fired[slots]) & (
                np.isfinite(recent).sum(axis=1) >= MIN_TREND
            )
            y, weights = rules.drops(slots, Cloud(*np.where(joins, merged, history)), noise)
            values[0, :, h] = np.maximum((y * weights).sum(axis=1), 0)
            values[1:, :, h] = np.sort(y, axis=1)[:, [tail, -tail - 1]].T.clip(0)
            recent = np.c_[recent[:, 1:], values[0, :, h]]
        return values
