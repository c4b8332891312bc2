"""A run's report."""

from pathlib import Path
from typing import TYPE_CHECKING

from harness.report import opening, provenance, scores
from harness.report.analyses import Analyses
from harness.report.document import Document, Section
from harness.report.prose import counted, listed, sentences
from harness.report.questions import under_question
from harness.report.view import View
from harness.report.write import write_document
from harness.results.estimates import EstimatedResults
from harness.results.results import Results
from harness.results.words import Words
from harness.study.personas import NOBODY

if TYPE_CHECKING:
    import matplotlib.figure

# These tables only rearrange files that every run has.
_HELD_IN = {
    "persona_gaps": ["gaps"],
    "persona_means": ["means", "errors"],
    "mn_benchmark": ["benchmark"],
    "failures": ["cells"],
    "tokens": ["usage"],
}


def write_report(analyses: Analyses, export: bool = False) -> Path:
    """Write `report.html` and its tables; with `export`, also PDF, PNG and LaTeX files."""
    return write_document(run_document(analyses.run, analyses), analyses.run.path, export)


def figures(run: EstimatedResults) -> dict[str, "matplotlib.figure.Figure"]:
    """The report's figures by name, as they are exported."""
    from harness.report.drawing import compose

    document = run_document(run)
    return {figure.name: compose(figure, document.stamp) for figure in document.figures}


def run_document(run: EstimatedResults, analyses: Analyses | None = None) -> Document:
    """The sections of every analysis that the run's design allows."""
    analyses = analyses or Analyses(run)
    suffixes = ["", *(view.suffix for view in analyses.shared.views)]
    held_in = {name + suffix: files for name, files in _HELD_IN.items() for suffix in suffixes}
    own_files = [
        *run.population_tables,
        *(table.name for each in analyses.each for table in each.tables()),
    ]
    start = analyses.opening
    return Document(
        f"{_kind(run)}: {run.study.name}",
        [*start.sections, *_sections(analyses), provenance.section(run)],
        subtitle=sentences(run.study.description, _design(run)),
        caveats=[*_incomplete(run), *run.caveats],
        stamp=stamp(run),
        opening=start.first_screen,
        held_in=held_in | {name: [name] for name in own_files} | scores.HELD_IN | start.held_in,
    )


def _sections(analyses: Analyses) -> list[Section]:
    """Those on each question stand together, in the place of the first analysis that has one."""
    sections: list[Section] = []
    of_question: dict[View, list[Section]] = {view: [] for view in analyses.shared.numeric_views}
    place = 0
    for analysis in analyses.each:
        sections += filter(None, analysis.sections())
        if not any(of_question.values()):
            place = len(sections)
        for view, own in of_question.items():
            own += filter(None, analysis.question_sections(view))
    questions = [part for view, own in of_question.items() for part in under_question(view, own)]
    return [*sections[:place], *questions, *sections[place:]]


def stamp(run: Results) -> str:
    """What must travel with a figure or table: who answered, as whom, and on which data."""
    study = run.study
    who = "a language model" if len(study.models) == 1 else "language models"
    parts = [f"Answers by {who}: {listed(study.models)}."]
    parts += dict.fromkeys(model.note for model in study.model.values())
    if study.population:
        parts.append(
            f"The respondents are simulated from the rows of {study.population.file.name}."
        )
    if study.documents:
        parts.append(f"The prompts showed texts from {study.documents.path.name}.")
    if opening.shows_data(run):
        real_time = all(record.real_time for record in run.manifest.vintages.values())
        parts.append("Real-time data." if real_time else "Revised data, not real-time.")
    elif study.series:
        parts.append("The prompts gave no table of the series’ history.")
    return sentences(*parts)


def _kind(run: Results) -> str:
    who = "Model" if run.study.personas == [NOBODY] else "Persona"
    nouns = {Words(run.question(name)).noun for name in run.study.questions}
    return f"{who} {'forecasts' if 'forecast' in nouns else 'answers'}"


def _design(run: Results) -> str:
    study = run.study
    who = "respondent" if run.respondents.sampled else "persona"
    sizes = {"model": study.models, who: set(study.personas) - {NOBODY}, "vintage": study.vintages}
    parts = [counted(len(names), noun) for noun, names in sizes.items() if names]
    others = {"variant": len(study.arms), "question": len(study.questions)}
    parts += [counted(count, noun) for noun, count in others.items() if count > 1]
    if study.factor:
        parts.append(counted(len(study.factor), "factor"))
    asked, answered = run.cells[["asked", "answered"]].sum()
    so_far = f"only {answered:,} of " if answered < asked else ""
    return f"{', '.join(parts)}; {so_far}{counted(asked, 'answer')}."


def _incomplete(run: Results) -> list[str]:
    asked, answered = run.cells[["asked", "answered"]].sum()
    if answered == asked:
        return []
    return [
        f"This run is incomplete: {asked - answered:,} of {asked:,} answers are missing. "
        "The section on provenance shows in which cells."
    ]
