"""Meetings whose members copy each other, and forecasts that build on the one before.

Each run is a model of its own. A false alarm is an interval that misses the true value of zero.
"""

from functools import partial

import numpy as np
import pandas as pd

from analysis.inference import meetings, memory
from analysis.inference.differences import SAMPLED, differences
from analysis.inference.welch import ALPHA, with_intervals
from analysis.population import describe
from analysis.population.effects import Experiment
from harness.results.memory import responses
from tests.verdicts.case import Case
from tests.verdicts.made import LARGE, RHO, noise

MEETINGS, MEMBERS, COPYING = 30, 5, 0.8
PERSONAS, COMMITTEES = "committee", "30 committees"
CHAINS, VINTAGES = 5, 12


def grid(**sizes):
    table = pd.MultiIndex.from_product(map(range, sizes.values()), names=list(sizes))
    return table.to_frame(index=False)


def members(rng, design, runs):
    """With the units that `Respondents` gives them, and each one's own `leaning`."""
    rows = grid(model=runs, rep=MEETINGS, persona=MEMBERS).assign(vintage="2022-03")
    rows["meeting"] = rows["cluster"] = rows["model"] * MEETINGS + rows["rep"]
    if design == PERSONAS:
        own = {"unit": rows["persona"], "first_prompt": rows["model"], "weight": 1.0}
        return rows.assign(leaning=(rows["persona"] - 2) / 2, **own)
    own = {"unit": rows.index, "first_prompt": SAMPLED, "weight": rng.lognormal(0, 0.55, len(rows))}
    return rows.assign(leaning=rng.normal(0, 0.7, len(rows)), rep=1, **own)


def copied(rng, rows):
    """Most of each answer is that of a leader, who is drawn for each meeting."""
    first = (rows["leaning"].to_numpy() + rng.normal(size=len(rows))).reshape(-1, MEMBERS)
    leader = first[np.arange(len(first)), rng.integers(MEMBERS, size=len(first))]
    return (COPYING * leader[:, None] + (1 - COPYING) * first).ravel()


def rate(tested, is_true):
    """`tested(effect)` gives each run's `estimate` and `p`. A large effect is in true errors."""
    table = tested(0)
    if is_true:
        table = tested(LARGE * table["estimate"].std())
    return (table["p"] < ALPHA).mean()


def arm(design, is_true, rng, runs):
    rows = members(rng, design, runs)
    rows["prior"] = rows["leaning"] + rng.normal(size=len(rows))
    control, told = copied(rng, rows), copied(rng, rows)

    def tested(effect):
        arms = {"control": control, "told": told + effect}
        pairs = pd.concat(rows.assign(variant=name, value=own) for name, own in arms.items())
        return Experiment("control", in_full=False).effects(pairs, ["model", "vintage"])

    return rate(lambda effect: tested(effect).query("model != 'all'"), is_true)


def mean(design, rng, runs):
    rows = members(rng, design, runs)
    rows = rows.assign(value=copied(rng, rows))
    table = describe.summary(rows, pd.DataFrame(index=range(MEMBERS)), ["model"])
    return ((table["ci_low"] > 0) | (table["ci_high"] < 0)).mean()


def change(measure, design, is_true, rng, runs):
    """Members copy each other in both turns alike, and answer in steps of a quarter."""
    rows = members(rng, design, runs).assign(text="", variant="base")
    votes = pd.concat([rows.assign(turn=t, value=copied(rng, rows)) for t in "ab"]).reset_index()
    sittings = meetings.described(votes.assign(value=(4 * votes["value"]).round() / 4))
    labels = rows.drop_duplicates("meeting").drop(columns=["weight", "cluster"])
    sittings = sittings.merge(labels, on="meeting")

    def tested(effect):
        moved = sittings.assign(**{measure: sittings[measure] - effect * (sittings["turn"] == "b")})
        return with_intervals(meetings.change(moved, measure, "a", "b").errors())

    return rate(tested, is_true)


def remembered(measure, is_true, rng, runs):
    """Both variants start from one answer, and carry most of each answer's noise to the next."""
    rows = grid(model=runs, persona=3, rep=CHAINS, variant=2, step=VINTAGES)
    paths = noise(rng, "persistent", (runs, 3, CHAINS, 2, VINTAGES))
    paths[..., 1, :] += (paths[..., 0, :1] - paths[..., 1, :1]) * RHO ** np.arange(VINTAGES)
    rows = rows.assign(
        chain=rows.index // VINTAGES,
        **dict.fromkeys(["vintage", "period"], rows["step"]),
        **{"horizon": 0, "weight": 1.0, "unit": rows["persona"]},
        first_prompt=rows["model"] * 3 + rows["persona"],
        value=paths.ravel() + rows["persona"] / 2,
    )
    outcomes = pd.Series(np.sin(np.arange(VINTAGES)))
    published = grid(vintage=VINTAGES, period=VINTAGES).query("period < vintage")
    published = published.assign(outcome=published["period"].map(outcomes))
    later = rows[rows["step"] > 0].set_index(memory.ANSWER).join(memory.revisions(rows))
    later["error"] = memory.absolute_errors(rows, outcomes)
    later["last_error"] = memory.last_errors(rows, published, 3)
    later = later.reset_index()

    def tested(effect):
        shift, between = effect * later["variant"], {"variant": [1, 0]}
        if measure == "response":
            moved = later.assign(change=later["change"] + shift * later["last_error"])
            return with_intervals(responses(moved).less("variant", 0).errors())
        if measure == "value":
            shift, between = shift * (later["persona"] == 2), between | {"persona": [2, 0]}
        each = differences(
            later.assign(value=later[measure] + shift), between, ["model", "vintage"]
        )
        return with_intervals(each.mean_over("vintage").errors())

    return rate(tested, is_true)


def both(verdict, design, answers, fires):
    return [Case(verdict, design, answers, each, partial(fires, each)) for each in (False, True)]


CASES = []
for design in PERSONAS, COMMITTEES:
    CASES += both("an arm has an effect", design, "copied", partial(arm, design))
    CASES.append(Case("a mean is not the true one", design, "copied", False, partial(mean, design)))
    for name in meetings.MEASURES:
        CASES += both(f"the {name} changed", design, "copied", partial(change, name, design))
for name, what in {
    "error": "accuracy",
    "size": "revisions",
    "response": "response to errors",
    "value": "gap",
}.items():
    CASES += both(f"memory changes the {what}", "memory", "persistent", partial(remembered, name))
