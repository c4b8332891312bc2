"""The errors of the personas' mean forecasts."""

import pandas as pd

from analysis.inference.gap import CELL
from analysis.scoring.evaluation import score
from analysis.scoring.table import complete_means, with_outcomes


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
    table = paths.assign(forecaster=paths["model"], question="", period=paths["month"])
    table = with_outcomes(table, {"": outcomes})
    ahead = score(table[~table["observed"].astype(bool)], CELL)
    errors = complete_means(table, CELL, ["outcome", "error"]).reset_index().merge(ahead, "left")
    errors = errors.rename(columns={"bias": "error_ahead"})
    return errors[[*CELL[:3], "outcome", "error", "error_ahead", "rmse", "variant"]]
