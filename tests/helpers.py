"""Small cities for tests. Every row here is invented."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import railnb
from railnb.data.calendar import Calendar
from railnb.data.city import City
from railnb.data.counts import Counts

DATA = Path(os.environ.get("RAILNB_DATA") or Path(__file__).parents[2] / "shared" / "data")
needs_real_data = pytest.mark.skipif(
    not (DATA / "hangzhou").is_dir(), reason="set RAILNB_DATA to a folder with the real cities"
)


def city_of(values, first="2024-03-04", slot=60, start=360, days=None, country=None):
    values = np.array(values, float)
    days = pd.date_range(first, periods=values.shape[1]) if days is None else days
    series = pd.DataFrame({"station": [f"S{i}" for i in range(len(values))], "direction": "in"})
    return City("test", Counts(values, series, days, start, slot, Calendar(country)))


def demand(series=3, days=21, slots=16, seed=0, size=200):
    """Poisson counts [series, day, slot] around two peaks, with a level for each day."""
    rng = np.random.default_rng(seed)
    shape = 0.3 + np.sin(np.linspace(0, 2 * np.pi, slots)) ** 2
    level = rng.lognormal(0, 0.5, (series, 1, 1)) * rng.lognormal(0, 0.1, (series, days, 1))
    return rng.poisson(size * level * shape).astype(float)


def trips(days, cards=150, seed=0, stations=("North", "South", "East", "West", "Park")):
    """Half of the cards commute on weekdays; the others ride now and then."""
    rng, rows = np.random.default_rng(seed), []
    for card in range(cards):
        home, work = rng.choice(stations, 2, replace=False)
        usual = rng.normal(8 * 60, 30)
        for day in days:
            commutes = card % 2 == 0 and day.day_of_week < 5
            if rng.random() < (0.9 if commutes else 0.3):
                goal = work if commutes else rng.choice([s for s in stations if s != home])
                out = rng.normal(usual, 5) if commutes else rng.uniform(361, 15 * 60)
                back = rng.uniform(16 * 60, 22 * 60 - 1)
                rows += [(card, day, out, home, goal), (card, day, back, goal, home)]
    frame = pd.DataFrame(rows, columns=["card", "day", "minute", "origin", "destination"])
    time = frame.pop("day") + pd.to_timedelta((60 * frame.pop("minute")).round(), "s")
    cards = [f"{98765432100000000 + 7919 * card}" for card in frame.card]
    return frame.assign(card=cards, time=time, exit_time=time + pd.Timedelta(minutes=20))


def write_city(folder, tables, **keys):
    path = folder / "city.yml"
    content = {"format": 1, "name": "test", **keys, "tables": tables}
    path.write_text(yaml.safe_dump(content, allow_unicode=True), encoding="utf-8")
    return path


def as_dict(frame):
    """The non-zero cells of a counts table."""
    rows = frame[frame["count"] > 0]
    keys = zip(rows.time, rows.station.astype(str), rows.direction.astype(str), strict=True)
    return dict(zip(keys, rows["count"], strict=True))


def repeat_yesterday(past, horizon, season):
    return np.resize(past[-season:], horizon)


def through_init(folder, files, answers=None):
    questions = railnb.init(files, path := folder / "city.yml")
    text = path.read_text(encoding="utf-8")
    assert len(questions) == len(answers or {}), text
    for question, answer in (answers or {}).items():
        assert question in text, text
        text = text.replace(question, answer)
    path.write_text(text, encoding="utf-8")
    city = railnb.load(path)
    ledger = city.ledger.set_index("outcome").rows
    assert ledger["read"] == ledger.drop("read").sum()
    return city


def totals(city):
    return city.counts.to_frame().groupby("direction", observed=True)["count"].sum().to_dict()


def taps_of(rides):
    entries = rides.assign(station=rides.origin, direction="in")
    exits = rides.assign(station=rides.destination, direction="out", time=rides.exit_time)
    both = pd.concat([entries, exits])[["card", "time", "station", "direction"]]
    return both.sort_values("time", ignore_index=True)


def weekly(first, last, country=None, series=2, slots=16, seed=0, noise=0.02, weekend=(5, 6)):
    """A city whose days off have 40% of a workday's riders, and its true rates."""
    rng, days = np.random.default_rng(seed), pd.date_range(first, last)
    works = Calendar(country).workdays(days) if country else ~days.day_of_week.isin(weekend)
    shape = 0.3 + np.sin(np.linspace(0.2, 2 * np.pi, slots)) ** 2
    rate = 400 * np.arange(1, series + 1)[:, None, None] * np.where(works, 1, 0.4)[:, None] * shape
    values = rng.poisson(rate * rng.lognormal(0, noise, (series, len(days), 1)))
    return city_of(values, days=days, country=country), rate


def saved_city(folder, city, **keys):
    """The same counts, loaded through a city file with these keys."""
    city.counts.to_frame().to_csv(folder / "counts.csv", index=False)
    columns = {name: name for name in ("time", "station", "count")}
    table = {"files": "counts.csv", "layout": "counts", "columns": columns}
    return railnb.load(write_city(folder, [table], **keys))
