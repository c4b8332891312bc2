"""What the diagnostic sections share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from analysis.inference.gap import POOLED
from harness.report import statements
from harness.report.document import Panel, Section, Table
from harness.report.finding import Lead
from harness.report.panels import Line, draw_by_vintage
from harness.report.prose import in_words
from harness.report.view import View, rows

MOST_ROWS = 6
"""Of a table on the first screen."""


@dataclass(frozen=True)
class Diagnostic(Section):
    """A section on one question about the gap."""

    finding: str = ""
    """Its result in one sentence, for the report's opening."""
    lead: Lead | None = None
    """Its result with its size, for the first screen of a study that was built for it."""
    estimate: pd.Series | None = field(default=None, compare=False)
    """The row of `run.estimates` that its finding rests on."""


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows for the mean over vintages."""
    return table[table["vintage"] == POOLED]


def allowing_for_tests(table: pd.DataFrame) -> str:
    """To follow "not clear": the reason, if the interval of one of these rows excludes zero."""
    return f" {statements.CORRECTED}" if any(map(statements.side_of_zero, rows(table))) else ""


def the_gap(view: View) -> str:
    """Δ with its definition, for a first screen."""
    return "gap Δ, “{}” less “{}”,".format(*view.study.pair)


def exhibit(
    view: View,
    name: str,
    caption: str,
    frame: pd.DataFrame,
    columns: Mapping[str, str],
    **digits: int,
) -> Table:
    """A first screen's table, with its vintages in words. `digits` is for pure numbers."""
    if "vintage" in frame:
        frame = frame.assign(vintage=frame["vintage"].map(in_words).replace(POOLED, "Mean"))
    digits = dict.fromkeys(columns, view.digits) | digits
    return Table(name, caption, frame[list(columns)], columns, digits, max_rows=MOST_ROWS)


def gap_panel(
    view: View, title: str, lines: Sequence[Line], vintages: list[str], y_range: tuple[float, float]
) -> Panel:
    """Gaps across vintages."""
    draw = partial(draw_by_vintage, lines, vintages, y_range)
    return Panel(draw, title, "Vintage", view.words.difference_axis("Difference in"))
