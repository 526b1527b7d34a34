"""Predict each test trip's destination at tap-in, and score the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar, Day, as_day
from railnb.data.city import City
from railnb.data.journeys import DAY, DAY_START, Journeys, Network, Taps, seconds
from railnb.errors import InputError, Unsupported
from railnb.models import DESTINATION_MODELS, create
from railnb.models.destination import DestinationModel, replay

HISTORY_EDGES = (0, 1, 5, 15, 40)
HISTORY_LABELS = ("none", "1-4", "5-14", "15-39", "40 or more")


@dataclass(frozen=True)
class Predictions:
    """One entry per test trip. `rows` points into `journeys`."""

    model: DestinationModel
    journeys: Journeys
    calendar: Calendar
    rows: np.ndarray
    top: np.ndarray
    probability: np.ndarray
    branch: np.ndarray
    history: np.ndarray

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """What is scored, for the trips whose destination is known. It holds no card."""
        actual, time = self.journeys.destination[self.rows], self.journeys.time[self.rows]
        days, day = np.unique(time // DAY, return_inverse=True)
        workday = self.calendar.workdays(pd.to_datetime(days, unit="D"))[day]
        length = np.searchsorted(HISTORY_EDGES, self.history, "right") - 1
        columns = {
            "day": day,
            "slot": time % DAY // 900,
            "hour": time % DAY // 3600,
            "day type": pd.Categorical.from_codes(1 - workday, ["workday", "day off"]),
            "branch": pd.Categorical.from_codes(self.branch, self.model.branches),
            "history": pd.Categorical.from_codes(length, HISTORY_LABELS),
            "right": self.top[:, 0] == actual,
            "in_top_3": (self.top == actual[:, None]).any(axis=1),
            "probability": self.probability,
        }
        return pd.DataFrame(columns)[actual >= 0]

    def by(self, column: str) -> pd.DataFrame:
        """Trips and accuracy by "branch", "hour", "day type" or "history"."""
        groups = self.outcomes.groupby(column, observed=True).right
        return pd.DataFrame({"trips": groups.size(), "accuracy": 100 * groups.mean()})

    def calibration(self) -> pd.DataFrame:
        """Stated probability against accuracy, in ten bins."""
        groups = self.outcomes.groupby(
            np.minimum(self.outcomes.probability * 10, 9).astype(int).rename("bin")
        )
        return pd.DataFrame(
            {
                "trips": groups.size(),
                "stated": 100 * groups.probability.mean(),
                "accuracy": 100 * groups.right.mean(),
            }
        )

    def od_error(self) -> float:
        """100 sum |predicted - actual| / sum actual, over the cells of the 15-minute OD matrix."""
        journeys, size = self.journeys, len(self.journeys.stations) + 1
        known = journeys.destination[self.rows] >= 0
        rows = self.rows[known]
        cell = (journeys.time[rows] // 900 * size + journeys.origin[rows]) * size
        codes = pd.factorize(np.r_[cell + self.top[known, 0], cell + journeys.destination[rows]])[0]
        return float(
            100 * np.abs(np.bincount(codes, np.repeat([1, -1], len(rows)))).sum() / len(rows)
        )

    def scores(self) -> dict[str, float]:
        bins = self.calibration()
        return {
            "trips": len(self.outcomes),
            "accuracy": 100 * self.outcomes.right.mean(),
            "top_3": 100 * self.outcomes.in_top_3.mean(),
            "calibration_error": np.average(
                (bins.stated - bins.accuracy).abs(), weights=bins.trips
            ),
            "od_error": self.od_error(),
        }

    def grid(self, where: "pd.Series | bool" = True) -> tuple[np.ndarray, np.ndarray]:
        """Right predictions and trips as [day, slot], for intervals that resample days."""
        outcomes = self.outcomes
        cell, size = outcomes.day * 96 + outcomes.slot, (outcomes.day.max() + 1) * 96
        empty = np.where(np.bincount(cell, minlength=size) > 0, 0, np.nan)
        right, trips = (
            np.bincount(cell, w & where, size) + empty for w in (outcomes.right, outcomes.day >= 0)
        )
        return right.reshape(-1, 96), trips.reshape(-1, 96)

    def to_frame(self) -> pd.DataFrame:
        """`card, time, origin, destination, predicted, probability`, in order of time."""
        journeys = self.journeys
        order = np.argsort(journeys.time[self.rows], kind="stable")
        rows, name = (
            self.rows[order],
            partial(pd.Categorical.from_codes, categories=journeys.stations),
        )
        columns = {
            "card": journeys.cards.take(journeys.card[rows]).to_pandas(),
            "time": journeys.time[rows].astype("datetime64[s]"),
            "origin": name(journeys.origin[rows]),
            "destination": name(journeys.destination[rows]),
            "predicted": name(self.top[order, 0]),
            "probability": self.probability[order],
        }
        return pd.DataFrame(columns)


def day_start(day: Day, days_later: int = 0) -> int:
    """Tests and training begin at midnight."""
    return seconds(as_day(day)) + days_later * DAY


def destinations(
    city: City,
    model: str | DestinationModel,
    test_from: Day,
    *,
    train_from: Day | None = None,
    test_to: Day | None = None,
    stations: Sequence[str] = (),
    online: bool = True,
    seed: int = 0,
) -> Predictions:
    """Online, a trip joins the history once it has ended. Otherwise history stops at the test."""
    chosen: DestinationModel = create(model, DESTINATION_MODELS, seed)
    start = day_start(test_from)
    journeys = Journeys.of(
        city.trips,
        day_start(train_from) if train_from else 0,
        day_start(test_to, 1) if test_to else 2**40,
    )
    first, last = (
        pd.Timestamp(t, unit="s").date() for t in (journeys.time.min(), journeys.time.max())
    )
    tested = journeys.time >= start
    if (
        not tested.any()
        or not (journeys.ended[journeys.destination >= 0] < start - DAY + DAY_START).any()
    ):
        raise Unsupported(
            f"The trips run from {first} to {last}. A test from {as_day(test_from).date()} "
            "needs trips in it, and on two days before it."
        )
    for name in set(stations) - set(journeys.stations):
        raise InputError(f"No trip uses a station called '{name}'.")
    if stations:
        tested &= np.isin(journeys.origin, journeys.stations.get_indexer(list(stations)))
    if not (tested & (journeys.destination >= 0)).any():
        raise Unsupported("No trip in the test has a destination to score against.")
    fitted = chosen.fit(journeys, start, online)
    return predict_rows(
        fitted, journeys, city.counts.calendar, np.flatnonzero(tested), None if online else start
    )


def predict_rows(
    model: DestinationModel,
    journeys: Journeys,
    calendar: Calendar,
    rows: np.ndarray,
    frozen_at: int | None = None,
) -> Predictions:
    """A fitted model's predictions for these trips."""
    rows, parts = replay(partial(_answer, model), journeys, rows, frozen_at)
    order = np.argsort(rows, kind="stable")
    return Predictions(
        model,
        journeys,
        calendar,
        rows[order],
        *(np.concatenate(column)[order] for column in zip(*parts, strict=True)),
    )


def _answer(model: DestinationModel, taps: Taps, network: Network) -> tuple[np.ndarray, ...]:
    return (*model.answer(taps, network), taps.history)
