"""What the model recalls of the outcomes when asked outright."""

import pandas as pd

from analysis.inference.leakage import FOLLOWS, NO_SIGN, findings
from analysis.inference.welch import CANNOT_TELL
from harness.report.cells import number
from harness.report.diagnostics import leakage, slopes
from harness.report.diagnostics.parts import Diagnostic, exhibit, overall
from harness.report.document import Block
from harness.report.finding import Lead, Rank
from harness.report.prose import estimate, listed, sentences, span
from harness.report.view import INTERVAL, View, rows

TITLE = "What the model recalls"
_AIM = "Does a language model remember the outcomes that it is asked about?"
_NOUN = "recalled values"
_MOST_SPELLED_OUT = 2


def section(view: View) -> Diagnostic | None:
    """For a study with a variant whose task is "recall"."""
    tasks = {variant.task for variant in view.study.variants.values()}
    if "recall" not in tasks or not view.run.asked.series:
        return None
    if view.run.recalls.empty:
        return _unscored("No request for the outcomes has a valid answer.")
    scores, table = view.diagnostics.recall, view.diagnostics.recall_slopes
    if scores.empty:
        return _unscored(slopes.nothing_to_score(view))
    columns = {
        **{"recalled": "Recalled", "outcome": "Outcome", "rmse": "RMSE"},
        **{"benchmark_rmse": "ARMA", "constant_rmse": "Constant", "remembered": "Remembered"},
    }
    note = (
        "ARMA and Constant are the RMSE of two guesses that know no single outcome. Remembered is "
        "the share of the better one’s squared error that recall removes."
    )
    named = scores["variant"].nunique() > 1
    blocks: list[Block] = [
        sentences(*(_errors(row, named, view.digits) for row in rows(overall(scores)))),
        slopes.bullets(table, _NOUN, named=named),
        "Recall shows what could leak, not that it does. Poor recall does not clear a model, "
        f"which may know an episode’s story without its {view.words.period}ly figures.",
        *slopes.scatter(view, "recall", _NOUN, view.diagnostics.recalls),
        view.table("recall_scores", "Recall against the outcomes.", scores, columns, note),
        slopes.table(view, "recall_slopes", _NOUN, table),
    ]
    return Diagnostic(TITLE, blocks, _finding(table), _lead(view))


def _unscored(why: str) -> Diagnostic:
    return Diagnostic(TITLE, [why], why, Lead(Rank.CHECKS, _AIM, why))


def _lead(view: View) -> Lead:
    """For the first variant that asks outright."""
    scores = overall(view.diagnostics.recall)
    variant = next(name for name in view.study.variants if name in set(scores["variant"]))
    table = view.rows(view.diagnostics.recall_slopes, None, variant)
    telling = _telling(table)
    shown = view.rows(scores, None, variant).merge(telling, "left", on="model")
    own, constant = (span(shown[key], view.digits) for key in ("rmse", "constant_rmse"))
    errors = (
        f"The error of recall (RMSE) is {own} {view.words.points}, against {constant} for the "
        "best constant guess."
    )
    columns = {"model": "Model", "rmse": "RMSE", "constant_rmse": "Constant guess"}
    caption, slope = "Recalled values against the outcomes.", ""
    if len(telling):
        columns |= {"slope": "Slope", **INTERVAL, "scale": "Across"}
        caption += " A surprise is what a time-series model missed."
        sizes = span(telling["slope"])
        if len(telling) <= _MOST_SPELLED_OUT:
            sizes = listed(f"{estimate(row, 'slope')} for {row['model']}" for row in rows(telling))
        slope = f"The slope of recall on the surprises, 1 for a perfect memory, is {sizes}."
    forecasts = leakage.finding(view) if view.variants else ""
    return Lead(
        Rank.CHECKS,
        _AIM,
        sentences(
            _finding(table),
            errors,
            slope,
            slopes.despite_intervals(telling),
            _untested(table),
            forecasts,
        ),
        exhibit(view, "recall_in_short", caption, shown, columns, slope=2, ci_low=2, ci_high=2),
        [f"recall_scores{view.suffix}", f"recall_slopes{view.suffix}"],
        "What a model recalls need not reach its forecasts, and poor recall does not clear it.",
    )


def _untested(table: pd.DataFrame) -> str:
    """Why a narrow interval around zero may not clear a model: that takes both scales."""
    means = table[table["series"] == "mean"]
    if not means["p"].isna().any() or (means["finding"] == FOLLOWS).any():
        return ""
    return f"There is no test across {listed(means.loc[means['p'].isna(), 'scale'].unique())}."


def _telling(table: pd.DataFrame) -> pd.DataFrame:
    """Each model's slope that decides its verdict: one that follows, or that reaches highest."""
    means = table[table["series"] == "mean"].dropna(subset="p")
    means = means.assign(follows=means["finding"] == FOLLOWS)
    return means.sort_values(["model", "follows", "ci_high"]).drop_duplicates("model", keep="last")


def _finding(table: pd.DataFrame) -> str:
    found = findings(table)
    said = {
        FOLLOWS: "Asked outright, {} can recall some of the outcomes.",
        NO_SIGN: "Asked outright, {} showed no sign of recalling the outcomes.",
        CANNOT_TELL: "This run cannot tell whether {} can recall the outcomes.",
    }
    parts = []
    for verdict, text in said.items():
        if len(models := found.loc[found["leakage"] == verdict, "model"].unique()):
            parts.append(text.format(listed(models)))
            found = found[~found["model"].isin(models)]
    return sentences(*parts)


def _errors(row: pd.Series, named: bool, digits: int) -> str:
    share = row["remembered"]
    own, arma, constant = (number(row[f"{k}rmse"], digits) for k in ("", "benchmark_", "constant_"))
    variant = f" in “{row['variant']}”" if named else ""
    return sentences(
        f"Asked outright{variant}, {row['model']} misses the outcomes by "
        f"{own} (RMSE), against {arma} for ARMA and "
        f"{constant} for the best constant.",
        f"That removes {share:.0%} of the smaller squared error." if share >= 0.005 else "",
    )
