# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     cities:
#     - nanjing-sim
#     cost: 5
#     needs:
#       days: 8
#       slots: 8
#     once: true
#     part: In practice
#     position: 1
#     ranges:
#       horizon:
#       - 1
#       - 48
# ---

# %% [markdown]
# # One model for the whole network
#
# The papers fit one model to each station, so no station learns from another. `pooled` is our own
# forecaster. It starts from the profile, and learns from all stations at once how today's
# departures from the profile carry on.
#
# You will build it in five steps, see what each step is worth, and check that its intervals mean
# what they say.

# %% tags=["parameters"]
source = "nanjing-sim"
station = ""  # the station to picture; by default the busiest
test_from = ""  # the first day of the test week
horizon = 4  # slots ahead, less than a day
seed = 0  # for random draws and samples

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
import railnb
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import score
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import saving
from railnb.gaps import mask_like
from railnb.models.base import require
from railnb.models.pooled import Pooled, network, streaks
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("pooled", source)
test = Protocol.of(page.city.counts, test_from).week
require(test[0] >= 3, "It needs 3 days before the test week.")
city = page.city.with_counts(page.city.counts.on(slice(0, test[-1] + 1)))
horizon = min(horizon, city.counts.per_day - 1)

# %% [markdown]
# ## Step 1: start from the profile
#
# The profile $p_t$ is a weighted mean of the same slot on earlier days of the same type. This
# model's own gives less extra weight to the same weekday, which gets a guess of its own in step 3.
# It also leaves out a lone count of over twice the slot's recent highest, such as a late upload.

# %%
model = Pooled(seed=seed)
signals = model.prepare(DaysAhead(city), test[0])
counts, s = signals.counts, signals.counts.per_day
week = counts.on(slice(signals.train_days, None))
origins = np.arange(signals.train_days * s, counts.flat.shape[1])

# %% tags=["hide-input"]
row = counts.labels.index(label := counts.pick(station).labels[0])
shown = week.on(slice(0, 3))
steps = origins[: shown.flat.shape[1]]
page.figure(
    plots.days(
        shown, {"actual": shown.values[row], "profile": signals.profile[row, steps]}
    ),
    f"The first test days at {label}.",
)

# %% [markdown]
# ## Step 2: put every station on one scale
#
# A miss of 20 passengers is nothing at a hub and a lot at a halt. Counting noise grows like
# $\sqrt{p_t}$, and shared causes such as rain grow like $p_t$. So we divide each residual by a
# blend of the two:
#
# $$
# z_t = \frac{y_t - p_t}{\sqrt{1 + p_t + p_t^2 / 1000}}. \tag{1}
# $$
#
# Now all stations' residuals are of like size, and one model can learn from all of them. If $z_t$
# were pure noise we could stop here.

# %% tags=["hide-input"]
page.figure(
    plots.correlogram(
        signals.residual[row, : origins[0]].clip(-8, 8).astype(float), 16
    ),
    f"Scaled residuals at {label}, on the training days. They are cut at ±8, "
    "or one freak slot would drown the rest. Bars above the band are what is left to forecast.",
)

# %% [markdown]
# ## Step 3: collect guesses, and weigh them
#
# Each of these is a guess $g_j$ at the coming $z_t$:
#
# - the series' last four residuals and, if the data has finer slots, the last of those;
# - its ratio of actual to profile, smoothed over the last minutes, hours and day;
# - the same ratios for its other direction and for the whole network;
# - other profiles: the last similar day, the same weekday, a median, the neighbouring slots, and
#   this morning's forecast from [Days ahead](days-ahead.ipynb);
# - a regression on the busiest stations' recent residuals. A crowd that enters there now will
#   leave here soon;
# - **like days**. If today's residuals have matched those of some earlier day, the two may share
#   a timetable or the weather, and today may go on as that day did. The match is a regression on
#   the 20 nearest days, made once for the whole network and once for the series alone.
#
# Which guess deserves trust depends on the station and the hour. At a railway terminus a busy
# slot is one train, and says little about the next. In a suburb it means a busy morning. So a
# small [neural network](arma-rbf.ipynb) chooses the weights. It reads the guesses and their
# context, such as the horizon and the time of day, as a list $x$. Each series and each slot of the
# day also has an **embedding** $e$: a list of 64 numbers that is learnt like any other weight.
#
# $$
# h = \mathrm{ramp}(Wx + b + e_{\text{series}} + e_{\text{slot}}), \tag{2}
# $$
#
# $$
# \hat{z} = \sum_j (a_j + U_j h) \, g_j. \tag{3}
# $$
#
# The ramp keeps positive numbers, and takes negative ones nearly to 0. With $U = 0$ this is a
# plain weighted sum, with the same weights $a_j$ everywhere. Training starts there, and is pulled
# back there. So a small city, with few examples, keeps nearly that. Each training example also
# has 30% of $h$ set to zero. This is **dropout**: no forecast can come to rest on a few numbers
# that happen to fit the training days.
#
# Examples do not count alike. Busy slots, recent days and the very next slot count for more. A
# moment when every guess is huge, as after a breakdown, counts for less, so that a few such
# moments do not set the weights for ordinary days.
#
# **By hand.** Two guesses are 2 and −1, with $a = (0.5, 0.2)$. The plain sum is 0.8. If
# $Uh = (0.3, -0.2)$ at this station, the weights are 0.8 and 0, and $\hat{z} = 1.6$.
#
# On a training day the profile is built from the *other* training days, so that a day never helps
# to forecast itself.

