# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Five papers
#     position: 4
#     cities: [beijing-sim]
#     cost: 7
#     needs: {days: 6, slots: 8}
#     ranges:
#       max_order: [1, 8]
#     paper: ARMA-RBF
#     headline: [hybrid, baseline]
#     figures:
#       within_10: {ARMA-RBF: 93.9, ARMA: 73.9, RBF: 59.37}
#       gain: {ARMA: 31.95, RBF: 36.77}
#     claims:
#     - id: hybrid
#       claim: ARMA-RBF beats ARMA
#       printed: 93.9% against 73.9% within 10%
#       measure: share within 10% gained, points
#     - id: arma
#       claim: ARMA beats RBF
#       printed: 73.9% against 59.37% within 10%
#       measure: share within 10% gained, points
#     - id: peaks
#       claim: The change points mark the peaks
#       printed: 08:15, 10:00, 16:40, 19:40
#       measure: minutes nearer to a peak's edge than evenly spaced points are
#     - id: baseline
#       claim: ARMA-RBF beats the mean profile (our question)
#       printed: not tested
#       measure: MAE saved
# ---

# %% [markdown]
# # Wavelets and ARMA-RBF
#
# Five-minute counts at a single station are jagged. [Qin and Dong](../book/references.md) cut the
# day at change points, remove the noise with wavelets, fit an ARMA model, and let a small neural
# network learn what it misses. At three Beijing stations they report 93.9% of forecasts within
# 10%, against 73.9% for ARMA and 59.37% for the network alone.
#
# You will follow those steps and get a suspiciously good score. Then you will find each place
# where the future leaks in, and repair it.

# %% tags=["parameters"]
source = "beijing-sim"
station = ""  # the station to follow; by default the busiest
test_from = ""  # the first day of the test week
control = 0.8  # how large a change makes a change point, in standard deviations
max_order = 3  # the largest p and q to try
sample = 6  # how many series the verdicts use; 0 is all
seed = 0  # for random draws and samples

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
import railnb
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import outside_10, score
from railnb.evaluation.protocol import week_to_test
from railnb.evaluation.significance import advantage
from railnb.gaps import mean_of
from railnb.models import baselines
from railnb.models.arma_rbf import denoising, segments
from railnb.models.arma_rbf.model import Hybrid, learn_denoiser, without_gaps
from railnb.models.arma_rbf.network import CENTRES, LAGS, Rbf, fit_rbf, lagged
from railnb.models.base import require
from railnb.models.sarima import fit_arma
from railnb.publish import plots
from railnb.publish.page import Page
from scipy.stats import poisson

page = Page("arma-rbf", source)

# %% [markdown]
# ## The data
#
# We take a test week and up to ten days before it, joined into one series $y_t$.

# %% tags=["hide-input"]
test = week_to_test(page.city.counts, test_from)
require(test[0] >= 3, "It needs 3 days before the test week.")
counts = page.city.counts.on(slice(max(0, test[0] - 10), test[-1] + 1))
one, s, train_days = (
    counts.pick(station),
    counts.per_day,
    len(counts.days) - len(test),
)
days, split = one.values[0], train_days * s
y, day = without_gaps(days), int(np.argmax(one.workday))

# %% tags=["hide-input"]
page.figure(
    plots.days(one.on(slice(0, 3)), {"count": days[:3]}),
    f"The first three days at {one.labels[0]}.",
)

# %% [markdown]
# ## Step 1: change points
#
# Wherever the slope changes sign twice, the series has made a *wave*. A wave's start becomes a
# **change point** if the wave differs enough from what came before (reconstructed):
#
# $$
# \frac{|\,\text{mean since the last change point} - \text{mean of the wave}\,|}
# {\text{standard deviation of the series}} > \text{control}. \tag{1}
# $$
#
# The stretches between change points are *regimes*. For comparison we add the best cuts for a
# given price per cut, which are those that the standard method PELT finds.

# %%
first_day = without_gaps(days[day])
points = segments.change_points(first_day, control)
pelt = segments.best_cuts(first_day, price=0.05 * s * first_day.var() + 1)

# %% tags=["hide-input"]
axes = plots.day(one, {"actual": first_day})
for name, cuts, colour, style in [
    ("equation (1)", points, 0, "solid"),
    ("PELT", pelt, 1, "dashed"),
]:
    axes.vlines(
        one.minutes[cuts],
        0,
        first_day.max(),
        plots.COLOURS[colour],
        style,
        label=name,
    )
page.figure(
    axes,
    f"Change points on {one.days[day].date()}. For its own data the paper prints "
    "08:15, 10:00, 16:40 and 19:40.",
)

