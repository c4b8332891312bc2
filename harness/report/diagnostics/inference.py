"""Tests of the gap, its narrowing, and the repetitions that it takes to see one."""

import pandas as pd

from analysis.gap import POOLED
from analysis.inference import CANNOT_TELL
from analysis.welch import ALPHA
from harness.diagnostics import Diagnostics
from harness.report.cells import number
from harness.report.diagnostics.parts import (
    INTERVAL,
    counted,
    estimate,
    listed,
    pooled,
    pooled_note,
    rows,
    table,
)
from harness.report.document import Block, Section

TITLE = "Is the gap more than noise?"


def section(diagnostics: Diagnostics) -> Section:
    if not diagnostics.run.study.gap:
        return Section(TITLE, ["The study names no pair of personas, so there is no gap to test."])
    tests = diagnostics.tests
    if tests.empty:
        return Section(TITLE, ["No model has answered as both personas at one vintage."])
    variant = next(name for name in diagnostics.variants if name in set(tests["variant"]))
    own = pooled(tests[tests["variant"] == variant])
    scope = f" This is variant {variant}." if len(diagnostics.variants) > 1 else ""
    columns = {
        **{"variant": "Variant", "model": "Model", "vintage": "Vintage", "gap": "Δ"},
        **{"p": "Welch p", "p_holm": "with Holm", "p_exact": "Exact p"},
        "p_exact_holm": "with Holm",
    }
    note = (
        "Two-sided tests, with Holm's correction across a model's vintages. They weigh Δ against "
        "the noise of repetitions, and say nothing of other models or wordings."
    )
    return Section(
        TITLE,
        [
            f"{_welch(own)} {_exact(own)}{pooled_note(tests)}{scope}",
            table("gap_tests", "Tests of Δ = 0.", tests, columns, note),
            Section("Does the gap narrow?", _narrowing(diagnostics, variant)),
            Section("Repetitions needed", _repetitions(diagnostics)),
        ],
    )


def _welch(tests: pd.DataFrame) -> str:
    tested = tests.dropna(subset="p")
    reason = "a cell has only one answer, or no repetition differs from another"
    if tested.empty:
        return f"Welch's test cannot tell: {reason}."
    found = f"By Welch's test, Δ differs from zero {_where(tested, 'p_holm')}."
    untested = tests.loc[tests["p"].isna(), "vintage"]
    return f"{found} It cannot tell at {listed(untested)}: {reason}." if len(untested) else found


def _exact(tests: pd.DataFrame) -> str:
    tested = tests.dropna(subset="p_exact")
    if tested.empty:
        return "There are too many ways to relabel the answers for an exact permutation test."
    floor = min(1.0, tested["p_exact_floor"].min() * len(tested))
    if floor >= ALPHA:
        return (
            "The exact permutation test cannot tell: with so few repetitions, no result could "
            f"give a corrected p below {number(floor, 3)}."
        )
    return f"By the exact permutation test, the personas differ {_where(tested, 'p_exact_holm')}."


def _where(tested: pd.DataFrame, column: str) -> str:
    found = tested.loc[tested[column] < ALPHA, "vintage"]
    if len(tested) == 1:
        return f"at {found.iloc[0]} (5% level)" if len(found) else "at no vintage (5% level)"
    which = f": {listed(found)}" if 0 < len(found) < len(tested) else ""
    return f"at {len(found)} of {len(tested)} vintages (5% level, with Holm's correction){which}"


def _narrowing(diagnostics: Diagnostics, variant: str) -> list[Block]:
    trends = diagnostics.narrowing
    calendar = diagnostics.run.study.horizon is None
    if not calendar:
        trends = trends[trends["measure"] == "gap_ahead"]
    own = pooled(trends[trends["variant"] == variant])
    if own.empty:
        return ["Cannot tell: it takes two vintages of the same year."]
    subjects = {"gap": "The headline gap", "gap_ahead": "The gap over the forecast months"}
    sentences = []
    for measure, lines in own.groupby("measure"):
        subject = subjects[str(measure)] if calendar else "The gap"
        if len(lines) == 1:
            sentences.append(_trend(subject, rows(lines)[0]))
        else:
            tested = lines[lines["finding"] != CANNOT_TELL]
            narrows, widens = ((tested["finding"] == word).sum() for word in ("narrows", "widens"))
            sentences.append(
                f"{subject} narrows in {narrows} and widens in {widens} of the "
                f"{counted(len(tested), 'year')} that can be tested."
            )
    if calendar:
        sentences.append(
            "The headline gap shrinks by construction as published months fill the year, so only "
            "the gap over the forecast months can show that the personas converge."
        )
    columns = {
        **{"variant": "Variant", "model": "Model", "period": "Period", "measure": "Gap"},
        **{"slope": "A month", **INTERVAL, "p_holm": "p", "finding": "Finding"},
    }
    note = "Least-squares trends, in points a month. With several years, p has Holm's correction."
    digits = dict.fromkeys(["slope", *INTERVAL], 3)
    caption = "The trend of the gap across vintages."
    return [" ".join(sentences), table("narrowing", caption, trends, columns, note, digits=digits)]


def _trend(subject: str, line: pd.Series) -> str:
    verbs = {
        CANNOT_TELL: "has too few varying repetitions for a test",
        "no trend": "shows no trend",
    }
    when = "" if line["period"] == POOLED else f" in {line['period']}"
    return (
        f"{subject} {verbs.get(line['finding'], line['finding'])}{when}: its trend line runs from "
        f"{number(line['first'])} to {number(line['last'])}, or "
        f"{estimate(line, 'slope', digits=3)} a month."
    )


def _repetitions(diagnostics: Diagnostics) -> list[Block]:
    plan = diagnostics.repetitions()
    if plan.empty:
        return ["Cannot tell: it takes repetitions that differ from one another."]
    smallest = rows(pooled(plan))[0]
    if not smallest["more_calls"]:
        more = "which this run already has"
    else:
        cost = smallest["cost"]
        price = "at an unknown cost" if pd.isna(cost) else f"for about ${max(cost, 0.01):,.2f}"
        more = f"or {counted(smallest['more_calls'], 'more call')} {price}"
    columns = {
        **{"model": "Model", "gap": "Gap", "reps": "Repetitions", "more_calls": "More calls"},
        **{"cost": "Cost (USD)", "vintage": "Noisiest vintage"},
    }
    note = (
        "For a two-sided 5% test at the noisiest vintage, before Holm's correction. The noise is "
        "itself estimated from this run, so these are rough. Costs are at what this run paid."
    )
    gap = "pooled gap" if pooled_note(plan) else "gap"
    return [
        f"To detect a {gap} of {number(smallest['gap'])} four times in five takes "
        f"{counted(smallest['reps'], 'repetition')}, {more}.",
        table("repetitions", "Repetitions for 80% power.", plan, columns, note),
    ]
