"""How a run's page opens: the question, the finding and its main limit, in plain words."""

from collections.abc import Sequence

from analysis.inference.welch import ALPHA
from harness.report import findings
from harness.report.cells import number
from harness.report.diagnostics import leakage
from harness.report.document import Block, Bullets, Section
from harness.report.prose import (
    counted,
    in_words,
    left_out,
    listed,
    listed_months,
    sentences,
    share,
    span,
)
from harness.report.questions import QuestionReport
from harness.report.style import shorten
from harness.report.view import MAX_PERSONAS, View, spread
from harness.results.results import Results
from harness.results.words import main_limit

_MAX_VINTAGES = 6
_MAX_DESCRIPTION = 600
_LIMIT = "The main limit."
_MAX_TEXT = 200
_MAX_QUESTIONS = 6


def summary(run: Results, views: Sequence[View], reports: Sequence[QuestionReport]) -> list[Block]:
    """A design that was built to test something, such as a placebo, adds that result too."""
    if not views:
        return []
    points = [("The question.", _question(views))]
    for report in reports[:_MAX_QUESTIONS]:
        finding = _finding(report.view)
        # Every run is checked for leakage, and its main limit says why.
        tested = [d for d in report.checks if d.finding and d.title != leakage.TITLE]
        if len(reports) == 1:
            which = f"This is for “{report.view.run.name}”." * (len(views) > 1)
            points.append(("The finding.", sentences(finding, which, report.view.scope)))
            points += [(d.title + "." * (not d.title.endswith("?")), d.finding) for d in tested]
        else:
            lead = f"The finding for “{report.view.run.name}”."
            points.append((lead, sentences(finding, *(d.finding for d in tested))))
    if len(reports) > _MAX_QUESTIONS:
        points.append(("The other questions.", "Each has its findings below."))
    if not reports:
        points.append(("The finding.", "No answer is a number, so there is no mean to compare."))
    elif len(reports) > 1 and len(views[0].variants) > 1:
        points.append(("The variant.", f"These findings are for “{views[0].variant}”."))
    return [Bullets([*points, (_LIMIT, main_limit(run))])]


def joined(*openings: Sequence[Block]) -> list[Block]:
    """Several lists of points as one, which ends in the main limit."""
    lists = [block for blocks in openings for block in blocks if isinstance(block, Bullets)]
    points = [point for block in lists for point in block.items]
    return [Bullets(sorted(points, key=lambda point: point[0] == _LIMIT))]


def personas(view: View) -> Section | None:
    """Who the models were told they were."""
    if not view.words.has_personas:
        return None
    every = view.personas or view.study.personas
    shown = view.featured or spread(every, MAX_PERSONAS)
    texts = [
        (f"{name}:", f"“{shorten(text, _MAX_DESCRIPTION)}”" if text else "No description.")
        for name, text in ((name, view.run.personas[name].text) for name in shown)
    ]
    return Section(
        "The personas",
        [
            sentences(
                "A persona is a description in the prompt that tells the model who it is.",
                "The rest of the prompt is the same for every persona.",
                left_out(personas=(shown, every)),
            ),
            Bullets(texts),
        ],
    )


def _question(views: Sequence[View]) -> str:
    study, vintages = views[0].study, sorted(views[0].study.vintages)
    when = listed_months(vintages)
    if len(vintages) > _MAX_VINTAGES:
        when = f"{len(vintages):,} dates from {in_words(vintages[0])} to {in_words(vintages[-1])}"
    models = f"{'The models' if len(study.models) > 1 else 'The model'} {listed(study.models)}"
    if not any(variant.task == "forecast" for variant in study.variants.values()):
        return f"What does a language model know already? {models} had to answer about {when}."
    noun = "forecast" if any(view.words.noun == "forecast" for view in views) else "answer"
    aim = f"What does a language model {noun}?"
    if len(study.personas) > 1:
        aim = f"Does a language model’s {noun} depend on who it is told it is?"
    elif all(view.words.is_past for view in views):
        aim = "What does a language model know of past figures?"
    asked = _asked(views, "was" if len(study.models) == 1 else "were")
    return sentences(aim, f"{models} {asked}, {_who(views[0])}.", f"{_shown(views[0])}: {when}.")


def _asked(views: Sequence[View], was: str) -> str:
    """What the models did. Series that share their periods name them once."""
    series: dict[tuple[str, str], list[str]] = {}
    for words in (view.words for view in views if view.run.asked.series):
        verb = "forecast" if words.noun == "forecast" else "gave"
        series.setdefault((verb, words.when), []).append(words.quantity)
    parts = [f"{verb} {listed(names)} for {when}" for (verb, when), names in series.items()]
    if texts := [shorten(v.words.subject, _MAX_TEXT) for v in views if not v.run.asked.series]:
        parts.append(f"{was} asked {listed(texts)}")
    return ", and ".join(parts)


def _who(view: View) -> str:
    personas = view.study.personas
    if not view.words.has_personas:
        return "with no persona"
    if len(personas) > MAX_PERSONAS:
        return f"as {len(personas):,} personas"
    names = listed(_introduced(view, name) for name in personas)
    return f"as {counted(len(personas), 'persona')}: {names}"


def _shown(view: View) -> str:
    if not shows_data(view.run):
        return "The prompts showed no table of data. Each belongs to a date, its vintage"
    if all(record.real_time for record in view.run.manifest.vintages.values()):
        return "Each prompt showed only the data published by a given date, its vintage"
    return "Each prompt showed the data, as since revised, up to a given date, its vintage"


def shows_data(run: Results) -> bool:
    """Whether any prompt has a table."""
    return any(record.table_ends for record in run.manifest.vintages.values())


def _introduced(view: View, name: str) -> str:
    start = view.run.personas[name].career_start
    return f"“{name}”" + (
        f" (at work since {start[:4]})" if start and start[:4] not in name else ""
    )


def _finding(view: View) -> str:
    words = view.words
    if not view.variants:
        return f"There is no valid {words.noun}."
    gaps = view.rows(view.run.gaps)
    known = view.rows(view.run.errors, view.model).dropna(subset="error")
    outcome = f"The outcome was {span(known['outcome'], view.digits)}{words.sign}."
    levels = sentences(findings.level(view), outcome if len(known) else "")
    if gaps.empty:
        return sentences(
            levels,
            findings.distances(view, known) if len(known) else "",
            "There is no pair of personas to compare." * (len(view.study.personas) > 1),
        )
    high, low = (f"“{name}”" for name in view.study.pair)
    tests = view.rows(view.diagnostics.tests)
    clear = tests[tests["p_holm"] < ALPHA]
    sides = {"higher": int((clear["gap"] > 0).sum()), "lower": int((clear["gap"] < 0).sum())}
    verdict = " and ".join(
        f"{side} {words.noun}s" + f" at {share(count, len(gaps))} vintages" * (len(gaps) > 1)
        for side, count in sides.items()
        if count
    )
    if verdict:
        verdict = f"Compared with {low}, the persona {high} gave clearly {verdict}."
    elif tests["p_holm"].isna().all():
        verdict = f"Whether {high} and {low} differ cannot be tested."
    else:
        verdict = f"The difference between {high} and {low} cannot be told from noise."
    size = f"{span(gaps['gap'], view.digits)} {words.points}"
    if len(gaps) > _MAX_VINTAGES:
        size += f", and {number(gaps['gap'].mean(), view.digits)} on average"
    return sentences(verdict, f"The gap Δ, {high} less {low}, is {size}.", levels, *view.gap_notes)
