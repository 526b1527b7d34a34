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
#     cost: 2
#     needs: {workdays: 4, slots: 8}
#     ranges:
#       concepts: [1, 99]
#     paper: Cloud model
#     figures: {values: 952, days: 14, hours: 17, concepts: 9}
#     claims:
#     - id: arima
#       claim: The cloud model beats ARIMA
#       printed: MAPE 3.33%; ARIMA's figures are lost from our copy
#       measure: '% of ARIMA''s MAE saved'
#       primary: true
#     - id: one-day
#       claim: One earlier day is enough for it to beat ARIMA
#       printed: stated, with no figure
#       measure: '% of ARIMA''s MAE saved'
#     - id: more-days
#       claim: Several earlier days beat one
#       printed: stated, with no figure
#       measure: '% of the one-day MAE saved'
#     - id: seasonal
#       claim: The cloud model beats a seasonal ARIMA (our question)
#       printed: not tested
#       measure: '% of its MAE saved'
#     - id: baseline
#       claim: The cloud model beats the profile (our question)
#       printed: not tested
#       measure: '% of the profile''s MAE saved'
# ---

# %% [markdown]
# # The cloud model
#
# It is nine in the morning, and a dispatcher wants the line's entries for the rest of the day. An
# old hand would answer in words: "late morning is quiet, and the evening peak is high". [Fu,
# Wang, Zhang and Xu](../book/references.md) build a forecaster out of such sentences. Their tool
# for turning a vague word into a number is called a *cloud*. On Nanjing's Line 2 they report a
# MAPE of 3.33%, better than ARIMA, and say that one earlier day of data is enough.
#
# You will learn what a cloud is, cut a day into a few concepts, and build the rules that link
# times to flows. Then you will test them against the rival that the paper leaves out, the plain
# profile. The paper's formulas were lost from our copy, so steps marked *reconstructed* are our
# reading, and we measure at the end how much each one matters.

# %% tags=["parameters"]
source = "nanjing-sim"
station = ""  # by default the total of all stations, as in the paper
test_from = ""  # the first test day; by default all but the early days
concepts = 9  # how many time concepts are kept
seed = 0  # for random draws

# %% tags=["hide-input"]

import numpy as np
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.studies import cloud as paper
from railnb.gaps import mean_of
from railnb.models.base import require
from railnb.models.cloud import CloudModel
from railnb.models.cloud.concepts import bell, peak_transform, promote
from railnb.models.cloud.generators import Cloud, backward, forward, trend_share
from railnb.models.cloud.rules import Clock, fire, flow_cloud, follow_trend
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("cloud", source)

# %% [markdown]
# ## A look at the data
#
# The method rests on one observation: each workday is nearly a copy of the last. The paper finds
# that days off have another shape, so it models them apart and reports only workdays. We test
# only workdays too.
#
# We set one workday aside and call its counts `today`. Those before 09:00 are known, and the rest
# are to be forecast. `history` holds up to eight workdays before it, and `mean_day` is their
# mean.

# %% tags=["hide-input"]
line = paper.whole_line(page.city.counts, station)
protocol = Protocol.of(line, test_from)
week, model = protocol.week, CloudModel(concepts=concepts, seed=seed)
workdays = np.flatnonzero(line.workday[: week[-1] + 1])
require(len(workdays) >= 3, "It needs a workday to test on, after two others.")
history, today = line.values[0, workdays[-9:-1]], line.values[0, workdays[-1]]
mean_day, nine = np.nan_to_num(mean_of(history, 0)), paper.nine_oclock(line)
slots, date = np.arange(line.per_day), line.days[workdays[-1]].date()

axes = plots.clock(plots.flow_label(line))
for name, colour, works in (("workdays", 0, True), ("days off", 1, False)):
    for i, day in enumerate(week[line.workday[week] == works]):
        axes.plot(
            line.minutes,
            line.values[0, day],
            color=plots.COLOURS[colour],
            linewidth=0.9,
            label=None if i else name,
        )
