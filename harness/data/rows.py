"""Plain tables with a header row: populations, documents and users' forecasts.

Only the columns that are asked for are read, so a table can be far larger than a file of series.
"""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache, partial
from itertools import count, groupby, islice
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np
import pandas as pd

from harness._util.errors import InputError, unknown
from harness.data.cell_formats import formatted_cells
from harness.data.grid import (
    GZIP_SIGNATURE,
    NAME_THE_ENCODING,
    XLS_SIGNATURE,
    ZIP_SIGNATURE,
    check_is_text,
    check_size,
    chosen_sheets,
    has_workbook_parts,
    text_files,
)

MAX_BYTES = 2_000_000_000
MAX_ROWS = 2_000_000
_MAX_WORKBOOK_CELLS = 50_000_000
_ROWS_ABOVE_HEADER = 30
# The first columns are always read, to tell a note or a blank row from a row with blanks.
_LEADING = 2

_Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Rows:
    """Some columns of a table, as categorical text. A blank cell is ""."""

    name: str
    """How messages refer to the file or sheet."""
    cells: pd.DataFrame
    """By each row's number in the file, with a column for each position that was read."""
    headings: list[str]
    """Of every column."""
    delimiter: str | None = None
    labels: dict[int, dict[str, str]] = field(default_factory=dict)
    """The value labels of a Stata or SPSS file, by position and code."""

    def position(self, name: str) -> int:
        """Of the column that a study calls `name`, in any letter case."""
        found = _positions(self.headings, name)
        if not found:
            known = map(column_name, filter(None, self.headings))
            raise InputError(f"{self.name}: {unknown('column', name, known)}")
        if len(found) > 1:
            raise InputError(f"{self.name} has two columns named {name!r}. Rename one.")
        return found[0]

    def has(self, name: str) -> bool:
        return bool(_positions(self.headings, name))

    def texts(self, name: str) -> pd.Series:
        """A column as its reader sees it, with each code that has a label as that label."""
        cells = self.cells[position := self.position(name)]
        labels = self.labels.get(position, {})
        distinct = [labels.get(text, text) for text in cells.cat.categories]
        return pd.Series(np.array(distinct, object)[cells.cat.codes], cells.index, object, name)


@lru_cache(maxsize=16_384)
def column_name(heading: str) -> str:
    """A heading as templates and results spell it: "Age group" is Age_group."""
    name = re.sub(r"\W+", "_", heading.strip())
    return name if name.isidentifier() else f"_{name}"


def spelled(heading: str, names: Iterable[str]) -> str:
    """The one of `names` that `heading` means, in any letter case, or else its own spelling."""
    names = list(names)
    found = _positions(names, heading)
    return names[found[0]] if found else column_name(heading)


def garbled(where: str) -> InputError:
    """For a cell that holds U+FFFD, which stands for bytes that could not be read as text."""
    return InputError(f"{where} has characters that cannot be read. {NAME_THE_ENCODING}")


class _Table(NamedTuple):
    """A sheet or a text file, of which only the first rows have been read."""

    title: str
    top: list[list[str]]
    read: Callable[[int, list[int]], pd.DataFrame]
    """The rows below the one at a position, in some columns."""
    delimiter: str | None = None


