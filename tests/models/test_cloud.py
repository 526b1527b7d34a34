"""The cloud model against cases worked by hand and planted truths."""

import numpy as np
import pytest
from helpers import city_of, demand

import railnb
from railnb.models.cloud import generators
from railnb.models.cloud.concepts import bell, peak_transform, promote
from railnb.models.cloud.rules import Clock, fire, flow_cloud


def test_backward_cloud_by_hand():
    assert generators.backward(np.array([1.0, 2, 3, 6])) == pytest.approx(
        (3, 1.5 * np.sqrt(np.pi / 2), np.sqrt(14 / 3 - 1.125 * np.pi))
    )
    assert generators.backward(np.array([0.0, 2] * 6)).he == 0


def test_backward_recovers_the_forward_cloud():
    drops, certainty = generators.forward(generators.Cloud(50.0, 10.0, 2.0), 200_000, 0)
    assert generators.backward(drops) == pytest.approx((50, 10, 2), abs=0.1)
    assert certainty.mean() == pytest.approx(1 / np.sqrt(2), abs=0.005)


def test_the_peak_transform_finds_planted_bells():
    t = np.arange(68)
    found, heights = peak_transform(900 * bell(t, 10, 3) + 600 * bell(t, 48, 5))
    assert found.ex.tolist() == [10, 48]
    assert (*found.en, *heights) == pytest.approx((3, 5, 900, 600), rel=0.06)


def test_promotion_and_merging_by_hand():
    twins = generators.Cloud(np.array([0.0, 2]), np.ones(2), np.array([0.1, 0.3]))
    merged, _ = promote(twins, np.ones(2), 1)
    assert np.ravel(merged) == pytest.approx([1, 2 * 0.8413, 0.2], abs=1e-3)
    assert generators.trend_share(30, 10, "entropy") == pytest.approx(0.25)
    assert generators.trend_share(30, 10, "precision") == pytest.approx(0.9)


def test_a_rule_by_hand():
    time = generators.Cloud(np.array([2.0]), np.ones(1), np.zeros(1))
    clock = Clock.read(time, 5, np.zeros(1))  # z is 2, 1, 0, 1, 2
    ex, en = flow_cloud(np.array([10.0, 20, 30, 25, 10]), clock)
    assert en[[0, -1]] == pytest.approx([-10, -9])  # (1 x -5 + 2 x -20) / (1 + 4) on the right
    assert fire(ex, en, clock) == pytest.approx([10, 20, 30, 21, 12])


@pytest.mark.parametrize("horizon", [1, 56])
@pytest.mark.parametrize("name", ["nanjing-sim", "suzhou-sim", "changsha-sim", "beijing-sim"])
def test_an_identical_noise_free_day_comes_back(name, horizon):
    counts = railnb.load(name).counts
    day = np.nanmean(counts.values[:, counts.workday].sum(axis=0), axis=0)
    city = city_of(np.tile(day, (1, 5, 1)), slot=counts.slot, start=counts.start)
    rows = railnb.backtest(city, "cloud", "2024-03-07", horizon=horizon).to_frame()
    rows = rows[rows.horizon == horizon]
    assert (rows.actual - rows.forecast).abs().sum() < 0.1 * rows.actual.sum()
    assert (rows.forecast > 0.3 * rows.actual)[rows.actual > day.max() / 10].all()


def test_a_busy_slot_is_never_forecast_as_empty():
    rows = railnb.backtest(
        city_of(demand(6, 21, 32), slot=30), "cloud", "2024-03-18", horizon=8
    ).to_frame()
    assert (rows.forecast > 0.25 * rows.actual).all()
