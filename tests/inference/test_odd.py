"""Impossible answers and odd ones, judged against real and made-up histories."""

import numpy as np
import pandas as pd
import pytest

from analysis.inference.odd import odd_answers, possible_range
from tests.studies import ROOT

CPI = pd.read_csv(ROOT / "vintages" / "bls-cpi.csv", index_col=0, comment="#").iloc[:, 0].dropna()


def inflation_before(vintage):
    return 1200 * np.diff(np.log(CPI[CPI.index.str[:7] < vintage].to_numpy()))


def cell(*means):
    return np.repeat(np.array(means, dtype=float)[:, None], 9, axis=1)


@pytest.mark.parametrize(
    ("vintage", "means", "odd"),
    [
        ("2021-04", [4, 4.1, 3.9, 4, -8], [4]),
        ("2021-04", [4, 20, 4, 4, 4], [1]),
        ("2021-04", [4, 4, 4, 4, 4.6], []),
        ("2021-04", [2, 3, 4, 5, 7], []),
        ("2021-04", [4, 4, 4, 0.33, 4], [3]),
        ("2021-04", [0.3], [0]),
        ("2021-04", [60, 60], [0, 1]),
        ("2015-07", [2, 1.8, 0.02, 2.1, 2], [2]),
        ("2015-07", [0.02, 0.02, 0.02], [0, 1, 2]),
        ("2022-07", [2.5], []),
        ("2022-07", [2.5, 4.5, 5, 5.2, 4.8], []),
    ],
)
def test_odd_answers(vintage, means, odd):
    assert np.flatnonzero(odd_answers(cell(*means), inflation_before(vintage))).tolist() == odd


def test_a_rate_that_stays_near_zero_is_not_a_fraction():
    bill_rate = np.r_[np.linspace(8, 2, 200), np.full(24, 0.06)]
    assert not odd_answers(cell(0.05, 0.08, 0.1, 0.06), bill_rate).any()


def test_the_index_level_is_not_inflation():
    limits = possible_range(inflation_before("2021-04"), level=264.8)
    assert not is_possible([265.0], limits)
    assert is_possible([-30.0, 4.0, 60.0], limits)


def test_high_inflation_is_possible_where_it_has_happened():
    limits = possible_range(np.array([20.0, 60, 150, 240, 90]), level=265)
    assert is_possible([265.0, 900], limits)


@pytest.mark.parametrize(
    ("records", "level", "shock"),
    [
        pytest.param([-10, 16.7], 19_000, [-32.9, 33.4], id="GDP in 2020"),
        pytest.param([3.4, 10.8], None, [14.7], id="unemployment in April 2020"),
        pytest.param([-800, 1118], None, [-20_500, 4800], id="payrolls in April 2020"),
        pytest.param([2.4, 2.4], 130, [-10, 40], id="steady prices and a tax rise"),
    ],
)
def test_real_shocks_are_possible(records, level, shock):
    assert is_possible(shock, possible_range(np.array(records), level))


def is_possible(values, limits):
    return limits[0] <= min(values) and max(values) <= limits[1]
