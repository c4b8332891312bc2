"""A backtest's report."""

from pathlib import Path

import pandas as pd

from harness._util.files import user_path
from harness.backtest import Backtest
from harness.backtest.notes import span
from harness.report import backtest_figures as figures
from harness.report import backtest_findings as findings
from harness.report.document import Block, Bullets, Document, Notice, Section, Table
from harness.report.write import write_document

_HEADINGS = {
    "n": "Vintages",
    "rmse": "RMSE",
    "relative_rmse": "Relative",
    "mae": "MAE",
    "dm": "DM",
    "p_value": "p",
    "horizon": "Months ahead",
    "level": "Stated",
    "coverage": "Inside",
    "width": "Mean width",
    "correction": "Added to arma",
    "arma_share": "Left to arma",
    "episodes": "Episodes and their weights",
}
_DIGITS = {"rmse": 3, "relative_rmse": 3, "p_value": 3}
_LEARNS = "Learns from four lags of every series in the vintage, with"
_METHODS = {
    "arma": "The benchmark: an ARMA(1,1) model of inflation, estimated on its history since 1960.",
    "last-year": "Repeats the mean of the last twelve months.",
    "constant": "Always says 2%, whatever the data. That is the Federal Reserve's target, which "
    "it announced only in 2012, so the number carries some hindsight.",
    "similarity": "The ARMA model, estimated on 1973 to 1980 alone.",
    "ic": "Adds to arma the errors that it made in the months after February 1978.",
    "robust-ic": "Adds to arma the mean errors that it made from 1973 to 1980.",
    "kernel": "The ARMA model, with more weight on past months in which a state variable (the "
    "growth of the oil price, unless another is named) was like today's.",
    "analogue": "Adds to arma the errors that followed the past months most like today in supply "
    "prices, money, real rates, slack and inflation.",
    "mn": "A person who learns from the inflation of their own lifetime (Malmendier and Nagel).",
    "ms-ar": "An autoregression that switches between two regimes.",
    "tvp-ar": "An autoregression whose coefficients may drift from 2020 on, a date chosen with "
    "hindsight.",
    "ridge": f"{_LEARNS} a regression that shrinks every coefficient.",
    "lasso": f"{_LEARNS} a regression that keeps only a few of them.",
    "elastic-net": f"{_LEARNS} a mix of ridge and lasso.",
    "random-forest": f"{_LEARNS} an average of regression trees.",
    "neural-net": f"{_LEARNS} a small neural network.",
}


def write_report(result: Backtest, folder: Path | str, export: bool = False) -> Path:
    """Write `report.html` in `folder` and, with `export`, the files for a paper."""
    return write_document(document(result), user_path(folder), export)


def document(result: Backtest) -> Document:
    """The page: the summary first, then the evidence for it."""
    sections = [_summary(result), _methods(result)]
    if result.scores["n"].any():
        sections += [_accuracy(result), _horizons(result)]
    if len(result.coverage):
        sections.append(_intervals(result.coverage))
    if len(used := result.details[result.details["method"] == "analogue"]):
        sections.append(_episodes(used))
    return Document(
        f"Backtest of {result.plan.series} inflation forecasts",
        [*sections, _accounting(result)],
        subtitle=findings.description(result),
        stamp="Revised data, not real-time." if result.sources.revised else "",
    )


def _summary(result: Backtest) -> Section:
    limit = findings.main_limit(result)
    points = [
        ("The finding.", findings.finding(result.scores, result.baseline)),
        ("The main limit.", limit),
        *findings.by_period(result),
    ]
    notes = [note for note in result.notes if not limit.startswith(note.rstrip("."))]
    blocks: list[Block] = [findings.question(result), Bullets(points)]
    return Section("Summary", [*blocks, Notice(" ".join(notes))] if notes else blocks)


def _methods(result: Backtest) -> Section:
    points = []
    for name, settings in result.plan.methods.items():
        text = _METHODS.get(name, "A method from a plug-in.")
        if changed := ", ".join(f"{key} = {value}" for key, value in settings.items()):
            text += f" That is its default; here it ran with {changed}."
        points.append((f"{name}.", text))
    return Section("The methods", [Bullets(points)])


def _accuracy(result: Backtest) -> Section:
    scores = result.scores
    note = (
        "Bias is forecast less outcome. Relative is RMSE over that of "
        f"{result.baseline}. DM is the Diebold-Mariano statistic against it, negative for the more "
        "accurate method, with a variance that allows for overlapping horizons. Its p is two-sided "
        "and is for one comparison; the summary multiplies it by the number of comparisons before "
        "holding it to 5%. A dash means too few vintages to test."
    )
    blocks: list[Block] = [_table("scores", "Errors in the mean over the horizon.", scores, note)]
    if (scores["n"] > 0).sum() > 1:
        blocks.append(figures.cumulative_loss(result))
    if len(periods := result.by_period):
        spans = "; ".join(
            f"{name}: {' and '.join(map(span, filter(None, result.plan.ranges(name))))}"
            for name in periods["period"].unique()
        )
        note = (
            f"{spans}. The surge, the vintages outside it, 2021 and 2022 were chosen by how they "
            "turned out, so they have no test."
        )
        caption = "The same, by the period in which the vintage lies."
        blocks.append(_table("by_period", caption, periods, note))
    return Section("Accuracy", [*blocks, figures.forecasts(result)])


def _horizons(result: Backtest) -> Section:
    table = _table("by_horizon", "Scores by horizon.", result.by_horizon, folded=True)
    return Section("By horizon", [figures.by_horizon(result), table])


def _intervals(coverage: pd.DataFrame) -> Section:
    of_mean = coverage[coverage["target"] == "mean"]
    blocks: list[Block] = [
        "The intervals are normal and take the estimated model as true. The table gives the share "
        "of outcomes that fell inside, below and above them. Overlapping forecasts miss together, "
        "so these shares are less precise than the number of vintages suggests.",
        _table("coverage_of_mean", "Intervals for the mean over the horizon.", of_mean),
        _table("coverage", "With single months.", coverage, folded=True),
    ]
    return Section("Intervals", blocks)


def _episodes(details: pd.DataFrame) -> Section:
    used = details[["vintage", "correction", "arma_share", "episodes"]]
    blocks: list[Block] = [
        "analogue adds to arma's forecast the errors that followed similar past months. The weight "
        "left to arma rises towards one when no month is alike.",
        _table("episodes", "The precedents chosen at each vintage.", used, folded=True),
    ]
    return Section("Precedents", blocks)


def _accounting(result: Backtest) -> Section:
    note = (
        "Failed: the method could not run. Incomplete: some outcomes are not yet published. "
        "Dropped: another method failed there. Flagged fits are doubtful, but scored."
    )
    blocks = [_table("counts", "Vintages by method.", result.counts, note)]
    if len(result.problems):
        blocks.append(_table("problems", "Failed and flagged fits.", result.problems, folded=True))
    return Section("What was scored", blocks)


def _table(
    name: str, caption: str, frame: pd.DataFrame, note: str = "", folded: bool = False
) -> Table:
    shown = frame.columns.drop(["target"] if name == "coverage_of_mean" else [])
    headings = {column: _HEADINGS.get(column, column.capitalize()) for column in shown}
    return Table(name, caption, frame, headings, _DIGITS, note, 400, folded)
