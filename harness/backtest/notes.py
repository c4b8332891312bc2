"""A backtest in words: what was scored, and what a reader must know before trusting it."""

from collections.abc import Sequence

from harness.backtest.plan import Plan
from harness.backtest.results import Backtest
from harness.report.prose import counted, listed

ANALOGUE_DESIGNED_BEFORE = "2015-01"
_WINDOW_SETTINGS = {
    "similarity": {"first", "last"},
    "robust-ic": {"first", "last"},
    "ic": {"origin"},
}


def description(result: Backtest) -> str:
    plan, sources = result.plan, result.sources
    kind = "not real-time" if sources.revised else "real-time"
    return (
        f"{plan.series} inflation, mean of the next {counted(plan.horizon, 'month')}, in percent a "
        f"year. Vintages {_span(plan.vintages)} ({sources.name}, {kind}); outcomes from "
        f"{sources.outcomes}."
    )


def notes(result: Backtest) -> list[str]:
    return [*_on_data(result), *_on_methods(result)]


def with_hindsight(plan: Plan) -> list[str]:
    """The methods that use the paper's 1970s window."""
    return [
        name
        for name, settings in plan.methods.items()
        if name in _WINDOW_SETTINGS and not _WINDOW_SETTINGS[name] <= set(settings)
    ]


def _on_data(result: Backtest) -> list[str]:
    sources, means, said = result.sources, result.means, []
    if sources.revised:
        last = max(sources.revised)
        said.append(
            f"{counted(len(sources.revised), 'vintage')} used data that were revised later. "
            f"In {last}: {sources.revised[last]}"
        )
    if incomplete := sorted(set(means.loc[means["outcome"].isna(), "vintage"])):
        said.append(
            f"Not scored, because the outcomes in {sources.outcomes} are incomplete: "
            f"{counted(len(incomplete), 'vintage')} ({_span(incomplete)})."
        )
    if result.interpolated:
        months = ", ".join(result.interpolated)
        said.append(f"The outcomes have no published level for {months}; it is interpolated.")
    return said


def _on_methods(result: Backtest) -> list[str]:
    said = []
    failed = result.problems[result.problems["kind"] == "failed"]
    # A vintage without the series fails every method alike, which is said once.
    sharing: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for method, rows in failed.groupby("method", sort=False):
        key = tuple(rows["vintage"]), rows["reason"].iloc[0]
        sharing.setdefault(key, []).append(str(method))
    for (vintages, reason), methods in sharing.items():
        said.append(
            f"{', '.join(methods)} could not run at {counted(len(vintages), 'vintage')} "
            f"({_span(vintages)}). In {vintages[0]}: {reason}"
        )
    if dropped := int(result.counts["dropped"].max()):
        said.append(f"So that all face the same test, that takes {dropped} from other methods.")
    scored = result.means[result.means["scored"]]
    doubtful = scored.loc[scored["flags"] != "", "method"].value_counts(sort=False)
    if flagged := [f"{name} {n}" for name, n in doubtful.items()]:
        said.append(f"Flagged fits, scored like the rest: {', '.join(flagged)}.")
    if result.baseline != result.plan.baseline:
        said.append(
            f"The baseline is {result.baseline}, since {result.plan.baseline} has no score."
        )
    analogue = scored[scored["method"] == "analogue"]
    if (analogue["vintage"] < ANALOGUE_DESIGNED_BEFORE).any():
        said.append("analogue was designed on vintages before 2015, which flatters it there.")
    if chosen := [name for name in with_hindsight(result.plan) if name in set(scored["method"])]:
        said.append(f"The 1970s window of {listed(chosen)} was itself chosen with hindsight.")
    return said


def _span(months: Sequence[str]) -> str:
    return months[0] if len(months) == 1 else f"{months[0]} to {months[-1]}"
