"""What respondents answered: the centre and spread of numbers, choices, and missing answers."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.inference.welch import with_intervals
from analysis.population.estimate import Estimate
from analysis.population.groups import CELL, Row, group_gaps, tabulate, with_tests
from analysis.population.sample import Sample

PERIOD = [*CELL, "period"]
_NORMAL_CRITICAL = 1.959964


def summary(
    answers: pd.DataFrame, groups: pd.DataFrame, keys: Sequence[str] = CELL
) -> pd.DataFrame:
    """The weighted mean, median, standard deviation and quartiles of `value`.

    `gap` is a group's mean less that of the base group of its column. The interquartile range
    has an interval. The standard deviation has none, since a few extreme answers decide it.
    """

    def measure(sample: Sample, _: Sample) -> Iterator[Row]:
        values = sample["value"]
        mean = sample.mean(values)
        lower, median, upper = (sample.quantile(values, share) for share in (0.25, 0.5, 0.75))
        iqr, margin = (
            upper.value - lower.value,
            sample.mean(upper.influence - lower.influence).margin,
        )
        yield {
            "n": sample.n,
            **mean.columns("mean", ""),
            **{"median": median.value, "median_ci_low": median.low, "median_ci_high": median.high},
            **{"sd": sample.sd(values), "q25": lower.value, "q75": upper.value, "iqr": iqr},
            **{"iqr_ci_low": np.maximum(iqr - margin, 0), "iqr_ci_high": iqr + margin},
        }

    gaps = (
        with_intervals(found.errors()).assign(by=by)
        for by, _, found in group_gaps(answers, groups, keys)
    )
    table = tabulate(answers, keys, groups, measure)
    return with_tests(table, gaps, [*keys, "by", "group"], "gap", "gap_")


def shares(
    answers: pd.DataFrame, groups: pd.DataFrame, choices: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The weighted share whose `text` is each of a question's `choices`, by period.

    `human_share` is that of the respondents' own choices, `human_text`, among those who made one.
    """

    def measure(sample: Sample, _: Sample) -> Iterator[Row]:
        humans = sample.where("chose", True)
        for choice in choices[sample["question"][0]]:
            yield {
                **{"choice": choice, "n": sample.n},
                **_share(sample, sample["text"] == choice, "share"),
                "human_share": humans.mean(humans["human_text"] == choice).value,
            }

    return tabulate(answers.assign(chose=answers["human_text"].notna()), PERIOD, groups, measure)


def balance(
    answers: pd.DataFrame, groups: pd.DataFrame, ends: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The share who say up less the share who say down, by period, from −1 to 1.

    `ends` has each question's words for up and for down. Other answers count in the total.
    """

    def measure(sample: Sample, _: Sample) -> Iterator[Row]:
        up, down = (1.0 * (sample["text"] == end) for end in ends[sample["question"][0]])
        row = {"n": sample.n, "up": sample.weights @ up, "down": sample.weights @ down}
        row |= sample.mean(up - down).columns("balance", "")
        yield row | {end: np.clip(row[end], -1, 1) for end in ("ci_low", "ci_high")}

    return tabulate(answers, PERIOD, groups, measure)


def nonresponse(cells: pd.DataFrame, groups: pd.DataFrame, control: str | None) -> pd.DataFrame:
    """The weighted share of trials without a valid answer, and its `excess` over the control's.

    `cells` counts the trials that were `asked`, and those `answered`, `failed` and `pending`.
    `gap` is a group's share less that of the base group of its column, in the same arm.
    """
    counts = ["asked", "answered", "failed", "pending"]

    def measure(sample: Sample, reference: Sample) -> Iterator[Row]:
        base = sample.where("variant", control)
        for variant in pd.unique(sample["variant"]):
            own, other = sample.where("variant", variant), reference.where("variant", variant)
            missing = own.mean(own["missing"])
            excess = Estimate() if variant == control else missing - base.mean(base["missing"])
            yield {
                **{"variant": variant, "n": own.n},
                **{count: own[count].sum() for count in counts},
                **_share(own, own["missing"], "missing"),
                **excess.tested("excess"),
                **(missing - other.mean(other["missing"])).tested("gap"),
            }

    cells = cells[cells["asked"] > 0]
    cells = cells.assign(missing=1 - cells["answered"] / cells["asked"])
    return tabulate(cells, ["model", "vintage", "turn"], groups, measure)


def _share(sample: Sample, values: np.ndarray, name: str) -> dict[str, float]:
    """A share with Wilson's interval at the effective sample size, which holds near 0 and 1."""
    share = sample.mean(values)
    p = min(max(share.value, 0.0), 1.0)
    # A rare answer's own variance is unreliable, so it may only lower the size that weights give.
    size = min(p * (1 - p) / share.se**2 if share.se > 0 else np.inf, 1 / share.loads.sum())
    pull = _NORMAL_CRITICAL**2 / size if sample.n > 1 else np.nan
    half = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    low, high = ((p + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return {name: p, "se": share.se, "ci_low": round(low, 12), "ci_high": round(high, 12)}
