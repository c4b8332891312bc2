"""Periods of any frequency on one time axis."""

import pandas as pd


def month_numbers(periods: pd.Series) -> pd.Series:
    """Periods such as "2009-01", "2009Q1" or "2009" as a count of months to their start."""
    numbers = {text: pd.Period(text).asfreq("M", "start").ordinal for text in periods.unique()}
    return periods.map(numbers).astype(int)
