# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Five papers
#     position: 3
#     cities: [changsha-sim]
#     cost: 8
#     needs: {labelled_workdays: 5, days: 8, slots: 8}
#     ranges:
#       min_share: [0, 0.5]
#     paper: Rider split
#     headline: [split, split-placebo]
#     figures:
#       taps: 216749
#       days: 28
#       slots: 66
#       weekday_coefficients: [1.075, 1.078, 1.087, 0.955, 0.987, 0.936, 0.883]
#       spread:
#         2: [10.97, 11.49, 11.23]
#         3: [8.51, 15.06, 11.79]
#         4: [5.44, 16.59, 11.02]
#         5: [3.71, 17.84, 10.78]
#       mae:
#         regular: [4.01, 5.19]
#         irregular: [9.05, 16.82]
#         direct: [13.06, 29.24]
#       mae_gain: [21.13, 36.11]
#     claims:
#     - id: spread
#       claim: Splitting riders lowers the spread
#       printed: 18.59 to 11.02
#       measure: spread of the total less the parts' mean
#     - id: spread-placebo
#       claim: Splitting riders lowers the spread more than a random split (our question)
#       printed: not tested
#       measure: the random parts' mean spread less the real parts'
#     - id: split
#       claim: Split forecasts beat the direct one
#       printed: MAE 36.11% lower
#       measure: MAE saved
#     - id: split-placebo
#       claim: Split forecasts beat a random split's (our question)
#       printed: not tested
#       measure: MAE saved
#     - id: regular
#       claim: Regular riders are easier to forecast
#       printed: MAE 5.19 against 16.82
#       measure: WMAPE of irregular less regular, points
#     - id: days-off
#       claim: Days off are harder
#       printed: R² 0.61 against 0.83
#       measure: WMAPE of days off less workdays, points
#     - id: baseline
#       claim: Split forecasts beat the mean profile (our question)
#       printed: not tested
#       measure: MAE saved
# ---

# %% [markdown]
# # Regular and irregular riders
#
# Commuters keep their habits and other riders do not, so perhaps the two are best forecast apart.
# [Fang, Lin, Chen and Pan](../book/references.md) split the cards of a Changsha bus route by how
# many workdays they ride, fit a seasonal ARIMA to each part, and add the forecasts. They report
# an MAE 36.11% below that of forecasting the total.
#
# You will make the split in SQL and search the paper's grid of models. Then you will run two
# controls: a placebo split made by tossing a coin, and labels that do not depend on the week
# being forecast.

# %% tags=["parameters"]
source = "changsha-sim"
test_from = ""  # a day in the test week; by default the last full week
min_share = 0.1  # the least share of the flow that each part must hold
seed = 0  # for random draws and samples

# %% tags=["hide-input"]
from itertools import product

import numpy as np
import pandas as pd
from railnb import arima
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import score
from railnb.evaluation.significance import advantage, bootstrap, contrast
from railnb.gaps import mask_like
from railnb.models import baselines
from railnb.models.base import require
from railnb.models.rider_split import regulars
from railnb.models.sarima import Sarima, unit_root_p
from railnb.publish import plots
from railnb.publish.page import Page
from statsmodels.stats.diagnostic import acorr_ljungbox

page = Page("rider-split", source)
counts = page.city.counts.total()
city, total, s = page.city.with_counts(counts), counts.values[0], counts.per_day
train, test = regulars.paper_weeks(counts, test_from)
labelled = train[regulars.week_of(counts)[train] > 0]
require(
    len(labelled) >= 5 and len(test),
    "It needs two weeks of cards before the test week.",
)

# %% [markdown]
# ## Step 1: the week, and three kinds of rider
#
# A day's **coefficient** is the mean flow on that day of the week, divided by the mean of all
# days.

# %%
daily = pd.Series(np.nansum(total, axis=1), index=counts.days)
by_weekday = daily.groupby(daily.index.day_of_week).mean()
coefficients = by_weekday / by_weekday.mean()

