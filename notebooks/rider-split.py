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
#     cost: 30
#     needs: {labelled_workdays: 5, days: 8, slots: 8}
#     ranges:
#       min_share: [0, 0.5]
#     paper: Rider split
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
#     - id: split
#       claim: Split forecasts beat the direct one
#       printed: MAE is 36.11% lower
#       measure: '% of the direct MAE saved'
#       size: 36.1
#       primary: true
#     - id: spread
#       claim: Splitting lowers the spread
#       printed: 18.59 falls to 11.02
#       measure: '% by which the parts'' mean spread is lower'
#       size: 40.7
#     - id: regular
#       claim: Regular riders are easier to forecast
#       printed: MAE 5.19 against 16.82
#       measure: '% by which their WMAPE is lower'
#       as_printed: by MAE
#     - id: days-off
#       claim: Days off are harder
#       printed: R² 0.61 against 0.83
#       measure: '% by which workdays'' WMAPE is lower'
#       as_printed: points of R²
#     - id: spread-placebo
#       claim: It lowers the spread more than a random split (our question)
#       printed: not tested
#       measure: '% of the random split''s mean spread'
#     - id: split-placebo
#       claim: Split forecasts beat a random split's (our question)
#       printed: not tested
#       measure: '% of its MAE saved'
#     - id: baseline
#       claim: Split forecasts beat the profile (our question)
#       printed: not tested
#       measure: '% of the profile''s MAE saved'
# ---

# %% [markdown]
# # Regular and irregular riders
#
# A bus company wants to know how many will board in the next quarter of an hour. Its records hold
# only a card number and a time. Yet that is enough to tell commuters, who keep their habits, from
# everyone else, and perhaps the two are best forecast apart. [Fang, Lin, Chen and
# Pan](../book/references.md) split the cards of a Changsha route by how many workdays they ride,
# fit a seasonal ARIMA to each part, and add the forecasts. They report an MAE 36.11% below that
# of forecasting the total.
#
# You will make the split in SQL, and identify the models as the paper does. Then you will run two
# controls that any such study needs: a placebo, and labels that do not depend on the week being
# forecast.

# %% tags=["parameters"]
source = "changsha-sim"
test_from = ""  # the first test day; by default all but the early days
min_share = 0.1  # the least share of the flow that each part must hold
seed = 0  # for random draws

# %% tags=["hide-input"]
from itertools import product

import numpy as np
import pandas as pd
import railnb
from railnb import arima
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import saving
from railnb.evaluation.studies import rider_split as paper
from railnb.models.base import require
from railnb.models.rider_split import regulars
from railnb.models.rider_split.model import PRINTED_ORDERS
from railnb.models.sarima import unit_root_p
from railnb.publish import plots
from railnb.publish.page import Page
from statsmodels.stats.diagnostic import acorr_ljungbox

page = Page("rider-split", source)

# %% [markdown]
# ## A look at the data
#
# We add up all stops, as the paper's data has none. The lesson follows one test week, `test`, and
# the three weeks of workdays before it, `train`. The array `total` holds the taps by day and
# slot.

# %% tags=["hide-input"]
counts = page.city.counts.total()
city, total, s = page.city.with_counts(counts), counts.values[0], counts.per_day
train, test = regulars.paper_weeks(counts, test_from)
require(len(train) >= 5 and len(test), "It needs a week of cards before the test.")
shown = counts.on(slice(train[0], test[-1] + 1))
page.figure(
    plots.days(shown, {"taps": shown.values[0]}),
    "The weeks of the lesson. Look for two rhythms, a day's and a week's. The "
    "paper removes the second by joining the workdays end to end.",
)

daily = pd.Series(np.nansum(total, axis=1), index=counts.days)
by_weekday = daily.groupby(daily.index.day_of_week).mean().reindex(range(7))
table = pd.DataFrame(
    {
        "day": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
        "here": by_weekday / by_weekday.mean(),
        "printed": page.chapter.figures["weekday_coefficients"],
        "% of the week": 100 * by_weekday / by_weekday.sum(),
    }
)
page.table(
    "weekdays",
    table,
    "Each weekday's mean flow over the mean of the seven, beside the paper's "
    "figures for Changsha.",
    decimals=3,
)

