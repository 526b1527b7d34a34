# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Five papers
#     position: 1
#     cities: [nanjing-sim]
#     cost: 3
#     needs: {workdays: 4, slots: 8}
#     ranges:
#       concepts: [1, 99]
#     paper: Cloud model
#     headline: [arima, kindest, baseline]
#     figures: {values: 952, days: 14, hours: 17, concepts: 9}
#     claims:
#     - id: arima
#       claim: The cloud model beats ARIMA
#       printed: MAPE 3.33%, MAD 184.8, error SD 229.1, all below ARIMA's
#       measure: MAE saved
#     - id: kindest
#       claim: Our kindest reading of the cloud model beats ARIMA
#       printed: the same
#       measure: MAE saved
#     - id: seasonal
#       claim: The cloud model beats a seasonal ARIMA (our question)
#       printed: not tested
#       measure: MAE saved
#     - id: one-day
#       claim: One earlier day is enough for it to beat ARIMA
#       printed: stated, no figure
#       measure: MAE saved
#     - id: more-days
#       claim: Several earlier days beat one
#       printed: stated, no figure
#       measure: MAE saved
#     - id: baseline
#       claim: The cloud model beats the mean profile (our question)
#       printed: not tested
#       measure: MAE saved
# ---

# %% [markdown]
# # The cloud model
#
# It is nine in the morning, and a dispatcher wants the line's entries for the rest of the day.
# [Fu, Wang, Zhang and Xu](../book/references.md) answer with rules in words, such as "if it is
# the evening peak, the flow is high", and use *clouds* to turn the words into numbers. On
# Nanjing's Line 2 they report a MAPE of 3.33%, better than ARIMA, and say that one earlier day is
# enough.
#
# You will build each generator, cut a day into concepts, and test the rules against the rival
# that the paper leaves out: the plain mean of earlier days. The paper's formulas were lost from
# the copy we worked from, so steps marked *reconstructed* are our reading.

# %% tags=["parameters"]
source = "nanjing-sim"
station = ""  # by default the total of all stations, as in the paper
test_from = ""  # the first day of the test week
concepts = 9  # how many time concepts are kept
seed = 0  # for random draws and samples

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import score
from railnb.evaluation.protocol import week_to_test
from railnb.evaluation.significance import advantage
from railnb.gaps import mask_like, mean_of
from railnb.models.base import Band, require
from railnb.models.cloud import CloudModel, generators
from railnb.models.cloud.concepts import bell, peak_transform, promote
from railnb.models.cloud.rules import Rules
from railnb.models.sarima import Sarima, fit_arma
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("cloud", source)

# %% [markdown]
# ## The data
#
# Like the paper, we take workdays alone and set one aside. Its counts before 09:00 are known, and
# the rest are to be forecast.
#
# In the code, `today` is that day, `history` holds up to eight days before it, and `profile` is
# their mean.

# %% tags=["hide-input"]
counts = page.city.counts
end = counts.days[week_to_test(counts, test_from)[-1]]
workdays = counts.on(np.flatnonzero(counts.workday & (counts.days <= end))[-18:])
line = workdays.total()
if station or np.isnan(line.values).mean() > 0.2:  # one gap anywhere spoils a total
    line = workdays.pick(station)
require(len(line.days) >= 4, f"It needs 4 workdays up to {end.date()}.")
flow, day = line.values[0], len(line.days) - 2
origin = int(np.clip(np.searchsorted(line.minutes, 9 * 60), 3, line.per_day - 4))
model = CloudModel(concepts=concepts, seed=seed)
history, today = flow[max(0, day - model.history_days) : day], flow[day]
profile = np.nan_to_num(mean_of(history, 0))

# %% tags=["hide-input"]
axes = plots.day(
    line, {"mean of earlier days": profile, f"{line.days[day].date()}": today}
)
axes.plot(line.minutes, history.T, color=plots.GREY, linewidth=0.4, zorder=0)
page.figure(
    axes, f"Workdays at {line.labels[0]}. Each thin line is one earlier day."
)