# %% tags=["hide-input"]
shown = counts.on(np.r_[train, test][-10:])
page.figure(
    plots.days(shown, {"taps": shown.values[0]}),
    "The last workdays of the study, all stops together.",
)
table = pd.DataFrame(
    {
        "day": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
        "coefficient": coefficients.reindex(range(7)),
    }
)
table["share of the week (%)"] = 100 * table.coefficient / table.coefficient.sum()
page.table(
    "weekdays",
    table.assign(printed=page.chapter.figures["weekday_coefficients"]),
    "Day-of-week coefficients, beside those printed for Changsha.",
)

# %% [markdown]
# The paper pictures three kinds of rider. No real rider's trips appear in this book, so these
# three are simulated.

# %% tags=["hide-input"]
rng, axes = (
    np.random.default_rng(seed),
    plots.axes("Workday", "Hour of the first tap"),
)
for name, chance, hour, jitter in [
    ("same time daily", 1, 7.5, 0.08),
    ("most days, any time", 0.8, 11, 1.5),
    ("occasional", 0.2, 17, 2),
]:
    rides = np.flatnonzero(rng.random(20) < chance) + 1
    axes.plot(rides, rng.normal(hour, jitter, len(rides)), "o", label=name)
axes.set_xticks([1, 5, 10, 15, 20])
page.figure(
    axes,
    "Three simulated riders over four weeks. The paper's rule counts days and ignores the hour.",
    simulated=False,
)

# %% [markdown]
# ## Step 2: split the cards in SQL
#
# A card is **regular** in a week if it taps on at least $TS$ of that week's workdays. All other
# taps are **irregular**. This is the query that runs:

# %%
print(regulars.REGULAR_TAPS)

# %% [markdown]
# The paper labels each week by itself, which is `weeks_back=0`. Keep that in mind: on Monday,
# nobody knows yet who will ride on four days.

# %%
own_week = {
    ts: regulars.regular_counts(city, ts, weeks_back=0)[0] for ts in range(1, 6)
}

# %% [markdown]
# ## Step 3: choose the threshold
#
# For each $TS$ the paper tabulates the two parts' "variance", and prefers a low mean of the two.
# Its figures cannot be variances: a slot holds about 117 taps, so counting noise alone has a
# variance near 117, yet it prints 18.59. We read them as standard deviations across days,
# averaged over slots, and call that the **spread**.
#
# But *any* split lowers the mean spread, since each part is smaller than the whole. So beside
# each real split we put a **placebo** of the same size, in which a coin decides each tap.


# %%
def mean_spread(part: np.ndarray, days: np.ndarray = train) -> float:
    return (regulars.spread(part[days]) + regulars.spread((total - part)[days])) / 2


def placebo(regular: np.ndarray, days: np.ndarray = train) -> np.ndarray:
    return regulars.random_counts(
        total, np.nansum(regular[days]) / np.nansum(total[days]), seed
    )


splits = pd.DataFrame(
    {
        "share": np.nansum(regular[train]) / np.nansum(total[train]),
        "regular": regulars.spread(regular[train]),
        "irregular": regulars.spread((total - regular)[train]),
        "mean_spread": mean_spread(regular),
        "placebo": mean_spread(placebo(regular)),
    }
    for regular in own_week.values()
).set_axis(pd.Index(own_week, name="TS"))
threshold = regulars.choose_threshold(splits, min_share)
regular = own_week[threshold]

# %% tags=["hide-input"]
page.table(
    "thresholds",
    splits,
    "The regular share of the flow, and spreads in passengers, on the training "
    "weeks. At TS = 1 every card is regular.",
)
page.say(
    f"Among splits that leave each part {min_share:.0%} of the flow, or else come "
    f"closest, TS = {threshold} has the lowest mean spread. This rule is our "
    "reconstruction; the paper picks 4."
)
parts = {"regular": regular, "irregular": total - regular, "total": total}
page.figure(
    plots.day(
        counts, {name: parts[name][test[0]] for name in ("regular", "irregular")}
    ),
    f"The two parts on {counts.days[test[0]].date()}.",
)

