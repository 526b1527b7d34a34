"""Which counts fall on a holiday or in an event, and whether the data has seen its like."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.events import placed_events

ORDINARY, HOLIDAY, EVENT = range(3)
NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Occasions:
    """`holidays` is by day and `events` by event and series.

    Each has a `kind`, and `known`: the first origin that has a whole one of that kind behind it.
    """

    holidays: pd.DataFrame
    events: pd.DataFrame
    per_day: int
    shape: tuple[int, ...]

    @classmethod
    def of(cls, city: City) -> Occasions:
        counts, events, rows = city.counts, placed_events(city), []
        counted = np.isfinite(counts.values).any(axis=(0, 2))
        festive = counts.calendar.festive(counts.days)  # a weekend beside a short one is not new
        known: dict[str, int] = {}
        for holiday in counts.calendar.holidays(counts.days):
            days = np.flatnonzero(np.isin(counts.days, holiday.days))
            for day in days:
                kind = min(holiday.named, key=lambda n: abs(holiday.named[n] - counts.days[day]))
                rows.append((day, kind, known.get(kind, NEVER) if festive[day] else 0))
            for kind, day in holiday.named.items():
                if day in counts.days and counted[counts.days.get_loc(day)]:
                    known.setdefault(kind, (days[-1] + 1) * counts.per_day)
        seen = np.isfinite(counts.flat[events.row, events["first"]])
        over = events.stop.where(seen, NEVER)
        events = events.assign(known=over.groupby([events.row, events.kind]).transform("min"))
        holidays = pd.DataFrame(rows, columns=["day", "kind", "known"])
        return cls(holidays, events, counts.per_day, counts.flat.shape)

    def at(self, origins: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For steps [origin, horizon]: the occasion in each series, and whether it is a new one."""
        occasion = np.full(
            (self.shape[0] if len(self.events) else 1, self.shape[1]), ORDINARY, "i1"
        )
        known = np.zeros(occasion.shape, np.int32)
        for day, _, since in self.holidays.to_numpy():
            slots = slice(day * self.per_day, (day + 1) * self.per_day)
            occasion[:, slots], known[:, slots] = HOLIDAY, since
        for row, first, stop, since in self.events[["row", "first", "stop", "known"]].to_numpy():
            occasion[row, first:stop] = EVENT
            known[row, first:stop] = np.maximum(known[row, first:stop], since)
        return occasion[:, steps], known[:, steps] > origins[:, None]