# %% [markdown]
# ## Step 2: wavelet denoising
#
# A **wavelet transform** rewrites a series as a smooth outline plus *details* $d$ at finer and
# finer scales; the number of scales is the *level*. Small details are taken for noise and shrunk
# to zero (reconstructed):
#
# $$
# d \;\to\; \text{sign}(d)\,\max\left(|d| - \sigma\sqrt{2 \ln n},\; 0\right). \tag{2}
# $$
#
# Each regime has its own length $n$ and noise level $\sigma$, estimated from its finest details.
# The paper tries four families of wavelet at several levels, and keeps the highest
# signal-to-noise ratio:
#
# $$
# \text{SNR} = 10 \log_{10} \frac{\sum \text{denoised}^2}{\sum (y - \text{denoised})^2}. \tag{3}
# $$

# %%
regime = segments.regimes(
    segments.change_points(np.nan_to_num(mean_of(days, 0)), control), s
)
denoiser, snr = denoising.choose_denoiser(y, regime)
smooth = denoiser.whole(y)

# %% tags=["hide-input"]
page.table(
    "snr",
    snr.pivot(index="wavelet", columns="level", values="snr").add_prefix("level "),
    "SNR in decibels.",
)
page.say(
    f"The rule picks {denoiser.wavelet} at level {denoiser.level}. Equation (3) "
    "is highest for whichever setting changes the series least; doing nothing "
    "would score infinity."
)
page.figure(
    plots.day(one, {"actual": first_day, "denoised": smooth.reshape(-1, s)[day]}),
    "One day, before and after.",
)

# %% [markdown]
# ## Step 3: ARMA
#
# We difference once if the ADF test asks for it, and choose the orders by AIC. The paper gets
# ARMA(2, 3). In statsmodels each candidate is `SARIMAX(y - y.mean(), order=(p, d, q)).fit()`.

# %%
arma, candidates = fit_arma(smooth - smooth.mean(), max_order)

# %% tags=["hide-input"]
page.figure(
    plots.correlogram(smooth, 24),
    "The denoised series. An ACF that fades slowly and a PACF that dies quickly "
    "suggest a few AR terms.",
)
page.table(
    "orders",
    candidates.drop(columns="seasonal_order").sort_values("aic"),
    "Candidates (p, d, q), best first.",
    rows=4,
)

# %% [markdown]
# ## Step 4: an RBF network on the residuals
#
# A **radial basis function** (RBF) network is a weighted sum of bumps. Its input $x$ is the last
# six ARMA residuals (reconstructed), and its output is the next one:
#
# $$
# g(x) = w_0 + \sum_i w_i \exp\left(-\frac{\lVert x - c_i \rVert^2}{2 r_i^2}\right). \tag{4}
# $$
#
# k-means places the centres $c_i$. A width $r_i$ is the mean distance to the two nearest centres
# (reconstructed), and least squares gives the weights. The forecast is ARMA plus $g$. As in the
# paper, a random 75% of the residuals train the network and the rest test it.

# %%
residuals = np.nan_to_num(arma.residuals)
held_out = np.random.default_rng(seed).random(len(y)) < 0.25
network = fit_rbf(residuals, np.flatnonzero(~held_out), seed)
learnt = network.ahead(lagged(residuals)[:-1])[:, 0]
as_printed = smooth - residuals + learnt

# %% tags=["hide-input"]
axes = plots.axes(
    "Network's forecast of the residual (passengers)", "ARMA residual (passengers)"
)
axes.plot(learnt[held_out], residuals[held_out], ".", markersize=3)
page.figure(
    axes,
    "Held-out residuals. The more the dots line up along a rising diagonal, the "
    "more the network has learnt.",
)

# %% [markdown]
# ## A suspiciously good score
#
# We score the held-out slots of the test week, so that every score below is on the same cells.
# The paper does not say whether it scores against raw or denoised counts; take the denoised ones
# first.

# %%
cells = held_out & (np.arange(len(y)) >= split) & (days.ravel() > 0)
require(cells.sum() >= 10, "The station has almost no counts in the test week.")


def within_10(forecast: np.ndarray, truth: np.ndarray = y) -> float:
    return score(truth[cells], forecast[cells])["within_10"]


ladder = {"as printed, against denoised": within_10(as_printed, smooth)}

# %% [markdown]
# Is such a score even possible? Suppose that we knew each slot's true rate $\lambda$. The count
# would still be Poisson around it, and within 10% only with probability
# $P(\lambda/1.1 \le Y \le \lambda/0.9)$. Taking the denoised series for $\lambda$ gives a rough
# ceiling for any honest forecast.

# %%
rate = np.maximum(smooth[cells], 0.1)
inside = poisson.cdf(rate / 0.9, rate) - poisson.cdf(np.ceil(rate / 1.1) - 1, rate)
ceiling = 100 * np.mean(inside / poisson.sf(0, rate))

