"""The standard columns, which need no city file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from railnb.data.cityfile import FORMAT, CityFile, Columns, Table
from railnb.data.read.files import find_files, open_sheets
from railnb.data.read.spelling import header_key
from railnb.errors import InputError
from railnb.resources import scratch

# Each layout's required and optional headers, besides the time. The first that fits is taken.
STANDARD = {
    "counts": ("station count", "direction"),
    "od": ("origin destination count", ""),
    "taps": ("card direction", "station"),
    "trips": ("card", "origin destination exit_time"),
}


def standard_city(pattern: str, name: str) -> CityFile:
    sheet = open_sheets(find_files([pattern], Path())[0], ["time"], header_rows=1)[0]
    have = set(map(header_key, sheet.names))
    fitting = [layout for layout, (needed, _) in STANDARD.items() if have >= set(needed.split())]
    if not fitting and have >= {"origin", "destination"}:
        fitting = ["trips"] if have <= {"time", "origin", "destination", "exittime"} else []
    layout = fitting[0] if fitting else ""
    when = ["time" if "time" in have else "date"]
    undated_hours = when == ["date"] and have & {"hour", "minute"}
    if (
        not layout
        or when[0] not in have
        or undated_hours
        or ("count" in have and layout in ("taps", "trips"))
    ):
        raise InputError(
            f"{sheet.label} has the columns {sheet.names[:15]}, not `time, station, direction, "
            "count` or `card, time, origin, destination`. `railnb init` writes a city file for it."
        )
    roles = [*when, *" ".join(STANDARD[layout]).split()]
    named = {role: role for role in roles if header_key(role) in have}
    if layout == "trips" and "station" in have:
        named.setdefault("origin", "station")
    table = Table(files=[pattern], layout=layout, columns=Columns(**named))
    absent = "zero" if layout == "od" else "missing"
    return CityFile.model_validate(
        {"format": FORMAT, "name": name, "tables": [table], "absent": absent}
    )


def frame_city(frame: pd.DataFrame) -> CityFile:
    """A frame goes through Parquet, which keeps its types."""
    try:
        named_index = [name for name in frame.index.names if name and name not in frame]
        frame.reset_index(named_index or None, drop=not named_index).to_parquet(
            path := scratch(".parquet"), index=False
        )
    except (pa.ArrowException, ValueError) as error:
        raise InputError(
            f"The frame's columns each need one name and one type: {error.args[-1]}"
        ) from None
    return standard_city(str(path), "my city")
