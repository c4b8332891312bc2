"""What the respondents answered, and who did not answer."""

from collections.abc import Iterator

import pandas as pd

from analysis.population.groups import EVERYONE
from harness.report import statements
from harness.report.cells import number
from harness.report.document import Block
from harness.report.finding import THE_LIMIT, Finding, Rank, Reported
from harness.report.looks import REAL_ANSWERS
from harness.report.population.focus import (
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
from harness.report.prose import counted, estimate, listed, sentences, span
from harness.report.view import INTERVAL, rows
from harness.results.words import Words

_CENTRES = {"Mean": ("mean", ""), "Median": ("median", "median_")}
_GROUPS = "Groups."
_MOST_GROUPS = 2
_SPREAD = {"IQR": ("iqr", "iqr_")}


def numbers_section(focus: Focus) -> Reported | None:
    """Means, medians and dispersion."""
    summary = focus.run.summary()
    if summary.empty:
        return None
    blocks: list[Block] = [
        "Every figure uses the respondents’ weights. The interquartile range (IQR) is the width of "
        "the middle half of the answers. An answer that covers several periods counts as its mean."
    ]
    findings: list[Finding] = []
    # The scores of choices have their place in the table.
    for name in (q for q in focus.questions(summary) if not focus.study.questions[q].choices):
        own, stem = focus.baseline(summary, name), focus.name("answers", name)
        said = [*_centre(focus, name, overall(own)), *_groups(focus, name)]
        findings += said
        blocks += [each.sentence for each in said]
        if len(own):
            caption = f"Answers to “{name}”"
            measures, note = _CENTRES | _SPREAD, focus.baseline_scope(name, "")
            names = group_names(own)
            blocks.append(
                dots_figure(focus, name, stem, caption, own, names, "model", measures, note=note)
            )
        blocks += _arms_and_vintages(focus, name, overall(pick(summary, question=name)))
    columns = {"mean": "Mean", **INTERVAL, "median": "Median", "sd": "Std. dev.", "iqr": "IQR"}
    blocks.append(
        table("summary", "The answers in each group.", summary, focus.count_column | columns)
    )
    return Reported("The answers", blocks, findings)


def _centre(focus: Focus, question: str, summary: pd.DataFrame) -> Iterator[Finding]:
    estimator, turn = focus.run.estimator, focus.run.turns_of[question][0]
    own = pick(estimator.levels, question=question, variant=focus.variant, turn=turn)
    if own.empty:
        return
    size, units = (
        statements.size(statements.lead(own)),
        Words(focus.run.question(question)).in_units,
    )
    text = f"The mean answer to “{question}” is {size}{units}."
    detail = statements.in_detail(
        own,
        estimator.without_odd.levels if estimator.without_odd else None,
        every_part=question == focus.run.numeric_questions[0],
    )
    quartiles = [
        f"The median is {number(row['median'])}, and the middle half of the answers run from "
        f"{number(row['q25'])} to {number(row['q75'])}."
        for row in rows(summary)
        if focus.is_single
    ]
    moved = ""
    if (focus.run.numbers.groupby("model", observed=True)["served"].nunique() > 1).any():
        moved = "These means mix served models, and may differ for that reason alone."
    said = sentences(text, detail, *quartiles, focus.where(question, turn), moved)
    yield Finding("The answers.", said, Rank.ANSWERS)


def _groups(focus: Focus, question: str) -> Iterator[Finding]:
    """Over all arms, in each turn. The clearest differences come first."""
    estimator = focus.run.estimator
    each = statements.comparisons(pick(estimator.groups, question=question, variant=EVERYONE))
    tested = [rows for rows in each if rows["p_adjusted"].notna().any()]
    clear = [rows for rows in tested if statements.is_clear_anywhere(rows)]
    clear.sort(key=lambda rows: rows["p_value"].min())
    if tested and not clear:
        text = (
            f"No difference between groups in their mean answers to “{question}” is clear "
            f"{statements.CORRECTED}, which does not show that there is none."
        )
        nearest = min(tested, key=lambda rows: rows["p_value"].min())
        yield Finding(_GROUPS, text, estimate=statements.lead(nearest))
    for rows_of_group in clear[:_MOST_GROUPS]:
        first = statements.lead(rows_of_group)
        side = (
            f"clearly {first['verdict']}"
            if statements.is_clear(first)
            else "not clearly higher or lower on average"
        )
        text = (
            f"By {first['estimate']}, “{question}” is {side} for “{first['high']}” than for "
            f"“{first['low']}”{statements.in_turn(first)}: the difference is "
            f"{statements.size(first)}."
        )
        others = estimator.without_odd.groups if estimator.without_odd else None
        is_clear_whole = statements.is_clear(first)
        if statements.side_of_zero(first) and not is_clear_whole:
            text += f" That {statements.unclear(first)}."
        detail = statements.in_detail(rows_of_group, others, every_part=not is_clear_whole)
        yield Finding(_GROUPS, sentences(text, detail), estimate=first)
    if len(clear) > _MOST_GROUPS:
        count = (
            f"In all, {len(clear)} of {len(tested)} comparisons between groups show a difference."
        )
        yield Finding(_GROUPS, count)


def _arms_and_vintages(focus: Focus, question: str, everyone: pd.DataFrame) -> Iterator[Block]:
    stem, last = focus.name("answers", question), focus.run.turns_of[question][-1]
    own = pick(everyone, model=focus.model, vintage=focus.vintage)
    if len(own) > 1:
        caption = f"Answers to “{question}” in each arm and turn"
        yield dots_figure(
            focus,
            question,
            f"{stem}_by_arm",
            caption,
            own,
            own["variant"],
            "turn",
            _CENTRES,
            note=focus.scope(),
        )
    if (own := pick(everyone, turn=last))["vintage"].nunique() > 1:
        caption = f"The mean of the last answer to “{question}”"
        yield vintage_figure(focus, question, f"{stem}_by_vintage", caption, own, "mean")


def choices_section(focus: Focus) -> Reported | None:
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
        top = _largest_share(focus, name, pick(shares, **last, variant=focus.variant))
        balanced = _balance_sentence(focus, name, pick(balance, **last))
        results.append(sentences(top, focus.where(name, turn), balanced))
        if base["human_share"].notna().any():
            label = REAL_ANSWERS.label
            real = base.assign(model=label, variant=label, share=base["human_share"])
            own = pd.concat([own, real.assign(ci_low=float("nan"), ci_high=float("nan"))])
        caption, note = f"Answers to “{name}”", focus.scope(turn=turn)
        stem, measure = focus.name("shares", name), {"Share": ("share", "")}
        figure = dots_figure(
            focus, name, stem, caption, own, own["choice"], "variant", measure, zero=True, note=note
        )
        blocks += [
            results[-1],
            figure,
            *_balance_figures(focus, name, pick(balance, question=name, turn=turn)),
        ]
    columns = {"choice": "Choice", "share": "Share", **INTERVAL}
    real_share = {"human_share": "Real share"} if shares["human_share"].notna().any() else {}
    blocks.append(
        table(
            "shares", "The share of each choice.", shares, focus.count_column | columns | real_share
        )
    )
    if len(balance):
        columns = {"up": "Up", "down": "Down", "balance": "Balance", **INTERVAL}
        blocks.append(
            table("balance", "The balance in each period.", balance, focus.count_column | columns)
        )
    return Reported("Choices", blocks, [Finding("Choices.", r, Rank.CHOICES) for r in results])


def _largest_share(focus: Focus, question: str, shares: pd.DataFrame) -> str:
    choice = shares.groupby("choice", sort=False)["share"].mean().idxmax()
    text = f"The largest share of the answers to “{question}” goes to “{choice}”:"
    if len(own := pick(shares, choice=choice)) == 1:
        return f"{text} {estimate(own.iloc[0], 'share')}."
    place = {"question": question, "variant": focus.variant, "turn": own["turn"].iloc[0]}
    answers = pick(focus.run.answer_table, **place)
    return f"{text} {focus.pooled_mean(answers.assign(value=answers['text'] == choice), (0, 1))}"


def _balance_sentence(focus: Focus, question: str, balance: pd.DataFrame) -> str:
    if not (ends := focus.study.questions[question].up_and_down):
        return ""
    own = pick(balance, variant=focus.variant)
    over = [
        counted(own[key].nunique(), key) for key in ("model", "vintage") if own[key].nunique() > 1
    ]
    size = f"runs from {span(own['balance'])} over the {listed(over or ['periods'])}"
    if own["balance"].nunique() == 1:
        size = f"is {estimate(own.iloc[-1], 'balance')}"
    return f"The balance, the share of “{ends[0]}” less that of “{ends[1]}”, {size}."


def _balance_figures(focus: Focus, question: str, balance: pd.DataFrame) -> Iterator[Block]:
    stem, caption = (
        focus.name("balance", question),
        f"The balance of “{question}”",
    )
    if balance["vintage"].nunique() > 1:
        yield vintage_figure(focus, question, stem, caption, overall(balance), "balance")
    elif len(own := pick(balance, model=focus.model)):
        measure, names = {"Up less down": ("balance", "")}, group_names(own)
        yield dots_figure(
            focus,
            question,
            stem,
            caption,
            own,
            names,
            "variant",
            measure,
            zero=True,
            note=focus.scope(),
        )


def unequal_arms(arms: pd.DataFrame) -> list[str]:
    """Those whose share of missing answers clearly differs from the control's."""
    return list(arms["variant"][is_clear(arms, "excess_p")])


def missing_section(focus: Focus) -> Reported:
    """Non-response. Its result is a warning, where there is reason for one."""
    every, title = focus.run.nonresponse, "Missing answers"
    if every.empty or not every["missing"].any():
        return Reported(title, ["Every question has a valid answer, in every arm and group."])
    # A conversation that fails in any turn lacks its last one.
    last = pick(every, turn=every["turn"].iloc[-1])
    asked, answered = overall(last)[["asked", "answered"]].sum()
    worst = overall(last).nlargest(1, "missing").iloc[0]
    own = pick(last, model=worst["model"], vintage=worst["vintage"])
    unequal = [f"“{name}”" for name in unequal_arms(overall(own))]
    where = ""
    if len(last.drop_duplicates(["model", "vintage"])) > 1:
        where = f"The figure has the worst case: model “{worst['model']}” at {worst['vintage']}."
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
            focus,
            "",
            "nonresponse",
            "The weighted share of conversations without a last answer",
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
    return Reported(title, blocks, [Finding(THE_LIMIT, warning, Rank.LIMIT)])
