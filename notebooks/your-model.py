# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: In practice
#     position: 5
#     cities: [nanjing-sim]
#     once: true
#     needs: {days: 8, slots: 8}
# ---

# %% [markdown]
# # Bring your own model
#
# You have an idea for a forecast, or a new paper to review. This chapter gives it the test that
# the five papers got: the same days, the same rivals, and no sight of the future. We begin with a
# function of ten lines, and end with its row in the scoreboard.

# %% tags=["parameters"]
source = "nanjing-sim"
test_from = ""  # the first day of the test week

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import saving
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("your-model", source)
week = page.city.counts.days[Protocol.of(page.city.counts, test_from).week]
city = page.city.with_counts(page.city.counts.during(None, week[-1]).sample(12, 0))
page.say(
    f"We test on {len(city.counts.series)} series, from {week[0].date()} to "
    f"{week[-1].date()}."
)

# %% [markdown]
# ## A function
#
# Here is the idea. Today will look like yesterday; but if the last few slots were 10% busier than
# the same slots yesterday, the next ones will be 10% busier too.
#
# A model can be a plain function. It is handed `past`, one station's counts up to now, oldest
# first, and returns the next `horizon` counts. If it has a parameter called `season`, it is also
# told how many slots a day has, so `past[-season]` is this time yesterday.


