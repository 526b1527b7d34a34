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
#     cost: 8
#     needs: {days: 6, slots: 8}
#     ranges:
#       max_order: [1, 8]
#     paper: ARMA-RBF
#     figures:
#       within_10: {ARMA-RBF: 93.9, ARMA: 73.9, RBF: 59.37}
#       gain: {ARMA: 31.95, RBF: 36.77}
#     claims:
#     - id: hybrid
#       claim: ARMA-RBF beats ARMA
#       printed: 93.9% against 73.9% within 10%
#       measure: points more of the forecasts within 10%
#       size: 20.0
#       primary: true
#     - id: rbf
#       claim: ARMA-RBF beats RBF
#       printed: 93.9% against 59.37%
#       measure: points more of the forecasts within 10%
#       size: 34.5
#     - id: arma
#       claim: ARMA beats RBF
#       printed: 73.9% against 59.37%
#       measure: points more of the forecasts within 10%
#       size: 14.5
#     - id: peaks
#       claim: The change points mark the peaks
#       printed: 08:15, 10:00, 16:40 and 19:40
#       measure: '% nearer to a peak''s edge than evenly spaced cuts'
#     - id: baseline
#       claim: ARMA-RBF beats the profile (our question)
#       printed: not tested
#       measure: '% of the profile''s MAE saved'
# ---

# %% [markdown]
# # Wavelets and ARMA-RBF
#
# A station manager wants the next five minutes' flow, but counts over so short a time are jagged.
# [Qin and Dong](../book/references.md) clean the series first. They cut the day at change points
# and remove the noise with wavelets. Then they fit an ARMA model, and let a small neural network
# learn what it misses. At three Beijing stations they report 93.9% of forecasts within 10% of the
# truth, against 73.9% for ARMA and 59.37% for the network alone.
#
# You will follow those steps and score them as the paper seems to. Then you will ask whether any
# forecast could score so well, and remove the leaks one at a time.

# %% tags=["parameters"]
source = "beijing-sim"
station = ""  # the station to follow; by default the busiest
test_from = ""  # the first test day; by default all but the early days
control = 0.8  # how large a change makes a change point, in standard deviations
max_order = 3  # the largest p and q in the table of orders
sample = 0  # how many series the verdicts use; 0 is all that are affordable
seed = 0  # for step 4's random split

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
import pywt
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.studies import arma_rbf as paper
from railnb.gaps import mean_of
from railnb.models.arma_rbf import denoising, segments
from railnb.models.arma_rbf.model import choose_arma, learn_denoiser, without_gaps
from railnb.models.arma_rbf.network import Rbf, fit_rbf, k_means, lagged
from railnb.models.base import require
from railnb.models.sarima import fit_arma
from railnb.publish import plots, wording
from railnb.publish.page import Page
from scipy.stats import poisson

page = Page("arma-rbf", source)

# %% [markdown]
# ## A look at the data
#
# The lesson follows one series through a test week and up to ten days before it. `days` holds
# its counts by day and slot, and `y` is the same joined end to end.

# %% tags=["hide-input"]
protocol = Protocol.of(page.city.counts, test_from)
test = protocol.week
require(test[0] >= 3, "It needs 3 days before the test week.")
one = page.city.counts.on(slice(max(0, test[0] - 10), test[-1] + 1)).pick(station)
days, s, train = one.values[0], one.per_day, len(one.days) - len(test)
y, day = without_gaps(days), int(np.argmax(one.workday))
a_day, mean_day = y.reshape(-1, s)[day], np.nan_to_num(mean_of(days, 0))
page.figure(
    plots.days(one.on(slice(0, 3)), {"count": days[:3]}),
    f"The lesson's first three days at {one.labels[0]}. The broad shape is what "
    "can be forecast. The paper takes any fine zigzag on top of it for noise.",
)

