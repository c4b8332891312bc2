"""The methods' first paragraph: who was asked what, and how often."""

import json
from collections.abc import Iterable, Iterator

from harness.report.paper.references import Claim
from harness.report.prose import counted, listed, sentences
from harness.results.results import Results
from harness.results.words import Words
from harness.study.answers.choice import Choice
from harness.study.design import Study, Variant
from harness.study.personas import NOBODY
from harness.study.questions import Question

_TASKS = {"recall": "asks for the outcomes from memory", "date": "asks for the date of the data"}
_EXPLANATIONS = {
    "first": "The form of the reply put an explanation first, and the answer after it.",
    "last": "The form of the reply put the answer first, and an explanation after it.",
    "none": "The form of the reply had the answer alone, and no explanation.",
}


def claims(run: Results) -> Iterator[Claim]:
    """The vintages, respondents, questions, turns and variants."""
    study, vintages = run.study, sorted(run.manifest.vintages)
    dates = listed(vintages) if len(vintages) <= 6 else f"from {vintages[0]} to {vintages[-1]}"
    yield Claim(
        f"We put {counted(len(study.questions), 'question')} to "
        f"{counted(len(study.models), 'language model')} at {counted(len(vintages), 'vintage')} "
        f"({dates}). A vintage is the date as of which a question is asked."
    )
    yield from map(Claim, _respondents(study))
    for name, question in study.questions.items():
        yield Claim(_question(run.question(name)))
        if question.bounds:
            low, high = (f"{end:g}".replace("-", "−") for end in question.bounds)
            yield Claim(f"We counted a number below {low} or above {high} as invalid.")
        if question.follows_data:
            yield Claim("It is modelled on that of an earlier experiment.", ("stevanovic2026",))
    yield Claim(_EXPLANATIONS[study.explanation])
    yield from map(Claim, (*_turns(study), *_waits(study), *_variants(study), *_factors(study)))
    reps = {cell.reps - len(cell.dropped) for cell in run.manifest.cells}
    times = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(reps), max(reps))))
    yield Claim(
        f"The design puts each prompt to a model {'once' if reps == {1} else f'{times} times'}."
    )


def quoted(names: Iterable[str], limit: int = 8) -> str:
    """`“a”, “b” and “c”`."""
    return listed((f"“{name}”" for name in names), limit)


def _respondents(study: Study) -> Iterator[str]:
    people = study.persona
    if study.documents and study.documents.each:
        people = {str(p.attributes.get("reader", NOBODY)): p for p in people.values()}
    if not (population := study.population):
        if named := [name for name, persona in people.items() if persona.text]:
            yield f"A model answered as {counted(len(named), 'persona')}: {quoted(named)}."
        if len(named) < len(people):
            yield "It also answered with no persona." if named else "No persona was given."
        return
    rows = {name for name, p in people.items() if p.attributes.keys() - {"reader", "document_date"}}
    rows = rows or set(people)
    said = [
        f"A model answered as {counted(len(rows), 'respondent')}, each described to it from a row "
        f"of the table {population.file.name}.",
        population.caveat,
    ]
    if population.filter:
        said.append(f"Only rows that meet the condition “{population.filter}” were used.")
    if population.blank == "skip":
        said.append("Rows that lack a value that is needed were left out.")
    if population.sample:
        said.append(f"The respondents are a random sample of the rows (seed {study.seed}).")
    if population.vintages:
        said.append(f"The column “{population.vintages}” says at which vintages each takes part.")
    if population.carry:
        said.append(f"A blank in {quoted(population.carry)} took the person’s last earlier value.")
    if population.weight:
        said.append(f"Their weights are the column “{population.weight}”.")
    else:
        said.append("They have equal weights.")
    yield sentences(*said)
    if others := [name for name in people if name not in rows]:
        yield f"It also answered as {quoted(others)}, from outside that table."


def _question(run: Results) -> str:
    question, words = run.asked, Words(run)
    if not question.series:
        return f"Question “{run.name}” reads “{words.text}” The answer is {_form(question)}."
    periods = "the rest of the vintage’s year" if question.is_calendar_year else words.when
    if question.follows_data and question.months:
        periods = f"the {counted(question.months, 'month')} after the last published one"
    return sentences(
        f"Question “{run.name}” asks for {words.quantity} for {periods}.",
        f"Each figure is {words.definition}, and is answered with {_form(question)}.",
    )


