"""The forecaster: fire the rules slot by slot, and feed each forecast back into the trend."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from railnb.data.city import City
from railnb.gaps import mean_of
from railnb.models.base import (
    LEVEL,
    Band,
    Forecast,
    Forecaster,
    needs_days_of_each_type,
    needs_slots,
    require,
)
from railnb.models.cloud.concepts import peak_transform, promote
from railnb.models.cloud.generators import Cloud, backward, merge
from railnb.models.cloud.rules import Rules
from railnb.models.per_series import by_day_type, per_series

MIN_TREND = 3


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
        return needs_slots(city.counts, needs_days_of_each_type(city.counts, first_day, 1))

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        window = self.window(city.counts.slot)

        def one_series(y: np.ndarray, origins: np.ndarray, horizon: int) -> tuple[Band, str]:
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
            return Band(*values), note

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
    ) -> Band:
        """Forecasts [origin, horizon] from slots of one day, feeding forecasts back."""
        noise = np.random.default_rng(self.seed).standard_normal((2, self.drops))
        recent = np.r_[np.full(window, np.nan), today][origins[:, None] + np.arange(window)]
        mean, lower, upper = np.zeros((3, len(origins), horizon))
        tail = round(self.drops * (1 - LEVEL) / 2)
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
            mean[:, h] = np.maximum((y * weights).sum(axis=1), 0)
            lower[:, h], upper[:, h] = np.sort(y, axis=1)[:, [tail, -tail - 1]].T.clip(0)
            recent = np.c_[recent[:, 1:], mean[:, h]]
        return Band(mean, lower, upper)
