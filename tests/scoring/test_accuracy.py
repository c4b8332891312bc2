"""The verdicts on accuracy and calibration, from small forecast tables and the command line."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import fft, stats
from statsmodels.stats.stattools import durbin_watson

from analysis.scoring.accuracy import vintages_needed
from analysis.scoring.calibration import extremity
from analysis.scoring.densities import normal_densities
from analysis.scoring.scoreboard import Scoreboard
from harness.data import DataFolder
from harness.report.score_findings import findings, model_findings
from harness.results.estimates import COLUMNS
from harness.results.scores import accuracy_estimates
from tests.scoring.test_score import CPI, STUDY, median, periods_of, run_study
from tests.scoring.test_scoreboard import QUARTERS, TRUTH, answers, board, forecasts, survey
from tests.scoring.test_spf import write_survey
from tests.studies import GPT, write


def seer(_, period):
    return TRUTH[period]


def test_the_estimate_is_the_mean_ratio_of_errors_summed_over_horizons():
    [found] = accuracy_estimates(board(answers(lambda *_: 2.5))).to_dict("records")
    own, rival = (
        np.array(
            [sum(abs(say(at, at + h) - TRUTH[at + h]) for h in (0, 1)) for at in QUARTERS[:40]]
        )
        for say in (lambda *_: 2.5, survey)
    )
    ratio = (own - rival) / (own + rival)
    rho = min(1 - durbin_watson(ratio - ratio.mean()) / 2, 0.8)
    floor = ratio.var(ddof=1) * (1 + rho) / (1 - rho) / 3
    se = np.sqrt(max(np.mean(fft.dct(ratio, norm="ortho")[1:5] ** 2), floor) / 40)
    ends = stats.t.interval(0.95, 4, ratio.mean(), se)
    expected = [40, ratio.mean(), se, *ends, 2 * stats.t.sf(abs(ratio.mean()) / se, 4)]
    assert list(found) == COLUMNS
    assert list(found.values())[:12] == ["accuracy", "llm", "spf", "llm", *["all"] * 7, "cpi"]
    assert list(found.values())[12:18] == pytest.approx(expected, abs=1e-6)


def test_each_benchmark_and_persona_has_a_row_and_a_short_benchmark_costs_the_others_nothing():
    rivals = [forecasts("spf", survey), forecasts("own", survey, QUARTERS[:5])]
    found = board(answers(seer, "seer"), answers(survey, "copy"), rivals=rivals)
    table = accuracy_estimates(found).set_index(["persona", "low"])
    shown = table[["n", "value", "p_adjusted", "verdict"]]
    assert shown.loc["seer", "spf"].tolist() == [40, -1, 0, "lower"]
    assert shown.loc["copy", "spf"].tolist() == [40, 0, 1, "cannot tell"]
    assert table.loc["all", "verdict"].to_dict() == {"spf": "lower", "own": "cannot tell"}
    (won, _), (short, _) = model_findings(found)
    assert (won.verdict, won.estimate["low"]) == ("lower", "spf")
    assert short.sentence.endswith("for a verdict against own: the test needs 12, and has 5.")


def test_the_correction_covers_a_models_questions_and_variants():
    def both(table):
        return pd.concat([table, table.assign(question="gdp")])

    own = both(answers(lambda _, period: 2 + 0.3 * (TRUTH[period] - 2)))
    tables = pd.concat([own, own.assign(variant="blind"), own.assign(forecaster="other")])
    outcomes = {"cpi": TRUTH, "gdp": TRUTH}
    found = Scoreboard(tables, both(forecasts("spf", survey)), outcomes, pd.DataFrame())
    table = accuracy_estimates(found)
    assert table["variant"].tolist() == ["base", "base", "blind", "blind", "base", "base"]
    assert table.eval("p_adjusted / p_value").tolist() == pytest.approx([4, 4, 4, 4, 2, 2])


def test_what_a_model_remembers_wins_no_verdict():
    def remembers(vintage, period):
        return TRUTH[period] if vintage < QUARTERS[26] else survey(vintage, period)

    found = board(answers(remembers), cutoffs={"llm": "2006-06"})
    assert accuracy_estimates(found)[["n", "value"]].to_numpy().tolist() == [[14, 0]]
    assert "may be memory" in findings(board(answers(seer), cutoffs={"llm": "2020-01"}))[0]


@pytest.mark.parametrize(
    ("shape", "loss"),
    [
        ({"level": [0.05, 0.25, 0.5, 0.75, 0.95]}, "crps"),
        ({"low": [-np.inf, 1, 1.5, 2.5, 3], "high": [1, 1.5, 2.5, 3, np.inf]}, "rps"),
    ],
)
def test_densities_around_one_point_differ_by_their_own_score_and_their_calibration(shape, loss):
    shapes = pd.DataFrame(shape).reindex(columns=["level", "low", "high"]).assign(question="cpi")
    rival = forecasts("spf", lambda *_: 2.0, se=0.8, persona="", variant="", weight=1.0)
    spreads = {"right": 0.8, "sure": 0.1, "unsure": 8.0}
    points = pd.concat(answers(lambda *_: 2.0, model=m, se=se) for m, se in spreads.items())
    densities = normal_densities(pd.concat([points, rival]), shapes)
    found = board(points, rivals=[rival], densities=densities)
    assert set(found.accuracy["loss"]) == {loss}
    assert accuracy_estimates(found)["verdict"].tolist()[::2] == ["cannot tell", "higher"]
    assert found.calibration_tests["verdict"].tolist() == ["cannot tell", "too sure", "too unsure"]
    assert re.findall("probabilities for cpi (.*?):", " ".join(findings(found))) == [
        "cannot be told from calibrated ones",
        "are not calibrated, as their spread is too narrow",
        "are not calibrated, as their spread is too wide",
    ]


def test_a_true_densitys_extremity_is_a_half_whatever_its_bins():
    cumulative = np.array([0, 0.02, 0.3, 0.3, 0.85])
    found = extremity(np.tile(cumulative, (6, 1)), np.arange(6))
    shares = np.diff([0, *cumulative, 1])
    assert shares @ found["extremity"] == pytest.approx(0.5)
    assert shares @ (found["extremity"] - 0.5) ** 2 == pytest.approx(found["variance"][0])


@pytest.mark.parametrize("n", [11, 12])
def test_a_perfect_forecaster_is_found_with_just_the_vintages_said_to_be_needed(n):
    assert [vintages_needed(overlap) for overlap in (1, 2, 5, 12)] == [12, 12, 20, 48]
    [verdict] = accuracy_estimates(board(answers(seer, vintages=QUARTERS[:n])))["verdict"]
    assert verdict == ("lower" if n == 12 else "cannot tell")


@pytest.mark.parametrize(
    ("vintages", "cutoff", "said"),
    [
        ("2010Q1..2012Q4", "", None),
        ("2010Q1", "", "needs 12 vintages, and has 1."),
        ("2010Q1..2012Q4", "2010-12", f"and has 8 after the cutoff of {GPT}."),
    ],
)
def test_a_dry_run_says_when_a_design_is_too_short(cli, vintages, cutoff, said):
    text = STUDY.format(model=GPT, personas="[]", vintages=vintages, more="")
    write("s.toml", text + (f'[model."{GPT}"]\ncutoff = "{cutoff}"' if cutoff else ""))
    status, _, err = cli("run --study s.toml --dry-run")
    assert status == 0
    assert (said in " ".join(err.split())) if said else ("perfect" not in err)


def test_a_dry_run_of_the_papers_question_says_nothing_of_scores(cli):
    status, _, err = cli(f"run --study pilot --model {GPT} --dry-run")
    assert status == 0 and "perfect" not in err


def test_a_forecaster_that_knows_the_outcomes_beats_the_survey_once_it_has_the_vintages(
    server, cli, tmp_path
):
    def written():
        table = pd.read_csv("runs/s/results/estimates.csv").query("estimate == 'accuracy'")
        return table[["high", "low", "n", "verdict"]].to_numpy().tolist()

    data = write_survey(tmp_path, "CPI", median, pd.period_range("2010Q1", "2012Q4", freq="Q")).path
    truth = DataFolder(data).outcomes(CPI, source="bls").values.round(2)
    server.respond = lambda call: call.answer(lambda ahead: truth[periods_of(call)[ahead]])
    run = run_study("2010Q1..2010Q2")
    assert run.estimates.empty
    run.score("spf", data_dir=data)
    assert written() == [[GPT, "spf", 2, "cannot tell"]]
    assert run.estimates["n"].tolist() == [2]
    later = run_study("2010Q1..2012Q4")
    assert written() == [[GPT, "spf", 12, "lower"]]
    assert [each.verdict for each in later.findings if each.verdict] == ["lower"]
    out = cli(f"score runs/s --against spf --data-dir {data}").out
    assert "was more accurate than spf for prices" in " ".join(out.split())
