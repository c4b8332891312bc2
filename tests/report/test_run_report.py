import csv
import random
import re

import numpy as np
import pandas as pd
import pytest

from harness.report import browser, forecasts, gaps, methods
from harness.report.analyses import Analyses
from harness.report.drawing import compose
from harness.report.latex import table_latex
from harness.report.run_report import figures, run_document, write_report
from harness.report.view import View
from tests.report.pages import RISKY, Page, points_of
from tests.report.programs import pdf_text, typeset
from tests.report.simulated import LEVELS, by_persona, simulate

TWENTY = {f"p{n}": {"text": f"Person {n}.", "career_start": f"{1970 + n}-01"} for n in range(20)}
APRIL = {"vintages": ["2021-04"]}
MONTHLY = [str(month) for month in pd.period_range("2019-01", periods=20, freq="M")]


def curves(figure, panel):
    """The y values of each line in a panel, by colour and marker."""
    lines = compose(figure).axes[panel].lines
    return {(line.get_color(), line.get_marker()): list(line.get_ydata()) for line in lines}


def curve(figure, panel, label):
    key = next(key for key in figure.legend if key.label == label)
    return curves(figure, panel)[key.colour, key.marker or "none"]


def test_the_pilot_has_every_part_and_its_caveats_first(pilot):
    page = Page(pilot.path / "report.html")
    assert {"means", "paths", "gap", "methods", "weights", "text_indicators"} <= set(page.figures)
    start = page.text[: page.text.index("Δ is positive")]
    assert len(pilot.caveats) >= 2
    assert all(caveat in start for caveat in pilot.caveats)
    assert "python -m harness run --study pilot" in page.text
    assert pilot.manifest.vintages["2021-01"].hashes["bls-cpi.csv"] in page.text
    assert len(page.answers) == 60
    assert "To stay small" not in page.text


def test_the_pilot_opens_with_its_question_finding_limit_and_personas(pilot):
    page = Page(pilot.path / "report.html")
    start = page.text[: page.text.index(pilot.caveats[0])]
    for part in (
        "The question. Does a language model’s forecast depend on who it is told it is?",
        "“experienced” (at work since 1970), “neutral” and “young” (at work since 2005)",
        "Compared with “young”, the persona “experienced” gave clearly higher forecasts at all 4",
        "is 0.23 to 0.84 percentage points.",
        "The outcome was 6.93%.",
        "The main limit. The outcome is known by now",
    ):
        assert part in start
    assert all(pilot.personas[name].text in page.text for name in pilot.study.personas)
    assert "headline" not in page.text.lower()


def test_no_figure_speaks_of_a_headline(pilot):
    assert "headline" not in " ".join(Page(pilot.path / "report.html").figure_text).lower()


@pytest.mark.parametrize(
    ("design", "finding", "limit"),
    [
        ({"level": lambda cell: -LEVELS[cell.persona]}, "clearly lower forecasts.", "hindsight"),
        ({"level": lambda cell: 3, "outcomes": "2021-04"}, "told from noise", "these prompts"),
        ({"reps": 1}, "cannot be tested", "answered once"),
        (
            {"level": lambda cell: 3 if cell.persona == "young" else None},
            "cannot be computed",
            "3 of the 9",
        ),
    ],
)
def test_the_opening_says_no_more_than_the_run_shows(design, finding, limit, tmp_path):
    [bullets] = run_document(simulate(tmp_path, **APRIL | design)).opening
    said = dict(bullets.items)
    assert finding in said["The finding."]
    assert limit in said["The main limit."]


def test_a_design_that_tests_something_opens_with_that_result(tmp_path):
    variants = {"dated": {}, "blind": {"hide_dates": True}}
    # The simulated answers to this one are all invalid, which limits no forecast.
    variants["date"] = {"task": "date", "hide_dates": True}
    document = run_document(simulate(tmp_path, variants=variants, horizon=12, **APRIL))
    said = points_of(document)
    assert "Δ is unaffected" in said["Hidden dates."]
    assert "hindsight" in said["The main limit."]


