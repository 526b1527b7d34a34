"""A Parquet file, as a sheet."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq

from railnb.data.read.sheet import Sheet
from railnb.data.sql import literal


def open_parquet(path: Path, timezone: str | None) -> Sheet:
    fields = [each for each in pq.read_schema(path) if not _is_row_number(each)]
    columns = [f"{_cell(each, timezone)} AS c{i}" for i, each in enumerate(fields)]
    reader = (
        f"(SELECT {', '.join(columns)}, NULL::VARCHAR AS extra, file_index FROM read_parquet(",
        ", hive_partitioning=false))",
    )
    fractions = (pa.types.is_floating, pa.types.is_decimal)
    typed = [f"c{i}" for i, each in enumerate(fields) if any(is_(each.type) for is_ in fractions)]
    return Sheet(path.name, [each.name for each in fields], path, reader, typed=tuple(typed))


def is_utc(zone: str) -> bool:
    """By any of its names. A place that is merely on UTC, such as Iceland, is not."""
    if zone[0] in "+-":
        return not zone.strip("+-0:")
    placeless = "/" not in zone or zone.startswith("Etc/")
    zero = not any(ZoneInfo(zone).utcoffset(datetime(2024, month, 1)) for month in (1, 7))
    return placeless and zero and zone != "Iceland"


def _is_row_number(field: pa.Field) -> bool:
    return field.name.startswith("__index_level") and not pa.types.is_temporal(field.type)


def _cell(field: pa.Field, timezone: str | None) -> str:
    """A local timestamp, or text. Times in UTC stay text, which asks for the city's zone."""
    name, zone = '"' + field.name.replace('"', '""') + '"', getattr(field.type, "tz", None)
    if zone and (timezone or not (is_utc(zone) or zone[0] in "+-")):
        return f"timezone({literal(timezone or zone)}, {name})"
    if zone and not is_utc(zone):
        return f"{name}::TIMESTAMP + INTERVAL {literal(zone.lstrip('+') + ':00')}"
    if pa.types.is_floating(field.type):
        return rf"regexp_replace(nullif({name}, 'nan')::VARCHAR, '\.0$', '')"
    return name if pa.types.is_timestamp(field.type) and not zone else f"{name}::VARCHAR"
