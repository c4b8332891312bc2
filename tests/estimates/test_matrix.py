"""Each safeguard and analysis, in each kind of design."""

import pandas as pd
import pytest

from harness.report import analyses
from harness.report.analyses.base import Analysis
from harness.report.document import Table
from harness.report.finding import Finding
from harness.report.paper.references import Claim
from harness.report.run_report import run_document
from harness.report.terminal import results_text
from tests.estimates.designs import DESIGNS, IN_WORDS, SERIES, TOLD, arms, rows, run, said
from tests.studies import CLAUDE, GPT

every_design = pytest.mark.parametrize("design", DESIGNS)


@every_design
def test_a_large_effect_is_found_and_a_null_one_is_not(server, design):
    def rule(person, arm, call):
        return 4 + (arm == "high")

    found = run(server, design, rule, IN_WORDS, arms("control", "high", "inert"))
    verdicts = {each.estimate["estimate"]: each.verdict for each in found.findings if each.verdict}
    assert (verdicts["high"], verdicts["inert"]) == ("higher", "cannot tell")
    effects = rows(found, low="control")
    assert effects["value"].tolist() == pytest.approx([1, 0], abs=0.15)
    figures = ["ci_low", "ci_high", "se"]
    assert effects[figures].to_numpy() == pytest.approx(found.effects[figures].to_numpy())
    written = pd.read_csv(found.path / "results" / "estimates.csv")
    pd.testing.assert_frame_equal(written, found.estimates, check_dtype=False)


@every_design
def test_no_difference_is_one_between_served_models(server, design):
    def rule(person, arm, call):
        return (5, "newer") if arm == "late" else (4, "older")

    contrast = '[contrasts.moved]\nvariants = ["late", "control"]'
    found = run(server, design, rule, IN_WORDS, arms("control", "early", "late"), contrast)
    assert found.effects["variant"].tolist() == ["early"]
    assert not {"late", "moved"} & set(found.estimates["estimate"])
    assert rows(found, low="control")["verdict"].tolist() == ["cannot tell"]
    assert "“late” cannot be estimated: another served model" in said(found)


@every_design
@pytest.mark.parametrize(("slip", "count"), [(0.04, 4), (50_000, 1)])
def test_odd_answers_are_flagged_and_the_finding_says_what_they_do(server, design, slip, count):
    slips = []

    def rule(person, arm, call):
        if arm == "news" and len(slips) < count:
            slips.append(person)
            return slip
        return 4

    found = run(server, design, rule, IN_WORDS, arms("control", "news"))
    for table, column in (found.answers, "headline"), (found.responses, "value"):
        assert table.loc[table["odd"], column].tolist() == pytest.approx([slip] * count, rel=0.1)
    assert abs(rows(found, estimate="news")["value"].item()) > 0.3
    without = found.estimator.without_odd.arms.query("by == 'all' and persona == 'all'")
    assert abs(without["value"].item()) < 0.15
    assert "Without the odd answers, it is" in said(found)


@every_design
def test_a_declared_contrast_leads(server, design):
    def rule(person, arm, call):
        return 4 + (arm == "b") * (person == 2 if design == "a few personas" else 1)

    contrast = '[contrasts.mine]\nvariants = ["b", "a"]'
    found = run(server, design, rule, IN_WORDS, arms("control", "a", "b"), contrast)
    first = next(each for each in found.findings if each.verdict)
    assert (first.estimate["estimate"], first.verdict) == ("mine", "higher")
    assert first.estimate["value"] == pytest.approx(1, abs=0.25)
    own = found.diagnostics.contrasts.query("contrast == 'mine'").iloc[0]
    assert own[["gap", "p_holm"]].tolist() == pytest.approx(first.estimate[["value", "p_adjusted"]])


@every_design
def test_effects_that_cancel_over_horizons_are_both_found(server, design):
    def rule(person, arm, call):
        return [5, 3] if arm == "news" else 4

    found = run(server, design, rule, SERIES, TOLD, arms("control", "news"))
    own = rows(found, estimate="news", horizon=None).set_index("horizon")
    assert own["verdict"].to_dict() == {"all": "cannot tell", "0": "higher", "1": "lower"}
    assert own["value"].tolist() == pytest.approx([0, 1, -1], abs=0.15)
    assert "higher at horizon 0" in said(found) and "lower at horizon 1" in said(found)


