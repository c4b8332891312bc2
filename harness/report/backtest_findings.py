"""What a backtest asked and found, in sentences that say no more than its tests can show."""

import pandas as pd

from analysis.inference.welch import ALPHA, CANNOT_TELL
from analysis.scoring.across import LESS_ACCURATE, MORE_ACCURATE, verdicts
from analysis.transforms import GROWTH_RATES
from harness.backtest import Backtest
from harness.backtest.notes import span
from harness.backtest.plan import DESIGNED_BEFORE_2015, HELD_OUT, PAPER_VINTAGE, Plan
from harness.report.cells import number
from harness.report.prose import counted, listed, sentences

_REASONS_SHOWN = 20
_NAMES_SHOWN = 25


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
    source = kind if sources.name == "real-time" else f"{sources.name}, {kind}"
    return (
        f"{subject(plan)}, {measure(plan)}. Vintages {span(plan.vintages)} ({source}); "
        f"outcomes from {sources.outcomes}."
    )


def question(result: Backtest) -> str:
    """What the backtest asks, for a reader who has not seen the manual."""
    plan = result.plan
    how = f"each method forecast the {measure(plan)}."
    if not plan.is_panel:
        return (
            f"Which method would have forecast {subject(plan)} best? At each vintage (the data as "
            f"they stood in one month), {how}"
        )
    what = "inflation best" if plan.is_inflation else "best"
    if names := [result.sources.names.get(code, code) for code in result.series]:
        # A name such as "Korea, Rep." would read as two.
        what += f" for {listed([_without_comma(name) for name in names], _NAMES_SHOWN)}"
    return (
        f"Which method would have forecast {what}? At each vintage (the data up to one month), "
        f"{how}"
    )


def _without_comma(name: str) -> str:
    first, comma, rest = name.partition(", ")
    return f"{first} ({rest})" if comma else name


def answer(result: Backtest) -> str:
    """The finding that the page and the terminal lead with."""
    plan, scores, baseline = result.plan, result.overall, result.baseline
    if not plan.is_panel or not result.series:
        return finding(scores, baseline, unit=units(plan))
    own = number(scores.set_index("method")["rmse"][baseline])
    size = f"The error (RMSE) of {baseline} averaged {own} {_in(units(plan))}."
    if not plan.is_inflation:
        return sentences(finding(scores, baseline, relative=True), size)
    rows = scores.assign(verdict=verdicts(scores)).set_index("method", drop=False)
    rivals = rows.drop(index=baseline).dropna(subset="relative_rmse")
    adjustments = rivals[rivals["method"].isin(plan.with_hindsight)]
    if len(adjustments) > 1:
        name = str(adjustments["relative_rmse"].idxmin())
        label = f"The best of the paper's 1970s adjustments ({name})"
    else:
        name = next(iter([*adjustments.index, *plan.with_hindsight]), "")
        label = f"The paper's 1970s adjustment ({name or 'similarity on 1973 to 1980'})"
    said = [
        _worth_using(label, name, rows, baseline),
        _worth_using("The pooled regression", "pooled", rows, baseline),
    ]
    if adjustments.empty and "pooled" not in rivals.index:
        said.append(finding(scores, baseline, relative=True))
    elif rows["verdict"].isna().all():
        said.append("There are too few vintages to tell whether that is more than chance.")
    return sentences(*said, size)


def _worth_using(label: str, name: str, rows: pd.DataFrame, baseline: str) -> str:
    """Worth using, or not, only where the test and the size of the errors point the same way."""
    if name not in rows.index:
        return f"{label} was not run."
    if name == baseline:
        return f"{label} is the baseline."
    ratio, verdict = rows["relative_rmse"][name], rows["verdict"][name]
    if pd.isna(ratio):
        return f"{label} has no score."
    size = f"{number(ratio)} times the error of {baseline}"
    if pd.isna(verdict):
        return f"{label} had {size}."
    if verdict == MORE_ACCURATE and ratio < 1:
        return f"{label} looks worth using: it had {size}, and was better by more than chance."
    if verdict == LESS_ACCURATE and ratio > 1:
        return f"{label} is not worth using: it had {size}, and was worse by more than chance."
    if verdict == CANNOT_TELL:
        return f"{label} had {size}, but the test cannot tell whether it is worth using."
    return f"{label} was {verdict} at a typical vintage, yet had {size}, so the evidence is mixed."


