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
#     cost: 6
#     needs: {repeated_holiday_days: 2, days: 2, slots: 8}
#     ranges:
#       horizon: [1, 48]
#       order: [0, 5]
#     paper: Holiday flow
#     headline: [correction, baseline]
#     figures: {stations: 93, arch_stations: 75}
#     claims:
#     - id: repeats
#       claim: A holiday's profile repeats from year to year
#       printed: shown in a figure
#       measure: MAE saved by last year's shape, against the week before's
#     - id: correction
#       claim: The holiday correction beats its baseline
#       printed: MAPE 35.26% to 18.64%
#       measure: MAPE points saved
#     - id: arch
#       claim: Most stations show ARCH effects
#       printed: 75 of 93
#       measure: share of stations less 50, points
#     - id: busy
#       claim: Busier stations have lower percentage errors
#       printed: worst are the quietest, at 63.90% and 102.39%
#       measure: MAPE of the quieter half less the busier half's
#     - id: baseline
#       claim: The corrected forecast beats the last value (our question)
#       printed: not tested
#       measure: MAE saved
# ---

# %% [markdown]
# # Holiday flow
#
# A holiday comes once a year and looks like no other day, so there is almost nothing to train on.
# [Liu, Ge, Li and Yin](../book/references.md) scale last year's holiday to this year's level, and
# then forecast that baseline's error as the holiday unfolds. On the Suzhou metro at Mid-Autumn
# they report that the correction cuts MAPE from 35.26% to 18.64%.
#
# You will build the baseline, correct it with ARIMA, and give it an interval with GARCH. Then you
# will ask what the two figures compare: one forecast is made days ahead, and the other apparently
# one slot ahead.

# %% tags=["parameters"]
source = "suzhou-sim"
station = ""  # the station to picture; by default the busiest
holiday = ""  # part of the holiday's name; by default the longest one that repeats
order = [1, 1, 1]  # (p, d, q) of the error's ARIMA
horizon = 8  # slots ahead

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import percentage_error, score
from railnb.evaluation.significance import (
    FEW_DAYS,
    advantage,
    bootstrap,
    contrast,
    totals,
)
from railnb.gaps import mask_like, mean_of
from railnb.models.base import require
from railnb.models.holiday import HolidayModel, scaling
from railnb.models.holiday.correction import ARCH_LEVEL, Correction
from railnb.models.holiday.pairs import holiday_pairs
from railnb.models.sarima import unit_root_p
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("holiday", source)

# %% [markdown]
# ## Step 0: do holidays repeat?
#
# A holiday here is the whole run of days off around a public holiday. The calendar pairs it with
# the run of the same name a year before, first day with first day. If this year's is longer, the
# old last day is used again.
#
# In the code, `old` and `new` are the two holidays, and `old_week` and `new_week` the weeks before
# them, each as an array [station, day, slot].

# %% tags=["hide-input"]
counts = page.city.counts.entries()
city = page.city.with_counts(counts)
pairs = [p for p in holiday_pairs(counts) if len(p.new) > 1]
named = [p for p in pairs if holiday.casefold() in p.name.casefold()]
if not named:
    raise railnb.InputError(
        f"No repeated holiday is called '{holiday}': {[p.name for p in pairs]}"
    )
pair = max(named, key=lambda p: len(p.new))
old, old_week, new, new_week = (
    counts.values[:, days]
    for days in (pair.old, pair.old_week, pair.new, pair.new_week)
)

# %% tags=["hide-input"]
during = counts.on(pair.new)
used = counts.on(np.r_[pair.old_week, pair.old, pair.new_week, pair.new])
row = counts.labels.index(label := used.pick(station).labels[0])
page.table(
    "days",
    pd.DataFrame(
        {"this year": during.days, "a year before": counts.days[pair.old]}
    ),
    f"{pair.name}: the days that are paired.",
)
axes = plots.days(during, {"this year": new[row], "a year before": old[row]})
page.figure(
    axes,
    f"The two holidays at {label}. The method needs the shapes to be alike, not the levels.",
)

# %% [markdown]
# ## Step 1: the variation coefficient
#
# How unusual was last year's holiday? For holiday day $d$ and slot $k$, divide its count
# $y'_{d,k}$ by $m'_k$, the slot's mean over the seven days before that holiday:
#
# $$
# c_{d,k} = y'_{d,k} \,/\, m'_k. \tag{1}
# $$
#
# One coefficient per slot is our reconstruction. Where $m'_k$ is under one passenger the ratio
# would explode, and we use the whole day's ratio.

