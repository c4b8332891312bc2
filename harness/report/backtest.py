"""A backtest's report."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness._util.files import user_path
from harness.backtest import Backtest
from harness.report import backtest_figures as figures
from harness.report import backtest_findings as findings
from harness.report.backtest_opening import opening
from harness.report.backtest_parts import methods, period_note, table
from harness.report.document import Block, Bullets, Document, Section, Table
from harness.report.prose import sentences
from harness.report.write import write_document

_ON_P_VALUES = (
    "Typical is the mean over vintages of (A − B) / (A + B), where A is the size of the method's "
    "error and B that of the baseline's. A verdict rests on its test, which a few large errors "
    "cannot decide. Each p is two-sided and is for one comparison, and a verdict corrects for "
    "their number by Holm's method. A dash means too few vintages to test."
)
_MEAN_ERRORS = "Errors in the mean over the horizon."
_BY_PERIOD = "The same, by the period in which the vintage lies."


def write_report(result: Backtest, folder: Path | str, export: bool = False) -> Path:
    """Write `report.html` in `folder` and, with `export`, the files for a paper."""
    return write_document(document(result), user_path(folder), export)


def document(result: Backtest) -> Document:
    """The page: the answer first, then the evidence for it."""
    plan = result.plan
    if plan.is_panel:
        what = "inflation forecasts" if plan.is_inflation else "forecasts"
        title = f"Backtest of {what} across {len(result.series)} series"
        evidence = _across_series(result)
    else:
        title, evidence = f"Backtest of {findings.subject(plan)} forecasts", _of_one_series(result)
    return Document(
        title,
        [*_by_period(result), methods(plan), *evidence, _accounting(result)],
        subtitle=findings.description(result),
        opening=opening(result),
        caveats=_caveats(result),
        stamp="Revised data, not real-time." if plan.is_panel or result.sources.revised else "",
        held_in={"overall_by_period": ["by_period"]},
    )


def _caveats(result: Backtest) -> list[str]:
    """The notes that the main limit has not already given, as one paragraph."""
    limit = findings.main_limit(result)
    notes = [note for note in result.notes if not limit.startswith(note.rstrip("."))]
    if result.plan.is_panel and len(result.left_out):
        notes.insert(0, f"{len(result.left_out)} series left out: the last section says why.")
    return [" ".join(notes)] if notes else []


def _by_period(result: Backtest) -> list[Section]:
    points = findings.by_period(result)
    return [Section("By period", [Bullets(points)])] if points else []


def _of_one_series(result: Backtest) -> list[Section]:
    sections = []
    if result.series:
        sections += [_accuracy(result), _horizons(result)]
    if len(result.coverage):
        sections.append(_intervals(result.coverage))
    if len(used := result.details[result.details["method"] == "analogue"]):
        sections.append(_episodes(used))
    return sections


def _across_series(result: Backtest) -> list[Section]:
    if not result.series:
        return []
    note = "Among so many tests, some p-values are small by chance."
    scores = table("scores", "Scores of each series.", result.scores, note, folded=True)
    names = result.sources.names
    each = [f"{code} is {names[code]}" for code in result.series if code in names]
    key = [f"{'; '.join(each)}."] if each else []
    return [_overall(result), Section("By series", [*key, _counting_forecasts(scores)])]


def _accuracy(result: Backtest) -> Section:
    scores = result.scores
    note = (
        "Bias is forecast less outcome. Relative is RMSE over that of "
        f"{result.baseline}. DM is the Diebold-Mariano statistic against it, negative for the more "
        f"accurate method, with a variance that allows for overlapping horizons. {_ON_P_VALUES}"
    )
    note = sentences(note, findings.despite_small_p(scores))
    blocks: list[Block] = [table("scores", _MEAN_ERRORS, scores, note)]
    if (scores["n"] > 0).sum() > 1:
        blocks.append(figures.cumulative_loss(result))
    if len(periods := result.by_period):
        note = period_note(result.plan, periods["period"].unique().tolist())
        blocks.append(table("by_period", _BY_PERIOD, periods, note))
    return Section("Accuracy", [*blocks, figures.forecasts(result)])


def _overall(result: Backtest) -> Section:
    blocks: list[Block] = []
    if figure := figures.by_series(result):
        blocks.append(figure)
    note = (
        "Each score is a mean over series. Bias is forecast less outcome, and Relative is RMSE "
        f"over that of {result.baseline}. DM tests whether that is 1, and is negative for the more "
        "accurate method. It adds up the series at each vintage, so a shock that they share counts "
        f"once. {_ON_P_VALUES}"
    )
    note = sentences(note, findings.despite_small_p(result.overall))
    blocks.append(_counting_forecasts(table("overall", _MEAN_ERRORS, result.overall, note)))
    if len(periods := result.overall_by_period):
        note = period_note(result.plan, periods["period"].unique().tolist())
        note += " Over few vintages, a lucky forecast by the baseline makes Relative very large."
        blocks.append(_counting_forecasts(table("overall_by_period", _BY_PERIOD, periods, note)))
    return Section("Overall", blocks)


def _counting_forecasts(scores: Table) -> Table:
    return replace(scores, columns={**(scores.columns or {}), "n": "Forecasts"})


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
    caption = "Vintages by method."
    if result.plan.is_panel:
        caption = "Vintages by method, summed over the series."
    blocks = [table("counts", caption, result.counts, note)]
    if result.plan.is_panel and len(result.left_out):
        blocks.append(table("left_out", "Series that have no score.", result.left_out))
    if len(result.problems):
        blocks.append(table("problems", "Failed and flagged fits.", result.problems, folded=True))
    return Section("What was scored", blocks)
