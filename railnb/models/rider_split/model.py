"""Fang, Lin, Chen and Pan: forecast regular and irregular riders apart, and add the two."""

from dataclasses import dataclass

import numpy as np

from railnb import arima
from railnb.data.city import City
from railnb.models.base import (
    needs_days,
    needs_slots,
)
from railnb.models.calibrated import Calibrated, Means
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
class RiderSplit(Calibrated):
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

    def means(self, city: City, origins: np.ndarray, horizon: int, first: int) -> Means:
        counts, week = city.counts, week_of(city.counts)
        regular = regular_counts(city, self.threshold)
        parts = np.stack([regular, counts.values - regular], axis=2)
        labelled = np.flatnonzero(counts.workday & (week > 0))
        return per_series(self.one_series, city, origins, horizon, first, [labelled], parts)

    def one_series(
        self, y: np.ndarray, origins: np.ndarray, horizon: int, first: int
    ) -> tuple[np.ndarray, str]:
        """`y` is [day, regular / irregular, slot]."""
        regular, regular_note = Sarima(*self.regular).one_series(y[:, 0], origins, horizon, first)
        irregular, note = Sarima(*self.irregular).one_series(y[:, 1], origins, horizon, first)
        return regular + irregular, regular_note or note
