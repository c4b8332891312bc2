"""Tables and messages leave the program here, so that text in them stays text."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from harness._util.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def printable(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def tell(message: str) -> None:
    """A progress line or notice, on stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def csv_text(table: "pd.DataFrame") -> str:
    """CSV in which a spreadsheet takes no text cell for a formula."""
    safe = table.rename(columns=_inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]).columns:
        if any(_inert(value) is not value for value in safe[name].unique()):
            safe[name] = safe[name].astype(object).map(_inert)
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.12g")


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    write_atomically(path, csv_text(table))


def table_text(table: "pd.DataFrame", digits: int = 2) -> str:
    """An aligned table for the terminal. Missing values show as a dash."""
    import pandas as pd

    with pd.option_context("display.unicode.east_asian_width", True):
        shown = table.to_string(index=False, na_rep="-", float_format=f"{{:.{digits}f}}".format)
    return printable(shown)


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
