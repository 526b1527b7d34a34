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
#     cost: 30
#     needs: {days_of_trips: 10}
#     ranges:
#       eps: [1, 240]
#       min_points: [1, 100]
#       max_trips: [1000, 20000000]
#     paper: Destination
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
#     - id: morning
#       claim: Over 80% of destinations are right in the morning peak
#       printed: 81% and 88%
#       measure: points of accuracy above 80
#       size: 1.0
#       primary: true
#     - id: direct
#       claim: Direct match beats naive Bayes
#       printed: 96% against 82%
#       measure: points of accuracy, on the same trips
#       size: 14.2
#       primary: true
#       as_printed: each on its own trips
#     - id: draw
#       claim: Naive Bayes beats the draw
#       printed: 82% against about 50%
#       measure: points of accuracy, on the same trips
#       size: 32.1
#       as_printed: each on its own trips
#     - id: peaks
#       claim: Peaks are easier than the off-peak
#       printed: shown in a figure
#       measure: points of accuracy
#     - id: weekends
#       claim: Peaks are easier than days off
#       printed: stated, with no figure
#       measure: points of accuracy
#     - id: history
#       claim: More history helps
#       printed: stated, with no figure
#       measure: points of accuracy, four weeks against one
#     - id: baseline
#       claim: Patterns beat the card's most frequent destination (our question)
#       printed: not tested
#       measure: points of accuracy
# ---

# %% [markdown]
# # Destination at tap-in
#
# A gate knows at once where a rider enters, but where they leave only half an hour later. An
# operator who could guess the exit would see crowds before they form. [Zhu, Si, Cui and
# Xue](../book/references.md) find each card's habits by clustering its past trips, and fall back
# on a simple classifier when no habit fits. At two Nanjing stations they report 81% and 88% of
# morning destinations right.
#
# You will find one rider's habits, build the paper's three ways to guess, and see how much
# depends on which trips are scored. Then you will meet `ranker`, our own model, which uses more
# of what is known at tap-in.

# %% tags=["parameters"]
source = "nanjing-sim"
test_from = ""  # the first test day; by default after four weeks
eps = 15  # how close in minutes the trips of a habit are
min_points = 4  # the trips that make a habit
max_trips = 400_000  # a larger city is cut to a fixed sample of its cards
seed = 0  # for random draws

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
from railnb.evaluation.destinations import day_start, predict_rows
from railnb.evaluation.studies import destination as paper
from railnb.models.base import require
from railnb.models.destination import patterns
from railnb.models.destination.history import Network, Taps
from railnb.models.destination.most_frequent import MostFrequent
from railnb.models.destination.ranker import Ranker
from railnb.publish import plots
from railnb.publish.page import Page
from sklearn.cluster import DBSCAN

page = Page("destination", source)

# %% [markdown]
# ## A look at the data
#
# The lesson follows the last of the longest test weeks, and learns from up to four weeks before
# it. This page shows only totals: no card id, and no real rider's trips.

# %% tags=["hide-input"]
calendar = page.city.counts.calendar
weeks = paper.Weeks.of(page.city.trips, calendar, test_from, max_trips)
week = max(reversed(weeks.folds), key=len)
(journeys, rows), start = weeks.journeys(week), day_start(week[0])
require(
    0 < len(rows) < len(journeys.time),
    "It needs trips both before and in the test.",
)
page.say(
    f"There are {len(journeys.time):,} trips by {len(journeys.cards):,} cards "
    f"({weeks.share:.0%} of all) among {len(journeys.stations)} stations. The test "
    f"has {len(rows):,} of them, from {week[0].date()}."
)
axes = plots.axes("Trips by the card (60 is 60 or more)", "Cards")
axes.hist(np.minimum(np.diff(journeys.first_row), 60), np.arange(0.5, 61))
page.figure(
    axes,
    "How much each card rides. Cards on the far left have too few trips to show a "
    "habit, so their trips go to the fallback.",
)

# %% [markdown]
# ## Step 1: a rider's patterns
#
# A trip's origin and destination are its **OD pair**. A habit is a group of trips on one OD pair
# at nearly the same time of day. We do not know how many habits a card has, and many trips belong
# to none. **DBSCAN** is a way to cluster that copes with both.
#
# It has two settings: a radius `eps`, here 15 minutes, and `min_points`, here 4.
#
# - A trip is a *core* if at least `min_points` trips, itself included, lie within `eps` of it.
# - Cores within `eps` of each other share a cluster.
# - Any other trip within `eps` of a core joins that cluster. The rest are noise.
#
# Each cluster is a **pattern**: an origin, a destination, the earliest and latest entry, and a
# number of trips.
#
# **By hand.** A card went from home to work at 08:00, 08:05, 08:10, 08:14, 08:28 and 09:30. The
# first four each have at least four trips within 15 minutes, so they are cores. The trip at 08:28
# has only two, but it is within reach of 08:14, and joins. The last is noise. The pattern runs
# from 08:00 to 08:28, with five trips.
#
# Within one card and OD pair the trips lie on a line, where finding neighbours is just sorting.
# The package gives every card and pair its own stretch of one long line, and labels them all with
# this function.

