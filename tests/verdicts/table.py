"""Finds the cases of this folder, measures them, and sets the rates out as one table."""

import zlib
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.stats import binom

from tests.verdicts.case import FEWEST_FOUND, MOST_FALSE_ALARMS

BAD_LUCK = 0.01
"""A few runs fail a case only if a verdict at its limit would do as badly less often than this."""


def collected(modules=()):
    """The cases of each module that has any, under its name."""
    names = modules or sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
    found = {
        name: getattr(import_module(f"tests.verdicts.{name}"), "CASES", [])
        for name in names
        if not name.startswith("test_")
    }
    return {name: list(cases) for name, cases in found.items() if cases}


def label(case):
    kind = "detection" if case.is_true else "false alarms"
    return f"{case.verdict}, {case.design}, {case.answers}: {kind}"


def measured(case, runs):
    """Each case has a seed of its own, so adding one changes no other's rate."""
    return float(case.rate(np.random.default_rng(zlib.crc32(label(case).encode())), runs))


def meets_limit(case, rate):
    return rate >= FEWEST_FOUND if case.is_true else rate <= MOST_FALSE_ALARMS


def may_meet_limit(case, rate, runs):
    """Whether so few runs could give this rate by bad luck, if the verdict kept to its floor."""
    wrong, allowed = (
        (1 - rate, 1 - case.fewest_found) if case.is_true else (rate, MOST_FALSE_ALARMS)
    )
    return bool(binom.sf(np.round(wrong * runs) - 1, runs, allowed) >= BAD_LUCK)


def markdown(cases, rates):
    """A line for each verdict, design and kind of answers. A rate past its limit is marked."""
    lines = {}
    for case, rate in zip(cases, rates, strict=True):
        figures = lines.setdefault((case.verdict, case.design, case.answers), ([], []))
        mark = "" if meets_limit(case, rate) else " MISSED"
        figures[int(case.is_true)].append(f"{100 * rate:.1f}{mark}")
    rows = [["Verdict", "Design", "Answers", "False alarms, %", "Found, %"], ["---"] * 5]
    rows += [[*names, *map(", ".join, figures)] for names, figures in lines.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
