# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Five papers
#     position: 2
#     cities: [suzhou-sim]
#     cost: 3
#     needs: {repeated_holiday_days: 2, days: 2, slots: 8}
#     ranges:
#       horizon: [1, 48]
#       order: [0, 5]
#     paper: Holiday flow
#     figures: {stations: 93, arch_stations: 75}
#     claims:
#     - id: correction
#       claim: The correction beats the baseline
#       printed: MAPE falls from 35.26% to 18.64%
#       measure: '% of the baseline''s MAPE saved'
#       size: 47.1
#       primary: true
#     - id: repeats
#       claim: A holiday's profile repeats from year to year
#       printed: shown in a figure
#       measure: '% of error saved by last year''s shape, against the week before''s'
#       as_printed: against a flat day
#     - id: arch
#       claim: Most stations show ARCH effects
#       printed: 75 of 93
#       measure: share of stations, less 50 points
#       size: 30.6
#     - id: busy
#       claim: Busier stations have lower percentage errors
#       printed: the worst two are very quiet
#       measure: '% by which the busier half''s WMAPE is lower'
#       as_printed: by MAPE
#     - id: last-value
#       claim: The corrected forecast beats the last value (our question)
#       printed: not tested
#       measure: '% of its MAE saved'
#     - id: baseline
#       claim: The corrected forecast beats the profile (our question)
#       printed: not tested
#       measure: '% of the profile''s MAE saved'
# ---

# %% [markdown]
# # Holiday flow
#
# An operator has to plan trains and staff for next week's holiday. It comes once a year and looks
# like no other day, so there is almost nothing to learn from. [Liu, Ge, Li and
# Yin](../book/references.md) start from last year's holiday, scaled to this year's level. Then,
# as the holiday unfolds, they forecast how wrong that start is. On the Suzhou metro at Mid-Autumn
# they report that this correction cuts MAPE from 35.26% to 18.64%.
#
# You will build the baseline, correct it with ARIMA, and give it an interval with GARCH. Then you
# will ask what those two figures compare, since one forecast is made days ahead and the other
# apparently minutes ahead.

# %% tags=["parameters"]
source = "suzhou-sim"
station = ""  # the station to picture; by default the busiest
holiday = ""  # part of the name of the holiday to picture; by default the longest
order = [1, 1, 1]  # (p, d, q) of the error's ARIMA
horizon = 8  # how many slots ahead the last figure looks

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb import arima
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import percentage_error
from railnb.evaluation.significance import saving
from railnb.evaluation.studies import holiday as paper
from railnb.gaps import mean_of
from railnb.models.holiday import scaling
from railnb.models.holiday.correction import (
    ARCH_LEVEL,
    Garch,
    arch_p_value,
    fit_garch,
)
from railnb.models.holiday.model import HolidayModel
from railnb.models.holiday.pairs import holiday_pairs
from railnb.models.sarima import unit_root_p
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("holiday", source)

# %% [markdown]
# ## A look at the data
#
# A **holiday** here is the whole run of days off around a public holiday. We pair it with the run
# of the same name a year before. Runs of one length are paired day by day, as in the paper.
# Others are lined up on the named day: New Year's Eve with New Year's Eve, whatever weekend lies
# before it. A day with no counterpart then takes the nearest day of the old run.
#
# The lesson follows one holiday. In the code, `old` and `new` are its two years, and `old_week`
# and `new_week` are the seven days before each. All are arrays [station, day, slot].

# %% tags=["hide-input"]
counts = page.city.counts.entries()
city, pairs = page.city.with_counts(counts), holiday_pairs(counts)
named = [
    p for p in pairs if len(p.new) > 1 and holiday.casefold() in p.name.casefold()
]
if not named:
    known = sorted({p.name for p in pairs if len(p.new) > 1})
    raise railnb.InputError(f"No repeated holiday is called '{holiday}': {known}")
