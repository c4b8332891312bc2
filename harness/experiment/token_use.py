"""How many tokens a call takes: from the folder's comparable answers, or else as a guess."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import fmean, linear_regression, pstdev
from typing import NamedTuple, TypeVar

from harness._util.errors import HarnessError
from harness.experiment.runner.model_runner import MAX_ASKS
from harness.providers import get_provider
from harness.store.bills import Bill, request_mark
from harness.store.folder import Plan
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Trial
from harness.study.answers.form import Form
from harness.study.blanks import Said
from harness.study.coding import OF_EXPLANATION
from harness.study.models import Model

T = TypeVar("T")

# The guess. Tables of numbers take more tokens than prose does.
_TOKENS_PER_DIGIT, _CHARACTERS_PER_TOKEN = 0.8, 3.5
_TEXT_TOKENS, _TOKENS_PER_NUMBER, _REASONING_TOKENS = 250, 12, 400
# If more of an answer than this is numbers that recorded ones lack, its length is a guess.
_MOST_ADDED = 0.25
_NO_REASONING = re.compile(r'effort": "none"|"type": "disabled"')
# Measuring a call means rebuilding its messages, and a few tell as much as all.
_MOST_MEASURED = 24
# Prompts that differ less than this in length do not show what a further character adds.
_LEAST_SPREAD = 0.05


class Kind(NamedTuple):
    """Calls of one kind get answers of about one length."""

    model: str
    shape: tuple[object, ...]
    """What the form asks for, whatever the vintage."""
    turn: str
    variant: str
    numbers: int
    """How many the form asks for. One vintage can ask for more periods than another."""


class _Described(NamedTuple):
    form: Form
    """Keeping it keeps its id taken."""
    shape: tuple[object, ...]
    numbers: int
    schema_size: int


@dataclass(frozen=True)
class TokenUse:
    """The mean call of one kind."""

    output: float
    """Tokens, with the reasoning."""
    reasoning: float
    reply: float
    """Characters, which a later turn sends back."""
    texts: dict[str, float] = field(default_factory=dict)
    """The characters of the explanation, and of each answer in words."""
    asks: float = 1.0
    """Calls for each answer."""
    fixed_input: float = 0.0
    per_character: float = 1 / _CHARACTERS_PER_TOKEN
    is_recorded: bool = False

    def input(self, characters: float) -> float:
        return max(self.fixed_input + self.per_character * characters, 1)


class _Call(NamedTuple):
    bill: Bill
    form: Form


class TokenUses:
    """What calls take, for each kind."""

    def __init__(self, plan: Plan, logged: LogSummary) -> None:
        self._plan, self._logged, self._models = plan, logged, plan.manifest.every_model
        self._shapes: dict[int, _Described] = {}
        self._uses: dict[Kind, TokenUse] = {}
        self._slopes: dict[str, float] = {}
        self._calls: defaultdict[Kind, list[_Call]] = defaultdict(list)
        self._points: dict[Kind, list[tuple[int, int]]] = {}
        requests = self._requests() if any(bill.request for bill in logged.bills) else {}
        for bill in logged.bills:
            cell = logged.cells.get(bill.key) or requests.get((bill.model, bill.turn, bill.request))
            if cell and cell.model in self._models:
                kind = self.kind(cell)._replace(variant=bill.variant)
                self._calls[kind].append(_Call(bill, cell.form))

    def kind(self, cell: Cell) -> Kind:
        described = self._described(cell.form)
        return Kind(cell.model, described.shape, cell.turn, cell.variant, described.numbers)

    def schema_size(self, form: Form) -> int:
        return self._described(form).schema_size

    def of(self, cell: Cell) -> TokenUse:
        """From the most alike calls that there are: those that share most of the kind's fields."""
        if (kind := self.kind(cell)) not in self._uses:
            alike = ([k for k in self._calls if k[:size] == kind[:size]] for size in (5, 4, 3, 2))
            kinds = next(filter(None, alike), None)
            self._uses[kind] = self._recorded(kinds, cell) if kinds else self._guess(cell)
        return self._uses[kind]

    def bills(self, label: str) -> list[Bill]:
        return [call.bill for k, own in self._calls.items() if k.model == label for call in own]

    def output_error(self, label: str) -> float:
        """The relative standard error of the output for each answer. NaN if one cannot tell."""
        groups: defaultdict[object, list[Bill]] = defaultdict(list)
        for kind, calls in self._calls.items():
            if kind.model == label:
                groups[kind.shape, kind.turn] += (call.bill for call in calls)
        squares = total = count = 0.0
        for bills in groups.values():
            output, settled = sum(b.usage.output for b in bills), sum(b.settles for b in bills)
            mean = output / max(settled, 1)
            squares += sum((bill.usage.output - mean * bill.settles) ** 2 for bill in bills)
            total, count = total + output, count + len(bills)
        if count <= len(groups) or not total:
            return math.nan
        return math.sqrt(squares * count / (count - len(groups))) / total

    def _described(self, form: Form) -> _Described:
        # By identity, since hashing a form is slow.
        if id(form) not in self._shapes:
            items = ((i.answer.name, len(i.answer.layout())) for i in form.items)
            schema = form.answer_schema
            is_first = next(iter(schema["properties"])) == form.explanation
            shape = form.task, bool(form.explanation), is_first, *items
            numbers = sum((len(i.periods) or 1) * (len(i.answer.layout()) or 1) for i in form.items)
            self._shapes[id(form)] = _Described(form, shape, numbers, len(json.dumps(schema)))
        return self._shapes[id(form)]

    def _requests(self) -> dict[object, Cell]:
        """An answer that an edit took out still counts if its parameters and schema are today's."""
        cells = {(c.model, c.turn, id(c.form)): c for c in self._logged.cells.values()}
        found: dict[object, Cell] = {}
        for cell in cells.values():
            if model := self._models.get(cell.model):
                parameters = get_provider(model.provider).parameters
                if (request := parameters(model, cell.answer_schema)) != parameters(model, {}):
                    found[cell.model, cell.turn, request_mark(request)] = cell
        return found

    def _recorded(self, kinds: list[Kind], cell: Cell) -> TokenUse:
        calls = [call for kind in kinds for call in self._calls[kind]]
        bills = [call.bill for call in calls]
        settled = [bill for bill in bills if bill.settles]
        reply = fmean(bill.characters for bill in settled or bills)
        output = fmean(bill.usage.output for bill in bills)
        numbers = fmean(self._described(call.form).numbers for call in calls)
        added = _TOKENS_PER_NUMBER * (self._described(cell.form).numbers - numbers)
        added = max(added, -output / 2)
        return TokenUse(
            output=output + added,
            reasoning=fmean(bill.usage.reasoning for bill in bills),
            reply=max(reply + added / _TOKENS_PER_DIGIT, 0),
            texts=self._texts(calls, cell.form, reply),
            asks=min(len(bills) / len(settled), MAX_ASKS) if settled else MAX_ASKS,
            fixed_input=self._fixed_input(kinds, cell.model),
            per_character=self._slope(cell.model),
            is_recorded=abs(added) <= _MOST_ADDED * output,
        )

    def _guess(self, cell: Cell) -> TokenUse:
        """Answers to other forms still show the model's tokenizer, and how long it reasons."""
        model, form = self._models.get(cell.model, Model()), cell.form
        texts = dict.fromkeys(_text_names(form), _TEXT_TOKENS * _CHARACTERS_PER_TOKEN)
        numbers = self._described(form).numbers
        answer = min(_TEXT_TOKENS * len(texts) + _TOKENS_PER_NUMBER * numbers, model.max_tokens)
        reasoning: float = _REASONING_TOKENS
        if bills := self.bills(cell.model):
            reasoning = fmean(bill.usage.reasoning for bill in bills)
        elif _NO_REASONING.search(json.dumps(model.params)):
            reasoning = 0
        reasoning = min(reasoning, model.max_tokens - answer)
        use = TokenUse(answer + reasoning, reasoning, answer * _CHARACTERS_PER_TOKEN, texts)
        fixed = self._fixed_input([], cell.model)
        return replace(use, fixed_input=fixed, per_character=self._slope(cell.model))

    def _texts(self, calls: list[_Call], form: Form, reply: float) -> dict[str, float]:
        names, cells, lengths = _text_names(form), self._logged.cells, defaultdict(list)
        for bill, own in spaced(calls, 10 * _MOST_MEASURED) if names else ():
            if not bill.request and (kept := self._logged.answer(Trial(cells[bill.key], bill.rep))):
                for name, own_name in zip(names, _text_names(own), strict=True):
                    lengths[name].append(len(Said("", own, kept.answer).text(own_name)))
        rest = max(reply - len(form.example), 0) / max(len(names), 1)
        return {name: fmean(lengths[name]) if lengths[name] else rest for name in names}

    def _measured(self, kinds: Iterable[Kind]) -> list[tuple[int, int]]:
        """The characters and the tokens that some calls of these kinds sent."""
        found, logged = [], self._logged
        for kind in kinds:
            if kind not in self._points:
                own = self._points[kind] = []
                for bill, form in spaced(self._calls[kind], _MOST_MEASURED):
                    with suppress(HarnessError):  # The prompt of an earlier design may be gone.
                        if bill.prompt:
                            text = self._prompt(bill.prompt)
                        elif bill.request:
                            continue
                        else:
                            trial = Trial(logged.cells[bill.key], bill.rep)
                            text = logged.conversation(trial, self._prompt).text
                        own.append((len(text) + self.schema_size(form), bill.usage.input))
            found += self._points[kind]
        return found

    def _prompt(self, digest: str) -> str:
        return self._plan.prompts.get(digest) or self._logged.stored_prompt(digest)

    def _kinds_of(self, label: str) -> list[Kind]:
        return spaced([kind for kind in self._calls if kind.model == label], _MOST_MEASURED)

    def _fixed_input(self, kinds: list[Kind], label: str) -> float:
        """The line from characters to tokens goes through the mean of the most alike calls."""
        points = self._measured(spaced(kinds, _MOST_MEASURED))
        points = points or self._measured(self._kinds_of(label))
        slope = self._slope(label)
        return fmean(tokens - slope * size for size, tokens in points) if points else 0.0

    def _slope(self, label: str) -> float:
        """The tokens that a further character adds."""
        if label not in self._slopes:
            points = self._measured(self._kinds_of(label))
            self._slopes[label] = _fitted_slope(points) if points else self._guessed_slope(label)
        return self._slopes[label]

    def _guessed_slope(self, label: str) -> float:
        cells = [cell for cell in self._plan.manifest.cells if cell.model == label]
        text = "".join(self._prompt(cell.prompt) for cell in spaced(cells, _MOST_MEASURED))
        digits = sum(map(text.count, "0123456789")) / max(len(text), 1)
        # Other scripts take more bytes for a character, and more tokens.
        others = len(text.encode()) / len(text) - digits if text else 1
        return digits * _TOKENS_PER_DIGIT + others / _CHARACTERS_PER_TOKEN


def spaced(items: Sequence[T], most: int) -> list[T]:
    """At most that many, taken evenly."""
    count = min(len(items), most)
    return [items[place * len(items) // count] for place in range(count)]


def _fitted_slope(points: list[tuple[int, int]]) -> float:
    sizes, tokens = zip(*points, strict=True)
    ratio = sum(tokens) / sum(sizes)
    if pstdev(sizes) < _LEAST_SPREAD * fmean(sizes):
        return float(ratio)
    return float(min(max(linear_regression(sizes, tokens).slope, ratio / 4), 2 * ratio))


def _text_names(form: Form) -> list[str]:
    in_words = [item.question for item in form.items if item.answer.name == "text"]
    return [OF_EXPLANATION, *in_words] if form.explanation else in_words