# %% tags=["hide-input"]
page.say(
    f"The pipeline scores {ladder['as printed, against denoised']:.1f}% within "
    f"10%. Counting noise puts the ceiling near {ceiling:.1f}%."
)

# %% [markdown]
# ## Remove one leak at a time
#
# **The target.** Passengers are the raw counts. A denoised target is easier, because the hard
# part has been taken out of it.

# %%
ladder["against raw counts"] = within_10(as_printed)

# %% [markdown]
# **The random split.** Both ARMA and the network were fitted on slots that come after the ones
# they forecast. Fit them on the training days only.


# %%
def one_step(series: np.ndarray) -> np.ndarray:
    try:
        hybrid = Hybrid.fit(series, split, max_order, seed)
    except railnb.Unsupported:  # denoising has left an almost constant series
        return np.full(len(series), series[:split].mean())
    return np.r_[
        np.zeros(split), hybrid.forecast(np.arange(split, len(series)), 1)[:, 0]
    ]


ladder["split by time"] = within_10(one_step(smooth))

# %% [markdown]
# **The settings.** The change points, thresholds and wavelet were chosen with the test week in
# view.

# %%
past_denoiser = learn_denoiser(days[:train_days], control)
ladder["settings from training days"] = within_10(one_step(past_denoiser.whole(y)))

# %% [markdown]
# **The smoothing.** A wavelet rebuilds each value from neighbours on *both* sides, so the
# denoised slot $t - 1$ already contains part of $y_t$. The repair is to denoise a window that
# ends at the origin, and keep only its last value.

# %%
ladder["denoised from the past only"] = within_10(
    one_step(past_denoiser.past_only(y))
)
ladder["no denoising at all"] = within_10(one_step(y))

# %% tags=["hide-input"]
scores = pd.Series(ladder, name="within_10").rename_axis("stage")
axes = plots.bars(scores, "Forecasts within 10% (%)", "Stage")
axes.axvline(ceiling, color=plots.COLOURS[1], linestyle="dashed")
page.figure(
    axes,
    f"The score at {one.labels[0]} as each leak is removed. The dashed line is "
    "the Poisson ceiling. Only the last two bars are forecasts.",
)
page.table(
    "leaks", scores.to_frame(), f"The same scores, on {cells.sum():,} cells."
)

# %% [markdown]
# ## What does each stage add?
#
# With the leaks gone we have the model `arma-rbf`. Now take its stages away one by one, on a
# seeded sample of series. The rival "RBF" is the same network on the last six counts.

# %%
origins = np.arange(split, len(y))


def ablate(days: np.ndarray) -> dict[str, np.ndarray]:
    raw = without_gaps(days)

    def fit(control: float) -> Hybrid:
        series = learn_denoiser(days[:train_days], control).past_only(raw)
        return Hybrid.fit(series, split, max_order, seed)

    full = fit(control)
    alone = fit_rbf(raw, np.arange(LAGS, split), seed)
    return {
        "ARMA-RBF": full.forecast(origins, 1),
        "ARMA": full.linear(origins, 1),
        "RBF": alone.ahead(lagged(raw)[origins]),
        "no change points": fit(np.inf).forecast(origins, 1),
        "no denoising": Hybrid.fit(raw, split, max_order, seed).forecast(
            origins, 1
        ),
    }


some, results, left_out = counts.sample(sample, seed), {}, {}
for row, label in enumerate(some.labels):
    try:
        results[row] = ablate(some.values[row])
    except railnb.Unsupported as reason:
        left_out[label] = f"left out: {reason}"
require(results, "No sampled series could be fitted.")

# %% tags=["hide-input"]
some = some.take(list(results))
actual = some.values[:, train_days:]
forecasts = {
    name: np.maximum([each[name] for each in results.values()], 0).reshape(
        actual.shape
    )
    for name in next(iter(results.values()))
}
forecasts["last value"] = baselines.last_value(some, origins, 1).reshape(
    actual.shape
)
forecasts["profile"] = baselines.profile(some, origins, 1).reshape(actual.shape)
page.table(
    "ablation",
    compare(actual, forecasts, "profile"),
    f"One slot ahead on {len(results)} series. The gain is the MAE saved against "
    "the profile, with its 95% interval.",
)
if left_out:
    page.table(
        "notes",
        pd.Series(left_out, name="note").rename_axis("series").to_frame(),
        "Series that could not be fitted.",
    )
loss = {name: np.abs(actual - f) for name, f in forecasts.items()}
page.judge("ARMA-RBF", "the profile", advantage(loss["ARMA-RBF"], loss["profile"]))
page.judge(
    "ARMA-RBF",
    "itself without denoising",
    advantage(loss["ARMA-RBF"], loss["no denoising"]),
)

