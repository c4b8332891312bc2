"""Treatment effects and learning rates in an information experiment."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.inference.gap import POOLED
from analysis.population.estimate import Estimate, average
from analysis.population.groups import Row, tabulate
from analysis.population.sample import Sample

TRIAL = ["model", "persona", "vintage", "variant", "rep"]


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
    priors = answers_to(*prior)[[*TRIAL, "value"]].rename(columns={"value": "prior"})
    return answers_to(*posterior).merge(priors, on=TRIAL)


def effects(
    pairs: pd.DataFrame, groups: pd.DataFrame, control: str, pool: Sequence[str] = ()
) -> pd.DataFrame:
    """Each arm against the control, from `paired` answers.

    `effect` is the arm's weighted mean of posterior less prior, less the control's.
    `learning_rate` is the control's weighted slope of posterior on prior, less the arm's: someone
    who moves to (1 − g) × prior + g × news has the rate g. `gap` is a
    group's effect less that of the base group of its column. Where two or more models of the
    `pool` have an arm's effect, the model "all" has their mean.
    """
    arms = [name for name in pairs["variant"].drop_duplicates().sort_values() if name != control]

    def measure(sample: Sample, reference: Sample) -> Iterator[Row]:
        for variant in arms:
            own, others = (_by_model(each, variant, control) for each in (sample, reference))
            pooled = [model for model in own if model in pool]
            rows = {model: [model] for model in own} | ({POOLED: pooled} if pooled[1:] else {})
            for name, models in rows.items():
                effect, rate = (average([own[model][part] for model in models]) for part in (0, 1))
                base = average([others[m][0] if m in others else Estimate() for m in models])
                arm = sample.where("variant", variant)
                yield {
                    **{"model": name, "variant": variant, **effect.tested("effect", "")},
                    **rate.tested("learning_rate"),
                    "n": len(np.unique(arm["unit"][np.isin(arm["model"], models)])),
                    **(effect - base).tested("gap"),
                }

    return tabulate(pairs, ["vintage", "question"], groups, measure)


def _by_model(sample: Sample, variant: str, control: str) -> dict[str, tuple[Estimate, Estimate]]:
    """The effect and the learning rate, for each model that has answers in both arms."""
    found = {}
    for model in pd.unique(sample["model"]):
        arm, base = (sample.where("model", model).where("variant", v) for v in (variant, control))
        if arm.n and base.n:
            changes = [each.mean(each["value"] - each["prior"]) for each in (arm, base)]
            slopes = [each.slope(each["value"], each["prior"]) for each in (arm, base)]
            found[model] = changes[0] - changes[1], slopes[1] - slopes[0]
    return found
