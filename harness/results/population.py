"""A run's answers as a survey: weighted summaries, effects, and who did not answer."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.methods.learning import experience_start
from analysis.population import comparisons, describe, effects
from analysis.population.groups import AGE_BANDS, CELL, EVERYONE, grouped, written
from harness._util.errors import unknown
from harness.results import benchmark
from harness.results.results import Results
from harness.study.personas import Persona
from harness.study.population import column_name

EFFECTS = "model vintage question variant effect se ci_low ci_high learning_rate learning_rate_se n"
TABLES = (
    "summary",
    "effects",
    "effects_by_group",
    "shares",
    "balance",
    "humans",
    "experience",
    "nonresponse",
)
_FEW_VALUES = 10
_PERIOD_COLUMNS = ("period", "horizon")

Place = tuple[str, str]
"""A question and a turn."""
Estimator = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]


class PopulationResults(Results):
    """Adds the tables in which respondents are a sample. docs/population-results.md has each."""

    @property
    def is_survey(self) -> bool:
        """Whether the study has many respondents, a control or a choice, and so these tables."""
        has_choices = any(question.choices for question in self._questions.values())
        return bool(self.study.has_many_respondents or self.study.control or has_choices)

    def summary(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Weighted means, medians and dispersion, for everyone and for the groups of each column.

        `by="horizon"` or `"period"` keeps apart the periods of an answer, which are else averaged.
        """
        if by is None:
            return self._summary
        names = [by] if isinstance(by, str) else list(by)
        apart = [name for name in names if name in _PERIOD_COLUMNS]
        groups = self._grouped([name for name in names if name not in apart])
        rows = self._responses.dropna(subset="value") if apart else self.numbers
        return self._estimated(partial(describe.summary, keys=[*CELL, *apart]), rows, groups)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each arm's effect and learning rate, against the control."""
        table = self.effects_by_group
        return (
            table[table["by"] == EVERYONE].reindex(columns=EFFECTS.split()).reset_index(drop=True)
        )

    @cached_property
    def effects_by_group(self) -> pd.DataFrame:
        """`effects` with their tests, for everyone and for each group."""
        parts = [effects.paired(self.numbers, *places) for places in self.compared.values()]
        pairs = pd.concat(parts) if parts else self.numbers.iloc[:0]
        control, pool = self.study.control or "", self.manifest.pool
        return self._estimated(partial(effects.effects, control=control, pool=pool), pairs)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """The weighted share of each choice."""
        choices = {name: list(q.choices) for name, q in self._questions.items() if q.choices}
        rows = self._answers_to(list(choices))
        rows = rows.assign(human_text=self._human(rows, "text"))
        return self._estimated(partial(describe.shares, choices=choices), rows)

    @cached_property
    def balance(self) -> pd.DataFrame:
        """The share who say up less the share who say down, at each vintage."""
        ends = {name: q.up_and_down for name, q in self._questions.items() if q.up_and_down}
        return self._estimated(partial(describe.balance, ends=ends), self._answers_to(list(ends)))

    @cached_property
    def humans(self) -> pd.DataFrame:
        """The model's answers beside the respondents' own, for questions that name a `human`."""
        return self._estimated(comparisons.beside_humans, self.numbers)

    @cached_property
    def experience(self) -> pd.DataFrame:
        """The slope φ of answers on the Malmendier-Nagel forecast for each respondent's birth."""
        return self._estimated(comparisons.experience_slopes, self.learned)

    @cached_property
    def nonresponse(self) -> pd.DataFrame:
        """The share of trials without a valid answer, in each turn, arm and group."""
        # `cells` has a turn that arms share once, and here it counts in each of them.
        rows = {
            key: row for row, key in enumerate(dict.fromkeys(c.key for c in self.manifest.cells))
        }
        every = self.manifest.cells
        table = self.cells[["asked", "answered", "failed", "pending"]].take(
            [rows[c.key] for c in every]
        )
        places = ["model", "persona", "vintage", "variant", "turn"]
        cells = pd.DataFrame([(*c.place, c.turn or "main") for c in every], columns=places)
        cells = self._weighted(cells.join(table.reset_index(drop=True)))
        return self._estimated(partial(describe.nonresponse, control=self.study.control), cells)

    def population_tables(self) -> dict[str, pd.DataFrame]:
        """Those of these tables that the study has, by the stem of their file."""
        if not self.is_survey:
            return {}
        tables = {name: getattr(self, name) for name in TABLES} | {"summary": self.summary()}
        expected = ["effects"] if self.study.control else []
        return {name: table for name, table in tables.items() if len(table) or name in expected}

    @cached_property
    def compared(self) -> dict[str, tuple[Place, Place | None]]:
        """For each question with effects, where its posterior and any prior were asked."""
        turns = self.turns_of
        before, after = self.study.compare or ("", "")
        found = {}
        for name in self.numeric_questions if self.study.control else ():
            if turns[name] and not (name == before != after and len(turns[name]) == 1):
                source = before if name == after else name
                posterior, prior = (name, turns[name][-1]), (source, turns[source][0])
                found[name] = posterior, None if prior == posterior else prior
        return found

    @cached_property
    def turns_of(self) -> dict[str, list[str]]:
        """The turns that ask each question."""
        turns = self.study.turns
        return {q: [t.name or "main" for t in turns if q in t.ask] for q in self._questions}

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """Each answer that is a number, averaged over its periods, beside the `human` one."""
        keys = [*CELL, "persona", "rep"]
        values = self._responses.groupby(keys, observed=True)["value"].mean().dropna()
        table = self._weighted(values.reset_index())
        return table.assign(human=self._human(table, "value").astype(float))

    @cached_property
    def learned(self) -> pd.DataFrame:
        """`numbers` that forecast inflation, with `born` and that birth's forecast, `mn`."""
        names = [name for name in self._questions if benchmark.applies(self.manifest, name)]
        table = self.numbers[self.numbers["question"].isin(names)]
        births = {
            name: each.born or experience_start(each.career_start, None, "birth")
            for name, each in (self.personas if names else {}).items()
        }
        table = table.assign(born=table["persona"].astype(object).map(births)).dropna(subset="born")
        table = table.astype({"born": str})
        wanted = table[["question", "vintage", "born"]].drop_duplicates()
        forecasts = [self._learned(*row) for row in wanted.itertuples(index=False)]
        return table.merge(wanted.assign(mn=np.array(forecasts, float))).dropna(subset="mn")

    def _learned(self, question: str, vintage: str, born: str) -> float:
        view = self.question(question)
        periods = view.periods(vintage).model_copy(update={"averaged": view.periods(vintage).asked})
        person = Persona(text=None, born=born)
        return benchmark.learned_mean(person, view.history(vintage).inflation, periods)

    def explanations(
        self, model: str, persona: str, vintage: str, variant: str, rep: int
    ) -> dict[str, str]:
        """The model's explanation in each turn of a conversation that it answered."""
        cells = self._cells_at[model, persona, vintage, variant]
        found = ((cell.turn or "main", self._logged.answers(cell).get(rep)) for cell in cells)
        return {turn: accepted.answer.reasoning for turn, accepted in found if accepted}

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Each respondent's group in every column that results are split by."""
        population, columns = self.study.population, self._attributes
        if population and population.by:
            return self._grouped([*population.by, *population.bands])
        others = {column_name(q.human) for q in self._questions.values() if q.human}
        few = [
            name
            for name, count in columns.nunique().items()
            if count > 1 and (count <= _FEW_VALUES or name in self._bands)
        ]
        return self._grouped([str(name) for name in few if name not in {*others, "document_date"}])

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return self._estimated(describe.summary, self.numbers)

    @cached_property
    def _attributes(self) -> pd.DataFrame:
        people = pd.DataFrame([p.attributes for p in self.personas.values()], list(self.personas))
        return people if self.study.has_many_respondents else people.assign(persona=people.index)

    @cached_property
    def _bands(self) -> dict[str, Sequence[float]]:
        population = self.study.population
        age = column_name(population.age or "age" if population else "age").casefold()
        numbers = self._attributes.select_dtypes("number")
        bands: dict[str, Sequence[float]] = {
            n: AGE_BANDS for n in numbers.columns if n.casefold() == age
        }
        return bands | {
            column_name(n): cuts for n, cuts in (population.bands if population else {}).items()
        }

    @cached_property
    def _labels(self) -> dict[str, dict[str, str]]:
        labels = self.study.population.labels if self.study.population else {}
        return {column_name(name): own for name, own in labels.items()}

    def _grouped(self, columns: Sequence[str]) -> pd.DataFrame:
        people, found = self._attributes, {}
        for name in map(column_name, columns):
            if name not in people:
                raise unknown("column", name, people.columns)
            found[name] = grouped(people[name], self._bands.get(name, ()), self._labels.get(name))
        return pd.DataFrame(found, people.index)

    @cached_property
    def _responses(self) -> pd.DataFrame:
        return self._weighted(
            self.responses[[*CELL, "persona", "rep", *_PERIOD_COLUMNS, "value", "text"]]
        )

    def _answers_to(self, questions: list[str]) -> pd.DataFrame:
        return self._responses[self._responses["question"].isin(questions)]

    def _weighted(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With `weight` and `unit`, and labels that sort in the study's order."""
        study, people = self.study, self.personas
        orders: dict[str, Iterable[str]] = {
            **{"model": study.models, "vintage": sorted(self.manifest.vintages), "persona": people},
            **{"question": self._questions, "variant": study.variants},
            "turn": [turn.name or "main" for turn in study.turns],
        }
        rows = rows.astype(
            {k: pd.CategoricalDtype(list(v)) for k, v in orders.items() if k in rows}
        )
        units = list(people)
        if study.documents and study.documents.each:
            # What is sampled: a population's readers, or else the documents.
            units = [n.rpartition("/")[0 if study.population else 2] for n in people]
        own = pd.DataFrame(
            {
                "weight": [p.weight for p in people.values()],
                "unit": pd.factorize(pd.Index(units))[0],
            }
        )
        return rows.assign(
            **{name: own[name].to_numpy()[rows["persona"].cat.codes] for name in own.columns}
        )

    def _estimated(
        self, estimator: Estimator, rows: pd.DataFrame, groups: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Personas that are asked beside a population are no part of it, and get their own rows."""
        apart = rows["persona"].isin(self.outsiders)
        table = estimator(rows[~apart], self.groups if groups is None else groups)
        if apart.any():
            names = pd.Series(self.outsiders, self.outsiders)
            own = estimator(rows[apart], grouped(names).to_frame("persona"))
            table = pd.concat([table, own[own["by"] != EVERYONE]], ignore_index=True)
        first = [name for name in (*CELL, *_PERIOD_COLUMNS, "by", "group", "base") if name in table]
        table = table[[*first, *table.columns.drop(first)]]
        return table if table.columns.str.endswith("gap").any() else table.drop(columns="base")

    @cached_property
    def outsiders(self) -> list[str]:
        """The named personas of a study that also has a population."""
        columns = {
            n: set(p.attributes) - {"reader", "document_date"} for n, p in self.personas.items()
        }
        mixed = self.study.population and any(columns.values())
        return [name for name, own in columns.items() if not own] if mixed else []

    def _human(self, rows: pd.DataFrame, kind: str) -> pd.Series:
        """Each row's real answer, as a `"value"` or as the `"text"` of a choice."""
        found = pd.Series(None, rows.index, object)
        for name, question in self._questions.items():
            if not question.human:
                continue
            column, own = column_name(question.human), rows["question"] == name
            cells, labels = self._attributes[column].dropna(), self._labels.get(column, {})
            choices = {choice.casefold(): choice for choice in question.choices}
            said = cells.map(written).map(lambda code, labels=labels: labels.get(code, code))
            answers = said.astype(str).str.casefold().map(choices)
            if kind == "value":
                scores = answers.dropna().map(question.answer_type.point)
                answers = pd.concat([scores, pd.to_numeric(cells[answers.isna()], errors="coerce")])
            found[own] = answers.reindex(rows.loc[own, "persona"]).to_numpy(object)
        return found
