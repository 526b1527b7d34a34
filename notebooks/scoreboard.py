# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Scoreboard
#
# Which of the five papers' claims survive, and which model is best? Everything here is collected
# from the chapters of this build. Follow a city's link to the page that computed the figure.

# %% tags=["hide-input"]
from html import escape

import pandas as pd
from railnb.evaluation import claims as rule
from railnb.publish import summary
from railnb.publish.page import (
    VERDICT_COLUMNS,
    Page,
    claim_html,
    interval_html,
    verdict_html,
)

page = Page("scoreboard")
claims, models, cities = summary.read(page.results)
page.caveats(claims, models)


def link(row: tuple, text: str) -> str:
    return f'<a href="{row.page}.html">{escape(text)}</a>'


def show_claims(chapter: str) -> None:
    found, rows, cells = claims[claims.chapter == chapter], [], []
    absent = [city for city in cities if city not in set(found.city)]
    for key, claim in rule.papers()[chapter]["claims"].items():
        ours = found[found.id == key]
        rows += ours.to_dict("records") + [
            {"id": key, **claim, "city": city, "verdict": rule.UNTESTED}
            for city in absent
        ]
        lines = [
            f"{link(row, row.city)} {verdict_html(row.verdict)} {interval_html(row)}"
            for row in ours.itertuples()
        ]
        cells.append(
            (claim_html(claim), "<br>".join(lines) or verdict_html(rule.UNTESTED))
        )
    caption = "A positive value supports the claim." + (
        f" Not run on: {', '.join(absent)}." if absent else ""
    )
    page.table(
        chapter,
        pd.DataFrame(rows),
        caption,
        pd.DataFrame(cells, columns=VERDICT_COLUMNS),
    )


# %% [markdown]
# ## At a glance

# %% tags=["hide-input"]
signs = {
    rule.HOLDS: "holds",
    rule.FAILS: "fails",
    rule.UNCLEAR: "unclear",
    rule.ILLUSTRATION: "illustration",
}
overview = summary.overview(claims, cities)
shown = overview.drop(columns="chapter").map(lambda _: "")
shown["claim"] = overview.claim.map(escape)
for row in claims[claims.verdict != rule.UNTESTED].itertuples():
    chip = verdict_html(row.verdict, signs[row.verdict])
    shown.loc[overview.claim == row.claim, f"in {row.city}"] = (
        f'<a href="{row.page}.html">{chip}</a>'
    )
if claims.simulated.all():
    page.say("There is nothing to sum up: verdicts need real data.")
else:
    caption = "A blank cannot be tested on that city's data, or was not run on it."
    page.table("overview", overview, caption, shown)

# %% [markdown]
# ## How to read a verdict
#
# A claim is a direction, such as "A beats B". It *holds* if the whole 95% interval is on its
# side, *does not hold* if it is all on the other, and is otherwise *inconclusive*. The
# [toolbox](toolbox.ipynb) explains the intervals.
#
# The papers' data is private, so these are other cities and years, and some formulas are our
# reconstructions. A claim that fails here has not carried over to this data under our reading.
# That does not show that the authors' own figures are wrong. A claim that holds may also be
# modest: beating ARIMA is little if the mean of earlier days beats both. The rows marked "our
# question" ask that. With so many intervals, expect a few to mislead by chance.
#
# ## Claims by cities
#
# ### The cloud model

# %% tags=["hide-input"]
show_claims("cloud")

# %% [markdown]
# ### Holiday flow

# %% tags=["hide-input"]
show_claims("holiday")

# %% [markdown]
# ### Regular and irregular riders

# %% tags=["hide-input"]
show_claims("rider-split")

# %% [markdown]
# ### Wavelets and ARMA-RBF

# %% tags=["hide-input"]
show_claims("arma-rbf")

# %% [markdown]
# ### Destination at tap-in

# %% tags=["hide-input"]
show_claims("destination")

# %% [markdown]
# ### Our own forecaster

# %% tags=["hide-input"]
show_claims("pooled")

# %% [markdown]
# ## Models by cities
#
# Each cell gives the MAE relative to `profile`, so that below 1 is better. Under it are the
# coverage of the 90% interval and the cost in milliseconds a series. Within a column, all models
# are scored on the same cells.

# %% tags=["hide-input"]
for (days, horizon), found in models.groupby(["days", "horizon"], sort=False):
    cells = [
        f"{link(row, f'{row.relative_MAE:.2f}')}<br><small>{row.coverage:.0f}%, "
        f"{1000 * row.seconds:,.0f} ms</small>"
        for row in found.itertuples()
    ]
    order = found.groupby("model").relative_MAE.mean().sort_values().index
    shown = (
        found.assign(cell=cells)
        .pivot(index="model", columns="city", values="cell")
        .loc[order]
    )
    name = f"models-{days.replace(' ', '-')}-{horizon}"
    page.table(
        name,
        found,
        f"{days.capitalize()}, at horizon {horizon}.",
        shown.fillna("").reset_index(allow_duplicates=True),
    )
if models.empty:
    page.say("This build did not compare the models.")

# %% [markdown]
# ## The papers' own arithmetic
#
# Some printed figures follow from others, so they can be checked with no data at all.

# %% tags=["hide-input"]
page.table(
    "arithmetic",
    rule.arithmetic(),
    "A figure agrees if it is within half of its last printed digit.",
)
