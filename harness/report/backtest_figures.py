"""The figures of a backtest's report."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.scoring.across import ALL
from analysis.transforms import GROWTH_RATES
from harness.backtest import Backtest
from harness.report import style
from harness.report.backtest_findings import description, measure, units
from harness.report.document import Figure, Panel
from harness.report.style import Key

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OUTCOME = Key("outcome", style.INK)
_MARKERS_ON_A_LINE = 10
_CLOSE_RMSE = 1.15
_ROWS_IN_A_PANEL = 32
_INCHES_A_ROW = 0.16


def cumulative_loss(result: Backtest) -> Figure:
    """When each method gained or lost against the baseline."""
    loss = _by_vintage(result.cumulative_loss, "loss").drop(columns=result.baseline)
    keys = style.series_keys(result.plan.methods)
    views = {"All methods": loss}
    # One large loss flattens every other line, so the close methods get a panel of their own.
    close = result.scores.loc[result.scores["relative_rmse"] < _CLOSE_RMSE, "method"]
    if 0 < (near := loss.loc[:, loss.columns.isin(close)]).shape[1] < loss.shape[1]:
        views[f"Methods close to {style.shorten(result.baseline)}"] = near
    label = f"Cumulative squared error, in {units(result.plan)} squared"
    return Figure(
        "backtest-cumulative-loss",
        f"Cumulative squared error, less that of {result.baseline}. "
        "A line falls while its method is the more accurate.",
        [
            Panel(partial(_over_time, lines, keys), title, "Vintage", label)
            for title, lines in views.items()
        ],
        legend=[keys[name] for name in loss.columns],
        context=description(result),
    )


def forecasts(result: Backtest) -> Figure:
    """Each method beside the outcome, on one scale."""
    scored, keys = result.means[result.means["scored"]], style.series_keys(result.plan.methods)
    made, outcome = _by_vintage(scored, "forecast"), _by_vintage(scored, "outcome").iloc[:, 0]
    limits = min(made.min().min(), outcome.min()), max(made.max().max(), outcome.max())

    def draw(name: str, axes: Axes) -> None:
        lone = "o" if len(outcome) == 1 else "none"
        axes.plot(style.years(outcome.index), outcome, color=_OUTCOME.colour, lw=0.9, marker=lone)
        axes.update_datalim([(style.years(outcome.index)[0], limit) for limit in limits])
        _over_time(made[[name]], keys, axes)

    unit = "percent" if result.plan.transform in GROWTH_RATES else units(result.plan)
    return Figure(
        "backtest-forecasts",
        f"Each vintage's forecast of the {measure(result.plan)}, and the outcome.",
        [
            Panel(
                partial(draw, name),
                style.shorten(name),
                "Vintage",
                f"{style.shorten(result.plan.series)}, {unit}",
            )
            for name in made.columns
        ],
        legend=[_OUTCOME],
        height=1.9,
        context=description(result),
    )


def by_horizon(result: Backtest) -> Figure:
    """RMSE and bias against the horizon."""
    keys = style.series_keys(result.plan.methods)
    ahead = f"Horizon, in {result.plan.frequency}s"

    def draw(column: str, axes: Axes) -> None:
        for name, rows in result.by_horizon.groupby("method", sort=False):
            every = max(1, len(rows) // _MARKERS_ON_A_LINE)
            axes.plot(rows["horizon"], rows[column], markevery=every, **keys[str(name)].style)
        axes.axhline(0, color=style.GREY, linewidth=0.6)
        axes.locator_params(axis="x", integer=True)

    caption = f"Errors in single {result.plan.frequency}s. Horizon 0 is the vintage's own."
    if result.by_horizon["n"].nunique() > 1:
        caption += (
            " The data did not always come out with the same delay, so the first and last "
            "horizons rest on fewer vintages. The table gives their number."
        )
    return Figure(
        "backtest-by-horizon",
        caption,
        [
            Panel(partial(draw, column), title, ahead, f"{title}, in {units(result.plan)}")
            for column, title in (("rmse", "RMSE"), ("bias", "Bias"))
        ],
        legend=[keys[name] for name in result.by_horizon["method"].unique()],
        context=description(result),
    )


def by_series(result: Backtest) -> Figure | None:
    """A row for each series, and a mark for each method."""
    rivals = result.scores[result.scores["method"] != result.baseline]
    ratios = rivals.pivot(index="series", columns="method", values="relative_rmse")
    ratios = ratios.where(ratios > 0).dropna(how="all").dropna(axis=1, how="all")
    if ALL not in ratios.index:
        return None
    order = ratios.drop(index=ALL).sort_values(str(ratios.loc[ALL].idxmin())).index
    ratios = ratios.loc[[ALL, *order]]
    keys = {k: replace(key, line="") for k, key in style.series_keys(result.plan.methods).items()}
    limits = min(ratios.min().min(), 1) / 1.15, max(ratios.max().max(), 1) * 1.15
    rows = min(len(ratios), _ROWS_IN_A_PANEL)

    def draw(part: pd.DataFrame, axes: Axes) -> None:
        for name, values in part.items():
            axes.plot(values, range(len(part)), **keys[str(name)].style)
        axes.axvline(1, color=style.GREY, linewidth=0.8)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlim=limits, ylim=(rows - 0.4, -0.6))
        axes.set_yticks(range(len(part)), [style.shorten(name, 14) for name in part.index])

    parts = [ratios.iloc[at : at + rows] for at in range(0, len(ratios), rows)]
    return Figure(
        "backtest-by-series",
        f"Each method's RMSE over that of {result.baseline}, by series. A mark to the left of the "
        "line is more accurate. The first row is the mean over series.",
        [Panel(partial(draw, part), x_label="Relative RMSE, log scale") for part in parts],
        legend=[keys[name] for name in result.plan.methods if name in ratios],
        height=0.8 + _INCHES_A_ROW * rows,
        wide=len(parts) == 1,
        context=description(result),
    )


def _by_vintage(table: pd.DataFrame, column: str) -> pd.DataFrame:
    wide = table.pivot(index="vintage", columns="method", values=column)
    return wide.reindex(columns=table["method"].unique())


def _over_time(lines: pd.DataFrame, keys: dict[str, Key], axes: Axes) -> None:
    every = max(1, len(lines) // _MARKERS_ON_A_LINE)
    for name, values in lines.items():
        axes.plot(style.years(lines.index), values, markevery=every, **keys[str(name)].style)
    axes.axhline(0, color=style.GREY, linewidth=0.6)
    style.month_axis(axes)
