"""Our own forecaster: one model for the whole network, on the residuals of a profile."""

import math
from dataclasses import dataclass, replace

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.models import calibrated
from railnb.models.base import Forecast, Forecaster, needs_days, require, targets
from railnb.models.conformal import SAMPLE
from railnb.models.pooled.crowds import Crowds
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.models.pooled.learner import Learner
from railnb.models.pooled.other_stations import network_forecast
from railnb.models.pooled.signals import Signals

MIN_TRAINING_DAYS = 3
HOLD_OUT_EVERY = 6
NEAR_MINUTES, FAR_MINUTES = 60, 240
FAR_TRIAL_CELLS = 12_000_000
BATCH = 50_000


@dataclass(frozen=True)
class Fitted:
    signals: Signals
    network: np.ndarray
    learner: Learner
    held_out: np.ndarray  # the days that were kept from the learner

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


def near_weights(counts: Counts, horizon: int) -> np.ndarray:
    """w for the slots in which it is above 0: 1 for an hour ahead, and 0 from four.

    It is also 0 a day ahead, where yesterday is not yet known.
    """
    far = min(FAR_MINUTES, (counts.per_day - 1) * counts.slot)
    weights = np.interp(np.arange(horizon) * counts.slot, [min(NEAR_MINUTES, far - 1), far], [1, 0])
    return weights[weights > 0]


@dataclass(frozen=True)
class Pooled(Forecaster):
    """Near: f = profile + scale x z, learnt from the last slots. Far: the days-ahead forecast.

    Between the two it takes w x near + (1 - w) x far, where w falls in a straight line.
    """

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
        held_out = days[::-1][2::HOLD_OUT_EVERY]
        held = np.isin((origin + h) // counts.per_day, held_out)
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
            signals,
            network,
            Learner.fit(examples[0], examples[1], self.rounds, self.seed),
            held_out,
        )

    def prepare(self, city: City, first_day: int) -> tuple[Signals, int]:
        """Signals over the recent history and the test, and the steps that were cut before them."""
        skip = max(0, first_day - self.history_days)
        return Signals(
            city.counts.on(slice(skip, None)), first_day - skip
        ), skip * city.counts.per_day

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        w = near_weights(city.counts, horizon)
        if len(w) == horizon and w[-1] == 1:
            return self.near(city, origins, horizon)
        result = self.far(city, origins, horizon)
        if len(w):
            near = self.near(city, origins, len(w))
            result.values[..., : len(w)] = w * near.values + (1 - w) * result.values[..., : len(w)]
            result.values, result.notes = (
                np.array(result.band.possible()),
                result.notes + near.notes,
            )
        return result

    def far(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        trials = calibrated.trial_origins(city.counts, origins[0], horizon, FAR_TRIAL_CELLS)
        mean, spread = DaysAhead(city).forecast(np.r_[trials, origins], horizon)
        return _with_interval(city, trials, origins, mean, spread)

    def near(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        """The learner works on the counts less the crowds that events were expected to bring."""
        counts, crowds = city.counts, Crowds(city)
        crowd = (
            crowds.day_by_day() if len(crowds.events) else np.zeros((1, *counts.values.shape[1:]))
        )
        plain = replace(counts, values=np.maximum(counts.values - crowd, 0))
        signals, cut = self.prepare(city.with_counts(plain), origins[0] // counts.per_day)
        fitted = self.fit(signals, horizon)
        # Its trials are on the days that it did not learn from.
        held = np.random.default_rng(0).permutation(counts.steps(fitted.held_out) + cut)
        trials = np.sort(held[held > cut][: max(30, SAMPLE // (len(counts.series) * horizon))])
        every = np.r_[trials, origins]
        cells = np.meshgrid(
            np.arange(len(counts.series)), every - cut, np.arange(horizon), indexing="ij"
        )
        _, _, mean, size = fitted.stages(*map(np.ravel, cells)).reshape(4, *cells[0].shape)
        mean = np.maximum(
            mean + crowd.reshape(len(crowd), -1)[:, targets(counts, every, horizon)], 0
        )
        # In the units of the calibration, whose errors are square roots.
        spread = np.nan_to_num((size + 0.01) / np.sqrt((1 + mean) * (1 + mean / 300)), nan=1)
        return _with_interval(city, trials, origins, mean, spread)


def _with_interval(
    city: City, trials: np.ndarray, origins: np.ndarray, mean: np.ndarray, spread: np.ndarray
) -> Forecast:
    notes = calibrated.fill_from_last_value(mean[:, len(trials) :], city.counts, origins)
    result = calibrated.with_interval(city, np.r_[trials, origins], len(trials), mean, mean, spread)
    result.notes = notes
    return result
