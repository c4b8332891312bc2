"""A CSV file or workbook as rows and columns of text."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from harness._util.errors import InputError, unknown
from harness.data.numbers import MISSING
from harness.data.quotes import without_stray_quotes

MAX_FILE_BYTES = 50_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_ROWS = 200_000
MAX_CELLS = 10_000_000

ZIP_SIGNATURE = b"PK\x03\x04"
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
GZIP_SIGNATURE = b"\x1f\x8b"
NAME_THE_ENCODING = (
    "Save it as CSV UTF-8, or set `encoding`, such as cp1252 (Western Europe), cp932 (Japan) "
    "or utf-16."
)
_COLUMNS_WORTH_PANDAS = 20
_END = "end of file"
_ROWS_OF_A_GLIMPSE = 100

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


class Grid:
    """Cells by position. `name` is how messages refer to the file or sheet."""

    sheet = ""
    flaw = ""
    """Why it cannot be used. It then holds only enough to tell whether it has a table."""
    is_transposed = False

    def __init__(self, name: str, rows: list[list[str]], delimiter: str | None = None) -> None:
        self.name = name
        self.delimiter = delimiter
        self.height = len(rows)
        self.width = max(map(len, rows), default=0)
        check_shape(name, self.height, self.height * self.width)
        self._rows = rows

    def where(self, row: int) -> str:
        """A row as the user sees it, for a message."""
        return f"{self.name}, {'column' if self.is_transposed else 'row'} {row + 1}"

    def transposed(self) -> "Grid":
        """The same cells, with rows for columns."""
        return _Transposed(self)

    def row(self, index: int) -> list[str]:
        """The cells of a row, without the spaces around them."""
        cells = [cell.strip() for cell in self._rows[index]]
        return cells + [""] * (self.width - len(cells))

    def column(self, index: int) -> list[str]:
        """The cells of a column, which may still have spaces around them."""
        return [row[index] if index < len(row) else "" for row in self._rows]

    def floats(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray:
        """These cells at once. A ValueError unless each is blank or written like -1.5."""
        cells = np.array([self.column(column) for column in columns], dtype=object)
        return floats(cells.reshape(-1, self.height).T[list(rows)])


class _Transposed(Grid):
    is_transposed = True

    def __init__(self, grid: Grid) -> None:
        self.name, self.sheet, self.delimiter = grid.name, grid.sheet, grid.delimiter
        self.height, self.width, self._grid = grid.width, grid.height, grid
        self.flaw = grid.flaw

    def row(self, index: int) -> list[str]:
        return list(map(str.strip, self._grid.column(index)))

    def column(self, index: int) -> list[str]:
        return self._grid.row(index)


class _Sheet(Grid):
    """A sheet of a workbook, whose numbers are made text only when they are asked for as text."""

    def __init__(self, name: str, cells: np.ndarray) -> None:
        self.name, self.delimiter, self._cells = name, None, cells
        self.height, self.width = cells.shape

    def row(self, index: int) -> list[str]:
        return [_cell_text(cell).strip() for cell in self._cells[index]]

    def column(self, index: int) -> list[str]:
        return list(map(_cell_text, self._cells[:, index]))

    def floats(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray:
        return floats(self._cells[np.ix_(rows, columns)])


class _Lines(Grid):
    """A rectangular CSV file without quotes, whose lines are split only when they are asked for.

    A backtest reads a few of 128 columns from 300 files. `csv` takes 14 ms to split one, and
    NumPy 2 ms to pick out two columns.
    """

    def __init__(self, name: str, lines: list[str], delimiter: str) -> None:
        self.name, self.delimiter, self._lines = name, delimiter, lines
        self.height, self.width = len(lines), lines[0].count(delimiter) + 1
        check_shape(name, self.height, self.height * self.width)
        self._splits = 0

    def row(self, index: int) -> list[str]:
        return list(map(str.strip, self._lines[index].split(self.delimiter)))

    def column(self, index: int) -> list[str]:
        # Splitting anew for each of many columns would take the square of their number.
        self._splits += index
        if self._splits > 3 * self.width:
            return [row[index] for row in self._rows_split]
        return [line.split(self.delimiter, index + 1)[index] for line in self._lines]

    @cached_property
    def _rows_split(self) -> list[list[str]]:
        return [line.split(self.delimiter) for line in self._lines]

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
            na_values=["", ".", "#N/A", "NA"],
            low_memory=False,
        )[list(columns)].to_numpy()
        # To pandas, True is a number and a stray carriage return starts a row.
        if values.dtype.kind not in "fi" or len(values) != len(rows):
            raise ValueError
        return values.astype(float, copy=False)


def _float(cell: str) -> float:
    return np.nan if cell.strip().lower() in MISSING else float(cell)


def floats(cells: np.ndarray) -> np.ndarray:
    """Cells as numbers, or a ValueError. Each distinct one is read once, since editions repeat."""
    codes, distinct = pd.factorize(cells.ravel())
    values = [cell if isinstance(cell, float) else _float(_cell_text(cell)) for cell in distinct]
    return np.array(values, dtype=float)[codes].reshape(cells.shape)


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


def grids(
    content: bytes,
    name: str,
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    lenient: bool = False,
) -> Iterator[Grid]:
    """The one grid of a text file, or one for each sheet of a workbook or text file in a zip.

    With `sheet`, only the one of that name. `lenient` is for a search for one table of numbers:
    stray quotes are dropped, and a sheet that cannot be read comes with its `flaw`.
    """
    try:
        if is_archive(content):
            yield from _members(content, name, sheet, encoding, lenient)
        elif is_workbook(content):
            yield from _sheets(content, name, sheet, lenient)
        elif content.startswith(GZIP_SIGNATURE):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
            check_size(f"{name}, unpacked,", len(content), MAX_FILE_BYTES)
            yield _delimited(content, name, encoding, lenient)
        else:
            yield _delimited(content, name, encoding, lenient)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is not a whole, readable workbook or zip ({error}).") from None


def is_workbook(content: bytes) -> bool:
    """Told by content, since publishers serve old .xls files under .xlsx names."""
    return content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)) and not is_archive(content)


def is_archive(content: bytes) -> bool:
    """Whether it is a whole zip of files. A workbook is a zip too."""
    if not content.startswith(ZIP_SIGNATURE):
        return False
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).namelist()
    except zipfile.BadZipFile:
        return False
    return not has_workbook_parts(members)


def has_workbook_parts(members: list[str]) -> bool:
    """Whether a zip with these members is an Excel or OpenDocument file."""
    return "[Content_Types].xml" in members or "mimetype" in members


def text_files(members: list[str]) -> list[str]:
    """Those members of a zip that may hold a table."""
    return [name for name in members if re.search(r"(^|/)[^./][^/]*\.(csv|tsv|txt)$", name, re.I)]


def is_web_page(content: bytes) -> bool:
    """Whether it is HTML, which servers send in place of a file that they lack or refuse."""
    start = content[:1000].decode("utf-8-sig", errors="replace")
    return bool(re.match(r"\s*<(!|\?xml|html|head|body|table|meta|script|div)", start, re.I))


def check_is_text(name: str, text: str, content: bytes) -> None:
    """Refuse a binary file or a web page, given its start as text and as bytes."""
    if "\0" in text[:16_000]:
        raise InputError(f"{name} is neither UTF-8 text nor a workbook. {NAME_THE_ENCODING}")
    if is_web_page(content):
        raise InputError(f"{name} is an HTML page, not a data file. Download the file itself.")


def encoding_hint(content: bytes, encoding: str | None) -> str:
    """A sentence that names the `encoding` setting, if the file is text in another encoding."""
    try:
        if not content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE, GZIP_SIGNATURE)):
            content.decode(encoding or "utf-8")
    except UnicodeError:
        return f"The file is not {encoding or 'UTF-8'} text. {NAME_THE_ENCODING}"
    return ""


def chosen_sheets(titles: list[str], wanted: str | None, name: str) -> list[str]:
    """All of them, or the `wanted` one in any letter case."""
    found = [title for title in titles if (wanted or title).casefold() == title.casefold()]
    if wanted and not found:
        raise unknown(f"sheet of {name}", wanted, titles)
    return found


def _members(
    content: bytes, name: str, wanted: str | None, encoding: str | None, lenient: bool
) -> Iterator[Grid]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_size(f"{name}, unpacked,", sum(m.file_size for m in archive.infolist()), MAX_FILE_BYTES)
    for file in chosen_sheets(text_files(archive.namelist()), wanted, name):
        member, title = archive.read(file), f"{file} in {name}"
        try:
            grid = _delimited(member, title, encoding, lenient)
        except InputError as error:
            if not lenient:
                raise
            grid = _glimpse(member, title)
            grid.flaw = str(error)
        grid.sheet = file
        yield grid


def _glimpse(content: bytes, name: str) -> Grid:
    """The first rows of a text file that cannot be read, as far as they are plain ASCII."""
    text = re.sub(r'[\0"]', "", content[:64_000].decode("ascii", errors="ignore"))
    delimiter = _delimiter(text)
    return Grid(name, [line.split(delimiter) for line in text.splitlines()[:_ROWS_OF_A_GLIMPSE]])


def _sheets(content: bytes, name: str, wanted: str | None, lenient: bool) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    try:
        if content.startswith(ZIP_SIGNATURE):
            unpacked = sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist())
            check_size(f"{name}, unpacked,", unpacked, MAX_WORKBOOK_BYTES)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for title in chosen_sheets(workbook.sheet_names, wanted, name):
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            height, width = (index + 1 for index in sheet.end or (0, 0))
            flaw, wanted_rows = "", None
            try:
                check_shape(f"{name}, sheet {title!r}", height, height * width)
            except InputError as error:
                if not lenient:
                    raise
                flaw, wanted_rows = str(error), _ROWS_OF_A_GLIMPSE
            cells = sheet.to_python(skip_empty_area=False, nrows=wanted_rows, preserve_errors=True)
            # An error such as #REF! keeps its text, as in a CSV file, and is not taken for a gap.
            rows = [[c.value if isinstance(c, CellError) else c for c in row] for row in cells]
            grid = _Sheet(f"{name}, sheet {title!r}", np.array(rows or [[]], dtype=object))
            grid.sheet, grid.flaw = title, flaw
            yield grid
    except CalamineError as error:
        raise InputError(f"{name} is not a whole, readable workbook ({error}).") from None


def _cell_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _delimited(content: bytes, name: str, encoding: str | None, lenient: bool) -> Grid:
    # Most dates and all numbers are ASCII, so a stray byte in a title or note does no harm.
    text = content.decode(encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    check_is_text(name, text, content)
    if re.match(r"(\w+,)+\w+\\\w+\t", text):  # Commas part the labels, and tabs the values.
        text = text.replace(",", "\t")
    delimiter = _delimiter(text[:16_000])
    check_shape(name, len(lines := text.split("\n", MAX_ROWS + 1)) - 1, 0)
    rest, marks = lines.pop(), {line.count(delimiter) for line in lines}
    if len(marks) == 1 and marks != {0} and not rest and '"' not in text:
        return _Lines(name, lines, delimiter)
    check_shape(name, text.count("\r"), text.count(delimiter))
    if lenient and '"' in text:
        text = without_stray_quotes(text, delimiter)
    # Footnotes often hold bare quotes, which do no harm unless one is never closed. Then it
    # swallows the line that is added here.
    source = io.StringIO(f"{text}\n{_END}", newline="")
    *rows, end = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    if end != [_END]:
        raise InputError(
            f"{name}, row {len(rows) + 1}: a quote is out of place, or the file is cut short."
        )
    unfinished = rest[-1:] not in "\r" and len(rows) > 1 and len(rows[-1]) < len(rows[-2])
    if unfinished and re.fullmatch(r"\s*\d[\w\-/.:]*", rows[-1][0]):
        raise InputError(f"{name} stops in the middle of row {len(rows)}: the file is cut short.")
    return Grid(name, rows, delimiter)


def _delimiter(sample: str) -> str:
    """The mark on most lines that have any. Commas come last, since they are also decimal marks."""
    lines = re.sub(r'"[^"]*"?', "0", sample).splitlines()
    mark = max("\t;|", key=lambda mark: sum(mark in line for line in lines))
    commas = sum("," in line and mark not in line for line in lines)
    return mark if sum(mark in line for line in lines) > commas else ","


def check_shape(name: str, rows: int, cells: int) -> None:
    """Refuse a table that is over the limits."""
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")


def find_row(
    content: bytes, name: str, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[Grid, int]:
    """The first sheet with a header near its top, and that row. `wanted` describes one."""
    for grid in grids(content, name):
        for index in range(min(grid.height, 30)):
            if is_header(grid.row(index)):
                return grid, index
    raise InputError(f"{name} has no header row with {wanted}.")
