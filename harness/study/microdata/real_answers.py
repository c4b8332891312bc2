"""A person's real answer to a question, in the terms of the model's."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from analysis.population.codes import code_text
from harness._util.output import tell
from harness.study.answers.choice import Choice
from harness.study.answers.spelling import InvalidAnswerError
from harness.study.microdata.columns import Column
from harness.study.personas import Attribute
from harness.study.questions import WrittenQuestion

# What surveys use for a refusal or a "don't know".
_MISSING_CODE = re.compile(r"-.*|9*[6-9]")
_MOST_UNMATCHED = 0.2


class RealAnswer(NamedTuple):
    number: float = math.nan
    choice: str | None = None
    is_invalid: bool = False
    """No model could validly have given it."""


class RealAnswers:
    """Reads the cells of a question's `human` column. `labels` are that column's."""

    def __init__(self, question: WrittenQuestion, labels: Mapping[str, str]) -> None:
        self._question, self._labels = question, labels
        kind = question.answer_type
        self._kind = kind if isinstance(kind, Choice) else None
        scores = list(self._kind.scores) if self._kind else []
        named = {code: choice for code in labels if (choice := self._named(labels[code]))}
        # A bare number is the choice with that score, unless the labels number them otherwise.
        agree = all(code_text(dict(scores).get(c, code)) == code for code, c in named.items())
        numbers = [score for _, score in scores]
        self._by_score = {s: c for c, s in scores if agree and numbers.count(s) == 1}
        scored = [choice for choice in question.choices if choice not in question.unscored]
        self._bands = sorted(scored, key=lambda choice: dict(scores).get(choice, 0))

    def read(self, value: Attribute, limits: tuple[float, float] | None = None) -> RealAnswer:
        """`limits` are those of a valid answer, where they are not the question's `bounds`."""
        if value is None:
            return RealAnswer()
        low, high = limits or self._question.bounds or (-math.inf, math.inf)
        # Format 2 kept a whole column as text if one of its cells was no number.
        number = float(value) if not isinstance(value, str) else _as_number(value)
        if self._kind is None:
            return RealAnswer(number, is_invalid=not low <= number <= high)
        code = code_text(value)
        choice = self._named(self._labels.get(code, code))
        # A label such as "Refused" is no amount, where "20 or more" is.
        label = self._labels.get(code, "").removeprefix(f"{code}. ")
        is_amount = not label or code in re.findall(r"-?[\d.]*\d", label)
        if choice is None and self._question.edges and is_amount and low <= number <= high:
            choice = self._bands[bisect_right(self._question.edges, number)]
        elif choice is None and not self._question.edges and code not in self._labels:
            choice = self._by_score.get(number)
        if choice is None:
            return RealAnswer(is_invalid=True)
        return RealAnswer(self._kind.point(choice), choice)

    def read_all(
        self, values: Sequence[Attribute], limits: tuple[float, float] | None = None
    ) -> list[RealAnswer]:
        """Of a whole column. On another scale than the choices, none of its numbers is one.

        The few that happened to equal a score would otherwise pass for all the people's answers.
        """
        counts = Counter(values)
        read = {value: self.read(value, limits) for value in counts}
        if self.strays(counts):
            for value in filter(self._is_bare_number, counts):
                read[value] = RealAnswer(_as_number(str(value)), is_invalid=True)
        return [read[value] for value in values]

    def strays(self, counts: Mapping[Attribute, int]) -> list[str]:
        """The numbers that are no choice and no missing code, if they are many of the answers."""
        if not self._kind or self._question.edges:
            return []
        matched, unmatched = 0, {}
        for value, count in counts.items():
            if not self.read(value).is_invalid:
                matched += 0 if value is None else count
            elif self._is_bare_number(value) and not _MISSING_CODE.fullmatch(code_text(value)):
                unmatched[code_text(value)] = count
        is_many = sum(unmatched.values()) > _MOST_UNMATCHED * (matched + sum(unmatched.values()))
        return list(unmatched) if is_many else []

    def _is_bare_number(self, value: Attribute) -> bool:
        return isinstance(value, int | float) and code_text(value) not in self._labels

    def _named(self, text: str) -> str | None:
        """Stata's `numlabel` writes a label as "2. Trump"."""
        for spelling in (text, re.sub(r"^-?\d+\. ", "", text)) if self._kind else ():
            with suppress(InvalidAnswerError):
                return self._kind.read(spelling) if self._kind else None
        return None


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def check_real_answers(
    where: str, name: str, question: WrittenQuestion, column: Column, rows: np.ndarray
) -> None:
    """Say, before any call, if there are none, or they are on another scale than the choices."""
    counts = Counter(column.cells[code].value for code in column.codes[rows].tolist())
    if all(column.cells[code].is_blank for code in np.unique(column.codes[rows])):
        tell(
            f"{where}: column {column.name!r} is blank in every row that this study uses, so "
            f"question {name!r} has no real answers to compare with the model's."
        )
    if strays := RealAnswers(question, column.labels).strays(counts):
        tell(
            f"{where}: many real answers in column {column.name!r}, such as "
            f"{', '.join(strays[:4])}, are none of the choices of question {name!r}, so its "
            "numbers are not compared with the model's. If they are amounts, give the question "
            "`edges`. If they are codes, name their choices in population.labels, or list them in "
            "population.missing."
        )
