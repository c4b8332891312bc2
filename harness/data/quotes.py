"""Quotes that were opened in a note and never closed, and would swallow the rows after it."""

import csv
import io

from harness.data.numbers import is_number


def without_stray_quotes(text: str, delimiter: str) -> str:
    """The text of a table of numbers, without the quotes that its writer left open.

    A cell that truly runs over several lines stays, as does a quote in an unfinished last line.
    """
    lines = io.StringIO(text, newline="").readlines()
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    closing = None
    for at, next_odd in zip(odd, [*odd[1:], None], strict=False):
        if at == closing or not lines[at].endswith(("\n", "\r")):
            continue
        if not _cells(lines[at], delimiter)[-1].endswith(("\n", "\r")):  # As in 12" pipe.
            continue
        # A line that closes a cell is no row of the table, nor is any before it.
        if next_odd is None or _is_row(lines, at + 1, delimiter):
            lines[at] = _mended(lines[at])
        else:
            closing = next_odd
    return "".join(lines)


def _is_row(lines: list[str], at: int, delimiter: str) -> bool:
    """Whether a line has its numbers where one of the two lines before it has."""
    *before, own = (
        [is_number(cell) for cell in _cells(_mended(line), delimiter)]
        for line in lines[max(at - 2, 0) : at + 1]
    )
    return len(own) > 1 and any(own) and own in before


def _mended(line: str) -> str:
    return "".join(line.rsplit('"', 1)) if line.count('"') % 2 else line


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
