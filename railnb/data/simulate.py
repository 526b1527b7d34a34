"""Seeded, simulated cities. Four have the dates and scale of the papers' private data.

They model people and demand: commuters, occasional riders, a level that shifts from day to
day, and more spread than Poisson's. No number here is fitted to a method or a printed result.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from railnb.data.calendar import Calendar
from railnb.data.cityfile import CityFile
from railnb.errors import InputError
from railnb.resources import scratch

Rng = np.random.Generator
PAPER_TRIPS = 16_850_000
DEFAULT_TRIPS = 200_000
# When people travel: (hour, spread in hours) of the morning, midday, evening and late waves.
WAVES = np.array([(8.0, 0.75), (13.5, 3.4), (17.9, 1.0), (20.7, 1.2)])
DAY_OFF_MIX = np.array([0.05, 0.58, 0.10, 0.09])
HOLIDAY_MIX = np.array([0.04, 0.74, 0.13, 0.15])


def simulate(city: CityFile, size: int | None = None) -> Path:
    """Write the city's tables as Parquet files in a new folder, and return the folder."""
    if size is not None and not 1_000 <= size <= PAPER_TRIPS:
        raise InputError(f"The size is 1,000 to {PAPER_TRIPS:,} trips, not {size:,}.")
    (folder := scratch()).mkdir()
    for name in [*(table.files[0] for table in city.tables), *city.events.files]:
        rng = np.random.default_rng(list(_FILES).index(name))
        parts = map(pa.Table.from_pandas, _FILES[name](rng, city, size or DEFAULT_TRIPS))
        first = next(parts)
        with pq.ParquetWriter(folder / name, first.schema) as writer:
            for part in chain([first], parts):
                writer.write_table(part)
    return folder


def _drift(rng: Rng, shape: tuple[int, ...], spread: float, memory: float) -> np.ndarray:
    """A positive factor that wanders along the last axis: the exponential of an AR(1)."""
    level = rng.normal(0, spread, shape)
    for t in range(1, shape[-1]):
        level[..., t] = memory * level[..., t - 1] + np.sqrt(1 - memory**2) * level[..., t]
    return np.exp(level)


def station_counts(
    rng: Rng, city: CityFile, days: pd.DatetimeIndex, daily: dict[str, float], sides: list[str]
) -> pd.DataFrame:
    """Negative binomial counts around each station's mix of waves. `daily` gives its size."""
    assert city.service and city.slot
    calendar, n = Calendar(city.country, city.calendar), len(daily)
    minutes = np.arange(city.service.start, city.service.end, city.slot)
    bells = np.exp(-0.5 * (((minutes + city.slot / 2) / 60 - WAVES[:, :1]) / WAVES[:, 1:]) ** 2)
    bells /= bells.sum(axis=1, keepdims=True)
    homes, sights = rng.beta(2, 2, n), rng.lognormal(0, 0.35, n)
    workday = calendar.workdays(days)
    holiday = days.isin([day for each in calendar.holidays(days) for day in each.days])
    growth = rng.normal(1.15, 0.08, (n, 1)) ** ((days - days[0]).days.to_numpy() / 365)
    level = _drift(rng, (len(days),), 0.05, 0.5) * _drift(rng, (n, len(days)), 0.04, 0.5)
    size = np.array(list(daily.values()))[:, None] * growth * level
    frames = []
    for side in sides:
        leaving = homes if side == "in" else 1 - homes
        mix = np.c_[
            0.08 + 0.32 * leaving, np.full(n, 0.42), 0.36 - 0.28 * leaving, np.full(n, 0.06)
        ]
        off = np.where(holiday[:, None], HOLIDAY_MIX * sights[:, None, None], DAY_OFF_MIX)
        mean = size[..., None] * (np.where(workday[:, None], mix[:, None], off) @ bells)
        memory = np.exp(-city.slot / 90)  # weather and events last an hour or two
        mean *= _drift(rng, mean.shape[1:], 0.04, memory) * _drift(rng, mean.shape, 0.07, memory)
        times = (days.to_numpy()[:, None] + minutes.astype("timedelta64[m]")).ravel()
        count = rng.poisson(mean * rng.gamma(100, 1 / 100, mean.shape)).ravel()
        columns = {"time": np.tile(times, n), "station": np.repeat(list(daily), len(times))}
        frames.append(pd.DataFrame(columns | {"direction": side, "count": count}))
    return pd.concat(frames, ignore_index=True)


