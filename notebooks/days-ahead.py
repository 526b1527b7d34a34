# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: In practice
#     position: 2
#     cities: [two-years-sim]
#     cost: 6
#     needs: {days: 28}
#     paper: Days ahead
#     claims:
#     - id: baseline
#       claim: A week ahead, pooled beats the profile (our claim)
#       printed: our own model
#       measure: '% of the profile''s MAE saved'
#     - id: last-week
#       claim: A week ahead, pooled beats last week (our claim)
#       printed: our own model
#       measure: '% of last week''s MAE saved'
#     - id: holiday
#       claim: On holidays, pooled beats the holiday paper's baseline (our claim)
#       printed: our own model
#       measure: '% of that baseline''s MAE saved'
# ---

# %% [markdown]
# # Days ahead
#
# The five papers look minutes ahead. A manager who writes next week's rosters needs days, and the
# last few counts say almost nothing about next Thursday. What does say something is the calendar:
# the weekday, the time of year, a holiday, a match at the stadium.
#
# This chapter builds the forecast that `pooled` makes beyond the first few hours. It has no
# fitted weights. Each part is an average of earlier days, and the craft lies in choosing *which*
# days. You will build it in six steps, give it intervals, and test it beside last week's counts
# and the [holiday paper's](holiday.ipynb) baseline.

# %% tags=["parameters"]
source = "two-years-sim"
station = ""  # the station to picture; by default the busiest
test_from = ""  # the first origin; by default a year before the data ends

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb.data.learnable import History
from railnb.evaluation.comparison import compare
from railnb.evaluation.studies import days_ahead as ours
from railnb.models import conformal
from railnb.models.pooled.crowds import Crowds, weighted_median
from railnb.models.pooled.day_totals import DayTotals, believed, usual_day
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.publish import outlook_figures, plots
from railnb.publish.page import Page

page = Page("days-ahead", source)
city, counts = page.city, page.city.counts
s, row = (
    counts.per_day,
    counts.labels.index(label := counts.pick(station).labels[0]),
)
# The lesson's week is the latest whole one with a holiday, if there is one.
starts = np.flatnonzero(counts.date_numbers[6:] - counts.date_numbers[:-6] == 6)
starts = starts[starts >= 21] if (starts >= 21).any() else [len(counts.days) - 7]
named = counts.calendar.named(counts.days)
today = max(starts, key=lambda d: (named[d + 2 : d + 4].any(), d))
days, week = np.arange(today, today + 7), counts.on(slice(today, today + 7))

# %% [markdown]
# ## A look at the data
#
# The lesson forecasts one week from its first morning, the *origin*. How many days a forecast
# looks ahead is its **lead day**: 1 for the first 24 hours, 2 for the next, and so on.
#
# First we clean the past. A day far below its weekday's usual total, as in a strike, says nothing
# about next week. Nor do the zeros from before a station opened. Such days are treated as
# missing.

# %%
history = History(city)
ahead = DaysAhead(city.with_counts(history.learnable(judged_days=today)))
totals = ahead.totals  # ln(1 + each day's total) is totals.y

# %% tags=["hide-input"]
origin, dates = counts.date_numbers[today], counts.date_numbers[days]
shown = np.arange(max(0, origin - 420), origin)
raw = np.full(len(totals.dates), np.nan)
raw[counts.date_numbers] = history.riders[row]
axes = plots.axes("Days before the origin", "Passengers a day")
for name, these in {
    "workday": totals.works,
    "day off": ~totals.works & ~totals.is_holiday,
    "holiday": totals.is_holiday,
}.items():
    if len(at := shown[these[shown] & np.isfinite(raw[shown])]):
        axes.plot(at - origin, raw[at], ".", markersize=4, label=name)
plots.short_numbers(axes.yaxis)
page.figure(
    axes,
    f"Daily totals at {label} before {week.days[0].date()}. Look for bands, one for "
    "each kind of day, and for dips that come back 365 days later.",
)
page.say(
    f"Of the {history.low[:, :today].size:,} days of a series before the origin, "
    f"{history.low[:, :today].sum():,} are left out as far below usual."
)

