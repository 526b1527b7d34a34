"""What the analyst knows beside the counts: events, groups of stations, and their lifetimes."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from railnb.data.calendar import ONE_DAY
from railnb.data.cityfile import CityFile, Columns, EventColumns, Lifetime, Table
from railnb.data.counts import NETWORK
from railnb.data.read.files import find_files, write_rows
from railnb.data.read.rows import Rows
from railnb.data.read.spelling import fold
from railnb.data.sql import Connection
from railnb.errors import InputError

EVENT_COLUMNS = ["station", "start", "end", "kind"]
MAX_EVENTS, LONGEST_EVENT = 100_000, pd.Timedelta(days=31)


def no_events() -> pd.DataFrame:
    return pd.DataFrame(columns=EVENT_COLUMNS).astype({"start": "M8[us]", "end": "M8[us]"})


@dataclass(frozen=True)
class Known:
    """Stations are spelt as in the counts. `events` has a row for each event and station."""

    events: pd.DataFrame = field(default_factory=no_events)
    groups: dict[str, list[str]] = field(default_factory=dict)
    lifetimes: dict[str, Lifetime] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)


def read_known(spec: CityFile, folder: Path, stations: list[str]) -> Known:
    if spec.network and (spec.stations or spec.groups):
        raise InputError("With `network: true` there are no stations for `stations` or `groups`.")
    spellings = {fold(name): name for name in stations}
    spellings |= {fold(old): new for old, new in spec.aliases.items() if new in stations}

    def station(name: str, place: str) -> str:
        if fold(name) not in spellings:
            close = get_close_matches(name, stations, 3) or stations[:3]
            raise InputError(f"{place}: no station is called '{name}'. Some that exist: {close}.")
        return spellings[fold(name)]

    groups = {
        name: list(dict.fromkeys(station(each, f"Key groups.{name}") for each in members))
        for name, members in spec.groups.items()
    }
    lifetimes = {station(name, "Key stations"): life for name, life in spec.stations.items()}
    files = find_files(spec.events.files, folder)
    if not (files or spec.events.listed):
        return Known(groups=groups, lifetimes=lifetimes)
    events = _read_events(spec, folder)
    several = {fold(name): members for name, members in groups.items()} | {NETWORK: stations}
    places = {
        name: [NETWORK]
        if spec.network
        else (fold(name) not in spellings and several.get(fold(name))) or [station(name, "Events")]
        for name in events.station.unique()
    }
    events = events.assign(station=events.station.map(places)).explode("station")
    ordered = events.drop_duplicates().sort_values(["start", "end", "station", "kind"])
    return Known(ordered.reset_index(drop=True), groups, lifetimes, files)


def _read_events(spec: CityFile, folder: Path) -> pd.DataFrame:
    """An event is read as a trip is, with a place and two times, in any spelling."""
    given = spec.events
    files, named = given.files, given.columns
    if given.listed:
        lines = [EVENT_COLUMNS, *(each.model_dump().values() for each in given.listed)]
        files, named = [str(write_rows(lines))], EventColumns()
    roles = {"origin": named.station, "destination": named.kind, "date": named.date}
    columns = Columns(time=named.start, exit_time=named.end, **roles)
    table = Table(files=files, layout="trips", columns=columns)
    table.encoding, table.day_first = "utf-8" if given.listed else given.encoding, given.day_first
    rows = Rows.open(spec, table, folder)
    if given.listed:
        rows.sheets[0] = replace(rows.sheets[0], label="Key events", text=None)
    events = rows.read(_timed_events)
    whole_days = (events.start == events.start.dt.normalize()) & (
        events.end == events.end.dt.normalize()
    )
    events.loc[whole_days, "end"] += ONE_DAY  # dates alone: the last day is a part of it
    for wrong, cause in (
        (events.isna().any(axis=1), "lacks its station, start, end or kind"),
        (events.end < events.start, "ends before it starts"),
        (events.end - events.start > LONGEST_EVENT, f"lasts over {LONGEST_EVENT.days} days"),
    ):
        if wrong.any():
            shown = ", ".join(map(str, events[wrong].iloc[0].dropna()))
            raise InputError(f"{rows.label}: the event ({shown}) {cause}.")
    return events.assign(kind=events.kind.groupby(events.kind.map(fold)).transform("min"))


def _timed_events(rows: Rows, connection: Connection) -> pd.DataFrame:
    timed = rows.timed(connection, exits=True)
    rows.check(connection, timed)
    events = connection.sql(f"""
        SELECT nullif(trim(station::VARCHAR), '') AS station, time AS start, exit_time AS "end",
            nullif(trim(destination::VARCHAR), '') AS kind
        FROM {timed} WHERE rule IS NULL OR rule = 'no time' AND trim(station::VARCHAR) <> ''
        LIMIT {MAX_EVENTS + 1}""").df()
    if len(events) > MAX_EVENTS:
        raise InputError(f"{rows.label} is past the limit of {MAX_EVENTS:,} events.")
    return events
