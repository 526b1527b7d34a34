"""Each count method against a case worked by hand and a planted truth."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import pywt
from arch import arch_model
from helpers import city_of, demand

import railnb
from railnb import arima
from railnb.models import baselines
from railnb.models.arma_rbf import denoising, network, segments
from railnb.models.arma_rbf.model import Hybrid
from railnb.models.holiday import correction as arima_garch
from railnb.models.holiday import scaling
from railnb.models.rider_split import regulars
from railnb.models.sarima import fit_arma, fit_stable_arma


def test_baselines_by_hand():
    counts = city_of(np.arange(20.0).reshape(1, 10, 2)).counts  # Monday to the next Wednesday
    origin = np.array([15])  # the second Monday's second slot
    assert baselines.last_value(counts, origin, 2).tolist() == [[[14, 14]]]
    assert baselines.last_week(counts, origin, 2).tolist() == [[[1, 2]]]


def test_the_profile_by_hand():
    days = pd.DatetimeIndex(["2024-03-04", "2024-03-09", "2024-03-11", "2024-03-12", "2024-03-18"])
    counts = city_of([[[130], [999], [100], [40], [0]]], days=days).counts
    tuesday = 2 ** (-6 / 7)  # the Mondays weigh 4 / 4 and 4 / 2, and the Saturday nothing
    expected = (130 + 2 * 100 + tuesday * 40) / (3 + tuesday)
    assert baselines.profile(counts, np.array([4]), 1).item() == pytest.approx(expected)


def test_last_week_goes_by_date_when_days_are_missing():
    days = pd.bdate_range("2024-03-04", periods=7)
    counts = city_of(np.arange(7.0).reshape(1, 7, 1), days=days).counts
    assert baselines.last_week(counts, np.array([6]), 1).item() == 1


def test_holiday_baseline_by_hand():
    old, old_week = np.array([[30.0, 2]]), np.array([[10.0, 0], [30, 0]])
    coefficient = scaling.coefficients(old, old_week)
    assert coefficient.tolist() == [[1.5, 1.6]]  # an empty slot takes the day's ratio, 32 / 20
    assert scaling.baseline(coefficient, np.array([[40.0, 5]])).tolist() == [[60, 8]]


def test_a_holiday_that_doubles_exactly_is_forecast_exactly():
    days = pd.date_range("2018-09-15", "2018-09-24").append(
        pd.date_range("2019-09-06", "2019-09-15")
    )
    old = demand(2, 10)
    result = railnb.backtest(
        city_of(np.concatenate([old, 2 * old], 1), days=days, country="CN"), "holiday", "2019-09-12"
    )
    assert result.scores().MAE[1] == pytest.approx(0, abs=1e-6)
    assert list(result.skipped) == ["2019-09-12"]


def test_garch_is_recovered_in_passengers():
    rng, variance, shocks = np.random.default_rng(0), 1e4, []
    for z in rng.standard_normal(6000):
        shocks.append(np.sqrt(variance) * z)
        variance = 1000 + 0.2 * shocks[-1] ** 2 + 0.7 * variance
    shocks = np.array(shocks)
    fitted = arima_garch.fit_garch(shocks)
    assert (fitted.omega, fitted.alpha, fitted.beta) == pytest.approx((1000, 0.2, 0.7), rel=0.2)
    assert (
        arima_garch.arch_p_value(shocks)
        < 0.001
        < arima_garch.arch_p_value(rng.standard_normal(6000))
    )
    theirs = arch_model(shocks, mean="Zero", rescale=False).fix(
        [fitted.omega, fitted.alpha, fitted.beta]
    )
    assert fitted.variances(shocks, np.array([6000]), 3)[0] == pytest.approx(
        theirs.forecast(horizon=3).variance.iloc[-1]
    )


def test_garch_variances_of_a_random_walk_add_up():
    walk = arima.Arima(np.array([0.0, 2]), (0, 1, 0), (0, 0, 0, 0), np.array([9.0]))
    correction = arima_garch.Correction(walk, 0.0, arima_garch.Garch(1, 0.5, 0, first=2))
    mean, _, upper = (part[0] for part in correction.forecast(walk.y, np.array([2]), 2))
    assert ((upper - mean) / 1.644853627) ** 2 == pytest.approx([3, 3 + 2.5])


def test_known_commuters_are_split_off():
    days = pd.bdate_range("2024-03-04", periods=10)
    rides = {
        "always": range(10),
        "first week": range(4),
        "second week": range(5, 10),
        "keen": [0, 0, 0, 0, 5],
    }
    hour = dict(zip(rides, range(7, 11), strict=True))
    taps = [
        (card, days[d] + pd.Timedelta(hours=hour[card], minutes=i))
        for card in rides
        for i, d in enumerate(rides[card])
    ]
    city = railnb.load(pd.DataFrame(taps, columns=["card", "time"]), slot="1h")
    own, earlier = (regulars.regular_counts(city, 4, back)[0] for back in (0, 1))
    assert own[:5].sum(axis=0).tolist() == [5, 4, 0, 0]
    assert own[5:].sum(axis=0).tolist() == [5, 0, 5, 0]
    assert earlier.sum(axis=0).tolist() == [5, 0, 0, 0]


def test_spread_and_threshold_by_hand():
    assert regulars.spread(np.array([[1.0, 5], [3, 5], [5, 5]])) == 1
    printed = pd.DataFrame(
        {"share": [1, 0.6, 0.4, 0.2, 0.0834], "mean_spread": [9.3, 11.23, 11.79, 11.02, 10.78]},
        index=range(1, 6),
    )
    assert regulars.choose_threshold(printed, 0.1) == 4


def test_change_points_by_hand_and_planted():
    assert segments.waves(np.array([0.0, 2, 1, 3, 3, 0, 1])).tolist() == [0, 2, 5]
    y = np.repeat([10.0, 90, 20, 70], 48) + np.random.default_rng(0).normal(0, 2, 192)
    found = segments.change_points(y)
    assert all(np.abs(found - planted).min() <= 3 for planted in (48, 96, 144))
    assert all(np.abs(np.array([48, 96, 144]) - point).min() <= 4 for point in found)


@pytest.mark.parametrize("n", [128, 129])
def test_shrinking_matches_pywavelets_at_any_length(n):
    y = np.random.default_rng(0).normal(size=n)
    smooth, *details = pywt.wavedec(y, "db4", level=3)
    theirs = pywt.waverec([smooth, *(pywt.threshold(d, 0.8, "soft") for d in details)], "db4")
    assert denoising.shrink(y, np.full(n, 0.8), "db4", 3) == pytest.approx(theirs[:n])
    assert denoising.shrink(0 * y, np.zeros(n), "db4", 3).tolist() == [0] * n


def test_thresholds_follow_each_regimes_noise():
    regime = np.repeat([0, 1], 100)
    y = np.random.default_rng(0).normal(0, np.tile(np.repeat([1, 10], 100), 40))
    limit = denoising.thresholds(y, regime, "haar") / np.sqrt(2 * np.log(4000))
    assert limit[[0, -1]] == pytest.approx([1, 10], rel=0.1)
    assert denoising.snr(np.array([11.0]), np.array([10.0])) == pytest.approx(20)


def test_rbf_by_hand_and_on_a_planted_curve():
    fitted = network.Rbf(np.zeros((1, 6)), np.array([2.0]), np.array([1.0, 3]))
    assert fitted.ahead(np.array([[2.0, 0, 0, 0, 0, 0]])).item() == pytest.approx(
        1 + 3 * np.exp(-0.5)
    )
    y = np.sin(np.arange(900) * 0.7) ** 3
    fitted = network.fit_rbf(y, np.arange(6, 700))
    assert np.abs(fitted.ahead(network.lagged(y)[700:900])[:, 0] - y[700:]).mean() < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_the_best_cuts_are_those_of_an_exhaustive_search(seed):
    y = np.random.default_rng(seed).normal(np.repeat([0, 4, 1], 4))

    def cost(cuts):
        return sum(len(part) * part.var() + 2 for part in np.split(y, cuts))

    allowed = [
        list(cuts)
        for number in range(6)
        for cuts in combinations(range(2, 11), number)
        if (np.diff(cuts) > 1).all()
    ]
    assert segments.best_cuts(y, 2).tolist() == min(allowed, key=cost)


def test_the_correction_recovers_a_planted_drift_from_the_baseline():
    days = pd.date_range("2018-09-15", "2018-09-24").append(
        pd.date_range("2019-09-06", "2019-09-15")
    )
    rng = np.random.default_rng(0)
    values = np.tile(demand(4, 10, 64, size=2000), (1, 2, 1))
    values[:, -3:] += rng.normal(0, 10, (4, 3 * 64)).cumsum(axis=1).reshape(4, 3, 64)
    city = city_of(values, days=days, slot=15, country="CN")
    error = railnb.backtest(city, "holiday", "2019-09-15").scores().MAE[1]
    assert error == pytest.approx(10 * np.sqrt(2 / np.pi), rel=0.15)  # that of the steps alone


@pytest.mark.parametrize(("bend", "low", "high"), [(np.abs, 0.02, 1), (np.positive, -0.02, 0.005)])
def test_the_network_gains_on_arma_only_where_a_nonlinear_part_is_planted(bend, low, high):
    noise = np.random.default_rng(0).normal(size=3002)
    y = noise[2:] + 1.5 * (bend(noise[1:-1]) + bend(noise[:-2]))
    hybrid, origins = Hybrid.fit(y, 2000), np.arange(2000, 3000)
    linear, both = (
        np.mean((y[2000:] - f(origins, 1)[:, 0]) ** 2) for f in (hybrid.linear, hybrid.forecast)
    )
    assert low < 1 - both / linear < high


def test_splitting_pays_when_the_parts_are_planted_to_differ():
    rng = np.random.default_rng(0)
    drifting = rng.normal(0, 3, 2000).cumsum()
    jumpy = rng.normal(0, 3, 2000)

    def errors(y):
        return arima.fit(y[:1000], (0, 1, 1)).append(y[1000:]).residuals[1000:]

    split, direct = errors(drifting) + errors(jumpy), errors(drifting + jumpy)
    # The total's best error variance is 9 x (3 + sqrt 5) / 2, against 9 + 9 for the parts.
    assert split.var() / direct.var() == pytest.approx(4 / (3 + np.sqrt(5)), rel=0.07)


def test_k_means_finds_planted_clusters_with_no_random_start():
    middles = np.array([0.0, 10, 20])
    x = np.repeat(middles, 50)[:, None] + np.random.default_rng(0).normal(0, 0.1, (150, 6))
    found = network.k_means(x, 3)
    assert np.allclose(found, middles[:, None], atol=0.1)
    assert np.allclose(found, network.k_means(x[::-1], 3))


@pytest.mark.parametrize("seed", range(4))
def test_the_rival_arima_has_no_moving_average_root_at_one(seed):
    y = np.diff(np.random.default_rng(seed).normal(size=400))  # its true MA root is 1

    def growth(fitted):
        """Of the error after a lasting step, from 1,000 slots on to 2,000."""
        residuals = fitted.append(np.full(2000, 5.0)).residuals
        return residuals[-1] / residuals[-1001]

    assert growth(fit_stable_arma(y)) == pytest.approx(1, abs=0.01)
    assert growth(fit_arma(y)[0]) > 1.1
