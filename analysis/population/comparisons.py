"""A model's answers beside the respondents' real ones, and beside learning from experience."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.inference.gap import SMALLEST_BENCHMARK_GAP
from analysis.inference.welch import ROUNDING
from analysis.population.estimate import Estimate, Floats
from analysis.population.groups import CELL, Row, tabulate
from analysis.population.sample import Sample

_SIDES = {"model": "value", "human": "human"}
_ENDS = ("", "_ci_low", "_ci_high")
_PARTS = ("", "_se", "_ci_low", "_ci_high")
_EACH_SIDE = [*(f"mean{p}" for p in _PARTS), "median", "sd", "iqr", *(f"gap{p}" for p in _PARTS)]
_COMPARED = [
    *(f"{side}_{figure}" for side in _SIDES for figure in _EACH_SIDE),
    *(f"difference{part}" for part in _PARTS),
    "correlation",
    *(f"rank_correlation{end}" for end in _ENDS),
]


def beside_humans(answers: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """The model's `value` and the `human` one, over the respondents who have both.

    A gap is a group's mean less that of the base group of its column. The correlation of ranks
    has an interval. The ordinary one has none, since a few extreme answers decide it.
    `n_left_out` counts the real answers that are `human_is_invalid`, and `human_mean_all` is the
    people's mean with those too, as they were given.
    """

    def measure(sample: Sample, reference: Sample) -> Iterator[Row]:
        everyone = sample.where("is_number", True)
        left_out = sample.where("human_is_invalid", True).n
        sample, reference = (each.where("is_compared", True) for each in (sample, reference))
        row: dict[str, float] = {"n": sample.n}
        beside = {
            "n_left_out": left_out,
            "human_mean_all": everyone.mean(everyone["human_as_given"]).value,
        }
        if not sample.n:
            yield row | dict.fromkeys(_COMPARED, math.nan) | beside
            return
        for side, column in _SIDES.items():
            values, mean = sample[column], sample.mean(sample[column])
            lower, median, upper = (sample.quantile(values, p).value for p in (0.25, 0.5, 0.75))
            row |= mean.columns(f"{side}_mean")
            row |= {f"{side}_median": median, f"{side}_sd": sample.sd(values)}
            row |= {f"{side}_iqr": upper - lower}
            row |= (mean - reference.mean(reference[column])).columns(f"{side}_gap")
        model, human = sample["value"], sample["human"]
        row |= sample.mean(model - human).columns("difference")
        row["correlation"] = _correlation(sample, model, human)[0]
        ranked = _correlation(sample, sample.ranks(model), sample.ranks(human))
        row |= {f"rank_correlation{part}": r for part, r in zip(_ENDS, ranked, strict=True)}
        yield row | beside

    rows = answers.assign(
        human_as_given=answers.get("human_as_given", answers["human"]),
        human_is_invalid=answers.get("human_is_invalid", False),
        is_compared=answers["human"].notna(),
    )
    rows = rows.assign(is_number=rows["human_as_given"].notna())
    return tabulate(rows[rows["is_compared"] | rows["human_is_invalid"]], CELL, groups, measure)


def experience_slopes(answers: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """φ in answer = c + φ × `mn`, the Malmendier-Nagel forecast for the respondent's birth.

    φ is missing where those forecasts span less than 0.1. `human_phi` is the same slope for the
    `human` answers, among those who gave one.
    """

    def slope(sample: Sample, column: str) -> Estimate:
        varies = sample.n and np.ptp(sample["mn"]) >= SMALLEST_BENCHMARK_GAP - ROUNDING
        return sample.slope(sample[column], sample["mn"]) if varies else Estimate()

    def measure(sample: Sample, _: Sample) -> Iterator[Row]:
        mn = sample["mn"]
        yield {
            **{"n": sample.n, "mean": sample.weights @ sample["value"]},
            **{"mn_mean": sample.weights @ mn, "mn_min": mn.min(), "mn_max": mn.max()},
            **slope(sample, "value").columns("phi", ""),
            **slope(sample.where("asked", True), "human").columns("human_phi"),
        }

    answers = answers.dropna(subset="mn")
    return tabulate(answers.assign(asked=answers["human"].notna()), CELL, groups, measure)


def _correlation(sample: Sample, x: Floats, y: Floats) -> tuple[float, float, float]:
    """The weighted correlation r, and the ends of its interval on Fisher's scale.

    For standardized x and y, r has the sampling error of the mean of x y − r (x² + y²) / 2.
    """
    if min(np.ptp(x), np.ptp(y)) < ROUNDING:
        return math.nan, math.nan, math.nan
    x, y = ((each - sample.weights @ each) / math.sqrt(sample.variance(each)) for each in (x, y))
    r = float(sample.weights @ (x * y))
    if abs(r) > 1 - ROUNDING:
        return round(r), math.nan, math.nan
    margin = sample.mean(x * y - r * (x**2 + y**2) / 2).margin / (1 - r**2)
    return r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin)
