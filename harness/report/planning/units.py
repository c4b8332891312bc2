"""What an estimate needs more of, how many the run has, and how a study gets more."""

import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.inference.differences import REPETITIONS, SAMPLE
from analysis.inference.gap import CELL
from analysis.inference.power import harmonic_mean
from harness._util.errors import InputError
from harness.data.fred_md import FIRST_VINTAGE
from harness.data.names import vintage_month
from harness.results.estimates import EstimatedResults
from harness.study.microdata.people import People

_TRIAL_REPETITIONS, _TRIAL_SAMPLE = 10, 40
_KEPT = "The answers that you have are kept."
_FINISH = "finish the run with `harness run`, since it is set to ask {}."


@dataclass(frozen=True)
class Unit:
    name: str
    have: float
    """In the whole study, as its settings count them. Those not yet asked do not count."""
    planned: int | None
    """How many it will have once it is finished. None for repetitions, which go cell by cell."""
    change: Callable[[int], str]
    """What to do to have so many, as sentences that begin in lower case."""
    idle: int = 0
    """Those that were asked, and add nothing to the estimate."""

    @property
    def for_a_trial(self) -> int:
        """Enough to measure noise that this run could not."""
        usual = _TRIAL_REPETITIONS if self.planned is None else _TRIAL_SAMPLE
        return max(usual, 2 * int(self.have))


class Units:
    def __init__(self, run: EstimatedResults) -> None:
        self._run, self._study = run, run.study

    def of(self, estimate: Mapping[str, Any]) -> Unit:
        """For a row of the estimates, which says what its error is taken `over`."""
        if estimate["over"] == REPETITIONS:
            name = "meeting" if self._run.respondents.meets else "repetition"
            return Unit(name, self._repetitions(estimate), None, self._more_repetitions)
        if estimate["over"] == SAMPLE:
            return self._sample
        return self._vintages(estimate["question"], estimate["n"])

    def _vintages(self, question: str, have: int) -> Unit:
        """A vintage without an outcome, or one that a side lacks, adds nothing to the test."""
        cells, total = self._run.cells, len(self._study.vintages)
        unfinished = cells.loc[cells["pending"] > 0, "vintage"].nunique()
        idle = max(total - unfinished - have, 0)
        planned = total - idle

        def change(need: int) -> str:
            if need <= planned:
                return _FINISH.format(f"{total} vintages")
            return self._more_vintages(question, need - planned, need + idle)

        return Unit("vintage", have, planned, change, idle)

    def _repetitions(self, estimate: Mapping[str, Any]) -> float:
        """In the cells that the estimate compares."""
        answers, sides = self._answers, [estimate["high"], estimate["low"]]
        for column in "question", "turn", *CELL:
            if (is_named := answers[column].isin([estimate[column], *sides])).any():
                answers = answers[is_named]
        return harmonic_mean(answers.groupby(CELL, observed=True)["rep"].nunique())

    @cached_property
    def _answers(self) -> pd.DataFrame:
        return self._run.answer_table.drop_duplicates("answer")

    def _more_repetitions(self, need: int) -> str:
        models = self._study.model
        if pasted := [name for name in self._study.models if models[name].provider == "pasted"]:
            command = shlex.join(["harness", "export", "--reps", str(need), "--model", pasted[0]])
            return f"write more prompts with `{command}`, and paste their answers. {_KEPT}"
        return f"run it again with --reps {need}, or set reps = {need}. {_KEPT}"

    @cached_property
    def _sample(self) -> Unit:
        """Those who declined count, since a larger sample has such people too."""
        respondents, cells = self._run.respondents, self._run.cells

        def count(rows: pd.DataFrame) -> int:
            rows = respondents.weighted(respondents.without_outsiders(rows))
            return int(rows["cluster" if respondents.meets else "unit"].nunique())

        name, size = self._run.unit, count(cells)
        have = count(cells[cells["pending"] < cells["asked"]])
        return Unit(name, have, size, lambda need: self._more_sampled(name, size, need))

    def _more_sampled(self, name: str, planned: int, need: int) -> str:
        population = self._study.population
        if need <= planned:
            return _FINISH.format(f"{planned} {name}s")
        if name == "document":
            return f"add documents, or vintages that have new ones, until there are {need}. {_KEPT}"
        if not population:
            return f"add personas to `personas` until the study has {need} {name}s. {_KEPT}"
        file = population.file.name
        if name == "committee":
            return f"add rows to {file} until “{population.meeting}” names {need} meetings. {_KEPT}"
        rows = self._rows_in_file if population.sample else planned
        if rows is not None and rows < need:
            then = f", and set sample = {need} under [population]" if population.sample else ""
            return f"add rows to {file}, which has only {rows} of the {need} people needed{then}."
        check = "" if rows else f" Check that {file} has so many people."
        return f"set sample = {need} under [population], and run it again. {_KEPT}{check}"

    @cached_property
    def _rows_in_file(self) -> int | None:
        """The folder holds only those who were drawn, so this is unknown without the file."""
        if population := self._study.population:
            with suppress(InputError, OSError):
                months = list(map(vintage_month, self._study.vintages))
                return len(People(self._study, population, months).taking_part)
        return None

    def _more_vintages(self, question: str, more: int, total: int) -> str:
        said = f"add {more} to the study's `vintages`, so that it has {total}. {_KEPT}"
        asked = self._study.questions.get(question)
        if not (asked and asked.series):
            return said
        last = max(self._study.vintages)
        frequency, periods = ("Q", "quarters") if "Q" in last else ("M", "months")
        start = self._run.question(question).history(last).inflation.index[0]
        if self._study.data.source == "fred-md" and frequency == "M":
            start = max(start, pd.Period(FIRST_VINTAGE, start.freqstr))
        span = pd.Period(last, frequency).ordinal - start.asfreq(frequency).ordinal + 1
        if span < total:
            return f"{said} But the data have only {span} {periods} up to {last}."
        return f"{said} That is {total} {periods} or more, so check that the source has so many."
