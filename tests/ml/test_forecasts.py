from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from analysis.methods import ML_METHODS, get_method, ml
from analysis.methods.base import CannotForecastError, SettingError, Status
from analysis.methods.ml.predictors import Predictors
from analysis.methods.ml.tuning import expanding_folds
from harness._util.errors import InputError
from harness.compare import compare, compare_history
from tests.ml.simulated import QUICK, simulated_history


def quick(name, history, horizon, **settings):
    return get_method(name)(history, horizon, **QUICK.get(name, {}) | settings)


@pytest.mark.parametrize("name", ML_METHODS)
def test_a_planted_signal_is_recovered_at_its_own_horizon(name):
    history = simulated_history(months=400)
    settings = {"trees": 40, "predictor_share": 0.5} if name == "random-forest" else {}
    forecast = quick(name, history, 3, components=1, **settings)
    assert forecast.path.index.equals(history.months_ahead(3))
    np.testing.assert_allclose(forecast.path, [5, 1, 3], atol=0.6)
    errors = [float(error) for error in forecast.details["cv_rmse_by_horizon"].split()]
    # Nothing predicts the third month, so an error under inflation's own spread would be a leak.
    assert max(errors[:2]) < 1.4 and errors[2] > 1.8


@pytest.mark.parametrize("name", ML_METHODS)
def test_nothing_after_the_origin_matters(name):
    whole = simulated_history()
    shown = replace(whole, inflation=whole.inflation[:-20], panel=whole.panel[:-20])
    expected = quick(name, shown, 2).path
    assert quick(name, replace(shown, panel=whole.panel), 2).path.equals(expected)


@given(rows=st.integers(320, 900), horizon=st.integers(1, 60), folds=st.integers(1, 8))
def test_folds_train_only_on_targets_known_at_their_first_origin(rows, horizon, folds):
    splits = expanding_folds(rows, horizon, folds)
    assert len(splits) == folds
    for training_rows, test in splits:
        assert training_rows >= 12
        assert training_rows - 1 + horizon <= test.start
        assert test.stop - 1 + horizon < rows
    assert [test.stop for _, test in splits[:-1]] == [test.start for _, test in splits[1:]]


def test_tuning_and_refitting_match_a_plain_loop():
    history, penalties, horizon = simulated_history(), [10, 1, 0.1], 2
    predictors = Predictors.from_history(history, "1960-02", 4, 8)
    target = predictors.targets(horizon)

    def predict(penalty, estimated_on, rows, test):
        matrix = predictors.matrix(estimated_on)
        return Ridge(rows * penalty).fit(matrix[:rows], target[:rows]).predict(matrix[test])

    def error(penalty):
        misses = [
            predict(penalty, rows, rows, test) - target[test]
            for rows, test in expanding_folds(predictors.rows, 12, 5)
        ]
        return np.sqrt(np.mean(np.square(misses)))

    best = min(penalties, key=error)
    forecast = ml.ridge(history, horizon, penalties=penalties)
    assert forecast.details["cv_rmse_by_horizon"].split()[-1] == f"{error(best):.3f}"
    (expected,) = predict(best, predictors.rows, len(target), [-1])
    assert forecast.path.iloc[-1] == pytest.approx(expected)


@pytest.mark.parametrize(("name", "longer"), [("ridge", 14), ("lasso", 3), ("random-forest", 3)])
def test_a_month_has_the_same_forecast_whatever_the_horizon(name, longer):
    history = simulated_history()
    np.testing.assert_allclose(quick(name, history, longer).path[:2], quick(name, history, 2).path)


def test_forecasts_follow_the_units_of_the_target():
    history = simulated_history()
    rescaled = replace(history, inflation=10 * history.inflation + 5)
    np.testing.assert_allclose(ml.lasso(rescaled, 2).path, 10 * ml.lasso(history, 2).path + 5)


