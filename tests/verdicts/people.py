"""The verdicts on a survey: real answers, the combined estimate, φ, balances and missing answers.

`households` and `information` have the forty made-up people. `people.md` has a thousand, of whom a
hundred give a real answer. Each simulated run is one vintage of a long table.
"""

from functools import cache, partial

import numpy as np
import pandas as pd

from analysis.population import comparisons, describe
from analysis.population.combined import combined
from analysis.population.groups import AGE_BANDS, grouped
from harness.report.population import for_people
from harness.report.population import people as said
from harness.report.population.answers import unequal_arms
from harness.report.population.comparisons import ranks_are_linked
from harness.report.population.focus import is_clear, overall
from harness.report.view import rows
from harness.results.people import why_not_random
from tests.studies import ROOT
from tests.verdicts.case import Case

FIVE = 5
HOUSEHOLDS, LARGE = "households", "people.md"
REAL = {HOUSEHOLDS: 20, LARGE: 100}
COLUMNS = "age", "female", "educ", "owner"
ARMS = ["control", "target", "recent"]


@cache
def population(design):
    """The large one has weights about as unequal as the Survey of Consumer Expectations'."""
    table = pd.read_csv(ROOT / "studies/made-up-people.csv")
    if design == LARGE:
        weights = np.random.default_rng(0).lognormal(0, 0.6, 1000)
        table = pd.concat([table] * 25, ignore_index=True).assign(weight=weights)
    return table


def groups(design, *columns):
    table = population(design)
    found = {name: grouped(table[name], AGE_BANDS if name == "age" else ()) for name in columns}
    return pd.DataFrame(found, table.index)


def runs_of(design, runs):
    table = population(design).rename_axis("persona").reset_index()
    labels = {"model": "m", "question": "q", "variant": "base", "turn": "main", "period": ""}
    return pd.DataFrame({"vintage": range(runs)}).merge(table.assign(**labels), how="cross")


def error_of_mean(weights):
    """For answers with a standard deviation of one."""
    return np.sqrt((weights**2).sum()) / weights.sum()


def noise(rng, kind, size):
    """With mean 0 and variance 1. The skewed one is log-normal, much as households' answers are."""
    if kind == "noisy":
        return rng.normal(size=size)
    return (rng.lognormal(0, 1, size) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))


def share_of_runs(table, fires):
    return np.mean([bool(fires(own)) for _, own in table.groupby("vintage")])


def compared(table, choices=None):
    return rows(comparisons.beside_humans(table, groups(HOUSEHOLDS), choices))


def bias(kind, size, rng, runs):
    """The model varies half as much as the people, and its bias has either sign."""
    table = runs_of(HOUSEHOLDS, runs)
    se = np.hypot(1, 0.5) * error_of_mean(population(HOUSEHOLDS)["weight"])
    shift = size * se * (-1) ** table["vintage"]
    model = shift + 0.5 * rng.normal(size=len(table))
    found = compared(table.assign(human=noise(rng, kind, len(table)), value=model))
    return np.mean(["mean" in said.faults(row) for row in found])


def spread(kind, size, rng, runs):
    """The model's answers are the people's kind of noise, scaled down."""
    table, sample = runs_of(HOUSEHOLDS, runs), noise(np.random.default_rng(0), kind, 20_000)
    away = abs(sample - np.median(sample))
    scales = np.linspace(1, 0, 201)
    se = away.std() * np.hypot(1, scales) * error_of_mean(population(HOUSEHOLDS)["weight"])
    # With skewed answers, not even a model that never varies is five standard errors away.
    scale = max(scales[away.mean() * (1 - scales) >= size * se], default=0)
    human, model = noise(rng, kind, (2, len(table)))
    found = compared(table.assign(human=human, value=scale * model))
    return np.mean(["spread" in said.faults(row) for row in found])