# %%
coefficient = scaling.coefficients(old, old_week)

# %% tags=["hide-input"]
axes = plots.days(
    during, {"coefficient": coefficient[row]}, "Holiday flow / usual flow"
)
axes.axhline(1, color=plots.GREY)
page.figure(
    axes,
    f"Coefficients at {label}. Above the line, the holiday was busier than the week before.",
)

# %% [markdown]
# ## Step 2: the baseline
#
# Multiply by $m_k$, the same mean for this year. That carries over a year's growth.
#
# $$
# b_{d,k} = c_{d,k}\, m_k \tag{2}
# $$

# %%
baseline = scaling.baseline(coefficient, new_week)

# %% tags=["hide-input"]
page.figure(
    plots.days(during, {"actual": new[row], "baseline": baseline[row]}),
    f"The baseline at {label}, known before the holiday begins. It inherits all "
    "of last year's noise.",
)

# %% [markdown]
# ## Step 3: model the baseline's error
#
# If the baseline is too low now, it will probably be too low in the next slot. So the paper
# treats the error $e_t = y_t - b_t$ as a series of its own. It trains on the first two days and
# tests on the third.

# %%
test_day = min(2, len(pair.new) - 1)
errors, split = (new - baseline).reshape(len(new), -1), test_day * counts.per_day
change = np.diff(errors[row, :split])
p_value = unit_root_p(change)

# %% tags=["hide-input"]
page.say(
    f"The ADF test on the error's first difference gives p = {p_value:.3f}, so at "
    "the paper's level of 0.01 it "
    f"{'is' if p_value < 0.01 else 'cannot be called'} stationary."
)
page.figure(
    plots.correlogram(change, 16),
    "The differenced error. One negative bar at lag 1 is the mark of an MA(1) term.",
)

# %% [markdown]
# The paper settles on ARIMA(1,1,1) for all stations. With $\Delta e_t = e_t - e_{t-1}$ and
# surprises $a_t$:
#
# $$
# \Delta e_t = \phi\, \Delta e_{t-1} + a_t + \theta\, a_{t-1}. \tag{3}
# $$

# %%
correction = Correction.fit(errors[row, :split], tuple(order))

# %% [markdown]
# `railnb.arima` does the fit. In statsmodels the same model is one call, and gives the same
# likelihood at our parameters when the series has no gaps.

# %%
from statsmodels.tsa.statespace.sarimax import SARIMAX

same_model = SARIMAX(
    errors[row, :split], order=tuple(order), simple_differencing=True
)
theirs = same_model.loglike(correction.mean.params)  # or same_model.fit()

# %% tags=["hide-input"]
estimates = ", ".join(f"{value:,.2f}" for value in correction.mean.params)
page.say(
    f"The parameters, with the variance last, are {estimates}. The log-likelihood "
    f"is {correction.mean.loglike:.3f} here and {theirs:.3f} in statsmodels."
)

# %% [markdown]
# ## Step 4: let the variance move
#
# Errors are larger at busy times, so large surprises come in clusters. This is called an **ARCH
# effect**. Engle's LM test looks for it by regressing $a_t^2$ on its own past. Where $p < 0.1$,
# the paper adds a **GARCH**(1,1) model of the variance $\sigma_t^2$:
#
# $$
# \sigma_t^2 = \omega + \alpha\, a_{t-1}^2 + \beta\, \sigma_{t-1}^2. \tag{4}
# $$
#
# We fit it only with 50 points or more, which hourly data reaches late or never.


# %%
def diagnose(error: np.ndarray) -> dict[str, object]:
    try:
        fit = Correction.fit(error, tuple(order))
        variance = "GARCH" if fit.garch and fit.garch.converged else "constant"
        tests = {"ADF p": unit_root_p(np.diff(error)), "ARCH p": fit.arch_p}
        return tests | {"variance": variance, "note": fit.note}
    except railnb.Unsupported as reason:
        return {"variance": "not fitted", "note": str(reason)}


stations = pd.DataFrame(
    [diagnose(error[:split]) for error in errors], index=counts.series.station
)
require("ARCH p" in stations, "No station has enough holiday slots for ARIMA.")
has_arch = stations["ARCH p"].dropna() < ARCH_LEVEL

