"""Fang, Lin, Chen and Pan: forecast regular and irregular riders apart, and add the two."""

from dataclasses import dataclass

import numpy as np

from railnb import arima
from railnb.data.city import City
from railnb.models.base import (
    Band,
    Forecast,
    Forecaster,
    Z,
    needs_days,
    needs_slots,
    normal_interval,
)
from railnb.models.per_series import per_series
from railnb.models.rider_split.regulars import regular_counts, week_of
from railnb.models.sarima import Sarima

MIN_LABELLED_DAYS = 3
Orders = tuple[arima.Order, arima.Order]  # (p, d, q) and (P, D, Q)
PRINTED_ORDERS: dict[str, Orders] = {
    "regular": ((1, 1, 1), (2, 1, 2)),
    "irregular": ((2, 1, 2), (2, 1, 3)),
    "total": ((3, 1, 2), (2, 1, 1)),
}


@dataclass(frozen=True)
class RiderSplit(Forecaster):
    """f = SARIMA(regular) + SARIMA(total - regular), with cards labelled by the week before."""

    name = "rider-split"
    entries_only = True
    scope = "workday entries"
    threshold: int = 4
    regular: Orders = PRINTED_ORDERS["regular"]
    irregular: Orders = PRINTED_ORDERS["irregular"]

    def refusals(self, city: City, first_day: int) -> list[str]:
        counts = city.counts
        if not city.counted_from_cards:
            return ["it needs counts made from card records"] * len(counts.days)
        have = int((counts.workday & (week_of(counts) > 0))[:first_day].sum())
        history = needs_days(MIN_LABELLED_DAYS, have, "workday")
        history += " after the first week, which only labels the cards" if history else ""
        reasons = [history if works else "it forecasts workdays only" for works in counts.workday]
        return needs_slots(counts, reasons)

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        counts, week = city.counts, week_of(city.counts)
        regular = regular_counts(city, self.threshold)
        parts = np.stack([regular, counts.values - regular], axis=2)
        labelled = np.flatnonzero(counts.workday & (week > 0))
        return per_series(self.one_series, city, origins, horizon, [labelled], parts)

    def one_series(self, parts: np.ndarray, origins: np.ndarray, horizon: int) -> tuple[Band, str]:
        """`parts` is [day, regular / irregular, slot]. The two errors are taken as independent."""
        regular, regular_note = Sarima(*self.regular).one_series(parts[:, 0], origins, horizon)
        irregular, note = Sarima(*self.irregular).one_series(parts[:, 1], origins, horizon)
        variances = [((part.upper - part.mean) / Z) ** 2 for part in (regular, irregular)]
        total = normal_interval(regular.mean + irregular.mean, np.add(*variances))
        return total, regular_note or note
