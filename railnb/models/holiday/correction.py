"""ARIMA-GARCH, which forecasts the baseline's error."""

import warnings
from dataclasses import dataclass

import numpy as np

from railnb import arima
from railnb.models.base import Band, normal_interval, require
from railnb.models.sarima import NOT_CONVERGED

MIN_ARIMA_POINTS = 12


MIN_GARCH_POINTS = 50


ARCH_LAGS = 4


ARCH_LEVEL = 0.1


def arch_p_value(residuals: np.ndarray) -> float:
    """Engle's LM test: regress a_t^2 on its past; n R^2 is chi-squared at constant variance."""
    from statsmodels.stats.diagnostic import het_arch

    with warnings.catch_warnings(action="ignore"):
        return float(het_arch(residuals[np.isfinite(residuals)], nlags=ARCH_LAGS)[1])


@dataclass(frozen=True)
class Garch:
    """s_t^2 = omega + alpha a_(t-1)^2 + beta s_(t-1)^2, in passengers squared."""

    omega: float
    alpha: float
    beta: float
    first: float
    converged: bool = True

    def variances(self, residuals: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        """E s^2 [origin, horizon]. A residual that is not known is replaced by its variance."""
        path = [self.first]
        for a in residuals[: origins.max()]:
            path.append(
                self.omega + self.alpha * (path[-1] if np.isnan(a) else a**2) + self.beta * path[-1]
            )
        ahead = [np.array(path)[origins]]
        for _ in range(horizon - 1):
            ahead.append(self.omega + (self.alpha + self.beta) * ahead[-1])
        return np.stack(ahead, axis=1)


def fit_garch(residuals: np.ndarray) -> Garch:
    """A Gaussian GARCH(1,1), fitted by `arch` on residuals scaled to unit variance."""
    from arch import arch_model

    known = residuals[np.isfinite(residuals)]
    variance = float(np.mean(known**2))
    model = arch_model(known / np.sqrt(variance), mean="zero", rescale=False)
    result = model.fit(disp="off", show_warning=False, tol=1e-10)
    omega, alpha, beta = result.params
    return Garch(omega * variance, alpha, beta, variance, result.convergence_flag == 0)


@dataclass(frozen=True)
class Correction:
    """The model of the baseline's error e_t: ARIMA, and GARCH where the test asks for it."""

    mean: arima.Arima
    arch_p: float
    garch: Garch | None

    @classmethod
    def fit(cls, errors: np.ndarray, order: arima.Order, garch: bool = True) -> Correction:
        have = np.isfinite(errors).sum()
        require(have >= MIN_ARIMA_POINTS, f"ARIMA needs {MIN_ARIMA_POINTS} earlier holiday slots")
        mean = arima.fit(errors, order)
        p = arch_p_value(mean.residuals)
        wanted = garch and p < ARCH_LEVEL and have >= MIN_GARCH_POINTS
        return cls(mean, p, fit_garch(mean.residuals) if wanted else None)

    def forecast(self, errors: np.ndarray, origins: np.ndarray, horizon: int) -> Band:
        """Var e_(o+h) = sum_j psi_j^2 E s^2_(o+h-j): GARCH moves the interval, never the mean."""
        model = self.mean.append(errors[len(self.mean.y) :])
        mean, variance = model.forecast_from(origins, horizon)
        if self.garch and self.garch.converged:
            psi_squared = np.diff(variance, axis=1, prepend=0) / model.params[-1]
            shocks = self.garch.variances(model.residuals, origins, horizon)
            for h in range(horizon):
                variance[:, h] = (psi_squared[:, : h + 1] * shocks[:, h::-1]).sum(axis=1)
        return normal_interval(mean, variance)

    @property
    def note(self) -> str:
        if self.garch and not self.garch.converged:
            return "GARCH did not converge; used constant variance"
        return "" if self.mean.converged else NOT_CONVERGED
