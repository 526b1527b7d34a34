"""The city file: which files hold the data, in which layout, and when the city runs."""

import re
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

import pydantic
import yaml
from pydantic import BeforeValidator, Field, model_validator

from railnb.errors import InputError

FORMAT = 1
QUESTION = "FILL_IN"
MINUTES_A_DAY = 24 * 60
MAX_SLOT = 240
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
RECORD_LAYOUTS = ("taps", "trips", "boardings")


def slot_minutes(text: object) -> int:
    """15 from "15min" or "15", 60 from "1h", 1440 from "1D"."""
    found = re.fullmatch(r"(\d+)\s*(min|m|h|d|day)?", str(text).strip().lower())
    units = {"h": 60, "d": MINUTES_A_DAY, "day": MINUTES_A_DAY}
    minutes = int(found[1]) * units.get(found[2], 1) if found else 0
    if not (0 < minutes <= MAX_SLOT or minutes == MINUTES_A_DAY) or MINUTES_A_DAY % minutes:
        raise InputError(
            f"'{text}' is not a slot: give 1min to 4h, dividing a day, such as 15min; or 1D."
        )
    return minutes


def slot_text(minutes: int) -> str:
    days, rest = divmod(minutes, MINUTES_A_DAY)
    return f"{minutes} minutes" if rest else "a day" if days == 1 else f"{days} days"


def clock_minutes(text: object) -> int:
    found = re.fullmatch(r"([0-3]?\d):([0-5]\d)", str(text).strip())
    if not found:
        raise InputError(f"'{text}' is not a time of day such as 06:00.")
    return int(found[1]) * 60 + int(found[2])


def clock_text(minutes: float) -> str:
    return f"{int(minutes) // 60 % 24:02d}:{int(minutes) % 60:02d}"


Slot = Annotated[int, BeforeValidator(slot_minutes)]
Clock = Annotated[int, BeforeValidator(clock_minutes)]
Texts = Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]
Direction = Literal["in", "out"]


class Section(pydantic.BaseModel, extra="forbid"):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = get_close_matches(key, cls.model_fields, 1)
                hint = f"did you mean '{close[0]}'?" if close else f"use {list(cls.model_fields)}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return given


class Columns(Section):
    """The export's header for each role. An empty one is no column."""

    time: str | None = None
    date: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    hour: str | None = None
    minute: str | None = None
    station: str | None = None
    direction: str | None = None
    count: str | None = None
    entries: str | None = None
    exits: str | None = None
    card: str | None = None
    origin: str | None = None
    destination: str | None = None
    exit_time: str | None = None
    level: str | None = None

    def named(self) -> dict[str, str]:
        return {role: name for role, name in self.model_dump().items() if name}


class Service(Section):
    start: Clock
    end: Clock

    @model_validator(mode="after")
    def _past_midnight(self) -> Self:
        self.end += MINUTES_A_DAY if self.end <= self.start else 0
        if self.start >= MINUTES_A_DAY or self.end > self.start + MINUTES_A_DAY:
            raise ValueError("service starts before 24:00 and lasts a day at most")
        return self


class Grid(Section):
    """The times of a matrix that has none: its columns run through these days and hours."""

    days: list[tuple[date, date]]
    hours: Service


# For each layout, the roles that it needs (any one of a group) and those it may also have.
_DATE, _WHEN = "time|date|day", "time date year month day hour minute"
ROLES = {
    "taps": (f"{_DATE} direction", f"{_WHEN} card station count"),
    "trips": (_DATE, f"{_WHEN} card origin destination exit_time count"),
    "boardings": (_DATE, f"{_WHEN} card station direction count entries exits"),
    "counts": (f"{_DATE} count|entries|exits", f"{_WHEN} station direction"),
    "od": (f"{_DATE} origin destination count", _WHEN),
    "wide-stations": (_DATE, f"{_WHEN} direction"),
    "wide-dates": ("", "time hour minute station direction"),
    "wide-times": ("date|day", "year month station direction"),
    "outline": ("station level", ""),
    "grid": ("", ""),
    "hdf5": ("", ""),
}


