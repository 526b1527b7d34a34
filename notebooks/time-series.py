# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: Foundations, position: 3, reads: nothing}
# ---

# %% [markdown]
# # Time series from scratch
#
# Four of the five papers use ARIMA, either as their method or as its rival, and they assume that
# you know it. This chapter builds it up from a mean and a variance. By the end you will be able
# to read a correlogram, write down an ARIMA model, and say how one is fitted, chosen and checked.
#
# All the data here is simulated, so we know the truth behind each picture.
#
# ## Residuals
#
# A **time series** is a list of values in time order, $y_1, y_2, \dots$ Ours is the hourly count
# at an invented station, which is open $s = 16$ hours a day, so a **slot** is an hour. Its
# riders follow the same daily shape, and on top of that come spells that are busier or quieter
# than usual.

# %%
import numpy as np
from numpy.typing import ArrayLike

rng = np.random.default_rng(4)
s, days = 16, 30
hour = np.arange(s)
shape = (
    200
    + 500 * np.exp(-((hour - 2) ** 2) / 2)
    + 400 * np.exp(-((hour - 12) ** 2) / 3)
)
surprise = rng.normal(0, 30, s * days)
spell = surprise.copy()
for t in range(1, len(spell)):
    spell[t] += 0.7 * spell[t - 1]
y = np.tile(shape, days) + spell

mean_day = y.reshape(days, s).mean(axis=0)
residual = y - np.tile(mean_day, days)

# %% tags=["hide-input"]
import pandas as pd
from railnb import arima
from railnb.models.sarima import unit_root_p
from railnb.publish import plots
from railnb.publish.page import Page
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.stattools import acf, pacf

page = Page("time-series")
page.simulated = True
shown = np.arange(4 * s)
top, bottom = plots.panels(
    ["The counts and the mean day", "The residuals"],
    "Hours of service",
    "Passengers",
)
plots.draw(top, shown, {"actual": y[shown], "mean day": np.tile(mean_day, 4)})
bottom.bar(shown, residual[shown], color=plots.COLOURS[1])
page.figure(top, "The first four days at the invented station.")

# %% [markdown]
# A **residual** is what a model leaves unexplained: the actual value less the model's. Here the
# model is the mean day. It explains the two rush hours, but look at the lower panel. The bars
# come in runs, several above zero and then several below. If this hour was busier than usual, the
# next probably will be too. That is something a forecaster can use.
#
# ## Autocorrelation
#
# To measure it, multiply each residual by the one $k$ slots earlier. The gap $k$ is called the
# **lag**. If the two tend to share a sign, the products are mostly positive. Dividing their sum
# by the sum of squares gives the **autocorrelation** $r_k$, which lies between −1 and 1. With
# $x_t$ for a series less its mean,
#
# $$
# r_k = \frac{\sum_t x_t\, x_{t-k}}{\sum_t x_t^2}. \tag{1}
# $$
#
# **By hand.** For $x = (2, 1, -1, -2)$ the products at lag 1 are $2$, $-1$ and $2$, and the
# squares add up to 10. So $r_1 = 3 / 10$.


# %%
def autocorrelation(values: np.ndarray, lag: int) -> float:
    x = values - np.mean(values)
    return np.sum(x[lag:] * x[:-lag]) / np.sum(x**2)


assert np.isclose(autocorrelation(np.array([2, 1, -1, -2]), 1), 0.3)
assert np.isclose(
    autocorrelation(residual, 3), acf(residual)[3]
)  # as in statsmodels

# %% tags=["hide-input"]
top, bottom = plots.panels(
    ["Pure chance", "Our residuals"], "Lag (slots)", "Correlation"
)
plots.correlogram(surprise, 10, top).set_ylim(-0.2, 0.8)
plots.correlogram(residual, 10, bottom).set_ylim(-0.2, 0.8)
page.figure(top, "Two correlograms.")
assert (
    0.6 < autocorrelation(residual, 1) < 0.8
    and 0.5 < autocorrelation(residual, 2) < 0.6
)
assert 1.96 / np.sqrt(len(y)) < pacf(residual, 2, "ldb")[2] < 0.15