# %% [markdown]
# ## What a cloud is
#
# "About 1,000 passengers" is vague, and people differ on how vague. A **cloud** $(Ex, En, He)$
# holds both facts. The *expectation* $Ex$ is the most typical value, the *entropy* $En$ is the
# width of the concept, and the *hyper-entropy* $He$ is the uncertainty of that width.
#
# The **forward generator** draws a width $\sigma \sim N(En, He^2)$ and then a *drop*
# $x \sim N(Ex, \sigma^2)$, whose *certainty* of belonging to the concept is
#
# $$
# \mu = \exp\left(-\frac{(x - Ex)^2}{2\sigma^2}\right). \tag{1}
# $$

# %%
about_1000 = generators.Cloud(ex=1000.0, en=100.0, he=15.0)
x, certainty = generators.forward(about_1000, drops=800, seed=seed)

# %% tags=["hide-input"]
axes = plots.axes("Drop (passengers)", "Certainty")
axes.plot(x, certainty, ".", markersize=3)
page.figure(
    axes,
    "Drops of an invented cloud. With He = 0 they would lie on one bell curve.",
    simulated=False,
)

# %% [markdown]
# The **backward generator** goes from data to a cloud. With $S^2$ the sample variance,
#
# $$
# Ex = \bar{x}, \quad En = \sqrt{\pi/2}\;\overline{|x - Ex|}, \quad He = \sqrt{S^2 - En^2}. \tag{2}
# $$
#
# In small samples $S^2$ is often below $En^2$, and we then take $He = 0$.

# %%
recovered = generators.backward(x)

# %% tags=["hide-input"]
page.say(
    "From those drops it recovers Ex = {:.0f}, En = {:.0f} and He = {:.0f}.".format(
        *recovered
    )
)

# %% [markdown]
# ## Step 1: cut the day into bells
#
# The **peak transform** (reconstructed) writes the profile $g(t)$ as a sum of bells with
# amplitudes $a_i$:
#
# $$
# g(t) \approx \sum_i a_i \exp\left(-\frac{(t - Ex_i)^2}{2\,En_i^2}\right). \tag{3}
# $$
#
# Put a bell on the highest point, fit its width, subtract it, and repeat until what is left is
# under 5% of the peak. Each bell is a *time cloud*.

# %%
bells, heights = peak_transform(profile)

# %% tags=["hide-input"]
slots = np.arange(line.per_day)
curves = heights * bell(slots[:, None], bells.ex, bells.en)
axes = plots.day(line, {"profile": profile, "sum of bells": curves.sum(axis=1)})
axes.plot(line.minutes, curves, color=plots.GREY, linewidth=0.7)
page.figure(
    axes,
    f"The profile as {len(heights)} bells. The small ones only patch the gaps "
    "between the large ones.",
)

# %% [markdown]
# ## Step 2: merge bells into concepts
#
# **Concept promotion** (reconstructed) merges the two closest neighbours until few enough are
# left; the paper ends with nine. Each entropy is first cut where the two curves cross, leaving
# $e_1$ and $e_2$. With weights $w_i = a_i e_i$,
#
# $$
# Ex = \frac{w_1 Ex_1 + w_2 Ex_2}{w_1 + w_2}, \qquad En = e_1 + e_2, \tag{4}
# $$
#
# and $He$ is averaged as $Ex$ is.

# %%
times, _ = promote(bells, heights, concepts)

# %% tags=["hide-input"]
fine = np.linspace(0, line.per_day - 1, 400)
axes = plots.clock("Membership")
axes.plot(line.start + line.slot * fine, bell(fine[:, None], times.ex, times.en))
page.figure(
    axes,
    "The time concepts. Each slot belongs to the concept whose curve is highest there.",
)

# %% [markdown]
# ## Step 3: give each concept a flow
#
# Take all earlier counts within $3\,En$ of a time cloud's centre and apply equation (2). The
# result is that concept's *historical flow cloud*, and the pair is a rule.

# %%
rules = Rules.link(history, times)

# %% tags=["hide-input"]
table = pd.DataFrame(
    {
        "time": [plots.clock_text(line.start + line.slot * ex) for ex in times.ex],
        "time En (min)": times.en * line.slot,
    }
)
table[["flow Ex", "flow En", "flow He"]] = np.transpose(rules.flows)
page.table(
    "rules",
    table,
    "One rule a row: if the time is about this, the flow is about that.",
)

