"""What each exercise hands back: parts of the page, and our values for the paper's figures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan

import pandas as pd

from harness.compare import Comparison
from harness.report.document import Block


@dataclass(frozen=True)
class Score:
    """Our value for one published figure, 1 meaning yes. Without a value, the note says why."""

    value: float = nan
    note: str = ""
    alternatives: Sequence[float] = ()
    """The values under other reasonable choices, where the paper leaves one open."""
    cause: str = ""
    """Why it may differ from the paper's, in a few words for the top of the page."""


@dataclass(frozen=True)
class Findings:
    """The result of one exercise."""

    blocks: Sequence[Block] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By the key in published.csv."""
    not_run: Sequence[tuple[str, str, str]] = ()
    """What was left out, why, and the command that gets it."""


def mean_of(result: Comparison, method: str) -> Score:
    """The method's mean for the year, with its flags or the reason why it was not run."""
    if method in result.not_run:
        return Score(note=result.not_run[method])
    return Score(float(result.means[method]), " ".join(result.flags.get(method, ())))


def means_table(result: Comparison, methods: Iterable[str]) -> pd.DataFrame:
    """`mean_of` each method, in the columns `method, mean, flag`."""
    scores = {name: mean_of(result, name) for name in methods}
    rows = [(name, score.value, score.note) for name, score in scores.items()]
    return pd.DataFrame(rows, columns=["method", "mean", "flag"])