# %%
def scaled_yesterday(past: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """Yesterday's counts, times the ratio of today's last four to yesterday's."""
    yesterday = np.resize(past[-season:], horizon)
    if len(past) < season + 4:
        return yesterday
    lately = past[-4:].sum()
    a_day_before = past[-season - 4 : -season].sum()
    ratio = (lately + 1) / (a_day_before + 1)  # the ones guard against empty slots
    return ratio * yesterday


# %% [markdown]
# Check it by hand, on days of five slots. Today's first four slots hold 199 passengers and
# yesterday's held 99, so the ratio is 200 / 100 = 2. Yesterday's fifth slot held 30, and the
# forecast should be 60.

# %%
past = np.array([9, 20, 30, 40, 30, 19, 40, 60, 80])
scaled_yesterday(past, horizon=1, season=5).tolist()

# %% [markdown]
# A **backtest** replays the test week. At each slot it calls the function with the counts before
# that slot, and compares the answer with what then happened. The function cannot cheat, because
# the later counts are not in the array that it gets.

# %%
mine = railnb.backtest(city, scaled_yesterday, week[0])

# %% tags=["hide-input"]
one = mine.actual.pick()
mean, lower, upper = mine.band(one.days[:1], labels=one.labels)
axes = plots.day(
    one, {"actual": one.values[0, 0], "scaled_yesterday": mean.ravel()}
)
plots.band(axes, lower, upper)
page.figure(axes, f"One slot ahead at {one.labels[0]} on {one.days[0].date()}.")
counted = one.values[0, 0]
inside = (lower.ravel() <= counted) & (counted <= upper.ravel())
page.say(
    f"On this {one.days[0].day_name()}, {inside.sum()} of the "
    f"{np.isfinite(counted).sum()} counts lie inside the band."
)

# %% [markdown]
# We wrote no interval, yet the figure has one. Before the test, railnb tried the function on the
# days before it and kept the errors. The band is as wide as it had to be to hold nine in ten of
# those counts, among forecasts like this one. So over many days and stations, about nine in ten
# counts should lie inside it. One day can do much worse, if it is unlike the day before.
#
# Any library that forecasts a series fits in such a function. With
# [statsforecast](https://nixtlaverse.nixtla.io/statsforecast/) installed:
#
# ```python
# from statsforecast.models import SeasonalExponentialSmoothing
#
#
# def smoothed(past, horizon, season):
#     model = SeasonalExponentialSmoothing(season, alpha=0.3)
#     return model.forecast(past, horizon)["mean"]
# ```
#
# ## A regressor
#
# A scikit-learn regressor needs no function at all. railnb turns the history into a table with a
# row for each count, and columns for what was known just before it: the last four counts, the
# usual counts at those times, the same slot on earlier days, and the calendar. The
# [manual](../book/models.md#your-own-model) lists them. The regressor learns from the days before
# the test, for all stations at once.

# %%
from sklearn.linear_model import Ridge

ridge = railnb.backtest(city, Ridge(), week[0])

# %% [markdown]
# ## A row in the table
#
# A score means little alone, so we set both beside the baselines. MAE is the mean size of the
# error, in passengers. Coverage is the share of counts that fell inside the 90% interval.

# %%
runs = [mine, ridge]
runs += [railnb.backtest(city, name, week[0]) for name in ("profile", "last-value")]

# %% tags=["hide-input"]
scores = pd.DataFrame({run.model: run.scores().loc[1] for run in runs}).T
page.table(
    "scores",
    scores[["MAE", "coverage", "cells"]].rename_axis("model").sort_values("MAE"),
    "One slot ahead, the best first.",
)
actual = city.counts.values[:, -len(week) :]
loss = {run.model: np.abs(actual - run.on(week)) for run in runs}
for name in (mine.model, ridge.model):
    page.judge(name, "the profile", saving(loss[name], loss["profile"]))

# %% [markdown]
# The profile is a weighted mean of *many* earlier days of the same type. Our function leans on a
# single day, so it copies that day's chance ups and downs, and after a day off it copies the
# wrong type of day. The regressor is given both the usual counts and the latest ones, and learns
# how far to trust each.
#
# ## A class, for speed
#
# A function is called once for every station and slot. A subclass of `Forecaster` is called once
# in all, with the whole city and every **origin**, the first slot that a forecast has not seen.
# That is much faster, and it makes one slip easy. This model means to repeat the latest count,
# which is in column `origin - 1`.

# %%
from railnb.data.city import City
from railnb.models.base import Band, Forecast, Forecaster


class Latest(Forecaster):
    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        latest = np.nan_to_num(city.counts.flat[:, origins])  # the slip
        mean = np.repeat(latest[:, :, None], horizon, axis=2)
        return Forecast(Band(mean, lower=0.5 * mean, upper=1.5 * mean))


try:
    railnb.backtest(city, Latest(), week[0])
except railnb.InputError as refusal:
    page.say(str(refusal))

# %% [markdown]
# It would have scored an MAE of zero. The backtest caught it by running the model again on a city
# whose later counts were replaced: an honest forecast cannot change when only its future does.
# `railnb.check_model(Latest())` runs that check and a few more, and belongs in your own tests.
#
# ## On the scoreboard
#
# Save the function in `my_file.py`, with `import numpy as np` above it, and name it in a command:
#
# ```bash
# railnb backtest hangzhou --model my_file.py:scaled_yesterday --test-from 2019-01-21
# railnb audit --model my_file.py:scaled_yesterday -o out
# ```
#
# In that book it has a row in [Models side by side](compare.ipynb) and on the
# [scoreboard](scoreboard.ipynb), for every real city. The manifest records the file's hash, so a
# reviewer can tell which version earned the score.
#
# ## Exercises
#
# **1.** Mend `Latest`. Does it then pass `check_model`, and is its MAE that of `last-value`?


# %% tags=["solution"]
class Mended(Latest):
    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        return super().predict(city, origins - 1, horizon)


railnb.check_model(Mended())
mae = railnb.backtest(city, Mended(), week[0]).scores().MAE[1]
page.say(
    f"It passes. Its MAE is {mae:.2f}, and that of last-value is "
    f"{scores.MAE['last-value']:.2f}. They can differ only after a missing count, "
    "which ours takes for zero."
)

# %% [markdown]
# **2.** Put `HistGradientBoostingRegressor()` in place of `Ridge()`. Do trees beat the straight
# line on this data?

# %% tags=["solution"]
from sklearn.ensemble import HistGradientBoostingRegressor

trees = railnb.backtest(city, HistGradientBoostingRegressor(), week[0])
gain = saving(np.abs(actual - trees.on(week)), loss[ridge.model])
page.judge("The boosted model", "Ridge", gain)
