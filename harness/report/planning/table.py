"""The table of `harness plan`: a row for each estimate that a run leads with."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED, VINTAGES, fewest_vintages
from analysis.inference.long_run import long_run_variance
from analysis.inference.power import SCORED_VINTAGES, Noise
from analysis.inference.unvarying import FEWEST_UNITS
from analysis.inference.welch import ALPHA
from analysis.scoring.accuracy import vintages_needed
from harness._util.errors import InputError
from harness.report import factors, statements
from harness.report.analyses import Analyses
from harness.report.finding import ranked
from harness.report.planning.prices import Prices
from harness.report.planning.units import Unit, Units
from harness.results.estimates import EstimatedResults
from harness.results.scores import open_scores
from harness.store.log_summary import LogSummary

WHICH = ["high", "low", "model", "vintage", "variant", "turn", "persona"]
COLUMNS = [
    *("estimate", "question", "se", "unit", "have", "need", "cost", "batch_cost", *WHICH),
    *("df", "need_low", "need_high", "tests", "need_adjusted", "calls", "cost_basis", "advice"),
]
_MOST_PLANNED = 10**9
_COUNTS = ["have", "need", "need_low", "need_high", "tests", "need_adjusted", "calls"]
_RECORDING = (
    "These answers are a recording, which has no more. Run the study with a model of your own, "
    "named with --model, and plan from that."
)
_COMPARISON = ["estimate", "question", "high", "low", "variant", "turn", "persona"]


def plan_table(run: EstimatedResults, logged: LogSummary, detect: float) -> pd.DataFrame:
    """A row that cannot be planned has no `need`, and its `advice` says what to run first."""
    if isinstance(detect, bool) or not isinstance(detect, Real) or not 0 < detect < math.inf:
        raise InputError(
            f"The size to detect must be a positive number, and is {detect!r}. Give the smallest "
            "difference that matters, in the units of the answers, as in --detect 0.25."
        )
    whole = run.whole
    analyses, units, prices = Analyses(whole, in_full=False), Units(whole), Prices(whole, logged)
    leading: dict[tuple[str, ...], pd.Series] = {}
    for row in _leading(analyses):
        if run is whole or row["question"] == run.name:
            leading.setdefault(tuple(row[_COMPARISON]), row)
    if not leading:
        raise InputError(_why_no_estimate(run))
    rows = []
    for row in leading.values():
        estimate = _with_planning_columns(analyses, row)
        rows.append(_planned(estimate, units.of(estimate), prices, float(detect)))
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(_COUNTS, "Int64"))
    if any(model.recording for model in run.study.model.values()):
        is_short = (table["need"] > table["have"]).fillna(False)
        table.loc[is_short, "advice"] = _RECORDING
    if table["need"].isna().all():
        raise InputError(f"No estimate in {run.path} can be planned. {table['advice'].iloc[0]}")
    return table


def _leading(analyses: Analyses) -> Iterator[pd.Series]:
    """Those of the opening, and then any of the design's own tests that it had no room for."""
    study, estimator = analyses.run.study, analyses.run.estimator
    rows = [each.estimate for each in ranked(analyses.findings) if each.estimate is not None]
    rows = [row for row in rows if row["high"] != POOLED]
    # The groups that a page names are those that happened to differ, which is nothing to plan for.
    groups = set(estimator.groups["estimate"])
    yield from [row for row in rows if row["estimate"] not in groups] or rows
    declared = estimator.contrasts[estimator.contrasts["estimate"].isin(study.contrasts)]
    arms = estimator.arms[estimator.arms["persona"] == POOLED]
    for table in declared, estimator.factors, arms:
        for row in map(statements.lead, statements.comparisons(table)):
            if row["estimate"] not in study.factor or not factors.comes_before(analyses.run, row):
                yield row


def _why_no_estimate(run: EstimatedResults) -> str:
    if not run.complete:
        return (
            f"{run.path} has no estimate to plan from, and lacks some answers. First finish it "
            "with `harness run`. `harness status` says what is missing."
        )
    return (
        f"{run.path} has no estimate to plan from, since it compares no answers. First run a "
        "small study that has a `gap`, a `control`, a factor or a contrast. To plan for the "
        "accuracy of forecasts, first run `harness score`."
    )


def _with_planning_columns(analyses: Analyses, row: pd.Series) -> dict[str, Any]:
    """Accuracy has a test of its own, and a meeting's or a memory's estimates their own family."""
    found = {str(name): value for name, value in row.items()}
    if "over" not in row and (scored := open_scores(analyses.run)):
        tests = scored.board.accuracy
        test = tests.iloc[tests.index.get_indexer(pd.Index([row.name]))[0]]
        same = ["forecaster", "persona", "benchmark"]
        df = long_run_variance(np.zeros((test["n"], 1)), int(test["overlap"]))[1]
        family = statements.matching(tests, test[same].astype(str), same)
        return found | {
            **{"over": SCORED_VINTAGES, "df": df, "varies": row["se"] > 0},
            **{"tests": family["p_value"].count(), "fewest": vintages_needed(int(test["overlap"]))},
        }
    if pd.isna(row["tests"]):
        family = statements.matching(analyses.estimates, row, ["estimate", "question", "model"])
        is_alike = (family["vintage"] == POOLED) == (row["vintage"] == POOLED)
        found["tests"] = family.loc[is_alike, "p_value"].count()
    if row["over"] == VINTAGES:
        found["fewest"] = fewest_vintages(int(analyses.run.whole_answers["overlap"].max()))
    return found


def _planned(estimate: dict[str, Any], unit: Unit, prices: Prices, detect: float) -> dict[str, Any]:
    row = {name: estimate[name] for name in ("estimate", "question", "se", "df", *WHICH)}
    row |= {"unit": unit.name, "have": math.floor(unit.have)}
    fewest = estimate.get("fewest", FEWEST_UNITS)
    if pd.isna(estimate["se"]):
        first = unit.change(max(unit.for_a_trial, fewest))
        return row | {"advice": f"There are too few answers to measure the noise. First {first}"}
    if not estimate["varies"]:
        return row | {
            "advice": f"The difference is the same in every {unit.name}, so its noise cannot be "
            "measured. If the model's temperature is 0, raise it. Otherwise, first "
            + unit.change(unit.for_a_trial)
        }
    if estimate["over"] == SCORED_VINTAGES and detect >= 1:
        return row | {"advice": "Accuracy lies between −1 and 1, so give it a size below 1."}
    noise = Noise(estimate["se"], estimate["df"], unit.have, estimate["over"], fewest)
    if (need := noise.need(detect)) > _MOST_PLANNED:
        advice = f"A size of {detect:g} would take over a billion {unit.name}s. Give a larger one."
        return row | {"advice": advice}
    tests = max(int(estimate["tests"]), 1)
    row["need_low"], row["need_high"] = noise.interval(detect)
    row |= {"need": need, "tests": tests, "need_adjusted": noise.need(detect, level=ALPHA / tests)}
    if need <= unit.have:
        return row | {"cost": 0.0, "batch_cost": 0.0, "calls": 0, "advice": "The run has enough."}
    advice = unit.change(need)
    return row | prices.of_growing(unit, need) | {"advice": advice[0].upper() + advice[1:]}
