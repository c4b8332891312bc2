"""A run folder, opened: its answers and results as tidy tables."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, wraps
from itertools import groupby
from typing import NamedTuple, Self, TypeVar

import pandas as pd

from analysis.inference import gap
from analysis.inference.periods import MONTHS_IN, month_numbers
from analysis.inference.served import one_served
from analysis.methods.base import History
from analysis.scoring.errors import outcome_errors
from analysis.transforms import has_underlying
from harness._util.errors import InputError, unknown
from harness._util.files import write_atomically
from harness.data.names import vintage_name
from harness.results import caveats, frames
from harness.results.answers import (
    Gathered,
    answer_table,
    explained,
    explanations_in_parts,
    forecast_table,
    gather,
    responses_frame,
)
from harness.results.opened import Opened
from harness.results.respondents import Respondents
from harness.store.accepted import Accepted
from harness.store.folder import series_file
from harness.store.manifest import Cell, Manifest, OutcomeRecord, Trial
from harness.study.answers.form import Task
from harness.study.questions import Periods, Question

R = TypeVar("R", bound="Results")

NO_UNDERLYING = (
    "An older release did not keep the months or quarters behind these figures, so the method "
    "knows less than the prompt showed. Run the study and `score` again, with its data at hand."
)


class Exchange(NamedTuple):
    """One turn of one conversation."""

    cell: Cell
    sent: list[tuple[str, str]]
    """The role and the text of each message that the turn adds."""
    accepted: Accepted | None


def _by_question(table: Callable[[R], pd.DataFrame]) -> cached_property[pd.DataFrame]:
    """One question's table. Declared questions are stacked, with `period` for month."""

    @wraps(table)
    def stacked(run: R) -> pd.DataFrame:
        if run.focus:
            return table(run)
        names = run.numeric_questions or list(run.study.questions)[:1]
        parts = [getattr(run.question(n), table.__name__).assign(question=n) for n in names]
        whole: pd.DataFrame = pd.concat(parts, ignore_index=True)
        whole = whole.rename(columns={"month": "period"})
        return whole if run.numeric_questions else whole.iloc[:0]

    return cached_property(stacked)


