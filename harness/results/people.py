"""Answers beside real ones, in the rows that the comparison and the combined estimate take."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.population import likeness
from analysis.population.combined import combined
from analysis.population.comparisons import PREDICTED
from analysis.population.groups import CELL, EVERYONE
from harness.results.respondents import Respondents
from harness.study.design import Study
from harness.study.priors import texts_up_to, told_apart
from harness.study.questions import Question

COMBINED = (
    "model vintage question by group n_human n_model humans humans_se estimate se ci_low ci_high "
    "worth choice variant turn model_weight random_p base humans_gap humans_gap_se gap gap_se "
    "gap_ci_low gap_ci_high gap_p gap_worth random_groups_p uneven_by why_alone"
)
ASKED = ["model", "persona", "vintage", "variant", "turn"]
_NOT_RANDOM = 0.01
"""The level of each of the two tests that those with a real answer are a random part."""


def with_predictions(
    rows: pd.DataFrame, question: Question, respondents: Respondents, seed: int
) -> pd.DataFrame:
    """One question's answers, with a cross-fitted regression's prediction of each real one.

    Each vintage has its own regression, on the columns that the population's text uses.
    """
    traits = respondents.described.drop(columns=respondents.real_column(question), errors="ignore")
    is_scored = question.is_numeric
    names = [PREDICTED.format(k) for k in range(1 if is_scored else len(question.choices))]
    known = rows[rows["weight"] > 0].dropna(subset="human" if is_scored else "human_text")
    known = known.drop_duplicates(["vintage", "member"]).astype({"persona": str})
    parts = []
    # By name, so that the folds do not depend on the order in which people joined the run.
    for _, own in known.sort_values("persona").groupby("vintage", observed=True):
        real = own[["human"]].to_numpy(float)
        if not is_scored:
            real = likeness.indicators(own["human_text"].to_numpy(), list(question.choices))
        x = likeness.predictors(traits.take(own["member"].to_numpy()))
        people = pd.factorize(own["unit"])[0]
        found = likeness.cross_fitted(x, real, own["weight"].to_numpy(), people, seed)
        parts.append(own[["vintage", "member"]].join(pd.DataFrame(found, own.index, names)))
    if not parts:
        return rows.assign(**dict.fromkeys(names, np.nan))
    return rows.merge(pd.concat(parts), "left", on=["vintage", "member"])


def pools_arms(study: Study, turn: str) -> bool:
    """Whether the arms are random, and have all been told the same up to this turn."""
    first, *others = (arm.model_copy(update={"values": {}}) for arm in study.arms.values())
    if study.assign != "random" or not others or any(arm != first for arm in others):
        return False
    # A memory holds treated answers, and the user's own templates may show any of the values.
    if study.memory or any(
        each.templates.model_dump(exclude_defaults=True) for each in (study, first)
    ):
        return False
    described = [study.population.text] if study.population else []
    return not told_apart(study, [*described, *texts_up_to(study, turn)])


def with_arms_pooled(rows: pd.DataFrame, turn: str) -> pd.DataFrame:
    """With one arm, "all", in this turn."""
    arms = rows["variant"].cat
    variant = arms.set_categories(list(dict.fromkeys([EVERYONE, *arms.categories])))
    return rows.assign(variant=variant.mask(rows["turn"] == turn, EVERYONE))


def follows_meeting(study: Study, turn: str) -> bool:
    """Whether respondents have heard each other by the time that they answer this turn."""
    names = [each.name for each in study.turns]
    return any(names.index(heard) <= names.index(turn) for heard in study.quoted)


def like_real(table: pd.DataFrame, study: Study, turns_of: dict[str, list[str]]) -> pd.DataFrame:
    """The rows of `humans` that are most like the real answers, which no treatment has moved.

    They are those of the first turn that asks: in all arms together, the control or the first arm.
    """
    first_turns = {question: turns[0] for question, turns in turns_of.items() if turns}
    own = table[table["turn"] == table["question"].map(first_turns)]
    arms = list(dict.fromkeys([study.control, *study.arms, EVERYONE]))
    places = own["variant"].map(arms.index)
    return own[places == places.groupby(own["question"]).transform("min")]


def asked_as(table: pd.DataFrame) -> pd.Series:
    """The study's name for the question of each row of `combined`, which may be a choice's."""
    pairs = zip(table["question"], table["choice"], strict=True)
    names = [name.removesuffix(f".{choice}") if choice else name for name, choice in pairs]
    return pd.Series(names, table.index, str)


def why_not_random(rows: pd.DataFrame) -> str:
    """What shows that the real answers are no random part. It is empty if nothing does.

    `rows` are those of `combined` for one question and vintage, with any models and choices.
    """
    everyone = rows[rows["by"] == EVERYONE]
    if len(uneven := everyone[everyone["random_groups_p"] < _NOT_RANDOM]):
        return f"their share clearly differs between the groups of “{uneven['uneven_by'].iloc[0]}”"
    if everyone["random_p"].min() * everyone["random_p"].count() < _NOT_RANDOM:
        return "the model’s answers for them clearly differ from its answers for the others"
    return ""


def is_trusted(table: pd.DataFrame) -> pd.Series:
    """Which rows of `combined` have nothing against their assumption."""
    trusted = pd.Series(True, table.index)
    for _, own in table.groupby([asked_as(table), "vintage"]):
        trusted[own.index] = not why_not_random(own)
    return trusted


def untreated(asked: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The rows of the control or the first variant, since real answers belong to no arm.

    With random arms every row stays. Chance decided each one's arm, so whatever it did to the
    model's answers, it did alike to those with a real answer and to the others.
    """
    present = set(asked["variant"].unique())
    if study.assign == "random" and len(present) > 1:
        return asked.assign(arm=EVERYONE)
    first = next((name for name in (study.control, *study.arms) if name in present), None)
    return asked[asked["variant"] == first].assign(arm=first)


