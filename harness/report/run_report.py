"""A run's report."""

from pathlib import Path

import matplotlib.figure

from harness.report import answers, opening, population, provenance, scores, text
from harness.report.document import Document, Section
from harness.report.drawing import compose
from harness.report.prose import counted, sentences
from harness.report.questions import QuestionReport, suffixed
from harness.report.view import View
from harness.report.write import write_document
from harness.results.population import PopulationResults
from harness.results.results import Results
from harness.results.scores import open_scores
from harness.results.words import Words
from harness.study.personas import NOBODY

# These tables only rearrange files that every run has.
_HELD_IN = {
    "persona_gaps": ["gaps"],
    "persona_means": ["means", "errors"],
    "mn_benchmark": ["benchmark"],
    "failures": ["cells"],
    "tokens": ["usage"],
}


def write_report(run: PopulationResults, export: bool = False) -> Path:
    """Write `report.html` and its tables; with `export`, also PDF, PNG and LaTeX files."""
    return write_document(run_document(run), run.path, export)


def figures(run: PopulationResults) -> dict[str, matplotlib.figure.Figure]:
    """The report's figures by name, as they are exported."""
    document = run_document(run)
    return {figure.name: compose(figure, document.stamp) for figure in document.figures}


def run_document(run: PopulationResults) -> Document:
    """Every section that the run's design and answers allow."""
    # A population has too many respondents to show one by one.
    names = [] if run.study.has_many_respondents else list(run.study.questions)
    views = [View(run.question(name)) for name in names]
    reports = [QuestionReport(view) for view in views if view.run.asked.is_numeric]
    sections = [opening.personas(view) for view in views[:1]]
    for report in reports:
        sections += report.sections()
    findings, surveyed = population.page(run)
    sections += surveyed
    sections += _reading(views)
    held_in = {name + view.suffix: files for name, files in _HELD_IN.items() for view in views}
    scored = open_scores(run)
    return Document(
        f"{_kind(run)}: {run.study.name}",
        [*scores.sections(scored), *filter(None, sections), provenance.section(run)],
        subtitle=sentences(run.study.description, _design(run)),
        caveats=[*_incomplete(run), *run.caveats],
        stamp=stamp(run),
        opening=opening.joined(
            opening.summary(run, views, reports), findings, scores.opening(scored)
        ),
        held_in=_HELD_IN | held_in | population.HELD_IN | scores.HELD_IN,
    )


def _reading(views: list[View]) -> list[Section]:
    """What the texts say, and the browser. Only the first text's files have plain names."""
    if not (texts := text.scored(views)):
        return []
    sections = [
        suffixed(text.section(view, found, is_first=not n), view.suffix if n else "")
        for n, (view, found) in enumerate(texts)
    ]
    return [*sections, answers.section(views, texts)]


def stamp(run: Results) -> str:
    """What must travel with a figure or table: the models' notes, and the kind of data."""
    notes = dict.fromkeys(model.note for model in run.study.model.values())
    real_time = all(record.real_time for record in run.manifest.vintages.values())
    data = "Real-time data." if real_time else "Revised data, not real-time."
    return sentences(*notes, data if opening.shows_data(run) else "The prompts showed no table.")


def _kind(run: Results) -> str:
    who = "Model" if run.study.personas == [NOBODY] else "Persona"
    nouns = {Words(run.question(name)).noun for name in run.study.questions}
    return f"{who} {'forecasts' if 'forecast' in nouns else 'answers'}"


def _design(run: Results) -> str:
    study = run.study
    who = "respondent" if study.has_many_respondents else "persona"
    sizes = {"model": study.models, who: set(study.personas) - {NOBODY}, "vintage": study.vintages}
    parts = [counted(len(names), noun) for noun, names in sizes.items() if names]
    others = {"variant": len(study.variants), "question": len(study.questions)}
    parts += [counted(count, noun) for noun, count in others.items() if count > 1]
    return f"{', '.join(parts)}; {counted(int(run.cells['answered'].sum()), 'answer')}."


def _incomplete(run: Results) -> list[str]:
    asked, answered = run.cells[["asked", "answered"]].sum()
    if answered == asked:
        return []
    return [
        f"This run is incomplete: {asked - answered:,} of {asked:,} answers are missing. "
        "The section on provenance shows in which cells."
    ]
