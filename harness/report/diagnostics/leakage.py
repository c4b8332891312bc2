"""Whether forecasts follow what their vintage could not predict."""

import pandas as pd

from analysis.inference.leakage import FOLLOWS, NO_SIGN
from analysis.inference.surprise_slopes import EPISODES
from harness.report.diagnostics import slopes
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Block
from harness.report.prose import counted, listed, sentences
from harness.report.view import View

TITLE = "Do forecasts follow the surprises?"
_METHOD = (
    "A model that saw the outcomes in training may lean toward them. A surprise is the outcome "
    "less an ARMA forecast from the same vintage, and the slope of the forecasts on it is 0 "
    "without foresight and 1 with perfect foresight. Across {period}s, the slope asks whether a "
    "path bends with the surprises, net of its own level and trend. Across episodes, it asks "
    "whether forecasts were higher when the outcome turned out higher than expected, which real "
    "skill would also bring about. A constant bias moves neither."
)


def section(view: View) -> Diagnostic | None:
    """For a run that has forecasts."""
    if not view.variants or view.words.noun != "forecast":
        return None
    table = view.diagnostics.leakage
    if table.empty:
        return Diagnostic(TITLE, [slopes.nothing_to_score(view)])
    # Many variants would repeat one another; a dated and a blind one are read side by side.
    described = view.variants if len(view.variants) == 2 else [view.variant]
    own = table[table["variant"].isin(described)]
    blocks: list[Block] = [
        _METHOD.format(period=view.words.period),
        sentences(_direction(view.diagnostics.surprises), *_blind_spots(own, view.words.period)),
        slopes.bullets(own, "forecasts", named=len(view.variants) > 1),
    ]
    first = view.rows(table, None)
    if first.loc[first["scale"] == EPISODES, "p"].notna().any():
        paths = view.rows(view.diagnostics.mean_forecasts, None)
        blocks += slopes.scatter(view, "leakage", "forecasts", paths)
    blocks.append(slopes.table(view, "leakage", "forecasts", table))
    return Diagnostic(TITLE, blocks, finding(view))


def finding(view: View) -> str:
    """The verdict in one sentence, if there is a slope."""
    table, period = view.rows(view.diagnostics.leakage, None), view.words.period
    if table.empty:
        return ""
    if models := _followers(table, "gap"):
        return f"Δ follows the surprises for {listed(models)}, as persona-specific leakage would."
    if models := _followers(table[table["scale"] != EPISODES], "mean"):
        followed = f"follow the {period}ly surprises, a sign of leakage"
        return f"The forecasts of {listed(models)} {followed}."
    if models := _followers(table, "mean"):
        return (
            f"The forecasts of {listed(models)} follow the surprises across episodes, which may "
            "be leakage or skill."
        )
    if (table.loc[table["series"] != "persona", "finding"] == NO_SIGN).all():
        return (
            "There is no sign that the forecasts follow the surprises in general, which does not "
            "rule out a memory of one episode."
        )
    what = "Δ or the level of the forecasts" if (table["series"] == "gap").any() else "a forecast"
    return f"This run cannot tell whether {what} comes from hindsight."


def _followers(table: pd.DataFrame, series: str) -> list[str]:
    follows = (table["series"] == series) & (table["finding"] == FOLLOWS)
    return list(table.loc[follows, "model"].unique())


def _direction(surprises: pd.DataFrame) -> str:
    means = surprises.groupby("vintage")["surprise"].mean()
    up, down = int((means > 0).sum()), int((means < 0).sum())
    return (
        f"The outcome came in above the ARMA forecast after {counted(up, 'vintage')}, and "
        f"below it after {down or 'none'}."
    )


def _blind_spots(table: pd.DataFrame, period: str) -> list[str]:
    gap = ", or of the gap," if (table["series"] == "gap").any() else ""
    unseen = {
        f"{period}s": f"whether paths bend with the {period}ly surprises",
        EPISODES: f"whether the level of the forecasts{gap} comes from hindsight",
    }
    return [
        f"This design cannot tell {unseen[str(scale)]}: {own['reason'].iloc[0]}."
        for scale, own in table[table["series"] == "mean"].groupby("scale", sort=False)
        if own["p"].isna().all()
    ]
