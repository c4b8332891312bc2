"""What the analysis knows of a study's respondents: weights, groups and real answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.inference.differences import SAMPLED
from analysis.methods.learning import experience_start
from analysis.population.codes import code_text
from analysis.population.groups import AGE_BANDS, EVERYONE, grouped
from harness._util.errors import unknown
from harness.data.names import vintage_month
from harness.data.rows import spelled
from harness.study.design import Study
from harness.study.microdata.expressions import PREVIOUS, text_expression
from harness.study.microdata.real_answers import RealAnswer, RealAnswers
from harness.study.questions import Question

_FEW_VALUES = 10


class Respondents:
    """Every table here has a row for each *member*: a persona, or one wave of a panel's person."""

    def __init__(self, study: Study) -> None:
        self._study, self._people = study, study.persona
        members = {(name, ""): person for name, person in self._people.items()}
        for name, person in self._people.items():
            members |= {(name, month): wave for month, wave in person.waves.items()}
        self._keys = pd.MultiIndex.from_tuples(list(members))
        self._members = list(members.values())
        self.columns = pd.DataFrame(
            [member.attributes for member in self._members], range(len(members))
        )
        """The population's."""
        self._columns, population = self.columns, study.population
        self.outsiders = [n for n, p in self._people.items() if study.population and p.text is None]
        """Beside a population, whoever was asked with no persona."""
        self.named = self.outsiders if study.has_many_respondents else list(study.personas)
        """Those whom results show one by one. All others are a sample, and show as one."""
        self.sampled = self._people.keys() - set(self.named)
        if not self.sampled:
            self._columns = self.columns.assign(persona=list(self._people))
        age = self._spelled((population and population.age) or "age")
        self._bands: dict[str, Sequence[float]] = {age: AGE_BANDS}
        self._labels: dict[str, dict[str, str]] = {}
        if population:
            self._bands |= {self._spelled(name): cuts for name, cuts in population.bands.items()}
            self._labels = {self._spelled(name): own for name, own in population.labels.items()}

    def _spelled(self, heading: str) -> str:
        return spelled(heading, self._columns.columns)

    def members(self, rows: pd.DataFrame) -> np.ndarray:
        """For rows with a `persona` and a `vintage`, each one's position in these tables."""
        names = np.asarray(rows["persona"], object)
        found = pd.Index(list(self._people)).get_indexer(pd.Index(names))
        if len(self._members) > len(self._people):
            months = np.asarray(rows["vintage"].map(vintage_month), object)
            later = self._keys.get_indexer(pd.MultiIndex.from_arrays([names, months]))
            found = np.where(later < 0, found, later)
        return found

    @cached_property
    def sampling(self) -> pd.DataFrame:
        """`weight`, and the `unit` that errors are clustered by."""
        units = self._keys.get_level_values(0)
        if self._study.documents and self._study.documents.each:
            # What is sampled is a population's readers, or else the documents.
            part = 0 if self._study.population else 2
            units = units.map(lambda name: name.rpartition("/")[part])
        weights = np.array([member.weight for member in self._members], float)
        return pd.DataFrame({"weight": weights, "unit": pd.factorize(units)[0]})

    @property
    def shown(self) -> list[str]:
        """The personas of `as_personas`. The sample's is "all"."""
        return [EVERYONE, *self.named] if self.sampled else self.named

    @property
    def subjects(self) -> list[str]:
        """Those of `shown` that the study is about."""
        return [name for name in self.shown if name not in self.outsiders]

    def without_outsiders(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~rows["persona"].isin(self.outsiders)]

    def weighted(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With `member`, `weight` and `unit`, and in a study of meetings their `cluster`."""
        rows = rows.assign(member=self.members(rows)).join(self.sampling, on="member")
        if not self.meets:
            return rows
        if self.repeats_meetings and "first_prompt" in rows:
            return rows.assign(cluster=rows.groupby(["first_prompt", "rep"]).ngroup())
        return rows.assign(cluster=self.committees.codes[rows["member"]])

    @cached_property
    def meets(self) -> bool:
        return bool(self._study.quoted)

    @cached_property
    def committees(self) -> "pd.Categorical[str]":
        """Who meets whom: by the population's column, or else by the document that is read."""
        study, names = self._study, [""] * len(self._members)
        if column := study.population and study.population.meeting:
            names = [code_text(member.attribute(column)) for member in self._members]
        if len(set(names)) == 1 and study.documents and study.documents.each:
            names = [name.rpartition("/")[2] for name in self._keys.get_level_values(0)]
        return pd.Categorical(names)

    @cached_property
    def has_committees(self) -> bool:
        """Whether there are several. They are then the sample, however often each one meets."""
        is_outsider = self._keys.get_level_values(0).isin(self.outsiders)
        return len(self.committees[~is_outsider].unique()) > 1

    @property
    def repeats_meetings(self) -> bool:
        """Whether the units are the repetitions of one committee's meeting.

        A draw is the same in each repetition, so those cannot tell it from the people who got it.
        """
        return self.meets and not self.has_committees and not self._has_draws

    @property
    def _has_draws(self) -> bool:
        return bool(self._study.shuffle) or self._study.assigns_at_random

    def as_personas(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`weighted` rows with the sample as one persona, and each one's own name in `respondent`.

        A respondent whom the study compares with another also has rows of their own.
        """
        rows = rows.assign(respondent=rows["persona"], persona=rows["persona"].astype(str))
        contrasts = self._study.contrasts.values()
        compared = [*self._study.pair, *(n for each in contrasts for n in each.personas or ())]
        named = rows[rows["persona"].isin([*self.named, *compared])].assign(weight=1.0)
        if not self.sampled:
            return named
        sample = rows[~rows["persona"].isin(self.named) & (rows["weight"] > 0)]
        if not self.repeats_meetings:
            sample = sample.assign(first_prompt=SAMPLED)
        return pd.concat([sample.assign(persona=EVERYONE), named])

    def as_survey(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`weighted` rows for estimates over everyone, with the independent unit of each.

        That is the respondent if respondents or their arms were drawn, or if nothing is repeated.
        Where they meet, their committee takes their place.
        """
        if self.repeats_meetings:
            return rows
        is_unrepeated = len(self.subjects) > 1 and not (rows["rep"] > 1).any()
        is_drawn = bool(self.sampled) or self._has_draws or is_unrepeated
        repeated = self.outsiders if is_drawn else self.named
        first_prompts = rows["first_prompt"].where(rows["persona"].isin(repeated), SAMPLED)
        return rows.assign(first_prompt=first_prompts)

    @cached_property
    def births(self) -> pd.Series:
        """The month of birth, where there is one."""
        months = [m.born or experience_start(m.career_start, None, "birth") for m in self._members]
        return pd.Series([str(month) if month else None for month in months], dtype=object)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """By the columns that the study names, or else by age and each one with few values."""
        if (population := self._study.population) and population.by:
            return self.grouped([*population.by, *population.bands])
        answers = {self._spelled(q.human) for q in self._study.question.values() if q.human}
        meeting = [self._spelled(population.meeting)] if population and population.meeting else []
        return self.grouped(
            str(name)
            for name, count in self._columns.nunique().items()
            if (1 < count <= _FEW_VALUES or (count > 1 and name in self._bands))
            and name not in {*answers, *meeting, "document_date"}
            and not str(name).startswith(f"{PREVIOUS}.")
        )

    def grouped(self, columns: Iterable[str]) -> pd.DataFrame:
        """Each respondent's group in each of these columns."""
        found = {}
        for name in map(self._spelled, columns):
            if name not in self._columns:
                raise unknown("column", name, self._columns.columns)
            cuts, labels = self._bands.get(name, ()), self._labels.get(name)
            found[name] = grouped(self._columns[name], cuts, labels)
        return pd.DataFrame(found, self._columns.index)

    @cached_property
    def described(self) -> pd.DataFrame:
        """The columns that the population's text uses. Labelled codes are categories."""
        population, found = self._study.population, {}
        for used in text_expression(population.text).columns if population else ():
            if (name := self._spelled(used)) in self.columns:
                column = self.columns[name]
                labels = self._labels.get(name.rpartition(".")[2], {})
                is_coded = all(code_text(code) in labels for code in column.dropna().unique())
                found[name] = column.astype("category") if is_coded else column
        return pd.DataFrame(found, self.columns.index)

    def real_column(self, question: Question) -> str:
        """The heading of its `human` column."""
        return self._spelled(question.human or "")

    def real_answers(
        self, question: Question, members: Iterable[int], limits: tuple[float, float] | None = None
    ) -> list[RealAnswer]:
        """Those of these members. `limits` are the ends of a valid answer."""
        column = self.real_column(question)
        reader = RealAnswers(question, self._labels.get(column, {}))
        values = [self._members[member].attributes.get(column) for member in members]
        return reader.read_all(values, limits)
