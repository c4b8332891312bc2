"""The verdicts of the studies that test one doubt, of a population's groups, and of the texts."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.inference.cohorts import cohort_curves, cohort_slopes
from analysis.inference.contrasts import (
    contrast,
    differing_models,
    differs,
    falls_short,
    may_halve,
    placebo_contrasts,
    placebo_verdict,
)
from analysis.inference.recall import DATES, date_scores
from analysis.inference.welch import ALPHA, holm, with_intervals
from analysis.inference.wording import wording_gaps, wordings_differ
from analysis.population.groups import AGE_BANDS, group_gaps, grouped
from analysis.text.indicators import indicator_gaps
from harness.report.view import pooled
from tests.inference.simulate import PAIR, is_high
from tests.studies import ROOT
from tests.verdicts import made
from tests.verdicts.case import Case
from tests.verdicts.made import KINDS, LARGE, both, gap_error, noise

PLACEBOS = ("keywords-only", "experience-only")
INDICATORS = [f"indicator {number}" for number in range(6)]


def mean_error(name):
    return gap_error(name, vintages=len(made.study(name).vintages))


def named_contrast(kind, effect, rng, runs):
    rows = made.cells("placebo", made.run_names(runs), PAIR)
    given = made.answered(rng, kind, rows, effect * mean_error("placebo") * is_high(rows))
    table = contrast(given, PAIR).query("model == 'all'")
    return np.mean([bool(differs(own)) for _, own in table.groupby("variant")])


def placebo(causes, verdicts, kind, effect, rng, runs):
    """The gap is large, and each of the `causes` has the effect."""
    rows = made.cells("placebo", made.run_names(runs), made.study("placebo").personas)
    sizes = 2 * LARGE * is_high(rows) + effect * rows["persona"].isin(causes)
    given = made.answered(rng, kind, rows, sizes * mean_error("placebo"))
    table = placebo_contrasts(given, *PAIR, PLACEBOS)
    found = [placebo_verdict(own, PLACEBOS) for _, own in table.groupby("variant")]
    return np.isin(found, verdicts).mean()


def partly(kind, effect, rng, runs):
    """The experience gives a large gap, less the effect."""
    rows = made.cells("placebo", made.run_names(runs), made.study("placebo").personas)
    sizes = 2 * LARGE * is_high(rows) + (2 * LARGE - effect) * (rows["persona"] == PLACEBOS[1])
    given = made.answered(rng, kind, rows, sizes * mean_error("placebo"))
    table = placebo_contrasts(given, *PAIR, PLACEBOS)
    return np.mean([falls_short(own, PLACEBOS[1]) for _, own in table.groupby("variant")])


def without_dates(gap, change, kind, rng, runs):
    """The dated gap and its change in each run. Sizes are in the change's standard errors."""
    rows = made.cells("blind", ["dated", "blind"])
    rows = rows.merge(pd.DataFrame({"run": made.run_names(runs)}), "cross")
    sizes = is_high(rows) * (gap + change * (rows["variant"] == "blind"))
    given = made.answered(rng, kind, rows, sizes * mean_error("blind") * 2**0.5)
    dated = contrast(given[given["variant"] == "dated"], PAIR, apart=["run"])
    changes = contrast(given, PAIR, ("blind", "dated"), apart=["run"])
    for (_, gaps), (_, own) in zip(dated.groupby("run"), changes.groupby("run"), strict=True):
        yield pooled(gaps), own


def depends_on_dates(kind, effect, rng, runs):
    return np.mean(
        [
            bool(differs(pooled(changes)) or differing_models(changes))
            for _, changes in without_dates(2 * LARGE, -effect, kind, rng, runs)
        ]
    )


def same_without_dates(is_true, rng, runs):
    """If it is not true, a smaller gap halves."""

    def says_so(dated, changes):
        change = pooled(changes)
        if differs(change) or differing_models(changes):
            return False
        return not may_halve(dated, change)

    sizes = (2 * LARGE, 0) if is_true else (4, -2)
    return np.mean([says_so(*run) for run in without_dates(*sizes, "noisy", rng, runs)])


def guessed(kind, effect, rng, runs):
    """Guesses that know the date are within four months. The others aim at April 2021."""
    rows = made.cells("blind", made.run_names(runs), ["neutral"])
    truth = pd.PeriodIndex(rows["vintage"], freq="M") - 1
    guesses = truth - rng.integers(-4, 5, len(rows))
    if not effect:
        misses = np.round(2 * noise(rng, kind, len(rows))).astype(int)
        guesses = pd.PeriodIndex(["2021-04"] * len(rows), freq="M") - misses
    scores = date_scores(rows.assign(truth=truth.astype(str), guess=guesses.astype(str)))
    return (scores["finding"] == DATES).groupby(scores["variant"]).any().mean()


def reworded(gaps, kind, rng, runs):
    """`gaps` has a row for each run, and a column for each wording."""
    rows = made.cells("wording", range(gaps.size))
    given = made.answered(rng, kind, rows, is_high(rows) * gaps.ravel()[rows["variant"]])
    given["run"] = given["variant"] // gaps.shape[1]
    return wording_gaps(given, *PAIR, apart=["run"]).query("model == 'all'")


