"""What a model knows when asked outright: the outcomes, and the date of an undated table."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from analysis.inference.gap import COMPARISON, POOLED
from analysis.inference.periods import month_numbers
from analysis.inference.welch import ALPHA, CANNOT_TELL, ROUNDING, holm

NEAR = 3
"""A guess this many months off still tells the model which episode it is in."""
RECOGNISED = 0.25
"""With this share of guesses near the truth, a model may not be blind."""
DATES, SELDOM = "dates the tables", "seldom near"
_SHUFFLES = 1999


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

    `chance` is what `near` would be if the model's guesses were shuffled among the tables, so the
    two are equal for a model that always names one date. The row for all vintages has `p_holm`, for
    the test that guesses miss by less than shuffled ones, and a `finding`: "seldom near", or else
    "dates the tables" if it passes that test, and "cannot tell" if not.
    """
    own = ["variant", "model"]
    scored = guesses.assign(**{key: month_numbers(guesses[key]) for key in ("guess", "truth")})
    miss = (scored["guess"] - scored["truth"]).abs()
    scored = scored.assign(exact=miss == 0, near=miss <= NEAR, miss=miss, chance=0.0, p=np.nan)
    for _, each in scored.groupby(own, observed=True):
        near = {t: ((each["guess"] - t).abs() <= NEAR).mean() for t in each["truth"].unique()}
        scored.loc[each.index, "chance"] = each["truth"].map(near)
        scored.loc[each.index, "p"] = _shuffled_p(each["guess"], each["truth"])
    scored = pd.concat([scored.assign(p=np.nan), scored.assign(vintage=POOLED)])
    groups = scored.groupby([*own, "vintage"], observed=True)
    table = groups[["exact", "near", "chance", "p"]].mean()
    table = table.assign(n=groups.size(), median_miss=groups["miss"].median()).reset_index()
    hits = (table["near"] * table["n"]).round()
    misses = table["n"] - hits
    table["ci_low"] = np.where(hits > 0, betaincinv(hits, misses + 1, ALPHA / 2), 0.0)
    table["ci_high"] = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - ALPHA / 2), 1.0)
    table.loc[table["vintage"] == POOLED, ["ci_low", "ci_high"]] = np.nan
    table["p_holm"] = holm(table, ["variant"])
    cases = [table["vintage"] != POOLED, table["near"] < RECOGNISED, table["p_holm"] < ALPHA]
    table["finding"] = np.select(cases, ["", SELDOM, DATES], CANNOT_TELL)
    columns = "model vintage n exact near ci_low ci_high chance median_miss p_holm finding variant"
    return table[columns.split()]


def _shuffled_p(guesses: pd.Series, truths: pd.Series) -> float:
    """How often shuffled guesses miss by as little, in months. One table gives no test."""
    if truths.nunique() < 2:
        return np.nan
    # Sorted, so that the order of the answers changes nothing.
    given, true, rng = np.sort(guesses), np.sort(truths), np.random.default_rng(0)
    totals = np.array([np.abs(rng.permutation(given) - true).sum() for _ in range(_SHUFFLES)])
    return float(1 + (totals <= (guesses - truths).abs().sum()).sum()) / (1 + _SHUFFLES)
