# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: In practice, position: 6, reads: results}
# ---

# %% [markdown]
# # Which method when
#
# Every sentence with a result on this page is computed from the tables behind the
# [scoreboard](scoreboard.ipynb). Errors are given as a share of the profile's, so less is better.

# %% tags=["hide-input"]
import pandas as pd
from railnb.data.cityfile import slot_text
from railnb.evaluation.claims import HOLDS
from railnb.evaluation.studies.ranking import HOLIDAYS, ORDINARY
from railnb.publish import overview, wording
from railnb.publish.page import Page
from railnb.publish.summary import mean_ratio

page = Page("which-method")
build = page.summary()
page.caveats(build.cities)


def advise(days: str) -> None:
    found = build.models[build.models.days == days]
    if found.empty:
        page.say("This build has no data to answer that.")
    for _, part in found.groupby("horizon"):
        table = part.pivot(index="model", columns="city", values="relative_MAE")
        mean = overview.mean_errors(part)
        best, wins = mean.index[0], (table.idxmin() == mean.index[0]).sum()
        ahead = " to ".join(
            map(slot_text, sorted({part.minutes.min(), part.minutes.max()}))
        )
        cities = f", and is first in {wins} of {table.shape[1]} cities" * (
            table.shape[1] > 1
        )
        page.say(
            f"For {ahead} ahead, {best} has the lowest error{cities}. As a share "
            f"of the profile's it is {mean.iloc[0]:.0%}; next is {mean.index[1]}, "
            f"at {mean.iloc[1]:.0%}."
        )


# %% [markdown]
# ## On an ordinary day

# %% tags=["hide-input"]
advise(ORDINARY)
errors = overview.relative_errors(build)
if len(errors):
    page.figure(
        overview.model_ranking(errors),
        "One slot ahead on ordinary days. With several cities it is their "
        "geometric mean. A bar that ends left of the line beats the profile.",
    )

# %% [markdown]
# ## On a holiday

# %% tags=["hide-input"]
advise(HOLIDAYS)

# %% [markdown]
# ## For tomorrow, or next week
#
# The papers' models lean on the last few counts, which say little a day later. [Days
# ahead](days-ahead.ipynb) tests the three models that are made for it, from one origin a week.

# %% tags=["hide-input"]
ahead = build.ahead.assign(city=build.ahead.city.map(build.title))
for days, words in {
    "all": "Over a whole week",
    "holiday": "On holidays",
    "event": "Around events",
    "daily totals": "For daily totals",
}.items():
    rows = ahead[ahead.days == days]
    if len(rows):
        wmape = rows.pivot(index="city", columns="model", values="WMAPE")
        mean = wmape.apply(mean_ratio).sort_values()
        page.say(
            f"{words}, {mean.index[0]} has the lowest WMAPE, {mean.iloc[0]:.1f}%. "
            f"Next is {mean.index[1]}, at {mean.iloc[1]:.1f}%. "
            f"That is for {wording.listing(wmape.index)}."
        )
if ahead.empty:
    page.say("This build has no city with four weeks of counts to answer that.")

# %% [markdown]
# ## If you have card records
#
# Does knowing the riders help to forecast the counts? The test is whether forecasting regular and
# irregular riders apart beats forecasting their total with the same kind of model.

# %% tags=["hide-input"]
split = build.claim("rider-split", "split")
for row in split.itertuples():
    answer = (
        "It helps" if row.verdict == HOLDS else "There is no evidence that it helps"
    )
    page.say(f"{answer} in {build.title(row.Index)}. {wording.on_one_city(row)}")
if split.empty:
    page.say("This build has no card records to answer that.")

# %% [markdown]
# Cards are needed for another question: where will this rider leave? [The destination
# chapter](destination.ipynb) compares the models for that.
#
# ## If you have little time

# %% tags=["hide-input"]
usual = overview.one_slot_ahead(build).groupby("model")
overall = (
    pd.DataFrame(
        {
            "relative_MAE": errors,
            "lowest coverage": usual.coverage.min(),
            "highest coverage": usual.coverage.max(),
            "seconds": usual.seconds.median(),
        }
    )
    .dropna()
    .sort_values("relative_MAE")
    .rename_axis("model")
)
page.table(
    "overall",
    overall,
    "One slot ahead on ordinary days. Coverage should be near 90. Seconds are for "
    "one series and week.",
    decimals=3,
)
if len(overall):
    quick = overall[overall.seconds <= overall.seconds.median()]
    page.say(
        f"Of the quicker half of the models, {quick.index[0]} has the lowest "
        f"error: {quick.relative_MAE.iloc[0]:.0%}. "
        f"It takes {1000 * quick.seconds.iloc[0]:,.1f} ms for a series and week, "
        f"and the slowest, {overall.seconds.idxmax()}, "
        f"takes {1000 * overall.seconds.max():,.1f} ms."
    )

# %% [markdown]
# ## If you need an interval

# %% tags=["hide-input"]
if len(overall):
    miss = (overall[["lowest coverage", "highest coverage"]] - 90).abs().max(axis=1)
    page.say(
        f"The intervals of {miss.idxmin()} stay closest to 90%, within "
        f"{miss.min():.1f} points. Those of {miss.idxmax()} are "
        f"furthest off, by up to {miss.max():.1f} points."
    )
else:
    page.say("This build did not compare the models.")

# %% [markdown]
# ## Whatever you choose
#
# 1. Score `profile` first. A method that cannot beat it is not worth running.
# 2. State the horizon, and give every rival the same information.
# 3. Test on whole days that come after everything the method learnt from, smoothing and labels
#    included.
