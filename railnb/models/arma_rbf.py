"""Qin and Dong: denoise, fit an ARMA model, and let an RBF network learn its residuals."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from railnb import arima
from railnb.data.city import City
from railnb.models import denoise
from railnb.models.base import Forecast, Forecaster, carry_forward, mean_of, needs_days, require
from railnb.models.conformal import past_actuals, with_interval
from railnb.models.per_series import per_series
from railnb.models.sarima import NOT_CONVERGED, fit_arma

LAGS = 6
CENTRES = (4, 8, 16)


def lagged(y: np.ndarray) -> np.ndarray:
    """Row t holds the LAGS values before t, for t = 0..len(y)."""
    return sliding_window_view(np.pad(y, (LAGS, 0)), LAGS)


@dataclass(frozen=True)
class Rbf:
    """g(x) = w_0 + sum_i w_i exp(-|x - c_i|^2 / (2 s_i^2))."""

    centres: np.ndarray
    widths: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, size: int, seed: int) -> "Rbf":
        """k-means centres; reconstructed widths, the mean distance to the two nearest centres."""
        require(
            len(np.unique(x.round(6), axis=0)) > size,
            "the series varies too little for an RBF network",
        )
        centres = KMeans(size, n_init=1, random_state=seed).fit(x).cluster_centers_
        widths = np.sort(cdist(centres, centres), axis=1)[:, 1:3].mean(axis=1)
        hidden = cls(centres, widths, np.empty(0)).hidden(x)
        return cls(centres, widths, np.linalg.lstsq(hidden, y, rcond=1e-6)[0])

    def hidden(self, x: np.ndarray) -> np.ndarray:
        return np.c_[
            np.ones(len(x)), np.exp(-cdist(x, self.centres, "sqeuclidean") / (2 * self.widths**2))
        ]

    def ahead(self, x: np.ndarray, horizon: int = 1) -> np.ndarray:
        """[row, horizon], feeding each forecast back in."""
        for _ in range(horizon):
            x = np.c_[x, self.hidden(x[:, -LAGS:]) @ self.weights]
        return x[:, LAGS:]


def fit_rbf(y: np.ndarray, steps: np.ndarray, seed: int) -> Rbf:
    """Learn y[t] from its last values at these steps. Their last quarter chooses the size."""
    x, (early, late) = lagged(y), np.split(steps, [len(steps) * 3 // 4])
    sizes = [size for size in CENTRES if size == CENTRES[0] or len(early) >= 10 * size]
    errors = [
        np.abs(Rbf.fit(x[early], y[early], size, seed).ahead(x[late])[:, 0] - y[late]).mean()
        for size in sizes
    ]
    return Rbf.fit(x[steps], y[steps], sizes[int(np.argmin(errors))], seed)


@dataclass(frozen=True)
class Hybrid:
    """f_t = ARMA forecast + RBF forecast of the ARMA residual."""

    level: float
    arma: arima.Arima  # over the whole series, with parameters from its training part
    rbf: Rbf

    @classmethod
    def fit(cls, y: np.ndarray, train: int, max_order: int, seed: int) -> "Hybrid":
        level = float(y[:train].mean())
        arma = fit_arma(y[:train] - level, max_order)[0].append(y[train:] - level)
        return cls(
            level, arma, fit_rbf(np.nan_to_num(arma.residuals), np.arange(LAGS, train), seed)
        )

    def linear(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        return self.level + self.arma.forecast_from(origins, horizon)[0]

    def forecast(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        residuals = lagged(np.nan_to_num(self.arma.residuals))[origins]
        return np.asarray(self.linear(origins, horizon) + self.rbf.ahead(residuals, horizon))


def without_gaps(y: np.ndarray) -> np.ndarray:
    """Wavelets need every value: a gap repeats the count before it."""
    return np.nan_to_num(carry_forward(y.ravel()))


def learn_denoiser(days: np.ndarray, control: float) -> denoise.Denoiser:
    """Regimes from the mean of these days [day, slot], and the setting with the best SNR."""
    points = denoise.change_points(np.nan_to_num(mean_of(days, 0)), control)
    return denoise.choose_denoiser(without_gaps(days), denoise.regimes(points, days.shape[1]))[0]


@dataclass(frozen=True)
class ArmaRbf(Forecaster):
    """The paper's pipeline with nothing learnt from, or smoothed with, the future."""

    name = "arma-rbf"
    control: float = 0.8
    max_order: int = 3
    history_days: int = 10

    def refusals(self, city: City, first_day: int) -> list[str]:
        return [needs_days(3, first_day)] * len(city.counts.days)

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        return per_series(
            self.one_series, city, origins, horizon, [np.arange(len(city.counts.days))]
        )

    def one_series(
        self, y: np.ndarray, origins: np.ndarray, horizon: int
    ) -> tuple[np.ndarray, str]:
        per_day, last = y.shape[1], origins[0] // y.shape[1]
        active = np.flatnonzero(np.isfinite(y[:last]).any(axis=1))[-self.history_days :]
        require(
            len(active) >= 2 and np.isfinite(y[active]).sum() >= 8 * LAGS,
            "it has too little history",
        )
        y, origins = y[active[0] :], origins - active[0] * per_day
        denoiser = learn_denoiser(y[: last - active[0]], self.control)
        smooth = denoiser.past_only(without_gaps(y)[: origins[-1]])
        hybrid = Hybrid.fit(smooth, origins[0], self.max_order, self.seed)
        past = np.arange(LAGS, origins[0])
        actual = past_actuals(y.ravel(), past, horizon, origins[0])
        values = with_interval(
            hybrid.forecast(origins, horizon), hybrid.forecast(past, horizon), actual
        )
        return values, "" if hybrid.arma.converged else NOT_CONVERGED
