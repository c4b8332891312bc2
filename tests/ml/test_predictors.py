from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from analysis.methods.base import CannotForecastError
from analysis.methods.ml.predictors import Predictors, realigned, stationary
from tests.ml.simulated import simulated_history

NAN, LOG = np.nan, np.log


def factor_panel(months=150, series=30):
    random = np.random.default_rng(0)
    common = random.normal(size=(months, 2)) @ random.normal(size=(2, series))
    return common + 0.1 * random.normal(size=common.shape), random.normal(size=months)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (1, [1, 2, 6, 24]),
        (2, [NAN, 1, 4, 18]),
        (3, [NAN, NAN, 3, 14]),
        (4, LOG([1, 2, 6, 24])),
        (5, LOG([NAN, 2, 3, 4])),
        (6, LOG([NAN, NAN, 3 / 2, 4 / 3])),
        (7, [NAN, NAN, 1, 1]),
    ],
)
def test_transformation_codes(code, expected):
    result = stationary(pd.DataFrame({"x": [1.0, 2, 6, 24]}), {"x": code})
    np.testing.assert_allclose(result["x"], expected)


def test_the_log_of_a_level_that_is_not_positive_is_missing():
    result = stationary(pd.DataFrame({"x": [1.0, 0, -2, 1]}), {"x": 4})
    np.testing.assert_array_equal(result["x"], [0, NAN, NAN, 0])


def test_a_series_without_a_code_is_named():
    with pytest.raises(CannotForecastError, match="x has no transformation code"):
        stationary(pd.DataFrame({"x": [1.0]}), {})


def test_late_series_move_to_the_origin_and_ended_ones_leave():
    panel = pd.DataFrame(dict.fromkeys(["prompt", "late", "ended"], np.arange(20.0)))
    panel.loc[18:, "late"] = NAN
    panel.loc[8:, "ended"] = NAN
    assert realigned(panel, 12).iloc[-1].to_dict() == {"prompt": 19, "late": 17}


def test_each_row_holds_its_month_and_the_lags_and_targets_follow_it():
    months = np.arange(30.0)
    predictors = Predictors(months, months[:, None], lags=3, components=0)
    in_months = predictors.matrix(predictors.rows) * months.std() + months.mean()
    np.testing.assert_allclose(in_months[0], [2, 2, 1, 1, 0, 0], atol=1e-12)
    np.testing.assert_allclose(in_months[-1], [29, 29, 28, 28, 27, 27])
    assert predictors.targets(4).tolist() == list(range(6, 30))


def test_components_agree_with_scikit_learn():
    panel, inflation = factor_panel()
    ours = Predictors(inflation, panel, lags=1, components=2).matrix(100)[:, 1:3]
    scores = (panel - panel[:100].mean(axis=0)) / panel[:100].std(axis=0)
    theirs = PCA(2, svd_solver="full").fit(scores[:100]).transform(scores)
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs / theirs[:100].std(axis=0)), atol=1e-8)


@pytest.mark.parametrize("damage", [NAN, 1e4])
def test_gaps_and_outliers_are_filled_from_the_other_series(damage):
    panel, inflation = factor_panel()
    clean = Predictors(inflation, panel, 1, 2).matrix(100)
    panel[[20, 149], [3, 5]] = damage
    np.testing.assert_allclose(Predictors(inflation, panel, 1, 2).matrix(100), clean, atol=0.3)


def test_an_extreme_month_of_inflation_is_kept():
    panel, inflation = factor_panel()
    inflation[-1] = 50
    assert Predictors(inflation, panel, 1, 2).matrix(100)[-1, 0] > 40


@settings(max_examples=15)
@given(training_rows=st.integers(20, 140), seed=st.integers(0, 99))
def test_later_months_change_nothing_in_the_training_rows(training_rows, seed):
    panel, inflation = factor_panel()
    random = np.random.default_rng(seed)
    panel[random.random(panel.shape) < 0.1] = NAN
    panel[:60, 0] = NAN
    before = Predictors(inflation, panel, 4, 3).matrix(training_rows)
    for values in (panel, inflation):
        later = values[training_rows + 3 :]
        later[:] = 100 * random.normal(size=later.shape)
    after = Predictors(inflation, panel, 4, 3).matrix(training_rows)
    np.testing.assert_array_equal(after[:training_rows], before[:training_rows])
    assert not np.allclose(after[training_rows], before[training_rows])


def test_empty_and_constant_series_are_left_out():
    history = simulated_history()
    codes = {**history.transform_codes, "empty": 1, "flat": 1, "new": 1}
    panel = history.panel.assign(empty=NAN, flat=0.1, new=history.inflation.tail(5))
    matrices = [
        Predictors.from_history(each, "1960-02", 4, 8).matrix(195)
        for each in (history, replace(history, panel=panel, transform_codes=codes))
    ]
    np.testing.assert_allclose(*matrices, atol=1e-10)
