from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression
from statsmodels.tsa.statespace.mlemodel import MLEModel

import analysis.methods
from analysis.methods import DEFAULT_METHODS, ML_METHODS, expand, get_method, ms_ar, tvp_ar
from analysis.methods.arma.model import Arma, design
from analysis.methods.base import CannotForecastError, History, SettingError
from analysis.methods.robust_ic import _noise
from tests.methods.simulated import arma_series, history, monthly

HISTORY = history()


def run(name, data=HISTORY, horizon=12, **settings):
    return get_method(name)(data, horizon, **settings)


@pytest.mark.parametrize("name", DEFAULT_METHODS)
def test_a_longer_horizon_extends_the_same_path(name):
    short, long = run(name, horizon=1), run(name, horizon=30)
    assert long.path.index.equals(pd.period_range("2021-01", "2023-06", freq="M"))
    assert short.path.iloc[0] == pytest.approx(long.path.iloc[0])
    if long.weights is not None:
        assert long.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", DEFAULT_METHODS)
def test_too_short_or_broken_a_history_is_refused(name):
    with pytest.raises(CannotForecastError):
        run(name, history("2020-05"))
    with pytest.raises(CannotForecastError, match="missing months"):
        run(name, replace(HISTORY, inflation=HISTORY.inflation.drop(pd.Period("1990-01"))))


@pytest.mark.parametrize("name", sorted(set(DEFAULT_METHODS) - {"last-year"}))
def test_constant_inflation_is_refused(name):
    with pytest.raises(CannotForecastError, match="does not vary"):
        run(name, replace(HISTORY, inflation=HISTORY.inflation * 0 + 2))


@pytest.mark.parametrize("name", ["ic", "robust-ic", "similarity"])
@pytest.mark.parametrize("span", [("1985-01", "2020-12"), ("1959-02", "1978-12")])
def test_a_window_outside_the_history_is_refused_with_its_dates(name, span):
    with pytest.raises(CannotForecastError, match=r"needs 197\d-\d\d to .* covers"):
        run(name, history(*span))


def test_ic_adds_the_errors_made_from_its_origin():
    then = run("arma", History(HISTORY.inflation[:"1990-06"])).path
    errors = (HISTORY.inflation[then.index] - then).to_numpy()
    assert run("ic", origin="1990-06").path.to_numpy() == pytest.approx(run("arma").path + errors)


def test_robust_ic_recovers_a_planted_shift():
    inflation = monthly(arma_series(743, 1, (0.3,), 0.2, sigma=0.1))
    inflation["1973-02":"1981-12"] += 5
    correction = run("robust-ic", History(inflation)).path - run("arma", History(inflation)).path
    assert correction.iloc[-1] == pytest.approx(5, abs=0.1)


def test_similarity_takes_its_parameters_from_the_window_alone():
    alone = run("arma", History(HISTORY.inflation["1973-01":"1980-12"]))
    result = run("similarity")
    assert alone.details.items() <= result.details.items()
    assert result.weights["1973-01":"1980-12"].sum() == pytest.approx(1)


def test_the_error_covariance_is_that_of_simulated_errors():
    model, y = Arma(0.5, (0.85,), -0.4, 4.0), arma_series(120_000)
    origins = np.arange(50, len(y) - 3)
    errors = y[origins[:, None] + np.arange(1, 4)] - model.forecasts_from(y, origins, 3)
    assert _noise(model, 1, 3) == pytest.approx(np.cov(errors.T), rel=0.05)
    averaged = pd.DataFrame(errors).rolling(5).mean().cov().to_numpy()
    assert _noise(model, 5, 3) == pytest.approx(averaged, rel=0.05)
    assert run("arma", History(monthly(y[:9000], "1900-01")), 3).error_covariance.to_numpy() == (
        pytest.approx(np.cov(errors.T), rel=0.1)
    )


