"""A study's factors, their effects and their shares of the variance, in words."""

from collections.abc import Sequence

import pandas as pd

from analysis.inference.differences import POOLED
from analysis.inference.variance import OTHER, RESPONDENT
from analysis.inference.welch import ROUNDING
from harness.report import statements
from harness.report.cells import number
from harness.report.finding import Finding
from harness.report.prose import counted, estimate, listed, sentences
from harness.report.style import shorten
from harness.results.by_level import COMPARISON
from harness.results.diagnostics import GAP
from harness.results.estimates import HIGHER, LOWER
from harness.results.population import PopulationResults
from harness.study.design import Study

NO_EFFECTS = (
    "No factor has an effect to report: that takes numbers or choices at two of its levels."
)
_MAX_TEXT = 160
_MOST_SOURCES = 9
_MOVED = 0.05
"""A change in a share that is worth a sentence."""


def described(study: Study) -> list[tuple[str, str]]:
    found = []
    for name, factor in study.factor.items():
        who = "was asked at every level"
        if factor.assign == "random":
            who = "got one level, drawn at random"
        levels = [f"{k} (“{shorten(str(v), _MAX_TEXT)}”)" for k, v in factor.levels.items()]
        found.append((f"{name}:", f"Its levels are {listed(levels, 12)}. Each respondent {who}."))
    return found


def asked(study: Study, measure: str) -> tuple[str, str]:
    """The question behind a row of estimates, and what the row measures in words."""
    for name, question in study.questions.items():
        for choice in question.choices if measure not in study.questions else ():
            if measure == f"{name}.{choice}":
                return name, f"the share of “{choice}” in “{name}”"
    return measure, f"“{measure}”"


def effect(study: Study, row: pd.Series) -> str:
    level = f"{row['estimate']} “{row['high']}”"
    what, size = asked(study, row["question"])[1] + statements.in_turn(row), statements.size(row)
    if statements.is_clear(row):
        side = "raised" if row["value"] > 0 else "lowered"
        return f"Against “{row['low']}”, {level} clearly {side} {what}: its effect is {size}."
    text = f"Against “{row['low']}”, the effect of {level} on {what} is {size}"
    if pd.isna(row["p_adjusted"]):
        return f"{text}. {statements.why_untested(row)}"
    return f"{text}, which {statements.unclear(row)}."


def count(effects: Sequence[Finding]) -> str:
    clear = sum(each.verdict in (HIGHER, LOWER) for each in effects)
    return (
        f"Of {len(effects):,} effects of levels, {clear or 'none'} "
        f"{'are' if clear > 1 else 'is'} clear {statements.CORRECTED}. These have the smallest "
        "p-values."
    )


def clearest_first(finding: Finding) -> float:
    p = None if finding.estimate is None else finding.estimate["p_value"]
    return 2.0 if p is None or pd.isna(p) else float(p)


def lacking(study: Study, effects: pd.DataFrame) -> str:
    """The levels that have no effect to report, while others have."""
    found = set(zip(effects["estimate"], effects["high"], strict=True))
    names = [
        f"{name} “{level}”"
        for name, factor in study.factor.items()
        for level in list(factor.levels)[1:]
        if found and (name, level) not in found
    ]
    if not names:
        return ""
    return (
        f"The effect of {listed(names)} cannot be estimated: that takes answers from one served "
        "model, at that level and at the factor’s first."
    )


def confounded(run: PopulationResults) -> str:
    """Where a level was drawn for each of a few personas, a persona stands for its level too."""
    drawn = [f"“{name}”" for name, each in run.study.factor.items() if each.assign == "random"]
    if not drawn or len(run.respondents.named) < 2 or run.respondents.sampled:
        return ""
    return (
        f"Each persona got one level of {listed(drawn)}, so a difference between two personas may "
        "be one between their levels."
    )


def shares(
    run: PopulationResults, question: str, table: pd.DataFrame, without_odd: pd.DataFrame
) -> str:
    """One question's rows of `variance.csv`."""
    found, others = (each.set_index("source")["share"] for each in (table, without_odd))
    if found.isna().all():
        return f"The answers to “{question}” do not vary." if len(found) else ""
    turns = run.turns_of[question]
    turn = f" in turn “{turns[-1]}”" if turns[1:] else ""
    text = f"Of the variance of “{question}”{turn}, {_parts(run, found)}."
    if pd.isna(found[RESPONDENT]):
        text += (
            " With so few answers from each respondent, their part cannot be told from the rest."
        )
    if (found - others).abs().max() > _MOVED:
        text += f" Without the odd answers, {_parts(run, others)}."
    return text