# %% [markdown]
# ## Verdicts
#
# To test whether change points mark the peaks, call a peak's *edge* any slot where the workday
# profile crosses halfway between its median and its maximum. On each workday we measure how far
# each edge is from the nearest change point, against the distance expected if as many points were
# evenly spaced.

# %% tags=["hide-input"]
workdays = some.values[:, some.workday]
distance, by_chance = np.full((2, *workdays.shape), np.nan)
for row, series in enumerate(workdays):
    profile = np.nan_to_num(mean_of(series, 0))
    edges = (
        np.flatnonzero(np.diff(profile > (np.median(profile) + profile.max()) / 2))
        + 1
    )
    for d, values in enumerate(series):
        if len(cuts := segments.change_points(without_gaps(values), control)):
            distance[row, d, edges] = (
                np.abs(edges[:, None] - cuts).min(axis=1) * counts.slot
            )
            by_chance[row, d, edges] = s / len(cuts) / 4 * counts.slot
missed = {name: outside_10(actual, f) for name, f in forecasts.items()}
page.verdicts(
    {
        "hybrid": advantage(missed["ARMA-RBF"], missed["ARMA"]),
        "arma": advantage(missed["ARMA"], missed["RBF"]),
        "peaks": advantage(distance, by_chance) if workdays.size else None,
        "baseline": advantage(loss["ARMA-RBF"], loss["profile"]),
    }
)

# %% [markdown]
# A share within 10% is not an accuracy, though the paper's conclusion calls it one. Its printed
# gain over ARMA also needs a share of 63.9%, not 73.9%: see [the arithmetic](scoreboard.ipynb).
#
# ## Where we departed from the paper
#
# - Equation (1), the threshold in (2), and the network's inputs and widths are reconstructed. The
#   rows "no change points" and "no denoising" above show how much the first two can matter.
# - A regime is too short for a four-level transform, so we transform the whole series and vary
#   only the threshold by regime. Regimes come from the mean day.
# - Denoised values are rounded to whole passengers, which keeps the ARMA fit stable.
# - The number of centres (4, 8 or 16) is chosen on the last quarter of the training slots.
# - The paper picks "db4", and seems to mix up the wavelet's order with the level. Here is db4 at
#   level 4, and the network at each size:

# %%
db4 = denoising.Denoiser("db4", 4, denoising.thresholds(y[:split], regime, "db4"))
readings = {
    "db4, level 4, whole series (leaks)": one_step(db4.whole(y)),
    "db4, level 4, past only": one_step(db4.past_only(y)),
}
honest = past_denoiser.past_only(y)
if len(np.unique(honest[:split])) > max(CENTRES):
    hybrid = Hybrid.fit(honest, split, max_order, seed)
    errors = np.nan_to_num(hybrid.arma.residuals)
    for size in CENTRES:
        rbf = Rbf.fit(lagged(errors)[:split], errors[:split], size, seed)
        made = replace(hybrid, rbf=rbf).forecast(origins, 1)[:, 0]
        readings[f"{size} centres"] = np.r_[np.zeros(split), made]

# %% tags=["hide-input"]
table = pd.Series(
    {name: within_10(f) for name, f in readings.items()}, name="within_10"
)
page.table(
    "reconstruction",
    table.rename_axis("reading").to_frame(),
    "Against raw counts, on the cells of the leak table.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Show the leak directly. Add 100 passengers to one slot, denoise again, and count the
# *earlier* slots that change.

# %% tags=["solution"]
bumped, t = y.copy(), split + s // 2 + 1
bumped[t] += 100
for name, smoother in {
    "Whole series": db4.whole,
    "Past only": db4.past_only,
}.items():
    page.say(
        f"{name}: {(np.abs(smoother(bumped) - smoother(y))[:t] > 1e-9).sum()} earlier slots change."
    )

# %% [markdown]
# **2.** Run the leaking pipeline's first stages on pure noise around a constant, which nothing
# can forecast. What does it score?

# %% tags=["solution"]
noise = np.random.default_rng(seed).poisson(40, len(y)).astype(float)
cleaned = denoising.choose_denoiser(noise, regime)[0].whole(noise)
made = one_step(cleaned)
page.say(
    f"{within_10(made, cleaned):.0f}% against the denoised noise, and "
    f"{within_10(made, noise):.0f}% against the noise itself."
)

# %% [markdown]
# **3.** How many passengers must a slot hold before even a perfect forecast is within 10% in
# 93.9% of slots?

# %% tags=["solution"]
rates = np.arange(10, 2000)
chance = poisson.cdf(rates / 0.9, rates) - poisson.cdf(
    np.ceil(rates / 1.1) - 1, rates
)
page.say(
    f"About {rates[np.argmax(chance >= 0.939)]}. The median slot here holds {np.median(y):.0f}."
)
