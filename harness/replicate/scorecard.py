"""Each published figure beside ours, with a verdict."""

from collections.abc import Mapping
from math import inf, isnan, nan

import pandas as pd

from harness.replicate.inputs import Score
from harness.report.cells import MISSING, number
from harness.report.prose import sentences
from harness.report.published import published

AGREES, DIFFERS, NOT_COMPUTED = "agrees", "differs", "not computed"
DEPENDS = "depends on a choice that the paper leaves open"
TOLERANCE = 0.05
ROUGH_TOLERANCE = 0.25
RULE = (
    f"A figure agrees if it is within {TOLERANCE:.0%} of the paper's value or range, or within "
    f"{ROUGH_TOLERANCE} points where the paper gives it only roughly. It depends on a choice if "
    "the paper's main text leaves one open, and some reasonable choices agree while others do not."
)
# In words, since a spreadsheet takes = for the start of a formula.
_RELATIONS = {"=": "equal", "≈": "about", "≤": "at most", "≥": "at least"}


def scorecard(scores: Mapping[str, Score], reasons: Mapping[str, str]) -> pd.DataFrame:
    """A row for each published figure. `reasons` says why a whole topic was not run."""
    rows = []
    for key, claim in published().replace({"relation": _RELATIONS}).iterrows():
        absent = Score(note=reasons.get(claim["topic"], "The inputs do not cover it."))
        score = scores.get(str(key), absent)
        tried = pd.Series([score.value, *score.alternatives] if score.alternatives else [nan])
        low, high = tried.min(), tried.max()
        left_open = pd.notna(claim["open"]) and not isnan(score.value)
        note = sentences(
            f"The paper's main text does not give {claim['open']}." if left_open else "",
            "" if isnan(low) else f"Reasonable choices give {_short(low)} to {_short(high)}.",
            score.note,
        )
        rows.append(
            {
                "key": key,
                **claim[["topic", "figure", "relation"]],
                "paper": claim["value"],
                "ours": score.value,
                "difference": score.value - claim["value"],
                "verdict": _verdict(claim, score.value, low, high),
                "note": note,
                "unit": claim["unit"],
                "paper_upper": claim["upper"],
                "low": low,
                "high": high,
            }
        )
    return pd.DataFrame(rows)


def summary(card: pd.DataFrame) -> str:
    agree, depend, differ, absent = (
        (card["verdict"] == verdict).sum() for verdict in (AGREES, DEPENDS, DIFFERS, NOT_COMPUTED)
    )
    return (
        f"Of {len(card)} published figures, {agree} agree, {depend} depend on a choice that the "
        f"paper leaves open, {differ} differ and {absent} were not computed."
    )


def in_words(card: pd.DataFrame) -> pd.DataFrame:
    """The scorecard with `paper` and `ours` as they are read: "yes", "at most 5", "1 to 2"."""
    paper, ours = [], []
    for row in card.to_dict("records"):
        claimed = _text(row["paper"], row["unit"])
        if row["relation"] == "between":
            claimed = f"{_short(row['paper'])} to {_short(row['paper_upper'])}"
        elif row["relation"] != "equal":
            claimed = f"{row['relation']} {_short(row['paper'])}"
        paper.append(claimed)
        ours.append(_text(row["ours"], row["unit"]))
    return card.assign(paper=paper, ours=ours)


def _verdict(claim: pd.Series, ours: float, low: float, high: float) -> str:
    """`low` and `high` span the reasonable choices, and are NaN where none was tried."""
    if isnan(ours):
        return NOT_COMPUTED
    least, most = _accepted(claim)
    if isnan(low):
        if pd.notna(claim["open"]):
            return DEPENDS
        low = high = ours
    if least <= low and high <= most:
        return AGREES
    return DIFFERS if high < least or most < low else DEPENDS


def _accepted(claim: pd.Series) -> tuple[float, float]:
    """The lowest and highest values that agree with the paper."""
    value, relation = claim["value"], claim["relation"]
    if relation == "about":
        return value - ROUGH_TOLERANCE, value + ROUGH_TOLERANCE
    least = -inf if relation == "at most" else value
    most = {"at least": inf, "between": claim["upper"]}.get(relation, value)
    return least - TOLERANCE * abs(least), most + TOLERANCE * abs(most)


def _text(value: float, unit: str) -> str:
    if unit == "yes or no":
        return MISSING if isnan(value) else "yes" if value else "no"
    return number(value, 0 if unit == "count" else 2)


def _short(value: float) -> str:
    return number(value).rstrip("0").rstrip(".")
