"""The values that a file marks as projections. They are neither data nor outcomes."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd

from harness.data import dates
from harness.data.table import Table, or_before

LAST_ACTUAL_HEADER = re.compile(r"estimates.start.after|(last|latest).?actual", re.IGNORECASE)

_WORD = r"(forecasts?|projections?|projected|proj\.?|pr[eé]visions?|prognose)"
_LABEL = re.compile(rf"(f: )?{_WORD}( value)?", re.IGNORECASE)
# SDMX and Eurostat give a forecast the status F. Under another heading, F may mean final.
_STATUS_HEADER = re.compile(r"obs(ervation)?.?(status|flag)", re.IGNORECASE)
_STATUS = re.compile(r"F|[bdep]*f[bdep]*")
_FLAGGED = re.compile(rf"[(\[](f|{_WORD})[)\]]$|\d [bdep]*f[bdep]*$", re.IGNORECASE)


class Marks:
    """What a table says of where its projections begin. `values` are its columns of numbers."""

    def __init__(self, table: Table, values: Collection[int]) -> None:
        self._table = table
        self._others = sorted(set(range(len(table.header))) - set(values))

    def after_last_actual(self, cells: pd.DataFrame) -> np.ndarray:
        """Which cells lie after the period that the file names, as the IMF's outlook does."""
        table, ends = self._table, np.full(len(cells), np.inf)
        for column in self._others:
            if LAST_ACTUAL_HEADER.search(table.header[column]):
                text = table.text(column)
                ends = np.minimum(ends, [_end(text[row]) for row in cells["row"]])
        for row in self._last_actual_rows:
            ends = np.minimum(ends, [_end(row[column]) for column in cells["column"]])
        return np.asarray(cells["month"] + cells["length"] > ends)

    def flagged(self, cells: pd.DataFrame) -> np.ndarray:
        """The marked cells at the end of each edition.

        A mark with plain values after it is a footnote. A series that is marked throughout is one
        of forecasts, such as a survey's, and was chosen as that.
        """
        rows = cells["row"].to_numpy()
        marked = self._marked_rows[rows]
        for column, at in cells.groupby("column").indices.items():
            text = self._table.text(int(str(column)))
            own = list(map(text.__getitem__, rows[at].tolist()))
            if "f" in "".join(own).lower():
                marked[at] |= [bool(_FLAGGED.search(cell.strip())) for cell in own]
        if marked.all() or not marked.any():
            return np.zeros(len(cells), dtype=bool)
        last_plain = cells["month"].mask(marked).groupby(cells["edition"]).transform("max")
        return np.asarray(marked & ~(cells["month"] <= last_plain))

    @cached_property
    def _last_actual_rows(self) -> list[list[str]]:
        key = self._table.period_columns[0]
        return [row for row in self._table.undated() if LAST_ACTUAL_HEADER.search(row[key])]

    @cached_property
    def _marked_rows(self) -> np.ndarray:
        table = self._table
        marked = np.zeros(len(table.periods), dtype=bool)
        for column in self._others:
            cells = table.text(column)
            patterns = [_LABEL]
            if _STATUS_HEADER.search(table.header[column]):
                patterns.append(_STATUS)
            found = {cell for cell in set(cells) for p in patterns if p.fullmatch(cell.strip())}
            if column in table.period_columns:
                found = {cell for cell in set(cells) if _FLAGGED.search(cell.strip())}
            elif table.is_across and table.months[0] < table.months[-1]:
                # A heading that spans several periods is written only above the first.
                cells = list(accumulate(cells, or_before))
            if found:
                marked |= [cell in found for cell in cells]
        return marked


def month_after(text: str) -> int | None:
    """The month that follows the period named, counted as pandas does, if `text` names one."""
    period = dates.period_in(text)
    return dates.first_month(period) + dates.length(period) if period and period.year else None


def _end(cell: str) -> float:
    # The IMF writes a fiscal year as FY2023/24, and files it under its first year.
    text = re.sub(r"^FY ?(\d{4}).*", r"\1", cell.strip())
    # A spreadsheet may give a year the format of the numbers beside it, as in 2,022.0.
    month = month_after(re.sub(r"^([12])\W?(\d{3})([.,]0+)?$", r"\1\2", text))
    return np.inf if month is None else month
