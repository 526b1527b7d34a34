"""Cells to `Counts`: slots, service days, and a ledger of what each rule dropped."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data.calendar import Calendar
from railnb.data.cityfile import MAX_SLOT, MINUTES_A_DAY, CityFile, clock_text
from railnb.data.counts import NETWORK, Counts
from railnb.data.read.tallies import DUPLICATE, RECORD_SLOT
from railnb.errors import InputError

MAX_STATIONS = 5_000
MAX_CELLS = 200_000_000
SURELY_BUSY = 20  # where this many passengers are usual, none at all means no data


@dataclass
class Sieve:
    """Which cells are still kept, and the rows and passengers that each rule took."""

    cells: pd.DataFrame
    label: str

    def __post_init__(self) -> None:
        self.kept = self.cells.rule.isna().to_numpy().copy()
        self.rows, self.count = self.cells.rows.to_numpy(), self.cells["count"].to_numpy()
        dropped = self.cells[~self.kept].astype({"rows": int}).groupby("rule", observed=True)
        self.lines = {r: (g.rows.sum(), g["count"][g.rows > 0].sum()) for r, g in dropped}
        if (timeless := self.lines.get("no time", (0, 0))[0]) > self.rows.sum() / 3:
            raise InputError(
                f"{self.label}: {timeless:,} rows have no date or time. Fill them in on every row."
            )
        self.drop("no count", np.isnan(self.count))

    def drop(self, rule: str, where: np.ndarray) -> None:
        if (where := where & self.kept).any():
            before = self.lines.get(rule, (0, 0))
            self.lines[rule] = tuple(np.add(before, self._sums(where)))
            self.kept &= ~where
        if not self.rows.any(where=self.kept):
            rules = ", ".join(f"{rule}: {rows:.0f}" for rule, (rows, _) in self.lines.items())
            raise InputError(f"{self.label} has no usable rows ({rules or 'it is empty'}).")

    def ledger(self) -> pd.DataFrame:
        lines = {"read": self._sums(np.ones_like(self.kept)), "kept": self._sums(self.kept)}
        lines |= {f"dropped: {rule}": sums for rule, sums in sorted(self.lines.items()) if sums[0]}
        frame = pd.DataFrame.from_dict(lines, "index", columns=["rows", "passengers"])
        return frame.round().astype(int).rename_axis("outcome").reset_index()

    def _sums(self, where: np.ndarray) -> tuple[int, float]:
        return self.rows.sum(where=where), self.count.sum(
            where=where & (self.rows > 0) & (self.count > 0)
        )


def assemble(
    cells: pd.DataFrame, city: CityFile, label: str, slot: int | None
) -> tuple[Counts, pd.DataFrame]:
    """`slot` is the length that was asked for, if any. Counts come back in their own slots."""
    sieve = Sieve(cells, label)
    seconds = cells.time.to_numpy().astype("datetime64[s]").astype(np.int64)
    minute = np.where(cells.time.isna(), 0, seconds // 60).astype(np.int32)
    sieve.drop(
        "stray date",
        np.isin(minute // MINUTES_A_DAY, stray_days(_rows_by_day(minute // MINUTES_A_DAY, sieve))),
    )
    slot = (
        _record_slot(minute, sieve, slot)
        if city.counts_records
        else _own_slot(seconds, sieve, slot)
    )
    del seconds
    start, end = _service_hours(minute[sieve.kept] % MINUTES_A_DAY, slot, city)
    day, position = np.divmod(minute - start, MINUTES_A_DAY)
    position //= slot
    per_day = -(-(end - start) // slot)
    sieve.drop("outside service hours", position >= per_day)
    if city.counts_records:
        sieve.drop("day with almost no records", _nearly_empty(day, sieve))

    days = np.sort(pd.unique(day[sieve.kept]))
    series, row = _series(cells, sieve.kept, city.network)
    shape = (len(series), len(days), per_day)
    if series.station.nunique() > MAX_STATIONS or np.prod(shape) > MAX_CELLS:
        raise InputError(
            f"{label}: {shape[0]:,} series of {len(days):,} days and {per_day} slots are past "
            "the limit "
            f"of {MAX_STATIONS:,} stations and {MAX_CELLS:,} counts. Check the station column, "
            "or use longer slots."
        )
    place = (row * len(days) + np.searchsorted(days, day)) * per_day + position
    if not city.counts_records:
        sieve.drop(DUPLICATE, _repeats(cells, place, sieve, city.timezone))
    size, used = int(np.prod(shape)), place[sieve.kept]
    values = np.bincount(used, sieve.count[sieve.kept], size)
    seen = np.zeros(size, bool)
    seen[used] = True
    values[~seen] = np.nan
    values = values.reshape(shape)
    if city.counts_records or city.absent == "zero":
        _fill_zeros(values, city.counts_records)
    if "unknown" in cells:
        unknown = cells.unknown.to_numpy() & cells.rule.isna().to_numpy() & (row >= 0)
        values.flat[place[unknown & (position < per_day) & np.isin(day, days)]] = np.nan
    dates = pd.DatetimeIndex(days.astype("datetime64[D]")).as_unit("us")
    calendar = Calendar(city.country, city.calendar)
    return Counts(values, series, dates, start, slot, calendar), sieve.ledger()


def _rows_by_day(day: np.ndarray, sieve: Sieve) -> pd.Series:
    first = day[sieve.kept].min()
    rows = pd.Series(np.bincount(day[sieve.kept] - first, sieve.rows[sieve.kept]))
    return rows.set_axis(rows.index + first)[lambda total: total > 0]


def stray_days(rows: pd.Series) -> pd.Index:
    """Days over 60 days from the rest that hold under half a day's rows, or lie ten years off."""
    run = np.cumsum(np.diff(rows.index, prepend=rows.index[0]) > 60)
    size = rows.groupby(run).transform("sum")
    main = rows[size == size.max()]
    far = (rows.index < main.index[0] - 3650) | (rows.index > main.index[-1] + 3650)
    return rows.index[(size < main.mean() / 2) | far]


