# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Foundations
#     position: 2
#     cities: [nanjing-sim]
#     cost: 2
#     once: true
#     needs: {days: 8, slots: 8}
#     ranges:
#       horizon: [1, 48]
# ---

# %% [markdown]
# # The forecaster's toolbox
#
# A paper says that its method has an error of 5%. Is that good? You cannot tell until you know
# what a simple rule scores on the same slots, whether the forecast could see its own future, and
# whether the difference is more than luck. This chapter builds the tools that answer those three
# questions.

# %% tags=["parameters"]
source = "nanjing-sim"
station = ""  # the station to picture; by default the busiest
test_from = ""  # the first test day; by default the last week with no holiday
horizon = 4  # slots ahead

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb.evaluation.comparison import compare
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import jackknife_variance, saving
from railnb.gaps import mean_of
from railnb.models.profile import day_weights
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("toolbox", source)
counts = page.city.counts
protocol = Protocol.of(counts, test_from)
test = protocol.week
first, last = counts.days[test[[0, -1]]]

# %% [markdown]
# ## Three baselines
#
# Write $y_t$ for the count in slot $t$ and $f_t$ for its forecast. A forecast is made at an
# **origin**, knowing only the slots before it. The next slot is at **horizon** 1, the one after
# at horizon 2, and so on.
#
# A **baseline** is a rule so simple that any method worth its trouble has to beat it.
#
# | baseline | $f_t$ is | it is strong when |
# |---|---|---|
# | `last-value` | the latest count | slots are short and the flow changes slowly |
# | `last-week` | the same slot a week ago | weeks repeat and counts are large |
# | `profile` | the slot's weighted mean over earlier days of its type | days repeat, with noise |
#
# The **profile** is the one to beat, and it has one definition throughout this book. It looks
# back eight weeks, at workdays for a workday and at days off for a day off. A day's weight halves
# with each week of age, and is four times as large if it is the same day of the week. [Models
# side by side](compare.ipynb#why-this-profile) shows why we chose these numbers.
#
# **By hand.** Suppose that we know just two Mondays. The slot had 100 riders a week ago, and 130
# two weeks ago. Their weights are $4 \times \frac12 = 2$ and $4 \times \frac14 = 1$. So the
# profile is $(2 \times 100 + 130) / 3 = 110$.

# %% tags=["hide-input"]
page.source(day_weights)

# %% [markdown]
# ## The backtest
#
# A **backtest** replays the past. The model learns from the **training days**, and then stands at
# the start of the **test days**. It forecasts, one slot is revealed, and it forecasts again. Here
# are the three baselines on one test week.

# %%
runs = {
    name: railnb.backtest(page.city, name, first, test_to=last, horizon=horizon)
    for name in ("last-value", "last-week", "profile")
}

# %% tags=["hide-input"]
one = counts.pick(station)
row = counts.labels.index(one.labels[0])
day = max(run.actual.days[0] for run in runs.values())
curves = {
    name: run.on(counts.days)[row, counts.days.get_loc(day)]
    for name, run in runs.items()
}
counted = one.values[0, counts.days.get_loc(day)]
panels = plots.panels(list(curves), "Time of day", plots.flow_label(counts))
for panel, curve in zip(panels, curves.values(), strict=True):
    plots.draw(panel, counts.minutes, {"actual": counted, "forecast": curve})
page.figure(
    plots.on_the_clock(panels[-1]),
    f"Each baseline, one slot ahead, at {one.labels[0]} on {day.date()}. The "
    "brackets say whether entries (in) or exits (out) are counted.",
)

# %% [markdown]
# The last value is the grey curve moved one slot to the right, so it is most wrong where the
# flow is steepest. Last week's curve has the right timing, but brings last week's chance bumps
# with it. The profile averages over more days, which damps those bumps and keeps the ones that
# come every day.
#
# ## Scores
#
# A **series** is the entries, or the exits, of one station. A **cell** is one slot of one day in
# one series: one count to forecast. Its error is $e_t = y_t - f_t$. With a bar for the mean over
# all test cells,
#
# $$
# \begin{aligned}
# \text{MAE} &= \overline{|e|}, &
# \text{MAPE} &= 100\,\overline{|e| / y}, \\
# \text{RMSE} &= \sqrt{\overline{e^2}}, &
# \text{WMAPE} &= 100\,\overline{|e|} / \overline{y}.
# \end{aligned}
# $$
#
# - **MAE**, the mean absolute error, and **RMSE**, the root mean squared error, are in
#   passengers. RMSE cares more about big misses.
# - **MAPE** is the mean percentage error. Quiet slots dominate it, and it has no value where
#   $y_t = 0$, so we leave those cells out and count them. **WMAPE** is the total error as a
#   percentage of the total flow, and has neither problem.
# - **MASE** divides each error by the MAE of "same as yesterday" on that series' training days.
# - **R²** is $1 - \overline{e^2} / \text{Var}(y)$. Rush hours and big stations make the variance
#   huge, so almost anything scores well.
# - **Within 10** is the per cent of non-zero cells with $|e_t| \le 0.1\,y_t$.
#
# **By hand.** The counts are 10 and 190, and the forecasts 15 and 185. Both errors have size 5,
# so MAE and RMSE are 5. MAPE is $(50 + 2.6) / 2 = 26.3\%$, nearly all from the quiet slot. WMAPE
# is $10 / 200 = 5\%$.
#
# Each forecast also has a 90% **forecast interval** $[l, u]$, which should hold the count nine
# times in ten. Its **coverage** is the share of counts that do fall inside. A wide interval
# covers easily, so the **interval score** charges for the width $u - l$, plus 20 times any
# distance outside.

