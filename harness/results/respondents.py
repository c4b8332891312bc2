"""What the analysis knows of a study's respondents: weights, groups and real answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import pandas as pd

from analysis.methods.learning import experience_start
from analysis.population.groups import AGE_BANDS, grouped, written
from harness._util.errors import unknown
from harness.study.answers.base import AnswerType
from harness.study.design import Study
from harness.study.population import column_name
from harness.study.questions import Question

_FEW_VALUES = 10


class Respondents:
    """Every table here has a row for each of the study's personas."""

    def __init__(self, study: Study) -> None:
        self._study, self._people = study, study.persona
        columns = pd.DataFrame([p.attributes for p in self._people.values()], list(self._people))
        if not study.has_many_respondents:
            columns["persona"] = columns.index
        self._columns, population = columns, study.population
        age = column_name((population and population.age) or "age").casefold()
        self._bands: dict[str, Sequence[float]] = {
            name: AGE_BANDS for name in columns.columns if name.casefold() == age
        }
        self._labels: dict[str, dict[str, str]] = {}
        if population:
            self._bands |= {column_name(name): cuts for name, cuts in population.bands.items()}
            self._labels = {column_name(name): own for name, own in population.labels.items()}

    @cached_property
    def sampling(self) -> pd.DataFrame:
        """`weight`, and the `unit` that errors are clustered by."""
        units = pd.Index(list(self._people))
        if self._study.documents and self._study.documents.each:
            # What is sampled is a population's readers, or else the documents.
            part = 0 if self._study.population else 2
            units = units.map(lambda name: name.rpartition("/")[part])
        weights = [person.weight for person in self._people.values()]
        return pd.DataFrame({"weight": weights, "unit": pd.factorize(units)[0]})

    @cached_property
    def outsiders(self) -> list[str]:
        """Beside a population, whoever was asked with no persona."""
        bare = [name for name, person in self._people.items() if person.text is None]
        return bare if self._study.population else []

    @cached_property
    def births(self) -> dict[str, str]:
        """The month of birth of those who have one."""
        found = {
            name: person.born or experience_start(person.career_start, None, "birth")
            for name, person in self._people.items()
        }
        return {name: str(month) for name, month in found.items() if month}

    @cached_property
    def groups(self) -> pd.DataFrame:
        """By the columns that the study names, or else by age and each one with few values."""
        if (population := self._study.population) and population.by:
            return self.grouped([*population.by, *population.bands])
        answers = {column_name(q.human) for q in self._study.question.values() if q.human}
        return self.grouped(
            str(name)
            for name, count in self._columns.nunique().items()
            if (1 < count <= _FEW_VALUES or (count > 1 and name in self._bands))
            and name not in {*answers, "document_date"}
        )

    def grouped(self, columns: Iterable[str]) -> pd.DataFrame:
        """Each respondent's group in each of these columns."""
        found = {}
        for name in map(column_name, columns):
            if name not in self._columns:
                raise unknown("column", name, self._columns.columns)
            cuts, labels = self._bands.get(name, ()), self._labels.get(name)
            found[name] = grouped(self._columns[name], cuts, labels)
        return pd.DataFrame(found, self._columns.index)

    def real_answers(self, question: Question) -> pd.DataFrame:
        """`human_text` is the choice that a cell or its label names, in any case.

        `human` is that choice's score, or else the cell as a number.
        """
        column = column_name(question.human or "")
        cells, labels = self._columns[column], self._labels.get(column, {})
        choices = {choice.casefold(): choice for choice in question.choices}
        texts = [choices.get(labels.get(code, code).casefold()) for code in map(written, cells)]
        kind: AnswerType = question.answer_type
        numbers = pd.to_numeric(cells, errors="coerce")
        values = [
            kind.point(text) if text else own for text, own in zip(texts, numbers, strict=True)
        ]
        return pd.DataFrame({"human": values, "human_text": texts}, cells.index)[cells.notna()]
