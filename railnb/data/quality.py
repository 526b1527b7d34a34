"""The quality report: what was read, what is missing, and what looks wrong."""

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.data.overview import dropped, extent

ODD_LEVEL = 0.35
IMBALANCE = 1.5
IN_USE, MISSED = 10, 100  # passengers a day, and in all, below which a silence means nothing
NEARBY_DAYS = 28
CHANCE = 4  # standard deviations of counting noise


def summary(city: City) -> str:
    return f"{city.name}{' (simulated)' if city.simulated else ''}: {extent(city.counts)}."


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
    """Each series' first and last day with passengers, and its missing slots in between.

    It `changes` if it is silent at either end for longer than chance or its own habits explain.
    """
    daily = np.nansum(counts.values, axis=2)
    active, day = daily > 0, np.arange(len(counts.days))
    first, last = active.argmax(axis=1), day[-1] - active[:, ::-1].argmax(axis=1)
    open_ = (day >= first[:, None]) & (day <= last[:, None])
    usual = daily.sum(axis=1) / open_.sum(axis=1)
    pause = np.where(open_, day - np.maximum.accumulate(day * active, axis=1), 0).max(axis=1)
    silence = np.maximum(first, day[-1] - last)
    gaps = np.isnan(counts.flat) & np.repeat(open_, counts.per_day, axis=1)
    gaps &= np.arange(gaps.shape[1]) < counts.next_steps()[:, None]  # the export's end is no gap
    return counts.series.assign(
        first_day=counts.days[first].where(active.any(axis=1)),
        last_day=counts.days[last].where(active.any(axis=1)),
        passengers_a_day=usual.round().astype(int),
        missing_slots=gaps.sum(axis=1),
        changes=(usual >= IN_USE) & (usual * silence >= MISSED) & (silence > 2 * pause),
    )


def balance(counts: Counts) -> pd.DataFrame:
    """The network's entries and exits, and the stations where one is 1.5 times the other."""
    totals = counts.series.assign(n=np.nansum(counts.flat, axis=1).round().astype(int))
    table = totals.pivot_table("n", "station", "direction", "sum", fill_value=0, sort=False)
    if table.shape[1] < 2:
        return pd.DataFrame(columns=["station", "in", "out"])
    uneven = table[
        table.max(axis=1) > IMBALANCE * table.min(axis=1) + CHANCE * np.sqrt(table.min(axis=1))
    ]
    both = pd.concat([table.sum().to_frame("(all stations)").T, uneven])
    return both[["in", "out"]].rename_axis(index="station", columns=None).reset_index()


def odd_days(counts: Counts) -> pd.DataFrame:
    """Days whose total is 35% off that of days like them, or whose shape is the other type's.

    A holiday is expected to differ, and is listed only if it is shaped like a workday.
    """
    entries = counts.entries()
    flow, works, days = np.nansum(entries.values, axis=0), counts.workday, counts.days
    total, whole = flow.sum(axis=1), np.isfinite(entries.values).any(axis=0).mean(axis=1)
    shape = flow / np.maximum(total, 1)[:, None]
    holiday = days.isin([day for each in counts.calendar.holidays(days) for day in each.days])
    number, weekday = counts.date_numbers, days.day_of_week.to_numpy()
    rows = []
    for day in np.flatnonzero(whole >= 0.9 * np.median(whole)):
        near = (np.abs(number - number[day]) <= NEARBY_DAYS) & (number != number[day]) & ~holiday
        same_type, other_type = (near & (works == each) for each in (works[day], not works[day]))
        alike = same_type & (weekday == weekday[day])
        alike = same_type if works[day] and alike.sum() < 2 else alike
        if not alike.any() and not (holiday[day] and same_type.any()):
            continue
        alike = alike if alike.any() else same_type
        yardsticks = [
            np.median(total[each]) for each in (alike, same_type if works[day] else alike)
        ]
        usual = min(yardsticks, key=lambda each: abs(each - total[day]))
        ratio, noise = total[day] / max(usual, 1), CHANCE / np.sqrt(max(usual, 1))
        distance = [
            np.abs(shape[day] - np.median(shape[each], axis=0)).sum()
            for each in (alike, other_type)
            if each.any()
        ]
        if distance[-1] < 0.7 * distance[0] - noise:
            finding = f"shaped like a {_kind(not works[day])}"
        elif (
            abs(ratio - 1) > max(ODD_LEVEL, noise)
            and not holiday[day]
            and (alike.sum() > 1 or not 0.2 < ratio < 5)
        ):
            finding = "very high" if ratio > 1 else "very low"
        else:
            continue
        rows.append((days[day], _kind(works[day]), round(100 * ratio), finding))
    table = pd.DataFrame(rows, columns=["day", "calendar", "percent_of_usual", "finding"])
    return table.sort_values(
        "percent_of_usual", key=lambda p: -(p - 100).abs(), kind="stable", ignore_index=True
    )


def _kind(works: bool) -> str:
    return "workday" if works else "day off"


def report(city: City) -> dict[str, pd.DataFrame]:
    """Every table of the report, by title. An empty table means nothing was found."""
    counts = city.counts
    lives = lifetimes(counts).sort_values("passengers_a_day", ascending=False, kind="stable")
    tables = {"Rows": city.ledger}
    if city.card_tables:
        tables["Card records to trips"] = city.trips.ledger
    return tables | {
        "Days with no data": missing_days(counts),
        "Gaps": lives.loc[lives.missing_slots > 0, ["station", "direction", "missing_slots"]],
        "Stations that open or close": lives[lives.changes].drop(
            columns=["missing_slots", "changes"]
        ),
        "Entry and exit balance": balance(counts),
        "Days unlike their type": odd_days(counts),
    }


def findings(city: City, tables: dict[str, pd.DataFrame]) -> list[str]:
    """What could change a forecast, the weightiest first."""
    counts, found = city.counts, dropped(city.ledger, 0.005)
    absent, odd = tables["Days with no data"].days.sum(), tables["Days unlike their type"]
    changes, sides = tables["Stations that open or close"], tables["Entry and exit balance"]
    ended = changes[changes.last_day < counts.days[-1]].station.unique()
    gaps = tables["Gaps"].missing_slots.sum() / counts.values.size
    if len(sides) and not 0.9 < sides["out"][0] / max(sides["in"][0], 1) < 1.1:
        found.append(f"There are {sides['in'][0]:,} entries but {sides['out'][0]:,} exits.")
    if len(ended):
        found.append(
            f"{len(ended)} station(s) fall silent before the end; the busiest is {ended[0]}."
        )
    if (end := counts.next_steps().min()) % counts.per_day:
        found.append(f"The last day is complete only until {counts.times[end]:%Y-%m-%d %H:%M}.")
    if absent:
        found.append(f"{absent:,} day(s) between the first and the last have no data.")
    if gaps >= 0.01:
        found.append(f"{gaps:.0%} of the slots are missing at stations that are open.")
    if len(odd):
        worst = f"{odd.day[0].date()}, at {odd.percent_of_usual[0]}% of the usual flow"
        found.append(f"{len(odd)} day(s) are unlike their type. The furthest off is {worst}.")
    if not counts.calendar.country:
        found.append("No `country` is set, so public holidays count as workdays.")
    return found
