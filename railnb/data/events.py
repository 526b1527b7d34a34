"""Where a city's events fall among its counts."""

import numpy as np
import pandas as pd

from railnb.data.city import City

# A crowd is felt from two hours before an event until three hours after it.
BEFORE, AFTER = pd.Timedelta(hours=2), pd.Timedelta(hours=3)


def placed_events(city: City) -> pd.DataFrame:
    """A row for each event and series, with its `row`, and its steps from `first` to `stop`."""
    counts, events = city.counts, city.known.events
    if events.empty:
        return events.assign(row=0, first=0, stop=0)
    events = events.merge(counts.series.reset_index(names="row"), on="station")
    starts = counts.times + pd.Timedelta(minutes=counts.turn)
    ends = starts + pd.Timedelta(minutes=counts.slot)
    # With daily totals, the hours after a late event would claim the whole of the next day.
    before, after = (pd.Timedelta(0),) * 2 if counts.daily else (BEFORE, AFTER)
    events["first"] = ends.searchsorted(events.start - before, "right")
    events["stop"] = starts.searchsorted(events.end + after)
    return events[events["first"] < events.stop].reset_index(drop=True)


def event_slots(city: City) -> np.ndarray:
    """[series, day, slot]: the counts that an event touches."""
    events, marked = placed_events(city), np.zeros(city.counts.flat.shape, bool)
    for row, first, stop in zip(events.row, events["first"], events.stop, strict=True):
        marked[row, first:stop] = True
    return marked.reshape(city.counts.values.shape)
