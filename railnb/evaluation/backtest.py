"""One rolling-origin backtest for every model."""

from typing import Any

import numpy as np
import pandas as pd

from railnb.data.calendar import Day, as_day, days_between
from railnb.data.city import City, check_city
from railnb.data.learnable import History
from railnb.evaluation import REFIT, metrics, notes
from railnb.evaluation.forecast import for_model
from railnb.evaluation.result import Backtest
from railnb.evaluation.run import Past, Run, check_size, refusal
from railnb.evaluation.spans import Span
from railnb.models import DEFAULT_MODEL
from railnb.models.adapters.choose import as_forecaster
from railnb.models.base import targets


def backtest(
    city: City,
    model: Any = DEFAULT_MODEL,
    test_from: Day | None = None,
    *,
    horizon: int | str = 1,
    every: int | str | None = None,
    refit: int | str = REFIT,
    train_from: Day | None = None,
    test_to: Day | None = None,
    seed: int = 0,
) -> Backtest:
    """Forecast the test days, using only the past.

    Parameters
    ----------
    city : City
    model
        A model's name, a scikit-learn regressor, a function of `(past, horizon)`, a `Forecaster`,
        or "my_file.py:Name" for one of the last three.
    test_from : date or str
        The first test day.
    horizon : int or str
        Forecast from one to this many slots ahead, or for so long: "36h", "7d".
    every : int or str, optional
        Forecast only this often, from the start of `test_from`. The first forecast is then what
        `forecast` gives on the data before it. By default every slot is an origin.
    refit : int or str
        With `every`, how often the model is fitted again. Without it, it is fitted once.
    train_from, test_to : date or str, optional
        Ignore the days before the one, and after the other.
    seed : int
        For models that draw random numbers.

    Returns
    -------
    Backtest

    Raises
    ------
    Unsupported
        If the model can forecast none of the test days.
    InputError
        If an argument is wrong, or a `Forecaster` of your own looks ahead.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> city = railnb.load("beijing-sim", slot="15min")
    >>> mine, usual = (railnb.backtest(city, m, "2019-03-14") for m in (Ridge(), "last-week"))
    >>> bool(mine.scores().MAE[1] < usual.scores().MAE[1])
    True
    """
    check_city(city)
    forecaster = as_forecaster(model, seed)
    city = for_model(city, forecaster, train_from, test_to)
    counts, span = city.counts, Span.horizon(horizon, city.counts)
    first_day = int(days_between(counts.days, as_day(test_from), None)[0])
    origins, fits = _origins(city, first_day, every, refit)
    history, runs, kept = History(city), [], []
    skipped: dict[pd.Timestamp, str] = {}
    each_origin = span.most_slots(counts) * len(counts.series)
    if every:
        check_size(len(origins) * each_origin)
    for some in np.split(origins, fits[1:]):
        day = some[0] // counts.per_day
        # A day that no origin lies within is over before any forecast can read it.
        past = Past(history, day, day if (some % counts.per_day).any() else len(counts.days))
        reasons = past.refusals(forecaster)
        remedy = " With --every 7d there is one origin a week."
        check_size(np.sum(reasons[some // counts.per_day] == "") * each_origin, remedy)
        wanted = span.within(counts, some)
        target_day = targets(counts, some, wanted.shape[1]) // counts.per_day
        asked = np.unique(target_day[wanted])
        skipped |= {counts.days[each]: reasons[each] for each in asked if reasons[each]}
        wanted &= (reasons == "")[target_day]
        if (useful := wanted.any(axis=1)).any():
            runs.append(Run.of(past, forecaster, some[useful], wanted[useful], audited=True))
            kept.append((some[useful], wanted[useful]))
    if not runs:
        raise refusal(forecaster, *next(iter(skipped.items())))
    origins, wanted = map(np.concatenate, zip(*kept, strict=True))
    day, slot = np.divmod(targets(counts, origins, wanted.shape[1]), counts.per_day)
    days = np.unique(day[wanted])
    return Backtest(
        forecaster.name,
        city.with_counts(counts.on(days)),
        counts.times[origins],
        np.where(wanted, np.searchsorted(days, day) * counts.per_day + slot, -1),
        np.concatenate([run.values for run in runs], axis=2) if runs[1:] else runs[0].values,
        metrics.mase_scale(counts.values[:, :first_day]),
        notes.as_frame(counts, [note for run in runs for note in run.notes]),
        {str(day.date()): why for day, why in skipped.items() if day not in counts.days[days]},
        runs if every else [],
    )


def _origins(
    city: City, first_day: int, every: int | str | None, refit: int | str
) -> tuple[np.ndarray, np.ndarray]:
    """The origins, and the positions of those before which the model is fitted."""
    counts, first = city.counts, first_day * city.counts.per_day
    if every is None:
        return np.arange(first, counts.flat.shape[1]), np.zeros(1, int)
    origins = Span.of(every, "`every`").starts(counts, first)
    fits = np.searchsorted(origins, Span.of(refit, "`refit`").starts(counts, first))
    return origins, np.unique(fits[fits < len(origins)])
