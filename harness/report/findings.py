"""The report's opening: what the run found, in sentences that claim no more than it shows."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.inference.gap import POOLED
from analysis.inference.narrowing import NO_TREND, NOT_COMPARABLE, SHARED
from analysis.inference.welch import ALPHA, CANNOT_TELL, ROUNDING
from harness.report import statements
from harness.report.cells import number
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Block, Bullets, Section
from harness.report.prose import (
    counted,
    estimate,
    in_words,
    listed,
    listed_months,
    sentences,
    share,
    span,
)
from harness.report.view import MAX_PERSONAS, View, rows
from harness.results.scores import open_scores
from harness.results.words import beyond_intervals

Point = tuple[str, str]
TITLE = "Findings"
MAX_VARIANTS = 8

_VERBS = {NO_TREND: "shows no clear trend", CANNOT_TELL: "cannot be tested"}


def section(view: View, diagnostics: Sequence[Diagnostic] = ()) -> Section:
    """The gap first, then each of the `diagnostics` in a sentence, then the outcome."""
    checks = [(d.finding, f"See “{d.title}” below.") for d in diagnostics if d.finding]
    if not view.variants:
        nothing = f"This run has no valid {view.words.noun}"
        nothing += ", so there is no gap to report." if view.study.gap else "."
        return Section(TITLE, [nothing, Bullets(checks)] if checks else [nothing])
    findings = [*_gap(view), *_variants(view), *checks]
    findings += [*_narrowing(view), *_neutral(view), *_outcome(view)]
    blocks: list[Block] = [_terms(view), Bullets(findings)]
    if view.rows(view.run.gaps)["ci_low"].notna().any():
        blocks.append(
            "Intervals measure the noise from one repetition to the next, for these models on this "
            f"prompt. They say nothing of {beyond_intervals(view.study)}, or of people."
        )
    return Section(TITLE, blocks)


def _terms(view: View) -> str:
    question, words, pair = view.run.asked, view.words, view.study.gap
    asked = f"The question was {words.subject}"
    if question.follows_data:
        summed = f"as a {words.headline}" if question.has_path else f"for {words.when}"
        filled = ", with published months filled in" if question.is_calendar_year else ""
        asked = f"Each forecast is of annualized {question.label}, {summed}{filled}."
    elif question.series:
        asked = f"Each {words.noun} is of {words.subject}{words.in_units}."
        asked += f" That is {words.definition}."
        if question.has_path:
            asked += f" Results are for the mean over those {words.period}s."
    return sentences(
        asked,
        words.stands_for,
        f"The gap Δ is the mean {words.noun} of “{pair[0]}” less that of “{pair[1]}”."
        if pair
        else "",
        view.pooling,
        _which_variant(view),
    )


def _which_variant(view: View) -> str:
    if view.study.factor:
        return (
            "The first finding is on average over the factors’ levels. The others, and the figures "
            f"below, are for one mix of them, “{view.variant}”."
        )
    return f"These findings are for the variant “{view.variant}”." if view.variants[1:] else ""


def level(view: View) -> str:
    """The range of the mean answers, in a sentence."""
    words, means = view.words, view.over_levels["headline"]
    whose = "personas’ " if len(view.personas) > 1 else ""
    verb = "s are" if len(means) > 1 else " is"
    over = "Over the factors’ levels, the" if view.study.factor else "The"
    return f"{over} {whose}mean {words.noun}{verb} {span(means, view.digits)}{words.sign}."


def gap_over_levels(view: View) -> Point:
    """Δ in a study with factors: its verdict, and its size."""
    rows, (high, low) = view.gap_estimates, view.study.pair
    if rows.empty:
        return "There is no Δ yet.", f"No model has answered as both {high} and {low}."
    first, others = statements.lead(rows), view.run.estimator.without_odd
    verdict = f"The difference between “{high}” and “{low}” {statements.unclear(first)}."
    if statements.is_clear(first):
        side = f"{first['verdict']} {view.words.noun}s"
        verdict = f"Compared with “{low}”, the persona “{high}” gave clearly {side}."
    elif pd.isna(first["p_adjusted"]):
        verdict = f"Whether “{high}” and “{low}” differ cannot be tested."
    elif statements.is_clear_anywhere(rows):
        verdict = f"On average, “{high}” and “{low}” cannot be told apart."
    arm = f" in “{view.arm}”" if len(view.study.arms) > 1 else ""
    size = (
        f"Over the factors’ levels, the gap Δ, “{high}” less “{low}”{arm}"
        f"{statements.in_turn(first)}, is {statements.size(first, view.digits)}."
    )
    detail = statements.in_detail(
        rows, others.gap if others else None, view.digits, every_part=True
    )
    return verdict, sentences(size, detail, *view.gap_notes)


def _gap(view: View) -> Iterator[Point]:
    if not view.study.gap:
        unpaired = ""
        if len(view.personas) > 1:
            unpaired = "The study names no pair of personas to compare."
        yield level(view), sentences(unpaired, *view.gap_notes)
        return
    if view.study.factor:
        yield gap_over_levels(view)
        return
    high, low = view.study.gap
    notes = view.gap_notes
    gaps = view.rows(view.run.gaps)
    if gaps.empty:
        lacking = f"No model has answered as both {high} and {low} at one vintage."
        yield "There is no Δ yet.", sentences(lacking, *notes)
        return
    tests = view.rows(view.diagnostics.tests)
    ordered = rows(gaps.sort_values("gap", kind="stable").iloc[[0, -1]])
    digits, points = view.digits, view.words.points
    if len(gaps) == 1:
        size = f"It is {estimate(ordered[0], 'gap', digits=digits)}, in {points}."
    elif number(ordered[0]["gap"], digits) == number(ordered[1]["gap"], digits):
        size = f"It is {number(ordered[0]['gap'], digits)} {points} throughout."
    else:
        least, most = (
            f"{number(row['gap'], digits)} in {in_words(row['vintage'])}" for row in ordered
        )
        size = f"In {points}, it ranges from {least} to {most}."
    missing = sorted(set(view.study.vintages) - set(gaps["vintage"]))
    # A sign alone is no finding, so the lead says at once when it may be noise.
    mean = statements.lead(view.gap_estimates)
    is_noise = (tests["p_holm"] >= ALPHA).all() and not statements.is_clear(mean)
    noise = ", but within noise" if is_noise and gaps["gap"].round(digits).any() else ""
    among = " that have one" if missing and len(gaps) > 1 else ""
    lead = f"Δ is {_signs(gaps, digits)}{among}{noise}."
    lacking = f"It cannot be computed for {listed_months(missing)}." if missing else ""
    evidence = _evidence(tests)
    if mean["vintage"] == POOLED and pd.notna(mean["p_adjusted"]):
        verdict = "can be told from zero" if statements.is_clear(mean) else statements.unclear(mean)
        evidence = sentences(
            evidence if tests["p_holm"].notna().any() else "",
            f"Its mean over the vintages is {statements.size(mean, digits)}, which {verdict}.",
        )
    horizons = statements.by_horizon(view.gap_estimates, digits)
    yield lead, sentences(size, evidence, horizons, _models(view), lacking, *notes)


def _signs(gaps: pd.DataFrame, digits: int) -> str:
    gap = gaps["gap"].round(digits)  # As it is printed.
    signs = {"positive": gap > 0, "negative": gap < 0, "zero": gap == 0}
    counts = {sign: int(holds.sum()) for sign, holds in signs.items() if holds.any()}
    if len(gaps) == 1:
        return f"{next(iter(counts))} in {in_words(gaps['vintage'].iloc[0])}"
    if len(counts) == 1:
        return f"{next(iter(counts))} at {share(len(gaps), len(gaps))} vintages"
    return f"{listed(f'{sign} at {n}' for sign, n in counts.items())} of {len(gaps)} vintages"


def _evidence(tests: pd.DataFrame) -> str:
    tested = tests.dropna(subset="p_holm")
    if tested.empty:
        return "Without repetitions that differ, it cannot be told from noise."
    clear = int((tested["p_holm"] < ALPHA).sum())
    if len(tests) == 1:
        return "" if clear else "The interval includes zero."
    level = "(5% level, corrected for the number of tests)"
    if not clear and len(tested) == len(tests):
        return f"At no vintage can it be told from zero {level}."
    where = share(clear, len(tested))
    if len(tested) < len(tests):
        where += " that can be tested"
    return f"It can be told from zero at {where} {level}."


def _models(view: View) -> str:
    gaps = view.rows(view.run.gaps, None)
    own = gaps[gaps["model"] != POOLED]
    if len(view.models) < 2:
        return ""
    if len(view.models) > 3:
        positive = int((own["gap"].round(view.digits) > 0).sum())
        return f"Model by model, it is positive in {positive} of {counted(len(own), 'case')}."
    vintages = own["vintage"].nunique()
    signs = {}
    for model, part in own.groupby("model"):
        which = " that it has" if 1 < len(part) < vintages else ""
        signs[str(model)] = _signs(part, view.digits) + which
    if len(signs) == len(view.models) and len(set(signs.values())) == 1:
        return f"For each model alone it is {signs[view.models[0]]}."
    return " ".join(f"For {name} it is {said}." for name, said in signs.items())


def _variants(view: View) -> Iterator[Point]:
    parts = []
    for variant in view.distinct_variants:
        gaps = view.rows(view.run.gaps, variant=variant)
        if variant != view.variant and not gaps.empty:
            signs, size = _signs(gaps, view.digits), span(gaps["gap"], view.digits)
            parts.append(f"In “{variant}”, Δ is {signs} ({size}).")
    if parts:
        more = len(parts) - MAX_VARIANTS
        rest = f"results/gaps.csv has {counted(more, 'more variant')}." if more > 0 else ""
        yield "Variants are kept apart.", sentences(*parts[:MAX_VARIANTS], rest)


def _narrowing(view: View) -> Iterator[Point]:
    gaps = view.rows(view.run.gaps)
    if gaps.empty:
        return
    trends = view.rows(view.diagnostics.narrowing)
    if not view.diagnostics.looks_equally_far:
        yield "Narrowing cannot be judged.", "Later vintages are nearer to the periods asked."
        return
    if trends.empty:
        same = " of the same year" if view.diagnostics.trends_by_year else ""
        yield "Narrowing cannot be judged.", f"It takes two vintages{same}."
        return
    mixed = (trends["finding"] == NOT_COMPARABLE).any()
    trends = trends[trends["measure"] == SHARED]
    shared = view.rows(view.diagnostics.shared_gaps).rename(columns={"estimate": "gap"})
    subject = "At equal horizons, the gap" if mixed else "Δ"
    lead = f"{subject} {_verdict(trends)}{view.in_period(trends)}."
    if (trends["finding"] == CANNOT_TELL).all():
        lead = "Narrowing cannot be tested without repetitions that differ."
    if not mixed:
        yield lead, _course("Δ", trends, gaps, view.digits)
        return
    count = int(trends["horizons"].min())
    first = "month" if count == 1 else f"{count} months"
    detail = sentences(
        _course(
            f"Over the first {first} that each vintage forecasts, it", trends, shared, view.digits
        ),
        _course("Δ itself", trends, gaps, view.digits),
        "The course of Δ says nothing of convergence, since later vintages forecast fewer months "
        "and share more published ones.",
    )
    yield lead, detail


def _verdict(trends: pd.DataFrame) -> str:
    findings = trends["finding"]
    if len(findings) == 1 or (findings == CANNOT_TELL).all():
        finding: str = findings.iloc[0]
        return _VERBS.get(finding, finding)
    counts = {verb: (findings == verb).sum() for verb in ("narrows", "widens", "changes sign")}
    moves = [f"{verb} in {count}" for verb, count in counts.items() if count]
    if not moves:
        return f"shows a clear trend in none of {len(findings)} years"
    return f"{listed(moves)} of {len(findings)} years"


def _course(subject: str, trends: pd.DataFrame, gaps: pd.DataFrame, digits: int) -> str:
    if len(trends) > 1:
        return ""
    trend = rows(trends)[0]
    if trend["period"] != POOLED:
        gaps = gaps[gaps["vintage"].str.startswith(trend["period"])]
    if gaps["gap"].round(digits).nunique() == 1:
        return f"{subject} stays at {span(gaps['gap'], digits)}."
    turns = sorted({0, int(gaps["gap"].abs().round(digits).argmax()), len(gaps) - 1})
    first, *later = (
        f"{number(row['gap'], digits)} in {in_words(row['vintage'])}"
        for row in rows(gaps.iloc[turns])
    )
    return f"{subject} goes from {first} to {' and '.join(later)}."


def _neutral(view: View) -> Iterator[Point]:
    order = view.rows(view.run.ordering, view.model)
    if order.empty:
        return
    ends = order[["high", "low"]]
    between = order["neutral"].between(ends.min(axis=1) - ROUNDING, ends.max(axis=1) + ROUNDING)
    if len(order) == 1:
        lead = "lies between the two" if between.all() else "does not lie between the two"
    else:
        lead = f"lies between the two at {share(int(between.sum()), len(order))} vintages"
    outside = listed_months(order["vintage"][~between]) if not between.all() else ""
    reversed_at = int((between & ~order["holds"]).sum())
    detail = sentences(
        f"It lies outside in {outside}." if outside and between.any() else "",
        f"At {reversed_at} of them the two are in reverse order." if reversed_at else "",
        "This compares means, and is not a test.",
    )
    yield f"Neutral {lead}.", detail


def _outcome(view: View) -> Iterator[Point]:
    if not view.run.asked.series:
        return
    errors, words = view.rows(view.run.errors, view.model), view.words
    known = errors.dropna(subset="error")
    if known.empty:
        lacking = f"At the last run, no {words.noun} had an outcome for all its {words.period}s."
        yield "The outcome is not known yet.", lacking
        return
    if (known["error"] < 0).all() or (known["error"] > 0).all():
        side = "below" if known["error"].iloc[0] < 0 else "above"
        mean = "persona’s mean" if words.has_personas else "mean"
        lead = f"Every {mean} is {side} the outcome"
        lead += ", where that is known." if len(known) < len(errors) else "."
    else:
        below = int((known["error"] < 0).sum())
        means = "personas’ means" if words.has_personas else "means"
        lead = f"The {means} are below the outcome in {below:,} of {len(known):,} cases."
    pending = sorted(set(errors["vintage"]) - set(known["vintage"]))
    hindsight = "A model may have seen the outcome in training, so a small error need not be skill."
    detail = sentences(
        f"The outcome was {span(known['outcome'], view.digits)}{words.sign}.",
        scored.two_outcomes(view.run.name) if (scored := open_scores(view.run)) else "",
        distances(view, known),
        f"The outcome is not known yet for {listed_months(pending)}." if pending else "",
        "" if words.is_past else hindsight,
    )
    yield lead, detail


def distances(view: View, known: pd.DataFrame) -> str:
    """Errors fall as the year fills in, so personas are compared on the vintages that all have."""
    table = known.pivot(index="vintage", columns="persona", values="error").dropna()
    if table.empty:
        return "No vintage has every persona, so their errors are not compared."
    sizes = [
        number(size, view.digits) + (f" for {name}" if view.words.has_personas else "")
        for name, size in table.abs().mean().sort_values().items()
    ]
    told = listed(sizes) if len(sizes) <= MAX_PERSONAS else f"from {sizes[0]} to {sizes[-1]}"
    in_points = " in points" if view.words.is_percent else ""
    error = f"absolute error{in_points} is {told}."
    if len(table) == 1:
        return f"In {in_words(table.index[0])}, the {error}"
    return f"Over {len(table)} vintages, the mean {error}"
