"""Qin and Dong: denoise, fit an ARMA model, and let an RBF network learn its residuals."""

from dataclasses import dataclass

import numpy as np

from railnb import arima
from railnb.data.city import City
from railnb.gaps import carry_forward, mean_of
from railnb.models.arma_rbf import denoising, segments
from railnb.models.arma_rbf.network import LAGS, Rbf, fit_rbf, lagged
from railnb.models.base import needs_days, needs_slots, require
from railnb.models.calibrated import Calibrated, Means
from railnb.models.per_series import from_step, per_series
from railnb.models.sarima import NOT_CONVERGED, differences, fit_arma


def choose_arma(y: np.ndarray, max_order: int = 0) -> arima.Arima:
    """The paper's ARMA(2, 3), differenced if ADF asks. With `max_order`, the orders by AIC."""
    if max_order:
        return fit_arma(y, max_order)[0]
    return arima.fit(y, (2, differences(y), 3), thorough=False)


@dataclass(frozen=True)
class Hybrid:
    """f_t = ARMA forecast + RBF forecast of the ARMA residual."""

    level: float
    arma: arima.Arima  # over the whole series, with parameters from its training part
    rbf: Rbf

    @classmethod
    def fit(cls, y: np.ndarray, train: int, max_order: int = 0) -> Hybrid:
        level = float(y[:train].mean())
        arma = choose_arma(y[:train] - level, max_order).append(y[train:] - level)
        return cls(level, arma, fit_rbf(np.nan_to_num(arma.residuals), np.arange(LAGS, train)))

    def linear(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        return self.level + self.arma.forecast_from(origins, horizon)[0]

    def forecast(self, origins: np.ndarray, horizon: int) -> np.ndarray:
        residuals = lagged(np.nan_to_num(self.arma.residuals))[origins]
        return np.asarray(self.linear(origins, horizon) + self.rbf.ahead(residuals, horizon))


def without_gaps(y: np.ndarray) -> np.ndarray:
    """Wavelets need every value: a gap repeats the count before it."""
    return np.nan_to_num(carry_forward(y.ravel()))


def learn_denoiser(
    days: np.ndarray, control: float, wavelet: str = "db4", level: int = 4
) -> denoising.Denoiser:
    """Regimes from the mean of these days [day, slot], and a threshold for each regime."""
    points = segments.change_points(np.nan_to_num(mean_of(days, 0)), control)
    regime = segments.regimes(points, days.shape[1])
    return denoising.Denoiser(
        wavelet, level, denoising.thresholds(without_gaps(days), regime, wavelet)
    )


@dataclass(frozen=True)
class ArmaRbf(Calibrated):
    """The paper's pipeline with nothing learnt from, or smoothed with, the future."""

    name = "arma-rbf"
    control: float = 0.8
    wavelet: str = "db4"
    level: int = 4
    max_order: int = 0
    history_days: int = 10

    def refusals(self, city: City, first_day: int) -> list[str]:
        return needs_slots(city.counts, [needs_days(3, first_day)] * len(city.counts.days))

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        every_day = np.arange(len(city.counts.days))
        return per_series(self.one_series, city, origins, horizon, first, [every_day])

    def one_series(
        self, y: np.ndarray, origins: np.ndarray, horizon: int, first: int
    ) -> tuple[np.ndarray, str]:
        per_day, last = y.shape[1], first // y.shape[1]
        active = np.flatnonzero(np.isfinite(y[:last]).any(axis=1))[-self.history_days :]
        require(
            len(active) >= 2 and np.isfinite(y[active]).sum() >= 8 * LAGS,
            "it has too little history",
        )
        y, cut = y[active[0] :], active[0] * per_day
        denoiser = learn_denoiser(y[: last - active[0]], self.control, self.wavelet, self.level)
        smooth = denoiser.past_only(without_gaps(y)[: max(origins[-1], first) - cut])
        hybrid = Hybrid.fit(smooth, first - cut, self.max_order)
        mean = from_step(LAGS, origins - cut, horizon, hybrid.forecast)
        return mean, "" if hybrid.arma.converged else NOT_CONVERGED
