"""The prompt ρ(D, I, P): data, instructions and persona, in that order, and any later turns."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from analysis.population.codes import code_text
from analysis.transforms import PANDAS_FREQUENCY, PER_YEAR
from harness._util.errors import InputError
from harness._util.periods import month_in_words
from harness.data.names import vintage_month
from harness.data.rows import spelled
from harness.study import blanks, quoting
from harness.study.answers.choice import Choice
from harness.study.answers.date import Date
from harness.study.answers.form import Form, Item
from harness.study.blanks import Columns
from harness.study.definitions import digest
from harness.study.design import Study, Templates, Variant
from harness.study.documents import Document
from harness.study.explanation import check_own_words
from harness.study.memory import Earlier, remembered_turns, reminders
from harness.study.personas import NOBODY, Respondent
from harness.study.questions import Periods, Question, Turn
from harness.study.tables import Table
from harness.study.templates import (
    TemplateSet,
    quotes_explanations,
    render_text,
)
from harness.study.wording import Revision, Wording

_ADJUSTMENTS = {
    "published": "seasonally adjusted {}",
    "stl": "{}, seasonally adjusted by the STL method",
    "none": "{} as published",
}
_DEFINITIONS = {
    "level": "{it}, in its own units",
    "change": "the change from the {period} before in {it}, in its own units",
    "log-growth": "{factor} times the change from the {period} before in the log of {it}: an "
    "annualized rate, in percent",
    "growth": "the growth from the {period} before in {it}, compounded to an annual rate, in "
    "percent",
    "yearly": "the percent change from a year before in {it}",
}
# For the data, and for each task's instructions.
_TEMPLATES = {
    "data": "tables",
    "forecast": "questions",
    "recall": "questions",
    "date": "guess-date",
}


@dataclass(frozen=True)
class Scene:
    """What one vintage shows, and the periods that each question asks of it."""

    vintage: str
    periods: dict[str, Periods]
    tables: list[Table] = field(default_factory=list)
    possible: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each question, the ends of the values that its history makes possible."""
    survey: dict[str, pd.Series] = field(default_factory=dict)
    documents: list[Document] = field(default_factory=list)
    outcomes: dict[str, dict[str, str]] = field(default_factory=dict)
    """In a study with memory, the figures of each question that the vintage has published."""


class Prompt(NamedTuple):
    """One turn's text. Its system part comes first, then the prefix that respondents share."""

    turn: str
    text: str
    form: Form
    system_length: int = 0
    prefix_length: int = 0
    blank: str = ""
    """The text of a `Blank`, if a part of the prompt waits for other answers."""
    blank_at: tuple[int, int] | None = None
    """Where that part starts and ends. Until it is filled, it only shows what will come."""


class _Rendered(NamedTuple):
    """All of a conversation but its persona and its memory."""

    blocks: dict[str, str]
    form: Form
    later: list[Prompt]


