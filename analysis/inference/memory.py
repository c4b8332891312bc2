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
    answers = forecasts[[*ANSWER, "vintage"]].drop_duplicates()
    made = forecasts[[*ANSWER, "period", "value"]]
    steps = int(forecasts["step"].max())
    shown: list[pd.DataFrame] = []
    # From the oldest to the newest, so that the latest forecast of a period comes last.
    for age in range(min(memory or steps, steps) or 1, 0, -1):
        pairs = answers.merge(made.assign(step=made["step"] + age), on=ANSWER)
        shown.append(pairs.merge(published, on=["vintage", "period"]))
        last = pd.concat(shown).sort_values("period", kind="stable")
        shown = [last.drop_duplicates(ANSWER, keep="last")]
    last = shown[0].set_index(ANSWER)
    return (last["outcome"].astype(float) - last["value"]).rename(None)
