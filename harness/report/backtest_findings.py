"""What a backtest asked and found, in sentences that say no more than its tests can show."""

import pandas as pd

from analysis.scoring.evaluation import verdicts
from harness.backtest import Backtest
from harness.backtest.notes import span
from harness.backtest.plan import HELD_OUT
from harness.report.cells import number
from harness.report.prose import counted, listed, sentences


def description(result: Backtest) -> str:
    """What was scored, on which data."""
    plan, sources = result.plan, result.sources
    kind = "not real-time" if sources.revised else "real-time"
    return (
        f"{plan.series} inflation, mean of the next {counted(plan.horizon, 'month')}, in percent a "
        f"year. Vintages {span(plan.vintages)} ({sources.name}, {kind}); outcomes from "
        f"{sources.outcomes}."
    )


def question(result: Backtest) -> str:
    """What the backtest asks, for a reader who has not seen the manual."""
    plan = result.plan
    return (
        f"Which method would have forecast {plan.series} inflation best? At each vintage (the data "
        f"as they stood in one month), each method forecast mean inflation over the next "
        f"{counted(plan.horizon, 'month')}. RMSE, the root mean squared error, is the size of its "
        "typical miss in percentage points."
    )


def finding(scores: pd.DataFrame, baseline: str) -> str:
    """Who had the smallest error in a table of scores, and who differs clearly from `baseline`."""
    scores = scores[scores["n"] > 0]
    if scores.empty:
        return "No forecast could be scored."
    ranked = _ranking(scores, baseline)
    if len(scores) == 1:
        return ranked
    found = verdicts(scores)
    if found.isna().all():
        return f"{ranked} There are too few vintages to tell whether that is more than chance."
    clear = [
        f"{listed(names, limit=12)} {'was' if len(names) == 1 else 'were'} {kind} than {baseline}"
        for kind in ("more accurate", "less accurate")
        if (names := scores.loc[found == kind, "method"].tolist())
    ]
    if not clear:
        unclear = f"The test cannot tell any method from {baseline}"
        return f"{ranked} {unclear}, which does not show that they are equally good."
    rest = f"The test cannot tell the rest from {baseline}." if "cannot tell" in set(found) else ""
    return sentences(ranked, f"By more than chance would explain, {', and '.join(clear)}.", rest)


def main_limit(result: Backtest) -> str:
    """The strongest reason not to take the finding at face value."""
    if result.sources.revised:
        return "The data were revised later, so the methods saw figures that no forecaster had."
    if chosen := result.plan.with_hindsight:
        return (
            f"The 1970s window of {', '.join(chosen)} was itself chosen with hindsight, by someone "
            "who knew how 2021 turned out. A good score in that year is no evidence of foresight."
        )
    return (
        "These vintages hold few large swings in inflation, and those swings decide the ranking. "
        "It may not hold in other years."
    )


def by_period(result: Backtest) -> list[tuple[str, str]]:
    """A heading and a verdict for the held-out years, for 2021 and for 2022, where scored."""
    tables = dict(list(result.by_period.groupby("period", sort=False)))
    said = []
    if HELD_OUT in tables:
        rows = tables[HELD_OUT]
        verdict = finding(rows, result.baseline)
        if "analogue" in set(rows["method"]):
            verdict += " analogue was designed on earlier vintages, so these are its fair test."
        said.append(("Held-out years, from 2015.", verdict))
    untested = "The year is singled out for how it turned out, so there is no test."
    return said + [
        (f"Forecasts made in {year}.", f"{_ranking(tables[year], result.baseline)} {untested}")
        for year in ("2021", "2022")
        if year in tables
    ]


def _ranking(scores: pd.DataFrame, baseline: str) -> str:
    rmse = scores.set_index("method")["rmse"].sort_values(kind="stable")
    over = f"Over {counted(int(scores['n'].max()), 'vintage')},"
    best, worst = rmse.index[0], rmse.index[-1]
    if len(rmse) == 1:
        return f"{over} {best} had an RMSE of {number(rmse[best])}."
    between = (
        "" if baseline in (best, worst) else f" That of {baseline} was {number(rmse[baseline])}."
    )
    return (
        f"{over} {best} had the lowest RMSE, {number(rmse[best])}, and {worst} the highest, "
        f"{number(rmse[worst])}.{between}"
    )
