"""The notebooks' code, run in this process on small and awkward cities."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import city_of, demand, trips

import railnb
from railnb.publish import notebooks, page
from railnb.publish.chapters import chapters, on_cities
from railnb.resources import ROOT

TWO_YEARS = pd.date_range("2018-09-15", "2018-10-07").append(
    pd.date_range("2019-09-06", "2019-10-12")
)


def shown(chapter, city, **parameters):
    """All that a chapter shows, as plain text."""
    outputs, names = [], {}

    def figure(self, axes, caption, simulated=None):
        assert axes.figure.get_supylabel() or axes.get_ylabel()
        assert caption and any(each.get_xlabel() for each in axes.figure.axes)
        outputs.append(caption)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "show", lambda html, plain, kind: outputs.append(plain))
        patch.setattr(page.Page, "figure", figure)
        patch.setattr(page, "display", lambda *_, **__: None)
        for cell in notebooks.read(chapter).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
            if "parameters" in cell.metadata.get("tags", []):
                names |= parameters | {"source": city}
    return "\n".join(outputs)


@cache
def small(chapter):
    needs = chapters()[chapter].needs
    if needs.keys() & {"labelled_workdays", "days_of_trips"}:
        return railnb.load(trips(pd.date_range("2024-03-04", periods=28), 70), slot="1h")
    if "repeated_holiday_days" in needs:
        return city_of(demand(3, len(TWO_YEARS)), days=TWO_YEARS, country="CN")
    return city_of(demand(3, max(21, needs.get("days", 0))))


@cache
def by_default(chapter):
    return shown(chapter, small(chapter))


OTHER = {
    "station": "S1",
    "test_from": "2024-03-19",
    "horizon": 2,
    "concepts": 3,
    "seed": 1,
    "holiday": "autumn",
}
OTHER |= {
    "order": [1, 0, 0],
    "min_share": 0.5,
    "control": 0.2,
    "max_order": 1,
    "sample": 1,
    "eps": 5,
    "min_points": 2,
    "max_trips": 1000,
}


@pytest.mark.parametrize(
    ("chapter", "key"),
    [
        pytest.param(c.name, key, marks=pytest.mark.xdist_group(c.name))  # one run by default
        for c in on_cities()
        for key in notebooks.defaults(c.name)
    ],
)
def test_each_parameter_changes_the_run(chapter, key):
    value = "2024-03-14" if (chapter, key) == ("cloud", "test_from") else OTHER[key]
    assert shown(chapter, small(chapter), **{key: value}) != by_default(chapter)


def patchy():
    days = pd.date_range("2024-03-04", periods=30).delete([3, 11, 12, 24])
    values = demand(5, len(days), 32, size=8)
    values[0, :-6] = values[1, -8:] = np.nan
    values[2], values[3, :, :3], values[3, :, -1] = 0, 0, np.nan
    values[4][np.random.default_rng(0).random(values[4].shape) < 0.05] = np.nan
    return city_of(values, days=days, slot=30)


AWKWARD = {
    "one station, eight days": lambda: city_of(demand(1, 8, 12)),
    "workdays only": lambda: city_of(demand(2, 10), days=pd.bdate_range("2024-03-04", periods=10)),
    "gaps, openings and closures": patchy,
    "all day and night": lambda: city_of(demand(2, 12, 24, size=4), start=0, first="2024-03-09"),
    "three weeks of cards": lambda: railnb.load(
        trips(pd.bdate_range("2024-03-05", periods=14), 90), slot="30min"
    ),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_chapters_adapt(kind):
    city = AWKWARD[kind]()
    able = [chapter.name for chapter in on_cities() if not chapter.lacks(city)]
    assert len(able) >= 6
    for chapter in able:
        assert not re.findall(r".*\b(?:nan|inf)\b.*", shown(chapter, city)), chapter


def test_the_manual_lists_each_chapters_parameters():
    manual = (ROOT / "book" / "commands.md").read_text(encoding="utf-8")
    for chapter in on_cities():
        row = re.search(rf"^\| `{chapter.name}` \|(.*)\|$", manual, re.M)[1]
        assert re.findall(r"`(\w+)`", row) == list(notebooks.defaults(chapter.name))


def test_the_papers_arithmetic():
    cell = next(c for c in notebooks.read("scoreboard").cells if "def arithmetic" in c.source)
    exec(cell.source, names := {"pd": pd, "chapters": chapters, "page": page.Page("scoreboard")})
    table = names["arithmetic"]().set_index("figure")
    assert table.loc["Gain on RBF, %"].agrees == "yes"
    assert table.loc["Gain on ARMA, %"].agrees == "no"
    assert table.loc["ARMA's share that its gain implies, %"].recomputed == pytest.approx(
        63.9, abs=0.01
    )
    assert table.loc["Draws, %"].recomputed == pytest.approx(300 / 7)


def test_daily_totals_get_the_chapters_that_they_support():
    city = city_of(demand(2, 40, 1), slot=1440, start=0)
    lacking = {chapter.name: chapter.lacks(city) for chapter in on_cities()}
    assert lacking["cloud"] == "8 slots a day; the data has daily totals"
    assert not lacking["data"] and not lacking["compare"]
    for chapter in (name for name, lack in lacking.items() if not lack):
        assert not re.findall(r".*\b(?:nan|inf)\b.*", shown(chapter, city)), chapter


def test_a_short_first_week_cannot_label_riders():
    city = railnb.load(trips(pd.bdate_range("2024-03-06", periods=13), 20), slot="1h")
    assert "three weeks of card records" in chapters()["rider-split"].lacks(city)


def test_counts_that_denoise_to_a_constant_are_refused_by_name():
    with pytest.raises(railnb.Unsupported, match="varies too little"):
        shown("arma-rbf", city_of(demand(2, 12, 24, size=1), start=0, first="2024-03-09"))
