"""Every difference that a run reports, in the columns of `results/estimates.csv`."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd

from analysis.inference.contrasts import contrasted
from analysis.inference.differences import POOLED, Estimates, differences, means, pooled
from analysis.inference.numbering import group_numbers
from analysis.inference.welch import ALPHA, CANNOT_TELL, holm
from analysis.population.effects import DETAILS
from analysis.population.groups import group_gaps
from harness.results import effects
from harness.results.answers import in_design, level_column
from harness.results.contrasts import contrast_table
from harness.results.diagnostics import GAP, MEAN, Planned, planned_contrasts
from harness.results.population import PopulationResults
from harness.study.contrasts import dimensions, is_of_personas

HIGHER, LOWER = "higher", "lower"
WHERE = ["model", "vintage", "variant", "turn", "persona", "horizon", "by", "group"]
_FIGURES = ["value", "se", "ci_low", "ci_high", "p_value", "p_adjusted"]
COLUMNS = ["estimate", "high", "low", *WHERE, "question", "n", *_FIGURES, "verdict"]
FOR_PLANNING = ["df", "over", "varies", "tests"]
"""Further columns, which no file has. `tests` is how many Holm's correction covers together."""
_NUMBERS = {"n", *_FIGURES, "df", "varies", "tests"}
_MEASURE = ["question", "horizon"]


