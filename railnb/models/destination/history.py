"""Trips as integer arrays sorted by card and time, and what was known of them at a tap-in."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from railnb.data.calendar import SATURDAY, SUNDAY
from railnb.data.read.assemble import MAX_STATIONS
from railnb.data.sql import Connection
from railnb.data.trips import LONGEST_TRIP_HOURS, Trips
from railnb.errors import InputError, Unsupported

SECONDS_A_DAY = 86_400
DAY_START = 3 * 3600  # a rider's day turns at 03:00, so 23:55 and 00:05 are neighbours
MAX_HISTORY = 500  # a card's latest trips that a prediction looks at
BAND_STARTS = np.array([7, 10, 13, 16, 19]) * 60 - DAY_START // 60
BANDS = len(BAND_STARTS) + 1
UNKNOWN = -1


def seconds(time: object) -> int:
    return int(pd.Timestamp(time).timestamp())


def day_of(time: np.ndarray) -> np.ndarray:
    return (time - DAY_START) // SECONDS_A_DAY


def minute_of(time: np.ndarray) -> np.ndarray:
    return (time - DAY_START) % SECONDS_A_DAY // 60


def band_of(time: np.ndarray) -> np.ndarray:
    return np.searchsorted(BAND_STARTS, minute_of(time), "right")


@dataclass(frozen=True)
class Taps:
    """Tap-ins, and `past`: the earlier trips of each one's card, oldest first.

    Nothing here comes from after a tap: a trip still under way has no destination yet.
    """

    time: np.ndarray
    origin: np.ndarray
    owner: np.ndarray  # for each past trip, the tap that it belongs to
    past_time: np.ndarray
    past_origin: np.ndarray
    past_destination: np.ndarray
    past_ended: np.ndarray

    @classmethod
    def at(
        cls,
        time: np.ndarray,
        origin: np.ndarray,
        owner: np.ndarray,
        past: np.ndarray,
        now: np.ndarray,
    ) -> Taps:
        """`past` has the rows time, origin, destination, ended. Hide what ends after `now`."""
        over = past[3] <= now[owner]
        return cls(
            time,
            origin,
            owner,
            past[0],
            past[1],
            np.where(over, past[2], UNKNOWN),
            np.where(over, past[3], past[0]),
        )

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def history(self) -> np.ndarray:
        """How many finished trips each tap's card has."""
        return np.bincount(self.owner[self.past_destination >= 0], minlength=len(self))

    def table(self, columns: np.ndarray, width: int, where: np.ndarray) -> np.ndarray:
        """[tap, column]: how many of the past trips picked by `where` fall in each column."""
        flat = self.owner[where] * width + columns[where]
        return np.bincount(flat, minlength=len(self) * width).reshape(-1, width).astype(np.float32)


@dataclass(frozen=True)
class Journeys:
    """Times are seconds, stations are positions in `stations`, and cards positions in `cards`."""

    cards: pa.ChunkedArray
    stations: pd.Index
    card: np.ndarray
    time: np.ndarray
    origin: np.ndarray
    destination: np.ndarray
    ended: np.ndarray
    weekend: tuple[int, ...]

    @classmethod
    def of(cls, trips: Trips, start: int = 0, end: int = 2**40, share: float = 1) -> Journeys:
        """The trips that begin from `start` and before `end`, of a fixed `share` of the cards.

        One with no exit time counts as ended at the card's next tap-in, or after four hours.
        """
        sampled = f"md5_number_lower(card) % 10000 < {10_000 * share}" if share < 1 else "true"
        chosen = f"epoch(time) >= {start} AND epoch(time) < {end} AND {sampled}"
        cards, stations, columns = trips.read(partial(_coded, chosen))
        card, time, origin, destination, ended = columns
        open_ = np.flatnonzero(ended < 0)
        following = np.minimum(open_ + 1, len(time) - 1)
        limit = time[open_] + 3600 * LONGEST_TRIP_HOURS
        later = (card[following] == card[open_]) & (time[following] > time[open_])
        ended[open_] = np.where(later, np.minimum(time[following], limit), limit)
        return cls(cards, stations, card, time, origin, destination, ended, trips.calendar.weekend)

    @cached_property
    def first_row(self) -> np.ndarray:
        """Where each card's trips begin, and where the last card's end."""
        return np.r_[0, np.cumsum(np.bincount(self.card, minlength=len(self.cards)))]

    def rows(self, rows: np.ndarray) -> np.ndarray:
        return np.array(
            [each[rows] for each in (self.time, self.origin, self.destination, self.ended)]
        )

    def taps(self, rows: np.ndarray, frozen_at: int | None = None) -> Taps:
        """These trips as they stood at tap-in, knowing all before it or only up to `frozen_at`."""
        time = self.time[rows]
        now = time if frozen_at is None else np.minimum(time, frozen_at)
        first, end = self.first_row[self.card[rows]], rows.copy()
        while (late := (end > first) & (self.time[end - 1] >= now)).any():
            end -= late
        number = np.minimum(end - first, MAX_HISTORY)
        owner = np.repeat(np.arange(len(rows)), number)
        past = np.arange(len(owner)) + (end - np.cumsum(number))[owner]
        return Taps.at(time, self.origin[rows].astype(int), owner, self.rows(past), now)


