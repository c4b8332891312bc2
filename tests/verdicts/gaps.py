"""The verdicts on the gap: at a vintage, over vintages, by horizon, and on its course."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from analysis.inference.gap_tests import gap_tests, welch_tests
from analysis.inference.narrowing import SHARED, narrowing
from analysis.inference.odd import odd_answers
from analysis.inference.periods import month_numbers
from analysis.inference.welch import ALPHA, CANNOT_TELL
from harness.report import statements
from harness.results.estimates import Estimator
from tests.inference.simulate import PAIR, calendar_answers, is_high
from tests.report.simulated import simulate
from tests.verdicts import made
from tests.verdicts.case import FEWEST_FOUND, MOST_FALSE_ALARMS, Case
from tests.verdicts.made import LARGE, both, gap_error, noise

PATHS = ("noisy", "skewed", "persistent")
DRIFTING = "persistent and noisy"


@cache
def real_run(name):
    """A run of the study's shape, which gives its answers their units and overlap."""
    design, folder = made.study(name), TemporaryDirectory()
    shape = {"vintages": list(design.vintages), "horizon": 1}
    if name == "spf":  # Its surveys fall in each quarter's second month, and cover five quarters.
        months = [str(pd.Period(quarter).asfreq("M") - 1) for quarter in design.vintages]
        shape = {"vintages": months, "horizon": 15}
    models = [f"m{number}" for number in range(len(design.models))]
    run = simulate(Path(folder.name), personas=list(PAIR), models=models, reps=design.reps, **shape)
    return run, folder


def questions(name, runs):
    """The answers of each run, as so many questions."""
    rows = real_run(name)[0].whole_answers.drop(columns="question").assign(horizon="all")
    return rows.merge(pd.DataFrame({"question": pd.Categorical(range(runs))}), "cross")


def share_of(name, rows, values, says):
    table = Estimator(real_run(name)[0], rows.assign(value=values, headline=values)).gap
    return np.mean([bool(says(own)) for _, own in table.groupby("question")])


def opens_with_a_gap(rows):
    is_dated = (statements.by_vintage(rows) != CANNOT_TELL).any()
    return is_dated or statements.is_clear(statements.lead(rows))


def opening(kind, effect, rng, runs, *, at_one_vintage=False):
    rows, vintages = questions("paper", runs), made.study("paper").vintages
    gap = effect * gap_error("paper", vintages=len(vintages))
    if at_one_vintage:
        gap = effect * gap_error("paper") * (rows["vintage"] == vintages[1])
    values = made.answered(rng, kind, rows, gap * is_high(rows))["headline"]
    return share_of("paper", rows, values, opens_with_a_gap)


def never_varying(rng, runs):
    rows = questions("paper", runs)
    gaps = rng.choice([-1, -0.5, 0.1, 2], runs)[rows["question"].cat.codes]
    return share_of("paper", rows, 3 + gaps * is_high(rows), opens_with_a_gap)


def by_horizon(kind, effect, rng, runs):
    """The gaps at two horizons cancel in the mean. Every vintage is given twelve horizons."""
    whole, steps = questions("paper", runs), np.arange(12)
    error = gap_error("paper", vintages=len(made.study("paper").vintages))
    gaps = effect * error * ((steps == 0) * 1.0 - (steps == 11))
    paths = noise(rng, kind, (len(whole), len(steps))) + np.outer(is_high(whole), gaps)
    rows = pd.concat([whole, *(whole.assign(horizon=str(step)) for step in steps)])
    values = np.concatenate([paths.mean(axis=1), *paths.T])
    return share_of("paper", rows.reset_index(drop=True), values, statements.by_horizon)


def drift(kind, length):
    """The correlations of a gap across vintages."""
    shares = {"persistent": 1, DRIFTING: 2 / 3}.get(kind, 0)
    return shares * made.persistence(length) + (1 - shares) * np.eye(length)


def over_vintages(kind, effect, rng, runs):
    """The models share the gap's movements, so a second one adds nothing."""
    rows, length = questions("spf", runs), len(made.study("spf").vintages)
    shocks = noise(rng, "skewed" if kind == "skewed" else "noisy", (2, runs, length))
    levels = shocks @ np.linalg.cholesky(drift(kind, length)).T / 2**0.5
    levels[1] += effect * drift(kind, length).mean() ** 0.5
    dates = pd.factorize(rows["vintage"].astype(str), sort=True)[0]
    values = levels[is_high(rows).astype(int), rows["question"].cat.codes, dates]
    return share_of("spf", rows, values, lambda own: statements.is_clear(statements.lead(own)))


