"""Models that give only a mean. They are tried on earlier days too, which gives the interval."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.gaps import carry_forward
from railnb.models.base import Forecast, Forecaster, Notes, Trials, targets
from railnb.models.conformal import Cells, renewed
from railnb.models.occasions import Occasions
from railnb.models.profile import profile

WEEK, RECENT_DAYS, YEAR = 7, 28, 364
HOLIDAYS_TRIED = 8
LEAST_TRIALS, OTHER_TIMES = 16, 28  # the second is for horizons of a day or more
TRIAL_CELLS = 4_000_000
# By occasion: with nothing to go by, a count may be this many times its forecast, or that part.
DOUBT = np.array([1.5, 1.5, 3.0], np.float32)
ADAPTED_MINUTES = 360  # nearer than this, the latest counts already show a part of any surprise


@dataclass(frozen=True)
class Means:
    """Forecasts [series, origin, horizon], with NaN where the method gives none."""

    values: np.ndarray
    notes: Notes = field(default_factory=list)


class Calibrated(Forecaster):
    is_profile: ClassVar[bool] = False

    @abstractmethod
    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        """Fit on the steps before `first`, and forecast from each origin.

        The origins before `first` are trials: they may be left NaN.
        """

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        counts, first = city.counts, int(origins[0])
        trials = trial_origins(counts, first, horizon, TRIAL_CELLS)
        every = np.r_[trials, origins]
        made = self.means(city, every, horizon, first)
        usual = made.values if self.is_profile else profile(counts, every, horizon)
        mean, notes = np.maximum(made.values, 0), list(made.notes)
        asked = mean[:, len(trials) :]
        allowed = np.array(self.refusals(city, first // counts.per_day)) == ""
        needed = allowed[targets(counts, origins, horizon) // counts.per_day]
        notes += fill(asked, usual[:, len(trials) :], needed, "used profile instead")
        notes += fill_from_last_value(asked, counts, origins, needed)
        result = with_interval(
            city, every, len(trials), mean, np.where(np.isnan(usual), mean, usual)
        )
        result.notes = notes
        return result


def last_value(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """f_t = y_(o-1), the latest count before the origin o."""
    latest = counts.flat[:, origins - 1]
    gappy = np.isnan(latest).any(axis=1)
    latest[gappy] = carry_forward(counts.flat[gappy])[:, origins - 1]
    return np.repeat(latest[..., None], horizon, axis=2)


def fill(mean: np.ndarray, stand_in: np.ndarray, needed: np.ndarray | bool, note: str) -> Notes:
    """Put the stand-in where a forecast is missing, with a note where that one was needed."""
    missing = np.isnan(mean) & np.isfinite(stand_in)
    mean[missing] = stand_in[missing]
    return [(int(row), note) for row in np.flatnonzero((missing & needed).any(axis=(1, 2)))]


def fill_from_last_value(
    mean: np.ndarray, counts: Counts, origins: np.ndarray, needed: np.ndarray | bool = True
) -> Notes:
    if not np.isnan(mean).any():
        return []
    note = "some slots have no history; used the last value there, or 0 before the first"
    return fill(mean, np.nan_to_num(last_value(counts, origins, mean.shape[2])), needed, note)


def memory(counts: Counts, horizon: int) -> int:
    """The days whose errors count: a year for days ahead, and otherwise a week."""
    return YEAR if horizon >= counts.per_day else WEEK


def trial_origins(counts: Counts, first: int, horizon: int, cells: int) -> np.ndarray:
    """The same time on earlier days, and other times on recent days and the last holidays."""
    rng, (today, slot) = np.random.default_rng(0), divmod(first, counts.per_day)
    each = len(counts.series) * horizon
    room = max(cells // each, LEAST_TRIALS)
    settled = min(WEEK, today // 2)  # a first week knows less than any real forecast will
    days = np.arange(max(1, settled, today - max(memory(counts, horizon), RECENT_DAYS)), today)
    if len(days) > room:  # recent weeks whole, and a sample of the rest
        older, recent = np.split(days, [-min(room // 2, RECENT_DAYS)])
        days = np.r_[rng.choice(older, room - len(recent), replace=False), recent]
    holidays = np.flatnonzero(counts.calendar.named(counts.days[:today]))[-HOLIDAYS_TRIED:]
    lately = np.arange(max(settled, today - RECENT_DAYS), today + 1)
    others = counts.steps(np.union1d(lately, holidays[holidays >= max(1, settled, today - YEAR)]))
    # Enough for 60,000 errors. A small city gets more origins, since a short horizon is cheap.
    number = min(room // 2, max(60_000 // each, 3000 // horizon**2, 100 // horizon))
    number = number if horizon < counts.per_day else min(number, OTHER_TIMES)
    others = rng.permutation(others[(others > 0) & (others < first)])[:number]
    return np.union1d(days * counts.per_day + slot, others)


def cells_of(
    city: City, origins: np.ndarray, mean: np.ndarray, usual: np.ndarray, spread: np.ndarray
) -> Cells:
    counts, h = city.counts, np.arange(mean.shape[2])
    steps = targets(counts, origins, len(h))
    day, slot = np.divmod(steps, counts.per_day)
    occasion, new = Occasions.of(city).at(origins, steps)
    in_the_day = np.ceil(np.log2(np.minimum(h, counts.per_day - 1) + 1))
    nearness = np.minimum((h + 1) * counts.slot / ADAPTED_MINUTES, 1).astype(np.float32)
    doubt = np.minimum(DOUBT, DOUBT[0]) if counts.daily else DOUBT
    return Cells(
        mean,
        usual,
        spread,
        actual=counts.flat[:, steps],
        step=origins[:, None] + h,
        day=day,
        series=np.arange(len(mean))[:, None, None],
        lead=(in_the_day + np.ceil(np.log2(h // counts.per_day + 1))).astype(int),
        hour=counts.minutes[slot] // 60,
        weekday=counts.like_weekday[day] % 7,
        occasion=occasion,
        new=new,
        whole_day=np.array(counts.daily),
        doubt=doubt[occasion] ** nearness,
    )


def with_interval(
    city: City,
    origins: np.ndarray,
    trials: int,
    mean: np.ndarray,
    usual: np.ndarray,
    spread: np.ndarray | float = 1,
) -> Forecast:
    """The forecasts after the first `trials` origins, with intervals from the errors so far."""
    counts, cells = city.counts, cells_of(city, origins, mean, usual, np.asarray(spread))
    band = renewed(cells, origins, trials, counts.per_day, memory(counts, mean.shape[2]))
    result = Forecast(band)
    result.trials = Trials(origins, mean, usual)
    return result
