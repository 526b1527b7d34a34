"""Where an export begins and ends. Beyond that a slot is missing, not empty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data.counts import Counts
from railnb.data.read.ledger import Sieve

TELLING_RIDERS = 10  # this many on each like day, and none today, means that the export stopped
CHANCE_GAP = 7  # in mean waits between two taps: a longer silence is not chance


@dataclass(frozen=True)
class Flow:
    """One direction of the network, as arrays [day, slot].

    `first` and `last` are the shares of a slot that had passed at its first and last tap. They
    are NaN where it has no row, and 0 and 1 for a count, which covers its whole slot.
    """

    riders: np.ndarray
    first: np.ndarray
    last: np.ndarray
    weekday: np.ndarray

    def reversed(self) -> Flow:
        """Backwards in time, so that its start can be found as an end."""
        return Flow(
            np.flip(self.riders),
            1 - np.flip(self.last),
            1 - np.flip(self.first),
            self.weekday[::-1],
        )

    def last_row(self) -> float:
        """In steps, with a fraction."""
        step = np.flatnonzero(np.isfinite(self.last))[-1]
        return float(step + self.last.flat[step])

    def end(self, midnight: int, evening: int = 0) -> tuple[int, bool]:
        """The first step that is not complete, and whether the export stops in mid-service.

        With no other day to go by, only a stop before the slot `evening` counts as one.
        """
        step, per_day = int(np.flatnonzero(np.isfinite(self.last))[-1]), self.riders.shape[1]
        day, slot = divmod(step, per_day)
        passed, riders = self.last[day, slot], self.riders[day, slot]
        if len(others := self._like_days(day)):
            ran_on = np.nan_to_num(self.last[others, slot])
            share = np.clip(1 - passed / np.maximum(ran_on, 1e-9), 0, 1)
            later = np.c_[share * self.riders[others, slot], self.riders[others, slot + 1 :]]
            stopped = later.sum(axis=1).min() >= TELLING_RIDERS
            by_midnight = later[:, : midnight - slot].sum(axis=1).min()
            if stopped and slot < midnight < per_day and by_midnight < TELLING_RIDERS:
                return day * per_day + midnight, True  # it holds calendar days
        else:
            before = self.riders[day, slot - 1] if 0 < slot < evening else 0
            stopped = before * (1 - passed) >= 2 * TELLING_RIDERS
        if not stopped:
            busy = self.riders[day].sum() >= TELLING_RIDERS
            return (day + 1) * per_day if busy else self.riders.size, False
        by_chance = (1 - passed) * riders <= CHANCE_GAP * passed
        return step + bool(by_chance and passed > 2 / 3), True

    def _like_days(self, day: int) -> np.ndarray:
        """Earlier days of its weekday or else any, but not the first, which may be cut too."""
        earlier = np.flatnonzero(self.riders[:day].any(axis=1))
        earlier = earlier[1:] if len(earlier) > 1 else earlier
        alike = earlier[self.weekday[earlier] == self.weekday[day]]
        return alike[-3:] if len(alike) else earlier[-7:]


def complete_steps(
    flows: dict[str, Flow], ride: float, evening: int, midnight: int
) -> dict[str, range]:
    """The steps that the export covers, for entries and for exits.

    `ride` is a long ride's length in slots, if exits come from trips. Those are complete only
    while the trips that lead to them are.
    """
    size, per_day = next((flow.riders.size, flow.riders.shape[1]) for flow in flows.values())
    ends, starts, stopped, began_late = {}, {}, {}, {}
    for side, flow in flows.items():
        ends[side], stopped[side] = flow.end(midnight, evening)
        backwards, began_late[side] = flow.reversed().end(per_day - midnight)
        starts[side] = size - backwards
    if ride and len(flows) == 2:
        last_in, last_out = flows["in"].last_row(), flows["out"].last_row()
        if stopped["in"] and last_out - last_in < ride / 2:  # it holds finished trips only
            ends["in"] = min(ends["in"], int(max(last_out, ends["out"]) - ride))
        else:
            ends["out"] = ends["in"] if stopped["in"] else size
        late = int(np.ceil(size - flows["in"].reversed().last_row() + ride))
        starts["out"] = late if began_late["in"] else starts["in"] // per_day * per_day
    return {side: range(starts[side], ends[side]) for side in flows}


def cut_edges(sieve: Sieve, place: np.ndarray, counts: Counts) -> None:
    """Make the slots beyond the export's edges missing, and drop the rows in part-slots."""
    cells, steps = sieve.cells, np.arange(counts.flat.shape[1])
    step = place % len(steps)
    own = {
        side: sieve.kept & (cells.direction == side).to_numpy()
        for side in counts.series.direction.unique()
    }
    flows = {side: _flow(cells, kept, step[kept], counts) for side, kept in own.items()}
    rides = cells.ride[sieve.kept & (cells.ride > 0)] if "ride" in cells else []
    ride = float(np.quantile(rides, 0.75)) / (60 * counts.slot) if len(rides) else 0
    evening, midnight = (int(np.searchsorted(counts.minutes, 60 * hour)) for hour in (18, 24))
    for side, complete in complete_steps(flows, ride, evening, midnight).items():
        outside = (steps < complete.start) | (steps >= complete.stop)
        counts.flat[np.ix_(counts.series.direction == side, outside)] = np.nan
        sieve.drop("slot that the export cuts short", own[side] & outside[step])


def _flow(cells: pd.DataFrame, kept: np.ndarray, step: np.ndarray, counts: Counts) -> Flow:
    shape, seconds = counts.values.shape[1:], 60 * counts.slot
    first, last = np.full((2, counts.flat.shape[1]), np.nan)
    weight = cells["count"].to_numpy()[kept]
    if "first" in cells:  # records. A time stands for its whole second, minute or hour
        since, until = (cells[end].to_numpy(int)[kept] for end in ("first", "last"))
        tick = np.gcd.reduce(np.r_[seconds, since, until])
        np.fmin.at(first, step, since / seconds)
        np.fmax.at(last, step, (until + tick) / seconds)
        weight = cells.taps.to_numpy()[kept]  # a busload comes at once, and is one sign of life
    else:
        first[step], last[step] = 0, 1
    riders = np.bincount(step, weight, len(first))
    weekday = counts.days.day_of_week.to_numpy()
    return Flow(riders.reshape(shape), first.reshape(shape), last.reshape(shape), weekday)
