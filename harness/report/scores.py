"""The scoreboard in a run's report: the scores, the forecasts and their calibration."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.inference.periods import month_numbers
from analysis.scoring.densities import DENSITY_SCORES
from analysis.scoring.scoreboard import Scoreboard
from harness.report import style
from harness.report.document import Block, Bullets, Figure, Panel, Section, Table
from harness.report.looks import Looks
from harness.report.panels import OUTCOME
from harness.report.prose import left_out, sentences
from harness.report.score_findings import LOSSES, leading
from harness.results.words import Words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from harness.results.results import Results
    from harness.results.scores import Scores

_HEADINGS = {
    "question": "Question",
    "horizon": "Horizon",
    "name": "Forecaster",
    "n": "n",
    "rmse": "RMSE",
    "relative_rmse": "Relative",
    "bias": "Bias",
    "mae": "MAE",
    "p_value": "p",
    "wins": "Wins",
    "iqr": "Dispersion",
}
_DENSITY_HEADINGS = {
    "crps": "CRPS",
    "rps": "RPS",
    "coverage": "Inside",
    "stated_coverage": "Stated",
}
_DIGITS = dict.fromkeys(("rmse", "p_value", "p_adjusted", "crps", "rps"), 3)
HELD_IN = {
    "scoreboard_accuracy": ["estimates"],
    "scoreboard": ["scores"],
    "scoreboard_by_cutoff": ["scores_by_cutoff"],
    "scoreboard_regressions": ["regressions"],
    "scoreboard_densities": ["scores"],
}
"""The files in `results/` that hold each table's numbers."""
_CALIBRATION = "Stated probability", "Share of outcomes below"
_LONG = 16
"""A table with more rows is folded."""
_ROWS, _MAX_QUESTIONS, _MAX_LINES = 200, 6, 6
_HOW_TO_READ = (
    "n counts vintages. RMSE is the root "
    "mean squared error, and Relative divides it by that of the first benchmark. Bias is forecast "
    "less outcome, and MAE is the mean absolute error. p is from the Diebold-Mariano test against "
    "the first benchmark, for squared errors at one horizon. It is weak, and the verdicts do not "
    "rest on it. A dash means too few vintages to test. Wins is the "
    "share of vintages with the smaller error. Dispersion is the mean interquartile range within "
    "the panel."
)


def sections(scores: Scores | None, run: Results) -> list[Section]:
    """What leads the report of a run that has been scored."""
    if scores is None:
        return []
    board = scores.board
    if not board.scores["n"].any():
        return [Section("Scoreboard", [Bullets(scores.notes)])]
    main = leading(board, board.scores)
    blocks: list[Block] = [
        "Are the models' forecasts any better than the benchmarks'? Each model is represented by "
        "the median of its personas or, with fewer than two, of its repetitions.",
        Bullets(scores.notes),
        *_accuracy(board),
        _table("scoreboard", "Errors by question and horizon.", main, _HEADINGS, _HOW_TO_READ),
    ]
    if len(board.by_cutoff):
        caption = "The same, before and after the training cutoff. Only the second is a forecast."
        headings = {"cutoff": "Cutoff", "sample": "Sample"} | _HEADINGS
        blocks.append(
            _table("scoreboard_by_cutoff", caption, leading(board, board.by_cutoff), headings)
        )
    blocks += [_against_outcomes(run, scores), _regressions(board)]
    found = [Section("Scoreboard", blocks)]
    if len(board.calibration):
        found.append(Section("Stated uncertainty", _uncertainty(run, board, main)))
    return [replace(part, blocks=[_keyed(scores, each) for each in part.blocks]) for part in found]


def _keyed(scores: Scores, block: Block) -> Block:
    """A table or figure with what it needs to be read alone. A table's key goes above it."""
    if not isinstance(block, Table | Figure):
        return block
    if isinstance(block, Figure):
        return replace(block, note=sentences(block.note, scores.outcome_key))
    horizons = scores.horizon_key if "horizon" in block.frame else ""
    return replace(
        block,
        note=sentences(horizons, block.note, scores.outcome_key),
        note_first=True,
        folded=block.folded or len(block.frame) > _LONG,
    )


def _table(
    name: str, caption: str, rows: pd.DataFrame, headings: dict[str, str], note: str = ""
) -> Table:
    shown = {column: text for column, text in headings.items() if rows[column].notna().any()}
    return Table(name, caption, rows[list(shown)], shown, _DIGITS, note, _ROWS)


def _accuracy(board: Scoreboard) -> list[Table]:
    rows = leading(board, board.accuracy)
    if rows.empty:
        return []
    headings = {
        "name": "Model",
        "benchmark": "Benchmark",
        "question": "Question",
        "loss": "Judged by",
        "n": "n",
        "value": "Difference",
        "ci_low": "From",
        "ci_high": "To",
        "p_adjusted": "p",
    }
    note = (
        "At each vintage, A is the model's loss summed over the horizons, and B is the "
        "benchmark's. Difference is the mean of (A − B) / (A + B), with its 95% interval. It is 0 "
        "for equal losses, −0.33 for half the benchmark's and −1 for none. p has Holm's correction "
        "for a model's questions and variants, and the interval does not. So an interval can "
        "exclude 0 where p, which gives the verdict, is above 0.05. Where a model has forecasts "
        "after its cutoff, only those count."
    )
    caption = "Accuracy at a typical vintage, with one test for each question."
    rows = rows.assign(loss=rows["loss"].map(LOSSES))
    if rows["loss"].nunique() == 1:
        caption += f" The loss is the {rows['loss'].iloc[0]}."
        del headings["loss"]
    return [_table("scoreboard_accuracy", caption, rows, headings, note)]


