# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Five papers
#     position: 5
#     cities: [nanjing-sim]
#     cost: 9
#     needs: {days_of_trips: 10}
#     ranges:
#       eps: [1, 240]
#       min_points: [1, 100]
#       max_trips: [1000, 20000000]
#     paper: Destination
#     headline: [direct, baseline]
#     figures:
#       right_of_riders:
#         Xinjiekou:
#           direct match: [64, 67, 96]
#           naive Bayes: [221, 282, 79]
#         Youfangqiao:
#           direct match: [405, 420, 97]
#           naive Bayes: [541, 646, 84]
#       draws_right: [3, 2, 4, 3]
#       draw_riders: 7
#       draw_percent: 50
#     claims:
#     - id: direct
#       claim: Direct match beats naive Bayes
#       printed: 96-97% against 79-84%
#       measure: accuracy gap, points
#     - id: draw
#       claim: Naive Bayes beats the draw
#       printed: 79-84% against about 50%
#       measure: accuracy gap, points
#     - id: peaks
#       claim: Destinations are easier in peaks than off-peak
#       printed: shown in a figure
#       measure: accuracy gap, points
#     - id: weekends
#       claim: Destinations are easier in peaks than on days off
#       printed: stated, no figure
#       measure: accuracy gap, points
#     - id: history
#       claim: More history helps
#       printed: stated, no figure
#       measure: accuracy gained on a week of history, points
#     - id: baseline
#       claim: Patterns beat the card's most frequent destination (our question)
#       printed: not tested
#       measure: accuracy gained, points
# ---

# %% [markdown]
# # Destination at tap-in
#
# A gate knows where a rider enters at once, and where they leave only half an hour later. An
# operator who could guess the exit would see crowds before they form. [Zhu, Si, Cui and
# Xue](../book/references.md) mine each card's habits with DBSCAN, and fall back on naive Bayes
# when no habit fits. At two Nanjing stations they report 81% and 88% of destinations right.
#
# You will cluster one rider, then all of them in one sort, and test the paper's three branches.
# Then you will meet `ranker`, our own model, which uses more of what is known at tap-in.

# %% tags=["parameters"]
source = "nanjing-sim"
test_from = ""  # the first of eight test days; by default the last eight
eps = 15  # how close in minutes the trips of a habit are
min_points = 4  # the trips that make a habit
max_trips = 400_000  # a larger city is cut to a fixed sample of its cards
seed = 0  # for random draws and samples

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
from railnb.evaluation.destinations import Predictions, day_start, predict_rows
from railnb.evaluation.significance import contrast
from railnb.models.base import require
from railnb.models.destination import patterns
from railnb.models.destination.history import (
    SECONDS_A_DAY,
    Journeys,
    Taps,
    day_of,
    minute_of,
)
from railnb.models.destination.interface import nightly
from railnb.models.destination.most_frequent import MostFrequent
from railnb.models.destination.ranker import Ranker
from railnb.publish import plots
from railnb.publish.page import Page
from sklearn.cluster import DBSCAN

page = Page("destination", source)
trips, calendar = page.city.trips, page.city.counts.calendar

# %% [markdown]
# ## The data
#
# We test on eight days and learn from up to four weeks before them. This page shows only totals:
# no card id, and no real rider's trips.

# %% tags=["hide-input"]
span = trips.query("SELECT min(time), max(time) FROM trips").iloc[0]
latest = max(
    day_start(span.iloc[1] - pd.Timedelta(hours=3), -7), day_start(span.iloc[0], 5)
)
start = day_start(test_from) if test_from else latest
begin, end = start - 28 * SECONDS_A_DAY, start + 8 * SECONDS_A_DAY
size = trips.query(
    "SELECT count(*) FROM trips WHERE epoch(time) BETWEEN $a AND $b", a=begin, b=end
)
share = min(1, max_trips / max(size.iloc[0, 0], 1))
journeys = Journeys.of(trips, begin, end, share)
rows = np.flatnonzero((journeys.time >= start) & (journeys.destination >= 0))
require(
    0 < len(rows) < len(journeys.time),
    "It needs trips both before and in the test days.",
)

# %% tags=["hide-input"]
page.say(
    f"{len(journeys.time):,} trips by {len(journeys.cards):,} cards ({share:.0%} "
    f"of all) among {len(journeys.stations)} stations. "
    f"The test has {len(rows):,} trips, from {pd.Timestamp(start, unit='s').date()}."
)
axes = plots.axes("Trips by the card (60 stands for 60 or more)", "Cards")
axes.hist(np.minimum(np.diff(journeys.first_row), 60), np.arange(0.5, 61))
page.figure(
    axes,
    "How much each card rides. A card with a handful of trips has no habit to find.",
)

