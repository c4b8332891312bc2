"""An arm's effect, and the difference between two groups' effects."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.inference.welch import ALPHA, holm
from analysis.population.effects import Experiment
from tests.verdicts.case import Case

DESIGNS = {
    "information": (40, ["control", "target", "recent"], False),
    "random-arms": (300, ["control", "placebo", "target", "recent"], True),
}
# The standard deviations of the log weights of the made-up people, and of the SCE's.
WEIGHTS = {"information": 0.28, "random-arms": 0.55}
BELIEFS = {
    "noisy": lambda rng, size: rng.normal(5, 2, size),
    "skewed": lambda rng, size: 5 * rng.lognormal(0, 1, size),
}
NOISE = {
    "noisy": lambda rng, size: rng.normal(0, 2, size),
    "skewed": lambda rng, size: rng.lognormal(0, 1, size),
}


def conversations(rng, design, answers, runs):
    """Each run is a model of its own. Both answers are a lasting belief with fresh noise."""
    count, arms, is_random = DESIGNS[design]
    size = runs * count
    belief = BELIEFS[answers](rng, size)
    people = pd.DataFrame(
        {
            "model": np.arange(runs).repeat(count).astype(str),
            "vintage": "2021-10",
            "unit": np.arange(size),
            "weight": rng.lognormal(0, WEIGHTS[design], size),
            "group": rng.choice(["young", "middle", "old"], size),
            "belief": belief,
            "prior": belief + NOISE[answers](rng, size),
        }
    )
    if is_random:
        pairs = people.assign(variant=np.resize(arms, size))
    else:
        pairs = people.merge(pd.DataFrame({"variant": arms}), how="cross")
    return pairs.assign(value=pairs["belief"] + NOISE[answers](rng, len(pairs)))


def fires(design, answers, errors, by_group, rng, runs):
    """With an effect of so many true standard errors, whether that one is found; else any."""
    pairs = conversations(rng, design, answers, runs)
    experiment = Experiment("control", DESIGNS[design][2], in_full=False)
    within, base = (["group"], "young") if by_group else ([], None)
    figure, p = ("gap", "gap_p") if by_group else ("estimate", "p")

    def tested(pairs):
        table = experiment.effects(pairs, ["model", "vintage", *within], base)
        return table.assign(is_clear=holm(table, ["model"], p) < ALPHA)

    def is_planted(rows):
        return (rows["variant"] == "target") & (rows["group"] == "old" if by_group else True)

    table = tested(pairs)
    if not errors:
        return table.groupby("model")["is_clear"].any().mean()
    effect = errors * table.loc[is_planted(table), figure].std()
    table = tested(pairs.assign(value=pairs["value"] + effect * is_planted(pairs)))
    return table.loc[is_planted(table), "is_clear"].mean()


CASES = [
    Case(verdict, design, answers, bool(errors), partial(fires, design, answers, errors, by_group))
    for verdict, by_group in [("an arm has an effect", False), ("groups’ effects differ", True)]
    for design in DESIGNS
    for answers in BELIEFS
    for errors in (0, 5)
]
