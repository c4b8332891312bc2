"""What hiding the dates does to the gap, and whether the model can date the table anyway."""

import pandas as pd

from analysis.inference.contrasts import Pair, contrast, differing_models, differs, may_halve
from analysis.inference.gap import POOLED
from analysis.inference.recall import DATES, NEAR, SELDOM
from analysis.inference.welch import ALPHA, CANNOT_TELL
from harness.report import statements
from harness.report.cells import number
from harness.report.diagnostics.parts import (
    MOST_ROWS,
    Diagnostic,
    allowing_for_tests,
    exhibit,
    overall,
    the_gap,
)
from harness.report.document import Block
from harness.report.finding import Lead, Rank
from harness.report.prose import estimate, in_words, listed, sentences, span
from harness.report.view import INTERVAL, View, pooled, spread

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
    failed, guessed = _failed_guesses(view), _guessed(dates)
    said = [sentences(*change) for change in changes]
    unmeasured = ["No gap was measured both with and without dates."] if pair else []
    told = sentences(failed, guessed, *(said or unmeasured))
    if not told:
        return None
    blocks: list[Block] = [told, _LIMITS] if pair else [told]
    if len(dates):
        columns = {"n": "Guesses", "exact": "Exact", "near": "Near", **INTERVAL}
        columns |= {"chance": "Shuffled", "median_miss": "Median miss", "p_holm": "p"}
        note = (
            f"Shares of guesses. Near is within {NEAR} months, and Shuffled is that share for the "
            "same guesses dealt to the tables at random. The miss is in months, and p tests "
            "whether it is smaller than for shuffled guesses."
        )
        caption = "Guesses at the last month of the undated table."
        digits = dict.fromkeys(columns, 2) | {"median_miss": 0, "p_holm": 4}
        blocks.append(view.table("date_scores", caption, dates, columns, note, digits=digits))
    finding = sentences(*(verdict for _, verdict in changes), guessed, failed)
    if changes and changes[0][1]:
        lead = _lead(view, pairs[0], sentences(*changes[0]), guessed)
        return Diagnostic("Hidden dates", blocks, finding, lead, _estimate(view, pairs[0]))
    if guessed and not view.variants:
        aim = "Can a language model tell the date of a table that shows none?"
        return Diagnostic("Hidden dates", blocks, finding, Lead(Rank.CHECKS, aim, guessed))
    return Diagnostic("Hidden dates", blocks, finding)


def _lead(view: View, levels: Pair, change: str, guessed: str) -> Lead:
    answers, personas, noun = _by_arm(view), view.diagnostics.subject, view.words.noun
    changes = contrast(answers, personas, levels)
    # Only where both sides have answers, so that the change is their difference.
    each = pooled(contrast(answers.merge(changes[["model", "vintage"]]), personas))
    table = pooled(changes)
    for column, variant in zip(("blind", "dated"), levels, strict=True):
        own = each[each["variant"] == variant].set_index("vintage")["gap"]
        table = table.assign(**{column: table["vintage"].map(own)})
    mean, dated = overall(table), table[table["vintage"] != POOLED]
    shown = dated.loc[spread(list(dated.index), MOST_ROWS - 1)]
    what, sign = (the_gap(view), "") if view.study.gap else (f"mean {noun}", view.words.sign)
    with_dates, without = (number(mean[key].iloc[0], view.digits) for key in ("dated", "blind"))
    sizes = f"The {what} is {with_dates}{sign} with dates and {without}{sign} without."
    some = f", at {len(shown)} of {len(dated):,} vintages" if len(shown) < len(dated) else ""
    columns = {"vintage": "Vintage", "dated": "With dates", "blind": "Without", "gap": "Change"}
    name = "Δ" if view.study.gap else f"The mean {noun}"
    subject = "the gap between two personas" if view.study.gap else f"a language model’s {noun}"
    return Lead(
        Rank.CHECKS,
        f"Does {subject} change when the dates are hidden?",
        sentences(sizes, change, guessed),
        exhibit(
            view,
            "hidden_dates_in_short",
            f"{name} with and without dates, in {view.words.points}{some}.",
            pd.concat([shown, mean]) if len(dated) > 1 else shown,
            columns | INTERVAL,
        ),
        ["estimates"] if view.study.gap else ["means", "estimates"],
        "A change may be leakage, which is knowledge of what came later, or fair use of the date.",
    )


