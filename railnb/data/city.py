"""A city: its counts, its trips, and the record of how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from railnb.data import built_in, download
from railnb.data.calendar import Day
from railnb.data.cityfile import (
    FORMAT,
    RECORD_LAYOUTS,
    CityFile,
    Columns,
    Table,
    read_city_file,
    slot_minutes,
)
from railnb.data.counts import Counts
from railnb.data.read import tallies
from railnb.data.read.assemble import assemble
from railnb.data.read.files import find_files, open_sheets
from railnb.data.read.pairing import read_trips
from railnb.data.read.roles import Rows
from railnb.data.read.spelling import header_key
from railnb.data.simulate import simulate
from railnb.data.trips import Trips
from railnb.errors import InputError, Unsupported, described, listed
from railnb.resources import scratch, sha256


@dataclass
class City:
    name: str
    counts: Counts
    about: str = ""
    simulated: bool = False
    ledger: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: list[Path] = field(default_factory=list)
    card_tables: list[Rows] = field(default_factory=list)
    caveat: str = ""
    originals: dict[str, str] = field(default_factory=dict)  # a built-in city's published hashes
    trips_until: pd.Timestamp | None = None  # hides later trips, to check for look-ahead

    @cached_property
    def trips(self) -> Trips:
        """Read on first use, since most work needs counts alone."""
        if not self.card_tables:
            raise Unsupported(f"This needs card records, and {self.name} has no card ids.")
        trips = read_trips(self.card_tables)
        return trips.known_at(self.trips_until) if self.trips_until else trips

    @property
    def counted_from_cards(self) -> bool:
        return bool(self.card_tables) and self.card_tables[0].city.counts_records

    def with_counts(self, counts: Counts) -> "City":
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
    source: "str | Path | pd.DataFrame | City",
    *,
    data: str | Path | None = None,
    slot: str | int | None = None,
    stations: Sequence[str] = (),
    first_day: Day | None = None,
    last_day: Day | None = None,
    all_hours: bool = False,
    size: int | None = None,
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
    if isinstance(source, City):
        city = source.with_counts(source.counts.coarsen(minutes)) if minutes else source
    else:
        spec, folder, files = _describe(source, data, minutes, size)
        spec.service = None if all_hours else spec.service
        city = _read(spec, folder, minutes or spec.slot)
        city.caveat = spec.caveat
        city.originals = {each.file: each.sha256 for each in download.originals(spec)}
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
        source.to_parquet(path := scratch(".parquet"), index=False)
        return _standard(str(path), "my city"), Path(), []
    if not isinstance(source, str | Path):
        raise InputError(
            f"The source is {described(source)}. Give a city's name, a file's name or a frame."
        )
    if str(source) in built_in.names():
        spec = built_in.city_file(str(source))
        if spec.simulated:
            return spec, simulate(spec, size), []
        folder, spec.tables = download.data_folder(data), _fitting(spec.tables, slot or spec.slot)
        for original in download.originals(spec):
            if any(original.file in t.files for t in spec.tables):
                download.fetch(original, folder)
        return spec, folder / source, []
    path = Path(source)
    if not (path.suffix or path.exists()):
        names = ", ".join(built_in.names())
        raise InputError(f"'{source}' is neither a file nor a built-in city ({names}).")
    if path.suffix.lower() in (".yml", ".yaml"):
        return read_city_file(find_files([str(path)], Path())[0]), path.parent, [path]
    return _standard(str(path), path.stem), Path(), []


def _standard(pattern: str, name: str) -> CityFile:
    """The city file of a table that already has the standard columns."""
    sheet = open_sheets(find_files([pattern], Path())[0], ["time"], header=True)[0]
    have = set(map(header_key, sheet.names))
    layout, roles = "counts", "time station direction count"
    if "count" not in have and "direction" in have:
        layout, roles = "taps", "time card station direction"
    elif "count" not in have:
        layout, roles = "trips", "time card origin destination exit_time"
    if "time" not in have or not (
        have >= {"count", "station"} or ("card" in have and "count" not in have)
    ):
        raise InputError(
            f"{sheet.label} has the columns {sheet.names[:15]}, not `time, station, direction, "
            "count` "
            "or `card, time, origin, destination`. `railnb init` writes a city file for it."
        )
    named = {role: role for role in roles.split() if header_key(role) in have}
    if layout == "trips" and "station" in have:
        named.setdefault("origin", "station")
    table = Table(files=[pattern], layout=layout, columns=Columns(**named))
    return CityFile(format=FORMAT, name=name, tables=[table])


def _fitting(tables: list[Table], slot: int | None) -> list[Table]:
    """Of tables published at several slot lengths, those with the longest that fits."""
    offered = sorted({table.slot for table in tables if table.slot})
    fitting = [each for each in offered if not slot or slot % each == 0]
    best = fitting[-1] if fitting and slot else offered[0] if offered else None
    return [table for table in tables if table.slot in (None, best)]


def _read(spec: CityFile, folder: Path, slot: int | None) -> City:
    chosen = _fitting(spec.tables, slot)
    tables = [Rows.open(spec, table, folder) for table in chosen]
    counted = [r for r in tables if spec.counts_records or r.table.layout not in RECORD_LAYOUTS]
    reader = (
        partial(tallies.count_records, slot=slot) if spec.counts_records else tallies.read_counts
    )
    label = ", ".join(dict.fromkeys(rows.label for rows in counted))
    found = tallies.combine([rows.read(reader) for rows in counted])
    if twins := tallies.twin_spellings(found):
        spec.aliases = {old: twins.get(new, new) for old, new in spec.aliases.items()} | twins
        found = tallies.combine([rows.read(reader) for rows in counted])
    counts, ledger = assemble(found, spec, label, slot)
    files = find_files([pattern for table in chosen for pattern in table.files], folder)
    with_cards = [rows for rows in tables if rows.table.columns.card]
    counts = counts.coarsen(slot or counts.slot)
    return City(spec.name, counts, spec.about, spec.simulated, ledger, files, with_cards)