def shares(chances, model_chances, rng, runs):
    table, names = runs_of(HOUSEHOLDS, runs), ["up", "same", "down"]
    human, model = (rng.choice(names, len(table), p=p) for p in (chances, model_chances))
    table = table.assign(human=np.nan, value=np.nan, human_text=human, text=model)
    table = table.assign(**{comparisons.PREDICTED.format(k): np.nan for k in range(3)})
    return np.mean(["shares" in said.faults(row) for row in compared(table, {"q": names})])


def ranks(kind, size, rng, runs):
    table = runs_of(HOUSEHOLDS, runs)
    r = np.tanh(size * error_of_mean(population(HOUSEHOLDS)["weight"]))
    human, own = rng.normal(size=(2, len(table)))
    shape = np.exp if kind == "skewed" else np.asarray
    table = table.assign(human=shape(human), value=shape(r * human + np.sqrt(1 - r * r) * own))
    return np.mean([ranks_are_linked(row) for row in compared(table)])


def partly_real(design, kind, rng, runs):
    """The model is biased, and its correlation with the people is 0.6."""
    table = runs_of(design, runs)
    places = rng.random((runs, len(population(design)))).argsort(axis=1).ravel()
    human, own = noise(rng, kind, (2, len(table)))
    return table.assign(
        is_real=places < REAL[design], human=human, value=1 + 0.3 * human + 0.4 * own
    )


def estimated(table, by):
    return combined(table.assign(human=table["human"].where(table["is_real"])), by)


def error_of_part(design, is_in, fraction):
    """Of the mean over a random `fraction` of some people."""
    return error_of_mean(population(design)["weight"][is_in]) / np.sqrt(fraction)


def gap(design, kind, size, rng, runs):
    """Owners differ from renters, by standard errors of the real answers alone."""
    table, owns = partly_real(design, kind, rng, runs), population(design)["owner"] == 1
    fraction = REAL[design] / len(owns)
    se = np.hypot(error_of_part(design, owns, fraction), error_of_part(design, ~owns, fraction))
    table["human"] += size * se * table["owner"]
    found = estimated(table, groups(design, "age", "owner"))
    return share_of_runs(found, lambda own: len(for_people.clear_gaps(own)))


def not_random(design, kind, size, rng, runs):
    table, everyone = partly_real(design, kind, rng, runs), population(design).index
    fraction = REAL[design] / len(everyone)
    se = 0.5 * np.hypot(*(error_of_part(design, everyone, f) for f in (fraction, 1 - fraction)))
    table["value"] += size * se * table["is_real"] * (-1) ** table["vintage"]
    return share_of_runs(estimated(table, groups(design, *COLUMNS)), why_not_random)


def uneven(for_renters, for_owners, rng, runs):
    """The chances of having a real answer differ, and the model's answers do not show it."""
    table = partly_real(LARGE, "noisy", rng, runs)
    chances = np.where(table["owner"] == 1, for_owners, for_renters)
    table["is_real"] = rng.random(len(table)) < chances
    return share_of_runs(estimated(table, groups(LARGE, *COLUMNS)), why_not_random)


def excludes_zero(table):
    return ((table["ci_low"] > 0) | (table["ci_high"] < 0)).mean()


def phi(kind, size, rng, runs):
    table, weights = runs_of(HOUSEHOLDS, runs), population(HOUSEHOLDS)["weight"]
    ages = population(HOUSEHOLDS)["age"] / 50
    apart = ages - np.average(ages, weights=weights)
    se = np.sqrt(((weights * apart) ** 2).sum()) / (weights * apart**2).sum()
    table = table.assign(mn=table["age"] / 50, human=np.nan)
    table["value"] = size * se * table["mn"] + noise(rng, kind, len(table))
    return excludes_zero(comparisons.experience_slopes(table, groups(HOUSEHOLDS)))


def balance(chances, rng, runs):
    table = runs_of(HOUSEHOLDS, runs)
    table["text"] = rng.choice(["up", "same", "down"], len(table), p=chances)
    return excludes_zero(describe.balance(table, groups(HOUSEHOLDS), {"q": ("up", "down")}))


