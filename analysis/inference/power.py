"""How many units it takes to detect a difference, from its error in a smaller study."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import chdtri, nctdtr, stdtrit

from analysis.inference.differences import POOLED, REPETITIONS, SAMPLE, VINTAGES
from analysis.inference.gap import CELL, COMPARISON, compared, gap_estimates
from analysis.inference.unvarying import FEWEST_UNITS
from analysis.inference.welch import ALPHA

POWER = 0.8
SCORED_VINTAGES = "scored vintages"
"""The units of a test of accuracy, whose degrees of freedom grow by another rule."""
MOST_UNITS = 10**15


@dataclass(frozen=True)
class Noise:
    """An estimate's standard error and its degrees of freedom, in a study that has so many units.

    For example, two personas whose answers have a variance of 1, asked five times each:

    >>> Noise(se=(2 / 5) ** 0.5, df=8, have=5, over=REPETITIONS).need(0.5)
    64
    """

    se: float
    df: float
    have: float
    over: str
    fewest: int = FEWEST_UNITS
    """Below this there is no test, or it has far less power than the formula says."""

    def need(self, size: float, power: float = POWER, level: float = ALPHA) -> int:
        """The fewest units with which a two-sided t test at `level` finds `size` with `power`.

        With n units the statistic is noncentral t, with noncentrality size / (se √(have / n)).
        The search ends at `MOST_UNITS`.
        """
        if not (abs(size) > 0 and level < power < 1):
            raise ValueError(
                "The size must differ from zero, and the power lie between 0.05 and 1."
            )

        def is_enough(units: int) -> bool:
            df, shift = self._df_with(units), abs(size) / self.se * math.sqrt(units / self.have)
            if self.over == SAMPLE and df + 1 < 2 * FEWEST_UNITS:
                return False
            # Far in the tail, where a miss is out of the question, scipy may give NaN.
            return not nctdtr(df, shift, stdtrit(df, 1 - level / 2)) > 1 - power

        most = self.fewest
        while not is_enough(most):
            if (most := 2 * most) > MOST_UNITS:
                return MOST_UNITS
        return bisect_left(range(most), True, lo=self.fewest, key=is_enough)

    def interval(self, size: float) -> tuple[int, int]:
        """The `need` at each end of the variance's 95% interval, which is chi-squared's."""
        ratios = (self.df / chdtri(self.df, tail) for tail in (ALPHA / 2, 1 - ALPHA / 2))
        low, high = (replace(self, se=self.se * math.sqrt(r)).need(size) for r in ratios)
        return low, high

    def _df_with(self, units: int) -> float:
        """The degrees of freedom, by the rule of the test that each kind of unit gets."""
        growth = units / self.have
        if self.over == REPETITIONS:
            return self.df * (units - 1) / max(self.have - 1, 1)
        if self.over == SAMPLE:
            return (self.df + 1) * growth - 1
        return self.df * math.pow(growth, 1 / 2 if self.over == VINTAGES else 2 / 3)


def repetitions_needed(
    answers: pd.DataFrame, high: str, low: str, gaps: Sequence[float], power: float = POWER
) -> pd.DataFrame:
    """`model, gap, reps, sd, vintage, variant`: what detects each of `gaps` at every vintage.

    One number of repetitions serves a whole study, so each model is planned on its noisiest
    `vintage` and `variant`. `sd` is that of Δ from one repetition there. A model whose
    repetitions never vary, or that has only one, gets no row.
    """
    columns = ["model", "gap", "reps", "sd", "vintage", "variant"]
    answers = compared(answers, high, low)
    counts = answers.groupby(CELL, observed=True).size().rename("count").reset_index()
    counts = pd.concat([counts, counts.assign(model=POOLED)])
    have = counts.groupby(COMPARISON, observed=True)["count"].agg(harmonic_mean).rename("have")
    each = gap_estimates(answers, high, low, "headline")
    errors = pd.concat([each.traced_errors(), each.mean_over("model").traced_errors()])
    errors = errors[errors["varies"] & (errors["over"] == REPETITIONS)]
    if errors.empty:
        return pd.DataFrame(columns=columns)
    errors = errors.merge(have.reset_index())
    errors["sd"] = errors["se"] * errors["have"] ** 0.5
    rows = []
    for model, own in errors.groupby("model", sort=False):
        worst = own.iloc[int(own["sd"].argmax())]
        noise = Noise(worst["se"], worst["df"], worst["have"], REPETITIONS)
        place = worst[["sd", "vintage", "variant"]]
        rows += [(model, gap, noise.need(gap, power), *place) for gap in gaps]
    return pd.DataFrame(rows, columns=columns)


def harmonic_mean(counts: pd.Series) -> float:
    """The repetitions that uneven cells are worth, since a cell's variance goes as 1 / count."""
    return round(float(len(counts) / (1 / counts).sum()), 9)
