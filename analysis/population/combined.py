"""The people's mean, from the real answers of some and a model's answers for all.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023). With
y the real answer and f the model's, a those who gave a real answer and b the others:

    estimate = ȳ + λ (f̄_b − f̄_a),    λ = cov(ȳ, f̄_a) / (var f̄_a + var f̄_b)

If a is a random part of everyone, the bracket is zero on average, however wrong the model is.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.inference.welch import ROUNDING
from analysis.population.estimate import Estimate, weighted_sum
from analysis.population.groups import CELL, EVERYONE, Row, tabulate
from analysis.population.sample import Sample
from analysis.population.selection import uneven_groups

FEWEST = 10
"""With fewer people on either side, λ would fit their noise, and the model is not used."""
_LEAST_VARIANCE = 0.5


class _Combined(NamedTuple):
    humans: Estimate
    estimate: Estimate
    cautious: Estimate
    """The same with the error that intervals use, which allows for λ having been fitted."""
    weight: float
    shift: Estimate
    """f̄_b − f̄_a."""
    n_human: int
    n_model: int
    why_alone: str = ""


def combined(answers: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """The combined estimate for everyone and each group, and each group's `gap` from its base.

    `answers` has the model's `value` and the `human` one, and either may be missing. `is_real`
    marks those who gave a real answer, even one that is no number. `worth` is the number of people
    whose real answers alone would be as precise.
    """

    def measure(sample: Sample, reference: Sample) -> Iterator[Row]:
        own, base = _combined(sample), _combined(reference)
        gap, real_gap = own.estimate - base.estimate, own.humans - base.humans
        fitted = [2 if each.weight else 1 for each in (own, base)]
        gap_interval = _interval(own.cautious - base.cautious, real_gap, sum(fitted), "gap_")
        if min(own.n_human, base.n_human) < FEWEST:
            # A test of so few people would miss even a large gap.
            gap_interval["gap_p"] = math.nan
        yield {
            **{"n_human": own.n_human, "n_model": own.n_model},
            **{"humans": own.humans.value, "humans_se": own.humans.se},
            **{"estimate": own.estimate.value, "se": own.estimate.se},
            **_interval(own.cautious, own.humans, fitted[0], ""),
            "worth": _worth(own.n_human, own.humans, own.estimate),
            **{"model_weight": own.weight, "random_p": own.shift.skewed().p},
            "why_alone": own.why_alone,
            **{"humans_gap": real_gap.value, "humans_gap_se": real_gap.se},
            **{"gap": gap.value, "gap_se": gap.se},
            **gap_interval,
            "gap_worth": _worth(own.n_human + base.n_human, real_gap, gap),
        }

    rows = answers.assign(has_human=answers["human"].notna(), has_value=answers["value"].notna())
    table = tabulate(rows[rows["has_human"] | rows["has_value"]], CELL, groups, measure)
    table = table.drop(columns="p", errors="ignore")
    return table.merge(uneven_groups(answers, groups).assign(by=EVERYONE), "left")


def _combined(sample: Sample) -> _Combined:
    people, answered = sample.where("has_human", True), sample.where("has_value", True)
    known, others = answered.where("is_real", True), answered.where("is_real", False)
    humans = people.plain_mean(people["human"])
    alone = _Combined(humans, humans, humans, 0.0, Estimate(), people.n, others.n)
    for count, who in (
        (people.n, "have a real answer"),
        (known.n, "have both a real answer and the model’s"),
        (others.n, "have only the model’s answer"),
    ):
        if count < FEWEST:
            return alone._replace(why_alone=f"fewer than {FEWEST} respondents {who}")
    theirs, rest, whole = (each.plain_mean(each["value"]) for each in (known, others, answered))
    shift = rest - theirs
    # A few others who happen to agree would pass for an exact figure.
    expected = whole.se**2 * rest.loads.sum() / whole.loads.sum()
    alone = alone._replace(shift=shift)
    if not shift.se:
        return alone._replace(why_alone="the model’s answers do not vary")
    if rest.se**2 < _LEAST_VARIANCE * expected:
        return alone._replace(why_alone="the model’s answers vary much less for the rest")
    if not humans.se:
        return alone._replace(why_alone="the real answers do not vary")
    weight = humans.covariance(theirs) / shift.se**2
    if abs(weight) < ROUNDING:
        return alone._replace(why_alone="the model’s answers do not follow the real ones")
    estimate = weighted_sum([humans, shift], [1, weight])
    # Whoever has a far-out answer from the model draws λ towards their own real one (HC3).
    leverage = np.zeros(estimate.respondents.max() + 1)
    leverage[theirs.respondents] = (theirs.shifts / shift.se) ** 2
    cautious = replace(estimate, shifts=estimate.shifts / (1 - leverage[estimate.respondents]))
    return _Combined(humans, estimate, cautious, weight, shift, people.n, others.n)


def _interval(estimate: Estimate, humans: Estimate, fitted: int, prefix: str) -> dict[str, float]:
    """As in a regression, each mean and each λ that was `fitted` costs a degree of freedom."""
    people = humans.df + 1
    df = people - fitted
    low = high = p = math.nan
    if df >= 1:
        low, high, p = estimate.skewed(df, math.sqrt(people / df))
    return {f"{prefix}ci_low": low, f"{prefix}ci_high": high, f"{prefix}p": p}


def _worth(people: int, alone: Estimate, together: Estimate) -> float:
    return people * (alone.se / together.se) ** 2 if together.se > 0 else math.nan