# %% [markdown]
# ## Step 1: change points
#
# Noise is stronger in the rush than at night, so one setting cannot clean the whole day. The
# paper first cuts it into *regimes*, at its **change points**.
#
# A *wave* is one rise and one fall, so a new wave starts at every second turn of the series. Walk
# through the waves in order. In our reconstruction, a wave's start is kept as a change point if
#
# $$
# \frac{|m_{\text{since}} - m_{\text{wave}}|}{\text{sd}} > \text{control}, \tag{1}
# $$
#
# where $m_{\text{since}}$ is the mean since the last change point, $m_{\text{wave}}$ is the
# wave's mean, and sd is the standard deviation of the whole day. We take 0.8 for the control.
#
# **By hand.** In 1, 3, 1, 3, 1, 11, 9, 11 the waves start at slots 0, 2, 4 and 6, and sd,
# dividing by the 8 values, is 4.24. The wave at 2 has the same mean as what came before. The wave
# at 4 has a mean of 6 against 2, and $4 / 4.24 = 0.94$, so it is kept. The wave at 6 has 10
# against 6, and is kept too.

# %% tags=["hide-input"]
page.source(segments.waves, segments.change_points, segments.regimes)

# %%
small = np.array([1.0, 3, 1, 3, 1, 11, 9, 11])
assert segments.change_points(small, 0.8).tolist() == [4, 6]

points = segments.change_points(mean_day, control)
regime = segments.regimes(points, s)

# %% tags=["hide-input"]
best = segments.best_cuts(mean_day, price=0.05 * s * mean_day.var() + 1)
axes = plots.day(one, {"actual": mean_day})
for name, cuts, colour, style in [
    ("equation (1)", points, 0, "solid"),
    ("PELT", best, 1, "dashed"),
]:
    if len(cuts):
        axes.vlines(
            one.minutes[cuts],
            0,
            mean_day.max(),
            plots.COLOURS[colour],
            style,
            label=name,
        )
page.figure(
    axes,
    "The mean day, and its change points. For comparison, the dashed cuts are "
    "those of PELT, a standard method that fits a level to each piece. Good cuts "
    "stand on the flanks of the peaks. A very smooth day has few waves, so "
    "equation (1) has few places to cut.",
)
if len(points):
    times = [plots.clock_text(minute) for minute in one.minutes[points]]
    page.say(f"Equation (1) cuts this day at {wording.listing(times)}.")
else:
    page.say("Equation (1) finds no change point here, so the day is one regime.")

# %% [markdown]
# ## Step 2: wavelet denoising
#
# A **wavelet** transform rewrites a series as a smooth outline plus *details*. The simplest
# wavelet, Haar's, takes the values in pairs $(a, b)$. The outline gets $(a + b)/\sqrt{2}$ and the
# detail gets $(a - b)/\sqrt{2}$. Doing the same to the outline gives a second *level* of coarser
# details, and so on. Nothing is lost: the series can be rebuilt exactly. The paper's choice,
# "db4" at level 4, works alike, but weighs eight neighbours at a time and so draws smoother
# curves.
#
# Noise spreads thinly over all the details, while a real jump makes a few large ones. So we
# shrink each detail $d$ towards zero by a limit $\lambda$, and rebuild:
#
# $$
# d \;\to\; \text{sign}(d)\,\max(|d| - \lambda,\; 0). \tag{2}
# $$
#
# We transform the whole series at once, and give each regime its own limit. The day's last regime
# joins the next day's first. We reconstruct the limit as the usual
# $\lambda = \sigma \sqrt{2 \ln n}$, where $n$ counts the regime's slots over all days. Its noise
# level $\sigma$ is the median size of its finest details, divided by 0.6745.
#
# **By hand.** Take 10, 12, 30, 10 with Haar's wavelet, one level, and $\lambda = 2\sqrt{2}$. The
# details are $-2/\sqrt{2}$ and $20/\sqrt{2}$. The first is under the limit and vanishes, so its
# pair becomes 11, 11. The second shrinks to $16/\sqrt{2}$, so its pair becomes 28, 12. The wiggle
# is gone and the jump survives.

