"""A run's conversations as the browser's cards, for personas and populations alike."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import cycle

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from analysis.text.matcher import Matcher
from harness import wordlists
from harness._util.output import in_parts
from harness.data.names import vintage_month
from harness.indicators import TextIndicators
from harness.report import style
from harness.report.browser import Line, Passage, Record, Row, Turn, pack
from harness.report.cells import number
from harness.report.document import Browser
from harness.report.prose import sentences
from harness.report.view import View
from harness.results.answers import ONLY_TURN
from harness.results.results import Exchange
from harness.study.answers.base import AnswerType, Value
from harness.study.questions import Periods

TRIAL = [*CELL, "rep"]
_CARDS_AT_A_TIME = 2000
_LIST_COLOURS = {
    **{"hawkish": style.VERMILION, "dovish": style.BLUE, "1970s": style.INK},
    **{"uncertain": style.PURPLE, "certain": style.GREEN},
    **{"forward": style.SKY, "backward": style.ORANGE, "risk": style.GREY},
}
# Their colours are close to those of hawkish and dovish, so they differ in form too.
_UNDERLINED = ("forward", "backward")

Trial = tuple[str, str, str, str, int]
Marked = dict[str, np.ndarray]
"""The highlights of each text."""


class Cards:
    """`views` has every question of a run, and `scored` the texts whose words were counted."""

    def __init__(self, views: Sequence[View], scored: Iterable[TextIndicators]) -> None:
        self._run = views[0].run.whole
        self._study = self._run.study
        self._views = {view.run.name: view for view in views}
        self._scored = list(scored)
        answers = self._run.answer_table.drop_duplicates("answer")
        # A conversation is kept under its variant's full name, with any factors' levels.
        self._answers = answers.assign(variant=answers["condition"])
        self.trials = self._answers[TRIAL].drop_duplicates(ignore_index=True)
        """Each conversation that has an answer."""
        self._shown = self._study.compare or _first_number(views)
        """The questions whose figures stand beside a card's name."""
        self._lead = self._views[self._shown[0]] if self._shown else None

    def browser(self, trials: pd.DataFrame) -> tuple[Browser, int]:
        """The browser of as many of `trials` as keep the page small, and how many those are."""
        packed, kept = pack(self._records(trials))
        spare = cycle(style.PALETTE)
        data = {
            "models": self._study.models,
            "variants": list(self._study.variants),
            "variant_word": "Arm" if self._study.control else "Variant",
            "personas": [
                (name, key.colour) for name, key in next(iter(self._views.values())).keys.items()
            ],
            "lists": [
                (name, _LIST_COLOURS.get(name) or next(spare), name not in _UNDERLINED)
                for name in (self._matcher.names if self._scored else ())
            ],
            "records": packed,
        }
        return Browser(data), kept

    @property
    def key(self) -> str:
        """How to read a card."""
        figure = ""
        if self._lead:
            which = f" in “{self._lead.run.name}”" if len(self._views) > 1 else ""
            figure = f"The figure beside its name is the {self._lead.words.headline}{which}."
            if self._study.compare:
                figure = "The figures beside its name are the answers before and after."
            elif sum(self._lead.run.name in turn.ask for turn in self._study.turns) > 1:
                figure += " Arrows lead from one turn to the next."
            figure = sentences(figure, self._lead.words.stands_for)
        if not self._scored:
            return sentences(figure, "There are no explanations, and so no text indicators.")
        return sentences(
            figure,
            "Highlighted words are on the word lists of the text indicators. Those in italics are "
            "negated, and count for the opposite side.",
        )

    def _records(self, trials: pd.DataFrame) -> Iterator[Record]:
        marks: Marked = {}
        for each in self._scored:
            marks |= _marks(each.texts, each.matches.rename(columns={"answer": "text"}))
        for some in in_parts(trials, _CARDS_AT_A_TIME):
            rows = some[TRIAL].itertuples(index=False, name=None)
            conversations = {trial: self._run.exchanges(*trial) for trial in rows}
            # The indicators score only the last turn that asks a question.
            if others := [text for text in _texts(conversations.values()) if text not in marks]:
                marks |= _marks(others, self._matcher.find_all(others))
            for trial, exchanges in conversations.items():
                yield self._record(trial, exchanges, marks)

    @cached_property
    def _matcher(self) -> Matcher:
        return wordlists.load(self._run.path, self._run.path / "data").matcher

    def _record(self, trial: Trial, exchanges: Sequence[Exchange], marks: Marked) -> Record:
        _, persona, vintage, _, _ = trial
        figures = (self._figures.get((*trial, each.cell.turn or ONLY_TURN)) for each in exchanges)
        about = ""
        if self._run.respondents.sampled:
            about = self._run.personas[persona].at(vintage_month(vintage)).text or ""
        turns = [self._turn(trial, exchange, marks) for exchange in exchanges]
        return Record(*trial, " → ".join(filter(None, figures)), about, turns)

    @cached_property
    def _figures(self) -> dict[tuple[object, ...], str]:
        """Each answer that is shown beside a name as one number, by trial and turn."""
        found = {}
        for name in self._shown:
            digits, sign = self._views[name].digits, self._views[name].words.sign
            rows = self._answers.loc[
                self._answers["question"] == name, [*TRIAL, "turn", "headline"]
            ]
            for *place, headline in rows.itertuples(index=False, name=None):
                found[tuple(place)] = number(headline, digits) + sign
        return found

    @cached_property
    def _odd(self) -> set[tuple[object, ...]]:
        odd = self._answers.loc[self._answers["odd"], [*TRIAL, "turn", "question"]]
        return set(odd.itertuples(index=False, name=None))

    def _turn(self, trial: Trial, exchange: Exchange, marks: Marked) -> Turn:
        cell, sent, accepted = exchange
        label = f"Turn “{cell.turn}”" if self._study.turns[1:] else ""
        if accepted is None:
            return Turn(sent, label, [Line("", "No valid answer.")], [])
        lines: list[Line] = []
        texts: list[tuple[str, str]] = []
        for name, (item, place) in cell.form.places.items():
            values = accepted.answer.values[place]
            # A prompt that hides its dates has other names for the periods.
            periods = self._views[name].run.periods(cell.vintage)
            question = name if len(self._views) > 1 or not periods.asked else ""
            if item.answer.name == "text":
                for period, value in zip(periods.asked or [""], values, strict=True):
                    texts.append((_label(question, period), str(value)))
                continue
            lines += _lines(question, periods, item.answer, values)
            if (*trial, cell.turn or ONLY_TURN, name) in self._odd:
                lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} (flagged as odd)".lstrip())
        if explanation := accepted.answer.reasoning:
            texts.append(("explanation" if texts else "", explanation))
        passages = [Passage(heading, text, marks[text].tolist()) for heading, text in texts]
        return Turn(sent, label, lines, passages)


