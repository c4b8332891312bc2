"""A document on disk: the page, a CSV for each table and, on request, files for a paper."""

import gc
import re
from collections import Counter
from pathlib import Path

from harness._util.files import write_atomically
from harness._util.output import write_csv
from harness.report.document import Document
from harness.report.html import page
from harness.report.latex import table_latex


def write_document(document: Document, folder: Path, export: bool = False) -> Path:
    """Write `report.html` and `results/NAME.csv` in `folder`, and return the page's path.

    With `export`, also `results/tables/NAME.tex` and `results/figures/NAME.pdf` and `.png`.
    """
    _check_names([table.name for table in document.tables])
    _check_names([figure.name for figure in document.figures])
    results = folder / "results"
    for table in document.tables:
        if table.name not in document.held_in:
            write_csv(results / f"{table.name}.csv", table.frame)
    path = folder / "report.html"
    write_atomically(path, page(document))
    if export:
        from harness.report.drawing import figure_files

        for table in document.tables:
            latex = table_latex(table, document.stamp)
            write_atomically(results / "tables" / f"{table.name}.tex", latex)
        for figure in document.figures:
            for suffix, content in figure_files(figure, document.stamp).items():
                write_atomically(results / "figures" / f"{figure.name}{suffix}", content)
            gc.collect(0)  # A figure's cycles hold its pixels, and the program seldom collects.
    return path


def _check_names(names: list[str]) -> None:
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1 or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
            raise ValueError(f"{name!r} must be unique and made of letters, digits, - and _.")
