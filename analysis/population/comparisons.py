"""A model's answers beside the respondents' real ones, and beside learning from experience."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.inference.gap import SMALLEST_BENCHMARK_GAP
from analysis.inference.welch import ROUNDING
from analysis.population import likeness
from analysis.population.estimate import Estimate, Floats
from analysis.population.groups import CELL, Row, tabulate
from analysis.population.sample import Sample
from analysis.quantiles import WeightedQuantiles

_SIDES = {"model": "value", "human": "human"}
_ENDS = ("", "_ci_low", "_ci_high")
_PARTS = ("", "_se", "_ci_low", "_ci_high")
_EACH_SIDE = [*(f"mean{p}" for p in _PARTS), "median", "sd", "iqr", *(f"gap{p}" for p in _PARTS)]
_COMPARED = [
    *(f"{side}_{figure}" for side in _SIDES for figure in _EACH_SIDE),
    *(f"difference{part}" for part in (*_PARTS, "_p")),
    *("sd_ratio", "spread_p", "distance", "correlation", "regression_correlation"),
    *(f"rank_correlation{end}" for end in _ENDS),
]
PREDICTED = "predicted {}"
"""The columns of a regression's predictions: one for a number, or one for each choice."""


def beside_humans(
    answers: pd.DataFrame,
    groups: pd.DataFrame,
    choices: Mapping[str, Sequence[str]] | None = None,
) -> pd.DataFrame:
    """The model's `value` and the `human` one, over the respondents who have both.

    Each repetition is one draw for its person, and they are never averaged: a mean of several
    would vary less than any one answer does, and correlate better.

    A gap is a group's mean less that of the base group of its column. The correlation of ranks
    has an interval. The ordinary one has none, since a few extreme answers decide it.
    `n_left_out` counts the real answers that are `human_is_invalid`, and `human_mean_all` is the
    people's mean with those too, as they were given.

    A question with `choices` is also compared by its `text` and `human_text`, and by those alone
    if no answer has a score.
    """

    def measure(sample: Sample, reference: Sample) -> Iterator[Row]:
        everyone = sample.where("is_number", True)
        own, base = (each.where("is_compared", True) for each in (sample, reference))
        row: dict[str, object] = {"n": own.people, **dict.fromkeys(_COMPARED, math.nan)}
        if own.n:
            row |= _each_side(own, base) | _numbers_compared(own)
        chose = sample.where("chose", True)
        if chose.n and (names := (choices or {}).get(question := chose["question"][0])):
            row |= _shares_compared(chose, names)
            if question not in scored:
                row |= _choices_compared(chose, names)
        yield row | {
            "n_left_out": sample.where("human_is_invalid", True).people,
            "human_mean_all": everyone.mean(everyone["human_as_given"]).value,
        }

    unknown = {"human_is_invalid": False, "human_text": None, PREDICTED.format(0): math.nan}
    defaults = {"human_as_given": answers["human"], **unknown}
    rows = answers.assign(**{name: own for name, own in defaults.items() if name not in answers})
    rows = rows.assign(
        is_compared=rows["human"].notna() & rows["value"].notna(),
        is_number=rows["human_as_given"].notna() & rows["value"].notna(),
        chose=rows["human_text"].notna(),
    )
    scored = set(rows.dropna(subset=["value", "human"], how="all")["question"].unique())
    rows = rows[rows["is_compared"] | rows["chose"] | rows["human_is_invalid"]]
    return tabulate(rows, CELL, groups, measure)


def _each_side(sample: Sample, reference: Sample) -> dict[str, float]:
    row: dict[str, float] = {}
    for side, column in _SIDES.items():
        values, mean = sample[column], sample.mean(sample[column])
        quantiles = WeightedQuantiles(values, sample.weights)
        lower, median, upper = (float(quantiles.at(level)[0]) for level in (0.25, 0.5, 0.75))
        row |= mean.columns(f"{side}_mean")
        row |= {f"{side}_median": median, f"{side}_sd": sample.sd(values)}
        row |= {f"{side}_iqr": upper - lower}
        row |= (mean - reference.mean(reference[column])).columns(f"{side}_gap")
    return row


def _numbers_compared(sample: Sample) -> dict[str, float]:
    model, human, weights = sample["value"], sample["human"], sample.weights
    bias, ratio = sample.mean(model - human), _spread_ratio(model, human, weights)
    low, high, p = bias.skewed()
    spread = likeness.spread_difference(sample, model, human)
    ranked = _correlation(sample, sample.ranks(model), sample.ranks(human))
    return {
        **{"difference": bias.value, "difference_se": bias.se},
        **{"difference_ci_low": low, "difference_ci_high": high, "difference_p": _paired(bias, p)},
        "sd_ratio": ratio,
        # The test measures spread in another way, and speaks only where the two agree.
        "spread_p": spread.skewed().p if spread.value * (ratio - 1) > 0 else math.nan,
        "distance": likeness.wasserstein(model, human, weights),
        "correlation": likeness.correlation(model, human, weights),
        "regression_correlation": likeness.reached(sample[PREDICTED.format(0)], human, weights),
        **{f"rank_correlation{end}": r for end, r in zip(_ENDS, ranked, strict=True)},
    }


def _paired(difference: Estimate, p: float) -> float:
    """`p` or, where everyone's two answers differ by the same amount, that of the sign test."""
    if difference.se == 0 and abs(difference.value) > ROUNDING:
        return float(2**-difference.df)
    return p


def _shares_compared(sample: Sample, choices: Sequence[str]) -> dict[str, object]:
    """Their total variation, and Bonferroni's test that every share is the people's."""
    model, human = (likeness.indicators(sample[side], choices) for side in ("text", "human_text"))
    gaps = [sample.mean(column) for column in (model - human).T]
    sizes = np.round([gap.value for gap in gaps], 12)
    furthest = int(abs(sizes).argmax())
    # Of two choices, either one's share settles the other's.
    tests = len(choices) if len(choices) > 2 else 1
    return {
        "n_chose": sample.people,
        "distance": abs(sizes).sum() / 2,
        "furthest_choice": choices[furthest],
        "share_difference": sizes[furthest],
        "shares_p": np.minimum(np.fmin.reduce([_paired(gap, gap.p) for gap in gaps]) * tests, 1),
    }


def _choices_compared(sample: Sample, choices: Sequence[str]) -> dict[str, float]:
    """Where choices have no scores, spreads and correlations add up over their indicators."""
    model, human = (likeness.indicators(sample[side], choices) for side in ("text", "human_text"))
    names = map(PREDICTED.format, range(len(choices)))
    predicted = np.column_stack([sample[name] for name in names])
    return {
        "n": sample.people,
        "sd_ratio": _spread_ratio(model, human, sample.weights),
        "correlation": likeness.correlation(model, human, sample.weights),
        "regression_correlation": likeness.reached(predicted, human, sample.weights),
    }


def _spread_ratio(model: Floats, human: Floats, weights: Floats) -> float:
    own, real = (math.sqrt((weights @ (x - weights @ x) ** 2).sum()) for x in (model, human))
    return own / real if real > ROUNDING else math.nan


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
