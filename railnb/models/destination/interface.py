"""The interface of destination models, and the replay that feeds them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from railnb.errors import InputError, described
from railnb.models import DESTINATION_MODELS, create
from railnb.models.destination.history import MAX_HISTORY, UNKNOWN, Journeys, Network, Taps, day_of
from railnb.parallel import each

PARTITION_CELLS = 2_000_000


class Answer(NamedTuple):
    top: np.ndarray  # [tap, 3] destinations, the prediction first; UNKNOWN where there is none
    probability: np.ndarray
    branch: np.ndarray  # positions in the model's `branches`


@dataclass(frozen=True)
class DestinationModel(ABC):
    name: ClassVar[str]
    branches: ClassVar[tuple[str, ...]]
    seed: int = 0

    def fit(self, journeys: Journeys, until: int, online: bool = True) -> Self:
        """Learn from the trips that ended by `until`. Models that only count learn nothing here."""
        return self

    @abstractmethod
    def answer(self, taps: Taps, network: Network) -> Answer: ...


def as_destination_model(model: str | DestinationModel, seed: int) -> DestinationModel:
    chosen = create(model, DESTINATION_MODELS, seed) if isinstance(model, str) else model
    if not isinstance(chosen, DestinationModel):
        raise InputError(
            f"The model is {described(model)}. Choose from {', '.join(DESTINATION_MODELS)}."
        )
    return chosen


def nightly(journeys: Journeys, days: np.ndarray) -> Iterator[Network]:
    """The network as it stood at the start of each of the ascending days."""
    ended = day_of(journeys.ended)
    first = int(ended.min())
    ended = (ended - first).astype(np.int16)
    order, upto = np.argsort(ended, kind="stable"), np.r_[0, np.cumsum(np.bincount(ended))]
    network, done = Network(len(journeys.stations), journeys.weekend), 0
    for day in days:
        end = upto[np.clip(day - first, 0, len(upto) - 1)]
        for start in range(done, end, 1_000_000):
            rows = order[start : min(end, start + 1_000_000)]
            linked = (rows > 0) & (journeys.card[rows - 1] == journeys.card[rows])
            linked &= journeys.ended[rows - 1] <= journeys.time[rows]
            network.add(
                journeys.rows(rows), np.where(linked, journeys.destination[rows - 1], UNKNOWN)
            )
        network.day, done = int(day), end
        yield deepcopy(network)


def replay[Result](
    function: Callable[[Taps, Network], Result],
    journeys: Journeys,
    rows: np.ndarray,
    frozen_at: int | None = None,
) -> tuple[np.ndarray, list[Result]]:
    """Call `function` on these trips, day by day and a partition of the cards at a time.

    Returns the rows in the order served, and the results.
    """
    day = day_of(np.minimum(journeys.time[rows], frozen_at or 2**40))
    order = np.argsort(day, kind="stable")
    days, starts = np.unique(day[order], return_index=True)

    def tasks() -> Iterator[tuple[Taps, Network]]:
        for todays, network in zip(
            np.split(rows[order], starts[1:]), nightly(journeys, days), strict=True
        ):
            history = np.minimum(todays - journeys.first_row[journeys.card[todays]], MAX_HISTORY)
            part = np.cumsum(2 * history + network.size) // PARTITION_CELLS
            for partition in np.split(todays, np.flatnonzero(np.diff(part)) + 1):
                yield journeys.taps(partition, frozen_at), network

    return rows[order], each(function, tasks())


def top_three(scores: np.ndarray) -> np.ndarray:
    """The columns of the three highest positive scores in each row. Ties go to the first."""
    scores, rows, top = scores.copy(), np.arange(len(scores)), []
    for _ in range(3):
        best = scores.argmax(axis=1)
        top.append(np.where(scores[rows, best] > 0, best, UNKNOWN))
        scores[rows, best] = 0
    return np.stack(top, axis=1).astype(np.int16)
