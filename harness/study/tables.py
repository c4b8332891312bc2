"""The tables of data in a prompt. A value that was not published is empty, never estimated."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from analysis.transforms import (
    GROWTH_RATES,
    PANDAS_FREQUENCY,
    PER_YEAR,
    averaged,
    frequency_of,
    transformed,
)
from harness._util.errors import InputError
from harness.data import Vintage
from harness.study.design import Study

_TRANSFORMS = {"annualized": "log-growth", "yearly": "yearly", "percent": "level", "level": "level"}
_FEWEST_YEARS = 3


class Shown(NamedTuple):
    """One column."""

    name: str
    label: str
    unit: str
    series: str
    transform: str
    frequency: str


@dataclass(frozen=True)
class Table:
    frequency: str
    columns: list[Shown]
    cells: pd.DataFrame
    """As text, by period."""


def data_tables(study: Study, vintage: Vintage) -> list[Table]:
    """A table for each frequency, months first: the study's columns, and each question's past."""
    columns = _columns(study, vintage) if study.data.months else []
    groups = {each: [c for c in columns if c.frequency == each] for each in PER_YEAR}
    return [
        Table(frequency, own, _cells(own, vintage, study.data.months))
        for frequency, own in groups.items()
        if own
    ]


def last_shown(tables: list[Table], vintage: Vintage, series: str) -> tuple[str, str]:
    """The last month that the tables show of a series under any name, and that name.

    Both are empty if they show none of it.
    """
    names = dict.fromkeys(column.series for table in tables for column in table.columns)
    ends = [
        (str(vintage.series(name).dropna().index[-1].asfreq("M")), name)
        for name in names
        if vintage.is_same_series(name, series)
    ]
    return max(ends, key=lambda end: (end[0], end[1] == series), default=("", ""))


def _columns(study: Study, vintage: Vintage) -> list[Shown]:
    columns: dict[tuple[str, str, str], Shown] = {}
    for column in study.data.columns:
        own, transform = frequency_of(vintage.series(column.series)), _TRANSFORMS[column.unit]
        unit = "%" if column.unit == "percent" else _unit(transform, own)
        shown = Shown(column.name, column.label, unit, column.series, transform, own)
        columns[column.name, "", ""] = shown
    present = {(c.series.casefold(), c.transform, c.frequency) for c in columns.values()}
    for name, question in study.questions.items():
        if not question.series or question.is_data_target:
            continue
        # The months of an unfinished quarter are the freshest news about it.
        for frequency in (frequency_of(vintage.series(question.series)), question.frequency):
            key = question.series.casefold(), question.transform, frequency
            taken = {c.name for c in columns.values() if c.frequency == frequency}
            if key not in present:
                label, unit = question.label, _unit(question.transform, frequency)
                heading = f"{name}_asked" if name in taken else name
                columns.setdefault(key, Shown(heading, label, unit, question.series, *key[1:]))
    return list(columns.values())


def _unit(transform: str, frequency: str) -> str:
    each = f"{frequency}ly"
    return {
        "level": "level",
        "change": f"{each} change",
        "log-growth": f"{each} change, annualized %",
        "growth": f"{each} growth, compounded to an annual rate, %",
        "yearly": f"change over {'12 months' if frequency == 'month' else 'a year'}, %",
    }[transform]


def _cells(columns: list[Shown], vintage: Vintage, months: int) -> pd.DataFrame:
    frequency = columns[0].frequency
    levels = [
        averaged(vintage.shown(column.series, column.transform in GROWTH_RATES), frequency)
        for column in columns
    ]
    published = [series.index[series.notna()] for series in levels]
    for column, periods in zip(columns, published, strict=True):
        if periods.empty:
            raise InputError(f"Vintage {vintage.month} has no values of {column.series!r}.")
    last = pd.Period(vintage.month, "M").asfreq(PANDAS_FREQUENCY[frequency]) - 1
    last = max(last, *(periods[-1] for periods in published))
    rows = math.ceil(months * PER_YEAR[frequency] / 12)
    if frequency == "year":
        rows = max(rows, _FEWEST_YEARS)
    first = max(last - (rows - 1), min(periods[0] for periods in published))
    # A year more, for the changes in the first rows.
    span = pd.period_range(first - PER_YEAR[frequency], last)
    cells = {}
    for column, series in zip(columns, levels, strict=True):
        values = transformed(series.reindex(span), column.transform).tolist()
        cells[column.name] = _texts(values[PER_YEAR[frequency] :], column)
        if not any(cells[column.name]):
            raise InputError(
                f"{column.series!r} ends in {series.dropna().index[-1]}, so the prompt of vintage "
                f"{vintage.month} would show none of it. Raise data.months, or use a newer file."
            )
    return pd.DataFrame(cells, index=span[PER_YEAR[frequency] :], dtype=object)


def _texts(values: list[float], column: Shown) -> list[str]:
    """Two decimals, or three significant digits of a small series that they would blur."""
    known = [abs(value) for value in values if not math.isnan(value)]
    digits = 2
    if column.transform not in GROWTH_RATES and any(round(value, 2) != value for value in known):
        digits = max(2, 2 - math.floor(math.log10(max(known))))
    return ["" if math.isnan(value) else f"{value:.{digits}f}" for value in values]
