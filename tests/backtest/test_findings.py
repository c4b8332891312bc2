"""Each verdict of the page, where it must fire and where it must not."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from analysis.scoring.across import is_overall, score_across
from harness.backtest import backtest
from harness.backtest.plan import PERIODS
from harness.report.backtest import document
from harness.report.backtest_findings import answer, by_period, despite_small_p, finding, main_limit
from tests.backtest.simulated import run
from tests.backtest.test_evaluation import long, overlapping_errors


def said(scales, n, draws):
    """The finding in simulated backtests, whose methods' errors have the given sizes."""
    rng = np.random.default_rng(n)
    names = ["arma", *(f"rival{at}" for at in range(1, len(scales)))]
    tables = (overlapping_errors(rng, len(scales), n, 12).T * scales for _ in range(draws))
    errors = [
        long(pd.DataFrame(t, columns=names), 12).assign(draw=at) for at, t in enumerate(tables)
    ]
    scores = score_across(pd.concat(errors).assign(question="cpi"), "arma", 12, ["draw"])
    scores = scores[~is_overall(scores)].rename(columns={"forecaster": "method"})
    return pd.Series([finding(rows, "arma") for _, rows in scores.groupby("draw")])


@pytest.mark.parametrize("n", [302, 117])
def test_the_best_of_six_equal_methods_is_seldom_called_better(n):
    found = said([1] * 6, n, 100)
    assert found.str.contains("By more than chance").mean() <= 0.07
    assert found.str.contains("cannot tell any method from arma").mean() >= 0.93


@pytest.mark.parametrize(("scale", "verdict"), [(0.4, "more"), (2.5, "less")])
def test_a_real_difference_is_found_in_its_direction(scale, verdict):
    found = said([1, scale, 1], 302, 40)
    assert found.str.contains(f"rival1 (?:was|and rival2 were) {verdict} accurate").mean() > 0.85


def test_a_short_backtest_gives_no_verdict():
    assert said([1, 0.1], 40, 1)[0].endswith("could not find even a perfect forecaster.")


@pytest.fixture(scope="module")
def recent():
    periods = {"mine": "2015-01:2020-06", "renamed": ":2020-06,2022-02:"}
    methods = ["last-year", "constant"]
    return backtest("2014-01", "2022-12", methods, source="bls", periods=PERIODS | periods)


def test_a_period_chosen_by_its_outcome_has_no_test(recent):
    rows = recent.by_period.query("method == 'constant'").set_index("period")
    assert rows.loc["outside the surge", "n"] == 89
    assert rows["p_value"].dropna().index.tolist() == ["from 2015", "mine"]
    assert rows["accuracy_p"].dropna().index.tolist() == ["from 2015", "mine"]
    assert rows["dm"].dropna().index.tolist() == ["from 2015", "mine"]


def test_the_held_out_years_and_2021_and_2022_each_get_a_verdict(recent, data):
    verdicts = dict(by_period(recent))
    rmse = recent.by_period.set_index(["period", "method"])["rmse"]
    assert verdicts["Forecasts made from 2015."].startswith("Over 96 vintages")
    for year in ("2021", "2022"):
        lowest = f"{rmse[year].idxmin()} had the lowest RMSE, {rmse[year].min():.2f}"
        assert lowest in verdicts[f"Forecasts made in {year}."]
    assert by_period(run(data)) == []


def test_hindsight_is_named_only_where_the_papers_window_is_used(data, recent):
    paper = run(data, ["arma", "similarity"])
    assert "1970s window of similarity was itself chosen with hindsight" in main_limit(paper)
    assert "chosen with hindsight" in paper.notes[-1]
    window = {"similarity": {"first": "1985-01", "last": "1995-12"}}
    own = run(data, ["arma", "similarity"], settings=window)
    assert "hindsight" not in " ".join([main_limit(own), *own.notes])
    assert "revised later" in main_limit(recent)


