"""Other people's models: regressors, functions and files."""

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, city_of, demand, needs_real_data, repeat_yesterday
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import railnb
from railnb.cli import main
from railnb.models.adapters.regressor import LagFeatures

CITY = city_of(demand(6, 28))
TEST = "2024-03-25"


def test_features_by_hand():
    counts = city_of(np.arange(20.0).reshape(1, 10, 2)).counts  # Monday to the next Wednesday
    (row,) = LagFeatures(counts, 19).of(*np.array([[0], [18], [1]]))

    def profile(day, slot):
        earlier = np.array([d for d in (0, 1, 2, 3, 4, 7, 8) if d < day])
        weights = 0.5 ** ((day - earlier) / 7) * np.where(day - earlier == 7, 4, 1)
        return np.average(2 * earlier + slot, weights=weights)

    lags, usual = [17, 16, 15, 14], [profile(8, 1), profile(8, 0), profile(7, 1), profile(7, 0)]
    assert row[:11] * 10 == pytest.approx([*lags, *usual, profile(9, 1), 17, 5])
    assert row[11:] == pytest.approx([1 / 2, 2 / 6, 1, 1 / 2])


@pytest.mark.parametrize(
    "regressor",
    [
        Ridge(),
        PoissonRegressor(alpha=0, max_iter=500),
        KNeighborsRegressor(),
        make_pipeline(StandardScaler(), ExtraTreesRegressor(10)),
    ],
)
def test_any_regressor_beats_last_week_repeatably_and_is_left_unfitted(regressor):
    first, again, rival = (
        railnb.backtest(CITY, model, TEST, horizon=3).scores()
        for model in (regressor, regressor, "last-week")
    )
    assert (first.MAE < rival.MAE).all()
    assert first.coverage.between(84, 96).all()
    pd.testing.assert_frame_equal(first, again)
    assert not hasattr(regressor, "n_features_in_")


@needs_real_data
def test_hangzhou():
    city = railnb.load("hangzhou", data=DATA, slot="15min", last_day="2019-01-25")
    ridge, function, rival = (
        railnb.backtest(city, model, "2019-01-21", horizon=4).scores()
        for model in (Ridge(), repeat_yesterday, "last-week")
    )
    assert (ridge.MAE < rival.MAE).all()
    assert pd.concat([ridge, function]).coverage.between(86, 94).all()


def test_a_function_is_handed_the_past_and_nothing_else():
    y, handed = CITY.counts.flat[0], []

    def spy(past, horizon):
        assert past.base is None and past.tolist() == y[: len(past)].tolist()
        handed.append(len(past))
        answer = np.full(horizon, len(past))
        past[:] = -1
        return answer

    one = CITY.with_counts(CITY.counts.take([0]))
    result = railnb.backtest(one, spy, TEST)
    assert result.on(result.actual.days).ravel().tolist() == list(range(21 * 16, 28 * 16))
    assert railnb.forecast(one, spy, 2).forecast.tolist() == [len(y)] * 2 == [max(handed)] * 2