def survives(kind, effect, rng, runs):
    """Wordings move the gap as much as repetitions do."""
    count, error = len(made.study("wording").variants), mean_error("wording")
    gaps = rng.normal(effect * error * (2 / count) ** 0.5, error, (runs, count))
    return (reworded(gaps, kind, rng, runs).query("vintage == 'all'")["p"] < ALPHA).mean()


def one_wording_differs(kind, effect, rng, runs):
    """One wording's gap differs from the mean of the others'."""
    count = len(made.study("wording").variants)
    gaps = np.ones((runs, count))
    gaps[:, 0] += effect * mean_error("wording") * (count / (count - 1)) ** 0.5
    table = reworded(gaps, kind, rng, runs)
    return np.mean([wordings_differ(own) for _, own in table.groupby("run")])


def cohorts(kind, effect, rng, runs):
    """The forecasts follow the cohorts at one of the vintages."""
    design = made.study("cohorts")
    years = np.array(design.cohorts.career_starts, int)
    rows = made.cells("cohorts", made.run_names(runs), list(years.astype(str)))
    slope = effect * gap_error("cohorts") / (2 * len(years) * years.var()) ** 0.5
    mean = slope * (rows["persona"].astype(int) - 2000) * (rows["vintage"] == design.vintages[0])
    starts = rows[["persona", "vintage"]].drop_duplicates()
    starts = starts.assign(career_start=starts["persona"], mn=2.0)
    slopes = cohort_slopes(cohort_curves(made.answered(rng, kind, rows, mean), starts))
    return (slopes.query("model == 'all'").groupby("variant")["p_holm"].min() < ALPHA).mean()


def groups_differ(people, groups, kind, effect, rng, runs):
    """Owners answer otherwise. Each run is a question, whose comparisons are corrected together."""
    sides = people.groupby("owner")["weight"]
    error = (((people["weight"] / sides.transform("sum")) ** 2).sum()) ** 0.5
    rows = people.reset_index(names="persona").merge(pd.DataFrame({"run": range(runs)}), "cross")
    rows["value"] = effect * error * rows["owner"] + noise(rng, kind, len(rows))
    found = [with_intervals(each.errors()) for *_, each in group_gaps(rows, groups, ["run"])]
    table = pd.concat(found, ignore_index=True)
    return (holm(table, ["run"]) < ALPHA).groupby(table["run"]).any().mean()


def households(*case):
    people = pd.read_csv(ROOT / "studies/made-up-people.csv", index_col="id")
    groups = {name: grouped(people[name]) for name in ("female", "educ", "owner")}
    groups["age"] = grouped(people["age"], AGE_BANDS)
    return groups_differ(people, pd.DataFrame(groups), *case)


def small_group(*case):
    people = pd.DataFrame({"owner": np.arange(100) < 90, "weight": 1.0}).astype(float)
    return groups_differ(people, pd.DataFrame({"owner": grouped(people["owner"])}), *case)


def texts(kind, effect, rng, runs):
    """One indicator differs at each vintage. A nearly constant one counts a rare phrase."""
    rows = made.cells("paper", made.run_names(runs))
    for name in INDICATORS:
        gap = effect * gap_error("paper") * (name == INDICATORS[0])
        rows[name] = made.answered(rng, kind, rows, gap * is_high(rows))["headline"]
    gaps = indicator_gaps(rows, INDICATORS, *PAIR).query("model == 'all'")
    return (gaps.groupby("variant")["p_holm"].min() < ALPHA).mean()


def singled_out(verdict, name, quick=0):
    return both(verdict, "placebo", partial(placebo, [name], [name]), quick=quick)


def one_line(verdict, design, answers, null, true, quick=0):
    return [
        Case(verdict, design, answers, False, null, quick),
        Case(verdict, design, answers, True, true, quick),
    ]


CASES = [
    *both("A contrast differs from zero", "placebo", named_contrast, quick=60),
    *singled_out("Only the keywords have a clear effect", PLACEBOS[0], quick=20),
    *singled_out("Only the experience has a clear effect", PLACEBOS[1]),
    Case(
        "One placebo is singled out, where both have an effect",
        *("placebo", "noisy", False, partial(placebo, PLACEBOS, PLACEBOS, "noisy", LARGE / 2), 20),
    ),
    *one_line(
        *("Each placebo moves the forecast", "placebo", "noisy"),
        partial(placebo, PLACEBOS[:1], ["both"], "noisy", LARGE),
        partial(placebo, PLACEBOS, ["both"], "noisy", LARGE),
    ),
    *both("A placebo explains only part of the gap", "placebo", partly, quick=0),
    *both("The gap depends on the dates", "blind", depends_on_dates, quick=5),
    *one_line(
        *("Hiding the dates makes no clear difference", "blind", "noisy"),
        partial(same_without_dates, False),
        partial(same_without_dates, True),
    ),
    *both("A model’s guesses follow the dates", "blind", guessed, KINDS[:2], quick=40),
    *both("The gap holds across wordings", "wording", survives, quick=60),
    *both("Wordings differ", "wording", one_wording_differs, quick=60),
    *both("Later cohorts forecast otherwise", "cohorts", cohorts, quick=60),
    *both("Groups differ", "households", households, quick=200),
    *both(
        "Groups differ", "10 people beside 90", small_group, ("noisy", "nearly constant"), quick=200
    ),
    *both("A text indicator differs", "paper", texts, quick=60),
]
