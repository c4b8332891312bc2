"""What a backtest asked and found, in sentences that say no more than its tests can show."""

import pandas as pd

from analysis.scoring.across import LESS_ACCURATE, MORE_ACCURATE, verdicts
from analysis.transforms import GROWTH_RATES
from harness.backtest import Backtest
from harness.backtest.notes import span
from harness.backtest.plan import DESIGNED_BEFORE_2015, HELD_OUT, PAPER_VINTAGE, Plan
from harness.report.cells import number
from harness.report.prose import counted, listed, sentences

_REASONS_SHOWN = 20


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
    if plan.is_panel:
        return (
            f"{len(result.series)} series of {plan.series} (revised data, not real-time), "
            f"{measure(plan)}. Vintages {span(plan.vintages)}, {len(plan.vintages)} in all."
        )
    kind = "not real-time" if sources.revised else "real-time"
    return (
        f"{subject(plan)}, {measure(plan)}. Vintages {span(plan.vintages)} ({sources.name}, "
        f"{kind}); outcomes from {sources.outcomes}."
    )


def question(result: Backtest) -> str:
    """What the backtest asks, for a reader who has not seen the manual."""
    plan = result.plan
    if plan.is_panel:
        what = "inflation best" if plan.is_inflation else "best"
        return (
            f"Which method would have forecast {what}, across {len(result.series)} series? At each "
            f"vintage (the data up to one month), each method forecast the {measure(plan)}. A "
            "method's relative error is its root mean squared error (RMSE) over that of "
            f"{result.baseline}, averaged over the series. Below 1 is better."
        )
    return (
        f"Which method would have forecast {subject(plan)} best? At each vintage (the data as they "
        f"stood in one month), each method forecast its {measure(plan).replace(' of ', ' over ')}. "
        f"RMSE, the root mean squared error, is the size of its typical miss in {units(plan)}."
    )


def finding(scores: pd.DataFrame, baseline: str, relative: bool = False) -> str:
    """Who had the smallest error in a table of scores, and who differs clearly from `baseline`.

    A panel's series have errors of very different sizes, so its ranking is `relative`.
    """
    scores = scores[scores["n"] > 0]
    if scores.empty:
        return "No forecast could be scored."
    ranked = _relative_ranking(scores, baseline) if relative else _ranking(scores, baseline)
    return sentences(ranked, _verdict(scores, baseline))


def _verdict(scores: pd.DataFrame, baseline: str) -> str:
    """Which methods differ from `baseline` by more than chance."""
    if len(scores) == 1:
        return ""
    found = verdicts(scores)
    if found.isna().all():
        return (
            "There are too few vintages to tell whether that is more than chance. The test could "
            "not find even a perfect forecaster."
        )
    clear = [
        f"{listed(names, limit=12)} {'was' if len(names) == 1 else 'were'} {kind} than {baseline}"
        for kind in (MORE_ACCURATE, LESS_ACCURATE)
        if (names := scores.loc[found == kind, "method"].tolist())
    ]
    if not clear:
        unclear = f"The test cannot tell any method from {baseline}"
        return f"{unclear}, which does not show that they are equally good."
    rest = f"The test cannot tell the rest from {baseline}." if "cannot tell" in set(found) else ""
    said = f"By more than chance would explain, {', and '.join(clear)} at a typical vintage."
    return sentences(said, rest)


def main_limit(result: Backtest) -> str:
    """The strongest reason not to take the finding at face value."""
    if result.plan.is_panel:
        return (
            "The data are today's, cut off at each vintage, so the methods saw revisions that no "
            f"forecaster had. The series also share their large shocks, so {len(result.series)} of "
            "them are far less evidence than as many independent trials. The test allows for that."
        )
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
    """A heading and a verdict for the years from 2015 and for the paper's episode, where scored."""
    plan, baseline = result.plan, result.baseline
    tables = dict(list(result.overall_by_period.groupby("period", sort=False)))
    said = []
    if HELD_OUT in tables:
        rows = tables[HELD_OUT]
        found = sentences(finding(rows, baseline, plan.is_panel), _fair_test(rows))
        said.append(("Forecasts made from 2015.", found))
    if plan.is_panel and PAPER_VINTAGE in tables:
        for _, row in tables[PAPER_VINTAGE].iterrows():
            if row["method"] != baseline and row["method"] in plan.with_hindsight:
                untested = "That is one forecast for each, so there is no test."
                found = f"{_count(row, baseline)} {untested}"
                said.append((f"{PAPER_VINTAGE}, the paper's vintage.", found))
    if plan.is_inflation and not plan.is_panel:
        for year in ("2021", "2022"):
            if year in tables:
                untested = "The year is singled out for how it turned out, so there is no test."
                found = f"{_ranking(tables[year], baseline)} {untested}"
                said.append((f"Forecasts made in {year}.", found))
    return said


def for_terminal(result: Backtest) -> list[str]:
    """The finding, and for a panel those by period and the series that were left out."""
    lines = [finding(result.overall, result.baseline, result.plan.is_panel)]
    if not result.plan.is_panel:
        return lines
    lines += [f"{heading} {found}" for heading, found in by_period(result)]
    if reasons := result.left_out["reason"].tolist():
        lines.append(f"{len(reasons)} series left out:")
        lines += [f"  {reason}" for reason in reasons[:_REASONS_SHOWN]]
    if len(reasons) > _REASONS_SHOWN:
        lines.append("  The rest are in results/left_out.csv.")
    return lines


def _fair_test(held_out: pd.DataFrame) -> str:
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


def _relative_ranking(scores: pd.DataFrame, baseline: str) -> str:
    rivals = scores[scores["method"] != baseline].dropna(subset="relative_rmse")
    if rivals.empty:
        return f"No method could be set against {baseline}."
    rivals = rivals.sort_values("relative_rmse", kind="stable")
    ratios = [f"{number(row['relative_rmse'])} for {row['method']}" for _, row in rivals.iterrows()]
    ranked = f"Relative to {baseline}, the error was {listed(ratios, limit=12)}."
    return sentences(ranked, _count(rivals.iloc[0], baseline))


def _count(row: pd.Series, baseline: str) -> str:
    return f"{row['method']} beat {baseline} in {row['better']} of {row['compared']} series."