# %% [markdown]
# The list $r_1, r_2, \dots$ is the **ACF**, for autocorrelation function, and its picture is a
# **correlogram**. The upper panel shows **white noise**: independent random values, with nothing
# to forecast. Its bars are small but not zero. With $n$ such values, 19 bars in 20 stay within
# $\pm 1.96 / \sqrt{n}$, which is the grey band. So one bar in twenty pokes out by chance, and
# means nothing.
#
# In the lower panel the first bar is near 0.7, and the second between 0.5 and 0.6. Does the
# count two hours ago tell us anything new, or does it only echo through the hour in between? The
# dots answer that. They are the **PACF**, or partial autocorrelation: what lag $k$ adds once the
# shorter lags are known. Only the first dot is large. The second just leaves the band, as chance
# sometimes has it, so one lag looks enough.
#
# ## Autoregression
#
# An **autoregressive** model forecasts a series from its own past. The simplest, **AR**(1), says
# that each value is a share $\phi$ (phi) of the last, plus a **surprise** $\varepsilon_t$
# (epsilon), which is white noise:
#
# $$
# x_t = \phi\, x_{t-1} + \varepsilon_t. \tag{2}
# $$
#
# The best guess at a surprise is zero, so the forecast of $x_t$ is $\phi\, x_{t-1}$. An AR($p$)
# model uses the last $p$ values, with weights $\phi_1, \dots, \phi_p$. The number $p$ is its
# **order**.
#
# **By hand.** With $\phi = 0.7$ and a last residual of 100, the next three forecasts are 70, 49
# and 34.3. The news fades, which is also why the bars above fall step by step. In a very long
# series they would be $0.7, 0.7^2, 0.7^3$ and so on.
#
# ## Moving averages
#
# Some news does not fade slowly, but matters once and is gone. Suppose that a late train moves 40
# riders from one slot into the next. The first slot is 40 too low, and the second 40 too high. A
# **moving-average** model, **MA**(1), describes this. Each value is its own surprise plus a share
# $\theta$ (theta) of the last one:
#
# $$
# x_t = \varepsilon_t + \theta\, \varepsilon_{t-1}. \tag{3}
# $$
#
# We cannot see surprises, but we can work them out, because each is the error of our last
# forecast. An **ARMA**($p$, $q$) model has $p$ terms of the first kind and $q$ of the second.
#
# **By hand.** Take $\phi = 0.5$ and $\theta = -0.4$, start from zero, and observe $x = (10, 3)$.
# The first forecast is 0, so the surprise is 10. The second is
# $0.5 \times 10 - 0.4 \times 10 = 1$, so the surprise is 2. The third is
# $0.5 \times 3 - 0.4 \times 2 = 0.7$.


# %%
def arma_forecasts(x: ArrayLike, phi: float, theta: float) -> np.ndarray:
    """The forecast of each value from those before it, and of one value more."""
    forecasts = [0.0]
    for value in x:
        last_surprise = value - forecasts[-1]
        forecasts.append(phi * value + theta * last_surprise)
    return np.array(forecasts)


assert np.allclose(arma_forecasts([10, 3], 0.5, -0.4), [0, 1, 0.7])

# %% tags=["hide-input"]
moving = surprise[1:] - 0.8 * surprise[:-1]
page.figure(
    plots.correlogram(moving, 10),
    "The correlogram of an MA(1) series with θ = −0.8.",
)
assert autocorrelation(moving, 1) < -0.4 and abs(autocorrelation(moving, 2)) < 0.1

# %% [markdown]
# This is the mirror image of the AR picture. Now the *bars* stop after lag 1, and the *dots* fade
# slowly. That is the rule of thumb by which the papers choose orders: a PACF that stops after lag
# $p$ suggests AR($p$), and an ACF that stops after lag $q$ suggests MA($q$).
#
# ## Differencing and seasonality
#
# ARMA models are for a **stationary** series: one whose mean and variance stay the same as time
# passes. Counts are not. Their mean rises and falls each day, and a pattern that repeats with a
# fixed period is called **seasonality**, even when the "season" is a day. Their level may also
# drift.
#
# **Differencing** removes both. A *first difference*, $y_t - y_{t-1}$, removes a level that
# drifts. A *seasonal difference*, $y_t - y_{t-s}$, compares each slot with the same slot
# yesterday, and so removes the daily shape.
#
# **By hand.** With two slots a day, the counts $(10, 50, 12, 53, 11, 55)$ have the seasonal
# differences $(2, 3, -1, 2)$.

# %%
first_difference = y[1:] - y[:-1]
seasonal_difference = y[s:] - y[:-s]

# %% tags=["hide-input"]
series = {
    "The counts": y,
    "First differences": first_difference,
    "Seasonal differences": seasonal_difference,
}
panels = plots.panels(list(series), "Lag (slots)", "Correlation", 1.3)
for panel, values in zip(panels, series.values(), strict=True):
    plots.correlogram(values, 2 * s + 2, panel)
page.figure(
    panels[0], "The correlogram before and after differencing. A day is 16 slots."
)
assert min(autocorrelation(y, s), autocorrelation(first_difference, s)) > 0.8
assert autocorrelation(seasonal_difference, s) < -0.35
assert autocorrelation(seasonal_difference, 1) > 0.6

