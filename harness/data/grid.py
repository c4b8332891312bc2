"""A CSV file or workbook as rows and columns of text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from harness.errors import InputError, unknown

MAX_FILE_BYTES = 50_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_CELLS = 20_000_000

ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


class Grid:
    """Cells by position. `name` is how messages refer to the file or sheet."""

    def __init__(self, name: str, rows: list[list[str]], delimiter: str | None = None) -> None:
        self.name = name
        self.delimiter = delimiter
        self.height = len(rows)
        self.width = max(map(len, rows), default=0)
        _check_cells(name, self.height * self.width)
        self._rows = rows
        self._columns = list(zip_longest(*rows, fillvalue=""))

    def row(self, index: int) -> list[str]:
        cells = [cell.strip() for cell in self._rows[index]]
        return cells + [""] * (self.width - len(cells))

    def column(self, index: int) -> list[str]:
        """The cells of a column, which may still have spaces around them."""
        return list(self._columns[index])


class _PlainGrid(Grid):
    """A rectangular CSV without quotes. Only the cells asked for are cut out of the text.

    A backtest reads a few of 128 columns from 300 files, so tokenizing them all would dominate.
    """

    def __init__(self, name: str, text: str, delimiter: str, ends: np.ndarray) -> None:
        self.name = name
        self.delimiter = delimiter
        self.height, self.width = ends.shape
        self._text = text
        self._ends = ends
        self._row_starts = np.append(0, ends[:-1, -1] + 1)

    def row(self, index: int) -> list[str]:
        line = self._text[self._row_starts[index] : self._ends[index, -1]]
        return [cell.strip() for cell in line.split(self.delimiter)]

    def column(self, index: int) -> list[str]:
        starts = self._ends[:, index - 1] + 1 if index else self._row_starts
        spans = zip(starts.tolist(), self._ends[:, index].tolist(), strict=True)
        text = self._text
        return [text[start:end] for start, end in spans]


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        check_size(str(path), path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} is over the limit of {limit / 1e6:g} MB.")


def is_workbook(content: bytes) -> bool:
    """Told by content, since publishers serve old .xls files under .xlsx names."""
    return content.startswith((ZIP_SIGNATURE, _XLS_SIGNATURE))


def grids(content: bytes, name: str, sheet: str | None = None) -> Iterator[Grid]:
    """The one grid of a CSV file, or one for each sheet of a workbook (only `sheet`, if given)."""
    if is_workbook(content):
        yield from _sheets(content, name, sheet)
    else:
        yield _delimited(content, name)


def _sheets(content: bytes, name: str, wanted: str | None) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(ZIP_SIGNATURE):
            unpacked = sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist())
            check_size(f"{name}, unpacked,", unpacked, MAX_WORKBOOK_BYTES)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [t for t in workbook.sheet_names if (wanted or t).casefold() == t.casefold()]
        if wanted and not titles:
            raise unknown(f"sheet of {name}", wanted, workbook.sheet_names)
        for title in titles:
            sheet = workbook.get_sheet_by_name(title)
            _check_cells(name, (sheet.total_height + 1) * (sheet.total_width + 1))
            rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            yield Grid(f"{name}, sheet {title!r}", rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a whole, readable workbook ({error}).") from None


def _cell_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _delimited(content: bytes, name: str) -> Grid:
    # Dates and numbers are ASCII, so a stray byte in a title or note does no harm.
    text = content.decode("utf-8-sig", errors="replace")
    sample = text[:16_000]
    if "\0" in sample:
        raise InputError(f"{name} is neither UTF-8 text nor a workbook. Save it as CSV UTF-8.")
    if re.match(r"\s*<(!|\?xml|html|head|body|table|meta|script|div)", sample, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, not a data file. Download the file itself.")
    delimiter = _delimiter(sample)
    if plain := _plain_grid(name, text, delimiter):
        return plain
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = list(reader)
    unfinished = not text.endswith(("\n", "\r")) and len(rows) > 1
    if unfinished and len(rows[-1]) < len(rows[-2]) and re.match(r"\s*\d", rows[-1][0]):
        raise InputError(f"{name} stops in the middle of row {len(rows)}: the file is cut short.")
    return Grid(name, rows, delimiter)


def _delimiter(sample: str) -> str:
    """Commas come last, since they are also decimal marks."""
    unquoted = [line for line in re.sub(r'"[^"]*"?', "0", sample).splitlines() if line.strip()]
    for mark in "\t;|":
        if 2 * sum(mark in line for line in unquoted) > len(unquoted):
            return mark
    return ","


def _plain_grid(name: str, text: str, delimiter: str) -> Grid | None:
    if '"' in text or not text.isascii() or not text.endswith("\n"):
        return None
    codes = np.frombuffer(text.encode("ascii"), np.uint8)
    ends = np.flatnonzero((codes == ord(delimiter)) | (codes == ord("\n")))
    _check_cells(name, len(ends))
    widths = np.diff(np.flatnonzero(codes[ends] == ord("\n")), prepend=-1)
    if widths[0] == 1 or len(widths) == 1 or (widths != widths[0]).any():
        return None
    return _PlainGrid(name, text, delimiter, ends.reshape(-1, widths[0]))


def _check_cells(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{name} is over the limit of {MAX_CELLS:,} cells.")
