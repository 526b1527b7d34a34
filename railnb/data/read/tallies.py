"""Rows to cells: a frame of `time, station, direction, count, rows, rule` for each table."""

import re
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from railnb.data.read import spelling
from railnb.data.read.coded import Coded
from railnb.data.read.fingerprints import repeats_in_group
from railnb.data.read.roles import spread_of
from railnb.data.read.rows import DUPLICATE, Rows
from railnb.data.sql import Connection, one_of
from railnb.errors import Ambiguous

BATCH_ROWS = 65_536


def has_exits(rows: Rows) -> bool:
    """Whether each row is also an exit, at another time and station."""
    return (
        bool(rows.table.columns.exit_time and rows.table.columns.destination)
        and not rows.city.network
    )


def count_records(rows: Rows, connection: Connection, slot: int) -> pd.DataFrame:
    """Count taps by slot. Of rows that are equal in every column and name a card, one counts.

    A cell also has its `first` and `last` tap's second, the range of files that its taps are in,
    and for the exits of trips the longest `ride`.
    """
    dropping = rows.table.columns.card and rows.table.duplicates == "drop"
    # Equal rows fall in one cell, so only a cell's own few fingerprints have to be compared.
    repeats = f"if(rule IS NULL, {repeats_in_group(connection)}, 0)" if dropping else "0"
    frames = [_tally(rows, connection, rows.timed(connection), slot, repeats)]
    read = int(frames[0].rows.sum()) // max(len(spread_of(rows.sheets[0], rows.table)), 1)
    unread = rows.unread_lines(read)
    if has_exits(rows):
        exits = f"""(
            SELECT * REPLACE (exit_time AS time, destination AS station, 'out' AS direction),
                date_diff('second', time, exit_time) AS seconds
            FROM {rows.timed(connection, exits=True)}
            WHERE exit_time IS NOT NULL OR rule[1] = '!')"""
        left = _tally(rows, connection, exits, slot, repeats, ride="seconds")
        frames.append(left[left.rule.isna()].assign(rows=0))  # its row is counted with the entry
    return _with_unread(combine(frames), unread)


def _tally(
    rows: Rows, connection: Connection, relation: str, slot: int, repeats: str, ride: str = ""
) -> pd.DataFrame:
    weighed = rows.table.columns.named().keys() & {"count", "entries", "exits"}
    taps = f"(SELECT *, epoch_us(time) // 1000000 AS second FROM {relation})"
    grouped = f"""(
        SELECT second // {60 * slot} * {60 * slot} AS start, station, direction,
            {"count" if weighed else "NULL::VARCHAR"} AS count, rule,
            min(culprit) AS culprit, count(*) AS taps, count(*) - {repeats} AS kept,
            min(second) AS first, max(second) AS last, min(file) AS file, max(file) AS last_file,
            {f"max({ride})" if ride else "NULL::INT"} AS ride
        FROM {taps} GROUP BY 1, 2, 3, 4, 5)"""
    connection.execute(
        f"CREATE OR REPLACE TABLE tally AS FROM {rows.named(_weighed(rows, grouped))}"
    )
    rows.check(connection, "tally")
    cell = """make_timestamp(start * 1000000) AS time, station, direction, file, last_file,
        coalesce(first - start, 0)::SMALLINT AS first, coalesce(last - start, 0)::SMALLINT AS last,
        coalesce(ride, 0)::FLOAT AS ride, kept::INT AS taps"""
    return _fetch(
        connection,
        f"""SELECT {cell}, kept * riders AS count, kept AS rows, rule FROM tally
        UNION ALL SELECT {cell}, (tally.taps - kept) * riders, tally.taps - kept,
            coalesce(rule, '{DUPLICATE}')
        FROM tally WHERE taps > kept""",
    )


def _weighed(rows: Rows, relation: str) -> str:
    """With `riders`: one for each record, unless a column says how many it stands for."""
    columns = rows.table.columns
    counted = rows.table.layout == "boardings" and (
        columns.count or columns.entries or columns.exits
    )
    blank = one_of("count", [*spelling.MISSING, *rows.table.missing])
    return f"""(
        SELECT * REPLACE (coalesce(rule, CASE WHEN wrong THEN '!count' END) AS rule,
            CASE WHEN rule IS NULL AND wrong THEN count ELSE culprit END AS culprit)
        FROM (SELECT *, CASE WHEN {blank} THEN {"NULL" if counted else 1}
                ELSE try_cast(count AS DOUBLE) END::DOUBLE AS riders,
                NOT {blank} AND NOT coalesce(riders BETWEEN 0 AND 1e9, false) AS wrong
            FROM {relation}))"""


def _with_unread(cells: pd.DataFrame, lines: int) -> pd.DataFrame:
    cells.attrs["unread lines"] = lines
    return cells


