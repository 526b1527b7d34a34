"""Accuracy on the public protocols, beside published figures and beside peers on the same cells."""

import time
from pathlib import Path

import numpy as np

from benchmarks.measure import PEERS, call, table

SAMPLE = 200
PUBLISHED = [  # HZMetro at 15 and 60 minutes, and Beijing
    ["PVCGN, published", "37.76 / 22.68", "42.61 / 24.93", ""],
    ["STR-GODEs, published", "37.35 / 22.84", "40.81 / 24.25", ""],
    ["ResLSTM, published", "", "", "36.04 / 20.88"],
]
PROTOCOLS = {  # city, test days, days in a week of its data, horizons
    "HZMetro": (
        "hangzhou",
        "2019-01-21",
        "2019-01-25",
        7,
        (1, 4),
    ),
    "Beijing": ("beijing", "2016-03-28", "2016-04-01", 5, (1,)),
}


def _text(y: np.ndarray, f: np.ndarray) -> str:
    error = (y - f)[np.isfinite(y)]
    return f"{np.sqrt(np.mean(error**2)):.2f} / {np.abs(error).mean():.2f}"


def protocol(name: str, folder: str) -> dict[str, list]:
    import railnb
    from benchmarks.last_four import LastFour

    source, first_day, last_day, week, horizons = PROTOCOLS[name]
    city, horizon = railnb.load(source, slot="15min", last_day=last_day), max(horizons)
    counts = city.counts.entries() if name == "Beijing" else city.counts
    first, s = counts.days.get_loc(first_day) * counts.per_day, counts.per_day
    origins = np.arange(first, counts.flat.shape[1])
    # Both protocols as [series, origin, horizon], with NaN for the cells that they leave out.
    actual = counts.flat[:, np.minimum(origins[:, None] + np.arange(horizon), origins[-1])]
    scored = (origins % s >= 4) & (origins % s <= 69) if name == "HZMetro" else origins >= first + 5
    actual[:, ~scored] = np.nan
    if name == "HZMetro":
        actual[actual == 0] = np.nan
    rng = np.random.default_rng(0)
    row, column = rng.integers(0, len(actual), SAMPLE), rng.choice(np.flatnonzero(scored), SAMPLE)

    made, seconds = {}, {}
    for model in ("pooled", "sarima"):  # imports are not timed, here or for the peers
        railnb.backtest(railnb.load("beijing-sim", slot="1h"), model, "2019-03-17")
    for model in ("pooled", "sarima", "last-week"):
        started = time.perf_counter()
        run = railnb.backtest(city, model, first_day, horizon=horizon)
        seconds[model] = time.perf_counter() - started
        by_target = [
            run.on(run.actual.days, h + 1, labels=counts.labels).reshape(len(actual), -1)
            for h in range(horizon)
        ]
        made[model] = np.stack([np.roll(f, -h, axis=1) for h, f in enumerate(by_target)], axis=2)
        if model == "pooled":
            coverage = run.scores().coverage
    like_for_like = []
    if name == "HZMetro":  # it learns from 1 to 18 January, as the published models do
        learnt = np.arange(counts.days.get_loc("2019-01-19") * s, counts.flat.shape[1])
        f = LastFour().predict(city, learnt, horizon).mean[:, -len(origins) :]
        like_for_like = [_text(actual[..., h - 1], f[..., h - 1]) for h in horizons]
    path = f"{folder}/{source}.npz"
    np.savez(
        path,
        y=counts.flat,
        per_day=s,
        week=week,
        first=first,
        horizon=horizon,
        sample=np.c_[row, origins[column]],
    )
    sampled = {}
    for peer, label in {
        "lightgbm": "mlforecast, LightGBM",
        "mstl": "statsforecast, MSTL",
        "chronos": "amazon/chronos-2",
    }.items():
        seconds[label] = call("peers.forecast", peer, path, python=PEERS).result
        (made if peer == "lightgbm" else sampled)[label] = np.load(f"{path}.{peer}.npy")
    for label in sampled:
        seconds[label] *= actual[..., 0].size / SAMPLE
    sampled = {model: f[row, column] for model, f in made.items()} | sampled
    return {
        "pooled": [_text(actual[..., h - 1], made["pooled"][..., h - 1]) for h in horizons],
        "last four": like_for_like,
        "coverage": [f"{coverage[h]:.1f}" for h in horizons],
        "peers": [
            [
                name,
                model,
                _text(actual[..., 0], made[model][..., 0]) if model in made else "",
                *(
                    _text(actual[row, column, h - 1], f[:, h - 1]) if h in horizons else ""
                    for h in (1, 4)
                ),
                seconds[model],
            ]
            for model, f in sampled.items()
        ],
    }


def destinations() -> list[list[object]]:
    import railnb

    city, rows = railnb.load("guadalajara"), []
    for model in ("most-frequent", "patterns", "ranker"):
        runs = [
            railnb.destinations(city, model, "2016-04-23", train_from="2016-03-26", online=online)
            for online in (False, True)
        ]
        rows.append([model, *(f"{run.scores()['accuracy']:.1f}" for run in runs)])
    return rows


def run(folder: Path) -> str:
    hangzhou, beijing = (call("accuracy.protocol", name, folder).result for name in PROTOCOLS)
    rows = [
        *PUBLISHED,
        ["`pooled`, with the benchmark's own inputs", *hangzhou["last four"], ""],
        ["`pooled`", *hangzhou["pooled"], *beijing["pooled"]],
        ["its 90% coverage", *hangzhou["coverage"], *beijing["coverage"]],
    ]
    peers = hangzhou["peers"] + beijing["peers"]
    return f"""\
Errors are RMSE / MAE, in passengers per 15 minutes. **HZMetro** tests entries and exits on 21 to 25
January 2019, from origins at slots 4 to 69 of each day, without the cells whose count is zero.
**Beijing** tests entries on its last five days, less the first five slots, with zeros.

{table(["model", "HZMetro, 15 min", "HZMetro, 60 min", "Beijing, 15 min"], rows)}
With the benchmark's own inputs, `pooled` learns from 1 to 18 January and then sees only the last
four slots and the time: that row is like for like. Otherwise it also sees all earlier days, the
last 5-minute count, and on Beijing the exits. Its settings were chosen on earlier days, and are the
same in every city. PVCGN's figures are as the repository vectobest/PT-PVCGN reports them, and
STR-GODEs' are from its authors' README. Later papers may do better.

The peers ran untuned on the same cells. MSTL and Chronos are slow, so all are also scored on {SAMPLE}
seeded origins, and those two's seconds are scaled up. LightGBM has recent, daily and weekly lags
and a Tweedie loss. It and `pooled` use all cores.
On Beijing, railnb's models also forecast the exits in their time.

{table(["protocol", "model", "all cells, 15 min", "sample, 15 min", "sample, 60 min", "seconds"], peers)}
**Destinations** on Guadalajara's bike share: learning from 26 March 2016, and testing on the 15,390
trips of 23 to 30 April. The ranker's features and settings were chosen on the week before.

{table(["model", "right (%), frozen", "right (%), online"], call("accuracy.destinations").result)}"""
