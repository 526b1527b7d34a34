"""Records that are given twice, found by sorting their fingerprints."""

import numpy as np
import pandas as pd
import pyarrow as pa

from railnb.data.sql import Connection

SORT_ROWS = 40_000_000  # fingerprints that are sorted at a time
BATCH_ROWS = 200_000


def repeated(ordered: np.ndarray) -> np.ndarray:
    """Of sorted fingerprints, those that occur more than once."""
    return np.unique(ordered[1:][ordered[1:] == ordered[:-1]])


def repeats_in_lists(lists: pa.ListArray) -> np.ndarray:
    """For each list, how many of its fingerprints repeat an earlier one. NULL repeats nothing."""
    flat = lists.flatten()
    owner = lists.value_parent_indices().filter(flat.is_valid()).to_numpy()
    keys = flat.drop_null().to_numpy() + owner.view(np.uint64)
    suspects = np.flatnonzero(pd.Index(keys, copy=False).isin(repeated(np.sort(keys))))
    again = suspects[pd.Index(keys[suspects]).duplicated()]
    return np.bincount(owner[again], minlength=len(lists))


def repeats_in_batches(chunks: pa.ChunkedArray) -> pa.Array:
    """The same, for so few lists at a time that the memory stays small."""
    found = []
    for lists in chunks.chunks:
        step = max(len(lists) * BATCH_ROWS // (len(lists.values) + 1), 1)
        found += [repeats_in_lists(lists[at : at + step]) for at in range(0, len(lists), step)]
    return pa.array(np.concatenate(found))


def repeats_in_group(connection: Connection) -> str:
    """SQL for the number of a group's rows that repeat another. `list_unique` is far slower."""
    types = ["UBIGINT[]"], "BIGINT"
    connection.create_function("repeats", repeats_in_batches, *types, type="arrow")  # type: ignore[call-overload]
    return "repeats(list(fingerprint))"


def without_duplicates(connection: Connection, relation: str, fingerprints: str, rows: int) -> str:
    """Only the few repeated rows go through DISTINCT. `fingerprints` has those of all its rows."""
    parts, found = rows // SORT_ROWS + 1, []
    for part in range(parts):
        query = f"FROM {fingerprints} WHERE fingerprint % {parts} = {part}"
        ordered = np.require(connection.sql(query).fetchnumpy()["fingerprint"], np.uint64, "W")
        ordered.sort()  # in place, as a part is large
        found.append(repeated(ordered))
    if not any(map(len, found)):
        return relation
    connection.register("repeated", pa.table({"fingerprint": np.concatenate(found)}))
    return f"""(FROM {relation} ANTI JOIN repeated USING (fingerprint)
        UNION ALL SELECT DISTINCT * FROM {relation} SEMI JOIN repeated USING (fingerprint))"""
