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
        *("in", "entry", "entries", "enter", "entrada", "entradas", "boarding", "boardings"),
        *("on", "ons", "inflow", "einsteiger", "montées", "entrées", "embarques", "入場"),
        *("进站", "進站", "入站", "上车", "上車", "乗車", "승차"),
    ),
    "out": (
        *("out", "exit", "exits", "salida", "salidas", "alighting", "alightings"),
        *("off", "offs", "outflow", "aussteiger", "descentes", "sorties", "desembarques", "出場"),
        *("出站", "下车", "下車", "降車", "하차"),
    ),
}
SIDE_WORDS = (*DIRECTION_WORDS["in"], *DIRECTION_WORDS["out"])
DATE_ORDERS = ("dmy", "mdy", "ymd")
SCATTER = 2.5
MISSING = ("", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n")

_YEAR_FIRST = re.compile(r"(\d{4})(?:\s*[-/.年년]\s*(\d\d?)\s*[-/.月월]\s*(\d\d?)|(\d\d)(\d\d))\D*")
_YEAR_LAST = re.compile(r"[^\W\d]*[,. ]*(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\D*")
_CLOCK = re.compile(
    r"(?:h|he|hour|hr|t)?[ _]?(\d\d?)(?:\s*[:.h时時点點시]\s*(?:(\d\d)分?(?::(\d\d))?)?)?"
    r"\s*(?:([ap])\.? ?m\.?|h|uhr)?\s*(z|utc|gmt)?(.*)"
)
_RANGE_END = re.compile(r"\s*(?:[-–~〜至]|to)\s*\d\d?\D{0,2}(?:\d\d)?(?::\d\d)?\D{0,3}")
_EXPONENT = re.compile(r"[+-]?\d+(\.\d*)?e[+-]?\d\d?")  # no locale groups such digits
# A terminal's colour codes, control characters, soft hyphens, and marks of width and direction.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")


def fold(text: str) -> str:
    """A header or value without its letter case, padding, full-width forms and invisible marks."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def loosely(name: str) -> str:
    """A name without its accents; a number without the zeros that a spreadsheet would drop."""
    name = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(name)))
    name = unicodedata.normalize("NFC", name)
    if number := re.fullmatch(r"0*(\d+?)(?:\.0*|(\.\d+?)0*)?", name):
        return number[1] + (number[2] or "")
    return name


def header_key(text: str) -> str:
    """`Exit Time`, `exit-time` and `exit_time` are one header."""
    return re.sub(r"[ _-]", "", fold(text))


def parse_date(text: str, order: str = "dmy") -> date | None:
    """`order`, one of DATE_ORDERS, matters only for three numbers that lack a leading year."""
    text = fold(text)
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.fullmatch(text):
            if order == "ymd" and len(found[3]) > 2:
                return None
            part = dict(zip(order, map(int, found.groups()), strict=True))
            century = 0 if part["y"] > 99 else 1900 if part["y"] > 68 else 2000
            return date(century + part["y"], part["m"], part["d"])
        if re.fullmatch(r"[345]\d{4}", text):  # a spreadsheet's day number
            return date(1899, 12, 30) + timedelta(int(text))
        words = re.findall(r"[a-z]{3,}", text)
        if any(map(parser.parserinfo().month, words)) and len(re.findall(r"\d+", text)) == 2:
            return parser.parse(text, dayfirst=True).date()
    except ValueError, OverflowError:
        pass
    return None


def date_orders(texts: Iterable[str]) -> list[str]:
    """The orders in which these dates can be read, with different results. One settles it.

    An order is out if another reads more of the dates. Between 24-03-04 as 2024 and as 2004, a
    reading is also out if it scatters the days over far more time than the other.
    """
    texts = [text for text in texts if _YEAR_LAST.fullmatch(fold(text))]
    readings = {order: [parse_date(text, order) for text in texts] for order in DATE_ORDERS}
    fewest = min(days.count(None) for days in readings.values())
    spans: dict[str, int] = {}
    for order, days in readings.items():
        if days.count(None) == fewest and days not in map(readings.get, spans):
            known = [day.toordinal() for day in days if day] or [0]
            spans[order] = max(known) - min(known) + 1
    if len(spans) > 1 and (year_first := spans.pop("ymd", 0)):
        if SCATTER * year_first < min(spans.values()):
            return ["ymd"]
        if year_first <= SCATTER * min(spans.values()):
            return [*spans, "ymd"]
    return list(spans)


def split_side(header: str, sides: Iterable[str] = SIDE_WORDS) -> tuple[str, str]:
    """("Park", "in") from `Park in`, `in | Park` or `Park (in)`. A side may be ""."""
    words, gap = "|".join(map(re.escape, sides)), r"[\s_|:/()（）-]"
    # Scripts without spaces need no gap before the word.
    last = re.fullmatch(rf"(.+?)(?:{gap}+|(?![ -~]))({words}){gap}*", header, re.I | re.S)
    first = re.fullmatch(rf"({words}){gap}+(.+)", header, re.I | re.S)
    return (last[1], last[2]) if last else (first[2], first[1]) if first else (header, "")


def parse_clock(text: str, stamped: bool = False) -> tuple[int, int | None] | None:
    """Seconds after midnight, and the UTC offset in seconds if there is one.

    A range gives its start. In a `stamped` time, one that follows a date, -05:00 is an offset.
    """
    text = fold(text)
    if re.fullmatch(r"0?\.\d+", text):  # a spreadsheet's fraction of a day
        return round(float(text) * 86400), None
    text = re.sub(r"(?<=\d) ?(?:hrs?|hours?)\b\.?", "", text)
    text = re.sub(r"^(\d\d)(\d\d)(\d\d)?(?!\d)", lambda m: f"{m[1]}:{m[2]}:{m[3] or '00'}", text)
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    half, utc, rest = found.groups()[3:]
    hour = hour % 12 + 12 * (half == "p") if half else hour
    if not half and (end := re.fullmatch(r"\D+(\d\d?)(?::\d\d)? ?([ap])\.?m\.?", rest)):
        until = int(end[1]) % 12 + 12 * (end[2] == "p")  # 11-12 pm starts in the morning
        hour = (until - (until - hour) % 12) % 24
    seconds, offset = 3600 * hour + 60 * minute + second, 0 if utc else None
    if hour > 30 or minute > 59 or second > 59:
        return None
    if zone := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", rest):
        size = 3600 * int(zone[2]) + 60 * int(zone[3] or 0)
        if zone[1] == "+" or utc or (stamped and (found[3] or not 0 < size - seconds <= 3600)):
            return seconds, size if zone[1] == "+" else -size
    return (seconds, offset) if not rest or _RANGE_END.fullmatch(rest) else None


def decimal_mark(texts: Iterable[str], comma_separated: bool = False) -> str | None:
    """The decimal mark of a column of counts. None if 1.234 could be read either way."""
    texts = {text for text in texts if not _EXPONENT.fullmatch(text)}
    for mark, other in (".,", ",."):
        grouped = rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?"
        if any(mark in text and not re.fullmatch(grouped, text) for text in texts):
            return mark
    plain = [int(text) for text in texts if text.isdecimal()]
    for mark, other in (".,", ",."):
        if marked := [text for text in texts if mark in text]:
            if any(text.count(mark) > 1 for text in marked) or (mark == "," and comma_separated):
                return other
            # Thousands are many, or carry on from the whole numbers beside them.
            least = min(abs(parse_number(text, other) or 0) for text in marked)
            usual = len(marked) >= 10 or (len(marked) >= 3 and least < 2 * max(plain, default=0))
            return other if plain and usual and (mark == "," or max(plain) < 1000) else None
    return "."


def parse_number(text: str, mark: str) -> float | None:
    if _EXPONENT.fullmatch(text):
        return float(text)
    thousands = "," if mark == "." else r"\."
    text = re.sub(rf"(?<=\d)[{thousands} '’_](?=\d{{3}}(?!\d))", "", fold(text)).replace("−", "-")
    found = re.fullmatch(rf"[+-]?\d+(\{mark}\d*)?(e[+-]?\d\d?)?", text)
    return float(text.replace(mark, ".")) if found else None
