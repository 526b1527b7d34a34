"""Our own forecaster: one model for the whole network, on the residuals of a profile."""

import math
from dataclasses import dataclass, replace

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.models import calibrated
from railnb.models.base import Forecast, Forecaster, Notes, needs_days, require, targets
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.models.pooled.like_days import from_like_days
from railnb.models.pooled.lulls import on_lulls, through_lulls, without_lulls
from railnb.models.pooled.network import Examples, Network, Sizes
from railnb.models.pooled.other_stations import from_other_stations
from railnb.models.pooled.signals import Regressions, Signals, error_scale
from railnb.models.pooled.streaks import correction, streak_steps
from railnb.models.profile import profile

MIN_TRAINING_DAYS = 3
NEAR_MINUTES, FAR_MINUTES = 60, 420
NEAR_TRIAL_CELLS, FAR_TRIAL_CELLS = 150_000, 12_000_000
HISTORY_CELLS, LEAST_HISTORY_DAYS = 1_200_000, 35  # a large city has enough examples sooner
OLDEST, NEXT_SLOT, WILD = 0.25, 2.3, 3  # of the examples' weights
BATCH = 20_000


@dataclass(frozen=True)
class Fitted:
    signals: Signals
    regressions: Regressions
    network: Network

    def predicted(self, origins: np.ndarray, ahead: np.ndarray) -> np.ndarray:
        """The network's z as [series, origin, h], for these numbers of steps after the origin."""
        shape = (len(self.signals.z), len(origins), len(ahead))
        z = np.empty(math.prod(shape), np.float32)
        for start in range(0, len(z), BATCH):
            row, column, h = np.unravel_index(np.arange(start, min(start + BATCH, len(z))), shape)
            x = self.signals.examples(self.regressions, row, origins[column], ahead[h])
            z[start : start + BATCH] = self.network.predict(x)
        return z.reshape(shape)

    def corrected(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        """The network's z, moved to the side on which its last forecasts have all missed."""
        signals, h, per_day = self.signals, np.arange(horizon), self.signals.counts.per_day
        past = streak_steps(origins)
        needed = np.union1d(past, origins)
        next_slot = self.predicted(needed, h[:1])[..., 0]
        seen = (signals.counts.flat[:, past] - signals.profile[:, past]) / signals.scale[:, past]
        misses = seen - next_slot[:, needed.searchsorted(past)]
        z = np.dstack([next_slot[:, needed.searchsorted(origins)], self.predicted(origins, h[1:])])
        return np.asarray(z + correction(misses, origins % per_day, horizon, per_day))

    def forecast(self, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """f = p + scale x z as [series, origin, horizon], and the relative size of its error."""
        signals, z = self.signals, self.corrected(origins, horizon)
        steps = targets(signals.counts, origins, horizon)
        mean = np.maximum(signals.profile[:, steps] + signals.scale[:, steps] * z, 0)
        mean = through_lulls(signals, mean, origins, steps)
        mean = np.maximum(mean + signals.crowds.reshape(len(mean), -1)[:, steps], 0)
        # Errors are larger after large ones, and where the forecast strays from the profile.
        unrest = signals.volatility["recent error"][:, origins - 1, None] + np.abs(z)
        return mean.astype(float), np.sqrt(1 + 0.5 * unrest)


def example_weights(
    scale: np.ndarray, age: np.ndarray, h: np.ndarray, guesses: np.ndarray
) -> np.ndarray:
    """scale x 0.25^age / sqrt(1 + mean(g^2) / 3), and 2.3 times that for the next slot.

    The age runs from 0 to 1 over the history, so that a long one's holidays still count. The root
    keeps a few wild moments, when every guess g is huge, from steering the training.
    """
    size = np.einsum("ij,ij->i", guesses, guesses) / guesses.shape[1]
    weight = scale * OLDEST**age / np.sqrt(1 + size / WILD)
    return np.where(h == 0, NEXT_SLOT * weight, weight).astype(np.float32)


def near_weights(counts: Counts, horizon: int) -> np.ndarray:
    """w for the slots in which it is above 0: 1 for an hour ahead, and 0 from seven.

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
    history_days: int = 112
    training_rows: int = 500_000
    members: int = 2
    lags: int = 6  # of the other stations

    def refusals(self, city: City, first_day: int) -> list[str]:
        return [needs_days(MIN_TRAINING_DAYS, first_day)] * len(city.counts.days)

    def regressions(self, signals: Signals, horizon: int) -> Regressions:
        others = from_other_stations(signals, horizon, self.lags)
        return {"other stations": others} | from_like_days(signals, horizon)

    def fit(self, signals: Signals, horizon: int) -> Fitted:
        counts, regressions = signals.counts, self.regressions(signals, horizon)
        shape = (len(counts.series), signals.train_steps - horizon, horizon)
        cells, rng = math.prod(shape), np.random.default_rng(self.seed)
        drawn = np.sort(rng.choice(cells, min(self.training_rows, cells), replace=False))
        row, origin, h = np.unravel_index(drawn, shape)
        known = np.isfinite(signals.residual[row, origin + 1 + h])
        row, origin, h = row[known], origin[known] + 1, h[known]
        require(
            len(np.unique((origin + h) // counts.per_day)) >= MIN_TRAINING_DAYS,
            f"The model pooled needs counts on {MIN_TRAINING_DAYS} earlier days.",
        )
        parts = [
            signals.examples(regressions, *(each[at : at + BATCH] for each in (row, origin, h)))
            for at in range(0, len(row), BATCH)
        ]
        x = Examples(*map(np.concatenate, zip(*parts, strict=True)))
        z, scale = signals.residual[row, origin + h], signals.scale[row, origin + h]
        weight = example_weights(scale, 1 - origin / signals.train_steps, h, x.guesses)
        known_counts = np.isfinite(signals.residual[:, : signals.train_steps]).sum()
        sizes = Sizes(len(counts.series), counts.per_day, known_counts)
        network = Network.fit(x, z, weight, sizes, self.members, self.seed)
        return Fitted(signals, regressions, network)

    def prepare(self, ahead: DaysAhead, first_day: int) -> Signals:
        """Signals over the recent history and the test, less the crowds that were expected."""
        counts = ahead.city.counts
        enough = max(HISTORY_CELLS // counts.values[:, 0].size, LEAST_HISTORY_DAYS)
        skip = max(0, first_day - min(self.history_days, enough))
        days = np.arange(skip, len(counts.days))
        mornings = np.full((len(counts.series), len(days), counts.per_day), np.nan)
        mornings[:, days > 0] = ahead.whole_days(days[days > 0], days[days > 0])[0]
        recent, crowds = counts.on(slice(skip, None)), ahead.crowds.day_by_day(days)
        plain = replace(recent, values=np.maximum(recent.values - crowds, 0))
        return without_lulls(Signals(plain, first_day - skip, mornings, crowds))

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        w, ahead = near_weights(city.counts, horizon), DaysAhead(city)
        if len(w) == horizon:
            return self.near(ahead, origins, w)
        result = self.far(ahead, origins, horizon)
        if len(w):
            near = self.near(ahead, origins, w)
            result.values[..., : len(w)] = near.values
            result.notes += near.notes
        return result

    def far(self, ahead: DaysAhead, origins: np.ndarray, horizon: int) -> Forecast:
        trials = calibrated.trial_origins(ahead.counts, origins[0], horizon, FAR_TRIAL_CELLS)
        every = np.r_[trials, origins]
        mean, spread = ahead.forecast(every, horizon)
        notes = _fill_from_profile(mean, ahead.city.counts, every, len(trials))
        return _with_interval(ahead.city, trials, origins, mean, spread, notes)

    def near(self, ahead: DaysAhead, origins: np.ndarray, w: np.ndarray) -> Forecast:
        """The blend's interval comes from its own errors, which are smaller than its parts'."""
        counts, horizon = ahead.city.counts, len(w)
        signals = self.prepare(ahead, origins[0] // counts.per_day)
        cut = counts.flat.shape[1] - signals.counts.flat.shape[1]
        trials = calibrated.trial_origins(counts, origins[0], horizon, NEAR_TRIAL_CELLS)
        trials = trials[trials > cut]
        every = np.r_[trials, origins]
        mean, spread = self.fit(signals, horizon).forecast(every - cut, horizon)
        if w[-1] < 1:
            moved = (1 - w) * np.nan_to_num(ahead.forecast(every, horizon)[0] - mean)
            mean += moved
            spread = np.hypot(spread, moved / error_scale(np.nan_to_num(mean)))
        notes = on_lulls(signals, origins - cut)
        return _with_interval(ahead.city, trials, origins, mean, spread, notes)


def _fill_from_profile(mean: np.ndarray, counts: Counts, origins: np.ndarray, trials: int) -> Notes:
    """Only the series and origins with a gap are worth the profile's time."""
    gaps = np.isnan(mean).any(axis=2)
    rows, columns = np.flatnonzero(gaps.any(axis=1)), np.flatnonzero(gaps.any(axis=0))
    if not len(rows):
        return []
    part, usual = (
        mean[np.ix_(rows, columns)],
        profile(counts.take(rows), origins[columns], mean.shape[2]),
    )
    notes = calibrated.fill(
        part,
        usual,
        columns[:, None] >= trials,
        "some days are of a kind that it has not had; used the profile there",
    )
    mean[np.ix_(rows, columns)] = part
    return [(rows[row], note) for row, note in notes]


def _with_interval(
    city: City,
    trials: np.ndarray,
    origins: np.ndarray,
    mean: np.ndarray,
    spread: np.ndarray,
    notes: Notes,
) -> Forecast:
    filled = calibrated.fill_from_last_value(mean[:, len(trials) :], city.counts, origins)
    result = calibrated.with_interval(city, np.r_[trials, origins], len(trials), mean, mean, spread)
    result.notes = filled + notes
    return result
