"""Counts in a few words, so that a reader can see at once whether they were read right."""

import numpy as np
import pandas as pd

from railnb.data.cityfile import clock_text
from railnb.data.counts import Counts

SIDE_NAMES = {"in": "entries", "out": "exits"}
BAR_WIDTH = 40


def extent(counts: Counts) -> str:
    hours = f"{clock_text(counts.start)} to {clock_text(counts.minutes[-1] + counts.slot)}"
    slots = f"{counts.per_day} slots of {counts.slot} minutes from {hours}"
    return (
        f"{counts.series.station.nunique():,} station(s), {len(counts.days):,} days from "
        f"{counts.days[0].date()} to {counts.days[-1].date()}, "
        f"{'daily totals' if counts.daily else slots}"
    )


def in_a_line(counts: Counts) -> str:
    """Enough to tell two readings apart."""
    parts = [extent(counts)]
    for side, rows in counts.series.groupby("direction").indices.items():
        flow = np.nansum(counts.values[rows], axis=1)
        busiest = counts.series.station[rows[flow.sum(axis=1).argmax()]]
        middle = flow.sum(axis=0) @ (counts.minutes + counts.slot / 2) / max(flow.sum(), 1)
        when = "" if counts.daily else f", on average at {clock_text(middle)}"
        parts.append(f"{flow.sum():,.0f} {SIDE_NAMES[side]} (most at {busiest}{when})")
    return "; ".join(parts)


def at_a_glance(counts: Counts) -> str:
    """The dates, the busiest stations, and the day with the median flow, hour by hour."""
    entries = counts.entries()
    by_station = pd.Series(np.nansum(entries.flat, axis=1), entries.series.station)
    by_day = np.nansum(entries.values, axis=0)
    day = np.argsort(by_day.sum(axis=1), kind="stable")[len(by_day) // 2]
    totals = counts.series.assign(n=np.nansum(counts.flat, axis=1)).groupby("direction").n.sum()
    lines = [
        f"Read {extent(counts)}.",
        f"In all: {' and '.join(f'{n:,.0f} {SIDE_NAMES[side]}' for side, n in totals.items())}.",
        f"Busiest stations: {', '.join(by_station.nlargest(5).index)}.",
        f"A typical day, {counts.days[day]:%A %Y-%m-%d}, has {by_day[day].sum():,.0f} "
        f"{SIDE_NAMES[entries.series.direction[0]]}.",
    ]
    by_hour = pd.Series(by_day[day]).groupby(counts.minutes // 60).sum()
    for hour, riders in () if counts.daily else by_hour.items():
        bar = "#" * round(BAR_WIDTH * riders / max(by_hour.max(), 1))
        lines.append(f"  {clock_text(60 * hour)} {riders:>11,.0f} {bar}".rstrip())
    return "\n".join(lines)


def dropped(ledger: pd.DataFrame, least_share: float = 0) -> list[str]:
    """A sentence for each rule that took passengers, if it took over this share of them."""
    lines = (
        ledger[2:][ledger.passengers[2:] > least_share * ledger.passengers[0]]
        if len(ledger)
        else ledger
    )
    return [
        f"{line.outcome.capitalize()}: {line.passengers:,} passengers "
        f"({line.passengers / ledger.passengers[0]:.1%})."
        for line in lines.itertuples()
    ]
