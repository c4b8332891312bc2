"""Keys that format 1 let into a model's parameters, and that no new file may hold."""

from collections.abc import Iterator
from typing import Any

from harness.providers.resolve import SECRET_NAME

HIDDEN = "[key]"


def without_secrets(parameters: Any) -> Any:
    """A request's parameters, with the value of each one that is named like a secret hidden."""
    if isinstance(parameters, list):
        return [without_secrets(item) for item in parameters]
    if not isinstance(parameters, dict):
        return parameters
    found = {}
    for name, value in parameters.items():
        if name == "schema":  # Its fields are named by the study's questions.
            found[name] = value
        elif SECRET_NAME.search(name):
            found[name] = HIDDEN
        else:
            found[name] = without_secrets(value)
    return found


def secrets_in(parameters: Any) -> list[str]:
    """The texts that `without_secrets` hides, longest first."""
    hidden = set(_texts(parameters)) - set(_texts(without_secrets(parameters)))
    return sorted({text.removeprefix("Bearer ") for text in hidden}, key=len, reverse=True)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