def test_tables_that_only_rearrange_a_file_name_it_and_write_no_copy(pilot):
    written = {path.stem for path in (pilot.path / "results").glob("*.csv")}
    assert not written & {"persona_gaps", "persona_means", "mn_benchmark", "failures", "tokens"}
    named = re.findall(r"results/(\w+)\.csv", Page(pilot.path / "report.html").text)
    assert {"gaps", "means", "errors", "benchmark", "cells", "usage"} <= set(named) <= written


def test_the_pilots_figures_show_its_numbers(pilot):
    view = View(pilot)
    means, gap = forecasts.means_figure(view), gaps.gap_figure(view)
    assert curve(means, 0, "young") == pytest.approx([2.602, 3.383, 4.938, 5.982], abs=0.002)
    assert curve(means, 0, "Outcome") == pytest.approx([6.93] * 4, abs=0.005)
    for panel, ours, papers in [
        (0, [0.627, 0.835, 0.673, 0.233], [1.45, 1.70, np.nan, 0.38]),
        (1, [0.627, 1.113, 1.347, 0.933], [1.45, 1.70 * 12 / 9, np.nan, 0.38 * 12 / 3]),
    ]:
        assert curve(gap, panel, "pilot-assistant") == pytest.approx(ours, abs=0.001)
        assert curve(gap, panel, "Stevanovic (2026)") == pytest.approx(papers, nan_ok=True)


def test_a_chat_windows_settings_are_unknown_rather_than_unset(pilot):
    [models] = [table for table in run_document(pilot).tables if table.name == "models"]
    assert models.frame["params"].tolist() == ["not recorded"]


def test_the_pilots_tables_compile_within_the_margins(pilot, tmp_path):
    document = run_document(pilot)
    paths = [tmp_path / f"{table.name}.tex" for table in document.tables]
    for path, table in zip(paths, document.tables, strict=True):
        path.write_text(table_latex(table, document.stamp), encoding="ascii")
    text, log = typeset(paths, tmp_path)
    assert re.search(r"2021-07 +0\.67 +0\.59 +0\.75 +1\.35", text)
    assert len(re.findall(r"model-\s*written", text)) >= len(paths)
    assert "Overfull" not in log


def test_the_report_replaces_none_of_the_runs_own_tables(tmp_path):
    run = simulate(tmp_path, **APRIL)
    run.write(report=False)
    own = {path.stem for path in (tmp_path / "results").glob("*.csv")} | {"benchmark"}
    assert "gaps" in own
    assert not own & {table.name for table in run_document(run).tables}


def test_figures_for_a_notebook_carry_the_caveat(pilot):
    found = figures(pilot)
    assert len(found["paths"].axes) == 4
    for figure in found.values():
        assert "not real-time" in " ".join(" ".join(t.get_text() for t in figure.texts).split())


def test_the_kernels_weights_appear_when_there_is_a_state(tmp_path):
    run = simulate(tmp_path, data={"source": "bls", "state": "CUSR0000SA0E"}, **APRIL)
    *_, figure, decades = methods.section(View(run)).blocks
    assert [panel.title for panel in figure.panels] == [
        "Similarity",
        "Kernel",
        "Malmendier-Nagel, experienced",
        "Malmendier-Nagel, young",
    ]
    assert "CUSR0000SA0E, where the paper’s is the oil price" in figure.note
    shares = decades.frame.set_index("Decade")
    assert shares.sum().tolist() == pytest.approx([100] * 4)
    assert shares.loc["1970s", "Malmendier-Nagel, young"] == 0


@pytest.mark.parametrize(
    "design",
    [{"horizon": 12}, {"gap": ["neutral", "young"]}, {"vintages": ["2020-04"]}],
    ids=["horizon", "pair", "year"],
)
def test_the_papers_gap_is_shown_only_for_its_own_question(design, tmp_path):
    legend = gaps.gap_figure(View(simulate(tmp_path, **APRIL | design))).legend
    assert [key.label for key in legend] == ["one", "Malmendier-Nagel learning"]


