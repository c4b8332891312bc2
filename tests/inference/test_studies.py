"""The built-in studies from prompt to report section, with simulated responders."""

import re

import pandas as pd
import pytest

from harness import load_study, run_study
from harness.report.analyses import Analyses
from harness.report.diagnostics import sections
from harness.report.document import Document
from harness.report.run_report import run_document
from harness.report.view import View
from harness.report.write import write_document
from harness.results.diagnostics import Diagnostics
from tests.inference.simulate import CASES, PAIR, Responder
from tests.inference.studies import MODEL, prose, simulated_run, tables, verdicts
from tests.report.simulated import simulate
from tests.server import Say
from tests.studies import write

pytestmark = pytest.mark.usefixtures("no_results")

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
    assert trends["finding"].tolist() == ["not comparable", "not comparable", "widens"]
    shared = diagnostics.shared_gaps.query("model == 'all'")["estimate"]
    assert shared.tolist() == pytest.approx([0.33, 0.91, 0.95, 0.93], abs=0.006)
    text = prose(run)
    assert list(text) == [NOISE, SURPRISES]
    assert "at an unknown cost" in text[NOISE]
    assert "cannot tell whether the level" in text[SURPRISES]


@pytest.mark.parametrize(
    ("case", "guess", "verdict"),
    [
        ("persona-specific leakage", "1999-01", "Δ depends on the dates"),
        ("common leakage", "1999-01", "no clear difference to Δ[^.]*, and the date was seldom"),
        ("true gap", None, f"says little: {MODEL} often guessed the date"),
        ("true gap", "2021-02", f"cannot tell whether {MODEL} can date a table: 100% .* 100%"),
    ],
)
def test_blind(server, case, guess, verdict):
    run = simulated_run(server, "blind", CASES[case], guess=guess, **SMALL)
    text = prose(run)
    assert re.search(verdict, text["Hidden dates"])
    assert re.search(verdict, verdicts(run)["Hidden dates"])
    assert re.search(verdict, Analyses(run).lead.answer)
    scores = tables(run)["date_scores"].frame.iloc[-1]
    assert scores[["n", "near"]].tolist() == [20, guess != "1999-01"]
    assert ("Every persona shows" in text[SURPRISES]) == (case == "common leakage")


@pytest.mark.with_results
@pytest.mark.usefixtures("no_figures")
def test_the_date_guesses_are_saved_beside_their_scores(server):
    run = simulated_run(server, "blind", CASES["common leakage"], guess="1999-12", **SMALL)
    own = {path: path.read_bytes() for path in (run.path / "results").glob("*.csv")}
    estimates = own.pop(run.path / "results" / "estimates.csv")
    run.report()
    assert {path: path.read_bytes() for path in own} == own
    # The report adds the text indicators' rows.
    assert (run.path / "results" / "estimates.csv").read_bytes().startswith(estimates)
    guesses = pd.read_csv(run.path / "results" / "date_guesses.csv")
    assert guesses["guess"].tolist() == ["1999-12"] * 20
    assert set(pd.read_csv(run.path / "results" / "date_scores.csv")["exact"]) == {0}


@pytest.mark.parametrize(
    ("case", "verdict"),
    [("true gap", "points to the biography"), ("persona-specific leakage", "points to priming")],
)
def test_placebo(server, case, verdict):
    run = simulated_run(server, "placebo", CASES[case], vintages=SMALL["vintages"])
    assert verdict in prose(run)["Contrasts"]
    assert re.match(f"Does Δ come from the 1970s keywords.*{verdict}", verdicts(run)["Contrasts"])
    names = ["gap", "keywords", "gap − keywords", "experience", "gap − experience"]
    assert Diagnostics(run).contrasts["contrast"].unique().tolist() == names


def test_blind_claims_nothing_for_a_model_that_gave_no_guess(server):
    run = simulated_run(
        server,
        "blind",
        CASES["true gap"],
        fail=lambda c: c.form.task == "date" and REFUSAL,
        **SMALL,
    )
    assert f"says little without date guesses from {MODEL}" in verdicts(run)["Hidden dates"]
    assert re.search("20 of 20 requests to guess .* Δ is unaffected", verdicts(run)["Hidden dates"])


