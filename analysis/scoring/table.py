"""The forecast table: one long layout for language models, statistical methods and surveys.

    forecaster  question  vintage  period  horizon  value
    spf         cpi       2021Q1   2021Q2        1    2.1

A row is what a forecaster, knowing the data of `vintage`, expected for `period`. The `horizon`
counts periods from the vintage's own, which is 0. Vintages and periods are text, in which time
order is alphabetical order. Other columns may come along.
"""

from collections.abc import Mapping, Sequence

import pandas as pd


def with_outcomes(table: pd.DataFrame, outcomes: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Add each row's `outcome`, from its question's series, and `error`: forecast less outcome."""
    known = pd.DataFrame(
        [(name, str(at), value) for name in outcomes for at, value in outcomes[name].items()],
        columns=["question", "period", "outcome"],
    )
    table = table.merge(known.astype({"outcome": float}), "left", ["question", "period"])
    return table.assign(error=table["value"] - table["outcome"])


def shared(table: pd.DataFrame, by: Sequence[str] = ()) -> pd.Series:
    """Which rows lie at a vintage where every forecaster of their group `by` has an error.

    One that fails when forecasting is hard would otherwise look the better for it. One that has
    no error in the group does not take the others with it.
    """
    known, keys = table[table["error"].notna()], ["question", *by]
    present = known.groupby([*keys, "vintage"])["forecaster"].transform("size")
    wanted = known.groupby(keys)["forecaster"].transform("nunique")
    return (present == wanted).reindex(table.index, fill_value=False)


def complete_means(table: pd.DataFrame, by: Sequence[str], columns: list[str]) -> pd.DataFrame:
    """The means of `columns` in each group `by`. A mean is missing if any of its values is."""
    groups = table.groupby(list(by), sort=False, observed=True)[columns]
    return groups.mean().where(groups.count().eq(groups.size(), axis="index"))