page.figure(
    axes,
    f"{line.days[week[0]].date()} to {line.days[week[-1]].date()} at "
    f"{line.labels[0]}, with a line for each day. The closer the workdays lie, "
    "the better any method built on earlier days can do.",
)

# %% [markdown]
# ## What a cloud is
#
# "About 1,000 passengers" is vague in two ways. It covers a range, and people disagree on how
# wide that range is. A **cloud** holds both facts in three numbers:
#
# - the **expectation** $Ex$, the most typical value;
# - the **entropy** $En$, the width of the concept, much like a standard deviation;
# - the **hyper-entropy** $He$, which says how uncertain that width is.
#
# The *forward generator* turns a cloud into examples, called *drops*. For each drop it first
# draws a width $s$ from a normal distribution with mean $En$ and standard deviation $He$. Then it
# draws a value $x$ around $Ex$ with that width. The drop's **certainty** says how well it fits
# the concept, from 0 to 1:
#
# $$
# \mu = \exp\left(-\frac{(x - Ex)^2}{2 s^2}\right). \tag{1}
# $$
#
# With $Ex = 1000$ and $s = 100$, a drop at 1,100 lies one width out, and has
# $\mu = e^{-1/2} = 0.61$.

# %% tags=["hide-input"]
page.source(Cloud.spreads, forward)
about_1000 = Cloud(ex=1000.0, en=100.0, he=15.0)
axes = plots.axes("Drop (passengers)", "Certainty")
axes.plot(*forward(about_1000, 800, seed), ".", markersize=3)
page.figure(
    axes,
    "Drops of the invented cloud (1000, 100, 15). Notice the blur on the slopes: "
    "each drop has its own width. With He = 0 they would lie on one bell curve.",
    simulated=False,
)

# %% [markdown]
# The *backward generator* goes the other way, from data to a cloud. Write $\bar{x}$ for the mean,
# $m$ for the mean distance from it, and $S^2$ for the sample variance:
#
# $$
# \begin{aligned}
# Ex &= \bar{x}, \qquad En = \sqrt{\pi/2}\; m, \cr
# He &= \sqrt{S^2 - En^2}.
# \end{aligned} \tag{2}
# $$
#
# For a normal distribution, $\sqrt{\pi/2}\,m$ equals the standard deviation. Whatever variance is
# left over is put down to an uncertain width. In small samples nothing may be left, and we take
# $He = 0$.
#
# **By hand.** For 1, 2, 3 and 6 the mean is 3 and $m = 1.5$, so $En = 1.88$. As $S^2 = 14/3$,
# $He = \sqrt{4.667 - 3.534} = 1.06$.

# %% tags=["hide-input"]
page.source(backward)

# %%
assert np.allclose(backward(np.array([1.0, 2, 3, 6])), (3, 1.88, 1.06), atol=0.01)

# %% [markdown]
# ## Step 1: cut the day into bells
#
# Rules need concepts of time, such as "the morning peak". The **peak transform** finds them in
# the data. It writes the mean day $g(t)$, with $t$ counted in slots, as a sum of bell curves of
# heights $a_i$:
#
# $$
# g(t) \approx \sum_i a_i \exp\left(-\frac{(t - Ex_i)^2}{2\,En_i^2}\right). \tag{3}
# $$
#
# Our reconstruction is greedy. Put a bell on the highest point. Try 60 widths, from half a slot
# to a quarter of the day, each a fixed multiple of the last. Keep the one whose leftovers have
# the smallest total size, where overshooting counts 20 times, since no later bell can undo it.
# Subtract the bell, set what is negative to zero, and repeat until no point is above 5% of the
# original peak. Each bell becomes a *time cloud*, with $He = En / 10$.
#
# **By hand.** Take a day of five slots: 1, 5, 10, 5, 1. The bell stands at $t = 2$ with height
# 10. To pass through 5 one slot away it needs $e^{-1/(2En^2)} = 1/2$, so $En = 0.85$. That leaves
# 0.4 at each end, which is under 5% of 10, and we stop.