def _nearly_empty(day: np.ndarray, sieve: Sieve) -> np.ndarray:
    """Late uploads and exits after midnight make days that would read as all zeros."""
    rows = _rows_by_day(day, sieve)
    return ~np.isin(day, rows.index[rows >= rows.quantile(0.75) / 200])


def _record_slot(minute: np.ndarray, sieve: Sieve, asked: int | None) -> int:
    """Records that are stamped by the hour cannot fill shorter slots."""
    clocks = np.flatnonzero(np.bincount(minute[sieve.kept] % MINUTES_A_DAY))
    hourly = (
        not (clocks % 60).any() and len(clocks) >= 8 and sieve.rows.sum(where=sieve.kept) >= 200
    )
    if hourly and asked and asked < 60:
        raise InputError(
            f"{sieve.label}: its times are whole hours, so slots cannot be {asked} minutes."
        )
    return asked or (60 if hourly else RECORD_SLOT)


def _own_slot(seconds: np.ndarray, sieve: Sieve, stated: int | None) -> int:
    """The longest slot, up to the commonest step between times, that four in five of them fit."""
    times = np.sort(pd.unique(seconds[sieve.kept]))
    commonest = pd.Series(np.diff(times)).mode().min() if len(times) > 1 else 60 * (stated or 0)
    slots = [
        60 * n for n in range(MAX_SLOT, 0, -1) if MINUTES_A_DAY % n == 0 and 60 * n <= commonest
    ]
    step = next((s for s in slots if np.bincount(times % s).max() >= 0.8 * len(times)), 0)
    if not step or commonest > 60 * MAX_SLOT:
        raise InputError(
            f"{sieve.label}: the times do not show a slot of 1 to {MAX_SLOT} minutes. "
            "If each row is one tap, `railnb init` writes a city file that says so."
        )
    phase = np.bincount(times % step).argmax()
    if len(odd := times[times % step != phase]):
        raise InputError(
            f"{sieve.label}: {pd.Timestamp(odd[0], unit='s')} is not the start of one of its "
            f"{step // 60}-minute slots. Correct the time."
        )
    return step // 60


