"""Seasonal ARIMA by exact maximum likelihood, in time linear in the length and the season.

    phi(B) Phi(B^s) (1 - B)^d (1 - B^s)^D y_t = theta(B) Theta(B^s) e_t,   e_t ~ N(0, sigma^2)

There is no constant: subtract the mean first when d = D = 0.

Gaps (NaN): leading ones are skipped. Those among the first d + sD values, which only start
the differences, repeat the value before them. Any later one is replaced by its own one-step
forecast and left out of the likelihood. That is causal, but not exact: an interval just after
a gap is too narrow.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import leastsq

from railnb.arima import recursions
from railnb.errors import InputError, Unsupported
from railnb.gaps import mask_like

Order = tuple[int, int, int]
SeasonalOrder = tuple[int, int, int, int]
NOT_SEASONAL: SeasonalOrder = (0, 0, 0, 0)
MAX_ITERATIONS = 300
CHEAP = 4000  # length x lags. Short series have the most local optima, and afford more starts


@dataclass(frozen=True)
class Arima:
    """A series and its fitted parameters.

    Attributes
    ----------
    y : array
    order, seasonal_order : tuple
    params : array
        In statsmodels' order: phi, theta, Phi, Theta, sigma^2.
    converged : bool

    Examples
    --------
    >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
    >>> walk.params.tolist()
    [1.0]
    """

    y: np.ndarray
    order: Order
    seasonal_order: SeasonalOrder
    params: np.ndarray
    converged: bool = True

    def _filter(self, y: np.ndarray, paths: np.ndarray) -> tuple[np.ndarray, ...]:
        (p, _, q), (big_p, _, _, season) = self.order, self.seasonal_order
        phi, theta, big_phi, big_theta = np.split(self.params[:-1], np.cumsum([p, q, big_p]))
        ar = recursions.multiply(-phi, -big_phi, season)
        ma = recursions.multiply(theta, big_theta, season)
        return recursions.innovations(_started(y, self._diff), ar, ma, self._diff, paths)

    @cached_property
    def _diff(self) -> np.ndarray:
        return _differencing(self.order, self.seasonal_order)

    @cached_property
    def _innovations(self) -> tuple[np.ndarray, np.ndarray]:
        errors, variances, _ = self._filter(self.y, np.zeros((2, 0, 0)))
        errors[: len(self._diff) - 1] = np.nan
        skipped = np.full(len(self.y) - len(errors), np.nan)
        return mask_like(np.r_[skipped, errors], self.y), np.r_[skipped, variances]

    @property
    def residuals(self) -> np.ndarray:
        """One-step errors.

        Returns
        -------
        array
            NaN at gaps and while the differences start.

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> walk.residuals.tolist()
        [nan, 1.0, -1.0, 1.0, -1.0]
        """
        return self._innovations[0]

    @property
    def nobs(self) -> int:
        return int(np.isfinite(self.residuals).sum())

    @property
    def loglike(self) -> float:
        """-1/2 sum_t (log(2 pi sigma^2 F_t) + v_t^2 / (sigma^2 F_t)), of the differenced series.

        Returns
        -------
        float

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> round(walk.loglike, 3)  # -2 (log(2 pi) + 1)
        -5.676
        """
        errors, variances = self._innovations
        variances = variances * self.params[-1]
        return float(-0.5 * np.nansum(np.log(2 * np.pi * variances) + errors**2 / variances))

    @property
    def aic(self) -> float:
        """Akaike's criterion, 2 k - 2 loglike, for k parameters. Lower is better.

        Returns
        -------
        float

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> round(walk.aic, 2)
        13.35
        """
        return 2 * len(self.params) - 2 * self.loglike

    @property
    def bic(self) -> float:
        """Schwarz's criterion, k log(n) - 2 loglike, for k parameters and n residuals.

        Returns
        -------
        float

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> round(walk.bic, 2)
        12.74
        """
        return float(np.log(self.nobs)) * len(self.params) - 2 * self.loglike

    def append(self, observations: ArrayLike) -> Arima:
        """The same parameters on a longer series: no refit.

        Parameters
        ----------
        observations : array

        Returns
        -------
        Arima

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> len(walk.append([1, 2]).y)
        7
        """
        return replace(self, y=np.append(self.y, observations))

    def forecast(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Forecast from the end of the series.

        Parameters
        ----------
        steps : int

        Returns
        -------
        mean, variance : array

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> mean, variance = walk.forecast(3)
        >>> mean.tolist(), variance.tolist()
        ([0.0, 0.0, 0.0], [1.0, 2.0, 3.0])
        """
        mean, variance = self.forecast_from(np.array([len(self.y)]), steps)
        return mean[0], variance[0]

    def forecast_from(self, origins: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Forecast y[o : o + steps] given y[:o], for each origin o.

        Parameters
        ----------
        origins : array of int
        steps : int

        Returns
        -------
        mean, variance : array
            [origin, step]

        Examples
        --------
        >>> walk = railnb.arima.fit([0, 1, 0, 1, 0], (0, 1, 0))  # steps of size 1
        >>> mean, _ = walk.forecast_from(np.array([2, 3]), 1)
        >>> mean.tolist()
        [[1.0], [0.0]]
        """
        origins = origins - _leading_gaps(self.y)
        first, lags = origins.min(), len(self._diff) - 1
        if first < lags:
            raise Unsupported(f"A forecast needs {lags} values to start the differences.")
        paths = np.zeros((2, origins.max() - first + steps, steps))
        known = self.y[: origins.max() + _leading_gaps(self.y)]
        _, variances, filled = self._filter(np.r_[known, np.full(steps, np.nan)], paths)
        rows, response = origins - first, paths[1]
        mean, variance = paths[0, rows], np.zeros((len(origins), steps))
        used = np.flatnonzero(self._diff)[1:]
        for h in range(steps):  # undo the differences
            for lag in used:
                earlier = mean[:, h - lag] if lag <= h else filled[origins + h - lag]
                mean[:, h] -= self._diff[lag] * earlier
                if lag <= h:
                    response[:, h] -= self._diff[lag] * response[:, h - lag]
        for h in range(steps):  # each innovation to come adds to all later variances
            variance[:, h:] += variances[origins + h, None] * response[rows + h, : steps - h] ** 2
        return mean, variance * self.params[-1]


def fit(
    y: ArrayLike,
    order: Order,
    seasonal_order: SeasonalOrder = NOT_SEASONAL,
    *,
    thorough: bool = True,
) -> Arima:
    """Maximise the exact Gaussian likelihood over stationary, invertible models.

    Parameters
    ----------
    y : array
        One series, with NaN for gaps. There is no constant: centre it if it is not differenced.
    order : (p, d, q)
    seasonal_order : (P, D, Q, s)
    thorough : bool
        Whether a small model also gets seeded random starts. They take most of its time, and now
        and then find a slightly better optimum.

    Returns
    -------
    Arima

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=5001)
    >>> railnb.arima.fit(noise[1:] + 0.6 * noise[:-1], (0, 0, 1)).params.round(1).tolist()
    [0.6, 1.0]
    """
    y = np.array(y, dtype=float)
    _check(y, order, seasonal_order)
    diff = _differencing(order, seasonal_order)
    sizes = np.array([order[0], order[2], seasonal_order[0], *seasonal_order[2:]])
    series = _started(y, diff)
    have, need = int(np.isfinite(series[len(diff) - 1 :]).sum()), sizes[:4].sum() + 2
    if have < need:
        raise Unsupported(
            f"ARIMA{order}{seasonal_order} needs {need + len(diff) - 1} values "
            f"and the series has {np.isfinite(y).sum()}."
        )
    free, converged = np.zeros(sizes[:4].sum()), True
    scale = np.sqrt(np.mean(recursions.scaled_errors(free, series, diff, sizes) ** 2))
    if not scale > 0:
        raise Unsupported("The series is constant after differencing: there is nothing to fit.")
    if len(free):
        free, converged = _maximise(series / scale, diff, sizes, thorough)
    parts = [recursions.from_partials(part) for part in np.split(free, np.cumsum(sizes[:3]))]
    params = np.r_[-parts[0], parts[1], -parts[2], parts[3], 1.0]
    errors, variances = Arima(y, order, seasonal_order, params)._innovations
    params[-1] = np.nanmean(errors**2 / variances)
    return Arima(y, order, seasonal_order, params, converged)


def search(
    y: ArrayLike, candidates: Iterable[tuple[Order, SeasonalOrder]], criterion: str = "aic"
) -> tuple[Arima, pd.DataFrame]:
    """Fit several models, and choose one.

    Parameters
    ----------
    y : array
    candidates : list of (order, seasonal_order)
        All with the same d and D.
    criterion : {"aic", "bic"}

    Returns
    -------
    best : Arima
    table : DataFrame
        A row for each candidate.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=5001)
    >>> candidates = [(order, (0, 0, 0, 0)) for order in [(1, 0, 0), (0, 0, 1)]]
    >>> best, table = railnb.arima.search(noise[1:] + 0.6 * noise[:-1], candidates)
    >>> best.order
    (0, 0, 1)
    """
    fits = [fit(y, *candidate) for candidate in candidates]
    if len({(each.order[1], each.seasonal_order[1]) for each in fits}) != 1:
        raise InputError("Likelihoods compare only between candidates with the same d and D.")
    columns = ["order", "seasonal_order", "loglike", "aic", "bic", "converged"]
    table = pd.DataFrame([{name: getattr(each, name) for name in columns} for each in fits])
    table["r2"] = [
        1 - np.nanmean(each.residuals**2) / np.nanvar(mask_like(each.y, each.residuals))
        for each in fits
    ]
    return fits[int(table[criterion].argmin())], table


def _maximise(
    y: np.ndarray, diff: np.ndarray, sizes: np.ndarray, thorough: bool
) -> tuple[np.ndarray, bool]:
    """Levenberg-Marquardt: a short run from each start, then a full one from the best."""

    def descend(start: np.ndarray, tolerance: float, limit: int) -> tuple[float, np.ndarray, bool]:
        # MINPACK sizes its steps by the parameters, so keep them a full turn away from zero.
        turned, _, info, _, status = leastsq(
            recursions.scaled_errors,
            start + 2 * np.pi,
            (y, diff, sizes),
            full_output=True,
            ftol=tolerance / len(y),
            maxfev=limit * (len(start) + 1),
            diag=np.ones(len(start)),
            factor=0.05,
        )
        return float(np.sum(info["fvec"] ** 2)), turned - 2 * np.pi, status in (1, 2, 3, 4)

    starts = _starts(sizes)
    cheap = len(y) * (sizes[:2].max() + sizes[2:4].max() * sizes[4] + 1) <= CHEAP
    if thorough and cheap and len(starts[0]) > 1:
        starts += list(
            np.random.default_rng(0).uniform(-1.1, 1.1, (4 * len(starts[0]), len(starts[0])))
        )
    trials = [descend(start, 2e-2, 25) for start in starts]
    return descend(min(trials, key=lambda trial: trial[0])[1], 1e-6, MAX_ITERATIONS)[1:]


def _starts(sizes: np.ndarray) -> list[np.ndarray]:
    """First (AR, MA, seasonal MA) terms. Mixed models have an optimum wherever roots cancel."""
    p, q, big_p, big_q, _ = sizes
    firsts = [(0.0, -0.1, -0.7)]
    if p and q:
        firsts += [(-0.9, -1.2, -0.7), (1.0, 1.2, -0.7), (-1.3, -0.8, -0.7)]
    elif q:
        firsts += [(0.0, -1.2, -0.7)]
    if big_p and big_q:
        firsts += [(0.0, -0.1, 0.2)]
    starts = np.zeros((len(firsts), p + q + big_p + big_q))
    for start, (ar, ma, seasonal_ma) in zip(starts, firsts, strict=True):
        start[:p][:1], start[p : p + q][:1], start[p + q + big_p :][:1] = ar, ma, seasonal_ma
    return list(starts)


def _differencing(order: Order, seasonal_order: SeasonalOrder) -> np.ndarray:
    diff = np.ones(1)
    for lag in [1] * order[1] + [seasonal_order[3]] * seasonal_order[1]:
        diff = np.convolve(diff, np.r_[1.0, np.zeros(lag - 1), -1.0])
    return diff


def _leading_gaps(y: np.ndarray) -> int:
    return int(np.isfinite(y).argmax()) if np.isfinite(y).any() else len(y)


def _started(y: np.ndarray, diff: np.ndarray) -> np.ndarray:
    y = np.array(y[_leading_gaps(y) :], dtype=float)
    for t in np.flatnonzero(np.isnan(y[: len(diff) - 1])):
        y[t] = y[t - 1]
    return y


def _check(y: np.ndarray, order: Order, seasonal_order: SeasonalOrder) -> None:
    if y.ndim != 1 or np.isinf(y).any():
        raise InputError("ARIMA takes one series of finite numbers, with NaN for gaps.")
    numbers = (*order, *seasonal_order)
    whole = all(isinstance(number, int | np.integer) and number >= 0 for number in numbers)
    if len(order) != 3 or len(seasonal_order) != 4 or not whole:
        raise InputError("Orders are (p, d, q) and (P, D, Q, s): whole numbers, none negative.")
    if any(seasonal_order[:3]) and seasonal_order[3] < 2:
        raise InputError("A seasonal order (P, D, Q, s) needs a season s of at least 2.")
