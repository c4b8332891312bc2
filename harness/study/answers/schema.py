"""The form of an answer, for the API and for the prompt."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.study.wording import EXPLANATION

ANSWER_FIELDS = {"forecast": "forecast", "recall": "actual", "date": "month"}


def answer_schema(
    task: str, months: Sequence[str], explanation: str = EXPLANATION
) -> dict[str, Any]:
    """One required number for each month: the part of JSON Schema that every provider enforces."""
    numbers = _object({month: {"type": "number"} for month in months})
    field = {"type": "string"} if task == "date" else numbers
    # Models write in schema order, so the explanation comes before the numbers that it leads to.
    return _object({explanation: {"type": "string"}, ANSWER_FIELDS[task]: field})


def answer_example(task: str, months: Sequence[str], explanation: str = EXPLANATION) -> str:
    numbers = "{" + ", ".join(f'"{month}": number' for month in months) + "}"
    field = '"YYYY-MM"' if task == "date" else numbers
    return f'{{"{explanation}": "your explanation", "{ANSWER_FIELDS[task]}": {field}}}'


def _object(properties: Mapping[str, object]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
