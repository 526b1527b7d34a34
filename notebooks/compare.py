# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: In practice
#     position: 2
#     cities: [nanjing-sim, suzhou-sim, changsha-sim, beijing-sim]
#     cost: 4
#     needs: {days: 8}
#     ranges:
#       horizon: [1, 48]
#     takes_models: true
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
from railnb.data.cityfile import slot_text
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import score
from railnb.evaluation.protocol import week_to_test
from railnb.gaps import mask_like
from railnb.models import COUNT_MODELS
from railnb.models.holiday.pairs import holiday_pairs
from railnb.models.sarima import fit_arma
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("compare", source)
counts = page.city.counts

# %% [markdown]
# ## The same cells
#
# The test is one ordinary week and, if the data holds a holiday twice, that holiday from its
# second day. We score a seeded sample of series. A model that learns across stations gets the
# whole network, since that is its method; its cost is divided among all the series that it
# forecast. Models that you [bring to the build](your-model.ipynb) run here too.

# %% tags=["hide-input"]
some = counts.sample(sample, seed)
periods = {"ordinary week": counts.days[week_to_test(counts, test_from)]}
if pairs := [pair for pair in holiday_pairs(counts) if len(pair.new) > 1]:
    periods["holiday"] = counts.days[
        max(pairs, key=lambda pair: len(pair.new)).new[1:]
    ]

# Load the libraries and the compiled filter first, so that no model is charged for them.
models = page.models(seed)
fit_arma(np.random.default_rng(0).normal(size=50), 1)

runs, seconds, notes = {period: {} for period in periods}, {}, []
for period, days in periods.items():
    for name, model in models.items():
        city = page.city.with_counts(counts if model.pools_series else some)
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
# A model that forecasts only some cells, such as workday entries, would shrink everyone's test.
# So it gets a table of its own, in which all the others are scored on its cells.


# %% tags=["hide-input"]
def scope(name: str, period: str) -> str:
    """Words for the cells that a model forecasts, or "" if it forecasts them all."""
    model, ours = (
        models[name],
        [
            r
            for n, r in runs[period].items()
            if n in COUNT_MODELS and not models[n].scope
        ],
    )
    skipped_anyway = {day for run in ours for day in run.skipped}
    fewer = model.entries_only or set(runs[period][name].skipped) - skipped_anyway
    words = model.scope or (f"cells of {name}" if fewer else "")
    return f"{words}, {period}" if words and period != "ordinary week" else words


tests, narrower = {}, {}
for period in periods:
    scopes = {name: scope(name, period) for name in runs[period]}
    tests[period] = (period, [name for name in scopes if not scopes[name]])
    for words in filter(None, scopes.values()):
        narrower[words] = (period, [n for n in scopes if scopes[n] in ("", words)])

tables = {}
for title, (period, names) in (tests | narrower).items():
    days = periods[period]
    for h in sorted({1, horizon}) if "profile" in names else ():
        made = {
            name: runs[period][name].band(days, h, some.labels) for name in names
        }
        actual = mask_like(
            some.values[:, some.days.get_indexer(days)],
            *(f.mean for f in made.values()),
        )
        table = compare(
            actual, {name: f.mean for name, f in made.items()}, "profile"
        )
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
    f"{slot_text(counts.slot)}."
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