# %% [markdown]
# Behind those totals the paper sees three kinds of rider. No real rider's trips appear in this
# book, so these three are simulated.

# %% tags=["hide-input"]
rng, axes = (
    np.random.default_rng(seed),
    plots.axes("Workday", "Hour of the first tap"),
)
for name, chance, hour, jitter in [
    ("same time daily", 1, 7.5, 0.08),
    ("most days", 0.85, 11, 1.5),
    ("occasional", 0.2, 17, 2),
]:
    rides = np.flatnonzero(rng.random(20) < chance) + 1
    axes.plot(rides, rng.normal(hour, jitter, len(rides)), "o", label=name)
axes.set_xticks([1, 5, 10, 15, 20])
page.figure(
    axes,
    "Three simulated riders over four weeks. The paper's rule counts days and "
    "ignores the hour, so in most weeks it puts the first two together.",
    simulated=False,
)

# %% [markdown]
# ## Step 1: split the cards
#
# A card is a **regular rider** in a week if it taps on at least $TS$ of that week's workdays. The
# paper takes $TS = 4$. All that card's taps in the week are regular, and every other tap is
# *irregular*. So each slot's count is the sum of two:
#
# $$
# y_t = y_t^{\text{reg}} + y_t^{\text{irr}}. \tag{1}
# $$
#
# **By hand.** Card A taps at 08:00 from Monday to Thursday. Card B taps at 08:00 on Monday and
# Tuesday, and twice more on Tuesday. Both have four taps, but only A has four *days*. So Monday's
# 08:00 slot has one regular tap and one irregular.
#
# This is the query that runs. It labels each week by itself if `weeks_back` is 0, as the paper
# does, and by the week before if it is 1. A week with fewer than $TS$ workdays borrows the labels
# of the last one that had enough.

# %% tags=["hide-input"]
print(regulars.REGULAR_TAPS)

# %%
taps = pd.DataFrame(
    [("A", f"2024-03-0{day} 08:00") for day in (4, 5, 6, 7)]
    + [
        ("B", f"2024-03-0{at}")
        for at in ("4 08:00", "5 08:00", "5 09:00", "5 10:00")
    ],
    columns=["card", "time"],
)
small = regulars.regular_counts(railnb.load(taps, slot="1h"), 4, weeks_back=0)
assert small[0, :, 0].tolist() == [1, 1, 1, 1] and small.sum() == 4

own_week = {
    ts: regulars.regular_counts(city, ts, weeks_back=0)[0] for ts in range(1, 6)
}
parts = {"regular": own_week[4], "irregular": total - own_week[4], "total": total}

# %% tags=["hide-input"]
curves = {name: parts[name][test[0]] for name in ("regular", "irregular")}
page.figure(
    plots.day(counts, curves),
    f"The two parts on {counts.days[test[0]].date()}, with TS = 4. The split can "
    "help only if the two curves behave differently.",
)

# %% [markdown]
# Keep one thing in mind. On Monday morning nobody knows yet who will ride on four days.
#
# ## Step 2: choose the threshold
#
# Why four? For each $TS$ the paper tabulates the two parts' "variance", and prefers a low mean of
# the two. Its figures cannot be variances. A slot of its route holds about 117 taps, so counting
# noise alone has a variance near 117, yet it prints 18.59. We reconstruct them as standard
# deviations across days, averaged over the slots, and call that the **spread**.
#
# **By hand.** Over three days one slot holds 8, 10 and 12 taps, and another 20, 24 and 28. Their
# standard deviations, dividing by one less than the number of days, are 2 and 4, so the spread is
# 3.
#
# But *any* split gives a mean spread below the whole's, since each part is smaller. (At a
# threshold of 1 every rider is regular, so that row's regular spread is the whole's, and its mean
# is halved only because the other part is empty.) So beside each real split we put a **placebo**:
# a split of the same size in which a coin decides each tap. Whatever the placebo achieves owes
# nothing to habits.

# %% tags=["hide-input"]
page.source(regulars.spread, regulars.random_counts, regulars.choose_threshold)

# %%
assert regulars.spread(np.array([[8.0, 20], [10, 24], [12, 28]])) == 3


