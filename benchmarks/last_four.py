"""`pooled` with only what HZMetro gives its models: the last four slots, and the time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from railnb.models.pooled import Pooled
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.models.pooled.model import Fitted
from railnb.models.pooled.other_stations import from_other_stations
from railnb.models.pooled.signals import Regressions, Signals, earlier, ratio


class LastFourSignals(Signals):
    """Its profiles are tables learnt from the training days, and no later day enters them."""

    @cached_property
    def weights(self) -> np.ndarray:
        weights = Signals.weights.func(self)
        weights[:, self.train_days :] = 0
        return weights

    def _last_four(self, x: np.ndarray) -> np.ndarray:
        return sum(earlier(x, lag) for lag in range(4))

    @cached_property
    def ratios(self) -> dict[str, np.ndarray]:
        excess, usual = (
            self._last_four(self.z * self.scale),
            self._last_four(np.nan_to_num(self.profile)),
        )
        network = np.broadcast_to(ratio(excess.sum(axis=0), usual.sum(axis=0)), excess.shape)
        return {"own": ratio(excess, usual), "network": network}

    @cached_property
    def volatility(self) -> dict[str, np.ndarray]:
        return {"recent error": self._last_four(np.abs(self.z)) / 4}


class Uncorrected(Fitted):
    """A streak of misses would need the slots before the last four."""

    def corrected(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        return self.predicted(origins, np.arange(horizon))


@dataclass(frozen=True)
class LastFour(Pooled):
    lags: int = 4

    def regressions(self, signals: Signals, horizon: int) -> Regressions:
        return {"other stations": from_other_stations(signals, horizon, self.lags)}

    def fit(self, signals: Signals, horizon: int) -> Fitted:
        return Uncorrected(**vars(super().fit(signals, horizon)))

    def prepare(self, ahead: DaysAhead, first_day: int) -> Signals:
        counts = replace(ahead.city.counts, tail=None)
        return LastFourSignals(
            counts, first_day, counts.values * np.nan, np.zeros(counts.values.shape)
        )
