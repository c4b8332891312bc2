"""The first screen of a study that asks "up or down?" at several dates: how the balance moved."""

import numpy as np
import pandas as pd

from harness.report.cells import number
from harness.report.document import Table
from harness.report.finding import Lead, Rank
from harness.report.population.focus import Focus, overall, pick
from harness.report.prose import counted, in_words, sentences

_MOST_SPANS = 4
_FEW_ANSWERS = 5


def lead(focus: Focus) -> Lead | None:
    """Dates are taken together in a few spans, since one may rest on a single answer."""
    if (balance := focus.run.balance).empty:
        return None
    name = focus.questions(balance)[0]
    turn = focus.run.turns_of[name][-1]
    own = pick(overall(balance), question=name, turn=turn, variant=focus.variant)
    own = own[own["model"].isin(focus.run.manifest.pool)]
    by_date = own.groupby("vintage", observed=True)
    # Or a model that drops out would look like a change of mind.
    is_complete = by_date["model"].nunique() == own["model"].nunique()
    dated = by_date[["up", "down", "balance"]].mean()[is_complete]
    answers = pick(focus.run.answer_table, question=name, turn=turn, variant=focus.variant)
    answers = answers[answers["model"].isin(own["model"])]
    dated["n"] = answers.groupby("vintage", observed=True)["answer"].nunique()
    ends = focus.study.questions[name].up_and_down
    if ends is None or len(dated) < 2:
        return None
    parts = np.array_split(np.arange(len(dated)), min(len(dated), _MOST_SPANS))
    spans = pd.DataFrame([_span(dated.iloc[part]) for part in parts])
    up, down = ends
    first, last = spans.iloc[0], spans.iloc[-1]
    answer = sentences(
        f"The balance of “{name}” is the share who say “{up}” less the share who say “{down}”, "
        f"so it lies between −1 and 1. It was {number(first['balance'])} at first "
        f"({first['dates']}), {number(last['balance'])} at last ({last['dates']}) and "
        f"{number(dated['balance'].mean())} on average. The change has no test.",
        focus.where(name, turn),
    )
    headings = {"dates": "Dates", "answers": "Answers", "up": f"“{up}”", "down": f"“{down}”"}
    caption = "The shares and their balance, with equal weight for each date and model."
    if len(focus.study.questions[name].choices) > len(ends):
        caption += " The rest made another choice."
    limit = note = ""
    if missing := int((~is_complete).sum()):
        note = f"It leaves out {counted(missing, 'date')} at which a model has no answer."
    if (most := round(dated["n"].max())) < _FEW_ANSWERS:
        limit = f"A single date says little, since it has at most {counted(most, 'answer')}."
    return Lead(
        Rank.CHOICES,
        "Which way does a language model expect things to go, and how does that change over time?",
        answer,
        Table("main_result", caption, spans, headings | {"balance": "Balance"}, note=note),
        held_in=["balance"],
        limit=limit,
    )


def _span(dated: pd.DataFrame) -> dict[str, object]:
    ends = dict.fromkeys(in_words(str(dated.index[end])) for end in (0, -1))
    shares = {name: dated[name].mean() for name in ("up", "down", "balance")}
    return {"dates": " to ".join(ends), "answers": round(dated["n"].sum()), **shares}
