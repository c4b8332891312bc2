"""How a run's page opens: the question, the finding and its main limit, in plain words."""

from collections.abc import Sequence

from analysis.inference.welch import ALPHA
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
from harness.results.gap_notes import gap_notes
from harness.results.results import Results

_MAX_VINTAGES = 6
_MAX_DESCRIPTION = 600
_MUCH_MISSING = 0.2
"""From this share on, missing answers are a run's main limit."""


def summary(run: Results, reports: Sequence[QuestionReport]) -> list[Block]:
    """A design that was built to test something, such as a placebo, adds that result too."""
    if not reports:
        return []
    view, diagnostics = reports[0].view, reports[0].checks
    points = [("The question.", _question(view)), ("The finding.", _finding(view))]
    # Every run is checked for leakage, and its main limit says why.
    tested = [d for d in diagnostics if d.finding and d.title != leakage.TITLE]
    points += [(d.title + ("" if d.title.endswith("?") else "."), d.finding) for d in tested]
    return [Bullets([*points, ("The main limit.", _limit(view))])]


def personas(view: View) -> Section:
    """Who the models were told they were."""
    every = view.personas or view.study.personas
    shown = view.featured or spread(every, MAX_PERSONAS)
    texts = [
        (f"{n}:", f"“{shorten(view.run.personas[n].text or '', _MAX_DESCRIPTION)}”") for n in shown
    ]
    return Section(
        "The personas",
        [
            sentences(
                "A persona is a description in the prompt that tells the model who it is.",
                "The data and the question are the same for every persona.",
                left_out(personas=(shown, every)),
            ),
            Bullets(texts),
        ],
    )


def _question(view: View) -> str:
    study = view.study
    vintages = sorted(study.vintages)
    when = listed_months(vintages)
    if len(vintages) > _MAX_VINTAGES:
        first, last = in_words(vintages[0]), in_words(vintages[-1])
        when = f"{len(vintages):,} dates from {first} to {last}"
    models = f"{'The models' if len(study.models) > 1 else 'The model'} {listed(study.models)}"
    names = [_introduced(view, name) for name in spread(study.personas, MAX_PERSONAS)]
    who = listed(names) if len(names) == len(study.personas) else ""
    if not any(variant.task == "forecast" for variant in study.variants.values()):
        return f"What does a language model know already? {models} had to answer about {when}."
    return sentences(
        "Does a language model’s forecast depend on who it is told it is?"
        if len(study.personas) > 1
        else "What does a language model forecast?",
        f"{models} forecast {view.words.subject}, as {counted(len(study.personas), 'persona')}"
        f"{': ' if who else ''}{who}.",
        f"Each prompt showed only the data published by a given date, its vintage: {when}.",
    )


def _introduced(view: View, name: str) -> str:
    start = view.run.personas[name].career_start
    return f"“{name}”" + (
        f" (at work since {start[:4]})" if start and start[:4] not in name else ""
    )


def _finding(view: View) -> str:
    if not view.variants:
        return "There is no valid forecast."
    gaps, forecast = view.rows(view.run.gaps), view.means["headline"]
    level = f"The personas’ mean forecasts are {span(forecast)}%."
    if gaps.empty:
        return f"{level} There is no pair of personas to compare."
    high, low = (f"“{name}”" for name in view.study.pair)
    tests = view.rows(view.diagnostics.tests)
    clear = tests[tests["p_holm"] < ALPHA]
    sides = {"higher": int((clear["gap"] > 0).sum()), "lower": int((clear["gap"] < 0).sum())}
    verdict = " and ".join(
        f"{side} forecasts" + f" at {share(count, len(gaps))} vintages" * (len(gaps) > 1)
        for side, count in sides.items()
        if count
    )
    if verdict:
        verdict = f"Compared with {low}, the persona {high} gave clearly {verdict}."
    elif tests["p_holm"].isna().all():
        verdict = f"Whether {high} and {low} differ cannot be tested."
    else:
        verdict = f"The difference between {high} and {low} cannot be told from noise."
    known = view.rows(view.run.errors, view.model).dropna(subset="error")
    return sentences(
        verdict,
        f"The gap Δ, {high} less {low}, is {span(gaps['gap'])} percentage points.",
        level,
        f"The outcome was {span(known['outcome'])}%." if len(known) else "",
        view.scope,
        *gap_notes(view.diagnostics),
    )


def _limit(view: View) -> str:
    cells = view.run.cells
    # Failed guesses of the date, say, change no forecast.
    forecasts = cells[[view.study.variants[name].task == "forecast" for name in cells["variant"]]]
    asked, answered = (forecasts if len(forecasts) else cells)[["asked", "answered"]].sum()
    if asked - answered >= _MUCH_MISSING * asked:
        return f"Only {answered:,} of the {asked:,} answers are in, so the results may change."
    if view.variants and view.run.answers["rep"].nunique() == 1:
        return "Each prompt was answered once, so a difference may be chance."
    playing = "A model that plays a part is no evidence of what people of that kind believe."
    dated = view.variants and not view.study.variants[view.variant].hide_dates
    if dated and view.outcomes["headline"].notna().any():
        return (
            "The outcome is known by now, and a model may have read it in training. So a "
            f"forecast may owe something to hindsight. {playing}"
        )
    return f"The results hold for these models and these prompts. {playing}"
