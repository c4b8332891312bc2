"""Each published figure beside ours, with a verdict."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from harness.replicate.findings import Score
from harness.report.cells import MISSING, number
from harness.report.prose import listed, sentences
from harness.report.published import published

AGREES, DIFFERS, NOT_COMPUTED = "agrees", "differs", "not computed"
DEPENDS = "depends on a choice that the paper leaves open"
NOT_COMPARABLE = "cannot be compared"
TOLERANCE = 0.05
ROUGH_TOLERANCE = 0.25
RULE = (
    f"A figure agrees if it is within {TOLERANCE:.0%} of the paper's value, range or bound, or "
    f"within {ROUGH_TOLERANCE} points where the paper gives it only roughly. It depends on a "
    "choice if the paper's main text leaves one open, and some of the choices that we tried agree "
    "while others do not. If none agrees, it differs."
)
_COLUMNS = [
    *("key", "topic", "figure", "paper_text", "ours_text", "relation", "paper", "paper_upper"),
    *("ours", "difference", "verdict", "note", "unit", "low", "high", "cause"),
]

Row = Mapping[Hashable, Any]


def scorecard(scores: Mapping[str, Score], reasons: Mapping[str, str]) -> pd.DataFrame:
    """A row for each published figure. `reasons` says why a whole topic was not run."""
    names = {"value": "paper", "upper": "paper_upper", "text": "paper_text"}
    rows = []
    for row in published().rename(columns=names).reset_index().to_dict("records"):
        absent = Score(note=reasons.get(row["topic"], "The inputs do not cover it."))
        rows.append({**row, **_judged(row, scores.get(row["key"], absent))})
    return pd.DataFrame(rows, columns=_COLUMNS)


def summary(card: pd.DataFrame) -> str:
    """The count of each verdict that was given, as a sentence."""
    count = Counter(card["verdict"])
    forms = {
        AGREES: ("agrees", "agree"),
        DEPENDS: (DEPENDS, DEPENDS.replace("depends", "depend")),
        DIFFERS: ("differs", "differ"),
        NOT_COMPARABLE: (NOT_COMPARABLE, NOT_COMPARABLE),
        NOT_COMPUTED: ("was not computed", "were not computed"),
    }
    parts = [
        f"{count[verdict]} {one if count[verdict] == 1 else several}"
        for verdict, (one, several) in forms.items()
        if count[verdict]
    ]
    return f"Of {len(card)} published figures, {listed(parts)}."


def in_words(card: pd.DataFrame) -> pd.DataFrame:
    """The scorecard with `paper` and `ours` as they are read: "yes", "at most 5", "1 to 2"."""
    return card.assign(paper=card["paper_text"], ours=card["ours_text"])


def span(*ends: float) -> str:
    """`0.09 to 4.7`, without trailing zeros."""
    return " to ".join(number(end).rstrip("0").rstrip(".") for end in ends)


def _judged(row: Row, score: Score) -> Row:
    tried = [score.value, *score.alternatives] if score.alternatives else []
    verdict = _verdict(row, score)
    return {
        "ours": score.value,
        "ours_text": _text(score.value, row["unit"]),
        "difference": score.value - np.clip(score.value, *_stated(row)),
        "low": min(tried, default=np.nan),
        "high": max(tried, default=np.nan),
        "verdict": verdict,
        "note": _why(row, score, tried),
        "cause": _cause(row, score) if verdict == DIFFERS else "",
    }


def _stated(row: Row) -> tuple[float, float]:
    """The least and the most that the paper's words allow."""
    if row["relation"] in ("at most", "below"):
        return -np.inf, row["paper"]
    if row["relation"] == "at least":
        return row["paper"], np.inf
    return row["paper"], row["paper_upper" if row["relation"] == "between" else "paper"]


def _agrees(row: Row, value: float) -> bool:
    nearest = float(np.clip(value, *_stated(row)))
    allowed = ROUGH_TOLERANCE if row["relation"] == "about" else TOLERANCE * abs(nearest)
    return abs(value - nearest) <= allowed


def _verdict(row: Row, score: Score) -> str:
    """`RULE`. Where only our own choice could be tried, as with word lists, it says nothing."""
    if np.isnan(score.value):
        return NOT_COMPUTED
    if pd.notna(row["open"]) and not score.alternatives:
        return NOT_COMPARABLE
    tried = [value for value in (score.value, *score.alternatives) if not np.isnan(value)]
    agree = [_agrees(row, value) for value in tried]
    if all(agree):
        return AGREES
    return DEPENDS if any(agree) else DIFFERS


def _why(row: Row, score: Score, tried: list[float]) -> str:
    if np.isnan(score.value):
        return score.note
    choices = ""
    if tried:
        choices = f"Reasonable choices give {span(min(tried), max(tried))}."
        if not any(_agrees(row, value) for value in tried):
            choices += " None that we tried agrees."
    return sentences(
        f"The paper's main text does not give {row['open']}." if pd.notna(row["open"]) else "",
        choices,
        score.note,
        row["remark"] if pd.notna(row["remark"]) else "",
    )


def _cause(row: Row, score: Score) -> str:
    """The exercise's own few words, or else the first sentence of the figure's remark."""
    if score.cause:
        return score.cause
    if pd.isna(row["remark"]):
        return "We have found no cause."
    return str(row["remark"]).partition(". ")[0].rstrip(".") + "."


def _text(value: float, unit: str) -> str:
    if unit != "yes or no":
        return number(value, 0 if unit == "count" else 2)
    if np.isnan(value):
        return MISSING
    return "yes" if value else "no"
