"""The two kinds of panel that a run's report repeats: lines across vintages, and rows of dots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.inference.welch import ROUNDING
from harness.report import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OUTCOME = style.Key("Outcome", style.INK, line="--")
LEARNING = style.Key("Malmendier-Nagel learning", style.GREY, line="--")
FEW_VINTAGES = 16
"""Up to this many get markers and error bars. More get lines and bands."""


@dataclass(frozen=True)
class Line:
    key: style.Key
    values: pd.Series
    """By vintage."""
    interval: tuple[pd.Series, pd.Series] | None = None


def with_intervals(values: ArrayLike, low: ArrayLike, high: ArrayLike) -> str:
    """The end of a caption, which promises no interval that is not drawn."""
    widths = np.asarray(high, float) - np.asarray(low, float)
    widths = widths[~np.isnan(np.asarray(values, float))]
    if not (widths > ROUNDING).any():
        return ""
    return ", with 95% intervals" + (" where available" if np.isnan(widths).any() else "")


def lines_with_intervals(lines: Iterable[Line]) -> str:
    """`with_intervals`, for those of the lines that are meant to have them."""
    columns = [np.column_stack([line.values, *line.interval]) for line in lines if line.interval]
    return with_intervals(*np.vstack(columns).T) if columns else ""


def limits(*values: pd.Series | Sequence[float]) -> tuple[float, float]:
    """An axis range that holds all the values, for panels that share a scale."""
    known = np.concatenate([np.asarray(some, dtype=float) for some in values])
    low, high = np.nanmin(known), np.nanmax(known)
    margin = 0.06 * (high - low) if high - low > ROUNDING else 0.02
    return low - margin, high + margin


def line_limits(lines: Sequence[Line], *more: float) -> tuple[float, float]:
    """`limits` of lines and their intervals."""
    return limits(*(part for line in lines for part in (line.values, *(line.interval or ()))), more)


def draw_by_vintage(
    lines: Sequence[Line], vintages: list[str], y_range: tuple[float, float], axes: "Axes"
) -> None:
    """A missing vintage breaks a line. Lines with intervals stand a little apart."""
    places, few = style.years(vintages), len(vintages) <= FEW_VINTAGES
    margin = max(places[-1] - places[0], 0.5) * (0.1 if few else 0.02)
    dodged = [line for line in lines if line.interval]
    step = min(0.3 * margin, 0.5 * np.diff(places).min(initial=1) / max(len(dodged), 1))
    shifts = {id(line): (n - (len(dodged) - 1) / 2) * step for n, line in enumerate(dodged)}
    if y_range[0] < 0 < y_range[1]:
        axes.axhline(0, color=style.GREY, linewidth=0.8, zorder=1)
    for line in lines:
        x = places + (shifts.get(id(line), 0) if few else 0)
        y, look = line.values.reindex(vintages).to_numpy(float), line.key.style
        if line.interval:
            low, high = (end.reindex(vintages).to_numpy(float) for end in line.interval)
            if few:
                axes.vlines(x, low, high, color=line.key.colour, linewidth=1)
            else:
                axes.fill_between(x, low, high, color=line.key.colour, alpha=0.2, linewidth=0)
        # A value with no neighbour has no line to show it.
        alone = np.isnan(np.append(y[1:], np.nan)) & np.isnan(np.append(np.nan, y[:-1]))
        if not line.key.marker:
            for at, value in zip(x[alone & ~np.isnan(y)], y[alone & ~np.isnan(y)], strict=True):
                axes.plot([at - margin / 2, at + margin / 2], [value, value], **look)
        elif not few and line.key.line:
            marked = alone | (np.arange(len(y)) % (len(y) // 6) == 0)
            look |= {"markevery": list(marked), "markersize": 3, "linewidth": 0.9}
        axes.plot(x, y, **look)
    axes.set(xlim=(places[0] - margin, places[-1] + margin), ylim=y_range)
    style.month_axis(axes, vintages)


def draw_dots(
    dots: Sequence[tuple[str, style.Key, float]],
    outcome: float,
    x_range: tuple[float, float],
    axes: "Axes",
) -> None:
    """A labelled row for each dot, from the top down, and a line at the outcome."""
    rows = defaultdict(list)
    for row, (_, key, value) in enumerate(dots):
        rows[key].append((value, row))
    for key, points in rows.items():
        axes.plot(*zip(*points, strict=True), **key.styled(linestyle="none", markersize=5))
    axes.plot([outcome, outcome], [-1, len(dots)], **OUTCOME.style, linewidth=1.1)
    axes.set_yticks(range(len(dots)), [style.shorten(label, 18) for label, _, _ in dots])
    axes.set(xlim=x_range, ylim=(len(dots) - 0.4, -0.6))


def dots_height(rows: int) -> float:
    """Inches for a panel of `draw_dots`."""
    return 0.9 + 0.165 * rows