# %% tags=["hide-input"]
page.source(patterns.dbscan_sorted)

# %%
minutes = np.array([480, 485, 490, 494, 508, 570])
labels = patterns.dbscan_sorted(minutes, eps=15, min_points=4)
assert labels.tolist() == [0, 0, 0, 0, 0, -1]  # -1 is noise
assert (labels == DBSCAN(eps=15, min_samples=4).fit_predict(minutes[:, None])).all()

# %% [markdown]
# Here is a month of three simulated riders, one for each way that the paper will guess.

# %% tags=["hide-input"]
rng, routes = np.random.default_rng(seed), ["to work", "to college", "to market"]
riders = {
    "A: one habit": [(0, rng.normal(485, 7, 18)), (2, rng.uniform(600, 1250, 4))],
    "B: two at the same hour": [
        (0, rng.normal(450, 6, 12)),
        (1, rng.normal(450, 6, 8)),
    ],
    "C: none": [(i, rng.uniform(420, 1250, 3)) for i in range(3)],
}
found = []
for (name, trips), axes in zip(
    riders.items(),
    plots.panels(list(riders), "Time of day", "From home", 1.2),
    strict=True,
):
    for route, times in trips:
        times = np.sort(times.astype(int))
        cluster = patterns.dbscan_sorted(times, eps, min_points)
        axes.plot(
            times[cluster < 0],
            np.full((cluster < 0).sum(), route),
            "x",
            color=plots.GREY,
            label="noise",
        )
        for each in set(cluster) - {-1}:
            inside = times[cluster == each]
            axes.plot(
                inside,
                np.full(len(inside), route),
                "o",
                color=plots.COLOURS[0],
                alpha=0.5,
                label="in a pattern",
            )
            found.append(
                (
                    name[0],
                    routes[route],
                    *map(plots.clock_text, inside[[0, -1]]),
                    len(inside),
                )
            )
    plots.on_the_clock(axes).set(
        yticks=range(3), yticklabels=routes, ylim=(-0.6, 2.6)
    )
page.figure(
    axes,
    "Three simulated riders. A tight knot of trips is a pattern. Scattered trips "
    "are noise, even on one OD pair.",
    simulated=False,
)
page.table(
    "patterns",
    pd.DataFrame(
        found, columns=["rider", "from home", "earliest", "latest", "trips"]
    ),
    "Their table of patterns. This is all that the first two ways to guess remember.",
    simulated=False,
)

# %% [markdown]
# ## Step 2: match a tap against the patterns
#
# When a card taps in, look for its patterns that have this origin, and whose span from earliest
# to latest holds the time of the tap. There are three cases.
#
# - **One pattern** fits: predict its destination. This is a **direct match**.
# - **Several** fit: make a **Monte Carlo draw**. Pick one at random, with chances in proportion
#   to their trips.
# - **None** fits: go to step 3.
#
# **By hand.** The card above taps in at home at 08:20. That is inside 08:00 to 08:28, so it is
# going to work. At 08:40 no pattern fits. Had it a second pattern to college at that hour, with
# 15 trips against 5, the draw would pick college three times in four.
#
# In the code a batch of `taps` carries each card's earlier trips, and `owner` says which tap each
# earlier trip belongs to. Days turn at 03:00, so that a habit around midnight is not cut in two.

# %% tags=["hide-input"]
page.source(patterns.matches)


# %%
def tap_at(minute: int, past: list[tuple[int, int, int]]) -> Taps:
    """A tap at station 0. Each past trip is (minute, origin, destination)."""
    time, origin, destination = np.array(past).T
    owner, now = np.zeros(len(past), int), np.array([86400 + 60 * minute])
    return Taps(
        now, np.array([0]), owner, 60 * time, origin, destination, 60 * time
    )


to_work = [(minute, 0, 1) for minute in minutes]
assert patterns.matches(tap_at(500, to_work), 3, 15, 4).tolist() == [[0, 5, 0]]
assert not patterns.matches(tap_at(520, to_work), 3, 15, 4).any()

