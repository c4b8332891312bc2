"""What hiding the dates does to the gap, and whether the model can date the table anyway."""

import pandas as pd

from analysis.inference.contrasts import Pair, contrast, differing_models, differs, may_halve
from analysis.inference.gap import POOLED
from analysis.inference.recall import NEAR, RECOGNISED
from harness.report.diagnostics.parts import Diagnostic, overall
from harness.report.document import Block
from harness.report.prose import estimate, listed, sentences
from harness.report.view import INTERVAL, View, pooled, rows

_LIMITS = (
    "A change in Δ shows that the date matters more to one persona. Leakage would do that, and so "
    "would fair use of the date, such as knowing one’s own age. An unchanged Δ speaks only against "
    "leakage that the date sets off: a table that holds a famous month, such as April 2020, dates "
    "itself, and a model may draw on an episode that it cannot name."
)


def section(view: View) -> Diagnostic | None:
    """For a study with a variant that hides the dates."""
    if not any(variant.hide_dates for variant in view.study.variants.values()):
        return None
    dates, pair, pairs = view.diagnostics.dates, view.study.gap, _pairs(view)
    changes = [_change(view, levels) for levels in pairs if view.diagnostics.subject]
    failed = _failed_guesses(view)
    guesses = map(_guesses, rows(overall(dates)))
    said = [sentences(*change) for change in changes]
    unmeasured = ["No gap was measured both with and without dates."] if pair else []
    told = sentences(failed, *guesses, *(said or unmeasured))
    if not told:
        return None
    blocks: list[Block] = [told, _LIMITS] if pair else [told]
    if len(dates):
        columns = {"n": "Guesses", "exact": "Exact", "near": "Near", **INTERVAL}
        columns["median_miss"] = "Median miss"
        note = f"Shares of guesses. Near is within {NEAR} months, and the miss is in months."
        caption = "Guesses at the last month of the undated table."
        digits = dict.fromkeys(columns, 2) | {"median_miss": 0}
        blocks.append(view.table("date_scores", caption, dates, columns, note, digits=digits))
    finding = sentences(*(verdict for _, verdict in changes), failed)
    return Diagnostic("Hidden dates", blocks, finding)


def _arms(view: View) -> dict[str, str]:
    """The written name of each variant, so that the test covers all of the factors' levels."""
    return {name: variant.arm or name for name, variant in view.study.variants.items()}


def _pairs(view: View) -> list[Pair]:
    arms, pairs = _arms(view), view.diagnostics.blind_pairs
    return list(dict.fromkeys((arms[blind], arms[dated]) for blind, dated in pairs))


def _failed_guesses(view: View) -> str:
    names = [name for name, variant in view.study.variants.items() if variant.task == "date"]
    asked, failed = view.run.cells[view.run.cells["variant"].isin(names)][["asked", "failed"]].sum()
    if not failed:
        return ""
    return (
        f"{failed:,} of {asked:,} requests to guess the date got no valid answer. They are "
        f"separate calls, so {'Δ is' if view.study.gap else 'the other answers are'} unaffected."
    )


def _guesses(row: pd.Series) -> str:
    return (
        f"Model {row['model']} dated the table to within {NEAR} months in {row['near']:.0%} of "
        f"{row['n']:,} guesses, and exactly in {row['exact']:.0%}."
    )


def _change(view: View, levels: Pair) -> tuple[str, str]:
    """The size of the change in Δ or, without a gap, in the mean answer, and what it means."""
    personas, answers = view.diagnostics.subject, view.diagnostics.answers
    answers = answers.assign(variant=answers["variant"].map(_arms(view)))
    name = "Δ" if view.study.gap else f"the mean {view.words.noun}"
    changes = contrast(answers, personas, levels)
    change = pooled(changes)
    if change.empty:
        return f"No vintage has {name} from one model in both “{levels[0]}” and “{levels[1]}”.", ""
    which = f" in “{levels[1]}”" if len(_pairs(view)) > 1 else ""
    mean = estimate(overall(change).iloc[0], "gap", digits=view.digits)
    size = f"Without dates{which}, {name} changes by {mean} on average."
    if differs(change) is None:
        return f"{size} Without repetitions that differ, that cannot be told from noise.", ""
    depends = f"{name[0].upper()}{name[1:]} depends on the dates{which}"
    if differs(change):
        kind = "persona-specific leakage" if view.study.gap else "leakage, or fair use of the date"
        return size, f"{depends}, as it would under {kind}."
    if alone := differing_models(changes):
        return size, f"{depends} for {listed(alone)}, but not when pooled."
    if view.study.gap:
        dated = view.rows(contrast(answers, personas), variant=levels[1])
        if may_halve(dated, change):
            doubt = f"This run cannot tell whether Δ depends on the dates{which}: it may halve."
            return size, doubt
    near = overall(view.diagnostics.dates).groupby("model")["near"].max()
    near = near.reindex(changes.loc[changes["model"] != POOLED, "model"].unique())
    if len(seeing := near.index[near >= RECOGNISED]):
        caveat = f"but that says little: {listed(seeing)} often guessed the date anyway"
    elif len(silent := near.index[near.isna()]):
        caveat = f"but that says little without date guesses from {listed(silent)}"
    else:
        caveat = "and the date was seldom guessed"
    return size, f"Hiding the dates{which} makes no clear difference to {name}, {caveat}."