def test_a_function_sees_no_gap_and_gets_a_calibrated_interval():
    values = demand(20, 28)
    values[0, 24, 5] = np.nan
    result = railnb.backtest(city_of(values), repeat_yesterday, TEST)
    assert result.on(result.actual.days)[0, 4, 5] == values[0, 23, 5]
    assert result.notes.station.tolist() == ["S0"]
    assert 87 < result.scores().coverage[1] < 93


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: railnb.backtest(pd.DataFrame(), "profile", TEST), "DataFrame.*railnb.load"),
        (lambda: railnb.forecast("hangzhou", "profile", 1), "'hangzhou'.*railnb.load"),
        (lambda: railnb.check(CITY.counts), "Counts.*railnb.load"),
        (lambda: railnb.destinations(None, "ranker", TEST), "railnb.load"),
        (lambda: railnb.destinations(CITY, Ridge(), TEST), "Choose from most-frequent"),
        (lambda: railnb.LivePredictor(pd.DataFrame()), "railnb.load"),
        (lambda: railnb.load(["a.csv"]), "list.*a frame"),
        (lambda: railnb.write_table(CITY.counts, "a.csv"), "to_frame"),
        (lambda: railnb.backtest(CITY, object(), TEST), "scikit-learn regressor"),
        (lambda: railnb.backtest(CITY, StandardScaler(), TEST), "scikit-learn regressor"),
        (lambda: railnb.backtest(CITY, lambda past: 1, TEST), r"\(past, horizon\)"),
        (lambda: railnb.backtest(CITY, LogisticRegression(), TEST), "classes, not numbers"),
        (lambda: railnb.backtest(CITY, lambda p, h: [1, 2], TEST), r"returned \[1, 2\]"),
        (lambda: railnb.backtest(CITY, lambda p, h: {"mean": 1}, TEST), "1 finite number"),
        (lambda: railnb.backtest(CITY, "profile", None), "not a date"),
        (lambda: railnb.backtest(CITY, "profile", 20240325), "not a date"),
        (lambda: railnb.backtest(CITY, "profile", TEST, horizon=1.5), "whole number of slots"),
        (lambda: railnb.backtest(CITY, "profile", TEST, seed="a"), "seed is a whole number"),
        (lambda: railnb.workers(0).__enter__(), "--jobs"),
        (lambda: railnb.build(CITY, "out", chapters="data", models=Ridge()), "--chapter compare"),
    ],
)
def test_a_wrong_argument_gets_its_remedy(call, message):
    with pytest.raises(railnb.InputError, match=message):
        call()


FILE = """
from sklearn.linear_model import Ridge
from neighbour_of_a_model import LEVEL
ridge = Ridge(2.0)
def flat(past, horizon):
    return [LEVEL] * horizon
def typed(past: Unimported, horizon: int):
    return [LEVEL] * horizon
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CITY.counts.to_frame().to_csv("counts.csv", index=False)
    (tmp_path / "mine.py").write_text(FILE)
    (tmp_path / "neighbour_of_a_model.py").write_text("LEVEL = 7")
    (tmp_path / "broken.py").write_text("x = 1\nimport no_such_library")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_model_in_a_file(folder, capsys, jobs):
    assert main(f"forecast counts.csv --model mine.py:flat --jobs {jobs} -o f.csv".split()) == 0
    assert pd.read_csv("f.csv").forecast.tolist() == [7] * 6
    assert main(f"backtest counts.csv --model mine.py:ridge --test-from {TEST}".split()) == 0
    mae = railnb.backtest(CITY, Ridge(2.0), TEST).scores().MAE[1]
    printed = capsys.readouterr().out
    assert "ridge on counts" in printed and f"{mae:.3f}" in printed


def test_a_type_that_only_a_type_checker_imports(folder, capsys):
    command = ["forecast", "counts.csv", "--model", "mine.py:typed", "-o", "f.csv", "--jobs"]
    assert main([*command, "1"]) == 0
    assert pd.read_csv("f.csv").forecast.tolist() == [7] * 6
    assert main([*command, "2"]) == 2  # cloudpickle evaluates annotations
    assert (
        "name 'Unimported' is not defined). Mend that, or use --jobs 1" in capsys.readouterr().err
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("mine.py", "such as my_file.py:Name"),
        ("other.py:flat", "no file other.py"),
        ("mine.py:Flat", "nothing called Flat. It has Ridge, LEVEL, ridge, flat"),
        ("mine.py:LEVEL", "The model is 7"),
        ("broken.py:x", "broken.py, line 2: ModuleNotFoundError"),
        ("pooling", "no model 'pooling'"),
    ],
)
def test_a_wrong_file(folder, capsys, model, message):
    assert main(["forecast", "counts.csv", "--model", model, "-o", "f.csv"]) == 2
    assert message in capsys.readouterr().err