def read_counts(rows: Rows, connection: Connection) -> pd.DataFrame:
    """Counts as given. `source` tells apart the cells that add up within a station's slot."""
    times, counts, found = _coded_cells(rows, connection)
    distinct = found.distinct()
    connection.register("distinct_cells", distinct.append_column("kind", [range(len(distinct))]))
    # Names are cleaned once for each kind of cell, not once for each cell.
    connection.execute(f"CREATE TABLE kinds AS FROM {rows.named('distinct_cells')}")
    rows.check(connection, "kinds")
    parts = len(rows.table.parts) + (rows.table.layout == "od")
    kinds = _fetch(
        connection,
        f"""SELECT station, direction, rule, file, trim(spelt) AS spelt,
            {parts}::TINYINT AS parts, (time_offset // 60)::SMALLINT AS zone,
            concat_ws('|', trim(spelt), part, time_offset) AS source
        FROM kinds ORDER BY kind""",
    )
    columns = {name: found.for_each_row(column.values) for name, column in kinds.items()}
    columns["time"] = times.for_each_row(pd.Categorical(times.distinct()["time"].to_numpy()))
    texts = counts.distinct()["count"].fill_null("").to_pylist()
    numbers, marked = _numbers(rows, texts, counts.found_in(pd.isna(columns["rule"])))
    if np.array_equal(smaller := numbers.astype(np.float32), numbers, equal_nan=True):
        numbers = smaller  # whoever adds them up does so in double precision
    columns["count"] = counts.for_each_row(numbers)
    columns["rows"] = found.for_each_row(np.ones(len(kinds), np.int8))
    if rows.city.absent == "zero":  # a blank is then zero, but a code for "missing" is not
        columns["unknown"] = counts.for_each_row(marked)
    cells = pd.DataFrame(columns, copy=False)
    by_file = np.bincount(kinds.file - rows.first_file, found.sizes, len(rows.sheets))
    widths = [max(len(spread_of(sheet, rows.table)), 1) for sheet in rows.sheets]
    return _with_unread(cells, rows.unread_lines(int(sum(by_file // widths))))


def _coded_cells(rows: Rows, connection: Connection) -> tuple[Coded, Coded, Coded]:
    """Each cell's time, the text of its count, and its kind: all else that is known of it."""
    kind = ["station", "direction", "part", "time_offset", "rule", "culprit", "file"]
    parts = [["time"], ["count"], kind]
    columns = ", ".join(
        f"{', '.join(part)}, hash({', '.join(part)}) AS {part[0]}_hash" for part in parts
    )
    reader = connection.sql(f"SELECT {columns} FROM {rows.timed(connection)}").to_arrow_reader(
        BATCH_ROWS
    )
    coded = Coded(), Coded(), Coded()
    for batch in chain([reader.schema.empty_table()], map(pa.table, reader)):
        for each, part in zip(coded, parts, strict=True):
            each.add(batch.select(part), batch[f"{part[0]}_hash"].to_numpy())
    return coded


def _numbers(rows: Rows, texts: list[str], used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    absent = {*spelling.MISSING, *map(spelling.fold, rows.table.missing)}
    folded = [spelling.fold(text) for text in texts]
    given = [t for t, use in zip(folded, used, strict=True) if use and t not in absent]
    commas = all(sheet.delimiter == "," for sheet in rows.sheets)
    mark = rows.table.decimal or spelling.decimal_mark(
        (t for t in given if t[0].isdecimal()), commas
    )
    if mark is None:
        example = min(text for text in given if re.fullmatch(r".*[.,]\d{3}", text))
        cause = "is ambiguous: thousands or decimals? Set `decimal:` in a city file"
        question = f"Which is the decimal mark, in numbers such as {example}?"
        raise Ambiguous(str(rows.fail(example, cause)), question, [{"decimal": m} for m in ".,"])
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
    reader = connection.sql(query).to_arrow_reader(BATCH_ROWS)
    return _frame([_encoded(each) for each in chain([reader.schema.empty_table()], reader)])


def _encoded(batch: pa.Table | pa.RecordBatch) -> pa.Table:
    columns = [c.dictionary_encode() if c.type == pa.string() else c for c in batch.columns]
    return pa.table(columns, batch.schema.names)


def _frame(batches: list[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(batches).to_pandas()


def combine(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate without turning categories back into text."""
    if len(frames) == 1:
        return frames[0]
    for name in frames[0].select_dtypes("category"):
        first, *others = (frame[name].cat.categories for frame in frames)
        values = first.append(others).unique().sort_values()
        for frame in frames:
            frame[name] = frame[name].cat.set_categories(values)
    unread = sum(frame.attrs.get("unread lines", 0) for frame in frames)
    return _with_unread(pd.concat(frames, ignore_index=True), unread)
