"""Figures drawn by matplotlib, without pyplot and with its settings left as they were found."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler

from harness._util.output import printable
from harness.report import style
from harness.report.document import Figure, Panel, code_parts

PANEL_WIDTH = 3.4
"""Inches. At this width a panel fills a phone's screen without shrinking its text."""
_LINE_HEIGHT = 0.18
_MARGIN = 0.06
_LETTERS_PER_INCH = 14
_SETTINGS = {
    "axes.axisbelow": True,
    "axes.edgecolor": style.GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=style.PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titley": 1,  # A given height spares matplotlib from measuring the axes.
    "font.size": 8.5,
    "grid.color": style.LIGHT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "text.color": style.INK,
    "text.parse_math": False,  # A name such as $x$ is text.
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.size": 0,
}


def panel_svgs(figure: Figure, width: float = PANEL_WIDTH) -> list[str]:
    """Each panel as an image of its own, so that the page can arrange them to fit the screen."""
    images = []
    with _styled():
        for panel in figure.panels:
            canvas = matplotlib.figure.Figure(figsize=(width, figure.height), dpi=72)
            _draw(panel, canvas.add_subplot(), width, figure.height)
            # An engine that is attached to the figure would draw it twice.
            TightLayoutEngine(pad=0.6).execute(canvas)
            svg = _saved(canvas, "svg", Date=None, Creator=None).decode()
            svg = printable(re.sub(r">\s*\n\s*<", "><", svg))
            images.append(re.sub(r"'DejaVu Sans'[^;\"]*", "Helvetica, Arial, sans-serif", svg))
    return images


def compose(figure: Figure, stamp: str = "") -> matplotlib.figure.Figure:
    """The whole figure, as wide as a paper's text: caption, legend, panels, notes and `stamp`."""
    columns = 1 if figure.wide or len(figure.panels) == 1 else 2
    width, rows = 2 * PANEL_WIDTH, math.ceil(len(figure.panels) / columns)
    labels = [style.shorten(key.label, 60) for key in figure.legend]
    entries = [len(label) / _LETTERS_PER_INCH + 0.5 for label in labels]
    across = max(1, len(labels) if sum(entries) < width else int(width / max(entries)))
    caption = _lines([figure.caption], 94)
    notes = _lines([figure.note, figure.context, stamp], 122)
    above_legend = _MARGIN + _LINE_HEIGHT * len(caption)
    above = above_legend + _LINE_HEIGHT * math.ceil(len(labels) / across) + _MARGIN
    below = 0.7 * _LINE_HEIGHT * len(notes) + _MARGIN
    height = above + rows * figure.height + below
    with _styled():
        canvas = matplotlib.figure.Figure(figsize=(width, height))
        grid = canvas.add_gridspec(rows, columns)
        for number, panel in enumerate(figure.panels):
            _draw(panel, canvas.add_subplot(grid[number]), width / columns, figure.height)
        if labels:
            handles = [
                Line2D([], [], **key.style) if key.line or key.marker else Patch(color=key.colour)
                for key in figure.legend
            ]
            top = 0.5, 1 - above_legend / height
            canvas.legend(
                handles, labels, loc="upper center", bbox_to_anchor=top, ncols=across,
                borderaxespad=0,
            )  # fmt: skip
        canvas.text(0.01, 1 - _MARGIN / height, "\n".join(caption), va="top", size=9)
        canvas.text(0.01, _MARGIN / height, "\n".join(notes), va="bottom", size=7, color="#555555")
        # This also makes the ticks, which must be made under these settings.
        room = 0, below / height, 1, rows * figure.height / height
        ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.06, rect=room).execute(canvas)
    if len(figure.panels) % columns:
        # An odd last panel stands in the middle, at the size of the others.
        last = canvas.axes[-1]
        last.set_position(last.get_position().translated(0.25, 0))
        last.set_in_layout(True)
    return canvas


def figure_files(figure: Figure, stamp: str = "") -> dict[str, bytes]:
    """The figure as PDF and PNG, by suffix."""
    with _styled():
        canvas = compose(figure, stamp)
        return {".pdf": _saved(canvas, "pdf", CreationDate=None), ".png": _saved(canvas, "png")}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _draw(panel: Panel, axes: Axes, width: float, height: float) -> None:
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    panel.draw(axes)
    # Layout engines leave no room for the length of a title or a label.
    ticks = [line for label in axes.get_yticklabels() for line in label.get_text().splitlines()]
    taken = int(0.7 * max(map(len, ticks), default=0))
    across = max(int((width - 0.6) * _LETTERS_PER_INCH) - taken, 12)
    up = max(int((height - 0.5) * _LETTERS_PER_INCH), 16)
    axes.set_title(textwrap.fill(style.shorten(panel.title, 90), across))
    axes.set(xlabel=_axis_label(panel.x_label, across), ylabel=_axis_label(panel.y_label, up))


def _axis_label(text: str, letters: int) -> str:
    """In the fewest lines. It breaks before its unit or before a bracket, if that adds none."""
    text = style.shorten(text, 110)
    ways = [re.split(r"(?<=,) (?=[^,]*$)", text), re.split(r" (?=\()", text), [text]]
    lines = min((_lines(parts, letters) for parts in ways), key=len)
    return "\n".join(lines)


def _lines(texts: Iterable[str], letters: int) -> list[str]:
    plain = (printable("".join(code_parts(text))) for text in texts)
    return [line for text in plain for line in textwrap.wrap(text, letters)]


def _saved(canvas: matplotlib.figure.Figure, kind: str, **metadata: None) -> bytes:
    content = io.BytesIO()
    canvas.savefig(content, format=kind, dpi=300, metadata=metadata)
    return content.getvalue()
