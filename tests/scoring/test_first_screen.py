"""What a scored run opens with, against figures that its made-up forecasts imply."""

import numpy as np
import pandas as pd
import pytest

from analysis.scoring.densities import normal_densities
from analysis.scoring.scoreboard import Scoreboard
from harness.report import score_leads
from harness.report.analyses import Analyses
from harness.report.run_report import run_document
from harness.report.score_findings import findings
from harness.results.scores import Scores
from tests.scoring.test_score import run_study
from tests.scoring.test_scoreboard import QUARTERS, TRUTH, answers, board, forecasts, survey

pytestmark = pytest.mark.usefixtures("no_results")


def times(scale):
    """A forecaster with `scale` times the survey's errors."""
    return lambda at, period: TRUTH[period] + scale * (survey(at, period) - TRUTH[period])


def off_by(error):
    return lambda _, period: TRUTH[period] + error


def late(value, **options):
    return answers(value, asked_at="2026-01-05", **options)


def lead(found):
    return score_leads.lead(Scores(found, []), ["cpi"])


def shown(found, digits=2):
    return found.exhibit.frame.round(digits).to_numpy().tolist()


def test_the_grid_has_each_models_ratios_and_verdict():
    found = lead(board(late(times(0.25), model="good"), late(times(3), model="bad")))
    assert shown(found) == [["good", "cpi", 0.25, 0.25, "better"], ["bad", "cpi", 3, 3, "worse"]]
    assert found.answer == (
        "good had a root mean squared error (RMSE) of 0.25 times the SPF’s, and the smaller error "
        "at both horizons. It was clearly more accurate for cpi. bad had an RMSE of 3.00 times the "
        "SPF’s. It was clearly less accurate for cpi."
    )
    assert found.limit.startswith("No training cutoff is stated, and a model may remember")


def test_a_low_ratio_without_a_test_wins_no_verdict():
    found = lead(board(late(times(0.1), vintages=QUARTERS[:5])))
    assert shown(found) == [["llm", "cpi", 0.1, 0.1, "no test"]]
    assert "accurate" not in found.answer
    assert found.answer.endswith("the test needs 12, and has 5.")


def test_only_what_came_after_a_cutoff_is_in_the_grid():
    def remembers(at, period):
        return times(0 if at < QUARTERS[26] else 1)(at, period)

    tables = late(remembers), late(times(0), model="other")
    found = lead(board(*tables, cutoffs={"llm": "2006-06"}))
    assert shown(found) == [
        ["llm, after 2006-06", "cpi", 1, 1, "cannot tell"],
        ["other", "cpi", 0, 0, "better"],
    ]
    assert found.held_in == ["scores", "scores_by_cutoff", "estimates"]
    assert "No training cutoff is stated for other" in found.limit
    assert "With 14 vintages, the test can miss even a large" in found.limit
    assert "may be memory" in lead(board(tables[0], cutoffs={"llm": "2020-01"})).limit


def test_a_benchmark_that_ends_before_the_cutoff_puts_no_memory_in_the_grid():
    rivals = [forecasts("spf", survey), forecasts("own", survey, QUARTERS[:20])]
    tables = late(times(0)), late(times(2), model="other")
    found = lead(board(*tables, rivals=rivals, cutoffs={"llm": "2006-06"}))
    assert np.isnan(shown(found)[0][2:4]).all()


def test_a_cutoff_that_leaves_too_few_vintages_does_not_make_a_run_short():
    assert score_leads.is_long_enough(board(late(survey), cutoffs={"llm": "2009-01"}))
    assert not score_leads.is_long_enough(board(late(survey, vintages=QUARTERS[:11])))


def test_many_models_and_questions_get_a_stated_selection():
    def each(table):
        return pd.concat(table.assign(question=name) for name in "abcde")

    own = pd.concat(late(times(0.2), model=name) for name in "xyz")
    outcomes = dict.fromkeys("abcde", TRUTH)
    found = lead(Scoreboard(each(own), each(forecasts("spf", survey)), outcomes, pd.DataFrame()))
    assert [row[:2] for row in shown(found)] == [[m, q] for m in "xy" for q in "abcd"]
    assert "the first 2 of 3 models, 4 of 5 questions" in found.exhibit.note
    assert "clearly more accurate in all 15 tests" in found.answer


def test_quantiles_lead_with_their_calibration():
    shapes = pd.DataFrame({"level": [0.05, 0.25, 0.5, 0.75, 0.95], "low": np.nan, "high": np.nan})
    points = pd.concat(late(lambda *_: 2.0, model=m, se=se) for m, se in [("a", 0.1), ("b", 8.0)])
    densities = normal_densities(points, shapes.assign(question="cpi"))
    found = lead(board(points, densities=densities))
    outcomes = np.concatenate([TRUTH[:40], TRUTH[1:41]])
    inside = round(100 * np.mean(abs(outcomes - 2) < 0.1645))
    assert [row[:5] for row in shown(found, 0)] == [
        ["a", "cpi", 90, inside, "no, too narrow"],
        ["b", "cpi", 90, 100, "no, too wide"],
    ]
    assert found.answer.startswith(
        "a’s probabilities for cpi are not calibrated, as their spread is too narrow"
    )
    assert f"gave 90% held {inside}% of the outcomes" in found.answer