# %% [markdown]
# ## Step 4: identify the models
#
# With $B$ the step back, $B y_t = y_{t-1}$, and $s$ slots a day, the paper takes one ordinary and
# one daily difference and fits
#
# $$
# \phi(B)\,\Phi(B^s)\,(1 - B)(1 - B^s)\,y_t = \theta(B)\,\Theta(B^s)\,\varepsilon_t. \tag{1}
# $$
#
# Here $\phi$, $\Phi$, $\theta$ and $\Theta$ are polynomials of degree $p$, $P$, $q$ and $Q$, as
# in the [toolbox](toolbox.ipynb).

# %%
differenced = np.diff(np.diff(total[train], axis=0).ravel())
p_value = unit_root_p(differenced)

# %% tags=["hide-input"]
page.figure(
    plots.correlogram(differenced, 2 * s + 4),
    f"The total after both differences (ADF p = {p_value:.3f}). Look at lag 1 and "
    f"at lag {s}, one day.",
)

# %% [markdown]
# Differencing pure noise gives a correlation of exactly $-0.5$. Values near it, like the paper's
# $-0.541$ at lag 1, hint that the difference was not needed; the fit then undoes it with an MA
# coefficient near $-1$. The paper's printed MA signs contradict its own ACF, and with the signs
# flipped its MA roots do sit at one.
#
# Now the grid: $p$ from 1 to 3, $q$ from 1 to 2, $P = 2$ and $Q$ from 1 to 3, for each of three
# series. In statsmodels one of these 54 fits is `SARIMAX(y, order=(1, 1, 1), seasonal_order=(2,
# 1, 2, s), simple_differencing=True).fit()`, and takes [far longer](../book/performance.md).

# %%
grid = [
    ((p, 1, q), (2, 1, Q, s)) for p, q, Q in product((1, 2, 3), (1, 2), (1, 2, 3))
]
searches = {
    name: arima.search(y[train].ravel(), grid, "bic") for name, y in parts.items()
}
fits = {name: best for name, (best, _) in searches.items()}

# %% tags=["hide-input"]
table = pd.concat(
    {name: table for name, (_, table) in searches.items()}, names=["series", None]
).droplevel(1)
page.table(
    "grid",
    table,
    "Every candidate. Where the criteria disagree we follow BIC, the paper's SC.",
    rows=6,
)


def describe(fit: arima.Arima) -> dict[str, object]:
    residuals, used = fit.residuals[np.isfinite(fit.residuals)], len(fit.params) - 1
    box = acorr_ljungbox(
        residuals, [min(24, len(residuals) - 1)], model_df=used
    ).lb_pvalue.iloc[0]
    theta = fit.params[fit.order[0] :][: fit.order[2]]
    return {
        "orders": f"{fit.order}{fit.seasonal_order[:3]}",
        "sum of MA terms": theta.sum(),
        "Ljung-Box p": box,
    }


page.table(
    "chosen",
    pd.DataFrame(map(describe, fits.values()), index=pd.Index(fits, name="series")),
    "The chosen models. MA terms that sum to -1 cancel the difference.",
)

# %% [markdown]
# ## Step 5: forecast and add
#
# This is the paper's protocol: train on three weeks, test on the next. It does not state a
# horizon, so we give both ends: one slot ahead, and the whole week from Monday morning.


# %%
def forecasts(fit: arima.Arima, y: np.ndarray) -> dict[str, np.ndarray]:
    later = y[test].ravel()
    origins = len(fit.y) + np.arange(len(later))
    made = {
        "one slot": fit.append(later).forecast_from(origins, 1)[0],
        "whole week": fit.forecast(len(later))[0],
    }
    return {name: f.reshape(-1, s) for name, f in made.items()}


printed = {name: forecasts(fits[name], y) for name, y in parts.items()}
printed["sum of parts"] = {
    h: f + printed["irregular"][h] for h, f in printed["regular"].items()
}

# %% tags=["hide-input"]
rows = {}
for name, made in printed.items():
    y = parts.get(name, total)[test]
    residuals = (
        fits[name].residuals
        if name in fits
        else fits["regular"].residuals + fits["irregular"].residuals
    )
    rows[name] = {"MAE in sample": np.nanmean(np.abs(residuals))}
    rows[name] |= {
        f"{key}, {h}": score(y, f)[key]
        for h, f in made.items()
        for key in ("MAE", "RMSE")
    }
    rows[name]["R2, one slot"] = score(y, made["one slot"])["R2"]
