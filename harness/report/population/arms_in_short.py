"""An experiment's first screen: what each arm was told, and which moved the answers."""

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import in_short, statements
from harness.report.document import Table
from harness.report.finding import Lead, Rank
from harness.report.in_short import Compared
from harness.report.population.design import told
from harness.report.population.focus import pick
from harness.report.prose import in_words
from harness.results.estimates import EstimatedResults

_MAX_TEXT = 110
_MOST_DATED_ROWS = 6


def lead(run: EstimatedResults) -> Lead | None:
    """The table is on one question, and prefers one that was asked before and after."""
    arms = pick(run.estimator.arms, persona=POOLED)
    names = sorted(arms["question"].unique(), key=lambda name: not run.compared[name][1])
    each = {name: statements.comparisons(pick(arms, question=name)) for name in names}
    if not names:
        return None
    others = run.estimator.without_odd
    return in_short.lead(
        Rank.ARMS,
        "Does what a language model is told change its answers?",
        [_compared(run, rows) for name in names for rows in each[name]],
        others.arms if others else None,
        _table(run, names[0], each[names[0]]),
    )


def _compared(run: EstimatedResults, rows: pd.DataFrame, vintage: str = "") -> Compared:
    arm, question = rows["high"].iloc[0], rows["question"].iloc[0]
    labels = {"Arm": arm, "Date": in_words(vintage)} if vintage else {"Arm": arm}
    labels["What it was told"] = told(run.study.arms[arm], vintage, _MAX_TEXT)
    unit = in_short.unit_of(run, question)
    return Compared(rows, labels, unit, f"Arm “{arm}”", f"“{question}”")


def _table(run: EstimatedResults, question: str, each: list[pd.DataFrame]) -> Table:
    """A row for each date too, if they are few, since an arm's text can change with the date."""
    dated = [
        _compared(run, own, str(vintage))
        for rows in each
        for vintage, own in rows[rows["vintage"] != POOLED].groupby("vintage")
    ]
    if not len(each) < len(dated) <= _MOST_DATED_ROWS:
        dated = [_compared(run, rows) for rows in each]
    control = run.study.control or ""
    arm = run.study.arms[control]
    text = told(arm, longest=_MAX_TEXT)
    heard = f" (“{text}”)" if any(arm.values.values()) else ""
    caption = f"Each arm’s effect on “{question}” against the arm “{control}”{heard}"
    return in_short.table(dated, caption, "Effect")
