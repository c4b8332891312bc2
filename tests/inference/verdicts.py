"""For each verdict of the report, a simulated case where it must fire and one where it must not.

A rate takes a generator, a case and a number of experiments. Where a function keeps variants or
models apart, those stand for the experiments, so that one call runs them all.
"""

from functools import partial

import numpy as np
import pandas as pd

from analysis.inference.cohorts import cohort_curves, cohort_slopes
from analysis.inference.contrasts import contrast, may_halve, placebo_verdict
from analysis.inference.gap_tests import gap_tests
from analysis.inference.leakage import findings, following
from analysis.inference.narrowing import narrowing
from analysis.inference.odd import odd_answers
from analysis.inference.recall import RECOGNISED, date_scores
from analysis.inference.wording import wording_gaps
from tests.inference import simulate
from tests.inference.simulate import PAIR, PAPER_VINTAGES, YEARLY_VINTAGES, Responder, is_high

PLACEBOS = ("keywords-only", "experience-only")


def names(count):
    return [f"m{number}" for number in range(count)]


def permuted(reps, rng, gap, count):
    given = simulate.answers(rng, lambda t: gap * is_high(t), 0.2, reps, variants=count)
    return (gap_tests(given, *PAIR).query("model == 'm'")["p_exact_holm"] < 0.05).mean()


def trend(finding, rng, gap, count):
    paths = simulate.paths(rng, gap, variants=count)
    table = narrowing(simulate.calendar_answers(paths), paths, *PAIR).query("model == 'm'")
    return (table["finding"] == finding).groupby(table["variant"]).any().mean()


def leakage(finding, rng, case, count):
    """The persona-specific verdict. A case is the vintages, a responder, and what it remembers."""
    vintages, responder, memory = case
    tables = []
    for name in names(count):
        facts = simulate.economy(rng, vintages, drift=3.0 * (vintages == PAPER_VINTAGES))
        known = facts.assign(outcome=facts["benchmark"] + memory(facts))
        given = simulate.forecasts(rng, responder, known, models=[name])
        tables.append(following(given, facts, PAIR))
    return (findings(pd.concat(tables))["specific"] == finding).mean()


def every_month(facts):
    return facts["surprise"]


def each_year(facts):
    return facts.groupby(facts["vintage"].str[:4])["surprise"].transform("mean")


def placebo(verdict, rng, causes, count):
    def one():
        given = simulate.answers(
            rng,
            lambda t: 0.6 * t["persona"].isin([PAIR[0], *causes]),
            0.2,
            personas=PAIR + PLACEBOS,
        )
        return placebo_verdict(given, *PAIR, PLACEBOS)

    return np.mean([one() == verdict for _ in range(count)])


def blind_cannot_tell(rng, blind_sd, count):
    given = simulate.answers(
        rng,
        lambda t: 0.6 * is_high(t),
        lambda t: np.where(t["variant"] == "blind", blind_sd, 0.1),
        models=names(count),
        variants=["dated", "blind"],
    )
    gaps = contrast(given[given["variant"] == "dated"], PAIR).groupby("model")
    changes = contrast(given, PAIR, ("blind", "dated")).groupby("model")
    return np.mean([may_halve(gaps.get_group(m), changes.get_group(m)) for m in names(count)])


def dated(rng, reach, count):
    misses = rng.integers(-reach, reach + 1, count * 20)
    guesses = [str(pd.Period("2020-12") + miss) for miss in misses]
    table = pd.DataFrame({"model": names(count) * 20, "guess": guesses})
    scores = date_scores(table.assign(variant="date", vintage="2021-01", truth="2020-12"))
    return (scores["near"] >= RECOGNISED).mean()


def wordings(column, rng, case, count):
    gap, spread = case

    def mean(table):
        own = table.groupby(["model", "variant"]).ngroup()
        return is_high(table) * rng.normal(gap, spread, 5 * count)[own]

    given = simulate.answers(rng, mean, 0.2, 3, names(count), variants=5)
    return (
        wording_gaps(given, *PAIR).query("vintage == 'all' and model != 'all'")[column] < 0.05
    ).mean()


def cohorts(rng, per_decade, count):
    years = ["1965", "1975", "1985", "1995", "2005"]
    given = simulate.answers(
        rng,
        lambda t: t["persona"].astype(int) / 10 * per_decade,
        0.2,
        personas=years,
        variants=count,
    )
    starts = pd.DataFrame(
        {"persona": years, "career_start": years, "vintage": "2021-01", "mn": 2.0}
    )
    return (cohort_slopes(cohort_curves(given, starts))["p_holm"] < 0.05).mean()


def odd(rng, stray, count):
    history = rng.normal(3.5, 3, 700)
    cells = rng.normal([[4], [4], [4], [4], [stray]], 0.5, (count, 5, 1)) + np.zeros(9)
    return np.mean([odd_answers(cell, history).any() for cell in cells])


def grows_with_horizon(vintage, horizon):
    return 0.15 * horizon


LEAKS, HONEST = Responder(specific=0.4), Responder(gap=0.6)
VERDICTS = {
    "permutation test, counted": (partial(permuted, 5), 0.6, 0.0),
    "permutation test, sampled": (partial(permuted, 20), 0.6, 0.0),
    "narrows": (partial(trend, "narrows"), lambda v, h: 1 - v / 4, grows_with_horizon),
    "widens": (partial(trend, "widens"), lambda v, h: (1 + v) / 4, lambda v, h: 2 - 0.15 * h),
    "changes sign": (
        partial(trend, "changes sign"),
        lambda v, h: 1 - v / 1.5,
        lambda v, h: 1 - v / 3,
    ),
    "follows": (
        partial(leakage, "follows"),
        (YEARLY_VINTAGES, LEAKS, each_year),
        (YEARLY_VINTAGES, Responder(specific=0.003), every_month),
    ),
    "no sign": (
        partial(leakage, "no sign"),
        (YEARLY_VINTAGES, HONEST, every_month),
        (PAPER_VINTAGES, LEAKS, each_year),
    ),
    "from the keywords": (partial(placebo, PLACEBOS[0]), PLACEBOS[:1], PLACEBOS),
    "from the experience": (partial(placebo, PLACEBOS[1]), PLACEBOS[1:], ()),
    "blind cannot tell": (blind_cannot_tell, 3.0, 0.1),
    "knew the date": (dated, 6, 120),
    "survives rewording": (partial(wordings, "p"), (0.6, 0.1), (0.0, 0.4)),
    "wordings differ": (partial(wordings, "p_differ"), (0.6, 1.0), (0.6, 0.0)),
    "cohorts differ": (cohorts, -0.15, 0.0),
    "an answer is odd": (odd, -8.0, 4.0),
}
