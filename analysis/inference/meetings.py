"""Where a meeting stands, how far apart its members are, and how that changes between turns.

`votes` has a row for each member's answer to one question in one turn: `meeting`, which numbers
the meetings, `persona`, `turn`, `value` and `text`. Each member counts once. Where no answer has a
`value`, they are choices without scores, and `text` holds them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.inference.differences import Estimates, differences
from analysis.inference.welch import ROUNDING

MEASURES = ["median", "dispersion", "dissent"]
_SITTING = ["meeting", "turn"]


def with_dissent(votes: pd.DataFrame) -> pd.DataFrame:
    """With each member's `dissent`, from 0 to 1, and how far they are `above` the median.

    A member dissents whose answer is not the median, or without scores not the commonest choice.
    Where two answers share the middle, or several choices are the commonest, a lot is thought to
    decide between them, and `dissent` is the chance of losing.
    """
    if votes["value"].isna().all():
        sitting = [votes[key] for key in _SITTING]
        counts = votes.groupby([*_SITTING, "text"], observed=True)["text"].transform("size")
        leads = counts == counts.groupby(sitting, observed=True).transform("max")
        leaders = leads.groupby(sitting, observed=True).transform("sum")
        return votes.assign(dissent=1 - leads * counts / leaders, above=np.nan)
    values = votes.groupby(_SITTING, observed=True)["value"]
    low, high = (values.transform("quantile", 0.5, end) for end in ("lower", "higher"))
    differs = [(votes["value"] - middle).abs() > ROUNDING for middle in (low, high)]
    return votes.assign(dissent=np.mean(differs, axis=0), above=votes["value"] - (low + high) / 2)


def described(votes: pd.DataFrame) -> pd.DataFrame:
    """`meeting, turn, members, median, mean, choice, dispersion, dissent, distance`.

    `dispersion` is the standard deviation or, without scores, the chance that two members differ.
    `distance` is the mean distance from the median, and `choice` the commonest one.
    """
    votes = with_dissent(votes)
    sittings = votes.assign(distance=votes["above"].abs()).groupby(_SITTING, observed=True)
    table = sittings.agg(
        members=("persona", "size"),
        median=("value", "median"),
        mean=("value", "mean"),
        dispersion=("value", "std"),
        dissent=("dissent", "mean"),
        distance=("distance", "mean"),
    )
    counts = votes.groupby([*_SITTING, "text"], observed=True).size()
    if votes["value"].isna().all():
        agreeing = (counts * (counts - 1)).groupby(_SITTING, observed=True).sum()
        table["dispersion"] = 1 - agreeing / (table["members"] * (table["members"] - 1))
    leading = counts[counts == counts.groupby(_SITTING, observed=True).transform("max")]
    choices = leading.reset_index("text")["text"].groupby(_SITTING, observed=True).agg(" / ".join)
    table.insert(3, "choice", choices)
    return table.reset_index()


def in_both(votes: pd.DataFrame, turns: Sequence[str]) -> pd.DataFrame:
    """The votes of those who answered both turns. A member who drops out is no convergence."""
    votes = votes[votes["turn"].isin(turns)]
    return votes[votes.duplicated(["meeting", "persona"], keep=False)]


def change(sittings: pd.DataFrame, measure: str, before: str, after: str) -> Estimates:
    """In a measure of `described` meetings, which need the columns that `differences` reads."""
    rows = sittings.assign(value=sittings[measure])
    return differences(rows, {"turn": [after, before]}, ["model", "vintage", "variant"])
