"""A CSV file or workbook as rows and columns of text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from harness._util.errors import InputError, unknown

MAX_FILE_BYTES = 50_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_ROWS = 200_000
MAX_CELLS = 10_000_000

ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Scanning in blocks keeps the temporary arrays in the processor's cache.
_BLOCK = 65_536
_COLUMNS_WORTH_PANDAS = 20

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


class Grid:
    """Cells by position. `name` is how messages refer to the file or sheet."""

    def __init__(self, name: str, rows: list[list[str]], delimiter: str | None = None) -> None:
        self.name = name
        self.delimiter = delimiter
        self.height = len(rows)
        self.width = max(map(len, rows), default=0)
        _check_shape(name, self.height, self.height * self.width)
        self._rows = rows
        self._columns = list(zip_longest(*rows, fillvalue=""))

    def row(self, index: int) -> list[str]:
        cells = [cell.strip() for cell in self._rows[index]]
        return cells + [""] * (self.width - len(cells))

    def column(self, index: int) -> list[str]:
        """The cells of a column, which may still have spaces around them."""
        return list(self._columns[index])

    def plain_numbers(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray | None:
        """These cells at once, if each is blank or written like -1.5. Otherwise None."""
        try:
            cells = [
                [text[row].strip() or "nan" for row in rows] for text in map(self.column, columns)
            ]
            return np.array(cells, dtype=float).reshape(len(columns), len(rows)).T
        except ValueError:
            return None


class _PlainGrid(Grid):
    """A rectangular CSV without quotes. Only the cells asked for are cut out of the bytes.

    A backtest reads a few of 128 columns from 300 files, so tokenizing them all would dominate.
    """

    def __init__(self, name: str, codes: np.ndarray, delimiter: str, ends: np.ndarray) -> None:
        self.name = name
        self.delimiter = delimiter
        self.height, self.width = ends.shape
        self._codes = codes
        self._ends = ends
        self._row_starts = np.r_[0, ends[:-1, -1] + 1]

    def row(self, index: int) -> list[str]:
        line = _decode(self._codes[self._row_starts[index] : self._ends[index, -1]].tobytes())
        return list(map(str.strip, line.split(self.delimiter)))

    def column(self, index: int) -> list[str]:
        starts = self._ends[:, index - 1] + 1 if index else self._row_starts
        sizes = self._ends[:, index] + 1 - starts
        totals = np.cumsum(sizes)
        picked = self._codes[np.arange(totals[-1]) + np.repeat(starts + sizes - totals, sizes)]
        text = _decode(picked.tobytes())
        return text[:-1].split(text[-1])  # Each cell ends in the same mark.

    def plain_numbers(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray | None:
        if len(columns) < _COLUMNS_WORTH_PANDAS:
            return super().plain_numbers(rows, columns)
        first, last = rows[0], rows[-1]
        lines = self._codes[self._row_starts[first] : self._ends[last, -1] + 1]
        try:
            values = pd.read_csv(
                io.BytesIO(lines.data),
                sep=self.delimiter,
                header=None,
                usecols=list(columns),
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )[list(columns)].to_numpy()
        except ValueError:
            return None
        # To pandas, a stray carriage return starts a row.
        if values.dtype.kind not in "fi" or len(values) != last - first + 1:
            return None
        return values[np.subtract(rows, first)].astype(float, copy=False)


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
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    try:
        if content.startswith(ZIP_SIGNATURE):
            unpacked = sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist())
            check_size(f"{name}, unpacked,", unpacked, MAX_WORKBOOK_BYTES)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [t for t in workbook.sheet_names if (wanted or t).casefold() == t.casefold()]
        if wanted and not titles:
            raise unknown(f"sheet of {name}", wanted, workbook.sheet_names)
        for title in titles:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            height, width = (index + 1 for index in sheet.end or (0, 0))
            _check_shape(name, height, height * width)
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            # An error such as #REF! keeps its text, as in a CSV file, and is not taken for a gap.
            rows = [
                [cell.value if isinstance(cell, CellError) else _cell_text(cell) for cell in row]
                for row in cells
            ]
            yield Grid(f"{name}, sheet {title!r}", rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a whole, readable workbook ({error}).") from None


def _cell_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _delimited(content: bytes, name: str) -> Grid:
    sample = _decode(content[:16_000])
    if "\0" in sample:
        raise InputError(f"{name} is neither UTF-8 text nor a workbook. Save it as CSV UTF-8.")
    if re.match(r"\s*<(!|\?xml|html|head|body|table|meta|script|div)", sample, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, not a data file. Download the file itself.")
    delimiter = _delimiter(sample)
    if plain := _plain_grid(name, content, delimiter):
        return plain
    text = _decode(content)
    _check_shape(name, max(map(text.count, "\r\n")), text.count(delimiter))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        rows = list(reader)
    except csv.Error as error:
        raise InputError(
            f"{name}, line {reader.line_num}: a quote is out of place, or the file is cut short "
            f"({error})."
        ) from None
    unfinished = not text.endswith(("\n", "\r")) and len(rows) > 1
    if unfinished and len(rows[-1]) < len(rows[-2]) and re.match(r"\s*\d", rows[-1][0]):
        raise InputError(f"{name} stops in the middle of row {len(rows)}: the file is cut short.")
    return Grid(name, rows, delimiter)


def _decode(content: bytes) -> str:
    # Dates and numbers are ASCII, so a stray byte in a title or note does no harm.
    return content.decode("utf-8-sig", errors="replace")


def _delimiter(sample: str) -> str:
    """The mark on most lines. Commas come last, since they are also decimal marks."""
    lines = [line for line in re.sub(r'"[^"]*"?', "0", sample).splitlines() if line.strip()]
    return next((m for m in "\t;|" if 2 * sum(m in line for line in lines) > len(lines)), ",")


def _plain_grid(name: str, content: bytes, delimiter: str) -> Grid | None:
    if b'"' in content or not content.endswith(b"\n"):
        return None
    codes = np.frombuffer(content, np.uint8)
    ends, line_ends, height, cells = [], [], 0, 0
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK]
        breaks = block == ord("\n")
        line_ends.append(breaks.nonzero()[0] + start)
        ends.append(((block == ord(delimiter)) | breaks).nonzero()[0].astype(np.int32) + start)
        height, cells = height + len(line_ends[-1]), cells + len(ends[-1])
        _check_shape(name, height, cells)
    rows = np.concatenate(line_ends)
    if len(rows) in (1, cells) or cells % len(rows):
        return None
    table = np.concatenate(ends).reshape(len(rows), -1)
    return _PlainGrid(name, codes, delimiter, table) if (table[:, -1] == rows).all() else None


def _check_shape(name: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