def test_a_single_origin_correction_about_doubles_the_error_variance():
    plain, single, robust = (
        run(name).error_covariance.iloc[0, 0] for name in ("arma", "ic", "robust-ic")
    )
    assert single / plain == pytest.approx(2, abs=0.2)
    assert 1 < robust / plain < 1.02


def test_a_very_wide_kernel_is_the_benchmark():
    assert run("kernel", bandwidth=1e9).path.to_numpy() == pytest.approx(run("arma").path)


def test_the_kernel_finds_the_regime_that_the_state_marks():
    rng = np.random.default_rng(3)
    high = np.arange(3000) // 50 % 4 == 3
    y = np.zeros(3000)
    for t in range(1, 3000):
        y[t] = (3 + 0.7 * y[t - 1] if high[t] else 1 + 0.2 * y[t - 1]) + rng.normal()
    state = np.where(high, 100, 0) + rng.normal(0, 5, 3000)
    details = run("kernel", History(monthly(y), monthly(state)), ma=0).details
    assert details["alpha"] / (1 - details["rho"]) == pytest.approx(10, abs=0.6)
    assert 30 <= details["effective_sample"] < 800


def test_the_kernel_uses_the_last_known_state_and_skips_months_without_one():
    state = HISTORY.state["1980-01":"2020-10"]
    result = run("kernel", replace(HISTORY, state=state))
    assert result.details["state"] == state.iloc[-1]
    assert result.weights.drop(state.index).sum() == 0
    stale = run("kernel", replace(HISTORY, state=state[:"2020-03"]))
    assert any("2020-03" in flag for flag in stale.flags)
    with pytest.raises(CannotForecastError, match="ends in 2015-03"):
        run("kernel", replace(HISTORY, state=state[:"2015-03"]))


def test_the_kernel_copes_with_a_state_that_is_mostly_tied():
    state = HISTORY.state.where(HISTORY.state > 50, 0.0)
    state.iloc[-1] = 0.0
    assert run("kernel", replace(HISTORY, state=state)).details["effective_sample"] > 400


def test_the_kernel_says_when_it_has_too_little_to_go_on():
    with pytest.raises(CannotForecastError, match="no oil price"):
        run("kernel", History(HISTORY.inflation))
    with pytest.raises(CannotForecastError, match="No bandwidth"):
        run("kernel", replace(HISTORY, state=HISTORY.state[-28:]))
    with pytest.raises(CannotForecastError, match="too few"):
        run("kernel", bandwidth=1e-300)
    assert any("effective sample" in flag for flag in run("kernel", bandwidth=2).flags)


def test_constant_is_two_percent_unless_set():
    history = History(monthly(range(20)))
    assert run("constant", history, 2).path.tolist() == [2, 2]
    assert run("constant", history, 2, value=3.5).path.tolist() == [3.5, 3.5]


def test_last_year_is_the_mean_of_twelve_months():
    assert run("last-year", History(monthly(range(20))), 2).path.tolist() == [13.5, 13.5]


def switching_series(n=2500):
    rng, y, regime = np.random.default_rng(4), np.zeros(n), 0
    for t in range(1, n):
        regime = regime if rng.random() < (0.97, 0.92)[regime] else 1 - regime
        y[t] = (1, 3)[regime] + (0.3, 0.6)[regime] * y[t - 1] + rng.normal(0, (1, 3)[regime])
    return y


def test_ms_ar_recovers_known_regimes():
    details = run("ms-ar", History(monthly(switching_series()))).details
    names = [f"{p}_{r}" for r in ("calm", "volatile") for p in ("alpha", "rho", "sigma", "stay")]
    truth = [1, 0.3, 1, 0.97, 3, 0.6, 3, 0.92]
    assert [details[name] for name in names] == pytest.approx(truth, rel=0.1)


