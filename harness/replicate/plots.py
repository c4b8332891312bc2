"""Panels of series over time, in one look for each method."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from harness.report import style
from harness.report.document import Panel
from harness.report.style import Key

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RATE = "Annualized, percent"
REALIZED = Key("realized", style.INK)
# The palette has six colours, and all eight methods share one legend.
METHOD_KEYS = {
    **style.series_keys(["arma", "similarity", "kernel", "ic", "robust-ic", "ms-ar"]),
    "tvp-ar": Key("tvp-ar", style.GREY, "X"),
    "ml": Key("ml", style.INK, "o", ":"),
}


def over_time(lines: Iterable[tuple[Key, pd.Series]], title: str = "", unit: str = RATE) -> Panel:
    """Lines through series that are indexed by month, quarter or day."""
    drawn = list(lines)

    def draw(axes: "Axes") -> None:
        for key, series in drawn:
            width = 0.7 if len(series) > 200 and len(drawn) == 1 else 1.4
            axes.plot(years(series.index), series.to_numpy(), linewidth=width, **key.style)
        style.month_axis(axes)

    return Panel(draw, title, y_label=unit)


def years(index: pd.Index) -> list[float]:
    dates = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else pd.DatetimeIndex(index)
    return [date.year + (date.month - 1) / 12 + (date.day - 1) / 365 for date in dates]


def between(series: pd.Series, first: int, last: int) -> pd.Series:
    """The part of a monthly series from one year to another."""
    year = pd.PeriodIndex(series.index).year
    return series[(year >= first) & (year <= last)]
