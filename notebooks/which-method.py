# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: In practice, position: 5, reads: results}
# ---

# %% [markdown]
# # Which method when
#
# Every sentence with a result on this page is computed from the tables behind the
# [scoreboard](scoreboard.ipynb).

# %% tags=["hide-input"]
import pandas as pd
from railnb.publish import plots, summary
from railnb.publish.page import Page

page = Page("which-method")
_, models, cities = summary.read(page.results)
page.caveats(cities)


def advise(days: str) -> None:
    found = models[models.days == days]
    if found.empty:
        page.say("This build has no data to answer that.")
    for horizon, part in found.groupby("horizon"):
        table = part.pivot(index="model", columns="city", values="relative_MAE")
        mean = table.dropna().apply(summary.mean_ratio, axis=1).sort_values()
        best, wins = mean.index[0], (table.idxmin() == mean.index[0]).sum()
        page.say(
            f"At horizon {horizon}, {best} has the lowest error: "
            f"{mean.iloc[0]:.0%} of the profile's, and first in {wins} of "
            f"{table.shape[1]} "
            f"{'city' if table.shape[1] == 1 else 'cities'}. Next is "
            f"{mean.index[1]}, at {mean.iloc[1]:.0%}."
        )


# %% [markdown]
# ## On an ordinary day

# %% tags=["hide-input"]
advise("ordinary week")
usual = models[(models.days == "ordinary week") & (models.horizon == 1)].groupby(
    "model"
)
overall = pd.DataFrame(
    {
        "relative_MAE": usual.relative_MAE.agg(summary.mean_ratio),
        "lowest coverage": usual.coverage.min(),
        "highest coverage": usual.coverage.max(),
        "seconds": usual.seconds.median(),
    }
).sort_values("relative_MAE")
if len(overall):
    axes = plots.bars(
        100 * overall.relative_MAE, "MAE (% of the profile's)", "Model"
    )
    axes.axvline(100, color=plots.GREY)
    page.figure(
        axes,
        "One slot ahead in an ordinary week: the geometric mean over this build's cities.",
    )

# %% [markdown]
# ## On a holiday

# %% tags=["hide-input"]
advise("holiday")

# %% [markdown]
# ## If you have card records
#
# Does knowing the riders help to forecast the counts? These are the cells that `rider-split` can
# forecast.

# %% tags=["hide-input"]
advise("workday entries")
for row in models.query("model == 'rider-split' and horizon == 1").itertuples():
    page.say(
        f"In {row.city}, rider-split has {row.relative_MAE:.0%} of the profile's "
        "error one slot ahead."
    )

# %% [markdown]
# To predict where a rider will leave, compare the three models in [the destination
# chapter](destination.ipynb).
#
# ## If you need an interval, or have little time

# %% tags=["hide-input"]
page.table(
    "overall",
    overall,
    "One slot ahead in an ordinary week. Coverage should be near 90. Seconds are per series.",
)
if len(overall):
    miss = (overall[["lowest coverage", "highest coverage"]] - 90).abs().max(axis=1)
    page.say(
        f"The intervals of {miss.idxmin()} stay closest to 90%, within "
        f"{miss.min():.1f} points in every city. Those of {miss.idxmax()} are "
        "furthest off."
    )

# %% [markdown]
# ## Whatever you choose
#
# 1. Score `profile` first. A method that cannot beat it is not worth running.
# 2. State the horizon, and give every rival the same information.
# 3. Test on whole days that come after everything the method learnt from, smoothing and labels
#    included.
