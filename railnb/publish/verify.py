"""Whether two builds agree: in inputs, in parameters, and in every cell of every table."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railnb.errors import InputError

RELATIVE, ABSOLUTE = 1e-3, 1e-4
UNCOMPARED = ("seconds",)
EFFECTS, EFFECT_ABSOLUTE = ("estimate", "low", "high", "saved", "power"), 0.05  # in points
RATIO_ABSOLUTE = EFFECT_ABSOLUTE / 100  # the same, where the interval is a ratio's
READABLE_FORMATS = (1, 2)


def verify(first: str | Path, second: str | Path) -> list[str]:
    """Compare two builds. Numbers agree within 1e-4 + 0.1% of the larger.

    A folder of expected results holds only the summary tables, and is compared on those and on
    the settings that it lists. Library versions and timings are not compared.

    Parameters
    ----------
    first, second : path
        A build's folder, or its `results/`.

    Returns
    -------
    list of str
        One line for each difference.

    Examples
    --------
    >>> from railnb.resources import ROOT
    >>> book, audit = (ROOT / "data" / "expected" / name for name in ("book", "audit"))
    >>> railnb.verify(book, book), len(railnb.verify(book, audit)) > 0
    ([], True)
    """
    folders, manifests = zip(*(_open(Path(folder)) for folder in (first, second)), strict=True)
    settings = [
        dict(_flatten({key: each.get(key, {}) for key in ("seed", "cities", "pages", "models")}))
        for each in manifests
    ]
    if manifests[0]["format"] != manifests[1]["format"]:
        formats = " != ".join(str(each["format"]) for each in manifests)
        return [f"manifest.json, format: {formats}. Different releases ran different tests."]
    expected = [
        keys for keys, each in zip(settings, manifests, strict=True) if each.get("summary_only")
    ]
    found = [
        f"manifest.json, {key}: {' != '.join(str(each.get(key, 'absent')) for each in settings)}"
        for key in sorted(expected[0] if expected else {*settings[0], *settings[1]})
        if settings[0].get(key) != settings[1].get(key)
    ]
    pattern = "summary/*.csv" if expected else "*/*.csv"
    names = sorted(
        {path.relative_to(folder).as_posix() for folder in folders for path in folder.glob(pattern)}
    )
    if not names:
        raise InputError(f"{first} and {second} hold no tables to compare.")
    for name in names:
        absent = [folder for folder in folders if not (folder / name).exists()]
        found += (
            [f"{name}: missing from {absent[0]}"]
            if absent
            else _differences(name, *(f / name for f in folders))
        )
    return found


def _open(folder: Path) -> tuple[Path, dict[str, Any]]:
    results = folder / "results" if (folder / "results").is_dir() else folder
    try:
        manifest = json.loads((results / "manifest.json").read_text(encoding="utf-8"))
    except OSError, ValueError:
        raise InputError(
            f"{folder} is not a build: it has no readable results/manifest.json."
        ) from None
    if not isinstance(manifest, dict) or manifest.get("format") not in READABLE_FORMATS:
        raise InputError(
            f"{folder} is not in a results format that this railnb reads. Upgrade railnb."
        )
    return results, manifest


def _flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, f"{key}.{name}" if key else name)
    else:
        yield key, value


def _differences(name: str, first: Path, second: Path) -> list[str]:
    try:
        a, b = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in (first, second))
    except ValueError as error:
        return [f"{name}: unreadable ({str(error).strip()})"]
    if list(a) != list(b) or len(a) != len(b):
        return [f"{name}: {len(a)} rows of {list(a)} != {len(b)} rows of {list(b)}"]
    found, of_effects = [], RATIO_ABSOLUTE if "relative_MAE" in a else EFFECT_ABSOLUTE
    for column in (column for column in a if column not in UNCOMPARED):
        x, y = (pd.to_numeric(table[column], errors="coerce").to_numpy(float) for table in (a, b))
        absolute = of_effects if column in EFFECTS else ABSOLUTE
        with np.errstate(invalid="ignore"):
            close = np.isfinite(x - y) & (
                np.abs(x - y) <= absolute + RELATIVE * np.maximum(np.abs(x), np.abs(y))
            )
        if all(table[column].str.fullmatch(r"-?\d*").all() for table in (a, b)):
            close[:] = False  # counts and ids are exact
        found += [
            f"{name}, row {row + 1} ({a.iloc[row, 0]}), column {column}: {a[column][row]} != "
            f"{b[column][row]}"
            for row in np.flatnonzero((a[column] != b[column]) & ~close)
        ]
    return found