def _coded(
    chosen: str, connection: Connection
) -> tuple[pa.ChunkedArray, pd.Index, list[np.ndarray]]:
    """The cards, the stations, and the chosen trips as integer columns in order."""
    connection.execute(f"""
        CREATE VIEW chosen AS FROM trips
            WHERE {chosen};
        CREATE TABLE cards AS
            SELECT card, (row_number() OVER (ORDER BY card) - 1)::INT AS code
            FROM (SELECT DISTINCT card FROM chosen);
        CREATE TABLE stops AS SELECT name, row_number() OVER (ORDER BY name) - 1 AS code
            FROM (SELECT origin FROM chosen UNION SELECT destination FROM chosen) t(name)
            WHERE name IS NOT NULL""")
    stations = pd.Index(connection.sql("SELECT name FROM stops ORDER BY code").df().name)
    if len(stations) > MAX_STATIONS:
        raise InputError(f"{len(stations):,} stations are past the limit of {MAX_STATIONS:,}.")
    total, known = connection.sql("SELECT count(*), count(destination) FROM chosen").fetchall()[0]
    if not known:
        raise Unsupported("This needs trips with a card, an origin and a destination.")
    cards = connection.sql("SELECT card FROM cards ORDER BY code").to_arrow_table()["card"]
    columns = [np.empty(total, kind) for kind in ("i4", "i8", "i2", "i2", "i8")]
    ordered = connection.sql(f"""
        SELECT cards.code, epoch_ms(time) // 1000, o.code::SMALLINT,
            coalesce(d.code, {UNKNOWN})::SMALLINT, coalesce(epoch_ms(exit_time) // 1000, -1)
        FROM chosen JOIN cards USING (card) JOIN stops o ON o.name = origin
        LEFT JOIN stops d ON d.name = destination ORDER BY 1, 2, 3, 5, 4""")
    done = 0
    for batch in ordered.to_arrow_reader(500_000):
        for column, part in zip(columns, batch.columns, strict=True):
            column[done : done + len(batch)] = part
        done += len(batch)
    return cards, stations, [column[:done] for column in columns]


@dataclass
class Network:
    """Totals over all cards' finished trips, brought up to date each night at 03:00."""

    size: int
    weekend: tuple[int, ...] = (SATURDAY, SUNDAY)
    day: int = -1
    flows: np.ndarray = field(init=False)  # [band, origin, destination]
    minutes: np.ndarray = field(init=False)  # [origin, destination], summed over trips
    swaps: np.ndarray = field(init=False)  # [left the network at, came back at]

    def __post_init__(self) -> None:
        self.flows = np.zeros((BANDS, self.size, self.size), np.float32)
        self.minutes, self.swaps = np.zeros((2, self.size, self.size), np.float32)

    def on_weekend(self, day: np.ndarray) -> np.ndarray:
        off = np.array([weekday in self.weekend for weekday in range(7)])
        return np.asarray(off[(day + 3) % 7])  # day 0 was a Thursday

    def add(self, trips: np.ndarray, came_from: np.ndarray) -> None:
        """`trips` has the rows time, origin, destination, ended; `came_from` is the last exit."""
        time, origin, destination, ended = trips[:, trips[2] >= 0]
        np.add.at(self.flows, (band_of(time), origin, destination), np.float32(1))
        np.add.at(
            self.minutes, (origin, destination), np.minimum((ended - time) // 60, 90).astype("f4")
        )
        moved = (came_from >= 0) & (came_from != trips[1])
        np.add.at(self.swaps, (came_from[moved], trips[1, moved]), np.float32(1))
        for cached in ("od", "shares", "nearness"):
            vars(self).pop(cached, None)

    @cached_property
    def od(self) -> np.ndarray:
        return np.asarray(self.flows.sum(axis=0))

    @cached_property
    def shares(self) -> np.ndarray:
        """P(destination | origin), with one trip's worth of the whole network's shares mixed in."""
        overall = self.od.sum(axis=0, dtype=float) / max(self.od.sum(dtype=float), 1)
        return np.asarray(
            (self.od + overall) / (self.od.sum(axis=1, keepdims=True) + 1), np.float32
        )

    @cached_property
    def nearness(self) -> np.ndarray:
        """From 0 to 1: how often riders leave at one station and come back at the other."""
        both = self.swaps + self.swaps.T
        top = np.sqrt(both.max(axis=1) + 1)
        return np.asarray(both / top / top[:, None] + np.eye(self.size, dtype=np.float32))
