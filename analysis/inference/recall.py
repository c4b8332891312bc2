"""What a model knows when asked outright: the outcomes, and the date of an undated table."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from analysis.inference.gap import COMPARISON, POOLED
from analysis.inference.periods import month_numbers
from analysis.inference.welch import ALPHA, ROUNDING

NEAR = 3
"""A guess this many months off still tells the model which episode it is in."""
RECOGNISED = 0.25
"""With this share of guesses near the truth, a model is not blind. Chance is far lower."""


def recall_scores(recalls: pd.DataFrame, surprises: pd.DataFrame) -> pd.DataFrame:
    """How close recalled outcomes come, for each model and vintage, and over all vintages.

    `rmse` is over single answers' months. Two guesses that know no month's figure stand beside
    it: the real-time forecast (`benchmark_rmse`), and the mean of all the outcomes asked for
    (`constant_rmse`), which beats the forecast wherever surprises are large. `remembered` =
    1 − (rmse / the smaller of the two)² is 1 for perfect recall, and 0 or less for none.
    `surprise` is the mean outcome less the benchmark.
    """
    scored = recalls.merge(surprises, on=["vintage", "month"])
    own = ["model", "variant"]
    # Each vintage counts once in the constant, as it does in the row for all vintages.
    levels = scored.groupby(COMPARISON, observed=True)["outcome"].mean()
    scored = scored.join(levels.groupby(own).mean().rename("constant"), on=own)
    guesses = {"rmse": "value", "benchmark_rmse": "benchmark", "constant_rmse": "constant"}
    for name, guess in guesses.items():
        scored[name] = (scored[guess] - scored["outcome"]) ** 2
    values = ["value", "outcome", "surprise", *guesses]
    table = scored.groupby(COMPARISON, observed=True)[values].mean().astype(float).reset_index()
    overall = table.groupby(own, observed=True)[values].mean().reset_index()
    table = pd.concat([table, overall.assign(vintage=POOLED)], ignore_index=True)
    uninformed = table[["benchmark_rmse", "constant_rmse"]].min(axis=1)
    table["remembered"] = 1 - table["rmse"] / uninformed.where(uninformed > ROUNDING)
    table[list(guesses)] **= 0.5
    table = table.sort_values(["variant", "model", "vintage"], ignore_index=True)
    columns = ["model", "vintage", *values, "remembered", "variant"]
    return table[columns].rename(columns={"value": "recalled"})


def date_scores(guesses: pd.DataFrame) -> pd.DataFrame:
    """The shares of guesses that are `exact`, and `near` (within three months), by vintage.

    The interval for `near` is Clopper and Pearson's (1934). The row for all vintages has none:
    its guesses are about a few tables, some far easier to place than others.
    """
    miss = (month_numbers(guesses["guess"]) - month_numbers(guesses["truth"])).abs()
    scored = guesses.assign(exact=miss == 0, near=miss <= NEAR, miss=miss)
    scored = pd.concat([scored, scored.assign(vintage=POOLED)])
    groups = scored.groupby(["variant", "model", "vintage"], observed=True)
    table = groups[["exact", "near"]].mean()
    table = table.assign(n=groups.size(), median_miss=groups["miss"].median()).reset_index()
    hits = (table["near"] * table["n"]).round()
    misses = table["n"] - hits
    table["ci_low"] = np.where(hits > 0, betaincinv(hits, misses + 1, ALPHA / 2), 0.0)
    table["ci_high"] = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - ALPHA / 2), 1.0)
    table.loc[table["vintage"] == POOLED, ["ci_low", "ci_high"]] = np.nan
    columns = "model vintage n exact near ci_low ci_high median_miss variant"
    return table[columns.split()]
