"""When each row of a panel was asked, and which of a person's rows came before it."""

import re

import numpy as np
import pandas as pd

from harness._util.errors import InputError
from harness.data import dates
from harness.study.microdata.columns import Column

_NEVER = np.iinfo(int).max
_FIRST_YEAR = 1900

Months = frozenset[str]


def read_dates(where: str, texts: list[str]) -> tuple[list[Months | None], np.ndarray]:
    """The months that each cell covers, such as "2021-04; 2022Q1..2022Q4", and its first day.

    A cell that is no date has None. One date can settle the order of day and month for all.
    """
    spans = [[_ends(item) for item in _items(text)] for text in texts]
    readable = [own for own in spans if all(first and last for first, last in own)]
    readings = list({end for own in readable for span in own for end in span if end})
    periods = dict(zip(readings, dates.settle(where, readings, None), strict=True))
    found: list[Months | None] = []
    days = np.full(len(texts), _NEVER)
    for at, own in enumerate(spans):
        known = [(periods[a], periods[b]) for a, b in own if a in periods and b in periods]
        if len(known) < len(own):
            found.append(None)
            continue
        months: set[int] = set()
        for first, last in known:
            end = dates.first_month(last) + dates.length(last)
            months.update(range(dates.first_month(first), end))
            days[at] = min(days[at], dates.first_day(first).toordinal())
        found.append(frozenset(f"{1970 + n // 12}-{n % 12 + 1:02d}" for n in months))
    return found, days


def _items(text: str) -> list[str]:
    return [text] if _reading(text) else list(filter(None, re.split(r"[\s;,|]+", text)))


def _ends(item: str) -> tuple[dates.Readings | None, dates.Readings | None]:
    first, _, last = item.partition("..")
    return _reading(first), _reading(last or first)


def _reading(text: str) -> dates.Readings | None:
    found = None if ".." in text else dates.readings(text)
    period = found and (found[0] or found[1])
    return found if period and (period.year or 0) > _FIRST_YEAR else None


def inferred_times(where: str, columns: list[Column], chosen: list[str]) -> np.ndarray:
    """Each row's time in a panel without `vintages`, from the column that the filter picks it by.

    That is one of dates or, failing that, the only column of numbers in `chosen`.
    """
    for column in columns:
        texts = [cell.text if cell.value is not None else "" for cell in column.cells]
        if any(texts) and all(_reading(text) for text in texts if text):
            return np.asarray(read_dates(where, texts)[1][column.codes])
    numbered = [column for column in columns if column.is_numeric and column.name in chosen]
    if len(numbered) != 1:
        raise InputError(
            f"{where}: `carry` and `previous` need to know which of a person's rows came first. "
            "Name the column with each row's date in population.vintages."
        )
    values = [_NEVER if cell.value is None else cell.value for cell in numbered[0].cells]
    return np.asarray(np.array(values, float)[numbered[0].codes])


class Histories:
    """Each person's rows in order of time. A row whose time is not known comes before none."""

    def __init__(self, people: np.ndarray, times: np.ndarray) -> None:
        self._order = np.lexsort((times, people))
        self._people, self._times = people[self._order], times[self._order]
        places = pd.DataFrame({"person": self._people, "time": self._times})
        starts = np.where(places.duplicated(), 0, np.arange(len(places)))
        self._before = np.maximum.accumulate(starts) - 1
        """The last of the sorted rows from an earlier time, which may be another person's."""

    def carried(self, column: Column) -> Column:
        """With each blank filled by the person's last earlier cell."""
        is_blank = column.where(cell.is_blank for cell in column.cells)[self._order]
        own = np.arange(len(is_blank))
        last_filled = np.maximum.accumulate(np.where(is_blank, -1, own))
        earlier = np.where(self._before < 0, -1, last_filled[self._before])
        return column.taken_from(self._of_same_person(np.where(is_blank, earlier, own)))

    def previous_rows(self) -> np.ndarray:
        """For each row, the person's latest row from an earlier time, or -1."""
        return self._of_same_person(self._before)

    def twins(self) -> np.ndarray:
        """For each row, the person's row before it from the same time, or -1."""
        before = np.arange(len(self._order)) - 1
        return self._of_same_person(np.where(before > self._before, before, -1))

    def _of_same_person(self, found: np.ndarray) -> np.ndarray:
        """From positions in the sorted rows to those in the file."""
        is_own = (found >= 0) & (self._people[found] == self._people)
        rows = np.empty(len(found), int)
        rows[self._order] = np.where(is_own, self._order[found], -1)
        return rows
