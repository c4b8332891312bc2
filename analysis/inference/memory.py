"""A respondent's forecasts over time: their errors, their revisions, and the errors it was shown.

`forecasts` has a row for each period of each answer to one question: `chain`, which numbers the
sequences of answers, `step`, which counts a chain's vintages, `vintage`, `period`, `horizon` and
`value`. Each function gives a number for each chain and step that has one.
"""

import pandas as pd

ANSWER = ["chain", "step"]


def absolute_errors(forecasts: pd.DataFrame, outcomes: pd.Series) -> pd.Series:
    """The mean over an answer's periods that have one of the `outcomes`."""
    errors = forecasts["period"].map(outcomes).astype(float) - forecasts["value"]
    return forecasts.assign(error=errors.abs()).groupby(ANSWER)["error"].mean().dropna()


def revisions(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The mean `change` from the answer before, and the mean `size` of the change.

    They compare forecasts of the same period or, if no period is asked twice, of the same horizon.
    """
    same = "period" if asks_twice(forecasts) else "horizon"
    before = forecasts[[*ANSWER, same, "value"]].assign(step=forecasts["step"] + 1)
    pairs = forecasts.merge(before, on=[*ANSWER, same], suffixes=("", "_before"))
    change = pairs["value"] - pairs["value_before"]
    return pairs.assign(change=change, size=change.abs()).groupby(ANSWER)[["change", "size"]].mean()


def asks_twice(forecasts: pd.DataFrame) -> bool:
    """Whether any period is forecast at two vintages."""
    asked = forecasts[["vintage", "period"]].drop_duplicates()
    return bool(asked["period"].duplicated().any())


def last_errors(forecasts: pd.DataFrame, published: pd.DataFrame, memory: int | None) -> pd.Series:
    """The outcome less the latest forecast, for the latest period whose outcome a memory shows.

    `published` has `vintage, period, outcome`, as each vintage knew them. A memory reaches back
    that many steps, or with None to the start.
    """
    waiting, found = forecasts[[*ANSWER, "vintage"]].drop_duplicates(), []
    for vintage, answers in waiting.groupby("vintage", observed=True):
        known = published[published["vintage"] == vintage].set_index("period")["outcome"]
        earlier = forecasts[forecasts["period"].isin(known.index)]
        pairs = answers[ANSWER].merge(
            earlier[[*ANSWER, "period", "value"]], on="chain", suffixes=("", "_then")
        )
        age = pairs["step"] - pairs["step_then"]
        shown = pairs[(age > 0) & (age <= (memory or age))].sort_values(["period", "step_then"])
        last = shown.drop_duplicates(ANSWER, keep="last").set_index(ANSWER)
        found.append(last["period"].map(known).astype(float) - last["value"])
    errors: pd.Series = pd.concat(found)
    return errors