pair = max(reversed(named), key=lambda p: len(p.new))
old, old_week, new, new_week = (
    counts.values[:, days]
    for days in (pair.old, pair.old_week, pair.new, pair.new_week)
)
during, before = counts.on(pair.new), counts.on(pair.old)
used = counts.on(np.r_[pair.old_week, pair.old, pair.new_week, pair.new])
row = counts.labels.index(label := used.pick(station).labels[0])
busiest = np.argsort(-np.nansum(new, axis=(1, 2)), kind="stable")
three = list(dict.fromkeys([row, *busiest]))[:3]
titles = [counts.labels[each] for each in three]


def at_three_stations(curves: dict[str, np.ndarray]) -> object:
    for each, axes in zip(
        three, plots.panels(titles, "Day", plots.flow_label(counts)), strict=True
    ):
        plots.days(during, {name: y[each] for name, y in curves.items()}, on=axes)
    return axes


page.table(
    "days",
    pd.DataFrame({"this year": during.days, "a year before": before.days}),
    f"{pair.name}: the days that are paired.",
)
page.figure(
    at_three_stations({"this year": new, "a year before": old}),
    "The holiday in both years. The method needs the shapes to be alike. "
    "It does not mind if one curve is higher throughout.",
)

# %% [markdown]
# ## Step 1: the variation coefficient
#
# How unusual was last year's holiday? Take holiday day $d$ and slot $k$. Divide its count
# $y'_{d,k}$ by $m'_k$, that slot's mean over the seven days before the holiday. (A prime marks
# last year.) The result is the **variation coefficient**:
#
# $$
# c_{d,k} = y'_{d,k} \,/\, m'_k. \tag{1}
# $$
#
# One coefficient for each slot is our reconstruction. Where $m'_k$ is under one passenger the
# ratio would explode, and we use the whole day's ratio.
#
# **By hand.** Take a day of two slots. The week before had means of 100 and 50, and the holiday
# had 40 and 100. The coefficients are 0.4 and 2: the rush hour vanished, and the afternoon
# doubled.

# %% tags=["hide-input"]
page.source(scaling.coefficients)

# %%
a_week = np.tile([100.0, 50], (7, 1))
by_hand = scaling.coefficients(np.array([[40.0, 100]]), a_week)
assert by_hand.tolist() == [[0.4, 2]]

coefficient = scaling.coefficients(old, old_week)

# %% tags=["hide-input"]
axes = plots.days(
    before, {"coefficient": coefficient[row]}, "Holiday flow / usual flow"
)
axes.axhline(1, color=plots.GREY)
page.figure(
    axes,
    f"Last year's coefficients at {label}. Above the line, the holiday was busier "
    "than the week before it. A slot that is usually quiet can give a spike, as "
    "its count is divided by a small number.",
)

# %% [markdown]
# ## Step 2: the baseline
#
# Traffic may have grown or shrunk since last year, and this year's ordinary days show by how
# much. So multiply by $m_k$, the slot's mean over the seven days before *this* holiday:
#
# $$
# b_{d,k} = c_{d,k}\, m_k. \tag{2}
# $$
#
# **By hand.** If this year's means are 120 and 60, the baseline is $0.4 \times 120 = 48$ and
# $2 \times 60 = 120$.

# %% tags=["hide-input"]
page.source(scaling.baseline)

# %%
assert scaling.baseline(by_hand, 1.2 * a_week).tolist() == [[48, 120]]

baseline = scaling.baseline(coefficient, new_week)

# %% tags=["hide-input"]
page.figure(
    at_three_stations({"actual": new, "baseline": baseline}),
    "The baseline, which is known before the holiday begins. It copies last "
    "year's chance wiggles too. Look for long stretches where it stays on one "
    "side of the counts: those can be corrected.",
)