# %% tags=["hide-input"]
axes = plots.axes("p-value of Engle's LM test", "Stations")
axes.hist(stations["ARCH p"].dropna(), np.linspace(0, 1, 11), edgecolor="white")
page.figure(
    axes, "Stations in the first bar have an ARCH effect by the paper's rule."
)
page.say(
    f"{has_arch.sum()} of {len(has_arch)} stations show the effect, and "
    f"{(stations.variance == 'GARCH').sum()} get a GARCH model. The paper finds "
    "75 of 93."
)

# %% [markdown]
# ## Step 5: forecast
#
# The forecast is the baseline plus the forecast of its error, and the interval is
# $\pm 1.645\,\sigma_t$ around it. The model `holiday` is steps 1 to 5 together. It refits each
# morning on the holiday's earlier days.


# %%
def run(model: object) -> object:
    return railnb.backtest(
        city, model, during.days[1], test_to=during.days[-1], horizon=horizon
    )


corrected = run(HolidayModel(order=tuple(order)))
mean, lower, upper = corrected.band(during.days)

# %% tags=["hide-input"]
axes = plots.day(
    counts,
    {
        "actual": new[row, test_day],
        "corrected": mean[row, test_day],
        "baseline": baseline[row, test_day],
    },
)
plots.band(axes, lower[row, test_day], upper[row, test_day])
page.figure(axes, f"{label} on {during.days[test_day].date()}, one slot ahead.")

# %% [markdown]
# ## The paper's protocol
#
# The paper scores each station by MAPE on the test day, and averages over stations.

# %%
stations["passengers"] = np.nansum(new[:, test_day], axis=1)
stations["baseline MAPE"] = mean_of(percentage_error(new, baseline)[:, test_day], 1)
stations["corrected MAPE"] = mean_of(
    percentage_error(new, mask_like(mean, baseline))[:, test_day], 1
)

# %% tags=["hide-input"]
page.say(
    f"Mean MAPE goes from {stations['baseline MAPE'].mean():.2f}% to "
    f"{stations['corrected MAPE'].mean():.2f}%. That leaves out "
    f"{(new[:, test_day] == 0).sum():,} slots with no passengers."
)
axes = plots.axes("Passengers on the test day (log scale)", "MAPE (%)")
for name in ("baseline", "corrected"):
    axes.plot(
        stations.passengers.where(stations.passengers > 0),
        stations[f"{name} MAPE"],
        ".",
        label=name,
    )
plots.log_x(axes)
axes.set_ylim(
    0, 1.5 * stations[["baseline MAPE", "corrected MAPE"]].quantile(0.95).max() + 1
)
page.figure(
    axes,
    "One dot a station; the most extreme are off the top. Counting noise alone "
    "makes percentage errors larger at quiet stations.",
)
page.table(
    "stations",
    stations,
    "Every station, with its tests and what was fitted.",
    rows=6,
)

# %% [markdown]
# ## Like for like
#
# The correction has seen the previous slot and the baseline has not. A fair rival has seen it
# too, and the simplest is the last value. We score all of them on the same cells, on every
# holiday day but the first, at each horizon.

# %%
rivals = {"corrected": corrected, "last value": run("last-value")}


def at(h: int) -> dict[str, np.ndarray]:
    return {"baseline": baseline} | {
        name: r.on(during.days, h) for name, r in rivals.items()
    }


by_horizon = {h: compare(new, at(h), "last value") for h in range(1, horizon + 1)}

# %% tags=["hide-input"]
page.table(
    "one-step",
    by_horizon[1],
    "One slot ahead. The gain is the MAE saved against the last value, with its 95% interval.",
)
mae = pd.DataFrame({h: table.MAE for h, table in by_horizon.items()}).T.rename_axis(
    "horizon"
)
page.figure(
    plots.lines(mae, f"Horizon (slots of {counts.slot} min)", "MAE (passengers)"),
    "The baseline needs no recent counts, so its line is flat. The other two "
    "lose ground with the horizon.",
)
page.table("by-horizon", mae, "MAE by horizon.")
shared = mask_like(new, *at(1).values())
loss = {name: np.abs(shared - f) for name, f in at(1).items()}
page.judge(
    "One slot ahead, the corrected forecast",
    "the last value",
    advantage(loss["corrected"], loss["last value"]),
)