def read_rows(
    path: Path,
    names: Sequence[str],
    encoding: str | None = None,
    sheet: str | None = None,
    *,
    sheet_remedy: str = "Name one as `sheet`.",
) -> Rows:
    """Those of these columns that a CSV, Excel, Stata or SPSS file has.

    The header is the row that names most of them. Titles above it, blank rows and notes below the
    table are left out. Numbers stay as they are written.
    """
    try:
        check_size(str(path), path.stat().st_size, MAX_BYTES)
        if path.suffix.lower() in (".dta", ".sav", ".zsav"):
            return _statistical(path, names, encoding)
        table, header = _choose(path, list(_tables(path, encoding, sheet)), names, sheet_remedy)
        headings = table.top[header]
        width = max(at for at, heading in enumerate(headings) if heading) + 1
        beyond = [width] if table.delimiter else []
        cells = table.read(header, [*_wanted(headings[:width], names), *beyond])
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is not a whole, readable workbook or zip ({error}).") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (csv.Error, pd.errors.ParserError, UnicodeError) as error:
        raise InputError(
            f"{path}: a quote is out of place, or the file is cut short ({error})."
        ) from None
    name = f"{path}, sheet {table.title!r}" if table.title else str(path)
    cells = _without_notes(name, _stripped(cells).set_axis(cells.index + header + 2))
    if beyond and (spilled := cells[width] != "").any():
        raise InputError(
            f"{name}, row {spilled.idxmax()} has more values than the header has names. "
            f"Text with {table.delimiter!r} in it needs quotes."
        )
    return Rows(name, cells.drop(columns=beyond), headings[:width], table.delimiter)


def _positions(headings: Sequence[str], name: str) -> list[int]:
    names = {at: column_name(heading) for at, heading in enumerate(headings) if heading}
    wanted = column_name(name)
    exact = [at for at, each in names.items() if each == wanted]
    return exact or [at for at, each in names.items() if each.casefold() == wanted.casefold()]


def _wanted(headings: Sequence[str], names: Sequence[str]) -> list[int]:
    named = (at for name in names for at in _positions(headings, name))
    return sorted({*range(min(_LEADING, len(headings))), *named})


def _choose(
    path: Path, tables: list[_Table], names: Sequence[str], sheet_remedy: str
) -> tuple[_Table, int]:
    """The table, and the position of its header."""
    wanted = {column_name(name).casefold() for name in names}

    def fit(row: list[str]) -> tuple[int, int]:
        filled = [cell for cell in row if cell]
        matches = wanted.intersection(column_name(cell).casefold() for cell in filled)
        return len(matches), len(filled)

    # A text file comes once for each delimiter, under one title. Of equal rows, the first wins.
    best: dict[str, tuple[tuple[int, int], _Table, int]] = {}
    for table in (table for table in tables if any(map(any, table.top))):
        fits = list(map(fit, table.top))
        top = max(fits)
        header = next(at for at, own in enumerate(fits) if own == top or own[0] == top[0] > 0)
        if table.title not in best or fits[header] > best[table.title][0]:
            best[table.title] = fits[header], table, header
    if not best:
        raise InputError(f"{path} needs a header row, and at least one row under it.")
    (most, _), table, header = max(best.values(), key=lambda found: found[0])
    if 2 * most < len(wanted) and _count_tables(table.top) > 1:
        raise InputError(
            f"{path} holds several tables, and none has the columns {', '.join(names)}. Save one "
            "table, with those headings, as a file of its own."
        )
    if most and len(rivals := [title for title, own in best.items() if own[0][0] == most]) > 1:
        raise InputError(
            f"{path} has such a table on several sheets ({', '.join(rivals)}). {sheet_remedy}"
        )
    return table, header


def _count_tables(rows: list[list[str]]) -> int:
    blocks = (list(block) for is_filled, block in groupby(rows, any) if is_filled)
    return sum(sum(sum(map(bool, row)) > 1 for row in block) > 1 for block in blocks)


def _stripped(cells: pd.DataFrame) -> pd.DataFrame:
    found = {}
    for position, column in cells.items():
        written, texts = pd.factorize(column.to_numpy())
        # The last is for a cell that a short row lacks, whose code is -1.
        codes, distinct = pd.factorize(np.array([*map(str.strip, texts), ""], object))
        categories = pd.Index(distinct, dtype=object)
        found[position] = pd.Categorical.from_codes(codes[written], categories)
    return pd.DataFrame(found, cells.index)


