"""One rolling-origin backtest for every model, and forecasts past the end of the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data.calendar import Day, days_between
from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.errors import InputError, Unsupported
from railnb.evaluation import metrics
from railnb.evaluation.significance import advantage
from railnb.models import COUNT_MODELS, create
from railnb.models.base import Forecaster

MAX_FORECASTS = 50_000_000
MAX_HORIZON_DAYS = 31


@dataclass(frozen=True)
class Backtest:
    """`values` is [mean / lower / upper, horizon, series, day, slot]; NaN where none was made."""

    model: str
    actual: Counts
    values: np.ndarray
    scale: np.ndarray
    notes: pd.DataFrame
    skipped: dict[str, str]  # test days that the model refused, and why

    def on(
        self,
        days: pd.DatetimeIndex,
        horizon: int = 1,
        part: int = 0,
        labels: list[str] | None = None,
    ) -> np.ndarray:
        """The mean (part 0), lower (1) or upper (2) as [series, day, slot]; NaN if none."""
        padded = np.pad(
            self.values[part, horizon - 1], ((0, 1), (0, 1), (0, 0)), constant_values=np.nan
        )
        rows = pd.Index(self.actual.labels).get_indexer(labels or self.actual.labels)
        return np.asarray(padded[np.ix_(rows, self.actual.days.get_indexer(days))])

    def scores(self) -> pd.DataFrame:
        """Every metric, by horizon."""
        rows = [
            metrics.score(
                self.actual.values + 0 * mean, mean, lower, upper, self.scale[:, None, None]
            )
            for mean, lower, upper in self.values.swapaxes(0, 1)
        ]
        return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="horizon"))

    def to_frame(self) -> pd.DataFrame:
        """`time, station, direction, horizon, actual, forecast, lower, upper`."""
        values = self.values.reshape(*self.values.shape[:3], -1)
        step, row, h = np.nonzero(np.isfinite(values[0] + self.actual.flat).T)
        return _frame(self.actual, row, step, h, values[:, h, row, step], with_actual=True)


def backtest(
    city: City,
    model: str | Forecaster,
    test_from: Day,
    *,
    horizon: int = 1,
    train_from: Day | None = None,
    test_to: Day | None = None,
    seed: int = 0,
) -> Backtest:
    """Forecast 1..horizon slots ahead from every slot of the test days, using only the past."""
    forecaster: Forecaster = create(model, COUNT_MODELS, seed)
    city = _prepared(city, forecaster, train_from, test_to, horizon)
    counts, per_day = city.counts, city.counts.per_day
    test = days_between(counts.days, test_from, test_to)
    reasons = forecaster.refusals(city, int(test[0]))
    skipped = {str(counts.days[day].date()): reasons[day] for day in test if reasons[day]}
    days = np.array([day for day in test if not reasons[day]])
    if not len(days):
        raise _refusal(forecaster, counts.days[test[0]], reasons[test[0]])
    wanted = counts.steps(days)
    _check_size(len(counts.series) * len(wanted) * horizon)
    origins = np.unique(wanted[:, None] - np.arange(horizon))
    origins = origins[origins >= test[0] * per_day]
    predicted, notes = predict(city, forecaster, origins, horizon, wanted)
    values = np.full((3, horizon, len(counts.series), len(wanted)), np.nan)
    for h in range(horizon):
        made = wanted - h >= origins[0]
        values[:, h][..., made] = predicted[:, :, np.searchsorted(origins, wanted[made] - h), h]
    scale = metrics.mase_scale(counts.values[:, : test[0]])
    shaped = values.reshape(*values.shape[:3], len(days), per_day)
    return Backtest(forecaster.name, counts.on(days), shaped, scale, notes, skipped)


def forecast(
    city: City,
    model: str | Forecaster,
    horizon: int,
    *,
    train_from: Day | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The `horizon` service slots after the last count. `attrs["notes"]` lists any stand-ins."""
    forecaster: Forecaster = create(model, COUNT_MODELS, seed)
    city = _prepared(city, forecaster, train_from, None, horizon)
    _check_size(len(city.counts.series) * horizon)
    per_day, seen = city.counts.per_day, np.flatnonzero(np.isfinite(city.counts.flat).any(axis=0))
    steps = seen[-1] + 1 + np.arange(horizon)
    city = city.with_counts(
        city.counts.extended(max(0, steps[-1] // per_day + 1 - len(city.counts.days)))
    )
    reasons = forecaster.refusals(city, int(steps[0] // per_day))
    for day in np.unique(steps // per_day):
        if reasons[day]:
            raise _refusal(forecaster, city.counts.days[day], reasons[day])
    values, notes = predict(city, forecaster, steps[:1], horizon, steps)
    h, row = np.divmod(np.arange(horizon * len(city.counts.series)), len(city.counts.series))
    frame = _frame(city.counts, row, steps[h], h, values[:, row, 0, h], with_actual=False)
    frame.attrs["notes"] = notes.to_dict("records")
    return frame


def predict(
    city: City,
    model: Forecaster,
    origins: np.ndarray,
    horizon: int,
    wanted: np.ndarray | None = None,
) -> tuple[np.ndarray, pd.DataFrame]:
    """A model's [mean / lower / upper, series, origin, horizon], cut at zero, and its notes.

    It is an error if any of the `wanted` steps (by default, all) has no finite forecast.
    """
    result = model.predict(city, origins, horizon)
    steps = origins[:, None] + np.arange(horizon)
    if (
        not np.isfinite(result.values)
        .all(axis=(0, 1))[np.isin(steps, steps if wanted is None else wanted)]
        .all()
    ):
        raise ValueError(f"The model {model.name} returned a forecast that is NaN or infinite.")
    mean, lower, upper = values = np.maximum(result.values, 0)
    values[1], values[2] = np.minimum(lower, mean), np.maximum(upper, mean)
    listed = pd.DataFrame(dict.fromkeys(result.notes).keys(), columns=["row", "note"])
    return values, city.counts.series.join(
        listed.groupby("row").note.agg("; ".join), how="inner"
    ).reset_index(drop=True)


def compare(actual: np.ndarray, forecasts: dict[str, np.ndarray], reference: str) -> pd.DataFrame:
    """Scores on the cells [..., day, slot] that all share, and the MAE gains on `reference`."""
    shared = actual + 0 * sum(forecasts.values())
    rows = {}
    for name, f in forecasts.items():
        gain = advantage(np.abs(shared - f), np.abs(shared - forecasts[reference]))
        interval = (
            (gain.estimate, gain.low, gain.high) if gain and name != reference else (np.nan,) * 3
        )
        scores = {
            key: value
            for key, value in metrics.score(shared, f).items()
            if key in ("MAE", "RMSE", "MAPE", "within_10", "cells")
        }
        rows[name] = scores | dict(
            zip(("MAE gain", "gain low", "gain high"), interval, strict=True)
        )
    return pd.DataFrame(rows.values(), index=pd.Index(rows, name="model"))


def _prepared(
    city: City, model: Forecaster, first: Day | None, last: Day | None, horizon: int
) -> City:
    longest = MAX_HORIZON_DAYS * city.counts.per_day
    if not 1 <= horizon <= longest:
        raise InputError(
            f"The horizon is 1 to {longest} slots ({MAX_HORIZON_DAYS} days), not {horizon}."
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
    values: np.ndarray,
    with_actual: bool,
) -> pd.DataFrame:
    frame = counts.cells(row, step).assign(horizon=h + 1)
    actual = frame.pop("count")
    frame = frame.assign(actual=actual) if with_actual else frame
    return frame.assign(forecast=values[0], lower=values[1], upper=values[2])