class Table(Section):
    files: Texts = Field(min_length=1)
    layout: str
    columns: Columns = Columns()
    encoding: str | None = None
    sheets: Texts = []
    skip_sheets: Texts = []
    header: bool = True
    header_rows: int = Field(default=1, ge=1, le=2)
    direction: Direction = "in"
    directions: dict[Direction, Texts] = {}
    directions_in_headers: bool = False
    day_first: bool | None = None
    year_first: bool | None = None
    dated: str | None = Field(default=None, pattern=r"^(name|\d{4}(-\d\d){0,2})$")
    time_marks: Literal["start", "end"] = "start"
    next_day_before: Clock = 0
    decimal: Literal[".", ","] | None = None
    missing: Texts = []
    ignore: Texts = []
    parts: Texts = []
    keep: dict[str, Texts] = {}
    drop: dict[str, Texts] = {}
    shared_cards: dict[str, Texts] = {}
    duplicates: Literal["drop", "keep"] = "drop"
    station_pattern: re.Pattern[str] | None = None
    slot: Slot | None = None
    grid: Grid | None = None

    @model_validator(mode="after")
    def _roles_fit_layout(self) -> Self:
        if self.layout not in ROLES:
            raise ValueError(f"layout '{self.layout}' is not one of {', '.join(ROLES)}")
        needed, optional = ROLES[self.layout]
        named = set(self.columns.named())
        for group in needed.split():
            if self.dated and "date" in group.split("|"):
                continue
            if not named & set(group.split("|")):
                raise ValueError(f"layout {self.layout} needs columns.{group.replace('|', ' or ')}")
        if spare := sorted(named - set(f"{needed} {optional}".replace("|", " ").split())):
            raise ValueError(f"layout {self.layout} has no use for columns.{spare[0]}")
        if named & {"entries", "exits"} and named & {"count", "direction"}:
            raise ValueError("give count and direction, or entries and exits, but not both")
        if self.time_marks == "end" and self.layout in RECORD_LAYOUTS:
            raise ValueError("time_marks is for counts: a record's time is a moment, not a slot")
        if ("day" in named and not (self.dated or {"year", "month"} <= named)) or (
            named & {"year", "month"} and "day" not in named
        ):
            raise ValueError("give columns.year, month and day, or `dated` for those it lacks")
        if self.layout == "grid" and not (self.grid and self.slot):
            raise ValueError("layout grid needs the keys grid and slot")
        if self.station_pattern and not self.station_pattern.groups:
            raise ValueError("station_pattern needs a (group) around the part to keep")
        return self

    def headers(self) -> list[str]:
        """Every column that the table refers to."""
        return [
            *self.columns.named().values(),
            *(*self.parts, *self.keep, *self.drop, *self.shared_cards),
        ]


def weekday_number(text: object) -> int:
    name = str(text).strip().title()
    found = [day for day, full in enumerate(WEEKDAYS) if len(name) > 2 and full.startswith(name)]
    if not found:
        raise InputError(f"'{text}' is not a day of the week, such as Friday.")
    return found[0]


Weekday = Annotated[int, BeforeValidator(weekday_number)]
Dates = Annotated[
    tuple[date, date], BeforeValidator(lambda d: d if isinstance(d, list | tuple) else (d, d))
]


class CalendarOverrides(Section):
    workdays: list[date] = []
    holidays: dict[date, str] = {}
    pairs: list[tuple[date, date]] = []
    disrupted: list[Dates] = []
    weekend: list[Weekday] = Field(default=[], max_length=3)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for first, last in self.disrupted:
            if last < first:
                raise ValueError(f"the disrupted period from {first} ends before it starts")
        return self


class Lifetime(Section):
    """A station's first day of service, and its first day without."""

    opened: date = date.min
    closed: date = date.max

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.closed <= self.opened:
            raise ValueError("it closes before it opens; give days of works under `disrupted`")
        return self


class Event(Section):
    station: str
    start: str
    end: str
    kind: str


class EventColumns(Section):
    station: str = "station"
    start: str = "start"
    end: str = "end"
    kind: str = "kind"
    date: str | None = None  # if start and end are times of day


class Events(Section):
    """A file's name, a list of events, or these keys."""

    files: Texts = []
    listed: list[Event] = []
    columns: EventColumns = EventColumns()
    encoding: str | None = None
    day_first: bool | None = None


def _as_events(given: Any) -> Any:
    if isinstance(given, list) and not all(isinstance(each, str) for each in given):
        return {"listed": given}
    return {"files": given} if isinstance(given, str | list) else given


class Origin(Section):
    """Where a built-in real city's files are downloaded from."""

    position: int  # among the cities of the audit
    revision: str  # a GitHub repository and a commit, as owner/name/commit
    sha256: dict[str, str]  # by each file's path there


class CityFile(Section):
    format: int
    name: str
    title: str = ""
    about: str = ""
    caveat: str = ""
    simulated: bool = False
    country: str | None = None
    timezone: str | None = None
    slot: Slot | None = None
    service: Service | None = None
    calendar: CalendarOverrides = CalendarOverrides()
    absent: Literal["missing", "zero"] = "missing"
    network: bool = False
    aliases: dict[str, str] = {}
    stations: dict[str, Lifetime] = {}
    groups: dict[str, Texts] = {}
    events: Annotated[Events, BeforeValidator(_as_events)] = Events()
    tables: list[Table] = Field(min_length=1)
    origin: Origin | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.format != FORMAT:
            raise ValueError(f"this railnb reads format {FORMAT}, not {self.format}: upgrade it")
        if self.timezone and self.timezone not in available_timezones():
            raise ValueError(f"timezone '{self.timezone}' is not a name such as Asia/Shanghai")
        return self

    @property
    def counts_records(self) -> bool:
        """Card records are counted only where the city has no table of counts."""
        return all(table.layout in RECORD_LAYOUTS for table in self.tables)


def read_city_file(path: Path) -> CityFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
        # Every scalar stays text: YAML would turn 007, 23:00 and NO into other things.
        content = yaml.load(text, yaml.BaseLoader)
    except (UnicodeDecodeError, yaml.YAMLError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{path.name} is not valid UTF-8 YAML: {cause}") from None
    for number, line in enumerate(text.splitlines(), 1):
        if re.search(rf"^[^#]*[:\[,] ?{QUESTION}\b", line):
            raise InputError(f"{path.name}, line {number}: replace {QUESTION} in `{line.strip()}`")
    if not isinstance(content, dict):
        raise InputError(f"{path.name} is empty or holds no keys. `railnb init` writes one.")
    try:
        return CityFile.model_validate(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{path.name}{', key ' + key if key else ''}: {cause}") from None