# %% tags=["hide-input"]
page.source(bell, peak_transform)

# %%
found, height = peak_transform(np.array([1.0, 5, 10, 5, 1]))
assert np.allclose([*found.ex, *found.en, *height], [2, 0.85, 10], atol=0.02)

bells, heights = peak_transform(mean_day)

# %% tags=["hide-input"]
curves = heights * bell(slots[:, None], bells.ex, bells.en)
axes = plots.day(line, {"mean day": mean_day, "sum of bells": curves.sum(axis=1)})
fine = np.linspace(0, line.per_day - 1, 1000)
smooth = heights * bell(fine[:, None], bells.ex, bells.en)
axes.plot(line.start + line.slot * fine, smooth, color=plots.GREY, linewidth=0.7)
page.figure(
    axes,
    f"The mean day as {len(heights)} bells, in grey. The tallest stands on the "
    "day's peak, and each lower one fills part of what the taller ones leave.",
)

# %% [markdown]
# ## Step 2: merge bells into concepts
#
# Too many bells are no longer words. **Concept promotion** merges the two with the closest
# centres, again and again, until few are left. The paper ends with nine.
#
# In our reconstruction, find the point $c$ between the two centres where the curves cross. Each
# bell keeps the part of its width that lies on its own side:
# $e_i = En_i\,\Phi(|c - Ex_i| / En_i)$, where $\Phi(z)$ is the share of a standard normal
# distribution that lies below $z$. With weights $w_i = a_i e_i$,
#
# $$
# \begin{aligned}
# Ex &= \frac{w_1 Ex_1 + w_2 Ex_2}{w_1 + w_2}, \cr
# En &= e_1 + e_2.
# \end{aligned} \tag{4}
# $$
#
# $He$ is averaged as $Ex$ is, and the new height is $(w_1 + w_2) / En$.
#
# **By hand.** Two equal bells at 0 and 2, each with $En = 1$, cross at 1. Each keeps
# $\Phi(1) = 0.84$. The merged concept has $Ex = 1$ and $En = 1.68$.

# %% tags=["hide-input"]
page.source(promote)

# %%
twins = Cloud(np.array([0.0, 2]), np.ones(2), np.zeros(2))
assert np.allclose(promote(twins, np.ones(2), 1)[0], [[1], [1.68], [0]], atol=0.01)

times, _ = promote(bells, heights, concepts)

# %% tags=["hide-input"]
axes = plots.clock("Certainty")
axes.plot(line.start + line.slot * fine, bell(fine[:, None], times.ex, times.en))
page.figure(
    axes,
    f"The {len(times.ex)} time concepts. All now reach 1, since they say only "
    "when, not how many. Each slot belongs to the concept whose curve is highest there.",
)

# %% [markdown]
# ## Step 3: a rule for each concept
#
# A rule says "if the time is $T$, the flow is $H$", where both are clouds. It fires in two moves.
#
# 1. The *X-condition generator* finds the certainty $\mu$ that the time $t$ belongs to $T$, by
#    equation (1). It is handier to keep $z = |t - Ex_T| / s$, the distance in widths, which is
#    $\sqrt{-2 \ln \mu}$. The concept with the smallest $|t - Ex_T| / En_T$ is the one that fires.
# 2. The *Y-condition generator* finds the flow that has the same certainty in $H$. That is the
#    flow $z$ widths from its centre:
#
# $$
# y = Ex_H + En_H\, z. \tag{5}
# $$
#
# The width $s$ is random, so we draw 200 and average $z$, weighting each by its certainty.
#
# What are $Ex_H$ and $En_H$? The paper says only that they follow "how the flow varies" in the
# concept's range. We reconstruct that as follows. $Ex_H$ is the mean day's flow at the concept's
# centre. The flow may fall before the centre and rise after it, so each side gets its own $En_H$,
# with a sign. It is the slope that fits that side's slots best:
#
# $$
# En_H = \frac{\sum z\,(g - Ex_H)}{\sum z^2}. \tag{6}
# $$
#
# **By hand.** One concept with $Ex_T = 2$, $En_T = 1$ and $He = 0$ covers the flows 10, 60, 100,
# 80, 40. Then $z$ is 2, 1, 0, 1, 2 and $Ex_H = 100$. Before the centre,
# $En_H = (2 \cdot -90 + 1 \cdot -40) / 5 = -44$. After it, $En_H = -28$. The rule gives 12, 56,
# 100, 72, 44.

