"""The counts table, held as an array [series, day, slot] over service slots only."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from railnb.data.calendar import ONE_DAY, Calendar, Day, days_between
from railnb.data.cityfile import MINUTES_A_DAY
from railnb.errors import InputError, listed

NETWORK = "all"
PART_CELLS = 1_000_000


@dataclass(frozen=True)
class Counts:
    """Passengers by series (a station and a direction), service day and slot.

    Only days with data are held. A *step* numbers the slots of all those days in order.

    Attributes
    ----------
    values : array
        [series, day, slot]. NaN is missing.
    flat : array
        The same as [series, step].
    series : DataFrame
        The `station` and `direction` of each series. `labels` has both as one text.
    days : DatetimeIndex
        The service days. `workday` marks those that are worked, and `times` has each step's start.
    start, slot : int
        The first slot's minutes after midnight, and a slot's length in minutes.
    per_day : int
        The number of slots in a day.

    Examples
    --------
    >>> counts = railnb.load("beijing-sim").counts
    >>> counts.labels[0], counts.slot, counts.per_day
    ('平安里 (in)', 5, 192)
    """

    values: np.ndarray
    series: pd.DataFrame
    days: pd.DatetimeIndex
    start: int  # minutes after midnight
    slot: int  # minutes
    calendar: Calendar = field(default_factory=Calendar)
    tail: np.ndarray | None = None  # where slots were summed: the last finer slot of each
    turn: int = 0  # where slots were summed to days: the minute at which a day began

    @property
    def per_day(self) -> int:
        return int(self.values.shape[2])

    @property
    def day_start(self) -> int:
        return self.turn if self.daily else self.start

    @property
    def daily(self) -> bool:
        return self.slot == MINUTES_A_DAY

    @property
    def flat(self) -> np.ndarray:
        """The values as [series, step]."""
        return self.values.reshape(len(self.values), -1)

    @property
    def minutes(self) -> np.ndarray:
        """Each slot's start, in minutes after the service day's midnight."""
        return self.start + self.slot * np.arange(self.per_day)

    @property
    def times(self) -> pd.DatetimeIndex:
        starts = self.days.to_numpy()[:, None] + self.minutes.astype("timedelta64[m]")
        return pd.DatetimeIndex(starts.ravel())

    @cached_property
    def workday(self) -> np.ndarray:
        return self.calendar.workdays(self.days)

    @cached_property
    def date_numbers(self) -> np.ndarray:
        """Each day's distance from the first, in days."""
        return np.asarray((self.days - self.days[0]).days)

    @cached_property
    def like_weekday(self) -> np.ndarray:
        return self.calendar.like_weekdays(self.days)

    @property
    def labels(self) -> list[str]:
        names = self.series.station.replace(NETWORK, "all stations")
        return [f"{name} ({side})" for name, side in zip(names, self.series.direction, strict=True)]

    def skipped_by_clocks(self, timezone: str | None) -> np.ndarray:
        """[day, slot]: the slots that lie wholly in an hour that the clocks skip."""
        skipped = np.full(self.flat.shape[1], bool(timezone))
        for minutes in (0, self.slot - 1) if timezone else ():
            times = self.times[skipped] + pd.Timedelta(minutes=minutes)
            summer = np.ones(len(times), bool)
            local = times.tz_localize(timezone, ambiguous=summer, nonexistent="NaT")
            skipped[skipped] = local.isna()
        return skipped.reshape(-1, self.per_day)

    def steps(self, days: np.ndarray) -> np.ndarray:
        """Every step of the days with these positions."""
        return (np.asarray(days)[:, None] * self.per_day + np.arange(self.per_day)).ravel()

    def take(self, rows: np.ndarray | Sequence[int]) -> Counts:
        series = self.series.iloc[np.asarray(rows)].reset_index(drop=True)
        return replace(self._each(lambda array: array[np.asarray(rows)]), series=series)

    def on(self, days: np.ndarray | slice) -> Counts:
        return replace(self._each(lambda array: array[:, days]), days=self.days[days])

    def without(self, hidden: np.ndarray) -> Counts:
        """With the marked slots missing."""
        return self._each(lambda array: np.where(hidden, np.nan, array)) if hidden.any() else self

    def during(self, first: Day | None, last: Day | None) -> Counts:
        days = days_between(self.days, first, last)
        return self.on(slice(days[0], days[-1] + 1))

    def between(self, start: int, end: int) -> Counts:
        """The slots that start from `start` and before `end`, in minutes."""
        inside = (self.minutes >= start) & (self.minutes < end)
        return replace(
            self._each(lambda array: array[:, :, inside]), start=int(self.minutes[inside][0])
        )

    def stations(self, names: Sequence[str]) -> Counts:
        """Keep some stations.

        Parameters
        ----------
        names : list of str

        Returns
        -------
        Counts

        Examples
        --------
        >>> counts = railnb.load("beijing-sim").counts
        >>> counts.stations(["西四"]).labels
        ['西四 (in)', '西四 (out)']
        """
        known, names = list(self.series.station.unique()), listed(names)
        for name in names:
            if name not in known:
                close = get_close_matches(name, known, 3) or known[:3]
                raise InputError(f"No station is called '{name}'. Some that exist: {close}.")
        return self.take(np.flatnonzero(self.series.station.isin(names)))

    def entries(self) -> Counts:
        """The entry series, or the exits in a city that has nothing else."""
        rows = np.flatnonzero(self.series.direction == "in")
        return self.take(rows) if 0 < len(rows) < len(self.series) else self

    def pick(self, station: str = "") -> Counts:
        """One series: this station's entries, or the busiest among those with few gaps."""
        counts = (self.stations([station]) if station else self).entries()
        flow = np.nansum(counts.flat, axis=1)
        known = np.isfinite(counts.flat).sum(axis=1) * (flow > 0)
        return counts.take([int((flow * (known >= 0.98 * known.max())).argmax())])

    def sample(self, number: int, seed: int) -> Counts:
        """A seeded sample of the series; all of them if `number` is 0."""
        rows = np.random.default_rng(seed).permutation(len(self.series))[: number or None]
        return self.take(np.sort(rows))

    def total(self) -> Counts:
        """Sum the entries of all stations.

        Returns
        -------
        Counts
            One series. A slot is missing if a station that was open that day lacks it.

        Examples
        --------
        >>> counts = railnb.load("beijing-sim").counts
        >>> counts.total().labels
        ['all stations (in)']
        """
        entries = self.entries()
        closed = np.isnan(entries.values).all(axis=2, keepdims=True)
        values = np.where(closed, 0, entries.values).sum(axis=0, keepdims=True)
        values[0, closed.all(axis=0)[:, 0]] = np.nan
        series = entries.series[:1].assign(station=NETWORK)
        return replace(self, values=values, series=series, tail=None)

    def coarsen(self, slot: int) -> Counts:
        """Sum to longer slots that start on the clock.

        Parameters
        ----------
        slot : int
            Minutes; a multiple of the present length. 1440 gives the totals of service days.

        Returns
        -------
        Counts
            One missing part makes a sum missing.

        Examples
        --------
        >>> counts = railnb.load("beijing-sim").counts
        >>> counts.coarsen(60).per_day
        16
        """
        if slot == self.slot:
            return self
        if slot == MINUTES_A_DAY:
            return replace(
                self, values=self._day_totals(), start=0, slot=slot, tail=None, turn=self.start
            )
        if slot % self.slot or self.start % self.slot:
            raise InputError(f"The data's {self.slot}-minute slots cannot sum to {slot} minutes.")
        parts, before = slot // self.slot, self.start % slot // self.slot
        padded = np.pad(self.values, ((0, 0), (0, 0), (before, -(before + self.per_day) % parts)))
        grouped = padded.reshape(*padded.shape[:2], -1, parts)
        values, start = grouped.sum(axis=3), self.start - self.start % slot
        return replace(self, values=values, start=start, slot=slot, tail=grouped[..., -1].copy())

    def extended(self, extra_days: int) -> Counts:
        """With empty days to come, but for the kinds of day that weeks of data never had."""
        coming = pd.date_range(self.days[-1] + ONE_DAY, periods=7 * extra_days + 21)
        if self.workday.all() and self.date_numbers[-1] >= 7:
            coming = coming[self.calendar.workdays(coming)]
        if len(self.days) >= 15:
            coming = coming[coming.day_of_week.isin(self.days.day_of_week)]
        empty = ((0, 0), (0, extra_days), (0, 0))
        longer = self._each(lambda array: np.pad(array, empty, constant_values=np.nan))
        return replace(longer, days=self.days.append(coming[:extra_days]))

    def to_frame(self) -> pd.DataFrame:
        """The standard counts table.

        Returns
        -------
        DataFrame
            `time, station, direction, count`, with no row for a missing slot.

        Examples
        --------
        >>> counts = railnb.load("beijing-sim").counts
        >>> counts.to_frame().shape
        (16128, 4)
        """
        return self.cells(np.isfinite(self.flat.T))

    def in_parts(self) -> Iterator[pd.DataFrame]:
        """The same table, so few days at a time that it takes little memory."""
        days = PART_CELLS // self.values[:, 0].size + 1
        parts = [self.on(slice(day, day + days)) for day in range(0, len(self.days), days)]
        fractional = any((np.trunc(part.values) < part.values).any() for part in parts)
        for part in parts:
            yield part.to_frame().astype({"count": float if fractional else np.int64})

    def cells(self, which: np.ndarray | tuple[np.ndarray, np.ndarray]) -> pd.DataFrame:
        """The table of some cells. `which` indexes an array [step, series]."""

        def chosen(labels: np.ndarray) -> np.ndarray:
            return np.asarray(np.broadcast_to(labels, self.flat.T.shape)[which])

        count = _whole_if_possible(chosen(self.flat.T))
        names = {
            name: pd.Categorical.from_codes(chosen(each.cat.codes.to_numpy()), dtype=each.dtype)
            for name, each in self.series.astype("category").items()
        }
        time = chosen(self.times.to_numpy()[:, None])
        return pd.DataFrame({"time": time} | names | {"count": count}, copy=False)

    def _day_totals(self) -> np.ndarray:
        """A day is missing if it lacks a slot that the series has on most days like it."""
        known = np.isfinite(self.values)
        running, weekday = known.any(axis=2, keepdims=True), self.days.day_of_week.to_numpy()
        whole = running.copy()
        for each in np.unique(weekday):
            days = weekday == each
            alike = days if days.sum() >= 3 else slice(None)
            usual = 2 * known[:, alike].sum(axis=1) >= np.maximum(running[:, alike].sum(axis=1), 1)
            whole[:, days] &= (known[:, days] | ~usual[:, None]).all(axis=2, keepdims=True)
        return np.where(whole, np.nansum(self.values, axis=2, keepdims=True), np.nan)

    def next_steps(self) -> np.ndarray:
        """For each series, the first step that the data does not hold in full.

        Entries and exits may end apart, by up to a day. A last slot that over a fifth of the
        series have not reported is not complete.
        """
        known, ends = np.isfinite(self.flat), np.zeros(len(self.series), int)
        for rows in self.series.groupby("direction").indices.values():
            last = np.flatnonzero(known[rows].any(axis=0)).max(initial=-1)
            before = [max(last - back, 0) for back in (1, self.per_day, 7 * self.per_day)]
            due = known[rows][:, before[: 2 + (self.per_day == 1)]].all(axis=1)
            ends[rows] = last + ((due & ~known[rows, last]).sum() <= 0.2 * due.sum())
        return np.where(ends >= ends.max() - self.per_day, ends, ends.max())

    def _each(self, change: Callable[[np.ndarray], np.ndarray]) -> Counts:
        tail = None if self.tail is None else change(self.tail)
        return replace(self, values=change(self.values), tail=tail)


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else values