# %% [markdown]
# The counts have tall bars at lags 16 and 32, one and two days back. First differences still
# have them. Seasonal differences do not. Their first few bars are the spells, which an AR term
# will take care of. But they also have *negative* bars, deepest at lag 16, which we made
# ourselves. If a slot is busy by chance today, then today's difference is too high and
# tomorrow's too low. That is the late train again, a day apart. An MA term at lag 16
# describes it.
#
# An **ARIMA**($p$, $d$, $q$) model takes $d$ first differences, and gives the result an ARMA($p$,
# $q$) model. To forecast a count, it forecasts the difference and adds the last count back. A
# seasonal ARIMA, or **SARIMA**($p$, $d$, $q$)($P$, $D$, $Q$), also takes $D$ seasonal
# differences. It adds $P$ autoregressive and $Q$ moving-average terms at the lags $s, 2s, \dots$,
# whose weights are written in capitals: $\Phi$ (Phi) and $\Theta$ (Theta).
#
# ## Backshift notation
#
# Such models are long to write out, so the papers use a shorthand. The **backshift** $B$ means
# "one slot earlier": $B y_t = y_{t-1}$, and $B^s y_t = y_{t-s}$. A first difference is then
# $(1 - B)\,y_t$, and equation (2) is $(1 - \phi B)\,x_t = \varepsilon_t$. Brackets multiply out
# as in school algebra. SARIMA(1,0,0)(0,1,1) is
#
# $$
# (1 - \phi B)(1 - B^s)\,y_t = (1 + \Theta B^s)\,\varepsilon_t. \tag{4}
# $$
#
# **By hand.** The left side multiplies out to $(1 - \phi B - B^s + \phi B^{s+1})\,y_t$. So the
# forecast is
#
# $$
# \begin{aligned}
# f_t = y_{t-s} &+ \phi\,(y_{t-1} - y_{t-s-1}) \\
# &+ \Theta\,\varepsilon_{t-s}.
# \end{aligned}
# $$
#
# In words: take yesterday's count, add part of the amount by which today is running ahead of
# yesterday, and take back part of yesterday's surprise, since $\Theta$ is negative.
#
# ## Likelihood
#
# How do we find $\phi$? Try a value, and work out the $n$ surprises that it implies. A good value
# makes them small. If surprises follow a bell curve, the normal distribution, with variance
# $\sigma^2$, we can say how probable those surprises are. That probability, seen as a score for
# $\phi$, is the **likelihood** $L$. With $\sigma^2$ set to the mean squared surprise, its
# logarithm is
#
# $$
# \ln L = -\frac{n}{2}\,\bigl(\ln(2\pi\sigma^2) + 1\bigr). \tag{5}
# $$
#
# To **fit** a model is to search for the weights with the highest likelihood.
#
# **By hand.** The surprises $(1, -1)$ have $\sigma^2 = 1$, so $\ln L = -(\ln 2\pi + 1) = -2.84$.


# %%
def log_likelihood(surprises: ArrayLike) -> float:
    variance = np.mean(np.square(surprises))
    return -len(surprises) / 2 * (np.log(2 * np.pi * variance) + 1)


tried = np.linspace(0, 0.99, 100)
scores = [
    log_likelihood(residual - arma_forecasts(residual, phi, 0)[:-1])
    for phi in tried
]
best = tried[np.argmax(scores)]

assert np.isclose(log_likelihood([1, -1]), -2.84, atol=0.005)
assert abs(best - arima.fit(residual, (1, 0, 0)).params[0]) < 0.01

# %% tags=["hide-input"]
axes = plots.axes("φ", "Log-likelihood")
axes.plot(tried, scores)
axes.axvline(best, color=plots.GREY)
page.figure(axes, "The likelihood of each value of φ, for our residuals.")
page.say(f"The peak is at φ = {best:.2f}. The simulation used 0.7.")

# %% [markdown]
# The package's `arima.fit` finds the same peak, as the last line of code checks. It climbs the
# hill instead of trying every value, and it treats the first few slots and any gaps exactly.
#
# ## Choosing a model: AIC
#
# More terms never lower the likelihood, because a model can always set them to zero. But needless
# terms fit the chance in the past, and spoil forecasts. That is **overfitting**. The **AIC**
# charges a fee for each of the $m$ fitted numbers, counting $\sigma^2$:
#
# $$
# \text{AIC} = -2 \ln L + 2m. \tag{6}
# $$
#
# Lower is better, and a gap of less than 2 is a tie. The **BIC**, which one paper calls SC,
# charges $\ln n$ for each number instead of 2, and so prefers smaller models.

# %%
fits = {
    (p, q): arima.fit(residual, (p, 0, q))
    for p, q in [(0, 0), (0, 1), (1, 0), (1, 1), (3, 0)]
}

# %% tags=["hide-input"]
table = pd.DataFrame(
    [
        (f"ARMA({p}, {q})", fit.loglike, fit.aic, fit.bic)
        for (p, q), fit in fits.items()
    ],
    columns=["model", "ln L", "AIC", "BIC"],
)
page.table("orders", table, "Five models of our residuals.")
assert table.BIC.idxmin() == 2 and table.AIC.idxmin() == 3

