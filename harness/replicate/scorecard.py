"""Each published figure beside ours, with a verdict."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from harness.replicate.findings import Score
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


def scorecard(scores: Mapping[str, Score], reasons: Mapping[str, str]) -> pd.DataFrame:
    """A row for each published figure. `reasons` says why a whole topic was not run."""
    card = published().rename(columns={"value": "paper", "upper": "paper_upper"})
    found = [
        scores.get(str(key), Score(note=reasons.get(topic, "The inputs do not cover it.")))
        for key, topic in card["topic"].items()
    ]
    tried = [[each.value, *each.alternatives] if each.alternatives else [] for each in found]
    card["low"] = [min(values, default=np.nan) for values in tried]
    card["high"] = [max(values, default=np.nan) for values in tried]
    card["ours"] = [score.value for score in found]
    card["difference"] = card["ours"] - card["paper"]
    card["verdict"] = _verdicts(card)
    card["note"] = list(map(_why, card.to_dict("records"), found))
    columns = ["topic", "figure", "relation", "paper", "ours", "difference", "verdict", "note"]
    return card[[*columns, "unit", "paper_upper", "low", "high"]].reset_index()


def summary(card: pd.DataFrame) -> str:
    """The count of each verdict, as a sentence."""
    count = Counter(card["verdict"])
    return (
        f"Of {len(card)} published figures, {count[AGREES]} agree, {count[DEPENDS]} depend on a "
        f"choice that the paper leaves open, {count[DIFFERS]} differ and {count[NOT_COMPUTED]} "
        "were not computed."
    )


def in_words(card: pd.DataFrame) -> pd.DataFrame:
    """The scorecard with `paper` and `ours` as they are read: "yes", "at most 5", "1 to 2"."""
    paper = [_published_text(row) for row in card.to_dict("records")]
    return card.assign(paper=paper, ours=list(map(_text, card["ours"], card["unit"])))


def span(*ends: float) -> str:
    """`0.09 to 4.7`, without trailing zeros."""
    return " to ".join(number(end).rstrip("0").rstrip(".") for end in ends)


def _verdicts(card: pd.DataFrame) -> pd.Series:
    """`RULE`, for every row. An open choice with no range, such as a word list, always matters."""
    relation, lower, upper = card["relation"], card["paper"], card["paper_upper"]
    upper, rough = upper.fillna(lower), relation == "about"
    least = lower - np.where(rough, ROUGH_TOLERANCE, TOLERANCE * lower.abs())
    most = upper + np.where(rough, ROUGH_TOLERANCE, TOLERANCE * upper.abs())
    least[relation == "at most"], most[relation == "at least"] = -np.inf, np.inf
    low, high = card["low"].fillna(card["ours"]), card["high"].fillna(card["ours"])
    cases = [
        (card["ours"].isna(), NOT_COMPUTED),
        (card["open"].notna() & card["low"].isna(), DEPENDS),
        ((least <= low) & (high <= most), AGREES),
        ((high < least) | (most < low), DIFFERS),
    ]
    return pd.Series(DEPENDS, card.index).case_when(cases)


def _why(row: Mapping[Hashable, Any], score: Score) -> str:
    if np.isnan(score.value):
        return score.note
    return sentences(
        f"The paper's main text does not give {row['open']}." if pd.notna(row["open"]) else "",
        f"Reasonable choices give {span(row['low'], row['high'])}." if score.alternatives else "",
        score.note,
        row["remark"] if pd.notna(row["remark"]) else "",
    )


def _published_text(row: Mapping[Hashable, Any]) -> str:
    if row["relation"] == "equal":
        return _text(row["paper"], row["unit"])
    if row["relation"] == "between":
        return span(row["paper"], row["paper_upper"])
    return f"{row['relation']} {span(row['paper'])}"


def _text(value: float, unit: str) -> str:
    if unit != "yes or no":
        return number(value, 0 if unit == "count" else 2)
    if np.isnan(value):
        return MISSING
    return "yes" if value else "no"
