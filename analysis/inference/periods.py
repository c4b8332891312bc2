"""Periods of any frequency on one time axis."""

import pandas as pd


def period_name(period: str) -> str:
    """One of "month", "quarter" and "year", by how a period is written."""
    return "month" if "-" in period else "quarter" if "Q" in period else "year"


def period_numbers(periods: pd.Series) -> pd.Series:
    """Periods of one frequency as numbers, so that neighbours differ by one."""
    return periods.map({text: pd.Period(text).ordinal for text in periods.unique()}).astype(int)


def month_numbers(periods: pd.Series) -> pd.Series:
    """Periods such as "2009-01", "2009Q1" or "2009" as a count of months to their start."""
    numbers = {text: pd.Period(text).asfreq("M", "start").ordinal for text in periods.unique()}
    return periods.map(numbers).astype(int)
