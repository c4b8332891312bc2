"""What each arm's information did to the answers."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.gap import POOLED
from analysis.population.groups import EVERYONE
from harness.report.document import Block, Bullets
from harness.report.population.focus import (
    MAX_DOTS,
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
from harness.report.prose import estimate, sentences
from harness.report.view import INTERVAL, rows

_MEASURES = {"Effect": ("effect", ""), "Learning rate": ("learning_rate", "learning_rate_")}
_COLUMNS = {"variant": "Arm", "effect": "Effect", "se": "Std. error", **INTERVAL, "p": "p"}
_RATES = {"learning_rate": "Learning rate", "learning_rate_se": "Its std. error"}
_NOTE = "Errors are clustered by respondent. These p-values are not corrected for their number."
_IN_OPENING = 3


def section(focus: Focus) -> Finding | None:
    """For a study with a control."""
    if not focus.run.compared:
        return None
    effects = focus.run.effects_by_group
    # A question that was asked before and after comes first.
    names = sorted(focus.questions(effects), key=lambda name: not focus.run.compared[name][1])
    latest = {name: pick(effects, question=name, vintage=focus.vintage) for name in names}
    latest = {name: own for name, own in latest.items() if len(overall(own))}
    if effects.empty:
        text = "There is no effect to report yet, since it needs answers in the control and an arm."
        return Finding("Effects", [text], text)
    blocks = [block for name, own in latest.items() for block in _question(focus, name, own)]
    columns = _COLUMNS | (_RATES if effects["learning_rate"].notna().any() else {})
    blocks.append(
        table("effects", "Each arm against the control.", overall(effects), columns, _NOTE)
    )
    if len(groups := effects[effects["by"] != EVERYONE]):
        blocks.append(table("effects_by_group", "The same in each group.", groups, columns, _NOTE))
    results = [_result(focus, name, own) for name, own in latest.items()]
    return Finding("Effects", blocks, next(iter(results), ""))


def _question(focus: Focus, question: str, latest: pd.DataFrame) -> Iterator[Block]:
    control, (_, prior) = focus.study.control, focus.run.compared[question]
    own, scope = _featured(focus, latest)
    yield sentences(
        f"The effect on “{question}” is an arm’s mean change from the earlier answer (the prior) "
        f"to the later one, less that change in the control, “{control}”. The learning rate is "
        "the weight that the arm’s information takes from the prior: 0 if it takes none, and 1 "
        "if the prior no longer matters."
        if prior
        else f"“{question}” was asked once, so its effect is an arm’s mean answer less that of "
        f"the control, “{control}”. There is no learning rate without an earlier answer.",
        "An effect is called clear if it passes a 5% test that allows for the number of arms.",
        scope,
    )
    yield Bullets(_verdicts(overall(own), has_prior=bool(prior))[:MAX_DOTS])
    name, everyone = focus.name("effects", question), overall(latest)
    caption, note = f"Effects on “{question}”, with 95% intervals", focus.scope(model="")
    yield dots_figure(
        name, f"{caption}.", everyone, everyone["variant"], "model", _MEASURES, zero=True, note=note
    )
    every = overall(pick(focus.run.effects_by_group, question=question))
    if every["vintage"].nunique() > 1:
        title = f"{caption}, by vintage."
        yield vintage_figure(f"{name}_by_vintage", title, every, "effect", focus.vintages)
    if (own["by"] != EVERYONE).any():
        yield from filter(None, [gaps_sentence(own, "effect")])
        names, title = group_names(own), f"{caption}, by group."
        yield dots_figure(
            f"{name}_by_group", title, own, names, "variant", _MEASURES, zero=True, note=scope
        )


def _featured(focus: Focus, latest: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows that sentences are about, and a sentence that says which they are."""
    if len(pooled := pick(latest, model=POOLED)):
        return pooled, sentences("Models are weighted equally.", focus.scope(model=""))
    model = latest["model"].iloc[0]
    return pick(latest, model=model), focus.scope(model=model)


def _result(focus: Focus, question: str, latest: pd.DataFrame) -> str:
    own, scope = _featured(focus, latest)
    arms = overall(own)
    verdicts = _verdicts(arms, has_prior=bool(focus.run.compared[question][1]))
    if len(arms) > _IN_OPENING:
        clear = is_clear(arms, "p").sum()
        largest = verdicts[int(arms["effect"].abs().argmax())]
        verdicts = [
            f"Of {len(arms)} arms, {clear} had a clear effect. This is the largest.",
            largest,
        ]
    return sentences(*verdicts, scope)


def _verdicts(arms: pd.DataFrame, *, has_prior: bool) -> list[str]:
    found = []
    for row, clear in zip(rows(arms), is_clear(arms, "p"), strict=True):
        arm, question = (f"“{row[key]}”" for key in ("variant", "question"))
        size = estimate(row, "effect")
        if clear:
            side = "raised" if row["effect"] > 0 else "lowered"
            text = f"Arm {arm} clearly {side} {question}: its effect is {size}."
        elif pd.notna(row["p"]):
            text = (
                f"The effect of arm {arm} on {question} is {size}, which cannot be told from noise."
            )
        else:
            why = "the answers do not vary" if row["se"] == 0 else "there are too few respondents"
            text = f"The effect of arm {arm} on {question} is {size}. It has no test: {why}."
        if pd.notna(row["learning_rate"]):
            text += f" Its learning rate is {estimate(row, 'learning_rate', 'learning_rate_')}."
        elif has_prior:
            text += " It has no learning rate, since the priors do not vary."
        found.append(text)
    return found