def _parts(run: PopulationResults, found: pd.Series) -> str:
    """The largest first. A source that has one value in this run is left out."""
    who = "respondent" if run.respondents.sampled else "persona"
    sizes = {RESPONDENT: run.personas, "model": run.manifest.pool, "vintage": run.manifest.vintages}
    names = {name: f"“{name}”" for name in run.study.factor}
    names |= {
        key: f"the {key}".replace(RESPONDENT, who) for key, own in sizes.items() if len(own) > 1
    }
    named = found[list(names)].dropna().sort_values(ascending=False, kind="stable")
    parts = [
        f"{share:.0%} {'to' if position else 'is due to'} {names[str(source)]}"
        for position, (source, share) in enumerate(named.items())
    ]
    rest = "arms, interactions and noise" if len(run.study.arms) > 1 else "interactions and noise"
    if not parts:
        return "no part can be put down to any one source"
    return f"{listed(parts, _MOST_SOURCES)}. The other {found[OTHER]:.0%} is {rest}"


def other_prompts(study: Study, by_level: pd.DataFrame) -> str:
    """Whether an estimate depends on a factor, from one question's rows of `by_level.csv`."""
    tested = by_level.dropna(subset="p_adjusted")
    if tested.empty:
        return ""
    question = f"“{tested['question'].iloc[0]}”"
    clear = tested[tested["verdict"].isin([HIGHER, LOWER])]
    if clear.empty:
        return (
            f"No main estimate for {question} clearly changes with the level of a factor, in "
            f"{counted(len(tested), 'test')}, which does not show that none does."
        )
    changes = [
        (statements.matching(by_level, row, [*COMPARISON, "factor"]).iloc[0], row)
        for _, row in clear.sort_values("p_value", kind="stable").iterrows()
    ]
    first, row = next((pair for pair in changes if _another_result(*pair)), changes[0])
    verdict = "That changes its size, and not its direction."
    if how := _another_result(first, row):
        verdict = f"Another prompt would have given another result, since {how}."
    return sentences(
        f"An estimate for {question} clearly changes with the level of a factor, in "
        f"{len(clear):,} of {counted(len(tested), 'test')}.",
        f"{'For example' if changes[1:] else 'That is'}, {_name(study, row)} is "
        f"{number(first['value'])} with {row['factor']} “{first['level']}” and "
        f"{number(row['value'])} with “{row['level']}”, a change of "
        f"{estimate(row, 'change', 'change_')}.",
        verdict,
    )


def _another_result(first: pd.Series, other: pd.Series) -> str:
    """How an estimate's sign or verdict differs between two levels, if it does."""
    if round(first["value"], 2) * round(other["value"], 2) < 0:
        return "the sign differs"
    has_intervals = pd.notna(first["ci_low"]) and pd.notna(other["ci_low"])
    if has_intervals and statements.side_of_zero(first) != statements.side_of_zero(other):
        return "its 95% interval excludes zero at only one of the two levels"
    return ""


def _name(study: Study, row: pd.Series) -> str:
    name, pair = row["estimate"], f"“{row['high']}” less “{row['low']}”"
    if name in study.contrasts:
        text = f"the contrast “{name}”"
    elif name == GAP:
        text = f"the gap, {pair},"
    elif name in study.arms:
        text = f"arm {pair}"
    else:
        text = f"{name} {pair}"
    where = "" if row["variant"] == POOLED else f" in “{row['variant']}”"
    return text + where + statements.in_turn(row)


def comes_before(run: PopulationResults, effect: pd.Series) -> bool:
    """Whether it is for a turn that no level has changed yet, so that all share its answers."""
    if not (effect["se"] == 0 and abs(effect["value"]) < ROUNDING):
        return False
    variants = run.study.variants
    sent = {
        (cell.key, variants[cell.variant].levels[effect["estimate"]])
        for cell in run.manifest.cells
        if cell.turn == effect["turn"] and cell.variant in variants
    }
    return len(sent) > len({key for key, _ in sent})
