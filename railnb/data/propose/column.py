"""One column of an export: what its header names, and what kind of values it holds."""

import re
from functools import cache

import pandas as pd
import yaml

from railnb.data.read.header import cell_kind
from railnb.data.read.spelling import MISSING, TOTALS, header_key, loosely, parse_clock, parse_date
from railnb.data.read.times import UNIX_TIME
from railnb.resources import ROOT

KNOWN = yaml.safe_load((ROOT / "data" / "headers.yml").read_text(encoding="utf-8"))
WORDS = {sense: set(map(loosely, words.split())) for sense, words in KNOWN["words"].items()}
NO_YEAR = r"\d\d?[-/.月월] ?\d\d?\D?|\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9}[- ]\d\d?"


@cache
def senses(text: str) -> set[str]:
    """What the whole words of a text name. It has "?" for a word that we do not know."""
    text = KNOWN["read_as"].get(header_key(text), text)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|[导導输輸][出入]", " ", text)  # "export" is no exit
    found: set[str] = set()
    for word in re.findall(r"[a-z]+|[^\W\d_a-z]+", loosely(text)):
        parts = {word}
        if word >= "\u1100":  # a script without spaces
            parts |= {word[i : i + n] for i in range(len(word)) for n in (2, 3) if word[i + 1 :]}
        found |= {sense for sense, words in WORDS.items() if words & parts} or {"?"}
    return found


def side_of(text: str) -> str | None:
    sides = senses(text) & {"in", "out"}
    return sides.pop() if len(sides) == 1 else None


def kind_of(text: str) -> str:
    """One of stamp (a date with a time), date, clock, number, text and blank."""
    if re.fullmatch(r"(19|20)\d{6}(T?\d\d){0,3}", text) and parse_date(text[:8]):
        return "date" if len(text) == 8 else "stamp" if parse_clock(text[8:]) else "number"
    kind, timed = cell_kind(text), re.search(r"[ T日午前後]\d\d?[:时時h]", text)
    return "stamp" if kind == "date" and timed else kind


class Column:
    def __init__(self, name: str, values: pd.Series, unnamed: bool = False) -> None:
        self.name, self.values, self.words = name, values, {"id"} if unnamed else senses(name)
        self.filled = values[~values.str.lower().isin((*MISSING, *TOTALS))]
        self.distinct: list[str] = list(self.filled.unique())
        self.variety = len(self.distinct)
        digits = self.filled.str.replace(r"[,.'\s\xa0](?=\d{3}\b)", "", regex=True)
        self.numbers = pd.to_numeric(digits.str.replace(",", "."), errors="coerce")
        self.median = self.numbers.dropna().median()
        self.kind = "text" if "%" in name else self._kind()
        code = self.share(r"0\d{2,}|-?\d+\.\d{4,}") > 0.5 or self.median >= 1e8
        self.countable = self.kind == "number" and ("count" in self.words or not code)
        self.sense = self._sense()

    def share(self, pattern: str) -> float:
        return float(self.filled.str.fullmatch(pattern).sum() / max(len(self.filled), 1))

    def within(self, low: int, high: int) -> bool:
        return self.kind == "number" and self.numbers.isin(range(low, high + 1)).all()

    def _kind(self) -> str:
        shares = self.filled[:: len(self.filled) // 100 + 1].map(kind_of).value_counts(True)
        stamps = shares.get("stamp", 0)
        timely = self.words & {"time", "origin", "destination"} or self.name.isdecimal()
        if shares.empty or (stamps > 0.3 and stamps + shares.get("date", 0) >= 0.9):
            return "stamp" if stamps else "blank"
        if timely and self.share(UNIX_TIME + r"|[345]\d{4}\.\d*[1-9]\d*") > 0.7:
            return "stamp"  # seconds since 1970, or a spreadsheet's days
        if "date" in self.words and self.share(r"[345]\d{4}|" + NO_YEAR) > 0.9:
            return "date"
        return str(shares.index[0]) if shares.iloc[0] >= 0.7 else "text"

    def _sense(self) -> str:
        """The one thing that the header names: `card_type` is no card, `entry_station` no count."""
        if "count" in self.words and "other" not in self.words:
            coded = self.kind == "text" or re.search(r"(?i)[_ ]id$|(?-i:I)d$", self.name)
            return "card" if coded and "id" in self.words else "count"
        sense = next((each for each in KNOWN["precedence"] if each in self.words), "")
        if self.variety > 100 and (self.numbers.diff() == 1).mean() > 0.9:
            return "id"  # a row's number, even if it is called `serial`
        if side_of(self.name) and sense in ("", "total", "id"):
            return "count" if self.countable and sense != "id" else "station"
        return sense
