import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import as_dict, city_of, demand, trips

import railnb
from railnb.cli import main


@pytest.fixture
def counts(tmp_path):
    frame = city_of(demand()).counts.to_frame()
    frame["station"] = frame.station.cat.rename_categories(
        ["=1+1", "@x'); DROP TABLE cells; --", "S2"]
    )
    frame.to_csv(tmp_path / "counts.csv", index=False)
    return frame


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_counts_are_inert_in_a_spreadsheet_and_read_back(tmp_path, counts):
    assert run("counts", tmp_path / "counts.csv", "-o", tmp_path / "out.csv") == 0
    assert not pd.read_csv(tmp_path / "out.csv").station.str[0].isin(list("=+-@")).any()
    assert as_dict(railnb.load(tmp_path / "out.csv").counts.to_frame()) == as_dict(counts)


def test_backtest_and_forecast_with_options(tmp_path, counts, capsys):
    shared = [
        tmp_path / "counts.csv",
        "--model",
        "profile",
        "--slot",
        "2h",
        "--station",
        "S2",
        "--horizon",
        2,
    ]
    days = ["--train-from", "2024-03-18", "--test-from", "2024-03-19", "--test-to", "2024-03-19"]
    assert run("backtest", *shared, *days, "-o", tmp_path / "b.parquet") == 0
    monday = counts.query("station == 'S2' and time >= '2024-03-18'")["count"][:16].to_numpy()
    written = pd.read_parquet(tmp_path / "b.parquet").query("horizon == 1")
    assert written.forecast.tolist() == pytest.approx(monday.reshape(8, 2).sum(axis=1))
    assert f"{(written.actual - written.forecast).abs().mean():.3f}" in capsys.readouterr().out
    assert run("forecast", *shared, "-o", tmp_path / "f.csv") == 0
    assert pd.read_csv(tmp_path / "f.csv").time.tolist() == [
        "2024-03-25 06:00:00",
        "2024-03-25 08:00:00",
    ]


def test_destinations_keep_long_ids(tmp_path):
    rides = trips(pd.date_range("2024-03-04", periods=8), 30)
    rides.to_csv(tmp_path / "trips.csv", index=False)
    assert (
        run(
            "destinations",
            tmp_path / "trips.csv",
            "--model",
            "patterns",
            "--test-from",
            "2024-03-11",
            "-o",
            tmp_path / "d.csv",
        )
        == 0
    )
    written = pd.read_csv(tmp_path / "d.csv", dtype=str)
    assert list(written) == ["card", "time", "origin", "destination", "predicted", "probability"]
    assert sorted(written.card) == sorted(rides.card[rides.time >= "2024-03-11"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check atlantis", "neither a file nor a built-in city"),
        ("check nothing.yml", "No file matches"),
        ("counts counts.csv -o counts.csv", "is one of the inputs"),
        ("counts counts.csv --station S3 -o x.csv", "No station is called 'S3'"),
        ("backtest counts.csv --model profile --test-from 03/04/2024", "not a date"),
        (
            "backtest counts.csv --model profile --test-from 2025-01-01",
            "runs from 2024-03-04 to 2024-03-24",
        ),
        ("forecast counts.csv --model profile --horizon 999999999 -o x.csv", "horizon is 1 to 496"),
        ("forecast counts.csv --model pooled --seed -1 -o x.csv", "seed"),
        ("destinations counts.csv --model ranker --test-from 2024-03-20", "needs card records"),
        ("build counts.csv -o out -p horizn=2", "Did you mean 'horizon'"),
        ("build counts.csv -o out -p horizon=soon", "not a value like"),
        ("build counts.csv -o out -p horizon=0", "horizon"),
        ("build counts.csv -o out --chapter clouds", "no chapter 'clouds'"),
        ("verify . .", "not a build"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(
    tmp_path, counts, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_help_imports_nothing_heavy():
    program = "import sys, railnb.cli; railnb.cli.parser(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet"])
@pytest.mark.parametrize("last", [7, 7.5])
def test_counts_written_in_parts_are_the_whole_table(tmp_path, monkeypatch, capsys, name, last):
    values = demand()
    values[0, -1, -1], values[:, 2:4, :] = last, np.nan
    frame = city_of(values).counts.to_frame()
    frame.to_parquet(tmp_path / "in.parquet")
    monkeypatch.setattr("railnb.data.counts.PART_CELLS", 100)
    assert run("counts", tmp_path / "in.parquet", "-o", out := tmp_path / name) == 0
    assert "Wrote 912 rows" in capsys.readouterr().out
    separator = "\t" if "tsv" in name else ","
    found = pd.read_parquet(out) if "parquet" in name else pd.read_csv(out, sep=separator)
    assert found.astype(str).to_numpy().tolist() == frame.astype(str).to_numpy().tolist()
