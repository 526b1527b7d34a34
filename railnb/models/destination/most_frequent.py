"""The baseline of destination models."""

from dataclasses import dataclass

import numpy as np

from railnb.models.destination.history import Network, Taps
from railnb.models.destination.interface import Answer, DestinationModel, top_three


@dataclass(frozen=True)
class MostFrequent(DestinationModel):
    """argmax_d n(card, origin, d). The network's shares break ties and serve new origins."""

    name = "most-frequent"
    branches = ("own trips", "network")

    def answer(self, taps: Taps, network: Network) -> Answer:
        from_here = (taps.past_origin == taps.origin[taps.owner]) & (taps.past_destination >= 0)
        own = taps.table(taps.past_destination, network.size, from_here)
        scores = own + network.shares[taps.origin]
        top, trips = top_three(scores), own.sum(axis=1)
        return Answer(top, scores.max(axis=1) / (trips + 1), (trips == 0).astype(np.int8))
