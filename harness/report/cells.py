"""A table's values as the text that readers see, for the page and for LaTeX alike."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness._util.output import printable
from harness.report.document import Table

MISSING = "–"
_MOST_LABELS = 6
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    numeric: bool

    @property
    def longest(self) -> int:
        return max(map(len, self.cells), default=0)


def number(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """A number with a true minus sign, and no sign on a rounded zero."""
    if math.isnan(value):
        return MISSING
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z.{digits}f}".replace("-", "−").replace("inf", "∞")


def columns(table: Table, max_rows: int | None = None) -> list[Column]:
    """The columns that a table shows, with each value formatted."""
    frame = table.frame.iloc[:max_rows]
    shown = []
    for name, heading in (table.columns or {name: str(name) for name in frame.columns}).items():
        digits = table.digits if isinstance(table.digits, int) else table.digits.get(name, 2)
        values = frame[name].tolist()
        numeric = not any(isinstance(value, str | bool) for value in values)
        cells = [_cell(value, digits) for value in values]
        if str(name).split("_")[0] == "p" and digits:
            zero, least = number(0, digits), number(10.0**-digits, digits)
            cells = [f"<{least}" if cell == zero else cell for cell in cells]
        shown.append(Column(heading, cells, numeric))
    return shown


def further_labels(shown: list[Column]) -> tuple[int, str, list[str]]:
    """The columns after the first that help to name a row, which a phone shows under the first.

    It gives how many they are, their headings as one text, and each row's cells as one text.
    """
    further = shown[1 : _label_count(shown)]
    cells = [
        [f"{column.heading} {cell}" if column.numeric else cell for cell in column.cells]
        for column in further
    ]
    heading = " · ".join(column.heading for column in further)
    return (
        len(further),
        heading,
        [" · ".join(filter(None, row)) for row in zip(*cells, strict=True)],
    )


def _label_count(shown: list[Column]) -> int:
    """The fewest first columns that tell all rows apart, short of any measure or long text."""
    count = 1
    while count < min(len(shown) - 1, _MOST_LABELS):
        rows = list(zip(*(column.cells for column in shown[:count]), strict=True))
        is_measure = shown[count].numeric and any("." in cell for cell in shown[count].cells)
        if len(set(rows)) == len(rows) or is_measure or shown[count].longest > _LONGEST_LABEL:
            break
        count += 1
    return count


def _cell(value: object, digits: int) -> str:
    if value is None or value is pd.NA or value is pd.NaT:
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return number(float(value), digits)
    if isinstance(value, int | np.integer):
        # Four digits may be a year.
        return f"{value:{',' if abs(int(value)) > 9999 else ''}d}".replace("-", "−")
    return printable(str(value))
