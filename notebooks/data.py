# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb:
#     part: Foundations
#     position: 1
#     cities: [beijing-sim]
#     cost: 1
# ---

# %% [markdown]
# # Fare-card data
#
# Every time a rider holds a card to a gate, an automatic fare collection (**AFC**) system writes
# a line. This chapter turns such lines into the table that forecasters use, looks at its daily and
# weekly rhythm, and checks what could be wrong with it.

# %% tags=["parameters"]
source = "beijing-sim"
station = ""  # the station to picture; by default the busiest

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import railnb
from railnb.data.cityfile import clock_text
from railnb.data.quality import IMBALANCE
from railnb.gaps import mean_of
from railnb.publish import plots
from railnb.publish.page import Page

page = Page("data", source)
counts = page.city.counts

# %% [markdown]
# ## From taps to counts
#
# Here are six invented taps by three cards.

# %%
taps = pd.DataFrame(
    [
        ("a", "08:02", "Park", "in"),
        ("b", "08:11", "Park", "in"),
        ("a", "08:20", "Harbour", "out"),
        ("c", "08:24", "Park", "in"),
        ("b", "08:29", "Harbour", "out"),
        ("c", "08:41", "Harbour", "out"),
    ],
    columns=["card", "time", "station", "direction"],
)
taps["time"] = pd.to_datetime("2024-03-04 " + taps.time)
example = railnb.load(taps, slot="15min")

# %% [markdown]
# An entry and the same card's next exit make a **trip**. Two of the five papers need the cards;
# the other three need only **counts**: how many taps fell in each **slot** of time, at each
# station, in each direction.

# %% tags=["hide-input"]
page.table(
    "example-trips",
    example.trips.query("FROM trips ORDER BY time"),
    "The invented taps as trips.",
    simulated=False,
)
page.table(
    "example-counts",
    example.counts.to_frame(),
    "The same taps as counts. A time is the start of its slot.",
    simulated=False,
)

# %% [markdown]
# One station in one direction is a **series**. Any hours in which the system is closed are cut
# out, so a **service day** is a fixed number $s$ of slots, and the first slot of Tuesday directly
# follows the last of Monday. The package holds a city's counts as one array with the axes
# series, day and slot.

# %%
counts.values.shape

# %% [markdown]
# ## The rhythm of a day
#
# A **workday** is any day on which people work, including a weekend that is worked to make up for
# a holiday. Every other day is a **day off**. We start with the mean day of each type.

# %%
one = counts.pick(station)
kinds = {"workdays": one.workday, "days off": ~one.workday}
profiles = {
    name: mean_of(one.values[0, days], 0)
    for name, days in kinds.items()
    if days.any()
}

# %% tags=["hide-input"]
if counts.daily:
    means = pd.Series({name: mean.item() for name, mean in profiles.items()})
    page.figure(
        plots.bars(means, "Mean passengers a day", "Type of day"),
        f"{one.labels[0]}. This data has daily totals, so a day has no shape.",
    )
else:
    page.figure(
        plots.day(one, profiles),
        f"The mean day at {one.labels[0]}.",
    )
    peaks = (
        f"On {name} the busiest slot starts at "
        f"{clock_text(one.minutes[np.nanargmax(mean)])}, with "
        f"{np.nanmax(mean):,.0f} passengers."
        for name, mean in profiles.items()
        if np.isfinite(mean).any()
    )
    page.say(" ".join(peaks))
if len(profiles) == 1:
    page.say(f"This data has only {next(iter(profiles))}.")

# %% [markdown]
# Series can differ too. Riders who enter near home in the morning leave near work a little later,
# and the evening reverses that. To compare the shapes of large and small series, we divide each
# by its own busiest slot.

# %% tags=["hide-input"]
shapes = np.nan_to_num(
    mean_of(counts.values[:, counts.workday | ~counts.workday.any()], 1)
)
shapes /= np.maximum(shapes.max(axis=1, keepdims=True), 1e-9)
order = np.argsort(
    shapes @ counts.minutes / (shapes.sum(axis=1) + 1e-9), kind="stable"
)
axes = plots.clock("Series, earliest first")
extent = (counts.start, counts.minutes[-1] + counts.slot, len(order) + 0.5, 0.5)
image = axes.imshow(
    shapes[order], aspect="auto", extent=extent, cmap="Blues", interpolation="none"
)
axes.figure.colorbar(image, label="Share of its busiest slot")
axes.grid(False)
if len(order) <= 12:
    axes.set_yticks(np.arange(len(order)) + 1, np.array(counts.labels)[order])
if counts.daily:
    page.say("Daily totals cannot show this.")
elif len(order) == 1:
    page.say("This data has one series, so there is nothing to compare.")
