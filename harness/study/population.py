"""Respondents from the rows of a table."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import total_ordering
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import jinja2
from jinja2.meta import find_undeclared_variables
from pydantic import Field, FiniteFloat

from harness._util.errors import InputError, unknown
from harness._util.output import tell
from harness._util.periods import read_period
from harness._util.settings import Count, Settings
from harness.study.personas import Attribute, Persona, Respondent
from harness.study.templates import SANDBOX, render_text

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Attribute]
# How pandas, R, Excel, Stata and databases write a missing value.
_BLANKS = ("", "nan", "NaN", "NA", "N/A", "#N/A", ".", "NULL", "null")
# Jinja's own names, such as `range`, must not hide a column.
_PARSER = jinja2.Environment()
_PARSER.globals.clear()


class Population(Settings):
    """A table with a row for each respondent. Other settings name its columns."""

    file: Path
    id: str
    text: str
    """A template over the columns, which says who the respondent is."""
    weight: str | None = None
    labels: dict[str, dict[str, str]] = {}
    """For a column of codes, the words that the text shows for each."""
    blank: Literal["refuse", "skip"] = "refuse"
    filter: str | None = None
    sample: Annotated[Count, Field(ge=1)] | None = None
    vintages: str | None = None
    """The column that lists the vintages in which a respondent takes part."""
    born: str | None = None
    age: str | None = None
    by: list[str] = []
    """Further columns to keep, and to group results by."""
    bands: dict[str, list[FiniteFloat]] = {}
    """For a column of numbers, where one group ends and the next begins."""
    sheet: str | None = None
    encoding: str | None = None

    @property
    def caveat(self) -> str:
        """What must be said wherever the built-in table is used."""
        said = "The respondents are made up. They are no sample of any real population."
        return said * (self.file.name == "made-up-people.csv")


@total_ordering
@dataclass(frozen=True, eq=False)
class _Labelled:
    """A code that prints as its label, and still compares as the code."""

    code: Any
    label: str

    def __str__(self) -> str:
        return self.label

    def __eq__(self, other: object) -> bool:
        return other in (self.code, self.label)

    def __lt__(self, other: Any) -> bool:
        return bool(self.code < other)

    def __bool__(self) -> bool:
        return bool(self.code)


def read_population(
    settings: Population, path: Path, also: Iterable[str], first_vintage: str
) -> list[Respondent]:
    """The rows that pass the filter, with the columns that the settings or `also` name."""
    from harness.data.rows import read_rows

    table = read_rows(path, settings.encoding, settings.sheet).rename(columns=column_name)
    in_text = _variables(settings.text, "population.text")
    in_filter = _variables(f"{{{{ {settings.filter or 0} }}}}", "population.filter")
    named = [settings.born, settings.age, *settings.by, *settings.bands, *also]
    kept = [*in_text, *in_filter, *map(column_name, filter(None, named))]
    id_column, weight, waves = (
        column_name(name) if name else None
        for name in (settings.id, settings.weight, settings.vintages)
    )
    for name in filter(None, (id_column, weight, waves, *kept, *map(column_name, settings.labels))):
        if (count := list(table.columns).count(name)) > 1:
            raise InputError(f"{path} has two columns that a template would call {name!r}.")
        if not count:
            raise InputError(f"{path}: {unknown('column', name, table.columns)}")
    kept = [name for name in table.columns if name in kept]
    columns = {name: _values(table[name]) for name in {*kept, *filter(None, [weight])}}
    passes = SANDBOX.compile_expression(settings.filter or "true", undefined_to_none=False)

    respondents, skipped, rows_of = [], 0, dict[str, int]()
    for at, (number, written_id) in enumerate(table[id_column].items()):
        where = f"{path}, row {number}"
        name = re.sub(r"(?<=[0-9])\.0$", "", written_id)
        if not name or len(name) > 100 or not name.isprintable():
            raise InputError(f"{where}: the id {name[:40]!r} is not 1 to 100 printable characters.")
        if (earlier := rows_of.setdefault(name, int(str(number)))) != number:
            raise InputError(f"{where} repeats the id {name!r} of row {earlier}.")
        row = {column: values[at] for column, values in columns.items()}
        share = row[weight] if weight else 1
        if isinstance(share, str) or (share or 0) < 0:
            raise InputError(f"{where}: the weight {share!r} is not a number of zero or more.")
        known = {column: row[column] for column in kept if row[column] is not None}
        try:
            if not passes(**known):
                continue
        except jinja2.UndefinedError:
            continue  # A blank meets no condition.
        except Exception as error:  # The filter is the user's, and can raise anything.
            raise InputError(f"{where}: population.filter: {error}") from None
        months = _months(table[waves].iloc[at], where) if waves else None
        text = _text(settings, known, in_text, where)
        if text is None or share is None or months == frozenset():
            if settings.blank == "skip":
                skipped += 1
                continue
            blanks = [c for c in (*in_text, weight) if c and row[c] is None] or [str(waves)]
            raise InputError(
                f'{where} has no {blanks[0]!r}. Set blank = "skip" under [population] to leave '
                "such rows out. A text can also word them otherwise, with "
                f"{{% if {blanks[0]} is defined %}}."
            )
        persona = Persona(
            text=text,
            born=_born(settings, known, min(months or [first_vintage]), where),
            weight=share,
            attributes={column: row[column] for column in kept},
        )
        respondents.append(Respondent(name, persona, months, is_sampled=True))
    if skipped:
        tell(f"{skipped:,} rows of {path.name} are left out for their blanks.")
    if not respondents:
        raise InputError(f"No row of {path} is left to ask. Check population.filter.")
    return respondents


def column_name(heading: str) -> str:
    """A heading as templates and results spell it: "Age group" is Age_group."""
    name = re.sub(r"\W+", "_", heading.strip())
    return name if name.isidentifier() else f"_{name}"


def _variables(template: str, where: str) -> list[str]:
    try:
        return sorted(find_undeclared_variables(_PARSER.parse(template)))
    except jinja2.TemplateError as error:
        raise InputError(f"{where}: {error}") from None


def _values(cells: "pd.Series") -> list[Attribute]:
    """Numbers if the whole column is, with 54.0 as 54; else text, so that 007 stays 007."""
    from harness.data.numbers import evident_decimal, number

    written = sorted(set(cells) - set(_BLANKS))
    decimal = evident_decimal(written)
    # Where the column does not settle what 50,000 means, it is shown as it is written.
    plain = rf"[+-]?(?!0[0-9])[0-9.{',' if decimal else ''}]{{1,20}}([eE][+-]?[0-9]{{1,2}})?"
    numbers: dict[str, Attribute] = {}
    for text in written:
        value = number(text, decimal or ".") if re.fullmatch(plain, text) else None
        if value is None or not abs(value) < 2**53:
            return [None if cell in _BLANKS else cell for cell in cells]
        numbers[text] = int(value) if value.is_integer() else value
    return [numbers.get(cell) for cell in cells]


def _text(settings: Population, known: Row, used: list[str], where: str) -> str | None:
    """None if it needs a column that is blank."""
    shown: dict[str, object] = {
        name: known.get(name, jinja2.StrictUndefined(name=name)) for name in used
    }
    for heading, labels in settings.labels.items():
        if (name := column_name(heading)) in used and name in known:
            if str(known[name]) not in labels:
                raise InputError(f"{where}: population.labels has no {heading} {known[name]!r}.")
            shown[name] = _Labelled(known[name], labels[str(known[name])])
    try:
        if text := render_text(settings.text, shown, f"{where}: population.text"):
            return text
    except InputError as error:
        if isinstance(error.__cause__, jinja2.UndefinedError) and set(used) - set(known):
            return None
        raise
    raise InputError(f"{where}: population.text comes out empty.")


def _months(cell: str, where: str) -> frozenset[str]:
    """The months that a cell such as "2021-04; 2022Q1..2022Q4" covers."""
    months: set[str] = set()
    items = [cell] if read_period(cell) else re.split(r"[\s;,|]+", cell)
    for item in (re.sub(r"\.0$", "", item) for item in items if item not in _BLANKS):
        start, _, end = item.partition("..")
        first, last = read_period(start), read_period(end or start)
        if not (first and first.year and last and last.year and first.year > 1900):
            raise InputError(f"{where}: {item!r} is not a vintage such as 2021-10 or 2021Q4.")
        begins = 12 * first.year + (first.month or 3 * (first.quarter or 1) - 2)
        ends = 12 * last.year + (last.month or 3 * (last.quarter or 4))
        months.update(f"{n // 12}-{n % 12 + 1:02d}" for n in range(begins - 1, ends))
    return frozenset(months)


def _born(settings: Population, known: Mapping[str, Attribute], now: str, where: str) -> str | None:
    """The middle of the year of birth. An age is taken as of the respondent's first vintage."""
    column = column_name(settings.born or settings.age or "age")
    is_named = settings.born or settings.age
    if (value := known.get(column)) is None or (isinstance(value, str) and not is_named):
        return None
    year = -1 if isinstance(value, str) else int(value if settings.born else int(now[:4]) - value)
    if 1900 <= year <= int(now[:4]):
        return f"{year}-07"
    if is_named:
        raise InputError(
            f"{where}: {value!r} is not {'a birth year' if settings.born else 'an age'}."
        )
    return None