# %% [markdown]
# ## Step 4: bring in today
#
# Equation (2) on the last three hours gives a *trend cloud* $T$. It is merged with the historical
# cloud $H$ of the latest slot (reconstructed):
#
# $$
# Ex = \frac{En_H Ex_H + En_T Ex_T}{En_H + En_T}, \qquad En = En_H + En_T. \tag{5}
# $$
#
# Notice that the vaguer cloud gets the larger weight. A statistician would weigh by $1/En^2$, so
# we show that too.

# %%
window = model.window(line.slot)
trend = generators.backward(today[max(0, origin - window) : origin])
latest = rules.flows.pick(rules.fired[origin - 1])
merged = {
    f"merged by {w}": generators.merge(latest, trend, w)
    for w in ("entropy", "precision")
}

# %% tags=["hide-input"]
table = pd.DataFrame(
    {"history": latest, "trend": trend} | merged,
    index=["Ex", "En", "He"],
    dtype=float,
).T
page.table(
    "merge", table.rename_axis("cloud"), "The clouds at the origin, in passengers."
)
samples = np.lib.stride_tricks.sliding_window_view(
    flow, min(window, line.per_day), axis=1
)
page.say(
    "The hyper-entropy had to be set to 0 in "
    f"{np.mean(generators.backward(samples).he == 0):.0%} of all trend windows on "
    "these days."
)

# %% [markdown]
# ## Step 5: fire a rule
#
# A time $t$ fires the rule of its concept. Equation (1) gives its certainty $\mu$ (the
# *X-condition generator*), and running equation (1) backwards on the flow cloud gives a flow of
# the same certainty (the *Y-condition generator*):
#
# $$
# y = Ex \pm \sigma \sqrt{-2 \ln \mu}. \tag{6}
# $$
#
# So a time one width from its centre gives a flow one width from its own. The sign is
# reconstructed: plus if $t$ is after the centre and the profile is rising there, or before it and
# falling.

# %%
noise = np.random.default_rng(seed).standard_normal((2, model.drops))
drops, weights = rules.drops(slots, rules.flows.pick(rules.fired), noise)

# %% tags=["hide-input"]
axes = plots.day(
    line, {"profile": profile, "mean drop": (drops * weights).sum(axis=1).clip(0)}
)
axes.plot(
    line.minutes,
    rules.flows.ex[rules.fired],
    color=plots.GREY,
    drawstyle="steps-mid",
    label="Ex of the fired rule",
)
page.figure(
    axes, "What the rules alone make of the profile that they were built from."
)

# %% [markdown]
# Look at the peaks. At a concept's centre $\mu = 1$, so the forecast is the flow cloud's $Ex$:
# the *mean* over a range of six widths. That is below the top of any peak, however well the bells
# fit.
#
# ## Step 6: average, and feed back
#
# The forecast is the mean of many drops, weighted by certainty (reconstructed), and their middle
# 90% is the interval. Each forecast then joins the trend window, up to the end of the day.


# %%
def cloud_forecast(
    model: CloudModel, history: np.ndarray, today: np.ndarray
) -> Band:
    """The forecast of the slots from the origin on."""
    learnt = model.learn(history)
    band = model.run(learnt, today, np.array([origin]), len(today) - origin, window)
    return Band(*(part.ravel() for part in band))


mean, lower, upper = cloud_forecast(model, history, today)

# %% [markdown]
# ## The paper's protocol
#
# The paper does not give its ARIMA's orders, so we choose them by AIC and forecast from the same
# origin. A plain ARIMA knows nothing of the evening peak, so we add a seasonal one as the fair
# rival.


# %%
def rivals(history: np.ndarray, today: np.ndarray) -> dict[str, np.ndarray]:
    known, ahead = np.r_[history.ravel(), today[:origin]], len(today) - origin
    level = np.nanmean(known)
    seasonal, _ = Sarima().one_series(
        np.vstack([history, today]), np.array([len(known)]), ahead
    )
    return {
        "ARIMA": np.maximum(
            level + fit_arma(known - level)[0].forecast(ahead)[0], 0
        ),
        "seasonal ARIMA": seasonal.possible().mean.ravel(),
        "profile": mean_of(history, 0)[origin:],
    }