# %% tags=["hide-input"]
page.source(denoising.thresholds, denoising.shrink)

# %%
cleaned = denoising.shrink(
    np.array([10.0, 12, 30, 10]), np.full(4, 8**0.5), "haar", 1
)
assert np.allclose(cleaned, [11, 11, 28, 12])

denoiser = learn_denoiser(days, control, "db4", 4)
smooth = denoiser.whole(y)  # rounded to whole passengers

# %% tags=["hide-input"]
pieces = pywt.mra(
    y, "db4", min(4, pywt.dwt_max_level(len(y), "db4")), transform="dwt"
)
titles = [
    "Outline",
    *(f"Details, level {len(pieces) - i}" for i in range(1, len(pieces))),
]
for axes, piece in zip(
    plots.panels(titles, "Time of day", "Passengers", 1.0), pieces, strict=True
):
    plots.on_the_clock(axes).plot(one.minutes, piece[: len(y)].reshape(-1, s)[day])
page.figure(
    axes,
    "One day, taken apart. The panels add up to its counts. Each level's details "
    "are twice as quick as those above it.",
)
page.figure(
    plots.day(one, {"actual": a_day, "denoised": smooth.reshape(-1, s)[day]}),
    "The same day, before and after. Each denoised value draws on later slots as "
    "well as earlier ones, so the line can rise before the counts do.",
)
kept = np.std(smooth.reshape(-1, s)[day]) / max(np.std(a_day), 1e-9)
page.say(
    f"The denoised day keeps {kept:.0%} of the day's standard deviation. Four "
    f"levels treat swings of up to 16 slots as details, and here that is "
    f"{16 * one.slot / 60:.3g} hours. The longer the slots, the more of a real "
    "peak is taken for noise."
)

# %% [markdown]
# The paper picks its wavelet by the **signal-to-noise ratio**, in decibels:
#
# $$
# \text{SNR} = 10 \log_{10} \frac{\sum \text{denoised}^2}{\sum (y - \text{denoised})^2}. \tag{3}
# $$

# %% tags=["hide-input"]
chosen, snr = denoising.choose_denoiser(y, regime)
page.table(
    "snr",
    snr.pivot(index="wavelet", columns="level", values="snr").add_prefix("level "),
    "SNR for each wavelet and level.",
)
page.say(
    f"Here the rule picks {chosen.wavelet} at level {chosen.level}. It rewards "
    "whichever setting changes the series least: doing nothing would score "
    "infinity. We keep the paper's db4 at level 4."
)

# %% [markdown]
# ## Step 3: ARMA
#
# An ARMA($p$, $q$) model forecasts a centred series from its last $p$ values and its last $q$
# residuals $e_t$, which are its own one-slot errors. [Time series from
# scratch](time-series.ipynb) builds it up.
#
# $$
# \hat{y}_t = \sum_{i=1}^{p} \phi_i\, y_{t-i} + \sum_{j=1}^{q} \theta_j\, e_{t-j}. \tag{4}
# $$
#
# **By hand.** With $\phi_1 = 0.8$, $\theta_1 = 0.5$, a last value 10 above the mean and a last
# residual of $-2$, the forecast is $8 - 1 = 7$ above the mean.
#
# The paper chooses ARMA(2, 3) by AIC. We use those orders at every station, after one difference
# if the ADF test asks for it.

# %% tags=["hide-input"]
page.source(choose_arma)

# %%
arma = choose_arma(smooth - smooth.mean())
residuals = np.nan_to_num(arma.residuals)