def _keys(run: Results, board: Scoreboard, names: Iterable[str]) -> dict[str, style.Key]:
    """One look for a forecaster in every figure. If there are too many, the models go first."""
    rows = leading(board, board.scores).sort_values("persona", ascending=False, kind="stable")
    keys = Looks(run).of("model", rows["name"].unique()[:_MAX_LINES])
    return {name: keys[name] for name in names if name in keys}


def _against_outcomes(run: Results, scores: Scores) -> Figure:
    board = scores.board
    rows = leading(board, board.forecasts).query("scored")
    questions, names = board.scores.query("n > 0")["question"].unique(), rows["name"].unique()
    keys = _keys(run, board, names)

    def draw(own: pd.DataFrame, axes: Axes) -> None:
        own = own.assign(year=1970 + month_numbers(own["vintage"], "start") / 12).sort_values(
            "year"
        )
        for name, line in own[own["name"].isin(keys)].groupby("name", sort=False):
            look = keys[str(name)].styled(markevery=max(1, len(line) // 8), linewidth=1)
            axes.plot(line["year"], line["value"], **look)
        lone = "x" if own["year"].nunique() == 1 else "none"
        axes.plot(own["year"], own["outcome"], **OUTCOME.styled(marker=lone))
        style.month_axis(axes)

    panels = []
    for question in questions[:_MAX_QUESTIONS]:
        own = rows[rows["question"] == question]
        for horizon in sorted({own["horizon"].min(), own["horizon"].max()}):
            title = f"{style.shorten(question, 20)}, horizon {horizon}"
            drawn = partial(draw, own[own["horizon"] == horizon])
            panels.append(Panel(drawn, title, "Vintage", Words(run.question(question)).axis))
    selection = left_out(
        questions=(questions[:_MAX_QUESTIONS], questions), forecasters=(keys, names)
    )
    return Figure(
        "scoreboard-forecasts",
        "Each vintage's forecast and its outcome, at the nearest and the farthest horizon.",
        panels,
        legend=[OUTCOME, *keys.values()],
        height=2.1,
        note=sentences(scores.horizon_key, selection),
    )


def _regressions(board: Scoreboard) -> Table:
    rows = leading(board, board.regressions)
    headings = {"regression": "Regression"} | dict(list(_HEADINGS.items())[:4])
    headings |= {
        "intercept": "Intercept",
        "slope": "Slope",
        "slope_se": "Its error",
        "p_value": "p",
    }
    note = (
        "Mincer-Zarnowitz regresses the outcome on the forecast. An efficient forecast has an "
        "intercept of 0 and a slope of 1, but the test of that raises too many false alarms to "
        "be shown. Coibion-Gorodnichenko regresses the outcome less the forecast on the "
        "forecast's last revision, and p tests a slope of 0. A positive slope there means too "
        "little reaction to news. A model's sampling noise pulls that slope down, so its other "
        "repetitions serve as an instrument. Without repetitions, a model has no test. The test "
        "is stricter than the slope over its error, which is too small with few vintages."
    )
    caption = "Did the forecasts use what was known?"
    return Table(
        "scoreboard_regressions",
        caption,
        rows[list(headings)],
        headings,
        _DIGITS,
        note,
        _ROWS,
        True,
    )


def _uncertainty(run: Results, board: Scoreboard, main: pd.DataFrame) -> list[Block]:
    rows = leading(board, board.calibration)
    keys = _keys(run, board, rows["name"].unique())

    def draw(own: pd.DataFrame, axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.6)
        for name, line in own[own["name"].isin(keys)].groupby("name", sort=False):
            axes.plot(line["stated"], line["observed"], **keys[str(name)].style)

    note = (
        "CRPS is the continuous ranked probability score, and RPS is its form for bins. Lower is "
        "better. Inside is the share of outcomes between the outermost quantiles, or in the bins "
        "that hold the central 80%. Stated is the probability that the forecaster gave to that."
    )
    headings = dict(list(_HEADINGS.items())[:4]) | _DENSITY_HEADINGS
    stated = main.dropna(subset=DENSITY_SCORES, how="all")
    figure = Figure(
        "scoreboard-calibration",
        "How often the outcome lay below a value, by the probability given to that. Honest "
        "probabilities lie on the diagonal, and a flatter line means too much confidence.",
        [
            Panel(partial(draw, own), Words(run.question(str(question))).variable, *_CALIBRATION)
            for question, own in list(rows.groupby("question", sort=False))[:_MAX_QUESTIONS]
        ],
        legend=list(keys.values()),
    )
    return [
        _table("scoreboard_densities", "Scores of the densities.", stated, headings, note),
        figure,
    ]
