"""One rolling-origin backtest for every model, and forecasts past the end of the data."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.calendar import Day, as_day, days_between
from railnb.data.city import City, check_city
from railnb.data.counts import Counts
from railnb.errors import InputError, Unsupported, check_whole
from railnb.evaluation import metrics
from railnb.evaluation.contract import Trial
from railnb.gaps import mask_like
from railnb.models.adapters.choose import as_forecaster, is_ours
from railnb.models.base import Band, Forecaster

MAX_FORECASTS = 50_000_000
MAX_HORIZON_DAYS = 31


@dataclass(frozen=True)
class Backtest:
    """What `backtest` returns.

    Attributes
    ----------
    model : str
        The model's name.
    actual : Counts
        The days that were forecast.
    values : array
        [mean / lower / upper, horizon, series, day, slot]; NaN where none was made. `band` gives
        the three parts by name.
    notes : DataFrame
        The series for which something stood in for the method.
    skipped : dict
        The test days that the model refused, and why.

    Examples
    --------
    >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14", horizon=2)
    >>> len(result.actual.days), result.skipped
    (4, {})
    """

    model: str
    actual: Counts
    values: np.ndarray
    scale: np.ndarray
    notes: pd.DataFrame
    skipped: dict[str, str]  # test days that the model refused, and why

    def band(
        self, days: pd.DatetimeIndex, horizon: int = 1, labels: list[str] | None = None
    ) -> Band:
        """The forecasts of some days with their intervals, by name.

        Parameters
        ----------
        days : DatetimeIndex
        horizon : int
            How many slots ahead they were made.
        labels : list of str, optional
            The series, as in `Counts.labels`; by default all.

        Returns
        -------
        Band
            `mean`, `lower` and `upper`, each [series, day, slot]. NaN where none was made.

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14")
        >>> band = result.band(result.actual.days)
        >>> bool((band.lower <= band.mean).all())
        True
        """
        check_whole(horizon, "The horizon", 1, self.values.shape[1])
        absent = ((0, 0), (0, 1), (0, 1), (0, 0))  # position -1, for a series or day not tested
        padded = np.pad(self.values[:, horizon - 1], absent, constant_values=np.nan)
        rows = pd.Index(self.actual.labels).get_indexer(labels or self.actual.labels)
        return Band(*padded[:, rows[:, None], self.actual.days.get_indexer(days)])

    def on(
        self,
        days: pd.DatetimeIndex,
        horizon: int = 1,
        part: int = 0,
        labels: list[str] | None = None,
    ) -> np.ndarray:
        """One part of `band`: by default, the forecasts themselves.

        Parameters
        ----------
        days, horizon, labels
            As for `band`.
        part : int
            0 for the mean, 1 for the lower end and 2 for the upper.

        Returns
        -------
        array
            [series, day, slot]

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14")
        >>> result.on(result.actual.days[:2]).shape
        (6, 2, 192)
        """
        return self.band(days, horizon, labels)[part]

    def scores(self) -> pd.DataFrame:
        """Score the forecasts.

        Returns
        -------
        DataFrame
            A row for each horizon: MAE, RMSE, MAPE, WMAPE, R2, the share within 10%, MASE, and the
            coverage and score of the 90% interval.

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14", horizon=2)
        >>> result.scores().cells.tolist()
        [4608, 4602]
        """
        rows = [
            metrics.score(
                mask_like(self.actual.values, mean), mean, lower, upper, self.scale[:, None, None]
            )
            for mean, lower, upper in self.values.swapaxes(0, 1)
        ]
        return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="horizon"))

    def to_frame(self) -> pd.DataFrame:
        """Every forecast beside its count.

        Returns
        -------
        DataFrame
            `time, station, direction, horizon, actual, forecast, lower, upper`.

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14", horizon=2)
        >>> result.to_frame().shape
        (9210, 8)
        """
        values = self.values.reshape(*self.values.shape[:3], -1)
        step, row, h = np.nonzero(np.isfinite(Band(*values).mean + self.actual.flat).T)
        return _frame(self.actual, row, step, h, Band(*values[:, h, row, step]), with_actual=True)


def backtest(
    city: City,
    model: Any,
    test_from: Day,
    *,
    horizon: int = 1,
    train_from: Day | None = None,
    test_to: Day | None = None,
    seed: int = 0,
) -> Backtest:
    """Forecast from every slot of the test days, using only the past.

    Parameters
    ----------
    city : City
    model
        A model's name, a scikit-learn regressor, a function of `(past, horizon)`, a `Forecaster`,
        or "my_file.py:Name" for one of the last three.
    test_from : date or str
        The first test day.
    horizon : int
        Forecast from one to this many slots ahead.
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
    city = _prepared(city, forecaster, train_from, test_to, horizon)
    counts, per_day = city.counts, city.counts.per_day
    test = days_between(counts.days, as_day(test_from), test_to)
    reasons = forecaster.refusals(city, int(test[0]))
    skipped = {str(counts.days[day].date()): reasons[day] for day in test if reasons[day]}
    days = np.array([day for day in test if not reasons[day]])
    if not len(days):
        raise _refusal(forecaster, counts.days[test[0]], reasons[test[0]])
    wanted = counts.steps(days)
    _check_size(len(counts.series) * len(wanted) * horizon)
    origins = np.unique(wanted[:, None] - np.arange(horizon))
    origins = origins[origins >= test[0] * per_day]
    predicted, notes = _predict(city, forecaster, origins, horizon, wanted, audited=True)
    values = np.full((3, horizon, len(counts.series), len(wanted)), np.nan)
    for h in range(horizon):
        made = wanted - h >= origins[0]
        values[:, h][..., made] = predicted[:, :, np.searchsorted(origins, wanted[made] - h), h]
    scale = metrics.mase_scale(counts.values[:, : test[0]])
    shaped = values.reshape(*values.shape[:3], len(days), per_day)
    return Backtest(forecaster.name, counts.on(days), shaped, scale, notes, skipped)


