"""The report of a panel's backtest."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.scoring.across import ALL
from harness.backtest import PanelBacktest
from harness.report import backtest_panel_findings as findings
from harness.report import style
from harness.report.backtest_parts import methods, period_note, table
from harness.report.document import Block, Bullets, Document, Figure, Notice, Panel, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROWS_IN_A_PANEL = 32
_INCHES_A_ROW = 0.16


def document(result: PanelBacktest) -> Document:
    """The page: the summary first, then the evidence for it."""
    sections = [_summary(result)]
    if result.series:
        sections += [_overall(result), _by_series(result)]
    return Document(
        f"Backtest across the series of {result.plan.series}",
        [*sections, methods(result.plan), *_accounting(result)],
        subtitle=findings.description(result),
        stamp="Revised data, not real-time.",
        held_in={"overall_by_period": ["by_period"]},
    )


def _summary(result: PanelBacktest) -> Section:
    points = [
        ("The finding.", findings.finding(result.overall, result.baseline)),
        ("The main limit.", findings.main_limit(result)),
        *findings.by_period(result),
    ]
    blocks: list[Block] = [findings.question(result), Bullets(points)]
    count = len(result.left_out)
    notes = [f"{count} series left out: the last section says why."] * bool(count) + result.notes
    return Section("Summary", [*blocks, Notice(" ".join(notes))] if notes else blocks)


def _overall(result: PanelBacktest) -> Section:
    note = (
        "Each score is a mean over series. Bias is forecast less outcome, and Relative is RMSE "
        f"over that of {result.baseline}. DM tests whether that is 1, and is negative for the more "
        "accurate method. It adds up the series at each vintage, so a shock that they share counts "
        "once. Its p is two-sided and is for one comparison; the summary multiplies it by the "
        "number of comparisons before holding it to 5%. A dash means too few vintages to test."
    )
    tables = [table("overall", "Errors in the mean over the horizon.", result.overall, note)]
    periods = result.by_period[result.by_period["series"] == ALL].drop(columns="series")
    if len(periods):
        note = period_note(result.plan, periods["period"].unique().tolist())
        note += " Over few vintages, a lucky forecast by the baseline makes Relative very large."
        caption = "The same, by the period in which the vintage lies."
        tables.append(table("overall_by_period", caption, periods, note))
    return Section("Overall", [*_relative_errors(result), *map(_counting_forecasts, tables)])


def _by_series(result: PanelBacktest) -> Section:
    note = "Among so many tests, some p-values are small by chance."
    scores = table("scores", "Scores of each series.", result.scores, note, folded=True)
    return Section("By series", [_counting_forecasts(scores)])


def _accounting(result: PanelBacktest) -> list[Section]:
    blocks = []
    if len(result.left_out):
        blocks.append(table("left_out", "Series that have no score.", result.left_out))
    if len(result.problems):
        blocks.append(table("problems", "Failed and flagged fits.", result.problems, folded=True))
    return [Section("What was left out", blocks)] if blocks else []


def _counting_forecasts(scores: Table) -> Table:
    return replace(scores, columns={**(scores.columns or {}), "n": "Forecasts"})


def _relative_errors(result: PanelBacktest) -> list[Figure]:
    """A row for each series, and a mark for each method."""
    rivals = result.scores[result.scores["method"] != result.baseline]
    ratios = rivals.pivot(index="series", columns="method", values="relative_rmse")
    ratios = ratios.where(ratios > 0).dropna(how="all").dropna(axis=1, how="all")
    if ALL not in ratios.index:
        return []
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
    figure = Figure(
        "backtest-by-series",
        f"Each method's RMSE over that of {result.baseline}, by series. A mark to the left of the "
        "line is more accurate. The first row is the mean over series.",
        [Panel(partial(draw, part), x_label="Relative RMSE, log scale") for part in parts],
        legend=[keys[name] for name in result.plan.methods if name in ratios],
        height=0.8 + _INCHES_A_ROW * rows,
        wide=len(parts) == 1,
    )
    return [figure]
