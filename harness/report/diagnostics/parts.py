"""What the diagnostic sections share."""

from dataclasses import dataclass

import pandas as pd

from analysis.inference.gap import POOLED
from harness.report.document import Section
from harness.report.view import rows


@dataclass(frozen=True)
class Diagnostic(Section):
    finding: str = ""
    """Its result in one sentence, for the report's opening."""


def overall(table: pd.DataFrame) -> pd.Series:
    """The row for the mean over vintages."""
    return rows(table[table["vintage"] == POOLED])[0]
