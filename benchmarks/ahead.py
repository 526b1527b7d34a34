"""A week ahead on Medellín and New York, beside Prophet and Chronos-2, and the time it takes."""

from pathlib import Path

import pandas as pd

from benchmarks.measure import PEERS, call, railnb, table, timed

LINES = ["1", "2", "A", "B", "H", "M", "O", "P", "T-A"]
WEEKLY = {"horizon": "7d", "every": "7d"}
STATIONS, TIMED_STATIONS = 500, 40


def wmape(rows: pd.DataFrame) -> float:
    return float(100 * (rows.actual - rows.forecast).abs().sum() / rows.actual.sum())


def coverage(rows: pd.DataFrame) -> float:
    return float(100 * rows.actual.between(rows.lower, rows.upper).mean())


def save_days(city: object, path: str) -> None:
    """Daily totals and holidays, to a week past the data, for the peers."""
    counts = city.counts.coarsen(1440).extended(7)
    frame = pd.DataFrame(counts.values[..., 0].T, counts.days, counts.series.station).asfreq("D")
    frame.assign(holiday=["; ".join(counts.calendar.names(day)) for day in frame.index]).to_parquet(
        path
    )


def accuracy(folder: str) -> dict[str, list[list[object]]]:
    import railnb

    medellin = railnb.load(
        "medellin", stations=LINES, first_day="2022-01-01", last_day="2024-12-29"
    )
    new_york, errors = railnb.load("new-york", last_day="2024-12-29"), []
    events, hour = new_york.known.events, pd.Timedelta(hours=1)
    ends = zip(events.station, events.end.dt.floor("h"), strict=True)
    around = {(station, end + k * hour) for station, end in ends for k in range(-2, 3)}
    for model in ("last-week", "profile", "pooled"):
        run = railnb.backtest(medellin, model, "2024-01-01", **WEEKLY)
        hours, totals = run.to_frame(), run.totals()
        day = pd.DatetimeIndex(hours.time.dt.normalize())
        holidays, days = (
            hours[medellin.counts.calendar.named(day)],
            totals[totals.level == "station"],
        )
        subway = railnb.backtest(new_york, model, "2024-07-01", **WEEKLY).to_frame()
        crowds = subway[pd.MultiIndex.from_frame(subway[["station", "time"]]).isin(around)]
        errors.append([f"`{model}`", *(f"{wmape(x):.2f}" for x in (hours, holidays, days, crowds))])
    save_days(medellin, path := f"{folder}/medellin.parquet")
    for peer, label in {"prophet": "Prophet", "chronos": "amazon/chronos-2"}.items():
        call("peers.week_ahead", peer, path, "2024-01-01", 52, python=PEERS)
        theirs = days[["day", "name", "actual"]].merge(pd.read_parquet(f"{path}.{peer}"))
        assert len(theirs) == len(days)
        errors.append([label, "", "", f"{wmape(theirs):.2f}", ""])

    def by_lead(rows: pd.DataFrame, time: str) -> str:
        each = rows.groupby((rows[time] - rows.origin.dt.normalize()).dt.days).apply(coverage)
        return f"{coverage(rows):.1f} ({each.min():.1f} to {each.max():.1f})"

    covered = [
        ["Medellín, hours", by_lead(hours, "time")],
        ["its lines' daily totals", by_lead(days, "day")],
        ["its groups' and its network's", by_lead(totals[totals.level != "station"], "day")],
        ["its holidays' hours", f"{coverage(holidays):.1f}"],
        ["New York, hours", by_lead(subway, "time")],
        ["its hours around events", f"{coverage(crowds):.1f}"],
    ]
    return {"errors": errors, "covered": covered}


def write_days(folder: str) -> None:
    import railnb
    from benchmarks.inputs import write_counts

    write_counts(path := f"{folder}/slots.csv", str(STATIONS), "730", "1h")
    city = railnb.load(path, slot="1D", country="CN")
    railnb.write_table(city.counts.to_frame(), f"{folder}/days.csv")
    save_days(city.with_counts(city.counts.take(range(TIMED_STATIONS))), f"{folder}/days.parquet")


def in_python(path: str) -> float:
    import railnb

    city, outlook = railnb.load(path, country="CN"), railnb.outlook
    return timed(lambda: outlook(city).totals)


def run(folder: Path) -> str:
    found = call("ahead.accuracy", folder).result
    call("ahead.write_days", folder)
    options = ("--country", "CN", "--horizon", "7d", "--totals", folder / "totals.csv")
    command = railnb("forecast", folder / "days.csv", *options, "-o", folder / "out.csv").seconds
    python = call("ahead.in_python", folder / "days.csv").result
    prophet = call(
        "peers.week_ahead", "prophet", folder / "days.parquet", "2024-01-01", 1, python=PEERS
    )
    rival = prophet.result * STATIONS / TIMED_STATIONS
    return f"""\
Seven days from each Monday, as WMAPE (%). **Medellín** has nine lines from 2022, and the 52 weeks
of 2024. **New York** has the weeks from 1 July 2024, and is scored on the hour in which an event ends
and two hours each side. Neither test was used to choose a setting. The peers forecast daily totals,
untuned. Both are given the holidays and all the history, and start afresh at each origin.

{table(["model", "Medellín, hours", "its holidays", "its daily totals", "New York, events"], found["errors"])}
{table(["`pooled`'s 90% intervals", "coverage (and its range over the lead days)"], found["covered"])}
Next week's daily totals with intervals, at {STATIONS} simulated stations with two years of days, take
{python:.1f} s in Python and {command:.1f} s as a whole command. Prophet's fits and forecasts, on all cores, take
{rival:.0f} s (scaled up from {TIMED_STATIONS} stations): {rival / command:.0f} times the command's.
"""
