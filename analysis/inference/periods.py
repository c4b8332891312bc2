"""Periods of any frequency on one time axis."""

import pandas as pd

from analysis.scoring import timing

MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def period_name(period: str) -> str:
    """One of "month", "quarter" and "year", by how a period is written."""
    return "month" if "-" in period else "quarter" if "Q" in period else "year"


def month_numbers(periods: pd.Series) -> pd.Series:
    """Periods such as "2009-01", "2009Q1" or "2009" as a count of months to their start."""
    return pd.Series(timing.month_numbers(periods, "start"), periods.index, name=periods.name)