else:
    page.figure(
        axes,
        f"When each series is busy on {next(iter(profiles))}. Each row is a "
        "series, and dark is busy.",
    )
    early = (counts.minutes[shapes.argmax(axis=1)] < 12 * 60).sum()
    page.say(
        f"Of these {len(order)} series, {early} are busiest before noon and "
        f"{len(order) - early} after it."
    )

# %% [markdown]
# ## The rhythm of a week
#
# Now put the days end to end, and see how much each resembles those before it. The more they do,
# the better a forecast can be, and the harder it is to beat one that merely repeats the past.

# %% tags=["hide-input"]
lately = one.on(slice(-14, None))
page.figure(
    plots.days(lately, {"count": lately.values[0]}),
    f"The latest days at {one.labels[0]}.",
)

# %%
daily = pd.Series(
    np.nansum(counts.entries().values, axis=(0, 2)), index=counts.days
)
by_weekday = daily.groupby(daily.index.day_of_week).mean()

# %% tags=["hide-input"]
names = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
]
axes = plots.bars(
    by_weekday.rename(dict(enumerate(names))),
    "Mean passengers a day",
    "Day of the week",
)
page.figure(
    axes, "All the data, by day of the week. A holiday counts with its weekday."
)

# %% [markdown]
# ## What could be wrong
#
# Missing is not zero: a broken gate is not an empty station. So railnb keeps a ledger in which
# every row is either kept or dropped by a named rule, and then looks for gaps and oddities.
# `railnb check` prints the same report. The [city file page](../book/city-file.md) states the
# rules.

# %%
report = railnb.check(page.city)

# %% tags=["hide-input"]
page.say(" ".join([report.summary, *report.findings]))
captions = {
    "Rows": "The ledger: the rows read, and what became of them.",
    "Gaps": "Gaps: slots with no count, while a station is open.",
    "Entry and exit balance": "Entries and exits: in all, and at any station "
    f"where one is over {IMBALANCE} times the other.",
    "Days unlike their type": "Days unlike their type, in their total or their "
    "shape. The usual total is the median of similar days nearby.",
}
for title, table in report.tables.items():
    if title == "Entry and exit balance" and table.empty:
        page.say(
            "This data has one direction, so entries cannot be set against exits."
        )
    elif title != "Chapters":  # that one is not about the counts
        name = title.lower().replace(" ", "-")
        page.table(name, table, captions.get(title, f"{title}."))

# %% [markdown]
# ## Exercises
#
# **1.** Take the mean over all days of the series pictured above, `one.values[0]`. What share of
# that mean day's passengers travel in its busiest slot? What would the share be if they were
# spread evenly?

# %% tags=["solution"]
profile = mean_of(one.values[0], 0)
share, even = np.nanmax(profile) / np.nansum(profile), 1 / one.per_day
if counts.daily:
    page.say("All of them, either way: with daily totals, a day is one slot.")
else:
    page.say(
        f"{share:.1%}, against {even:.1%} if even. So the busiest slot carries "
        f"{share / even:.1f} times the mean load."
    )

# %% [markdown]
# **2.** If riders arrived independently of each other, at the same rate every day, a slot's count
# would follow a **Poisson** distribution, whose variance equals its mean. For the same series,
# take the days of the same type as the last day. Find each slot's mean and its sample variance
# over those days, and add each up over the slots. What is the ratio of the two sums?

# %% tags=["solution"]
alike = one.values[0, one.workday == one.workday[-1]]
variance = (
    mean_of((alike - mean_of(alike, 0)) ** 2, 0)
    * len(alike)
    / max(len(alike) - 1, 1)
)
ratio = np.nansum(variance) / np.nansum(mean_of(alike, 0))
page.say(
    f"The variance is {ratio:,.1f} times the mean. Anything well above 1 comes "
    "from causes that riders share, such as the weekday, the season or the "
    "weather, and these weigh more the larger the counts are. A forecaster can "
    "learn some of that part; the Poisson part nobody can."
)

# %% [markdown]
# **3.** Add an exit at 09:00 by a card that never entered. Does it change the counts, the trips,
# or both?

# %% tags=["solution"]
stray = pd.DataFrame(
    [("d", pd.Timestamp("2024-03-04 09:00"), "Park", "out")], columns=taps.columns
)
changed = railnb.load(pd.concat([taps, stray]), slot="15min")
assert len(changed.trips.query("FROM trips")) == 3
page.say(
    f"Only the counts. They now hold {np.nansum(changed.counts.values):.0f} taps, "
    "but an exit with no entry makes no trip."
)
page.table(
    "exercise-ledger",
    changed.trips.ledger,
    "From the invented taps to trips.",
    simulated=False,
)
