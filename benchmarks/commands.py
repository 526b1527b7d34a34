"""The commands and their Python calls, on a simulated city and on one ten times as large."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.measure import Cost, call, process, railnb, table, timed

STATIONS = (50, 500)
TEST, WEEKS_FROM = "2023-12-25", "2023-12-04"
MODELS = ("profile", "sarima", "pooled")


def in_python(source: str, folder: str) -> dict[str, float]:
    """Seconds for each call, once the city is loaded and the modules are imported."""
    import railnb as package

    for model in MODELS:
        package.backtest(package.load("beijing-sim", slot="1h"), model, "2019-03-17")
    city = package.load(source, country="CN")
    calls = {
        "check": partial(package.check, city),
        "counts": city.counts.to_frame,
        **{f"backtest --model {m}": partial(package.backtest, city, m, TEST) for m in MODELS},
        "backtest --every 7d": partial(
            package.backtest, city, "pooled", WEEKS_FROM, horizon="7d", every="7d"
        ),
        "forecast --horizon 7d": partial(package.forecast, city, horizon="7d"),
        "forecast -o week.html": lambda: package.outlook(city).write(f"{folder}/week.html"),
    }
    return {name: timed(each) for name, each in calls.items()}


def by_command(path: Path, folder: Path) -> dict[str, Cost]:
    city, out = (path, "--country", "CN"), ("-o", folder / "out.csv")
    commands = {
        "init": ("init", path, "-o", path.with_suffix(".yml")),
        "check": ("check", *city),
        "counts": ("counts", *city, *out),
        **{
            f"backtest --model {m}": ("backtest", *city, "--model", m, "--test-from", TEST)
            for m in MODELS
        },
        "backtest --every 7d": ("backtest", *city, "--every", "7d", "--test-from", WEEKS_FROM),
        "forecast --horizon 7d": ("forecast", *city, "--horizon", "7d", *out),
        "forecast -o week.html": ("forecast", *city, "-o", folder / "week.html"),
        "forecast -o week.xlsx": ("forecast", *city, "-o", folder / "week.xlsx"),
    }
    return {name: railnb(*command) for name, command in commands.items()}


def run(folder: Path) -> str:
    columns: list[dict[str, str]] = []
    for stations in STATIONS:
        call("inputs.write_counts", path := folder / f"{stations}.csv", stations, 365)
        costs, python = by_command(path, folder), call("commands.in_python", path, folder).result
        columns += [
            {name: f"{c.seconds:.1f} s, {c.gigabytes:.1f} GB" for name, c in costs.items()},
            {name: f"{seconds:.1f} s" for name, seconds in python.items()},
        ]
    header = [f"{n} stations{how}" for n in STATIONS for how in ("", ", in Python")]
    rows = [(f"`{name}`", *(column.get(name, "") for column in columns)) for name in columns[0]]
    helping = timed(lambda: process(Path(sys.executable).with_name("railnb"), "--help"), 7)
    return f"""\
A year of simulated entries in 72 slots a day, from a CSV file. A backtest covers the last week, or
with `--every` the last four. A command's time is the whole of it, with the peak memory of its largest
process. In Python the city is already loaded, and no workers are started.

{table(["command", *header], rows)}
`railnb --help` takes {1000 * helping:.0f} ms.
"""
