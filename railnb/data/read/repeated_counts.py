"""Counts that are given twice, as by overlapping files, and counts that truly add up."""

import numpy as np
import pandas as pd

from railnb.data.read.spelling import fold
from railnb.errors import InputError

VERSION = ["spelt", "zone", "parts"]  # how a file writes a station's counts


class Clash(InputError):
    """One station has two different counts for one slot."""


def repeated_counts(
    cells: pd.DataFrame, place: np.ndarray, kept: np.ndarray, zone: str | None, label: str
) -> np.ndarray:
    """Mark the cells that repeat another at their `place`, which is a series and a slot."""
    repeated, filled = np.zeros(len(cells), bool), np.zeros(place.max() + 1, bool)
    filled[place[kept]] = True
    if np.count_nonzero(filled) == np.count_nonzero(kept):
        return repeated
    rows = np.flatnonzero(kept)
    rows = rows[np.bincount(place[rows])[place[rows]] > 1]
    shared = cells.iloc[rows].assign(place=place[rows]).astype({"time": "M8[us]", "count": float})
    if zone:  # the hour that clocks repeat is there twice by right
        twice = shared.time.dt.tz_localize(
            zone, ambiguous="NaT", nonexistent="shift_forward"
        ).isna()
        again = (
            shared[twice].groupby(["place", "source"], observed=True).file.transform("min")
            < shared.file[twice]
        )
        known = shared[twice].duplicated(["place", "source", "count"])
        repeated[again.index[again & known]] = True
        shared = shared[~twice]
    left = shared.drop_duplicates(["place", "source", "file", "count"])
    left = left.assign(version=left.groupby(VERSION, observed=True).ngroup())
    for by in ("file", "version"):
        left = left.drop(_copies(left, by, label))
    left = left.drop_duplicates(["place", "source", "count"])
    if (clash := left.duplicated(["place", "source"], keep=False)).any():
        cell = left[clash].iloc[0]
        both = left[(left.place == cell.place) & (left.source == cell.source)]
        raise _clash(label, cell, *both["count"][:2])
    repeated[shared.index.difference(left.index)] = True
    return repeated


def _copies(cells: pd.DataFrame, by: str, label: str) -> list[int]:
    """Where a station is written in several ways: the cells that copy another file or version.

    Two entrances under one alias differ, and add up. A copy agrees in every slot that it shares.
    """
    cells = cells[cells.groupby("station", observed=True).version.transform("nunique") > 1]
    sums = cells.groupby(["place", by], as_index=False).agg(
        {"count": "sum"}
        | dict.fromkeys(["station", "direction", "time", "spelt", "parts"], "first")
    )
    pairs = sums.merge(sums, on="place", suffixes=("", "_2")).query(f"{by} < {by}_2")
    copied = []
    for (_, _, later), both in pairs.groupby(["station", by, f"{by}_2"], observed=True):
        differ, first = both["count"] != both.count_2, both.iloc[0]
        twins = fold(first.spelt) == fold(first.spelt_2) and first.parts == first.parts_2 == 0
        busy = both["count"] >= 10  # small counts agree by chance
        if not differ.any() and (by == "file" or len(both) >= 3):
            copied += list(cells.index[(cells[by] == later) & cells.place.isin(both.place)])
        elif by == "file" and (twins or (busy.sum() >= 3 and differ[busy].mean() <= 0.5)):
            cell = both[differ].iloc[0]
            raise _clash(label, cell, cell["count"], cell.count_2)
    return list(set(copied))


def _clash(label: str, cell: pd.Series, one: float, other: float) -> Clash:
    return Clash(
        f"{label}: station '{cell.station}' ({cell.direction}) has two different counts, "
        f"{one:.10g} and {other:.10g}, for {cell.time:%Y-%m-%d %H:%M}. Remove one. If rows add up "
        "(gates, lines), name their column in `parts:`; if clocks went back, set `timezone:`."
    )
