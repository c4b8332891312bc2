import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analysis.inference.leakage import findings, following
from analysis.inference.recall import date_scores, recall_scores
from analysis.inference.surprise_slopes import episodes
from tests.inference.simulate import (
    CASES,
    PAIR,
    PAPER_VINTAGES,
    YEARLY_VINTAGES,
    Responder,
    economy,
    forecasts,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def row(slopes, series, scale):
    return slopes.set_index(["series", "scale"]).sort_index().loc[[(series, scale)]].iloc[0]


def test_slope_intervals_cover():
    rng, responder = np.random.default_rng(10), Responder(gap=0.6, common=0.2, specific=0.2)
    tables = []
    for _ in range(120):
        facts = economy(rng, YEARLY_VINTAGES, 12)
        tables.append(following(forecasts(rng, responder, facts, reps=2), facts, PAIR))
    slopes = pd.concat(tables).query("series != 'persona'").dropna(subset="p")
    truth = slopes["series"].map({"mean": 0.3, "gap": 0.2})
    inside = (slopes["ci_low"] <= truth) & (truth <= slopes["ci_high"])
    coverage = inside.groupby([slopes["series"], slopes["scale"]]).mean()
    assert len(coverage) == 4
    assert coverage.between(0.9, 0.99).all()


def test_one_vintage_is_the_ordinary_regression_on_news(rng):
    facts = economy(rng, ["2021-01"])
    given = forecasts(rng, CASES["common leakage"], facts, ["young"], reps=1)
    excess, news = (
        (values - facts["carry"] * values.shift())[1:]
        for values in (given["value"] - facts["benchmark"], facts["surprise"])
    )
    fit = sm.OLS(excess.to_numpy(), np.column_stack([news, np.ones(11), np.arange(11)])).fit()
    found = row(following(given, facts), "mean", "months")
    assert [found.ci_low, found.ci_high] == pytest.approx(fit.conf_int()[0])


def test_copies_of_an_answer_are_no_more_evidence(rng):
    facts = economy(rng, PAPER_VINTAGES)
    given = forecasts(rng, CASES["no gap"], facts, reps=1)
    copies = pd.concat([given.assign(rep=rep) for rep in range(20)])
    pd.testing.assert_frame_equal(following(copies, facts, PAIR), following(given, facts, PAIR))


@pytest.mark.parametrize("vintages", [PAPER_VINTAGES, YEARLY_VINTAGES])
def test_a_noiseless_constant_gap_has_no_slope(rng, vintages):
    facts = economy(rng, vintages, drift=0.5)
    given = forecasts(rng, CASES["no gap"], facts, reps=1)
    given["value"] = 2.1 + 0.7 * (given["persona"] == "experienced")
    gap = following(given, facts, PAIR).query("series == 'gap'").dropna(subset="slope")
    assert set(zip(gap["slope"], gap["finding"], strict=True)) == {(0, "no sign")}


def test_perfect_foresight_has_slope_one(rng):
    facts = economy(rng, YEARLY_VINTAGES)
    slopes = following(
        facts.assign(model="m", persona="p", variant="base").eval("value = outcome"), facts
    )
    assert slopes["slope"].tolist() == pytest.approx([1] * 4)
    assert set(slopes["finding"]) == {"follows"}


def test_knowing_only_each_years_level_shows_across_episodes(rng):
    facts = economy(rng, YEARLY_VINTAGES)
    yearly = facts.groupby("vintage")["surprise"].transform("mean")
    vague = facts.assign(outcome=facts["benchmark"] + yearly)
    slopes = following(forecasts(rng, CASES["persona-specific leakage"], vague), facts, PAIR)
    assert row(slopes, "gap", "months").finding == "no sign"
    assert row(slopes, "gap", "episodes").finding == "follows"
    assert row(slopes, "gap", "episodes").slope == pytest.approx(0.4, abs=0.1)


def test_the_benchmarks_own_mistakes_are_not_foresight(rng):
    facts = economy(rng, YEARLY_VINTAGES)
    given = forecasts(rng, CASES["no gap"], facts)
    mistake = facts["vintage"].map(dict(zip(YEARLY_VINTAGES, rng.normal(0, 9, 10), strict=True)))
    poor = facts.assign(
        benchmark=facts["benchmark"] + mistake, surprise=facts["surprise"] - mistake
    )
    assert row(following(given, poor), "mean", "episodes").p > 0.05


@pytest.mark.parametrize(
    ("vintages", "drift", "scale", "reason"),
    [
        (PAPER_VINTAGES, 0, "episodes", "6 separate episodes"),
        (YEARLY_VINTAGES, 20, "episodes", "the same way"),
        (["2021-10"], 0, "months", "7 forecast months"),
    ],
)
def test_a_design_that_cannot_tell_says_why(rng, vintages, drift, scale, reason):
    facts = economy(rng, vintages, drift=drift)
    found = row(following(forecasts(rng, CASES["common leakage"], facts), facts), "mean", scale)
    assert found.finding == "cannot tell"
    assert reason in found.reason
    assert np.isnan(found.slope)


def test_without_outcomes_there_is_nothing_to_find(rng):
    facts = economy(rng, PAPER_VINTAGES)
    assert findings(following(forecasts(rng, CASES["no gap"], facts), facts[:0], PAIR)).empty


def test_an_episode_holds_the_vintages_that_overlap_its_first():
    vintage = np.repeat([0, 6, 12, 30], 12)
    month = vintage + np.tile(np.arange(12), 4)
    assert episodes(vintage, month)[::12].tolist() == [0, 0, 1, 2]


def test_recall_is_scored_against_the_benchmark(rng):
    facts = economy(rng, PAPER_VINTAGES)
    half = facts["benchmark"] + facts["surprise"] / 2
    recalls = facts[["vintage", "month"]].assign(model="m", variant="recall", value=half)
    scores = recall_scores(recalls, facts)
    assert scores["vintage"].tolist() == [*PAPER_VINTAGES, "all"]
    assert scores["rmse"].tolist() == pytest.approx((scores["benchmark_rmse"] / 2).tolist())


def test_beating_a_poor_benchmark_with_a_constant_is_not_memory():
    facts = pd.DataFrame({"vintage": "2021-01", "month": list("abcd"), "outcome": [1.0, 3, 1, 3]})
    facts = facts.assign(benchmark=6.0, surprise=facts["outcome"] - 6)

    def remembered(values):
        recalls = facts[["vintage", "month"]].assign(model="m", variant="recall", value=values)
        return recall_scores(recalls, facts)["remembered"].iloc[-1]

    assert [remembered(v) for v in (2.0, [1.5, 2.5] * 2, [1.0, 3.0] * 2)] == [0, 0.75, 1]


def test_date_guesses_are_scored_across_the_turn_of_a_year():
    guesses = pd.DataFrame({"guess": ["2020-12", "2021-03", "2021-04", "1999-12"]})
    labels = {"model": "m", "variant": "date", "vintage": "2021-01", "truth": "2020-12"}
    scores = date_scores(guesses.assign(**labels))
    assert scores.loc[0, ["n", "exact", "near", "ci_low", "ci_high"]].tolist() == pytest.approx(
        [4, 0.25, 0.5, 0.0676, 0.9324], abs=1e-4
    )
    assert np.isnan(scores.loc[1, "ci_low"])


def dated(truths, guess):
    """The row over all tables, for five guesses at each."""
    rows = [(truth, truth, guess(pd.Period(truth, "M"))) for truth in truths for _ in range(5)]
    guesses = pd.DataFrame(rows, columns=["vintage", "truth", "guess"]).astype(str)
    scores = date_scores(guesses.assign(model="m", variant="date"))
    return scores.iloc[-1][["near", "chance", "finding"]].tolist()


def test_date_guesses_are_judged_against_chance():
    tables = ["2020-12", "2021-03", "2021-06", "2021-09"]
    assert dated(tables, lambda _: "2021-03") == [0.75, 0.75, "cannot tell"]
    assert dated(tables, lambda truth: truth) == [1, 10 / 16, "dates the tables"]
    assert dated(tables, lambda truth: truth - 120) == [0, 0, "seldom near"]
    # Any of these guesses is near both tables, and yet they tell the two apart.
    assert dated(tables[:2], lambda truth: truth) == [1, 1, "dates the tables"]
    assert dated(tables[:1], lambda truth: truth) == [1, 1, "cannot tell"]


@pytest.mark.parametrize("level", [0.0, 3.0, 8.0])
def test_one_figure_for_every_month_is_not_recall(rng, level):
    facts = economy(rng, YEARLY_VINTAGES, 12)
    labels = {"model": "m", "persona": "p", "variant": "recall"}
    recalls = facts[["vintage", "month"]].assign(**labels, value=level)
    assert "follows" not in set(following(recalls, facts)["finding"])
    assert recall_scores(recalls, facts)["remembered"].iloc[-1] <= 0


def test_periods_that_are_not_neighbours_give_no_slope_across_them():
    """Their surprises overlap from one vintage to the next, so they are not separate evidence."""
    rng = np.random.default_rng(0)
    rows = [
        (str(vintage), str(vintage + horizon), rng.normal())
        for vintage in pd.period_range("2000Q1", periods=120, freq="Q")
        for horizon in range(0, 20, 4)
    ]
    surprises = pd.DataFrame(rows, columns=["vintage", "month", "surprise"])
    surprises = surprises.assign(benchmark=0.0, carry=0.0)
    forecasts = surprises[["vintage", "month"]].assign(
        model="m", persona="p", variant="base", value=surprises["surprise"]
    )
    slopes = following(forecasts, surprises).query("series == 'mean'").set_index("scale")
    assert np.isnan(slopes.loc["quarters", "slope"])
    assert "four in a row" in slopes.loc["quarters", "reason"]
    # An episode lasts until a vintage comes after its first one's last period: 17 quarters.
    assert slopes.loc["episodes", ["slope", "units"]].tolist() == pytest.approx([1, 8])
