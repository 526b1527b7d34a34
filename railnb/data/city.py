"""A city: its counts, its trips, and the record of how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from railnb.data import built_in, download
from railnb.data.calendar import Calendar, Day
from railnb.data.cityfile import (
    CityFile,
    read_city_file,
    slot_minutes,
)
from railnb.data.counts import Counts
from railnb.data.read.files import find_files
from railnb.data.read.known import Known, read_known
from railnb.data.read.pairing import read_trips
from railnb.data.read.reading import fitting_tables, read_city
from railnb.data.read.rows import Rows
from railnb.data.read.standard import frame_city, standard_city
from railnb.data.simulate import simulate
from railnb.data.trips import Trips
from railnb.data.weekend import quiet_days
from railnb.errors import InputError, Unsupported, described, listed
from railnb.resources import sha256


@dataclass
class City:
    name: str
    counts: Counts
    about: str = ""
    simulated: bool = False
    ledger: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: list[Path] = field(default_factory=list)
    records: list[Rows] = field(default_factory=list)  # the tables with a row for each tap or trip
    timezone: str | None = None
    caveat: str = ""
    title: str = ""  # its name in a book
    originals: dict[str, str] = field(default_factory=dict)  # a built-in city's published hashes
    trips_until: pd.Timestamp | None = None  # hides later trips, to check for look-ahead
    known: Known = field(default_factory=Known)

    def __post_init__(self) -> None:
        self.title = self.title or self.name

    @property
    def card_tables(self) -> list[Rows]:
        return [rows for rows in self.records if rows.table.columns.card]

    @cached_property
    def trips(self) -> Trips:
        """Read on first use, since most work needs counts alone."""
        return self._read_trips(ids=True)

    def for_counting_trips(self) -> City:
        """The same city. If its trips are yet to be read, they are read faster, without the ids."""
        other = self.with_counts(self.counts)
        if self.card_tables and "trips" not in vars(other):
            other.trips = self._read_trips(ids=False)
        return other

    def _read_trips(self, ids: bool) -> Trips:
        if not self.card_tables:
            raise Unsupported(f"This needs card records, and {self.name} has no card ids.")
        trips = replace(read_trips(self.card_tables, ids=ids), calendar=self.counts.calendar)
        return trips.known_at(self.trips_until) if self.trips_until else trips

    @property
    def counted_from_cards(self) -> bool:
        return bool(self.card_tables) and self.card_tables[0].city.counts_records

    def with_counts(self, counts: Counts) -> City:
        """The same city on a part of its counts, with the trips that were already read."""
        other = replace(self, counts=counts)
        if "trips" in vars(self):
            other.trips = self.trips
        return other

    def inputs(self) -> dict[str, dict[str, str]]:
        """Each file's name and hash, and whether a built-in city's file is the original."""
        found: dict[str, dict[str, str]] = {}
        for path in self.files:
            digest = sha256(path)
            name = f"{path.name} ({len(found) + 1})" if path.name in found else path.name
            found[name] = {"sha256": digest}
            if self.originals.get(path.name, digest) != digest:
                found[name]["note"] = "differs from the original"
        return found


def check_city(city: object) -> None:
    if not isinstance(city, City):
        raise InputError(
            f"The city is {described(city)}, not a City. Open it first: railnb.load(...) takes a "
            "name, a file or a frame."
        )


def load(
    source: str | Path | pd.DataFrame | City,
    *,
    data: str | Path | None = None,
    slot: str | int | None = None,
    stations: Sequence[str] = (),
    first_day: Day | None = None,
    last_day: Day | None = None,
    all_hours: bool = False,
    size: int | None = None,
    country: str | None = None,
    trips: bool = False,
) -> City:
    """Open a city.

    Parameters
    ----------
    source : str, path, DataFrame or City
        A built-in city, a city file, or a file, pattern or frame in the standard columns.
    data : path, optional
        The folder that holds the real cities' files. What is absent is downloaded into it.
    slot : str or int, optional
        Sum to slots of this length, such as "15min" or "1h".
    stations : list of str
        Keep only these.
    first_day, last_day : date or str, optional
        Keep only the days between, both included.
    all_hours : bool
        Keep the slots outside the city file's service hours.
    size : int, optional
        The number of trips in `nanjing-sim`.
    country : str, optional
        A code such as "CN" or "DE-BY", for its holidays and weekend. It replaces a city file's.
    trips : bool
        Say that you will use the city's trips, as `check` does. Card records are then scanned
        once, not twice.

    Returns
    -------
    City
        With `counts`, `trips` if it has card records, and the `ledger` of rows kept and dropped.

    Examples
    --------
    >>> railnb.load("beijing-sim", slot="1h").counts.values.shape  # series, days, slots
    (6, 14, 16)
    """
    minutes = slot_minutes(slot) if slot else None
    if country is not None:
        Calendar(country := str(country))  # a wrong code fails before the files are read
    if isinstance(source, City):
        city = source.with_counts(source.counts.coarsen(minutes)) if minutes else source
        if country:
            calendar = replace(city.counts.calendar, country=country)
            city = replace(city, counts=replace(city.counts, calendar=calendar))
    else:
        spec, folder, files = _describe(source, data, minutes, size)
        spec.service = None if all_hours else spec.service
        spec.country = country or spec.country
        city = _read(spec, folder, minutes or spec.slot, trips)
        city.files = [] if spec.simulated and not files else files + city.files
    counts = city.counts.during(first_day, last_day)
    return city.with_counts(counts.stations(chosen) if (chosen := listed(stations)) else counts)


def _describe(
    source: str | Path | pd.DataFrame, data: str | Path | None, slot: int | None, size: int | None
) -> tuple[CityFile, Path, list[Path]]:
    """The source's city file, the folder that its paths start from, and the file itself."""
    if size and str(source) != "nanjing-sim":
        raise InputError("Only nanjing-sim has a size.")
    if isinstance(source, pd.DataFrame):
        return frame_city(source), Path(), []
    if not isinstance(source, str | Path):
        raise InputError(
            f"The source is {described(source)}. Give a city's name, a file's name or a frame."
        )
    if str(source) in built_in.names():
        spec = built_in.city_file(str(source))
        if spec.simulated:
            return spec, simulate(spec, size), []
        folder, spec.tables = (
            download.data_folder(data),
            fitting_tables(spec.tables, slot or spec.slot),
        )
        for original in download.originals(spec):
            if original.file in spec.events.files or any(
                original.file in t.files for t in spec.tables
            ):
                download.fetch(original, folder)
        return spec, folder / source, []
    path = Path(source)
    if not (path.suffix or path.exists()):
        names = ", ".join(built_in.names())
        raise InputError(f"'{source}' is neither a file nor a built-in city ({names}).")
    if path.suffix.lower() in (".yml", ".yaml"):
        return read_city_file(find_files([str(path)], Path())[0]), path.parent, [path]
    return standard_city(str(path), path.stem), Path(), []


def _read(spec: CityFile, folder: Path, slot: int | None, trips: bool) -> City:
    reading = read_city(spec, folder, slot, trips)
    patterns = [pattern for table in fitting_tables(spec.tables, slot) for pattern in table.files]
    calendar = replace(reading.counts.calendar, quiet_days=quiet_days(reading.counts))
    known = read_known(spec, folder, list(reading.counts.series.station.unique()))
    return City(
        spec.name,
        replace(reading.counts, calendar=calendar),
        known=known,
        about=spec.about,
        simulated=spec.simulated,
        ledger=reading.ledger,
        files=find_files(patterns, folder) + known.files,
        records=reading.records,
        timezone=spec.timezone,
        title=spec.title,
        caveat=spec.caveat,
        originals={each.file: each.sha256 for each in download.originals(spec)},
    )
