"""The cloud paper: at 09:00, forecast the rest of a workday for the whole line."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.counts import Counts
from railnb.evaluation.claims import AS_PRINTED, FAIR, Reading, Study
from railnb.evaluation.comparison import compare
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import saving
from railnb.evaluation.studies.rolling import (
    READING_SERIES,
    Grids,
    daily_profile,
    over_folds,
    seeds_from,
)
from railnb.gaps import mask_like, mean_of
from railnb.models.base import require
from railnb.models.cloud import CloudModel
from railnb.models.sarima import Sarima, fit_stable_arma

CLOUD_READINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("flow cloud", "backward generator on the 3 En range"): {"flows": "backward"},
    ("trend cloud", "none"): {"trend": "none"},
    ("trend cloud", "of the raw counts"): {"trend": "raw"},
    ("trend cloud", "of the raw counts, merged by entropy"): {"trend": "raw", "weights": "entropy"},
    ("trend cloud", "of the last hour"): {"trend_minutes": 60},
    ("merge", "by entropy"): {"weights": "entropy"},
    ("peak transform", "to within 15%, not 5%"): {"tolerance": 0.15},
    ("promotion", "to 5 concepts"): {"concepts": 5},
    ("promotion", "none"): {"concepts": 99},
    ("time cloud's He", "0.3 En, not 0.1 En"): {"vagueness": 0.3},
    ("drops", "20, not 200"): {"drops": 20},
}


def nine_oclock(counts: Counts) -> int:
    return int(np.clip(np.searchsorted(counts.minutes, 9 * 60), 3, counts.per_day - 4))


def whole_line(counts: Counts, station: str = "") -> Counts:
    """The total of all entries, as in the paper. One gap anywhere spoils a total."""
    total = counts.total()
    return counts.pick(station) if station or np.isnan(total.values).mean() > 0.2 else total


def _from_nine(forecast: np.ndarray, origin: int) -> np.ndarray:
    return np.pad(np.maximum(forecast, 0), ((0, 0), (origin, 0)), constant_values=np.nan)


def cloud(
    model: CloudModel, counts: Counts, y: np.ndarray, train: int, leak: bool = False
) -> Grids:
    """The forecast, averaged over the drops of three seeds."""
    origin, s = nine_oclock(counts), counts.per_day
    origins, history = (
        np.arange(train, len(y)) * s + origin,
        y[max(0, train - model.history_days) : train + leak],
    )
    seeded = (replace(model, seed=seed) for seed in seeds_from(model.seed))
    made = [
        m.run(m.learn(history), y, origins, s - origin, m.window(counts.slot), leak) for m in seeded
    ]
    return {"cloud": _from_nine(np.mean(made, axis=0), origin)}


def rivals(counts: Counts, y: np.ndarray, train: int) -> Grids:
    """ARIMA with its orders by AIC, and a seasonal ARIMA, both from the same origin."""
    origin, s = nine_oclock(counts), counts.per_day
    origins, level = np.arange(train, len(y)) * s + origin, mean_of(y[:train], (0, 1))
    plain = fit_stable_arma(y[:train].ravel() - level).append(y[train:].ravel() - level)
    return {
        "ARIMA": _from_nine(level + plain.forecast_from(origins, s - origin)[0], origin),
        "seasonal ARIMA": _from_nine(
            Sarima().one_series(y, origins, s - origin, origins[0])[0], origin
        ),
        "ARIMA, one slot ahead": np.maximum(y.ravel() - plain.residuals, 0)[train * s :],
    }


def study(counts: Counts, protocol: Protocol, model: CloudModel, station: str = "") -> Study:
    line, workdays = whole_line(counts, station), np.flatnonzero(counts.workday)
    folds = [np.flatnonzero(np.isin(workdays, fold)) for fold in protocol.folds]
    folds = [fold for fold in folds if len(fold) and fold[0] >= 2]
    require(folds, "It needs a workday to test on, after two to learn from.")

    def roll(method: Any, series: Counts = line) -> Grids:
        return over_folds(method, series.values[:, workdays], folds, model.history_days)

    def forecast(model: CloudModel, leak: bool = False, series: Counts = line) -> np.ndarray:
        return roll(partial(cloud, model, line, leak=leak), series)["cloud"]

    one_day, others = replace(model, history_days=1), roll(partial(rivals, line))
    made = {
        "cloud": forecast(model),
        "cloud, one earlier day": forecast(one_day),
        "cloud, with the test day in its history": forecast(model, leak=True),
        "cloud, one earlier day and the test day": forecast(one_day, leak=True),
        "ARIMA": others["ARIMA"],
        "seasonal ARIMA": others["seasonal ARIMA"],
        "profile": daily_profile(line, protocol.tested)[:, workdays],
    }
    actual = mask_like(line.values[:, workdays], *made.values())
    fair, one, leaked, one_leaked, arima, seasonal, profile = (
        np.abs(actual - f) for f in made.values()
    )
    design = f"{line.labels[0]}, on the workdays among {protocol}"
    result = Study(
        design, scores=pd.concat({"from 09:00": compare(actual, made, "ARIMA")}, names=["run"])
    )
    result.effects = {
        ("arima", AS_PRINTED): saving(leaked, arima),
        ("arima", FAIR): saving(fair, arima),
        ("one-day", AS_PRINTED): saving(one_leaked, arima),
        ("one-day", FAIR): saving(one, arima),
        ("more-days", AS_PRINTED): saving(leaked, one_leaked),
        ("more-days", FAIR): saving(fair, one),
        ("seasonal", FAIR): saving(fair, seasonal),
        ("baseline", FAIR): saving(fair, profile),
    }
    for (step, choice), change in CLOUD_READINGS.items():
        loss = np.abs(actual - forecast(replace(model, **change)))
        result.readings += [
            Reading(step, choice, "arima", saving(loss, arima)),
            Reading(step, choice, "baseline", saving(loss, profile)),
        ]
    stepwise = np.abs(actual - others["ARIMA, one slot ahead"])
    result.readings.append(
        Reading("ARIMA's horizon", "one slot, so it knows more", "arima", saving(fair, stepwise))
    )
    if len((entries := counts.entries()).series) > 1:
        some = entries.sample(READING_SERIES, 0)
        pair = (forecast(model, series=some), roll(partial(rivals, line), some)["ARIMA"])
        ours, theirs = (np.abs(some.values[:, workdays] - f) for f in pair)
        sampled = len(some.series) < len(entries.series)
        result.readings.append(
            Reading("series", "single stations", "arima", saving(ours, theirs, sampled))
        )
    return result
