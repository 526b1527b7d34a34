"""The peers' side of each benchmark. Nothing here imports railnb."""

import logging
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import timed

warnings.simplefilter("ignore")


def sarimax(path: str) -> dict[str, float]:
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    model = SARIMAX(
        np.load(path), order=(1, 1, 1), seasonal_order=(2, 1, 2, 66), simple_differencing=True
    )
    fits = []
    return {"seconds": timed(lambda: fits.append(model.fit(disp=False))), "loglike": fits[0].llf}


def statsforecast_arima(path: str) -> dict[str, float]:
    from statsforecast.models import ARIMA

    y = np.load(path)
    ARIMA((1, 1, 1)).fit(y[:100])
    model = ARIMA((1, 1, 1), season_length=66, seasonal_order=(2, 1, 2), method="CSS-ML")
    return {"seconds": timed(lambda: model.fit(y), 3), "loglike": float(model.model_["loglik"])}


def pandas_counts(folder: str, duplicates: str, output: str) -> str:
    taps = pd.concat(
        pd.read_csv(path, parse_dates=["time"]) for path in sorted(Path(folder).glob("*.csv"))
    )
    taps = taps.drop_duplicates() if duplicates == "drop" else taps
    taps.groupby([taps.time.dt.floor("15min"), "stationID", "status"]).size().to_csv(output)
    return pd.__version__


def week_ahead(peer: str, path: str, first: str, weeks: str) -> float:
    """Forecast each station's seven days from each weekly origin. Returns the seconds."""
    days = pd.read_parquet(path)
    holidays, made = days.pop("holiday"), []
    tasks = [
        (name, o) for o in pd.date_range(first, periods=int(weeks), freq="7D") for name in days
    ]
    pasts = [days[name][days.index < origin] for name, origin in tasks]
    run = {"prophet": _prophet_weeks, "chronos": _chronos_weeks}[peer]
    seconds = timed(lambda: made.extend(run(pasts, holidays)))
    parts = (
        pd.DataFrame({"day": pd.date_range(origin, periods=7), "name": name, "forecast": week})
        for (name, origin), week in zip(tasks, made, strict=True)
    )
    pd.concat(parts).to_parquet(f"{path}.{peer}")
    return seconds


def _prophet_weeks(pasts: list[pd.Series], holidays: pd.Series) -> list[np.ndarray]:
    from joblib import Parallel, delayed

    named = holidays[holidays != ""].str.removesuffix(" (observed)")
    listed = pd.DataFrame({"ds": named.index, "holiday": named.to_numpy()})
    return list(Parallel(-1)(delayed(_prophet_week)(past, listed) for past in pasts))


def _prophet_week(past: pd.Series, holidays: pd.DataFrame) -> np.ndarray:
    from prophet import Prophet

    logging.disable(logging.WARNING)
    model = Prophet(holidays=holidays, seasonality_mode="multiplicative", yearly_seasonality=True)
    model.fit(pd.DataFrame({"ds": past.index, "y": past.to_numpy()}))
    coming = pd.DataFrame({"ds": pd.date_range(past.index[-1], periods=8)[1:]})
    return model.predict(coming).yhat.clip(0).to_numpy()


def _chronos_weeks(pasts: list[pd.Series], holidays: pd.Series) -> list[np.ndarray]:
    from chronos import BaseChronosPipeline

    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    off = (holidays != "").to_numpy("f4")
    inputs = [
        {
            "target": past.to_numpy("f4"),
            "past_covariates": {"holiday": off[: len(past)]},
            "future_covariates": {"holiday": off[len(past) :][:7]},
        }
        for past in pasts
    ]
    quantiles, _ = pipeline.predict_quantiles(inputs, 7, [0.5], batch_size=32)
    return [each.numpy().ravel() for each in quantiles]


def forecast(peer: str, path: str) -> float:
    """Forecast from the (series, origin) pairs in the file, save that beside it, return the seconds."""
    task = dict(np.load(path))
    run, made = {"mstl": _mstl, "lightgbm": _lightgbm, "chronos": _chronos}[peer], []
    seconds = timed(lambda: made.append(run(task, int(task["per_day"]), int(task["horizon"]))))
    np.save(f"{path}.{peer}.npy", np.maximum(made[0], 0))
    return seconds


def _mstl(task: dict[str, np.ndarray], day: int, horizon: int) -> np.ndarray:
    """Daily and weekly seasons, refitted at each origin, on all cores."""
    from joblib import Parallel, delayed
    from statsforecast.models import MSTL

    model = MSTL([day, int(task["week"]) * day])
    fits = (
        delayed(model.forecast)(task["y"][row, :origin], horizon) for row, origin in task["sample"]
    )
    return np.array([made["mean"] for made in Parallel(-1)(fits)])


def _chronos(task: dict[str, np.ndarray], day: int, horizon: int) -> np.ndarray:
    """The median, from 15 days of one series and no training."""
    from chronos import BaseChronosPipeline

    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    contexts = [
        task["y"][row, origin - 15 * day : origin].astype("f4") for row, origin in task["sample"]
    ]
    quantiles, _ = pipeline.predict_quantiles(contexts, horizon, [0.5], batch_size=32)
    return np.array([each.numpy().ravel() for each in quantiles])


def _lightgbm(task: dict[str, np.ndarray], day: int, horizon: int) -> np.ndarray:
    """One model for all series, fitted once and rolled over every test origin: [series, origin, h]."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean

    y, week, first = task["y"], int(task["week"]) * day, int(task["first"])
    series, step = np.divmod(np.arange(y.size), y.shape[1])
    frame = pd.DataFrame({"unique_id": series, "ds": step, "y": y.ravel()})

    def slot(steps: pd.Index) -> np.ndarray:
        return np.asarray(steps) % day

    def weekday(steps: pd.Index) -> np.ndarray:
        return np.asarray(steps) % week // day

    model = MLForecast(
        LGBMRegressor(
            n_estimators=400,
            num_leaves=63,
            learning_rate=0.05,
            objective="tweedie",
            tweedie_variance_power=1.1,
            verbose=-1,
        ),
        freq=1,
        lags=[
            1,
            2,
            3,
            4,
            day - 1,
            day,
            day + 1,
            day + 2,
            2 * day,
            week - 1,
            week,
            week + 1,
            week + 2,
        ],
        lag_transforms={
            1: [RollingMean(4)],
            day: [SeasonalRollingMean(day, 5)],
            day + 1: [SeasonalRollingMean(day, 5)],
        },
        date_features=[slot, weekday],
    )
    model.fit(frame[frame.ds < first])
    made = []
    for origin in range(first, y.shape[1]):
        made.append(model.predict(horizon).iloc[:, -1].to_numpy().reshape(len(y), horizon))
        model.update(frame.iloc[origin :: y.shape[1]])
    return np.stack(made, axis=1)