# %% [markdown]
# ## Step 3: forecast the baseline's error
#
# If the baseline is too low now, say because the weather is finer than last year, it will
# probably be too low in the next slot as well. So the paper treats the error $e_t = y_t - b_t$ as
# a series of its own, with the holiday's days joined end to end. It trains on the first two days
# and tests on the third.
#
# The paper takes the error to wander, and so uses its first difference,
# $\Delta e_t = e_t - e_{t-1}$, and looks at the correlogram. ([Time series from
# scratch](time-series.ipynb) explains both.) A first bar near −0.5 would hint that the difference
# was not needed.

# %%
test_day = min(2, len(pair.new) - 1)
errors, split = (new - baseline).reshape(len(new), -1), test_day * counts.per_day
change = np.diff(errors[row, :split])


# %% tags=["hide-input"]
def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


top, bottom = plots.panels(
    ["The change in error (passengers)", "Its correlogram"],
    "Lag (slots)",
    "Change, or correlation",
    height=1.9,
    share_x=False,
)
top.plot(change)
top.set_xlabel("Slot of the training days")
plots.correlogram(change, 16, on=bottom)
page.figure(
    bottom,
    f"The training days at {label}. Each bar shows how strongly a change is "
    "related to the one that many slots earlier. Bars inside the grey band could be chance.",
)
first_bar, p = bottom.patches[0].get_height(), unit_root_p(change)
if abs(first_bar) < 1.96 / np.sqrt(np.isfinite(change).sum()):
    meaning = "That is inside the grey band, so it could be chance"
elif first_bar < 0:
    meaning = (
        "A slot that is high by chance makes the change into it too high and the "
        "change out of it too low. A moving-average term captures that"
    )
else:
    meaning = (
        "So a change tends to carry on into the next slot. An autoregressive "
        "term captures that"
    )
page.say(
    f"The first bar is {first_bar:.2f}. {meaning}. The ADF test gives {p_text(p)}, "
    "so at the paper's level of 0.01 the differenced error "
    f"{'is' if p < 0.01 else 'cannot be called'} stationary."
)

# %% [markdown]
# The paper uses ARIMA(1,1,1), with one term of each kind, at every station. Write $a_t$ for the
# *surprise*, the part of $e_t$ that the model did not foresee:
#
# $$
# \Delta e_t = \phi\, \Delta e_{t-1} + \theta\, a_{t-1} + a_t. \tag{3}
# $$
#
# The number $\phi$ says how much of the last change carries on, and $\theta$ how much of the last
# surprise is added or taken back. The next surprise is unknown, so a forecast sets it to zero.
#
# **By hand.** Let $\phi = 0.2$ and $\theta = -0.5$. The error has just gone from 10 to 20, and 8
# of that was a surprise. The next change is forecast as $0.2 \times 10 - 0.5 \times 8 = -2$, so
# the next error as 18. With a baseline of 120, the forecast is 138.
#
# The package finds $\phi$ and $\theta$ by maximum likelihood, with a filter that is built for
# speed. The plain recursion below starts from zeros, and comes to agree with the filter as that
# start is forgotten.


# %%
def next_errors(e: np.ndarray, phi: float, theta: float) -> np.ndarray:
    """Entry t is the forecast of e[t], from the errors before it."""
    forecast, surprise = np.zeros(len(e)), 0.0
    for t in range(2, len(e)):
        forecast[t] = e[t - 1] + phi * (e[t - 1] - e[t - 2]) + theta * surprise
        surprise = e[t] - forecast[t]
    return forecast


# The surprise at 20 is 20 - (10 + 0.2 x 10) = 8. The last value is not used.
assert next_errors(np.array([0.0, 10, 20, 0]), 0.2, -0.5)[-1] == 18

walk = np.random.default_rng(0).normal(size=60).cumsum()
filtered = arima.Arima(walk, (1, 1, 1), (0, 0, 0, 0), np.array([0.2, -0.5, 1]))
assert np.isclose(
    next_errors(walk, 0.2, -0.5)[-1], walk[-1] - filtered.residuals[-1]
)

fitted = arima.fit(errors[row, :split], tuple(order))