def _without_notes(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Notes are lone cells at the end, set off by a blank row."""
    if len(cells) > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows.")
    counts = pd.Series(
        sum((column != "").to_numpy(int) for _, column in cells.items()), cells.index
    )
    if (counts > 1).any() and counts.get((last := counts.index[counts > 1][-1]) + 1) == 0:
        counts = counts.where(counts.index <= last, 0)
    if not counts.any():
        raise InputError(f"{name} needs a header row, and at least one row under it.")
    return cells if counts.all() else cells[counts > 0]


def _tables(path: Path, encoding: str | None, sheet: str | None) -> Iterator[_Table]:
    with path.open("rb") as file:
        start = file.read(4)
    if start == ZIP_SIGNATURE:
        archive = zipfile.ZipFile(path)
        check_size(f"{path}, unpacked,", sum(m.file_size for m in archive.infolist()), MAX_BYTES)
        if not has_workbook_parts(members := archive.namelist()):
            for title in chosen_sheets(text_files(members), sheet, str(path)):
                yield from _delimited(path, title, partial(archive.open, title), encoding)
            return
    if start in (ZIP_SIGNATURE, XLS_SIGNATURE):
        yield from _sheets(path, sheet)
    elif start.startswith(GZIP_SIGNATURE):
        yield from _delimited(path, "", cast(_Opener, partial(gzip.open, path)), encoding)
    else:
        yield from _delimited(path, "", lambda: path.open("rb"), encoding)


class _Body(io.TextIOBase):
    """A text file's remaining lines, under a header of our own. It notes how the file ends."""

    def __init__(self, path: Path, header: str, file: IO[str]) -> None:
        self._path, self._header, self._file, self._size = path, header, file, 0
        self.end, self.lines = "", 0

    def read(self, size: int | None = -1, /) -> str:
        text = self._file.read(size or -1)
        self._size += len(text)
        self.lines += text.count("\n")
        check_size(f"{self._path}, unpacked,", self._size, MAX_BYTES)
        self.end = self.end[-100_000:] + text if text else self.end
        text, self._header = self._header + text, ""
        return text


def _delimited(
    path: Path, title: str, open_bytes: _Opener, encoding: str | None
) -> Iterator[_Table]:
    """The file as each delimiter would read it."""

    def open_text() -> IO[str]:
        return io.TextIOWrapper(open_bytes(), encoding or "utf-8", "replace", newline="")

    def records(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
        unmarked = (line.removeprefix("\ufeff") for line in lines)
        return csv.reader(unmarked, delimiter=delimiter, skipinitialspace=True)

    def read(delimiter: str, header: int, columns: list[int]) -> pd.DataFrame:
        with open_text() as file:
            next(islice(records(iter(file.readline, ""), delimiter), header, None))
            body = _Body(path, delimiter.join(map(str, range(columns[-1] + 1))) + "\n", file)
            cells = pd.read_csv(
                cast(IO[str], body), sep=delimiter, usecols=columns, index_col=False,
                dtype=object, na_filter=False, skip_blank_lines=False, skipinitialspace=True,
                nrows=MAX_ROWS + 1,
            )  # fmt: skip
        if body.lines > len(cells):
            with open_text() as file:
                _check_quotes(path, file, delimiter)
        last = [next(records([line], delimiter), []) for line in body.end.splitlines()[-2:]]
        is_short = len(last) == 2 and len(last[1]) < len(last[0]) <= columns[-1]
        if is_short and body.end[-1] not in "\r\n" and re.fullmatch(r"\d[\w\-/.:]*", last[1][0]):
            row = header + 1 + len(cells)
            raise InputError(f"{path} stops in the middle of row {row}: the file is cut short.")
        return cells.set_axis(columns, axis=1)

    with open_text() as file:
        start = file.read(1_000_000)
    check_is_text(str(path), start, start[:1000].encode())
    for delimiter in ",;\t|":
        rows = islice(records(io.StringIO(start, newline=""), delimiter), _ROWS_ABOVE_HEADER + 1)
        top = [[cell.strip() for cell in row] for row in rows]
        yield _Table(title, top, partial(read, delimiter), delimiter)


def _check_quotes(path: Path, lines: Iterable[str], delimiter: str) -> None:
    """A cell that runs over several lines must end where its quote does, or it swallows rows."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for row in count(1):
        start = reader.line_num
        try:
            if next(reader, None) is None:
                return
        except csv.Error:
            if reader.line_num > start + 1:
                raise InputError(
                    f"{path}, row {row}: a quote is out of place, and takes in the rows after it."
                ) from None


def _sheets(path: Path, wanted: str | None) -> Iterator[_Table]:
    from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

    def read(sheet: CalamineSheet, header: int, columns: list[int]) -> pd.DataFrame:
        rows = islice(sheet.iter_rows(preserve_errors=True), header + 1, None)
        # An error such as #REF! keeps its text, as in a CSV file, and is not taken for a blank.
        picked = ((row[at] for at in columns) for row in cast(Iterable[list[object]], rows))
        cells = [[c.value if isinstance(c, CellError) else _text(c) for c in row] for row in picked]
        table = pd.DataFrame(cells, columns=columns, dtype=object)
        for row, column, text in formatted_cells(path, sheet.name):
            row, column = row - header - 1, column - (sheet.start or (0, 0))[1]
            if row >= 0 and column in columns:
                table.at[row, column] = text
        return table

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for title in chosen_sheets(workbook.sheet_names, wanted, str(path)):
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            if sheet.height * sheet.width > _MAX_WORKBOOK_CELLS:
                raise InputError(f"{path} is over the limit of {_MAX_WORKBOOK_CELLS:,} cells.")
            rows = islice(sheet.iter_rows() if sheet.height else (), _ROWS_ABOVE_HEADER + 1)
            yield _Table(title, [list(map(_text, row)) for row in rows], partial(read, sheet))
    except CalamineError as error:
        raise InputError(f"{path} is not a whole, readable workbook ({error}).") from None


def _statistical(path: Path, names: Sequence[str], encoding: str | None) -> Rows:
    """The codes that the file declares missing are blank."""
    import pyreadstat

    kind = "Stata" if path.suffix.lower() == ".dta" else "SPSS"
    read = pyreadstat.read_dta if kind == "Stata" else pyreadstat.read_sav
    try:
        _, about = read(str(path), metadataonly=True, encoding=encoding)
        headings = about.column_names
        columns = {at: headings[at] for at in _wanted(headings, names)}
        table, _ = read(
            str(path), usecols=list(columns.values()), encoding=encoding, row_limit=MAX_ROWS + 1
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path} is not a readable {kind} file ({str(error)[:120]}).") from None
    cells, labels = {}, {}
    for at, heading in columns.items():
        values = table[heading]
        if about.readstat_variable_types[heading] == "float":
            values = values.astype("float32")  # So that a 4-byte 0.1 stays 0.1.
        codes, distinct = pd.factorize(values)
        texts = _periods(distinct, about.original_variable_types[heading] or "")
        cells[at] = np.array([*texts, ""], object)[codes]
        own = about.variable_value_labels.get(heading, {})
        labels[at] = {_text(code): label.strip() for code, label in own.items() if label.strip()}
    rows = _stripped(pd.DataFrame(cells, range(1, len(table) + 1), dtype=object))
    return Rows(str(path), _without_notes(str(path), rows), headings, None, labels)


def _periods(values: "pd.Index[float]", style: str) -> Iterable[str]:
    """As text. Stata counts its weeks, months, quarters and halves from 1960."""
    if not (found := re.match(r"%-?t([wmqhy])", style)):
        return map(_text, values.array)
    if found[1] == "y":
        return (f"{int(year)}-01-01" for year in values)
    per_year = {"w": 52, "m": 12, "q": 4, "h": 2}[found[1]]
    parts = (divmod(int(count), per_year) for count in values)
    if found[1] == "w":
        return (str(date(1960 + year, 1, 1) + timedelta(weeks=week)) for year, week in parts)
    return (str(date(1960 + year, 1 + part * 12 // per_year, 1)) for year, part in parts)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
