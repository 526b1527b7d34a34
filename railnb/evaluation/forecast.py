"""Forecasts past the end of the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.calendar import Day
from railnb.data.city import City, check_city
from railnb.data.learnable import History
from railnb.evaluation import notes
from railnb.evaluation.run import Past, Run, check_size, refusal
from railnb.evaluation.spans import Span
from railnb.models import DEFAULT_MODEL
from railnb.models.adapters.choose import as_forecaster
from railnb.models.base import Band, Forecaster


@dataclass(frozen=True)
class Coming:
    """A forecast, with the run that made it."""

    model: Forecaster
    run: Run
    frame: pd.DataFrame


def forecast(
    city: City,
    model: Any = DEFAULT_MODEL,
    horizon: int | str = 1,
    *,
    train_from: Day | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Forecast from the first service slot that the data does not hold in full.

    Parameters
    ----------
    city, model, train_from, seed
        As for `backtest`.
    horizon : int or str
        How many slots, or how long: "36h", "7d".

    Returns
    -------
    DataFrame
        `time, station, direction, horizon, forecast, lower, upper`. Its `attrs["notes"]` lists
        what a reader has to know, and `attrs["last count"]` has that time for each direction.

    Examples
    --------
    >>> railnb.forecast(railnb.load("beijing-sim"), "profile", 2).time.max()
    Timestamp('2019-03-18 06:05:00')
    """
    return coming(city, model, horizon, train_from, seed).frame


def for_model(city: City, model: Forecaster, first: Day | None, last: Day | None) -> City:
    counts = city.counts.during(first, last)
    return city.with_counts(counts.entries() if model.entries_only else counts)


def coming(city: City, model: Any, horizon: int | str, train_from: Day | None, seed: int) -> Coming:
    check_city(city)
    forecaster = as_forecaster(model, seed)
    city = for_model(city, forecaster, train_from, None)
    counts, span = city.counts, Span.horizon(horizon, city.counts)
    check_size(len(counts.series) * span.most_slots(counts))
    origins, column = np.unique(counts.next_steps(), return_inverse=True)
    last_count = {
        side: str(
            counts.times[max(np.flatnonzero(np.isfinite(counts.flat[rows]).any(0)), default=0)]
        )
        for side, rows in counts.series.groupby("direction").indices.items()
    }
    last_day = (origins[-1] + span.most_slots(counts) - 1) // counts.per_day
    counts = counts.extended(max(0, last_day + 1 - len(counts.days)))
    city, wanted = city.with_counts(counts), span.within(counts, origins)
    days = np.unique((origins[:, None] + np.arange(wanted.shape[1]))[wanted] // counts.per_day)
    past = Past(History(city), days[0], days[0])
    for day, reason in zip(days, past.refusals(forecaster)[days], strict=True):
        if reason:
            raise refusal(forecaster, counts.days[day], reason)
    run = Run.of(past, forecaster, origins, wanted, audited=False)
    run.values[:, column[:, None] != np.arange(len(origins))] = np.nan  # each has its own origin
    h, row, own = np.nonzero(np.isfinite(Band(*run.values).mean).transpose(2, 0, 1))
    mean, lower, upper = run.values[:, row, own, h]
    frame = counts.cells((origins[own] + h, row)).drop(columns="count")
    frame = frame.assign(horizon=h + 1, forecast=mean, lower=lower, upper=upper)
    found = notes.as_frame(counts, notes.on_the_calendar(counts, counts.days[days]) + run.notes)
    frame.attrs = {"notes": found.to_dict("records"), "last count": last_count}
    return Coming(forecaster, run, frame)
