"""The report's sections on a population or an experiment, and the opening of their page."""

from harness.report.document import Block, Bullets, Section
from harness.report.population import answers, comparisons, conversations, effects
from harness.report.population.focus import Finding, Focus
from harness.report.prose import counted, in_words, listed, sentences
from harness.report.style import shorten
from harness.report.view import spread
from harness.results.population import TABLES, PopulationResults
from harness.results.words import Words
from harness.study.design import Variant

HELD_IN = {name: [name] for name in TABLES.split()}
"""The files of these tables are written with or without a page."""
_MAX_TEXT = 300
_EXAMPLES = 3
_MUCH_MISSING = 0.2
_FEW_RESPONDENTS = 30


def page(run: PopulationResults) -> tuple[list[Block], list[Section]]:
    """The opening and the sections. A few personas have their own, and these only add to them."""
    if not run.is_survey:
        return [], []
    focus = Focus(run)
    effect, choices = effects.section(focus), answers.choices_section(focus)
    missing = answers.missing_section(focus)
    if not run.study.has_many_respondents:
        added = _points(effect, choices, missing)
        return [Bullets(added)] if added else [], [*filter(None, (effect, choices, missing))]
    numbers, humans = answers.numbers_section(focus), comparisons.humans_section(focus)
    results = [result for _, result in _points(effect, choices, numbers)]
    points = [
        ("The question.", _question(run)),
        ("The finding.", next(iter(results), "There is no answer yet that can be summed up.")),
        *_points(humans),
        ("The main limit.", _limit(run, missing)),
    ]
    findings = effect, choices, numbers, humans, comparisons.experience_section(focus), missing
    return [Bullets(points)], [*filter(None, (_design(run), *findings, conversations.section(run)))]


def _points(*findings: Finding | None) -> list[tuple[str, str]]:
    return [(f"{found.title}.", found.result) for found in findings if found and found.result]


def _question(run: PopulationResults) -> str:
    study, vintages = run.study, sorted(run.manifest.vintages)
    when = " to ".join(dict.fromkeys(in_words(vintages[end]) for end in (0, -1)))
    models = f"{'The models' if len(study.models) > 1 else 'The model'} {listed(study.models)}"
    aim = "What does a language model answer in the place of a survey’s respondents?"
    who = f"as {counted(len(study.personas), 'respondent')}"
    if study.documents and study.documents.each:
        aim = "What does a language model expect once it has read a document?"
        who = f"in {counted(len(study.personas), 'reading')} of a document"
    if study.control:
        aim = "Does what a language model is told change its answers?"
    asked = listed(dict.fromkeys(_subjects(run).values()), _EXAMPLES)
    stop = "" if asked.endswith(("?”", ".”")) else "."
    return f"{aim} {models} answered {who}, for {when}. The subject was {asked}{stop}"


def _limit(run: PopulationResults, missing: Finding) -> str:
    asked, answered = run.cells[["asked", "answered"]].sum()
    few = run.numbers["unit"].nunique()
    return sentences(
        f"Only {answered:,} of the {asked:,} answers are in, so the results may change."
        * bool(asked - answered >= _MUCH_MISSING * asked),
        missing.result,
        f"There {'is' if few == 1 else 'are'} only {counted(few, 'respondent')}, and repeating a "
        "question adds none." * (0 < few < _FEW_RESPONDENTS),
        "A model that plays a part is no evidence of what people believe, and it may remember what "
        "happened later. The intervals cover the choice of respondents and the model’s own noise, "
        "not other models or wordings.",
    )


def _design(run: PopulationResults) -> Section:
    study = run.study
    texts = [(f"{name}:", each.text) for name, each in run.personas.items() if each.text]
    blocks: list[Block] = []
    if shown := [
        (name, f"“{shorten(text, _MAX_TEXT)}”") for name, text in spread(texts, _EXAMPLES)
    ]:
        blocks += [
            "A respondent is a description that tells the model who it is, such as:",
            Bullets(shown),
        ]
    asked = [(f"{name}:", subject) for name, subject in _subjects(run).items()]
    turns = [f"“{turn.name}”" for turn in study.turn]
    order = f"Each conversation has the turns {listed(turns)}. " if turns[1:] else ""
    blocks += [f"{order}Figures and tables call the questions by these names:", Bullets(asked)]
    if len(study.variants) > 1:
        assigned = "one of them, drawn at random" if study.assign == "random" else "all of them"
        arms = [
            (f"{name}{' (the control)' * (name == study.control)}:", _arm(variant))
            for name, variant in study.variants.items()
        ]
        blocks += [
            f"An arm is a version of the study. Each respondent is in {assigned}.",
            Bullets(arms),
        ]
    return Section("What was asked, and of whom", blocks)


def _subjects(run: PopulationResults) -> dict[str, str]:
    return {
        name: shorten(Words(run.question(name)).subject, _MAX_TEXT) for name in run.study.questions
    }


def _arm(variant: Variant) -> str:
    """What it adds to the prompt, which can differ by vintage, and what it leaves out."""
    texts = (
        " / ".join(map(str, value.values())) if isinstance(value, dict) else str(value)
        for value in variant.values.values()
    )
    hidden = f"It leaves out: {listed(variant.hide)}." if variant.hide else ""
    return sentences(shorten(" ".join(texts), _MAX_TEXT), hidden) or "It adds no text."
