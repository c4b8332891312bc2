"""Each verdict of the page, where it must fire and where it must not."""

import numpy as np
import pandas as pd
import pytest

from analysis.scoring.across import is_overall, score_across
from harness.backtest import backtest
from harness.backtest.plan import PERIODS
from harness.report.backtest import document
from harness.report.backtest_findings import by_period, finding, main_limit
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
    summary, methods = document(result).sections[:2]
    assert summary.blocks[0].startswith("Which method would have forecast CPIAUCSL inflation best?")
    assert [lead for lead, _ in summary.blocks[1].items] == ["The finding.", "The main limit."]
    described = dict(methods.blocks[0].items)
    assert len(described) == 6
    assert not any("plug-in" in text for text in described.values())
    assert described["constant."].endswith("here it ran with value = 3.0.")