def _form(question: Question) -> str:
    if question.answer == "quantiles":
        levels = (f"{each['level']:g}" for each in question.answer_type.layout())
        return f"a set of quantiles ({listed(levels, 20)})"
    if question.answer == "bins":
        edges = (f"{edge:g}".replace("-", "−") for edge in question.bins)
        return f"a probability for each of the bins that {listed(edges, 20)} divide"
    if isinstance(kind := question.answer_type, Choice):
        order = ", in an order drawn for each respondent" if question.shuffle else ""
        text = f"a choice among {quoted(question.choices, 20)}{order}"
        if not question.is_numeric:
            return text
        scores = (
            "none" if choice in question.unscored else f"{kind.point(choice):g}"
            for choice in question.choices
        )
        return f"{text}, which have the scores {listed(scores, 20).replace('-', '−')}"
    if question.answer == "text":
        return "free text"
    return "a number"


def _turns(study: Study) -> Iterator[str]:
    if len(study.turns) > 1:
        turns = listed((f"“{turn.name}” asks {quoted(turn.ask)}" for turn in study.turns), 12)
        yield (
            f"A conversation has {len(study.turns)} turns, in which {turns}. Each turn carries "
            "the earlier messages and answers."
        )
        if study.shuffle:
            yield f"The turns {quoted(study.shuffle)} came in an order drawn for each respondent."
    elif len(study.questions) > 1:
        yield "The questions were asked together, in one message."


def _waits(study: Study) -> Iterator[str]:
    if study.memory:
        which = "all its earlier vintages"
        if study.memory != "all":
            which = f"up to {counted(study.memory, 'vintage')} before"
        yield (
            f"Unless a variant leaves out the memory, a respondent saw its own answers at {which}, "
            "with those outcomes that the present vintage had published."
        )
    if study.quoted:
        column = study.population and study.population.meeting
        who = f"with the same value in the column “{column}”" if column else "who were asked"
        yield (
            f"A meeting holds all {who}, for one model, vintage, variant and repetition. In "
            f"{quoted(study.quoted)}, the prompt quotes the other members’ earlier answers."
        )


def _variants(study: Study) -> Iterator[str]:
    described = [f"“{name}”{_variant(study, name, each)}" for name, each in study.arms.items()]
    if len(described) == 1:
        if next(iter(study.arms.values())) != Variant():
            yield f"The prompts are those of the variant {described[0]}."
        return
    yield f"There are {len(described)} variants of the prompt: {listed(described, 12)}."
    if study.assign == "random":
        strata = f", within strata of {quoted(study.strata)}" if study.strata else ""
        who = "committee" if study.population and study.population.meeting else "respondent"
        yield f"Each {who} was assigned to one of them at random{strata} (seed {study.seed})."
    elif len(study.turns) > 1:
        yield (
            "Every respondent is in every variant. Where variants share the start of a "
            "conversation, it was asked once, and they continue from the same answer."
        )
    else:
        yield "Every respondent is in every variant."


def _factors(study: Study) -> Iterator[str]:
    for name, factor in study.factor.items():
        how = "Every respondent saw each of them."
        if factor.assign == "random":
            how = f"One was drawn for each respondent (seed {study.seed})."
        yield f"The factor “{name}” has the levels {quoted(factor.levels)}. {how}"


def _variant(study: Study, name: str, variant: Variant) -> str:
    """What sets it apart, in brackets."""
    values = (
        f"{key} is “{value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}”"
        for key, value in variant.values.items()
    )
    traits = [
        "the control" if name == study.control else "",
        _TASKS.get(variant.task, ""),
        "hides calendar dates" if variant.hide_dates else "",
        f"paraphrase {variant.wording} of the personas" if variant.wording else "",
        f"leaves out the {listed(variant.hide)}" if variant.hide else "",
        "has templates of its own" if variant.templates != Variant().templates else "",
        *(text if len(text) <= 200 else f"{text[:200]}…”" for text in values),
    ]
    return f" ({'; '.join(filter(None, traits))})" if any(traits) else ""
