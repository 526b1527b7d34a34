"""What a chapter may need of a city. Each function names what is lacking, or returns ""."""

from collections.abc import Callable

import numpy as np

from railnb.data.city import City
from railnb.models.holiday.pairs import holiday_pairs
from railnb.models.rider_split.regulars import labelled_training_days

MIN_SCORED_TRIPS = 1000


def days(city: City, need: int, kind: str = "days") -> str:
    counts = city.counts
    active = np.nansum(counts.entries().values, axis=(0, 2)) > 0
    have = int((active & counts.workday).sum() if kind == "workdays" else active.sum())
    return f"{need} {kind} of counts; the data has {have}" if have < need else ""


def slots(city: City, need: int) -> str:
    have = "daily totals" if city.counts.daily else city.counts.per_day
    return f"{need} slots a day; the data has {have}" if city.counts.per_day < need else ""


def workdays(city: City, need: int) -> str:
    return days(city, need, "workdays")


def repeated_holiday_days(city: City, need: int) -> str:
    if any(len(pair.new) >= need for pair in holiday_pairs(city.counts)):
        return ""
    hint = "" if city.counts.calendar.country else " (the city file names no `country`)"
    return (
        f"the same holiday of {need} days or more in two years, each with the week before it{hint}"
    )


def labelled_workdays(city: City, need: int) -> str:
    """Training days whose cards can be labelled by an earlier week."""
    if not city.counted_from_cards:
        return "counts made from card records with card ids"
    if labelled_training_days(city.counts) >= need:
        return ""
    have = city.counts.workday.sum()
    return (
        f"three weeks of card records: to label, to train and to test; the data has {have} workdays"
    )


def days_of_trips(city: City, need: int) -> str:
    query = "SELECT count(*), count(DISTINCT time::DATE) FROM trips WHERE destination IS NOT NULL"
    trips, have = city.trips.query(query).iloc[0] if city.card_tables else (0, 0)
    if not trips:
        return "card records with a card id, an origin and a destination"
    if trips < MIN_SCORED_TRIPS or have < need:
        return f"{MIN_SCORED_TRIPS:,} trips over {need} days; the data has {trips:,} over {have}"
    return ""


NEEDS: dict[str, Callable[[City, int], str]] = {
    need.__name__: need
    for need in (slots, repeated_holiday_days, labelled_workdays, days_of_trips, workdays, days)
}
