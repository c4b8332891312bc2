"""Figures drawn by matplotlib, without pyplot and with its settings left as they were found."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler
from matplotlib.textpath import text_to_path

from harness._util.output import printable
from harness.report import style
from harness.report.document import Figure, Panel

PANEL_WIDTH = 3.4
"""Inches. At this width a panel fills a phone's screen without shrinking its text."""
FONT_SIZE = 8.5
_LINE = FONT_SIZE * 1.25 / 72

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": style.GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=style.PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": FONT_SIZE,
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


@contextmanager
def _styled() -> Iterator[None]:
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def panel_svgs(figure: Figure, width: float = PANEL_WIDTH) -> list[str]:
    """Each panel as an image of its own, so that the page can arrange them to fit the screen."""
    images = []
    with _styled():
        for panel in figure.panels:
            canvas = matplotlib.figure.Figure(figsize=(width, figure.height), dpi=72)
            _place(panel, canvas, 0, 0, width, figure.height)
            image = io.StringIO()
            canvas.savefig(image, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
            svg = printable(re.sub(r">\s*\n\s*<", "><", image.getvalue()))
            images.append(re.sub(r"'DejaVu Sans'[^;\"]*", "Helvetica, Arial, sans-serif", svg))
    return images


def compose(figure: Figure, stamp: str = "") -> matplotlib.figure.Figure:
    """The whole figure, as wide as a paper's text: legend, panels, its note and `stamp`."""
    with _styled():
        canvas = _composed(figure, stamp)
        # Ticks are made on the first draw, and must be made under these settings.
        canvas.draw_without_rendering()
    return canvas


def _composed(figure: Figure, stamp: str) -> matplotlib.figure.Figure:
    columns = 1 if figure.wide or len(figure.panels) == 1 else 2
    width, rows = 2 * PANEL_WIDTH, math.ceil(len(figure.panels) / columns)
    labels = [style.shorten(key.label, 60) for key in figure.legend]
    entries = [_text_width([label]) + 0.5 for label in labels]
    across = max(1, len(labels) if sum(entries) < width else int(width / max(entries)))
    head = math.ceil(len(labels) / across) * 1.3 * _LINE + 0.1
    footnote = [
        line for text in (figure.note, stamp) for line in textwrap.wrap(printable(text), 122)
    ]
    foot = len(footnote) * _LINE + 0.05
    canvas = matplotlib.figure.Figure(figsize=(width, head + rows * figure.height + foot))
    for n, panel in enumerate(figure.panels):
        row, column = divmod(n, columns)
        y = foot + (rows - 1 - row) * figure.height
        _place(panel, canvas, column * PANEL_WIDTH, y, width / columns, figure.height)
    if labels:
        handles = [
            Line2D([], [], **key.style) if key.line or key.marker else Patch(color=key.colour)
            for key in figure.legend
        ]
        canvas.legend(handles, labels, loc="upper center", ncols=across, columnspacing=1.2)
    if footnote:
        y = 0.05 / canvas.get_figheight()
        canvas.text(0.01, y, "\n".join(footnote), size=7, color="#555555", va="bottom")
    return canvas


def figure_files(figure: Figure, stamp: str = "") -> dict[str, bytes]:
    """The figure as PDF and PNG, by suffix."""
    files = {}
    with _styled():
        canvas = _composed(figure, stamp)
        for kind, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
            content = io.BytesIO()
            canvas.savefig(content, format=kind, dpi=300, metadata=metadata)
            files[f".{kind}"] = content.getvalue()
    return files


def _place(
    panel: Panel, canvas: matplotlib.figure.Figure, x: float, y: float, width: float, height: float
) -> None:
    """Draw in a box given in inches. Margins follow from the labels: layout engines are slow."""

    def box(left: float, bottom: float, top: float) -> tuple[float, float, float, float]:
        across, up = canvas.get_size_inches()
        inner = (width - left - 0.18) / across, (height - bottom - top) / up
        return (x + left) / across, (y + bottom) / up, *inner

    axes = canvas.add_axes(box(0.5, 0.4, 0.3))
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    panel.draw(axes)
    x_label, y_label = panel.x_label or axes.get_xlabel(), panel.y_label or axes.get_ylabel()
    x_ticks, y_ticks = _tick_labels(axes)
    tick_lines = max((label.count("\n") + 1 for label in x_ticks), default=0)
    title = textwrap.wrap(style.shorten(panel.title or axes.get_title(), 90), int(width * 13.5))
    left = min(max(_text_width(y_ticks), 0.2) + 0.12 + bool(y_label) * 1.2 * _LINE, 0.6 * width)
    bottom = (tick_lines + 1.2 * bool(x_label)) * _LINE + 0.16
    top = len(title) * _LINE + 0.14
    axes.set_position(box(left, bottom, top))

    inches = canvas.dpi_scale_trans
    _, up = canvas.get_size_inches()
    axes.set_title("", y=1)  # A given height spares matplotlib from measuring the axes.
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label, va="top")
    axes.xaxis.set_label_coords(x + (left + width - 0.18) / 2, y + _LINE + 0.05, inches)
    axes.yaxis.set_label_coords(x + 0.03, y + (bottom + height - top) / 2, inches)
    corner = (x + 0.03) / canvas.get_figwidth(), (y + height - 0.04) / up
    canvas.text(*corner, "\n".join(title), weight="bold", va="top")


def _tick_labels(axes: Axes) -> list[list[str]]:
    return [
        axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
        for axis in (axes.xaxis, axes.yaxis)
    ]


def _text_width(labels: Sequence[str]) -> float:
    return max((_line_width(line) for label in labels for line in label.splitlines()), default=0)


@lru_cache(maxsize=1024)
def _line_width(line: str) -> float:
    font = FontProperties(size=FONT_SIZE)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 72
