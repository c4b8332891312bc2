"""The errors of the personas' mean forecasts."""

import pandas as pd

from analysis.inference.gap import CELL


def outcome_errors(
    paths: pd.DataFrame, outcomes: pd.Series, horizon: int | None = None
) -> pd.DataFrame:
    """`model, persona, vintage, outcome, error, error_ahead, rmse, variant` of each mean path.

    Errors are forecast less outcome: `error` for the headline, `error_ahead` and the monthly
    `rmse` for the forecast months. A figure is missing unless all its months have an outcome.
    """
    if horizon is None:
        # A January vintage that lacks December forecasts it, but it is no part of the headline.
        paths = paths[paths["month"].astype(str).str[:4] >= paths["vintage"].astype(str).str[:4]]
    outcome = paths["month"].map(dict(zip(map(str, outcomes.index), outcomes, strict=True)))
    error = paths["value"] - outcome.astype(float)
    ahead = ~paths["observed"].astype(bool)

    def complete_mean(values: pd.Series) -> pd.Series:
        groups = values.groupby([paths[key] for key in CELL], observed=True, sort=False)
        return groups.mean().where(groups.count() == groups.size())

    errors = {
        "outcome": complete_mean(outcome.astype(float)),
        "error": complete_mean(error),
        "error_ahead": complete_mean(error[ahead]),
        "rmse": complete_mean(error[ahead] ** 2) ** 0.5,
    }
    table = paths[CELL].drop_duplicates().merge(pd.DataFrame(errors).reset_index(), on=CELL)
    return table[[*CELL[:3], *errors, "variant"]]
