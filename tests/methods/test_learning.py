import numpy as np
import pandas as pd
import pytest

from analysis.inflation import headline
from analysis.methods.base import CannotForecastError, SettingError
from analysis.methods.learning import learn
from harness import open_run
from harness.data import DataFolder
from harness.results.benchmark import benchmark_frame
from tests.methods.simulated import arma_series, history, monthly

VARIANTS = ("birth", "career", "career-even")
INFLATION = history().inflation


def recursion(inflation, start, theta):
    """The published updating rule, month by month."""
    b, moments = np.zeros(2), np.eye(2)
    for month, previous, value in zip(inflation.index[1:], inflation, inflation[1:], strict=False):
        k = (month - pd.Period(start)).n
        if k >= 0:
            gain, x = (theta / k if k >= theta else 1.0), np.array([1, previous])
            moments = moments + gain * (np.outer(x, x) - moments)
            b = b + gain * np.linalg.pinv(moments) @ x * (value - b @ x)
    return b


@pytest.mark.parametrize(
    ("career_start", "variant", "start", "theta"),
    [
        ("1970-01", "birth", "1948-01", 3.044),
        ("2005-01", "birth", "1983-01", 3.044),
        ("2005-01", "career", "2005-01", 3.044),
        ("2019-06", "career", "2019-06", 3.044),
        ("1970-01", "career-even", "1970-01", 1),
        ("1950-01", "career-even", "1950-01", 1),
    ],
)
def test_the_weighted_regression_is_the_recursion(career_start, variant, start, theta):
    result = learn(INFLATION, 3, career_start=career_start, variant=variant)
    alpha, beta = recursion(INFLATION, start, theta)
    assert (result.details["alpha"], result.details["beta"]) == pytest.approx((alpha, beta))
    mean = alpha / (1 - beta)
    expected = mean + beta ** np.arange(1, 4) * (INFLATION.iloc[-1] - mean)
    assert result.path.to_numpy() == pytest.approx(expected)
    assert result.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("variant", VARIANTS)
def test_without_dates_the_whole_sample_counts_evenly(variant):
    result = learn(INFLATION, 1, career_start=None, variant=variant)
    beta, alpha = np.polyfit(INFLATION[:-1], INFLATION[1:], 1)
    assert result.path.iloc[0] == pytest.approx(alpha + beta * INFLATION.iloc[-1])
    assert result.weights.to_numpy() == pytest.approx(1 / (len(INFLATION) - 1))


def test_a_date_of_birth_overrides_the_implied_one():
    result = learn(INFLATION, 1, career_start="2005-01", born="1975-03")
    assert result.details["experience_from"] == "1975-03"
    result = learn(INFLATION, 1, career_start=None, born="1975-03", variant="career")
    assert result.details["experience_from"] == "1997-03"


def test_a_long_life_learns_the_true_process():
    inflation = monthly(arma_series(9000, 1.0, (0.6,), 0), "1200-01")
    details = learn(inflation, 1, career_start="1222-01").details
    assert (details["beta"], details["perceived_mean"]) == pytest.approx((0.6, 2.5), rel=0.08)


def test_a_career_that_has_barely_begun_is_refused():
    with pytest.raises(CannotForecastError, match="under a year"):
        learn(INFLATION, 1, career_start="2020-06", variant="career")
    with pytest.raises(SettingError, match="variant"):
        learn(INFLATION, 1, career_start="1970-01", variant="age")


def test_explosive_beliefs_are_flagged():
    result = learn(monthly(1.1 ** np.arange(30)), 1, career_start=None)
    assert "explosive" in result.flags[0]
    assert "perceived_mean" not in result.details


@pytest.mark.parametrize(
    ("vintage", "expected"),
    [
        ("2021-01", [2.92, 2.16, 2.41, 1.93, 3.88, 2.16]),
        ("2021-04", [3.80, 3.14, 3.35, 3.09, 4.60, 3.14]),
        ("2021-07", [5.83, 5.35, 5.47, 5.75, 6.43, 5.31]),
        ("2021-10", [5.60, 5.45, 5.49, 5.52, 5.77, 5.43]),
    ],
)
def test_reference_values(shared_data, vintage, expected):
    inflation = DataFolder(shared_data).vintage(vintage, series=["CPIAUCSL"]).inflation("CPIAUCSL")
    found = [
        headline(inflation, learn(inflation, 12, career_start=start, variant=variant).path, vintage)
        for variant in VARIANTS
        for start in ("1970-01", "2005-01")
    ]
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("vintage", "gap"), [("2021-01", 0.71), ("2021-04", 0.86), ("2021-07", 1.06), ("2021-10", 0.26)]
)
def test_the_quarterly_learner_has_its_reference_gaps(shared_data, vintage, gap):
    inflation = DataFolder(shared_data).vintage(vintage, series=["CPIAUCSL"]).inflation("CPIAUCSL")
    paths = (
        learn(inflation, 12, career_start=start, variant="quarterly").path
        for start in ("1970-01", "2005-01")
    )
    high, low = (headline(inflation, path, vintage) for path in paths)
    assert high - low == pytest.approx(gap, abs=0.01)


def test_the_quarterly_learner_waits_for_a_whole_quarter():
    whole, partial = (
        learn(INFLATION[:end], 6, career_start="2005-01", variant="quarterly")
        for end in ("2020-09", "2020-11")
    )
    assert partial.path[:4].to_dict() == whole.path[2:].to_dict()
    assert whole.path.nunique() == 2
    assert whole.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(("begins", "has_gap"), [("1959-02", True), ("1996-01", False)])
def test_personas_born_before_the_data_have_no_gap(begins, has_gap):
    manifest = open_run("pilot").manifest
    inflation = {
        vintage: history(end="2021-12").inflation[begins:vintage][:-1]
        for vintage in manifest.vintages
    }
    gaps = pd.DataFrame({"model": "all", "vintage": list(inflation), "gap": 1.0, "variant": "main"})
    table = benchmark_frame(manifest, "inflation", inflation, gaps)
    assert set(table["learning"]) == {"birth", "career", "career-even", "quarterly"}
    assert set(table["mn_gap"].notna()) == {has_gap}
    assert table["phi"].notna().any() == has_gap
    assert set(table["note"].str.contains(f"before the data begin in {begins}")) == {not has_gap}
