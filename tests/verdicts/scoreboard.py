"""The verdicts of `score` and of a backtest, on made-up errors in the built-in designs' shapes."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.signal import lfilter

from analysis.inference.welch import ALPHA, holm
from analysis.scoring.accuracy import accuracy_tests, relative_loss
from analysis.scoring.across import is_overall, score_across, verdicts
from analysis.scoring.calibration import calibration_tests
from analysis.scoring.densities import normal_densities, score_densities
from analysis.scoring.regressions import coibion_gorodnichenko
from tests.verdicts.case import Case

KINDS = ("noisy", "skewed", "persistent")
EDGES = np.arange(0, 4.1, 0.5)
_BURN_IN = 30


def shocks(rng, shape, kind):
    """With a mean of 0 and a variance of 1, over time in the last axis."""
    draws = rng.normal(size=(*shape[:-1], shape[-1] + _BURN_IN))
    if kind == "skewed":
        draws = (np.exp(draws) - np.e**0.5) / (np.e**2 - np.e) ** 0.5
    if kind == "persistent":
        draws = lfilter([0.6], [1, -0.8], draws)
    return draws[..., _BURN_IN:]


def paths(rng, shape, horizons, kind):
    """Errors by vintage and then by horizon. Each adds up the shocks after its vintage."""
    each = shocks(rng, (*shape[:-1], shape[-1] + horizons - 1), kind)
    return np.lib.stride_tricks.sliding_window_view(each, horizons, axis=-1).cumsum(axis=-1)


def long(values, *axes):
    return pd.MultiIndex.from_product(map(range, values.shape), names=axes).to_frame(index=False)


def accuracy(rng, runs, kind="noisy", times=1.0, standard_errors=0, vintages=20):
    """How often the first of spf's four questions has a verdict or, with nothing to find, any.

    The benchmark's errors are `times` the model's in all four. The `standard_errors` shift the
    first alone.
    """

    def ratios(count):
        own, rival = np.abs(paths(rng, (2, count, 4, vintages), 5, kind)).sum(axis=-1)
        rival *= times
        if kind == "changing volatility":
            volatility = np.exp(shocks(rng, own.shape, "persistent"))
            own, rival = own * volatility, rival * volatility
        found = relative_loss(pd.Series(own.ravel()), pd.Series(rival.ravel()))
        return found.to_numpy(copy=True).reshape(own.shape)

    values = ratios(runs)
    if standard_errors:
        values[:, 0] -= standard_errors * ratios(500).mean(axis=-1).std()
    rows = long(values, "run", "question", "vintage").assign(ratio=values.ravel(), overlap=5)
    tests = accuracy_tests(rows, ["run", "question"])
    fires = holm(tests, ["run"], "p_value") < ALPHA
    if times == 1 and not standard_errors:
        return fires.groupby(tests["run"]).any().mean()
    return (fires & (tests["value"] < 0))[tests["question"] == 0].mean()


def scored_bins(outcomes, means, spread):
    """The scores of normal densities in the SPF's ten bins, for a row of outcomes in each run."""
    rows = long(outcomes, "run", "vintage").assign(
        question="core", outcome=outcomes.ravel(), value=means.ravel(), se=spread
    )
    bins = {"low": [-np.inf, *EDGES], "high": [*EDGES, np.inf], "level": np.nan, "question": "core"}
    return score_densities(normal_densities(rows, pd.DataFrame(bins)), ["run", "vintage"])[0]


def density_accuracy(rng, runs, kind="noisy", times=1.0):
    outcomes = rng.uniform(1, 3, (runs, 17))
    own, rival = (
        scored_bins(outcomes, outcomes + size * shocks(rng, (runs, 17), kind), size)
        for size in (0.8 / times, 0.8)
    )
    rows = own.assign(ratio=relative_loss(own["rps"], rival["rps"]), overlap=1)
    return (accuracy_tests(rows, ["run"])["p_value"] < ALPHA).mean()


def calibration(rng, runs, kind="noisy", too_wide=1.0):
    """The densities have the outcomes' true shape, stretched by `too_wide`."""
    errors, truth = shocks(rng, (runs, 17), kind), shocks(rng, (200, 1000), kind).ravel()
    below = np.searchsorted(np.sort(2 + 0.4 * too_wide * truth), EDGES) / len(truth)
    bins = {"high": [*EDGES, np.inf], "value": np.diff([0, *below, 1]), "level": np.nan}
    rows = long(errors, "run", "vintage").assign(outcome=2 + 0.4 * errors.ravel())
    scores, _ = score_densities(rows.merge(pd.DataFrame(bins), "cross"), ["run", "vintage"])
    tests = calibration_tests(scores.assign(overlap=1), ["run"])
    fires = tests["p_value"] < ALPHA
    if too_wide != 1:
        fires &= (tests["extremity"] < 0.5) == (too_wide > 1)
    return fires.mean()


