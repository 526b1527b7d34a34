"""Rows to cells: a frame of `time, station, direction, count, rows, rule` for each table."""

import numpy as np
import pandas as pd
import pyarrow as pa

from railnb.data import spelling
from railnb.data.rows import Rows
from railnb.data.sql import Connection

DUPLICATE = "duplicate row"
RECORD_SLOT = 15  # minutes, where none is asked for


def count_records(rows: Rows, connection: Connection, slot: int | None) -> pd.DataFrame:
    """Count taps by slot. Of rows that are equal in every column and name a card, one counts."""
    slot = slot or RECORD_SLOT
    frames = [_tally(rows, connection, rows.timed(connection), slot)]
    if rows.table.columns.exit_time and rows.table.columns.destination and not rows.city.network:
        exits = f"""(
            SELECT * REPLACE (exit_time AS time, destination AS station, 'out' AS direction)
            FROM {rows.timed(connection, exits=True)} WHERE exit_time IS NOT NULL OR rule[1] = '!')"""
        left = _tally(rows, connection, exits, slot)
        frames.append(left[left.rule.isna()].assign(rows=0))  # its row is counted with the entry
    return combine(frames)


def _tally(rows: Rows, connection: Connection, relation: str, slot: int) -> pd.DataFrame:
    distinct = "count(*)"
    if rows.table.columns.card and rows.table.duplicates == "drop":
        distinct = "count(*) - count(card) + count(DISTINCT CASE WHEN card IS NOT NULL THEN fingerprint END)"
    grouped = f"""(
        SELECT make_timestamp(epoch_us(time) // {slot * 60_000_000} * {slot * 60_000_000}) AS time,
            station, direction, rule, min(culprit) AS culprit, count(*) AS taps, {distinct} AS kept
        FROM {relation} GROUP BY 1, 2, 3, 4)"""
    connection.execute(f"CREATE OR REPLACE TABLE tally AS FROM {rows.named(grouped)}")
    rows.check(connection, "tally")
    return _fetch(
        connection,
        f"""SELECT time, station, direction, kept::DOUBLE AS count, kept AS rows, rule FROM tally
        UNION ALL SELECT time, station, direction, taps - kept, taps - kept, '{DUPLICATE}'
        FROM tally WHERE taps > kept""",
    )


def read_counts(rows: Rows, connection: Connection) -> pd.DataFrame:
    """Counts as given. `source` tells apart the cells that add up within a station's slot."""
    connection.execute(f"""
        CREATE TABLE cells AS SELECT time, station, direction, count, rule,
            CASE WHEN rule[1] = '!' THEN culprit END AS culprit,
            hash(trim(spelt), part, time_offset) AS source
        FROM {rows.named(rows.timed(connection))}""")
    rows.check(connection, "cells")
    cells = _fetch(connection, "SELECT * EXCLUDE (culprit) FROM cells")
    texts, codes = list(cells["count"].cat.categories), cells["count"].cat.codes.to_numpy()
    used = np.bincount(codes[cells.rule.isna().to_numpy()] + 1, minlength=len(texts) + 1)[1:] > 0
    numbers, marked = _numbers(rows, texts, used)
    cells["count"], cells["rows"] = np.r_[numbers, np.nan][codes], np.int8(1)
    if rows.city.absent == "zero":  # a blank is then zero, but a code for "missing" is not
        cells["unknown"] = np.r_[marked, False][codes]
    return cells


def _numbers(rows: Rows, texts: list[str], used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    absent = {*spelling.MISSING, *map(spelling.fold, rows.table.missing)}
    folded = [spelling.fold(text) for text in texts]
    given = [t for t, use in zip(folded, used, strict=True) if use and t not in absent]
    mark = rows.table.decimal or spelling.decimal_mark(t for t in given if t[0].isdecimal())
    if mark is None:
        example = min(text for text in given if "." in text or "," in text)
        raise rows.fail(
            example, "is ambiguous: thousands or decimals? Set `decimal:` in a city file"
        )
    numbers = np.array(
        [None if t in absent else spelling.parse_number(t, mark) for t in folded], float
    )
    for i in np.flatnonzero(used & ~(numbers >= 0)):
        if folded[i] not in absent:
            cause = "a negative count" if numbers[i] < 0 else "not a number"
            raise rows.fail(
                texts[i], f"is {cause}. If it stands for no data, list it in `missing:`"
            )
    return numbers, np.array([text in absent and text not in ("", "-") for text in folded], bool)


def _fetch(connection: Connection, query: str) -> pd.DataFrame:
    """A query's result with its text as categories, encoded batch by batch to save memory."""
    reader = connection.sql(query).to_arrow_reader(1_000_000)
    batches = [
        pa.table(
            [c.dictionary_encode() if c.type == pa.string() else c for c in b.columns],
            b.schema.names,
        )
        for b in reader
    ]
    if not batches:
        return reader.schema.empty_table().to_pandas(strings_to_categorical=True)
    return pa.concat_tables(batches).to_pandas()


def combine(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate without turning categories back into text."""
    if len(frames) == 1:
        return frames[0]
    for name in frames[0].select_dtypes("category"):
        values = sorted({value for frame in frames for value in frame[name].cat.categories})
        for frame in frames:
            frame[name] = frame[name].cat.set_categories(pd.Index(values, dtype="str"))
    return pd.concat(frames, ignore_index=True)
