"""One fit of a model and its forecasts, with what every model gets: a clean past, and checks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.learnable import History
from railnb.errors import InputError, Unsupported
from railnb.evaluation import notes
from railnb.evaluation.contract import Trial
from railnb.evaluation.totals import totals_of
from railnb.models.adapters.choose import is_ours
from railnb.models.base import Band, Forecast, Forecaster, Notes, targets

MAX_FORECASTS = 50_000_000


def check_size(forecasts: int, remedy: str = "") -> None:
    if forecasts > MAX_FORECASTS:
        raise InputError(
            f"That is {forecasts:,} forecasts, past the limit of {MAX_FORECASTS:,}. "
            f"Shorten the test or the horizon, or choose stations.{remedy}"
        )


def refusal(model: Forecaster, day: pd.Timestamp, reason: str) -> Unsupported:
    return Unsupported(f"The model {model.name} cannot forecast {day.date()}: {reason}.")


@dataclass(frozen=True)
class Past:
    """The city as a model sees it when fitted before `first_day`.

    Disrupted days before then are taken out, as if the data lacked them. A day that is found to
    be no guide is missing, if it is among the first `judged_days`: no origin lies within those.
    """

    history: History
    first_day: int
    judged_days: int

    @cached_property
    def kept(self) -> np.ndarray:
        counts = self.history.city.counts
        before = np.arange(len(counts.days)) < self.first_day
        return np.flatnonzero(~(before & counts.calendar.disrupted(counts.days)))

    @property
    def dropped(self) -> int:
        return len(self.history.city.counts.days) - len(self.kept)

    @cached_property
    def city(self) -> City:
        counts = self.history.learnable(self.judged_days)
        return self.history.city.with_counts(counts.on(self.kept) if self.dropped else counts)

    def refusals(self, model: Forecaster) -> np.ndarray:
        """For each of the whole city's days, why the model cannot forecast it, or ""."""
        reasons = np.full(len(self.history.city.counts.days), "", object)
        reasons[self.kept] = model.refusals(self.city, self.first_day - self.dropped)
        return reasons


@dataclass(frozen=True)
class Run:
    """`values` is [mean / lower / upper, series, origin, horizon], NaN where none was wanted."""

    past: Past
    origins: np.ndarray  # among the steps of `past.city`
    values: np.ndarray
    result: Forecast
    notes: Notes

    @classmethod
    def of(
        cls, past: Past, model: Forecaster, origins: np.ndarray, wanted: np.ndarray, audited: bool
    ) -> Run:
        """`wanted` is [origin, horizon]. An `audited` outsider is also checked for look-ahead."""
        history, counts, horizon = past.history, past.history.city.counts, wanted.shape[1]
        own = origins - past.dropped * counts.per_day
        trial = Trial(past.city, model, own, horizon, wanted)
        result = trial.run()
        trial.check_finite(result)
        trial.refuse(result.lower > result.upper, "has an interval that ends before it starts")
        if audited and not is_ours(model):
            trial.check_no_look_ahead(result)
        steps, values = targets(counts, origins, horizon), np.array(result.band.possible())
        day, idle, unserved = (
            steps // counts.per_day,
            history.idle(origins),
            history.unserved(past.first_day),
        )
        empty = idle[..., None] | history.shut[:, day] | unserved[:, counts.like_weekday[day] % 7]
        values[:, empty] = 0
        skipped = counts.skipped_by_clocks(history.city.timezone).ravel()[steps]
        values[:, :, ~wanted | skipped] = np.nan
        running = (~empty & wanted).any(axis=(1, 2))
        found = [(int(row), note) for row, note in result.notes if running[row]]
        found += notes.on_stations(history, day[:, 0], day[wanted].max(initial=0), idle, unserved)
        found += notes.on_days_left_out(history, past.first_day, past.judged_days)
        found += notes.on_new_occasions(past.city, own, wanted)
        return cls(past, own, values, result, found)

    def totals(self, actual: np.ndarray | None = None) -> pd.DataFrame:
        return totals_of(
            self.past.city, self.origins, Band(*self.values), self.result.trials, actual
        )
