"""Numbers as publishers and spreadsheets spell them."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from harness._util.errors import InputError

MISSING = frozenset(
    [
        *("", ".", "..", "...", "....", "…", "-", "--", "---", "–", "—", "―", "－", ":", "/"),
        *("*", "**", "***", "x", "f", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"),
        *("nd", "n.d.", "n/d", "n/e", "nc", "n.c.", "s.o.", "(na)", "(x)", "[x]", "[z]", "[c]"),
    ]
)
# Marks for provisional, revised or estimated values, and for footnotes. No flag is a multiplier.
_FLAG = re.compile(
    r"^[pre] (?=-?\d)|(?<=[\d:.]) ?([pre]|\(\w{1,3}\)|\[[\w ]{1,9}\]|[*†¹²³]+)$"
    r"|(?<=[\d:]) [abcdefinprsuvz]{1,3}(?<!bn)$"
)

_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = str.maketrans("−\u00a0\u202f０１２３４５６７８９．，", "-  0123456789.,", "%$€£")


@lru_cache(maxsize=16_384)
def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value with this decimal mark: NaN if it is missing, None if it is no number."""
    text = cell.lower().translate(_PLAIN).strip()
    text = _FLAG.sub("", text)
    if (
        text not in MISSING and text.startswith("(") and text.endswith(")")
    ):  # An accountant's minus.
        text = f"-{text[1:-1]}"
    if text in MISSING:
        return math.nan
    if not _SPELLINGS[decimal].fullmatch(text):
        return None
    value = float(re.sub(rf"[^\de+\-{decimal}]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def is_number(cell: str) -> bool:
    """Whether the cell holds a number, with either decimal mark."""
    values = number(cell, "."), number(cell, ",")
    return any(value is not None and not math.isnan(value) for value in values)


def is_missing(cell: str) -> bool:
    """Whether the cell is blank or holds a publisher's mark for a missing value."""
    return not cell or ((value := number(cell)) is not None and math.isnan(value))


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way, such as 0,5."""
    for cell in cells:
        point, comma = number(cell, "."), number(cell, ",")
        if (point is None) != (comma is None):
            return "," if point is None else "."
    return None


def column_numbers(cells: list[str], where: str) -> list[float]:
    """The values of cells from a publisher's workbook, where the decimal mark is a point."""
    values = {cell: number(cell) for cell in cells}
    if wrong := [cell for cell, value in values.items() if value is None]:
        raise InputError(f"{where}: {wrong[0].strip()[:40]!r} is not a number.")
    return [value for value in map(values.get, cells) if value is not None]
