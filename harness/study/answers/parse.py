"""The one path from a model's text to numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.study.answers.embedded_json import find_object
from harness.study.answers.schema import ANSWER_FIELDS
from harness.study.answers.spelling import InvalidAnswerError, read_month, read_number
from harness.study.answers.tables import check_heading, find_rows

MAX_ANSWER_CHARACTERS = 200_000


@dataclass(frozen=True, slots=True)
class Answer:
    reasoning: str
    values: tuple[float, ...] = ()
    """One for each month asked, in order."""
    guess: str | None = None
    """The month guessed, when the task is to guess the date."""


def parse_answer(text: str, task: str, months: Sequence[str]) -> Answer:
    """Exactly the months asked, a finite number for each, and reasoning; or an error."""
    if len(text) > MAX_ANSWER_CHARACTERS:
        raise InvalidAnswerError(f"it is longer than {MAX_ANSWER_CHARACTERS:,} characters")
    field = ANSWER_FIELDS[task]
    found = find_object(text.strip(), field)
    if found is None:
        rows, prose = find_rows(text, months)
        if not rows or task == "date":
            raise InvalidAnswerError(f"it has no JSON with {field!r} and no table of months")
        return Answer(_reasoning(prose), _values(rows, months))

    answer, around = found
    reasoning = _reasoning(answer.get("explanation") or answer.get("reasoning"))
    if task == "date":
        guess = read_month(str(answer[field]))
        if not (guess and guess[:2] in ("19", "20")):
            raise InvalidAnswerError(f"{_short(answer[field])} is not a month with a year")
        return Answer(reasoning, guess=guess)
    values = _values(_pairs(answer[field], field), months)
    by_month = dict(zip(months, values, strict=True))
    for label, value in find_rows(around, months, is_aside=True)[0]:
        month, number = read_month(label, months), read_number(value)
        if month in by_month and number not in (None, by_month[month]):
            raise InvalidAnswerError(f"its JSON and its table disagree on {month}")
    return Answer(reasoning, values)


def _pairs(numbers: object, field: str) -> Iterable[tuple[str, object]]:
    if isinstance(numbers, dict):
        return numbers.items()
    if isinstance(numbers, list) and all(
        isinstance(row, dict) and len(row) == 2 and "month" in row for row in numbers
    ):
        for key in {key for row in numbers for key in row}:
            check_heading(key.replace("_", " "), ())
        return [
            (str(row["month"]), value)
            for row in numbers
            for key, value in row.items()
            if key != "month"
        ]
    raise InvalidAnswerError(f"its {field!r} does not say which month each number is for")


def _values(pairs: Iterable[tuple[str, object]], months: Sequence[str]) -> tuple[float, ...]:
    found: dict[str, float] = {}
    for label, value in pairs:
        month = label if label in months else read_month(label, months)
        if month is None or month not in months:
            raise InvalidAnswerError(
                f"{_short(label)} is not exactly one of the months {months[0]} to {months[-1]}"
            )
        if (number := read_number(value)) is None:
            raise InvalidAnswerError(f"{_short(value)} for {month} is not one finite number")
        if found.setdefault(month, number) != number:
            raise InvalidAnswerError(f"it gives {month} twice, with different values")
    if missing := [month for month in months if month not in found]:
        raise InvalidAnswerError(f"it has no value for {', '.join(missing)}")
    return tuple(found[month] for month in months)


def _reasoning(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InvalidAnswerError("it has no explanation")
    # JSON can carry half of a surrogate pair, which no file can be written with.
    return text.strip().encode(errors="replace").decode()


def _short(value: object) -> str:
    return repr(value)[:40]
