"""An experiment's effects. `estimates.csv` and both files of effects are views of one table."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED
from analysis.population.effects import DETAILS, GAPS, Experiment, comparable, paired
from analysis.population.groups import splits
from harness.results.population import PopulationResults
from harness.study.priors import is_reordered, texts_up_to, told_apart

_WITHIN = ["question", "horizon", "model", "vintage"]
_PLACE = ["model", "vintage", "question", "variant"]
_EFFECT = ["effect", "se", "ci_low", "ci_high"]
_BY_GROUP = [*_PLACE, "by", "group", "base", *_EFFECT, "p", *DETAILS[4:9], "n", *GAPS]
_FURTHER = ["slope", "control_slope", "huber", "huber_se", "huber_ci_low", "huber_ci_high"]
OVERALL = [*_PLACE, *_EFFECT, "learning_rate", "learning_rate_se", "n", *_FURTHER]


def arm_effects(run: PopulationResults, rows: pd.DataFrame, *, in_full: bool) -> pd.DataFrame:
    """Each arm against the control: for everyone, and for each group and each named persona."""
    if not (control := run.study.control) or rows.empty:
        return pd.DataFrame()
    tables = []
    for name, own in rows.groupby("question", observed=True):
        question = str(name)
        if question not in run.study.questions:
            if run.study.shuffle or is_reordered(run.study):  # The last turns are not alike.
                continue
            pairs, adjusted = in_last_turn(own, {}).assign(prior=0.0), False
        elif question in run.compared and not _is_asked_too_early(run, question):
            pairs, adjusted = paired(rows, *run.compared[question]), is_adjusted(run, question)
        else:
            continue
        tables.append((adjusted, pairs))
    found = [
        table
        for adjusted in dict.fromkeys(kind for kind, _ in tables)
        for table in _everywhere(
            run,
            pd.concat([pairs for kind, pairs in tables if kind == adjusted], ignore_index=True),
            Experiment(control, adjusted, run.manifest.pool, in_full),
        )
        if len(table)
    ]
    if not found:
        return pd.DataFrame()
    table = pd.concat(found, ignore_index=True)
    arms = pd.Index(list(run.study.arms)).get_indexer(pd.Index(table["variant"]))
    return table.take(np.argsort(arms, kind="stable")).reset_index(drop=True)


def is_adjusted(run: PopulationResults, question: str) -> bool:
    """Whether arms are random, and were all asked the prior alike.

    A prior that an arm has already moved would take a part of that arm's effect away.
    """
    prior = run.compared[question][1]
    return run.study.assign == "random" and prior is not None and _is_before_arms(run, prior[1])


def _is_asked_too_early(run: PopulationResults, question: str) -> bool:
    """Before the arms part, a difference between them is chance, and no effect."""
    turn = run.compared[question][0][1]
    return turn in (each.name for each in run.study.turns[:-1]) and _is_before_arms(run, turn)


def _is_before_arms(run: PopulationResults, turn: str) -> bool:
    """Whether all arms have had the same conversation up to a turn."""
    study = run.study
    first, *others = study.arms.values()
    if any(each.model_copy(update={"values": first.values}) != first for each in others):
        return False
    templates = [path.read_text("utf-8") for path in run.path.glob("templates/used/*.j2")]
    return not told_apart(study, [*templates, *texts_up_to(study, turn)])


def in_last_turn(rows: pd.DataFrame, turns_of: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The rows of the last turn that asks their question, or that has their other measure."""
    if rows["turn"].nunique() < 2:
        return rows
    questions, turns = rows["question"].astype(str), rows["turn"]
    lasts = turns.cat.as_ordered().groupby(questions).max().astype(str).to_dict()
    lasts |= {name: own[-1] for name, own in turns_of.items() if own}
    return rows[turns.astype(str) == questions.map(lasts)]


def by_group(run: PopulationResults, effects: pd.DataFrame) -> pd.DataFrame:
    """`arm_effects` of whole answers at each vintage, as `effects_by_group.csv` has them."""
    if effects.empty:
        return pd.DataFrame(columns=[*_BY_GROUP, *_FURTHER])
    table = effects[(effects["horizon"] == POOLED) & (effects["vintage"] != POOLED)]
    table = table.assign(effect=table["estimate"], n=table["respondents"].astype(int))
    groups, questions = run.respondents.groups, list(run.study.questions)
    places = [(POOLED, POOLED), *((by, g) for by in groups for g in groups[by].cat.categories)]
    places += [("persona", name) for name in run.respondents.named]
    place = pd.Index(list(dict.fromkeys(places))).get_indexer(
        pd.MultiIndex.from_frame(table[["by", "group"]])
    )
    question = pd.Index(questions).get_indexer(pd.Index(table["question"]))
    order = np.lexsort((place, question, table["vintage"]))
    return table.take(order)[[*_BY_GROUP, *_FURTHER]].reset_index(drop=True)


def _everywhere(
    run: PopulationResults, pairs: pd.DataFrame, experiment: Experiment
) -> Iterator[pd.DataFrame]:
    respondents, control, in_full = run.respondents, experiment.control, experiment.in_full
    arms = [name for name in run.study.arms if name != control]
    groups = respondents.groups.drop(columns="persona", errors="ignore")
    for inside in comparable(respondents.without_outsiders(pairs), arms, control):
        yield experiment.effects(inside, _WITHIN).assign(by=POOLED, group=POOLED, base="")
        for by, base, split in splits(inside[inside["horizon"] == POOLED], groups):
            found = experiment.effects(split, [*_WITHIN, "group"], base if in_full else None)
            yield found.assign(by=by, base=base)
    if len(respondents.shown) > 1:
        named = pairs[pairs["persona"].isin(respondents.named) & (pairs["horizon"] == POOLED)]
        named = named.assign(weight=1.0, group=named["persona"])
        base = "" if respondents.sampled else min(respondents.named)
        for own in comparable(named, arms, control):
            found = experiment.effects(own, [*_WITHIN, "group"], base or None)
            yield found.assign(by="persona", base=base, persona=found.get("group"))
