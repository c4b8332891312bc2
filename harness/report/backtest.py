"""A backtest's report."""

import math
from pathlib import Path

from harness._util.files import user_path
from harness.backtest import Backtest
from harness.backtest.notes import description
from harness.report import backtest_figures as figures
from harness.report.cells import number
from harness.report.document import Block, Document, Section, Table
from harness.report.write import write_document

_SCORES = {
    "method": "Method",
    "n": "Vintages",
    "rmse": "RMSE",
    "relative_rmse": "Relative",
    "bias": "Bias",
    "mae": "MAE",
    "dm": "DM",
    "p_value": "p",
}
_DIGITS = {"rmse": 3, "relative_rmse": 3, "p_value": 3}
_ROWS = 400


def write_report(result: Backtest, folder: Path | str, export: bool = False) -> Path:
    """Write `report.html` in `folder` and, with `export`, the files for a paper."""
    return write_document(document(result), user_path(folder), export)


def document(result: Backtest) -> Document:
    sections = []
    if result.scores["n"].any():
        sections += [_accuracy(result), _horizons(result), *_intervals(result)]
    return Document(
        f"Backtest of {result.plan.series} inflation forecasts",
        [*sections, *_episodes(result), _accounting(result)],
        subtitle=description(result),
        caveats=result.notes,
        stamp="Revised data, not real-time." if result.sources.revised else "",
    )


def _accuracy(result: Backtest) -> Section:
    best = result.scores.sort_values("rmse").iloc[0]
    verdict = f"{best['method']} has the lowest RMSE, {number(best['rmse'])} percentage points."
    if not math.isnan(p_value := best["p_value"]):
        clear = "significant" if p_value < 0.05 else "not significant"
        verdict += f" Its lead over {result.baseline} is {clear} at the 5% level."
    note = (
        "Bias is forecast less outcome. Relative is RMSE over that of "
        f"{result.baseline}. DM is the Diebold-Mariano statistic against it, negative for the more "
        "accurate method, with a variance that allows for overlapping horizons. Its p is two-sided "
        "and is not corrected for the number of comparisons. A dash means too few vintages to test."
    )
    blocks: list[Block] = [
        verdict,
        Table(
            "scores", "Errors in the mean over the horizon.", result.scores, _SCORES, _DIGITS, note
        ),
    ]
    if (result.scores["n"] > 0).sum() > 1:
        blocks.append(figures.cumulative_loss(result))
    if len(result.by_period):
        columns = {"period": "Period"} | _SCORES
        spans = "; ".join(
            f"{name}: "
            + " and ".join(_within(result, *span) for span in ranges if _within(result, *span))
            for name, ranges in result.plan.periods.items()
            if name in set(result.by_period["period"])
        )
        caption = "The same, by the period in which the vintage lies."
        blocks.append(
            Table("by_period", caption, result.by_period, columns, _DIGITS, f"{spans}.", _ROWS)
        )
    return Section("Accuracy", [*blocks, figures.forecasts(result)])


def _within(result: Backtest, first: str, last: str) -> str:
    inside = [month for month in result.plan.vintages if first <= month <= last]
    return f"{inside[0]} to {inside[-1]}" if inside else ""


def _horizons(result: Backtest) -> Section:
    columns = {"horizon": "Months ahead"} | _SCORES
    table = Table(
        "by_horizon", "Scores by horizon.", result.by_horizon, columns, _DIGITS, "", _ROWS, True
    )
    return Section("By horizon", [figures.by_horizon(result), table])


def _intervals(result: Backtest) -> list[Section]:
    coverage = result.coverage
    if coverage.empty:
        return []
    columns = {
        "method": "Method",
        "level": "Stated",
        "coverage": "Inside",
        "below": "Below",
        "above": "Above",
        "width": "Mean width",
    }
    of_mean = coverage[coverage["target"] == "mean"]
    by_month = {"target": "Target"} | columns
    blocks: list[Block] = [
        "The intervals are normal and take the estimated model as true. The table gives the share "
        "of outcomes that fell inside, below and above them. Overlapping forecasts miss together, "
        "so these shares are less precise than the number of vintages suggests.",
        Table("coverage_of_mean", "Intervals for the mean over the horizon.", of_mean, columns),
        Table("coverage", "With single months.", coverage, by_month, max_rows=_ROWS, folded=True),
    ]
    return [Section("Intervals", blocks)]


def _episodes(result: Backtest) -> list[Section]:
    columns = {
        "vintage": "Vintage",
        "correction": "Added to arma",
        "arma_share": "Left to arma",
        "episodes": "Episodes and their weights",
    }
    used = result.details[result.details["method"] == "analogue"]
    if used.empty:
        return []
    blocks: list[Block] = [
        "analogue adds to arma's forecast the errors that followed similar past months. The weight "
        "left to arma rises towards one when no month is alike.",
        Table(
            "episodes",
            "The precedents chosen at each vintage.",
            used[list(columns)],
            columns,
            max_rows=_ROWS,
            folded=True,
        ),
    ]
    return [Section("Precedents", blocks)]


def _accounting(result: Backtest) -> Section:
    note = (
        "Failed: the method could not run. Incomplete: some outcomes are not yet published. "
        "Dropped: another method failed there. Flagged fits are doubtful, but scored."
    )
    headings = {name: name.capitalize() for name in result.counts.columns}
    blocks: list[Block] = [
        Table("counts", "Vintages by method.", result.counts, headings, note=note)
    ]
    if len(result.problems):
        headings = {name: name.capitalize() for name in result.problems.columns}
        blocks.append(
            Table("problems", "Failed and flagged fits.", result.problems, headings, folded=True)
        )
    return Section("What was scored", blocks)
