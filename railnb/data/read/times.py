"""Time columns, however spelt, as local timestamps in SQL.

ISO times are cast directly. Any other text is cut into a date and a clock; the few distinct
values of each are parsed in Python and joined back.
"""

import re
import uuid

import pandas as pd

from railnb.data.cityfile import Table
from railnb.data.read import spelling
from railnb.data.read.roles import is_split
from railnb.data.sql import Connection, literal
from railnb.errors import Ambiguous, InputError

_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?"
UNIX_TIME = r"1[0-8]\d{8}(\d{3}){0,3}(\.\d+)?"  # in seconds, or thousandths of them
_IN_UTC = re.compile(r"(UTC|GMT|Utc|(?<![a-z])(utc|gmt))(?![a-z]| ?[+-] ?\d)")  # as a header says
HALF_DAYS = {"AM": r"上午|午前|오전|\ba\.?m\.?", "PM": r"下午|午後|오후|\bp\.?m\.?"}


def with_time(
    connection: Connection,
    source: str,
    column: str,
    table: Table,
    label: str,
    timezone: str | None,
    thorough: bool,
) -> str:
    """`source` with `<column>_at`, NULL if unreadable, and `<column>_offset` from UTC.

    A time with an offset is converted to `timezone` if there is one, and otherwise keeps its
    clock reading.
    """
    split = is_split(table)
    sample = connection.sql(f"SELECT {column} FROM {source} WHERE {column} IS NOT NULL LIMIT 500")
    in_utc = _IN_UTC.search(getattr(table.columns, column) or table.columns.hour or "")
    if str(sample.types[0]).startswith("TIMESTAMP") and not (split or in_utc):
        return f"(SELECT *, {column}::TIMESTAMP AS {column}_at, 0 AS {column}_offset FROM {source})"
    texts = [str(text).strip() for (text,) in sample.fetchall() if re.search(r"\d", str(text))]
    if not (split or thorough or in_utc) and all(re.fullmatch(_ISO, text) for text in texts):
        at = f"CASE WHEN strlen({column}) IN (16, 19) THEN try_cast({column} AS TIMESTAMP) END"
        return f"(SELECT *, {at} AS {column}_at, 0 AS {column}_offset FROM {source})"

    cut = f"(SELECT *, {_date_and_clock(column, texts, split)} FROM {source})"
    parts = connection.sql(f"FROM {cut} SELECT _day, _clock GROUP BY GROUPING SETS (_day, _clock)")
    found = parts.fetchall()
    dates = _dates([day for day, _ in found if day is not None], table, label)
    clocks = _clocks([clock for _, clock in found if clock is not None], stamped=not split)
    _check_half_days(dates, clocks, label)
    if in_utc and clocks.seconds.nunique() > 1:  # dates alone stay as they are
        clocks["zone"] = clocks.zone.fillna(0)
    if not timezone and set(clocks.zone.dropna()) == {0}:
        raise Ambiguous(
            f"{label}: the times are in UTC, and service days are local. "
            "Set `timezone:` in a city file (`railnb init` writes one).",
            "The times are in UTC. Which zone, such as Asia/Shanghai, is the city in?",
            [{"timezone": "UTC"}],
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
    if sample and all(re.fullmatch(UNIX_TIME, each) for each in sample):
        text = f"(make_timestamp(try_cast({text}[:10] AS BIGINT) * 1000000)::VARCHAR || 'Z')"
    if any(re.search(r":\d\d[.,]\d", each) for each in sample) or not sample:
        text = rf"regexp_replace({text}, '(:\d\d)[.,]\d+', '\1')"
    for half, words in HALF_DAYS.items():  # those that stand before the clock move behind it
        if any(re.search(rf"(?i)(?:{'|'.join(HALF_DAYS.values())}) ?\d", each) for each in sample):
            text = rf"regexp_replace({text}, '(?i)(?:{words}) ?(\d.*)', ' \1 {half}')"
    # Where the clock starts: before the first colon, after a compact date, or at the last word.
    start = rf"""CASE
        WHEN contains({text}, ':') THEN greatest(instr({text}, ':') - 2, 1)
        WHEN strlen({text}) > 9 AND try_cast({text}[:8] AS INT) > 10000000 THEN 9
        WHEN regexp_matches({text}, '^\d{{5}}\.\d+$') THEN 6
        WHEN regexp_matches({text}, '^\d\d? \pL+ \d\d$') THEN length({text}) + 1
        ELSE length(regexp_replace({text}, '[ T日](\d\d?)([.h时時点시]\S*)?$', '')) + 1 END"""
    if split:
        day = (
            r"regexp_replace(trim(date::VARCHAR), '[ T](0?0:00(:00)?(\.0+)?|12:00(:00)? AM)$', '')"
        )
        clock = f"CASE WHEN contains({text}, ':') THEN {text}[({start}):] ELSE {text} END"
        return f"{day} AS _day, {clock} AS _clock"
    return f"{text}[:({start}) - 1] AS _day, ltrim({text}[({start}):], '日') AS _clock"


def _dates(texts: list[str], table: Table, label: str) -> pd.DataFrame:
    order = "ymd" if table.year_first else _date_order(texts, table, label)
    days = pd.array([spelling.parse_date(text, order) for text in texts], dtype="datetime64[s]")
    return pd.DataFrame({"_day": pd.array(texts, dtype="string"), "_date": days})


def _date_order(texts: list[str], table: Table, label: str) -> str:
    orders = spelling.date_orders(texts)
    if table.day_first is not None:
        if orders == ["ymd"] and table.year_first is None:
            raise InputError(
                f"{label}: dates such as '{min(texts).strip()}' begin with the year. Replace "
                "`day_first:` by `year_first: true`, or add `year_first: false`."
            )
        return "dmy" if table.day_first else "mdy"
    orders = [order for order in orders if order != "ymd" or table.year_first is None] or ["dmy"]
    if len(orders) > 1:
        differ = (t for t in texts if len({spelling.parse_date(t, order) for order in orders}) > 1)
        example, part = min(differ).strip(), "year" if "ymd" in orders else "month"
        keys = {"day_first": "dmy"} | ({"year_first": "ymd"} if "ymd" in orders else {})
        raise Ambiguous(
            f"{label}: the date '{example}' is ambiguous: day or {part} first? "
            f"Set `{list(keys)[-1]}:` in a city file (`railnb init` writes one).",
            f"In which order is the date {example}?",
            [{key: order == first for key, first in keys.items()} for order in orders],
        )
    return orders[0]


def _check_half_days(dates: pd.DataFrame, clocks: pd.DataFrame, label: str) -> None:
    """Hours that stay within 1 to 12 have lost their AM and PM, or have words that we lack."""
    hours = set(clocks.seconds.dropna() // 3600)
    after = dates["_day"].str.extract(r"(\D*)$")[0].str.strip()
    two_words = (after[after.str.len() > 1].groupby(dates["_date"]).nunique() > 1).any()
    if max(hours, default=0) <= 12 and (two_words or hours == set(range(1, 13))):
        raise InputError(
            f"{label}: the times are on a 12-hour clock, with no AM and PM that railnb knows, so "
            "afternoons would become mornings. Export them on a 24-hour clock."
        )


def _clocks(texts: list[str], stamped: bool) -> pd.DataFrame:
    # Bare numbers are H, HMM or HMMSS, with leading zeros lost. The second longest tells which,
    # since the longest may be the column's sum.
    bare = [re.sub(r"^(\d+)\.0$", r"\1", text) for text in texts]
    digits = min(sorted(len(text) for text in set(bare) if text.isdecimal())[-2:], default=0)
    padded = [text.zfill(digits + digits % 2) if text.isdecimal() else text for text in bare]
    midnight = (0, None) if stamped else None  # a spreadsheet drops the clock there
    read = [(spelling.parse_clock(t, stamped) if t else midnight) or (None, None) for t in padded]
    frame = pd.DataFrame(read, columns=["seconds", "zone"], dtype="Int64")
    return frame.assign(_clock=pd.array(texts, dtype="string"))