# %% [markdown]
# ## Step 4: let the variance move
#
# If surprises are larger at busy times than at quiet ones, large ones will come in clusters. That
# is called an **ARCH effect**. If it is there, an interval of constant width is too wide at night
# and too narrow at the peak.
#
# Engle's test looks for it. It regresses the squared surprise $a_t^2$ on the four before it, and
# a small p-value says that they help to predict it. Where $p < 0.1$, the paper adds a **GARCH**
# model. Its variance $\sigma_t^2$ is a constant $\omega$, plus a share $\alpha$ of the last
# squared surprise, plus a share $\beta$ of the last variance:
#
# $$
# \sigma_t^2 = \omega + \alpha\, a_{t-1}^2 + \beta\, \sigma_{t-1}^2. \tag{4}
# $$
#
# **By hand.** Let $\omega = 10$, $\alpha = 0.2$ and $\beta = 0.7$. The variance was 100, and a
# surprise of 20 comes. The next variance is $10 + 80 + 70 = 160$. A 90% interval reaches 1.645
# standard deviations each way, so ours is $138 \pm 20.8$.

# %% tags=["hide-input"]
page.source(arch_p_value, fit_garch, Garch.variances)

# %%
example = Garch(omega=10, alpha=0.2, beta=0.7, first=100)
assert example.variances(np.array([20.0]), np.array([1]), 1).item() == 160

garch = fit_garch(fitted.residuals)

# %% tags=["hide-input"]
arch_p = arch_p_value(fitted.residuals)
terms = ", ".join(f"{value:.2f}" for value in fitted.params[:-1])
page.say(
    f"Fitted at {label}: the ARIMA's coefficients (φ, then θ) are "
    f"{terms or 'none'}, and σ²(t) = {garch.omega:,.1f} + {garch.alpha:.2f} "
    f"a²(t−1) + {garch.beta:.2f} σ²(t−1). Engle's test gives "
    f"{p_text(arch_p)}, so the paper would "
    + ("use GARCH here." if arch_p < ARCH_LEVEL else "keep the variance constant.")
)
sigma = np.sqrt(garch.variances(fitted.residuals, np.arange(split), 1))
axes = plots.days(
    during.on(slice(0, test_day)), {"surprise": fitted.residuals}, "Passengers"
)
plots.band(axes, -1.645 * sigma, 1.645 * sigma)
page.figure(
    axes,
    "The surprises on the training days, with GARCH's interval, drawn whatever the "
    "test says. The larger α is, the more the band swells after a large surprise.",
)


def p_value(error: np.ndarray) -> float:
    try:
        return arch_p_value(arima.fit(error, tuple(order)).residuals)
    except ValueError:  # a closed station, or too few slots
        return np.nan


p_values = pd.Series([p_value(error[:split]) for error in errors]).dropna()
axes = plots.axes("p-value of Engle's test", "Stations")
axes.hist(p_values, np.linspace(0, 1, 11), edgecolor="white")
axes.axvline(ARCH_LEVEL, color=plots.GREY)
axes.locator_params(axis="y", integer=True)
page.figure(
    axes,
    "Left of the line, the test finds an ARCH effect: at "
    f"{(p_values < ARCH_LEVEL).sum()} of {len(p_values)} stations, each on {split} "
    "points. Chance alone would put about one in ten there. The paper finds 75 of "
    "93, on 138 points.",
)

# %% [markdown]
# ## Step 5: put it together
#
# The forecast is the baseline plus the forecast of its error, $f_t = b_t + \hat{e}_t$. GARCH sets
# only the width of the interval. The model `holiday` is these steps together. It refits each
# morning on the holiday's earlier days, and it uses GARCH only with 50 points or more.


# %%
def run(model: object, horizon: int = 1) -> object:
    days = during.days
    return railnb.backtest(city, model, days[1], test_to=days[-1], horizon=horizon)


corrected = run(HolidayModel(order=tuple(order), own_interval=True), horizon)
mean, lower, upper = corrected.band(during.days)

