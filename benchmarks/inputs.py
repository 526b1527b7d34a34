"""Large simulated inputs, written to a temporary folder."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from railnb.data.cityfile import CityFile
from railnb.data.simulate import station_counts

HOURS = {"start": "05:30", "end": "23:30"}
TAPS = """\
format: 1
name: taps
service: {start: "05:30", end: "23:30"}
tables:
  - files: "*.csv"
    layout: taps
    columns: {time: time, station: stationID, direction: status, card: userID}
    directions: {in: 1, out: 0}
"""


def write_taps(folder: str, rows: str, days: str) -> None:
    """A file a day in the layout of Hangzhou's records, at 80 stations, and its city file."""
    Path(folder).mkdir()
    each = int(rows) // int(days) // 2
    for day in pd.date_range("2019-01-01", periods=int(days)):
        duckdb.sql(f"""
            COPY (SELECT TIMESTAMP '{day}' + to_seconds(19800 + i * 62000 // {each} + 1500 * (1 - status)) AS time,
                    'ABC'[stationID % 3 + 1] AS lineID, stationID, stationID * 40 + i % 40 AS deviceID, status,
                    'B' || md5((hash(i, {day.day}) % {2 * each})::VARCHAR) AS userID, i % 3 AS payType
                FROM (SELECT i, status, (hash(i, status, {day.day}) % 80)::INT AS stationID
                    FROM range({each}) a(i), range(2) b(status)) ORDER BY time)
            TO '{folder}/record_{day.date()}.csv'""")
    (Path(folder) / "city.yml").write_text(TAPS)


def write_counts(path: str, stations: str, days: str, slot: str = "15min") -> None:
    """Entries by slot, in the standard columns."""
    table = {"files": path, "layout": "counts", "columns": {"time": "time", "count": "count"}}
    city = CityFile(format=1, name="large", slot=slot, service=HOURS, tables=[table])
    rng = np.random.default_rng(7)
    daily = {f"S{i}": riders for i, riders in enumerate(rng.gamma(1.5, 9000, int(stations)) + 200)}
    dates = pd.date_range(end="2023-12-31", periods=int(days))
    duckdb.from_df(station_counts(rng, city, dates, daily, ["in"])).write_csv(path)
