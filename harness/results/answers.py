"""One question's answers, gathered from the log, and the long tables that are made of them."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from analysis.inference.odd import odd_among_others, odd_answers
from harness._util.output import in_parts
from harness.results.respondents import Respondents
from harness.results.starts import starts
from harness.store.accepted import Shelf
from harness.store.log_summary import LogSummary
from harness.store.manifest import Manifest
from harness.study.answers.base import AnswerType, Value
from harness.study.answers.form import Task
from harness.study.design import Study
from harness.study.questions import Periods

ONLY_TURN = "main"
_TRIAL = [*CELL, "rep", "turn", "shelved", "prompt", "served", "asked_at", "first_prompt"]
_TRIAL += ["position"]
_RESPONSE = [*CELL, "rep", "turn", "question", "value", "weight"]
_FORECAST = "forecaster persona variant rep question vintage period horizon value weight asked_at"
_ROWS_AT_A_TIME = 100_000
_ALL = slice(None)
EXPLANATIONS_AT_A_TIME = 1000


@dataclass(frozen=True)
class Gathered:
    """One question's valid answers, a row of `trials` for each."""

    question: str
    answer_type: AnswerType
    trials: pd.DataFrame
    """`shelved` is the position of the whole answer on the shelf, and `first_prompt` numbers the
    prompt that began its conversation, its meeting or its chain of memories."""
    places: list[slice]
    """For each trial, where this question's values lie among its answer's."""
    shelf: Shelf
    periods: Mapping[str, Periods]
    """By vintage."""

    @property
    def values(self) -> Iterator[tuple[Value, ...]]:
        """For each trial, one for each period asked."""
        for position, place in zip(self.trials["shelved"].tolist(), self.places, strict=True):
            yield self.shelf.get(position).answer.values[place]

    def part(self, rows: np.ndarray) -> Self:
        """The trials at these positions."""
        trials = self.trials.take(rows).reset_index(drop=True)
        return replace(self, trials=trials, places=[self.places[row] for row in rows])

    def parts(self) -> Iterator[Self]:
        """The trials in order, few enough at a time that their long table is small."""
        count = -(-self._rows // _ROWS_AT_A_TIME)
        if count <= 1:
            return iter([self])
        return map(self.part, np.array_split(np.arange(len(self.trials)), count))

    def period_slices(self) -> list[slice]:
        """As `parts`, for work that needs every trial: each slice takes some of the periods."""
        count = min(-(-self._rows // _ROWS_AT_A_TIME), self._most_periods) or 1
        return [slice(first, None, count) for first in range(count)]

    @property
    def _most_periods(self) -> int:
        return max(len(own.published) + (len(own.asked) or 1) for own in self.periods.values())

    @property
    def _rows(self) -> int:
        return len(self.trials) * self._most_periods

    @cached_property
    def _points(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each vintage, the positions of its trials, and their numbers by period."""
        point, found = self.answer_type.point, {}
        for vintage, rows in self.trials.groupby("vintage").indices.items():
            numbers = (point(value) for own in self.part(np.asarray(rows)).values for value in own)
            by_period = np.fromiter(numbers, float).reshape(len(rows), -1)
            found[str(vintage)] = np.asarray(rows), by_period
        return found

    def odd(self, past: Mapping[str, pd.Series]) -> np.ndarray:
        """Which trials are doubtful. `past` is the target's history at each vintage."""
        odd = np.zeros(len(self.trials), dtype=bool)
        if self.answer_type.name == "choice":
            return odd
        cells = self.trials.groupby([*CELL, "turn"]).ngroup().to_numpy()
        crowds = self.trials.groupby(["model", "turn"]).ngroup().to_numpy()
        arms = pd.factorize(self.trials["variant"])[0]
        for vintage, (rows, numbers) in self._points.items():
            history = past[vintage].to_numpy() if past else np.empty(0)
            odd[rows] = odd_answers(numbers, history, cells[rows])
            for crowd in np.unique(crowds[rows]):
                among = crowds[rows] == crowd
                own = rows[among]
                odd[own] |= odd_among_others(numbers[among], history, arms[own], cells[own])
        return odd

    def means(self) -> pd.DataFrame:
        """For each trial, its `headline`, and its mean over the periods that lay `ahead`."""
        headline, ahead = np.empty((2, len(self.trials)))
        for vintage, (rows, numbers) in self._points.items():
            periods = self.periods[vintage]
            # A January vintage that lacks December asks for it, but it is no part of the year.
            own = numbers[:, np.isin(periods.asked, periods.averaged)] if periods.asked else numbers
            ahead[rows] = own.mean(axis=1)
            total = sum(periods.published.values()) + own.sum(axis=1)
            headline[rows] = total / (len(periods.averaged) or 1)
        return pd.DataFrame({"headline": headline, "ahead": ahead})

    def long(self, *, with_published: bool = False, only: slice = _ALL) -> pd.DataFrame:
        """`row` (the trial's position), `value, period, horizon, observed`, in that order."""
        parts = []
        for vintage, (rows, numbers) in self._points.items():
            periods = self.periods[vintage]
            published = periods.published if with_published else {}
            names = np.array([*published, *(periods.asked or [""])], dtype=object)
            horizons = np.append(np.full(len(published), np.nan), periods.horizons or np.nan)
            filled = np.hstack([np.tile(list(published.values()), (len(rows), 1)), numbers])
            observed = np.arange(len(names)) < len(published)
            tiled = (np.tile(column[only], len(rows)) for column in (names, horizons, observed))
            parts.append((rows.repeat(len(names[only])), filled[:, only].ravel(), *tiled))
        types = {"row": int, "value": float, "period": str, "horizon": float, "observed": bool}
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(columns[0], kind="stable") if parts else None
        found = {name: column[order] for name, column in zip(types, columns, strict=False)}
        return pd.DataFrame(found, columns=list(types)).astype(types)

    def labelled(self, long: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """A long table with these columns of its trials."""
        return (
            self.trials[list(columns)].take(long["row"].to_numpy()).set_axis(long.index).join(long)
        )

    def by_period(
        self, *, with_published: bool = False, also: Sequence[str] = (), only: slice = _ALL
    ) -> pd.DataFrame:
        long = self.long(with_published=with_published, only=only)
        table = self.labelled(long, [*CELL, "rep", *also])
        columns = [*CELL[:3], "rep", "month", "value", "observed", "variant", *also]
        return table.rename(columns={"period": "month"})[columns]


def explained(headlines: pd.DataFrame, shelf: Shelf) -> pd.DataFrame:
    """With each answer's `explanation`, also as `reasoning`, in place of its place on the shelf."""
    texts = [shelf.get(position).answer.reasoning for position in headlines["shelved"].tolist()]
    table = headlines.assign(shelved=texts).rename(columns={"shelved": "reasoning"})
    return table.assign(explanation=table["reasoning"])


def gather(
    manifest: Manifest, logged: LogSummary, question: str, task: Task, *, every_turn: bool = False
) -> Gathered:
    """The answers of the last turn that asks `question` or, with `every_turn`, of each."""
    turns = [turn.name for turn in manifest.study.turns if question in turn.ask]
    turns = turns if every_turn else turns[-1:]
    rows, places = [], []
    first_prompts = starts(manifest)
    positions = Counter[tuple[str, ...]]()
    for cell in manifest.cells:
        positions[cell.place] += 1
        if cell.form.task == task and cell.turn in turns and question in cell.form.places:
            place = cell.form.places[question][1]
            for rep, position in sorted(logged.answers(cell).positions.items()):
                accepted = logged.shelf.get(position)
                served, started = sys.intern(accepted.served_model), accepted.started
                turn = cell.turn or ONLY_TURN
                facts = (
                    cell.prompt,
                    served,
                    started,
                    first_prompts[cell.place],
                    positions[cell.place],
                )
                rows.append((*cell.place, rep, turn, position, *facts))
                places.append(place)
    trials = pd.DataFrame(rows, columns=_TRIAL)
    trials = trials.astype(
        dict.fromkeys(CELL, str) | {"rep": int, "first_prompt": int, "position": int}
    )
    periods = {name: record.periods[question] for name, record in manifest.vintages.items()}
    return Gathered(
        question,
        manifest.study.questions[question].answer_type,
        trials,
        places,
        logged.shelf,
        periods,
    )


def in_study_order(rows: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """With labels that sort in the study's order, and take little memory."""
    study = manifest.study
    orders: dict[str, Iterable[str]] = {
        "model": study.models,
        "vintage": sorted(manifest.vintages),
        "question": study.questions,
        "variant": study.variants,
        "turn": [turn.name or ONLY_TURN for turn in study.turns],
        "persona": study.persona,
    }
    types = {key: pd.CategoricalDtype(list(own)) for key, own in orders.items() if key in rows}
    return rows.astype(types)


def level_column(factor: str) -> str:
    """No name that a user gives a factor can then hide a column of ours."""
    return f"level of {factor}"


def in_design(rows: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Rows of cells, `in_study_order`, with each factor's level apart from the written `variant`.

    `condition` keeps the variant that the cell has, which names all of them.
    """
    study, rows = manifest.study, in_study_order(rows, manifest)
    codes, variants = rows["variant"].cat.codes.to_numpy(), study.variants

    def labels(each: Iterable[str], order: Iterable[str]) -> "pd.Categorical[str]":
        return pd.Categorical(list(each), list(order)).take(codes)

    columns = {
        level_column(name): labels((v.levels[name] for v in variants.values()), factor.levels)
        for name, factor in study.factor.items()
    }
    arms = labels((variant.arm or name for name, variant in variants.items()), study.arms)
    return rows.assign(condition=rows["variant"], variant=arms, **columns)


def answer_table(
    manifest: Manifest,
    respondents: Respondents,
    questions: Iterable[tuple[Gathered, Mapping[str, pd.Series]]],
) -> pd.DataFrame:
    """A row for each period of each answer in each turn, from each question and its history.

    `value` is the answer as a number and `text` as words, where it is either. `headline`, `odd`
    and `served` describe the whole answer, which `answer` numbers. `member`, `weight`, `unit`,
    `first_prompt` and, with meetings, `cluster` say how it counts in an estimate. `position` is the
    turn's in its conversation, from 1, and `in_design` adds the factors.
    """
    parts, count = [], 0
    for each, past in questions:
        trials = each.trials[[*CELL, "rep", "turn", "served", "first_prompt", "position"]].assign(
            question=each.question, headline=each.means()["headline"], odd=each.odd(past)
        )
        trials = in_design(respondents.weighted(trials), manifest)
        long = each.long().drop(columns="observed")
        rows = long.pop("row").to_numpy()
        texts = [""] * len(long)
        if each.answer_type.name != "number":
            texts = [v if isinstance(v, str) else "" for own in each.values for v in own]
        long = long.assign(answer=rows + count, text=pd.Series(texts, dtype=str))
        parts.append(trials.take(rows).set_axis(long.index).join(long))
        count += len(trials)
    return pd.concat(parts, ignore_index=True).astype({"served": "category"})


def responses_frame(answers: pd.DataFrame, study: Study, people: pd.DataFrame) -> pd.DataFrame:
    """`answer_table` in the columns of responses.csv, with those of each respondent."""
    # The weight has its own column, and no other may take the name of one of ours.
    if study.population and study.population.weight == "weight":
        people = people.drop(columns="weight", errors="ignore")
    last = ["period", "horizon", "text", "odd"]
    design = {level_column(name): name for name in study.factor}
    if study.shuffle:
        design["position"] = "position"
    taken = *_RESPONSE, *last, *design.values()
    people = people.rename(columns={name: f"{name}_own" for name in taken})
    labels = answers[_RESPONSE].astype(dict.fromkeys([*CELL, "turn", "question"], str))
    own = people.take(answers["member"].to_numpy()).set_axis(answers.index)
    drawn = answers[list(design)].astype(dict.fromkeys(design.keys() - {"position"}, str))
    table = labels.join(own).join(answers[last]).join(drawn.rename(columns=design))
    return table.reset_index(drop=True)


def explanations_in_parts(manifest: Manifest, logged: LogSummary) -> Iterator[pd.DataFrame]:
    """The rows of explanations.csv. A turn that variants share has a row under each of them."""
    study, labels = manifest.study, [*CELL, "rep", "turn"]
    rows = [
        (*cell.place, rep, cell.turn or ONLY_TURN, position)
        for cell in manifest.cells
        if cell.form.explanation
        for rep, position in sorted(logged.answers(cell).positions.items())
    ]
    table = in_design(pd.DataFrame(rows, columns=[*labels, "shelved"]), manifest)
    factors = {level_column(name): factor_in_explanations(name) for name in study.factor}
    for part in in_parts(table, EXPLANATIONS_AT_A_TIME):
        texts = [logged.shelf.get(position).answer.reasoning for position in part["shelved"]]
        shown = part[[*labels, *factors]].astype(str).astype({"rep": int})
        yield shown.rename(columns=factors).assign(explanation=texts)


def factor_in_explanations(factor: str) -> str:
    """The heading of its column in explanations.csv."""
    return "explanation_own" if factor == "explanation" else factor


def forecast_table(
    respondents: Respondents, questions: Sequence[Gathered], densities: bool = False
) -> pd.DataFrame:
    """The layout of `analysis.scoring.table`, with the persona, variant and repetition."""
    columns, parts = _FORECAST.split(), []
    if densities:
        columns += ["level", "low", "high"]
    for each in questions:
        layout = each.answer_type.layout()
        if densities and not layout:
            continue
        table = each.labelled(each.long(), [*CELL, "rep", "asked_at"])
        if densities:
            table = table.merge(pd.DataFrame(layout), how="cross")
            table["value"] = np.array([value for own in each.values for value in own]).ravel()
        weights = respondents.sampling["weight"].to_numpy()[respondents.members(table)]
        parts.append(table.assign(question=each.question, weight=weights))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    table = table.rename(columns={"model": "forecaster"}).reindex(columns=columns)
    return table.astype({"horizon": int, "value": float})