def test_ms_ar_has_the_gradient_and_optimum_of_statsmodels():
    y = switching_series(400)
    model = MarkovRegression(y[1:], k_regimes=2, exog=y[:-1], switching_variance=True)
    point = np.array([2, 1, 0.5, 2, 0.2, 0.5, 0, 1.5])
    numerical = approx_fprime(point, lambda at: ms_ar._loss_and_gradient(at, model, y)[0])
    assert ms_ar._loss_and_gradient(point, model, y)[1] == pytest.approx(numerical, abs=1e-6)
    ours = run("ms-ar", History(monthly(y, "1970-01"))).details["log_likelihood"]
    assert ours == pytest.approx(model.fit(cov_type="none").llf, abs=1e-3)


def test_ms_ar_gives_no_number_without_convergence(monkeypatch):
    frozen = HISTORY.inflation.where(np.arange(743) // 30 % 2 == 0, 0.0)
    with pytest.raises(CannotForecastError, match="did not converge"):
        run("ms-ar", History(frozen))
    monkeypatch.setattr(ms_ar, "_MAX_ITERATIONS", 2)
    with pytest.raises(CannotForecastError, match="did not converge"):
        run("ms-ar")


def test_tvp_ar_is_the_kalman_filter_of_statsmodels():
    rows = design(HISTORY.inflation["1960-02":].to_numpy(), 4)
    x, y = rows[:-1].T, rows[-1]
    model = MLEModel(y, k_states=5, initialization="diffuse")
    model["design"] = x.T[None]
    model["transition"] = model["selection"] = np.eye(5)
    model["obs_cov"] = np.linalg.lstsq(x[:-12], y[:-12])[1][None] / (len(y) - 12 - 5)
    # In statsmodels, the shock dated t moves the state from t to t + 1.
    model["state_cov"] = 0.01 * np.eye(5)[..., None] * (np.arange(len(y)) >= len(y) - 13)
    filtered = model.ssm.filter()
    assert tvp_ar.one_step_forecasts(HISTORY).to_numpy() == pytest.approx(
        filtered.forecasts[0, -12:]
    )
    today = np.r_[1, y[:-5:-1]] @ filtered.filtered_state[:, -1]
    assert run("tvp-ar").path.iloc[0] == pytest.approx(today)


def test_tvp_ar_follows_a_break_and_is_least_squares_before_it():
    inflation = monthly(np.r_[arma_series(300, 1, (0.5,), 0), arma_series(200, 6, (0.5,), 0)])
    drifting = run("tvp-ar", History(inflation), 60, break_month="1984-02", drift=1e-3)
    assert drifting.path.iloc[:3].mean() == pytest.approx(12, abs=2.5)
    before = run("tvp-ar", History(inflation)).path.to_numpy()
    assert before == pytest.approx(run("arma", History(inflation), ar=4, ma=0).path)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("arma", {"ma": 2}),
        ("arma", {"ar": 0}),
        ("ic", {"origin": "1978"}),
        ("similarity", {"first": "1981-01"}),
        ("kernel", {"bandwidth": float("nan")}),
        ("tvp-ar", {"drift": -1}),
        ("last-year", {"months": 0}),
        ("mn", {"theta": 0}),
    ],
)
def test_a_bad_setting_is_named(name, settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        run(name, **settings)


def test_ml_stands_for_five_methods():
    assert expand(["arma", "ml", "lasso", "arma"]) == ["arma", *ML_METHODS]


def test_an_installed_package_adds_a_method(tmp_path, monkeypatch):
    (tmp_path / "target_method.py").write_text("def forecast(history, horizon): return 2", "utf-8")
    info = tmp_path / "target_method-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: target-method\nVersion: 1\n", "utf-8")
    entries = "[persona_harness.methods]\ntarget = target_method:forecast\n"
    (info / "entry_points.txt").write_text(entries, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(analysis.methods, "_plug_ins", analysis.methods._plug_ins.__wrapped__)
    assert analysis.methods.method_names()[-1] == "target"
    assert run("target") == 2