def describe(part: np.ndarray) -> dict[str, float]:
    share = np.nansum(part[train]) / np.nansum(total[train])
    coin = regulars.random_counts(total, share, seed)
    spreads = [
        regulars.spread(y[train]) for y in (part, total - part, coin, total - coin)
    ]
    return {
        "share": share,
        "regular": spreads[0],
        "irregular": spreads[1],
        "mean_spread": np.mean(spreads[:2]),
        "placebo": np.mean(spreads[2:]),
    }


splits = pd.DataFrame(
    map(describe, own_week.values()), index=pd.Index(own_week, name="TS")
)

# %% tags=["hide-input"]
page.table(
    "thresholds",
    splits,
    "The regular share of the taps, and spreads in passengers, on the training "
    "weeks. At TS = 1 nothing is split. Compare the last two columns: only their "
    "difference is due to habits.",
)
page.say(
    f"Among splits that leave each part {min_share:.0%} of the taps, or else come "
    f"closest, TS = {regulars.choose_threshold(splits, min_share)} has the lowest "
    "mean spread. We keep the paper's 4, and try the others at the end. At 4, "
    f"the whole's spread of {regulars.spread(total[train]):.2f} becomes a mean of "
    f"{splits.mean_spread[4]:.2f} with the real split, and {splits.placebo[4]:.2f} "
    "with the coin."
)

# %% [markdown]
# ## Step 3: identify the models
#
# Each part repeats daily and drifts slowly. The paper removes both with two differences: from
# each count subtract the same slot a day before, and from each result subtract the one before it.
# With $s$ slots a day,
#
# $$
# w_t = (y_t - y_{t-s}) - (y_{t-1} - y_{t-s-1}). \tag{2}
# $$
#
# What is left is modelled by its own past and past surprises $\varepsilon_t$, at lags of a few
# slots and of whole days. In the backshift notation of [Time series from
# scratch](time-series.ipynb), where $B y_t = y_{t-1}$:
#
# $$
# \phi(B)\,\Phi(B^s)\,w_t = \theta(B)\,\Theta(B^s)\,\varepsilon_t. \tag{3}
# $$
#
# $\phi$ and $\theta$ are the autoregressive and moving-average polynomials, of degree $p$ and
# $q$. So $\phi(B) = 1 - \phi_1 B - \dots$ and $\theta(B) = 1 + \theta_1 B + \dots$ The capitals
# are their daily counterparts, of degree $P$ and $Q$. This is a SARIMA$(p,1,q)(P,1,Q)$.
#
# **By hand.** With every coefficient zero, the forecast of $w_t$ is 0, and equation (2) gives
# $f_t = y_{t-1} + y_{t-s} - y_{t-s-1}$: the last count, plus yesterday's change. If yesterday
# went 10, 30, 20 and today began with 14, the next forecast is $14 + 30 - 10 = 34$. The fitted
# terms are corrections to that.

# %%
bare = arima.Arima(
    np.array([10.0, 30, 20, 14]), (0, 1, 0), (0, 1, 0, 3), np.ones(1)
)
assert bare.forecast(1)[0].item() == 34

regular = parts["regular"][train]
differenced = np.diff(np.diff(regular, axis=0).ravel())

# %% tags=["hide-input"]
top, bottom = plots.panels(
    ["Regular taps", "After both differences"],
    "Lag (slots)",
    "Correlation",
    height=1.7,
)
plots.correlogram(regular.ravel(), 2 * s + 4, on=top)
plots.correlogram(differenced, 2 * s + 4, on=bottom)
page.figure(
    bottom,
    f"Above, the daily rhythm returns at lag {s}. Below, look at lags 1 and {s}: "
    "what stands out there is what the model has to describe.",
)
page.say(
    f"After the differences the ADF test gives p = {unit_root_p(differenced):.3f}, "
    f"and the first bar is {bottom.patches[0].get_height():.2f}. The paper's is -0.541."
)

# %% [markdown]
# Differencing pure noise gives a first bar of exactly $-0.5$. A value near that hints that the
# difference was not needed, and the fit will then undo it with a moving-average coefficient near
# $-1$.
#
# The paper chooses the orders from a grid. We search the same one for the regular taps. Its
# criterion, SC, is what we call BIC.

