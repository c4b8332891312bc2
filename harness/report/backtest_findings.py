"""What a backtest asked and found, in sentences that say no more than its tests can show."""

import pandas as pd

from analysis.scoring.evaluation import verdicts
from analysis.transforms import GROWTH_RATES
from harness.backtest import Backtest
from harness.backtest.notes import span
from harness.backtest.plan import DESIGNED_BEFORE_2015, HELD_OUT, Plan
from harness.report.cells import number
from harness.report.prose import counted, listed, sentences


def subject(plan: Plan) -> str:
    """The target in a few words, such as "CPIAUCSL inflation"."""
    if plan.transform in GROWTH_RATES:
        return f"{plan.series} {'inflation' if plan.is_inflation else 'growth'}"
    return plan.series if plan.transform == "level" else f"{plan.series} change"


def measure(plan: Plan) -> str:
    """What one forecast is: "mean of the next 12 months, in percent a year"."""
    unit = {
        "level": "in the series' own units",
        "change": f"as the change on the {plan.frequency} before",
        "log-growth": "in percent a year",
        "growth": "in percent, compounded to an annual rate",
        "yearly": "in percent on a year before",
    }[plan.transform]
    return f"mean of the next {counted(plan.horizon, plan.frequency)}, {unit}"


def units(plan: Plan) -> str:
    """What an error is measured in."""
    return "percentage points" if plan.transform in GROWTH_RATES else "the series' own units"


def description(result: Backtest) -> str:
    """What was scored, on which data."""
    plan, sources = result.plan, result.sources
    kind = "not real-time" if sources.revised else "real-time"
    return (
        f"{subject(plan)}, {measure(plan)}. Vintages {span(plan.vintages)} ({sources.name}, "
        f"{kind}); outcomes from {sources.outcomes}."
    )


def question(result: Backtest) -> str:
    """What the backtest asks, for a reader who has not seen the manual."""
    plan = result.plan
    return (
        f"Which method would have forecast {subject(plan)} best? At each vintage (the data as they "
        f"stood in one month), each method forecast its {measure(plan).replace(' of ', ' over ')}. "
        f"RMSE, the root mean squared error, is the size of its typical miss in {units(plan)}."
    )


def finding(scores: pd.DataFrame, baseline: str) -> str:
    """Who had the smallest error in a table of scores, and who differs clearly from `baseline`."""
    scores = scores[scores["n"] > 0]
    if scores.empty:
        return "No forecast could be scored."
    ranked = _ranking(scores, baseline)
    return sentences(ranked, verdict(scores, baseline))


def verdict(scores: pd.DataFrame, baseline: str) -> str:
    """Which methods differ from `baseline` by more than chance."""
    if len(scores) == 1:
        return ""
    found = verdicts(scores)
    if found.isna().all():
        return "There are too few vintages to tell whether that is more than chance."
    clear = [
        f"{listed(names, limit=12)} {'was' if len(names) == 1 else 'were'} {kind} than {baseline}"
        for kind in ("more accurate", "less accurate")
        if (names := scores.loc[found == kind, "method"].tolist())
    ]
    if not clear:
        unclear = f"The test cannot tell any method from {baseline}"
        return f"{unclear}, which does not show that they are equally good."
    rest = f"The test cannot tell the rest from {baseline}." if "cannot tell" in set(found) else ""
    return sentences(f"By more than chance would explain, {', and '.join(clear)}.", rest)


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
        "These vintages hold few large swings, and those swings decide the ranking. "
        "It may not hold in other years."
    )


def by_period(result: Backtest) -> list[tuple[str, str]]:
    """A heading and a verdict for the held-out years, for 2021 and for 2022, where scored."""
    tables = dict(list(result.by_period.groupby("period", sort=False)))
    said = []
    if HELD_OUT in tables:
        rows = tables[HELD_OUT]
        found = sentences(finding(rows, result.baseline), fair_test(rows))
        said.append(("Held-out years, from 2015.", found))
    untested = "The year is singled out for how it turned out, so there is no test."
    return said + [
        (f"Forecasts made in {year}.", f"{_ranking(tables[year], result.baseline)} {untested}")
        for year in ("2021", "2022")
        if year in tables and result.plan.is_inflation
    ]


def fair_test(held_out: pd.DataFrame) -> str:
    """Which of the methods scored from 2015 on were designed without those years."""
    return " ".join(
        f"{name} was designed on earlier vintages, so these are its fair test."
        for name in DESIGNED_BEFORE_2015
        if name in set(held_out["method"])
    )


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
