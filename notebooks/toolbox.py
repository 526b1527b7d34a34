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
# whether the difference is more than luck. This chapter builds those tools, and introduces ARIMA,
# which four of the five papers use.

# %% tags=["parameters"]
source = "nanjing-sim"
station = ""  # the station to picture; by default the busiest
test_from = ""  # the first test day; by default the last week with no holiday
horizon = 4  # slots ahead

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb import arima
from railnb.evaluation.comparison import compare
from railnb.evaluation.protocol import week_to_test
from railnb.evaluation.significance import advantage
from railnb.gaps import mean_of
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("toolbox", source)
counts = page.city.counts
test = week_to_test(counts, test_from)
first, last = counts.days[test[[0, -1]]]

# %% [markdown]
# ## Three baselines
#
# Write $y_t$ for the count in slot $t$ and $f_t$ for its forecast. A forecast is made at an
# **origin**, knowing only the slots before it. The next slot is at **horizon** 1, the one after
# at horizon 2, and so on.
#
# | baseline | $f_t$ is | it is strong when |
# |---|---|---|
# | `last-value` | the latest count | slots are short and the flow changes slowly |
# | `last-week` | the same slot a week ago | weeks repeat and counts are large |
# | `profile` | the slot's mean over earlier days of its type | days repeat, with noise |
#
# ## The backtest
#
# A **rolling-origin backtest** replays the past. It stands at the start of the test days,
# forecasts, reveals one slot, and forecasts again. Every model in this book goes through this one
# function.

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
axes = plots.day(one, {"actual": one.values[0, counts.days.get_loc(day)]} | curves)
page.figure(
    axes,
    f"One slot ahead at {one.labels[0]} on {day.date()}. The last value is always one slot late.",
)

# %% [markdown]
# ## Scores
#
# With errors $e_t = y_t - f_t$, and a bar for the mean over all test cells:
#
# $$
# \text{MAE} = \overline{|e|}, \qquad \text{RMSE} = \sqrt{\overline{e^2}}
# $$
#
# $$
# \text{MAPE} = 100\,\overline{|e| / y}, \qquad
# \text{WMAPE} = 100\,\overline{|e|} \,/\, \overline{y}
# $$
#
# - **MAE** and **RMSE** are in passengers. RMSE cares more about big misses.
# - **MAPE** is a percentage, so quiet slots dominate it, and it has no value where $y_t = 0$. We
#   leave those cells out and count them. **WMAPE** has neither problem.
# - **MASE** divides each error by the MAE of "same as yesterday" on that series' training days.
# - **R²** is $1 - \overline{e^2} / \text{Var}(y)$. Rush hours make the variance huge, so almost
#   anything scores well.
# - **Within 10** is the share of non-zero cells with $|e_t| \le 0.1\,y_t$.
#
# Each forecast also has a 90% interval $[l, u]$. Its **coverage** is the share of counts that
# fall inside. A wide interval covers easily, so the **interval score** charges for the width
# $u - l$, plus 20 times any distance outside.

# %%
scores = pd.DataFrame({name: run.scores().loc[1] for name, run in runs.items()})

# %% tags=["hide-input"]
page.table(
    "scores",
    scores.rename_axis("score"),
    f"One slot ahead, {first.date()} to {last.date()}, all series.",
)
by_horizon = pd.DataFrame({name: run.scores().MAE for name, run in runs.items()})
axes = plots.lines(
    by_horizon, f"Horizon (slots of {counts.slot} min)", "MAE (passengers)"
)
page.figure(
    axes,
    "The last value decays with the horizon. Rules that look at earlier days do not.",
)
page.table("by-horizon", by_horizon, "MAE by horizon.")

# %% [markdown]
# So a score means nothing without its horizon. Not every paper states it.
#
# ## Is the difference real?
#
# A test week has thousands of cells, but they are not independent: rain raises every error of
# that day. The honest sample size is the number of days. So we **bootstrap** whole days: draw
# days with replacement, for all stations together, recompute the difference in error, and see how
# much it varies. The 95% interval is the difference $\pm$ Student's $t$ times that spread.

# %%
forecasts = {name: run.on(counts.days[test]) for name, run in runs.items()}
actual = counts.values[:, test]
errors = {name: np.abs(actual - f) for name, f in forecasts.items()}
gain = advantage(errors["profile"], errors["last-week"])

# %% tags=["hide-input"]
page.judge("The profile", "last week", gain)
page.table(
    "comparison",
    compare(actual, forecasts, "last-week"),
    "On shared cells. The gain is the MAE saved against last week, with its 95% interval.",
)