@pytest.mark.parametrize("name", ["random-forest", "neural-net"])
def test_the_seed_decides_the_result(name):
    first, again, other = (quick(name, simulated_history(), 1, seed=s).path for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize("name", ["lasso", "elastic-net", "neural-net"])
def test_a_fit_that_did_not_converge_is_flagged(name):
    history = simulated_history(series=50)
    assert quick(name, history, 1, lags=2).flags == ()
    stopped = quick(name, history, 1, lags=2, penalties=0.02, max_steps=2)
    assert stopped.flags == ("The fit did not converge at step 1 of its path.",)
    assert stopped.status is Status.NOT_CONVERGED


def test_a_narrow_panel_is_flagged():
    assert "only 6 series" in ml.ridge(simulated_history(), 1).flags[0]


@pytest.mark.parametrize(
    ("history", "reason"),
    [
        (replace(simulated_history(), panel=None), "needs a panel"),
        (replace(simulated_history(), panel=simulated_history().panel[:-12]), "last 12 months"),
        (simulated_history(months=100), "needs 96 periods .* has 95"),
        (replace(simulated_history(), inflation=0 * simulated_history().inflation), "not vary"),
    ],
)
def test_a_history_that_cannot_be_used_says_why(history, reason):
    with pytest.raises(CannotForecastError, match=reason):
        ml.ridge(history, 12)


@pytest.mark.parametrize("frequency", ["Q", "Y"])
def test_a_planted_signal_is_recovered_at_any_frequency(frequency):
    monthly = simulated_history()
    periods = pd.period_range("1961", periods=len(monthly.panel), freq=frequency)
    target, panel = monthly.inflation.set_axis(periods[2:]), monthly.panel.set_axis(periods)
    forecast = ml.lasso(replace(monthly, inflation=target, panel=panel), 6)
    assert forecast.path.index[0] == periods[-1] + 1
    np.testing.assert_allclose(forecast.path[:3], [5, 1, 3], atol=0.6)
    with pytest.raises(CannotForecastError, match=r"predictors for each (quarter|year)"):
        ml.lasso(replace(monthly, inflation=target), 1)


def test_a_misspelt_setting_is_named_with_the_known_ones():
    history = simulated_history()
    with pytest.raises(InputError, match="penalties"):
        compare_history(
            history, str(history.origin + 1), 1, "ridge", settings={"ridge": {"penalty": 1}}
        )


def test_the_shortest_history_runs():
    assert np.isfinite(ml.ridge(simulated_history(months=101), 12).path).all()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ridge", {"penalties": []}),
        ("ridge", {"penalties": "1,many"}),
        ("ridge", {"penalties": np.nan}),
        ("lasso", {"lags": 0}),
        ("lasso", {"seed": -1}),
        ("elastic-net", {"l1_ratios": 2}),
        ("random-forest", {"depths": 0.5}),
        ("random-forest", {"predictor_share": 0}),
        ("neural-net", {"units": 2.5}),
    ],
)
def test_wrong_settings_are_refused(name, settings):
    with pytest.raises(SettingError):
        quick(name, simulated_history(), 1, **settings)


def test_settings_can_be_typed_as_text():
    history, typed = simulated_history(), {"ridge": {"penalties": "1, 0.1", "lags": "2"}}
    result = compare_history(history, str(history.origin + 1), 2, "ridge", settings=typed, jobs=1)
    expected = ml.ridge(history, 2, penalties=[1, 0.1], lags=2)
    pd.testing.assert_series_equal(result.forecasts["ridge"].path, expected.path)


@pytest.mark.parametrize(
    ("row", "folder"), [("As served today", "all_vintages"), ("As first published", "shared_data")]
)
def test_the_manual_gives_the_forecasts_of_2021(row, folder, request):
    result = compare("2021-01", methods="ml", data_dir=request.getfixturevalue(folder), jobs=1)
    assert list(result.forecasts) == list(ML_METHODS) and not result.flags
    assert result.means.between(2.5, 3.7).all()
    page = (Path(__file__).parents[2] / "docs/statistics/machine-learning.md").read_text(
        encoding="utf-8"
    )
    (line,) = (line for line in page.splitlines() if line.startswith(f"| {row} "))
    printed = [float(cell) for cell in line.split("|")[2:-1]]
    assert printed == pytest.approx([*result.means, result.means.mean()], abs=0.006)
