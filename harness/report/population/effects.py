"""What each arm's information did to the answers."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.gap import POOLED
from analysis.inference.welch import CANNOT_TELL
from analysis.population.groups import EVERYONE
from harness.report import statements
from harness.report.cells import number
from harness.report.document import Block, Bullets
from harness.report.finding import Finding, Rank, Reported
from harness.report.population.focus import (
    MAX_DOTS,
    Focus,
    dots_figure,
    gaps_sentence,
    group_names,
    overall,
    pick,
    table,
    vintage_figure,
)
from harness.report.prose import estimate, in_words, listed, sentences, span
from harness.report.view import INTERVAL
from harness.results.effects import is_adjusted

_MEASURES = {"Effect": ("effect", ""), "Learning rate": ("learning_rate", "learning_rate_")}
_COLUMNS = {"variant": "Arm", "effect": "Effect", "se": "Std. error", **INTERVAL, "p": "p"}
_HUBER = {"huber": "Huber", "huber_se": "Huber’s std. error"}
_RATES = {
    "learning_rate": "Learning rate",
    "learning_rate_se": "Its std. error",
    "slope": "Arm’s slope",
    "control_slope": "Control’s slope",
}
_NOTE = "The independent unit is the {}. These p-values are not corrected for their number."
_IN_OPENING = 3
_TOPIC = "Effects."


def section(focus: Focus) -> Reported | None:
    """For a study with a control."""
    if not (focus.run.compared or focus.run.not_compared):
        return None
    effects, not_compared = focus.run.effects_by_group, list(_not_compared(focus))
    if effects.empty:
        text = sentences(*not_compared) or (
            "There is no effect to report yet, since it needs answers in the control and an arm."
        )
        return Reported("Effects", [text], [Finding(_TOPIC, text, Rank.ARMS)])
    # A question that was asked before and after comes first.
    names = sorted(focus.questions(effects), key=lambda name: not focus.run.compared[name][1])
    findings = {name: list(_findings(focus, name, leads=name == names[0])) for name in names}
    blocks = [block for name in names for block in _question(focus, name, findings[name])]
    blocks += not_compared
    note = _NOTE.format(focus.run.unit)
    columns = focus.count_column | _COLUMNS | _HUBER
    columns |= _RATES if effects["slope"].notna().any() else {}
    blocks.append(
        table("effects", "Each arm against the control.", overall(effects), columns, note)
    )
    if len(groups := effects[effects["by"] != EVERYONE]):
        # With the group's columns, Huber's estimates would make it wider than a page.
        columns = {name: heading for name, heading in columns.items() if name not in _HUBER}
        blocks.append(table("effects_by_group", "The same in each group.", groups, columns, note))
    opening = [each for name in names for each in _in_opening(findings[name])]
    lacking = [Finding(_TOPIC, text, Rank.ARMS) for text in not_compared]
    return Reported("Effects", blocks, [*opening, *lacking])


def _question(focus: Focus, question: str, findings: list[Finding]) -> Iterator[Block]:
    every = pick(focus.run.effects_by_group, question=question)
    latest = pick(every, vintage=max(every["vintage"]))
    own, scope = _featured(focus, latest)
    yield sentences(
        _definition(focus, question),
        "An effect is called clear if it passes a 5% test that allows for the number of arms. "
        "Huber’s estimate is the same comparison, with less weight on extreme answers.",
    )
    yield Bullets([each.sentence for each in findings[:MAX_DOTS]])
    name, everyone = focus.name("effects", question), overall(latest)
    caption, note = (
        f"Effects on “{question}”, against “{focus.study.control}”",
        _when(focus, latest),
    )
    yield dots_figure(
        focus,
        question,
        name,
        caption,
        everyone,
        everyone["variant"],
        "model",
        _MEASURES,
        zero=True,
        note=note,
    )
    if every["vintage"].nunique() > 1:
        title = f"{caption}, by vintage"
        yield vintage_figure(focus, question, f"{name}_by_vintage", title, overall(every), "effect")
    if (own["by"] != EVERYONE).any():
        model = own["model"].iloc[0]
        if said := gaps_sentence(pick(every, model=model), "effect"):
            yield sentences(said, f"This is for model “{model}”." if focus.models[1:] else "")
        names, title = group_names(own), f"{caption}, by group"
        yield dots_figure(
            focus,
            question,
            f"{name}_by_group",
            title,
            own,
            names,
            "variant",
            _MEASURES,
            zero=True,
            note=scope,
        )


def _definition(focus: Focus, question: str) -> str:
    control = f"the control, “{focus.study.control}”"
    if not focus.run.compared[question][1]:
        return (
            f"“{question}” was asked once, so its effect is an arm’s mean answer less that of "
            f"{control}. There is no learning rate without an earlier answer."
        )
    effect = (
        f"The effect on “{question}” is an arm’s mean change from the earlier answer (the prior) "
        f"to the later one, less that change in {control}."
    )
    if is_adjusted(focus.run, question):
        effect = (
            f"The effect on “{question}” is an arm’s mean later answer less that of {control}, "
            "among respondents with the same earlier answer (the prior)."
        )
    return (
        f"{effect} The learning rate is the share of the prior’s weight that the arm’s information "
        "takes: 0 if it takes none, and 1 if the prior no longer matters."
    )


def _huber(effect: pd.Series) -> str:
    """Only where it lies more than a standard error away. The tables always have it."""
    errors = [se for se in effect[["se", "huber_se"]] if se > 0]
    if not errors or not abs(effect["huber"] - effect["value"]) > max(min(errors), 0.01):
        return ""
    return f"With less weight on extreme answers, it is {estimate(effect, 'huber', 'huber_')}."


def _featured(focus: Focus, latest: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows that the figure of groups shows, and a sentence that says which they are."""
    if len(pooled := pick(latest, model=POOLED)):
        return pooled, sentences("Models are weighted equally.", _when(focus, latest))
    model = latest["model"].iloc[0]
    whose = f"This is for model “{model}”." if len(focus.models) > 1 else ""
    return pick(latest, model=model), sentences(whose, _when(focus, latest))