# %%
grid = [((p, 1, q), (2, 1, 2, s)) for p, q in product((1, 2, 3), (1, 2))]
best, candidates = arima.search(regular.ravel(), grid, "bic")
fits = {
    name: arima.fit(parts[name][train].ravel(), order, (*seasonal, s))
    for name, (order, seasonal) in PRINTED_ORDERS.items()
}

# %% tags=["hide-input"]
page.table(
    "grid",
    candidates[["order", "r2", "aic", "bic"]],
    "The candidates (p, d, q) for the regular taps. A difference of 2 or less in "
    "AIC or BIC is too small to matter.",
)
page.say(
    f"BIC picks {best.order}. From here on we use the orders that the paper chose: "
    "(1,1,1)(2,1,2) for regular taps, (2,1,2)(2,1,3) for irregular ones and "
    "(3,1,2)(2,1,1) for the total."
)


def polynomial(values: np.ndarray, step: int) -> str:
    terms = (f" {v:+.2f} B^{i * step}" for i, v in enumerate(values, 1))
    return f"(1{''.join(terms)})".replace("B^1 ", "B ").replace("B^1)", "B)")


rows = []
for name, fit in fits.items():
    sizes = np.cumsum([fit.order[0], fit.order[2], fit.seasonal_order[0]])
    phi, theta, big_phi, big_theta = np.split(fit.params[:-1], sizes)
    left = fit.residuals[np.isfinite(fit.residuals)]
    box = acorr_ljungbox(
        left, [min(24, len(left) - 1)], model_df=len(fit.params) - 1
    )
    equation = (
        f"{polynomial(-phi, 1)}{polynomial(-big_phi, s)} w = "
        f"{polynomial(theta, 1)}{polynomial(big_theta, s)} ε"
    )
    rows.append((name, equation, box.lb_pvalue.iloc[0]))
page.table(
    "equations",
    pd.DataFrame(rows, columns=["series", "equation (3), fitted", "Ljung-Box p"]),
    "A Ljung-Box p above 0.05 means that no pattern was found in the residuals. "
    "A bracket on the right whose coefficients of B sum to -1 cancels a difference.",
)
page.figure(
    plots.correlogram(fits["regular"].residuals, 15),
    "The residuals of the regular taps. If only noise is left, about one bar in "
    "twenty leaves the band.",
)

# %% [markdown]
# ## Step 4: forecast each part, and add
#
# The split forecast is the sum of the two parts' forecasts. Its rival, the *direct* forecast,
# fits the total. The paper does not state a horizon, so this function gives both ends: one slot
# ahead, and the whole week from Monday morning.
#
# **By hand.** Suppose the regular forecast is 3 too high and the irregular one 2 too low. The
# parts' errors have sizes 3 and 2, but their sum misses by only 1. Errors partly cancel, so the
# error of a sum must never be scored as the sum of the errors.

# %% tags=["hide-input"]
page.source(paper.sarima)

# %%
days = np.r_[train, test]
made = {
    name: paper.sarima(PRINTED_ORDERS[name], y[days], len(train))[
        "one slot"
    ].reshape(-1, s)
    for name, y in parts.items()
}
made["split"] = made["regular"] + made["irregular"]

# %% tags=["hide-input"]
week = counts.on(test)
for name, axes in zip(
    ("split", "total"),
    plots.panels(["Split", "Direct"], "Day", plots.flow_label(counts), 1.8),
    strict=True,
):
    plots.days(week, {"actual": total[test], "forecast": made[name]}, on=axes)
page.figure(
    axes,
    "The whole test week, one slot ahead. The error is the gap between the two "
    "lines. If the paper is right, it is about a third smaller in the upper panel.",
)
mae = {
    name: np.nanmean(np.abs(parts.get(name, total)[test] - f))
    for name, f in made.items()
}
page.say(
    f"The parts' MAEs are {mae['regular']:.2f} and {mae['irregular']:.2f}, which "
    f"add up to {mae['regular'] + mae['irregular']:.2f}. The MAE of their sum is "
    f"{mae['split']:.2f}. Only that can be compared with the direct forecast's "
    f"{mae['total']:.2f}."
)

