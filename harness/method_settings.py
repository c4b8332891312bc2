"""Method names and settings as users give them, checked against the methods' own signatures."""

import inspect
from collections.abc import Iterable, Mapping
from typing import get_type_hints

from analysis.methods import DEFAULT_METHODS, expand, get_method, method_names
from harness._util.errors import InputError, unknown

Settings = Mapping[str, Mapping[str, object]]
"""For each method's name, its keyword arguments."""


def chosen_methods(names: Iterable[str] | str) -> list[str]:
    """The methods that `names` stand for. None at all means the default ones."""
    given = [names] if isinstance(names, str) else names
    methods = expand(name.strip().lower() for name in given) or list(DEFAULT_METHODS)
    for name in methods:
        if name not in DEFAULT_METHODS and name not in method_names():
            raise unknown("method", name, [*method_names(), "ml"])
    return methods


def parse_assignments(assignments: Iterable[str]) -> dict[str, dict[str, object]]:
    """`["kernel.bandwidth=30"]` as `{"kernel": {"bandwidth": "30"}}`."""
    settings: dict[str, dict[str, object]] = {}
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        owner, _, name = key.strip().lower().partition(".")
        if not (owner and name and value.strip()):
            raise InputError(f"Write a setting as METHOD.NAME=VALUE, not {assignment!r}.")
        settings.setdefault(owner, {})[name.replace("-", "_")] = value.strip()
    return settings


def checked_settings(settings: Settings, methods: list[str]) -> dict[str, dict[str, object]]:
    """Each method's settings, converted to the types that it declares."""
    checked: dict[str, dict[str, object]] = {name: {} for name in methods}
    for group, values in settings.items():
        members = [name for name in chosen_methods(group) if name in methods]
        if not members:
            raise InputError(f"There is a setting for {group}, which is not among the methods run.")
        for method in members:
            checked[method] |= {key: _converted(method, key, raw) for key, raw in values.items()}
    return checked


def _converted(method: str, name: str, value: object) -> object:
    from pydantic import TypeAdapter, ValidationError

    function = get_method(method)
    parameters = list(inspect.signature(function).parameters.values())[2:]
    known = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
    if name not in known and len(known) == len(parameters):
        raise unknown(f"{method} setting", name, known)
    hint = get_type_hints(function).get(name, object)
    try:
        return TypeAdapter(hint).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{method}.{name} = {value!r}: {error.errors()[0]['msg']}.") from None
