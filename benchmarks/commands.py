"""Every command and model, on simulated cities of three sizes."""

import shutil
import sys
from pathlib import Path

from benchmarks.measure import Cost, call, process, railnb, table, timed

CITIES = {
    "50 stations, 36 days": (50, 36),
    "50 stations, a year": (50, 365),
    "500 stations, a year": (500, 365),
}
MODELS = ("last-value", "last-week", "profile", "sarima", "arma-rbf", "cloud", "pooled")
OWN_CITY = {"holiday": ("suzhou-sim", "2019-09-14"), "rider-split": ("changsha-sim", "2017-06-26")}
TEST = "2023-12-25"


def in_python(source: str, test_from: str, *models: str) -> list[float]:
    """Seconds for each backtest, once the city is loaded."""
    import railnb as package

    city = package.load(source)
    return [timed(lambda model=model: package.backtest(city, model, test_from)) for model in models]


def _cell(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.gigabytes:.1f} GB"


def _start_up(*arguments: str) -> float:
    return timed(lambda: process(*arguments), 7)


def run(folder: Path) -> str:
    out, columns, python = folder / "out.csv", [], []
    for stations, days in CITIES.values():
        call("inputs.write_counts", path := folder / "counts.csv", stations, days)
        commands = {
            "init": ("init", path, "-o", folder / f"{stations}-{days}.yml"),
            "check": ("check", path),
            "counts": ("counts", path, "-o", out),
            **{
                f"backtest {model}": (
                    "backtest",
                    path,
                    "--model",
                    model,
                    "--test-from",
                    TEST,
                    "-o",
                    out,
                )
                for model in MODELS
            },
            "forecast pooled": ("forecast", path, "--model", "pooled", "--horizon", 8, "-o", out),
            "build": ("build", path, "-o", folder / "book"),
            "verify": ("verify", folder / "book", folder / "book"),
        }
        columns.append({name: _cell(railnb(*command)) for name, command in commands.items()})
        python.append(call("commands.in_python", path, TEST, *MODELS).result)
    per_station = ("backtest", path, "--model", "arma-rbf", "--test-from", TEST, "--jobs")
    one, two = (railnb(*per_station, jobs).seconds for jobs in (1, 2))
    others = [
        (
            model,
            city,
            railnb("backtest", city, "--model", model, "--test-from", day).seconds,
            *call("commands.in_python", city, day, model).result,
        )
        for model, (city, day) in OWN_CITY.items()
    ]
    taps = []
    for millions in (10, 100):
        call("inputs.write_taps", records := folder / "taps", millions * 10**6, millions)
        city_file = records / "city.yml"
        taps.append(
            (
                f"{millions} million",
                _cell(railnb("counts", city_file, "-o", out)),
                _cell(railnb("check", city_file)),
            )
        )
        shutil.rmtree(records)
    helping, importing = (
        _start_up(str(Path(sys.executable).with_name("railnb")), "--help"),
        _start_up(sys.executable, "-c", "import pandas"),
    )
    return f"""\
Simulated entries in 72 slots a day, from a CSV file, testing on the last week. Each cell is the whole
command, and the peak memory of its largest process.

{table(["command", *CITIES], [(name, *(column[name] for column in columns)) for name in columns[0]])}
The same backtests through Python, in seconds, with the city already loaded and no workers:

{table(["model", *CITIES], list(zip(MODELS, *python, strict=True)))}
{table(["model", "city", "command, seconds", "Python, seconds"], others)}
Taps in daily files. `check` also pairs them into trips.

{table(["taps", "counts", "check"], taps)}
On the largest city, `backtest --model arma-rbf` takes {one:.0f} s with one worker and {two:.0f} s with two: {one / two:.2f} times as fast.

`railnb --help` takes {1000 * helping:.0f} ms, and `python -c "import pandas"` {1000 * importing:.0f} ms.
"""
