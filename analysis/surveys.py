"""What households, professionals and the Fed expected, and what they paid attention to."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.text.corpus import Corpus
from analysis.text.matcher import Matcher

FOMC_LISTS = {"inflation": "fomc-inflation", "labour": "fomc-labour"}


def spf_by_quarter(forecasts: pd.Series) -> pd.DataFrame:
    """`mean, median, iqr, n` for each survey, from individual forecasts indexed by its quarter.

    Quartiles invert the empirical distribution, averaging at its jumps (Hyndman and Fan, 1996,
    definition 2).
    """
    surveys = forecasts.dropna().groupby(level=0)
    summary = {"mean": surveys.mean(), "median": surveys.median(), "iqr": surveys.agg(_iqr)}
    return pd.DataFrame(summary | {"n": surveys.size()})


def spf_year_mean(forecasts: pd.Series, year: int) -> float:
    """The mean of the year's four survey means. NaN if a survey is missing."""
    quarters = pd.period_range(f"{year}Q1", periods=4, freq="Q")
    return float(spf_by_quarter(forecasts)["mean"].reindex(quarters).mean(skipna=False))


def age_gap(by_age: pd.DataFrame) -> pd.Series:
    """Respondents over 60 less those under 40: the survey's counterpart of the persona gap."""
    return (by_age["over_60"] - by_age["under_40"]).rename("age_gap")


def fourth_quarter_inflation(prices: pd.Series, year: int) -> float:
    """100 × (P(Q4) / P(Q4 of the year before) − 1), as the CBO and the FOMC state projections."""
    last = pd.Period(f"{year}Q4", "Q")
    before, after = prices.reindex(pd.PeriodIndex([last - 4, last]))
    return float(100 * (after / before - 1))


def fomc_wording(statements: pd.Series, matcher: Matcher) -> pd.DataFrame:
    """For each statement: `words`, and `inflation` and `labour` phrases per thousand of them.

    `inflation_share` is inflation's part of the two, so above 0.5 it dominates. `matcher` holds
    the `FOMC_LISTS`. This counts attention to a topic, not the tone taken on it.
    """
    corpus = Corpus(_without_votes(statements))
    matches = matcher.find_all(corpus)
    table = pd.DataFrame({"words": corpus.word_counts()}, statements.index)
    for topic, wordlist in FOMC_LISTS.items():
        found = matches.loc[matches["wordlist"] == wordlist, "text"].to_numpy(dtype=int)
        table[topic] = 1000 * np.bincount(found, minlength=len(table)) / table["words"]
    return table.assign(inflation_share=table["inflation"] / (table["inflation"] + table["labour"]))


def _without_votes(statements: Iterable[str]) -> list[str]:
    """The roll call, and any dissent after it, is not the Committee's view."""
    return [re.split(r"Voting\s+for\s+the", text)[0] for text in statements]


def _iqr(values: pd.Series) -> float:
    low, high = np.quantile(values, [0.25, 0.75], method="averaged_inverted_cdf")
    return float(high - low)
