"""A user's file of forecasts, such as a nowcast or a central bank's projections."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from analysis.transforms import PANDAS_FREQUENCY, PER_YEAR
from harness._util.errors import InputError
from harness._util.output import tell
from harness._util.periods import WrittenPeriod
from harness.data import dates
from harness.data.numbers import evident_decimal, number
from harness.data.rows import read_rows

COLUMNS = ["question", "vintage", "period", "value"]


def read_forecasts(path: Path, frequencies: Mapping[str, str]) -> pd.DataFrame:
    """The file's `question, vintage, period, value`, for the questions in `frequencies`.

    A vintage is a month or a quarter, and a date stands for its month. Of several dates in a month,
    the last counts. A period has its question's frequency, and may be written as a date in it. A
    row with a blank value is left out.
    """
    remedy = "Save the one that you mean as a file of its own."
    read = read_rows(path, COLUMNS, sheet_remedy=remedy)
    if wrong := [name for name in COLUMNS if not read.has(name)]:
        raise InputError(
            f"{path} needs one column named {wrong[0]}. It needs {', '.join(COLUMNS)}."
        )
    rows = pd.DataFrame({name: read.texts(name) for name in COLUMNS})
    rows = rows[(rows[COLUMNS[1:]] != "").any(axis=1)]  # A note has only its first cell.
    if len(blank := rows.index[rows["question"] == ""]):
        raise InputError(f"{path}, row {blank[0]} names no question. Fill it in on every row.")
    spelled = {name.casefold(): name for name in frequencies} | {name: name for name in frequencies}
    questions = rows["question"].map(lambda name: spelled.get(name) or spelled.get(name.casefold()))
    if len(others := rows.loc[questions.isna(), "question"]):
        problem = (
            f"{path} forecasts {', '.join(repr(name[:40]) for name in others.unique()[:6])}, but "
            f"the run's questions are {', '.join(map(repr, frequencies))}."
        )
        if len(others) == len(rows):
            raise InputError(problem)
        tell(f"{problem} That leaves out {len(others):,} of its {len(rows):,} rows.")
    rows = rows.assign(question=questions).dropna(subset="question")
    rows = rows.assign(value=_values(path, rows["value"])).dropna(subset="value")
    made = _written(path, rows["vintage"])
    table = rows[["question", "value"]].assign(
        vintage=_periods(path, rows["vintage"], made, map(_own_frequency, made)),
        period=_periods(
            path, rows["period"], _written(path, rows["period"]), rows["question"].map(frequencies)
        ),
        day=[period.day or math.nan for period in made],
    )
    last = table.groupby(COLUMNS[:3])["day"].transform("max")
    table = table.loc[~(table["day"] < last), COLUMNS].drop_duplicates()
    if len(twice := table[table.duplicated(COLUMNS[:3])]):
        question, vintage, period, _ = twice.iloc[0]
        raise InputError(
            f"{path}, row {twice.index[0]}: a second forecast of {question} for {period} from "
            f"vintage {vintage}. Keep one row for each question, vintage and period."
        )
    return table.reset_index(drop=True)


def _values(path: Path, cells: pd.Series) -> pd.Series:
    decimal = evident_decimal(cells) or "."
    values = [number(cell, decimal) for cell in cells]
    if None in values:
        row = cells.index[values.index(None)]
        raise InputError(f"{path}, row {row}: the value {cells[row][:40]!r} is not a number.")
    return pd.Series(values, cells.index, float)


def _written(path: Path, cells: pd.Series) -> list[WrittenPeriod]:
    readings = []
    for row, cell in cells.items():
        if not (found := dates.readings(cell) or dates.serial_readings(cell)):
            raise InputError(f"{path}, row {row}: the {cells.name} {cell[:40]!r} is not a date.")
        readings.append(found)
    return dates.settle(str(path), readings, None)


def _periods(
    path: Path, cells: pd.Series, written: list[WrittenPeriod], frequencies: Iterable[str]
) -> list[str]:
    """Each cell as a period of its frequency."""
    periods = []
    for row, period, frequency in zip(cells.index, written, frequencies, strict=True):
        months = 12 // PER_YEAR[frequency]
        # A quarter is no forecast of a month, nor the other way round. A date can stand for any.
        if dates.length(period) != months and not period.day:
            raise InputError(
                f"{path}, row {row}: the {cells.name} {cells[row]!r} is not a {frequency}."
            )
        ordinal = dates.first_month(period) // months
        periods.append(str(pd.Period(ordinal=ordinal, freq=PANDAS_FREQUENCY[frequency])))
    return periods


def _own_frequency(period: WrittenPeriod) -> str:
    return "quarter" if period.quarter else "month"
