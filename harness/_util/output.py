"""Tables and messages leave the program here, so that text in them stays text."""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from harness._util.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_ROWS_AT_A_TIME = 10_000


def printable(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def tell(message: str) -> None:
    """A progress line or notice, on stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def csv_text(table: "pd.DataFrame", header: bool = True) -> str:
    """CSV in which a spreadsheet takes no text cell for a formula."""
    import numpy as np

    safe = table.rename(columns=_inert)
    for position, (_, column) in enumerate(table.items()):
        if column.dtype == "float64":
            # As `float_format` below would, in a third of its time.
            cells = [f"{value:.12g}" if value == value else "" for value in column.tolist()]
            safe.isetitem(position, np.array(cells, dtype=object))
        elif column.dtype.kind not in "biufm" and any(_inert(v) is not v for v in column.unique()):
            safe.isetitem(position, column.astype(object).map(_inert).to_numpy())
    return safe.to_csv(index=False, header=header, lineterminator="\n", float_format="%.12g")


def write_csv(path: Path, table: "pd.DataFrame | Iterable[pd.DataFrame]") -> None:
    """A table that is too large to hold can come in parts."""
    import pandas as pd

    tables = [table] if isinstance(table, pd.DataFrame) else table
    parts = chain.from_iterable(map(in_parts, tables))
    write_atomically(path, (csv_text(part, header=i == 0) for i, part in enumerate(parts)))


def in_parts(table: "pd.DataFrame", rows: int = _ROWS_AT_A_TIME) -> Iterator["pd.DataFrame"]:
    """A table's rows, some at a time. An empty table is one part."""
    return (table.iloc[start : start + rows] for start in range(0, len(table) or 1, rows))


def table_text(table: "pd.DataFrame", digits: int = 2) -> str:
    """An aligned table for the terminal. Missing values show as a dash."""
    import pandas as pd

    with pd.option_context("display.unicode.east_asian_width", True):
        shown = table.to_string(index=False, na_rep="-", float_format=f"{{:.{digits}f}}".format)
    return printable(shown)


def wrapped(text: str) -> str:
    """A paragraph in lines that fit a terminal."""
    return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
