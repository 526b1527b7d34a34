"""Liu, Ge, Li and Yin: scale last year's holiday, then forecast its error with ARIMA-GARCH."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from railnb import arima
from railnb.data.city import City
from railnb.errors import Unsupported
from railnb.gaps import mean_of
from railnb.models.base import Band, Forecast, Notes, normal_interval, require
from railnb.models.baselines import Profile
from railnb.models.calibrated import Calibrated, Means
from railnb.models.holiday.correction import Correction
from railnb.models.holiday.pairs import Pair, holiday_pairs
from railnb.models.holiday.scaling import baseline, coefficients
from railnb.models.per_series import per_series


@dataclass(frozen=True)
class HolidayModel(Calibrated):
    """f = baseline + forecast of (actual - baseline), refitted each morning of the holiday."""

    name = "holiday"
    order: arima.Order = (1, 1, 1)
    garch: bool = True
    by_slot: bool = True
    own_interval: bool = False  # the paper's, from the fitted variance

    def refusals(self, city: City, first_day: int) -> list[str]:
        known = {day for pair in holiday_pairs(city.counts) for day in pair.new}
        reason = (
            "it forecasts only a holiday that the data also holds a year earlier, each with "
            "the week before it"
        )
        return ["" if day in known else reason for day in range(len(city.counts.days))]

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        if not self.own_interval:
            return super().predict(city, origins, horizon)
        bands, stand_in = self._bands(city, origins, horizon, origins[0]), Profile()
        missing = np.isnan(bands.values).any(axis=0)
        values = np.where(missing, stand_in.predict(city, origins, horizon).values, bands.values)
        return Forecast(Band(*values).possible(), bands.notes)

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        bands = self._bands(city, origins, horizon, first)
        return Means(Band(*bands.values).mean, bands.notes)

    def _bands(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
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
            inside &= ((origins >= first) | np.isin(origins // city.counts.per_day, pair.new))[
                :, None
            ]
            if (near := inside.any(axis=1)).any():
                one = partial(self._one_series, local)
                part = per_series(one, city, origins[near], horizon, first, [days], parts=(3,))
                values[:, :, inside], notes = part.values[:, :, inside[near]], notes + part.notes
        return Means(values, notes)

    def _one_series(
        self, pair: Pair, y: np.ndarray, origins: np.ndarray, horizon: int, first: int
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
                correction = normal_interval(
                    np.zeros_like(variance), variance + base.ravel()[steps[now]]
                )
                notes.add(f"{str(reason).rstrip('.')}; used the baseline alone until then")
            values[:, now] = base.ravel()[steps[now]] + np.array(correction)
        return values, "; ".join(sorted(notes - {""}))
