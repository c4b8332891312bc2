"""Scores over many series at once, such as the inflation of many countries."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.inference.welch import ALPHA, CANNOT_TELL, holm
from analysis.scoring.accuracy import accuracy_tests, relative_loss
from analysis.scoring.evaluation import diebold_mariano, score

ALL = "all"
COUNTS = ["compared", "better"]
TESTS = ["dm", "p_value", "accuracy", "accuracy_p"]
MORE_ACCURATE, LESS_ACCURATE = "more accurate", "less accurate"


def score_across(
    table: pd.DataFrame, baseline: str, overlap: int, by: Sequence[str] = ()
) -> pd.DataFrame:
    """`score` for each `question` of a forecast table, after rows that sum them up as "all".

    There, `n` is the number of forecasts and each score is the mean over questions. `compared`
    counts the questions that the baseline has too, and `better` those with a smaller RMSE than its.

    The test is of a mean `relative_rmse` of one. With r and b the RMSEs of the forecaster and the
    baseline on a question with n vintages, each difference in squared errors is divided by
    n b (r + b), so that they add up to r / b − 1. They are summed over the questions at each
    vintage, and that one series gets the Diebold-Mariano test. Errors may then be correlated
    across questions in any way (Driscoll and Kraay 1998; Qu, Timmermann and Zhu 2024): a shock
    that hits every country counts once.

    `accuracy` is the mean `relative_loss` in absolute errors, and `accuracy_p` is from its test.
    For "all", it is first averaged over the questions at each vintage.
    """
    keys, group = [*by, "question", "forecaster"], [*by, "forecaster"]
    each = score(table.assign(overlap=overlap), [*by, "question"], [baseline], "overlap")
    ratio = each["relative_rmse"].round(12)  # The baseline's own can fall a hair short of one.
    groups = each.assign(compared=ratio.notna(), better=ratio < 1).groupby(group, sort=False)
    means = groups[["rmse", "bias", "mae", "relative_rmse", "wins"]].mean()
    overall = groups[["n", *COUNTS]].sum().join(means).reset_index()

    place = [*by, "question", "vintage"]
    rivals = table.loc[table["forecaster"] == baseline, [*place, "error"]]
    pairs = table.merge(rivals, on=place, suffixes=("", "_rival"))
    pairs = pairs.assign(own=pairs["error"] ** 2, rival=pairs["error_rival"] ** 2)
    losses = pairs.groupby(keys)
    own, rival = (losses[column].transform("mean") ** 0.5 for column in ("own", "rival"))
    scale = (losses["own"].transform("size") * rival * (own + rival)).where(rival > 0)
    pairs["difference"] = (pairs["own"] - pairs["rival"]) / scale
    tests = {
        key: diebold_mariano(rows.groupby("vintage")["difference"].sum(), overlap)[:2]
        for key, rows in pairs.groupby(group)
    }
    found = [tests.get(key, (np.nan, np.nan)) for key in overall[group].itertuples(False, None)]
    overall[["dm", "p_value"]] = np.reshape(found, (-1, 2))
    pairs["ratio"] = relative_loss(pairs["error"].abs(), pairs["error_rival"].abs())
    pairs = pairs[pairs["forecaster"] != baseline]
    each = _with_accuracy(each, pairs, keys, overlap)
    overall = _with_accuracy(overall, pairs, group, overlap)
    both = pd.concat([overall.assign(question=ALL), each], ignore_index=True)
    return both[[*each.columns, *COUNTS]].astype(dict.fromkeys(COUNTS, "Int64"))


def _with_accuracy(
    scores: pd.DataFrame, pairs: pd.DataFrame, keys: list[str], overlap: int
) -> pd.DataFrame:
    ratios = pairs.groupby([*keys, "vintage"])["ratio"].mean().reset_index()
    tests = accuracy_tests(ratios.assign(overlap=overlap), keys)
    tests = tests[keys].assign(accuracy=tests["value"], accuracy_p=tests["p_value"])
    return scores.merge(tests, "left", keys)


def verdicts(scores: pd.DataFrame) -> pd.Series:
    """Each row against its baseline: "more accurate", "less accurate" or "cannot tell".

    The best of several rivals looks good by chance, so Holm's correction covers all the rows. One
    without a test has no verdict.
    """
    adjusted = holm(scores.assign(family=0), ["family"], "accuracy_p")
    direction = np.where(scores["accuracy"] < 0, MORE_ACCURATE, LESS_ACCURATE)
    found = np.where(adjusted < ALPHA, direction, CANNOT_TELL)
    return pd.Series(found, scores.index).where(adjusted.notna())


def is_overall(scores: pd.DataFrame) -> pd.Series:
    """Which rows of `score_across` sum up the questions, one of which may itself be named "all"."""
    return scores["compared"].notna()
