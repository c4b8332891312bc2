"""What every answer type provides."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from harness._util.settings import Settings

Value = float | str | tuple[float, ...]


class AnswerType(Settings):
    """The kind of thing that answers a question, for one period."""

    name: str

    @abstractmethod
    def schema_part(self) -> dict[str, Any]:
        """Its JSON Schema, in the part of that language which every provider enforces."""

    @abstractmethod
    def example(self) -> str:
        """How the prompt shows it."""

    @abstractmethod
    def read(self, written: object) -> Value:
        """A valid value, or an `InvalidAnswerError` whose message goes on from the value."""

    def amounts(self, value: Any) -> tuple[float, ...]:
        """The figures in a value that are in the question's units, and so must be possible."""
        return ()


def object_schema(properties: Mapping[str, object]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def object_example(parts: Mapping[str, str]) -> str:
    return "{" + ", ".join(f'"{name}": {part}' for name, part in parts.items()) + "}"