# %% tags=["hide-input"]
page.source(Clock.read, Clock.reach.fget, flow_cloud, fire)

# %%
noise = np.random.default_rng(seed).standard_normal(200)
small = Clock.read(Cloud(np.array([2.0]), np.ones(1), np.zeros(1)), 5, noise)
ex, en = flow_cloud(np.array([10.0, 60, 100, 80, 40]), small)
assert np.allclose(fire(ex, en, small), [12, 56, 100, 72, 44])

clock = Clock.read(times, line.per_day, noise)
ex, en = flow_cloud(mean_day, clock)

# %% tags=["hide-input"]
when, what = plots.panels(
    ["If the time is about slot 2", "then the flow is about 100"],
    "Passengers",
    "Certainty",
    share_x=False,
)
for axes, centre, width, point in ((when, 2, 1, 3), (what, 100, 28, 72)):
    x = np.linspace(centre - 3 * width, centre + 3 * width, 99)
    axes.plot(x, bell(x, centre, width))
    axes.plot(
        [point, point, x[0]], [0, 0.607, 0.607], "o--", color=plots.COLOURS[1]
    )
when.set_xlabel("Slot")
page.figure(
    what,
    "How the worked rule fires for slot 3. Go up from the time to its certainty, "
    "0.61. Carry that to the flow cloud, and come down at 72.",
    simulated=False,
)

axes = plots.day(line, {"mean day": mean_day, "the rules": fire(ex, en, clock)})
for edge in np.flatnonzero(np.diff(clock.fired)):
    axes.axvline(
        line.minutes[edge] + line.slot / 2, color=plots.GREY, linewidth=0.5
    )
page.figure(
    axes,
    "What the rules make of the day that they were built from. Between two grey "
    "lines one rule fires, and draws a nearly straight piece on each side of its "
    "centre. Where the mean day is hidden, the rules match it.",
)

# %% [markdown]
# Notice what has happened. The rules are a compressed copy of the mean day. Any gap between the
# two curves is an error that the method makes before it has seen anything new. One safeguard
# remains: a straight piece can overshoot, even to below zero. So in a forecast, unlike in this
# figure, no rule may go below the quietest slot on its side.
#
# ## Step 4: bring in today
#
# Today may be busier than usual. The paper puts the counts so far through the backward generator,
# and merges this *trend cloud* $R$ with the rule's cloud $H$.
#
# Taken literally, the trend at 09:00 is the mean of the morning peak, and merging it would drag
# the quiet hours up towards it. So we reconstruct it from *ratios*: each count of the last three
# hours over what the rules said of it. The trend's $Ex_R$ is then near 1 on a usual day. It gets
# the weight $w$, which is large when the ratios agree with each other:
#
# $$
# \begin{aligned}
# w &= \frac{En_H^2}{En_H^2 + (Ex_H\,En_R)^2}, \cr
# f &= y\,\bigl(1 + w\,(Ex_R - 1)\bigr).
# \end{aligned} \tag{7}
# $$
#
# Here $y$ is the rule's value from equation (5). To keep near-empty slots from dominating, a pad
# is added above and below each ratio: 1, plus a tenth of the largest expected count in the
# window.
#
# **By hand.** The rules expected 90 three times, and 100, 110 and 120 came. The pad is 10, so the
# ratios are 1.1, 1.2 and 1.3. Equation (2) gives $Ex_R = 1.2$ and $En_R = 0.0836$. For the rule
# above, $w = 28^2 / (28^2 + 8.36^2) = 0.918$, and its 72 becomes $72 \times 1.184 = 85.2$.

