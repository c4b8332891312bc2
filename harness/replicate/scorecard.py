"""Each published figure beside ours."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from harness.replicate.inputs import Score
from harness.replicate.published import published

TOLERANCE = 0.05
RULE = f"A figure agrees if it is within {TOLERANCE:.0%} of the paper's value or of its bound."


def scorecard(scores: Mapping[str, Score], reasons: Mapping[str, str]) -> pd.DataFrame:
    """`key, topic, figure, relation, paper, ours, difference, verdict, note`.

    `reasons` says why a whole topic was not run.
    """
    table = published().rename(columns={"value": "paper"})
    found = [
        scores.get(str(key), Score(note=reasons.get(topic, "The inputs do not cover it.")))
        for key, topic in table["topic"].items()
    ]
    table["ours"] = [score.value for score in found]
    table["difference"] = difference = table["ours"] - table["paper"]
    relation = table["relation"]
    miss = np.select([relation == "≤", relation == "≥"], [difference, -difference], abs(difference))
    table["verdict"] = np.select(
        [difference.isna(), miss <= TOLERANCE * table["paper"].abs()],
        ["not computed", "agrees"],
        "differs",
    )
    table["figure"] += relation.map({"=": "", "≤": " (at most)", "≥": " (at least)"})
    # In words, since a spreadsheet takes = for the start of a formula.
    table["relation"] = relation.map({"=": "equal", "≤": "at most", "≥": "at least"})
    table["note"] = [score.note for score in found]
    return table.drop(columns="source").reset_index()


def summary(card: pd.DataFrame) -> str:
    agree, differ, absent = (
        (card["verdict"] == v).sum() for v in ("agrees", "differs", "not computed")
    )
    return (
        f"Of {len(card)} published figures, {agree} agree, {differ} differ "
        f"and {absent} were not computed."
    )