def _in(unit: str) -> str:
    """A unit as it reads after a number."""
    return unit if unit == "percentage points" else f"in {unit}"


def lost_to_correction(scores: pd.DataFrame) -> str:
    """The methods that would have a verdict if each were the only one tested."""
    found = verdicts(scores)
    names = scores.loc[(found == CANNOT_TELL) & (scores["accuracy_p"] < ALPHA), "method"].tolist()
    if not names:
        return ""
    return (
        f"For {listed(names, limit=12)}, p is under {ALPHA} alone, but not after allowing for "
        f"{found.count()} comparisons."
    )


def despite_small_p(scores: pd.DataFrame) -> str:
    """Why a method with a p-value under 5% in a table of scores got no verdict."""
    unclear = scores[(verdicts(scores) == CANNOT_TELL) & (scores["accuracy_p"] >= ALPHA)]
    squared = ""
    if names := unclear.loc[unclear["p_value"] < ALPHA, "method"].tolist():
        squared = (
            f"For {listed(names, limit=12)}, only the test of squared errors has p under {ALPHA}. "
            "A few vintages can decide that test, so the verdict does not rest on it."
        )
    return sentences(lost_to_correction(scores), squared)


def finding(scores: pd.DataFrame, baseline: str, relative: bool = False, unit: str = "") -> str:
    """Who had the smallest error in a table of scores, and who differs clearly from `baseline`.

    A panel's series have errors of very different sizes, so its ranking is `relative`.
    """
    scores = scores[scores["n"] > 0]
    if scores.empty:
        return "No forecast could be scored."
    ranked = _relative_ranking(scores, baseline) if relative else _ranking(scores, baseline, unit)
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
    rest = f"The test cannot tell the rest from {baseline}." if CANNOT_TELL in set(found) else ""
    said = f"By more than chance would explain, {', and '.join(clear)} at a typical vintage."
    return sentences(said, rest)


def main_limit(result: Backtest) -> str:
    """The strongest reason not to take the finding at face value."""
    if result.plan.is_panel:
        flattered = [note for note in result.notes if note.startswith("pooled was designed")]
        return sentences(
            *flattered,
            "The data are today's, so the methods saw revisions that no forecaster had. The "
            "series share their large shocks, which the test allows for.",
        )
    if result.sources.revised:
        return "The data were revised later, so the methods saw figures that no forecaster had."
    rmse = result.overall.set_index("method")["rmse"].dropna()
    if len(rmse) > 1 and rmse.idxmin() == "constant" and not result.plan.methods["constant"]:
        return (
            "Always saying 2% carries hindsight, since the Federal Reserve announced that target "
            "only in 2012. A few large swings decide the ranking, and it may not hold in other "
            "years."
        )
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
        ranked = finding(rows, baseline, plan.is_panel)
        found = sentences(ranked, despite_small_p(rows), _fair_test(rows))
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
    lines = [sentences(answer(result), despite_small_p(result.overall))]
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


def _ranking(scores: pd.DataFrame, baseline: str, unit: str = "") -> str:
    rmse = scores.set_index("method")["rmse"].sort_values(kind="stable")
    over = f"Over {counted(int(scores['n'].max()), 'vintage')},"
    best, worst = rmse.index[0], rmse.index[-1]
    lowest = f"{number(rmse[best])} {_in(unit)}" if unit else number(rmse[best])
    if len(rmse) == 1:
        return f"{over} {best} had an RMSE of {lowest}."
    between = (
        "" if baseline in (best, worst) else f" That of {baseline} was {number(rmse[baseline])}."
    )
    return (
        f"{over} {best} had the lowest RMSE, {lowest}, and {worst} the highest, "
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
