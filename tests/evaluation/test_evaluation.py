from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import city_of, demand
from sklearn import metrics as sklearn

import railnb
from railnb.evaluation.metrics import mase_scale, score
from railnb.models.base import Forecast, Forecaster


def test_metrics_equal_scikit_learns():
    y, f = np.random.default_rng(0).uniform(1, 99, (2, 50))
    ours = score(y, f)
    assert ours["MAE"] == pytest.approx(sklearn.mean_absolute_error(y, f))
    assert ours["RMSE"] == pytest.approx(sklearn.root_mean_squared_error(y, f))
    assert ours["MAPE"] == pytest.approx(100 * sklearn.mean_absolute_percentage_error(y, f))
    assert ours["R2"] == pytest.approx(sklearn.r2_score(y, f))


def test_metrics_by_hand():
    y, f = np.array([0, 10, 20, np.nan]), np.array([2, 11, 15, np.nan])
    ours = score(y, f, f - 2, f + 2, scale=mase_scale(np.array([[[1.0], [5], [1]]])))
    expected = {"MAPE": 17.5, "WMAPE": 80 / 3, "MASE": 2 / 3, "within_10": 50, "zero_cells": 1}
    expected |= {"cells": 3, "coverage": 200 / 3, "interval_score": 4 + 20 * 3 / 3}
    assert {key: ours[key] for key in expected} == pytest.approx(expected)


@dataclass(frozen=True)
class Broken(Forecaster):
    name = "broken"

    def predict(self, city, origins, horizon):
        return Forecast(np.full((3, len(city.counts.series), len(origins), horizon), np.nan))


def test_a_nan_forecast_is_an_error():
    with pytest.raises(ValueError, match="NaN"):
        score(np.ones(2), np.array([1, np.nan]))
    with pytest.raises(ValueError, match="broken returned a forecast that is NaN"):
        railnb.backtest(city_of(demand()), Broken(), "2024-03-20")


def test_backtest_rows_equal_a_shift():
    city = city_of(demand())
    frame = railnb.backtest(
        city, "last-value", "2024-03-20", horizon=3, test_to="2024-03-21"
    ).to_frame()
    assert list(frame) == [
        "time",
        "station",
        "direction",
        "horizon",
        "actual",
        "forecast",
        "lower",
        "upper",
    ]
    counts = city.counts.to_frame()
    for h, rows in frame.groupby("horizon"):
        shifted = counts.assign(expected=counts.groupby("station")["count"].shift(h))
        both = rows.merge(shifted)
        assert len(both) == 3 * (32 - h + 1)
        assert both.forecast.tolist() == both.expected.tolist()
        assert both.actual.tolist() == both["count"].tolist()


@pytest.mark.parametrize("name", ["last-week", "profile", "sarima"])
def test_intervals_are_near_their_level_after_a_single_week(name):
    result = railnb.backtest(city_of(demand(20, 14)), name, "2024-03-11", horizon=2)
    assert result.scores().coverage.between(78, 97).all()


def test_a_forecast_crosses_midnight_into_a_holiday():
    days = pd.date_range("2024-04-15", "2024-04-30")  # 1 May is a Wednesday
    values = np.where(np.array(days.day_of_week < 5)[None, :, None], 100.0, 10.0) + np.arange(4)
    values[0, -1, 2:] = np.nan
    frame = railnb.forecast(city_of(values, days=days, start=22 * 60, country="DE"), "profile", 3)
    assert frame.time.astype(str).tolist() == [
        "2024-05-01 00:00:00",
        "2024-05-01 01:00:00",
        "2024-05-01 22:00:00",
    ]
    assert frame.forecast.tolist() == pytest.approx([102, 103, 10])


def test_a_city_of_workdays_is_forecast_for_its_next_workday():
    city = city_of(demand(1, 10), days=pd.bdate_range("2024-03-04", periods=10))
    assert railnb.forecast(city, "sarima", 1).time[0] == pd.Timestamp("2024-03-18 06:00")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pooled", "needs 3 earlier days and has 1"),
        ("sarima", "needs 2 earlier workdays and has 1"),
        ("holiday", "only a holiday"),
        ("rider-split", "card records"),
        ("last-week", "same day of the week"),
    ],
)
def test_refusals_say_what_is_needed(name, message):
    with pytest.raises(railnb.Unsupported, match=message):
        railnb.backtest(city_of(demand(days=4)), name, "2024-03-05")
