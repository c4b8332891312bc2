"""The fixed words of a backtest's page: its headings, and what each method is."""

import pandas as pd

from analysis.methods import ML_METHODS
from harness.backtest.notes import span
from harness.backtest.plan import Plan
from harness.report.document import Bullets, Section, Table

_HEADINGS = {
    "n": "Vintages",
    "rmse": "RMSE",
    "relative_rmse": "Relative",
    "mae": "MAE",
    "dm": "DM",
    "p_value": "p",
    "accuracy": "Typical",
    "accuracy_p": "Its p",
    "horizon": "Horizon",
    "compared": "Series",
    "better": "Better in",
    "level": "Stated",
    "coverage": "Inside",
    "width": "Mean width",
    "correction": "Added to arma",
    "arma_share": "Left to arma",
    "episodes": "Episodes and their weights",
}
_DIGITS = {"rmse": 3, "relative_rmse": 3, "p_value": 3, "accuracy_p": 3}
_LEARNS = "Learns from four lags of every series in the vintage, with"
_METHODS = {
    "arma": "The benchmark: an ARMA(1,1) model, estimated on the whole history since 1960.",
    "no-change": "Repeats the last value.",
    "last-year": "Repeats the mean of the last year.",
    "constant": "Always says 2%, whatever the data. That is the Federal Reserve's target, which "
    "it announced only in 2012, so the number carries some hindsight.",
    "similarity": "The ARMA model, estimated on 1973 to 1980 alone.",
    "ic": "Adds to arma the errors that it made in the months after February 1978.",
    "robust-ic": "Adds to arma the mean errors that it made from 1973 to 1980.",
    "kernel": "The ARMA model, with more weight on past months in which a state variable (the "
    "growth of the oil price, unless another is named) was like today's.",
    "analogue": "Adds to arma the errors that followed the past months most like today in supply "
    "prices, money, real rates, slack and inflation.",
    "pooled": "One regression for many countries, on each one's recent and long-run inflation, "
    "their common momentum and the oil price.",
    "mn": "A person who learns from the inflation of their own lifetime (Malmendier and Nagel).",
    "ms-ar": "An autoregression that switches between two regimes.",
    "tvp-ar": "An autoregression whose coefficients may drift from 2020 on, a date chosen with "
    "hindsight.",
    "ridge": f"{_LEARNS} a regression that shrinks every coefficient.",
    "lasso": f"{_LEARNS} a regression that keeps only a few of them.",
    "elastic-net": f"{_LEARNS} a mix of ridge and lasso.",
    "random-forest": f"{_LEARNS} an average of regression trees.",
    "neural-net": f"{_LEARNS} a small neural network.",
}
_IN_BRIEF = {
    "arma": "Standard time-series model",
    "no-change": "Repeats the last value",
    "last-year": "Repeats the last year",
    "constant": "Always says 2%",
    "similarity": "arma fitted to the 1970s",
    "ic": "arma plus its errors of 1978",
    "robust-ic": "arma plus its errors of the 1970s",
    "kernel": "arma weighted to similar months",
    "analogue": "arma corrected by precedents",
    "pooled": "One regression for many countries",
    "mn": "Learns from a lifetime",
    "ms-ar": "Two regimes",
    "tvp-ar": "Drifting coefficients",
    **dict.fromkeys(ML_METHODS, "Machine learning"),
}


def in_brief(plan: Plan, name: str) -> str:
    """A method in a few words, which hold only for its default settings."""
    if settings := plan.methods[name]:
        return "With " + ", ".join(f"{key} = {value}" for key, value in settings.items())
    return _IN_BRIEF.get(name, "From a plug-in")


def methods(plan: Plan) -> Section:
    """Each method in a sentence."""
    points = []
    for name, settings in plan.methods.items():
        text = _METHODS.get(name, "A method from a plug-in.")
        if changed := ", ".join(f"{key} = {value}" for key, value in settings.items()):
            text += f" That is its default; here it ran with {changed}."
        points.append((f"{name}.", text))
    return Section("The methods", [Bullets(points)])


def period_note(plan: Plan, names: list[str]) -> str:
    """The vintages of each named period, and which periods have no test."""
    spans = "; ".join(
        f"{name}: {' and '.join(map(span, filter(None, plan.ranges(name))))}" for name in names
    )
    return (
        f"{spans}. The surge, the vintages outside it, 2021 and 2022 were chosen by how they "
        "turned out, so they have no test."
    )


def table(
    name: str, caption: str, frame: pd.DataFrame, note: str = "", folded: bool = False
) -> Table:
    """A table under the headings that readers know."""
    shown = frame.columns.drop(["target"] if name == "coverage_of_mean" else [])
    headings = {column: _HEADINGS.get(column, column.capitalize()) for column in shown}
    return Table(name, caption, frame, headings, _DIGITS, note, 400, folded)
