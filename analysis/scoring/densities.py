"""Scores of forecasts that state their uncertainty, as quantiles or as probabilities over bins.

A table of densities has a row for each quantile (`level`, `value`) or for each bin (`low`, `high`
and its probability, `value`). A bin holds its lower edge and not its upper one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.scoring.calibration import extremity

DENSITY_SCORES = ["crps", "quantile_score", "rps", "coverage", "stated_coverage"]
_TAIL = 0.1
_GRID = 100


def quantile_scores(values: np.ndarray, levels: np.ndarray, outcomes: np.ndarray) -> pd.DataFrame:
    """A row of scores for each row of `values`, the quantiles at `levels`. Lower is better.

    The quantile score is the mean pinball loss. Coverage is that of the interval between the
    outermost quantiles.
    """
    from scoringrules import crps_quantile  # type: ignore[import-untyped]

    pinball = np.asarray(crps_quantile(outcomes, values, levels, backend="numpy")) / 2
    crps = _crps_of_quantiles(values, levels, outcomes)
    scores = pd.DataFrame({"crps": crps, "quantile_score": pinball})
    if len(levels) == 1:
        return scores
    inside = (values[:, 0] <= outcomes) & (outcomes <= values[:, -1])
    return scores.assign(coverage=inside * 1.0, stated_coverage=levels[-1] - levels[0])


def _crps_of_quantiles(values: np.ndarray, levels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Twice the pinball loss, integrated over all levels (Gneiting and Ranjan 2011).

    The quantiles are joined, and carried on into the tails, by lines that are straight on normal
    probability paper. That gives back a normal distribution from any two of its quantiles.
    """
    from scipy.special import ndtri

    if len(levels) == 1:
        return np.asarray(np.abs(values[:, 0] - outcomes))
    marks, total = ndtri(levels), np.zeros(len(outcomes))
    slopes = np.diff(values) / np.diff(marks)
    for level in (np.arange(_GRID) + 0.5) / _GRID:
        at = np.searchsorted(marks[1:-1], ndtri(level))
        miss = outcomes - values[:, at] - slopes[:, at] * (ndtri(level) - marks[at])
        total += miss * (level - (miss < 0))
    return 2 * total / _GRID


def _crps_of_bins(probabilities: np.ndarray, edges: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """E|X − outcome| − ½ E|X − X′|, with each bin's probability spread evenly over it.

    An open bin is as wide as its neighbour, so a single edge gives no score.
    """
    if len(edges) < 2:
        return np.full(len(outcomes), np.nan)
    ends = np.pad(edges, 1, "reflect", reflect_type="odd")
    middles, widths = (ends[1:] + ends[:-1]) / 2, np.diff(ends)
    away = np.abs(outcomes[:, None] - middles)
    to_outcome = np.where(away < widths / 2, away**2 / widths + widths / 4, away)
    apart = np.abs(middles[:, None] - middles) + np.diag(widths / 3)
    return np.asarray((probabilities * (to_outcome - probabilities @ apart / 2)).sum(axis=1))


def bin_scores(probabilities: np.ndarray, edges: np.ndarray, outcomes: np.ndarray) -> pd.DataFrame:
    """A row of scores for each row of `probabilities`, over the bins that `edges` divide.

    The ranked probability score is Σ (F(k) − 1{outcome ≤ bin k})², with F the cumulative
    probability (Epstein 1969). Coverage is that of the bins that hold the central 80%.
    """
    from scoringrules import rps_score

    happened = np.eye(len(edges) + 1)[np.searchsorted(edges, outcomes, side="right")]
    cumulative = probabilities.cumsum(axis=1)
    central = (cumulative > _TAIL + 1e-9) & (cumulative - probabilities < 1 - _TAIL - 1e-9)
    scores = {
        "crps": _crps_of_bins(probabilities, edges, outcomes),
        "rps": np.asarray(rps_score(happened, probabilities, onehot=True, backend="numpy")),
        "coverage": (happened * central).sum(axis=1),
        "stated_coverage": (probabilities * central).sum(axis=1),
    }
    return pd.DataFrame(scores)


def score_densities(table: pd.DataFrame, keys: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores and `extremity` of each forecast of one question, and its claims.

    `keys` tell forecasts apart. A claim is a `stated` probability that the `outcome` lies below
    some value, beside whether that was `observed`. Each quantile is one, and so is each edge.
    """
    quantiles = table["level"].notna().all()
    wide = table.pivot(
        index=[*keys, "outcome"], columns="level" if quantiles else "high", values="value"
    )
    forecasts = wide.index.to_frame(index=False)
    values, marks = wide.to_numpy(), wide.columns.to_numpy(dtype=float)
    outcomes = forecasts.pop("outcome").to_numpy()
    if quantiles:
        scores = quantile_scores(values, marks, outcomes)
        stated, observed = np.broadcast_to(marks, values.shape), outcomes[:, None] <= values
        step = stated
        # An outcome that equals several quantiles counts as the most central of them.
        passed = ~observed | ((outcomes[:, None] == values) & (marks < 0.5))
    else:
        values = values / values.sum(axis=1, keepdims=True)
        scores = bin_scores(values, marks[:-1], outcomes)
        stated, observed = values.cumsum(axis=1)[:, :-1], outcomes[:, None] < marks[:-1]
        step, passed = np.digitize(stated, [0.2, 0.4, 0.6, 0.8]), ~observed
    claims = forecasts.loc[forecasts.index.repeat(stated.shape[1])]
    claims = claims.assign(step=step.ravel(), stated=stated.ravel(), observed=observed.ravel())
    tails = extremity(stated, passed.sum(axis=1))
    return forecasts.join(scores.reindex(columns=DENSITY_SCORES)).join(tails), claims


def normal_densities(table: pd.DataFrame, shapes: pd.DataFrame) -> pd.DataFrame:
    """Forecasts with a standard error `se`, as the quantiles or bins in `shapes`, by question."""
    from scipy.special import ndtr, ndtri

    rows = table[table["se"] > 0].merge(shapes, on="question")
    mean, se = rows["value"], rows["se"]
    probability = ndtr((rows["high"] - mean) / se) - ndtr((rows["low"] - mean) / se)
    return rows.assign(
        value=(mean + se * ndtri(rows["level"])).where(rows["level"].notna(), probability)
    )