def _service_hours(minutes: np.ndarray, slot: int, city: CityFile) -> tuple[int, int]:
    """The city file's hours, or all those with data: the day starts after the night's gap."""
    if city.service:
        return city.service.start - (city.service.start - int(minutes[0])) % slot, city.service.end
    used = np.flatnonzero(np.bincount(minutes))
    before = np.r_[used[-1] - MINUTES_A_DAY, used[:-1]] + slot
    night = np.where((before < 5 * 60) & (used > 60), used - before, 0)
    night[0] = used[0] - before[0] if used[0] > 60 or not night.any() else night[0]
    if not night.any() and (turn := max(table.next_day_before for table in city.tables)):
        return turn, turn + MINUTES_A_DAY
    first = int(night.argmax())
    return int(used[first]), int(before[first]) + MINUTES_A_DAY


def _series(
    cells: pd.DataFrame, kept: np.ndarray, network: bool
) -> tuple[pd.DataFrame, np.ndarray]:
    """The series in natural order, and each cell's row among them."""
    names = [NETWORK] if network else list(cells.station.cat.categories)
    station = 0 if network else cells.station.cat.codes.to_numpy().astype(np.int64)
    code = 2 * station + (cells.direction == "out").to_numpy()

    def natural(each: int) -> tuple[str, str, int]:
        name = names[each // 2]
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name, each % 2

    found = sorted(np.flatnonzero(np.bincount(code[kept])).tolist(), key=natural)
    row = np.full(2 * len(names) + 2, -1)
    row[found] = np.arange(len(found))
    listed = [(names[each // 2], "out" if each % 2 else "in") for each in found]
    return pd.DataFrame(listed, columns=["station", "direction"]), row[code]


def _repeats(cells: pd.DataFrame, place: np.ndarray, sieve: Sieve, zone: str | None) -> np.ndarray:
    """Rows that repeat a count. Two different counts are an error, unless clocks went back."""
    kept = np.flatnonzero(sieve.kept)
    filled = np.zeros(place.max() + 1, bool)
    filled[place[kept]] = True
    if filled.sum() == len(kept):
        return np.zeros(len(cells), bool)
    shared = cells.iloc[kept[np.bincount(place[kept])[place[kept]] > 1]]
    if zone:
        twice = shared.time.dt.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward")
        shared = shared[twice.notna()]
    key = ["time", "direction", "source"]
    repeated = shared.duplicated([*key, "count"])
    distinct = shared[~repeated]
    for _, clash in distinct[distinct.duplicated(key, keep=False)].groupby(key, observed=True):
        first, second = clash.iloc[0], clash.iloc[1]
        raise InputError(
            f"{sieve.label}: station '{first.station}' ({first.direction}) has two different "
            "counts, "
            f"{first['count']:g} and {second['count']:g}, for {first.time:%Y-%m-%d} "
            f"{clock_text(first.time.hour * 60 + first.time.minute)}. Remove one. If rows add up "
            "(gates, lines), name their column in `parts:`; if clocks went back, set `timezone:`."
        )
    where = np.zeros(len(cells), bool)
    where[shared.index[repeated]] = True
    return where


def _fill_zeros(values: np.ndarray, records: bool) -> None:
    """An absent slot is zero, except where a busy station or the whole export falls silent."""
    silent = np.isnan(values).all(axis=2)
    np.nan_to_num(values, copy=False)
    network = values.sum(axis=0)
    usual = values.sum(axis=(1, 2)) / (~silent).sum(axis=1)
    values[silent & (usual >= SURELY_BUSY)[:, None]] = np.nan
    if records and len(network) > 1:  # an export may begin or end in the middle of a day
        for day, order in ((0, 1), (-1, -1)):
            edge = (network[day, ::order].cumsum() == 0)[::order]
            if np.delete(network, day, axis=0)[:, edge].sum(axis=1).min() >= SURELY_BUSY:
                values[:, day, edge] = np.nan
