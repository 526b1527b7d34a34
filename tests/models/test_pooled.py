"""The first hours of `pooled`, against planted truths and independent answers."""

import numpy as np
import pytest
from helpers import city_of, demand
from scipy.special import huber
from sklearn.linear_model import Ridge

import railnb
from railnb.models.pooled import Pooled, like_days, network, streaks
from railnb.models.pooled.days_ahead import DaysAhead
from railnb.models.pooled.model import example_weights


def test_pooled_learns_exits_from_other_stations_entries_and_covers():
    rng = np.random.default_rng(0)
    values = demand(8, 35, 32).reshape(8, -1)
    values[0] = rng.integers(200, 1000, values.shape[1])
    values[1, 1:] = values[0, :-1]  # all who enter there leave here, a slot later
    city = city_of(values.reshape(8, 35, 32), slot=30)
    pooled, profile = (railnb.backtest(city, name, "2024-04-01") for name in ("pooled", "profile"))
    errors = [
        np.abs(run.on(run.actual.days) - run.actual.values).mean(axis=(1, 2))
        for run in (pooled, profile)
    ]
    assert errors[0][1] < 0.4 * errors[1][1]
    assert errors[0][2:].sum() < 0.85 * errors[1][2:].sum()
    assert 87 < pooled.scores().coverage[1] < 93


def test_the_networks_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    x = network.Examples(
        rng.normal(size=(9, 3)), rng.normal(size=(9, 4)), *rng.integers(0, 2, (2, 9))
    )
    shapes = {"inputs": (4, 5), "bias": 5, "series": (2, 5), "slot": (2, 5), "outputs": (5, 3)}
    w = {name: rng.normal(size=shape) for name, shape in (shapes | {"blend": 3}).items()}
    z, weight, kept = 3 * rng.normal(size=9), rng.random(9), 2 * rng.integers(0, 2, (9, 5))

    def loss(weights):
        return np.mean(weight * huber(2, network.forward(weights, x, kept).z - z))

    for name, gradient in network.gradients(w, x, z, weight, kept).items():
        step = 1e-6 * rng.normal(size=gradient.shape)
        change = loss(w | {name: w[name] + step}) - loss(w)
        assert change == pytest.approx((gradient * step).sum(), rel=1e-3)


def test_the_like_days_weights_are_a_ridge_regression_on_the_slots_so_far():
    rng = np.random.default_rng(0)
    r, z = rng.normal(size=(6, 3, 10)), rng.normal(size=(6, 1, 10))  # [slot, day, series]
    memory = like_days.fading(6, half_life=1)
    assert memory[2].tolist() == [0.125, 0.25, 0.5, 0, 0, 0]
    fitted = Ridge(alpha=0.2 * 10 + 3, fit_intercept=False).fit(
        np.concatenate(r[:3].transpose(0, 2, 1)), z[:3].ravel(), np.repeat([0.125, 0.25, 0.5], 10)
    )
    assert like_days.network_weights(r, z, memory)[2, :, 0] == pytest.approx(fitted.coef_)


def test_like_days_find_out_which_of_two_timetables_runs_today():
    rng = np.random.default_rng(0)
    rate = 300 * rng.uniform(0.5, 1.5, (12, 2, 32))[:, rng.integers(0, 2, 35)]
    signals = Pooled().prepare(DaysAhead(city_of(rng.poisson(rate), slot=30)), 28)
    steps = np.arange(28 * 32, 35 * 32).reshape(7, 32)[:5, 4:].ravel()
    for guess in like_days.from_like_days(signals, 2).values():
        for h in (0, 1):
            both = guess[h][:, steps - 1 - h].ravel(), signals.z[:, steps].ravel()
            assert np.corrcoef(*both)[0, 1] > 0.9


def test_a_late_upload_does_not_come_back_in_the_next_hour_of_later_days():
    values = np.random.default_rng(0).poisson(1000, (3, 35, 16))
    values[:, 28, 9] += 20_000
    run = railnb.backtest(city_of(values), "pooled", "2024-04-01")
    assert run.on(run.actual.days)[:, 1:, 9] == pytest.approx(1000, rel=0.15)


def test_examples_weights_by_hand():
    guesses = np.array([[0, 0], [0, 0], [0, 0], [3, -3]])
    weights = example_weights(np.full(4, 8), np.array([0, 0, 1, 0]), np.arange(4), guesses)
    assert weights == pytest.approx([18.4, 8, 2, 4])


def test_a_streak_by_hand():
    misses = np.array([[[4, 3, 5, 6], [-2, -1, -7, -1], [4, 3, -1, 6], [4, np.nan, 5, 6]]])
    found = streaks.correction(misses, np.full(4, 8), horizon=3, per_day=10)
    assert found[0] == pytest.approx(np.array([[2.7, 1.89, 0], [-0.5, -0.35, 0], [0] * 3, [0] * 3]))
    assert not streaks.correction(misses, np.full(4, 3), horizon=3, per_day=10).any()


@pytest.mark.parametrize("times", [0.55, 1.5, 2.5])
def test_a_day_unlike_any_before_it_is_followed(times):
    values = demand(4, 29, 64)
    values[:, -1] = np.round(times * values[:, -1])
    run = railnb.backtest(city_of(values, slot=15), "pooled", "2024-04-01")
    made = run.on(run.actual.days)[:, 0, 8:]
    assert made.sum() == pytest.approx(values[:, -1, 8:].sum(), rel=0.1)


@pytest.mark.parametrize("horizon", [1, 4, 10])
def test_a_station_with_no_profile_yet_starts_from_its_last_value(horizon):
    values = demand(3, 22, 16)
    values[0, :-1] = np.nan
    run = railnb.backtest(city_of(values), "pooled", "2024-03-25", horizon=horizon)
    mean, lower, upper = (part[0, 1:, 0] for part in run.made)
    assert mean == pytest.approx(values[0, -1, :-1])
    assert (lower < mean).all() and (mean < upper).all()