def combined_table(
    asked: pd.DataFrame, answers: pd.DataFrame, question: Question, groups: pd.DataFrame
) -> pd.DataFrame:
    """One question's rows of `combined.csv`, where some have a real answer and some have none.

    `asked` has everyone who was to be asked, with their real answer. So a real answer counts even
    if the model gave none.
    """
    if not (is_real := has_real(asked)).any() or is_real.all():
        return stacked([])
    keys = dict.fromkeys(["model", "persona", "vintage", "condition", "turn"], str)
    said = answers.filter([*keys, "value", "text", "served"]).astype(keys)
    rows = asked.astype(keys).merge(said.assign(is_answered=True), "left", on=list(keys))
    rows = rows.assign(
        variant=rows["arm"],
        is_answered=rows["is_answered"].notna(),
        is_real=has_real(rows) | rows["human_is_invalid"],
    )
    tables = []
    for _, own in rows.groupby(["model", "vintage"], sort=False):
        if has_real(own).any() and (own["is_answered"] & ~own["is_real"]).any():
            for choice, measure in _measures(_of_one_served_model(own), question):
                table = combined(measure, groups).assign(choice=choice)
                tables.append(_as_shares(table) if choice else table)
    return stacked(tables)


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """As one, in the columns of `combined.csv`."""
    filled = [table for table in tables if len(table)] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True).reindex(columns=COMBINED.split())


def has_real(rows: pd.DataFrame) -> pd.Series:
    return rows["human"].notna() | rows["human_text"].notna()


def _of_one_served_model(rows: pd.DataFrame) -> pd.DataFrame:
    """If the provider changed its model midway, the one that best covers both kinds of people."""
    served = rows["served"].astype(object).fillna("")
    counts = pd.crosstab(served[rows["is_answered"]], rows["is_real"][rows["is_answered"]])
    return rows.assign(is_answered=rows["is_answered"] & (served == counts.min(axis=1).idxmax()))


def _measures(rows: pd.DataFrame, question: Question) -> Iterator[tuple[str, pd.DataFrame]]:
    """The answer as a number, and then whether it is each choice, as a question `name.choice`."""
    kept = rows[[*CELL, "persona", "member", "unit", "weight", "is_real", "human"]]
    if question.is_numeric:
        yield "", kept.assign(value=rows["value"].where(rows["is_answered"]))
    for choice in question.choices:
        yield (
            choice,
            kept.assign(
                question=rows["question"] + f".{choice}",
                value=(rows["text"] == choice).where(rows["is_answered"]).astype(float),
                human=(rows["human_text"] == choice)
                .astype(float)
                .where(rows["human_text"].notna()),
            ),
        )


def _as_shares(table: pd.DataFrame) -> pd.DataFrame:
    ends = table.filter(["estimate", "ci_low", "ci_high"])
    return table.assign(**{name: ends[name].clip(0, 1) for name in ends.columns})
