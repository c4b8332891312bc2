"""What a sample of respondents was asked, and the main limit of its results."""

from harness.report.document import Block, Bullets, Section
from harness.report.prose import counted, in_words, listed, listed_months, sentences
from harness.report.style import shorten
from harness.report.view import spread
from harness.results.population import PopulationResults
from harness.results.words import Words, beyond_intervals, much_missing
from harness.study.design import Variant

_MAX_TEXT = 300
_EXAMPLES = 3
_FEW_RESPONDENTS = 30


def question(run: PopulationResults) -> str:
    study, vintages = run.study, sorted(run.manifest.vintages)
    when = listed_months(vintages)
    if len(vintages) > _EXAMPLES:
        when = f"{len(vintages):,} dates from {in_words(vintages[0])} to {in_words(vintages[-1])}"
    models = f"{'The models' if len(study.models) > 1 else 'The model'} {listed(study.models)}"
    who = f"as {counted(len(run.respondents.sampled), 'respondent')}"
    if study.documents and study.documents.each:
        who = f"in {counted(len(study.personas), 'reading')} of a document"
    asked = listed((f"{text} ({name})" for name, text in _subjects(run).items()), _EXAMPLES)
    stop = "" if asked.endswith(("?”", ".”")) else "."
    return f"{models} answered {who}, for {when}. The subject was {asked}{stop}"


def limit(run: PopulationResults) -> str:
    unit, column = ("committee", "cluster") if run.respondents.meets else ("respondent", "unit")
    if run.unit == "document":
        unit = run.unit
    few, small = run.numbers[column].nunique(), ""
    sample = f"the choice of {unit}s and the model’s own noise"
    if run.respondents.repeats_meetings:
        sample = "the model’s own noise in repeated meetings of these respondents"
    elif 0 < few < _FEW_RESPONDENTS:
        small = f"There {'is' if few == 1 else 'are'} only {counted(few, unit)}, and "
        small += "repeating a question adds none."
    return sentences(
        much_missing(run.cells),
        small,
        _about_people(run),
        "A model that plays a part is no evidence of what people believe, and it may remember what "
        f"happened later. The intervals cover {sample}, not {beyond_intervals(run.study)}.",
    )


def _about_people(run: PopulationResults) -> str:
    if run.humans.empty and run.combined.empty:
        return (
            "The intervals describe the model, and not people: this run has no real answers to "
            "check it against."
        )
    return "Except where real answers enter them, the intervals describe the model, and not people."


def section(run: PopulationResults) -> Section:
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
    if len(study.arms) > 1:
        assigned = "one of them, drawn at random" if study.assign == "random" else "all of them"
        arms = [
            (f"{name} (the control):" if name == study.control else f"{name}:", told(variant))
            for name, variant in study.arms.items()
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


def told(variant: Variant, vintage: str = "", longest: int = _MAX_TEXT) -> str:
    """What it adds to the prompt, which can differ by vintage, and what it leaves out."""
    texts = []
    for value in variant.values.values():
        if isinstance(value, dict):
            value = value.get(vintage, " / ".join(map(str, value.values())))
        texts.append(str(value))
    hidden = f"It leaves out: {listed(variant.hide)}." if variant.hide else ""
    return sentences(shorten(" ".join(texts), longest), hidden) or "It adds no text."
