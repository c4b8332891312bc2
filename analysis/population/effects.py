"""Treatment effects and learning rates in an information experiment."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED, SAMPLED, Estimates, differences
from analysis.inference.served import one_served
from analysis.inference.welch import with_intervals
from analysis.population.estimate import Estimate, average
from analysis.population.groups import EVERYONE, Row, splits, tabulate, with_tests, with_units
from analysis.population.sample import Sample

TRIAL = ["model", "persona", "vintage", "variant", "rep"]
_PLACE = ["model", "vintage", "question"]
_TESTS = ["effect", "se", "ci_low", "ci_high", "p"]


def paired(
    answers: pd.DataFrame, posterior: tuple[str, str], prior: tuple[str, str] | None
) -> pd.DataFrame:
    """The answers to the `posterior`, each with the `prior` of the same conversation.

    Both are a question and a turn. A conversation that lacks either answer is left out. Without
    a prior, all are taken to start from zero, so that a change is the answer itself.
    """

    def answers_to(question: str, turn: str) -> pd.DataFrame:
        return answers[(answers["question"] == question) & (answers["turn"] == turn)]

    if prior is None:
        return answers_to(*posterior).assign(prior=0.0)
    keys = [*TRIAL, "horizon"] if "horizon" in answers else TRIAL
    priors = answers_to(*prior).filter([*keys, "value", "served", "odd"])
    pairs = answers_to(*posterior).merge(priors, on=keys, suffixes=("", "_before"))
    if "served" in pairs:  # A change from one served model to another is not one of belief.
        before = pairs.pop("served_before").astype(str)
        pairs["served"] = before + " " + pairs["served"].astype(str)
    if "odd" in pairs:
        pairs["odd"] |= pairs.pop("odd_before")
    return pairs.rename(columns={"value_before": "prior"})


def comparable(pairs: pd.DataFrame, arm: str, control: str) -> pd.DataFrame:
    """The two arms' answers from one served model, and of the same named personas.

    An error over repetitions would not show a difference in who answered. Beside personas with
    repetitions in both arms, one with a single answer is left out too, since it allows no test.
    """
    pairs = with_units(pairs[pairs["variant"].isin([arm, control])])
    if "first_prompt" not in pairs or (pairs["first_prompt"] == SAMPLED).all():
        return one_served(pairs, _PLACE, ["variant"])
    pairs = one_served(pairs, _PLACE, ["variant", "unit"])
    reps = pairs[[*_PLACE, "unit"]].assign(
        arm=pairs["rep"].where(pairs["variant"] == arm),
        control=pairs["rep"].where(pairs["variant"] == control),
    )
    fewest = reps.groupby([*_PLACE, "unit"], observed=True).transform("nunique").min(axis=1)
    best = fewest.groupby([pairs[name] for name in _PLACE], observed=True).transform("max")
    return pairs[fewest >= best.clip(1, 2)]


def arm_effects(pairs: pd.DataFrame, arm: str, control: str, within: Sequence[str]) -> Estimates:
    """The arm's weighted mean of posterior less prior, less the control's."""
    changes = with_units(pairs).assign(value=pairs["value"] - pairs["prior"])
    return differences(changes, {"variant": [arm, control]}, within)


def effects(
    pairs: pd.DataFrame, groups: pd.DataFrame, control: str, pool: Sequence[str] = ()
) -> pd.DataFrame:
    """Each arm against the control, from `paired` answers.

    `effect` is that of `arm_effects`. `learning_rate` is the control's weighted slope of posterior
    on prior, less the arm's: someone who moves to (1 − g) × prior + g × news has the rate g. `gap`
    is a group's effect less that of the base group of its column. Where two or more models of the
    `pool` have an arm's effect, the model "all" has their mean.
    """
    arms = [name for name in pairs["variant"].drop_duplicates().sort_values() if name != control]
    pairs = pairs.reset_index(drop=True)
    tables = [_one_arm(pairs, groups, arm, control, pool) for arm in arms]
    if not (tables := [table for table in tables if len(table)]):
        return pd.DataFrame(columns=["vintage", "question", "by", "group", "base"])
    table = pd.concat(tables, ignore_index=True)
    places = [(EVERYONE, EVERYONE)]
    places += [(by, group) for by in groups.columns for group in groups[by].cat.categories]
    place = pd.Index(places).get_indexer(pd.MultiIndex.from_frame(table[["by", "group"]]))
    questions = pd.Index(pairs["question"].drop_duplicates().sort_values().astype(str))
    order = np.lexsort(
        (place, questions.get_indexer(pd.Index(table["question"])), table["vintage"])
    )
    return table.take(order).reset_index(drop=True)


def _one_arm(
    pairs: pd.DataFrame, groups: pd.DataFrame, arm: str, control: str, pool: Sequence[str]
) -> pd.DataFrame:
    def measure(sample: Sample, _: Sample) -> Iterator[Row]:
        rates = _learning_rates(sample, arm, control)
        pooled = [model for model in rates if model in pool]
        rows = {model: [model] for model in rates} | ({POOLED: pooled} if pooled[1:] else {})
        treated = sample.where("variant", arm)
        for name, models in rows.items():
            yield {
                **{"model": name, "variant": arm},
                **average([rates[model] for model in models]).tested("learning_rate"),
                "n": len(np.unique(treated["unit"][np.isin(treated["model"], models)])),
            }

    def tested(found: Estimates, **labels: str) -> pd.DataFrame:
        together = found.mean_over("model", pool, least=2)
        return with_intervals(pd.concat([found.errors(), together.errors()])).assign(**labels)

    pairs = comparable(pairs, arm, control)
    table = tabulate(pairs, ["vintage", "question"], groups, measure)
    if table.empty:
        return table
    found = [tested(arm_effects(pairs, arm, control, _PLACE), by=EVERYONE, group=EVERYONE)]
    gaps = []
    for by, base, split in splits(pairs, groups):
        each = arm_effects(split, arm, control, [*_PLACE, "group"])
        found.append(tested(each, by=by))
        gaps.append(tested(each.less("group", base), by=by))
    keys, before = [*_PLACE, "by", "group"], table.columns.get_loc("learning_rate")
    columns = [*table.columns[:before], *_TESTS, *table.columns[before:]]
    table = with_tests(table, found, keys, "effect", "")[columns]
    return with_tests(table, gaps, keys, "gap", "gap_")


def _learning_rates(sample: Sample, arm: str, control: str) -> dict[str, Estimate]:
    """For each model that has answers in both arms."""
    found = {}
    for model in pd.unique(sample["model"]):
        own, base = (sample.where("model", model).where("variant", v) for v in (arm, control))
        if own.n and base.n:
            slopes = [each.slope(each["value"], each["prior"]) for each in (own, base)]
            found[model] = slopes[1] - slopes[0]
    return found
