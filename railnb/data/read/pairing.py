"""Card records to trips, with a ledger that accounts for every row."""

from functools import partial
from pathlib import Path

import pandas as pd

from railnb.data.read.assemble import stray_days
from railnb.data.read.rows import Rows
from railnb.data.read.tallies import register_repeated
from railnb.data.sql import Connection, file_literal, interruptible, literal
from railnb.data.trips import LONGEST_TRIP_HOURS, TRIP_COLUMNS, Trips
from railnb.errors import Unsupported
from railnb.resources import scratch


def read_trips(tables: list[Rows], anonymous: bool = False) -> Trips:
    """With `anonymous`, a row that is a whole trip is kept even if it names no one rider."""
    written = [rows.read(partial(_write_records, anonymous)) for rows in tables]
    try:
        return interruptible(partial(_to_trips, tables, written))
    finally:
        for temporary in written:
            temporary.unlink()


def _to_trips(tables: list[Rows], written: list[Path], connection: Connection) -> Trips:
    _mark_stray_dates(connection, written, tables[0].label)
    usable = "(FROM records WHERE rule IS NULL)"
    if any(rows.table.duplicates == "drop" for rows in tables):
        usable = _without_duplicates(connection, usable)
    are_taps = any(rows.table.columns.direction for rows in tables)
    outcomes = _write_outcomes(connection, usable, are_taps)
    trips = Trips(_write_trips(connection), _ledger(connection))
    outcomes.unlink()
    return trips


def _mark_stray_dates(connection: Connection, written: list[Path], label: str) -> None:
    """Make the view `records`, in which `rule` says why a row is dropped."""
    records = f"read_parquet([{', '.join(map(file_literal, written))}])"
    day = "time::DATE - DATE '1970-01-01'"
    by_day = f"SELECT {day} AS day, count(*) AS n FROM {records} WHERE rule IS NULL GROUP BY 1"
    if (rows := connection.sql(by_day).df().set_index("day").n.sort_index()).empty:
        raise Unsupported(f"{label} has no record with a personal card id.")
    connection.execute(f"""
        CREATE VIEW records AS SELECT * REPLACE (coalesce(rule, CASE
            WHEN list_contains({stray_days(rows).tolist()}::BIGINT[], {day})
            THEN 'stray date' END) AS rule)
        FROM {records}""")


def _write_outcomes(connection: Connection, usable: str, are_taps: bool) -> Path:
    """Make the view `outcomes`, of what became of each usable row. Returns the file behind it."""
    path = scratch(".parquet")
    plain = f"SELECT {TRIP_COLUMNS}, NULL::VARCHAR AS outcome FROM {usable}"
    connection.execute(f"""
        COPY ({_pair(usable) if are_taps else plain}) TO {literal(path)};
        CREATE VIEW outcomes AS SELECT * REPLACE (coalesce(outcome, CASE
            WHEN exit_time < time THEN 'kept: exit before entry, so no destination'
            WHEN destination IS NULL THEN 'kept: no destination'
            ELSE 'kept: trip' END) AS outcome) FROM {literal(path)}""")
    return path


def _write_trips(connection: Connection) -> Path:
    path = scratch(".parquet")
    connection.execute(f"""
        COPY (SELECT card, time, origin,
                CASE WHEN outcome = 'kept: trip' THEN destination END AS destination,
                CASE WHEN outcome = 'kept: trip' THEN exit_time END AS exit_time
            FROM outcomes WHERE outcome LIKE 'kept:%') TO {literal(path)}""")
    return path


def _ledger(connection: Connection) -> pd.DataFrame:
    ledger = connection.sql("""
        SELECT 'read' AS outcome, count(*) AS rows FROM records
        UNION ALL SELECT 'dropped: ' || rule, count(*)
            FROM records WHERE rule IS NOT NULL GROUP BY 1
        UNION ALL SELECT outcome, count(*) FROM outcomes GROUP BY 1
        UNION ALL SELECT 'dropped: duplicate row',
            (SELECT count(*) FROM records WHERE rule IS NULL) - (SELECT count(*) FROM outcomes)
        """).df()
    ledger = ledger.groupby("outcome", as_index=False).sum()[::-1]
    return ledger[ledger.rows > 0].reset_index(drop=True)


def _write_records(anonymous: bool, rows: Rows, connection: Connection) -> Path:
    needs_card = not (anonymous and rows.table.columns.destination)
    path = scratch(".parquet")
    fingerprint = "fingerprint" if rows.table.duplicates == "drop" else "NULL::UBIGINT"
    connection.execute(f"""
        COPY (SELECT trim(card) AS card, time, station AS origin, direction, exit_time,
                {rows.station("destination")} AS destination, {fingerprint} AS fingerprint,
                CASE WHEN rule[1] = '!' THEN culprit END AS culprit,
                coalesce(rule, CASE WHEN NOT {needs_card} THEN NULL WHEN shared THEN 'shared card'
                    WHEN coalesce(trim(card), '') = '' THEN 'no card' END) AS rule
            FROM {rows.named(rows.timed(connection, exits=True))}) TO {literal(path)}""")
    rows.check(connection, literal(path))
    return path


def _without_duplicates(connection: Connection, usable: str) -> str:
    """Only the few repeated rows go through DISTINCT."""
    register_repeated(connection, usable)
    return f"""(FROM {usable} ANTI JOIN repeated USING (fingerprint)
        UNION ALL SELECT DISTINCT * FROM {usable} SEMI JOIN repeated USING (fingerprint))"""


def _pair(taps: str) -> str:
    """An entry and the card's next tap make a trip if that tap is an exit within the limit."""
    limit = f"INTERVAL {LONGEST_TRIP_HOURS} HOUR"
    return f"""
        SELECT card, time, origin,
            CASE WHEN closed THEN next_station ELSE destination END AS destination,
            CASE WHEN closed THEN next_time ELSE exit_time END AS exit_time,
            CASE WHEN direction = 'out' AND opened THEN 'merged: exit of a trip'
                WHEN direction = 'out' THEN 'dropped: exit with no entry' END AS outcome
        FROM (SELECT *, lead(time) OVER w AS next_time, lead(origin) OVER w AS next_station,
                lead(direction) OVER w = 'out' AND next_time <= time + {limit} AS closed,
                lag(direction) OVER w = 'in' AND time <= lag(time) OVER w + {limit} AS opened
            FROM {taps} WINDOW w AS (PARTITION BY card ORDER BY time, direction, origin))"""