# %% [markdown]
# One rule gives every **verdict** in this book. A claim *holds* if its whole interval is on the
# claimed side of zero, *does not hold* if it is all on the other side, and is otherwise
# *inconclusive*. With fewer than five days we resample eighths of a day, and mark the result
# *these days only*. On simulated data a verdict reads *illustration only*.
#
# ## Look-ahead
#
# A **leak** is any path by which the future reaches a forecast. It is rarely deliberate. Here is
# an innocent one: average each slot over all days of its type, and call that the profile.

# %%
leaky = np.full(actual.shape, np.nan)
for i, d in enumerate(test):
    alike = np.flatnonzero(counts.workday[: test[-1] + 1] == counts.workday[d])
    leaky[:, i] = mean_of(counts.values[:, alike], 1)  # day d is among them

# %% tags=["hide-input"]
page.judge(
    "The leaking profile",
    "the honest one",
    advantage(np.abs(actual - leaky), errors["profile"]),
)

# %% [markdown]
# Any such gain would vanish in use. The test for a leak is mechanical: change the data after the
# origin, and see whether the forecast moves. Every model in the package has to pass it.
#
# ## ARIMA in five minutes
#
# An **ARMA**($p$, $q$) model forecasts from the last $p$ values and the last $q$ surprises
# $\varepsilon_t$, which are its own one-step errors:
#
# $$
# w_t = \sum_{i=1}^{p} \phi_i w_{t-i} + \varepsilon_t + \sum_{j=1}^{q} \theta_j \varepsilon_{t-j}
# $$
#
# It needs a **stationary** series $w_t$, one whose mean and spread stay put. Counts are not, so
# **ARIMA**($p$, $d$, $q$) first takes $d$ differences, $w_t = y_t - y_{t-1}$. A seasonal ARIMA,
# **SARIMA**($p$, $d$, $q$)($P$, $D$, $Q$), also takes $D$ differences a day apart,
# $y_t - y_{t-s}$, and adds $P$ and $Q$ terms at lags $s, 2s, \dots$
#
# The papers choose and check these models with four tools:
#
# - The **ACF** is the correlation of a series with itself $k$ slots earlier. The **PACF** is the
#   same with the slots in between accounted for.
# - The **ADF test** asks whether another difference is needed. A small p-value says no.
# - **AIC** and **BIC** (also called SC) rank fits by likelihood, less a charge per parameter.
#   Lower is better.
# - The **Ljung-Box test** asks whether the residuals still hold a pattern. A small p-value says
#   yes.

# %%
alike = np.flatnonzero(one.workday[: test[0]] == one.workday[: test[0]].any())[-10:]
y = one.values[0, alike].ravel()
fitted = arima.fit(y, (1, 0, 1), (0, 1, 1, one.per_day))

# %% tags=["hide-input"]
page.figure(
    plots.correlogram(y, one.per_day + 8),
    f"The counts at {one.labels[0]}: each slot resembles its neighbours, and the "
    "same slot a day before.",
)
page.figure(
    plots.correlogram(fitted.residuals, one.per_day + 8),
    "The residuals of SARIMA(1,0,1)(0,1,1). Bars outside the grey band are "
    "pattern that the model has missed.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Multiply the profile by 0.9. What happens to MAE, and to MAPE? Why do they not move
# alike?

# %% tags=["solution"]
shrunk = {
    "profile": forecasts["profile"],
    "0.9 x profile": 0.9 * forecasts["profile"],
}
page.table(
    "exercise-shrunk",
    compare(actual, shrunk, "profile"),
    "Too low a forecast costs at most 100% and too high a one has no limit, so "
    "MAPE is lenient on low forecasts.",
)

# %% [markdown]
# **2.** Treat every cell as independent and work out the usual interval, 1.96 standard errors,
# for the profile's gain on last week. Compare its width with the bootstrap's.

# %% tags=["solution"]
cells = (errors["last-week"] - errors["profile"]).ravel()
cells = cells[np.isfinite(cells)]
naive = 2 * 1.96 * cells.std() / np.sqrt(len(cells))
page.say(
    f"Independent cells give a width of {naive:.2f}. The bootstrap gives {gain}."
)

# %% [markdown]
# **3.** Forecast with the mean of the profile and the last value. Does the blend beat both?

# %% tags=["solution"]
blend = (forecasts["profile"] + forecasts["last-value"]) / 2
for name in ("profile", "last-value"):
    page.judge("The blend", name, advantage(np.abs(actual - blend), errors[name]))
