"""How people spell dates, times of day, numbers, directions and totals."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta

from dateutil import parser

TOTALS = (
    *("total", "totals", "grand total", "subtotal", "sum", "total general", "totale", "totaal"),
    *("summe", "gesamt", "razem", "итого", "всего", "합계", "총계", "계", "toplam"),
    *("合计", "合計", "总计", "總計", "総計", "小计", "小計", "总和", "總和", "汇总"),
)
DIRECTION_WORDS = {
    "in": (
        "in",
        "entry",
        "entries",
        "enter",
        "entrada",
        "entradas",
        "进站",
        "進站",
        "入站",
        "승차",
    ),
    "out": ("out", "exit", "exits", "salida", "salidas", "出站", "하차"),
}
MISSING = ("", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n")

_YEAR_FIRST = re.compile(r"(\d{4})(?:\s*[-/.年년]\s*(\d\d?)\s*[-/.月월]\s*(\d\d?)|(\d\d)(\d\d))\D*")
_YEAR_LAST = re.compile(r"[^\W\d]*[,. ]*(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\D*")
_CLOCK = re.compile(
    r"(?:h|hour|hr|t)?[ _]?(\d\d?)(?:\s*[:.h时時点點시]\s*(?:(\d\d)分?(?::(\d\d))?)?)?"
    r"\s*(?:([ap])\.? ?m\.?|h|uhr)?\s*(z|utc|gmt)?(.*)"
)
_RANGE_END = re.compile(r"\s*(?:[-–~至]|to)\s*\d\d?\D{0,2}(?:\d\d)?(?::\d\d)?\D{0,3}")


def fold(text: str) -> str:
    """A header or value without its letter case, padding and full-width forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def header_key(text: str) -> str:
    """`Exit Time`, `exit-time` and `exit_time` are one header."""
    return re.sub(r"[ _-]", "", fold(text))


def parse_date(text: str, day_first: bool) -> date | None:
    text = fold(text)
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, found.groups())
            year += 0 if year > 99 else 1900 if year > 68 else 2000
            return date(year, second, first) if day_first else date(year, first, second)
        if re.fullmatch(r"[345]\d{4}", text):  # a spreadsheet's day number
            return date(1899, 12, 30) + timedelta(int(text))
        words = re.findall(r"[a-z]{3,}", text)
        if any(map(parser.parserinfo().month, words)) and len(re.findall(r"\d+", text)) == 2:
            return parser.parse(text, dayfirst=True).date()
    except (ValueError, OverflowError):
        pass
    return None


def day_first(texts: Iterable[str]) -> bool | None:
    """Whether the day comes first, by the dates that can be read one way only. None: unsettled."""
    readings = [(parse_date(text, True), parse_date(text, False)) for text in texts]
    votes = [first is not None for first, second in readings if (first is None) != (second is None)]
    if votes:
        return 2 * sum(votes) >= len(votes)
    return None if any(first != second for first, second in readings) else True


def order_matters(texts: Iterable[str]) -> str:
    """A date that reads differently with the day or the month first; "" if there is none."""
    return min((t for t in texts if parse_date(t, True) != parse_date(t, False)), default="")


def parse_clock(text: str, stamped: bool = False) -> tuple[int, int | None] | None:
    """Seconds after midnight, and the UTC offset in seconds if there is one.

    A range gives its start. In a `stamped` time, one that follows a date, -05:00 is an offset.
    """
    text = fold(text)
    if re.fullmatch(r"0?\.\d+", text):  # a spreadsheet's fraction of a day
        return round(float(text) * 86400), None
    text = re.sub(r"^(\d\d)(\d\d)(\d\d)?(?!\d)", lambda m: f"{m[1]}:{m[2]}:{m[3] or '00'}", text)
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    half, utc, rest = found.groups()[3:]
    hour = hour % 12 + 12 * (half == "p") if half else hour
    seconds, offset = 3600 * hour + 60 * minute + second, 0 if utc else None
    if hour > 30 or minute > 59 or second > 59:
        return None
    if zone := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", rest):
        size = 3600 * int(zone[2]) + 60 * int(zone[3] or 0)
        if zone[1] == "+" or utc or (stamped and (found[3] or not 0 < size - seconds <= 3600)):
            return seconds, size if zone[1] == "+" else -size
    return (seconds, offset) if not rest or _RANGE_END.fullmatch(rest) else None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of a column of counts. None if 1.234 could be read either way."""
    texts = list(texts)
    for mark, other in (".,", ",."):
        marked = [text for text in texts if mark in text]
        if any(
            not re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?", t) for t in marked
        ):
            return mark
    for mark, other in (".,", ",."):
        marked = [text for text in texts if mark in text]
        if marked:  # whole numbers beside them show that these are thousands
            plain = [text for text in texts if text.isdecimal()]
            return other if plain and (mark == "," or max(map(len, plain)) < 4) else None
    return "."


def parse_number(text: str, mark: str) -> float | None:
    thousands = "," if mark == "." else r"\."
    text = re.sub(rf"(?<=\d)[{thousands} '’_](?=\d{{3}}(?!\d))", "", fold(text)).replace("−", "-")
    found = re.fullmatch(rf"[+-]?\d+(\{mark}\d*)?(e[+-]?\d\d?)?", text)
    return float(text.replace(mark, ".")) if found else None
