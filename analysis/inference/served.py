"""Comparisons stay within one served model, which is the name that the server gave in its reply."""

from collections.abc import Sequence

import pandas as pd

from analysis.inference.numbering import distinct_within, group_numbers


def one_served(answers: pd.DataFrame, within: Sequence[str], cells: Sequence[str]) -> pd.DataFrame:
    """The answers of one served model in each group of `within`.

    A provider can move a name to another model during a run, and the difference between the two
    would then pass for one between cells. The model kept is the one that answered in the most
    `cells`, and then the one whose smallest cell is largest. Where a row is the mean of several,
    `merged_rows` says of how many.
    """
    if "served" not in answers or answers["served"].nunique() < 2:
        return answers
    served = distinct_within(group_numbers(answers, within), group_numbers(answers, ["served"]))
    if (served == 1).all():
        return answers
    keys = [*within, "served"]
    groups = answers.groupby(list(dict.fromkeys([*keys, *cells])), observed=True)
    sizes = groups["merged_rows"].sum() if "merged_rows" in answers else groups.size()
    ranked = sizes.groupby(keys, observed=True).agg(["size", "min", "sum"]).reset_index()
    ranked = ranked.sort_values(["size", "min", "sum"], ascending=False, kind="stable")
    kept = pd.MultiIndex.from_frame(ranked.drop_duplicates(list(within))[keys])
    return answers[pd.MultiIndex.from_frame(answers[keys]).isin(kept)]
