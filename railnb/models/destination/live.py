"""A fitted destination model that answers single taps as they arrive."""

from collections import defaultdict
from datetime import datetime

import numpy as np
import pandas as pd

from railnb.data.city import City, check_city
from railnb.errors import InputError
from railnb.models.destination.history import MAX_HISTORY, UNKNOWN, Journeys, Taps, day_of, seconds
from railnb.models.destination.interface import DestinationModel, as_destination_model, nightly

Time = str | datetime


class LivePredictor:
    """Learns from a city's trips, then follows `tap_in` and `tap_out` calls.

    Cards' own histories grow with each call. The network's totals stay as they were learnt.

    Parameters
    ----------
    city : City
        With card records.
    model : str or DestinationModel
    seed : int

    Examples
    --------
    >>> live = railnb.LivePredictor(railnb.load("nanjing-sim", size=5000), "most-frequent")
    >>> station, probability = live.tap_in("10000007", "2018-04-02 08:05", "S012")
    >>> 0 < probability <= 1
    True
    """

    def __init__(self, city: City, model: str | DestinationModel = "ranker", seed: int = 0) -> None:
        check_city(city)
        chosen = as_destination_model(model, seed)
        self._timezone = city.timezone
        self._journeys = journeys = Journeys.of(city.trips)
        until = int(journeys.ended.max()) + 1
        self._model = chosen.fit(journeys, until)
        self._network = next(nightly(journeys, day_of(np.array([until])) + 1))
        self._cards = {card: code for code, card in enumerate(journeys.cards.to_pylist())}
        self._new: defaultdict[str, list[list[int]]] = defaultdict(list)

    def tap_in(self, card: str, time: Time, origin: str) -> tuple[str, float]:
        """Open a trip, and predict where it will end.

        Parameters
        ----------
        card : str
        time : str or datetime
        origin : str

        Returns
        -------
        station : str
        probability : float

        Examples
        --------
        >>> live = railnb.LivePredictor(railnb.load("nanjing-sim", size=5000), "most-frequent")
        >>> live.tap_in("new card", "2018-04-02 08:05", "S012")[0][0]
        'S'
        """
        card, now, here = str(card), np.array([self._seconds(time)]), self._station(origin)
        code, first_row = self._cards.get(card), self._journeys.first_row
        known = np.arange(0) if code is None else np.arange(first_row[code], first_row[code + 1])
        past = np.c_[self._journeys.rows(known), np.array(self._new[card], int).reshape(-1, 4).T]
        past = past[:, past[0] < now][:, -MAX_HISTORY:]
        taps = Taps.at(now, np.array([here]), np.zeros(past.shape[1], int), past, now)
        answer = self._model.answer(taps, self._network)
        self._new[card] = [*self._new[card][-MAX_HISTORY:], [now[0], here, UNKNOWN, now[0]]]
        return str(self._journeys.stations[answer.top[0, 0]]), float(answer.probability[0])

    def tap_out(self, card: str, time: Time, destination: str) -> None:
        """End the card's open trip, which then joins its history.

        Parameters
        ----------
        card : str
        time : str or datetime
        destination : str

        Examples
        --------
        >>> live = railnb.LivePredictor(railnb.load("nanjing-sim", size=5000), "most-frequent")
        >>> _ = live.tap_in("new card", "2018-04-02 08:05", "S012")
        >>> live.tap_out("new card", "2018-04-02 08:31", "S040")
        >>> live.tap_in("new card", "2018-04-03 08:05", "S012")[0]
        'S040'
        """
        trips = self._new.get(str(card))
        if not trips or trips[-1][2] != UNKNOWN:
            raise InputError("This card has no open trip: call tap_in first.")
        trips[-1][2:] = self._station(destination), self._seconds(time)

    def _seconds(self, time: Time) -> int:
        """On the city's clock, by the rule that its records were read with."""
        try:
            moment = pd.Timestamp(time)
        except ValueError, TypeError:
            moment = pd.NaT
        if pd.isna(moment) or isinstance(time, int | float):
            raise InputError(f"'{time}' is not a time. Write it as 2024-03-04 08:05.")
        if moment.tz and self._timezone:
            moment = moment.tz_convert(self._timezone)
        elif moment.tz and moment.tzname() == "UTC":
            raise InputError(
                f"{time} is in UTC. Set `timezone:` in the city file, or give local time."
            )
        return seconds(moment.tz_localize(None))

    def _station(self, name: str) -> int:
        stations: pd.Index = self._journeys.stations
        if str(name) not in stations:
            raise InputError(f"No trip that the model learnt from used the station '{name}'.")
        return int(stations.get_loc(str(name)))
