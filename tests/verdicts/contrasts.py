"""A declared contrast within people, and that contrast between two groups."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.inference.differences import differences
from analysis.inference.welch import ALPHA, holm, with_intervals
from tests.verdicts.case import Case

NOISE = {
    "noisy": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.lognormal(0, 1, size),
}
PAIRS = {"turn": ["oil", "baseline"], "kind": ["household", "expert"]}


def answers(rng, runs, people, kind, weights=0.0):
    """Each run is a model of its own. People differ in their level and in their reaction."""
    size = runs * people
    everyone = pd.DataFrame(
        {
            "model": np.arange(runs).repeat(people),
            "unit": np.arange(size),
            "kind": np.resize(PAIRS["kind"], size),
            "weight": rng.lognormal(0, weights, size),
            "level": 3 * NOISE[kind](rng, size),
            "reaction": rng.normal(size=size),
        }
    )
    rows = everyone.merge(pd.DataFrame({"turn": PAIRS["turn"]}), how="cross")
    reacted = rows["reaction"] * (rows["turn"] == "oil")
    return rows.assign(value=rows["level"] + reacted + NOISE[kind](rng, len(rows)))


def contrast(rows, names):
    found = differences(rows, {name: PAIRS[name] for name in names}, ["model"])
    return with_intervals(found.errors())


def fires(names, kind, errors, rng, runs):
    """`shocks` corrects eight tests together. With nothing to find, any of them counts."""
    rows = answers(rng, 8 * runs, 16, kind)
    is_planted = (rows[names] == [PAIRS[name][0] for name in names]).all(axis=1)
    effect = errors * contrast(rows, names)["estimate"].std() * (rows["model"] % 8 == 0)
    table = contrast(rows.assign(value=rows["value"] + effect * is_planted), names)
    is_clear = holm(table.assign(run=table["model"] // 8), ["run"]) < ALPHA
    return is_clear[::8].mean() if errors else is_clear.groupby(table["model"] // 8).any().mean()


CASES = [
    Case(verdict, "shocks", kind, bool(errors), partial(fires, names, kind, errors))
    for verdict, names in [("a contrast of turns", ["turn"]), ("its gap by group", list(PAIRS))]
    for kind in NOISE
    for errors in (0, 5)
]
