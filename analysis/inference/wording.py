"""The gap across paraphrases of the personas. Each variant in `answers` is one wording."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from analysis.inference.gap import (
    CELL,
    COMPARISON,
    POOLED,
    as_gaps,
    compared,
    gap_estimates,
    model_gaps,
)
from analysis.inference.welch import (
    ALPHA,
    ROUNDING,
    SECOND_CHANCE,
    average,
    holm,
    sample_means,
    with_intervals,
)

SOURCES = ("repetition", "wording", "model")
_ROW = ["model", "vintage"]


def wording_gaps(
    answers: pd.DataFrame, high: str, low: str, apart: Sequence[str] = ()
) -> pd.DataFrame:
    """Δ averaged over wordings, with a t interval that counts each wording as one observation.

    A wording is first averaged over vintages (vintage "all") and models (model "all"), since
    they share it. `smallest` and `largest` are single wordings' gaps. `p_differ` tests whether
    wordings differ by more than repetitions explain. Holm's correction is across a model's
    vintages. Columns named in `apart` divide the variants into separate sets of wordings.
    """
    pair = compared(answers, high, low, within=_ROW)
    gaps = model_gaps(pair, high, low, "headline")
    # From the answers, since a memory carries their noise from one vintage to the next.
    shared = pair.merge(_shared(gaps, "vintage")[COMPARISON])
    means = gap_estimates(shared, high, low, "headline").mean_over("vintage").errors()
    gaps = pd.concat([gaps, means[gaps.columns]], ignore_index=True)
    gaps = pd.concat([gaps, _averaged(gaps, "model")], ignore_index=True)
    gaps, by = gaps.merge(answers[["variant", *apart]].drop_duplicates()), [*apart, *_ROW]
    groups = gaps.groupby(by, observed=True)["estimate"]
    spans = groups.agg(wordings="size", smallest="min", largest="max")
    table = with_intervals(sample_means(gaps, by, "estimate"))
    table = table.join(spans.assign(p_differ=_differ(gaps, by)), on=by)
    families = table.assign(is_mean=table["vintage"] == POOLED)
    table["p_differ_holm"] = holm(families, [*apart, "model", "is_mean"], "p_differ")
    table = table.assign(last=table["model"] == POOLED).sort_values(["last", *_ROW])
    columns = "gap ci_low ci_high p wordings smallest largest p_differ p_differ_holm"
    return table.rename(columns={"estimate": "gap"})[by + columns.split()].reset_index(drop=True)


def wordings_differ(gaps: pd.DataFrame) -> bool:
    """From one model's `wording_gaps`: in the mean over vintages, or else clearly at one."""
    levels = np.where(gaps["vintage"] == POOLED, ALPHA, SECOND_CHANCE)
    return bool((gaps["p_differ_holm"] < levels).any())


def variance_split(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    """`vintage, repetition, wording, model`: the variance of Δ from one pair of answers.

    Moment estimates for a crossed random-effects design (Searle, Casella and McCulloch 1992):

        repetition = var(high) + var(low)
        wording    = variance of a model's gaps across wordings − their sampling variance
        model      = variance of the models' mean gaps − interaction mean square / wordings

    `wording` includes what is particular to a wording in one model. Vintage "all" is the mean of
    the vintages, taken before negative estimates are set to zero. A source that the design does
    not vary is missing, and so is `wording` with one repetition.
    """
    pair = compared(answers, high, low, within=_ROW)
    gaps = model_gaps(pair, high, low, "headline")
    pair = as_gaps(pair, high, low)
    within = pair.groupby(CELL, observed=True)["headline"].var().astype(float)
    repetition = within.groupby(COMPARISON, observed=True).sum(min_count=2)
    # Where repetitions agree, a gap's error allows for noise that has not moved it.
    agree = gaps.join(repetition.rename("repetition"), on=COMPARISON)["repetition"] < ROUNDING**2
    by_model = gaps.assign(noise=gaps["se"].mask(agree, 0.0) ** 2).groupby(_ROW, observed=True)
    wording = by_model["estimate"].var() - by_model["noise"].mean()
    split = pd.DataFrame(
        {
            "repetition": repetition.groupby("vintage", observed=True).mean(),
            "wording": wording.groupby("vintage", observed=True).mean(),
            "model": _model_variance(_shared(gaps, "model")),
        },
        dtype=float,
    )
    if len(split):
        split.loc[POOLED] = split.mean()
    return split.clip(lower=0).rename_axis("vintage").reset_index()


def _shared(gaps: pd.DataFrame, across: str) -> pd.DataFrame:
    """The rows whose wording is there for every model, or for every vintage."""
    within = [key for key in _ROW if key != across]
    everywhere = gaps.groupby(within, observed=True)[across].transform("nunique")
    present = gaps.groupby([*within, "variant"], observed=True)[across].transform("size")
    return gaps[present == everywhere]


def _averaged(gaps: pd.DataFrame, across: str) -> pd.DataFrame:
    by = [key for key in COMPARISON if key != across]
    return average(_shared(gaps, across), by).assign(**{across: POOLED})


def _differ(gaps: pd.DataFrame, by: list[str]) -> pd.Series:
    """The p-value of F = variance across wordings / mean sampling variance.

    Both degrees of freedom match two moments (Box 1954), since the variances are unequal.
    """
    v = gaps["se"] ** 2
    parts = gaps.assign(v=v, squares=v**2, spread=(v**2 / gaps["df"]).fillna(0.0))
    groups = parts.groupby(by, observed=True)
    n, total = groups.size(), groups["v"].sum()
    total = total.where((groups["v"].count() == n) & (n > 1) & (total > ROUNDING**2))
    across = (total * (1 - 1 / n)) ** 2 / ((1 - 2 / n) * groups["squares"].sum() + (total / n) ** 2)
    f = groups["estimate"].var() / (total / n)
    return pd.Series(fdtrc(across, total**2 / groups["spread"].sum(), f), n.index)


def _model_variance(gaps: pd.DataFrame) -> pd.Series:
    def mean(*by: str) -> pd.Series:
        return gaps.groupby(["vintage", *by], observed=True)["estimate"].transform("mean")

    parts = gaps.assign(
        between=(mean("model") - mean()) ** 2,
        interaction=(gaps["estimate"] - mean("model") - mean("variant") + mean()) ** 2,
    ).groupby("vintage", observed=True)
    models, wordings = (parts[key].nunique().where(lambda n: n > 1) for key in ("model", "variant"))
    interaction = parts["interaction"].sum() / ((models - 1) * (wordings - 1))
    variance: pd.Series = (parts["between"].sum() / (models - 1) - interaction) / wordings
    return variance
