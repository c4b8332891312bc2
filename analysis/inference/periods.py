"""Periods of any frequency on one time axis."""

from typing import Literal

import numpy as np
import pandas as pd

MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def period_name(period: str) -> str:
    """One of "month", "quarter" and "year", by how a period is written."""
    return "month" if "-" in period else "quarter" if "Q" in period else "year"


def month_numbers(periods: pd.Series, end: Literal["start", "end"] = "start") -> pd.Series:
    """Periods such as "2009-01", "2009Q1" or "2009" as a count of months to their start or end."""
    codes, texts = pd.factorize(periods)
    months = [pd.Period(text).asfreq("M", end).ordinal for text in texts]
    return pd.Series(np.array(months, int)[codes], periods.index, name=periods.name)