@pytest.mark.parametrize(
    ("keywords", "experience", "said"),
    [
        ((2.0, 0.1), (3.0, 0.1), "runs against Δ.* the keywords lower the forecast"),
        ((3.5, 0.1), (3.5, 3.0), "cannot be told apart.* the keywords raise the forecast"),
    ],
)
def test_a_placebo_points_only_where_its_sign_and_size_do(tmp_path, keywords, experience, said):
    cells = {"experienced": (4.0, 0.1), "young": (3.0, 0.1)}
    cells |= {"keywords-only": keywords, "experience-only": experience}
    run = simulate(
        tmp_path,
        lambda cell: cells[cell.persona][0],
        lambda cell: cells[cell.persona][1],
        personas=list(cells),
        contrasts=load_study("placebo").contrasts,
        vintages=["2021-01"],
        reps=5,
    )
    assert re.search(said, prose(run)["Contrasts"])
    assert "points to" not in prose(run)["Contrasts"]


def placebos(folder, experience, contrasts=None):
    levels = {"experienced": 3.87, "young": 3, "keywords-only": 3, "experience-only": experience}
    design = {"personas": list(levels), "vintages": ["2021-01"], "horizon": 12, "reps": 5}
    contrasts = load_study("placebo").contrasts | (contrasts or {})
    return Analyses(simulate(folder, lambda c: levels[c.persona], contrasts=contrasts, **design))


def test_a_placebo_that_gives_part_of_the_gap_is_not_its_source(tmp_path):
    found = placebos(tmp_path, 3.33)
    answer = found.lead.answer
    assert "it explains only part of the gap" in answer
    assert "points to" not in answer
    assert re.search(
        r"is 0\.87 percentage points.* experience alone gives 0\.33 .*, or 38%", answer
    )
    assert found.lead.exhibit.frame["gap"].tolist() == pytest.approx([0.87, 0, 0.33, 0.54])
    own = next(each for each in found.findings if each.topic == "Contrasts.")
    assert own.estimate[["estimate", "value"]].tolist() == ["experience", pytest.approx(0.33)]


@pytest.mark.parametrize(
    ("shared", "said"), [([], "Cannot tell without answers"), (["2021-07"], "do not cover")]
)
def test_placebos_that_answered_at_other_vintages_get_no_share(tmp_path, shared, said):
    levels = {"experienced": 5, "young": 3, "keywords-only": 4, "experience-only": 3}

    def level(cell):
        own = "2021-01" if cell.persona == "experienced" else "2021-04"
        if cell.persona == "young" or cell.vintage in [own, *shared]:
            return levels[cell.persona] + (cell.persona == "experienced") * (cell.vintage == own)
        return None

    design = {"personas": list(levels), "vintages": ["2021-01", "2021-04", *shared], "horizon": 12}
    run = simulate(tmp_path, level, contrasts=load_study("placebo").contrasts, **design)
    told = " ".join(text for _, text in Analyses(run).opening.points)
    assert said in told and "% of it" not in told


def test_placebos_give_way_to_a_contrast_that_does_not_share_out_the_gap(tmp_path):
    other = {"other": {"personas": ["experience-only", "keywords-only"]}}
    assert placebos(tmp_path, 3.87, other).lead.rank.name == "CONTRASTS"


def test_an_interval_that_excludes_zero_is_not_called_noise_without_the_reason(tmp_path):
    """The dates matter a little at one vintage of four: enough for one test, and not for five."""
    variants = {"dated": {}, "blind": {"hide_dates": True}}
    design = {"variants": variants, "personas": list(PAIR), "horizon": 12, "reps": 5}

    def change(name, size):
        def level(cell):
            is_moved = (cell.variant, cell.vintage, cell.persona) == ("blind", "2021-04", PAIR[0])
            return 3 + 2 * (cell.persona == PAIR[0]) + size * is_moved

        return Analyses(simulate(tmp_path / name, level, **design))

    still = change("still", 0).lead
    assert "makes no clear difference to Δ, but" in still.answer
    moved = change("moved", 1.1 * still.exhibit.frame["ci_high"].iloc[1])
    assert moved.lead.exhibit.frame["ci_low"].iloc[1] > 0
    assert "to Δ once the number of comparisons is allowed for" in moved.lead.answer
    own = next(each for each in moved.findings if each.topic == "Hidden dates.")
    assert own.estimate["value"] == pytest.approx(moved.lead.exhibit.frame["gap"].iloc[-1])


