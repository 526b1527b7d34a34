"""What a column's header and values suggest about its role, for `railnb init`."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from railnb.data import spelling
from railnb.data.sheets import cell_kind

# Words in headers. They break ties; the values decide what a column can be.
HINTS = {
    "card": r"card|user|ticket_?id|serial|talon|usuario|rider|tarjeta|karte|carte|用户|用戶|卡片|卡号|卡號|카드",
    "station": r"station|stop|estaci|fermata|halte|bahnhof|gare|stazione|parada|origen|origin|destin|站|駅|역|정류",
    "count": r"count|flow|passenger|ridership|riders|volume|total|anzahl|pasajeros|客流|人数|人數|人次|流量|인원",
    "hour": r"hour|^hr$|^h$|hora|heure|stunde|小时|小時|時段|时段|^[时時]$|시간",
    "minute": r"^min|分钟|分鐘|^分$",
    "direction": r"direction|status|trans_?code|deal_?type|in_?out|方向|进出|進出|구분",
    "fare": r"fare|price|amount|money|value|fee|票价|价格|金额|金額|费",
    "device": r"device|gate|terminal|equ|line|linea|route|vehicle|bus|线路|路线|线|线别|设备|终端|车牌|闸机|호선",
    "in": r"(^|[^a-z])(in|on)($|[^a-z])|inflow|entr|board|tap_?in|origi|orige|start|geton|einst|进|進|入|上车|승차",
    "out": r"(^|[^a-z])(out|off)($|[^a-z])|outflow|exit|alight|tap_?out|destin|salida|sortie|uscit|getoff|ausst|出|下车|하차",
}


def hinted(text: str, role: str) -> bool:
    return bool(re.search(HINTS[role], spelling.fold(text)))


def side_of(text: str) -> str | None:
    """ "in" or "out", if the text says one and not the other."""
    sides = [side for side in ("in", "out") if hinted(text, side)]
    return sides[0] if len(sides) == 1 else None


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

    @cached_property
    def kind(self) -> str:
        """One of stamp, date, clock, number, text and blank."""
        kinds = pd.Series(
            [_kind(text) for text in self.filled.iloc[:: len(self.filled) // 300 + 1]]
        )
        if kinds.empty:
            return "blank"
        shares = kinds.value_counts(normalize=True)
        if shares.get("stamp", 0) > 0.3 and shares.get("stamp", 0) + shares.get("date", 0) >= 0.9:
            return "stamp"
        if (
            shares.index[0] == "number"
            and shares.iloc[0] >= 0.9
            and self.numbers.between(36526, 51136).all()
            and len(self.distinct) > 1
        ):
            spread = self.numbers.max() - self.numbers.min()  # a spreadsheet's day numbers
            if (self.numbers % 1 > 0).any() or spread < 1.5 * len(self.distinct) < len(
                self.values
            ) / 2:
                return "stamp" if (self.numbers % 1 > 0).any() else "date"
        return str(shares.index[0]) if shares.iloc[0] >= 0.9 else "text"

    @cached_property
    def numbers(self) -> pd.Series:
        mark = spelling.decimal_mark(self.distinct) or "."
        return self.filled.map(
            {text: spelling.parse_number(text, mark) for text in self.distinct}
        ).astype(float)

    @cached_property
    def countable(self) -> bool:
        """Numbers that could be counts: not too large, and not padded like codes."""
        padded = any(re.fullmatch(r"0\d+", text) for text in self.distinct[:2000])
        return self.kind == "number" and not padded and self.numbers.median() < 1e6

    def within(self, low: int, high: int) -> bool:
        return self.kind == "number" and bool(
            (self.numbers.between(low, high) & (self.numbers % 1 == 0)).all()
        )

    @cached_property
    def compact_clock(self) -> bool:
        """HHMMSS or HHMM, perhaps without the leading zero."""
        digits = max(map(len, self.distinct), default=0)
        return (
            self.kind == "number"
            and 4 <= digits <= 6
            and all(
                text.isdecimal() and spelling.parse_clock(text.zfill(digits + digits % 2))
                for text in self.distinct[:3000]
            )
        )

    def hints(self, role: str) -> bool:
        return hinted(self.name, role)

    def describe(self) -> str:
        return f"{len(self.distinct):,} distinct, such as {', '.join(text[:24] for text in self.distinct[:2])}"


def _kind(text: str) -> str:
    if re.fullmatch(r"(19|20)\d{6}(T?\d\d){0,3}", text):
        valid = spelling.parse_date(text[:8], True) and (
            not text[8:] or spelling.parse_clock(text[8:])
        )
        return "number" if not valid else "stamp" if text[8:] else "date"
    kind = cell_kind(text)
    return "stamp" if kind == "date" and re.search(r"[ T日午]\d\d?[:时時h]", text) else kind
