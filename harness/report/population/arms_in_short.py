"""An experiment's first screen: what each arm was told, and which moved the answers."""

from dataclasses import replace

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import in_short, statements
from harness.report.document import Table
from harness.report.finding import Lead, Rank
from harness.report.in_short import Compared
from harness.report.population.design import told
from harness.report.population.focus import pick
from harness.report.prose import in_words, listed, sentences
from harness.results.estimates import EstimatedResults

_MAX_TEXT = 110
_MOST_DATES, _MOST_DATED_ROWS = 3, 6


def lead(run: EstimatedResults) -> Lead | None:
    """The table is on one question, and prefers one that was asked before and after."""
    arms = pick(run.estimator.arms, persona=POOLED)
    names = sorted(arms["question"].unique(), key=lambda name: not run.compared[name][1])
    each = {name: statements.comparisons(pick(arms, question=name)) for name in names}
    if not names:
        return None
    unmoved = [name for name in names[1:] if _is_unmoved(each[name])]
    compared = [
        own
        for name in names
        if name not in unmoved
        for rows in each[name]
        for own in _by_text(run, rows)
    ]
    others = run.estimator.without_odd
    without_odd = others.arms if others else None
    found = in_short.lead(
        Rank.ARMS,
        "Does what a language model is told change its answers?",
        compared,
        without_odd,
        _table(run, names[0], each[names[0]]),
    )
    if found is None or not unmoved:
        return found
    rest = f"No arm has a clear effect on {listed((f'“{name}”' for name in unmoved), 4)}."
    return replace(found, answer=sentences(found.answer, in_short.with_the_odd(rest, without_odd)))


def _is_unmoved(each: list[pd.DataFrame]) -> bool:
    """Whether every arm's effect on a question has a test, and none is clear."""
    return all(
        pd.notna(statements.lead(rows)["p_adjusted"]) and not statements.is_clear_anywhere(rows)
        for rows in each
    )


def _by_text(run: EstimatedResults, rows: pd.DataFrame) -> list[Compared]:
    """An arm with another text at each of a few dates is a comparison at each."""
    dated = _by_date(run, rows)
    texts = {own.labels["What it was told"] for own in dated}
    # The dates together can show an effect that none shows alone.
    is_lost = statements.is_clear_anywhere(rows) and not any(
        statements.is_clear_anywhere(own.rows) for own in dated
    )
    if 1 < len(texts) == len(dated) <= _MOST_DATES and not is_lost:
        return dated
    return [_compared(run, rows)]


def _by_date(run: EstimatedResults, rows: pd.DataFrame) -> list[Compared]:
    dates = rows[rows["vintage"] != POOLED].groupby("vintage")
    return [_compared(run, own, str(vintage)) for vintage, own in dates]


def _compared(run: EstimatedResults, rows: pd.DataFrame, vintage: str = "") -> Compared:
    arm, question = rows["high"].iloc[0], rows["question"].iloc[0]
    labels = {"Arm": arm, "Date": in_words(vintage)} if vintage else {"Arm": arm}
    labels["What it was told"] = told(run.study.arms[arm], vintage, _MAX_TEXT)
    unit = in_short.unit_of(run, question)
    subject = f"In {in_words(vintage)}, arm “{arm}”" if vintage else f"Arm “{arm}”"
    return Compared(rows, labels, unit, subject, f"“{question}”")


def _table(run: EstimatedResults, question: str, each: list[pd.DataFrame]) -> Table:
    """A row for each date too, if they are few, since an arm's text can change with the date."""
    dated = [own for rows in each for own in _by_date(run, rows)]
    if not len(each) < len(dated) <= _MOST_DATED_ROWS:
        dated = [_compared(run, rows) for rows in each]
    control = run.study.control or ""
    arm = run.study.arms[control]
    text = told(arm, longest=_MAX_TEXT)
    heard = f" (“{text}”)" if any(arm.values.values()) else ""
    caption = f"Each arm’s effect on “{question}” against the arm “{control}”{heard}"
    return in_short.table(dated, caption, "Effect")