# %% tags=["hide-input"]
page.source(network.forward)

# %%
fitted = model.fit(signals, horizon)

# %% [markdown]
# ## Step 4: watch for a streak
#
# The network knows only days like those that it trained on. If a large residual was mostly a
# passing thing there, it expects one to fade. On a day that really is twice as busy it then falls
# short again and again, and its own misses are the warning. A miss is $z_t - \hat{z}_t$, for the
# forecast made one slot before. If today's last four misses all have one sign, we call that a
# **streak**. With $m$ the smallest of them, the forecast $k$ slots ahead becomes
#
# $$
# \hat{z} + 0.7^{\,k-1} \, m \, \frac{m^2}{m^2 + 1}. \tag{4}
# $$
#
# Taking the smallest means that one crowded train moves nothing. Four tosses of a coin agree one
# time in eight, so the fraction shrinks a small $m$, which may be chance, nearly to 0.
#
# **By hand.** The misses are 4, 3, 5 and 6, so $m = 3$ and the next slot gains 2.7. Had the third
# been −1, it would gain nothing.

# %% tags=["hide-input"]
page.source(streaks.correction)

# %% [markdown]
# To see it work, we plant such a day: every count of the first test day is doubled.

# %%
times = np.where(counts.days == week.days[0], 2, 1)[:, None]
tail = None if counts.tail is None else times * counts.tail
doubled = replace(counts, values=times * counts.values, tail=tail)
planted = replace(signals, counts=doubled)
regressions = model.regressions(planted, horizon)
surprised = replace(fitted, signals=planted, regressions=regressions)
today = origins[:s]
alone = surprised.predicted(today, np.arange(1))[row, :, 0]
watchful = surprised.corrected(today, 1)[row, :, 0]

# %% tags=["hide-input"]
usual, scale = planted.profile[row, today], planted.scale[row, today]
curves = {
    "actual": doubled.flat[row, today],
    "profile": usual,
    "network alone": np.maximum(usual + scale * alone, 0),
    "with streaks": np.maximum(usual + scale * watchful, 0),
}
page.figure(
    plots.day(week, curves),
    f"One slot ahead at {label}, on a planted day of twice the counts. The two "
    "forecasts are the same until four misses have agreed. A network that has met "
    "busy days follows by itself, and leaves little to correct.",
)

# %% [markdown]
# On the week as it really was, this is what steps 2 to 4 gain over step 1.

# %%
weighed = fitted.forecast(origins, 1)[0].reshape(week.values.shape)

# %% tags=["hide-input"]
own = signals.profile[:, origins].reshape(weighed.shape)
table = compare(
    week.values,
    {"its own profile": own, "the whole model": weighed},
    "its own profile",
)
page.table(
    "stages",
    table,
    "One slot ahead on the test week. Saved is the per cent of the first row's "
    "MAE, with its 95% interval.",
)

# %% [markdown]
# ## Step 5: intervals from past errors
#
# **Conformal prediction** makes an interval without assuming any distribution. Try the model on
# recent days, and keep its errors. If the next error is like those, it is as likely to fall in
# one place among them as in another. So it is smaller than their 90% quantile $q$ nine times in
# ten.
#
# The errors have to be made alike first. Square roots even out counting noise, and $u_t$ is the
# size that errors have had at this series, hour, weekday and horizon:
#
# $$
# r_t = \frac{|\sqrt{y_t} - \sqrt{f_t}|}{u_t}. \tag{5}
# $$
#
# The interval holds every count whose $r_t$ would be at most $q$. Peaks, quiet slots, holidays
# and events each have their own $q$, and all are renewed each morning. Every model in railnb gets
# its interval this way.
#
# **By hand.** With $f_t = 100$, $u_t = 0.5$ and $q = 2$, the square root may lie from 9 to 11.
# The interval is 81 to 121.

# %%
band = model.predict(
    city, origins + (test[0] - signals.train_days) * s, horizon
).band
mean, lower, upper = (  # one slot ahead
    part[..., 0].reshape(week.values.shape) for part in band
)

# %% tags=["hide-input"]
axes = plots.day(week, {"actual": week.values[row, 0], "pooled": mean[row, 0]})
plots.band(axes, lower[row, 0], upper[row, 0])
page.figure(axes, f"One slot ahead at {label} on {week.days[0].date()}.")

# %% [markdown]
# An interval can be right on average and still too wide at night and too narrow in the rush. So
# we check it group by group.

