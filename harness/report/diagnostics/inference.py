"""Tests of the gap, its narrowing, and the repetitions that it takes to see one."""

import pandas as pd

from analysis.inference.narrowing import SHARED
from analysis.inference.welch import ALPHA, CANNOT_TELL
from harness.report.cells import number
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Block, Section
from harness.report.prose import counted, estimate, listed_months, sentences, share
from harness.report.statements import is_clear, size, unclear
from harness.report.view import INTERVAL, View, pooled, rows

TITLE = "Is the gap more than noise?"
_MEASURES = {"gap": "all months", "gap_ahead": "forecast months", SHARED: "shared horizons"}


def section(view: View) -> Diagnostic | None:
    """For a run that has a gap."""
    tests = view.diagnostics.tests
    if tests.empty:
        return None
    own = view.rows(tests)
    is_paired = view.run.respondents.meets
    columns = {
        **{"gap": "Δ", "p": "Paired t p" if is_paired else "Welch p", "p_holm": "with Holm"},
        **{"p_exact": "Permutation p", "p_exact_holm": "with Holm"},
    }
    note = "Two-sided tests, with Holm’s correction across a model’s vintages."
    name = "the t test over meetings" if is_paired else "Welch’s test"
    said = sentences(_t_test(own, name), _permutation(own), _over_vintages(view, own), view.scope)
    table = view.table("gap_tests", "Tests of Δ = 0.", tests, columns, note)
    return Diagnostic(TITLE, [said, table, *_narrowing(view), *_repetitions(view)])


def _t_test(tests: pd.DataFrame, name: str) -> str:
    reason = "there are too few repetitions, or all the answers are the same"
    untested = tests.loc[tests["p"].isna(), "vintage"]
    if len(untested) == len(tests):
        return f"{name[0].upper()}{name[1:]} cannot tell: {reason}."
    level = "5% level, with Holm’s correction" if len(tests) > 1 else "5% level"
    return sentences(
        f"By {name} ({level}), Δ differs from zero {_where(tests, 'p_holm')}.",
        f"It cannot tell in {listed_months(untested)}: {reason}." if len(untested) else "",
    )


def _over_vintages(view: View, tests: pd.DataFrame) -> str:
    mean = view.gap_estimate
    if mean is None or tests["p"].notna().any() or pd.isna(mean["p_value"]):
        return ""
    verdict = "differs from zero" if is_clear(mean) else unclear(mean)
    return (
        f"With the {mean['n']} vintages as the sample, and allowing for their autocorrelation, the "
        f"mean of Δ is {size(mean, view.digits)}, which {verdict}."
    )


def _permutation(tests: pd.DataFrame) -> str:
    floor = min(1.0, tests["p_exact_floor"].min() * len(tests))
    if floor >= ALPHA:
        return (
            "The permutation test cannot tell: with these repetitions, no result could "
            f"give a corrected p below {number(floor, 3)}."
        )
    return f"By the permutation test, the personas differ {_where(tests, 'p_exact_holm')}."


def _where(tests: pd.DataFrame, column: str) -> str:
    tested = tests.dropna(subset=column)
    found = tested.loc[tested[column] < ALPHA, "vintage"]
    if found.empty:
        return "at no vintage"
    if len(tested) == 1:
        return f"in {listed_months(found)}"
    able = " that can be tested" if len(tested) < len(tests) else ""
    which = f": {listed_months(found)}" if len(found) < len(tested) else ""
    return f"at {share(len(found), len(tested))} vintages{able}{which}"


def _narrowing(view: View) -> list[Block]:
    """The findings give the verdict, so this gives only the trends behind it."""
    trends = view.diagnostics.narrowing
    if not view.run.asked.follows_data:  # The measures differ only where the horizons do.
        trends = trends[trends["measure"] == SHARED]
    own, digits = view.rows(trends[trends["measure"] == SHARED]), view.digits + 1
    unit = f"in {view.words.short_points} a month"
    tested = own[own["finding"] != CANNOT_TELL]
    if tested.empty:
        return []
    if own["period"].nunique() > 1:
        said = "Each year has a trend of its own, with Holm’s correction across the years."
    else:
        slope = estimate(rows(tested)[0], "slope", digits=digits)
        said = f"At equal horizons, the trend{view.in_period(own)} is {slope}, {unit}."
    columns = {"period": "Period", "over": "Gap over", "slope": "A month", **INTERVAL}
    table = view.table(
        "narrowing",
        "The trend of the gap across vintages.",
        trends.assign(over=trends["measure"].map(_MEASURES)),
        columns | {"p_holm": "p", "finding": "Finding"},
        f"Least-squares lines, {unit}. A rise and a later fall can cancel.",
        digits=dict.fromkeys(["slope", *INTERVAL], digits),
        folded=True,
    )
    return [Section("Does the gap narrow?", [said, table])]


def _repetitions(view: View) -> list[Block]:
    plan = view.diagnostics.repetitions()
    if plan.empty:
        return []
    smallest = rows(pooled(plan))[0]
    if not smallest["more_calls"]:
        more = "which this run already has"
    else:
        cost = smallest["cost"]
        price = "at an unknown cost" if pd.isna(cost) else f"for about ${max(cost, 0.01):,.2f}"
        more = f"or {counted(smallest['more_calls'], 'more call')} {price}"
    columns = {
        **{"gap": "Gap", "reps": "Repetitions", "more_calls": "More calls"},
        **{"cost": "Cost (USD)", "vintage": "Noisiest vintage"},
    }
    note = (
        "For a two-sided 5% test at the noisiest vintage, before Holm’s correction. The noise is "
        "itself estimated from this run, so these are rough. Costs are at what this run paid. The "
        "mean over vintages takes fewer, and “harness plan” gives that figure for any size of gap."
    )
    caption = "Repetitions for 80% power."
    gap = "pooled gap" if len(view.models) > 1 else "gap"
    blocks: list[Block] = [
        f"To detect a {gap} of {number(smallest['gap'], view.digits)} four times in five takes "
        f"about {counted(smallest['reps'], 'repetition')}, {more}.",
        view.table("repetitions", caption, plan, columns, note, digits={"cost": 2}, folded=True),
    ]
    return [Section("Repetitions needed", blocks)]
