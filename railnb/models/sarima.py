"""Seasonal ARIMA with a season of one day. Workdays and days off are separate series.

Daily totals are one series, with a season of a week.
"""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from railnb import arima
from railnb.data.city import City
from railnb.models.base import (
    needs_days,
    needs_days_of_each_type,
    require,
)
from railnb.models.calibrated import Calibrated, Means
from railnb.models.per_series import by_day_type, from_step, per_series

NOT_CONVERGED = "the fit did not converge; used its best parameters"


def unit_root_p(y: np.ndarray) -> float:
    """The p-value of statsmodels' augmented Dickey-Fuller test. A small one means stationary."""
    from statsmodels.tsa.stattools import adfuller

    y = y[np.isfinite(y)]
    require(len(y) > 5 and np.ptp(y) > 1e-9, "the series is constant or empty")
    with warnings.catch_warnings(action="ignore"):
        return float(adfuller(y, min(12, len(y) // 16), autolag=None)[1])


def differences(y: np.ndarray) -> int:
    """0 if the ADF test rejects a unit root at 5%, and otherwise 1."""
    return int(not unit_root_p(y) < 0.05)


def fit_arma(y: np.ndarray, max_order: int = 3) -> tuple[arima.Arima, pd.DataFrame]:
    """ARMA(p, q) of a centred series by AIC, differenced once if ADF cannot reject a unit root."""
    d = differences(y)
    orders = [(p, d, q) for p in range(1, max_order + 1) for q in range(max_order + 1)]
    return arima.search(y, [(order, arima.NOT_SEASONAL) for order in orders])


def fit_stable_arma(y: np.ndarray) -> arima.Arima:
    """The best by AIC whose MA roots all exceed 1.01 in size, as in R's auto.arima.

    With a root at 1, a model never forgets an error, and its later forecasts can run away.
    """
    fitted, table = fit_arma(y)
    for order in table.sort_values("aic", kind="stable").order:
        fitted = fitted if order == fitted.order else arima.fit(y, order)
        theta = fitted.params[order[0] : order[0] + order[2]]
        if (np.abs(np.roots(np.r_[theta[::-1], 1])) > 1.01).all():
            break
    return fitted


@dataclass(frozen=True)
class Sarima(Calibrated):
    """phi(B) Phi(B^s) (1 - B)^d (1 - B^s)^D y_t = theta(B) Theta(B^s) e_t, fitted once."""

    name = "sarima"
    order: arima.Order = (1, 0, 1)
    seasonal: arima.Order = (0, 1, 1)
    history_days: int = 30

    def refusals(self, city: City, first_day: int) -> list[str]:
        if city.counts.daily:
            return [needs_days(7 * (self.seasonal[1] + 2), first_day)] * len(city.counts.days)
        return needs_days_of_each_type(city.counts, first_day, self.seasonal[1] + 1)

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        if city.counts.daily:
            every_day = np.arange(len(city.counts.days))
            by_week = partial(self._by_week, city.counts.date_numbers)
            return per_series(by_week, city, origins, horizon, first, [every_day])
        return per_series(self.one_series, city, origins, horizon, first, by_day_type(city))

    def _by_week(
        self, place: np.ndarray, y: np.ndarray, origins: np.ndarray, horizon: int, first: int
    ) -> tuple[np.ndarray, str]:
        """Days with no data keep their place, so that each weekday stays in its column."""
        weeks = np.full((place[-1] // 7 + 1, 7), np.nan)
        weeks.flat[place] = y.ravel()
        steps = np.minimum(origins[:, None] + np.arange(horizon), len(place) - 1)
        ahead = place[steps] - place[origins, None]
        mean, note = self.one_series(weeks, place[origins], ahead.max() + 1, place[first])
        return np.take_along_axis(mean, ahead, axis=1), note

    def one_series(
        self, y: np.ndarray, origins: np.ndarray, horizon: int, first: int
    ) -> tuple[np.ndarray, str]:
        season = y.shape[1]
        start = max(0, first - self.history_days * season)
        train, later = np.split(y.ravel()[start:], [first - start])
        fitted = arima.fit(train, self.order, (*self.seasonal, season)).append(later)
        # A trial needs enough counts behind it to start the differences.
        settled = np.isfinite(train).argmax() + self.seasonal[1] * season + self.order[1] + 1
        mean = from_step(
            min(settled, len(train)),
            origins - start,
            horizon,
            lambda *a: fitted.forecast_from(*a)[0],
        )
        return mean, "" if fitted.converged else NOT_CONVERGED
