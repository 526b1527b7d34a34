import re
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest
from helpers import saved_city, weekly

import railnb
from railnb.cli import main

NASTY = ["<script>alert(1)</script>", "=1+1", "{{ 7 * 7 }} $x$ 西四"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("city")
    city, _ = weekly("2024-02-19", "2024-03-24", "DE", series=3)
    city = city.with_counts(replace(city.counts, series=city.counts.series.assign(station=NASTY)))
    event = {
        "station": NASTY[0],
        "start": "2024-03-26 18:00",
        "end": "2024-03-26 20:00",
        "kind": "<b>",
    }
    saved_city(folder, city, country="DE", title="<i>", groups={"=A1": NASTY[:2]}, events=[event])
    return folder


@pytest.fixture(scope="module")
def outlook(folder):
    return railnb.outlook(railnb.load(folder / "city.yml"))


def test_the_days_against_usual_ones(outlook):
    days = outlook.days
    assert days.holiday.tolist() == ["", "", "", "", *["Good Friday"] * 3]
    assert days.events.tolist() == ["", "<b>", "", "", "", "", ""]
    assert (days.forecast / days.usual).tolist() == pytest.approx([1, 1, 1, 1, 0.4, 1, 1], abs=0.04)
    assert days.forecast.sum() == pytest.approx(outlook.forecast.forecast.sum())


def test_the_record_is_a_backtest_of_the_last_weeks(outlook):
    slots = outlook.record.iloc[-1]
    rows = railnb.backtest(
        outlook.city, "last-week", "2024-02-26", horizon="7d", every="7d"
    ).to_frame()
    wmape = 100 * (rows.actual - rows.forecast).abs().sum() / rows.actual.sum()
    assert slots["last week's error (%)"] == pytest.approx(wmape)
    assert slots["error (%)"] < wmape


def test_the_page_needs_no_other_file_and_keeps_names_as_text(outlook, tmp_path):
    outlook.write(tmp_path / "week.html")
    page = (tmp_path / "week.html").read_text(encoding="utf-8")
    assert not re.search("<script|<b>|<i>", page)
    assert "&lt;script&gt;" in page and NASTY[2] in page and "Good Friday" in page
    assert {
        link[:1] + link[1:5] * (link[0] != "#")
        for link in re.findall('(?:src|srcset|href)="(.*?)"', page)
    } == {"data:", "#"}
    assert page.count("image/png") == len(NASTY)


def test_the_workbook_has_the_tables_and_no_formula(outlook, tmp_path):
    outlook.write(tmp_path / "week.xlsx")
    book = openpyxl.load_workbook(tmp_path / "week.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    for name, table in {"Totals": outlook.totals, "Forecast": outlook.forecast}.items():
        read = pd.read_excel(tmp_path / "week.xlsx", name, engine="openpyxl")
        pd.testing.assert_frame_equal(read, table, check_dtype=False, check_categorical=False)


@pytest.mark.parametrize(
    "more", ["--slot 1D", "--horizon 36h --model sarima", "--horizon 1", "--train-from 2024-03-21"]
)
def test_the_command_writes_a_page_of_any_length(folder, tmp_path, more):
    page, totals = tmp_path / "a.html", tmp_path / "totals.csv"
    assert (
        main(
            [
                "forecast",
                str(folder / "city.yml"),
                "-o",
                str(page),
                "--totals",
                str(totals),
                *more.split(),
            ]
        )
        == 0
    )
    text = re.sub(r'"data:.*?"', "", page.read_text(encoding="utf-8"))
    assert "Mon 25 Mar" in text and not re.search(r"\b(nan|inf|None|NaT)\b", text)
    assert set(pd.read_csv(totals).level) == {"network", "group", "station"}


def test_entries_and_exits_that_end_apart_in_mid_day(tmp_path):
    city = railnb.load("beijing-sim", slot="1h")
    city.counts.values[0::2, -1, 8:] = city.counts.values[1::2, -1, 6:] = float("nan")
    outlook = railnb.outlook(city, "profile", "2d")
    assert outlook.days.slots.tolist() == [8, 16, 8]
    added = outlook.forecast.groupby(
        [outlook.forecast.time.dt.normalize(), "direction"], observed=True
    ).forecast.sum()
    own = outlook.totals.query("level == 'network'").groupby(["day", "direction"]).forecast.sum()
    assert own.tolist() == pytest.approx(added.tolist())
    outlook.write(tmp_path / "a.html")
    assert "The data is simulated" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_weekly_backtest_by_command(folder, tmp_path, capsys):
    options = f"--every 7d --test-from 2024-03-11 --totals {tmp_path}/t.csv".split()
    assert main(["backtest", str(folder / "city.yml"), *options]) == 0
    printed = capsys.readouterr().out
    assert "2 origin(s), 7d apart. It was fitted every 28d" in printed
    assert all(word in printed for word in ("lead day", "kind of day", "station"))
    assert len(pd.read_csv(tmp_path / "t.csv")) == 14 * 5
