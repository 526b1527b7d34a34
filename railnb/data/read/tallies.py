"""Rows to cells: a frame of `time, station, direction, count, rows, rule` for each table."""

import numpy as np
import pandas as pd
import pyarrow as pa

from railnb.data.read import spelling
from railnb.data.read.roles import Rows
from railnb.data.sql import Connection

DUPLICATE = "duplicate row"
SORT_ROWS = 40_000_000  # fingerprints that are sorted at a time
RECORD_SLOT = 15  # minutes, where none is asked for


def count_records(rows: Rows, connection: Connection, slot: int | None) -> pd.DataFrame:
    """Count taps by slot. Of rows that are equal in every column and name a card, one counts."""
    slot = slot or RECORD_SLOT
    frames = [_tally(rows, connection, rows.timed(connection), slot)]
    if rows.table.columns.exit_time and rows.table.columns.destination and not rows.city.network:
        exits = f"""(
            SELECT * REPLACE (exit_time AS time, destination AS station, 'out' AS direction)
            FROM {rows.timed(connection, exits=True)}
            WHERE exit_time IS NOT NULL OR rule[1] = '!')"""
        left = _tally(rows, connection, exits, slot)
        frames.append(left[left.rule.isna()].assign(rows=0))  # its row is counted with the entry
    return combine(frames)


def _tally(rows: Rows, connection: Connection, relation: str, slot: int) -> pd.DataFrame:
    length = slot * 60_000_000
    taps = f"""(SELECT make_timestamp(epoch_us(time) // {length} * {length}) AS time, station,
        direction, rule, culprit, fingerprint FROM {relation})"""
    extra = "NULL::BIGINT"
    if rows.table.columns.card and rows.table.duplicates == "drop":
        connection.execute(f"CREATE OR REPLACE TABLE taps AS FROM {taps}")
        register_repeated(connection, "taps")
        taps = "taps LEFT JOIN repeated USING (fingerprint)"
        extra = "count(repeated.fingerprint) - count(DISTINCT repeated.fingerprint)"
    grouped = f"""(
        SELECT time, station, direction, rule, min(culprit) AS culprit, count(*) AS taps,
            count(*) - coalesce({extra}, 0) AS kept
        FROM {taps} GROUP BY 1, 2, 3, 4)"""
    connection.execute(f"CREATE OR REPLACE TABLE tally AS FROM {rows.named(grouped)}")
    rows.check(connection, "tally")
    return _fetch(
        connection,
        f"""SELECT time, station, direction, kept::DOUBLE AS count, kept AS rows, rule FROM tally
        UNION ALL SELECT time, station, direction, taps - kept, taps - kept, '{DUPLICATE}'
        FROM tally WHERE taps > kept""",
    )


def register_repeated(connection: Connection, relation: str) -> None:
    """Make the table `repeated`: the fingerprints that occur more than once in `relation`."""
    parts = connection.sql(f"SELECT count(*) FROM {relation}").fetchall()[0][0] // SORT_ROWS + 1
    found = []
    for part in range(parts):
        query = f"SELECT fingerprint FROM {relation} WHERE fingerprint % {parts} = {part}"
        ordered = np.require(connection.sql(query).fetchnumpy()["fingerprint"], np.uint64, "W")
        ordered.sort()
        found.append(np.unique(ordered[1:][ordered[1:] == ordered[:-1]]))
    connection.register("repeated", pa.table({"fingerprint": np.concatenate(found)}))


def read_counts(rows: Rows, connection: Connection) -> pd.DataFrame:
    """Counts as given. `source` tells apart the cells that add up within a station's slot."""
    connection.execute(f"""
        CREATE TABLE cells AS
        SELECT time, count, station, direction, part, time_offset, rule, culprit,
            hash(station, direction, part, time_offset, rule) AS kind
        FROM {rows.timed(connection)}""")
    # Names are cleaned once for each kind of cell, not once for each cell.
    distinct = """(SELECT kind, any_value(COLUMNS('^(station|direction|part|time_offset|rule)$')),
        min(culprit) AS culprit FROM cells GROUP BY kind)"""
    connection.execute(f"CREATE TABLE kinds AS FROM {rows.named(distinct)}")
    rows.check(connection, "kinds")
    source = "hash(trim(spelt), part, time_offset) AS source"
    kinds = _fetch(connection, f"SELECT kind, station, direction, rule, {source} FROM kinds")
    cells = _fetch(connection, "SELECT time, count, kind FROM cells")
    connection.execute("DROP TABLE cells")
    position = pd.Index(kinds.pop("kind")).get_indexer(cells.pop("kind"))
    for name, column in kinds.items():
        cells[name] = column.array.take(position)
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


def twin_spellings(cells: pd.DataFrame) -> dict[str, str]:
    """Names that differ only in case, spacing or Unicode form, mapped to the commonest of them."""
    first: dict[str, str] = {}
    twins = {
        name: first.setdefault(spelling.fold(name), name)
        for name in cells.station.value_counts().index
    }
    return {name: usual for name, usual in twins.items() if name != usual}


def combine(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate without turning categories back into text."""
    if len(frames) == 1:
        return frames[0]
    for name in frames[0].select_dtypes("category"):
        values = sorted({value for frame in frames for value in frame[name].cat.categories})
        for frame in frames:
            frame[name] = frame[name].cat.set_categories(pd.Index(values, dtype="str"))
    return pd.concat(frames, ignore_index=True)
