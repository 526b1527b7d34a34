"""One station under several spellings."""

from itertools import combinations
from unicodedata import normalize

import numpy as np
import pandas as pd

from railnb.data.read.spelling import fold, loosely


def twin_spellings(cells: pd.DataFrame, aliases: dict[str, str]) -> dict[str, str]:
    """Each other spelling of a station, mapped to its commonest one or to its alias.

    Letter case, spacing, Unicode form and invisible marks never tell stations apart. Accents, and
    zeros that a spreadsheet drops, do so only for names that are in use side by side.
    """
    used = cells.station.value_counts()
    first = {fold(name): new for old, new in aliases.items() for name in (old, new)}
    usual = {n: first.setdefault(fold(n), normalize("NFC", n)) for n in used.index[used > 0]}
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(usual.values()):
        alike.setdefault(loosely(name), []).append(name)
    for names in (names for names in alike.values() if len(names) > 1):
        places = [_days_and_files(cells, [n for n in usual if usual[n] == name]) for name in names]
        if not any(_side_by_side(*pair) for pair in combinations(places, 2)):
            usual = {name: names[0] if to in names else to for name, to in usual.items()}
    targets = set(aliases.values())
    return {name: to for name, to in usual.items() if name != to and name not in targets}


def renamed(stations: pd.Series, twins: dict[str, str]) -> pd.Categorical:
    codes, names = pd.factorize(stations.cat.categories.map(lambda name: twins.get(name, name)))
    return pd.Categorical.from_codes(np.r_[codes, -1][stations.cat.codes], names)


def _days_and_files(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    rows = cells[cells.station.isin(names) & cells["count"].notna()]
    return pd.DataFrame({"day": rows.time.dt.normalize(), "file": rows.file}).drop_duplicates()


def _side_by_side(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """On one day in one file, or on nearly all the same days."""
    days, other_days = set(one.day), set(other.day)
    return len(one.merge(other)) > 0 or len(days & other_days) > 0.8 * len(days | other_days)