# %% [markdown]
# The distinction may matter for the paper. The in-sample MAE that it prints for the direct
# forecast, 13.06, is exactly the sum of its two parts' MAEs, 4.01 and 9.05.
#
# ## The paper's protocol, and a fair test
#
# One week is an anecdote, so we repeat this for every eligible week, each time with a new fit on
# up to three weeks.
#
# **As printed**, each week is labelled by itself. That leaks: a card that counts as regular on
# Monday is known to return. The **fair** run takes the labels from the week before. The first
# week of the data has none, so no rival learns from it. The placebo goes through the same models.
# The table of scores shows one placebo and the verdict averages several, so the two can differ in
# sign. Days off are forecast directly, as in the paper.
#
# A smaller series has a smaller MAE whatever its regularity, so the fair run judges "easier" and
# "harder" by WMAPE, the error per passenger.

# %%
study = paper.study(city, Protocol.of(counts, test_from), seed=seed)

# %% tags=["hide-input"]
page.evidence(
    study,
    "Saved is the per cent of the direct forecast's MAE, with its 95% interval.",
)
page.verdicts(study)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
page.findings(study, "split", "split-placebo")

# %% [markdown]
# "Inconclusive" is about the direction. An interval can be unsure whether the split helps at all,
# and still be sure that it does not help by a third. [Findings](findings.ipynb) weighs the
# evidence.
#
# ## How much do our guesses matter?
#
# The last row is no fair test. It asks what the gain would seem to be if the direct forecast's
# error were taken to be the sum of the parts' errors.

# %% tags=["hide-input"]
page.readings(
    study,
    "The per cent of the direct forecast's MAE that the split saves, under each reading.",
)

# %% [markdown]
# | in the paper | here |
# |---|---|
# | Figures 1 and 2, Table 1, the flow by day and week | A look at the data |
# | Figure 3, three kinds of rider | A look at the data |
# | Figure 4, the regular series | Step 1 |
# | Table 2, spreads | Step 2 |
# | Figures 5 to 7, Table 3, correlograms and the unit root | Step 3 |
# | Tables 4 and 5, Figure 8, equations 2 to 4 | Step 3 |
# | Figures 9 and 10, the forecasts | Step 4, for the test week |
# | Table 6, the scores | The fair test |
#
# ## Exercises
#
# **1.** Make 15 days of 66 slots of Poisson counts with a mean of 100, and split them with a fair
# coin. Work out by hand the spread of the whole and of one half. Then check.

# %% tags=["solution"]
noise = np.random.default_rng(seed).poisson(100, (15, 66)).astype(float)
half = regulars.random_counts(noise, 0.5, seed)
page.say(
    "A Poisson count's variance is its mean, so the spreads are near the square "
    "roots of 100 and 50: 10 and 7.07. Simulated, they are "
    f"{regulars.spread(noise):.2f} and {regulars.spread(half):.2f}. The spread "
    "falls by about 29%, and nothing was learnt."
)

# %% [markdown]
# **2.** With $TS = 4$, what share of the taps on the days `test` is regular by the week's own
# labels, and what share by last week's?

# %% tags=["solution"]
known = regulars.regular_counts(city, 4, weeks_back=1)[0]
own, earlier = (
    np.nansum(y[test]) / np.nansum(total[test]) for y in (own_week[4], known)
)
page.say(
    f"{own:.0%} by its own labels and {earlier:.0%} by last week's. The week's own "
    "labels pick exactly those who turned out to ride often, which is the leak."
)

# %% [markdown]
# **3.** Step 3 hinted at one difference too many. Fit the total on `train` with
# SARIMA(1,0,1)(0,1,1), which has three coefficients in place of eight. One slot ahead on `test`,
# what per cent of the direct forecast's MAE does it save?

# %% tags=["solution"]
lean = paper.sarima(((1, 0, 1), (0, 1, 1)), total[days], len(train))["one slot"]
errors = [np.abs(total[test] - f) for f in (lean.reshape(-1, s), made["total"])]
page.judge("The small model", "the paper's", saving(*errors))
page.say(
    "If the small model does as well, the five extra coefficients bought nothing."
)

# %% [markdown]
# **Project.** The paper's rule ignores the hour. Call a card regular if last week's first taps
# fell within half an hour of each other, and test that split against a placebo of the same size.
# Then try using the cards directly: how many of last week's regulars have not yet tapped today?
