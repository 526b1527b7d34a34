"""The crowd that an event brings, from earlier events like it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.events import AFTER, BEFORE, event_slots, placed_events
from railnb.gaps import carry_forward, median_of, shifted

LIKE_EVENTS = 24
HOUR = pd.Timedelta(hours=1)


def weighted_median(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Over the first axis, of what is not missing; 0 where all of it is."""
    order = np.argsort(values, axis=0, kind="stable")
    ordered = np.take_along_axis(values, order, 0)
    reached = np.cumsum(weight[order] * np.isfinite(ordered), axis=0)
    middle = (reached >= reached[-1] / 2).argmax(axis=0)
    return np.nan_to_num(ordered[middle, np.arange(values.shape[1])])


@dataclass(frozen=True)
class Crowds:
    city: City
    learnt: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)

    @cached_property
    def events(self) -> pd.DataFrame:
        return placed_events(self.city)

    @cached_property
    def without(self) -> np.ndarray:
        """The counts [series, day, slot] less their crowds, where those can be told."""
        values = self.city.counts.values
        return values if self.events.empty else np.where(np.isnan(self.free), values, self.free)

    @cached_property
    def free(self) -> np.ndarray:
        """The counts as they would have been with no event.

        A slot takes its median on the last such weekdays that had none, or else days of its type.
        """
        counts = self.city.counts
        touched, values = event_slots(self.city), counts.values.copy()
        for row in self.events.row.unique():
            free = np.where(touched[row], np.nan, values[row])
            usual = np.full(free.shape, np.nan)
            for kind, last, least in ((counts.workday, 10, 1), (counts.like_weekday, 8, 2)):
                for each in np.unique(kind):
                    before = shifted(free[kind == each].T, range(1, last + 1))
                    enough = np.isfinite(before).sum(axis=0) >= least
                    found = np.where(enough, median_of(before, 0), np.nan).T
                    found = carry_forward(found, 0) if least == 1 else found
                    usual[kind == each] = np.where(np.isnan(found), usual[kind == each], found)
            values[row] = np.where(touched[row] & np.isfinite(values[row]), usual, values[row])
        return values

    @cached_property
    def excess(self) -> np.ndarray:
        counts = self.city.counts
        return np.asarray(counts.flat - self.free.reshape(counts.flat.shape))

    @cached_property
    def hours(self) -> np.ndarray:
        """The middle of each step, in hours from the first midnight."""
        counts = self.city.counts
        return np.asarray(
            (counts.times - counts.days[0]) / HOUR + (counts.turn + counts.slot / 2) / 60
        )

    @cached_property
    def marks(self) -> np.ndarray:
        """[event, 4]: the crowd's arrival, the start, the end, and when the crowd is gone."""
        start, end = (self.events[each] - self.city.counts.days[0] for each in ("start", "end"))
        return np.array([start - BEFORE, start, end, end + AFTER]).T / HOUR.to_timedelta64()

    @cached_property
    def columns(self) -> tuple[np.ndarray, ...]:
        events = self.events.assign(kind=pd.factorize(self.events.kind)[0])
        return tuple(events[each].to_numpy() for each in ("row", "kind", "first", "stop"))

    def likeness(self, event: int, earlier: np.ndarray) -> np.ndarray:
        """High for the same kind, weekday and type of day, a like hour of ending, and recency."""
        (_, kind, first, _), counts = self.columns, self.city.counts
        day, apart = first // counts.per_day, self.marks[event, 2] - self.marks[earlier, 2]
        weight = 0.5 ** np.minimum(np.abs(apart) / 24 / 180, 2)
        weight /= 1 + (((apart + 12) % 24 - 12) / 3) ** 2
        for label, other in (
            (kind, 0.02),
            (counts.like_weekday[day], 0.33),
            (counts.workday[day], 0.4),
        ):
            weight *= np.where(label[earlier] == label[event], 1, other)
        return np.asarray(weight)

    def crowd(self, event: int, origin: int) -> np.ndarray:
        """Extra passengers in each of an event's steps: a median over its station's earlier events.

        Each is stretched so that its start and its end fall on this one's.
        """
        (row, kind, first, stop), marks = self.columns, self.marks
        earlier = np.flatnonzero((row == row[event]) & (stop <= origin))
        # Another kind says something only if it lasts about as long.
        longer = np.ptp(marks[earlier], axis=1) / np.ptp(marks[event])
        earlier = earlier[(kind[earlier] == kind[event]) | ((longer > 0.5) & (longer < 2))]
        if not len(earlier):
            return np.zeros(stop[event] - first[event])
        if (event, len(earlier)) not in self.learnt:
            weight = self.likeness(event, earlier)
            best = np.argsort(-weight, kind="stable")[:LIKE_EVENTS]
            now, like = self.hours[first[event] : stop[event]], earlier[best]
            then = np.array([np.interp(now, marks[event], marks[each]) for each in like])
            place = np.interp(then, self.hours, np.arange(len(self.hours))).round(6)
            place = place.clip(first[like, None], stop[like, None] - 1)
            below, above = (
                self.excess[row[event], end(place).astype(int)] for end in (np.floor, np.ceil)
            )
            seen = below + (above - below) * (place % 1)
            self.learnt[event, len(earlier)] = weighted_median(seen, weight[best])
        return self.learnt[event, len(earlier)]

    def expected(self, origin: int, start: int, end: int) -> np.ndarray:
        """[series, step] from `start` to `end`. Where events overlap, the larger crowd counts."""
        (row, _, first, stop), made = self.columns, np.zeros((len(self.without), end - start))
        for event in np.flatnonzero((first < end) & (stop > start)):
            a, b = max(first[event], start), min(stop[event], end)
            crowd = self.crowd(int(event), origin)[a - first[event] : b - first[event]]
            other = made[row[event], a - start : b - start]
            other[:] = np.where(np.abs(crowd) > np.abs(other), crowd, other)
        return made

    def day_by_day(self, days: np.ndarray) -> np.ndarray:
        """[series, day, slot]: these days' crowds, as each was expected on the morning before."""
        per_day = self.city.counts.per_day
        starts = (per_day * days).tolist()
        return np.stack([self.expected(s - per_day, s, s + per_day) for s in starts], axis=1)
