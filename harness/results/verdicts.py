"""Differences that an analysis makes for itself, as rows of `estimates.csv`."""

from collections.abc import Sequence

import pandas as pd

from analysis.inference.differences import POOLED, Estimates
from analysis.inference.welch import holm
from harness.results.estimates import level_table, verdicts


def judged(found: Estimates, pool: Sequence[str], **labels: str) -> pd.DataFrame:
    """Pooled and tested. Holm's correction covers one model's vintages and variants."""
    table = level_table(found, pool).assign(**labels)
    families = table.assign(is_mean=table["vintage"] == POOLED)
    adjusted = holm(families, ["model", "is_mean"], "p_value")
    return table.assign(p_adjusted=adjusted, verdict=verdicts(table["value"], adjusted))