def _when(focus: Focus, latest: pd.DataFrame) -> str:
    vintage = in_words(latest["vintage"].iloc[0])
    return f"This is for the vintage {vintage}." if len(focus.vintages) > 1 else ""


def _findings(focus: Focus, question: str, *, leads: bool) -> Iterator[Finding]:
    estimator = focus.run.estimator
    others = estimator.without_odd.arms if estimator.without_odd else None
    each = statements.comparisons(pick(estimator.arms, question=question, persona=POOLED))
    for own in each:
        first = statements.lead(own)
        detail = statements.in_detail(own, others, every_part=leads and own is each[0])
        groups = _by_group(estimator.arms, first)
        rate = _learning_rate(focus, first)
        said = sentences(_verdict(first), detail, _huber(first), groups, _whose(focus, first), rate)
        yield Finding(_TOPIC, said, Rank.ARMS, first)


def _in_opening(findings: list[Finding]) -> list[Finding]:
    if len(findings) <= _IN_OPENING:
        return findings
    clear = [each for each in findings if each.verdict != CANNOT_TELL]
    sizes = [0 if each.estimate is None else abs(each.estimate["value"]) for each in findings]
    count = f"Of {len(findings)} arms, {len(clear)} had a clear effect. This is the largest."
    return [Finding(_TOPIC, count, Rank.ARMS), findings[sizes.index(max(sizes))]]


def _verdict(row: pd.Series) -> str:
    arm, question, size = f"“{row['high']}”", f"“{row['question']}”", statements.size(row)
    if statements.is_clear(row):
        side = "raised" if row["value"] > 0 else "lowered"
        return f"Arm {arm} clearly {side} {question}: its effect is {size}."
    text = f"The effect of arm {arm} on {question} is {size}"
    if pd.isna(row["p_adjusted"]):
        return f"{text}. {statements.why_untested(row)}"
    return f"{text}, which {statements.unclear(row)}."


def _by_group(arms: pd.DataFrame, effect: pd.Series) -> str:
    """Where a group's or a persona's effect is clear, and that on everyone does not show it."""
    own = statements.matching(arms, effect, ["estimate", "question", "model", "vintage", "horizon"])
    clear = own[own["verdict"] != CANNOT_TELL]
    if (clear["verdict"] == effect["verdict"]).all():
        return ""
    clear = clear[(clear["by"] != POOLED) | (clear["persona"] != POOLED)]
    names = group_names(clear).where(clear["by"] != POOLED, clear["persona"])
    parts = (
        f"{number(value)} for “{name}”" for value, name in zip(clear["value"], names, strict=True)
    )
    return f"It has a clear effect of {listed(parts, 4)}."


def _whose(focus: Focus, effect: pd.Series) -> str:
    run, everyone = focus.run, len(focus.run.respondents.subjects)
    fewest = pick(run.effects, question=effect["question"], variant=effect["high"])["n"].min()
    if run.unit != "repetition" or not fewest < everyone:
        return ""
    return (
        f"It rests on as few as {fewest} of the {everyone} personas, since the others lack "
        "repetitions from one served model in this arm or in the control."
    )


def _learning_rate(focus: Focus, effect: pd.Series) -> str:
    if not focus.run.compared[effect["question"]][1]:
        return ""
    if pd.isna(effect["learning_rate"]):
        place = {
            name: effect[name] for name in ("estimate", "question", "persona", "by", "horizon")
        }
        rates = pick(focus.run.estimator.arms, **place)["learning_rate"].dropna()
        if len(rates):
            return (
                f"Not every model and vintage has a learning rate. The {len(rates)} that do have "
                f"{span(rates)}, and results/effects.csv gives their errors."
            )
        if effect[["slope", "control_slope"]].isna().any():
            return "It has no learning rate, since the priors do not vary."
        return (
            "It has no learning rate, since the control’s later answers do not clearly follow its "
            "priors."
        )
    text = f"Its learning rate is {estimate(effect, 'learning_rate', 'learning_rate_')}"
    if pd.isna(effect["learning_rate_se"]):
        return "Its learning rate has no interval, and may be noise alone."
    if focus.run.numbers["odd"].any():
        text += ", with the odd answers, which can sway it"
    return f"{text}."


def _not_compared(focus: Focus) -> Iterator[str]:
    """The questions that have no prior, and the arms in which a model's name moved to another."""
    run, control = focus.run, focus.study.control
    for name, reason in run.not_compared.items():
        yield (
            f"No effect of an arm on “{name}” is given, since {reason}. Its first and last "
            "answers are then no prior and posterior. Say what to compare under [contrasts]."
        )
    if not run.compared:
        return
    posteriors = [pick(run.numbers, question=q, turn=t) for (q, t), _ in run.compared.values()]
    answered = pd.concat(posteriors)[["model", "variant", "served"]].drop_duplicates()
    compared = set(zip(run.effects["model"], run.effects["variant"], strict=True))
    for model, own in answered.groupby("model", observed=True):
        arms = set(own["variant"])
        lacking = [f"“{arm}”" for arm in sorted(arms - {control}) if (model, arm) not in compared]
        if lacking and control in arms and pick(run.numbers, model=model)["served"].nunique() > 1:
            yield (
                f"For {model}, the effect of {listed(lacking)} cannot be estimated: another served "
                "model answered there than in the control, so a difference could be one between "
                "models."
            )