class PromptMaker:
    """Renders one variant's prompts."""

    def __init__(self, study: Study, variant: Variant, wording: Wording) -> None:
        self._study, self._variant = study, variant
        self._explanation = wording.explanation if study.is_explained else ""
        self._questions, self._turns = study.questions, study.turns
        self._revisions, self._in_system = wording.revisions, _system_blocks(study)
        self.templates = TemplateSet(
            *wording.search_path(study.folders), explanation=study.explanation
        )
        self.names = _template_names(study, variant)
        self.templates.keep(self.names["persona"])
        if study.memory and variant.remembers:
            self.templates.keep("memory")
            if not study.is_explained and quotes_explanations(self.templates.sources["memory"]):
                raise InputError(
                    "Template memory quotes earlier explanations, but the study has "
                    'explanation = "none". Take them out of it, or set explanation = "last".'
                )
        self._shuffled = [name for name, question in self._questions.items() if question.shuffle]
        self._quoted, self._columns = study.quoted, study.columns_asked
        self._shared: dict[object, _Rendered] = {}
        self._scenes: dict[object, tuple[_Labels, dict[str, object]]] = {}
        self._memories: dict[object, tuple[str, str]] = {}
        self._forms: dict[Form, Form] = {}

    def prompts(
        self, scene: Scene, respondent: Respondent, earlier: Sequence[Scene] = ()
    ) -> list[Prompt]:
        """A prompt for each turn, in the respondent's order. `earlier` vintages are remembered."""
        orders = {name: self._order(name, scene, respondent) for name in self._shuffled}
        turns, columns = self._turn_order(respondent), self._columns_of(scene, respondent)
        names = tuple(turn.name for turn in turns)
        key = scene.vintage, respondent.document, names, *orders.values(), *columns.values()
        if key not in self._shared:
            self._shared[key] = self._render(scene, respondent.document, turns, orders, columns)
        blocks, form, later = self._shared[key]
        text = respondent.persona.text_at(
            vintage_month(scene.vintage), self._variant.wording, respondent.id
        )
        if text and "persona" not in self._variant.hide:
            values = {"persona": text, "values": self._variant.values}
            blocks = blocks | {"persona": self.templates.render(self.names["persona"], values)}
        system = "\n\n".join(filter(None, map(blocks.get, self._in_system)))
        user = [text for name, text in blocks.items() if text and name not in self._in_system]
        if not user:
            raise InputError("With these settings in `system`, the user's message would be empty.")
        whole = "\n\n".join(user) + "\n"
        if "persona" not in blocks:
            shared = len(whole)
        elif "persona" in self._in_system:
            shared = 0
        else:
            shared = len(whole) - len(user[-1]) - 1
        first = Prompt(names[0], system + whole, form, len(system), shared)
        if earlier:
            blank, preview = self._memory(scene, respondent.document, names, earlier)
            start = len(first.text) + 1
            text, end = f"{first.text}\n{preview}\n", start + len(preview)
            first = first._replace(text=text, blank=blank, blank_at=(start, end))
        return [first, *later]

    @property
    def has_rendered(self) -> bool:
        return bool(self._shared)

    def _order(self, name: str, scene: Scene, respondent: Respondent) -> tuple[str, ...]:
        seed = self._study.seed, respondent.id, scene.vintage, name
        return tuple(sorted(self._questions[name].choices, key=lambda choice: digest(seed, choice)))

    def _turn_order(self, respondent: Respondent) -> list[Turn]:
        """The shuffled turns trade places with each other, alike in every variant and vintage."""
        if not (shuffle := self._study.shuffle):
            return self._turns
        moving = [turn for turn in self._turns if turn.name in shuffle]
        # A persona is known by its text, as in its key, so that renaming it changes nothing.
        who = respondent.id if respondent.is_sampled else respondent.persona.text
        seed = "turns", self._study.seed, who
        # By position, so that renaming a turn changes nobody's order.
        drawn = iter(sorted(moving, key=lambda turn: digest(seed, moving.index(turn))))
        return [next(drawn) if turn.name in shuffle else turn for turn in self._turns]

    def _columns_of(self, scene: Scene, respondent: Respondent) -> Columns:
        persona, found = respondent.persona.at(vintage_month(scene.vintage)), Columns()
        labels = self._study.population.labels if self._study.population else {}
        for name in self._columns:
            value = persona.attribute(name)
            found[name] = value, labels.get(spelled(name, labels), {}).get(code_text(value))
        return found

    def _shown(
        self, scene: Scene, document: Document | None
    ) -> tuple["_Labels", dict[str, object]]:
        if (key := (scene.vintage, document)) not in self._scenes:
            labels = _Labels(scene, self._questions, self._variant.hide_dates)
            documents = [document] if document else scene.documents
            self._scenes[key] = labels, self._scene_values(scene, labels, documents)
        return self._scenes[key]

    def _memory(
        self,
        scene: Scene,
        document: Document | None,
        order: tuple[str, ...],
        earlier: Sequence[Scene],
    ) -> tuple[str, str]:
        """The text of the blank, and how it looks without the answers."""
        key = scene.vintage, order, *(each.vintage for each in earlier)
        if key not in self._memories:
            labels = self._shown(scene, document)[0]
            dated = [Earlier(self._today(each, labels), each.periods) for each in earlier]
            turns = remembered_turns(self._study, order)
            asked = reminders(self._study, turns, dated, scene.outcomes, labels.of)
            blank = quoting.memory_blank(self.templates.sources["memory"], self._variant, asked)
            self._memories[key] = blank.text, blank.filled("", [], hidden=True)
        return self._memories[key]

    def _today(self, scene: Scene, labels: "_Labels") -> str:
        month = vintage_month(scene.vintage)
        if "date" in self._variant.hide:
            return ""
        if self._variant.hide_dates:
            return f"month {labels.of(month, 'month')}"
        return month_in_words(month)

    def _later(self, turn: Turn, values: dict[str, object], form: Form, columns: Columns) -> Prompt:
        """One that quotes the others shows its own template, until their answers are in."""
        text = self.templates.render("questions", values) + "\n"
        if turn.name not in self._quoted:
            return Prompt(turn.name, text, form)
        text, span = quoting.with_template_shown(text, turn)
        blank = quoting.peers_blank(turn, self._quoted[turn.name], values, columns)
        return Prompt(turn.name, text, form, blank=blank.text, blank_at=span)

    def _render(
        self,
        scene: Scene,
        document: Document | None,
        turns: list[Turn],
        orders: dict[str, tuple[str, ...]],
        columns: Columns,
    ) -> _Rendered:
        labels, values = self._shown(scene, document)
        values = values | {"respondent": blanks.shown(columns)}
        asked = [self._turn_values(turn, scene, labels, orders, values) for turn in turns]
        # A document that a turn's text quotes is that turn's news, and is not shown before it.
        is_quoted = any(re.search(r"\{[{%][^}]*\bdocument\b", turn.text) for turn in self._turns)
        first = asked[0][0] | ({"document": None} if is_quoted else {})
        has_context = first["survey"] or first["document"]
        names = self.names["data"], "context" if has_context else "", self.names["instructions"]
        blocks = {
            block: self.templates.render(name, first)
            for block, name in zip(("data", "context", "instructions"), names, strict=True)
            if name
        }
        later = [
            self._later(turn, own, form, columns)
            for turn, (own, form) in zip(turns[1:], asked[1:], strict=True)
        ]
        if not self.has_rendered:
            self._check_templates()
        return _Rendered(blocks, asked[0][1], later)

    def _check_templates(self) -> None:
        study = self._study
        for name, text in self.templates.sources.items():
            where = f"Template {name}"
            check_own_words(text, where, study.explanation, bool(study.questions_in_words))

    def _scene_values(
        self, scene: Scene, labels: "_Labels", documents: list[Document]
    ) -> dict[str, object]:
        hide, hidden, month = (
            self._variant.hide,
            self._variant.hide_dates,
            vintage_month(scene.vintage),
        )
        tables = [
            {
                "frequency": table.frequency,
                "columns": [column._asdict() for column in table.columns],
                "rows": [
                    dict.fromkeys(("period", "month"), labels.of(period, table.frequency))
                    | {"cells": cells}
                    for period, cells in zip(
                        table.cells.index, table.cells.to_numpy().tolist(), strict=True
                    )
                ],
            }
            for table in (scene.tables if "data" not in hide else [])
        ]
        survey = {
            name: ", ".join(
                f"{labels.of(period, self._questions[name].frequency)}: {value:.2f}"
                for period, value in medians.items()
            )
            for name, medians in (scene.survey if "survey" not in hide else {}).items()
        }
        document = None
        if documents and self._study.documents and "document" not in hide:
            document = {
                "label": self._study.documents.label,
                "date": "" if hidden else documents[0].date,
                "text": "\n\n".join(each.text for each in documents),
            }
        return {
            "today": self._today(scene, labels),
            "quarter": scene.vintage if "Q" in scene.vintage and not hidden else "",
            "vintage": labels.of(month, "month") if hidden else scene.vintage,
            "region": self._study.data.region,
            "tables": tables,
            "columns": tables[0]["columns"] if tables else [],
            "rows": tables[0]["rows"] if tables else [],
            "survey": survey,
            "document": document,
            "task": self._variant.task,
            "values": self._variant.values,
        }

    def _turn_values(
        self,
        turn: Turn,
        scene: Scene,
        labels: "_Labels",
        orders: dict[str, tuple[str, ...]],
        values: dict[str, object],
    ) -> tuple[dict[str, object], Form]:
        items = [self._item(name, scene, labels) for name in turn.ask]
        shown = [_reordered(item, orders.get(item.question)) for item in items]
        worded = [
            {"name": item.field, "wording": self._wording(item, scene, values)} for item in shown
        ]
        if Revision.ONE_SCHEMA not in self._revisions:
            items = shown
        first = items[0]
        if self._variant.task == "date":
            items = [Item(question=first.question, field="month", answer=Date())]
        form = Form(
            explanation=self._explanation,
            explains_last=self._study.explanation == "last",
            task=self._variant.task,
            items=tuple(items),
        )
        form = self._forms.setdefault(form, form)
        text = quoting.SPOT
        if turn.name not in self._quoted:
            text = render_text(turn.text, values, f"The text of turn {turn.name!r}")
        return values | {
            "text": text,
            "questions": worded,
            "target": self._questions[first.question].label,
            "index": _ADJUSTMENTS[scene.periods[first.question].adjustment].format("index"),
            "months": list(first.periods),
            "answer_format": form.example,
        }, form

    def _item(self, name: str, scene: Scene, labels: "_Labels") -> Item:
        question, answer = self._questions[name], self._questions[name].answer_type
        if isinstance(answer, Choice) and Revision.NO_ESCAPES in self._revisions:
            answer = answer.without_escapes()
        ends = question.bounds or scene.possible.get(name, (-math.inf, math.inf))
        low, high = (end if math.isfinite(end) else None for end in ends)
        return Item(
            question=name,
            field=question.answer_fields.get(self._variant.task, name),
            periods=tuple(
                labels.of(period, question.frequency) for period in scene.periods[name].asked
            ),
            answer=answer,
            low=low,
            high=high,
            takes_tables=question.takes_tables,
        )

    def _wording(self, item: Item, scene: Scene, values: dict[str, object]) -> str:
        """The question in words, with exactly what each figure means."""
        question, periods = self._questions[item.question], scene.periods[item.question]
        parts = [render_text(question.text, values, f"The text of question {item.question!r}")]
        if question.series:
            period, it = (
                question.frequency,
                "the " + _ADJUSTMENTS[periods.adjustment].format("series"),
            )
            it = f"the {period}'s average of {it}" if periods.is_averaged else it
            meaning = _DEFINITIONS[question.transform].format(
                it=it, period=period, factor=100 * PER_YEAR[period]
            )
            parts[:0] = [
                f"{self._study.data.region} {question.label}, for {', '.join(item.periods)}.",
                f"Each figure is {meaning}.",
            ]
        return " ".join(filter(None, [*parts, item.answer.instruction()]))


