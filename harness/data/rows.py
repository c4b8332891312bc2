"""Plain tables with a header row: populations, documents and users' forecasts."""

import io
import struct
from collections import Counter
from pathlib import Path

import pandas as pd

from harness._util.errors import InputError
from harness.data.grid import Grid, check_shape, encoding_hint, grids, read_bytes

_ROWS_ABOVE_HEADER = 30


def read_rows(path: Path, encoding: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    """A CSV, Excel or Stata file as text, indexed by each row's number in the file.

    A blank cell is "". Titles above the header, blank rows and notes below are left out. Stata's
    codes become their value labels. Numbers stay as they are written, so read them with
    `harness.data.numbers.number`, after `evident_decimal` has found the decimal mark.
    """
    content, name = read_bytes(path), str(path)
    if path.suffix.lower() == ".dta":
        return _stata(content, name)
    # These cells go into prompts, so a garbled character is not passed over.
    if hint := encoding_hint(content, encoding):
        raise InputError(f"{name} cannot be read. {hint}")
    found = [(grid, _filled_rows(grid)) for grid in grids(content, name, sheet, encoding)]
    found = [(grid, rows) for grid, rows in found if len(rows) > 1]
    found = [(grid, rows) for grid, rows in found if grid.width > 1] or found
    if not found:
        raise InputError(f"{name} needs a header row, and at least one row under it.")
    if len(found) > 1:
        titles = ", ".join(grid.sheet for grid, _ in found)
        raise InputError(f"{name} has tables on several sheets ({titles}). Name one as `sheet`.")
    return _under_header(*found[0])


def _filled_rows(grid: Grid) -> dict[int, list[str]]:
    return {at + 1: row for at in range(grid.height) if any(row := grid.row(at))}


def _under_header(grid: Grid, rows: dict[int, list[str]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    filled = table != ""
    counts = filled.sum(axis=1)
    # The header names every column that is mostly filled, save perhaps one of row numbers.
    usual = filled.columns[filled[counts > 1].mean() > 0.5][1:]
    named = filled[usual].all(axis=1) & (2 * counts > counts.max())
    top = int(named.iloc[:_ROWS_ABOVE_HEADER].idxmax())
    header, table = rows[top], table.loc[top + 1 :]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{grid.name} has two columns named {twice[0]!r}.")
    columns = [at for at, name in enumerate(header) if name]
    beyond = filled.loc[top + 1 :].iloc[:, columns[-1] + 1 : columns[-1] + 2].any(axis=1)
    if grid.delimiter and beyond.any():
        raise InputError(
            f"{grid.name}, row {beyond.idxmax()} has more values than the header has names. "
            f"Text with {grid.delimiter!r} in it needs quotes."
        )
    # Notes are lone cells at the end, set off by a blank row.
    last = counts.index[counts > 1].max()
    if len(columns) > 1 and last > top and last + 1 not in rows:
        table = table.loc[:last]
    if table.empty:
        raise InputError(f"{grid.name} has no rows under its header.")
    return table[columns].set_axis([header[at] for at in columns], axis=1)


def _stata(content: bytes, name: str) -> pd.DataFrame:
    try:
        table = pd.read_stata(io.BytesIO(content))
    except (ValueError, struct.error, EOFError) as error:
        raise InputError(
            f"{name} is not a readable Stata file ({str(error).strip()[:120]})."
        ) from None
    check_shape(name, len(table), table.size)
    # Through str, a 4-byte 0.1 stays 0.1.
    text = {
        label: ["" if pd.isna(cell) else _stata_text(cell) for cell in cells.array]
        for label, cells in table.items()
    }
    return pd.DataFrame(text, range(1, len(table) + 1), dtype=object)


def _stata_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
