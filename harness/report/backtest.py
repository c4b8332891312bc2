"""A backtest's report."""

from pathlib import Path

import pandas as pd

from harness._util.files import user_path
from harness.backtest import Backtest, PanelBacktest
from harness.report import backtest_figures as figures
from harness.report import backtest_findings as findings
from harness.report import backtest_panel
from harness.report.backtest_parts import methods, period_note, table
from harness.report.document import Block, Bullets, Document, Notice, Section
from harness.report.write import write_document


def write_report(
    result: Backtest | PanelBacktest, folder: Path | str, export: bool = False
) -> Path:
    """Write `report.html` in `folder` and, with `export`, the files for a paper."""
    page = document(result) if isinstance(result, Backtest) else backtest_panel.document(result)
    return write_document(page, user_path(folder), export)


def document(result: Backtest) -> Document:
    """The page: the summary first, then the evidence for it."""
    sections = [_summary(result), methods(result.plan)]
    if result.scores["n"].any():
        sections += [_accuracy(result), _horizons(result)]
    if len(result.coverage):
        sections.append(_intervals(result.coverage))
    if len(used := result.details[result.details["method"] == "analogue"]):
        sections.append(_episodes(used))
    return Document(
        f"Backtest of {findings.subject(result.plan)} forecasts",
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


def _accuracy(result: Backtest) -> Section:
    scores = result.scores
    note = (
        "Bias is forecast less outcome. Relative is RMSE over that of "
        f"{result.baseline}. DM is the Diebold-Mariano statistic against it, negative for the more "
        "accurate method, with a variance that allows for overlapping horizons. Its p is two-sided "
        "and is for one comparison; the summary multiplies it by the number of comparisons before "
        "holding it to 5%. A dash means too few vintages to test."
    )
    blocks: list[Block] = [table("scores", "Errors in the mean over the horizon.", scores, note)]
    if (scores["n"] > 0).sum() > 1:
        blocks.append(figures.cumulative_loss(result))
    if len(periods := result.by_period):
        note = period_note(result.plan, periods["period"].unique().tolist())
        caption = "The same, by the period in which the vintage lies."
        blocks.append(table("by_period", caption, periods, note))
    return Section("Accuracy", [*blocks, figures.forecasts(result)])


def _horizons(result: Backtest) -> Section:
    scores = table("by_horizon", "Scores by horizon.", result.by_horizon, folded=True)
    return Section("By horizon", [figures.by_horizon(result), scores])


def _intervals(coverage: pd.DataFrame) -> Section:
    of_mean = coverage[coverage["target"] == "mean"]
    blocks: list[Block] = [
        "The intervals are normal and take the estimated model as true. The table gives the share "
        "of outcomes that fell inside, below and above them. Overlapping forecasts miss together, "
        "so these shares are less precise than the number of vintages suggests.",
        table("coverage_of_mean", "Intervals for the mean over the horizon.", of_mean),
        table("coverage", "With single periods.", coverage, folded=True),
    ]
    return Section("Intervals", blocks)


def _episodes(details: pd.DataFrame) -> Section:
    used = details[["vintage", "correction", "arma_share", "episodes"]]
    blocks: list[Block] = [
        "analogue adds to arma's forecast the errors that followed similar past months. The weight "
        "left to arma rises towards one when no month is alike.",
        table("episodes", "The precedents chosen at each vintage.", used, folded=True),
    ]
    return Section("Precedents", blocks)


def _accounting(result: Backtest) -> Section:
    note = (
        "Failed: the method could not run. Incomplete: some outcomes are not yet published. "
        "Dropped: another method failed there. Flagged fits are doubtful, but scored."
    )
    blocks = [table("counts", "Vintages by method.", result.counts, note)]
    if len(result.problems):
        blocks.append(table("problems", "Failed and flagged fits.", result.problems, folded=True))
    return Section("What was scored", blocks)
