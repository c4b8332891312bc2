"""A document as one HTML page that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import jinja2

from harness._util.output import csv_text, printable
from harness.report import cells
from harness.report.document import Browser, Document, Figure, Table, code_parts, slug
from harness.report.latex import table_latex

_PAGE = Path(__file__).parent / "page"

_MAX_VALUES_IN_DOWNLOAD = 20_000
_DASHES = {"--": "5 3", "-.": "6 2 1.5 2", ":": "1.5 2"}
_SHAPES = {
    "o": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "s": "M-3.5-3.5h7v7h-7z",
    "^": "M0-4l4 8h-8z",
    "v": "M0 4l4-8h-8z",
    "D": "M0-5l5 5-5 5-5-5z",
    "P": "M-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
    "X": "M-4-3l1-1 3 3 3-3 1 1-3 3 3 3-1 1-3-3-3 3-1-1 3-3z",
}


def page(document: Document) -> str:
    """The page, with its styles, script and images inside it."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["slug"] = slug
    browses = any(isinstance(block, Browser) for block in document.blocks)
    parts = ["page", "browser"] if browses else ["page"]
    css, script = (
        "".join((_PAGE / f"{part}.{suffix}").read_text(encoding="utf-8") for part in parts)
        for suffix in ("css", "js")
    )
    html = environment.get_template("page.html").render(
        document=document,
        css=css,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        kind=lambda block: type(block).__name__,
        columns=cells.columns,
        further_labels=cells.further_labels,
        code_parts=code_parts,
        images=_images,
        downloads=_downloads,
        next_figure=count(1).__next__,
        next_table=count(1).__next__,
        dashes=_DASHES,
        shapes=_SHAPES,
    )
    return printable(html)


def _images(figure: Figure, wide: bool) -> list[str]:
    from harness.report.drawing import PANEL_WIDTH, panel_svgs

    svgs = panel_svgs(figure, PANEL_WIDTH * (2 if wide else 1))
    return [_address("image/svg+xml", svg) for svg in svgs]


def _downloads(table: Table, document: Document) -> Iterator[tuple[str, str, str]]:
    """A label, file name and address for each. The page holds all but very large tables itself."""
    if table.frame.size > _MAX_VALUES_IN_DOWNLOAD:
        for path in document.files_of(table):
            yield f"{path}, in this page’s folder", Path(path).name, path
        return
    yield "CSV", f"{table.name}.csv", _address("text/csv", csv_text(table.frame))
    yield "LaTeX", f"{table.name}.tex", _address("text/x-tex", table_latex(table, document.stamp))


def _address(kind: str, text: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(text.encode()).decode()}"
