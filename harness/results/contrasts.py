"""A declared contrast between turns, models, vintages, groups or levels, or two of those."""

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED, differences, pooled
from analysis.inference.served import one_served
from harness.data.rows import spelled
from harness.results.answers import level_column
from harness.results.population import PopulationResults
from harness.study.contrasts import COLUMN, FACTOR, Dimension, sides

_CONVERSATION = ["question", "horizon", "model", "vintage", "persona", "member", "condition", "rep"]


def contrast_table(
    run: PopulationResults, rows: pd.DataFrame, dimensions: list[Dimension]
) -> pd.DataFrame:
    """For each model and vintage and pooled. It covers all variants, and is given in each turn."""
    between: dict[str, tuple[str, str]] = {}
    for dimension in dimensions:
        kind, name, high, low = dimension
        column = level_column(name) if kind in (FACTOR, COLUMN) else name
        if kind == COLUMN:
            people = run.respondents.columns
            values = sides(run.study, people[spelled(name, people.columns)], dimension)
            rows = rows.assign(**{column: values.to_numpy()[rows["member"].to_numpy()]})
        rows, between[column] = rows[rows[column].isin([high, low])], (high, low)
    if "turn" in between:
        # A conversation that broke off would set some people against others.
        turns = rows.groupby(_CONVERSATION, observed=True)["turn"].transform("size")
        rows = rows[turns == 2]
    within = [n for n in ("question", "horizon", "turn", "model", "vintage") if n not in between]
    if "model" in between:  # Each model keeps to one served model, and the two of course differ.
        scope = [name for name in (*within, "model") if name != "horizon"]
        rows = one_served(rows, scope, [*within, *between]).drop(columns="served")
    table = pooled(differences(rows, between, within), run.manifest.pool)
    if set(between.get("turn", ())) & set(run.study.shuffle) and _is_one_order(rows):
        table = table.assign(**dict.fromkeys(["se", "ci_low", "ci_high", "p"], np.nan))
    first = dimensions[0]
    labels = dict.fromkeys(between, POOLED) | {"high": first.high, "low": first.low}
    return table.assign(**labels)


def _is_one_order(rows: pd.DataFrame) -> bool:
    """Then a difference between shuffled turns could be one between their positions."""
    return bool((rows.groupby("turn", observed=True)["position"].nunique() == 1).all())
