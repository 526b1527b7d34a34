"""`verify`, and what users stored with a release. Files in tests/stored are never edited."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import railnb

STORED = Path(__file__).parents[1] / "stored"


def test_a_stored_city_file_opens():
    counts = railnb.load(STORED / "city-1.yml").counts
    np.testing.assert_array_equal(counts.values, [[[3, 3], [9, np.nan]]])
    assert (counts.labels, counts.workday.tolist()) == (["Zentrum (in)"], [True, False])


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("cloud/rolling.csv", "120.5,", "120.51,", []),
        ("cloud/rolling.csv", ",0.5", ",9.5", []),
        (
            "cloud/rolling.csv",
            "30.25",
            "30.35",
            ["cloud/rolling.csv, row 2 (profile), column MAE: 30.25 != 30.35"],
        ),
        (
            "cloud/rolling.csv",
            "30.25",
            "",
            ["cloud/rolling.csv, row 2 (profile), column MAE: 30.25 != "],
        ),
        (
            "cloud/rolling.csv",
            "5,10000,0.5",
            "5,10001,0.5",
            ["cloud/rolling.csv, row 1 (cloud), column cells: 10000 != 10001"],
        ),
        (
            "manifest.json",
            "aa11",
            "bb22",
            ["manifest.json, cities.Stored.inputs.city-1.csv.sha256: aa11 != bb22"],
        ),
        ("manifest.json", ": 9", ": 8", ["manifest.json, pages.cloud.parameters.concepts: 9 != 8"]),
    ],
)
def test_differences_are_named(tmp_path, file, old, new, expected):
    shutil.copytree(STORED / "results-1", tmp_path / "results")
    path = tmp_path / "results" / file
    path.write_text(path.read_text().replace(old, new))
    assert railnb.verify(STORED / "results-1", tmp_path) == expected


@pytest.mark.parametrize(
    ("effect", "low", "agrees"),
    [("saved", 0.2, True), ("saved", 0.22, False)]
    + [("relative_MAE", 0.1604, True), ("relative_MAE", 0.161, False)],
)
def test_an_intervals_end_may_move_by_a_twentieth_of_a_point(tmp_path, effect, low, agrees):
    for name, end in (("a", 0.16), ("b", low)):
        shutil.copytree(STORED / "results-1", tmp_path / name)
        (tmp_path / name / "cloud" / "models.csv").write_text(f"model,{effect},low\nx,0.4,{end}\n")
    assert (railnb.verify(tmp_path / "a", tmp_path / "b") == []) == agrees


def test_a_missing_table_is_named(tmp_path):
    shutil.copy(STORED / "results-1" / "manifest.json", tmp_path)
    assert railnb.verify(STORED / "results-1", tmp_path) == [
        f"cloud/rolling.csv: missing from {tmp_path}"
    ]
