"""The cells of a workbook that show something else than the number that they store."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

_STYLES = "xl/styles.xml"
# Formats 9 and 10 are Excel's own for percentages.
_HAS_SUCH_A_FORMAT = re.compile(rb'numFmtId="(9|10)"|formatCode="([^"]*%|00+")')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


def formatted_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row and column, from zero, and the text of cells such as 5% or 02134.

    Excel stores these as 0.05 and 2134. The fast reader knows no formats, so the slow one goes over
    a workbook that has one of them.
    """
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if _STYLES not in archive.namelist() or not _HAS_SUCH_A_FORMAT.search(
            archive.read(_STYLES)
        ):
            return
    import openpyxl

    with path.open("rb") as file:
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        for cell in (cell for row in cells.iter_rows() for cell in row):
            if type(cell.value) not in (int, float):
                continue
            style = _LITERAL.sub("", cell.number_format or "")
            if "%" in style:
                yield cell.row - 1, cell.column - 1, f"{100 * cell.value:.13g}%"
            elif re.fullmatch("00+", style) and cell.value == int(cell.value):
                yield cell.row - 1, cell.column - 1, str(int(cell.value)).zfill(len(style))
