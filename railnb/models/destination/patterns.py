"""Zhu, Si, Cui and Xue: match a tap-in against the card's DBSCAN patterns, or use naive Bayes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.errors import InputError
from railnb.models.destination.history import Journeys, Network, Taps, band_of, minute_of
from railnb.models.destination.interface import Answer, DestinationModel, top_three

APART = 4096  # keys of different groups lie further apart than a day's minutes plus eps


def dbscan_sorted(keys: np.ndarray, eps: int, min_points: int) -> np.ndarray:
    """DBSCAN's labels for sorted numbers, with -1 for noise.

    A core point has `min_points` within eps. Cores within eps of each other share a cluster.
    Any other point joins the core within eps before it or, failing that, the one after it.
    """
    near = np.searchsorted(keys, keys + eps, "right") - np.searchsorted(keys, keys - eps)
    core = near >= min_points
    cores = keys[core]
    if not len(cores):
        return np.full(len(keys), -1)
    cluster = np.r_[0, np.cumsum(np.diff(cores) > eps)]
    seen = np.cumsum(core)
    before, after = np.maximum(seen - 1, 0), np.minimum(seen, len(cores) - 1)
    joined = np.where(np.abs(cores[after] - keys) <= eps, cluster[after], -1)
    return np.where(np.abs(keys - cores[before]) <= eps, cluster[before], joined)


def clusters(
    group: np.ndarray, minute: np.ndarray, eps: int, min_points: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each cluster's group, earliest and latest minute, and size: one sort for all groups."""
    if not 0 <= eps <= 1440 or min_points < 1:
        raise InputError("eps is 0 to 1440 minutes, and min_points is at least 1.")
    keys = np.sort(group * APART + minute)
    # A point in a cluster is within 2 eps of a run of min_points, so most are dropped at once.
    reach = min_points - 1
    dense = keys[reach:] - keys[: max(len(keys) - reach, 0)] <= 2 * eps
    keys = keys[np.convolve(dense, np.ones(min_points, bool))] if dense.any() else keys[:0]
    labels = dbscan_sorted(keys, eps, min_points)
    keys, labels = keys[labels >= 0], labels[labels >= 0]
    size = np.bincount(labels)
    first, last = keys[np.cumsum(size) - size], keys[np.cumsum(size) - 1]
    return first // APART, first % APART, last % APART, size


def mine(journeys: Journeys, eps: int = 15, min_points: int = 4) -> pd.DataFrame:
    """Every card's patterns. Cards and stations are codes; minutes count from 03:00."""
    n, known = len(journeys.stations), journeys.destination >= 0
    group = (journeys.card.astype(np.int64) * n + journeys.origin) * n + journeys.destination
    group, earliest, latest, trips = clusters(
        group[known], minute_of(journeys.time)[known], eps, min_points
    )
    found = {"card": group // n**2, "origin": group // n % n, "destination": group % n}
    return pd.DataFrame(found | {"earliest": earliest, "latest": latest, "trips": trips})


def matches(taps: Taps, stations: int, eps: int, min_points: int) -> np.ndarray:
    """[tap, destination]: the trips in each pattern that fits the tap's origin and time."""
    from_here = (taps.past_origin == taps.origin[taps.owner]) & (taps.past_destination >= 0)
    group = (taps.owner * stations + taps.past_destination)[from_here]
    group, earliest, latest, trips = clusters(
        group, minute_of(taps.past_time[from_here]), eps, min_points
    )
    now = minute_of(taps.time)[group // stations]
    fits = (earliest <= now) & (now <= latest)
    return np.bincount(group[fits], trips[fits], len(taps) * stations).reshape(-1, stations)


def naive_bayes(taps: Taps, network: Network, own_trips: bool = True) -> np.ndarray:
    """Reconstructed: P(d | origin, band) is proportional to P(d) P(origin | d) P(band | d).

    Each factor counts the card's own trips, plus one trip's worth of the network's. So a card
    with no history gets the network's answer.
    """
    band, known = band_of(taps.time), (taps.past_destination >= 0) & own_trips
    arrivals = network.od.sum(axis=0)

    def own(where: np.ndarray) -> np.ndarray:
        return taps.table(taps.past_destination, network.size, known & where)

    to, each = own(known), np.maximum(arrivals, 1)
    prior = to + arrivals / max(float(arrivals.sum(dtype=float)), 1)
    origin = (
        own(taps.past_origin == taps.origin[taps.owner]) + (network.od[taps.origin] + 1e-3) / each
    )
    time = (
        own(band_of(taps.past_time) == band[taps.owner])
        + (network.flows.sum(axis=1)[band] + 1e-3) / each
    )
    joint = prior * origin * time / (to + 1) ** 2
    return np.asarray(joint / np.maximum(joint.sum(axis=1, keepdims=True, dtype=float), 1e-30))


def uniform(taps: Taps, seed: int) -> np.ndarray:
    """A number in [0, 1) that depends on the tap and the seed alone, not on its neighbours."""
    return pd.util.hash_array(taps.time * 1_000_003 + taps.history * 1009 + seed) / 2.0**64


@dataclass(frozen=True)
class Patterns(DestinationModel):
    """One match: its destination. Several: a draw by their trip counts. None: naive Bayes."""

    name = "patterns"
    branches = ("naive Bayes", "direct match", "draw")
    eps: int = 15
    min_points: int = 4
    draw: bool = True  # False takes the likeliest of several matches
    own_trips: bool = True  # False makes naive Bayes one classifier for all riders

    def fitting(self, taps: Taps, network: Network) -> np.ndarray:
        return matches(taps, network.size, self.eps, self.min_points)

    def answer(self, taps: Taps, network: Network) -> Answer:
        scores, fitting = naive_bayes(taps, network, self.own_trips), self.fitting(taps, network)
        probability, number = scores.max(axis=1), (fitting > 0).sum(axis=1)
        rows = np.flatnonzero(number)
        share = fitting[rows] / fitting[rows].sum(axis=1, keepdims=True)
        drawn = (share.cumsum(axis=1) > uniform(taps, self.seed)[rows, None]).argmax(axis=1)
        chosen = drawn if self.draw else share.argmax(axis=1)
        probability[rows] = share[np.arange(len(rows)), chosen]
        scores[rows] += fitting[rows]
        scores[rows, chosen] = np.inf
        return Answer(top_three(scores), probability, np.minimum(number, 2).astype(np.int8))
