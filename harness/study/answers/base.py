"""What every answer type provides."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from harness._util.settings import Settings
from harness.study.answers.spelling import InvalidAnswerError, read_number

Value = float | str | tuple[float, ...]


class AnswerType(Settings):
    """The kind of thing that answers a question, for one period."""

    name: str

    @property
    def parts(self) -> list[str]:
        """The names of the figures, where a value has several."""
        return []

    def stand_in(self) -> Value:
        """A value of the right shape, for trying out a prompt that quotes one."""
        return (1 / len(self.parts),) * len(self.parts) if self.parts else 1.25

    @abstractmethod
    def schema_part(self) -> dict[str, Any]:
        """Its JSON Schema, in the part of that language which every provider enforces."""

    @abstractmethod
    def example(self) -> str:
        """How the prompt shows it."""

    def instruction(self) -> str:
        """What the prompt says of it, after the question."""
        return ""

    @abstractmethod
    def read(self, written: object) -> Value:
        """A valid value, or an `InvalidAnswerError` whose message goes on from the value."""

    def amounts(self, value: Any) -> tuple[float, ...]:
        """The figures in a value that are in the question's units, and so must be possible."""
        return ()

    def point(self, value: Any) -> float:
        """The one number that stands for a value in means, gaps and scores of point forecasts."""
        return math.nan

    def layout(self) -> list[dict[str, float]]:
        """For a density, what each of its figures is: a quantile's `level`, or a bin's ends.

        `analysis.scoring.densities` scores it from that.
        """
        return []


def named_numbers(written: object, names: Sequence[str]) -> tuple[float, ...]:
    """The numbers of an object that has exactly these fields."""
    if not (isinstance(written, dict) and written.keys() == set(names)):
        raise InvalidAnswerError(f"does not have exactly the fields {', '.join(names)}")
    numbers = [number for name in names if (number := read_number(written[name])) is not None]
    if len(numbers) < len(names):
        raise InvalidAnswerError("holds something that is not one finite number")
    return tuple(numbers)


def object_schema(properties: Mapping[str, object]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def object_example(parts: Mapping[str, str]) -> str:
    return "{" + ", ".join(f'"{name}": {part}' for name, part in parts.items()) + "}"
