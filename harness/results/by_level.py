"""Would another prompt have given another result? Each main estimate at each level of a factor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.inference.contrasts import contrasted
from analysis.inference.differences import POOLED, Estimates, differences, pooled
from analysis.inference.welch import holm
from analysis.population.effects import comparable, paired
from analysis.population.groups import group_gaps
from analysis.population.lines import Lines
from harness.results.answers import level_column
from harness.results.contrasts import contrast_table
from harness.results.diagnostics import GAP, MEAN, planned_contrasts
from harness.results.effects import in_last_turn, is_adjusted
from harness.results.estimates import verdicts
from harness.results.population import PopulationResults
from harness.study.contrasts import FACTOR, Dimension, dimensions, is_of_personas

COMPARISON = ["question", "estimate", "high", "low", "variant", "turn"]
_WHERE = [*COMPARISON, "model", "vintage", "factor", "level"]
_VALUE = {"n": "n", "estimate": "value", "se": "se", "ci_low": "ci_low", "ci_high": "ci_high"}
_CHANGE = {"estimate": "change", "p": "p_value"}
_CHANGE |= {part: f"change_{part}" for part in ("se", "ci_low", "ci_high")}
COLUMNS = [*_WHERE, *_VALUE.values(), "change", "change_se", "change_ci_low", "change_ci_high"]
COLUMNS += ["p_value", "p_adjusted", "verdict"]
_WITHIN = ["question", "model", "vintage", "level"]


def by_level(run: PopulationResults) -> pd.DataFrame:
    """The most pooled row of each estimate, at each level. `change` is from the first level.

    Holm's correction covers all the changes of one question.
    """
    parts = [part for name in run.study.factor for part in _Levels(run, name).tables() if len(part)]
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    table = pd.concat(parts, ignore_index=True)
    for column, each in ("variant", run.study.arms), ("turn", run.study.turns):
        if len(each) == 1:
            table[column] = POOLED
    adjusted = holm(table, ["question"], "p_value")
    judged = verdicts(table["change"], adjusted)
    is_first = table["level"] == table["factor"].map(
        {name: next(iter(factor.levels)) for name, factor in run.study.factor.items()}
    )
    return table.assign(p_adjusted=adjusted, verdict=np.where(is_first, "", judged))[COLUMNS]


class _Levels:
    """Those of one factor. A change knows which respondents its two levels share."""

    def __init__(self, run: PopulationResults, factor: str) -> None:
        self._run, self._study, self._factor = run, run.study, factor
        self._first, *self._others = run.study.factor[factor].levels
        rows, respondents = run.whole_answers, run.respondents
        rows = rows.assign(level=rows[level_column(factor)], horizon=POOLED)
        self._survey = respondents.without_outsiders(respondents.as_survey(rows))
        self._by_persona = respondents.as_personas(rows.assign(value=rows["headline"]))

    def tables(self) -> Iterator[pd.DataFrame]:
        if not self._by_persona.empty:
            for kind in self._declared, self._personas, self._arms, self._factors, self._groups:
                yield from kind()

    def _declared(self) -> Iterator[pd.DataFrame]:
        run, first = self._run, self._first
        for name, contrast in self._study.contrasts.items():
            if is_of_personas(self._study, contrast) or self._factor in contrast.levels:
                continue
            rows = self._by_persona if contrast.personas else self._survey
            own = dimensions(self._study, contrast)
            values = [
                contrast_table(run, rows[rows["level"] == level], own).assign(level=level)
                for level in (first, *self._others)
            ]
            changes = [
                contrast_table(
                    run, rows, [*own, Dimension(FACTOR, self._factor, level, first)]
                ).assign(level=level)
                for level in self._others
            ]
            yield self._joined(pd.concat(values), pd.concat(changes), estimate=name)

    def _personas(self) -> Iterator[pd.DataFrame]:
        """The gap, and the contrasts between personas or variants."""
        study, answered = self._study, set(self._by_persona["variant"].unique())
        arms = {name: arm for name, arm in study.arms.items() if name in answered}
        last = in_last_turn(self._by_persona, self._run.turns_of)
        for name, personas, variants in planned_contrasts(self._run, arms):
            if name == MEAN and name not in study.contrasts:
                if study.control or not variants:
                    continue
                name = variants[0]
            rows = self._by_persona if name == GAP and not variants else last
            found = contrasted(rows, personas, variants, ["question", "turn", "level"])
            labels = {"estimate": name}
            if len(personas) == 2:
                labels |= {"high": personas[0], "low": personas[1]}
                if variants:
                    labels["variant"] = " − ".join(variants)
            elif variants:
                labels |= {"high": variants[0], "low": variants[1], "variant": POOLED}
            yield self._table(found, **labels)

    def _arms(self) -> Iterator[pd.DataFrame]:
        run, control = self._run, self._study.control or ""
        arms = [name for name in self._study.arms if name != control]
        for question, places in run.compared.items() if control else ():
            for pairs in comparable(paired(self._survey, *places), arms, control):
                if len(pairs):
                    changes = Lines(pairs, _WITHIN).changes(adjusted=is_adjusted(run, question))
                    found = changes.less("variant", control)
                    table = self._table(found, low=control)
                    arm = table["variant"]
                    yield table.assign(estimate=arm, high=arm, variant=POOLED)

    def _factors(self) -> Iterator[pd.DataFrame]:
        for name, factor in self._study.factor.items():
            if name != self._factor:
                first, *others = factor.levels
                rows = self._survey.assign(high=self._survey[level_column(name)])
                found = differences(rows, {"high": [*others, first]}, [*_WITHIN, "turn"])
                yield self._table(found, estimate=name, low=first)

    def _groups(self) -> Iterator[pd.DataFrame]:
        respondents = self._run.respondents
        if respondents.sampled:
            for by, base, found in group_gaps(self._survey, respondents.groups, [*_WITHIN, "turn"]):
                yield self._table(found, estimate=by, low=base)

    def _table(self, found: Estimates, **labels: str) -> pd.DataFrame:
        values, changes = (
            pooled(each, self._run.manifest.pool).rename(columns={"group": "high"})
            for each in (found, found.less("level", self._first))
        )
        return self._joined(values, changes, **labels)

    def _joined(self, values: pd.DataFrame, changes: pd.DataFrame, **labels: str) -> pd.DataFrame:
        def labelled(table: pd.DataFrame, figures: dict[str, str]) -> pd.DataFrame:
            table = table.rename(columns=figures).assign(factor=self._factor, **labels)
            table = table.assign(**{name: POOLED for name in _WHERE if name not in table})
            return table[[*_WHERE, *figures.values()]].astype(dict.fromkeys(_WHERE, str))

        table = labelled(values, _VALUE).merge(labelled(changes, _CHANGE), "left", _WHERE)
        pooling = (table[["model", "vintage"]] == POOLED).to_numpy() @ [2, 1]
        places = table.take(np.argsort(-pooling, kind="stable")).drop_duplicates(COMPARISON)
        return places[[*COMPARISON, "model", "vintage"]].merge(table)