class Estimator:
    """The same comparisons for any measure of the answers: a question, or a text indicator.

    `rows` are as the run's `whole_answers`, with `horizon` "all" or one of an answer's periods.
    With `together`, Holm's correction also covers the number of measures. With `in_full`, an arm's
    rows have its Huber estimate and learning rate too.
    """

    def __init__(
        self,
        run: PopulationResults,
        rows: pd.DataFrame,
        *,
        together: bool = False,
        in_full: bool = False,
    ) -> None:
        self._run, self._rows, self._in_full = run, rows, in_full
        self._family = ["model"] if together else ["model", "question"]

    @classmethod
    def of_answers(cls, run: PopulationResults) -> "Estimator":
        """For the numeric questions: each answer as a whole, and its horizons if it has several."""
        periods = run.answer_table.dropna(subset=["value", "horizon"])
        several = periods.groupby("question", observed=True)["horizon"].transform("nunique") > 1
        periods = periods[several].drop(columns=["period", "text"])
        horizons = pd.Categorical(periods["horizon"].astype(int))
        labels = pd.CategoricalDtype([POOLED, *map(str, horizons.categories)])
        parts = [
            run.whole_answers.assign(horizon=0),
            periods.assign(horizon=horizons.codes + 1, headline=periods["value"]),
        ]
        rows = pd.concat(parts, ignore_index=True)
        rows["horizon"] = pd.Categorical.from_codes(rows["horizon"], dtype=labels)
        return cls(run, rows, in_full=True)

    @classmethod
    def of_measures(cls, run: PopulationResults, measures: pd.DataFrame) -> "Estimator":
        """For further numbers about one question's answers, a row for each of `run.answers`."""
        trials = in_design(run.trials, run.manifest)
        rows = trials.join(measures).melt(list(trials), var_name="question")
        rows = rows.dropna(subset="value").assign(horizon=POOLED, odd=False)
        return cls(run, rows.assign(headline=rows["value"]), together=True)

    @cached_property
    def without_odd(self) -> "Estimator | None":
        """None if no answer is odd."""
        odd = self._rows["odd"]
        return Estimator(self._run, self._rows[~odd]) if odd.any() else None

    @cached_property
    def gap(self) -> pd.DataFrame:
        """Δ in each variant and turn."""
        pair = self._run.study.gap
        if not pair:
            return stacked([])
        return self._tested([self._contrast(Planned(GAP, pair, None))], ["variant", "turn"])

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Those that the study declares, and each variant against the first where no arm is."""
        run, study = self._run, self._run.study
        planned = []
        if study.contrasts or len(study.arms) > 1:
            answered = set(self._rows["variant"].unique())
            planned = planned_contrasts(run, {n: v for n, v in study.arms.items() if n in answered})
        declared: list[pd.DataFrame] = []
        for name, contrast in study.contrasts.items():
            if is_of_personas(study, contrast):
                declared += (self._contrast(each) for each in planned if each.name == name)
                continue
            rows = run.respondents.without_outsiders(self._survey)
            rows = self._by_persona if contrast.personas else rows
            table = contrast_table(run, rows, dimensions(study, contrast))
            declared.append(_renamed(table).assign(estimate=name))
        others = [
            self._tested([self._contrast(each)], ["variant", "turn"], mean_apart=False)
            for each in planned
            if each.name not in study.contrasts
            and (each.name != GAP or each.variants)
            and not (each.name == MEAN and study.control)
        ]
        # Effects of opposite sign cancel in the mean over vintages, so a contrast needs all tests.
        return stacked([self._tested(declared, [], mean_apart=False, together=True), *others])

    @cached_property
    def arms(self) -> pd.DataFrame:
        """Each arm against the control: for everyone, and for each group and each persona."""
        if (table := _renamed(self.effects)).empty:
            return stacked([])
        arm, control = table["variant"], self._run.study.control
        table = table.assign(estimate=arm, high=arm, low=control, variant=POOLED)
        if "persona" in table:
            table.loc[table["persona"].notna(), ["by", "group"]] = POOLED
        return self._tested([table], []).join(table.filter(DETAILS))

    @cached_property
    def effects(self) -> pd.DataFrame:
        return effects.arm_effects(self._run, self._survey, in_full=self._in_full)

    @cached_property
    def factors(self) -> pd.DataFrame:
        """Each level less its factor's first, on average over the other factors and the arms."""
        rows, tables = self._run.respondents.without_outsiders(self._survey), []
        for name, factor in self._run.study.factor.items():
            column, (first, *others) = level_column(name), factor.levels
            within = [*_MEASURE, "turn", "model", "vintage"]
            found = self._pooled(differences(rows, {column: [*others, first]}, within))
            tables.append(found.rename(columns={column: "high"}).assign(estimate=name, low=first))
        return self._tested(tables, [])

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Each group of a sample against its column's base, over all arms and in each."""
        respondents = self._run.respondents
        if not respondents.sampled:
            return stacked([])
        # A contrast that has a column's name takes the place of that column's rows.
        groups = respondents.groups.drop(columns=list(self._run.study.contrasts), errors="ignore")
        rows = respondents.without_outsiders(self._survey)
        within = [*_MEASURE, "turn", "model", "vintage"]
        found = list(group_gaps(rows, groups, within))
        if len(self._run.study.arms) > 1:
            found += group_gaps(rows[rows["horizon"] == POOLED], groups, [*within, "variant"])
        tables = [
            self._pooled(each).rename(columns={"group": "high"}).assign(estimate=by, low=base)
            for by, base, each in found
        ]
        return self._tested(tables, ["variant"])

    @cached_property
    def levels(self) -> pd.DataFrame:
        """The mean answers of everyone, in the same columns. They are no differences."""
        rows = self._run.respondents.without_outsiders(self._survey)
        found = means(rows[rows["horizon"] == POOLED], ["question", "variant", "turn", *WHERE[:2]])
        return level_table(found, self._run.manifest.pool)

    @cached_property
    def _survey(self) -> pd.DataFrame:
        return self._run.respondents.as_survey(self._rows)

    @cached_property
    def _by_persona(self) -> pd.DataFrame:
        """Each answer as the number that sums it up."""
        return self._run.respondents.as_personas(self._rows.assign(value=self._rows["headline"]))

    @cached_property
    def _last_by_persona(self) -> pd.DataFrame:
        rows = self._by_persona
        return effects.in_last_turn(rows, self._run.turns_of)

    def _contrast(self, planned: Planned) -> pd.DataFrame:
        name, personas, variants = planned
        is_gap = name == GAP and not variants
        rows = self._by_persona if is_gap else self._last_by_persona
        table = self._pooled(contrasted(rows, personas, variants, [*_MEASURE, "turn"]))
        if len(personas) == 2:
            table = table.assign(high=personas[0], low=personas[1], persona=POOLED)
            if variants:
                table["variant"] = " − ".join(variants)
        elif variants:
            table = table.assign(high=variants[0], low=variants[1], variant=POOLED)
            if name not in self._run.study.contrasts:
                name = variants[0]
        return table.assign(estimate=name)

    def _pooled(self, found: Estimates) -> pd.DataFrame:
        return _renamed(pooled(found, self._run.manifest.pool))

    def _tested(
        self,
        tables: Iterable[pd.DataFrame],
        apart: Sequence[str],
        *,
        mean_apart: bool = True,
        together: bool = False,
    ) -> pd.DataFrame:
        """With Holm's correction among the rows that are pooled alike, and agree in `apart`.

        With `together`, it also covers the questions.
        """
        if not (filled := [table for table in tables if len(table)]):
            return stacked([])
        table, study = _in_columns(filled), self._run.study
        for column, count in ("variant", len(study.arms)), ("turn", len(study.turns)):
            if count == 1:
                table[column] = POOLED
        pooling = ["persona", "horizon", "by", *(["vintage"] if mean_apart else [])]
        family = ["model"] if together else self._family
        labels = table.assign(**{column: table[column] == POOLED for column in pooling})
        families = group_numbers(labels, [*family, *apart, *pooling])
        adjusted = holm(table.assign(family=families), ["family"], "p_value")
        table["tests"] = table["p_value"].groupby(families).transform("count")
        return table.assign(p_adjusted=adjusted, verdict=verdicts(table["value"], adjusted))


