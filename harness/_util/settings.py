"""TOML settings files, validated by pydantic, with errors that fit on one line."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StrictInt,
    ValidationError,
)

from harness._util.errors import InputError
from harness._util.files import read_text
from harness._util.output import printable
from harness._util.periods import month_text

M = TypeVar("M", bound=BaseModel)


def checked_month(value: object) -> str:
    try:
        return month_text(value, "value")
    except InputError:
        raise ValueError(f"{str(value)!r} is not a month written as YYYY-MM") from None


def _name(value: str) -> str:
    if not value.strip() or len(value) > 100 or "\n" in value or printable(value) != value:
        raise ValueError(f"{value!r} is not a name: use 1 to 100 printable characters")
    return value


def _plain_int(value: object) -> object:
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


Count = Annotated[StrictInt, BeforeValidator(_plain_int)]
"""A whole number, numpy's too, and never `true` or 2.0."""
Month = Annotated[str, BeforeValidator(checked_month)]
Name = Annotated[str, AfterValidator(_name)]


class Settings(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text and months go in straight quotes: "2021-04".'
        ) from None


def validated(kind: type[M], values: Mapping[str, object], where: object) -> M:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = ".".join(str(part) for part in first["loc"])
        if first["type"] == "extra_forbidden":
            close = get_close_matches(str(first["loc"][-1]).lower(), _keys(kind), n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            if close == [first["loc"][-1]]:
                hint = " It belongs under another heading, or above the first one."
            raise InputError(f"{where}: unknown key {place!r}.{hint}") from None
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "string_pattern_mismatch" and first["loc"][-1] == "[key]":
            place = place.removesuffix(".[key]")
            cause = "begin this name with a letter, and use at most 40 letters, digits, _ and -"
        raise InputError(f"{where}: {place + ': ' if place else ''}{cause}.") from None


def _keys(kind: type[BaseModel]) -> set[str]:
    schema = kind.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    return {key for table in tables for key in table.get("properties", {})}
