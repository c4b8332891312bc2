"""How good the forecasts in a forecast table were, once `with_outcomes` has added their errors."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.inference.long_run import long_run_variance
from analysis.scoring.table import complete_means

LEVELS = (0.68, 0.90, 0.95)


def score(
    table: pd.DataFrame,
    by: Sequence[str] = (),
    baselines: Sequence[object] = (),
    overlap: str = "horizon",
) -> pd.DataFrame:
    """`n, rmse, bias, mae` of each forecaster's errors in each group `by`.

    A positive bias means forecasts that ran high. With `baselines`, a group has one row for each
    forecaster and `shared` vintage, and the first of them that is in it gives `relative_rmse`, the
    Diebold-Mariano test (`dm`, `p_value`) and the share of `wins`, in which a tie counts half.
    The column `overlap` says how many successive vintages share a forecast's shocks.
    """
    keys, place = [*by, "forecaster"], [*by, "vintage"]
    table = table.assign(loss=table["error"] ** 2, bias=table["error"], mae=table["error"].abs())
    scores = complete_means(table, keys, ["bias", "mae", "loss"])
    scores.insert(0, "rmse", scores.pop("loss") ** 0.5)
    scores.insert(0, "n", table.groupby(keys, sort=False, observed=True).size())
    if not baselines:
        return scores.reset_index()
    rival = pd.concat(table[table["forecaster"] == name] for name in baselines)
    rival = rival.drop_duplicates(place)[[*place, "loss"]].rename(columns={"loss": "rival"})
    pairs = table.merge(rival, "left", place).sort_values("vintage", kind="stable")
    difference, steps = (pairs["loss"] - pairs["rival"]).to_numpy(), pairs[overlap].to_numpy()
    means = complete_means(
        pairs.assign(wins=(1 - np.sign(difference)) / 2), keys, ["rival", "wins"]
    )
    scores["relative_rmse"] = scores["rmse"] / means["rival"].where(means["rival"] > 0) ** 0.5
    rows = pairs.groupby(keys, observed=True).indices
    tests = [diebold_mariano(difference[rows[key]], steps[rows[key]].max()) for key in scores.index]
    scores[["dm", "p_value"]] = np.reshape(tests, (-1, 3))[:, :2]
    return scores.assign(wins=means["wins"]).reset_index()


class EqualAccuracy(NamedTuple):
    statistic: float
    """Positive where the first method's loss is the larger."""
    p_value: float
    """Two-sided."""
    df: int


def diebold_mariano(loss_difference: ArrayLike, overlap: int) -> EqualAccuracy:
    """Test that a loss difference d has mean zero (Diebold and Mariano 1995).

    Forecasts made less than `overlap` vintages apart share outcomes, so d is autocorrelated. With
    its `long_run_variance` Ω, √n mean(d) / √Ω is Student's t. With too few vintages, or no
    variation in d, there is no test and the results are NaN.
    """
    from scipy.special import stdtr

    difference = np.asarray(loss_difference, dtype=float)
    variance, df = long_run_variance(difference[:, None], overlap)
    if df < 2 or np.ptp(difference) == 0:
        return EqualAccuracy(math.nan, math.nan, df)
    statistic = float(difference.mean() / np.sqrt(variance.item() / len(difference)))
    return EqualAccuracy(statistic, float(2 * stdtr(df, -abs(statistic))), df)


def standard_errors(covariance: ArrayLike) -> tuple[NDArray[np.float64], float]:
    """Standard errors of each of a path's H months, and of their mean: √(1′Σ1) / H."""
    matrix = np.asarray(covariance, dtype=float)
    return np.sqrt(np.diag(matrix)), math.sqrt(matrix.sum()) / len(matrix)


def coverage(table: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """The share of outcomes inside, `below` and `above` normal intervals, and their mean width.

    The intervals come from the column `se`. A forecaster without it gets no rows.
    """
    levels = pd.DataFrame(
        {"level": LEVELS, "z": [NormalDist().inv_cdf(0.5 + p / 2) for p in LEVELS]}
    )
    rows = table.dropna(subset="se").merge(levels, "cross")
    reach, error = rows["z"] * rows["se"], rows["error"]
    shares = {"coverage": error.abs() <= reach, "below": error > reach, "above": error < -reach}
    groups = rows.assign(**shares, width=2 * reach).groupby(
        [*by, "forecaster", "level"], sort=False
    )
    return groups.size().to_frame("n").join(groups[[*shares, "width"]].mean()).reset_index()
