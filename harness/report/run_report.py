"""A run's report."""

from pathlib import Path

import matplotlib.figure

from harness.indicators import text_indicators
from harness.report import (
    answers,
    diagnostics,
    findings,
    forecasts,
    gaps,
    methods,
    opening,
    provenance,
    text,
)
from harness.report.document import Document, Section
from harness.report.drawing import compose
from harness.report.prose import counted, sentences
from harness.report.view import View
from harness.report.write import write_document
from harness.results.results import Results

# These tables only rearrange files that every run has.
_HELD_IN = {
    "persona_gaps": ["gaps"],
    "persona_means": ["means", "errors"],
    "mn_benchmark": ["benchmark"],
    "failures": ["cells"],
    "tokens": ["usage"],
}


def write_report(run: Results, export: bool = False) -> Path:
    """Write `report.html` and its tables; with `export`, also PDF, PNG and LaTeX files."""
    return write_document(run_document(run), run.path, export)


def figures(run: Results) -> dict[str, matplotlib.figure.Figure]:
    """The report's figures by name, as they are exported."""
    document = run_document(run)
    return {figure.name: compose(figure, document.stamp) for figure in document.figures}


def run_document(run: Results) -> Document:
    """Every section that the run's design and answers allow."""
    view = View(run)
    checks = diagnostics.sections(view)
    sections: list[Section | None] = [opening.personas(view), findings.section(view, checks)]
    if view.variants:
        indicators = text_indicators(run)
        sections += [
            forecasts.section(view),
            gaps.section(view),
            *checks,
            methods.section(view),
            text.section(view, indicators),
            answers.section(view, indicators),
        ]
    elif len(run.recalls) or len(run.date_guesses):
        sections += checks
    return Document(
        f"Persona forecasts: {run.study.name}",
        [*filter(None, sections), provenance.section(view)],
        subtitle=sentences(run.study.description, _design(run)),
        caveats=[*_incomplete(run), *run.caveats],
        stamp=stamp(run),
        opening=opening.summary(view, checks),
        held_in=_HELD_IN,
    )


def stamp(run: Results) -> str:
    """What must travel with a figure or table: the models' notes, and the kind of data."""
    notes = dict.fromkeys(model.note for model in run.study.model.values())
    real_time = all(record.real_time for record in run.manifest.vintages.values())
    return sentences(*notes, "Real-time data." if real_time else "Revised data, not real-time.")


def _design(run: Results) -> str:
    study = run.study
    sizes = {"model": study.models, "persona": study.personas, "vintage": study.vintages}
    parts = [counted(len(names), noun) for noun, names in sizes.items()]
    if len(study.variants) > 1:
        parts.append(counted(len(study.variants), "variant"))
    return f"{', '.join(parts)}; {counted(int(run.cells['answered'].sum()), 'answer')}."


def _incomplete(run: Results) -> list[str]:
    asked, answered = run.cells[["asked", "answered"]].sum()
    if answered == asked:
        return []
    return [
        f"This run is incomplete: {asked - answered:,} of {asked:,} answers are missing. "
        "The section on provenance shows in which cells."
    ]