# %% [markdown]
# ## Step 3: naive Bayes, when nothing fits
#
# We still have two clues: the origin $o$, and the band $b$ of the day. (Our six bands are cut at
# 07:00, 10:00, 13:00, 16:00 and 19:00.) Bayes' rule says how likely each destination $d$ is,
# given the clues. **Naive Bayes** simplifies it by treating the clues as independent, so that
# each needs only a small table of counts:
#
# $$
# P(d \mid o, b) \;\propto\; P(d)\; P(o \mid d)\; P(b \mid d). \tag{1}
# $$
#
# The sign $\propto$ means that the right side is then scaled to add up to one. Whose trips are
# counted? Our reconstruction counts the card's own, plus one trip's worth of the whole network's.
# Say that the card has $n_d$ trips to $d$, of which $n_{od}$ came from $o$ and $n_{bd}$ were in
# band $b$. Write $q(d)$ for the share of the network's trips that end at $d$, and $q(o \mid d)$
# and $q(b \mid d)$ for the shares of those that began at $o$ and in $b$. Then
#
# $$
# \begin{aligned}
# P(d) &\propto n_d + q(d), \cr
# P(o \mid d) &= \frac{n_{od} + q(o \mid d)}{n_d + 1},
# \end{aligned} \tag{2}
# $$
#
# and likewise for the band. A card with no history gets the network's answer.
#
# **By hand.** The network's table holds two trips, both by other riders: home to work at 08:00,
# and home to market at 14:00. Our card has made one trip, to market at 08:00, and now taps in at
# home at 08:30. For work, the three factors are $0.5 \times 1 \times 1 = 0.5$. For market they
# are $1.5 \times \frac{2}{2} \times \frac{1}{2} = 0.75$. So market wins, with a probability of
# $0.75 / 1.25 = 0.6$.

# %% tags=["hide-input"]
page.source(patterns.naive_bayes)

# %%
network = Network(size=3)  # home, work, market
two_trips = np.array([[8 * 3600, 14 * 3600], [0, 0], [1, 2], [9 * 3600, 15 * 3600]])
network.add(two_trips, came_from=np.array([-1, -1]))
chances = patterns.naive_bayes(tap_at(510, [(480, 0, 2)]), network)
assert np.allclose(chances, [0, 0.4, 0.6], atol=0.001)

# %% [markdown]
# ## Step 4: from guesses to flows
#
# Now we run all three branches on the test week, with the history **frozen** at its start. An
# operator does not use single guesses but their totals: how many are going from here to there.

# %%
model = patterns.Patterns(seed, eps, min_points)
frozen = predict_rows(model, journeys, calendar, rows, frozen_at=start)

# %% tags=["hide-input"]
page.table(
    "branches",
    frozen.by("branch"),
    "How often each branch is used, and its accuracy in per cent. Each gets "
    "different trips, so this compares the riders as much as the branches.",
)
guesses = frozen.to_frame()
actual = guesses.groupby(["origin", "destination"], observed=True).size()
guessed = (
    guesses.groupby(["origin", "predicted"], observed=True)
    .size()
    .rename_axis(actual.index.names)
)
flows = (
    pd.DataFrame({"actual": actual, "predicted": guessed})
    .fillna(0)
    .drop_duplicates()
)
axes = plots.axes("Actual trips in the week", "Predicted trips")
axes.plot(flows.actual, flows.predicted, ".", markersize=3)
axes.axline((0, 0), slope=1, color=plots.GREY, linewidth=0.8)
page.figure(
    axes,
    "A dot for each OD pair. On the line, its total is right. Always naming the "
    "likeliest destination tends to push popular pairs above the line, and rare ones to zero.",
)

# %% [markdown]
# ## The paper's protocol, and a fair test
#
# The paper learns from all of March, and scores a morning that it does not name. It gets 79% to
# 84% right among riders who have *no* pattern, which is a lot. If that morning was in March, each
# trip was in its own history.
#
# **As printed**, we commit that leak on purpose, and score each branch on its own trips. With the
# leak, less history can even score better, since the trip itself is then a larger part of it.
#
# The **fair** run freezes the history before each test week, and compares two branches on the
# *same* trips. The morning peak is 07:00 to 09:15 on workdays, and the evening peak 17:00 to
# 19:00. A draw is scored by its chance of being right, which is its mean over all seeds, so it
# scores a little differently from step 4. The simple baseline is the card's most frequent
# destination from this origin.

# %%
study = paper.study(weeks, model)

# %% tags=["hide-input"]
page.evidence(
    study,
    "Accuracy in per cent; each cell is a trip. The paper prints 81% and 88% for "
    "the morning, 96% for direct matches, 82% for naive Bayes and about 50% for draws.",
)
page.verdicts(study)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
page.findings(study, "morning", "direct", "baseline")

# %% [markdown]
# The only real card data that we have is from bike share, whose riders may be less regular than a
# metro's. That bears on the level of 80%. It bears much less on a comparison of two branches on
# the same trips. [Findings](findings.ipynb) weighs the evidence.
#
# ## How much do our guesses matter?

# %% tags=["hide-input"]
page.readings(study, "Points of accuracy, under each reading.")