def test_the_page_opens_with_the_question_and_says_what_each_method_is(data):
    result = run(data, (), settings={"constant": {"value": 3}})
    assert set(result.means.query("method == 'constant'")["forecast"]) == {3}
    page = document(result)
    (top, table, limit), methods = page.opening, page.sections[0]
    points = dict([*top.items, *limit.items])
    assert list(points) == ["The question.", "The finding.", "The main limit."]
    assert points["The question."].startswith("Which method would have forecast CPIAUCSL inflation")
    assert f"{result.overall['rmse'].min():.2f} percentage points" in points["The finding."]
    rows = table.frame.set_index("method")
    assert rows["relative_rmse"].is_monotonic_increasing
    assert rows["verdict"][["arma", "kernel"]].tolist() == ["baseline", "too few vintages"]
    assert rows["description"]["constant"] == "With value = 3.0"
    described = dict(methods.blocks[0].items)
    assert len(described) == 6
    assert not any("plug-in" in text for text in described.values())
    assert described["constant."].endswith("here it ran with value = 3.0.")


def scores_of(**methods):
    """Overall scores, from each method's relative RMSE, accuracy and the p-value of that."""
    rows = [("arma", 1, np.nan, np.nan), *((name, *row) for name, row in methods.items())]
    table = pd.DataFrame(rows, columns=["method", "relative_rmse", "accuracy", "accuracy_p"])
    rmse = 1.5 * table["relative_rmse"]
    return table.assign(rmse=rmse, n=100, p_value=np.nan, better=1, compared=2)


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        (
            {"similarity": (3.1, 0.5, 0.001), "pooled": (0.8, -0.1, 0.01)},
            ["(similarity) is not worth using: it had 3.10", "looks worth using: it had 0.80"],
        ),
        (
            {"similarity": (0.5, -0.3, 0.001), "pooled": (2, 0.3, 0.001)},
            ["(similarity) looks worth using", "regression is not worth using: it had 2.00"],
        ),
        (
            {"similarity": (3.1, 0.5, 0.03), "pooled": (0.8, -0.1, 0.04)},
            ["3.10 times the error of arma, but", "0.80 times the error of arma, but the test"],
        ),
        (
            {"pooled": (1.2, -0.1, 0.001)},
            ["1980) was not run", "more accurate at a typical vintage, yet had 1.20"],
        ),
        (
            {"similarity": (3.1, 0.5, np.nan), "pooled": (np.nan,) * 3},
            ["had 3.10 times the error of arma.", "has no score", "too few vintages"],
        ),
        (
            {"similarity": (3.1, 0.5, 0.001), "ic": (2, 0.4, 0.001)},
            ["adjustments (ic) is not worth using", "The pooled regression was not run."],
        ),
    ],
)
def test_a_panel_says_whether_the_adjustment_and_pooled_are_worth_using(recent, methods, expected):
    plan = replace(
        recent.plan,
        is_panel=True,
        baseline="arma",
        methods={"arma": {}} | {name: {} for name in methods},
    )
    result = SimpleNamespace(plan=plan, overall=scores_of(**methods), baseline="arma", series=["A"])
    found = answer(result)
    assert [part for part in expected if part not in found] == []
    assert found.endswith("averaged 1.50 percentage points.")
    assert len(found.split()) <= 70


def test_a_small_p_value_without_a_verdict_gets_its_reason():
    scores = scores_of(a=(0.9, -0.1, 0.04), b=(1.2, 0.1, 0.3), c=(3, 0.5, 0.001))
    assert despite_small_p(scores) == (
        "For a, p is under 0.05 alone, but not after allowing for 3 comparisons."
    )
    assert "For b, only the test of squared errors" in despite_small_p(scores.assign(p_value=0.01))
    assert despite_small_p(scores_of(b=(1.2, 0.1, 0.3), c=(3, 0.5, 0.001))) == ""


def test_the_limit_of_a_winning_constant_is_its_hindsight(recent):
    result = SimpleNamespace(plan=recent.plan, sources=SimpleNamespace(revised={}))
    for ratio, named in ((0.9, True), (1.1, False)):
        result.overall = scores_of(constant=(ratio, 0, 0.5))
        assert ("Always saying 2%" in main_limit(result)) == named
