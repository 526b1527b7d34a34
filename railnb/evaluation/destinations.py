"""Predict each test trip's destination at tap-in, and score the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar, Day, as_day
from railnb.data.city import City, check_city
from railnb.errors import InputError, Unsupported, listed
from railnb.models.destination.history import (
    DAY_START,
    SECONDS_A_DAY,
    Journeys,
    Network,
    Taps,
    seconds,
)
from railnb.models.destination.interface import DestinationModel, as_destination_model, replay

HISTORY_EDGES = (0, 1, 5, 15, 40)
HISTORY_LABELS = ("none", "1-4", "5-14", "15-39", "40 or more")


@dataclass(frozen=True)
class Predictions:
    """What `destinations` returns, with one entry for each test trip.

    Attributes
    ----------
    top : array
        The three likeliest destinations, as positions in `journeys.stations`; -1 for none.
    probability : array
        The chance, by the model's own account, that the first is right.
    branch : array
        How it was found, as a position in `model.branches`.

    Examples
    --------
    >>> city = railnb.load("nanjing-sim", size=5000)
    >>> result = railnb.destinations(city, "most-frequent", "2018-03-25")
    >>> result.top.shape[1]
    3
    """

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
        days, day = np.unique(time // SECONDS_A_DAY, return_inverse=True)
        workday = self.calendar.workdays(pd.to_datetime(days, unit="D"))[day]
        length = np.searchsorted(HISTORY_EDGES, self.history, "right") - 1
        columns = {
            "day": day,
            "slot": time % SECONDS_A_DAY // 900,
            "hour": time % SECONDS_A_DAY // 3600,
            "day type": pd.Categorical.from_codes(1 - workday, ["workday", "day off"]),
            "branch": pd.Categorical.from_codes(self.branch, self.model.branches),
            "history": pd.Categorical.from_codes(length, HISTORY_LABELS),
            "right": self.top[:, 0] == actual,
            "in_top_3": (self.top == actual[:, None]).any(axis=1),
            "probability": self.probability,
        }
        return pd.DataFrame(columns)[actual >= 0]

    def by(self, column: str) -> pd.DataFrame:
        """Accuracy by group.

        Parameters
        ----------
        column : {"branch", "hour", "day type", "history"}

        Returns
        -------
        DataFrame
            `trips`, and `accuracy` in per cent.

        Examples
        --------
        >>> city = railnb.load("nanjing-sim", size=5000)
        >>> result = railnb.destinations(city, "most-frequent", "2018-03-25")
        >>> list(result.by("day type").index)
        ['workday', 'day off']
        """
        groups = self.outcomes.groupby(column, observed=True).right
        return pd.DataFrame({"trips": groups.size(), "accuracy": 100 * groups.mean()})

    def calibration(self) -> pd.DataFrame:
        """Stated probability against accuracy, in ten bins.

        Returns
        -------
        DataFrame
            `trips`, and `stated` and `accuracy` in per cent.

        Examples
        --------
        >>> city = railnb.load("nanjing-sim", size=5000)
        >>> result = railnb.destinations(city, "most-frequent", "2018-03-25")
        >>> int(result.calibration().trips.sum()) == result.scores()["trips"]
        True
        """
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
        """Score the trips whose destination is known.

        Returns
        -------
        dict
            The number of trips; in per cent, how often the first guess and one of three were
            right, the mean gap between stated and true probability, and the error of the
            15-minute OD matrix.

        Examples
        --------
        >>> city = railnb.load("nanjing-sim", size=5000)
        >>> result = railnb.destinations(city, "most-frequent", "2018-03-25")
        >>> list(result.scores())
        ['trips', 'accuracy', 'top_3', 'calibration_error', 'od_error']
        """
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

    def grid(self, where: pd.Series | bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Right predictions and trips as [day, slot], for intervals that resample days."""
        outcomes = self.outcomes
        cell, size = outcomes.day * 96 + outcomes.slot, (outcomes.day.max() + 1) * 96
        empty = np.where(np.bincount(cell, minlength=size) > 0, 0, np.nan)
        right, trips = (
            np.bincount(cell, w & where, size) + empty for w in (outcomes.right, outcomes.day >= 0)
        )
        return right.reshape(-1, 96), trips.reshape(-1, 96)

    def to_frame(self) -> pd.DataFrame:
        """Every prediction. This table holds card ids.

        Returns
        -------
        DataFrame
            `card, time, origin, destination, predicted, probability`, in order of time.

        Examples
        --------
        >>> city = railnb.load("nanjing-sim", size=5000)
        >>> result = railnb.destinations(city, "most-frequent", "2018-03-25")
        >>> result.to_frame().time.is_monotonic_increasing
        True
        """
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
    return seconds(as_day(day)) + days_later * SECONDS_A_DAY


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
    """Predict each test trip's destination as it taps in.

    Parameters
    ----------
    city : City
        With card records.
    model : str or DestinationModel
        "most-frequent", "patterns" or "ranker".
    test_from : date or str
        The first test day.
    train_from, test_to : date or str, optional
        Ignore the days before the one, and after the other.
    stations : list of str
        Test only the trips from these.
    online : bool
        If True, a trip joins the history once it has ended. If not, history stops at the test.
    seed : int
        For models that draw random numbers.

    Returns
    -------
    Predictions

    Examples
    --------
    >>> city = railnb.load("nanjing-sim", size=5000)
    >>> result = railnb.destinations(city, "most-frequent", "2018-03-25")
    >>> result.model.name
    'most-frequent'
    """
    check_city(city)
    chosen, stations = as_destination_model(model, seed), listed(stations)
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
        or not (journeys.ended[journeys.destination >= 0] < start - SECONDS_A_DAY + DAY_START).any()
    ):
        raise Unsupported(
            f"The trips run from {first} to {last}. A test from {as_day(test_from).date()} "
            "needs trips in it, and on two days before it."
        )
    if unknown := sorted(set(stations) - set(journeys.stations)):
        raise InputError(f"No trip uses a station called '{unknown[0]}'.")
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