# %% [markdown]
# ## Step 1: one rider's patterns
#
# Each trip becomes a point: its minute of the day, and a code for its origin and destination (its
# **OD pair**). **DBSCAN** calls a point a *core* if at least `min_points` points, itself
# included, lie within `eps` of it. Cores within `eps` of each other form a cluster, with the
# points around them. The rest is noise. OD codes are set further apart than `eps`, so that pairs
# never mix.
#
# Here is a simulated rider, who commutes and sometimes goes to the market.

# %%
rng = np.random.default_rng(seed)
minute = np.r_[
    rng.normal(485, 8, 18), rng.normal(1090, 25, 16), rng.uniform(600, 1250, 6)
]
minute, pair = minute.astype(int), np.repeat([0, 1, 2], [18, 16, 6])
labels = DBSCAN(eps=eps, min_samples=min_points).fit_predict(
    np.c_[minute, (eps + 5) * pair]
)

# %% tags=["hide-input"]
axes = plots.clock("OD pair")
axes.plot(
    minute[labels >= 0], pair[labels >= 0], "o", alpha=0.6, label="in a pattern"
)
axes.plot(
    minute[labels < 0], pair[labels < 0], "x", color=plots.GREY, label="noise"
)
axes.set_yticks([0, 1, 2], ["home to work", "work to home", "home to market"])
axes.margins(y=0.3)
page.figure(
    axes, "A simulated rider's month, clustered by scikit-learn.", simulated=False
)

# %% [markdown]
# A cluster is a **pattern**: an origin, a destination, the earliest and latest entry, and a count
# of trips.
#
# ## All cards at once
#
# A loop over a million cards would take many minutes. But within one card and OD pair the points
# lie on a line, where finding neighbours is just sorting. Give every card and pair its own
# stretch of one long line, sort once, and a few array operations label everything. Our days turn
# at 03:00, so that a habit around midnight is not cut in two.

# %%
_, earliest, last, sizes = patterns.clusters(pair, minute, eps, min_points)
mined = patterns.mine(Journeys.of(trips, begin, start, share), eps, min_points)

# %% tags=["hide-input"]
page.say(
    "For the simulated rider, the sort finds clusters of "
    f"{sorted(sizes.tolist())} trips and scikit-learn finds "
    f"{sorted(np.bincount(labels[labels >= 0]).tolist())}. Only a point between "
    "two clusters could go either way."
)
page.say(
    f"Before the test, {mined.card.nunique():,} cards have {len(mined):,} patterns in all."
)

# %% [markdown]
# ## Step 2: predict at tap-in
#
# Look for patterns of this card with this origin $o$, whose span holds the time of the tap.
#
# - One pattern: predict its destination. This is a **direct match**.
# - Several: **draw** one at random, in proportion to their trips (Monte Carlo).
# - None: use **naive Bayes** (reconstructed). With $b$ one of six bands of the day, pick the
#   destination $d$ with the highest
#
# $$
# P(d)\; P(o \mid d)\; P(b \mid d). \tag{1}
# $$
#
# Each factor counts the card's own trips, plus one trip's worth of the whole network's, which
# also serves unknown cards. To start with, the history is **frozen** at the start of the test.

# %%
model = patterns.Patterns(seed, eps, min_points)
frozen = predict_rows(model, journeys, calendar, rows, frozen_at=start)

# %% tags=["hide-input"]
page.figure(
    plots.bars(
        frozen.by("branch").trips / len(rows) * 100,
        "Share of test trips (%)",
        "Branch",
    ),
    "How often each branch is used.",
)

# %% [markdown]
# ## The paper's protocol
#
# The paper learns from March and scores the taps of 09:00 to 09:15 at two stations, on a day that
# it does not name. It gets 79% to 84% right among riders who have *no* pattern, which is a lot.
# If that day was in March, each trip was in its own history. We can commit that leak on purpose.