# %% tags=["hide-input"]
curves = {
    "actual": new[:, test_day],
    "corrected": mean[:, test_day],
    "baseline": baseline[:, test_day],
}
panels = plots.panels(titles, "Time of day", plots.flow_label(counts))
for each, panel in zip(three, panels, strict=True):
    plots.draw(panel, counts.minutes, {name: y[each] for name, y in curves.items()})
    plots.band(panel, lower[each, test_day], upper[each, test_day])
page.figure(
    plots.on_the_clock(panels[-1]),
    f"The test day, {during.days[test_day].date()}, one slot ahead. Wherever the "
    "baseline strays from the counts, "
    "watch whether the corrected line follows them back, a slot late.",
)

stations = pd.DataFrame(
    {"passengers": np.nansum(new[:, test_day], axis=1).round()},
    index=counts.series.station,
)
for name, f in {"baseline": baseline, "corrected": mean}.items():
    stations[f"{name} MAPE"] = mean_of(percentage_error(new, f)[:, test_day], 1)
stations = stations.query("passengers > 0").sort_values(
    "passengers", ascending=False, kind="stable"
)
axes = plots.axes("Passengers on the test day", "MAPE (%)")
for name in ("corrected", "baseline"):
    axes.plot(stations.passengers, stations[f"{name} MAPE"], ".", label=name)
plots.log_x(axes)
mapes = stations.iloc[:, 1:].to_numpy()
ceiling = 1.5 * np.nanquantile(mapes, 0.95) + 1
axes.set_ylim(0, ceiling)
page.figure(
    axes,
    f"A pair of dots for each station. Dots off the top: {(mapes > ceiling).sum()}. "
    "Counting noise alone tends to make percentage errors larger on the left, "
    "where stations are quiet.",
)
page.table(
    "stations",
    stations,
    "The same figures, busiest first. They cover all hours of this one day, so a "
    "single nearly empty slot can make a MAPE huge.",
    rows=6,
)

# %% [markdown]
# Is the comparison even? The correction has seen the previous slot, and the baseline has not. So
# part of any gain is the gain from fresher data, which the humble last value has too. The horizon
# shows how long that lasts.

# %% tags=["hide-input"]
last = run("last-value", horizon)
mae = pd.DataFrame(
    {
        h * counts.slot: compare(
            new,
            {
                "baseline": baseline,
                "corrected": corrected.on(during.days, h),
                "last value": last.on(during.days, h),
            },
            "baseline",
        ).MAE
        for h in range(1, horizon + 1)
    }
).T
page.figure(
    plots.lines(
        mae[["corrected", "baseline", "last value"]],
        "Horizon (minutes)",
        "MAE (passengers)",
    ),
    "All stations, on this holiday from its second day. The baseline uses no "
    "recent counts, so its line moves only because a longer horizon leaves out the "
    "first few slots. The correction is worth having "
    "only where its line lies below both others.",
)
page.table("by-horizon", mae.rename_axis("minutes"), "The same errors as numbers.")

constant = run(HolidayModel(order=tuple(order), garch=False, own_interval=True))
both = {"GARCH where the test asks": corrected, "constant": constant}
both["from past errors"] = run(HolidayModel(order=tuple(order)))
table = pd.DataFrame({name: each.scores().loc[1] for name, each in both.items()}).T
page.table(
    "intervals",
    table[["coverage", "interval_score"]].rename_axis("variance"),
    "The paper does not score its 90% intervals, so we do. Coverage should be near "
    "90, and a lower interval score is better. The last row is what the model "
    "gives outside this chapter, where every model is calibrated alike.",
)

