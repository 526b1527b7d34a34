"""The forecaster: fire the rules slot by slot, and feed each forecast back into the trend."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railnb.data.city import City
from railnb.gaps import mean_of
from railnb.models.base import (
    needs_days_of_each_type,
    needs_slots,
    require,
)
from railnb.models.calibrated import Calibrated, Means
from railnb.models.cloud.concepts import peak_transform, promote
from railnb.models.cloud.generators import backward, trend_share
from railnb.models.cloud.rules import Clock, fire, flow_cloud, follow_trend
from railnb.models.per_series import by_day_type, from_step, per_series

MIN_TREND = 3


@dataclass(frozen=True)
class CloudModel(Calibrated):
    """Rules from earlier days of the same type, bent by a trend cloud of the last hours.

    The time concepts are found once, before the test. Their flows are renewed each day.
    """

    name = "cloud"
    concepts: int = 9
    history_days: int = 8
    trend_minutes: int = 180
    trend: Literal["relative", "raw", "none"] = "relative"
    weights: Literal["entropy", "precision"] = "precision"
    flows: Literal["slope", "backward"] = "slope"
    tolerance: float = 0.05  # of the peak transform
    vagueness: float = 0.1  # He / En of a time cloud
    drops: int = 200

    def refusals(self, city: City, first_day: int) -> list[str]:
        return needs_slots(city.counts, needs_days_of_each_type(city.counts, first_day, 1))

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        one_series = partial(self._one_series, self.window(city.counts.slot))
        return per_series(one_series, city, origins, horizon, first, by_day_type(city))

    def _one_series(
        self, window: int, y: np.ndarray, origins: np.ndarray, horizon: int, first: int
    ) -> tuple[np.ndarray, str]:
        today = first // y.shape[1]
        start = max(0, today - self.history_days)
        run = partial(self.run, self.learn(y[start:today]), y, window=window)
        return from_step(max(start, 1) * y.shape[1], origins, horizon, run), ""

    def window(self, slot: int) -> int:
        return max(MIN_TREND, self.trend_minutes // slot)

    def learn(self, history: np.ndarray) -> Clock:
        """The time concepts of these days [day, slot]."""
        profile = np.nan_to_num(mean_of(history, 0))
        require(profile.max() > 0, "it has no flow on the days before")
        bells, heights = peak_transform(profile, self.tolerance, self.vagueness)
        noise = np.random.default_rng(self.seed).standard_normal(self.drops)
        return Clock.read(promote(bells, heights, self.concepts)[0], len(profile), noise)

    def histories(self, y: np.ndarray, days: np.ndarray, leak: bool = False) -> np.ndarray:
        """[day, slot, earlier day]. With `leak`, a day is in its own history, as printed."""
        padded = np.pad(y, ((self.history_days, 0), (0, 0)), constant_values=np.nan)
        return sliding_window_view(padded, self.history_days + leak, axis=0)[days]

    def rules(self, profile: np.ndarray, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
        """Ex and En by slot. The "backward" reading puts each 3 En range through equation (2)."""
        ex, en = flow_cloud(profile, clock)
        if self.flows == "backward":
            own = clock.times.pick(clock.fired)
            inside = (
                np.abs(np.arange(len(own.ex)) - own.ex[:, None])
                <= np.maximum(3 * own.en, 0.5)[:, None]
            )
            cloud = backward(np.where(inside, profile[..., None, :], np.nan))
            return cloud.ex, np.sign(en) * cloud.en
        return ex, en

    def run(
        self,
        clock: Clock,
        y: np.ndarray,
        origins: np.ndarray,
        horizon: int,
        window: int,
        leak: bool = False,
    ) -> np.ndarray:
        """Forecasts [origin, horizon] of one series [day, slot]."""
        per_day = y.shape[1]
        days, day = np.unique(origins // per_day, return_inverse=True)
        profile = mean_of(self.histories(y, days, leak), -1)
        known = np.isfinite(profile).any(axis=1)[day, None]
        profile = np.nan_to_num(profile)
        ex, en = self.rules(profile, clock)
        # No rule goes below the quietest slot that it covers.
        lowest = np.where(clock.half[:, None] == clock.half, profile[:, None], np.inf).min(axis=2)
        usual = np.maximum(fire(ex, en, clock), lowest)
        seen = origins[:, None] % per_day - window + np.arange(window)  # the slots of the trend
        recent = np.where(seen >= 0, y[days[day, None], np.maximum(seen, 0)], np.nan)
        expected = usual[day[:, None], np.maximum(seen, 0)]
        mean, reach = np.zeros((len(origins), horizon)), clock.reach
        for h in range(horizon):
            slot = (origins + h) % per_day
            recent[slot == 0] = np.nan  # a new day has no trend yet
            now = (day, slot)
            bent = self.bend(ex[now], en[now], usual[now], reach[slot], recent, expected)
            # The trend joins the rule of the window's latest slot, or if relative any rule.
            joins = np.isfinite(recent).sum(axis=1) >= MIN_TREND
            joins &= (clock.fired[slot - 1] == clock.fired[slot]) | (self.trend == "relative")
            mean[:, h] = np.where(joins, np.maximum(bent, 0), usual[day, slot])
            recent = np.c_[recent[:, 1:], mean[:, h]]
            expected = np.c_[expected[:, 1:], usual[day, slot]]
        return np.where(known, mean, np.nan)

    def bend(
        self,
        ex: np.ndarray,
        en: np.ndarray,
        usual: np.ndarray,
        z: np.ndarray,
        recent: np.ndarray,
        expected: np.ndarray,
    ) -> np.ndarray:
        """One rule's forecast, once its cloud has been merged with the trend cloud."""
        if self.trend == "none":
            return usual
        if self.trend == "raw":
            trend = backward(recent)
            w = trend_share(en, trend.en, self.weights)
            wider = (
                np.abs(en) + trend.en if self.weights == "entropy" else np.abs(en) * np.sqrt(1 - w)
            )
            return np.asarray((1 - w) * ex + w * trend.ex + np.sign(en) * wider * z)
        return follow_trend(usual, ex, en, recent, expected, self.weights)