# %%
scores = pd.DataFrame({name: run.scores().loc[1] for name, run in runs.items()})

# %% tags=["hide-input"]
page.table(
    "scores",
    scores.T.rename_axis("baseline"),
    f"One slot ahead, {first.date()} to {last.date()}, all series.",
    decimals=2,
)
by_horizon = pd.DataFrame({name: run.scores().MAE for name, run in runs.items()})
axes = plots.lines(
    by_horizon, f"Horizon (slots of {counts.slot} min)", "MAE (passengers)"
)
page.figure(axes, "Each baseline's error, by how far ahead it forecasts.")
page.table("by-horizon", by_horizon, "MAE by horizon.")

# %% [markdown]
# The two rules that look at earlier days ignore today, so their lines are nearly flat. The last
# value tends to get worse with the horizon, because the flow has longer to move away from it. So
# a score means nothing without its horizon, and not every paper states it.
#
# ## The rolling protocol
#
# One week can be lucky. Every verdict in this book therefore uses all the days that it can, by
# one **rolling protocol**:
#
# 1. The **early days** are the first eighth of the data, but between two and eight weeks, and at
#    most half. They are never tested. Any choice of ours was made on them.
# 2. Every later *ordinary day* is tested. That leaves out holidays, days with many counts
#    missing, and any period that the city file marks as disrupted.
# 3. The test days are cut into **folds**. Each model is fitted afresh before each fold, on
#    earlier days only, as a user would refit it. A fold is a week or, where that would cost too
#    much, several weeks.
# 4. All series are tested, up to three million cells. Beyond that a sample is, and the page says
#    so.

# %% tags=["hide-input"]
page.say(
    f"Here the protocol has {protocol.early} early days, and tests {protocol}."
)

# %% [markdown]
# ## Is the difference real?
#
# We state a difference as an **effect**: the per cent of its rival's error that a method saves.
# Another set of days would give another number, so each effect comes with a 95% **confidence
# interval**: a range built so that it holds the true effect in 19 audits out of 20.
#
# A test week has thousands of cells, but they are not independent. Rain raises every error of
# that day, and a wet day is often followed by another. So we cut the $n$ test days into $k$
# blocks of consecutive days, with $k$ near $\sqrt{n}$ and at least 3. Then we work out the effect
# $k$ times, leaving out one block each time. This is the **jackknife**. If those results
# $t_1, \dots, t_k$ differ a lot, the effect is uncertain. Its **standard error** is
#
# $$
# \text{SE} = \sqrt{\frac{k - 1}{k} \sum_i (t_i - \bar t\,)^2}.
# $$
#
# **By hand.** In three blocks a method saves 2, 4 and 6 passengers a cell, which is 4 on average.
# Leaving out each in turn gives 5, 4 and 3, so $\text{SE} = \sqrt{\frac23 \times 2} = 1.15$. The
# interval is the effect plus or minus a multiple of SE, taken from Student's $t$ distribution.
# The multiple is 1.96 with very many blocks, but 4.3 with three. So the interval runs from −1 to
# 9, and even three wins in three prove little.

# %% tags=["hide-input"]
page.source(jackknife_variance)

# %% [markdown]
# The package makes three refinements. It works with the logarithm of the ratio of errors, so that
# no interval passes 100%. It widens the interval, because the last day of one block still
# resembles the first of the next: it supposes that days $m$ apart have a correlation of $0.4^m$,
# and makes up for the variance that the blocks would then miss. And if the series are a sample,
# it also leaves out groups of series.

# %%
assert np.isclose(
    jackknife_variance(np.array([[2, 1], [4, 1], [6, 1]]), lambda s: s[0] / s[1]),
    4 / 3,
)