def test_variants_have_panels_of_their_own(tmp_path):
    def level(cell):
        return LEVELS[cell.persona] * (1 if cell.variant == "dated" else 2)

    variants = {"dated": {}, "blind": {"hide_dates": True}}
    view = View(simulate(tmp_path, level, variants=variants, horizon=12, **APRIL))
    means, gap = forecasts.means_figure(view), gaps.gap_figure(view)
    assert [curve(means, n, "young")[0] for n in (0, 1)] == pytest.approx([3, 6])
    assert [curve(gap, n, "one")[0] for n in (0, 1)] == pytest.approx([1, 2])
    paths = forecasts.section(view).blocks[-1]
    assert curve(paths, 0, "young") == pytest.approx([3] * 12)
    assert "dated" in paths.note


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ({"reps": 1}, "Narrowing cannot be judged"),
        ({"horizon": 1}, "for the next month"),
        ({"personas": ["neutral"], "gap": None}, "The mean forecast is"),
        ({"gap": None}, "The study names no pair"),
        ({"personas": list(TWENTY), "persona": TWENTY, "gap": ["p0", "p9"]}, "6 of 20 personas"),
        ({"outcomes": "2021-04"}, "The outcome is not known yet"),
        ({"vintages": MONTHLY}, "6 of 20 vintages"),
        ({"level": lambda cell: None}, "9 of 9 answers are missing"),
        ({"level": lambda cell: "I cannot say."}, "malformed 9"),
        ({"level": lambda cell: None if cell.persona == "young" else 3}, "There is no Δ yet"),
        (
            {
                "models": ["one", "two"],
                "level": lambda c: (
                    by_persona(c) if (c.model == "one") == (c.persona == "young") else None
                ),
            },
            "means are for “one” alone",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_any_design(design, expected, tmp_path):
    page = Page(write_report(Analyses(simulate(tmp_path, **APRIL | design))))
    assert expected in page.text
    assert not re.search(r"\bnan\b|<NA>", " ".join([page.text, *page.figure_text]))


def test_a_run_too_large_for_the_page_says_what_it_left_out(tmp_path, monkeypatch):
    def reasoning(trial):
        return random.Random(str(trial)).randbytes(1000).hex()

    monkeypatch.setattr(browser, "MAX_BYTES", 200_000)
    run = simulate(tmp_path, reasoning=reasoning, reps=40, vintages=["2021-01", "2021-04"])
    page = Page(write_report(Analyses(run)))
    kept = pd.DataFrame(page.answers)
    # The compressor holds back its last block, of up to about 40 kB.
    assert len(page.scripts[0]) < 250_000
    assert f"this page holds {len(kept)} of the 240 answers" in page.text
    sizes = kept.groupby(["persona", "vintage"]).size()
    assert len(sizes) == 6
    assert sizes.max() - sizes.min() <= 1
    assert "At most 30 runs are drawn" in page.text


def test_names_stay_text_in_the_page(risky_run):
    page = Page(risky_run.path / "report.html")
    assert page.values("script", "type") == ["application/json"]
    assert len(page.scripts) == 2
    assert [name for name, _ in page.browser_data["personas"]] == RISKY
    assert all(name in page.text for name in RISKY)
    assert set(RISKY[1:]) <= set(page.figure_text)


def test_names_stay_text_in_every_csv(risky_run):
    cells = set()
    for path in (risky_run.path / "results").glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_names_stay_text_in_exports(risky_run, tmp_path):
    results = risky_run.path / "results"
    text, _ = typeset(sorted(results.glob("tables/*.tex")), tmp_path)
    in_figure = pdf_text(results / "figures/means.pdf")
    assert all(name in text and name in in_figure for name in RISKY)
    assert (results / "tables/persona_gaps.tex").exists()
    names = Page(risky_run.path / "report.html").figures
    files = {path.name for path in (results / "figures").iterdir()}
    assert files == {f"{name}.{kind}" for name in names for kind in ("pdf", "png")}