others = rivals(history, today)

# %% tags=["hide-input"]
rest = line.between(line.minutes[origin], line.minutes[-1] + 1)
axes = plots.day(
    rest,
    {
        "actual": today[origin:],
        "cloud": mean,
        "ARIMA": others["ARIMA"],
        "seasonal ARIMA": others["seasonal ARIMA"],
    },
)
plots.band(axes, lower, upper)
page.figure(
    axes,
    f"The rest of {line.days[day].date()}, forecast at {plots.clock_text(rest.start)}.",
)

# %% [markdown]
# As printed, the history runs from 9 to 19 December and the test day is 19 December. The day to
# be forecast is inside its own history. We run it both ways, with the paper's three scores.

# %%
with_today = np.vstack([history, today])
one_day = {
    "cloud, test day in the history": cloud_forecast(model, with_today, today).mean,
    "profile, test day in the history": mean_of(with_today, 0)[origin:],
    "cloud": mean,
} | others

# %% tags=["hide-input"]
errors = pd.DataFrame(
    {name: today[origin:] - f for name, f in one_day.items()}
).dropna()
actual = today[origin:][errors.index]
table = pd.DataFrame(
    {
        "MAE": errors.abs().mean(),
        "SD of error": errors.std(),
        "MAPE": 100
        * errors[actual > 0].abs().div(actual[actual > 0], axis=0).mean(),
    }
)
page.table(
    "protocol",
    table.rename_axis("model"),
    "One day. The paper prints 184.8, 229.1 and 3.33% for its own data.",
)

# %% [markdown]
# ## Every day, with no look-ahead
#
# One day is an anecdote. We repeat the forecast on each of the latest workdays that has two or
# more before it.

# %%
days = range(max(2, len(flow) - 10), len(flow))


def rolled(model: CloudModel, flow: np.ndarray = flow) -> Band:
    """Forecasts [day, slot]."""
    runs = [
        cloud_forecast(model, flow[max(0, d - model.history_days) : d], flow[d])
        for d in days
    ]
    return Band(*np.stack(runs, axis=1))


actual, cloud = flow[days, origin:], rolled(model)
by_day = [rivals(flow[max(0, d - model.history_days) : d], flow[d]) for d in days]
forecasts = {
    "cloud": cloud.mean,
    "cloud, one earlier day": rolled(replace(model, history_days=1)).mean,
}
forecasts |= {name: np.array([each[name] for each in by_day]) for name in others}
loss = {name: np.abs(actual - f) for name, f in forecasts.items()}

# %% tags=["hide-input"]
page.table(
    "rolling",
    compare(actual, forecasts, "profile"),
    f"{len(days)} days. The gain is the MAE saved against the profile, with its 95% interval.",
)
for rival in others:
    page.judge(
        "The cloud model",
        f"the {rival}" if rival == "profile" else rival,
        advantage(loss["cloud"], loss[rival]),
    )
page.say(
    f"Its 90% interval covers {score(actual, *cloud)['coverage']:.0f}% of the "
    "counts. The drops show how vague the concepts are, not how wrong the "
    "forecast may be."
)

# %% [markdown]
# A line's total is smooth. Single stations are noisier and have sharper peaks.

# %%
entries = workdays.entries()
open_daily = entries.take(
    np.flatnonzero((np.nansum(entries.values, axis=2) > 0).all(axis=1))
)
rows = {}
for label, y in zip(
    (some := open_daily.sample(6, seed)).labels, some.values, strict=True
):
    means = np.array(
        [mean_of(y[max(0, d - model.history_days) : d], 0) for d in days]
    )
    pair = {"cloud": rolled(model, y).mean, "profile": means[:, origin:]}
    rows[label] = compare(y[days, origin:], pair, "profile").MAE

# %% tags=["hide-input"]
page.table(
    "stations",
    pd.DataFrame(rows).T.rename_axis("series"),
    "MAE at a seeded sample of stations.",
)

