"""Millions of rows of few kinds, kept as a number for each row and a table of the kinds."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa


class Coded:
    """Rows are added batch by batch, and are told apart by their hashes."""

    def __init__(self) -> None:
        self._seen = pd.Index([], "uint64")
        self._kinds: list[pa.Table] = []
        self._codes: list[np.ndarray] = []
        self._spread: dict[tuple[np.dtype, bytes], np.ndarray] = {}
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

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's position in `distinct`, once all rows are in."""
        batches, self._codes = self._codes, []
        return np.concatenate(batches)

    def found_in(self, rows: np.ndarray) -> np.ndarray:
        """Which kinds occur among the marked rows."""
        left_out = np.bincount(self.codes[~rows], minlength=len(self.sizes))
        return np.asarray(self.sizes > left_out)

    def for_each_row(self, values: np.ndarray | pd.Categorical) -> np.ndarray | pd.Categorical:
        """Each kind's value, for each row. Constant or repeated columns take no memory."""
        if isinstance(values, pd.Categorical):
            codes = self.for_each_row(values.codes)
            return pd.Categorical.from_codes(codes, dtype=values.dtype, validate=False)
        if len(values) and (values == values[0]).all():
            return np.broadcast_to(values[0], self.codes.shape)
        if (key := (values.dtype, values.tobytes())) not in self._spread:
            self._spread[key] = values[self.codes]
        return self._spread[key]
