"""Our own forecaster: one model for the whole network, on the residuals of a profile."""

import math
from dataclasses import dataclass

import numpy as np

from railnb.data.city import City
from railnb.models.base import LEVEL, Band, Forecast, Forecaster, needs_days, require, targets
from railnb.models.baselines import LastValue
from railnb.models.conformal import CALIBRATION_DAYS, error_quantiles
from railnb.models.pooled.learner import Learner
from railnb.models.pooled.other_stations import network_forecast
from railnb.models.pooled.signals import Signals, error_scale, own_weights, weighted_profile

MIN_TRAINING_DAYS = 3
HOLD_OUT_EVERY = 6
ADAPTATION = 0.7
BATCH = 50_000


@dataclass(frozen=True)
class Fitted:
    signals: Signals
    network: np.ndarray
    learner: Learner
    held_out: tuple[np.ndarray, ...]  # (row, origin, steps after it) kept from the learner

    def stages(self, row: np.ndarray, origin: np.ndarray, h: np.ndarray) -> np.ndarray:
        """[profile, with the linear blend, with the trees too, spread], in passengers."""
        signals, parts = self.signals, [np.zeros((3, 0))]
        for start in range(0, len(row), BATCH):
            batch = (each[start : start + BATCH] for each in (row, origin, h))
            parts.append(self.learner.predict(signals.features(self.network, *batch)))
        step = np.minimum(origin + h, signals.profile.shape[1] - 1)
        linear, full, spread = np.concatenate(parts, axis=1) * signals.scale[row, step]
        profile = signals.profile[row, step]
        return np.maximum([profile, profile + linear, profile + full, spread], 0)


@dataclass(frozen=True)
class Pooled(Forecaster):
    """f = profile + scale x z. Beyond a day ahead, the profile alone."""

    name = "pooled"
    pools_series = True
    history_days: int = 56
    training_rows: int = 300_000
    rounds: int = 100

    def refusals(self, city: City, first_day: int) -> list[str]:
        return [needs_days(MIN_TRAINING_DAYS, first_day)] * len(city.counts.days)

    def fit(self, signals: Signals, horizon: int) -> Fitted:
        counts, rng = signals.counts, np.random.default_rng(self.seed)
        train, network = signals.train_days * counts.per_day, network_forecast(signals, horizon)
        shape = (len(counts.series), train - horizon, horizon)
        cells = math.prod(shape)
        drawn = np.sort(rng.choice(cells, min(self.training_rows, cells), replace=False))
        row, origin, h = np.unravel_index(drawn, shape)
        origin = origin + 1
        known = np.isfinite(signals.residual[row, origin + h])
        # Whole days are held out: errors on one day are too alike to test each other.
        days = np.unique((origin + h)[known] // counts.per_day)
        require(
            len(days) >= MIN_TRAINING_DAYS,
            f"The model pooled needs counts on {MIN_TRAINING_DAYS} earlier days.",
        )
        held = np.isin((origin + h) // counts.per_day, days[::-1][2::HOLD_OUT_EVERY])
        learn, check = (
            tuple(each[known & part] for each in (row, origin, h)) for part in (~held, held)
        )
        examples = [
            (
                signals.features(network, r, o, ahead),
                signals.residual[r, o + ahead],
                signals.scale[r, o + ahead],
            )
            for r, o, ahead in (learn, check)
        ]
        return Fitted(
            signals, network, Learner.fit(examples[0], examples[1], self.rounds, self.seed), check
        )

    def prepare(self, city: City, first_day: int) -> tuple[Signals, int]:
        """Signals over the recent history and the test, and the steps that were cut before them."""
        skip = max(0, first_day - self.history_days)
        return Signals(
            city.counts.on(slice(skip, None)), first_day - skip
        ), skip * city.counts.per_day

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        signals, cut = self.prepare(city, origins[0] // city.counts.per_day)
        near = min(horizon, signals.counts.per_day - 1)  # further on, yesterday is not yet known
        parts = [self.forecast(self.fit(signals, near), origins - cut, near)] if near else []
        values = np.concatenate([*parts, _far(signals, origins - cut, near, horizon)], axis=3)
        unknown = np.isnan(Band(*values).mean)
        if unknown.any():
            values = np.where(unknown, LastValue().predict(city, origins, horizon).values, values)
        note = "some slots have no history; used last-value there"
        return Forecast(
            Band(*values).possible(),
            [(row, note) for row in np.flatnonzero(unknown.any(axis=(1, 2)))],
        )

    @staticmethod
    def forecast(fitted: Fitted, origins: np.ndarray, horizon: int) -> Band:
        """Each morning, intervals are set afresh from recent errors that the model had not seen.

        The level asked of them adapts: it rises by 0.7 of yesterday's shortfall in coverage.
        """
        counts = fitted.signals.counts
        shape = (len(counts.series), len(origins), horizon)
        cells = np.meshgrid(np.arange(shape[0]), origins, np.arange(horizon), indexing="ij")
        row, origin, h = (
            np.r_[held, cell.ravel()] for held, cell in zip(fitted.held_out, cells, strict=True)
        )
        _, _, mean, spread = fitted.stages(row, origin, h)
        step = origin + h
        error = (counts.flat[row, np.minimum(step, counts.flat.shape[1] - 1)] - mean) / spread
        ends, origin_day = np.array([mean, mean]), origin // counts.per_day
        level = LEVEL
        for day in np.unique(origins // counts.per_day):
            past = np.flatnonzero((step < day * counts.per_day) & np.isfinite(error))
            recent = past[step[past] >= (day - CALIBRATION_DAYS) * counts.per_day]
            past, today = recent if len(recent) >= 2000 else past, origin_day == day
            quantiles = error_quantiles(error[past], mean[past], mean[today], level)
            ends[:, today] += quantiles * spread[today]
            seen = (step[today] < (day + 1) * counts.per_day) & np.isfinite(error[today])
            covered = (quantiles[0] <= error[today]) & (error[today] <= quantiles[1])
            if seen.any():
                level = np.clip(level + ADAPTATION * (LEVEL - covered[seen].mean()), 0.75, 0.98)
        asked = slice(len(fitted.held_out[0]), None)
        return Band(*(part[asked].reshape(shape) for part in (mean, *ends)))


def _far(signals: Signals, origins: np.ndarray, near: int, horizon: int) -> Band:
    """The profile as it stood on the origin's morning, with the training days' errors around it."""
    counts, train = signals.counts, signals.train_days * signals.counts.per_day
    day, slot = np.divmod(targets(counts, origins, horizon)[:, near:], counts.per_day)
    mean = np.zeros((len(counts.series), *day.shape))
    if not mean.size:
        return Band(mean, mean, mean)
    for today in np.unique(origins // counts.per_day):
        now = origins // counts.per_day == today
        wanted, position = np.unique(day[now], return_inverse=True)
        weights = np.array(
            [own_weights(counts, each, np.arange(len(counts.days)) < today) for each in wanted]
        )
        mean[:, now] = weighted_profile(counts, weights)[:, position, slot[now]]
    quantiles = error_quantiles(signals.residual[:, :train], signals.profile[:, :train], mean)
    return Band(mean, *(mean + quantiles * error_scale(mean)))
