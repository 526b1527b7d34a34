import warnings

import numpy as np
import pytest
from statsmodels.tsa.arima_process import arma_generate_sample
from statsmodels.tsa.statespace.sarimax import SARIMAX

from railnb import InputError, Unsupported, arima


def case(seed):
    rng = np.random.default_rng(seed)
    order = tuple(int(n) for n in rng.integers(0, [3, 2, 3]))
    seasonal = (*(int(n) for n in rng.integers(0, 2, 3)), 4) if seed % 2 else (0, 0, 0, 0)
    ar, ma = [1, -rng.uniform(-0.9, 0.9)], [1, rng.choice([-0.99, -0.4, 0.5])]
    return arma_generate_sample(ar, ma, 150, distrvs=rng.standard_normal), order, seasonal


@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_statsmodels(seed):
    y, order, seasonal = case(seed)
    ours = arima.fit(y, order, seasonal)
    with warnings.catch_warnings(action="ignore"):
        model = SARIMAX(y, order=order, seasonal_order=seasonal, simple_differencing=True)
        same, best = model.filter(ours.params), model.fit(disp=False)
        levels = SARIMAX(y, order=order, seasonal_order=seasonal, use_exact_diffuse=True)
        theirs = levels.filter(ours.params).get_forecast(9)
    assert (ours.loglike, ours.aic, ours.bic) == pytest.approx((same.llf, same.aic, same.bic))
    assert ours.loglike >= best.llf - 1e-3
    mean, variance = ours.forecast(9)
    assert mean == pytest.approx(theirs.predicted_mean, abs=1e-5)
    assert variance == pytest.approx(theirs.var_pred_mean, rel=1e-5)


def test_differenced_noise_puts_the_ma_root_at_one():
    y = np.random.default_rng(1).normal(size=400)
    fitted = arima.fit(y, (0, 1, 1), (0, 1, 1, 12))
    assert fitted.converged
    assert fitted.params == pytest.approx([-1, -1, 1], abs=0.2)


def test_ar1_by_hand():
    model = arima.Arima(np.array([1.0, 2.0]), (1, 0, 0), (0, 0, 0, 0), np.array([0.5, 3.0]))
    # y_1 ~ N(0, 4), and y_2 given y_1 ~ N(0.5, 3)
    assert model.loglike == pytest.approx(-np.log(2 * np.pi) - np.log(12) / 2 - 1 / 8 - 2.25 / 6)
    assert np.array(model.forecast(2)) == pytest.approx(np.array([[1, 0.5], [3, 3.75]]))


def test_each_origin_equals_a_forecast_from_the_series_cut_there():
    y, _, _ = case(3)
    y[[0, 2, 70, 118]] = np.nan
    fitted = arima.fit(y[:100], (1, 1, 1), (0, 1, 1, 4))
    means, variances = fitted.append(y[100:]).forecast_from(np.array([100, 120]), 6)
    assert np.array([means[1], variances[1]]) == pytest.approx(
        np.array(fitted.append(y[100:120]).forecast(6))
    )
    assert means[0] == pytest.approx(fitted.forecast(6)[0])


def test_a_gap_is_its_own_forecast_and_not_in_the_likelihood():
    model = arima.Arima(np.array([4.0, np.nan]), (1, 0, 0), (0, 0, 0, 0), np.array([0.5, 1.0]))
    assert model.nobs == 1
    assert model.forecast(1)[0] == pytest.approx([1.0])


def test_search_finds_a_planted_order():
    y = arma_generate_sample(
        [1, -0.6, 0.5], [1], 800, distrvs=np.random.default_rng(0).standard_normal
    )
    best, table = arima.search(
        y, [((p, 0, q), (0, 0, 0, 0)) for p in range(4) for q in range(2)], "bic"
    )
    assert best.order == (2, 0, 0)
    assert best.params == pytest.approx([0.6, -0.5, 1], abs=0.1)
    assert best.bic == table.bic.min()


def test_a_fit_is_the_same_whatever_else_is_in_memory():
    rng = np.random.default_rng(0)
    for y in rng.normal(size=(12, 160)):
        found, litter = set(), []
        for _ in range(4):
            litter += [1e6 * rng.normal(size=rng.integers(1, 2000)) for _ in range(30)][::3]
            found.add(arima.fit(y, (3, 0, 3)).params.tobytes())
        assert len(found) == 1


def test_refusals_say_why():
    with pytest.raises(Unsupported, match="needs 28 values and the series has 20"):
        arima.fit(np.arange(20.0), (1, 0, 0), (0, 1, 1, 24))
    with pytest.raises(Unsupported, match="constant"):
        arima.fit(np.full(50, 7.0), (1, 1, 1))
    with pytest.raises(InputError, match="season"):
        arima.fit(np.arange(50.0), (1, 1, 1), (1, 0, 0, 0))


def test_a_fit_on_a_flat_likelihood_is_the_same_on_every_call():
    rng = np.random.default_rng(0)
    for _ in range(10):
        y = rng.poisson(np.tile(rng.uniform(20, 900, 24), 10)).astype(float)
        found = set()
        for _ in range(3):
            litter = [1e3 * rng.normal(size=size) for size in rng.integers(100, 20_000, 30)]
            del litter  # leaves other numbers in the memory that the optimiser is given
            found.add(arima.fit(y, (3, 1, 2), (2, 1, 3, 24)).loglike)
        assert len(found) == 1