def card_trips(
    rng: Rng, city: CityFile, days: pd.DatetimeIndex, trips: int, stations: int
) -> Iterator[pd.DataFrame]:
    """About `trips` trips by commuters, flexible regulars and occasional riders, in batches."""
    assert city.service
    workday = Calendar(city.country, city.calendar).workdays(days)
    level = _drift(rng, (len(days),), 0.05, 0.5)
    living, visiting = (rng.dirichlet(np.full(stations, shape)) for shape in (3.0, 1.0))
    share = np.array([0.08, 0.14, 0.78])  # of the cards, by kind
    chance = np.where(workday, [[0.85], [0.5], [0.07]], [[0.25], [0.35], [0.11]]) * level
    return_chance, errand_chance = 0.75, np.array([0.05, 0.3, 0.6])
    # About one return in twenty would come after closing time.
    cards = round(trips / (share @ chance.sum(axis=1) * (1 + 0.95 * return_chance)))
    for first in range(0, cards, 100_000):
        n = min(100_000, cards - first)
        kind = rng.choice(3, n, p=share)
        home, work, haunt = (rng.choice(stations, n, p=p) for p in (living, visiting, visiting))
        two_offices = rng.random(n) < 0.1
        leaves, stays = rng.normal(8 * 60, 40, n), rng.normal(9.7 * 60, 45, n)
        card, day = np.nonzero(rng.random((n, len(days))) < chance[kind])
        m, who = len(card), kind[card]
        routine = workday[day] & (who < 2) & (rng.random(m) > errand_chance[who])
        jitter = np.where(who == 0, 7, 50)
        out = np.where(routine, rng.normal(leaves[card], jitter), 390 + 840 * rng.beta(1.7, 2.3, m))
        back = out + np.where(routine, rng.normal(stays[card], 3 * jitter), rng.gamma(3, 60, m))
        elsewhere = np.where(rng.random(m) < 0.4, haunt[card], rng.choice(stations, m, p=visiting))
        office = np.where(two_offices[card] & (rng.random(m) < 0.4), haunt[card], work[card])
        goal = np.where(routine, office, elsewhere)
        goal = np.where(goal == home[card], (goal + 1) % stations, goal)
        ride = 6 + 40 * np.abs(goal - home[card]) / stations + rng.gamma(2, 2, m)
        returns = (rng.random(m) < return_chance) & (back > out + ride + 5)
        minute, start, end = np.r_[out, back], np.r_[home[card], goal], np.r_[goal, home[card]]
        made = (
            np.r_[np.ones(m, bool), returns]
            & (minute >= city.service.start)
            & (minute < city.service.end)
        )
        time = np.tile(days.to_numpy()[day], 2) + (60 * minute).astype("timedelta64[s]")
        names = [f"S{i + 1:03d}" for i in range(stations)]
        frame = {
            "card": np.tile(card, 2) + first + 10_000_000,
            "time": time,
            "origin": pd.Categorical.from_codes(start, names),
            "destination": pd.Categorical.from_codes(end, names),
            "exit_time": time + (60 * np.tile(ride, 2)).astype("timedelta64[s]"),
        }
        yield pd.DataFrame(frame)[made].reset_index(drop=True)


def _suzhou(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    days = pd.date_range("2018-09-15", "2018-09-24").append(
        pd.date_range("2019-09-06", "2019-09-15")
    )
    daily = {f"S{i + 1:03d}": riders for i, riders in enumerate(rng.gamma(1.1, 8000, 93) + 150)}
    yield station_counts(rng, city, days, daily, ["in"])


def _changsha(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    for batch in card_trips(rng, city, pd.date_range("2017-06-03", "2017-06-30"), 217_000, 30):
        yield batch[["card", "time"]]


def _beijing(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    daily = {"新街口": 14_000.0, "平安里": 20_000.0, "西四": 10_000.0}
    yield station_counts(rng, city, pd.date_range("2019-03-04", "2019-03-17"), daily, ["in", "out"])


def _nanjing(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    yield from card_trips(rng, city, pd.date_range("2018-03-01", "2018-03-31"), size, 160)


def _nanjing_line(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    daily = {f"S{i + 1:03d}": riders for i, riders in enumerate(rng.gamma(2, 7500, 26))}
    yield station_counts(rng, city, pd.date_range("2013-12-09", "2013-12-22"), daily, ["in"])


def _matches(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    start = pd.date_range("2018-03-03 19:00", "2019-12-31", freq="11D")
    end = start + pd.Timedelta(hours=2)
    yield pd.DataFrame({"station": "Stadium", "start": start, "end": end, "kind": "match"})


def _two_years(rng: Rng, city: CityFile, size: int) -> Iterator[pd.DataFrame]:
    """In July and August a sixth of the riders are away. A match's crowd leaves as it ends."""
    names = [name for line in city.groups.values() for name in line]
    daily = dict(zip(names, rng.gamma(4, 3000, len(names)), strict=True))
    frame = station_counts(rng, city, pd.date_range("2018-01-01", "2019-10-13"), daily, ["in"])
    frame["count"] = rng.binomial(
        frame["count"], np.where(frame.time.dt.month.isin([7, 8]), 5 / 6, 1)
    )
    leaving = (frame.station == "Stadium") & frame.time.isin(next(_matches(rng, city, size)).end)
    frame.loc[leaving, "count"] += rng.poisson(rng.gamma(16, 150, leaving.sum()))
    yield frame


_FILES: dict[str, Callable[[Rng, CityFile, int], Iterator[pd.DataFrame]]] = {
    "suzhou.parquet": _suzhou,
    "changsha.parquet": _changsha,
    "beijing.parquet": _beijing,
    "nanjing-trips.parquet": _nanjing,
    "nanjing-line.parquet": _nanjing_line,
    "two-years.parquet": _two_years,
    "matches.parquet": _matches,
}
