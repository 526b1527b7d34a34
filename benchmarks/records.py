"""Card records: taps to counts, pattern mining, destinations, and single taps."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.inputs import TAPS
from benchmarks.measure import PEERS, Cost, call, railnb, table, timed

LOOPED_CARDS = 2000
LIVE_TAPS = 500
TRIPS = 1_685_000


def mining() -> dict[str, float]:
    from sklearn.cluster import DBSCAN

    from railnb import load
    from railnb.models.destination.history import Journeys, minute_of
    from railnb.models.destination.patterns import mine

    journeys = Journeys.of(load("nanjing-sim", size=TRIPS).trips)
    points = np.c_[
        minute_of(journeys.time), 20 * (journeys.origin.astype(int) * 160 + journeys.destination)
    ]
    cards, first = (
        np.random.default_rng(0).choice(len(journeys.cards), LOOPED_CARDS),
        journeys.first_row,
    )
    loop = timed(
        lambda: [DBSCAN(15, min_samples=4).fit(points[first[c] : first[c + 1]]) for c in cards]
    )
    return {
        "cards": len(journeys.cards),
        "ours": timed(lambda: mine(journeys), 3),
        "loop": loop * len(journeys.cards) / LOOPED_CARDS,
    }


def latency(model: str) -> list[float]:
    from railnb import LivePredictor, load

    city = load("nanjing-sim")
    live, taps = (
        LivePredictor(city, model),
        city.trips.query(f"FROM trips USING SAMPLE {LIVE_TAPS} (reservoir, 0)"),
    )
    times = [
        timed(lambda t=t: live.tap_in(t.card, t.time.replace(month=4, day=2), t.origin))
        for t in taps.itertuples()
    ]
    return (1000 * np.quantile(times, [0.5, 0.99])).tolist()


def write_trips(path: str, size: str) -> None:
    from railnb import load

    load("nanjing-sim", size=int(size)).trips.query(f"COPY trips TO '{path}'")


def median(cost: Callable[[], Cost]) -> Cost:
    return sorted((cost() for _ in range(3)), key=lambda each: each.seconds)[1]


def counting(taps: Path, out: Path) -> list[tuple[object, ...]]:
    rows = []
    for duplicates in ("keep", "drop"):
        (city := taps / "city.yml").write_text(f"{TAPS}    duplicates: {duplicates}\n")
        task = (taps, duplicates, out)
        ours = median(partial(railnb, "counts", city, "-o", out))
        polars = median(partial(call, "polars_counts.counts", *task, python=PEERS))
        pandas = call("peers.pandas_counts", *task)
        costs = {
            "`railnb counts`": ours,
            f"Polars {polars.result}": polars,
            f"pandas {pandas.result}": pandas,
        }
        if duplicates == "drop":
            costs["`railnb check`, which also pairs trips"] = median(partial(railnb, "check", city))
        rows += [
            (duplicates, name, c.seconds, c.seconds / ours.seconds, c.gigabytes)
            for name, c in costs.items()
        ]
    return rows


def run(folder: Path) -> str:
    taps, out = folder / "taps", folder / "out.csv"
    call("inputs.write_taps", taps, 10_000_000, 10)
    counted = counting(taps, out)
    shutil.rmtree(taps)
    call("inputs.write_taps", taps, 100_000_000, 100)
    large = railnb("counts", taps / "city.yml", "-o", out)
    shutil.rmtree(taps)
    mined = call("records.mining").result
    call("records.write_trips", trips := folder / "trips.csv", TRIPS)
    models = []
    for model in ("patterns", "ranker"):
        cost = railnb(
            "destinations", trips, "--model", model, "--test-from", "2018-03-25", "-o", out
        )
        models.append(
            (f"`{model}`", cost.seconds, cost.gigabytes, *call("records.latency", model).result)
        )
    return f"""\
**Taps to counts**, on 10 million simulated taps in ten CSV files, from start-up to the written table.
The peers parse and group. railnb also checks every row and keeps a ledger, and by default it drops
duplicates. If you need none of that, Polars is the faster.

{table(["duplicates", "tool", "seconds", "times `counts`", "peak GB"], counted)}
`counts` on 100 million taps takes {large.seconds:.0f} s and {large.gigabytes:.1f} GB.

**Destinations**, from a CSV file of {TRIPS:,} simulated trips to the written predictions of its last week;
and {LIVE_TAPS} single taps through `LivePredictor`.

{table(["model", "seconds", "peak GB", "one tap, median ms", "99th percentile ms"], models)}
Mining the patterns of {mined["cards"]:,} cards takes {mined["ours"]:.2f} s. A loop of scikit-learn's DBSCAN, timed on
{LOOPED_CARDS:,} of them and scaled up, takes {mined["loop"]:.0f} s.
"""
