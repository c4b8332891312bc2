"""The built-in studies from prompt to report section, with simulated responders."""

import re

import pytest

from harness import run_study
from harness.diagnostics import Diagnostics
from harness.report.diagnostics import sections
from harness.report.document import Document
from harness.report.write import write_document
from tests.inference.simulate import CASES, PAIR, Responder
from tests.inference.studies import MODEL, prose, simulated_run, tables
from tests.server import Say

NOISE, SURPRISES = "Is the gap more than noise?", "Do forecasts follow the surprises?"
SMALL = {"vintages": ["2021-01", "2021-04"], "personas": list(PAIR)}
REFUSAL = Say("No.", ending="refused")


def test_the_pilot(workspace):
    run = run_study("pilot", report=False)
    diagnostics = Diagnostics(run)
    tests = diagnostics.tests.query("model == 'all'")
    assert tests["gap"].tolist() == pytest.approx([0.627, 0.835, 0.673, 0.233], abs=6e-4)
    assert tests["ci_low"].tolist() == pytest.approx([0.562, 0.701, 0.594, 0.155], abs=6e-4)
    assert tests["p_exact_holm"].tolist() == pytest.approx([4 * 2 / 252] * 4)
    trends = diagnostics.narrowing.query("model == 'all'").set_index("measure")
    assert trends["finding"].to_dict() == {"gap": "narrows", "gap_ahead": "widens"}
    text = prose(run)
    assert list(text) == [NOISE, SURPRISES]
    assert "at an unknown cost" in text[NOISE]
    assert "cannot tell whether the level" in text[SURPRISES]


@pytest.mark.parametrize(
    ("case", "guess", "verdict"),
    [
        ("persona-specific leakage", "1999-01", "Δ depends on the dates"),
        ("common leakage", "1999-01", "evidence against persona-specific leakage"),
        ("true gap", None, "often knew the date anyway, so the run cannot tell"),
    ],
)
def test_blind(server, case, guess, verdict):
    text = prose(simulated_run(server, "blind", CASES[case], guess=guess, **SMALL))
    assert verdict in text["Hidden dates"]
    assert f"in {0 if guess else 100}% of 20 guesses" in text["Hidden dates"]
    assert ("Every persona shows" in text[SURPRISES]) == (case == "common leakage")


@pytest.mark.parametrize(
    ("case", "verdict"),
    [("true gap", "points to the biography"), ("persona-specific leakage", "points to priming")],
)
def test_placebo(server, case, verdict):
    run = simulated_run(server, "placebo", CASES[case], vintages=SMALL["vintages"])
    assert verdict in prose(run)["Contrasts"]
    names = ["gap", "keywords", "gap − keywords", "experience", "gap − experience"]
    assert Diagnostics(run).contrasts["contrast"].unique().tolist() == names


@pytest.mark.parametrize("case", ["true gap", "persona-specific leakage"])
def test_recall(server, workspace, case):
    run = simulated_run(server, "recall", CASES[case], reps=2, personas=list(PAIR))
    diagnostics, leaks = Diagnostics(run), case != "true gap"
    gap = diagnostics.leakage.query("series == 'gap'")
    assert gap["finding"].tolist() == ["follows" if leaks else "no sign"] * 2
    assert gap["slope"].tolist() == pytest.approx([0.4 * leaks] * 2, abs=0.1)
    assert diagnostics.recall["remembered"].iloc[-1] == pytest.approx(0.96 * leaks, abs=0.02)
    assert ("as it would under persona-specific" in prose(run)[SURPRISES]) == leaks
    assert set(diagnostics.narrowing["period"]) == {"2021"}
    if leaks:
        assert_renders(run, workspace, "What the model recalls")


def test_wording(server, workspace):
    run = simulated_run(
        server, "wording", lambda cell: Responder(gap=1 + int(cell.variant[-1]) / 2), **SMALL
    )
    text = prose(run)["Wordings"]
    assert "Across 5 wordings" in text
    assert "survives rewording. Wordings differ by more than" in text
    assert Diagnostics(run).contrasts["between_variants"].sum() == 4 * 2 * 3
    assert_renders(run, workspace, "Wordings")


def test_cohorts(server, workspace):
    run = simulated_run(
        server,
        "cohorts",
        lambda cell: Responder(gap=(2015 - int(cell.persona[-4:])) / 20),
        vintages=["2021-01"],
        reps=3,
    )
    diagnostics = Diagnostics(run)
    assert diagnostics.cohort_slopes["per_decade"].iloc[-1] == pytest.approx(-0.5, abs=0.06)
    mn = diagnostics.cohort_curves.set_index("persona")["mn"]
    assert [mn["cohort-1970"], mn["cohort-2005"]] == pytest.approx([2.92, 2.16], abs=0.1)
    assert_renders(run, workspace, "Cohorts")


def test_more_repetitions_cost_what_the_run_paid(server):
    run = simulated_run(server, "paper", CASES["true gap"], reps=3, **SMALL)
    plan = Diagnostics(run).repetitions([0.1, 50]).query(f"model == {MODEL!r}")
    calls = 4 * (plan["reps"].iloc[0] - 3)
    assert plan["more_calls"].tolist() == [calls, 0]
    assert plan["cost"].tolist() == pytest.approx([calls * run.spent / 12, 0])


THIN = {
    "one repetition": {"reps": 1},
    "a persona refuses": {"reps": 2, "fail": lambda cell: cell.persona == "young" and REFUSAL},
    "no gap, two months": {"reps": 1, "gap": None, "vintages": ["2021-11"], "horizon": None},
    "no answers": {"reps": 1, "fail": lambda cell: REFUSAL},
}


@pytest.mark.parametrize(
    ("study", "design"),
    [
        *((study, "one repetition") for study in ("blind", "wording", "cohorts")),
        *((study, "a persona refuses") for study in ("blind", "placebo", "wording")),
        *((study, "no gap, two months") for study in ("placebo", "recall")),
        *((study, "no answers") for study in ("recall", "cohorts")),
    ],
)
def test_a_thin_design_claims_no_gap(server, study, design):
    changes = {"vintages": ["2021-04"]} | THIN[design]
    run = simulated_run(server, study, CASES["true gap"], **changes)
    text = prose(run)
    assert "Δ differs" not in text[NOISE]
    assert not re.search(r"\bnan\b|None|<NA>| –[ .,)]", " ".join(text.values()))
    assert all(set(table.columns) <= set(table.frame) for table in tables(run).values())


def test_without_outcomes_leakage_cannot_be_told(server):
    run = simulated_run(server, "recall", CASES["no gap"], reps=1, vintages=["2021-01"])
    run.outcomes = run.outcomes[:0]
    text = prose(run)
    assert (
        text[SURPRISES] == text["What the model recalls"] == "Cannot tell: the run has no outcomes."
    )


def assert_renders(run, folder, title):
    write_document(Document("Simulated", sections(run)), folder)
    assert title in (folder / "report.html").read_text(encoding="utf-8")
