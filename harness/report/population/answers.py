"""What the respondents answered, and who did not answer."""

from collections.abc import Iterator

import pandas as pd

from analysis.population.groups import EVERYONE
from harness.report.cells import number
from harness.report.document import Block
from harness.report.population.focus import (
    Finding,
    Focus,
    dots_figure,
    gaps_sentence,
    group_names,
    is_clear,
    overall,
    pick,
    table,
    vintage_figure,
)
from harness.report.prose import estimate, listed, sentences, span
from harness.report.view import INTERVAL, rows

_CENTRES = {"Mean": ("mean", ""), "Median": ("median", "median_")}
_SPREAD = {"IQR": ("iqr", "iqr_")}


def numbers_section(focus: Focus) -> Finding | None:
    """Means, medians and dispersion."""
    summary = focus.run.summary()
    if summary.empty:
        return None
    blocks: list[Block] = [
        "Every figure uses the respondents’ weights. The interquartile range (IQR) is the width of "
        "the middle half of the answers. An answer that covers several periods counts as its mean."
    ]
    results = []
    # The scores of choices have their place in the table.
    for name in (q for q in focus.questions(summary) if not focus.study.questions[q].choices):
        own, stem = focus.baseline(summary, name), focus.name("answers", name)
        for row in rows(overall(pick(own, model=focus.model))):
            results.append(
                sentences(
                    f"The mean answer to “{name}” is {estimate(row, 'mean')}, and the median is "
                    f"{number(row['median'])}. The middle half of the answers run from "
                    f"{number(row['q25'])} to {number(row['q75'])}.",
                    focus.baseline_scope(name),
                )
            )
            caption, note = (
                f"Answers to “{name}”, with 95% intervals.",
                focus.baseline_scope(name, ""),
            )
            blocks += [
                sentences(results[-1], gaps_sentence(pick(own, model=focus.model), "mean")),
                dots_figure(
                    stem, caption, own, group_names(own), "model", _CENTRES | _SPREAD, note=note
                ),
            ]
        blocks += _arms_and_vintages(focus, name, overall(pick(summary, question=name)))
    columns = {"mean": "Mean", **INTERVAL, "median": "Median", "sd": "Std. dev.", "iqr": "IQR"}
    blocks.append(table("summary", "The answers in each group.", summary, columns))
    return Finding("The answers", blocks, next(iter(results), ""))


def _arms_and_vintages(focus: Focus, question: str, everyone: pd.DataFrame) -> Iterator[Block]:
    stem, last = focus.name("answers", question), focus.run.turns_of[question][-1]
    own = pick(everyone, model=focus.model, vintage=focus.vintage)
    if len(own) > 1:
        caption = f"Answers to “{question}” in each arm and turn, with 95% intervals."
        yield dots_figure(
            f"{stem}_by_arm", caption, own, own["variant"], "turn", _CENTRES, note=focus.scope()
        )
    if (own := pick(everyone, turn=last))["vintage"].nunique() > 1:
        caption = f"The mean of the last answer to “{question}”, with 95% intervals."
        yield vintage_figure(f"{stem}_by_vintage", caption, own, "mean", focus.vintages)