# %% [markdown]
# A holiday takes away a *share* of the riders, and growth adds a share. Shares multiply, and
# logarithms turn products into sums. So we forecast $y_d = \ln(1 + T_d)$, where $T_d$ is the
# total of day $d$, as a sum of four parts:
#
# $$
# \hat{y}_d = u_d + s_d + h_d + \ell_d. \tag{1}
# $$
#
# They are the usual day, the season, the holiday and the level. On this scale 0.05 is about 5%.
#
# ## Step 1: the usual day
#
# Next Thursday will be like recent Thursdays. Last Thursday alone is too noisy, and the mean of
# eight is spoilt by one freak. So we pull each of the last eight to within 0.05 of their median
# $m$, and average them with weights $w_i$ that halve every 2.5 weeks:
#
# $$
# u = m + \frac{\sum_i w_i \, \mathrm{clip}(y_i - m)}{\sum_i w_i}. \tag{2}
# $$
#
# **By hand.** Three Thursdays had $y$ of 7.00, 7.02 and, most recently, 7.50. The median is 7.02,
# so the clipped gaps are −0.02, 0 and 0.05. The weights are 0.44, 0.57 and 0.76, so
# $u = 7.02 + 0.029 / 1.77 = 7.037$. The plain mean is 7.17.

# %% tags=["hide-input"]
page.source(usual_day)

# %%
three_weeks = np.full(15, np.nan)
three_weeks[::7] = 7.00, 7.02, 7.50
assert round(usual_day(three_weeks)[-1], 3) == 7.037

# %% [markdown]
# A holiday starts from the usual Sunday, or from Friday where that is the day of rest.
#
# ## Step 2: the season
#
# Schools break up at the same time each year. To measure that, ask how far last year's days
# around this date stood from the half year around them. We take the median over a fortnight, for
# workdays and days off apart, so that one rainy day of last year does not return as a forecast.
#
# One year's departure $e$ may still be chance. So we believe it in proportion to the evidence,
# where $n$ counts the years that showed it and $\sigma$ is the size of chance:
#
# $$
# s = e \times \frac{n e^2}{n e^2 + \sigma^2}. \tag{3}
# $$
#
# This is called **shrinkage**. The season is also taken out of the past before step 1, or the
# quiet weeks of the summer would drag down the autumn.
#
# **By hand.** With $\sigma = 0.05$ and one year, a dip of −0.20 is kept as
# $-0.20 \times 0.04 / 0.0425 = -0.188$. A dip of −0.02 shrinks to −0.003.

# %% tags=["hide-input"]
page.source(believed, DayTotals.season.func)

# %%
assert believed(np.array([-0.2, -0.02]), 1, 0.05).round(3).tolist() == [
    -0.188,
    -0.003,
]

# %% [markdown]
# ## Step 3: the holiday, and the level
#
# Easter moves, so holidays are matched by name and not by date. The part $h_d$ is how the same
# day of the same holiday stood out in earlier years, beyond the season. That covers the four days
# on each side too, such as Christmas Eve. A holiday that the data has never seen gets the mean of
# those it has seen.
#
# The level $\ell_d$ is what is left: the last days ran above or below their usual, and some of
# that will last. We carry over 80% of the recent gap, and halve it with each week of lead. A gap
# that is large and has lasted for over a week, as when a new line opens, is carried over whole.

# %% tags=["hide-input"]
page.source(DayTotals.parts)

# %%
parts = totals.parts(np.full(7, origin), dates)
forecast_totals = np.expm1(sum(parts.values()))

# %% tags=["hide-input"]
table = pd.DataFrame({"usual": np.expm1(parts["usual"][row]).round()}, week.days)
for name in ("season", "holiday", "level"):
    table[f"{name} (%)"] = 100 * np.expm1(parts[name][row])
table["forecast"], table["actual"] = forecast_totals[row].round(), raw[dates]
table["note"] = counts.calendar.titles(week.days)
page.table(
    "parts",
    table.rename_axis("day"),
    f"The week at {label}. Read across a row: the usual total, moved by each "
    "percentage in turn, gives the forecast. Events come later.",
    decimals=1,
)
if not parts["season"].any():
    page.say("The data does not reach back a year from here, so the season is 0.")

# %% [markdown]
# ## Step 4: from a day to its slots
#
# The total is spread over the day by each slot's share. Shares are averaged over recent days of
# the same type, since many days have little noise. They are then bent smoothly towards those of
# the same weekday, which knows that Friday evenings run late. For a holiday, earlier holidays
# count most. A count far above those of the last three such weekdays is cut down first, or one
# concert would be forecast again a week later.
#
# With a share $a_k$ for slot $k$ and an event's crowd $c$, the forecast is
#
# $$
# f_{d,k} = (e^{\hat{y}_d} - 1) \, a_{d,k} + c_{d,k}. \tag{4}
# $$
#
# **By hand.** A total of 2,000, a share of 0.12 and no event give 240 passengers.

# %% tags=["hide-input"]
page.source(DaysAhead.shares)

