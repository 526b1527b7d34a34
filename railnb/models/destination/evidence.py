"""Candidate destinations for each tap-in, and the evidence for each."""

import numpy as np

from railnb.models.destination.history import (
    SECONDS_A_DAY,
    UNKNOWN,
    Network,
    Taps,
    band_of,
    day_of,
    minute_of,
)

OWN_CANDIDATES = 12
NETWORK_CANDIDATES = 4


def candidates(taps: Taps, network: Network) -> tuple[np.ndarray, np.ndarray]:
    """(tap, station) pairs: the card's own likeliest stations, and the origin's commonest."""
    n, size = len(taps), network.size
    here = taps.origin[taps.owner]
    fresh = 1 + 4 * 0.5 ** ((taps.time[taps.owner] - taps.past_time) / SECONDS_A_DAY)
    known = taps.past_destination >= 0
    as_end = fresh * (0.2 + network.nearness[here, taps.past_origin])
    as_start = fresh * (0.2 + known * network.nearness[here, taps.past_destination])
    cells = np.r_[
        (taps.owner * size + taps.past_destination)[known], taps.owner * size + taps.past_origin
    ]
    weight = np.bincount(cells, np.r_[as_end[known], as_start], n * size)
    cells = np.flatnonzero(weight)
    cells = cells[np.lexsort((-weight[cells], cells // size))]
    rank = np.arange(len(cells)) - np.searchsorted(cells // size, cells // size)
    origins, position = np.unique(taps.origin, return_inverse=True)
    common = np.argsort(-network.shares[origins], axis=1, kind="stable")[
        position, :NETWORK_CANDIDATES
    ]
    used = network.shares[taps.origin[:, None], common] > 0
    chosen = np.zeros(n * size, bool)
    chosen[cells[rank < OWN_CANDIDATES]] = chosen[(np.arange(n)[:, None] * size + common)[used]] = (
        True
    )
    tap, station = np.divmod(np.flatnonzero(chosen), size)
    return tap, station


def features(
    taps: Taps, network: Network, tap: np.ndarray, station: np.ndarray
) -> dict[str, np.ndarray]:
    """One value per candidate. "Near" is `Network.nearness`, which is 1 for the station itself."""
    owner, start, end = taps.owner, taps.past_origin, taps.past_destination
    origin, here, near = taps.origin[tap], taps.origin[owner], network.nearness
    # The last column catches unknown destinations; position len(tap) catches non-candidates.
    position = np.full((len(taps), network.size + 1), len(tap), np.int32)
    position[tap, station] = np.arange(len(tap))
    ends_at, starts_at = position[owner, end], position[owner, start]

    def total(at: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return np.bincount(at, weight, len(tap) + 1)[:-1]

    def share(values: np.ndarray, prior: float = 0.3) -> np.ndarray:
        return np.asarray(values / (np.bincount(tap, values, len(taps)) + prior)[tap])

    def latest(values: np.ndarray, where: np.ndarray, order: int = 1) -> np.ndarray:
        found = np.full(len(taps), UNKNOWN)
        found[owner[where][::order]] = values[where][::order]
        return found

    def closeness(other: np.ndarray, to: np.ndarray = station) -> np.ndarray:
        return np.where(other[tap] >= 0, near[other[tap], to], -1)

    age = (taps.time[owner] - taps.past_time) / SECONDS_A_DAY
    later = minute_of(taps.past_time) - minute_of(taps.time)[owner]
    day, past_day = day_of(taps.time), day_of(taps.past_time)
    weekend, today = network.on_weekend(day), past_day == day[owner]
    alike = np.where(network.on_weekend(past_day) == weekend[owner], 1, 0.3)
    sharp, broad = alike / (1 + (later / 25) ** 2), alike / (1 + (later / 120) ** 2)
    fresh, everything = 0.5 ** (age / 10), np.ones(len(owner), bool)
    same, reverse = start == here, end == here
    around, back_around = near[here, start], near[here, end] * (end >= 0)
    previous = latest(start, everything)
    follows = np.r_[False, owner[1:] == owner[:-1]]
    same_approach = follows & (np.roll(start, 1) == previous[owner])
    found = {
        "trips from here": total(ends_at, same),
        "trips from here, at this time": total(ends_at, same * sharp),
        "trips to here": total(starts_at, reverse),
    }
    evidence = {
        "from here": found["trips from here"],
        "from here, lately": total(ends_at, same * 0.5 ** (age / 3)),
        "from near here, at this time": total(ends_at, around * sharp * fresh),
        "from near here, around this time": total(ends_at, around * broad * fresh),
        "from near here, on this weekday": total(
            ends_at, around * broad * ((day[owner] - past_day) % 7 == 0) * ~today
        ),
        "from here, after the same origin": total(ends_at, around * same_approach * broad),
        "from anywhere, at this time": total(ends_at, sharp * fresh),
        "from anywhere": total(ends_at, fresh),
        "reversed": total(starts_at, back_around * fresh),
        "left from there": total(starts_at, fresh),
        "left from there, later in the day": total(
            starts_at, fresh * (later > 10) / (1 + np.abs(later) / 240)
        ),
        "next origin after here": total(starts_at, follows * np.roll(same * broad, 1)),
    }
    found |= {f"share {name}": share(values) for name, values in evidence.items()}
    band = band_of(taps.time)[tap]
    trips, returns = network.od[origin, station], network.od[station, origin]
    ride = (network.minutes[origin, station] + network.minutes[station, origin] + 30) / (
        trips + returns + 1
    )
    ridden = np.bincount(owner, np.minimum(taps.past_ended - taps.past_time, 5400) / 60, len(taps))
    last_seen = np.full(len(tap) + 1, 99.0)
    last_seen[ends_at[same]] = age[same]
    last_arrival = np.full(len(tap) + 1, 99.0)
    last_arrival[ends_at] = age
    blend = sum(
        found[f"share {name}"]
        for name in ("from near here, around this time", "from here, lately", "reversed")
    )
    return found | {
        "blend": share(blend + network.shares[origin, station], 0.01),
        "days since this trip": last_seen[:-1],
        "days since arriving there": last_arrival[:-1],
        "made today": total(ends_at, around * today),
        "near the previous origin": closeness(previous),
        "near the previous destination": closeness(latest(end, everything)),
        "near where the day began": closeness(latest(start, today, -1)),
        "near the last destination from here": closeness(latest(end, same & (end >= 0))),
        "near the origin": near[origin, station],
        "origin near the previous destination": closeness(latest(end, everything), origin),
        "hours since the previous trip": np.minimum(
            taps.time - latest(taps.past_ended, everything), 9 * SECONDS_A_DAY
        )[tap]
        / 3600,
        "network share": network.shares[origin, station],
        "network share, in this band": (
            network.flows[band, origin, station] + 10 * network.shares[origin, station]
        )
        / (network.flows.sum(axis=2)[band, origin] + 10),
        "ride minutes": ride,
        "ride against the card's usual": ride / ((ridden + 10) / (taps.history + 1))[tap],
        "card's trips": taps.history[tap],
        "card's trips from here": np.bincount(owner, same, len(taps))[tap],
        "card's trips today": np.bincount(owner, today, len(taps))[tap],
        "minute": minute_of(taps.time)[tap],
        "weekend": weekend[tap],
    }