def choices_section(focus: Focus) -> Finding | None:
    """The share of each choice, and the balance of up and down."""
    shares, balance = focus.run.shares, focus.run.balance
    if shares.empty:
        return None
    blocks, results = list[Block](), []
    for name in focus.questions(shares):
        turn = focus.run.turns_of[name][-1]
        last = {"question": name, "turn": turn, "by": EVERYONE}
        own = pick(shares, **last, model=focus.model, vintage=focus.vintage)
        if (base := pick(own, variant=focus.variant)).empty:
            continue
        top, scope = base.iloc[int(base["share"].argmax())], focus.scope(variant=True, turn=turn)
        results.append(
            sentences(
                f"The largest share of the answers to “{name}” goes to “{top['choice']}”: "
                f"{estimate(top, 'share')}.",
                scope,
                _balance_sentence(focus, name, pick(balance, **last)),
            )
        )
        if base["human_share"].notna().any():
            real = base.assign(variant="real answers", share=base["human_share"])
            own = pd.concat([own, real.assign(ci_low=float("nan"), ci_high=float("nan"))])
        caption, note = f"Answers to “{name}”, with 95% intervals.", focus.scope(turn=turn)
        stem, measure = focus.name("shares", name), {"Share": ("share", "")}
        figure = dots_figure(
            stem, caption, own, own["choice"], "variant", measure, zero=True, note=note
        )
        blocks += [
            results[-1],
            figure,
            *_balance_figures(focus, name, pick(balance, question=name, turn=turn)),
        ]
    columns = {"choice": "Choice", "share": "Share", **INTERVAL}
    real_share = {"human_share": "Real share"} if shares["human_share"].notna().any() else {}
    blocks.append(table("shares", "The share of each choice.", shares, columns | real_share))
    if len(balance):
        columns = {"up": "Up", "down": "Down", "balance": "Balance", **INTERVAL}
        blocks.append(table("balance", "The balance in each period.", balance, columns))
    return Finding("Choices", blocks, next(iter(results), ""))


def _balance_sentence(focus: Focus, question: str, balance: pd.DataFrame) -> str:
    if not (ends := focus.study.questions[question].up_and_down):
        return ""
    own = pick(balance, model=focus.model, variant=focus.variant)
    size = f"runs from {span(own['balance'])} over the {len(own)} vintages"
    if own["balance"].nunique() == 1:
        size = f"is {estimate(own.iloc[-1], 'balance')}"
    return f"The balance, the share of “{ends[0]}” less that of “{ends[1]}”, {size}."


def _balance_figures(focus: Focus, question: str, balance: pd.DataFrame) -> Iterator[Block]:
    stem, caption = (
        focus.name("balance", question),
        f"The balance of “{question}”, with 95% intervals.",
    )
    if balance["vintage"].nunique() > 1:
        yield vintage_figure(stem, caption, overall(balance), "balance", focus.vintages)
    elif len(own := pick(balance, model=focus.model)):
        measure, names = {"Up less down": ("balance", "")}, group_names(own)
        yield dots_figure(
            stem, caption, own, names, "variant", measure, zero=True, note=focus.scope()
        )


def missing_section(focus: Focus) -> Finding:
    """Non-response. Its result is a warning, where there is reason for one."""
    every, title = focus.run.nonresponse, "Missing answers"
    if every.empty or not every["missing"].any():
        return Finding(title, ["Every question has a valid answer, in every arm and group."])
    # A conversation that fails in any turn lacks its last one.
    last = pick(every, turn=every["turn"].iloc[-1])
    asked, answered = overall(last)[["asked", "answered"]].sum()
    worst = overall(last).nlargest(1, "missing").iloc[0]
    own = pick(last, model=worst["model"], vintage=worst["vintage"])
    arms = overall(own)
    unequal = [f"“{name}”" for name in arms["variant"][is_clear(arms, "excess_p")]]
    where = f"The figure has the worst case: model “{worst['model']}” at {worst['vintage']}."
    where *= len(last.drop_duplicates(["model", "vintage"])) > 1
    warning = (
        f"The share missing in {listed(unequal)} clearly differs from the control’s, which can "
        "bias effects."
        if unequal
        else ""
    )
    columns = {name: name.capitalize() for name in ("asked", "answered", "failed", "pending")}
    blocks: list[Block] = [
        sentences(
            f"Of {asked:,} conversations, {asked - answered:,} did not reach a valid last answer. "
            "Results use the answers that exist, so they are biased if those who are missing "
            "would have answered otherwise.",
            where,
            warning,
            gaps_sentence(own, "share missing"),
        ),
        dots_figure(
            "nonresponse",
            "The weighted share of conversations without a last answer, with 95% intervals.",
            own,
            group_names(own),
            "variant",
            {"Share missing": ("missing", "")},
            zero=True,
            note=where,
        ),
        table(
            "nonresponse", "Missing answers in each turn.", every, columns | {"missing": "Share"}
        ),
    ]
    return Finding(title, blocks, warning)
