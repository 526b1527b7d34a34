"""What one column's header and values suggest about its role."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from railnb.data.read import spelling
from railnb.data.read.files import cell_kind

# Words in headers. They break ties; the values decide what a column can be.
HINTS = {
    "card": "card|user|ticket_?id|serial|talon|usuario|rider|tarjeta|karte|carte"
    "|用户|用戶|卡片|卡号|卡號|카드",
    "station": "station|stop|estaci|fermata|halte|bahnhof|gare|stazione|parada|origen|origin"
    "|destin|站|駅|역|정류",
    "count": "count|flow|passenger|ridership|riders|volume|total|anzahl|pasajeros"
    "|客流|人数|人數|人次|流量|인원",
    "hour": "hour|^hr$|^h$|hora|heure|stunde|小时|小時|時段|时段|^[时時]$|시간",
    "minute": "^min|分钟|分鐘|^分$",
    "direction": "direction|status|trans_?code|deal_?type|in_?out|方向|进出|進出|구분",
    "fare": "fare|price|amount|money|value|fee|票价|价格|金额|金額|费",
    "device": "device|gate|terminal|equ|line|route|vehicle|bus"
    "|线路|路线|线别|^线$|设备|终端|车牌|闸机|호선",
    "in": "(^|[^a-z])(in|on)($|[^a-z])|inflow|entr|board|tap_?in|origi|orige|start|geton|einst"
    "|进|進|入|上车|승차",
    "out": "(^|[^a-z])(out|off)($|[^a-z])|outflow|exit|alight|tap_?out|destin|salida|sortie"
    "|uscit|getoff|ausst|出|下车|하차",
}
SPREADSHEET_DAYS = (36526, 51136)  # the years 2000 to 2039


def hinted(text: str, role: str) -> bool:
    return role in HINTS and bool(re.search(HINTS[role], spelling.fold(text)))


def side_of(text: str) -> str | None:
    """The direction that a text names, if it names one and not the other."""
    sides = [side for side in ("in", "out") if hinted(text, side)]
    return sides[0] if len(sides) == 1 else None


def kind_of(text: str) -> str:
    """One of stamp (a date with a time), date, clock, number, text and blank."""
    if re.fullmatch(r"(19|20)\d{6}(T?\d\d){0,3}", text) and spelling.parse_date(text[:8], True):
        return "date" if len(text) == 8 else "stamp" if spelling.parse_clock(text[8:]) else "number"
    kind = cell_kind(text)
    return "stamp" if kind == "date" and re.search(r"[ T日午]\d\d?[:时時h]", text) else kind


@dataclass(eq=False)
class Column:
    name: str
    values: pd.Series  # trimmed text, with "" for blank

    @cached_property
    def filled(self) -> pd.Series:
        return self.values[~self.values.str.lower().isin((*spelling.MISSING, *spelling.TOTALS))]

    @cached_property
    def distinct(self) -> list[str]:
        return list(self.filled.unique())

    @property
    def variety(self) -> int:
        return len(self.distinct)

    @cached_property
    def kind(self) -> str:
        if self.filled.empty:
            return "blank"
        some = self.filled.iloc[:: len(self.filled) // 300 + 1]
        shares = some.map(kind_of).value_counts(normalize=True)
        if shares.get("stamp", 0) > 0.3 and shares.get("stamp", 0) + shares.get("date", 0) >= 0.9:
            return "stamp"
        if shares.index[0] == "number" and self.numbers.between(*SPREADSHEET_DAYS).all():
            if (self.numbers % 1 > 0).any():
                return "stamp"
            if 0 < self.numbers.max() - self.numbers.min() < 1.5 * self.variety < len(self.values):
                return "date"
        return str(shares.index[0]) if shares.iloc[0] >= 0.9 else "text"

    @cached_property
    def numbers(self) -> pd.Series:
        mark = spelling.decimal_mark(self.distinct) or "."
        read = {text: spelling.parse_number(text, mark) for text in self.distinct}
        return self.filled.map(read).astype(float)

    @cached_property
    def countable(self) -> bool:
        """Numbers that could be counts: not too large, and not padded like codes."""
        padded = any(re.fullmatch(r"0\d+", text) for text in self.distinct[:2000])
        return self.kind == "number" and not padded and self.numbers.median() < 1e6

    @cached_property
    def sortable(self) -> pd.Series:
        """Text whose order is that of the times in it, within one day."""
        if self.kind == "number":
            return self.values.str.zfill(6)
        return self.values.str.replace(r"(?<!\d)(\d)(?!\d)", r"0\1", regex=True)

    @property
    def names_sides(self) -> bool:
        """Whether its values are words for entry and exit."""
        places = self.hints("station") and not self.hints("direction")
        return (
            self.variety <= 6 and {"in", "out"} <= set(map(side_of, self.distinct)) and not places
        )

    def within(self, low: int, high: int) -> bool:
        return self.kind == "number" and self.numbers.isin(range(low, high + 1)).all()

    def hints(self, *roles: str) -> bool:
        return any(hinted(self.name, role) for role in roles)
