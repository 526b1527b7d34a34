"""A fitted destination model that answers single taps as they arrive."""

from collections import defaultdict
from datetime import datetime

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.journeys import MAX_HISTORY, UNKNOWN, Journeys, Taps, day_of, seconds
from railnb.errors import InputError
from railnb.models import DESTINATION_MODELS, create
from railnb.models.destination import DestinationModel, nightly

Time = str | datetime


class LivePredictor:
    """Learns from a city's trips, then follows `tap_in` and `tap_out` calls.

    Cards' own histories grow with each call. The network's totals stay as they were learnt.
    """

    def __init__(self, city: City, model: str | DestinationModel = "ranker", seed: int = 0) -> None:
        self._journeys = journeys = Journeys.of(city.trips)
        until = int(journeys.ended.max()) + 1
        self._model = create(model, DESTINATION_MODELS, seed).fit(journeys, until)
        self._network = next(nightly(journeys, day_of(np.array([until])) + 1))
        self._cards = {card: code for code, card in enumerate(journeys.cards.to_pylist())}
        self._new: defaultdict[str, list[list[int]]] = defaultdict(list)

    def tap_in(self, card: str, time: Time, origin: str) -> tuple[str, float]:
        """The likeliest destination and its probability."""
        card, now, here = str(card), np.array([seconds(time)]), self._station(origin)
        code, first_row = self._cards.get(card), self._journeys.first_row
        known = np.arange(0) if code is None else np.arange(first_row[code], first_row[code + 1])
        past = np.c_[self._journeys.rows(known), np.array(self._new[card], int).reshape(-1, 4).T]
        past = past[:, past[0] < now][:, -MAX_HISTORY:]
        taps = Taps.at(now, np.array([here]), np.zeros(past.shape[1], int), past, now)
        answer = self._model.answer(taps, self._network)
        self._new[card] = [*self._new[card][-MAX_HISTORY:], [now[0], here, UNKNOWN, now[0]]]
        return str(self._journeys.stations[answer.top[0, 0]]), float(answer.probability[0])

    def tap_out(self, card: str, time: Time, destination: str) -> None:
        """End the card's open trip, which then joins its history."""
        trips = self._new.get(str(card))
        if not trips or trips[-1][2] != UNKNOWN:
            raise InputError("This card has no open trip: call tap_in first.")
        trips[-1][2:] = self._station(destination), seconds(time)

    def _station(self, name: str) -> int:
        stations: pd.Index = self._journeys.stations
        if str(name) not in stations:
            raise InputError(f"No trip that the model learnt from used the station '{name}'.")
        return int(stations.get_loc(str(name)))
