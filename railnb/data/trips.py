"""The trips table, kept in a Parquet file and queried out of core."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from railnb.data.assemble import stray_days
from railnb.data.cells import register_repeated
from railnb.data.rows import Rows
from railnb.data.sql import Connection, connect, file_literal, interruptible, literal
from railnb.errors import Unsupported
from railnb.resources import scratch

LONGEST_TRIP_HOURS = 4
_COLUMNS = "card, time, origin, destination, exit_time"


@dataclass(frozen=True)
class Trips:
    """`card, time, origin, destination, exit_time`. The last two may be NULL."""

    path: Path
    ledger: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Trips":
        kinds = dict.fromkeys(_COLUMNS.split(", "), "string")
        kinds |= dict.fromkeys(("time", "exit_time"), "datetime64[us]")
        path = scratch(".parquet")
        frame.reindex(columns=list(kinds)).astype(kinds).to_parquet(path)
        return cls(path)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection with the view `trips`."""
        with connect() as connection:
            yield connection.execute(
                f"CREATE VIEW trips AS FROM read_parquet({file_literal(self.path)})"
            )

    def query(self, sql: str, **parameters: object) -> pd.DataFrame:
        with self.connect() as connection:
            return connection.execute(sql, parameters).df()


def read_trips(tables: list[Rows]) -> Trips:
    """Card records as trips, with a ledger that accounts for every row."""
    written = [rows.read(_write_records) for rows in tables]
    try:
        return interruptible(partial(_sort_out, tables, written))
    finally:
        for temporary in written:
            temporary.unlink()


def _sort_out(tables: list[Rows], written: list[Path], connection: Connection) -> Trips:
    records = f"read_parquet([{', '.join(map(file_literal, written))}])"
    path, paired = scratch(".parquet"), any(rows.table.layout == "taps" for rows in tables)
    day = "time::DATE - DATE '1970-01-01'"
    by_day = (
        f"SELECT {day} AS day, count(*) AS n FROM {records} WHERE rule IS NULL GROUP BY 1 "
        "ORDER BY 1"
    )
    if (rows := connection.sql(by_day).df().set_index("day").n).empty:
        raise Unsupported(f"{tables[0].label} has no record with a personal card id.")
    connection.execute(f"""
        CREATE VIEW records AS SELECT * REPLACE (coalesce(rule, CASE
            WHEN list_contains({stray_days(rows).tolist()}::BIGINT[], {day})
            THEN 'stray date' END) AS rule)
        FROM {records}""")
    usable = "(FROM records WHERE rule IS NULL)"
    if any(rows.table.duplicates == "drop" for rows in tables):
        usable = _without_duplicates(connection, usable)
    sorted_out = scratch(".parquet")
    rules = (
        _pair(usable) if paired else f"SELECT {_COLUMNS}, NULL::VARCHAR AS outcome FROM {usable}"
    )
    connection.execute(f"COPY ({rules}) TO {literal(sorted_out)}")
    connection.execute(f"""
        CREATE VIEW sorted AS SELECT * REPLACE (coalesce(outcome, CASE
            WHEN exit_time < time THEN 'kept: exit before entry, so no destination'
            WHEN destination IS NULL THEN 'kept: no destination'
            ELSE 'kept: trip' END) AS outcome) FROM {literal(sorted_out)};
        COPY (SELECT card, time, origin,
                CASE WHEN outcome = 'kept: trip' THEN destination END AS destination,
                CASE WHEN outcome = 'kept: trip' THEN exit_time END AS exit_time
            FROM sorted WHERE outcome LIKE 'kept:%') TO {literal(path)}""")
    ledger = connection.sql("""
        SELECT 'read' AS outcome, count(*) AS rows FROM records
        UNION ALL SELECT 'dropped: ' || rule, count(*)
            FROM records WHERE rule IS NOT NULL GROUP BY 1
        UNION ALL SELECT outcome, count(*) FROM sorted GROUP BY 1
        UNION ALL SELECT 'dropped: duplicate row',
            (SELECT count(*) FROM records WHERE rule IS NULL) - (SELECT count(*) FROM sorted)
        ORDER BY 1 DESC""").df()
    sorted_out.unlink()
    return Trips(path, ledger[ledger.rows > 0].reset_index(drop=True))


def _write_records(rows: Rows, connection: Connection) -> Path:
    path = scratch(".parquet")
    fingerprint = "fingerprint" if rows.table.duplicates == "drop" else "NULL::UBIGINT"
    connection.execute(f"""
        COPY (SELECT trim(card) AS card, time, station AS origin, direction, exit_time,
                {rows.station("destination")} AS destination, {fingerprint} AS fingerprint,
                CASE WHEN rule[1] = '!' THEN culprit END AS culprit,
                coalesce(rule, CASE WHEN shared THEN 'shared card'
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