class Results:
    """The tables that are derived from a run folder. Each is computed when first asked for.

    A part of a run has that run as its `parent`, and holds one `question` or a narrower `manifest`.
    """

    def __init__(
        self,
        opened: Opened,
        parent: Self | None = None,
        *,
        question: str | None = None,
        manifest: Manifest | None = None,
    ) -> None:
        self._opened, self._folder, self._logged = opened, opened.folder, opened.logged
        self.path, self.manifest = opened.folder.path, manifest or opened.manifest
        self.study, self.personas = self.manifest.study, self.manifest.study.persona
        self.complete = opened.complete
        """Whether every trial that was asked for has a valid answer."""
        self.interrupted = opened.interrupted
        self.problems = opened.problems
        """Why answers are missing, and how to get them."""
        self.spent = opened.logged.spent
        """Dollars spent in this folder. Calls lost or still out count at their worst case."""
        self.unconfirmed = opened.logged.unconfirmed
        """The part of `spent` that is such a worst case."""
        self.unpriced_calls = opened.logged.unpriced_calls
        self._parent = parent
        self.whole: Self = parent.whole if parent and question else self
        """The results of every question, for the same models."""
        self._questions, self._views = self.study.questions, dict[str, Self]()
        # A study with no question of its own asks one, the preset.
        self.focus = question or (None if self.study.question else next(iter(self._questions)))
        """The question that the tables are about. Without one, they have a column `question`."""

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self.cells['answered'].sum()} answers>"

    def prompt(self, digest: str) -> str:
        """The text behind a hash in `answers["prompt"]`."""
        return self._folder.prompt(digest)

    def conversation(
        self, model: str, persona: str, vintage: str, variant: str, rep: int
    ) -> list[tuple[str, str]]:
        """Each message's role and text, as far as the conversation got."""
        messages = []
        for cell, sent, accepted in self.exchanges(model, persona, vintage, variant, rep):
            messages += sent
            if accepted:
                messages.append(("assistant", accepted.text or cell.form.written(accepted.answer)))
        return messages

    def exchanges(
        self, model: str, persona: str, vintage: str, variant: str, rep: int
    ) -> list[Exchange]:
        """Each turn of a conversation, up to the first that has no answer."""
        if variant not in self.study.variants:  # With factors, a variant's name has its levels.
            raise unknown("variant", variant, self.study.variants)
        found = []
        for cell in self._cells_at[model, persona, vintage, variant]:
            text = self._logged.prompt(Trial(cell, rep), self._recent_prompts)
            sent = [("user", text[cell.system_length :])]
            if cell.system_length:
                sent.insert(0, ("system", text[: cell.system_length]))
            found.append(Exchange(cell, sent, self._logged.answers(cell).get(rep)))
            if found[-1].accepted is None:
                break
        return found

    @cached_property
    def _recent_prompts(self) -> Callable[[str], str]:
        return lru_cache(1024)(self._folder.prompt)

    @cached_property
    def _cells_at(self) -> dict[tuple[str, ...], list[Cell]]:
        return {place: list(own) for place, own in groupby(self.manifest.cells, lambda c: c.place)}

    def question(self, name: str) -> Self:
        """The results of one question."""
        if name not in self._questions:
            raise unknown("question", name, self._questions)
        if name == self.focus:
            return self
        if name not in self._views:
            view = type(self)(self._opened, self.whole, question=name, manifest=self.manifest)
            self._views[name] = view
        return self._views[name]

    @property
    def numeric_questions(self) -> list[str]:
        """Those whose answers come down to a number, and so have means and gaps."""
        return [name for name, question in self._questions.items() if question.is_numeric]

    @property
    def name(self) -> str:
        """Of the question that this is about. A run of several needs `question(name)` first."""
        first, *others = [self.focus] if self.focus else self.numeric_questions or self._questions
        if others:
            raise InputError(f"This run has several questions. Choose one: run.question({first!r})")
        return first

    @property
    def asked(self) -> Question:
        return self._questions[self.name]

    @property
    def asked_until(self) -> str:
        """When the last answer was asked for, in UTC. It is empty before the first."""
        answers = (self._logged.answers(cell).values() for cell in self.manifest.cells)
        return max((accepted.started for own in answers for accepted in own), default="")

    def periods(self, vintage: str) -> Periods:
        """What was asked at a vintage."""
        return self.manifest.vintages[vintage].periods[self.name]

    def history(self, vintage: str) -> History:
        """The target, its underlying series and the state variable, as that vintage showed them."""
        if (vintage := vintage_name(vintage)) not in self.manifest.vintages:
            raise unknown("vintage", vintage, self.manifest.vintages)
        if (target := self.asked.target) is None:
            raise InputError(f"Question {self.name!r} has no series, and so no history.")
        if (self.name, vintage) not in self._opened.histories:
            file, periods = series_file(self.study, self.name, vintage), self.periods(vintage)
            history = self._folder.history(file, target, periods.is_price_index)
            is_due = has_underlying(history.transform, history.frequency, periods.is_averaged)
            if is_due and history.underlying is None:
                history = replace(history, flags=(NO_UNDERLYING,))
            self._opened.histories[self.name, vintage] = history
        return self._opened.histories[self.name, vintage]

    def replace_history(self, vintage: str, history: History) -> None:
        """Keep `history` in the folder as that vintage's. The caller holds the lock."""
        for name, text in series_file(self.study, self.name, vintage).of(history).items():
            write_atomically(self.path / name, text)
        self._opened.histories.pop((self.name, vintage), None)

    @property
    def outcome_source(self) -> OutcomeRecord | None:
        return self.manifest.outcomes.get(self.name)

    @cached_property
    def outcomes(self) -> pd.Series:
        """The target as it turned out, by period. It may be empty or end early."""
        if self.outcome_source is None:
            return pd.Series(index=pd.PeriodIndex([], freq="M"), dtype=float)
        file = series_file(self.study, self.name, "outcomes")
        return self._folder.table(file, self.asked.frequency).iloc[:, 0]

    def _gathered(self, task: Task = "forecast", *, every_turn: bool = False) -> Gathered:
        return gather(self.manifest, self._logged, self.name, task, every_turn=every_turn)

    @cached_property
    def _forecasts(self) -> Gathered:
        return self._gathered()

    @property
    def _in_every_turn(self) -> Gathered:
        if sum(self.name in turn.ask for turn in self.study.turns) == 1:
            return self._forecasts
        return self._gathered(every_turn=True)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each valid forecast, with its mean over the periods and its explanation."""
        return self.explained(self.headlines)

    @_by_question
    def headlines(self) -> pd.DataFrame:
        """`answers` without the explanations, which take most of its memory."""
        forecasts = self._forecasts
        table = forecasts.trials[[*gap.CELL, "rep"]].join(forecasts.means())
        table["odd"] = forecasts.odd(self._past)
        return table.join(forecasts.trials[["shelved", "prompt", "served", "asked_at"]])

    @cached_property
    def by_persona(self) -> pd.DataFrame:
        """One question's `headlines` with what estimates need, and a sample as one persona."""
        headlines = self.question(self.name).headlines[["headline", "ahead", "odd"]]
        return self.respondents.as_personas(self.trials.join(headlines))

    @property
    def trials(self) -> pd.DataFrame:
        """For each of one question's `answers`: where it was given, and how it counts."""
        trials = self.question(self.name)._forecasts.trials
        trials = trials[[*gap.CELL, "rep", "turn", "position", "served", "first_prompt"]]
        return self.respondents.weighted(trials).assign(overlap=self.overlap)

    @cached_property
    def overlap(self) -> int:
        """How many successive vintages ask about the same period, at most.

        A memory can carry one answer's noise through them all, so they are then no sample.
        """
        if self._parent:
            return self._parent.overlap
        vintages = self.manifest.vintages
        if self.study.memory:
            return len(vintages)
        steps = month_numbers(pd.Series(sorted(vintages))).diff()
        months = [
            len(periods.asked) * MONTHS_IN[self._questions[name].frequency]
            for record in vintages.values()
            for name, periods in record.periods.items()
            if name in self._questions
        ]
        return max(math.ceil(max(months) / max(steps.median(), 1)), 1) if len(steps) > 1 else 1

    @property
    def counted(self) -> pd.DataFrame:
        """`headlines` without the choices that count for no number."""
        return self.headlines.dropna(subset="headline") if self.asked.unscored else self.headlines

    def explained(self, headlines: pd.DataFrame) -> pd.DataFrame:
        """The rows of `answers` for some of `headlines`."""
        return explained(headlines, self._logged.shelf)

    @_by_question
    def forecasts(self) -> pd.DataFrame:
        """A row for each period of each forecast. `observed` ones come from the vintage."""
        return self._forecasts.by_period(with_published=True)

    def forecasts_in_parts(self) -> Iterator[pd.DataFrame]:
        """`forecasts`, without holding all of its rows at once."""
        if not self.focus:
            return iter([self.forecasts])
        return (part.by_period(with_published=True) for part in self._forecasts.parts())

    @_by_question
    def recalls(self) -> pd.DataFrame:
        """Outcomes as the model remembers them."""
        recalled = self._gathered("recall")
        return recalled.by_period(also=["served"]).drop(columns="observed")

    @cached_property
    def date_guesses(self) -> pd.DataFrame:
        guessed = gather(self.manifest, self._logged, self.study.turns[0].ask[0], "date")
        ends = {name: record.table_ends for name, record in self.manifest.vintages.items()}
        table = guessed.trials[[*gap.CELL, "rep"]]
        return table.assign(
            guess=[str(own[0]) for own in guessed.values], truth=table["vintage"].map(ends)
        )

    @cached_property
    def responses(self) -> pd.DataFrame:
        """A row for each answer to each question of each turn, with the respondent's columns."""
        answers = self.answer_table
        if self.focus:
            answers = answers[answers["question"] == self.focus]
        return responses_frame(answers, self.study, self.respondents.columns)

    @cached_property
    def explanations(self) -> pd.DataFrame:
        """A row for the explanation of each turn, under the labels that `responses` has."""
        return pd.concat(self.explanations_in_parts(), ignore_index=True)

    def explanations_in_parts(self) -> Iterator[pd.DataFrame]:
        """`explanations`, without holding all of its texts at once."""
        return explanations_in_parts(self.manifest, self._logged)

    @cached_property
    def answer_table(self) -> pd.DataFrame:
        """Every answer to every question, from which every estimate is made."""
        if self.whole is not self:
            return self.whole.answer_table
        if self._parent:
            answers = self._parent.answer_table
            return answers[answers["model"].isin(self.study.models)]
        views = map(self.question, self._questions)
        questions = ((view._in_every_turn, view._past) for view in views)
        return answer_table(self.manifest, self.respondents, questions).assign(overlap=self.overlap)

    @cached_property
    def respondents(self) -> Respondents:
        return self._parent.respondents if self._parent else Respondents(self.study)

    @cached_property
    def forecast_table(self) -> pd.DataFrame:
        """The point forecasts of every question that has a series, in the scoreboard's layout."""
        return forecast_table(self.respondents, self._scored)

    @cached_property
    def densities(self) -> pd.DataFrame:
        """As `forecast_table`, with a row for each quantile (`level`) or bin (`low`, `high`)."""
        return forecast_table(self.respondents, self._scored, densities=True)

    @property
    def _scored(self) -> list[Gathered]:
        names = [self.focus] if self.focus else self._questions
        return [self.question(name)._forecasts for name in names if self._questions[name].series]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Trials answered, failed and pending in each cell, and failed attempts by kind."""
        return frames.cells_frame(self.manifest, self._logged)

    @cached_property
    def usage(self) -> pd.DataFrame:
        """Served models, calls, tokens and dollars behind each model's results."""
        return frames.usage_frame(self.manifest, self._logged)

    @_by_question
    def means(self) -> pd.DataFrame:
        return self._with_pool(gap.persona_means, self.counted)

    @_by_question
    def paths(self) -> pd.DataFrame:
        slices = self._forecasts.period_slices()
        rows = (self._forecasts.by_period(with_published=True, only=some) for some in slices)
        table = pd.concat(
            self._with_pool(gap.monthly_paths, self._with_numbers(own)) for own in rows
        )
        cells = table.groupby(gap.CELL, sort=False).ngroup().to_numpy()
        table = table.assign(cell=cells).sort_values(["cell", "month"], ignore_index=True)
        return table.drop(columns="cell")

    @_by_question
    def gaps(self) -> pd.DataFrame:
        """Δ with its intervals, for each model and pooled under "all"."""
        rows = self.counted
        if self.respondents.meets:
            rows = rows.join(self.trials[["unit", "first_prompt"]])
        return self._with_pool(lambda own: gap.persona_gaps(own, *self.study.pair), rows)

    @_by_question
    def ordering(self) -> pd.DataFrame:
        """Whether the persona named `neutral` lies between the two that Δ compares."""
        high, low = self.study.pair
        between = "" if "neutral" in (high, low) else "neutral"
        means = self._with_pool(
            gap.persona_means, one_served(self.counted, gap.COMPARISON, gap.CELL)
        )
        return gap.neutral_ordering(means, high, between, low)

    @_by_question
    def errors(self) -> pd.DataFrame:
        """Each persona's mean forecast less the outcome."""
        return outcome_errors(self.paths, self.outcomes, None if self.asked.is_calendar_year else 1)

    @_by_question
    def benchmark(self) -> pd.DataFrame:
        """The Malmendier-Nagel gap for each way of counting experience, and φ."""
        from harness.results.benchmark import benchmark_frame

        return benchmark_frame(self.manifest, self.name, self._past, self.gaps)

    @cached_property
    def caveats(self) -> list[str]:
        """Sentences that belong beside the numbers."""
        if self._parent:
            return self._parent.caveats
        odd = self.answer_table.query("odd")["answer"].nunique()
        return [*caveats.caveats(self.manifest, self._logged, odd), *self._further_caveats()]

    def _further_caveats(self) -> list[str]:
        return []

    @cached_property
    def pooled(self) -> Self:
        """The results of the models in `all`, without those that only an earlier command named."""
        pool = self.manifest.pool
        if len(pool) == len(self.study.models):
            return self
        cells = [cell for cell in self.manifest.cells if cell.model in pool]
        if self.whole is not self:
            return self.whole.pooled.question(self.name)
        return type(self)(self._opened, self, manifest=self.manifest.narrowed(cells))

    def _with_numbers(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.dropna(subset="value") if self.asked.unscored else rows

    def _with_pool(
        self, table: Callable[[pd.DataFrame], pd.DataFrame], rows: pd.DataFrame
    ) -> pd.DataFrame:
        """`table(rows)`, whose rows of `all` hold the pooled models alone."""
        inside = rows["model"].isin(self.manifest.pool)
        if inside.all():
            return table(rows)
        others = table(rows[~inside])
        return pd.concat(
            [others[others["model"] != gap.POOLED], table(rows[inside])], ignore_index=True
        )

    @property
    def _past(self) -> dict[str, pd.Series]:
        """The target's history at each vintage. A question without a series has none."""
        vintages = self.manifest.vintages if self.asked.series else ()
        return {vintage: self.history(vintage).inflation for vintage in vintages}