def _first_number(views: Sequence[View]) -> list[str]:
    """A choice may count as a number, but reads better as itself."""
    names = [view.run.name for view in views if view.run.asked.answer not in ("choice", "text")]
    return names[:1]


def _lines(
    question: str, periods: Periods, kind: AnswerType, values: Sequence[Value]
) -> list[Line]:
    """A line for each period, or one for a path of numbers that skips none."""
    asked, horizons = periods.asked or [""], periods.horizons
    if kind.name == "number" and asked[1:] and max(horizons) - min(horizons) == len(asked) - 1:
        path = ", ".join(map(_figure, values))
        return [Line(_label(question, f"{asked[0]} to {asked[-1]}"), path)]
    lines = []
    for period, value in zip(asked, values, strict=True):
        label = _label(question, period)
        if isinstance(value, tuple):
            lines.append(Line(label, "", _rows(kind, value)))
        else:
            lines.append(Line(label, value if isinstance(value, str) else _figure(value)))
    return lines


def _rows(kind: AnswerType, figures: Sequence[float]) -> list[Row]:
    rows = []
    for part, figure in zip(kind.layout(), figures, strict=True):
        if "level" in part:
            rows.append(Row(f"{100 * part['level']:g}% quantile", _figure(figure)))
        else:
            rows.append(Row(_bin(**part), f"{round(100 * figure, 2):g}%", round(figure, 2)))
    return rows


def _bin(low: float, high: float) -> str:
    if np.isinf(low):
        return f"below {_figure(high)}"
    if np.isinf(high):
        return f"{_figure(low)} or more"
    return f"{_figure(low)} to {_figure(high)}"


def _figure(value: Value) -> str:
    return f"{value:.12g}".replace("-", "−")


def _label(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _texts(conversations: Iterable[Sequence[Exchange]]) -> set[str]:
    """The explanations, and the answers that are not numbers."""
    answers = (each.accepted.answer for own in conversations for each in own if each.accepted)
    said = (part for answer in answers for part in (answer.reasoning, *answer.values))
    return {part for part in said if isinstance(part, str) and part}


def _marks(texts: Sequence[str], matches: pd.DataFrame) -> Marked:
    """`matches` are those that `Matcher.find_all` gives for `texts`."""
    numbered = matches.assign(side=matches["side"].cat.codes)
    marks = numbered[["start", "end", "side", "negated"]].to_numpy(int)
    each = np.split(marks, np.searchsorted(matches["text"], np.arange(1, len(texts))))
    return dict(zip(texts, each, strict=False))