@every_design
def test_each_model_and_date_is_estimated_and_so_is_their_pool(server, design):
    def rule(person, arm, call):
        is_late, is_claude = "October" in call.prompt, "claude" in call.body["model"]
        return 4 + (arm == "news") * (1 + is_late + 2 * is_claude)

    options = {"models": [GPT, CLAUDE], "vintages": ["2021-04", "2021-10"]}
    found = run(server, design, rule, IN_WORDS, arms("control", "news"), **options)
    own = rows(found, estimate="news").pivot(index="model", columns="vintage", values="value")
    assert list(own) == ["2021-04", "2021-10", "all"]
    expected = [1, 2, 1.5, 3, 4, 3.5, 2, 3, 2.5]
    assert own.loc[[GPT, CLAUDE, "all"]].to_numpy().ravel() == pytest.approx(expected, abs=0.2)
    effect = next(each for each in found.findings if each.verdict)
    assert effect.estimate[["model", "vintage"]].tolist() == ["all", "all"]
    assert all(name in effect.sentence for name in (GPT, CLAUDE, "April 2021", "October 2021"))


@pytest.mark.parametrize("design", ["a few personas", "population"])
def test_blind_recall_and_date_variants_and_the_texts_are_analysed(server, design):
    def rule(person, arm, call):
        if "month" in call.schema["properties"]:
            return call.answer("2021-03")
        is_dated = "2021" in call.prompt
        words = (
            "Inflation is persistent and broad-based. " * is_dated
            + "It is in the data. " * call.serial
        )
        return call.answer(3 + call.serial / 1000 + is_dated * (1 + (person == 2)), words)

    variants = """[variants]
dated = {}
blind = { hide_dates = true }
guess = { task = "date", hide_dates = true }
recall = { task = "recall" }
"""
    found = run(server, design, rule, SERIES, variants, top="")
    document = run_document(found)
    tables = {table.name.removesuffix("-q") for table in document.tables}
    assert {"contrasts", "date_scores", "recall_scores", "leakage", "text_cells"} <= tables
    assert found.diagnostics.dates["exact"].tolist() == [1, 1]
    assert {"Hidden dates.", "What the model recalls."} <= {each.topic for each in found.findings}
    table = analyses.Analyses(found).estimates
    blind = table[table["variant"].eq("blind − dated") | table["estimate"].eq("blind")]
    assert blind.query("question == 'q'")["verdict"].tolist() == ["lower"] * 3
    assert "net_sentiment" in set(blind["question"])


class Range(Analysis):
    title = "The range"

    def findings(self):
        yield Finding("The range.", f"The widest range is {self._ranges().max():.0f} units.")

    def tables(self):
        yield Table("ranges", "The range of each arm.", self._ranges().reset_index(name="width"))

    def methods(self):
        yield Claim("We give each range.")

    def _ranges(self):
        values = self.run.answer_table.groupby("variant", observed=True)["value"]
        return values.max() - values.min()


@pytest.mark.parametrize("design", ["one persona", "population"])
def test_a_new_analysis_shows_in_all_four_outputs(server, design, monkeypatch):
    monkeypatch.setattr(analyses, "ANALYSES", [*analyses.ANALYSES, Range])
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda *_: {})
    found = run(server, design, lambda *_: 4, IN_WORDS, arms("only"), top="")
    results = found.path / "results"
    assert list(pd.read_csv(results / "ranges.csv")) == ["variant", "width"]
    page = found.report(export=True).read_text("utf-8")
    for output in page, results_text(found, benchmark=False), found._repr_html_():
        assert "The widest range is 0 units." in output and "The range of each arm." in output
    assert "The range of each arm." in (results / "tables" / "ranges.tex").read_text("utf-8")
    assert "We give each range." in (results / "methods.tex").read_text("utf-8")