class EstimatedResults(PopulationResults):
    @cached_property
    def estimator(self) -> Estimator:
        """Of the answers to every numeric question."""
        if self.focus and self.study.question:
            return self.whole.estimator
        return Estimator.of_answers(self)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each arm's effect and learning rate, against the control."""
        table = self.effects_by_group[self.effects_by_group["by"] == POOLED]
        return table[effects.OVERALL].reset_index(drop=True)

    @cached_property
    def effects_by_group(self) -> pd.DataFrame:
        """`effects` with their tests, for everyone and for each group."""
        table = effects.by_group(self, self.estimator.effects)
        return table[table["question"] == self.focus] if self.focus else table

    @cached_property
    def population_tables(self) -> dict[str, pd.DataFrame]:
        tables = super().population_tables
        if self.study.control:
            tables = tables | {"effects": self.effects}
            if len(self.effects_by_group):
                tables["effects_by_group"] = self.effects_by_group
        return tables


def verdicts(values: pd.Series, adjusted: pd.Series) -> np.ndarray:
    """From differences and their corrected p-values."""
    return np.where(adjusted < ALPHA, np.where(values > 0, HIGHER, LOWER), CANNOT_TELL)


def level_table(found: Estimates, pool: Sequence[str]) -> pd.DataFrame:
    """Means with their intervals, for each model and vintage and pooled."""
    return _in_columns([_renamed(pooled(found, pool))])


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Tables of estimates as one."""
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else _no_estimates().copy()


@cache
def _no_estimates() -> pd.DataFrame:
    return _in_columns([])


def _in_columns(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """As one table with all of `COLUMNS`. A label that a table lacks is "all"."""
    filled = [table for table in tables if len(table)]
    table = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()

    def column(name: str) -> np.ndarray:
        if name in _NUMBERS:
            numbers = table[name].to_numpy(float) if name in table else np.full(len(table), np.nan)
            return numbers.astype(int) if name == "n" else numbers
        if name not in table:
            return np.full(len(table), POOLED)
        labels = table[name].to_numpy(object)
        return np.where(pd.isna(labels), POOLED, labels).astype(str)

    return pd.DataFrame({name: column(name) for name in (*COLUMNS, *FOR_PLANNING)})


def _renamed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns={"estimate": "value", "p": "p_value"})
