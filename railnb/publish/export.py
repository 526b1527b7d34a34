"""Tables to files, whole or not at all, with text that no spreadsheet runs as a formula."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from railnb.data.sql import Connection, interruptible, literal
from railnb.errors import InputError, described

_FORMULA = r"^(?=[=+\-@\t\r])"


def write_table(frame: pd.DataFrame, path: str | Path, protect: Sequence[Path] = ()) -> None:
    """Write a table, whole or not at all.

    Parameters
    ----------
    frame : DataFrame
    path : path
        Parquet if it ends in .parquet, and CSV otherwise.
    protect : list of Path
        Inputs, which are never overwritten.

    Examples
    --------
    >>> railnb.write_table(pd.DataFrame({"station": ["=A"], "count": [3]}), "table.csv")
    >>> pd.read_csv("table.csv").station[0]  # no spreadsheet will run it
    "'=A"
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The table is {described(frame)}. Pass a frame, as from `to_frame()`.")
    path = Path(path)
    if path.exists() and any(path.samefile(each) for each in protect):
        raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
    if path.is_dir() or path.suffix.lower() in (".xlsx", ".xls", ".yml", ".yaml"):
        raise InputError(f"{path}: the output is a file that ends in .csv or .parquet.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(partial, index=False)
        else:
            interruptible(lambda connection: _write_csv(connection, frame, partial))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_csv(connection: Connection, frame: pd.DataFrame, path: Path) -> None:
    connection.register("frame", _inert(frame))
    connection.execute("SET preserve_insertion_order = true")
    connection.execute(f"COPY frame TO {literal(path.absolute())} (FORMAT csv, HEADER)")


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe goes before text that starts with = + - or @. railnb's readers remove it."""
    frame = frame.rename(columns=lambda name: re.sub(_FORMULA, "'", str(name)))
    for name in frame.select_dtypes(["object", "string", "category"]):
        codes, texts = pd.factorize(frame[name])
        texts = pd.Index(texts.astype(str), dtype="string")
        risky = texts.str[:1].isin(list("=+-@\t\r"))
        frame[name] = texts.where(~risky, "'" + texts).array.take(codes, allow_fill=True)
    return frame