# %% [markdown]
# GARCH changes only the interval, and the paper does not score its intervals. We do.

# %%
constant = run(HolidayModel(order=tuple(order), garch=False))
intervals = {
    name: score(shared, *r.band(during.days))
    for name, r in {"with GARCH": corrected, "constant variance": constant}.items()
}

# %% tags=["hide-input"]
table = (
    pd.DataFrame(intervals)
    .T[["MAE", "coverage", "interval_score"]]
    .rename_axis("variance")
)
page.table(
    "intervals",
    table,
    "90% intervals, one slot ahead. A lower interval score is better.",
)
page.table(
    "notes",
    corrected.notes,
    "Stations that could not be fitted as the paper says, and what was done instead.",
    rows=6,
)

# %% [markdown]
# ## Verdicts
#
# To test whether the profile repeats, we give away each day's true total and spread it over the
# slots in two ways: by last year's holiday, and by the week just gone.


# %% tags=["hide-input"]
def spread_by(shape: np.ndarray) -> np.ndarray:
    shape = mask_like(shape, new)
    total = np.nansum(mask_like(new, shape), axis=2, keepdims=True)
    return np.abs(
        new - total * shape / np.maximum(np.nansum(shape, axis=2, keepdims=True), 1)
    )


ape = {name: percentage_error(shared, f) for name, f in at(1).items()}
size = np.nansum(new_week, axis=(1, 2))
quiet = size < np.median(size)
arch_share = bootstrap(
    np.c_[has_arch, np.ones(len(has_arch))],
    lambda n: 100 * n[0] / n[1] - 50,
    f"{len(has_arch)} stations, {FEW_DAYS}",
)
page.verdicts(
    {
        "repeats": advantage(
            spread_by(old), spread_by(mean_of(new_week, 1)[:, None])
        ),
        "correction": advantage(ape["corrected"], ape["baseline"]),
        "arch": arch_share if len(has_arch) >= 5 else None,
        "busy": contrast(
            *totals(ape["corrected"][quiet] / 100),
            *totals(ape["corrected"][~quiet] / 100),
        )
        if quiet.any()
        else None,
        "baseline": advantage(loss["corrected"], loss["last value"]),
    }
)

# %% [markdown]
# ## Where we departed from the paper
#
# - **Two steps.** The `arch` package has no MA term in its mean, so we fit ARIMA first and GARCH
#   on its residuals. A joint fit could also move the mean a little.
# - **New and closed stations** have no ratio. They are forecast by the profile, and listed above.
# - **One coefficient a slot** is our reading. The other reading, one a day, keeps the shape of an
#   ordinary week:

# %%
readings = {
    "one a slot": baseline,
    "one a day": scaling.baseline(
        scaling.coefficients(old, old_week, by_slot=False), new_week
    ),
}

# %% tags=["hide-input"]
page.table(
    "reconstruction",
    compare(new, readings, "one a day"),
    "The baseline under each reading, over the whole holiday.",
)

# %% [markdown]
# ## Exercises
#
# **1.** The baseline carries last year's noise. Smooth the coefficients over three slots. Does it
# help?

# %% tags=["solution"]
padded = np.pad(coefficient, ((0, 0), (0, 0), (1, 1)), "edge")
smooth = scaling.baseline(
    (padded[..., :-2] + coefficient + padded[..., 2:]) / 3, new_week
)
page.judge(
    "The smoothed baseline",
    "the paper's",
    advantage(np.abs(new - smooth), np.abs(new - baseline)),
)

# %% [markdown]
# **2.** Drop the ARIMA model and just carry the last error forward: $f_t = b_t + e_{t-1}$. How
# does that compare?

# %% tags=["solution"]
carried = baseline + np.pad(errors[:, :-1], ((0, 0), (1, 0))).reshape(new.shape)
page.judge(
    "The ARIMA correction",
    "the carried error",
    advantage(loss["corrected"], np.abs(shared - np.maximum(carried, 0))),
)

# %% [markdown]
# **3.** By the second morning you have a better guide than last year: yesterday. Use it as the
# forecast, and compare it with the baseline.

# %% tags=["solution"]
yesterday = np.abs(new[:, 1:] - new[:, :-1])
page.judge(
    "Yesterday", "the baseline", advantage(yesterday, np.abs(new - baseline)[:, 1:])
)