forecasts = {name: run.on(counts.days[test]) for name, run in runs.items()}
actual = counts.values[:, test]
errors = {name: np.abs(actual - f) for name, f in forecasts.items()}
gain = saving(errors["profile"], errors["last-week"])

# %% tags=["hide-input"]
page.judge("In this week, the profile", "last week's count", gain)
page.table(
    "comparison",
    compare(actual, forecasts, "last-week"),
    "On shared cells. Saved is the per cent of last week's MAE, and low and high "
    "are the ends of its 95% interval.",
)

# %% [markdown]
# One rule gives every **verdict** in this book. A claim *holds* if its whole interval is on the
# claimed side of zero, *does not hold* if it is all on the other side, and is otherwise
# *inconclusive*. With fewer than three days it *cannot be tested*. Where a paper prints a gain,
# we also say whether the interval *reaches* that size or *rules it out*. Reaching it means only
# that it may be true.
#
# A paper's one or two main claims are **primary**. A note that a verdict
# *changes with* some step means that another guess at that step gives another verdict. The
# *stored audit* is all these tests, run beforehand on the real cities. The rule's **power** is its
# chance of saying *holds* when the claim is true. The scoreboard [puts the rule itself on
# trial](scoreboard.ipynb#the-rule-on-trial).
#
# ## Look-ahead
#
# A **leak** is any path by which the future reaches a forecast. It is rarely deliberate. Here is
# an innocent one: average each slot over all the days of its type, and forecast with that. We
# compare it with the same average over earlier days only.

# %%
leaky, honest = np.full((2, *actual.shape), np.nan)
for i, d in enumerate(test):
    alike = np.flatnonzero(counts.workday[: d + 1] == counts.workday[d])
    leaky[:, i] = mean_of(counts.values[:, alike], 1)  # day d is among them
    honest[:, i] = mean_of(counts.values[:, alike[:-1]], 1)

# %% tags=["hide-input"]
gained = saving(np.abs(actual - leaky), np.abs(actual - honest))
page.say(f"The leak saves {gained.estimate:.1f}% of the honest mean's error.")

# %% [markdown]
# The leaking mean holds a share of the very count that it forecasts, so its gain would vanish in
# use. The test for a leak is mechanical: change the data after the origin, and see whether the
# forecast moves. Every model in the package has to pass it.
#
# ## Exercises
#
# **1.** Multiply the profile by 0.9. By what per cent do its MAE and its MAPE change in the test
# week? Why do they not move alike?

# %% tags=["solution"]
shrunk = compare(
    actual,
    {"profile": forecasts["profile"], "shrunk": 0.9 * forecasts["profile"]},
    "profile",
)
change = shrunk.loc["shrunk"] / shrunk.loc["profile"] - 1
page.say(
    f"MAE changes by {change.MAE:+.1%} and MAPE by {change.MAPE:+.1%}. Too low a "
    "forecast costs at most 100% and too high a one has no limit, so MAPE is "
    "lenient on low forecasts."
)

# %% [markdown]
# **2.** Treat every cell as independent. The 95% interval for the mean of
# `errors["last-week"] - errors["profile"]` is then $2 \times 1.96$ standard deviations over
# $\sqrt{\text{cells}}$ wide. Give that width as a per cent of last week's MAE, and compare it
# with the width of `gain`.

# %% tags=["solution"]
saved = (errors["last-week"] - errors["profile"]).ravel()
known = np.isfinite(saved)
width = 2 * 1.96 * saved[known].std() / np.sqrt(known.sum())
width *= 100 / errors["last-week"].ravel()[known].mean()
wide = gain.high - gain.low
jackknife = (
    f"gives {wide:.1f}" if np.isfinite(wide) else "has too few days to give one"
)
page.say(
    f"Independent cells give a width of {width:.1f} points. The jackknife {jackknife}. "
    "The first counts every cell as fresh evidence, and the second only every block of days."
)

# %% [markdown]
# **3.** Forecast with the mean of the profile and the last value. Does the blend beat both in the
# test week?

# %% tags=["solution"]
blend = (forecasts["profile"] + forecasts["last-value"]) / 2
for name in ("profile", "last-value"):
    effect = saving(np.abs(actual - blend), errors[name])
    page.judge("The blend", f"the {name} baseline", effect)
page.say(
    "It beats both only if both sentences say so. Averaging pays when two rules "
    "are about equally good and make different mistakes. If one is much worse, "
    "it drags the blend down."
)

# %% [markdown]
# Next, [Time series from scratch](time-series.ipynb) builds the model that most of the papers
# use.