def _estimate(view: View, levels: Pair) -> pd.Series | None:
    table = view.run.estimator.contrasts
    table = table[table["question"] == view.run.name]
    sides, variant = (view.study.gap, " − ".join(levels)) if view.study.gap else (levels, POOLED)
    own = table[(table["high"] == sides[0]) & (table["low"] == sides[1])]
    own = own[own["variant"] == variant]
    return statements.lead(own) if len(own) else None


def _by_arm(view: View) -> pd.DataFrame:
    answers = view.diagnostics.answers
    return answers.assign(variant=answers["variant"].map(_arms(view)))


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


def _guessed(dates: pd.DataFrame) -> str:
    """Which models can date the tables, judged against their own guesses shuffled."""
    parts = []
    for finding, own in overall(dates).groupby("finding"):
        models = listed(own["model"].unique())
        near, chance = (f"{span(100 * own[key], 0)}%" for key in ("near", "chance"))
        if finding == DATES:
            parts.append(
                f"The guesses of {models} follow the tables’ dates: {near} are within {NEAR} "
                f"months, against {chance} by chance."
            )
        elif finding == SELDOM:
            parts.append(f"The guesses of {models} are seldom within {NEAR} months ({near}).")
        else:
            why = f"{near} of guesses are within {NEAR} months, but chance would give {chance}"
            if own["p_holm"].isna().all():
                why = "with one table, always naming the same date would do as well"
            parts.append(f"This run cannot tell whether {models} can date a table: {why}.")
    return sentences(*parts)


def _change(view: View, levels: Pair) -> tuple[str, str]:
    """The size of the change in Δ or, without a gap, in the mean answer, and what it means."""
    personas, answers = view.diagnostics.subject, _by_arm(view)
    name = "Δ" if view.study.gap else f"the mean {view.words.noun}"
    changes = contrast(answers, personas, levels)
    change = pooled(changes)
    if change.empty:
        return f"No vintage has {name} from one model in both “{levels[0]}” and “{levels[1]}”.", ""
    which = f" in “{levels[1]}”" if len(_pairs(view)) > 1 else ""
    size = _size(view, change, name, which)
    if differs(change) is None:
        return size, f"Without repetitions that differ, a change in {name}{which} has no test."
    depends = f"{name[0].upper()}{name[1:]} depends on the dates{which}"
    if differs(change):
        kind = "persona-specific leakage" if view.study.gap else "leakage, or fair use of the date"
        return size, f"{depends}, as it would under {kind}."
    if alone := differing_models(changes):
        return size, f"{depends} for {listed(alone)}, but not when pooled."
    reason = allowing_for_tests(change)
    if view.study.gap:
        dated = view.rows(contrast(answers, personas), variant=levels[1])
        if may_halve(dated, change):
            doubt = f"This run cannot tell whether Δ depends on the dates{which}{reason}"
            return size, f"{doubt}: without them it may halve."
    caveat = _caveat(view, changes.loc[changes["model"] != POOLED, "model"])
    return size, f"Hiding the dates{which} makes no clear difference to {name}{reason}, {caveat}."


def _size(view: View, change: pd.DataFrame, name: str, which: str) -> str:
    """The mean change and, where only single vintages are clear, the clearest."""
    mean, clearest = change.iloc[-1], change.sort_values("p_holm").iloc[0]
    size = (
        f"In {view.words.points}, hiding the dates{which} changes {name} by "
        f"{estimate(mean, 'gap', digits=view.digits)} on average"
    )
    if clearest["p_holm"] < ALPHA and not mean["p_holm"] < ALPHA:
        when = in_words(clearest["vintage"])
        size += f", and by {estimate(clearest, 'gap', digits=view.digits)} in {when}"
    return f"{size}."


def _caveat(view: View, models: pd.Series) -> str:
    """What an unchanged answer is worth, given what these models made of the undated tables."""
    scores = overall(view.diagnostics.dates)
    scores = scores[scores["model"].isin(models)]
    if len(seeing := scores.loc[scores["finding"] == DATES, "model"].unique()):
        return f"but that says little: {listed(seeing)} often guessed the date anyway"
    if silent := sorted(set(models) - set(scores["model"])):
        return f"but that says little without date guesses from {listed(silent)}"
    if (scores["finding"] == CANNOT_TELL).any():
        return "but that says little if the tables give their dates away"
    return "and the date was seldom guessed"
