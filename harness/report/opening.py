"""What a few personas were asked, and how they differ, in the plain words of the opening."""

from collections.abc import Sequence

from harness.report import findings, statements
from harness.report.cells import number
from harness.report.document import Bullets, Section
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
from harness.report.style import shorten
from harness.report.view import MAX_PERSONAS, View, spread
from harness.results.estimates import HIGHER, LOWER
from harness.results.results import Results

_MAX_VINTAGES = 6
_MAX_DESCRIPTION = 600
_MAX_TEXT = 200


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


def question(views: Sequence[View]) -> str:
    study, vintages = views[0].study, sorted(views[0].study.vintages)
    when = listed_months(vintages)
    if len(vintages) > _MAX_VINTAGES:
        when = f"{len(vintages):,} dates from {in_words(vintages[0])} to {in_words(vintages[-1])}"
    models = f"{'The models' if len(study.models) > 1 else 'The model'} {listed(study.models)}"
    if not any(variant.task == "forecast" for variant in study.variants.values()):
        return f"{models} had to answer about {when}."
    asked = _asked(views, "was" if len(study.models) == 1 else "were")
    return sentences(f"{models} {asked}, {_who(views[0])}.", f"{_shown(views[0])}: {when}.")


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


def gap(view: View) -> str:
    """The verdict on Δ, its size, and the level of the answers."""
    words = view.words
    if not view.variants:
        return f"There is no valid {words.noun}."
    gaps = view.rows(view.run.gaps)
    known = view.rows(view.run.errors, view.model).dropna(subset="error")
    outcome = f"The outcome was {span(known['outcome'], view.digits)}{words.sign}."
    levels = sentences(findings.level(view), outcome if len(known) else "")
    if view.study.factor:
        return sentences(*(findings.gap_over_levels(view) if view.study.gap else ()), levels)
    if gaps.empty:
        unpaired = ""
        if view.study.gap:
            unpaired = "The gap between “{}” and “{}” cannot be computed.".format(*view.study.gap)
        elif view.study.personas[1:]:
            unpaired = "To test the difference between two personas, name them in the study’s gap."
        distances = findings.distances(view, known) if len(known) else ""
        return sentences(levels, distances, unpaired, *view.gap_notes)
    high, low = (f"“{name}”" for name in view.study.pair)
    turns = view.run.turns_of[view.run.name]
    turn = f" in turn “{turns[-1]}”" if len(turns) > 1 else ""
    size = f"{span(gaps['gap'], view.digits)} {words.points}"
    if len(gaps) > _MAX_VINTAGES:
        size += f", and {number(gaps['gap'].mean(), view.digits)} on average"
    return sentences(
        _verdict(view, high, low),
        f"The gap Δ, {high} less {low}{turn}, is {size}.",
        statements.by_model(view.gap_estimates, view.digits),
        statements.by_horizon(view.gap_estimates, view.digits),
        levels,
        *view.gap_notes,
    )


def _verdict(view: View, high: str, low: str) -> str:
    rows, mean = view.gap_estimates, statements.lead(view.gap_estimates)
    dated, sides = statements.by_vintage(rows), []
    among = " that have a gap" if len(dated) < len(view.study.vintages) else ""
    for side in HIGHER, LOWER:
        if count := int((dated == side).sum()):
            where = f" at {share(count, len(dated))} vintages{among}" if len(dated) > 1 else ""
            sides.append(f"{side} {view.words.noun}s{where}")
    if not sides and statements.is_clear(mean):
        sides = [f"{mean['verdict']} {view.words.noun}s on average over the {len(dated)} vintages"]
    if sides:
        return f"Compared with {low}, the persona {high} gave clearly {' and '.join(sides)}."
    if rows["p_adjusted"].isna().all():
        return f"Whether {high} and {low} differ cannot be tested."
    overall = "On average, the" if rows["verdict"].isin([HIGHER, LOWER]).any() else "The"
    return f"{overall} difference between {high} and {low} {statements.unclear(mean)}."
