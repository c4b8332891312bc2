"""A CSV file or workbook as rows and columns of text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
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

    def row(self, index: int) -> list[str]:
        """The cells of a row, without the spaces around them."""
        cells = [cell.strip() for cell in self._rows[index]]
        return cells + [""] * (self.width - len(cells))

    def column(self, index: int) -> list[str]:
        """The cells of a column, which may still have spaces around them."""
        return [row[index] if index < len(row) else "" for row in self._rows]

    def floats(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray:
        """These cells at once. A ValueError unless each is blank or written like -1.5."""
        cells = [[text[row] or "nan" for row in rows] for text in map(self.column, columns)]
        return np.array(cells, dtype=float).reshape(len(columns), len(rows)).T


class _Lines(Grid):
    """A rectangular CSV file without quotes, whose lines are split only when they are asked for.

    A backtest reads a few of 128 columns from 300 files. `csv` takes 14 ms to split one, and
    NumPy 2 ms to pick out two columns.
    """

    def __init__(self, name: str, lines: list[str], delimiter: str) -> None:
        self.name, self.delimiter, self._lines = name, delimiter, lines
        self.height, self.width = len(lines), lines[0].count(delimiter) + 1
        _check_shape(name, self.height, self.height * self.width)

    def row(self, index: int) -> list[str]:
        return list(map(str.strip, self._lines[index].split(self.delimiter)))

    def column(self, index: int) -> list[str]:
        return [line.split(self.delimiter, index + 1)[index] for line in self._lines]

    def floats(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray:
        lines = [self._lines[row] for row in rows]
        if len(columns) < _COLUMNS_WORTH_PANDAS:
            return np.loadtxt(lines, float, None, self.delimiter, _float, usecols=columns, ndmin=2)
        values = pd.read_csv(
            io.BytesIO("\n".join(lines).encode()),
            sep=self.delimiter,
            header=None,
            usecols=list(columns),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )[list(columns)].to_numpy()
        # To pandas, True is a number and a stray carriage return starts a row.
        if values.dtype.kind not in "fi" or len(values) != len(rows):
            raise ValueError
        return values.astype(float, copy=False)


def _float(cell: str) -> float:
    return float(cell or "nan")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content. One over `limit` bytes is refused before it is read."""
    try:
        check_size(str(path), path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def check_size(name: str, size: int, limit: int) -> None:
    """Refuse a file of more than `limit` bytes."""
    if size > limit:
        raise InputError(f"{name} is over the limit of {limit / 1e6:g} MB.")


def grids(content: bytes, name: str, sheet: str | None = None) -> Iterator[Grid]:
    """The one grid of a CSV file, or one for each sheet of a workbook (only `sheet`, if given)."""
    # Told by content, since publishers serve old .xls files under .xlsx names.
    if content.startswith((ZIP_SIGNATURE, _XLS_SIGNATURE)):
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
    text = _decode(content)
    _check_shape(name, len(lines := text.split("\n", MAX_ROWS + 1)) - 1, 0)
    rest, marks = lines.pop(), {line.count(delimiter) for line in lines}
    if len(marks) == 1 and marks != {0} and not rest and '"' not in text:
        return _Lines(name, lines, delimiter)
    _check_shape(name, text.count("\r"), text.count(delimiter))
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
    if (
        rest[-1:] not in "\r"
        and len(rows) > 1
        and len(rows[-1]) < len(rows[-2])
        and re.match(r"\s*\d", rows[-1][0])
    ):
        raise InputError(f"{name} stops in the middle of row {len(rows)}: the file is cut short.")
    return Grid(name, rows, delimiter)


def _decode(content: bytes) -> str:
    # Dates and numbers are ASCII, so a stray byte in a title or note does no harm.
    return content.decode("utf-8-sig", errors="replace")


def _delimiter(sample: str) -> str:
    """The mark on most lines. Commas come last, since they are also decimal marks."""
    lines = [line for line in re.sub(r'"[^"]*"?', "0", sample).splitlines() if line.strip()]
    return next((m for m in "\t;|" if 2 * sum(m in line for line in lines) > len(lines)), ",")


def _check_shape(name: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
