"""Card records to trips, with a ledger that accounts for every row."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from railnb.data.read.assemble import stray_days
from railnb.data.read.fingerprints import without_duplicates
from railnb.data.read.rows import Rows
from railnb.data.sql import Connection, copy_to_scratch, file_literal, interruptible
from railnb.data.trips import LONGEST_TRIP_HOURS, TRIP_COLUMNS, Trips
from railnb.errors import Unsupported

OUTCOMES = [
    "dropped: exit with no entry",
    "kept: exit before entry, so no destination",
    "kept: no destination",
    "kept: trip",
]
WHOLE = OUTCOMES.index("kept: trip")
USABLE = ""  # the rule of a row that none drops


class Records(NamedTuple):
    query: str
    names: str  # a query for every station's name
    fingerprints: str


def read_trips(tables: list[Rows], anonymous: bool = False, ids: bool = True) -> Trips:
    """With `anonymous`, a row that is a whole trip is kept even if it names no one rider.

    Without `ids`, each card is a number in place of its id, which saves time and memory.
    """
    records = [rows.spooled().read(partial(_named_records, anonymous, ids)) for rows in tables]
    return interruptible(partial(_to_trips, tables, records))


def _to_trips(tables: list[Rows], records: list[Records], connection: Connection) -> Trips:
    queries, names, fingerprints = (" UNION ALL ".join(each) for each in zip(*records, strict=True))
    # As small numbers, stations and directions sort much faster than as text.
    connection.execute(f"""
        CREATE TYPE side AS ENUM ('in', 'out');
        CREATE TYPE place AS ENUM (
            SELECT DISTINCT coalesce(name, '') FROM ({names} UNION ALL SELECT '') ORDER BY 1)""")
    by_rule = _mark_stray_dates(connection, f"({queries})", tables[0].label)
    usable = "(FROM records WHERE rule IS NULL)"
    if any(rows.table.duplicates == "drop" for rows in tables):
        usable = without_duplicates(connection, usable, f"({fingerprints})", by_rule.sum())
    are_taps = any(rows.table.columns.direction for rows in tables)
    plain = f"SELECT {TRIP_COLUMNS}, false AS stray, false AS merged FROM {usable}"
    path = _write_trips(connection, _pair(usable) if are_taps else plain)
    return Trips(path, _ledger(connection, path, by_rule))


def _mark_stray_dates(connection: Connection, records: str, label: str) -> pd.Series:
    """Make the view `records`, in which `rule` says why a row is dropped. Returns rows by rule."""
    day = "time::DATE - DATE '1970-01-01'"
    rows = connection.sql(f"""
        SELECT coalesce(rule, '{USABLE}') AS rule, {day} AS day, count(*) AS n
        FROM {records} GROUP BY 1, 2""").df()
    if (usable := rows[rows.rule == USABLE].astype({"day": int})).empty:
        raise Unsupported(f"{label} has no record with a personal card id.")
    strays = stray_days(usable.set_index("day").n.sort_index()).tolist()
    rows.loc[usable.index[usable.day.isin(strays)], "rule"] = "stray date"
    connection.execute(f"""
        CREATE VIEW records AS SELECT * REPLACE (coalesce(rule, CASE
            WHEN list_contains({strays}::BIGINT[], {day}) THEN 'stray date' END) AS rule)
        FROM {records}""")
    return rows.groupby("rule").n.sum()


def _write_trips(connection: Connection, trips: str) -> Path:
    """An exit with no entry is written too, for the ledger. It has no time, so it is no trip."""
    return copy_to_scratch(
        connection,
        f"""SELECT card, if(stray, NULL, time) AS time, origin,
            if(outcome = {WHOLE}, destination, NULL) AS destination,
            if(outcome = {WHOLE}, exit_time, NULL) AS exit_time, outcome, merged
        FROM (SELECT *, CASE WHEN stray THEN 0 WHEN exit_time < time THEN 1
            WHEN destination IS NULL THEN 2 ELSE {WHOLE} END::TINYINT AS outcome FROM ({trips}))""",
    )


def _ledger(connection: Connection, trips: Path, by_rule: pd.Series) -> pd.DataFrame:
    outcomes = f"SELECT outcome, count(*), count_if(merged) FROM {file_literal(trips)} GROUP BY 1"
    found = connection.sql(outcomes).fetchall()
    used = {OUTCOMES[outcome]: rows for outcome, rows, _ in found}
    used["merged: exit of a trip"] = sum(merged or 0 for _, _, merged in found)
    dropped = by_rule.drop(USABLE).add_prefix("dropped: ").to_dict()
    repeated = by_rule[USABLE] - sum(used.values())
    dropped["dropped: duplicate row"] = dropped.get("dropped: duplicate row", 0) + repeated
    lines = sorted(({"read": by_rule.sum()} | used | dropped).items(), reverse=True)
    return pd.DataFrame([line for line in lines if line[1] > 0], columns=["outcome", "rows"])


def _named_records(anonymous: bool, ids: bool, rows: Rows, connection: Connection) -> Records:
    """The spooled records. Each spelling of a name is cleaned once, and joined back."""
    spool, kind = rows.timed(connection), "hash(station, direction, rule)"
    kinds = f"(SELECT DISTINCT station, direction, rule, culprit, {kind} AS kind FROM {spool})"
    origins = file_literal(copy_to_scratch(connection, f"FROM {rows.named(kinds)}"))
    rows.check(connection, origins)
    spellings = f"""SELECT destination AS spelt, {rows.station("destination")} AS name
        FROM (SELECT DISTINCT destination FROM {spool})"""
    ends = file_literal(copy_to_scratch(connection, spellings))
    nobody = "NULL" if anonymous and rows.table.columns.destination else "nobody"
    fingerprint = "fingerprint" if rows.table.duplicates == "drop" else "NULL::UBIGINT"
    # Columns that a table lacks stay constants, which cost nothing to sort.
    ending = (
        "exit_time, ends.name AS destination"
        if rows.table.layout == "trips"
        else "NULL::TIMESTAMP AS exit_time, NULL::place AS destination"
    )
    query = f"""
        SELECT {"card" if ids else "hash(card)"} AS card, time, origin, side AS direction, {ending},
            {fingerprint} AS fingerprint, coalesce(reason, {nobody}) AS rule
        FROM (SELECT *, {kind} AS kind FROM {spool})
        JOIN (SELECT kind, station::place AS origin, direction::side AS side, rule AS reason
            FROM {origins}) USING (kind)
        LEFT JOIN (SELECT spelt, name::place AS name FROM {ends}) AS ends ON spelt = destination"""
    names = f"SELECT station AS name FROM {origins} UNION ALL SELECT name FROM {ends}"
    return Records(query, names, f"SELECT {fingerprint} AS fingerprint FROM {spool}")


def _pair(taps: str) -> str:
    """An entry and the card's next tap make a trip if that tap is an exit within the limit."""
    limit = f"INTERVAL {LONGEST_TRIP_HOURS} HOUR"
    # An exit gives no trip its id, so it need not carry one through the sort.
    lighter = f"""(SELECT * REPLACE (if(direction = 'in'::side, card, NULL) AS card),
        hash(card) AS rider FROM {taps})"""
    return f"""
        SELECT card, time, origin,
            CASE WHEN closed THEN next_station ELSE destination END AS destination,
            CASE WHEN closed THEN next_time ELSE exit_time END AS exit_time,
            direction = 'out'::side AS stray, direction = 'in'::side AND closed AS merged
        FROM (SELECT *, lead(time) OVER w AS next_time, lead(origin) OVER w AS next_station,
                lead(direction) OVER w = 'out'::side AND next_time <= time + {limit} AS closed,
                lag(direction) OVER w = 'in'::side AND time <= lag(time) OVER w + {limit} AS opened
            FROM {lighter} WINDOW w AS (PARTITION BY rider ORDER BY time, direction, origin))
        WHERE direction = 'in'::side OR opened IS NOT true"""
