"""What the diagnostic sections share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from analysis.inference.gap import POOLED
from harness.report.document import Panel, Section
from harness.report.panels import Line, draw_by_vintage
from harness.report.view import View


@dataclass(frozen=True)
class Diagnostic(Section):
    """A section on one question about the gap."""

    finding: str = ""
    """Its result in one sentence, for the report's opening."""


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows for the mean over vintages."""
    return table[table["vintage"] == POOLED]


def gap_panel(
    view: View, title: str, lines: Sequence[Line], vintages: list[str], y_range: tuple[float, float]
) -> Panel:
    """Gaps across vintages."""
    draw = partial(draw_by_vintage, lines, vintages, y_range)
    return Panel(draw, title, "Vintage", view.words.difference_axis("Difference in"))