# %% [markdown]
# The first AR term raises the likelihood a great deal, and further terms hardly at all. BIC picks
# the true model, ARMA(1, 0). AIC picks ARMA(1, 1), whose extra term is needless. Its fee is low,
# and about one needless term in six gets past it by luck.
#
# ## Checking a model: p-values
#
# If a model has caught everything, its surprises are white noise. They will never look exactly
# like it, so we need to know how odd is too odd. A **p-value** answers this: *if* there were
# nothing there, how often would chance alone give a result as extreme as ours? A small one, by
# custom below 0.05, is evidence that something is there. A large one does not prove the opposite:
# we may only have too little data.
#
# The **Ljung-Box test** adds up the first $K$ squared autocorrelations of $n$ residuals:
#
# $$
# Q = n\,(n + 2) \sum_{k=1}^{K} \frac{r_k^2}{n - k}. \tag{7}
# $$
#
# We can find its p-value by brute force. Make white noise many times, and count how often its $Q$
# is as large as ours.


# %%
def ljung_box(x: np.ndarray, lags: int = 10) -> float:
    n = len(x)
    return (
        n
        * (n + 2)
        * sum(autocorrelation(x, k) ** 2 / (n - k) for k in range(1, lags + 1))
    )


by_chance = np.array([ljung_box(rng.normal(size=len(y))) for _ in range(1000)])
before, after = ljung_box(residual), ljung_box(fits[1, 0].residuals)
p_value = np.mean(by_chance >= after)

assert (
    abs(p_value - acorr_ljungbox(fits[1, 0].residuals, [10]).lb_pvalue.item())
    < 0.05
)

# %% tags=["hide-input"]
axes = plots.axes("Q", "Runs of white noise")
axes.hist(by_chance, 30, color="#bbbbbb", label="by chance")
axes.axvline(after, color=plots.COLOURS[1], label="after AR(1)")
page.figure(
    axes,
    "The p-value is the share of the grey area that lies to the right of the line.",
)
page.say(
    f"Before the model, Q is {before:,.0f}, far off this chart. After it, Q is "
    f"{after:.1f}, and the p-value is {p_value:.2f}."
)
assert before > by_chance.max() and p_value > 0.05

# %% [markdown]
# So the residuals of the mean day held a pattern, and after AR(1) no sign of one is left. In
# practice a formula replaces the simulation, and allows for the weights that were fitted.
#
# The papers use one more test. A series has a **unit root** if $\phi = 1$: surprises then pile up
# for ever, and it wanders with no mean to return to. The **ADF test** starts by supposing a unit
# root. A small p-value rejects that, and says that no further difference is needed.
#
# ## Exercises
#
# **1.** With $\phi = 0.5$ and $\theta = -0.4$, the example above forecast 0.7. The value then
# turns out to be 4.7. What is the next forecast?

# %% tags=["solution"]
page.say(
    "The surprise is 4, so the next forecast is 0.5 × 4.7 − 0.4 × 4 = "
    f"{arma_forecasts([10, 3, 4.7], 0.5, -0.4)[-1]:.2f}."
)

# %% [markdown]
# **2.** `np.cumsum(surprise)` has a unit root. Run the ADF test, `unit_root_p` in
# `railnb.models.sarima`, on it and on its first difference. What are the two p-values?

# %% tags=["solution"]
walk = np.cumsum(surprise)
wandering, steady = unit_root_p(walk), unit_root_p(np.diff(walk))
assert steady < 0.001 and wandering > 0.05
page.say(
    f"They are {wandering:.2f} and less than 0.001. The test cannot reject a unit "
    "root at first, and does after one difference."
)

# %% [markdown]
# **3.** Fit equation (4) to the counts with `arima.fit(y, (1, 0, 0), (0, 1, 1, s))`. What are
# $\phi$ and $\Theta$, and why is $\Theta$ so near −1?

# %% tags=["solution"]
phi, big_theta, _ = arima.fit(y, (1, 0, 0), (0, 1, 1, s)).params
assert big_theta < -0.85
page.say(
    f"They are {phi:.2f} and {big_theta:.2f}. Our daily shape never changes, so "
    "yesterday's surprise says nothing about today, and the model takes all of "
    "it back. It has in effect rebuilt the mean day."
)

# %% [markdown]
# **4.** Take first differences of the white noise `surprise`, which needed none. What is $r_1$?

# %% tags=["solution"]
page.say(
    f"It is {autocorrelation(np.diff(surprise), 1):.2f}, and in theory -0.5. The "
    "difference is an MA(1) series with θ = -1. "
    "A first bar near -0.5 warns that a series was differenced once too often."
)
