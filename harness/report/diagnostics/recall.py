"""What the model recalls of the outcomes when asked outright."""

import pandas as pd

from analysis.inference.gap import POOLED
from harness.report import style
from harness.report.cells import number
from harness.report.diagnostics import slopes
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Figure
from harness.report.prose import listed, sentences
from harness.report.view import View, rows

TITLE = "What the model recalls"
_NOUN = "recalled values"


def section(view: View) -> Diagnostic | None:
    if all(variant.task != "recall" for variant in view.study.variants.values()):
        return None
    if view.run.recalls.empty:
        return Diagnostic(TITLE, ["No request for the outcomes has a valid answer."])
    scores, table = view.diagnostics.recall, view.diagnostics.recall_slopes
    if scores.empty:
        return Diagnostic(TITLE, [slopes.nothing_to_score(view)])
    columns = {
        **{"recalled": "Recalled", "outcome": "Outcome", "rmse": "RMSE"},
        **{"benchmark_rmse": "ARMA", "constant_rmse": "Constant", "remembered": "Remembered"},
    }
    note = (
        "ARMA and Constant are the RMSE of two guesses that know no month’s figure. Remembered is "
        "the share of the better one’s squared error that recall removes."
    )
    named = scores["variant"].nunique() > 1
    models = slopes.followers(table, "mean")
    return Diagnostic(
        TITLE,
        [
            sentences(*(_errors(row, named) for row in rows(scores[scores["vintage"] == POOLED]))),
            slopes.bullets(table, _NOUN, named=named),
            "Recall shows what could leak, not that it does. Poor recall does not clear a model, "
            "which may know an episode’s story without its monthly figures.",
            _figure(view),
            view.table("recall_scores", "Recall against the outcomes.", scores, columns, note),
            slopes.table(view, "recall_slopes", _NOUN, table),
        ],
        f"Asked outright, {listed(models)} can recall some of the outcomes." if models else "",
    )


def _errors(row: pd.Series, named: bool) -> str:
    share = row["remembered"]
    variant = f" in “{row['variant']}”" if named else ""
    return sentences(
        f"Asked outright{variant}, {row['model']} misses monthly inflation by "
        f"{number(row['rmse'])} (RMSE), against {number(row['benchmark_rmse'])} for ARMA and "
        f"{number(row['constant_rmse'])} for the best constant.",
        f"That removes {share:.0%} of the smaller squared error." if share >= 0.005 else "",
    )


def _figure(view: View) -> Figure:
    key = style.Key("One month of one vintage", style.GREY, "o", hollow=True)
    caption = "Mean recalled inflation against the surprise, in points."
    paths, unit = view.run.recalls.assign(persona=key.label), ["vintage", "month"]
    return slopes.scatter(view, "recall", caption, paths, unit, [key], "Recalled less ARMA")