# %% tags=["hide-input"]
page.figure(
    plots.correlogram(smooth, 24),
    "The denoised series. If the bars fade slowly and the dots soon drop into the "
    "band, a few autoregressive terms will do. Bars that swing below zero come "
    f"from the rise and fall within a day of {s} slots, which a few terms can "
    "follow only roughly.",
)
candidates = fit_arma(smooth - smooth.mean(), max_order)[1]
page.table(
    "orders",
    candidates[["order", "aic", "r2"]].sort_values("aic"),
    "What AIC would choose here: candidates (p, d, q), the best first.",
    rows=4,
)

# %% [markdown]
# ## Step 4: an RBF network on the residuals
#
# ARMA is linear. If its residuals still hold a curved pattern, a flexible model might find it. An
# **RBF network** (for radial basis function) is a weighted sum of bumps. Each bump has a centre
# $c_i$ and a width $r_i$, and responds when the input $x$ is near its centre:
#
# $$
# g(x) = w_0 + \sum_i w_i\, e^{-\lVert x - c_i \rVert^2 / 2 r_i^2}. \tag{5}
# $$
#
# In our reconstruction $x$ is the last six residuals, and $g$ forecasts the next. Eight centres
# are placed by k-means, which moves each centre to the mean of the inputs nearest to it. To start
# them, sort the inputs by their sums, cut that list into eight equal parts, and take the middle
# of each. A random start would tie the result to a seed. A width is the mean distance to the two
# nearest other centres. Least squares gives the weights $w_i$. The final forecast is ARMA's plus
# $g$.
#
# **By hand.** Take one bump at the origin with $r = 2$, and weights $w_0 = 1$ and $w_1 = 3$. An
# input at a distance of 2 gives $1 + 3e^{-1/2} = 2.82$. With ARMA's 7 from above, the forecast is
# 9.82 above the mean.

# %% tags=["hide-input"]
page.source(lagged, k_means, Rbf.fit, Rbf.hidden, fit_rbf)

# %%
bump = Rbf(
    centres=np.zeros((1, 6)), widths=np.array([2.0]), weights=np.array([1.0, 3])
)
assert round(bump.ahead(np.array([[2.0, 0, 0, 0, 0, 0]])).item(), 2) == 2.82

# As in the paper, a random 75% of the residuals train the network.
held_out = np.random.default_rng(seed).random(len(y)) < 0.25
network = fit_rbf(residuals, np.flatnonzero(~held_out))
learnt = network.ahead(lagged(residuals)[:-1])[:, 0]

# %% tags=["hide-input"]
axes = plots.axes("Network's forecast (passengers)", "ARMA residual (passengers)")
axes.plot(learnt[held_out], residuals[held_out], ".", markersize=3)
axes.axline((0, 0), slope=1, color=plots.GREY, linewidth=0.8)
explained = 1 - np.var((residuals - learnt)[held_out]) / np.var(residuals[held_out])
page.figure(
    axes,
    "Held-out residuals. If the network had learnt them, the dots would lie on "
    f"the grey line. It explains {max(explained, 0):.0%} of their variance.",
)

# %% [markdown]
# ## Could any forecast be that good?
#
# Suppose that we knew each slot's true rate $\mu$ exactly. Riders still arrive by chance, so the
# count $Y$ would be Poisson around it. Our perfect forecast would be within 10% only when
# $\mu / 1.1 \le Y \le \mu / 0.9$. For a rate of 100 that happens seven times in ten. Taking the
# denoised series for $\mu$ gives a rough *ceiling* on any honest score.
#
# Now we score the pipeline as printed, and remove its leaks one at a time. The wavelet and its
# level stay the same throughout.
#
# 1. **The target.** The paper does not say whether it scores against raw or denoised counts. A
#    denoised target has had the hard part taken out.
# 2. **The random split.** Both models were fitted on slots that come after those they forecast.
# 3. **The settings.** The change points and limits were chosen with the test week in view.
# 4. **The smoothing.** A wavelet rebuilds each value from neighbours on *both* sides, so the
#    denoised $y_{t-1}$ already holds part of $y_t$. The repair is to denoise a window of 256
#    slots that ends at each slot, and keep only its last value.

