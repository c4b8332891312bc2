import math

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, stats

from analysis.methods.arma.model import Arma
from analysis.scoring.evaluation import (
    coverage,
    cumulative_loss,
    diebold_mariano,
    score,
    standard_errors,
)

ERRORS = pd.DataFrame({"a": [1.0, -1.0, 100.0, 1.0], "b": [3.0, 0.0, np.nan, -4.0]})


def overlapping_errors(rng, draws, n, horizon):
    shocks = rng.normal(size=(draws, n + horizon - 1))
    return sliding_window_view(shocks, horizon, axis=1).mean(axis=2)


def test_scores_use_only_the_origins_that_every_method_has():
    table = score(ERRORS, "a", 1).set_index("method")[["n", "rmse", "bias", "mae", "relative_rmse"]]
    assert table.loc["a"].tolist() == pytest.approx([3, 1, 1 / 3, 1, 1])
    rmse = math.sqrt(25 / 3)
    assert table.loc["b"].tolist() == pytest.approx([3, rmse, -1 / 3, 7 / 3, rmse])


def test_cumulative_loss_is_against_the_baseline():
    assert cumulative_loss(ERRORS, "a")["b"].tolist() == [8, 7, 22]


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
    errors = pd.DataFrame({"first": paths[0], "last": paths[-1], "mean": paths.mean(axis=0)})
    table = coverage(errors, errors * 0 + [monthly[0], monthly[-1], of_mean])
    assert len(table) == 9
    assert table["coverage"].tolist() == pytest.approx(table["level"].tolist(), abs=0.012)


def test_an_outcome_under_a_high_forecast_counts_as_below():
    errors = pd.DataFrame({"a": [5.0, 5.0, -5.0, 0.0], "without intervals": 0.0})
    table = coverage(errors, errors * 0 + [1, np.nan], [0.95])
    assert table.iloc[:, 2:].to_numpy().tolist() == [
        pytest.approx([4, 0.25, 0.5, 0.25, 3.92], abs=1e-3)
    ]