def missing(rng, runs, chance, by):
    """`chance` gives each conversation's risk of failing."""
    table = runs_of(HOUSEHOLDS, runs).drop(columns="variant")
    table = table.merge(pd.DataFrame({"variant": ARMS}), how="cross")
    failed = 1 * (rng.random(len(table)) < chance(table))
    table = table.assign(asked=1, answered=1 - failed, failed=failed, pending=0)
    return describe.nonresponse(table, groups(HOUSEHOLDS, *by), ARMS[0])


def missing_in_arm(usual, in_target, rng, runs):
    found = missing(rng, runs, lambda t: np.where(t["variant"] == "target", in_target, usual), ())
    return share_of_runs(overall(found), unequal_arms)


def missing_in_group(usual, for_owners, rng, runs):
    found = missing(rng, runs, lambda t: np.where(t["owner"] == 1, for_owners, usual), COLUMNS)
    return share_of_runs(found, lambda own: is_clear(own, "gap_p").any())


def both(verdict, design, rate, quick=10):
    """With nothing to find and with five standard errors, for both kinds of answers."""
    return [
        Case(verdict, design, kind, bool(size), partial(rate, kind, size), quick)
        for kind in ("noisy", "skewed")
        for size in (0, FIVE)
    ]


def pair(verdict, design, answers, rate, null, true, quick=10):
    """For shares, whose `true` figures are five standard errors from the `null`."""
    return [
        Case(verdict, design, answers, is_true, partial(rate, *figures), quick)
        for is_true, figures in ((False, null), (True, true))
    ]


EVEN, LOPSIDED = (0.35, 0.3, 0.35), (0.85, 0.1, 0.05)
SHARES, BALANCE = "the model's shares are not the people's", "the balance is not zero"
UNEVEN = "the real answers are no random part, by group"
IN_ARM, IN_GROUP = "an arm lacks more answers", "a group lacks more answers"
CASES = [
    *both("the model's mean is too high or too low", HOUSEHOLDS, bias),
    *both("the model varies too little or too much", HOUSEHOLDS, spread),
    *pair(SHARES, HOUSEHOLDS, "noisy", shares, (EVEN, EVEN), (EVEN, (0.84, 0.08, 0.08))),
    *pair(SHARES, HOUSEHOLDS, "skewed", shares, (LOPSIDED,) * 2, (LOPSIDED, (0.36, 0.4, 0.24))),
    *both("the model's ranks follow the people's", HOUSEHOLDS, ranks),
    *both("groups of people differ", LARGE, partial(gap, LARGE), quick=5),
    *both("the real answers are no random part", HOUSEHOLDS, partial(not_random, HOUSEHOLDS), 0),
    *both("the real answers are no random part", LARGE, partial(not_random, LARGE), quick=5),
    *pair(UNEVEN, LARGE, "noisy", uneven, (0.1, 0.1), (0.04, 0.14), quick=4),
    *both("the slope on experience is not zero", HOUSEHOLDS, phi),
    *pair(BALANCE, HOUSEHOLDS, "noisy", balance, [EVEN], [(0.64, 0.28, 0.08)]),
    *pair(BALANCE, HOUSEHOLDS, "skewed", balance, [(0.05, 0.9, 0.05)], [(0.42, 0.57, 0.01)]),
    *pair(IN_ARM, "information", "noisy", missing_in_arm, (0.3, 0.3), (0.3, 0.8)),
    *pair(IN_ARM, "information", "skewed", missing_in_arm, (0.05, 0.05), (0.05, 0.5)),
    *pair(IN_GROUP, "information", "noisy", missing_in_group, (0.3, 0.3), (0.3, 0.95), quick=4),
    *pair(IN_GROUP, "information", "skewed", missing_in_group, (0.05, 0.05), (0.05, 0.62), quick=4),
]
