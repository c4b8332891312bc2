"""What a panel's backtest asked and found, in sentences that say no more than its test can show."""

import pandas as pd

from analysis.scoring.across import ALL
from harness.backtest import PanelBacktest
from harness.backtest.notes import span
from harness.backtest.plan import HELD_OUT, PAPER_VINTAGE
from harness.report.backtest_findings import fair_test, measure, verdict
from harness.report.cells import number
from harness.report.prose import listed, sentences

_REASONS_SHOWN = 20


def description(result: PanelBacktest) -> str:
    """What was scored, on which data."""
    plan = result.plan
    return (
        f"{len(result.series)} series of {plan.series} (revised data, not real-time), "
        f"{measure(plan)}. Vintages {span(plan.vintages)}, {len(plan.vintages)} in all."
    )


def question(result: PanelBacktest) -> str:
    """What the backtest asks, for a reader who has not seen the manual."""
    plan = result.plan
    what = "inflation best" if plan.is_inflation else "best"
    return (
        f"Which method would have forecast {what}, across "
        f"{len(result.series)} series? At each vintage (the data up to one month), each method "
        f"forecast the {measure(plan)}. A method's relative error is its root mean squared error "
        f"(RMSE) over that of {result.baseline}, averaged over the series. Below 1 is better."
    )


def finding(overall: pd.DataFrame, baseline: str) -> str:
    """Each method's relative error in a table of overall scores, and which differ clearly."""
    scored = overall[overall["n"] > 0]
    if scored.empty:
        return "No forecast could be scored."
    rivals = scored[scored["method"] != baseline].dropna(subset="relative_rmse")
    if rivals.empty:
        return f"No method could be set against {baseline}."
    rivals = rivals.sort_values("relative_rmse", kind="stable")
    ratios = [f"{number(row['relative_rmse'])} for {row['method']}" for _, row in rivals.iterrows()]
    ranked = f"Relative to {baseline}, the error was {listed(ratios, limit=12)}."
    return sentences(ranked, _count(rivals.iloc[0], baseline), verdict(scored, baseline))


def main_limit(result: PanelBacktest) -> str:
    """The strongest reason not to take the finding at face value."""
    return (
        "The data are today's, cut off at each vintage, so the methods saw revisions that no "
        f"forecaster had. The series also share their large shocks, so {len(result.series)} of "
        "them are far less evidence than as many independent trials. The test allows for that."
    )


def by_period(result: PanelBacktest) -> list[tuple[str, str]]:
    """A heading and a verdict for the held-out years and for the paper's vintage, where scored."""
    overall = result.by_period[result.by_period["series"] == ALL]
    said, baseline = [], result.baseline
    if len(rows := overall[overall["period"] == HELD_OUT]):
        found = sentences(finding(rows, baseline), fair_test(rows))
        said.append(("Held-out years, from 2015.", found))
    paper = overall[(overall["period"] == PAPER_VINTAGE) & (overall["method"] != baseline)]
    for _, row in paper[paper["method"].isin(result.plan.with_hindsight)].iterrows():
        found = f"{_count(row, baseline)} That is one forecast for each, so there is no test."
        said.append((f"{PAPER_VINTAGE}, the paper's vintage.", found))
    return said


def for_terminal(result: PanelBacktest) -> list[str]:
    """The findings, and the series that were left out."""
    lines = [finding(result.overall, result.baseline), *map(" ".join, by_period(result))]
    if reasons := result.left_out["reason"].tolist():
        more = ["  The rest are in results/left_out.csv."] * (len(reasons) > _REASONS_SHOWN)
        shown = [f"  {reason}" for reason in reasons[:_REASONS_SHOWN]]
        lines += [f"{len(reasons)} series left out:", *shown, *more]
    return lines


def _count(row: pd.Series, baseline: str) -> str:
    return f"{row['method']} beat {baseline} in {row['better']} of {row['compared']} series."