table = pd.DataFrame(rows).T.rename_axis("series")
page.table(
    "protocol", table, "The paper's protocol, with each week labelled by itself."
)
mae = table["MAE, one slot"]
page.say(
    f"The parts' MAEs add up to {mae['regular'] + mae['irregular']:.2f}, but the "
    f"MAE of their sum is {mae['sum of parts']:.2f}, because errors partly "
    f"cancel. Only the second can be compared with the total's {mae['total']:.2f}."
)

# %% [markdown]
# That distinction matters: the paper's in-sample MAE for the direct forecast, 13.06, is exactly
# the sum of its two parts' MAEs, 4.01 and 9.05.
#
# ## With no look-ahead
#
# A label from the same week leaks: a card counted as regular on Monday is known to return. So now
# each week takes the labels of the week before. The first week of the data has none, and is
# dropped for every rival. The orders stay as chosen above.


# %%
def refit(y: np.ndarray, like: str) -> dict[str, np.ndarray]:
    fit = arima.fit(
        y[labelled].ravel(), fits[like].order, fits[like].seasonal_order
    )
    return forecasts(fit, y)


def summed(
    part: np.ndarray, like: tuple[str, str] = ("regular", "irregular")
) -> dict[str, np.ndarray]:
    first, second = refit(part, like[0]), refit(total - part, like[1])
    return {h: first[h] + second[h] for h in first}


known = regulars.regular_counts(city, threshold, weeks_back=1)[0]
steps = counts.steps(test)
honest = {
    "direct": refit(total, "total"),
    "split": summed(known),
    "split, one set of orders": summed(known, ("total", "total")),
    "placebo split": summed(placebo(known, labelled)),
    "profile": {"one slot": baselines.profile(counts, steps, 1).reshape(-1, s)},
}
ahead = np.arange(steps[0], steps[-1] + 1)
honest["profile"]["whole week"] = baselines.profile(counts, steps[:1], len(ahead))[
    0, 0, steps - steps[0]
].reshape(-1, s)

# %% tags=["hide-input"]
actual = total[test]
for h in ("one slot", "whole week"):
    table = compare(
        actual,
        {name: np.maximum(made[h], 0) for name, made in honest.items()},
        "direct",
    )
    page.table(
        h.replace(" ", "-"),
        table,
        f"Horizon: {h}. The gain is the MAE saved against the direct forecast, "
        "with its 95% interval.",
    )
loss = {
    name: np.abs(actual - np.maximum(made["one slot"], 0))
    for name, made in honest.items()
}
for rival, words in {
    "direct": "the direct forecast",
    "placebo split": "the placebo",
    "profile": "the profile",
}.items():
    page.judge(
        "One slot ahead, the split", words, advantage(loss["split"], loss[rival])
    )
curves = {"actual": actual[-1]} | {
    name: honest[name]["one slot"][-1] for name in ("split", "direct")
}
page.figure(
    plots.day(counts, curves), f"One slot ahead on {counts.days[test[-1]].date()}."
)

# %% [markdown]
# ## Step 6: days off
#
# Days off have no regulars to split off, so the paper forecasts them directly. We join them end
# to end and test on the last third, with the orders chosen for the total.