# %% [markdown]
# ## The paper's protocol, and a fair test
#
# Now we leave the pictured holiday and take every one that the data holds twice. **As printed**,
# we train on two days and score the third. The **fair** run scores every day after the first,
# each with a fit on the days before it. The two runs cover different days, so their gains
# differ. Both score MAPE from 06:00 to 22:00, since a percentage of a near-empty slot says
# nothing. The table of scores has those hours too, while the verdicts by MAE use all hours. So a
# gain in the table can differ from its verdict's.
#
# To ask whether a holiday's shape repeats, we give away each day's true total, and spread it over
# the slots by last year's shape or by a rival shape. Engle's test has little power on fewer
# points than the paper's 138, so with fewer it can confirm the claim about ARCH effects but
# cannot refute it.

# %%
study = paper.study(counts, tuple(order))

# %% tags=["hide-input"]
page.evidence(
    study,
    "One slot ahead. Saved is the per cent of the baseline's MAE, with its 95% interval.",
)
page.verdicts(study)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
page.findings(study, "correction", "repeats", "last-value")

# %% [markdown]
# A holiday has few days, and days are what the intervals count. So "inconclusive" often means too
# few holidays, and not that the effect is small. [Findings](findings.ipynb) weighs the evidence.
#
# ## How much do our guesses matter?
#
# The paper does not state its horizon, and its formula for the coefficient is lost. We also fit
# in two steps, ARIMA and then GARCH, because the `arch` package has no moving-average term in its
# mean. A joint fit could move the forecasts a little.

# %% tags=["hide-input"]
page.readings(
    study,
    "The per cent of the baseline's error that the correction saves, under each reading.",
)

# %% [markdown]
# | in the paper | here |
# |---|---|
# | Figure 1, two years at six stations | A look at the data |
# | Figure 2, the baseline | Step 2 |
# | Figure 4, the differenced error | Step 3 |
# | Figures 5 and 6, p-values and residuals; the fitted equation | Step 4 |
# | Figure 7, the corrected forecasts | Step 5 |
# | Figures 3 and 8, Tables 1 and 2, errors by station | Step 5 |
#
# ## Exercises
#
# All three use the pictured holiday, at every station, and score MAE.
#
# **1.** The baseline carries last year's noise. Replace each coefficient by the mean of itself
# and its two neighbours, repeating the first and last slot at the day's edges. What per cent of
# the baseline's MAE does that save?

# %% tags=["solution"]
padded = np.pad(coefficient, ((0, 0), (0, 0), (1, 1)), "edge")
smooth = (padded[..., :-2] + coefficient + padded[..., 2:]) / 3
loss = np.abs(new - baseline)
gain = saving(np.abs(new - scaling.baseline(smooth, new_week)), loss)
page.judge("The smoothed baseline", "the paper's baseline", gain)
page.say(
    "Smoothing removes noise, but it also blunts real peaks. Short slots have "
    "more noise to remove, and long slots more shape to lose."
)

# %% [markdown]
# **2.** Drop the ARIMA model, and just carry the last error forward: $f_t = b_t + e_{t-1}$, cut
# at zero. From the second day on, what per cent of that rule's MAE does the ARIMA correction
# save?

# %% tags=["solution"]
carried = baseline + np.roll(errors, 1, axis=1).reshape(new.shape)
gain = saving(np.abs(new - mean), np.abs(new - np.maximum(carried, 0)))
page.judge("The ARIMA correction", "the carried error", gain)
page.say(
    "Carrying the error is equation (3) with φ = θ = 0, so this is what the two "
    "fitted numbers are worth."
)

# %% [markdown]
# **3.** By the second morning there is a fresher guide than last year: yesterday. From the second
# day on, what per cent of the baseline's MAE does "the same slot yesterday" save?

# %% tags=["solution"]
page.judge(
    "Yesterday",
    "the baseline",
    saving(np.abs(new[:, 1:] - new[:, :-1]), loss[:, 1:]),
)
page.say(
    "Yesterday has this year's level, but last year knows how one day of the "
    "holiday differs from the next."
)

# %% [markdown]
# **Project.** One earlier holiday is a noisy guide. On a city with several years, such as
# `medellin`, average the coefficients over all earlier years, or over all holidays of the same
# length. Choose between those on the first years, and test on the last.
