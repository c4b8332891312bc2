"""Panels of series over time, in one look for each method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from analysis.methods import ML_METHODS
from harness.compare import Comparison
from harness.report import style
from harness.report.document import Figure, Panel
from harness.report.style import Key

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REALIZED = Key("realized", style.INK)
# The palette has six colours, and all eight methods share one legend.
METHOD_KEYS = {
    **style.series_keys(["arma", "similarity", "kernel", "ic", "robust-ic", "ms-ar"]),
    "tvp-ar": Key("tvp-ar", style.GREY, "X"),
    "ml": Key("ml", style.INK, "o", ":"),
}


@dataclass(frozen=True)
class Lines:
    """Draws series that are indexed by month or quarter."""

    series: Mapping[Key, pd.Series]
    band: pd.DataFrame | None = None
    """An area from `low` to `high`."""

    def __call__(self, axes: "Axes") -> None:
        if self.band is not None:
            edges = _years(self.band), self.band["low"], self.band["high"]
            axes.fill_between(*edges, color=style.BLUE, alpha=0.15, linewidth=0)
        for key, line in self.series.items():
            width = 0.7 if len(line) > 200 and len(self.series) == 1 else 1.4
            axes.plot(_years(line), line.to_numpy(), linewidth=width, **key.style)
        style.month_axis(axes)


def over_time(
    series: Mapping[Key, pd.Series], title: str = "", unit: str = "CPI inflation, annualized %"
) -> Panel:
    """A panel with a line for each series."""
    return Panel(Lines(series), title, y_label=unit)


def chart(name: str, caption: str, *panels: Panel, wide: bool = False) -> Figure:
    """A figure whose legend names every line in its panels."""
    keys = [key for each in panels if isinstance(each.draw, Lines) for key in each.draw.series]
    return Figure(name, caption, panels, list(dict.fromkeys(keys)), wide=wide)


def method_lines(result: Comparison, methods: Iterable[str]) -> dict[Key, pd.Series]:
    """The paths of those `methods` that ran. That of "ml" is the five models' mean."""
    paths = {name: each.path for name, each in result.forecasts.items()}
    if set(ML_METHODS) <= set(paths):
        paths["ml"] = pd.DataFrame(paths)[list(ML_METHODS)].mean(axis=1)
    return {METHOD_KEYS[name]: paths[name] for name in methods if name in paths}


def _years(table: pd.Series | pd.DataFrame) -> list[float]:
    return list(style.years(pd.PeriodIndex(table.index).asfreq("M", "START")))
