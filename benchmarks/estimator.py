"""The ARIMA estimator beside statsmodels and statsforecast."""

from pathlib import Path

import numpy as np

from benchmarks.measure import PEERS, call, table, timed


def ours(path: str) -> dict[str, float]:
    from railnb import arima

    y = np.load(path)
    first = timed(lambda: arima.fit(y[:50], (1, 0, 0)))
    model = (y, (1, 1, 1), (2, 1, 2, 66))
    return {
        "first": first,
        "seconds": timed(lambda: arima.fit(*model), 9),
        "loglike": arima.fit(*model).loglike,
    }


def fit_seconds(season: str, days: str) -> float:
    """The median over seven simulated series, as the number of iterations varies."""
    from railnb import arima

    times = []
    for rng in map(np.random.default_rng, range(7)):
        shape = 60 + 100 * np.sin(np.linspace(0, 2 * np.pi, int(season))) ** 2
        y = rng.poisson(np.outer(rng.lognormal(0, 0.08, int(days)), shape)).ravel()
        times.append(timed(lambda y=y: arima.fit(y, (1, 1, 1), (2, 1, 2, int(season)))))
    return float(np.median(times))


def write_series(path: str) -> None:
    from railnb import load

    counts = load("changsha-sim").counts
    np.save(path, counts.values[0, counts.workday][:15].ravel())


def run(folder: Path) -> str:
    call("estimator.write_series", path := folder / "bus.npy")
    cold, warm = (
        call("estimator.ours", path, NUMBA_CACHE_DIR=str(folder / "numba")) for _ in range(2)
    )
    sarimax = call("peers.sarimax", path)
    rivals = {
        "railnb": warm,
        "statsmodels SARIMAX": sarimax,
        "statsforecast CSS-ML": call("peers.statsforecast_arima", path, python=PEERS),
    }
    rows = [
        (
            name,
            cost.result["seconds"],
            cost.result["seconds"] / warm.result["seconds"],
            cost.gigabytes,
            f"{cost.result['loglike']:.2f}".replace("nan", "not reported"),
        )
        for name, cost in rivals.items()
    ]
    short, long = (call("estimator.fit_seconds", 66, days).result for days in (15, 150))
    return f"""\
SARIMA(1,1,1)(2,1,2) with season 66, on the 990 training points of `changsha-sim`. SARIMAX has
`simple_differencing=True`. Seconds are for the fit alone; memory is the whole process's.

{table(["estimator", "seconds", "times railnb's", "peak GB", "log-likelihood"], rows)}
The first fit ever compiles the filter, in {cold.result["first"]:.1f} s. Later processes load it in {warm.result["first"]:.2f} s.
A series ten times as long takes {long / short:.1f} times as long.
"""
