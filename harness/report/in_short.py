"""A study's own comparisons for the first screen: a few sentences, and a small table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from harness.report import statements
from harness.report.cells import MISSING, number
from harness.report.document import Table
from harness.report.finding import Lead, Rank
from harness.report.prose import sentences
from harness.results.estimates import HIGHER
from harness.results.results import Results
from harness.results.words import Words
from harness.study.design import Study

MOST_ROWS, _MOST_ROWS_BESIDE_ARMS = 8, 6
_ON_A_SCALE = " on a scale "
_MOST_WORDS = 40
"""No further sentence is begun after so many."""


@dataclass(frozen=True)
class Compared:
    rows: pd.DataFrame
    """One comparison's estimates, for each model and vintage and pooled."""
    labels: dict[str, str]
    """What the table says of it, by heading."""
    unit: str
    subject: str
    """What a sentence about it begins with."""
    outcome: str = ""
    """What the subject raised or lowered. Without it, the subject is a difference."""
    digits: int = 2
    meanings: Mapping[str, str] = field(default_factory=dict)
    """For a verdict, a sentence that says it more plainly."""
    note: str = ""
    """For the table."""

    @cached_property
    def first(self) -> pd.Series:
        return statements.lead(self.rows)

    def said(self, without_odd: pd.DataFrame | None) -> str:
        row = self.first
        hidden = statements.hidden(self.rows, without_odd, self.digits)
        unit = sentences(self.unit, "overall" if hidden else "")
        size = sentences(number(abs(row["value"]), self.digits), unit)
        signed = sentences(number(row["value"], self.digits), unit)
        if not statements.is_clear(row):
            text = f"{self.subject} is {signed}"
            if self.outcome:
                text = f"{self.subject} changed {self.outcome} by {signed}"
            if pd.isna(row["p_adjusted"]):
                text = f"{text}. {statements.why_untested(row)}"
            else:
                text = f"{text}, which {statements.unclear(row)}."
        elif self.outcome:
            side = "raised" if row["verdict"] == HIGHER else "lowered"
            text = f"{self.subject} clearly {side} {self.outcome}, by {size}."
        elif meaning := self.meanings.get(row["verdict"]):
            text = f"{self.subject} is {signed}. {meaning}"
        else:
            text = f"{self.subject} is {signed}, which is clearly {row['verdict']} than zero."
        return sentences(text, hidden)


def unit_of(run: Results, question: str) -> str:
    """Of a difference. A share, such as that of a choice, has none."""
    if question not in run.study.questions:
        return ""
    words = Words(run.question(question))
    return f"points{_ON_A_SCALE}{words.scale}" if words.scale else words.points


def lead(
    rank: Rank,
    aim: str,
    each: Sequence[Compared],
    without_odd: pd.DataFrame | None = None,
    exhibit: Table | None = None,
    limit: str = "",
) -> Lead | None:
    """The clear comparisons or, if there is none, the first."""
    if not each:
        return None
    clear = [own for own in each if statements.is_clear_anywhere(own.rows)]
    said: list[str] = []
    for own in clear or each[:1]:
        if len(" ".join(said).split()) < _MOST_WORDS:
            said.append(own.said(without_odd))
    if len(said) < len(each) and (count := _count(each, clear)):
        said.append(with_the_odd(count, without_odd))
    return Lead(rank, aim, sentences(*said), exhibit or table(each), limit=limit)


def with_the_odd(sentence: str, without_odd: pd.DataFrame | None) -> str:
    """Where there are odd answers, it says that it counts them."""
    if without_odd is None:
        return sentence
    return f"With the odd answers, {sentence[0].lower()}{sentence[1:]}"


def _count(each: Sequence[Compared], clear: Sequence[Compared]) -> str:
    """The table's verdicts are overall, so a comparison that is clear only in a part says so."""
    if not clear:
        if all(pd.isna(own.first["p_adjusted"]) for own in each):
            return ""
        none = "Neither comparison" if len(each) == 2 else f"None of the {len(each):,} comparisons"
        return f"{none} is clear, which does not show that there is no difference."
    count, where = len(clear), ""
    if not all(statements.is_clear(own.first) for own in clear):
        where = ", overall or for some model, date or horizon"
    if count == len(each):
        every = "Both" if count == 2 else f"All {count:,}"
        return f"{every} comparisons show a clear difference{where}."
    return f"Of {len(each):,} comparisons, {count:,} {'are' if count > 1 else 'is'} clear{where}."


def room(study: Study) -> int:
    """The rows of a table that is not on the arms, whose effects take a paragraph above it."""
    return _MOST_ROWS_BESIDE_ARMS if study.control else MOST_ROWS


def table(
    each: Sequence[Compared],
    caption: str = "The study’s own comparisons",
    noun: str = "Difference",
    note: str = "",
    most: int = MOST_ROWS,
) -> Table:
    """If there are too many, those with the smallest p-values, in the study's order.

    The caption has no full stop, since the unit follows it.
    """
    p_values = pd.Series([own.first["p_value"] for own in each], dtype=float)
    shown = [each[i] for i in sorted(p_values.sort_values(kind="stable").index[:most])]
    units = {own.unit for own in shown}
    common = units.pop() if len(units) == 1 else None
    caption = f"{caption}, in {common}." if common else f"{caption}."
    if len(shown) < len(each):
        caption += f" These are the clearest {len(shown)} of {len(each):,}."
    rows = []
    for own in shown:
        row = own.first
        ends = [number(row[end], own.digits) for end in ("ci_low", "ci_high")]
        rows.append(
            own.labels
            | {noun: row["value"]}
            | ({"Unit": own.unit.partition(_ON_A_SCALE)[0]} if common is None else {})
            | {"95% interval": MISSING if pd.isna(row["ci_low"]) else " to ".join(ends)}
            | {"Verdict": statements.verdict(row)}
        )
    own_notes = dict.fromkeys(own.note for own in shown)
    note = sentences(*_keys(shown, has_unit_column=common is None), note, *own_notes)
    digits = max(own.digits for own in shown)
    return Table("main_result", caption, pd.DataFrame(rows), digits=digits, note=note)


def _keys(shown: Sequence[Compared], *, has_unit_column: bool) -> Iterator[str]:
    """What the cells leave out, since it would push the verdicts out of sight."""
    if any(statements.verdict(own.first) == statements.ONLY_ALONE for own in shown):
        yield f"“{statements.ONLY_ALONE.capitalize()}” means not clear {statements.CORRECTED}."
    scales = dict.fromkeys(own.unit for own in shown if _ON_A_SCALE in own.unit)
    if scales and has_unit_column:
        yield f"A choice’s unit is {', or '.join(scales)}."
