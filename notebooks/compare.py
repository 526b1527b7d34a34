# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: In practice
#     position: 3
#     cities: [nanjing-sim, suzhou-sim, changsha-sim, beijing-sim]
#     cost: 20
#     needs: {days: 8}
#     ranges:
#       horizon: [1, 48]
#     takes_models: true
#     paper: Our own forecaster
#     claims:
#     - id: baseline
#       claim: Pooled beats the profile (our claim)
#       printed: our own model
#       measure: '% of the profile''s MAE saved'
#       primary: true
#     - id: last-week
#       claim: Pooled beats last week, by a quarter (our claim)
#       printed: our own model
#       measure: '% of last week''s MAE saved'
#       size: 25.0
# ---

# %% [markdown]
# # Models side by side
#
# Each paper's chapter asks that paper's own question. Here every count model runs with its
# defaults through the same backtests, and is scored on the same cells. Models that you [bring to
# the build](your-model.ipynb) run here too. The [scoreboard](scoreboard.ipynb) collects this page
# from every city.

# %% tags=["parameters"]
source = "nanjing-sim"
test_from = ""  # the first test day; by default all but the early days
horizon = 4  # slots ahead
sample = 0  # how many series are scored; 0 is all that are affordable
seed = 0  # for random draws

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from railnb.data.cityfile import slot_text
from railnb.evaluation.claims import FAIR, Study
from railnb.evaluation.protocol import Protocol, series_to_test
from railnb.evaluation.studies.profiles import errors_of_candidates
from railnb.evaluation.studies.ranking import HOLIDAYS, ORDINARY, Ranking
from railnb.models.holiday.pairs import holiday_pairs
from railnb.models.sarima import fit_arma
from railnb.publish import overview
from railnb.publish.page import Page

page = Page("compare", source)
counts, models = page.city.counts, page.models(seed)
_ = fit_arma(
    np.random.default_rng(0).normal(size=50), 1
)  # compile it before any timing

# %% [markdown]
# ## The same cells
#
# The [rolling protocol](toolbox.ipynb#the-rolling-protocol) gives the ordinary days. If the data
# holds a holiday twice, the latest six such holidays are a second test, each from its second day.
#
# A model that learns across stations always gets the whole network, since that is its method. One
# that forecasts only some cells, such as workday entries, would shrink everyone's test. So it
# gets a table of its own, in which the others are scored on its cells.

# %%
protocol = Protocol.of(counts, test_from)
ranking = Ranking(
    page.city, series_to_test(counts, protocol, sample), models, horizon
)
for fold in protocol.folds:
    ranking.add(ORDINARY, fold)
for pair in [pair for pair in holiday_pairs(counts) if len(pair.new) > 1][-6:]:
    ranking.add(HOLIDAYS, pair.new[1:])

# %% tags=["hide-input"]
table = ranking.table()
page.say(
    f"The test covers {protocol}. It scores {len(ranking.series.series)} of "
    f"{len(counts.series)} series, in slots of {slot_text(counts.slot)}."
)
for title, rows in table.query("horizon == 1").groupby("days", sort=False):
    page.figure(
        overview.model_ranking(rows.set_index("model").relative_MAE),
        f"{title.capitalize()}, {slot_text(counts.slot)} ahead. A bar that ends "
        "left of the line beats the profile.",
    )
columns = [
    "days",
    "minutes",
    "model",
    "MAE",
    "relative_MAE",
    "low",
    "high",
    "coverage",
    "cells",
    "seconds",
    "horizon",
]
page.table(
    "models",
    table[columns],
    "Minutes is the horizon. Low and high bound the MAE relative to the profile's "
    "(95%). Coverage is of the 90% interval. Seconds are for one series and week.",
    rows=60,
    decimals=3,
)

# %% [markdown]
# ## Our own claims
#
# We hold [our own model](pooled.ipynb) to the rule that the papers get, against the same profile,
# one slot ahead on ordinary days.

# %% tags=["hide-input"]
study = Study(str(protocol))
study.effects["baseline", FAIR] = ranking.saved("pooled", "profile")
study.effects["last-week", FAIR] = ranking.saved("pooled", "last-week")
page.verdicts(study)
page.findings(study, "baseline", "last-week")

# %% [markdown]
# ## Why this profile?
#
# A weak baseline flatters every method. So we tried several simple averages on the early days of
# the real cities, which are never tested, and took the one that did best over all of them: the
# last in this table. One city's best may differ.

# %% tags=["hide-input"]
early = counts.on(slice(0, protocol.early))
page.table(
    "profiles",
    errors_of_candidates(early).to_frame(),
    f"MAE on this city's {protocol.early} early days, relative to the first row's.",
    decimals=3,
)

# %% [markdown]
# ## What was refused, or stood in for

# %% tags=["hide-input"]
page.table(
    "notes",
    pd.DataFrame(list(ranking.notes), columns=["days", "model", "series", "note"]),
    "No model falls back in silence.",
    rows=24,
)
