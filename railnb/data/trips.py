"""The trips table, kept in a Parquet file and queried out of core."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from railnb.data.calendar import Calendar
from railnb.data.sql import Connection, file_literal, interruptible, literal
from railnb.resources import scratch

LONGEST_TRIP_HOURS = 4
TRIP_COLUMNS = "card, time, origin, destination, exit_time"


@dataclass(frozen=True)
class Trips:
    """`card, time, origin, destination, exit_time`. The last two may be NULL."""

    path: Path
    ledger: pd.DataFrame = field(default_factory=pd.DataFrame)
    calendar: Calendar = field(default_factory=Calendar)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Trips:
        kinds = dict.fromkeys(TRIP_COLUMNS.split(", "), "string")
        kinds |= dict.fromkeys(("time", "exit_time"), "datetime64[us]")
        path = scratch(".parquet")
        frame.reindex(columns=list(kinds)).astype(kinds).to_parquet(path)
        return cls(path)

    def read[Result](self, work: Callable[[Connection], Result]) -> Result:
        """Do the work on a connection that has the view `trips`."""
        view = f"""CREATE VIEW trips AS SELECT {TRIP_COLUMNS}
            FROM read_parquet({file_literal(self.path)}) WHERE time IS NOT NULL"""
        return interruptible(lambda connection: work(connection.execute(view)))

    def query(self, sql: str, **parameters: object) -> pd.DataFrame:
        return self.read(lambda connection: connection.execute(sql, parameters).df())

    def known_at(self, time: pd.Timestamp) -> Trips:
        """The trips begun before this time. Those still under way have no destination."""
        path, now = scratch(".parquet"), f"TIMESTAMP {literal(time)}"
        copy = f"""COPY (SELECT * REPLACE (
                if(exit_time >= {now}, NULL, destination) AS destination,
                if(exit_time >= {now}, NULL, exit_time) AS exit_time)
            FROM trips WHERE time < {now}) TO {literal(path)}"""
        self.read(lambda connection: connection.execute(copy).fetchall())
        return Trips(path, calendar=self.calendar)
