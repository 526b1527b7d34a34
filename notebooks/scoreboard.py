# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: Findings, position: 1, reads: results}
# ---

# %% [markdown]
# # Scoreboard
#
# Which of the five papers' claims survive, and which model is best? Everything here is collected
# from the chapters of this build. Follow a city's link to the page that computed the figure.

# %% tags=["hide-input"]
import re
from html import escape

import pandas as pd
from railnb.evaluation import claims as rule
from railnb.publish import summary
from railnb.publish.chapters import Chapter, chapters
from railnb.publish.page import (
    VERDICT_COLUMNS,
    Page,
    claim_html,
    interval_html,
    verdict_html,
)

page = Page("scoreboard")
claims, models, cities = summary.read(page.results)
page.caveats(cities)


def link(row: tuple, text: str) -> str:
    return f'<a href="{row.page}.html">{escape(text)}</a>'


def show_claims(chapter: Chapter) -> None:
    found, rows, cells = claims[claims.chapter == chapter.name], [], []
    absent = [city for city in cities if city not in set(found.city)]
    for claim in map(vars, chapter.claims):
        ours = found[found.id == claim["id"]]
        rows += ours.to_dict("records") + [
            {**claim, "city": city, "verdict": rule.UNTESTED} for city in absent
        ]
        lines = [
            f"{link(row, row.city)} {verdict_html(row.verdict)} {interval_html(row)}"
            for row in ours.itertuples()
        ]
        cells.append(
            (claim_html(claim), "<br>".join(lines) or verdict_html(rule.UNTESTED))
        )
    caption = "A positive value supports the claim." + (
        f" Not run on: {', '.join(absent)}." if absent else ""
    )
    page.table(
        chapter.name,
        pd.DataFrame(rows),
        caption,
        pd.DataFrame(cells, columns=VERDICT_COLUMNS),
    )


# %% [markdown]
# ## At a glance

# %% tags=["hide-input"]
signs = {
    rule.HOLDS: "holds",
    rule.FAILS: "fails",
    rule.UNCLEAR: "unclear",
    rule.ILLUSTRATION: "illustration",
}
overview = summary.overview(claims, cities)
shown = overview.drop(columns="chapter").map(lambda _: "")
shown["claim"] = overview.claim.map(escape)
for row in claims[claims.verdict != rule.UNTESTED].itertuples():
    chip = verdict_html(row.verdict, signs[row.verdict])
    shown.loc[overview.claim == row.claim, f"in {row.city}"] = (
        f'<a href="{row.page}.html">{chip}</a>'
    )
if claims.simulated.all():
    page.say("There is nothing to sum up: verdicts need real data.")
else:
    caption = "A blank cannot be tested on that city's data, or was not run on it."
    page.table("overview", overview, caption, shown)

# %% [markdown]
# ## How to read a verdict
#
# A claim is a direction, such as "A beats B". It *holds* if the whole 95% interval is on its
# side, *does not hold* if it is all on the other, and is otherwise *inconclusive*. The
# [toolbox](toolbox.ipynb) explains the intervals.
#
# The papers' data is private, so these are other cities and years, and some formulas are our
# reconstructions. A claim that fails here has not carried over to this data under our reading.
# That does not show that the authors' own figures are wrong. A claim that holds may also be
# modest: beating ARIMA is little if the mean of earlier days beats both. The rows marked "our
# question" ask that. With so many intervals, expect a few to mislead by chance.
#
# ## Claims by cities

# %% tags=["hide-input"]
for chapter in chapters().values():
    if chapter.claims:
        page.heading(chapter.paper)
        show_claims(chapter)

# %% [markdown]
# ## Models by cities
#
# Each cell gives the MAE relative to `profile`, so that below 1 is better. Under it are the
# coverage of the 90% interval and the cost in milliseconds a series. Within a column, all models
# are scored on the same cells.

# %% tags=["hide-input"]
for (days, horizon), found in models.groupby(["days", "horizon"], sort=False):
    cells = [
        f"{link(row, f'{row.relative_MAE:.2f}')}<br><small>{row.coverage:.0f}%, "
        f"{1000 * row.seconds:,.0f} ms</small>"
        for row in found.itertuples()
    ]
    order = found.groupby("model").relative_MAE.mean().sort_values().index
    shown = (
        found.assign(cell=cells)
        .pivot(index="model", columns="city", values="cell")
        .loc[order]
        .rename(index=escape)
    )
    name = re.sub(r"\W+", "-", f"models {days} {horizon}")
    page.table(
        name,
        found,
        f"{days.capitalize()}, at horizon {horizon}.",
        shown.fillna("").reset_index(allow_duplicates=True),
    )
if models.empty:
    page.say("This build did not compare the models.")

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
    "A figure agrees if it is within half of its last printed digit.",
)