# %% tags=["hide-input"]
page.source(trend_share, follow_trend)

# %%
came, expected = np.array([100.0, 110, 120]), np.full(3, 90.0)
assert round(float(follow_trend(72, 100, -28, came, expected)), 1) == 85.2

# %% [markdown]
# ## Step 5: feed each forecast back
#
# To reach the evening, the paper treats each forecast as if it were a count, slides the trend's
# window on by a slot, and repeats. Here is the whole method for one day. The package does the
# same for many days at once, and the last line checks that the two agree.


# %%
def rest_of_day(known: np.ndarray, window: int) -> np.ndarray:
    floor = [mean_day[clock.half == side].min() for side in clock.half]
    usual = np.maximum(fire(ex, en, clock), floor)
    flow = list(known)
    for t in range(len(known), len(usual)):
        since = max(0, t - window)
        recent, expected = np.array(flow[since:t]), usual[since:t]
        bent = follow_trend(usual[t], ex[t], en[t], recent, expected)
        flow.append(max(bent, 0) if np.isfinite(recent).sum() >= 3 else usual[t])
    return np.array(flow[len(known) :])


window, days = model.window(line.slot), np.vstack([history, today])
forecast = rest_of_day(today[:nine], window)
origin = np.array([history.size + nine])
assert np.allclose(forecast, model.run(clock, days, origin, len(forecast), window))

# %% tags=["hide-input"]
rest = line.between(line.minutes[nine], line.minutes[-1] + 1)
plain = paper.rivals(line, days, len(history))["ARIMA"][0, nine:]
axes = plots.day(
    rest, {"actual": today[nine:], "cloud model": forecast, "ARIMA": plain}
)
page.figure(
    axes,
    f"The rest of {date}, forecast at {plots.clock_text(rest.start)}. The cloud "
    "model carries the shape of earlier days. An ARIMA with no season has only "
    "the last few slots to go on.",
)

copies = np.tile(mean_day, (2, 1))
again = model.run(
    clock, copies, np.array([line.per_day + nine]), len(forecast), window
)
page.say(
    "A check of our reconstruction: if every day were exactly the mean day, the "
    "model would miss by "
    f"{np.abs(again - mean_day[nine:]).sum() / mean_day[nine:].sum():.1%} of the "
    f"flow. That is the price of {len(times.ex)} concepts."
)

z, centre, slope = clock.z[nine:], ex[nine:, None], en[nine:, None]
drops = centre + slope * z * (1 + 0.1 * np.roll(noise, 1))
low, high = np.quantile(
    drops - drops.mean(axis=1, keepdims=True), [0.05, 0.95], axis=1
)
inside = (today[nine:] >= forecast + low) & (today[nine:] <= forecast + high)
page.say(
    "The paper offers the spread of the drops as an interval. With He a tenth of "
    f"En, their middle 90% holds {inside.mean():.0%} of this day's counts. Drops "
    "measure how vague the concepts are, not how wrong the forecast may be, so "
    "our cloud model takes its interval from past errors."
)

# %% [markdown]
# ## The paper's protocol, and a fair test
#
# The paper's history runs from 9 to 19 December, and its test day is 19 December. The day to be
# forecast is inside its own history, which is a leak. We repeat the forecast on every eligible
# workday both ways: **as printed**, with the leak, and **fair**, without it.
#
# The paper does not give its ARIMA's orders, so we choose them by AIC, among fits whose errors
# die away, and forecast from the same origin. That rival is not told that days repeat, and can at
# best imitate the peaks with a wave. We add two that are told: a seasonal ARIMA, and the
# [profile](toolbox.ipynb#three-baselines), a weighted mean of earlier days.

