"""A run's answers as a survey: weighted summaries, and who did not answer."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import cast

import numpy as np
import pandas as pd

from analysis.inference import gap
from analysis.inference.differences import SAMPLED
from analysis.population import comparisons, describe
from analysis.population.groups import CELL, EVERYONE, grouped
from harness.results import benchmark, people
from harness.results.answers import ONLY_TURN, in_design
from harness.results.results import Results
from harness.study.microdata.real_answers import RealAnswer
from harness.study.personas import Persona
from harness.study.priors import why_no_prior

TABLES = "summary shares balance humans combined experience nonresponse"
_PERIOD_COLUMNS = ("period", "horizon")

Place = tuple[str, str]
"""A question and a turn."""
Estimator = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]


class PopulationResults(Results):
    """Adds the tables of a sample of respondents (docs/reference/population-results.md)."""

    @property
    def is_survey(self) -> bool:
        """Whether the study has many respondents, a control or a choice, and so these tables."""
        has_choices = any(question.choices for question in self._questions.values())
        return bool(self.respondents.sampled or self.study.control or has_choices)

    @property
    def unit(self) -> str:
        """What the errors of effects and groups take to be independent."""
        if self.respondents.meets:
            return "meeting" if self.respondents.repeats_meetings else "committee"
        if not (self.numbers["first_prompt"] == SAMPLED).any():
            return "repetition"
        return (
            "document" if self.respondents.sampled and not self.study.population else "respondent"
        )

    def summary(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Weighted means, medians and dispersion, for everyone and for the groups of each column.

        `by="horizon"` or `"period"` keeps apart the periods of an answer, which are else averaged.
        """
        if by is None:
            return self._summary
        names = [by] if isinstance(by, str) else list(by)
        apart = [name for name in names if name in _PERIOD_COLUMNS]
        groups = self.respondents.grouped([name for name in names if name not in apart])
        rows = self.numbers
        if apart:
            rows = self.respondents.as_survey(self.answer_table.dropna(subset="value"))
        return self._estimated(partial(describe.summary, keys=[*CELL, *apart]), rows, groups)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """The weighted share of each choice."""
        choices = {name: list(q.choices) for name, q in self._questions.items() if q.choices}
        rows = self._with_real(self._answers_to(choices))
        return self._estimated(partial(describe.shares, choices=choices), rows)

    @cached_property
    def balance(self) -> pd.DataFrame:
        """The share who say up less the share who say down, at each vintage."""
        ends = {name: q.up_and_down for name, q in self._questions.items() if q.up_and_down}
        return self._estimated(partial(describe.balance, ends=ends), self._answers_to(ends))

    @cached_property
    def humans(self) -> pd.DataFrame:
        """The model's answers beside the respondents' own, for questions that name a `human`."""
        return self._humans(self.beside_real, self.respondents.groups)

    @cached_property
    def combined(self) -> pd.DataFrame:
        """Estimates for people, where only some respondents have a real answer."""
        return self._combined(self.beside_real, self.respondents.groups)

    @cached_property
    def people_without_odd(self) -> dict[str, pd.DataFrame]:
        """`humans` and `combined` for everyone, without the model's odd answers. Empty if none."""
        if not any(rows["odd"].any() for rows in self.beside_real.values()):
            return {}
        kept = {name: rows[~rows["odd"]] for name, rows in self.beside_real.items()}
        groups = self.respondents.grouped([])
        return {"humans": self._humans(kept, groups), "combined": self._combined(kept, groups)}

    def _humans(self, answers: dict[str, pd.DataFrame], groups: pd.DataFrame) -> pd.DataFrame:
        parts, choices = [], {}
        for name, rows in answers.items():
            question = self._questions[name]
            parts.append(people.with_predictions(rows, question, self.respondents, self.study.seed))
            choices[name] = list(question.choices)
        rows = pd.concat(parts, ignore_index=True) if parts else self.numbers.iloc[:0]
        return self._estimated(partial(comparisons.beside_humans, choices=choices), rows, groups)

    def _combined(self, answers: dict[str, pd.DataFrame], groups: pd.DataFrame) -> pd.DataFrame:
        tables = []
        for name, rows in answers.items():
            turn = self.turns_of[name][0]
            if not people.follows_meeting(self.study, turn):
                asked = self._asked[self._asked["turn"] == turn]
                asked = self._with_real(asked.assign(question=name))
                tables.append(people.combined_table(asked, rows, self._questions[name], groups))
        return people.stacked(tables)

    @cached_property
    def experience(self) -> pd.DataFrame:
        """The slope φ of answers on the Malmendier-Nagel forecast for each respondent's birth."""
        return self._estimated(comparisons.experience_slopes, self.learned)

    @cached_property
    def nonresponse(self) -> pd.DataFrame:
        """The share of trials without a valid answer, in each turn, arm and group."""
        # `cells` has a turn that arms share once, and here it counts in each of them.
        every = self.manifest.cells
        rows, _ = pd.factorize(np.array([cell.key for cell in every], object))
        counts = self.cells[["asked", "answered", "failed", "pending"]].take(rows)
        places = [(*cell.place, cell.turn or ONLY_TURN) for cell in every]
        cells = pd.DataFrame(places, columns=[*gap.CELL, "turn"])
        cells = self.respondents.weighted(cells.join(counts.reset_index(drop=True)))
        cells = in_design(cells, self.manifest)
        return self._estimated(partial(describe.nonresponse, control=self.study.control), cells)

    @cached_property
    def population_tables(self) -> dict[str, pd.DataFrame]:
        """Those of these tables that the study has, by the stem of their file."""
        if not self.is_survey:
            return {}
        tables = {name: getattr(self, name) for name in TABLES.split()} | {
            "summary": self.summary()
        }
        return {name: table for name, table in tables.items() if len(table)}

    @cached_property
    def compared(self) -> dict[str, tuple[Place, Place | None]]:
        """For each question with effects, where its posterior and any prior were asked."""
        return {name: own for name, own in self._ends.items() if name not in self.not_compared}

    @cached_property
    def not_compared(self) -> dict[str, str]:
        """The questions that were asked twice and still have no effects, each with the reason."""
        return {
            name: reason
            for name, (posterior, prior) in self._ends.items()
            if prior and (reason := why_no_prior(self.study, prior[1], posterior[1]))
        }

    @cached_property
    def _ends(self) -> dict[str, tuple[Place, Place | None]]:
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
        return {q: [t.name or ONLY_TURN for t in turns if q in t.ask] for q in self._questions}

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """Each answer that is a number, averaged over its periods, beside the `human` one."""
        return self._with_real(self.respondents.as_survey(self.whole_answers))

    @cached_property
    def whole_answers(self) -> pd.DataFrame:
        """`answer_table` with a row for each answer that is a number, averaged over its periods."""
        answers = self.answer_table
        rows = answers.drop_duplicates("answer").drop(columns=[*_PERIOD_COLUMNS, "text"])
        rows["value"] = rows["answer"].map(answers.groupby("answer")["value"].mean())
        return rows.dropna(subset="value").sort_values([*CELL, "persona", "rep"], ignore_index=True)

    @cached_property
    def learned(self) -> pd.DataFrame:
        """`numbers` that forecast inflation, with `born` and that birth's forecast, `mn`."""
        names = [name for name in self._questions if benchmark.applies(self.manifest, name)]
        table = self.numbers[self.numbers["question"].isin(names)]
        table = table.join(self.respondents.births.rename("born"), on="member")
        table = table.dropna(subset="born")
        wanted = table[["question", "vintage", "born"]].drop_duplicates()
        forecasts = [self._learned(*row) for row in wanted.itertuples(index=False)]
        return table.merge(wanted.assign(mn=np.array(forecasts, float))).dropna(subset="mn")

    def _learned(self, question: str, vintage: str, born: str) -> float:
        view = self.question(question)
        periods = view.periods(vintage).model_copy(update={"averaged": view.periods(vintage).asked})
        person = Persona(text=None, born=born)
        return benchmark.learned_mean(person, view.history(vintage).inflation, periods)

    def _further_caveats(self) -> list[str]:
        found = []
        asked = [name for name, question in self._questions.items() if question.human]
        for name in asked:
            rows = self._with_real(self._answers_to([name]))
            is_partly_real = people.has_real(rows).nunique() > 1
            if is_partly_real and people.follows_meeting(self.study, self.turns_of[name][0]):
                found.append(
                    f"There is no estimate for people of {name}, since the respondents have heard "
                    "each other before they first answer it."
                )
            if count := rows.loc[rows["human_is_invalid"], "member"].nunique():
                why = (
                    "none of its choices"
                    if self._questions[name].choices
                    else "not a number within its bounds"
                )
                found.append(
                    f"Of the real answers to {name}, {count:,} {'is' if count == 1 else 'are'} "
                    f"{why}, and left out of the comparison with the model. Any that stand for no "
                    "answer belong in population.missing."
                )
                if self._questions[name].choices and not self._questions[name].edges:
                    found[-1] += " If they are amounts, give the question `edges`."
        return found

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return self._estimated(describe.summary, self.numbers)

    @cached_property
    def beside_real(self) -> dict[str, pd.DataFrame]:
        """The answers to each question with a `human`. A choice need not have a score.

        Random arms are one, "all", in a first turn that comes before they differ.
        """
        found = {}
        for name, question in self._questions.items():
            if question.human and self.focus in (None, name):
                if question.choices:
                    found[name] = self._with_real(self._answers_to([name]))
                else:
                    found[name] = self.numbers[self.numbers["question"] == name]
                if (turns := self.turns_of[name]) and people.pools_arms(self.study, turns[0]):
                    found[name] = people.with_arms_pooled(found[name], turns[0])
        return {name: rows for name, rows in found.items() if len(rows)}

    @cached_property
    def _asked(self) -> pd.DataFrame:
        """Everyone in the arms that a combined estimate uses, whether or not they answered."""
        cells = (cell for cell in self.manifest.cells if cell.form.task == "forecast")
        places = [(*cell.place, cell.turn or ONLY_TURN) for cell in cells]
        rows = self.respondents.without_outsiders(pd.DataFrame(places, columns=people.ASKED))
        rows = in_design(self.respondents.weighted(rows), self.manifest)
        rows = people.untreated(rows.astype(dict.fromkeys(people.ASKED, str)), self.study)
        return rows[rows["weight"] > 0]

    def _answers_to(self, questions: Iterable[str]) -> pd.DataFrame:
        return self.answer_table[self.answer_table["question"].isin(list(questions))]

    def _with_real(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each respondent's real answer: `human`, and for a choice `human_text`.

        One that no model could validly give is in `human_as_given` only.
        """
        found = np.empty((len(rows), 3), object)
        found[:] = RealAnswer()
        groups = rows.groupby(["question", "vintage"], observed=True).indices
        for place, at in groups.items():
            name, vintage = cast(Place, place)
            if (question := self._questions[name]).human:
                members, limits = rows["member"].to_numpy()[at], self._limits.get((name, vintage))
                found[at] = self.respondents.real_answers(question, members, limits)
        given, is_invalid = found[:, 0].astype(float), found[:, 2].astype(bool)
        return rows.assign(
            human=np.where(is_invalid, np.nan, given),
            human_text=found[:, 1],
            human_as_given=given,
            human_is_invalid=is_invalid,
        )

    @cached_property
    def _limits(self) -> dict[tuple[str, str], tuple[float, float]]:
        """The ends of a valid answer, by question and vintage."""
        forms = {(cell.vintage, id(cell.form)): cell.form for cell in self.manifest.cells}
        return {
            (item.question, vintage): item.limits
            for (vintage, _), form in forms.items()
            for item in form.items
            if form.task == "forecast"
        }

    def _estimated(
        self, estimator: Estimator, rows: pd.DataFrame, groups: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Answers without a persona have no weight in a population, and get their own rows."""
        if self.focus and "question" in rows:
            rows = rows[rows["question"] == self.focus]
        outsiders = self.respondents.outsiders
        apart = rows["persona"].isin(outsiders)
        table = estimator(rows[~apart], self.respondents.groups if groups is None else groups)
        if apart.any():
            names = grouped(pd.Series(outsiders, outsiders)).to_frame("persona")
            own = estimator(rows[apart].drop(columns="member").assign(weight=1.0), names)
            if len(own):
                table = pd.concat([table, own[own["by"] != EVERYONE]], ignore_index=True)
        first = [name for name in (*CELL, *_PERIOD_COLUMNS, "by", "group", "base") if name in table]
        table = table[[*first, *table.columns.drop(first)]]
        return table if table.columns.str.endswith("gap").any() else table.drop(columns="base")
