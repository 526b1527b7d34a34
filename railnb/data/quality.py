"""The quality report: what was read, what is missing, and what looks wrong."""

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.cityfile import clock_text
from railnb.data.counts import Counts

ODD_LEVEL = 0.35
IMBALANCE = 1.5


def summary(city: City) -> str:
    counts = city.counts
    end = counts.start + counts.per_day * counts.slot
    return (
        f"{city.name}{' (simulated)' if city.simulated else ''}: "
        f"{counts.series.station.nunique():,} "
        f"station(s), {len(counts.days):,} days from {counts.days[0].date()} to "
        f"{counts.days[-1].date()}, "
        f"{counts.per_day} slots of {counts.slot} minutes from {clock_text(counts.start)} to "
        f"{clock_text(end)}."
    )


def missing_days(counts: Counts) -> pd.DataFrame:
    """Runs of days with no data at all."""
    one = pd.Timedelta(days=1)
    runs = pd.DataFrame({"from": counts.days[:-1] + one, "to": counts.days[1:] - one})
    return (
        runs.assign(days=(runs["to"] - runs["from"]).dt.days + 1)
        .query("days > 0")
        .reset_index(drop=True)
    )


def lifetimes(counts: Counts) -> pd.DataFrame:
    """Each series' first and last day with passengers, and its missing slots in between."""
    active = np.nansum(counts.values, axis=2) > 0
    first, last = active.argmax(axis=1), len(counts.days) - 1 - active[:, ::-1].argmax(axis=1)
    day = np.arange(len(counts.days))
    open_ = (day >= first[:, None]) & (day <= last[:, None])
    return counts.series.assign(
        first_day=counts.days[first].where(active.any(axis=1)),
        last_day=counts.days[last].where(active.any(axis=1)),
        missing_slots=(np.isnan(counts.values).sum(axis=2) * open_).sum(axis=1),
    )


def balance(counts: Counts) -> pd.DataFrame:
    """The network's entries and exits, and the stations where one is 1.5 times the other."""
    totals = counts.series.assign(n=np.nansum(counts.flat, axis=1).round().astype(int))
    table = totals.pivot_table("n", "station", "direction", "sum", fill_value=0, sort=False)
    if table.shape[1] < 2:
        return pd.DataFrame(columns=["station", "in", "out"])
    uneven = table[table.max(axis=1) > IMBALANCE * table.min(axis=1)]
    both = pd.concat([table.sum().to_frame("(all stations)").T, uneven])
    return both[["in", "out"]].rename_axis(index="station", columns=None).reset_index()


def odd_days(counts: Counts) -> pd.DataFrame:
    """Days whose total is 35% off their type's median, or whose shape is the other type's."""
    flow = np.nansum(counts.entries().values, axis=0)
    total, works = flow.sum(axis=1), counts.workday
    shape = flow / np.maximum(total, 1)[:, None]
    usual = {kind: np.median(shape[works == kind], axis=0) for kind in set(works)}
    distance = {kind: np.abs(shape - median).sum(axis=1) for kind, median in usual.items()}
    rows = []
    for day, kind in enumerate(works):
        ratio = total[day] / max(np.median(total[works == kind]), 1)
        other = (not kind) in distance and distance[not kind][day] < 0.7 * distance[kind][day]
        if other or abs(ratio - 1) > ODD_LEVEL:
            finding = (
                f"shaped like a {_kind(not kind)}"
                if other
                else "very high"
                if ratio > 1
                else "very low"
            )
            rows.append((counts.days[day], _kind(kind), round(100 * ratio), finding))
    return pd.DataFrame(rows, columns=["day", "calendar", "percent_of_usual", "finding"])


def _kind(works: bool) -> str:
    return "workday" if works else "day off"


def report(city: City) -> dict[str, pd.DataFrame]:
    """Every table of the report, by title. An empty table means nothing was found."""
    counts, lives = city.counts, lifetimes(city.counts)
    whole = (lives.first_day == counts.days[0]) & (lives.last_day == counts.days[-1])
    tables = {"Rows": city.ledger}
    if city.card_tables:
        tables["Card records to trips"] = city.trips.ledger
    return tables | {
        "Days with no data": missing_days(counts),
        "Gaps": lives[lives.missing_slots > 0].drop(columns=["first_day", "last_day"]),
        "Stations that open or close": lives[~whole].drop(columns="missing_slots"),
        "Entry and exit balance": balance(counts),
        "Days unlike their type": odd_days(counts),
    }
