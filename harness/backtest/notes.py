"""What a reader must know before trusting a backtest's scores."""

from collections.abc import Collection, Iterator

import pandas as pd

from harness.backtest.plan import DESIGNED_BEFORE_2015, Plan
from harness.backtest.reading import Sources


def on_data(
    sources: Sources, means: pd.DataFrame, scored: set[str], frequency: str
) -> Iterator[str]:
    """Data that were revised, and outcomes that are missing or interpolated."""
    if revised := sources.revised:
        last = max(revised)
        yield f"{_count(revised)} used data that were revised later. In {last}: {revised[last]}"
    if incomplete := set(means.loc[means["outcome"].isna(), "vintage"]):
        reason = f"the outcomes in {sources.outcomes} are incomplete"
        yield f"Not scored, because {reason}: {_count(incomplete)} ({span(incomplete)})."
    # A level enters the change in its own period and in the next.
    periods = {gap: pd.Period(gap).asfreq(frequency) for gap in sources.interpolated}
    used = [gap for gap, at in periods.items() if {str(at), str(at + 1)} & scored]
    if used:
        yield f"The outcomes have no published level for {', '.join(used)}; it is interpolated."


def on_failures(problems: pd.DataFrame, dropped: int) -> Iterator[str]:
    """Where methods could not run. Those that failed alike, for lack of a series, share a note."""
    alike: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for method, rows in problems[problems["kind"] == "failed"].groupby("method", sort=False):
        alike.setdefault((tuple(rows["vintage"]), rows["reason"].iloc[0]), []).append(str(method))
    for (vintages, reason), methods in alike.items():
        where = f"{_count(vintages)} ({span(vintages)})"
        yield f"{', '.join(methods)} could not run at {where}. In {vintages[0]}: {reason}"
    if dropped:
        yield f"So that all face the same test, that takes {dropped} from other methods."


def on_panel(plan: Plan, scored: pd.DataFrame, problems: pd.DataFrame) -> Iterator[str]:
    """Where a panel's scores rest on fewer series or vintages than were asked for."""
    vintages = scored.groupby("series")["vintage"].nunique()
    if short := int((vintages < len(plan.vintages)).sum()):
        yield (
            f"{short} of {len(vintages)} series are scored on fewer than all "
            f"{_count(plan.vintages)}, because data or outcomes are missing or a method failed."
        )
    failed = problems[problems["kind"] == "failed"]
    for method in plan.methods:
        if lacking := set(vintages.index) - set(scored.loc[scored["method"] == method, "series"]):
            rows = failed[(failed["method"] == method) & failed["series"].isin(lacking)]
            said = f"{method} has no score for {len(lacking)} of {len(vintages)} series."
            if len(rows):
                said += f" For {rows['series'].iloc[-1]}: {rows['reason'].iloc[-1]}"
            yield said


def on_methods(plan: Plan, scored: pd.DataFrame, baseline: str) -> Iterator[str]:
    """Doubtful fits, a changed baseline, and what the methods owe to hindsight."""
    doubtful = scored.loc[scored["flags"] != "", "method"].value_counts(sort=False)
    if flagged := [f"{n:,} of {name}" for name, n in doubtful.items()]:
        yield f"Some fits are flagged as doubtful, but scored like the rest: {', '.join(flagged)}."
    for flag in scored.loc[scored["method"] == "pooled", "flags"].drop_duplicates():
        if flag:
            yield f"pooled, where flagged: {flag}"
    if baseline != plan.baseline:
        yield f"The baseline is {baseline}, since {plan.baseline} has no score."
    for name in DESIGNED_BEFORE_2015:
        if ((scored["method"] == name) & (scored["vintage"] < "2015")).any():
            yield f"Vintages before 2015 flatter {name}, which was designed on them."
    if ((scored["method"] == "pooled") & (scored["vintage"] < "2023")).any():
        yield "pooled was designed with the vintages of 1995 to 2022 in view, which flatters it."
    if chosen := [name for name in plan.with_hindsight if name in set(scored["method"])]:
        yield f"The 1970s window of {', '.join(chosen)} was itself chosen with hindsight."


def span(months: Collection[str]) -> str:
    """`2000-08 to 2000-12`, or one month alone."""
    return " to ".join(dict.fromkeys([min(months), max(months)]))


def _count(vintages: Collection[str]) -> str:
    return f"{len(vintages)} vintage{'' if len(vintages) == 1 else 's'}"
