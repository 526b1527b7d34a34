from dataclasses import replace

import numpy as np
import pytest
from helpers import city_of, repeat_yesterday, weekly
from sklearn.linear_model import Ridge

import railnb
from railnb.models.conformal import upper_quantile

CITY, _ = weekly("2024-01-01", "2024-04-21", series=8, slots=12, noise=0.05)
MODELS = ["last-value", "last-week", "profile", "sarima", "cloud", "arma-rbf", "pooled"]


def coverage(result, where=True):
    y, (_, lower, upper) = result.counted, result.made
    return 100 * ((lower <= y) & (y <= upper))[np.isfinite(y) & where].mean()


def test_the_conformal_rank_by_hand():
    assert upper_quantile(np.arange(1.0, 100)) == 90
    assert upper_quantile(np.arange(1.0, 20)) == 18


@pytest.mark.parametrize("model", [*MODELS, Ridge, repeat_yesterday])
def test_one_slot_ahead_covers_in_peaks_and_out_of_them(model):
    result = railnb.backtest(CITY, model, "2024-03-25")
    usual = CITY.counts.values.sum(axis=(0, 1))
    peak = (usual > np.quantile(usual, 0.7))[result.steps % 12]
    assert 86 < coverage(result, peak) < 94
    assert 86 < coverage(result, ~peak) < 94


@pytest.mark.parametrize("model", MODELS)
def test_the_second_week_ahead_is_covered(model):
    result = railnb.backtest(CITY, model, "2024-02-26", horizon="14d", every="7d")
    assert 85 < coverage(result, np.arange(14 * 12) >= 7 * 12) < 95


@pytest.mark.parametrize("model", ["last-value", "last-week", "profile", "sarima", "pooled"])
def test_one_series_of_daily_totals_is_covered(model):
    city = railnb.load(weekly("2023-01-02", "2024-04-21", series=1, noise=0.1)[0], slot="1D")
    assert 84 < coverage(railnb.backtest(city, model, "2023-07-03")) < 96


def test_the_hours_between_near_and_far_have_intervals_from_their_own_errors():
    city, _ = weekly("2024-01-01", "2024-04-21", series=8, slots=12, noise=0.15)
    result = railnb.backtest(city, "pooled", "2024-02-26", horizon=5, every=5)
    totals = result.totals()
    assert 87 < coverage(result) < 93
    assert 0.86 < totals.actual.between(totals.lower, totals.upper).mean() < 0.94


def test_a_total_from_midday_has_an_interval_for_that_time_of_day():
    city, _ = weekly("2024-01-01", "2024-04-21", series=8, slots=18, noise=0.15)
    totals = railnb.backtest(city, "pooled", "2024-03-11", horizon=4, every="6h").totals()
    totals = totals[totals.level == "station"]
    inside = totals.actual.between(totals.lower, totals.upper)
    assert inside.groupby(totals.origin.dt.hour).mean().between(0.83, 0.97).all()


def test_a_forecast_of_zero_does_not_mean_that_a_station_is_shut():
    values = CITY.counts.values.copy()
    values[..., -1] = 0
    city = city_of(values, days=CITY.counts.days)
    totals = railnb.backtest(city, "last-value", "2024-03-11", horizon="1d", every="1d").totals()
    assert (totals.forecast == 0).all()
    assert totals.actual.between(totals.lower, totals.upper).mean() > 0.85
    monday = railnb.outlook(city, "last-value", "1d").days.iloc[0]
    assert monday.usual == pytest.approx(values[:, -7].sum(), rel=0.1)


def test_totals_add_up_and_have_narrower_intervals_of_their_own():
    groups = {"A": ["S0", "S1", "S2"], "B": ["S2", "S3"]}
    city = replace(CITY, known=replace(CITY.known, groups=groups))
    result = railnb.backtest(city, "pooled", "2024-02-12", horizon="7d", every="7d", refit="99d")
    totals, frame = result.totals(), result.to_frame()
    columns, stations = ["actual", "forecast"], groups | {"all": frame.station, "S5": ["S5"]}
    for name, members in stations.items():
        rows = frame[frame.station.isin(members)]
        added = rows.groupby(rows.time.dt.normalize())[[*columns, "lower", "upper"]].sum()
        own = totals[totals.name == name]
        assert own[columns].to_numpy() == pytest.approx(added[columns].to_numpy())
        assert (own.upper - own.lower).sum() < 0.95 * (added.upper - added.lower).sum()
    assert 0.86 < totals.actual.between(totals.lower, totals.upper).mean() < 0.96


def test_a_history_too_short_for_any_error_gets_a_wide_interval():
    row = railnb.forecast(city_of([[[1000]]], slot=1440, start=0), "last-value").iloc[0]
    assert row.lower < 750 and row.upper > 1250