def test_variants_are_set_side_by_side():
    found = lead(board(late(times(0.5)), late(times(2)).assign(variant="no-data")))
    assert shown(found) == [["llm", "“base”", 0.5], ["llm", "“no-data”", 2]]
    assert "0.50 times the SPF’s in “base” and 2.00 in “no-data”" in found.answer
    assert "between the prompts are not tested" in found.limit


def test_personas_are_set_beside_none():
    scales = {"none": 3, "a": 0.5, "b": 2}
    found = lead(board(*(late(times(scale), persona=name) for name, scale in scales.items())))
    assert shown(found) == [["llm", "with a persona", 1], ["llm", "with no persona", 3]]


def test_past_figures_show_the_errors_on_each_side_of_the_cutoff():
    def past(table):
        rows = table.query("horizon == 0")
        return rows.assign(horizon=-1, vintage=(QUARTERS[:40] + 1).astype(str))

    plain = late(lambda _, period: TRUTH[period] + (0.1 if period < QUARTERS[30] else 2))
    tables = past(plain), past(late(off_by(1))).assign(variant="pretend")
    options = {"rivals": [past(forecasts("arma", off_by(0)))]}
    found = lead(board(*tables, **options, cutoffs={"llm": "2007-06"}))
    assert shown(found) == [
        ["llm (base)", "cpi", 0.1, 30, 2, 10],
        ["llm (pretend)", "cpi", 1, 30, 1, 10],
    ]
    assert "cpi by 0.10 percentage points before its training cutoff and 2.00 after" in found.answer
    assert "The variants differ by at most 1.00." in found.answer
    assert shown(lead(board(tables[1], **options))) == [["llm", "cpi", 1, 40]]


def test_a_past_period_counts_in_neither_the_grid_nor_the_verdict():
    def with_past(table, error):
        rows = table.query("horizon == 0").assign(horizon=-1)
        rows["vintage"] = (QUARTERS[:40] + 1).astype(str)
        rows["value"] = TRUTH[QUARTERS[:40]].to_numpy() + error
        return pd.concat([table, rows])

    rivals = [with_past(forecasts("spf", survey), 0.01)]
    found = lead(board(with_past(late(times(0.25)), 9), rivals=rivals))
    assert shown(found) == [["llm", "cpi", 0.25, 0.25, "better"]]


def test_the_grid_says_when_its_tests_have_more_vintages():
    short = late(times(2), model="short", vintages=QUARTERS[:5])
    assert "each test uses all" in lead(board(late(times(2)), short)).exhibit.note
    assert "each test uses all" not in lead(board(late(times(2)))).exhibit.note


def test_live_forecasts_are_shown_until_outcomes_come_and_are_then_no_memory():
    own = answers(lambda at, period: 2 + (period - at).n, vintages=QUARTERS[:2], asked_at="2000-01")
    waiting = lead(board(own, outcomes=TRUTH[:0]))
    assert shown(waiting)[0] == ["llm", 2, 3]
    assert "llm put cpi at 2.00% for 2000Q2 and 3.00% for 2000Q3" in waiting.answer
    assert "cannot be memory" in lead(board(own, outcomes=TRUTH[:1])).limit


def test_what_holds_for_every_model_is_said_once():
    tables = (late(times(2), model=name, vintages=QUARTERS[:5]) for name in "abc")
    said = " ".join(findings(board(*tables)))
    assert said.count("too few vintages") == 1
    assert said.count("had no lower RMSE than spf at any horizon") == 3


def test_a_short_run_with_a_gap_leads_with_it_and_says_when_it_is_not_scored(server):
    run = run_study("2010Q1..2010Q2", ["experienced", "young"])
    assert "`harness score` compares it with the Survey" in Analyses(run).opening.limit
    run.score("last-year")
    opening = Analyses(run).opening
    assert "not scored" not in opening.limit
    assert "“experienced”" in opening.found[0][1]
    assert "last-year" not in str(opening.found)
    assert "too few vintages for a verdict" in str(opening.in_full)


@pytest.mark.usefixtures("no_figures")
def test_a_horizon_in_years_and_a_second_set_of_outcomes_are_named(server, cli):
    run = run_study("2010Q1..2010Q2", after="year_end = true")
    years = "The horizon counts years, and 0 is the last quarter of the vintage’s own year."
    assert years in " ".join(cli("score runs/s --against last-year").out.split())
    assert "two sets of outcomes" not in str(run_document(run).sections)
    run.score("last-year", outcomes="2015-01")
    document = run_document(run)
    scores = [table for table in document.tables if table.name.startswith("scoreboard")]
    assert all("prices are from vintage 2015-01" in table.note for table in scores)
    assert [years in table.note for table in scores] == [True, False, True, True]
    which = "Those of the scores are from vintage 2015-01. All other findings"
    assert which in str(document.sections[0])
    assert any(which in str(claim) for claim in Analyses(run).each[0].methods())
    assert which in str(document.sections[-1])
    assert which in str(document.sections[1:-1])
