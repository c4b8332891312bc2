"""Series drawn against vintages or months."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from harness.report import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OUTCOME = style.Key("Outcome", style.INK, line="--")
FEW_VINTAGES = 16
"""Up to this many get markers and error bars. More get lines and bands."""


@dataclass(frozen=True)
class Line:
    key: style.Key
    values: pd.Series
    """By vintage."""
    interval: tuple[pd.Series, pd.Series] | None = None


def limits(*values: pd.Series | Sequence[float]) -> tuple[float, float]:
    """An axis range that holds all the values, for panels that share a scale."""
    known = np.concatenate([np.asarray(some, dtype=float) for some in values])
    low, high = np.nanmin(known), np.nanmax(known)
    margin = max(0.06 * (high - low), 0.02)
    return low - margin, high + margin


def line_limits(lines: Sequence[Line], *more: float) -> tuple[float, float]:
    return limits(*(part for line in lines for part in (line.values, *(line.interval or ()))), more)


def draw_by_vintage(
    lines: Sequence[Line], vintages: Sequence[str], y_range: tuple[float, float], axes: Axes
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
            look |= {"marker": "_", "markersize": 40 if few else 4, "markevery": list(alone)}
        elif not few and line.key.line:
            marked = alone | (np.arange(len(y)) % (len(y) // 6) == 0)
            look |= {"markevery": list(marked), "markersize": 3, "linewidth": 0.9}
        axes.plot(x, y, **look)
    axes.set(xlim=(places[0] - margin, places[-1] + margin), ylim=y_range)
    style.month_axis(axes, vintages)
