"""The chapters that run on a city, what each needs, and the report that says so."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb.data import quality
from railnb.data.city import City
from railnb.errors import Unsupported
from railnb.models.holiday import holiday_pairs
from railnb.models.rider_split import paper_weeks, week_of

SHOWN_ROWS = 20


def _days(need: int, workdays: bool = False) -> Callable[[City], str]:
    def lacks(city: City) -> str:
        counts = city.counts
        active = np.nansum(counts.entries().values, axis=(0, 2)) > 0
        have = int((active & counts.workday).sum() if workdays else active.sum())
        if have < need:
            return f"{need} {'workdays' if workdays else 'days'} of counts; the data has {have}"
        return "" if counts.per_day >= 8 else f"8 slots a day; the data has {counts.per_day}"

    return lacks


def _repeated_holiday(city: City) -> str:
    hint = "" if city.counts.calendar.country else " (the city file names no `country`)"
    lack = f"the same holiday of two days or more in two years, each with the week before it{hint}"
    return _days(2)(city) if any(len(pair.new) > 1 for pair in holiday_pairs(city.counts)) else lack


def _weeks_of_cards(city: City) -> str:
    if not city.counted_from_cards:
        return "counts made from card records with card ids"
    if (week_of(city.counts)[paper_weeks(city.counts)[0]] > 0).sum() < 5:
        have = city.counts.workday.sum()
        return (
            f"three weeks of card records: to label, to train and to test; the data has {have} "
            "workdays"
        )
    return _days(8)(city)


def _trips_with_destinations(city: City) -> str:
    lack = "card records with a card id, an origin and a destination"
    if not city.card_tables:
        return lack
    found = "SELECT count(*), count(DISTINCT time::DATE) FROM trips WHERE destination IS NOT NULL"
    trips, days = city.trips.query(found).iloc[0]
    enough = trips >= 1000 and days >= 10
    return (
        ""
        if enough
        else f"1,000 trips over 10 days; the data has {trips:,} over {days}"
        if trips
        else lack
    )


@dataclass(frozen=True)
class Chapter:
    name: str
    simulated: tuple[str, ...]  # its cities in the default book
    needs: Callable[[City], str] = lambda city: ""
    once: bool = False  # an audit runs it on the first city alone

    def lacks(self, city: City) -> str:
        """What the chapter needs and the city does not have; "" if nothing."""
        try:
            return self.needs(city)
        except Unsupported as error:
            return f"usable card records. {error}".rstrip(".")


# The slowest come first, so that workers finish together.
CHAPTERS = (
    Chapter("destination", ("nanjing-sim",), _trips_with_destinations),
    Chapter("rider-split", ("changsha-sim",), _weeks_of_cards),
    Chapter("arma-rbf", ("beijing-sim",), _days(6)),
    Chapter("holiday", ("suzhou-sim",), _repeated_holiday),
    Chapter("pooled", ("nanjing-sim",), _days(8)),
    Chapter("compare", ("nanjing-sim", "suzhou-sim", "changsha-sim", "beijing-sim"), _days(8)),
    Chapter("cloud", ("nanjing-sim",), _days(4, workdays=True)),
    Chapter("toolbox", ("nanjing-sim",), _days(8), once=True),
    Chapter("data", ("beijing-sim",)),
)


@dataclass(frozen=True)
class Report:
    summary: str
    tables: dict[str, pd.DataFrame]

    def __str__(self) -> str:
        parts = [self.summary]
        for title, table in self.tables.items():
            shown = table.head(SHOWN_ROWS).to_string(index=False) if len(table) else "none"
            more = f"\n... and {len(table) - SHOWN_ROWS:,} more" * (len(table) > SHOWN_ROWS)
            parts.append(f"{title}\n{shown}{more}")
        return "\n\n".join(parts)


def check(city: City) -> Report:
    """Data quality, and which chapters the data supports."""
    lacking = {chapter.name: chapter.lacks(city) for chapter in reversed(CHAPTERS)}
    rows = [(name, f"no: needs {lack}" if lack else "yes") for name, lack in lacking.items()]
    support = pd.DataFrame(rows, columns=["chapter", "supported"])
    return Report(quality.summary(city), quality.report(city) | {"Chapters": support})
