# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: Findings, position: 2, reads: results}
# ---

# %% [markdown]
# # Scoreboard
#
# Which of the five papers' claims survive, and which model is best? Everything here is collected
# from the chapters of this build. [Findings](findings.ipynb) says in words what the real cities
# showed.

# %% tags=["hide-input"]
import re
from html import escape

import pandas as pd
from railnb.data.cityfile import slot_text
from railnb.evaluation.claims import AS_PRINTED, FAIR, UNTESTED
from railnb.evaluation.error_rates import share_that_holds
from railnb.publish import wording
from railnb.publish.chapters import Chapter, chapters
from railnb.publish.page import Page

page = Page("scoreboard")
build = page.summary()
page.caveats(build.cities)
page.primary_claims(build)


def show_claims(chapter: Chapter) -> None:
    found, cells = build.claims[build.claims.chapter == chapter.name], []
    if found.empty:
        page.say("This build did not test these claims.")
        return
    for claim in chapter.claims:
        lines: dict[str, list[str]] = {AS_PRINTED: [], FAIR: []}
        for row in found[found.id == claim.id].itertuples():
            link = f"{row.page}.html#{wording.anchor(row)}"
            city = escape(build.title(row.city))
            lines[row.run].append(f"{city}: {wording.verdict_cell(row, link)}")
        fair = "<br>".join(lines[FAIR]) or wording.chip(UNTESTED)
        cells.append(
            (wording.claim_cell(claim), "<br>".join(lines[AS_PRINTED]), fair)
        )
    absent = [
        build.title(city) for city in build.cities if city not in set(found.city)
    ]
    caption = "Bold claims are primary. A positive effect supports the claim."
    caption += f" Not run on {wording.listing(absent)}." if absent else ""
    shown = pd.DataFrame(cells, columns=["claim", AS_PRINTED, FAIR])
    page.table(chapter.name, found, caption, shown.loc[:, (shown != "").any()])


# %% [markdown]
# ## How to read a verdict
#
# Each claim of a paper is run twice. *As printed* follows the paper's own settings and protocol,
# leaks included, and asks whether its figures can arise at all. *Fair* has no look-ahead, and
# gives every rival the same inputs and the same cells. Our own questions have only a fair run.
#
# An **effect** is signed so that a positive one supports the claim. The claim *holds* if the
# whole 95% interval is above zero, *does not hold* if it is all below, and is otherwise
# *inconclusive*. With too little data it *cannot be tested*. Where the paper prints a gain, the
# interval also *reaches* that size or *rules it out*. The
# [toolbox](toolbox.ipynb#is-the-difference-real) explains the intervals.
#
# A paper has one or two **primary** claims. Where it has two, their intervals are widened by
# Holm's method, so that the chance of a false verdict on either stays at 5% in each city. The
# other claims are secondary, and among so many a few will mislead by chance.
#
# Each verdict links to its row in the chapter. From there, links lead to the evidence, its code,
# its CSV file, the [manifest](#the-trail) and the inputs' hashes.
#
# ## Claims, paper by paper

# %% tags=["hide-input"]
for chapter in chapters().values():
    if chapter.claims:
        page.heading(chapter.paper)
        show_claims(chapter)

# %% [markdown]
# ## Models, city by city
#
# Each cell gives the MAE relative to the profile's, so that below 1 is better. Under it are the
# coverage of the 90% interval, and the cost in milliseconds for one series and week.
# Within a column, all models are scored on the same cells.

# %% tags=["hide-input"]
for (days, horizon), found in build.models.groupby(["days", "horizon"], sort=False):
    cells = [
        f'<a href="{row.page}.html#table-models">{row.relative_MAE:.2f}</a><br>'
        f"<small>{row.coverage:.0f}%, {1000 * row.seconds:,.0f} ms</small>"
        for row in found.itertuples()
    ]
    columns = [
        f"{build.title(row.city)}, {slot_text(row.minutes)} ahead"
        for row in found.itertuples()
    ]
    order = found.groupby("model").relative_MAE.mean().sort_values().index
    shown = found.assign(cell=cells, column=columns).pivot(
        index="model", columns="column", values="cell"
    )
    page.table(
        re.sub(r"\W+", "-", f"models {days} {horizon}"),
        found,
        f"{days.capitalize()}, {horizon} slot{'s' if horizon > 1 else ''} ahead.",
        shown.loc[order].rename(index=escape).fillna("").reset_index(),
    )
if build.models.empty:
    page.say("This build did not compare the models.")

# %% [markdown]
# ## The rule on trial
#
# A rule for verdicts can be wrong too. So we simulate audits in which the truth is known. A
# method saves some share of its rival's error, give or take 10 points from day to day, and one
# day's luck carries over into the next. With no true saving, the rule should say *holds* at most
# 5% of the time. With a true saving, the share of *holds* is the rule's **power**. The last three
# columns are of the order that the papers claim.