# %%
def inside_training(rows: np.ndarray) -> Predictions:
    """Predict from histories that hold the whole month, test trips included."""
    first, number = (
        journeys.first_row[journeys.card[rows]],
        np.diff(journeys.first_row)[journeys.card[rows]],
    )
    owner = np.repeat(np.arange(len(rows)), number)
    past = np.arange(len(owner)) + (first + number - np.cumsum(number))[owner]
    taps = Taps(
        journeys.time[rows], journeys.origin[rows], owner, *journeys.rows(past)
    )
    network = next(nightly(journeys, day_of(np.array([end]))))
    return Predictions(
        model, journeys, calendar, rows, *model.answer(taps, network), taps.history
    )


busiest = np.argsort(-np.bincount(journeys.origin[rows]), kind="stable")[:2]
at_nine = np.isin(journeys.origin[rows], busiest) & (
    minute_of(journeys.time[rows]) // 15 == 24
)
samples = {
    "two busiest stations, 09:00-09:15": rows[at_nine],
    "all stations and hours": rows[:: len(rows) // 10_000 + 1],
}

# %% tags=["hide-input"]
tables = {}
for name, some in samples.items():
    if len(some) >= 20:
        inside, after = (
            inside_training(some),
            predict_rows(model, journeys, calendar, some, start),
        )
        tables[name] = (
            inside.by("branch")
            .add_suffix(", inside")
            .join(after.by("branch").add_suffix(", after"), how="outer")
        )
table = pd.concat(tables, names=["taps"]).astype(
    {"trips, inside": "Int64", "trips, after": "Int64"}
)
page.table(
    "protocol",
    table,
    "Accuracy (%) when the test days are inside the training period, and when "
    "they come after it. A sample under 20 taps is not shown.",
)

# %% [markdown]
# ## A better model: the ranker
#
# The paper's method asks only whether this trip has been made before. Riders give other clues.
# Someone who came from A to B this morning and now enters at B is probably going to A, even on
# their first day.
#
# `ranker` lists candidates: up to twelve stations that the card has used, and the four commonest
# from this origin. For each it measures:
#
# - trips there from this origin or one near it, weighted by recency and by closeness in time of
#   day;
# - the same trips in reverse;
# - whether the card's day, or its previous trip, began there;
# - the network's share of trips from here to there, and the usual time of the ride.
#
# *Boosted trees*, many small decision trees that each correct the last, learn from earlier weeks
# which candidate was right. A logistic curve fitted on held-out trips turns the best score into a
# probability.

# %%
models = [MostFrequent(), model, Ranker(seed)]

# %% [markdown]
# ## With no look-ahead
#
# The baseline, `most-frequent`, picks the card's commonest destination from this origin. We run
# all three frozen, and **online**, where each trip joins the history once it has ended.
#
# An operator does not use single guesses but their totals: the **OD matrix** of trips by origin,
# destination and quarter of an hour. Its error is the sum of absolute differences from the true
# matrix, as a percentage of all trips. A wrong guess adds to one cell and takes from another, so
# the worst score is 200.

# %%
runs = {
    (each.name, mode): predict_rows(
        each.fit(journeys, start, not frozen_at),
        journeys,
        calendar,
        rows,
        frozen_at,
    )
    for each in models
    for mode, frozen_at in (("frozen", start), ("online", None))
}
online = {name: run for (name, mode), run in runs.items() if mode == "online"}

# %% tags=["hide-input"]
table = pd.DataFrame(
    [run.scores() for run in runs.values()],
    index=pd.MultiIndex.from_tuples(runs, names=["model", "history"]),
)
page.table(
    "scores",
    table,
    "In percent. Top 3 is how often the truth is among three guesses. "
    "Calibration error is the mean gap between stated probability and accuracy.",
)
grids = {name: run.grid() for name, run in online.items()}
for name, rival in (("patterns", "most-frequent"), ("ranker", "patterns")):
    page.judge(
        f"Online, {name}",
        rival,
        contrast(*grids[name], *grids[rival]),
        "Points of accuracy gained",
    )


def accuracy_by(column: str) -> pd.DataFrame:
    accuracy = pd.DataFrame(
        {name: run.by(column).accuracy for name, run in online.items()}
    )
    return online["ranker"].by(column)[["trips"]].join(accuracy)


page.table(
    "branches",
    pd.concat(
        {name: run.by("branch") for name, run in online.items()}, names=["model"]
    ),
    "Accuracy (%) by branch, online.",
)
page.table(
    "history",
    accuracy_by("history"),
    "Accuracy (%) by the number of trips in the card's history. The first row is unknown cards.",
)
page.table("day-types", accuracy_by("day type"), "Accuracy (%) by type of day.")
by_hour = accuracy_by("hour").query("trips >= 20")
page.figure(
    plots.lines(
        by_hour.drop(columns="trips"), "Hour of the tap-in", "Accuracy (%)"
    ),
    "Accuracy through the day, online, in hours with 20 trips or more.",
)
page.table("hours", by_hour, "The same figures.", rows=3)

# %% [markdown]
# A probability is **calibrated** if the guesses made with 70% confidence are right 70% of the
# time.

# %% tags=["hide-input"]
axes = plots.axes("Stated probability (%)", "Accuracy (%)")
axes.plot([0, 100], [0, 100], color=plots.GREY, linewidth=0.8)
for name, run in online.items():
    bins = run.calibration().query("trips >= 20")
    axes.plot(bins.stated, bins.accuracy, "o-", markersize=4, label=name)
page.figure(axes, "Below the diagonal, a model is overconfident.")

# %% [markdown]
# ## Verdicts
#
# These use the paper's method, online. Peaks are 07:00 to 09:00 and 17:00 to 19:00 on workdays.
# For "more history" we freeze it with one week of history, and with all of it. Each branch serves
# different trips, so a gap between branches says as much about the trips as about the branch.

# %% tags=["hide-input"]
paper = online["patterns"]
branch, works = paper.outcomes.branch, paper.outcomes["day type"] == "workday"
peak = works & paper.outcomes.hour.isin([7, 8, 17, 18])
week = Journeys.of(trips, start - 7 * SECONDS_A_DAY, end, share)
on_a_week = predict_rows(
    model, week, calendar, np.flatnonzero(week.time >= start), start
)
page.verdicts(
    {
        "direct": contrast(
            *paper.grid(branch == "direct match"),
            *paper.grid(branch == "naive Bayes"),
        ),
        "draw": contrast(
            *paper.grid(branch == "naive Bayes"), *paper.grid(branch == "draw")
        ),
        "peaks": contrast(*paper.grid(peak), *paper.grid(works & ~peak)),
        "weekends": contrast(*paper.grid(peak), *paper.grid(~works)),
        "history": contrast(*frozen.grid(), *on_a_week.grid())
        if len(week.time) < len(journeys.time)
        else None,
        "baseline": contrast(*grids["patterns"], *grids["most-frequent"]),
    }
)

# %% [markdown]
# ## Where we departed from the paper
#
# The naive Bayes branch is reconstructed, and it serves every trip without a match. To see how
# much that matters, we put the baseline's guess in its place.
#
# We also test the draw. Per trip it can never be expected to beat the likeliest pattern, but it
# might give better totals, since it sends some riders each way.

# %%
no_match = (paper.branch == 0)[:, None]
readings = {
    "as above": paper,
    "most-frequent for naive Bayes": replace(
        paper, top=np.where(no_match, online["most-frequent"].top, paper.top)
    ),
    "likeliest for the draw": predict_rows(
        replace(model, draw=False), journeys, calendar, rows
    ),
}

# %% tags=["hide-input"]
table = pd.DataFrame({name: run.scores() for name, run in readings.items()}).T[
    ["accuracy", "od_error"]
]
page.table("reconstruction", table.rename_axis("reading"), "Online, in percent.")

# %% [markdown]
# ## Exercises
#
# **1.** A card has two patterns that fit, with 6 and 4 trips, and keeps to those shares. How
# often is a draw right, and how often the likeliest?

# %% tags=["solution"]
shares = np.array([6, 4]) / 10
page.say(
    f"The draw: the sum of squared shares, {np.sum(shares**2):.0%}. The "
    f"likeliest: {shares.max():.0%}."
)

# %% [markdown]
# **2.** Double `eps`. What happens to the number of direct matches, and to their accuracy?

# %% tags=["solution"]
wider = predict_rows(replace(model, eps=2 * eps), journeys, calendar, rows)
table = pd.concat(
    {eps: paper.by("branch"), 2 * eps: wider.by("branch")}, names=["eps"]
)
page.table("exercise-eps", table, "A wider radius finds looser habits.")

# %% [markdown]
# **3.** An app shows a destination only when the ranker is at least 80% sure. For what share of
# trips does it speak, and how often is it right?

# %% tags=["solution"]
sure = online["ranker"].outcomes.query("probability >= 0.8")
page.say(
    f"It speaks for {len(sure) / len(rows):.0%} of trips, and is right in "
    f"{sure.right.sum():,} of those {len(sure):,}."
)
