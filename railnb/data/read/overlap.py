"""Files of records that overlap in time, such as one week's export and the next.

Rows need not be equal to be one tap: a row number, a spelling or the order of the columns may
differ. So two files are compared on who tapped, when and where, over the time that both cover.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from railnb.data.read.rows import DUPLICATE, ROW_KEY, Rows
from railnb.data.sql import Connection, file_literal, interruptible, literal
from railnb.errors import InputError
from railnb.resources import scratch

TELLING_TAPS = 5


def without_copies(tables: list[Rows], cells: pd.DataFrame, slot: int) -> list[Rows] | None:
    """The tables, set to drop the rows that another file holds too. None if there are none."""
    judged = [rows for rows in tables if rows.table.duplicates == "drop"]
    if sum(len(rows.sheets) for rows in judged) < 2:
        return None
    taps = cells[(cells.rule.isna() | (cells.rule == DUPLICATE)) & (cells.rows > 0)]
    files = taps.groupby(["time", "station", "direction"], observed=True).agg(
        {"file": "min", "last_file": "max"}
    )
    times = files.index[files.file < files.last_file].get_level_values("time")
    if times.empty:
        return None
    span = (times.min(), times.max() + pd.Timedelta(minutes=slot))
    written = [rows.read(partial(_write_taps, span)) for rows in judged]
    labels = [sheet.label for rows in tables for sheet in rows.sheets]
    copies = interruptible(partial(_find_copies, written, labels))
    for path in written:
        path.unlink()
    return [replace(rows, copies=copies, spool=None) for rows in tables] if copies else None


def _write_taps(
    span: tuple[pd.Timestamp, pd.Timestamp], rows: Rows, connection: Connection
) -> Path:
    path = scratch(".parquet")
    keyed = f"(SELECT *, {ROW_KEY} AS row_key FROM {rows.timed(connection)})"
    connection.execute(f"""
        COPY (SELECT file, row_key, time, station, direction, ltrim(trim(card), '0') AS card
            FROM {rows.named(keyed)}
            WHERE rule IS NULL AND time >= {literal(span[0])} AND time < {literal(span[1])}
        ) TO {literal(path)}""")
    return path


def _view_records(written: list[Path], connection: Connection) -> None:
    """The taps, by what every file tells of them. One may lack the seconds, or the cards."""
    files = f"read_parquet([{', '.join(map(file_literal, written))}])"
    told = connection.sql(f"""
        SELECT bool_or(second(time) > 0) AS seconds, count(card) > 0 AS cards
        FROM {files} GROUP BY file HAVING count(*) >= {TELLING_TAPS}""").df()
    time = "time" if told.seconds.all() else "date_trunc('minute', time)"
    card = "card" if told.cards.all() else "NULL"
    connection.execute(f"""
        CREATE VIEW records AS SELECT file, row_key, {time} AS time, station,
            {card} IS NOT NULL AS carded, hash({card}, {time}, station, direction) AS tap
        FROM {files}""")


def _find_copies(written: list[Path], labels: list[str], connection: Connection) -> Path | None:
    _view_records(written, connection)
    connection.execute("""
        -- How often each file has each tap, and the file before it that has the same one.
        CREATE TABLE taps AS
        SELECT *, lag(file) OVER w AS earlier, n = lag(n) OVER w OR carded AS same
        FROM (SELECT file, tap, any_value(COLUMNS('^(time|station|carded)$')), count(*) AS n
            FROM records GROUP BY 1, 2)
        WINDOW w AS (PARTITION BY tap ORDER BY file)""")
    pairs = connection.sql(_AGREEMENT).df()
    # With cards, a tap in both files is one tap. Without, only whole agreement shows a copy.
    mostly = pairs.shared >= 0.5 * pairs.fewer
    whole = pairs.same >= pairs.more
    copied = pairs[(pairs.carded & mostly) | whole]
    doubtful = pairs[
        ~pairs.carded & ~whole & (pairs.same >= (0.5 * pairs.fewer).clip(TELLING_TAPS))
    ]
    if len(doubtful):
        pair = doubtful.iloc[0]
        raise InputError(
            f"{labels[pair.earlier]} and {labels[pair.file]} share most of their records from "
            f"{pair.since} to {pair.until}, but not all, and no card id tells copies from new "
            "riders. Cut one file so that they do not overlap. If no row is a copy, set "
            "`duplicates: keep`."
        )
    if copied.empty:
        return None
    connection.register("copied", copied[["earlier", "file"]])
    connection.execute(f"""
        COPY (WITH involved AS (
                SELECT tap, unnest([earlier, file]) AS file
                FROM taps SEMI JOIN copied USING (earlier, file)
            ), surplus AS (  -- the file that has a tap most often keeps it
                FROM taps SEMI JOIN involved USING (tap, file)
                QUALIFY row_number() OVER (PARTITION BY tap ORDER BY n DESC, file) > 1)
            SELECT DISTINCT row_key FROM records SEMI JOIN surplus USING (tap, file)
        ) TO {literal(path := scratch(".parquet"))}""")
    return path


# For two files with a tap in common: how many each has, and both have, at the stations and in the
# time that they share. A moment at the edge may be cut in two, so it counts only if it is all.
_AGREEMENT = """
WITH spans AS (SELECT file, min(time) AS since, max(time) AS until FROM taps GROUP BY 1),
pairs AS (
    SELECT earlier, taps.file, bool_and(carded) AS carded, list(DISTINCT station) AS stations,
        greatest(any_value(a.since), any_value(b.since)) AS since,
        least(any_value(a.until), any_value(b.until)) AS until,
        count(DISTINCT time) > 2 AS long
    FROM taps JOIN spans a ON a.file = earlier JOIN spans b ON b.file = taps.file GROUP BY 1, 2
), sides AS (SELECT *, unnest([earlier, file]) AS side FROM pairs),
counted AS (
    SELECT p.earlier, p.file, p.carded, since, until, count(*) AS taps,
        count(*) FILTER (t.earlier = p.earlier AND t.file = p.file) AS shared,
        count(*) FILTER (t.earlier = p.earlier AND t.file = p.file AND same) AS same
    FROM sides p JOIN taps t ON t.file = side AND time BETWEEN since AND until
    WHERE NOT long OR (time NOT IN (since, until) AND list_contains(stations, station))
    GROUP BY p.earlier, p.file, p.carded, since, until, side)
SELECT earlier, file, carded, since, until, min(taps) AS fewer, max(taps) AS more,
    max(shared) AS shared, max(same) AS same
FROM counted GROUP BY ALL ORDER BY 1, 2
"""
