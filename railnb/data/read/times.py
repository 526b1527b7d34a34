"""Time columns, however spelt, as local timestamps in SQL.

ISO times are cast directly. Any other text is cut into a date and a clock; the few distinct
values of each are parsed in Python and joined back.
"""

import re
import uuid

import pandas as pd

from railnb.data.read import spelling
from railnb.data.sql import Connection, literal
from railnb.errors import InputError

_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?"


def with_time(
    connection: Connection,
    source: str,
    column: str,
    *,
    label: str,
    split: bool,
    day_first: bool | None,
    timezone: str | None,
    thorough: bool,
) -> str:
    """`source` with `<column>_at`, NULL if unreadable, and `<column>_offset` from UTC.

    With `split`, the date stands in the column `date`. A time with an offset is converted to
    `timezone` if there is one, and otherwise keeps its clock reading.
    """
    sample = connection.sql(f"SELECT {column} FROM {source} WHERE {column} IS NOT NULL LIMIT 500")
    if str(sample.types[0]).startswith("TIMESTAMP") and not split:
        return f"(SELECT *, {column}::TIMESTAMP AS {column}_at, 0 AS {column}_offset FROM {source})"
    texts = [str(text).strip() for (text,) in sample.fetchall() if re.search(r"\d", str(text))]
    if not (split or thorough) and all(re.fullmatch(_ISO, text) for text in texts):
        at = f"CASE WHEN strlen({column}) IN (16, 19) THEN try_cast({column} AS TIMESTAMP) END"
        return f"(SELECT *, {at} AS {column}_at, 0 AS {column}_offset FROM {source})"

    cut = f"(SELECT *, {_date_and_clock(column, texts, split)} FROM {source})"
    parts = connection.sql(f"FROM {cut} SELECT _day, _clock GROUP BY GROUPING SETS (_day, _clock)")
    found = parts.fetchall()
    dates = _dates([day for day, _ in found if day is not None], day_first, label)
    clocks = _clocks([clock for _, clock in found if clock is not None], stamped=not split)
    if not timezone and set(clocks.zone.dropna()) == {0}:
        raise InputError(
            f"{label}: the times are in UTC, and service days are local. "
            "Set `timezone:` in a city file (`railnb init` writes one)."
        )
    name = "t" + uuid.uuid4().hex
    connection.register(f"{name}_dates", dates)
    connection.register(f"{name}_clocks", clocks)
    at = "_date::TIMESTAMP + to_seconds(seconds)"
    if timezone:
        local = f"timezone({literal(timezone)}, timezone('UTC', {at} - to_seconds(zone)))"
        at = f"CASE WHEN zone IS NULL THEN {at} ELSE {local} END"
    return f"""(
        SELECT cut.* EXCLUDE (_day, _clock), {at} AS {column}_at,
            coalesce(zone, 0)::INT AS {column}_offset
        FROM {cut} AS cut
        LEFT JOIN {name}_dates USING (_day) LEFT JOIN {name}_clocks USING (_clock))"""


def _date_and_clock(column: str, sample: list[str], split: bool) -> str:
    text = f"trim({column}::VARCHAR)"
    if sample and all(re.fullmatch(r"1[0-8]\d{8}(\d{3})?", each) for each in sample):  # Unix time
        text = f"(make_timestamp(try_cast({text}[:10] AS BIGINT) * 1000000)::VARCHAR || 'Z')"
    if any(re.search(r":\d\d[.,]\d", each) for each in sample) or not sample:
        text = rf"regexp_replace({text}, '(:\d\d)[.,]\d+', '\1')"
    if any(re.search("[上下]午|오[전후]", each) for each in sample):
        for words, half in (("上午|오전", "AM"), ("下午|오후", "PM")):
            text = rf"regexp_replace({text}, '(?:{words}) ?(.*)', ' \1 {half}')"
    # Where the clock starts: before the first colon, after a compact date, or at the last word.
    start = rf"""CASE
        WHEN contains({text}, ':') THEN greatest(instr({text}, ':') - 2, 1)
        WHEN strlen({text}) > 9 AND try_cast({text}[:8] AS INT) > 10000000 THEN 9
        WHEN regexp_matches({text}, '^\d{{5}}\.\d+$') THEN 6
        ELSE length(regexp_replace({text}, '[ T日](\d\d?)([.h时時点시]\S*)?$', '')) + 1 END"""
    if split:
        day = r"regexp_replace(trim(date::VARCHAR), '[ T]0?0:00(:00)?(\.0+)?$', '')"
        clock = f"CASE WHEN contains({text}, ':') THEN {text}[({start}):] ELSE {text} END"
        return f"{day} AS _day, {clock} AS _clock"
    return f"{text}[:({start}) - 1] AS _day, ltrim({text}[({start}):], '日') AS _clock"


def _dates(texts: list[str], day_first: bool | None, label: str) -> pd.DataFrame:
    day_first = spelling.day_first(texts) if day_first is None else day_first
    if day_first is None:
        example = spelling.order_matters(texts)
        raise InputError(
            f"{label}: the date '{example.strip()}' is ambiguous: day or month first? "
            "Set `day_first:` in a city file (`railnb init` writes one)."
        )
    days = pd.array([spelling.parse_date(text, day_first) for text in texts], dtype="datetime64[s]")
    return pd.DataFrame({"_day": pd.array(texts, dtype="string"), "_date": days})


def _clocks(texts: list[str], stamped: bool) -> pd.DataFrame:
    # Bare numbers are H, HMM or HMMSS, by the longest of them, with leading zeros lost.
    digits = max((len(text) for text in texts if text.isdecimal()), default=0)
    padded = [text.zfill(digits + digits % 2) if text.isdecimal() else text for text in texts]
    # A spreadsheet drops the clock at midnight. A column with no clock at all is unreadable.
    midnight = (0, None) if stamped and any(texts) else None
    read = [(spelling.parse_clock(t, stamped) if t else midnight) or (None, None) for t in padded]
    frame = pd.DataFrame(read, columns=["seconds", "zone"], dtype="Int64")
    return frame.assign(_clock=pd.array(texts, dtype="string"))
