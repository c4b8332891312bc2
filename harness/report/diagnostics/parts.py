"""Phrases, tables and panels that the diagnostic sections share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.gap import POOLED
from harness.report import style
from harness.report.cells import number
from harness.report.document import Panel, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INTERVAL = {"ci_low": "95% from", "ci_high": "to"}
MAX_PANELS = 6


def estimate(row: pd.Series, column: str, prefix: str = "", digits: int = 2) -> str:
    """`0.63 (95% interval 0.56 to 0.69)`, or the number alone where there is no interval."""
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    interval = f" (95% interval {number(low, digits)} to {number(high, digits)})"
    return number(row[column], digits) + ("" if pd.isna(low) else interval)


def listed(names: Iterable[str], limit: int = 6) -> str:
    *first, last = names
    if len(first) >= limit:
        first, last = first[: limit - 1], f"{len(first) + 2 - limit} more"
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def pooled(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["model"] == POOLED]


def pooled_note(frame: pd.DataFrame) -> str:
    return " Models are pooled with equal weight." if frame["model"].nunique() > 2 else ""


def rows(frame: pd.DataFrame) -> list[pd.Series]:
    return [row for _, row in frame.iterrows()]


def table(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    columns: Mapping[str, str],
    note: str = "",
    *,
    digits: Mapping[str, int] | None = None,
    folded: bool = False,
) -> Table:
    """A table with the pooled rows first, and without what one model or variant makes redundant."""
    if "model" in columns and POOLED in set(frame["model"]):
        is_pooled = frame["model"] == POOLED
        alone = frame["model"].nunique() == 2
        frame = frame[~is_pooled] if alone else pd.concat([frame[is_pooled], frame[~is_pooled]])
    shown = {key: title for key, title in columns.items() if key != "variant" or _varies(frame)}
    digits = {key: 4 for key in shown if key.split("_")[0] == "p"} | dict(digits or {})
    return Table(name, caption, frame, shown, digits, note, folded=folded or len(frame) > 24)


def interval_panel(
    title: str, series: Iterable[tuple[style.Key, pd.DataFrame]], y_label: str
) -> Panel:
    """Each series' `gap` and its interval, by vintage."""
    by_vintage = [(key, frame[frame["vintage"] != POOLED]) for key, frame in series]
    return Panel(partial(_draw_intervals, by_vintage), title, y_label=y_label)


def error_bars(axes: Axes, x: np.ndarray, frame: pd.DataFrame, column: str, key: style.Key) -> None:
    axes.vlines(x, frame["ci_low"], frame["ci_high"], color=key.colour, linewidth=1)
    axes.plot(x, frame[column], **key.style)


def _draw_intervals(series: list[tuple[style.Key, pd.DataFrame]], axes: Axes) -> None:
    vintages = sorted({vintage for _, frame in series for vintage in frame["vintage"]})
    span = max(float(np.ptp(style.years(vintages))), 0.5)
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    for n, (key, frame) in enumerate(series):
        shift = (n - (len(series) - 1) / 2) * span * min(0.035, 0.18 / len(series))
        error_bars(axes, style.years(frame["vintage"]) + shift, frame, "gap", key)
    ends = style.years([vintages[0], vintages[-1]])
    axes.set_xlim(ends[0] - span / 7, ends[1] + span / 7)
    style.month_axis(axes, vintages)


def _varies(frame: pd.DataFrame) -> bool:
    return frame["variant"].nunique() > 1