def best_possible(rng, runs):
    """No test of ours, but the bound on any: Neyman and Pearson's, for gaps of unknown scale.

    It tells a large gap with independent noise from no gap with `DRIFTING` answers.
    """
    length, radii = len(made.study("spf").vintages), np.linspace(0.01, 20, 200)
    null, gap = drift(DRIFTING, length), LARGE / length**0.5

    def log_ratio(gaps):
        unit = gaps / np.linalg.norm(gaps, axis=1, keepdims=True)
        pull = np.outer(unit.sum(axis=1) * gap, radii)
        terms = (length - 1) * np.log(radii) - radii**2 / 2 + np.logaddexp(pull, -pull)
        distance = (unit @ np.linalg.inv(null) * unit).sum(axis=1)
        return logsumexp(terms, axis=1) + length / 2 * np.log(distance)

    calm = rng.multivariate_normal(np.zeros(length), null, 20_000)
    limit = np.quantile(log_ratio(calm), 1 - MOST_FALSE_ALARMS)
    return (log_ratio(rng.normal(gap, 1, (runs, length))) > limit).mean()


def at_some_vintage(tests, column, kind, effect, rng, runs):
    rows = made.cells("paper", made.run_names(runs))
    gap = effect * gap_error("paper") * (rows["vintage"] == rows["vintage"].max())
    given = made.answered(rng, kind, rows, gap * is_high(rows))
    found = tests(given, *PAIR).query("model == 'all'")
    return (found.groupby("variant")[column].min() < ALPHA).mean()


def course(findings, start, kind, effect, rng, runs):
    """Forecasts to December. The gap also grows with the horizon, which is no trend."""
    rows = made.cells("paper", made.run_names(runs))
    months = month_numbers(rows["vintage"]) - month_numbers(rows["vintage"]).min()
    steps, centred = np.arange(12), months - months.mean()
    shared = 12 - months.max()
    variance = made.persistence(shared).mean() if kind == "persistent" else 1 / shared
    slope = gap_error("paper") * (variance / (centred.unique() ** 2).sum()) ** 0.5
    line = slope * (start * LARGE * months.max() + effect * centred)
    gaps = line.to_numpy()[:, None] + 0.1 * (steps - (shared - 1) / 2)
    values = made.spreads(kind, is_high(rows))[:, None] * noise(rng, kind, gaps.shape)
    values += is_high(rows).to_numpy()[:, None] * gaps
    answer, step = np.nonzero(steps < 12 - months.to_numpy()[:, None])
    paths = rows.take(answer).assign(value=values[answer, step]).reset_index(drop=True)
    table = narrowing(calendar_answers(paths), paths, *PAIR)
    table = table[(table["model"] == "all") & (table["measure"] == SHARED)]
    return table["finding"].isin(findings if effect else MOVES).mean()


def odd(kind, effect, rng, runs):
    """The stray answer is −8, where the others say about 4."""
    history, shape = rng.normal(3.5, 3, 700), (runs, made.study("paper").reps, 1)
    given = 4 + 0.5 * noise(rng, kind, shape) + np.zeros(9)
    if effect:
        given[:, 0] = -8
    return np.mean([odd_answers(cell, history).any() for cell in given])


MOVES = ("narrows", "widens", "changes sign")
OVER_VINTAGES = "The gap differs from zero over the vintages"
BY_WELCH = "Welch’s test finds a gap at some vintage"
welch = partial(at_some_vintage, welch_tests, "p_holm")
CASES = [
    *both("The opening finds a gap", "paper", opening, quick=60),
    Case("The opening finds a gap", "paper", "constant", True, never_varying, 5),
    *[
        Case(
            "The opening finds a gap at one vintage alone",
            *("paper", kind, True, partial(opening, kind, LARGE, at_one_vintage=True), 0),
            fewest_found=0.87 if kind == "skewed" else FEWEST_FOUND,
        )
        for kind in made.KINDS
    ],
    *both(BY_WELCH, "paper", welch, ("noisy", "nearly constant"), quick=200),
    *both(BY_WELCH, "paper", welch, ("skewed",), fewest_found=0.87),
    *both(
        "The permutation test finds one",
        "paper",
        partial(at_some_vintage, gap_tests, "p_exact_holm"),
        quick=20,
    ),
    *both("The gap is clear at some horizon", "paper", by_horizon, PATHS, quick=10),
    *both(OVER_VINTAGES, "spf", over_vintages, ("noisy", "skewed"), fewest_found=0.68),
    *both(OVER_VINTAGES, "spf", over_vintages, (DRIFTING, "persistent"), quick=100),
    Case("The best possible test of that", "spf", "noisy", True, best_possible, 0, 0.75),
    *both("The gap narrows", "paper", partial(course, ["narrows"], -1), PATHS, quick=50),
    *both("The gap widens", "paper", partial(course, ["widens"], 1), PATHS),
    *both("The gap changes sign", "paper", partial(course, ["changes sign"], 0), PATHS),
    *both("An answer is odd", "paper", odd, quick=20),
]
