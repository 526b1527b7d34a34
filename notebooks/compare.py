# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Models side by side
#
# Each paper's chapter follows that paper's own protocol. Here every count model runs through the
# same backtest, with its defaults, on the same cells. The [scoreboard](scoreboard.ipynb) collects
# this page from every city.

# %% tags=["parameters"]
source = "nanjing-sim"
test_from = ""  # the first day of the test week
horizon = 4  # slots ahead
sample = 12  # how many series are scored; 0 is all
seed = 0  # for random draws and samples

# %% tags=["hide-input"]
import time

import numpy as np
import pandas as pd
import railnb
from railnb.evaluation.backtest import compare
from railnb.evaluation.metrics import score
from railnb.evaluation.protocol import week_to_test
from railnb.models import COUNT_MODELS, create
from railnb.models.holiday import holiday_pairs
from railnb.models.sarima import fit_arma
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("compare", source)
counts = page.city.counts

# %% [markdown]
# ## The same cells
#
# The test is one ordinary week and, if the data holds a holiday twice, that holiday from its
# second day. We score a seeded sample of series. `pooled` learns from the whole network, since
# that is its method; its cost is divided among all the series that it forecast.

# %% tags=["hide-input"]
some = counts.sample(sample, seed)
periods = {"ordinary week": counts.days[week_to_test(counts, test_from)]}
if pairs := [pair for pair in holiday_pairs(counts) if len(pair.new) > 1]:
    periods["holiday"] = counts.days[
        max(pairs, key=lambda pair: len(pair.new)).new[1:]
    ]

# Load the libraries and the compiled filter first, so that no model is charged for them.
models = {name: create(name, COUNT_MODELS, seed) for name in COUNT_MODELS}
fit_arma(np.random.default_rng(0).normal(size=50), 1)

runs, seconds, notes = {period: {} for period in periods}, {}, []
for period, days in periods.items():
    for name, model in models.items():
        city = page.city.with_counts(counts if name == "pooled" else some)
        started = time.perf_counter()
        try:
            run = railnb.backtest(
                city, model, days[0], test_to=days[-1], horizon=horizon
            )
        except railnb.Unsupported as reason:
            notes.append((period, name, "", str(reason)))
            continue
        runs[period][name] = run
        seconds[period, name] = (time.perf_counter() - started) / len(
            run.actual.series
        )
        notes += [
            (period, name, f"{n.station} ({n.direction})", n.note)
            for n in run.notes.itertuples()
        ]

# %% [markdown]
# A model that forecasts only some cells, as `rider-split` does, would shrink everyone's test. So
# it gets a table of its own, in which all the others are scored on its cells.

# %% tags=["hide-input"]
tests = {
    period: (period, [name for name in runs[period] if name != "rider-split"])
    for period in periods
}
if "rider-split" in runs["ordinary week"]:
    tests["workday entries"] = ("ordinary week", list(runs["ordinary week"]))

tables = {}
for title, (period, names) in tests.items():
    days = periods[period]
    for h in sorted({1, horizon}) if "profile" in names else ():
        made = {
            name: [
                runs[period][name].on(days, h, part, some.labels)
                for part in range(3)
            ]
            for name in names
        }
        actual = some.values[:, some.days.get_indexer(days)] + 0 * sum(
            f[0] for f in made.values()
        )
        table = compare(actual, {name: f[0] for name, f in made.items()}, "profile")
        table["relative_MAE"] = table.MAE / table.MAE["profile"]
        table["coverage"] = [score(actual, *f)["coverage"] for f in made.values()]
        table["seconds"] = [seconds[period, name] for name in names]
        tables[title, h] = table

# %% tags=["hide-input"]
columns = [
    "MAE",
    "relative_MAE",
    "gain low",
    "gain high",
    "coverage",
    "cells",
    "seconds",
]
for period, days in periods.items():
    page.say(f"The {period} runs from {days[0].date()} to {days[-1].date()}.")
page.say(
    f"{len(some.series)} of {len(counts.series)} series are scored, in slots of "
    f"{counts.slot} minutes."
)
for (title, h), table in tables.items():
    if h == 1:
        axes = plots.bars(
            100 * table.relative_MAE.sort_values(),
            "MAE (% of the profile's)",
            "Model",
        )
        axes.axvline(100, color=plots.GREY)
        page.figure(
            axes,
            f"{title.capitalize()}, one slot ahead. Left of the line is better than the profile.",
        )
everything = pd.concat(tables, names=["days", "horizon"])[columns]
page.table(
    "models",
    everything,
    "Gain low and high bound the MAE saved against the profile (95%). Coverage "
    "is of the 90% interval. Seconds are per series, for all horizons.",
    rows=60,
)

# %% [markdown]
# ## What was refused, or stood in for

# %% tags=["hide-input"]
page.table(
    "notes",
    pd.DataFrame(notes, columns=["days", "model", "series", "note"]),
    "No model falls back silently.",
    rows=10,
)
