import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from analysis.methods.arma.fit import fit_arma, leave_one_out_loss
from analysis.methods.arma.model import Arma, invert_ma
from tests.methods.simulated import arma_series


@given(st.integers(1, 300), st.floats(-0.999, 0.999))
def test_the_banded_filter_is_the_plain_recursion(length, theta):
    rows = np.random.default_rng(length).normal(size=(3, length))
    filtered = invert_ma(rows, np.array([theta, 0.0]))
    np.testing.assert_allclose(filtered[0], lfilter([1], [1, theta], rows), atol=1e-9)
    np.testing.assert_allclose(filtered[1], rows)


@pytest.mark.parametrize(
    ("ar", "ma"),
    [((0.85,), -0.4), ((-0.3,), 0.7), ((0.6,), 0), ((0.4, 0.1, -0.1, 0.3), 0), ((1.1, -0.5), 0.4)],
)
def test_known_parameters_are_recovered(ar, ma):
    model = fit_arma(arma_series(40_000, 0.5, ar, ma), ar=len(ar), ma=int(ma != 0))
    assert model.ar == pytest.approx(ar, abs=0.03)
    assert model.ma == pytest.approx(ma, abs=0.03)
    assert model.intercept == pytest.approx(0.5, abs=0.06)
    assert model.variance == pytest.approx(4, rel=0.03)
    assert not model.exact


@pytest.mark.parametrize(("ar", "ma"), [((0.85,), -0.4), ((1.1, -0.5), 0.4)])
def test_estimates_forecasts_and_variances_agree_with_statsmodels(ar, ma):
    y = arma_series(1500, 0.5, ar, ma)
    ours = fit_arma(y, ar=len(ar))
    peer = ARIMA(y, order=(len(ar), 0, 1))
    # Exact and conditional likelihood differ by terms of order 1/n.
    parameters = [ours.mean, *ours.ar, ours.ma, ours.variance]
    assert parameters == pytest.approx(peer.fit().params, abs=0.02)
    ahead = peer.filter(parameters).get_forecast(12)
    assert ours.forecast(y, 12) == pytest.approx(ahead.predicted_mean)
    assert (ours.error_loadings(12) ** 2).sum(axis=1) == pytest.approx(ahead.var_pred_mean)


def searched_optimum(y, weights):
    """The least loss over a fine grid of θ, with its ρ and θ, by another route than ours."""
    root = np.sqrt(weights[1:] / weights[1:].sum())
    found = []
    for theta in np.tanh(np.linspace(-1, 1, 201) * np.arctanh(0.999)):
        rows = lfilter([1], [1, theta], [np.ones(len(y) - 1), y[:-1], y[1:]]) * root
        fit = lsq_linear(rows[:2].T, rows[2], ([-np.inf, -0.999], [np.inf, 0.999]), method="bvls")
        found.append((2 * fit.cost, fit.x[1], theta))
    return min(found)


@settings(max_examples=40)
@given(st.integers(0, 10_000), st.floats(-0.99, 0.99), st.floats(-1, 1), st.floats(0, 3))
def test_the_best_optimum_is_found_under_extreme_weights(seed, rho, theta, spread):
    y = arma_series(300, ar=(rho,), ma=theta, seed=seed)
    weights = np.exp(spread * np.random.default_rng(seed + 1).normal(size=300))
    model = fit_arma(y, weights)
    assert abs(model.ar[0]) <= 0.999 and abs(model.ma) < 0.9985
    least, best_rho, best_theta = searched_optimum(y, weights)
    if max(abs(best_rho), abs(best_theta)) < 0.998 and not (best_rho < -0.5 < 0.5 < best_theta):
        loss = np.average(model.residuals(y)[1:] ** 2, weights=weights[1:])
        assert loss == pytest.approx(model.variance)
        assert loss <= least * (1 + 1e-6)


def test_noise_gives_neither_a_sawtooth_nor_a_fit_on_the_bound():
    samples = np.random.default_rng(5).normal(size=(40, 96))
    for model in map(fit_arma, samples):
        assert not model.ar[0] < -0.5 < 0.5 < model.ma
        assert max(abs(model.ar[0]), abs(model.ma)) < 0.9985


def test_a_sawtooth_that_is_in_the_data_is_kept():
    model = fit_arma(arma_series(600, ar=(-0.95,), ma=0.6))
    assert (*model.ar, model.ma) == pytest.approx((-0.95, 0.6), abs=0.08)


def test_without_an_interior_optimum_the_fit_is_the_exact_one_of_statsmodels():
    y = arma_series(180) / 3 + (np.arange(180) / 55) ** 2
    assert searched_optimum(y, np.ones(180))[1] == pytest.approx(0.999)
    model, peer = fit_arma(y), ARIMA(y, order=(1, 0, 1))
    assert model.exact
    parameters = np.array([model.mean, *model.ar, model.ma, model.variance])
    assert peer.loglike(parameters) == pytest.approx(
        peer.fit([5, 0.9, -0.5, 1], cov_type="none").llf, abs=0.01
    )


def test_weights_pick_out_a_regime():
    y = np.concatenate([arma_series(8000, 0.5, (0.2,), 0.3), arma_series(8000, 1, (0.9,), -0.5)])
    model = fit_arma(y, np.repeat([0.0, 1.0], 8000))
    assert (*model.ar, model.ma) == pytest.approx((0.9, -0.5), abs=0.03)


@pytest.mark.parametrize(("ar", "ma"), [(1, 0), (1, 1), (2, 1), (4, 0)])
def test_explosive_data_give_a_stationary_fit_by_exact_likelihood(ar, ma):
    y = 1.05 ** np.arange(100) + np.random.default_rng(0).normal(0, 0.1, 100)
    model = fit_arma(y, ar=ar, ma=ma)
    assert np.abs(np.roots([1, *np.negative(model.ar)])).max() < 1
    assert model.exact


def test_an_overdifferenced_series_does_not_end_on_the_ma_bound():
    shocks = np.random.default_rng(1).normal(size=200)
    shocks[:2] = 0
    assert abs(fit_arma(np.diff(shocks)).ma) < 0.9985


@pytest.mark.parametrize(("ma", "tolerance"), [(0, 1e-9), (1, 0.02)])
def test_the_closed_form_matches_refitting_without_each_month(ma, tolerance):
    y = arma_series(120)
    weights = np.exp(np.random.default_rng(2).normal(size=120) / 2)
    errors = [
        fit_arma(y, weights * (np.arange(120) != month), ma=ma).residuals(y)[month]
        for month in range(1, 120)
    ]
    refitted = np.average(np.square(errors), weights=weights[1:])
    assert leave_one_out_loss(y, weights[None], ma=ma)[0] == pytest.approx(refitted, rel=tolerance)
    assert fit_arma(y, weights, ma=ma).variance != pytest.approx(refitted, rel=tolerance)


def test_the_ma_term_enters_at_the_first_step_only():
    # The residuals are 0, 3 − 1 − 1 = 1 and 4 − 1 − 1.5 − 0.2 = 1.3.
    path = Arma(1.0, (0.5,), 0.2).forecast(np.array([2.0, 3.0, 4.0]), 2)
    assert path == pytest.approx([3.26, 2.63])
