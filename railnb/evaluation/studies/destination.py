"""The destination paper: learn each card's patterns for a month, then guess at every tap-in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar
from railnb.data.trips import Trips
from railnb.evaluation.claims import AS_PRINTED, FAIR, Reading, Study
from railnb.evaluation.destinations import day_start
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import Effect, effect, points_apart
from railnb.models.base import require
from railnb.models.destination.history import (
    MAX_HISTORY,
    SECONDS_A_DAY,
    Journeys,
    Network,
    Taps,
    day_of,
)
from railnb.models.destination.interface import DestinationModel, nightly, replay
from railnb.models.destination.most_frequent import MostFrequent
from railnb.models.destination.patterns import Patterns

LEARNING_DAYS = 28
MORNING_PEAK, EVENING_PEAK = (7 * 60, 9 * 60 + 15), (17 * 60, 19 * 60)
NEVER = MAX_HISTORY + 1  # more trips than any pattern can have, so naive Bayes gets them all
BATCH_TRIPS = 5000


@dataclass(frozen=True)
class Weeks:
    """The test weeks of a city's trips, and the share of its cards that is affordable."""

    trips: Trips
    calendar: Calendar
    folds: list[pd.DatetimeIndex]
    share: float

    @classmethod
    def of(cls, trips: Trips, calendar: Calendar, test_from: str, max_trips: int) -> Weeks:
        """The paper learns from four weeks, so tests begin after that, or in the last week."""
        by_day = trips.query(
            "SELECT time::DATE AS day, count(*) AS n FROM trips GROUP BY 1 ORDER BY 1"
        )
        days, whole = pd.DatetimeIndex(by_day.day), (by_day.n > 0.1 * by_day.n.median()).to_numpy()
        first = days[max(min(LEARNING_DAYS, whole.sum() - 7), len(days) // 2)]
        protocol = Protocol.on(days, calendar, whole, test_from or str(first.date()))
        share = min(1, max_trips / by_day.n[max(0, protocol.early - LEARNING_DAYS) :].sum())
        return cls(trips, calendar, [days[fold] for fold in protocol.folds], share)

    def journeys(
        self, fold: pd.DatetimeIndex, days: int = LEARNING_DAYS
    ) -> tuple[Journeys, np.ndarray]:
        """The trips of a fold and of the days before it, and the rows of those to be tested."""
        journeys = Journeys.of(
            self.trips, day_start(fold[0], -days), day_start(fold[-1], 1), self.share
        )
        tested = np.isin(
            journeys.time // SECONDS_A_DAY, [day_start(day) // SECONDS_A_DAY for day in fold]
        )
        return journeys, np.flatnonzero(tested & (journeys.destination >= 0))


def replay_inside[Result](
    function: Callable[[Taps, Network], Result], journeys: Journeys, rows: np.ndarray
) -> tuple[np.ndarray, list[Result]]:
    """The leak: `replay`, from histories that hold the whole month, the test trips included."""
    network, results = next(nightly(journeys, day_of(journeys.ended.max(keepdims=True)) + 1)), []
    for some in np.array_split(rows, len(rows) // BATCH_TRIPS + 1):
        end = journeys.first_row[journeys.card[some] + 1]
        number = np.minimum(end - journeys.first_row[journeys.card[some]], MAX_HISTORY)
        owner = np.repeat(np.arange(len(some)), number)
        past = np.arange(len(owner)) + (end - np.cumsum(number))[owner]
        taps = Taps(journeys.time[some], journeys.origin[some], owner, *journeys.rows(past))
        results.append(function(taps, network))
    return rows, results


def marked(
    model: DestinationModel, serve: Callable[..., Any], journeys: Journeys, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each trip was predicted rightly, and by which branch. `serve` is a kind of replay.

    A draw gets its chance of being right, so that no verdict rests on a seed.
    """
    served, answers = serve(model.answer, journeys, rows)
    top, _, branch = (
        np.concatenate(each)[np.argsort(served)] for each in zip(*answers, strict=True)
    )
    right = (top[:, 0] == journeys.destination[rows]).astype(float)
    if isinstance(model, Patterns) and model.draw:
        drawn = rows[branch == model.branches.index("draw")]
        if len(drawn):
            served, parts = serve(model.fitting, journeys, drawn)
            fitting = np.concatenate(parts)
            true = fitting[np.arange(len(served)), journeys.destination[served]]
            right[np.searchsorted(rows, served)] = true / fitting.sum(axis=1)
    return right, branch


def outcomes(weeks: Weeks, model: Patterns) -> pd.DataFrame:
    """A row for each test trip, and for each way to predict it whether that was right."""
    bayes, parts = replace(model, min_points=NEVER), []
    variants: dict[str, DestinationModel] = {
        "paper": model,
        "bayes": bayes,
        "most frequent": MostFrequent(),
        "one classifier": replace(model, own_trips=False),
        "one classifier alone": replace(bayes, own_trips=False),
        "likeliest": replace(model, draw=False),
        "wider": replace(model, eps=2 * model.eps),
    }
    for fold in weeks.folds:
        (journeys, rows), start = weeks.journeys(fold), day_start(fold[0])
        if not len(rows):
            continue
        frozen, one_week = partial(replay, frozen_at=start), weeks.journeys(fold, 7)
        runs = {name: marked(each, frozen, journeys, rows) for name, each in variants.items()} | {
            "online": marked(model, replay, journeys, rows),
            "online bayes": marked(bayes, replay, journeys, rows),
            "inside": marked(model, replay_inside, journeys, rows),
            "one week": marked(model, frozen, *one_week),
            "inside, one week": marked(model, replay_inside, *one_week),
        }
        time = journeys.time[rows]
        days, day = np.unique(time // SECONDS_A_DAY, return_inverse=True)
        columns = {"day": days[day], "minute": time % SECONDS_A_DAY // 60}
        columns["workday"] = weeks.calendar.workdays(pd.to_datetime(days, unit="D"))[day]
        for name, (right, branch) in runs.items():
            columns |= {name: right, f"{name} branch": branch}
        parts.append(pd.DataFrame(columns))
    require(parts, "It needs trips both before and in the test days.")
    return pd.concat(parts, ignore_index=True)


def study(weeks: Weeks, model: Patterns) -> Study:
    trips = outcomes(weeks, model).assign(target=0.8)
    day = (trips.day - trips.day.min()).to_numpy()
    morning, evening = (
        trips.workday & trips.minute.between(*hours, "left")
        for hours in (MORNING_PEAK, EVENING_PEAK)
    )
    peak, everyone = morning | evening, trips.day >= 0

    def gap(
        ours: str, where: pd.Series, rival: str, rival_where: pd.Series | None = None
    ) -> Effect | None:
        """Points of accuracy above a rival, on the same trips unless its own are given."""
        rival_where = where if rival_where is None else rival_where
        weights = (trips[ours] * where, where, trips[rival] * rival_where, rival_where)
        sums = np.array([np.bincount(day, each.astype(float)) for each in weights])
        return effect(np.where(sums[1] + sums[3] > 0, sums, np.nan)[:, None], points_apart)

    def branches(name: str) -> list[pd.Series]:
        return [trips[f"{name} branch"] == i for i in range(len(model.branches))]

    (unmatched, matched, drawn), (unmatched_in, matched_in, drawn_in) = (
        branches("paper"),
        branches("inside"),
    )
    cards = "all cards" if weeks.share == 1 else f"{weeks.share:.0%} of the cards"
    result = Study(f"{len(trips):,} trips by {cards} on {len(np.unique(day))} days")
    result.effects = {
        ("morning", AS_PRINTED): gap("inside", morning, "target"),
        ("morning", FAIR): gap("paper", morning, "target"),
        ("direct", AS_PRINTED): gap("inside", matched_in, "inside", unmatched_in),
        ("direct", FAIR): gap("paper", matched, "bayes"),
        ("draw", AS_PRINTED): gap("inside", unmatched_in, "inside", drawn_in),
        ("draw", FAIR): gap("bayes", drawn, "paper"),
        ("history", AS_PRINTED): gap("inside", everyone, "inside, one week"),
        ("history", FAIR): gap("paper", everyone, "one week"),
        ("baseline", FAIR): gap("paper", everyone, "most frequent"),
    }
    for run, name in ((AS_PRINTED, "inside"), (FAIR, "paper")):
        result.effects["peaks", run] = gap(name, peak, name, trips.workday & ~peak)
        result.effects["weekends", run] = gap(name, peak, name, ~trips.workday)
    trips["frequent for bayes"] = trips.paper.where(~unmatched, trips["most frequent"])
    others = {
        ("naive Bayes", "one classifier for all riders"): (
            "one classifier",
            matched,
            "one classifier alone",
        ),
        ("naive Bayes", "the card's most frequent destination"): (
            "frequent for bayes",
            matched,
            "most frequent",
        ),
        ("several matches", "the likeliest, not a draw"): ("likeliest", matched, "bayes"),
        ("DBSCAN's radius", "twice the paper's"): ("wider", branches("wider")[1], "bayes"),
        ("history", "each trip joins it as it ends"): (
            "online",
            branches("online")[1],
            "online bayes",
        ),
    }
    for (step, choice), (name, direct, bayes) in others.items():
        result.readings += [
            Reading(step, choice, "morning", gap(name, morning, "target")),
            Reading(step, choice, "direct", gap(name, direct, bayes)),
        ]
    groups = {
        (AS_PRINTED, "morning peak"): ("inside", morning),
        (AS_PRINTED, "direct match"): ("inside", matched_in),
        (AS_PRINTED, "naive Bayes"): ("inside", unmatched_in),
        (AS_PRINTED, "draw"): ("inside", drawn_in),
        (FAIR, "morning peak"): ("paper", morning),
        (FAIR, "all trips"): ("paper", everyone),
        (FAIR, "most frequent, on all trips"): ("most frequent", everyone),
        (FAIR, "direct match"): ("paper", matched),
        (FAIR, "naive Bayes, on the matched trips"): ("bayes", matched),
        (FAIR, "naive Bayes"): ("paper", unmatched),
        (FAIR, "draw"): ("paper", drawn),
    }
    result.scores = pd.DataFrame(
        [
            {"cells": where.sum(), "accuracy": 100 * trips[name][where].mean()}
            for name, where in groups.values()
        ],
        index=pd.MultiIndex.from_tuples(groups, names=["run", "model"]),
    )
    return result
