"""What a model should not learn from: strikes, and stations that are not running.

Each day is judged by itself and the days before it, so that no judgement sees a later day.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.data.events import event_slots
from railnb.gaps import carry_forward, median_of, shifted

LOW = 0.6  # of the usual total
BUSY = 100  # passengers a day; with fewer, a low day may be chance
IN_USE = 10  # likewise for a silent week
FREAK = 10
WEEK = 7


def day_totals(counts: Counts) -> np.ndarray:
    """[series, day]. A missing slot takes its latest count on a day of the same type.

    A day that would be over a fifth such stand-ins is missing.
    """
    missing = np.isnan(counts.values)
    totals = np.where(missing.all(axis=2), np.nan, np.nansum(counts.values, axis=2))
    gappy = np.flatnonzero((missing.any(axis=2) & np.isfinite(totals)).any(axis=1))
    for days in (counts.workday, ~counts.workday):
        part = np.ix_(gappy, np.flatnonzero(days))
        filled = np.nansum(carry_forward(counts.values[part], axis=1), axis=2)
        totals[part] = np.where(totals[part] >= 0.8 * filled, filled, np.nan)
    return totals


def on_every_date(values: np.ndarray, counts: Counts) -> np.ndarray:
    """[series, day] as [series, date], with NaN on the dates that the data lacks."""
    spread = np.full((len(values), counts.date_numbers[-1] + 1), np.nan)
    spread[:, counts.date_numbers] = values
    return spread


def run_lengths(marked: np.ndarray) -> np.ndarray:
    """For how many places in a row, up to each, the last axis has been marked."""
    place = np.arange(marked.shape[-1])
    return np.asarray(place - np.maximum.accumulate(np.where(marked, -1, place), axis=-1))


@dataclass(frozen=True)
class History:
    """Arrays are [series, day]."""

    city: City

    @cached_property
    def in_event(self) -> np.ndarray:
        """[series, day, slot]."""
        return event_slots(self.city)

    @cached_property
    def riders(self) -> np.ndarray:
        return np.asarray(np.nansum(self.city.counts.values, axis=2))

    @cached_property
    def unopened(self) -> np.ndarray:
        """No passenger yet."""
        return np.asarray(np.cumsum(self.riders, axis=1) == 0)

    @cached_property
    def size(self) -> np.ndarray:
        """Passengers a day so far, on the days that had any."""
        days = np.maximum(np.cumsum(self.riders > 0, axis=1), 1)
        return np.asarray(np.cumsum(self.riders, axis=1) / days)

    @cached_property
    def silence(self) -> np.ndarray:
        """Days since the last passenger, less those that the city file explains."""
        counts = self.city.counts
        explained = counts.calendar.disrupted(counts.days) | self.in_event.all(axis=2)
        silent = np.cumsum((self.riders == 0) & ~self.unopened & ~explained, axis=1)
        return np.asarray(silent - np.maximum.accumulate(silent * (self.riders > 0), axis=1))

    @cached_property
    def ended(self) -> np.ndarray:
        """Silent for a week, and for twice as long as in any pause that it came back from."""
        pauses = np.pad(self.silence, ((0, 0), (1, 0)))[:, :-1] * (self.riders > 0)
        longest = np.minimum(np.maximum.accumulate(pauses, axis=1), 2 * WEEK)
        return np.asarray((self.silence >= np.maximum(WEEK, 2 * longest)) & (self.size >= IN_USE))

    @cached_property
    def shut(self) -> np.ndarray:
        """Outside the dates that the city file gives."""
        counts, shut = self.city.counts, np.zeros(self.riders.shape, bool)
        for station, life in self.city.known.lifetimes.items():
            outside = (counts.days.date < life.opened) | (counts.days.date >= life.closed)
            shut[(counts.series.station == station).to_numpy()] = outside
        return shut

    @cached_property
    def low_run(self) -> np.ndarray:
        """How many low days of its type, in a row, end with each day.

        Low is under 60% of that weekday's median over seven weeks, and five deviations below it.
        Holidays, events and disrupted days are neither low nor in the median.
        """
        counts = self.city.counts
        judged = ~(counts.calendar.festive(counts.days) | counts.calendar.disrupted(counts.days))
        plain = judged & ~self.unopened & ~self.in_event.any(axis=2)
        y = np.where(plain, np.log1p(day_totals(counts)), np.nan)
        weeks = shifted(on_every_date(y, counts), range(7, 56, 7))[..., counts.date_numbers]
        usual, few = median_of(weeks, 0), np.isfinite(weeks).sum(axis=0) < 3
        margin = np.maximum(-np.log(LOW), 5 * np.where(few, 0, median_of(np.abs(weeks - usual), 0)))
        run = np.zeros(y.shape, int)
        for works in (True, False):
            days = judged & (counts.workday == works)
            # With few weeks, the last days have to agree. For a workday they may stand alone.
            recent = median_of(shifted(y[:, days], range(1, 6)), 0)
            both = (np.fmin if works else np.minimum)(usual[:, days], recent)
            level = np.where(few[:, days], both, usual[:, days])
            low = (y[:, days] < level - margin[:, days]) & (level > np.log(BUSY))
            run[:, days] = run_lengths(low)
        return run

    @cached_property
    def new_level(self) -> np.ndarray:
        """Low for over a week."""
        return np.asarray(self.low_run > np.where(self.city.counts.workday, 5, 2))

    @property
    def low(self) -> np.ndarray:
        return np.asarray((self.low_run > 0) & ~self.new_level)

    def unserved(self, day: int) -> np.ndarray:
        """[series, weekday]: no count on its last three such days, though it had some since."""
        counts, unserved = self.city.counts, np.zeros((len(self.riders), 7), bool)
        for weekday in range(7):
            last = np.flatnonzero(counts.like_weekday[:day] == weekday)[-3:]
            if len(last) == 3:
                running = ~self.unopened[:, last[0]] & (self.silence[:, day - 1] < WEEK)
                running &= self.silence[:, last].max(axis=1) < WEEK
                unserved[:, weekday] = running & np.isnan(counts.values[:, last]).all(axis=(1, 2))
        return unserved

    @cached_property
    def freaks(self) -> tuple[np.ndarray, ...]:
        """(series, day, slot) of counts over 100 + ten times that slot's highest for two weeks.

        Such is a night on which a shut metro runs. A listed event explains its own crowd.
        """
        values = self.city.counts.values
        row, day, slot = np.nonzero(values[:, WEEK:] > BUSY + FREAK * values[:, WEEK - 1 : -1])
        day = day + WEEK
        before = values[row, np.maximum(day - np.arange(1, 2 * WEEK + 1)[:, None], 0), slot]
        running = self.silence[row, day - 1] + self.unopened[row, day - WEEK] == 0
        freak = running & (values[row, day, slot] > BUSY + FREAK * np.fmax.reduce(before))
        freak &= ~self.in_event[row, day, slot]
        return row[freak], day[freak], slot[freak]

    def learnable(self, judged_days: int) -> Counts:
        """The counts with all these days missing. Only the first `judged_days` are over."""
        counts = self.city.counts
        closed = (self.silence >= WEEK) & (self.size >= IN_USE)
        found = (self.unopened | closed | self.low) & (np.arange(len(counts.days)) < judged_days)
        days = found | self.shut | counts.calendar.disrupted(counts.days)
        hidden = days[..., None] | counts.skipped_by_clocks(self.city.timezone)
        row, day, slot = self.freaks
        hidden[row, day, slot] |= day < judged_days
        return counts.without(hidden)

    def idle(self, origins: np.ndarray) -> np.ndarray:
        """[series, origin]: not yet opened, or ended, as far as that origin knows."""
        counts = self.city.counts
        day, slot = np.divmod(origins, counts.per_day)
        idle = (self.unopened | self.ended)[:, np.maximum(day - 1, 0)]
        for row in np.flatnonzero(idle.any(axis=1)):
            so_far = np.pad(np.nancumsum(counts.values[row], axis=1), ((0, 0), (1, 0)))
            idle[row] &= so_far[day, slot] == 0
        return np.asarray(idle)
