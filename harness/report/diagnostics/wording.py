"""The gap across paraphrases of the personas."""

import pandas as pd

from analysis.inference.welch import ALPHA
from analysis.inference.wording import SOURCES, wordings_differ
from harness.report.cells import number
from harness.report.diagnostics.parts import Diagnostic, exhibit, overall, the_gap
from harness.report.document import Block
from harness.report.finding import Lead, Rank
from harness.report.prose import estimate, listed, sentences
from harness.report.view import INTERVAL, View, pooled, rows
from harness.results.diagnostics import GAP

TITLE = "Wordings"


def section(view: View) -> Diagnostic | None:
    """For a study with variants that differ only in their wording."""
    wordings = {k: own for k, own in view.diagnostics.wordings.items() if view.shares_levels(k)}
    if not (wordings and view.study.gap):
        return None
    gaps, variance = view.diagnostics.wording_gaps, view.diagnostics.wording_variance
    if gaps.empty:
        return Diagnostic(TITLE, ["No wording has answers from both personas."])
    blocks: list[Block] = []
    verdicts, leads = [], []
    for first, names in wordings.items():
        scope = f"For {listed(names)}:" if len(view.diagnostics.wordings) > 1 else ""
        own = view.rows(gaps, variant=first)
        split = overall(view.rows(variance, None, first))
        size, verdict = _mean(view, own)
        blocks.append(sentences(scope, size, verdict, _differ(own), *map(_split, rows(split))))
        if verdict:
            verdicts += [scope, verdict]
            leads.append(_lead(view, names, sentences(scope, size, verdict, _differ(own))))
    columns = {"gap": "Δ", **INTERVAL, "smallest": "Smallest", "largest": "Largest"}
    columns["p_differ_holm"] = "p, all alike"
    note = (
        "Each wording is one observation. The interval speaks for paraphrases like these, and for "
        "these models only."
    )
    blocks += [
        view.table("wording_gaps", "Δ across wordings.", gaps, columns, note),
        view.table(
            "wording_variance",
            "The variance of Δ from one pair of answers, by source.",
            variance,
            {source: source.title() for source in SOURCES},
            f"In squared {view.words.short_points}. With few wordings or models, these are rough.",
            digits=dict.fromkeys(SOURCES, 2 * view.digits),
        ),
    ]
    return Diagnostic(TITLE, blocks, sentences(*verdicts), next(iter(leads), None))


def _lead(view: View, names: list[str], answer: str) -> Lead:
    gaps = overall(pooled(view.diagnostics.contrasts))
    gaps = gaps[(gaps["contrast"] == GAP) & gaps["variant"].isin(names)]
    return Lead(
        Rank.CHECKS,
        "Does the gap between two personas survive when they are described in other words?",
        answer,
        exhibit(
            view,
            "wordings_in_short",
            f"Δ in each wording, on average over the vintages, in {view.words.points}.",
            gaps,
            {"variant": "Wording", "gap": "Δ", **INTERVAL},
        ),
        [f"contrasts{view.suffix}"],
    )


def _mean(view: View, own: pd.DataFrame) -> tuple[str, str]:
    """The size of Δ across wordings, and what it means."""
    complete = overall(own[own["wordings"] > 1])
    if complete.empty:
        return "Fewer than two wordings have answers from every model at every vintage.", ""
    mean, digits = rows(complete)[0], view.digits
    gap, smallest, largest = (number(mean[k], digits) for k in ("gap", "smallest", "largest"))
    if smallest == largest:
        verdict = f"Every wording gives a mean Δ of {gap}."
    elif not mean["p"] < ALPHA:
        verdict = "With the wording as the unit, Δ cannot be told from zero."
    elif mean["smallest"] * mean["largest"] > 0:
        verdict = "Δ survives rewording: its mean is clear, and every wording gives it that sign."
    else:
        verdict = "Δ differs from zero on average, but not every wording gives it that sign."
    size = (
        f"Across {mean['wordings']} wordings, the {the_gap(view)} averages "
        f"{estimate(mean, 'gap', digits=digits)}, and runs from {smallest} to {largest} "
        f"{view.words.points}."
    )
    return size, verdict


def _differ(own: pd.DataFrame) -> str:
    if own["p_differ"].isna().all():
        return "Without repetitions that differ, wording cannot be told from noise."
    if wordings_differ(own):
        return "Wordings differ by more than repetitions explain."
    return "The differences between wordings are within the noise of repetitions."


def _split(row: pd.Series) -> str:
    parts = row[list(SOURCES)].astype(float).dropna()
    if not ("wording" in parts and parts.sum()):
        return ""
    shares = [f"{part / parts.sum():.0%} from the {source}" for source, part in parts.items()]
    return f"The variance of Δ from one pair of answers comes roughly {listed(shares)}."
