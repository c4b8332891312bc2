"""What hiding the dates does to the gap, and whether the model can date the table anyway."""

import pandas as pd

from analysis.contrasts import Pair, contrast
from analysis.gap import POOLED
from analysis.recall import NEAR
from harness.diagnostics import Diagnostics
from harness.report.diagnostics.contrasts import differs, overall
from harness.report.diagnostics.parts import INTERVAL, estimate, listed, pooled, rows, table
from harness.report.document import Block, Section

RECOGNISED = 0.25
"""With this share of guesses near the truth, a model is not blind. Chance is far lower."""

_LIMITS = (
    "A change in Δ shows that the date matters more to one persona. Leakage would do that, and so "
    "would fair use of the date, such as knowing one's own age. No change rules out only leakage "
    "that the date sets off. A table that holds a famous month, such as April 2020, dates itself, "
    "and a model may draw on an episode that it cannot name."
)


def section(diagnostics: Diagnostics) -> Section | None:
    variants = diagnostics.run.study.variants.values()
    if not any(variant.hide_dates for variant in variants):
        return None
    dates, pair = diagnostics.dates, diagnostics.run.study.gap
    sentences = [_guesses(row) for row in rows(dates[dates["vintage"] == POOLED])]
    if pair and diagnostics.blind_pairs:
        sentences += [_change(diagnostics, pair, levels) for levels in diagnostics.blind_pairs]
    else:
        sentences.append("No gap was measured both with and without dates.")
    blocks: list[Block] = [" ".join(sentences), _LIMITS]
    if len(dates):
        columns = {
            **{"variant": "Variant", "model": "Model", "vintage": "Vintage", "n": "Guesses"},
            **{"exact": "Exact", "near": "Near", **INTERVAL, "median_miss": "Median miss"},
        }
        note = f"Shares of guesses. Near is within {NEAR} months, and the miss is in months."
        caption = "Guesses at the last month of the undated table."
        blocks.append(
            table("date_guesses", caption, dates, columns, note, digits={"median_miss": 0})
        )
    return Section("Hidden dates", blocks)


def _guesses(row: pd.Series) -> str:
    return (
        f"Model {row['model']} dated the table to within {NEAR} months in {row['near']:.0%} of "
        f"{row['n']:,} guesses, and exactly in {row['exact']:.0%}."
    )


def _change(diagnostics: Diagnostics, personas: Pair, levels: Pair) -> str:
    changes = contrast(diagnostics.run.answers, personas, levels)
    change = pooled(changes)
    if change.empty:
        return f"No vintage has both personas in both {levels[0]} and {levels[1]}."
    which = f" in {levels[1]}" if len(diagnostics.blind_pairs) > 1 else ""
    start = f"Hiding the dates{which} moves Δ by {estimate(overall(change), 'gap')} on average."
    dates = diagnostics.dates
    seeing = dates.loc[(dates["vintage"] == POOLED) & (dates["near"] >= RECOGNISED), "model"]
    found = differs(change)
    if found is None:
        verdict = "Cannot tell whether that is noise: it takes repetitions that vary."
    elif found:
        verdict = "Δ depends on the dates, as it would under persona-specific leakage."
    elif alone := [str(model) for model, own in changes.groupby("model") if differs(own)]:
        verdict = f"That is within noise, but Δ depends on the dates in {listed(alone)} alone."
    elif dates.empty:
        verdict = (
            "That is within noise, but with no date guesses the run cannot tell what it means."
        )
    elif len(seeing):
        verdict = (
            f"That is within noise, but {listed(seeing.unique())} often knew the date anyway, so "
            "the run cannot tell whether leakage is persona-specific."
        )
    else:
        verdict = (
            "That is within noise, and the date was seldom guessed: evidence against "
            "persona-specific leakage larger than the interval."
        )
    return f"{start} {verdict}"