def forecast(
    city: City,
    model: Any,
    horizon: int,
    *,
    train_from: Day | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Forecast from the first service slot that the data does not hold in full.

    Parameters
    ----------
    city, model, train_from, seed
        As for `backtest`.
    horizon : int
        How many slots.

    Returns
    -------
    DataFrame
        `time, station, direction, horizon, forecast, lower, upper`. Its `attrs["notes"]` lists
        any stand-ins, and `attrs["last count"]` has that time for each direction.

    Examples
    --------
    >>> railnb.forecast(railnb.load("beijing-sim"), "profile", 2).time.max()
    Timestamp('2019-03-18 06:05:00')
    """
    check_city(city)
    forecaster = as_forecaster(model, seed)
    city = _prepared(city, forecaster, train_from, None, horizon)
    _check_size(len(city.counts.series) * horizon)
    per_day, firsts = city.counts.per_day, city.counts.next_steps()
    origins, column = np.unique(firsts, return_inverse=True)
    steps = np.unique(origins[:, None] + np.arange(horizon))
    last_count = {
        side: city.counts.times[
            max(np.flatnonzero(np.isfinite(city.counts.flat[rows]).any(axis=0)), default=0)
        ]
        for side, rows in city.counts.series.groupby("direction").indices.items()
    }
    city = city.with_counts(
        city.counts.extended(max(0, steps[-1] // per_day + 1 - len(city.counts.days)))
    )
    reasons = forecaster.refusals(city, int(steps[0] // per_day))
    if refused := [day for day in np.unique(steps // per_day) if reasons[day]]:
        raise _refusal(forecaster, city.counts.days[refused[0]], reasons[refused[0]])
    values, notes = _predict(city, forecaster, origins, horizon, steps)
    h, row = np.divmod(np.arange(horizon * len(firsts)), len(firsts))
    band = Band(*values[:, row, column[row], h])
    frame = _frame(city.counts, row, firsts[row] + h, h, band, with_actual=False)
    frame.attrs = {
        "notes": notes.to_dict("records"),
        "last count": {s: str(t) for s, t in last_count.items()},
    }
    return frame


def _predict(
    city: City,
    model: Forecaster,
    origins: np.ndarray,
    horizon: int,
    wanted: np.ndarray,
    audited: bool = False,
) -> tuple[np.ndarray, pd.DataFrame]:
    """A model's [mean / lower / upper, series, origin, horizon], cut at zero, and its notes."""
    trial = Trial(city, model, origins, horizon, wanted)
    result = trial.run()
    trial.check_finite(result)
    trial.refuse(result.lower > result.upper, "has an interval that ends before it starts")
    if audited and not is_ours(model):
        trial.check_no_look_ahead(result)
    listed = pd.DataFrame(dict.fromkeys(result.notes).keys(), columns=["row", "note"])
    notes = city.counts.series.join(listed.groupby("row").note.agg("; ".join), how="inner")
    return np.array(result.band.possible()), notes.reset_index(drop=True)


def _prepared(
    city: City, model: Forecaster, first: Day | None, last: Day | None, horizon: int
) -> City:
    longest = MAX_HORIZON_DAYS * city.counts.per_day
    if not (isinstance(horizon, Integral) and 1 <= horizon <= longest):
        raise InputError(
            f"The horizon is 1 to {longest} slots ({MAX_HORIZON_DAYS} days), not {horizon!r}."
        )
    counts = city.counts.during(first, last)
    return city.with_counts(counts.entries() if model.entries_only else counts)


def _check_size(forecasts: int) -> None:
    if forecasts > MAX_FORECASTS:
        raise InputError(
            f"That is {forecasts:,} forecasts, past the limit of {MAX_FORECASTS:,}. "
            "Shorten the test or the horizon, or choose stations."
        )


def _refusal(model: Forecaster, day: pd.Timestamp, reason: str) -> Unsupported:
    return Unsupported(f"The model {model.name} cannot forecast {day.date()}: {reason}.")


def _frame(
    counts: Counts,
    row: np.ndarray,
    step: np.ndarray,
    h: np.ndarray,
    band: Band,
    with_actual: bool,
) -> pd.DataFrame:
    frame = counts.cells(row, step).assign(horizon=h + 1)
    actual = frame.pop("count")
    frame = frame.assign(actual=actual) if with_actual else frame
    return frame.assign(forecast=band.mean, lower=band.lower, upper=band.upper)
