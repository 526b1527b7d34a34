"""Liu, Ge, Li and Yin: scale last year's holiday, then forecast its error with ARIMA-GARCH."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from railnb import arima
from railnb.data.calendar import ONE_DAY, Holiday
from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.errors import Unsupported
from railnb.models.base import Forecast, Forecaster, Notes, mean_of, normal_interval, require
from railnb.models.per_series import per_series
from railnb.models.sarima import NOT_CONVERGED

MIN_WEEK_DAYS = 4
MIN_ARIMA_POINTS = 12
MIN_GARCH_POINTS = 50
ARCH_LAGS = 4
ARCH_LEVEL = 0.1


@dataclass(frozen=True)
class Pair:
    """A holiday and the same one a year before, as positions among a city's days."""

    name: str
    old_week: np.ndarray
    old: np.ndarray  # for each day of `new`, the old day at the same position
    new_week: np.ndarray
    new: np.ndarray


def holiday_pairs(counts: Counts) -> list[Pair]:
    """The repeated holidays whose days, and most of the week before them, are in the data."""

    def week_before(holiday: Holiday) -> np.ndarray:
        week = pd.date_range(end=holiday.days[0] - ONE_DAY, periods=7)
        return np.flatnonzero(counts.days.isin(week))

    pairs = []
    for earlier, later in counts.calendar.repeats(counts.days):
        position = np.minimum(np.arange(len(later.days)), len(earlier.days) - 1)
        old, new = (
            counts.days.get_indexer(earlier.days[position]),
            counts.days.get_indexer(later.days),
        )
        both, weeks = (old >= 0) & (new >= 0), (week_before(earlier), week_before(later))
        if both.any() and min(map(len, weeks)) >= MIN_WEEK_DAYS:
            pairs.append(Pair(later.names[0], weeks[0], old[both], weeks[1], new[both]))
    return pairs


def coefficients(old: np.ndarray, old_week: np.ndarray, by_slot: bool = True) -> np.ndarray:
    """c_(d,k) = last year's holiday flow / the mean flow of the week before it.

    Arrays are [..., day, slot]. Per slot is reconstructed. Where that week had under one
    passenger a slot, or if not `by_slot`, the ratio is that of the whole day.
    """
    usual = mean_of(old_week, -2)[..., None, :]
    with np.errstate(invalid="ignore", divide="ignore"):
        daily = (mean_of(old, -1) / mean_of(usual, -1))[..., None]
        ratio = np.where((usual >= 1) & np.isfinite(old) & by_slot, old / usual, daily)
    return np.where(np.isfinite(ratio), ratio, np.nan)


def baseline(coefficient: np.ndarray, new_week: np.ndarray) -> np.ndarray:
    """b_(d,k) = c_(d,k) x this year's mean flow in slot k over the week before."""
    return np.asarray(coefficient * mean_of(new_week, -2)[..., None, :])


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
    def fit(cls, errors: np.ndarray, order: arima.Order, garch: bool = True) -> "Correction":
        have = np.isfinite(errors).sum()
        require(have >= MIN_ARIMA_POINTS, f"ARIMA needs {MIN_ARIMA_POINTS} earlier holiday slots")
        mean = arima.fit(errors, order)
        p = arch_p_value(mean.residuals)
        wanted = garch and p < ARCH_LEVEL and have >= MIN_GARCH_POINTS
        return cls(mean, p, fit_garch(mean.residuals) if wanted else None)

    def forecast(self, errors: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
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


@dataclass(frozen=True)
class HolidayModel(Forecaster):
    """f = baseline + forecast of (actual - baseline), refitted each morning of the holiday."""

    name = "holiday"
    order: arima.Order = (1, 1, 1)
    garch: bool = True
    by_slot: bool = True

    def refusals(self, city: City, first_day: int) -> list[str]:
        known = {day for pair in holiday_pairs(city.counts) for day in pair.new}
        reason = (
            "it forecasts only a holiday that the data also holds a year earlier, each with "
            "the week before it"
        )
        return ["" if day in known else reason for day in range(len(city.counts.days))]

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        values = np.full((3, len(city.counts.series), len(origins), horizon), np.nan)
        notes: Notes = []
        for pair in holiday_pairs(city.counts):
            # One chain holds both holidays and the weeks before them.
            days = np.unique(np.r_[pair.old_week, pair.old, pair.new_week, pair.new])
            local = Pair(
                pair.name,
                *(
                    np.searchsorted(days, d)
                    for d in (pair.old_week, pair.old, pair.new_week, pair.new)
                ),
            )
            steps = origins[:, None] + np.arange(horizon)
            inside = np.isin(steps // city.counts.per_day, pair.new)
            if (near := inside.any(axis=1)).any():
                part = per_series(
                    partial(self._one_series, local), city, origins[near], horizon, [days]
                )
                values[:, :, inside], notes = part.values[:, :, inside[near]], notes + part.notes
        return Forecast(values, notes)

    def _one_series(
        self, pair: Pair, y: np.ndarray, origins: np.ndarray, horizon: int
    ) -> tuple[np.ndarray, str]:
        per_day, start = y.shape[1], pair.new[0] * y.shape[1]
        steps = np.minimum(origins[:, None] + np.arange(horizon), y.size - 1)
        values, notes = np.zeros((3, *steps.shape)), set()
        # Before the holiday, each origin has seen a different part of the week before.
        cuts = np.where(origins < start, origins, origins // per_day * per_day)
        for cut in np.unique(cuts):
            seen = np.where(np.arange(y.size).reshape(y.shape) < cut, y, np.nan)
            week, base = seen[pair.new_week], np.zeros(y.shape)
            base[pair.new] = baseline(
                coefficients(seen[pair.old], seen[pair.old_week], self.by_slot), week
            )
            require(
                np.isfinite(base[pair.new]).any(), "it has no flow last year or in the week before"
            )
            errors, now = (y - base).ravel()[start:], cuts == cut
            try:
                fitted = Correction.fit(errors[: max(cut - start, 0)], self.order, self.garch)
                correction = fitted.forecast(errors, origins[now] - start, horizon)
                notes.add(fitted.note)
            except Unsupported as reason:
                variance = mean_of((week - mean_of(week, 0)) ** 2, 0)[steps[now] % per_day]
                correction = normal_interval(0 * variance, variance + base.ravel()[steps[now]])
                notes.add(f"{str(reason).rstrip('.')}; used the baseline alone until then")
            values[:, now] = base.ravel()[steps[now]] + correction
        return values, "; ".join(sorted(notes - {""}))
