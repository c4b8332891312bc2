"""A level's marginal effect, and its change with the level of another factor."""

from functools import partial

import pandas as pd

from analysis.inference.differences import differences
from analysis.inference.welch import ALPHA, holm, with_intervals
from tests.verdicts.case import Case
from tests.verdicts.made import LARGE, noise

PEOPLE = 200
DESIGNS = {"200 respondents, crossed": (), "200 respondents, drawn": ("tone",)}
LEVELS = {"tone": 3, "source": 2}


def answers(rng, design, kind, runs):
    """Each run is a model of its own. People differ, in their level and in what a tone does."""
    drawn = DESIGNS[design]
    sizes = {"unit": runs * PEOPLE} | {k: 1 if k in drawn else n for k, n in LEVELS.items()}
    rows = pd.MultiIndex.from_product(map(range, sizes.values()), names=list(sizes)).to_frame(False)
    unit = rows["unit"].to_numpy()
    for name in drawn:
        rows[name] = unit % PEOPLE % LEVELS[name]
    own, response = noise(rng, kind, (2, runs * PEOPLE))[:, unit]
    value = own + 0.3 * response * rows["tone"] + rows["source"] + noise(rng, kind, len(rows))
    weight = rng.lognormal(0, 0.55, runs * PEOPLE)[unit]
    return rows.assign(model=unit // PEOPLE, value=value, weight=weight)


def estimated(rows, of_change=False):
    found = differences(rows, {"tone": [1, 2, 0]}, ["model", *(["source"] if of_change else [])])
    table = with_intervals((found.less("source", 0) if of_change else found).errors())
    return table.assign(is_clear=holm(table, ["model"]) < ALPHA)


def coverage(design, kind, rng, runs):
    """Of the 95% intervals for the tones' effects, which are 0.5 and 1."""
    rows = answers(rng, design, kind, runs)
    table = estimated(rows.assign(value=rows["value"] + 0.5 * rows["tone"]))
    return (0.5 * table["tone"]).between(table["ci_low"], table["ci_high"]).mean()


def fires(design, kind, errors, of_change, rng, runs):
    """With an effect of so many true standard errors, whether that one is found; else any."""
    rows = answers(rng, design, kind, runs)
    table = estimated(rows, of_change)
    if not errors:
        return table.groupby("model")["is_clear"].any().mean()
    effect = errors * table.loc[table["tone"] == 1, "estimate"].std()
    is_planted = (rows["tone"] == 1) & (rows["source"] == 1 if of_change else True)
    table = estimated(rows.assign(value=rows["value"] + effect * is_planted), of_change)
    return table.loc[table["tone"] == 1, "is_clear"].mean()


CASES = [
    Case(verdict, design, kind, bool(errors), partial(fires, design, kind, errors, of_change))
    for verdict, of_change in [
        ("a level has an effect", False),
        ("an estimate changes with a level", True),
    ]
    for design in DESIGNS
    for kind in ("noisy", "skewed")
    for errors in (0, LARGE)
]