# %%
study = paper.study(page.city.counts, protocol, model, station)

# %% tags=["hide-input"]
page.evidence(
    study,
    "Saved is the per cent of ARIMA's MAE, with its 95% interval. The paper "
    "prints a MAPE of 3.33% for its own line.",
)
if study.scores.MAPE.max() > 100:
    page.say(
        "A MAPE above 100% is no misprint. In a nearly empty slot, as at closing "
        "time, a forecast can be many times the count. The verdicts use MAE."
    )
page.verdicts(study)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
page.findings(study, "arima", "baseline")

# %% [markdown]
# Read the two claims together. A rival that is not told the daily shape is easy to beat, so the
# first says little about clouds. The second asks whether they add anything to the mean of
# earlier days, from which they were made. [Findings](findings.ipynb) weighs the evidence.
#
# ## How much do our guesses matter?
#
# Each row changes one reconstructed step and reruns the fair test. We chose the headline reading
# on the real cities' early days, which are never tested.

# %% tags=["hide-input"]
page.readings(
    study, "The per cent of each rival's MAE that is saved, under each reading."
)

# %% [markdown]
# | in the paper | here |
# |---|---|
# | Figure 1, workdays and weekends | A look at the data |
# | Figures 2 and 3, a rule and how it fires | Step 3 |
# | Figure 4, bells and nine concepts | Steps 1 and 2 |
# | Figure 5, the two forecasts | Step 5 |
# | Table 1, their errors | The fair test |
#
# ## Exercises
#
# **1.** Draw 12 drops from the invented cloud (1000, 100, 15) with `forward`, 500 times over. In
# what share of the samples does equation (2) give $He = 0$?

# %% tags=["solution"]
samples = forward(about_1000, 12 * 500, seed)[0].reshape(500, 12)
page.say(
    f"In {np.mean(backward(samples).he == 0):.0%} of them, though the true He is "
    "15. Twelve values are too few to measure the uncertainty of a width."
)

# %% [markdown]
# **2.** Promote `bells` to 3, 6, 9 and 15 concepts. For each, what is the mean absolute gap
# between the rules of step 3 and `mean_day`?

# %% tags=["solution"]
gaps = {}
for wanted in (3, 6, 9, 15):
    number = min(wanted, len(heights))
    other = Clock.read(promote(bells, heights, number)[0], line.per_day, noise)
    gaps[number] = np.abs(
        fire(*flow_cloud(mean_day, other), other) - mean_day
    ).mean()
page.say(
    "The gap in passengers is "
    + "; ".join(f"{gap:,.1f} with {n} concepts" for n, gap in gaps.items())
    + f". The limit is {len(heights)} concepts, one for each bell. At best the "
    "gap is zero, and the rules return the mean day itself."
)

# %% [markdown]
# **3.** Forecast the rest of `today` with `mean_day` alone, and with `mean_day` times the ratio
# of today's flow before 09:00 to its own. Compare their MAE with the cloud model's.

# %% tags=["solution"]
ratio = np.nansum(today[:nine]) / max(mean_day[:nine].sum(), 1)
tried = {
    "cloud model": forecast,
    "mean day": mean_day[nine:],
    "scaled mean day": ratio * mean_day[nine:],
}
mae = {name: np.nanmean(np.abs(today[nine:] - f)) for name, f in tried.items()}
page.say(
    "The MAE is "
    + "; ".join(f"{error:,.1f} for the {name}" for name, error in mae.items())
    + f". The {min(mae, key=mae.get)} wins on this day. "
    "One day is an anecdote, which is why the verdicts use them all."
)

# %% [markdown]
# **Project.** The paper ends by proposing rules with a second condition, such as the weather.
# Give each weekday its own flow clouds, keeping the time concepts. [Bring it as your own
# model](your-model.ipynb), and find out how many weeks of history it needs before it beats the
# model here.
