"""The settings that say how to read a file, for when the file does not say so itself."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, PlainSerializer, model_validator

from harness._util.periods import read_period
from harness._util.settings import Settings


def _pairs(where: object) -> object:
    """A table of choices as pairs, which can be hashed. A code may be typed as a number."""
    if isinstance(where, Mapping):
        return tuple(sorted((str(name), str(value)) for name, value in where.items()))
    return where


def _text_encoding(name: str) -> str:
    try:
        b"    ".decode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not an encoding such as latin-1 or shift-jis") from None
    return name


def _period(value: object) -> str:
    """A year may be typed as a number."""
    text = str(value).strip()
    if not ((period := read_period(text)) and period.year):
        raise ValueError(f"{text!r} is not a period such as 2022, 2022Q4 or 2022-12")
    return text


Choices = Annotated[
    tuple[tuple[str, str], ...],
    BeforeValidator(_pairs),
    PlainSerializer(dict, return_type=dict[str, str]),
]
Encoding = Annotated[str, AfterValidator(_text_encoding)]


class TableSettings(Settings):
    """Which series of a file to read, and how. Most files need none of these."""

    column: str | None = None
    """The series' heading or code, when the file has several."""
    where: Choices = ()
    """The labels that choose a series, as in `{"UNIT": "index"}`."""
    sheet: str | None = None
    """Needed when several sheets of a workbook, or several files in a zip, hold such a table."""
    periods: Literal["months", "quarters", "years"] | None = None
    """Which to read when the file has more than one kind. By default, the shortest."""
    dates: Literal["month-first", "day-first"] | None = None
    """Needed when the file does not settle what 01/02/2021 means."""
    decimal: Literal[".", ","] | None = None
    """Needed when the file does not settle what 1,234 means."""
    encoding: Encoding | None = None
    """Needed when a text file is not UTF-8, and its dates or labels have accents or kanji."""
    last_actual: Annotated[str, BeforeValidator(_period)] | None = None
    """The last period that is no projection. It overrides what the file marks."""

    @model_validator(mode="before")
    @classmethod
    def _gather_where(cls, given: object) -> object:
        """On the command line, each choice is a setting of its own: `where.UNIT=index`."""
        if not isinstance(given, Mapping):
            return given
        dotted = {key: value for key, value in given.items() if str(key).startswith("where.")}
        if not dotted:
            return given
        rest = {key: value for key, value in given.items() if key not in dotted}
        return rest | {"where": {key.removeprefix("where."): v for key, v in dotted.items()}}