# %%
actual = mask_like(week.values, mean)
size, flow = np.nansum(actual, axis=(1, 2)), np.nansum(actual, axis=(0, 1))
busy, peak = (
    (size >= np.median(size))[:, None, None],
    flow >= np.quantile(flow, 0.75),
)
groups = {
    "all": True,
    "busy series": busy,
    "quiet series": ~busy,
    "peak slots": peak,
    "off-peak slots": ~peak,
}
coverage = {
    name: score(np.where(inside, actual, np.nan), mean, lower, upper)
    for name, inside in groups.items()
}

# %% tags=["hide-input"]
table = pd.DataFrame(coverage.values(), index=pd.Index(coverage, name="cells of"))[
    ["coverage", "interval_score", "cells"]
]
page.table(
    "coverage",
    table.query("cells > 0"),
    "Coverage (%) of the 90% intervals. Peak slots are the busiest quarter of the day.",
)

# %% [markdown]
# ## Against the baselines

# %%
rivals = {
    name: railnb.backtest(city, name, week.days[0], horizon=horizon)
    for name in ("profile", "last-week", "last-value")
}


def at(h: int) -> dict[str, np.ndarray]:
    ours = np.full(week.flat.shape, np.nan)
    ours[:, h - 1 :] = band.mean[:, : len(origins) - h + 1, h - 1]
    return {"pooled": ours.reshape(actual.shape)} | {
        name: r.on(week.days, h) for name, r in rivals.items()
    }


# %% tags=["hide-input"]
tables = {h: compare(actual, at(h), "profile") for h in range(1, horizon + 1)}
page.table(
    "one-step",
    tables[1],
    "One slot ahead, all series. Saved is the per cent of the profile's MAE.",
)
mae = pd.DataFrame({h: table.MAE for h, table in tables.items()}).T.rename_axis(
    "horizon"
)
page.figure(
    plots.lines(
        mae.drop(columns="last-value"),
        f"Horizon (slots of {counts.slot} min)",
        "MAE (passengers)",
    ),
    "Each model's error by horizon; the last value's is in the table. Recent counts "
    "say less about later slots, so the lead on the profile tends to shrink.",
)
page.table("by-horizon", mae, "MAE by horizon.")
loss = {name: np.abs(actual - f) for name, f in at(1).items()}
page.judge(
    "In this week, pooled", "the profile", saving(loss["pooled"], loss["profile"])
)

# %% [markdown]
# That is one week. [Models side by side](compare.ipynb) tests every eligible one, and gives the
# verdict.

# %% [markdown]
# ## Limits
#
# - It has one set of defaults for every city, chosen on days before the benchmarks' tests. Some of
#   those days are in the audit, as [Findings](findings.ipynb) explains.
# - The network learns from 16 weeks at most, and serves only the first hours ahead. Further on,
#   and on daily totals, `pooled` is the forecast of [Days ahead](days-ahead.ipynb).
# - The network never trains on a strike or a typhoon, so it is not trusted in one. Once the flow
#   has fallen under 40% of the usual, for hours or in the whole network, a plain rule takes over:
#   the rest of the day keeps the level that it has reached.
# - Where counts are very small, most of the error is counting noise, and no model gains much on
#   the profile.
# - The [benchmarks](../book/performance.md) compare it with published models, and say which
#   inputs it has that they lack.
#
# ## Exercises
#
# **1.** If the true rate were known, counting noise alone would leave an MAE near
# $\sqrt{2 f_t / \pi}$. How close to that floor is the model?

# %% tags=["solution"]
floor = np.nanmean(mask_like(np.sqrt(2 * mean / np.pi), actual))
page.say(
    f"The floor is about {floor:.2f} passengers, and the model's MAE is "
    f"{np.nanmean(loss['pooled']):.2f}."
)

# %% [markdown]
# **2.** How far does the simplest blend get? Forecast $z_t$ as half of $z_{t-1}$.

# %% tags=["solution"]
simple = (
    signals.profile[:, origins]
    + signals.scale[:, origins] * 0.5 * signals.z[:, origins - 1]
)
simple_loss = np.abs(actual - np.maximum(simple, 0).reshape(actual.shape))
page.judge("The simple blend", "the profile", saving(simple_loss, loss["profile"]))
page.judge(
    "The full model", "the simple blend", saving(loss["pooled"], simple_loss)
)
page.say(
    "Half is a guess. Where the last residual is mostly counting noise it is too "
    "much, and the blend can lose to the profile. The network learns the weight."
)

# %% [markdown]
# **3.** Give every cell the same interval width, chosen with hindsight to cover 90% in all. How
# do peak and off-peak slots fare?

# %% tags=["solution"]
covered = mask_like(
    (loss["pooled"] <= np.nanquantile(loss["pooled"], 0.9)), loss["pooled"]
)
page.say(
    f"It covers {np.nanmean(covered[..., peak]):.0%} of peak cells and "
    f"{np.nanmean(covered[..., ~peak]):.0%} of the rest."
)
