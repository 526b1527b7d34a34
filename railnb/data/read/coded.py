"""Millions of rows of few kinds, kept as a number for each row and a table of the kinds."""

import numpy as np
import pandas as pd
import pyarrow as pa


class Coded:
    """Rows are added batch by batch, and are told apart by their hashes."""

    def __init__(self) -> None:
        self._seen = pd.Index([], "uint64")
        self._kinds: list[pa.Table] = []
        self._codes: list[np.ndarray] = []
        self.sizes = np.zeros(0, int)  # how many rows each kind has

    def add(self, rows: pa.Table, hashes: np.ndarray) -> None:
        codes = self._seen.get_indexer(hashes)
        unseen = np.flatnonzero(codes < 0)
        first = unseen[~pd.Index(hashes[unseen]).duplicated()]
        self._kinds.append(rows.take(first))
        if len(first):
            self._seen = self._seen.append(pd.Index(hashes[first]))
            codes[unseen] = self._seen.get_indexer(hashes[unseen])
        self._codes.append(codes.astype(np.min_scalar_type(len(self._seen))))
        self.sizes = np.pad(self.sizes, (0, len(first))) + np.bincount(codes, None, len(self._seen))

    def distinct(self) -> pa.Table:
        return pa.concat_tables(self._kinds)

    def codes(self) -> np.ndarray:
        """Each row's position in `distinct`."""
        return np.concatenate(self._codes)
