"""Verdicts say no more than their tests show, from the statistics to the terminal and the page."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import harness
from analysis.inference.contrasts import contrast
from analysis.inference.gap import persona_gaps
from analysis.inference.gap_tests import gap_tests
from analysis.inference.leakage import following
from analysis.inference.narrowing import narrowing
from analysis.inference.wording import wording_gaps
from harness.report.diagnostics import sections
from harness.report.document import Document
from harness.report.terminal import results_text
from harness.report.view import View
from tests.inference import simulate as made
from tests.inference.simulate import PAIR, YEARLY_VINTAGES, Responder, is_high
from tests.inference.studies import prose, verdicts
from tests.report.simulated import by_persona, simulate
from tests.report.test_findings import found

APRIL = {"vintages": ["2021-04"], "personas": list(PAIR)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def printed(run):
    return " ".join(results_text(run, benchmark=False).split())


def test_a_slope_too_small_to_matter_is_not_leakage(rng):
    facts = made.economy(rng, YEARLY_VINTAGES)
    exact = facts.eval("value = benchmark + 0.003 * surprise")
    slopes = following(exact.assign(model="m", persona="p", variant="base"), facts)
    assert (slopes["p_holm"] < 0.05).all()
    assert set(slopes["finding"]) == {"no sign"}


def test_a_wide_interval_clears_nobody(rng):
    facts = made.economy(rng, YEARLY_VINTAGES)
    given = made.forecasts(rng, Responder(), facts, reps=1)
    given["value"] += 30 * is_high(given) * rng.standard_normal(len(given))
    gap = following(given, facts, PAIR).query("series == 'gap'")
    assert set(gap["finding"] + ": " + gap["reason"]) == {"cannot tell: the interval is too wide"}


def test_one_wild_answer_is_named_beside_the_gap(tmp_path):
    run = simulate(tmp_path, reps=5, horizon=12, **APRIL)
    log = tmp_path / "calls.jsonl"
    first, *rest = map(json.loads, log.read_text().splitlines())
    answer = json.loads(first["response"])
    first["response"] = json.dumps(answer | {"forecast": dict.fromkeys(answer["forecast"], -8)})
    log.write_text("".join(json.dumps(line) + "\n" for line in [first, *rest]))
    assert "Leaving out" not in printed(run)
    run = harness.open_run(tmp_path)
    assert run.gaps["gap"].iloc[0] == pytest.approx(-1.4, abs=0.05)
    assert run.gaps["gap_median"].iloc[0] == pytest.approx(1, abs=0.15)
    said = "so it changes sign and can then be told from zero"
    assert said in printed(run)
    assert said in found(run)["Δ is negative in April 2021, but within noise."]


@pytest.mark.parametrize(
    ("reps", "said"),
    [(2, "cannot be tested"), (3, "cannot be told from noise"), (10, "gave clearly higher")],
)
def test_identical_repetitions_are_named_and_judged_by_their_number(tmp_path, reps, said):
    run = simulate(tmp_path, noise=0, reps=reps, **APRIL)
    assert "repetitions of one do not differ" in printed(run)
    assert said in printed(run)
    assert (run.gaps["ci_low"] > 0).all() == (reps == 10)


def test_no_comparison_crosses_served_models(rng):
    def served_by(newer, **design):
        given = made.answers(rng, lambda t: 5.0 * newer(t), 0.01, 6, **design)
        return given.assign(served=np.where(newer(given), "new", "old"))

    between_personas = served_by(is_high)
    assert persona_gaps(between_personas, *PAIR).empty
    assert gap_tests(between_personas, *PAIR).empty

    midway = served_by(lambda t: t["rep"] > np.where(is_high(t), 1, 3))
    [row, _] = persona_gaps(midway, *PAIR)[["gap", "gap_median", "n_high", "n_low"]].to_numpy()
    assert row == pytest.approx([0, 0, 5, 3], abs=0.03)

    between_variants = served_by(lambda t: t["variant"] == "v1", variants=2)
    assert len(persona_gaps(between_variants, *PAIR)) == 4
    assert contrast(between_variants, PAIR, ("v0", "v1")).empty
    assert set(wording_gaps(between_variants, *PAIR)["wordings"]) == {1}

    between_vintages = served_by(
        lambda t: t["vintage"] > "2021-01", vintages=["2021-01", "2021-04"]
    )
    assert narrowing(between_vintages, between_vintages.eval("value = ahead"), *PAIR).empty


def test_a_label_that_covers_two_models_says_so(tmp_path):
    run = simulate(tmp_path, **APRIL)
    trials = run._forecasts.trials
    trials["served"] = np.where(trials["persona"] == "experienced", "may", "june")
    assert "one covers 2 served models (may, june)" in printed(run)
    assert "so it has no gap there" in found(run)["There is no Δ yet."]


def test_a_contrast_of_one_persona_compares_its_variants(tmp_path):
    run = simulate(
        tmp_path,
        lambda cell: 3 + (cell.variant == "b"),
        personas=["neutral"],
        vintages=["2021-04"],
        horizon=12,
        variants={"a": {}, "b": {"hide_dates": True}},
        contrasts={"dates": {"variants": ["b", "a"]}},
    )
    assert "change in the forecast of neutral averages 1.00" in prose(run)["Contrasts"]


def test_a_gap_that_prints_as_zero_has_no_sign(tmp_path):
    run = simulate(tmp_path, lambda cell: 3 - 0.001 * by_persona(cell), **APRIL)
    assert found(run)["Δ is zero in April 2021."].startswith("It is 0.00 (95% interval −0.18")


def test_the_recall_figure_shows_the_slope_that_is_stated(tmp_path):
    design = {"vintages": [f"{year}-07" for year in range(2007, 2017)], "horizon": 12, "reps": 1}

    def nothing_remembered(cell):
        return json.dumps(
            {"reasoning": "A guess.", "actual": dict.fromkeys(cell.form.items[0].periods, 2.0)}
        )

    design |= {"personas": ["neutral"], "variants": {"asked": {"task": "recall"}}}
    run = simulate(tmp_path, nothing_remembered, **design)
    assert "one showed no sign of recalling" in verdicts(run)["What the model recalls"]
    [figure] = Document("", sections(View(run))).figures
    slopes = run.diagnostics.recall_slopes.query("series == 'mean'")["slope"]
    for panel, slope in zip(figure.panels, slopes, strict=True):
        panel.draw(axes := Figure().subplots())
        assert np.polyfit(*axes.lines[0].get_data(), 1)[0] == pytest.approx(slope, abs=1e-6)


def test_a_long_note_is_printed_once_and_briefly(tmp_path):
    note = "These are made up. " + "More detail follows. " * 20 + "They know the outcome."
    models = {name: {"provider": "pasted", "note": note} for name in "ab"}
    text = printed(simulate(tmp_path, models=["a", "b"], model=models, **APRIL))
    assert "a, b: These are made up. [...] They know the outcome." in text
    assert text.count("made up") == 1


def test_quarters_give_the_slopes_and_trends_that_months_do(rng):
    def in_quarters(table):
        def quarter(month):
            return str(pd.Period("2000Q1") + (pd.Period(month) - pd.Period("2010-01")).n)

        return table.assign(
            vintage=table["vintage"].map(quarter), month=table["month"].map(quarter)
        )

    facts = made.economy(rng, YEARLY_VINTAGES)
    monthly = made.forecasts(rng, Responder(gap=0.6, common=0.3), facts, reps=2)
    quarterly = in_quarters(monthly)
    pd.testing.assert_frame_equal(
        following(quarterly, in_quarters(facts), PAIR).replace({"scale": {"quarters": "months"}}),
        following(monthly, facts, PAIR),
    )
    by_month, by_quarter = (
        narrowing(made.answers_of(given), given, *PAIR, by_year=False)
        for given in (monthly, quarterly)
    )
    assert by_quarter["p"].tolist() == pytest.approx(by_month["p"].tolist())
