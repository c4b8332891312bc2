"""The top of a backtest's page: the question, the finding, a verdict a method, and the limit."""

import pandas as pd

from analysis.scoring.across import verdicts
from harness.backtest import Backtest
from harness.backtest.plan import HELD_OUT
from harness.report import backtest_findings as findings
from harness.report.backtest_parts import in_brief
from harness.report.document import Block, Bullets, Table
from harness.report.finding import THE_FINDING, THE_LIMIT, THE_QUESTION
from harness.report.prose import sentences
from harness.report.published import CITATION

_ROWS_SHOWN = 6


def opening(result: Backtest) -> list[Block]:
    """What a reader sees before scrolling."""
    asked = (THE_QUESTION, findings.question(result))
    blocks: list[Block] = [Bullets([asked, (THE_FINDING, findings.answer(result))])]
    if (result.overall["n"] > 0).sum() > 1:
        blocks.append(_verdicts(result))
    return [*blocks, Bullets([(THE_LIMIT, findings.main_limit(result))])]


def _verdicts(result: Backtest) -> Table:
    plan, baseline = result.plan, result.baseline
    scores = result.overall[result.overall["n"] > 0]
    found = verdicts(scores).fillna("too few vintages")
    frame = pd.DataFrame(
        {
            "method": scores["method"],
            "description": [in_brief(plan, name) for name in scores["method"]],
            "relative_rmse": scores["relative_rmse"],
        }
    )
    periods = result.overall_by_period
    if {"before 2015", HELD_OUT} <= set(periods["period"]):
        recent = periods[periods["period"] == HELD_OUT].set_index("method")["relative_rmse"]
        frame["from_2015"] = frame["method"].map(recent)
    if plan.is_panel:
        frame["better"] = scores["better"].astype(str) + " of " + scores["compared"].astype(str)
        frame.loc[frame["method"] == baseline, "better"] = None
    frame["verdict"] = found.mask(frame["method"] == baseline, "baseline")
    headings = {
        "method": "Method",
        "description": "What it is",
        "relative_rmse": "All vintages",
        "from_2015": "From 2015",
        "better": "Better in",
        "verdict": "Verdict",
    }
    averaged = ", mean over series" if plan.is_panel else ""
    note = sentences(
        "A verdict is for a typical vintage, and allows for the number of methods.",
        findings.lost_to_correction(scores),
    )
    if plan.is_panel and plan.is_inflation:
        note += f" The paper is {CITATION}."
    return Table(
        "verdicts",
        f"Root mean squared error (RMSE) over that of {baseline}{averaged}. Below 1 is better.",
        frame.sort_values("relative_rmse", kind="stable"),
        {name: headings[name] for name in frame.columns},
        note=note,
        max_rows=_ROWS_SHOWN,
    )