# %%
mean = ahead.forecast(np.array([today * s]), 7 * s)[0].reshape(week.values.shape)

# %% tags=["hide-input"]
curves = {"actual": week.values[row], "forecast": mean[row]}
if today >= 7:
    curves["seven days of data earlier"] = counts.values[row, days - 7]
page.figure(
    plots.days(week, curves),
    f"The same week at {label}, all forecast from its first morning. The earlier "
    "week does well only where the two weeks have the same kinds of day.",
)

# %% [markdown]
# ## Step 5: events
#
# An **event** is something that the analyst knows will happen at a station: a match, a concert, a
# parade. Its crowd does not scale with the day, so it is added in passengers.
#
# For each earlier event at the station we take the counts, less what those slots hold on days
# with no event. We stretch that curve so that its start and end fall on the new event's. The
# forecast is the slot-by-slot *weighted median* of these curves: the value that has half of the
# weight below it. Events of the same kind, weekday and hour weigh most. The crowds are also taken
# out of the past, so that steps 1 to 4 never see them.
#
# **By hand.** Three matches brought 900, 1,000 and 3,000 riders in their last hour, with weights
# 1, 3 and 1. Half of the weight is reached at 1,000. The mean would be 1,380, for the sake of one
# cup final.

# %% tags=["hide-input"]
page.source(weighted_median, Crowds.likeness)

# %%
crowds = np.array([[900.0], [1000], [3000]])
assert weighted_median(crowds, np.array([1, 3, 1])).item() == 1000

# %% tags=["hide-input"]
events = ahead.crowds.events
if len(events) < 2 or counts.daily:
    page.say("There is no event with slots to picture. The city file lists events.")
else:
    own = events[events.row == events.row.mode()[0]]
    event = own[own["first"] >= s].iloc[-1]
    day = min(counts.times.searchsorted(event.end, "left") - 1, event.stop) // s
    made = ahead.forecast(np.array([day * s]), s)[0][event.row, 0]
    crowd = ahead.crowds.expected(day * s, day * s, day * s + s)[event.row]
    curves = {"actual": counts.values[event.row, day], "forecast": made}
    page.figure(
        plots.day(counts, curves | {"without the event": (made - crowd).clip(0)}),
        f"{counts.labels[event.row]} on {counts.days[day].date()}, with an event "
        f"({event.kind}) from {event.start:%H:%M} to {event.end:%H:%M}. The gap "
        "between the two forecasts is the crowd that earlier events led us to expect.",
    )

# %% [markdown]
# ## Step 6: intervals, and totals
#
# Since nothing is fitted, we can make the same forecast from a year of earlier mornings and keep
# the errors. [Conformal prediction](pooled.ipynb) turns them into an interval: with $n$ past
# errors, a new one is smaller than the $\lceil 0.9(n + 1) \rceil$-th smallest nine times in ten.
# Holidays and events are harder, so they have their own errors to go by. One of a kind that the
# data has not seen gets a wider interval still.
#
# A day's total, or a line's, is the sum of its slots' forecasts. Its interval is *not* the sum of
# their intervals. That would assume that every slot errs the same way at once, when in truth the
# errors partly cancel. So each total's interval comes from that total's own past errors.
#
# **By hand.** Of 19 past errors 1, 2, …, 19, the margin is the $0.9 \times 20 = 18$th. A hundred
# independent slots with margins of 10 have a total with a margin of $10\sqrt{100} = 100$, not
# 1,000.

# %%
assert conformal.upper_quantile(np.arange(1.0, 20)) == 18

outlook = railnb.outlook(city.with_counts(counts.on(slice(0, today))))

# %% tags=["hide-input"]
page.figure(
    outlook_figures.coming_days(outlook.days),
    "The whole network in that week, as the forecast command draws it. "
    "A bar is the forecast, the upright line its interval, and the mark across it "
    "a usual day.",
)
slots = outlook.forecast[outlook.forecast.direction == outlook.side]
own, added = ((each.upper - each.lower).sum() for each in (outlook.days, slots))
page.say(
    f"The network's intervals are {own / outlook.days.forecast.sum():.0%} of its "
    f"forecast wide. Adding up those of its slots would give "
    f"{added / outlook.days.forecast.sum():.0%}."
)

# %% [markdown]
# For the first hour ahead, `pooled` uses [the latest counts](pooled.ipynb) instead. Over the next
# six it hands over to this forecast in a straight line, so that there is no jump.
#
# ## The test
#
# Each week we forecast seven days from the first morning, using only what came before. That is
# `railnb backtest --every 7d --horizon 7d`. Unlike the papers' tests, this one keeps the holidays
# in.

