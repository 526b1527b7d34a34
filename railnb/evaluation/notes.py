"""What a reader of a forecast has to be told. A note is (a series' row, its text)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.cityfile import WEEKDAYS
from railnb.data.counts import NETWORK, Counts
from railnb.data.learnable import IN_USE, History
from railnb.data.weekend import USUAL
from railnb.models.base import Notes, targets
from railnb.models.occasions import Occasions

CITY = -1  # the row of a note about every series
RECENT_DAYS = 56  # older days have no say in a forecast
NAMED_DAYS = 4


def on_stations(
    history: History, today: np.ndarray, last_day: int, idle: np.ndarray, unserved: np.ndarray
) -> Notes:
    """`today` is each origin's day. `idle` and `unserved` are as `History` gives them."""
    counts, found = history.city.counts, []
    for row in range(len(counts.series)):
        own = list(_on_its_dates(history, row, today[0], last_day))
        if not history.shut[row, today[0] : last_day + 1].all():
            own += _on_its_counts(history, row, np.maximum(today - 1, 0), idle[row])
            own += [
                f"it has no counts on {WEEKDAYS[day]}s, and gets no flow then"
                for day in np.flatnonzero(unserved[row])
            ]
        found += [(row, note) for note in own]
    return found


def _on_its_dates(history: History, row: int, today: int, last_day: int) -> Iterator[str]:
    counts = history.city.counts
    if life := history.city.known.lifetimes.get(counts.series.station[row]):
        if life.closed <= counts.days[last_day].date():
            yield f"it is closed from {life.closed}, and gets no flow from then"
        if life.opened >= counts.days[today].date():
            yield (
                f"it opens on {life.opened}, but has no counts to learn from: its forecast is 0, "
                "and the totals lack its passengers"
            )


def _on_its_counts(
    history: History, row: int, yesterday: np.ndarray, idle: np.ndarray
) -> Iterator[str]:
    """Whether it has ended, has not opened, opened lately, is silent, or has fallen."""
    counts, first = history.city.counts, yesterday[0]
    opened, in_use = history.unopened[row].sum(), history.size[row, yesterday[-1]] >= IN_USE
    for day in yesterday[idle & history.ended[row, yesterday]][:1]:
        last = np.flatnonzero(history.riders[row, :day])[-1]
        lack = "counts" if np.isnan(counts.values[row, day]).all() else "passengers"
        yield f"it has had no {lack} since {counts.days[last].date()}, and gets no flow"
    if idle[0] and opened > first:
        yield "it has had no passengers yet, and gets no flow until it has"
    elif 0 < opened > first - RECENT_DAYS and in_use:
        yield f"it opened on {counts.days[opened].date()}; earlier days are not learnt from"
    if not idle[0] and in_use and (silent := history.silence[row, first]) > 2:
        advice = "if it has closed, give the date under `stations` in the city file"
        yield f"it has been silent for {silent} days, and is taken to run; {advice}"
    elif not idle[0] and history.new_level[row, max(0, first - 6) : first + 1].any():
        advice = "if that is over, list the days under `calendar.disrupted` in the city file"
        yield f"it has been far below usual for over a week, and is taken to stay so; {advice}"


def on_days_left_out(history: History, first_day: int, judged_days: int) -> Notes:
    counts, found = history.city.counts, []
    recent = np.arange(max(0, first_day - RECENT_DAYS), min(judged_days, len(counts.days)))
    declared = counts.calendar.disrupted(counts.days[recent])
    if declared.any():
        days = _listed(counts.days[recent[declared]])
        found.append((CITY, f"not learnt from, as the city file says: {days}"))
    recent = recent[~declared]
    rows, freak_days, _ = history.freaks
    if (lately := np.isin(freak_days, recent)).any():
        days, stations = _listed(counts.days[np.unique(freak_days[lately])]), counts.series.station
        place = f"{stations[rows[lately]].nunique()} station(s)"
        found.append((CITY, f"slots with ten times their flow at {place}, not learnt from: {days}"))
    low = history.low[:, recent] & ~history.shut[:, recent]
    low &= (
        ~(history.ended[:, recent[-1:]] & (history.riders[:, recent] == 0)) if len(recent) else low
    )
    everywhere = 2 * low.sum(axis=0) > max(len(low), 2)
    for row, days in [(CITY, everywhere), *enumerate(low & ~everywhere)]:
        if days.any():
            where = " at most stations" * (row == CITY)
            listed = _listed(counts.days[recent[days]])
            found.append(
                (row, f"far below usual{where}, as in a strike, so not learnt from: {listed}")
            )
    return found


def on_new_occasions(city: City, origins: np.ndarray, wanted: np.ndarray) -> Notes:
    counts, occasions, found = city.counts, Occasions.of(city), []
    steps = targets(counts, origins, wanted.shape[1])
    earliest = np.full(counts.flat.shape[1], np.inf)  # the first origin that forecasts each step
    np.minimum.at(earliest, steps[wanted], np.broadcast_to(origins[:, None], steps.shape)[wanted])
    by_day = earliest.reshape(-1, counts.per_day).min(axis=1)
    for day, kind, known in occasions.holidays.to_numpy():
        if by_day[day] < known:
            found.append((CITY, f"the data holds no earlier {kind}, so that holiday is less sure"))
    for row, kind, first, stop, known in occasions.events[
        ["row", "kind", "first", "stop", "known"]
    ].to_numpy():
        if earliest[first:stop].min() < known:
            found.append((row, f"it has had no event of the kind {kind}, so that one is less sure"))
    return found


def on_the_calendar(counts: Counts, days: pd.DatetimeIndex) -> Notes:
    calendar, found = counts.calendar, []
    if not calendar.country:
        beyond = " but those in the city file" * bool(calendar.overrides.holidays)
        found.append(f"no country is set, so this forecast knows no holidays{beyond}")
        if calendar.weekend != USUAL and not calendar.overrides.weekend:
            weekend = " and ".join(WEEKDAYS[day] for day in calendar.weekend)
            found.append(f"by the counts, the weekend is {weekend}")
    for day in days[calendar.workdays(days)]:
        if (names := calendar.observances(day)) and day.date() not in calendar.overrides.workdays:
            found.append(
                f"{day.date()} ({names[0]}) is forecast as a workday; if most people have it off, "
                "list it under `calendar.holidays` in the city file"
            )
    if (planned := calendar.disrupted(days)).any():
        found.append(f"disrupted, but forecast as if all were as usual: {_listed(days[planned])}")
    return [(CITY, note) for note in found]


def as_frame(counts: Counts, notes: Notes) -> pd.DataFrame:
    """`station, direction, note`. Notes on the whole city come first, with the station "all"."""
    unique = pd.DataFrame(list(dict.fromkeys(notes)), columns=["row", "note"])
    own = unique[unique.row != CITY].groupby("row").note.agg("; ".join)
    general = unique[unique.row == CITY].assign(station=NETWORK, direction="")
    both = [general[["station", "direction", "note"]], counts.series.join(own, how="inner")]
    return pd.concat([part.astype(object) for part in both], ignore_index=True)


def _listed(days: pd.DatetimeIndex) -> str:
    more = f" and {len(days) - NAMED_DAYS} earlier days" * (len(days) > NAMED_DAYS)
    return ", ".join(days[-NAMED_DAYS:].strftime("%Y-%m-%d")) + more