class _Labels:
    """Periods as the prompt names them. Hidden ones are m01, q01 or y01, from the first shown."""

    def __init__(self, scene: Scene, questions: dict[str, Question], is_hidden: bool) -> None:
        self._is_hidden = is_hidden
        self._known = [(table.frequency, table.cells.index[0]) for table in scene.tables]
        self._known += [
            (questions[name].frequency, own.asked[0])
            for name, own in scene.periods.items()
            if own.asked
        ]
        self._known.append(("month", vintage_month(scene.vintage)))

    def of(self, period: object, frequency: str) -> str:
        if not self._is_hidden:
            return str(period)
        code = PANDAS_FREQUENCY[frequency]
        first = min(pd.Period(str(known), code) for each, known in self._known if each == frequency)
        return f"{frequency[0]}{pd.Period(str(period), code).ordinal - first.ordinal + 1:02d}"


def _reordered(item: Item, order: tuple[str, ...] | None) -> Item:
    if not order:
        return item
    return item.model_copy(update={"answer": item.answer.model_copy(update={"choices": order})})


def _system_blocks(study: Study) -> list[str]:
    """In order. What respondents share comes first, so that a cache can hold it for them all."""
    shared = ["data", "context"] if "data" in study.system else []
    return [*shared, *(name for name in study.system if name != "data")]