# %% [markdown]
# ## Verdicts
#
# Much here is reconstructed, so we also judge the kindest reading that we could find. The next
# section explains it.

# %% tags=["hide-input"]
kindest = {"weights": "none", "sign": "level", "widest": 1.5, "concepts": 99}
page.verdicts(
    {
        "arima": advantage(loss["cloud"], loss["ARIMA"]),
        "kindest": advantage(
            np.abs(actual - rolled(replace(model, **kindest)).mean), loss["ARIMA"]
        ),
        "seasonal": advantage(loss["cloud"], loss["seasonal ARIMA"]),
        "one-day": advantage(loss["cloud, one earlier day"], loss["ARIMA"]),
        "more-days": advantage(loss["cloud"], loss["cloud, one earlier day"]),
        "baseline": advantage(loss["cloud"], loss["profile"]),
    }
)

# %% [markdown]
# ## How much do our reconstructions matter?
#
# A poor score might be our fault and not the method's. So we change each guess in turn, and then
# all of them in the method's favour. "Sign by level" takes the sign of equation (6) from whether
# the profile is above the flow cloud's $Ex$. We also had to choose a time cloud's $He$ (a tenth
# of its $En$), and the peak transform's fit, which avoids overshooting the profile.

# %%
changes = {
    "as above": {},
    "precision weights": {"weights": "precision"},
    "no trend": {"weights": "none"},
    "sign by level": {"sign": "level"},
    "no promotion": {"concepts": 99},
    "narrow bells": {"widest": 1.5, "concepts": 99},
    "kindest: all of these": kindest,
}
variants = {
    name: rolled(replace(model, **change)).mean for name, change in changes.items()
}
table = compare(actual, variants | {"profile": forecasts["profile"]}, "profile")

# %% tags=["hide-input"]
page.table(
    "reconstruction",
    table,
    "Other readings of the paper, on the same days. Narrow bells are at most 1.5 slots wide.",
)
best = table.MAE.drop("profile").idxmin()
page.judge(
    f"Picked with hindsight, the best reading ({best})",
    "the profile",
    advantage(np.abs(actual - variants[best]), loss["profile"]),
)
seeds = [
    np.nanmean(np.abs(actual - rolled(replace(model, seed=seed + i)).mean))
    for i in range(5)
]
page.say(
    f"Over five seeds the MAE runs from {min(seeds):,.1f} to {max(seeds):,.1f}."
)

# %% [markdown]
# ## Exercises
#
# **1.** Draw 12 drops from the invented cloud, 500 times. How often does equation (2) fail to
# give a hyper-entropy?

# %% tags=["solution"]
small = generators.forward(about_1000, 12 * 500, seed)[0].reshape(500, 12)
page.say(
    f"In {np.mean(generators.backward(small).he == 0):.0%} of samples, though the true He is 15."
)

# %% [markdown]
# **2.** How does the error change with the number of concepts? What does the method turn into as
# they approach the number of slots?

# %% tags=["solution"]
mae = {
    k: np.nanmean(np.abs(actual - rolled(replace(model, concepts=k)).mean))
    for k in (3, 6, 9, 15, 25)
}
axes = plots.lines(
    pd.DataFrame({"cloud": mae, "profile": np.nanmean(loss["profile"])}),
    "Concepts, at most",
    "MAE (passengers)",
)
page.figure(
    axes,
    "With one narrow concept a slot, each rule's Ex would be that slot's mean: the profile.",
)

# %% [markdown]
# **3.** Use today's morning in the simplest way: scale the profile by the ratio of today's flow
# so far to the profile's. Compare it with the cloud model.

# %% tags=["solution"]
usual = np.array(
    [mean_of(flow[max(0, d - model.history_days) : d], 0)[:origin] for d in days]
)
ratio = np.nansum(flow[days, :origin], axis=1) / np.nansum(
    mask_like(usual, flow[days, :origin]), axis=1
)
scaled = np.abs(actual - ratio[:, None] * forecasts["profile"])
page.judge(
    "The scaled profile", "the cloud model", advantage(scaled, loss["cloud"])
)