# %%
runs = ours.weekly_backtests(city, test_from)
holidays = ours.on_holidays(city)
study = ours.study(city, runs, holidays)

# %% tags=["hide-input"]
page.table(
    "ahead",
    ours.scores(runs),
    "WMAPE (%) and the coverage of the 90% intervals, over "
    f"{study.design}. Event is the hours around one, at its station.",
    decimals=1,
)
by_lead = pd.DataFrame(
    {name: run.scores("lead day").WMAPE for name, run in runs.items()}
)
page.figure(
    plots.lines(by_lead, "Lead day", "WMAPE (%)"),
    "Every origin is on the same weekday, so each lead day is one weekday too. A "
    "peak marks a weekday that is hard, or that often holds a holiday.",
)

# %% [markdown]
# ### Beside the holiday paper
#
# The [holiday paper](holiday.ipynb) scales last year's holiday by the ratio of the weeks before
# the two. That baseline needs no recent count, so it too is a forecast days ahead. We give both
# methods everything up to the holiday's first morning. The paper's has one year and one week to
# go by. Ours has the same idea in step 3, but averages more days and shrinks what may be chance.

# %% tags=["hide-input"]
if np.isfinite(holidays["pooled"]).any():
    page.table(
        "holidays",
        compare(counts.values, holidays, "the paper's"),
        "Every holiday that the data holds in two years running. Saved is the per "
        "cent of the paper's baseline's MAE, with its 95% interval.",
    )
else:
    page.say("This city's data does not hold the same holiday twice.")
page.verdicts(study, "ahead")

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
page.findings(study, "baseline", "last-week", "holiday")

# %% [markdown]
# ## Limits
#
# - Its few settings are the same for every city. We chose them on Medellín up to 2023, New York
#   up to June 2024, two national daily series, and parts of the other five cities. Only
#   Medellín's test weeks here are all new to it. [Performance](../book/performance.md) compares
#   it with other tools.
# - It knows no weather, and no event that you do not list. It does not know how large a crowd
#   will be, only how large such crowds were.
# - A holiday that comes for the first time is little better than a Sunday.
# - With a few weeks of history, the intervals of totals rest on few days and cover less surely.
#
# ## Exercises
#
# **1.** By hand: last year's dip was −0.10, and $\sigma = 0.05$. How much of it is believed after
# one year, and how much if three years showed it?

# %% tags=["solution"]
once, thrice = believed(np.array([-0.1, -0.1]), np.array([1, 3]), 0.05)
page.say(
    f"After one year {once:.3f}, which is four fifths of it. After three, "
    f"{thrice:.3f}. Evidence that repeats is believed more."
)

# %% [markdown]
# **2.** What is each part of equation (1) worth? From every morning after the first three weeks,
# forecast the total six days later. Add the parts one at a time, and find the WMAPE.

# %% tags=["solution"]
origins = np.arange(21, len(totals.dates) - 6)
so_far, actual, errors = 0, totals.totals[:, origins + 6], {}
for name, part in totals.parts(origins, origins + 6).items():
    so_far = so_far + part
    miss = np.abs(np.expm1(so_far) - actual)
    errors[name] = 100 * np.nansum(miss) / np.nansum(actual[np.isfinite(miss)])
page.say(
    "The WMAPE is "
    + ", then ".join(f"{e:.2f}% with the {name}" for name, e in errors.items())
    + " part. A part that the data cannot feed changes nothing."
)

# %% [markdown]
# **3.** Add up the intervals of each station's slots in the test, day by day. How often does that
# hold the day's total, and how often does the total's own interval?

# %% tags=["solution"]
run = runs["pooled"]
frame = run.to_frame()
day = (frame.time - pd.Timedelta(minutes=counts.start)).dt.normalize()
keys = [day, frame.station, frame.direction]
summed = frame.groupby(keys, observed=True)[["actual", "lower", "upper"]].sum()
own = run.totals().query("level == 'station'")
covers = [
    each.actual.between(each.lower, each.upper).mean() for each in (summed, own)
]
page.say(
    f"The summed bounds hold it {covers[0]:.0%} of the time, and its own interval "
    f"{covers[1]:.0%}. The aim is 90%: covering more is paid for in width."
)

# %% [markdown]
# **4. A project.** Rain empties a bike share and may fill a metro. Get a year of daily rainfall
# for your city, and regress what equation (1) leaves unexplained on it. Then be fair: a week ago
# you had only the *forecast* of that rain. How much of the gain is left?
