import math

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, stats

from analysis.methods.arma.model import Arma
from analysis.scoring.evaluation import (
    coverage,
    diebold_mariano,
    score,
    standard_errors,
)
from analysis.scoring.table import shared, with_outcomes


def long(errors, horizon=1, **se):
    """A forecast table with the errors of each forecaster, one for each vintage."""
    table = pd.DataFrame(errors).melt(var_name="forecaster", value_name="error", ignore_index=False)
    table = table.assign(question="cpi", horizon=horizon, se=table["forecaster"].map(se))
    return table.reset_index(names="vintage")


def overlapping_errors(rng, draws, n, horizon):
    shocks = rng.normal(size=(draws, n + horizon - 1))
    return sliding_window_view(shocks, horizon, axis=1).mean(axis=2)


def test_scores_use_only_the_origins_that_every_method_has():
    errors = long({"a": [1.0, -1.0, 100.0, 1.0], "b": [3.0, 0.0, np.nan, -4.0], "never": np.nan})
    table = (
        score(errors[shared(errors)], baselines=["never", "a"]).set_index("forecaster").iloc[:, :5]
    )
    assert table.loc["a"].tolist() == pytest.approx([3, 1, 1 / 3, 1, 1])
    rmse = math.sqrt(25 / 3)
    assert table.loc["b"].tolist() == pytest.approx([3, rmse, -1 / 3, 7 / 3, rmse])
    assert score(errors[shared(errors)], baselines=["a"])["wins"].tolist() == [0.5, 1 / 3]


def test_a_forecast_meets_the_outcome_of_its_own_question_and_period():
    table = pd.DataFrame({"question": list("aabc"), "period": ["2020Q1", "2020Q2"] * 2, "value": 5})
    quarters = pd.period_range("2020Q1", periods=2, freq="Q")
    outcomes = {"a": pd.Series([1, 2], quarters), "b": pd.Series([7, 8], quarters)}
    assert with_outcomes(table, outcomes)["error"].tolist() == pytest.approx(
        [4, 3, -2, np.nan], nan_ok=True
    )


def test_the_statistic_agrees_with_scipys_cosine_transform():
    difference = np.random.default_rng(0).normal(0.1, 1, 302)
    variance = np.mean(fft.dct(difference, norm="ortho")[1:13] ** 2)
    expected = difference.mean() / math.sqrt(variance / 302)
    p_value = 2 * stats.t.sf(abs(expected), 12)
    assert diebold_mariano(difference, 12) == pytest.approx((expected, p_value, 12))


@pytest.mark.parametrize(("n", "horizon"), [(302, 12), (117, 12), (48, 12), (302, 24), (60, 1)])
def test_equal_accuracy_is_rejected_at_the_stated_rate(n, horizon):
    rng = np.random.default_rng(n + horizon)
    first, second = (overlapping_errors(rng, 2000, n, horizon) for _ in range(2))
    rejected = [diebold_mariano(d, horizon).p_value < 0.05 for d in first**2 - second**2]
    assert 0.03 < np.mean(rejected) < 0.065


def test_a_doubled_error_is_found():
    rng = np.random.default_rng(0)
    first, second = (overlapping_errors(rng, 300, 302, 12) for _ in range(2))
    tests = [diebold_mariano(d, 12) for d in (2 * first) ** 2 - second**2]
    assert np.mean([test.p_value < 0.05 and test.statistic > 0 for test in tests]) > 0.85


@pytest.mark.parametrize("difference", [np.arange(47.0), np.zeros(302), []])
def test_there_is_no_test_without_enough_variation(difference):
    assert math.isnan(diebold_mariano(difference, 12).p_value)


def test_intervals_of_a_true_model_cover_single_months_and_their_mean():
    loadings = Arma(0.0, (0.9,), -0.5, variance=4.0).error_loadings(12)
    monthly, of_mean = standard_errors(loadings @ loadings.T)
    shocks = np.random.default_rng(0).normal(0, 2, (12, 20_000))
    paths = shocks.copy()
    for month in range(1, 12):
        paths[month] += 0.9 * paths[month - 1] - 0.5 * shocks[month - 1]
    errors = {"first": paths[0], "last": paths[-1], "mean": paths.mean(axis=0)}
    table = coverage(long(errors, first=monthly[0], last=monthly[-1], mean=of_mean))
    assert len(table) == 9
    assert table["coverage"].tolist() == pytest.approx(table["level"].tolist(), abs=0.012)


def test_an_outcome_under_a_high_forecast_counts_as_below():
    errors = pd.DataFrame({"a": [5.0, 5.0, -5.0, 0.0], "without intervals": 0.0})
    table = coverage(long(errors, a=1)).query("level == 0.95")
    assert table.iloc[:, 2:].to_numpy().tolist() == [
        pytest.approx([4, 0.25, 0.5, 0.25, 3.92], abs=1e-3)
    ]
