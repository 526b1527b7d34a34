"""What a reader of a forecast has to be told. A note is (a series' row, its text)."""

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.cityfile import WEEKDAYS
from railnb.data.counts import NETWORK, Counts
from railnb.data.learnable import IN_USE, History
from railnb.data.weekend import USUAL
from railnb.models.base import targets
from railnb.models.occasions import Occasions

CITY = -1  # the row of a note about every series
RECENT_DAYS = 56  # older days have no say in a forecast
NAMED_DAYS = 4
Notes = list[tuple[int, str]]


def on_stations(history: History, origins: np.ndarray, last_day: int) -> Notes:
    """Those that have ended, are silent, have not opened, or opened lately."""
    counts, found = history.city.counts, []
    dates, today = counts.days.date, origins // counts.per_day
    idle, yesterday = history.idle(origins), np.maximum(today - 1, 0)
    for row, station in enumerate(counts.series.station):
        life, opened = history.city.known.lifetimes.get(station), history.unopened[row].sum()
        shut = history.shut[row, today[0] : last_day + 1]
        if life and life.closed <= dates[last_day]:
            found.append((row, f"it is closed from {life.closed}, and gets no flow from then"))
        if life and life.opened > dates[today[0]]:
            found.append((row, f"it opens on {life.opened}, and gets no flow until then"))
        if shut.all():
            continue
        for day in yesterday[idle[row] & history.ended[row, yesterday]][:1]:
            last = dates[day - history.silence[row, day]]
            found.append((row, f"it has had no passengers since {last}, and gets no flow"))
        if idle[row, 0] and opened > yesterday[0]:
            found.append((row, "it has had no passengers yet, and gets no flow until it has"))
        elif 0 < opened > today[0] - RECENT_DAYS and history.size[row, yesterday[-1]] >= IN_USE:
            found.append((row, f"it opened on {dates[opened]}; earlier days are not learnt from"))
        silent = history.silence[row, yesterday[0]]
        if silent > 2 and not idle[row, 0] and history.size[row, yesterday[0]] >= IN_USE:
            advice = "if it has closed, give the date under `stations` in the city file"
            found.append(
                (row, f"it has been silent for {silent} days, and is taken to run; {advice}")
            )
    return found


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