# %% [markdown]
# | in the paper | here |
# |---|---|
# | Figure 1, Table 1, a card's patterns | Step 1, with simulated cards |
# | Figures 3 to 5, three kinds of rider | Step 1, with simulated cards |
# | Figure 2, naive Bayes | Step 3 |
# | Table 2, single predictions | Step 4, as totals, to keep riders private |
# | Table 3, accuracy by branch | The fair test |
# | Figure 6, accuracy through the day | The next section |
#
# ## A better model: the ranker
#
# The paper asks only whether this trip has been made before. Riders give other clues. Someone who
# came from A to B this morning, and now enters at B, is probably going to A, even on their first
# day.
#
# `ranker` lists candidates: up to twelve stations that the card has used, and the four commonest
# from this origin. For each it measures such things as recent trips there at this hour, the same
# trips in reverse, and whether the card's day began there. **Boosted trees**, many small decision
# trees that each correct the last, learn from earlier weeks which candidate was right.
#
# We compare three models on the lesson's week, both frozen and **online**, where each trip joins
# the history once it has ended.

# %%
runs = {
    (each.name, mode): predict_rows(
        each.fit(journeys, start, not at), journeys, calendar, rows, at
    )
    for each in (MostFrequent(), model, Ranker(seed))
    for mode, at in (("frozen", start), ("online", None))
}

# %% tags=["hide-input"]
table = pd.DataFrame(
    [run.scores() for run in runs.values()],
    index=pd.MultiIndex.from_tuples(runs, names=["model", "history"]),
)
page.table(
    "models-compared",
    table.drop(columns="trips"),
    "In per cent. Top 3 is how often the truth is among three guesses. "
    "Calibration error is the mean gap between stated probability and accuracy. "
    "OD error is that of the totals by pair and quarter of an hour; its worst is 200.",
)
online = {name: run for (name, mode), run in runs.items() if mode == "online"}
by_hour = pd.DataFrame(
    {
        name: run.by("hour").query("trips >= 20").accuracy
        for name, run in online.items()
    }
)
page.figure(
    plots.lines(by_hour, "Hour of the tap-in", "Accuracy (%)"),
    "Online, in hours with 20 trips or more. The patterns do well in hours when "
    "riders keep to habits. The gap up to the ranker is what its other clues add.",
)
if len(by_hour):
    habits, lead = by_hour.patterns, by_hour.ranker - by_hour.patterns
    page.say(
        f"The patterns do best in the hour from {habits.idxmax():02}:00, at "
        f"{habits.max():.0f}%, and worst from {habits.idxmin():02}:00, at "
        f"{habits.min():.0f}%. The ranker does best against them from "
        f"{lead.idxmax():02}:00, at {lead.max():+.0f} points."
    )

# %% [markdown]
# ## Exercises
#
# **1.** A card has two patterns that fit, with 6 and 4 trips, and it keeps to those shares. How
# often is a draw right, and how often is the likelier pattern?

# %% tags=["solution"]
shares = np.array([6, 4]) / 10
page.say(
    "A draw is right when it and the rider pick alike: 0.6² + 0.4² = "
    f"{np.sum(shares**2):.0%}. The likelier pattern is right {shares.max():.0%} of "
    "the time. A draw can win only on totals, since it sends some riders each way."
)

# %% [markdown]
# **2.** Double `eps`, and predict `rows` again with the history frozen. How many direct matches
# are there before and after, and how accurate are they?

# %% tags=["solution"]
wider = predict_rows(replace(model, eps=2 * eps), journeys, calendar, rows, start)
before, after = (
    run.by("branch").reindex(["direct match"]).fillna(0).iloc[0]
    for run in (frozen, wider)
)
page.say(
    f"{before.trips:,.0f} at {before.accuracy:.1f}% before, and {after.trips:,.0f} "
    f"at {after.accuracy:.1f}% after. A wider radius accepts looser habits. That "
    "pays if it gains many matches and loses little accuracy."
)

# %% [markdown]
# **3.** An app shows a destination only when the online ranker is at least 80% sure. For what
# share of `rows` does it speak, and how often is it then right?

# %% tags=["solution"]
sure = online["ranker"].outcomes.query("probability >= 0.8")
if len(sure):
    page.say(
        f"It speaks for {len(sure) / len(rows):.0%} of the trips, and is right in "
        f"{sure.right.mean():.0%} of those. It claimed {sure.probability.mean():.0%} "
        "on average. The closer the last two are, the more honest its probabilities."
    )
else:
    page.say("It is never that sure here, so the app stays silent.")

# %% [markdown]
# **Project.** An operator wants next hour's exits at each station. Add up the ranker's guesses
# for the riders who are now travelling, each delayed by the usual ride time. Does that forecast
# exits better than `pooled`, which sees only counts?