# %%
off = np.flatnonzero(~counts.workday[: test[-1] + 1])[-15:]
off_test, error = off[len(off) * 2 // 3 :], np.full(total.shape, np.nan)
if len(off) >= 5:
    direct = Sarima(fits["total"].order, fits["total"].seasonal_order[:3])
    origins = np.arange((len(off) - len(off_test)) * s, len(off) * s)
    band, _ = direct.one_series(total[off], origins, 1)
    off_forecast = band.possible().mean.reshape(-1, s)
    error[off_test] = np.abs(total[off_test] - off_forecast)

# %% tags=["hide-input"]
rows = {"workdays": score(actual, np.maximum(honest["direct"]["one slot"], 0))}
rows |= {"days off": score(total[off_test], off_forecast)} if len(off) >= 5 else {}
page.table(
    "days-off",
    pd.DataFrame(rows).T[["MAE", "WMAPE", "R2"]].rename_axis("days"),
    "Direct forecasts, one slot ahead. Days off need five of them in the data.",
)

# %% [markdown]
# ## Verdicts
#
# A smaller series has a smaller MAE whatever its regularity, so "easier" and "harder" are judged
# by WMAPE, the error per passenger.


# %% tags=["hide-input"]
def over_days(statistic: object) -> object:
    return bootstrap(
        np.eye(len(train)),
        lambda n: statistic(np.repeat(train, n.astype(int))),
        f"{len(train)} days",
    )


coin, on_workdays = placebo(regular), np.full(total.shape, np.nan)
on_workdays[test] = loss["direct"]
misses = {
    name: (np.abs(y[test] - np.maximum(refit(y, name)["one slot"], 0)), y[test])
    for name, y in {"regular": known, "irregular": total - known}.items()
}
page.verdicts(
    {
        "spread": over_days(
            lambda days: regulars.spread(total[days]) - mean_spread(regular, days)
        ),
        "spread-placebo": over_days(
            lambda days: mean_spread(coin, days) - mean_spread(regular, days)
        ),
        "split": advantage(loss["split"], loss["direct"]),
        "split-placebo": advantage(loss["split"], loss["placebo split"]),
        "regular": contrast(*misses["irregular"], *misses["regular"]),
        "days-off": contrast(
            error,
            mask_like(total, error),
            on_workdays,
            mask_like(total, on_workdays),
        ),
        "baseline": advantage(loss["split"], loss["profile"]),
    }
)

# %% [markdown]
# ## Where we departed from the paper
#
# - We read its "variance" as a standard deviation, and turned its choice of $TS$ into a rule. The
#   table below shows what other thresholds would have scored.
# - We search $Q$ from 1 to 3 for all three series. Its printed grid, for the regular series, has
#   $Q = 2$ only.
# - The model `rider-split` does not search. It takes $TS = 4$ and the paper's orders,
#   (1,1,1)(2,1,2) and (2,1,2)(2,1,3), with labels from the week before.

# %%
others = {"direct": honest["direct"]["one slot"]}
for ts in (2, 3, 4, 5):
    part = regulars.regular_counts(city, ts)[0]
    if 0 < np.nansum(part[labelled]) < np.nansum(total[labelled]):
        others[f"TS = {ts}"] = summed(part)["one slot"]

# %% tags=["hide-input"]
page.table(
    "reconstruction",
    compare(
        actual, {name: np.maximum(f, 0) for name, f in others.items()}, "direct"
    ),
    "One slot ahead, at each threshold that splits the cards.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Split pure Poisson noise with a mean of 100 by a fair coin. Work out by hand how far the
# mean spread falls, then check.

# %% tags=["solution"]
noise = np.random.default_rng(seed).poisson(100, (15, 66)).astype(float)
half = regulars.random_counts(noise, 0.5, seed)
page.say(
    "The square roots of 100 and 50 are 10 and 7.07. Simulated: "
    f"{regulars.spread(noise):.2f} and {regulars.spread(half):.2f}. The spread falls, "
    "and nothing was learnt."
)

# %% [markdown]
# **2.** How much of the test week's flow is regular by its own labels, and how much by last
# week's?

# %% tags=["solution"]
shares = [
    np.nansum(part[test]) / np.nansum(total[test]) for part in (regular, known)
]
page.say("{:.0%} by its own labels and {:.0%} by last week's.".format(*shares))

# %% [markdown]
# **3.** The MA terms hinted at one difference too many. Fit the total with SARIMA(1,0,1)(0,1,1),
# which has three coefficients. Does it lose anything?

# %% tags=["solution"]
small = forecasts(
    arima.fit(total[labelled].ravel(), (1, 0, 1), (0, 1, 1, s)), total
)["one slot"]
page.judge(
    "The small model",
    "the grid's choice",
    advantage(np.abs(actual - np.maximum(small, 0)), loss["direct"]),
)
