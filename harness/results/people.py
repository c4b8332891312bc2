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
from harness.study.questions import Question

COMBINED = (
    "model vintage question by group n_human n_model humans humans_se estimate se ci_low ci_high "
    "worth choice variant turn model_weight random_p base humans_gap humans_gap_se gap gap_se "
    "gap_ci_low gap_ci_high gap_p gap_worth"
)
ASKED = ["model", "persona", "vintage", "variant", "turn"]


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


def untreated(asked: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The rows of the control or the first variant, since real answers belong to no arm.

    With random arms every row stays. Chance decided each one's arm, so whatever it did to the
    model's answers, it did alike to those with a real answer and to the others.
    """
    present = set(asked["variant"].unique())
    if study.assign == "random" and len(present) > 1:
        return asked.assign(arm=EVERYONE)
    first = next((name for name in (study.control, *study.variants) if name in present), None)
    return asked[asked["variant"] == first].assign(arm=first)


def combined_table(
    asked: pd.DataFrame, answers: pd.DataFrame, question: Question, groups: pd.DataFrame
) -> pd.DataFrame:
    """One question's rows of `combined.csv`, where some have a real answer and some have none.

    `asked` has everyone who was to be asked, with their real answer. So a real answer counts even
    if the model gave none.
    """
    if not (has_real := _has_real(asked)).any() or has_real.all():
        return stacked([])
    said = answers.filter([*ASKED, "value", "text", "served"]).astype(dict.fromkeys(ASKED, str))
    rows = asked.merge(said.assign(is_answered=True), "left", on=ASKED)
    rows = rows.assign(
        variant=rows["arm"],
        is_answered=rows["is_answered"].notna(),
        is_real=_has_real(rows) | rows["human_is_invalid"],
    )
    tables = []
    for _, own in rows.groupby(["model", "vintage"], sort=False):
        if _has_real(own).any() and (own["is_answered"] & ~own["is_real"]).any():
            for choice, measure in _measures(_of_one_served_model(own), question):
                table = combined(measure, groups).assign(choice=choice)
                tables.append(_as_shares(table) if choice else table)
    return stacked(tables)


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """As one, in the columns of `combined.csv`."""
    filled = [table for table in tables if len(table)] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True).reindex(columns=COMBINED.split())


def _has_real(rows: pd.DataFrame) -> pd.Series:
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