def test_a_wording_of_the_other_sign_is_not_hidden(tmp_path):
    def level(cell):
        return 3 + (cell.persona == "experienced") * (-0.1 if cell.variant == "wording-4" else 2)

    run = simulate(tmp_path, level, variants=load_study("wording").variants, **SMALL)
    assert "not every wording gives it that sign" in verdicts(run)["Wordings"]


@pytest.mark.parametrize("case", ["true gap", "persona-specific leakage"])
def test_recall(server, workspace, case):
    run = simulated_run(server, "recall", CASES[case], reps=2, personas=list(PAIR))
    diagnostics, leaks = Diagnostics(run), case != "true gap"
    gap = diagnostics.leakage.query("series == 'gap'")
    assert gap["finding"].tolist() == ["follows" if leaks else "no sign"] * 2
    assert gap["slope"].tolist() == pytest.approx([0.4 * leaks] * 2, abs=0.1)
    surprises = diagnostics.surprises
    # The responder misses a fifth of each surprise, or all of it.
    missed = (surprises["surprise"] ** 2).mean() * (0.04 if leaks else 1)
    expected = 1 - missed / surprises["outcome"].var(ddof=0)
    assert diagnostics.recall["remembered"].iloc[-1] == pytest.approx(expected, abs=0.02)
    assert ("as it would under persona-specific" in prose(run)[SURPRISES]) == leaks
    assert set(diagnostics.narrowing["period"]) == {"2021"}
    assert ("Δ follows the surprises" in verdicts(run)[SURPRISES]) == leaks
    assert ("can recall" in verdicts(run)["What the model recalls"]) == leaks
    if leaks:
        assert_renders(run, workspace, "What the model recalls")


def test_wording(server, workspace):
    run = simulated_run(
        server, "wording", lambda cell: Responder(gap=1 + int(cell.variant[-1]) / 2), **SMALL
    )
    text = prose(run)["Wordings"]
    assert "Across 5 wordings" in text
    assert "Wordings differ by more than" in text
    document = run_document(run)
    lead = Analyses(run).lead
    assert "Δ survives rewording" in lead.answer
    assert lead.exhibit.name == document.tables[0].name
    assert lead.exhibit.frame["gap"].is_monotonic_increasing
    assert len(next(f for f in document.figures if f.name == "gap").panels) == 2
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
    assert verdicts(run)["Cohorts"] == "Later cohorts forecast lower inflation in January 2021."
    lead = Analyses(run).lead
    assert "from 1965 to 2015" in lead.aim
    assert re.search(r"ten years later changes the forecast by −0\.[45]\d \(95%", lead.answer)
    assert_renders(run, workspace, "Cohorts")


def test_two_cohorts_open_with_their_gap(server):
    run = simulated_run(
        server,
        "cohorts",
        lambda cell: Responder(gap=2 * (cell.persona == "cohort-1970")),
        cohorts={"career_starts": [1970, 2005]},
        vintages=["2021-01"],
        reps=3,
    )
    said = " ".join(text for _, text in Analyses(run).opening.points)
    assert "gave clearly higher forecasts" in said and "cohorts" not in said


@pytest.mark.with_results
@pytest.mark.parametrize("dates", ["", ', career_start = "1970-01"'])
def test_only_a_persona_with_dates_gets_a_learning_benchmark(server, cli, no_figures, dates):
    study = f"""extends = "pilot"
        models = ["{MODEL}"]
        vintages = ["2021-04"]
        reps = 1
        personas = ["hawk", "dove"]
        gap = ["hawk", "dove"]
        persona.hawk = {{ text = "You are a hawk."{dates} }}
        persona.dove = {{ text = "You are a dove." }}
    """
    status, out, _ = cli(f"run --study {write('s.toml', study)}")
    assert status == 0 and ("Malmendier" in out) == bool(dates)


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


@pytest.mark.with_results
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
    assert "Δ differs" not in text.get(NOISE, "")
    text["lead"] = getattr(Analyses(run).lead, "answer", "")
    if design == "one repetition" or study == "recall":
        assert Analyses(run).lead.rank.name == "CHECKS"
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
    write_document(Document("Simulated", sections(View(run))), folder)
    assert title in (folder / "report.html").read_text(encoding="utf-8")