# %% tags=["hide-input"]
trial = pd.DataFrame(
    {"days": days, "correlation": correlation}
    | {
        f"saving of {saving}%": share_that_holds(
            days, correlation, saving, runs=1000 if saving == 0 else 200
        )
        for saving in (0, 5, 20, 36, 47)
    }
    for days in (5, 12, 60)
    for correlation in (0, 0.5)
)
assert trial["saving of 0%"].max() <= 5
page.table(
    "rule",
    trial,
    'How often (%) the rule says "holds". Correlation is that of neighbouring days.',
    decimals=1,
    simulated=True,
)

# %% [markdown]
# Real days need not vary by 10 points. So the next table gives the power that each city's own
# test had: the chance of *holds*, had the paper's claimed size been the truth.

# %% tags=["hide-input"]
sized = build.claims.query("run == @FAIR").dropna(subset="power")
power = sized.assign(city=sized.city.map(build.title)).pivot(
    index=["claim", "claimed"], columns="city", values="power"
)
page.table(
    "power",
    power,
    "Power (%) of the fair run at the claimed size. A blank means that the city "
    "could not test the claim.",
    decimals=1,
)

# %% [markdown]
# ## The papers' own arithmetic
#
# Some printed figures follow from others, so they can be checked with no data at all.


# %% tags=["hide-input"]
def arithmetic() -> pd.DataFrame:
    """Printed figures that follow from other printed figures, worked out again."""
    bus, metro, cloud, trips = (
        chapters()[key].figures
        for key in ("rider-split", "arma-rbf", "cloud", "destination")
    )
    within, gains, mae = metro["within_10"], metro["gain"], bus["mae"]

    def gain(best: float, other: float) -> float:
        return 100 * (best - other) / best

    checks = [
        (
            "rider-split",
            "Taps a slot",
            None,
            bus["taps"] / bus["days"] / bus["slots"],
        ),
        (
            "rider-split",
            "Direct MAE in sample, against the sum of the parts' MAEs",
            mae["direct"][0],
            mae["regular"][0] + mae["irregular"][0],
        ),
        *(
            (
                "rider-split",
                f"Combined MAE {where} sample that the gain implies",
                None,
                direct * (1 - saved / 100),
            )
            for where, direct, saved in zip(
                ("in", "out of"), mae["direct"], bus["mae_gain"], strict=True
            )
        ),
        *(
            (
                "rider-split",
                f"Mean spread at TS = {threshold}",
                mean,
                (regular + irregular) / 2,
            )
            for threshold, (regular, irregular, mean) in bus["spread"].items()
        ),
        *(
            (
                "arma-rbf",
                f"Gain on {rival}, %",
                gains[rival],
                gain(within["ARMA-RBF"], within[rival]),
            )
            for rival in ("ARMA", "RBF")
        ),
        (
            "arma-rbf",
            "ARMA's share that its gain implies, %",
            within["ARMA"],
            within["ARMA-RBF"] * (1 - gains["ARMA"] / 100),
        ),
        (
            "cloud",
            "Values in the sample",
            cloud["values"],
            cloud["days"] * cloud["hours"] * 4,
        ),
        *(
            (
                "destination",
                f"{station}, {branch}, %",
                printed,
                100 * right / riders,
            )
            for station, branches in trips["right_of_riders"].items()
            for branch, (right, riders, printed) in branches.items()
        ),
        (
            "destination",
            "Draws, %",
            trips["draw_percent"],
            100
            * sum(trips["draws_right"])
            / len(trips["draws_right"])
            / trips["draw_riders"],
        ),
    ]
    table = pd.DataFrame(
        checks, columns=["paper", "figure", "printed", "recomputed"]
    )
    half_a_digit = table.printed.map(
        lambda value: 0.5 if value % 1 == 0 else 0.0051
    )
    agrees = ((table.printed - table.recomputed).abs() <= half_a_digit).map(
        {True: "yes", False: "no"}
    )
    return table.assign(agrees=agrees.where(table.printed.notna(), "not printed"))


page.table(
    "arithmetic",
    arithmetic(),
    "A figure agrees if it is within half of its last printed digit. The paper "
    "gives its figure for the draws only roughly.",
    decimals=2,
)

# %% [markdown]
# ## The trail
#
# The manifest records this build's parameters, its seed, the versions of its libraries, and a
# hash of every input. A **hash** is a fingerprint of a file: if yours is the same, you have the
# same data. The link is in the caption below.

# %% tags=["hide-input"]
inputs = [
    (build.title(city), name, file["sha256"])
    for city, about in build.cities.items()
    for name, file in about["inputs"].items()
]
page.table(
    "inputs",
    pd.DataFrame(inputs, columns=["city", "file", "SHA-256"]),
    "The files that this build read. A simulated city has none.",
    rows=len(inputs),
)
