"""Gaps between any two personas, and how a gap changes between variants of the prompt."""

import pandas as pd

from analysis.inference.gap import MEASURES, POOLED, model_gaps, with_pooled
from analysis.inference.welch import average, difference, holm, with_intervals

Pair = tuple[str, str]
COLUMNS = [
    *("model", "vintage", "gap", "ci_low", "ci_high", "p", "p_holm"),
    *("gap_ahead", "ahead_ci_low", "ahead_ci_high", "se", "df", "variant"),
]


def contrast(answers: pd.DataFrame, personas: Pair, variants: Pair | None = None) -> pd.DataFrame:
    """The first persona less the second, in each variant or as the first variant less the second.

    There is a row for each vintage and one, with vintage "all", for their mean. A difference
    between variants uses only the models and vintages that have all four cells. `p_holm`
    corrects across the vintages and their mean: effects of opposite sign cancel in the mean, as
    leakage does when surprises go both ways, so neither is enough alone.
    """
    table, ahead = (_estimates(answers, personas, variants, value) for value in MEASURES.values())
    table = table.assign(
        gap=table["estimate"],
        gap_ahead=ahead["estimate"],
        ahead_ci_low=ahead["ci_low"],
        ahead_ci_high=ahead["ci_high"],
    )
    # The mean of one vintage is that vintage, not a second test.
    family = ["model", "variant"]
    repeated = (table["vintage"] == POOLED) & (table.groupby(family)["p"].transform("size") == 2)
    adjusted = holm(table[~repeated], family).reindex(table.index)
    return table.assign(p_holm=adjusted.mask(repeated, table["p"]))[COLUMNS]


def _estimates(
    answers: pd.DataFrame, personas: Pair, variants: Pair | None, value: str
) -> pd.DataFrame:
    gaps = model_gaps(answers, *personas, value)
    if variants:
        first, second = (gaps[gaps["variant"] == name] for name in variants)
        gaps = difference(first, second, ["model", "vintage"]).assign(variant=" − ".join(variants))
    overall = average(gaps, ["model", "variant"]).assign(vintage=POOLED)
    return with_intervals(with_pooled(pd.concat([gaps, overall], ignore_index=True), ["vintage"]))
