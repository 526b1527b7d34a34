"""Where a city's events fall among its counts."""

import numpy as np
import pandas as pd

from railnb.data.city import City

# A crowd is felt from two hours before an event until three hours after it.
BEFORE, AFTER = pd.Timedelta(hours=2), pd.Timedelta(hours=3)
SMALL_HOURS = pd.Timedelta(hours=4)


def on_service_days(city: City) -> pd.DataFrame:
    """The events, with `all_day`. One that was given by dates alone has those service days."""
    events, counts = city.known.events, city.counts
    start, end = events.start, events.end
    all_day = (start == start.dt.normalize()) & (end == end.dt.normalize())
    shift = all_day.astype(int) * pd.Timedelta(minutes=counts.day_start)
    return events.assign(start=start + shift, end=end + shift, all_day=all_day)


def placed_events(city: City) -> pd.DataFrame:
    """A row for each event and series, with its `row`, and its steps from `first` to `stop`."""
    counts = city.counts
    if city.known.events.empty:
        return city.known.events.assign(row=0, first=0, stop=0)
    events = on_service_days(city).merge(counts.series.reset_index(names="row"), on="station")
    starts, timed = counts.times + pd.Timedelta(minutes=counts.turn), 1 - events.all_day.astype(int)
    since, until = events.start - timed * BEFORE, events.end + timed * AFTER
    if counts.daily:  # the small hours after a late event do not claim the whole of the next day
        since = events.start
        until = (events.end - timed * SMALL_HOURS).clip(since + pd.Timedelta(minutes=1))
    events["first"] = (starts + pd.Timedelta(minutes=counts.slot)).searchsorted(since, "right")
    events["stop"] = starts.searchsorted(until)
    return events[events["first"] < events.stop].reset_index(drop=True)


def event_slots(city: City) -> np.ndarray:
    """[series, day, slot]: the counts that an event touches."""
    events, marked = placed_events(city), np.zeros(city.counts.flat.shape, bool)
    for row, first, stop in zip(events.row, events["first"], events.stop, strict=True):
        marked[row, first:stop] = True
    return marked.reshape(city.counts.values.shape)
