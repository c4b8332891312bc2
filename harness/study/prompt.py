"""The prompt ρ(D, I, P): data, instructions and persona, in that order, and any later turns."""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from analysis.transforms import PANDAS_FREQUENCY, PER_YEAR
from harness._util.errors import InputError
from harness._util.periods import month_in_words
from harness.data.names import vintage_month
from harness.study.answers.choice import Choice
from harness.study.answers.date import Date
from harness.study.answers.form import Form, Item
from harness.study.definitions import digest
from harness.study.design import Study, Templates, Variant
from harness.study.documents import Document
from harness.study.personas import Respondent
from harness.study.questions import Periods, Question, Turn
from harness.study.tables import Table
from harness.study.templates import TemplateSet, render_text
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


class Prompt(NamedTuple):
    """One turn's text. Its system part comes first, then the prefix that respondents share."""

    turn: str
    text: str
    form: Form
    system_length: int = 0
    prefix_length: int = 0


class PromptMaker:
    """Renders one variant's prompts."""

    def __init__(self, study: Study, variant: Variant, wording: Wording) -> None:
        self._study, self._variant, self._explanation = study, variant, wording.explanation
        self._questions, self._turns = study.questions, study.turns
        self._revisions = wording.revisions
        self.templates = TemplateSet(*wording.search_path(study.folders))
        self.names = _template_names(study, variant)
        self.templates.keep(self.names["persona"])
        self._shuffled = [name for name, question in self._questions.items() if question.shuffle]
        self._shared: dict[object, tuple[dict[str, str], Form, list[Prompt]]] = {}
        self._forms: dict[Form, Form] = {}

    def prompts(self, scene: Scene, respondent: Respondent) -> list[Prompt]:
        """A prompt for each turn. Only the persona block sees who the respondent is."""
        orders = {name: self._order(name, scene, respondent) for name in self._shuffled}
        key = scene.vintage, respondent.document, *orders.values()
        if key not in self._shared:
            self._shared[key] = self._render(scene, respondent.document, orders)
        blocks, form, later = self._shared[key]
        text = respondent.persona.text_at(
            vintage_month(scene.vintage), self._variant.wording, respondent.id
        )
        if text and "persona" not in self._variant.hide:
            values = {"persona": text, "values": self._variant.values}
            blocks = blocks | {"persona": self.templates.render(self.names["persona"], values)}
        system = "\n\n".join(filter(None, map(blocks.get, self._study.system)))
        user = [text for name, text in blocks.items() if text and name not in self._study.system]
        if not user:
            raise InputError("With these settings in `system`, the user's message would be empty.")
        whole = "\n\n".join(user) + "\n"
        if "persona" not in blocks:
            shared = len(whole)
        elif "persona" in self._study.system:
            shared = 0
        else:
            shared = len(whole) - len(user[-1]) - 1
        return [Prompt(self._turns[0].name, system + whole, form, len(system), shared), *later]

    @property
    def has_rendered(self) -> bool:
        return bool(self._shared)

    def _order(self, name: str, scene: Scene, respondent: Respondent) -> tuple[str, ...]:
        seed = self._study.seed, respondent.id, scene.vintage, name
        return tuple(sorted(self._questions[name].choices, key=lambda choice: digest(seed, choice)))

    def _render(
        self, scene: Scene, document: Document | None, orders: dict[str, tuple[str, ...]]
    ) -> tuple[dict[str, str], Form, list[Prompt]]:
        """The first turn's blocks and form, and the later turns."""
        labels = _Labels(scene, self._questions, self._variant.hide_dates)
        values = self._scene_values(scene, labels, [document] if document else scene.documents)
        asked = [self._turn_values(turn, scene, labels, orders, values) for turn in self._turns]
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
            Prompt(turn.name, self.templates.render("questions", own) + "\n", form)
            for turn, (own, form) in zip(self._turns[1:], asked[1:], strict=True)
        ]
        return blocks, asked[0][1], later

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
        today = f"month {labels.of(month, 'month')}" if hidden else month_in_words(month)
        return {
            "today": "" if "date" in hide else today,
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
        form = Form(explanation=self._explanation, task=self._variant.task, items=tuple(items))
        form = self._forms.setdefault(form, form)
        return values | {
            "text": render_text(turn.text, values, f"The text of turn {turn.name!r}"),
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
    if first.text or len(first.ask) > 1:
        return {}
    templates = dict(questions[first.ask[0]].templates)
    has_other_series = any(q.series for name, q in questions.items() if name not in first.ask)
    if has_other_series or not study.data.months or {"data", "date"} & set(variant.hide):
        templates.pop("data", None)
    return templates
