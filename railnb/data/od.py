"""The table of trips by origin and destination."""

import pandas as pd

from railnb.data.city import City, check_city
from railnb.data.read.pairing import read_trips
from railnb.errors import Unsupported

BY_PAIR = """
WITH timed AS (
    SELECT *, epoch(time)::BIGINT // 60 - $start AS minute, minute % 1440 // $slot AS slot
    FROM trips
    WHERE destination IS NOT NULL AND ($all_stations OR origin IN (SELECT unnest($stations))))
SELECT make_timestamp((minute // 1440 * 1440 + slot * $slot + $shown) * 60000000) AS time,
    origin, destination, count(*) AS count
FROM timed WHERE slot < $slots AND minute // 1440 BETWEEN $first_day AND $last_day
GROUP BY ALL ORDER BY ALL
"""


def od_table(city: City) -> pd.DataFrame:
    """Count the trips between each two stations, in the slot in which they began.

    Parameters
    ----------
    city : City
        With trips, or with taps that name a card. Its days, slots and stations (as origins) apply.

    Returns
    -------
    DataFrame
        `time, origin, destination, count`, with no row for a pair that nobody travelled.

    Examples
    --------
    >>> trip = {"time": "2024-03-04 08:05", "origin": "A", "destination": "B"}
    >>> railnb.od_table(railnb.load(pd.DataFrame([trip, trip]))).to_numpy().tolist()
    [[Timestamp('2024-03-04 08:00:00'), 'A', 'B', 2]]
    """
    check_city(city)
    tables = [r for r in city.records if r.table.columns.destination or r.table.columns.card]
    if not tables:
        raise Unsupported(
            f"An OD table needs trips, or taps with card ids. {city.name} has neither."
        )
    counts, spec = city.counts, tables[0].city
    own = spec.counts_records  # otherwise its counts are of other days and stations than its trips
    first, last = counts.days[[0, -1]].to_numpy().astype("M8[D]").astype(int).tolist()
    table = read_trips(tables, anonymous=True, ids=False).query(
        BY_PAIR,
        start=counts.day_start,
        shown=counts.start,
        slot=counts.slot,
        slots=counts.per_day,
        first_day=first if own else 0,
        last_day=last if own else 10**6,
        all_stations=not own or spec.network,
        stations=list(counts.series.station.unique()),
    )
    if table.empty:
        raise Unsupported(f"No trip in {city.name} has a destination.")
    return table
