"""The gap across paraphrases of the personas."""

import pandas as pd

from analysis.gap import POOLED
from analysis.welch import ALPHA
from analysis.wording import SOURCES
from harness.diagnostics import Diagnostics
from harness.report.cells import number
from harness.report.diagnostics.parts import INTERVAL, estimate, listed, pooled, rows, table
from harness.report.document import Block, Section

TITLE = "Wordings"


def section(diagnostics: Diagnostics) -> Section | None:
    if not (diagnostics.wordings and diagnostics.run.study.gap):
        return None
    gaps, variance = diagnostics.wording_gaps, diagnostics.wording_variance
    if gaps.empty:
        return Section(TITLE, ["No wording has answers from both personas."])
    blocks: list[Block] = []
    for first, names in diagnostics.wordings.items():
        scope = f"For {listed(names)}: " if len(diagnostics.wordings) > 1 else ""
        own = pooled(gaps[gaps["variant"] == first])
        split = variance[(variance["variant"] == first) & (variance["vintage"] == POOLED)]
        sentences = [_mean(own), _differ(own), *map(_split, rows(split))]
        blocks.append(scope + " ".join(filter(None, sentences)))
    columns = {
        **{"variant": "First variant", "model": "Model", "vintage": "Vintage", "gap": "Δ"},
        **{
            **INTERVAL,
            "smallest": "Smallest",
            "largest": "Largest",
            "p_differ_holm": "p, all alike",
        },
    }
    note = (
        "Each wording is one observation. The interval speaks for paraphrases like these, and for "
        "these models only."
    )
    sources = {"variant": "First variant", "vintage": "Vintage"} | {s: s.title() for s in SOURCES}
    return Section(
        TITLE,
        [
            *blocks,
            table("wording_gaps", "Δ across wordings.", gaps, columns, note),
            table(
                "wording_variance",
                "The variance of Δ from one pair of answers, by source.",
                variance,
                sources,
                "In squared points. With few wordings or models, their parts are rough.",
                digits=dict.fromkeys(SOURCES, 4),
            ),
        ],
    )


def _mean(own: pd.DataFrame) -> str:
    complete = own[(own["vintage"] == POOLED) & (own["wordings"] > 1)]
    if complete.empty:
        return "Fewer than two wordings have answers from every model at every vintage."
    mean = rows(complete)[0]
    if pd.isna(mean["p"]):
        verdict = "Every wording gives the same gap."
    elif mean["p"] < ALPHA:
        verdict = "The gap survives rewording."
    else:
        verdict = "With the wording as the unit, the gap cannot be told from zero."
    return (
        f"Across {mean['wordings']} wordings, Δ averages {estimate(mean, 'gap')}, and runs from "
        f"{number(mean['smallest'])} to {number(mean['largest'])}. {verdict}"
    )


def _differ(own: pd.DataFrame) -> str:
    if own["p_differ"].isna().all():
        return "Without repetitions that vary, wording cannot be told from noise."
    if (own["p_differ_holm"] < ALPHA).any():
        return "Wordings differ by more than repetitions explain."
    return "Wordings differ by no more than repetitions explain."


def _split(row: pd.Series) -> str:
    parts = row[list(SOURCES)].astype(float).dropna()
    if not ("wording" in parts and parts.sum()):
        return ""
    shares = [f"{part / parts.sum():.0%} from {source}" for source, part in parts.items()]
    return f"The variance of Δ from one pair of answers comes {listed(shares)}."
