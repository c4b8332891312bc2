"""How much of the gap each of the two built-in placebos gives on its own."""

import math

import pandas as pd

from analysis.inference.contrasts import differs, falls_short, placebo_contrasts, placebo_verdict
from analysis.inference.gap import POOLED
from analysis.inference.welch import ALPHA, ROUNDING
from harness.report import statements
from harness.report.cells import number
from harness.report.diagnostics.parts import (
    Diagnostic,
    allowing_for_tests,
    exhibit,
    overall,
    the_gap,
)
from harness.report.finding import Lead, Rank
from harness.report.prose import estimate, sentences
from harness.report.view import INTERVAL, View
from harness.study.contrasts import is_of_personas

_PLACEBOS = ("keywords-only", "experience-only")
_CAUSES = dict(zip(_PLACEBOS, ("the keywords", "the experience"), strict=True))
_QUESTION = "Does Δ come from the 1970s keywords, or from the experience?"
_DESIGN = (
    "One placebo persona has the keywords without having lived through the period, and the other "
    "has the experience without the keywords."
)
_LIMIT = "A placebo cannot rule out that the model recognises the 1970s from a description."
_UNEVEN = "Answers are missing, so the parts do not cover the same models and vintages as the gap."
_POINTS_TO = {
    "keywords-only": "priming, or to a memory of later events that those words set off",
    "experience-only": "the biography rather than its words",
}
_ANSWERS = {
    "both": "Each moves the forecast on its own, so neither is singled out.",
    "neither": "Cannot tell: neither has a clear effect on its own.",
    "alike": "Cannot tell: the two placebos cannot be told apart.",
    "against": "Cannot tell: a placebo’s effect runs against Δ, and so does not explain it.",
    "no gap": "There is no clear Δ to explain{}.",
    "untested": "Cannot tell without answers from each persona, and repetitions that differ.",
}


def result(view: View) -> Diagnostic | None:
    """For a study with a gap and both placebos. It opens the section on contrasts."""
    if not (view.study.gap and set(_PLACEBOS) <= set(view.study.personas)):
        return None
    (high, low), answers = view.study.gap, view.rows(view.diagnostics.answers, None)
    contrasts = placebo_contrasts(answers, high, low, _PLACEBOS)
    verdict = placebo_verdict(contrasts, _PLACEBOS)
    if not {f"gap − {name}" for name in _PLACEBOS} <= set(contrasts["role"]):
        verdict = "untested"  # A placebo never answered where the gap's high persona did.
    answer, effects, lead, row = _answer(contrasts, verdict), "", None, None
    if verdict != "untested":
        keywords, experience = (_role(contrasts, name) for name in _PLACEBOS)
        effects = (
            f"On their own, the keywords {_effect(keywords, '')}; "
            f"on its own, the experience {_effect(experience, 's')}."
        )
        row = _estimate(view, contrasts)
        if _shares_out_the_gap(view):
            lead = _lead(view, contrasts, answer)
    told = sentences(_QUESTION, answer, _DESIGN, effects, _LIMIT)
    return Diagnostic("Placebos", [told], sentences(_QUESTION, answer, effects), lead, row)


def _role(contrasts: pd.DataFrame, role: str) -> pd.DataFrame:
    return contrasts[contrasts["role"] == role]


def _means(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Each contrast's mean over vintages, by its role."""
    return overall(contrasts).set_index("role")


def _larger(contrasts: pd.DataFrame) -> str:
    """The placebo that goes further in the gap's direction."""
    means = _means(contrasts)["gap"]
    return max(_PLACEBOS, key=lambda name: float(means[name] * means["gap"]))


def _answer(contrasts: pd.DataFrame, verdict: str) -> str:
    if verdict not in _PLACEBOS:
        return _ANSWERS[verdict].format(allowing_for_tests(_role(contrasts, "gap")))
    alone = f"A clear effect comes only from {_CAUSES[verdict]}"
    if falls_short(contrasts, verdict):
        return f"{alone}, and it explains only part of the gap."
    return f"{alone}, which points to {_POINTS_TO[verdict]}."


def _effect(own: pd.DataFrame, ending: str) -> str:
    rises = own.loc[own["p_holm"] < ALPHA, "gap"] > 0
    if rises.empty:
        return f"show{ending} no clear effect{allowing_for_tests(own)}"
    verb = "raise" if rises.all() else "move" if rises.any() else "lower"
    return f"{verb}{ending} the forecast"


def _shares_out_the_gap(view: View) -> bool:
    """Whether the study's contrasts are each placebo against the gap's low persona, and no more."""
    study = view.study
    declared = list(study.contrasts.values())
    if not all(is_of_personas(study, each) and not each.variants for each in declared):
        return False
    pairs = {tuple(each.personas or ()) for each in declared}
    return pairs == {(name, study.pair[1]) for name in _PLACEBOS}


def _estimate(view: View, contrasts: pd.DataFrame) -> pd.Series | None:
    table = view.run.estimator.contrasts
    own = table[(table["high"] == _larger(contrasts)) & (table["low"] == view.study.pair[1])]
    own = own[(own["question"] == view.run.name) & own["variant"].isin([view.arm, POOLED])]
    return statements.lead(own) if len(own) else None


def _lead(view: View, contrasts: pd.DataFrame, answer: str) -> Lead:
    means, larger, digits = _means(contrasts), _larger(contrasts), view.digits
    gap = means["gap"]["gap"]
    # A share means nothing if the gap may be zero, or was measured at other vintages than its part.
    sums = [means["gap"][[name, f"gap − {name}"]].sum() for name in _PLACEBOS]
    adds_up = all(abs(total - gap) < ROUNDING for total in sums)
    has_shares = adds_up and means["p_holm"]["gap"] < ALPHA
    shares = 100 * means["gap"] / (gap if has_shares else math.nan)
    sizes = [f"The {the_gap(view)} is {number(gap, digits)} {view.words.points}."]
    for name, gives in zip(_PLACEBOS, ("give", "gives"), strict=True):
        size = estimate(means.loc[[name]].iloc[0], "gap", digits=digits)
        size += f", or {number(shares[name], 0)}% of it" if has_shares else ""
        own = _role(contrasts, name)
        if not differs(own) and (reason := allowing_for_tests(overall(own))):
            size += f", which is not clear{reason}"
        sizes.append(f"{_CAUSES[name].capitalize()} alone {gives} {size}.")
    labels = {"gap": "The gap Δ"} | {n: f"{_CAUSES[n].capitalize()} alone" for n in _PLACEBOS}
    labels[f"gap − {larger}"] = f"Δ less {_CAUSES[larger]} alone"
    shown = means.assign(share=shares).loc[list(labels)].assign(part=list(labels.values()))
    columns = {"part": "Part", "gap": "Size", **INTERVAL}
    if has_shares:
        columns["share"] = "% of Δ"
    caption = f"Means over the vintages, in {view.words.points}."
    return Lead(
        Rank.PLACEBOS,
        "Does the gap between two personas come from words about the 1970s, or from having lived "
        "through them?",
        sentences(answer, *sizes, view.scope if view.variants[1:] else ""),
        exhibit(view, "placebos_in_short", caption, shown, columns, share=0),
        [f"contrasts{view.suffix}"],
        sentences("" if adds_up else _UNEVEN, _LIMIT),
    )