# %%
pipeline = paper.Pipeline(control)
stages = {"as printed": pipeline.as_printed()}
for name, leak in {
    "1. raw target": "against_denoised",
    "2. split by time": "random_split",
    "3. settings from the past": "settings_from_all_days",
    "4. denoised from the past": "smooth_with_the_future",
}.items():
    stages[name] = replace(list(stages.values())[-1], **{leak: False})
stages["no denoising"] = replace(pipeline, wavelet="")
runs = {name: stage(days, train) for name, stage in stages.items()}

# The fast repair in the package equals the plain one.
window, limit = y[-256:], np.resize(denoiser.limit, len(y))[-256:]
if len(window) == 256:
    plain = denoising.shrink(window, limit, "db4", 4)[-1]
    assert abs(plain - denoiser.past_only(y)[-1]) <= 0.5001

# %% tags=["hide-input"]
cells = np.isfinite(runs["as printed"]["truth"]) & (days[train:].ravel() > 0)
require(cells.sum() >= 10, "The station has almost no counts in the test week.")
ladder = pd.Series(
    {
        name: 100 - np.nanmean(run["ARMA-RBF misses"][cells])
        for name, run in runs.items()
    },
    name="within_10",
).rename_axis("stage")
rate = np.maximum(smooth[train * s :][cells], 0.1)
inside = poisson.cdf(rate / 0.9, rate) - poisson.cdf(np.ceil(rate / 1.1) - 1, rate)
ceiling = 100 * np.mean(inside / poisson.sf(0, rate))
axes = plots.bars(ladder, "Within 10% (%)", "Stage")
axes.axvline(ceiling, color=plots.COLOURS[1], linestyle="dashed")
page.figure(
    axes,
    f"The score at {one.labels[0]}, as each leak is removed. The dashed line is "
    "the ceiling. Only the last two bars are forecasts. All are scored on the "
    f"{cells.sum():,} test cells that the random split holds out, so one cell is "
    f"worth {100 / cells.sum():.1f} points, and a repair can gain by chance.",
)
drops = -ladder[:-1].diff().dropna()
side = (
    "above it, where an honest forecast of counts could get only by luck"
    if ladder.iloc[0] > ceiling
    else "not above it, so here the ceiling alone would not give the leaks away"
)
page.say(
    f"The ceiling is {ceiling:.0f}%. The score as printed, {ladder.iloc[0]:.0f}%, "
    f"is {side}. With all four repairs it is {ladder.iloc[4]:.0f}%. The one that "
    f"costs most is “{drops.idxmax()}”, at {drops.max():.0f} points."
)

for name, axes in zip(
    ("as printed", "4. denoised from the past"),
    plots.panels(
        ["As printed", "With no leak"], "Time of day", plots.flow_label(one), 1.8
    ),
    strict=True,
):
    curves = {"actual": days[train]} | {
        model: runs[name][model][:s] for model in paper.THREE_MODELS
    }
    plots.draw(plots.on_the_clock(axes), one.minutes, curves)
page.figure(
    axes,
    f"One slot ahead on {one.days[train].date()}. ARMA and ARMA-RBF differ only by "
    "the network's correction; where you see one line, it is too small to show.",
)

# %% [markdown]
# ## The paper's protocol, and a fair test
#
# One week of one series is an anecdote, so now we take all that the data has. The **fair** run
# has no leak, and covers every eligible day. **As printed** keeps every leak, and has far fewer
# cells: a random quarter of the slots, in fortnights that start with a fold and do not overlap.
# In both, all three models get the same inputs: the rival "RBF" is the same network on the last
# six denoised values.
#
# To test whether change points mark the peaks, call a peak's *edge* any slot where a workday
# crosses halfway from its median to its top. We measure how far each edge is from the nearest
# change point, against as many evenly spaced cuts. As printed the cuts come from the day itself,
# and in the fair run from earlier days.