def templates_used(study: Study) -> set[str]:
    """The names of those that its prompts are made from, as far as the study file tells."""
    has_persona = study.population or study.persona_names != [NOBODY]
    used = set()
    for variant in study.variants.values():
        names = _template_names(study, variant)
        used |= {names["data"], names["instructions"]}
        if has_persona and "persona" not in variant.hide:
            used.add(names["persona"])
    if study.data.survey or study.documents:
        used.add("context")
    if len(study.turns) > 1:
        used.add("questions")
    if study.memory:
        used.add("memory")
    if study.coding:
        used.add("coding")
    if study.cohorts:
        used.add(study.cohorts.template)
    return used - {""}


def _template_names(study: Study, variant: Variant) -> dict[str, str]:
    """Of the first turn's blocks: the variant's, else the study's, else the built-in ones."""
    built_in = _TEMPLATES | _templates_of_question(study, variant)
    names = {
        "data": "" if variant.task == "recall" else built_in["data"],
        "instructions": built_in[variant.task],
        "persona": "persona",
    }
    own = study.templates
    if variant.task != "forecast":
        # The study's own instructions ask for a forecast, and recall shows no data.
        own = Templates(data=own.data if variant.task == "date" else None, persona=own.persona)
    for layer in (own, variant.templates):
        names |= layer.model_dump(exclude_none=True)
    return names


def _templates_of_question(study: Study, variant: Variant) -> dict[str, str]:
    """A question's own templates, as far as the first prompt has nothing that they leave out."""
    first, questions = study.turns[0], study.questions
    if first.text or len(first.ask) > 1 or first.name in study.shuffle:
        return {}
    templates = dict(questions[first.ask[0]].templates)
    has_other_series = any(q.series for name, q in questions.items() if name not in first.ask)
    if has_other_series or not study.data.months or {"data", "date"} & set(variant.hide):
        templates.pop("data", None)
    return templates