def revisions(rng, runs, kind="noisy", standard_errors=0, vintages=20):
    """A forecaster of a series that never reverts, at horizon 3, with two repetitions whose noise
    is as large as the news. Only the noise is `persistent`, or the news would be foreseeable."""

    def draw(count):
        each = shocks(rng, (count, vintages + 4), "skewed" if kind == "skewed" else "noisy")
        news = each[:, :vintages]
        later = np.lib.stride_tricks.sliding_window_view(each[:, 1:], 4, axis=-1).sum(axis=-1)
        noise = shocks(rng, (2, count, vintages + 1), kind)
        return news, noise[..., 1:] - later, news + np.diff(noise)

    news, errors, revised = draw(runs)
    if standard_errors:
        _, many_errors, many_revised = draw(500)
        errors -= news * standard_errors * (many_errors * many_revised[::-1]).mean((0, 2)).std()
    rows = long(errors, "rep", "run", "vintage").assign(
        error=errors.ravel(), revision=revised.ravel(), instrument=revised[::-1].ravel(), overlap=4
    )
    return (coibion_gorodnichenko(rows, ["run"])["p_value"] < ALPHA).mean()


def backtest(rng, runs, kind="noisy", times=1.0, standard_errors=0, shape=(6, 1, 302), overlap=12):
    """How often the second method has a verdict, when the others' errors are `times` its own.
    With equal errors, any verdict counts.
    The `shape` counts methods, series and vintages. All series share most of their shocks."""
    methods, _, vintages = shape

    def draw(count):
        common = paths(rng, (count, methods, 1, vintages), overlap, kind)[..., -1]
        return common + 0.3 * paths(rng, (count, *shape), overlap, kind)[..., -1]

    if standard_errors:
        own, rival = np.abs(draw(500)[:, :2]).swapaxes(0, 1)

        def shortfall(size):
            means = ((size * rival - own) / (size * rival + own)).mean(axis=(1, 2))
            return means.mean() / means.std() - standard_errors

        times = brentq(shortfall, 1, 20)
    errors = draw(runs)
    errors[:, 1] /= times
    rows = long(errors, "run", "forecaster", "question", "vintage").assign(error=errors.ravel())
    scores = score_across(rows, 0, overlap, ["run"])
    said = [verdicts(own) for _, own in scores[is_overall(scores)].groupby("run")]
    if times == 1:
        return np.mean([own.isin(["more accurate", "less accurate"]).any() for own in said])
    return np.mean([own.iloc[1] == "more accurate" for own in said])


def cases(verdict, design, rate, effects, quick=40, **shape):
    """The three kinds of answers with nothing to find, and then the `effects`: by name, whether CI
    runs each, and its settings."""
    nulls = [
        Case(verdict, design, kind, False, partial(rate, kind=kind, **shape), quick)
        for kind in KINDS
    ]
    found = [
        Case(verdict, design, name, True, partial(rate, **shape | effect), quick * in_ci)
        for name, (in_ci, effect) in effects.items()
    ]
    return [*nulls, *found]


FIVE = {"five standard errors": (False, {"standard_errors": 5})}
CASES = [
    *cases(
        "a model is more or less accurate",
        "spf",
        accuracy,
        {
            "18 times the error": (True, {"times": 18}),
            **FIVE,
        },
    ),
    *cases(
        "a model is more or less accurate",
        "spf over 76 vintages",
        accuracy,
        {
            "twice the error, changing volatility": (
                True,
                {"times": 2, "kind": "changing volatility"},
            ),
            "five standard errors": (True, {"standard_errors": 5}),
        },
        vintages=76,
    ),
    *cases(
        "a model's densities are more or less accurate",
        "spf-bins",
        density_accuracy,
        {"18 times the error": (True, {"times": 18})},
    ),
    *cases(
        "the densities are not calibrated",
        "spf-bins",
        calibration,
        {
            "a fifth as wide as they should be": (True, {"too_wide": 0.2}),
            "five times as wide": (True, {"too_wide": 5}),
        },
    ),
    *cases(
        "revisions predict errors",
        "spf, two repetitions",
        revisions,
        FIVE,
    ),
    *cases(
        "revisions predict errors",
        "spf over 76 vintages, two repetitions",
        revisions,
        FIVE,
        vintages=76,
    ),
    *cases(
        "a method is more or less accurate",
        "backtest, 302 vintages",
        backtest,
        {"2.5 times the error": (True, {"times": 2.5})} | FIVE,
        quick=10,
    ),
    *cases(
        "a method is more or less accurate",
        "backtest from 2015",
        backtest,
        {"18 times the error": (True, {"times": 18})} | FIVE,
        quick=10,
        shape=(6, 1, 117),
    ),
    *cases(
        "a method is more or less accurate",
        "backtest of four countries",
        backtest,
        {"2.5 times the error": (True, {"times": 2.5})} | FIVE,
        quick=10,
        shape=(5, 4, 112),
        overlap=4,
    ),
]
