"""Calendar years of a monthly series."""

import pandas as pd

YEAR = 2021


def between(monthly: pd.Series, first: int, last: int) -> pd.Series:
    """The part of a series from one year to another."""
    return monthly.loc[pd.Period(f"{first}-01") : pd.Period(f"{last}-12")]


def in_year(monthly: pd.Series, year: int = YEAR) -> pd.Series:
    """The year's twelve months, with NaN for those that `monthly` lacks."""
    return monthly.reindex(pd.period_range(f"{year}-01", periods=12, freq="M"))


def year_mean(monthly: pd.Series, year: int = YEAR) -> float:
    """NaN unless all twelve months are known."""
    return float(in_year(monthly, year).mean(skipna=False))
