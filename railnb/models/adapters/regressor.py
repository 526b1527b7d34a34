"""Any scikit-learn regressor as a forecaster, on lag and calendar features."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.gaps import carry_forward, mean_of
from railnb.models.base import needs_days, require
from railnb.models.calibrated import Calibrated, Means
from railnb.models.earlier_days import EarlierDays
from railnb.models.profile import profile_at

RECENT_SLOTS = 4
HELD_DAYS = 14  # at most
PREDICTED_ROWS = 20_000  # at a time


class LagFeatures:
    """What an origin knows about a step, with flows in units of the series' mean count."""

    def __init__(self, counts: Counts, first_origin: int) -> None:
        self.counts = counts
        self.unit = 1 + np.nan_to_num(mean_of(counts.flat[:, :first_origin], 1))
        self.filled = np.nan_to_num(carry_forward(counts.flat))
        steps = np.arange(counts.flat.shape[1])
        self.usual = _or(profile_at(counts, slice(None), steps, steps), self.filled)
        self.last_day = EarlierDays(counts, counts.workday)
        self.last_week = EarlierDays(counts, counts.days.day_of_week.to_numpy())

    def of(self, row: np.ndarray, origin: np.ndarray, h: np.ndarray) -> np.ndarray:
        """[example, feature], for series `row` at `h` steps after `origin`."""
        counts = self.counts
        step = np.minimum(origin + h, counts.flat.shape[1] - 1)
        recent = [np.maximum(origin - lag, 0) for lag in range(1, RECENT_SLOTS + 1)]
        lags = [self.filled[row, each] for each in recent]
        usual = [self.usual[row, each] for each in recent]
        profile = _or(profile_at(counts, row, origin, step), lags[0])
        others = [
            _or(days.at(row, origin, step), profile) for days in (self.last_day, self.last_week)
        ]
        flows = np.array([*lags, *usual, profile, *others]) / self.unit[row]
        day, slot = np.divmod(step, counts.per_day)
        weekday = counts.days.day_of_week.to_numpy()[day]
        calendar = [slot / counts.per_day, weekday / 6, counts.workday[day], h / counts.per_day]
        return np.column_stack([*flows, *calendar])


def _or(values: np.ndarray, stand_in: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), stand_in, values)


@dataclass(frozen=True)
class Regressor(Calibrated):
    """A scikit-learn regressor, fitted once on all series together, before the test.

    Horizons 1, 2, 3-4, 5-8 and so on each get a clone. For the intervals, another clone learns
    without the last quarter of the history (two weeks at most), and is scored on it. A bare
    regressor is wrapped in this class; wrap it yourself to change the settings.

    Parameters
    ----------
    estimator : scikit-learn regressor or pipeline
        It is never changed. A `random_state` of None is set to `seed` in the clones.
    name : str
        Its name in tables.
    training_rows : int
        The most examples that one clone gets, drawn at random. The default suits slow learners.
    history_days : int
        How many days before the test they are drawn from.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from railnb.models.adapters.regressor import Regressor
    >>> model = Regressor(Ridge(), name="ridge", training_rows=200_000)
    >>> railnb.backtest(railnb.load("beijing-sim"), model, "2019-03-14").model
    'ridge'
    """

    pools_series = True
    estimator: Any
    name: str = "regressor"
    training_rows: int = 20_000
    history_days: int = 56

    def refusals(self, city: City, first_day: int) -> list[str]:
        return [needs_days(3, first_day)] * len(city.counts.days)

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        counts, features = city.counts, LagFeatures(city.counts, first)
        start = max(counts.per_day, first - self.history_days * counts.per_day)
        held_days = int(np.clip((first - start) // counts.per_day // 4, 1, HELD_DAYS))
        split = first - held_days * counts.per_day
        trials, reach = (origins >= split) & (origins < first), min(horizon, first - split)
        mean = np.full((len(counts.series), len(origins), horizon), np.nan)
        mean[:, trials, :reach] = self._means(features, range(start, split), origins[trials], reach)
        asked = origins >= first
        mean[:, asked] = self._means(features, range(start, first), origins[asked], horizon)
        return Means(mean)

    def _means(
        self, features: LagFeatures, learnt: range, origins: np.ndarray, horizon: int
    ) -> np.ndarray:
        """Forecasts [series, origin, horizon], by clones that learn the counts at these steps."""
        mean = np.zeros((len(features.unit), len(origins), horizon))
        group = np.ceil(np.log2(np.arange(horizon) + 1))
        for each in np.unique(group):
            ahead = np.flatnonzero(group == each)
            fitted = self._fit(features, learnt, ahead)
            shape = (len(mean), len(origins), len(ahead))
            for start in range(0, math.prod(shape), PREDICTED_ROWS):
                batch = np.arange(start, min(start + PREDICTED_ROWS, math.prod(shape)))
                row, column, h = np.unravel_index(batch, shape)
                scaled = fitted.predict(features.of(row, origins[column], ahead[h]))
                mean[row, column, ahead[h]] = np.ravel(scaled) * features.unit[row]
        return mean

    def _fit(self, features: LagFeatures, learnt: range, ahead: np.ndarray) -> Any:
        flat, rng = features.counts.flat, np.random.default_rng(self.seed)
        row, step = np.nonzero(np.isfinite(flat[:, learnt.start : learnt.stop]))
        require(len(row), f"The model {self.name} needs counts on 3 earlier days.")
        drawn = rng.choice(len(row), min(len(row), self.training_rows), replace=False)
        row, step = row[drawn], step[drawn] + learnt.start
        h = np.minimum(rng.choice(ahead, len(step)), step - 1)
        estimator = clone(self.estimator)
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        estimator.fit(features.of(row, step - h, h), flat[row, step] / features.unit[row])
        return estimator