# %%
study = paper.study(page.city.counts, protocol, pipeline, sample)

# %% tags=["hide-input"]
page.evidence(
    study,
    "One slot ahead. Saved is the per cent of ARMA's MAE, with its 95% interval. "
    "As printed, errors are against the denoised counts. MAPE can pass 100 where "
    "some slots are almost empty.",
)
page.verdicts(study)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
page.findings(study, "hybrid", "baseline")

# %% [markdown]
# A share within 10% is not an accuracy, though the paper's conclusion calls it one. Its printed
# gain over ARMA, 31.95%, follows only if ARMA scored 63.9%, and not the printed 73.9%: see [the
# arithmetic](scoreboard.ipynb). [Findings](findings.ipynb) weighs the evidence.
#
# ## How much do our guesses matter?
#
# A regime is too short for four levels, so we transform the whole series and vary only the limit
# by regime. Denoised values are rounded, which keeps the ARMA fit stable. The other guesses are
# varied below, on up to eight series and the last four folds.

# %% tags=["hide-input"]
page.readings(
    study,
    "The points by which ARMA-RBF has more forecasts within 10% than ARMA, under each reading.",
)

# %% [markdown]
# | in the paper | here |
# |---|---|
# | Figure 1, the network | Equation (5) |
# | Figure 2, the counts | A look at the data |
# | Figure 3, change points | Step 1 |
# | Figures 4 to 7, wavelet components | Step 2, for db4 |
# | Tables 1 and 2, SNR | Step 2 |
# | Figure 8, the correlogram | Step 3 |
# | Figure 9, forecasts and errors | Could any forecast be that good? |
# | Tables 3 to 5, errors by model | The fair test |
#
# ## Exercises
#
# **1.** Show the leak directly. Add 1,000 passengers to the slot `t = len(y) // 2` of `y`. How
# many *earlier* denoised values change under `denoiser.whole`, and how many under
# `denoiser.past_only`?

# %% tags=["solution"]
bumped, t = y.copy(), len(y) // 2
bumped[t] += 1000
whole, past = (
    (f(bumped) != f(y))[:t].sum() for f in (denoiser.whole, denoiser.past_only)
)
assert past == 0
page.say(
    f"{whole} and {past}. Each of those {whole} values knew of a crowd that had not yet come."
)

# %% [markdown]
# **2.** Nothing can forecast pure noise around a constant. Make 14 days of 100 Poisson counts
# with a mean of 40, using `np.random.default_rng(0)`. Pass them to `stages["as printed"]` and to
# `stages["no denoising"]`, with 7 days for training. What share within 10% does ARMA-RBF get in
# each?

# %% tags=["solution"]
noise = np.random.default_rng(0).poisson(40, (14, 100)).astype(float)
leaky, honest = (
    100 - np.nanmean(stages[name](noise, 7)["ARMA-RBF misses"])
    for name in ("as printed", "no denoising")
)
assert leaky > 90 > 60 > honest
page.say(
    f"{leaky:.0f}% as printed, and {honest:.0f}% with no denoising. The printed "
    "protocol gives a fine score to a series that holds nothing to learn."
)

# %% [markdown]
# **3.** What is the lowest whole rate at which even a perfect forecast is within 10% in 93.9% of
# slots?

# %% tags=["solution"]
rates = np.arange(10, 2000)
chance = poisson.cdf(rates / 0.9, rates) - poisson.cdf(
    np.ceil(rates / 1.1) - 1, rates
)
needed = rates[np.argmax(chance >= 0.939)]
page.say(
    f"{needed} passengers a slot. Of the slots of our series, "
    f"{np.mean(y >= needed):.0%} hold that many."
)

# %% [markdown]
# **Project.** None of these three models knows the time of day. Subtract the profile first, and
# run the fair pipeline on what is left. Do denoising and the network earn their place then?
