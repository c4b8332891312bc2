"""Simulated respondents with a known rule, and how often the 95% intervals hold the truth.

`python -m tests.population.intervals 2000` prints the rates that docs/checks.md gives.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from analysis.population import comparisons, describe, effects

NEWS, RATE, DRIFT = 2.0, 0.4, 0.5
PRIORS = {
    "normal": lambda z: 5 + 2 * z,
    # A median of 5, a mean of 8.2 and a long right tail, as households' expectations have.
    "skewed": lambda z: 5 * np.exp(z),
}
MEANS = {"normal": 5, "skewed": 5 * np.exp(0.5)}


def experiments(count, people, *, crossed=True, priors="normal", reps=1, seed=0):
    """Answers in `count` independent experiments, each under a vintage of its own.

    Everyone drifts up by 0.5. The treated also move towards the news, each at a rate of their own
    that averages 0.4. The weights are as unequal as the SCE's: 200 people count as about 120.
    """
    rng = np.random.default_rng(seed)
    z = rng.normal(size=count * people)
    table = pd.DataFrame(
        {
            "model": "m",
            "question": "q",
            "vintage": np.arange(count).repeat(people),
            "persona": np.tile(np.arange(people), count),
            "weight": rng.lognormal(0, 0.7, len(z)),
            "rate": rng.uniform(RATE - 0.3, RATE + 0.3, len(z)),
            "human": 0.5 * z + np.sqrt(0.75) * rng.normal(size=len(z)),
            "z": z,
        }
    )
    table = table.merge(pd.DataFrame({"rep": range(1, reps + 1)}), how="cross")
    table["prior"] = PRIORS[priors](table["z"])
    table = table.merge(pd.DataFrame({"variant": ["control", "news"]}), how="cross")
    if not crossed:
        table = table[(table["persona"] % 2 == 1) == (table["variant"] == "news")]
    learned = (table["variant"] == "news") * table["rate"] * (NEWS - table["prior"])
    after = table["prior"] + DRIFT + learned + rng.normal(size=len(table))
    turns = [
        table.assign(turn="prior", value=table["prior"]),
        table.assign(turn="after", value=after),
    ]
    return pd.concat(turns, ignore_index=True).drop(columns="prior")


def everyone(answers):
    return pd.DataFrame(index=answers["persona"].unique())


def estimated(answers, prior=("q", "prior"), within=(), base=None, **options):
    """The rows of each vintage. Arms are adjusted for the prior where nobody is in both."""
    pairs = effects.paired(answers, ("q", "after"), prior).assign(unit=lambda t: t["persona"])
    options.setdefault(
        "adjusted", bool(prior) and pairs.groupby("unit")["variant"].nunique().max() == 1
    )
    table = effects.Experiment("control", **options).effects(
        pairs, ["model", "vintage", *within], base
    )
    table = table[table["vintage"] != "all"].reset_index(drop=True)
    return table.assign(effect=table["estimate"], n=table.get("respondents"))


def covered(table, prefix, truth):
    """A missing interval counts as a miss."""
    return ((table[f"{prefix}ci_low"] <= truth) & (truth <= table[f"{prefix}ci_high"])).mean()


def effect_rates(answers, priors):
    table, effect = estimated(answers), RATE * (NEWS - MEANS[priors])
    return {
        "effect bias": table["effect"].mean() - effect,
        "rate bias": table["learning_rate"].mean() - RATE,
        "effect": covered(table, "", effect),
        "rate": covered(table, "learning_rate_", RATE),
    }


def description_rates(answers, priors):
    own, groups = answers.query("turn == 'prior' and variant == 'control'"), everyone(answers)
    table, quartile = describe.summary(own, groups), ndtri(0.75)
    rare = own.assign(text=np.where(own["z"] > 1.5, "up", "same"), period="", human_text=None)
    humans = comparisons.beside_humans(own, groups)
    slopes = comparisons.experience_slopes(own.assign(mn=own["z"], value=own["human"]), groups)
    return {
        "mean": covered(table, "", MEANS[priors]),
        "median": covered(table, "median_", 5),
        "iqr": covered(table, "iqr_", PRIORS[priors](quartile) - PRIORS[priors](-quartile)),
        "share": covered(describe.shares(rare, groups, {"q": ["up"]}), "", ndtr(-1.5)),
        "ranks": covered(humans, "rank_correlation_", 6 / np.pi * np.arcsin(0.25)),
        "phi": covered(slopes, "", 0.5),
    }


if __name__ == "__main__":
    designs = [(200, "normal", 1), (200, "normal", 3), (200, "skewed", 1), (1000, "skewed", 1)]
    for seed, (people, priors, reps) in enumerate([*designs, (30, "normal", 1)]):
        for crossed in (True, False):
            rates = []
            for batch in range(int(sys.argv[1]) // 100):
                design = {"crossed": crossed, "priors": priors, "reps": reps}
                answers = experiments(100, people, **design, seed=[seed, crossed, batch])
                others = description_rates(answers, priors) if crossed else {}
                rates.append(effect_rates(answers, priors) | others)
            print(people, design, pd.DataFrame(rates).mean().round(3).to_dict(), flush=True)
