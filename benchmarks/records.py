"""Card records: taps to counts, pattern mining, the paper's full size, and single taps."""

import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.inputs import TAPS
from benchmarks.measure import PEERS, call, railnb, table, timed

LOOPED_CARDS = 2000
LIVE_TAPS = 500


def mining() -> dict[str, float]:
    from sklearn.cluster import DBSCAN

    from railnb import load
    from railnb.models.destination.history import Journeys, minute_of
    from railnb.models.destination.patterns import mine

    journeys = Journeys.of(load("nanjing-sim", size=1_685_000).trips)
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

    with load("nanjing-sim", size=int(size)).trips.connect() as connection:
        connection.execute(f"COPY trips TO '{path}'")


def run(folder: Path) -> str:
    taps, out, counting = folder / "taps", folder / "out.csv", []
    call("inputs.write_taps", taps, 10_000_000, 10)
    for duplicates in ("keep", "drop"):
        (taps / "city.yml").write_text(f"{TAPS}    duplicates: {duplicates}\n")
        ours = sorted(
            (railnb("counts", taps / "city.yml", "-o", out) for _ in range(3)),
            key=lambda cost: cost.seconds,
        )[1]
        peers = [
            call("peers.pandas_counts", taps, duplicates, out, python=python)
            for python in (PEERS, sys.executable)
        ]
        costs = {"railnb counts": ours} | {f"pandas {peer.result}": peer for peer in peers}
        counting += [
            (duplicates, name, c.seconds, c.seconds / ours.seconds, c.gigabytes)
            for name, c in costs.items()
        ]
    shutil.rmtree(taps)
    mined, scale = call("records.mining").result, []
    for size in (1_685_000, 16_850_000):
        call("records.write_trips", trips := folder / "trips.csv", size)
        for model in ("patterns", "ranker"):
            cost = railnb(
                "destinations",
                trips,
                "--model",
                model,
                "--test-from",
                "2018-03-25",
                "--jobs",
                1,
                "-o",
                out,
            )
            scale.append((model, f"{size:,}", cost.seconds, cost.gigabytes))
    live = [
        (model, *call("records.latency", model).result)
        for model in ("most-frequent", "patterns", "ranker")
    ]
    return f"""\
**Taps to counts**, on 10 million simulated taps in ten CSV files, from start-up to the written table.
pandas runs `read_csv` and `groupby`, with `drop_duplicates` where duplicates are dropped, which is
railnb's default. railnb also checks every row and keeps a ledger.

{table(["duplicates", "tool", "seconds", "times railnb's", "peak GB"], counting)}
**Pattern mining** for {mined["cards"]:,} simulated cards takes {mined["ours"]:.2f} s. A loop of scikit-learn's DBSCAN,
timed on {LOOPED_CARDS:,} of them and scaled up, takes {mined["loop"]:.0f} s: {mined["loop"] / mined["ours"]:,.0f} times as long.

**From a CSV file to written predictions** for the last seven days, in one process, at the paper's size and a tenth of it:

{table(["model", "simulated trips", "seconds", "peak GB"], sorted(scale))}
**Single taps**, through `LivePredictor`, over {LIVE_TAPS} taps:

{table(["model", "median ms", "99th percentile ms"], live)}"""
