"""What the log amounts to: answers, failures and money. Runs and reports share this reading."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from harness.providers.base import Reply
from harness.store.accepted import Accepted, CellAnswers, Shelf
from harness.store.bills import Bills
from harness.store.cut_prompts import ReplyReader
from harness.store.ledger import Ledger
from harness.store.log import Attempt
from harness.store.manifest import Cell, Trial, TrialKey, text_mark
from harness.store.memory import Slot
from harness.store.waits import Waits
from harness.study.answers.spelling import InvalidAnswerError
from harness.study.blanks import Blank, Said
from harness.study.conversation import Conversation, Message
from harness.study.definitions import mark

Verdict = Literal["valid", "cut_off", "refused", "malformed", "errors"]
TOKENS = ("input", "output", "reasoning", "cache_read", "cache_write")


@dataclass
class ModelTotals:
    """The attempts behind one model's results."""

    verdicts: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    cost: float = 0.0
    """NaN if any call's price is unknown."""
    cache_saving: float = 0.0
    served_models: Counter[str] = field(default_factory=Counter)
    endpoints: set[str] = field(default_factory=set)
    """Those that gave valid answers."""
    replayed: int = 0
    """How many of the answers were copied from another run."""
    last_problem: str = ""


class LogSummary:
    """The answer to each trial of `cells`, and what all attempts cost. `add` takes each in turn."""

    def __init__(
        self,
        cells: Iterable[Cell],
        ledger: Ledger,
        prompts: Callable[[str], str],
        passed_over: Collection[str] = (),
    ) -> None:
        """`passed_over` are the ids of valid answers that do not stand (see forks.py)."""
        self.ledger = ledger
        cells = list(cells)
        self.cells = {cell.key: cell for cell in cells}
        self.waits = Waits(cells)
        self.replies = ReplyReader(self.cells, prompts)
        self._passed_over = passed_over
        self.has_forks = False
        """Whether a trial's first valid answer may not be the one that stands."""
        self._continued = {cell.after for cell in cells}
        self._ids: dict[TrialKey, str] = {}
        """For each wait that is over, by repetition: its answer's id, or a mark of a meeting's."""
        self._spoken: Counter[TrialKey] = Counter()
        """How many of a meeting have answered."""
        self._barred: set[TrialKey] = set()
        """The trials that wait for one that was declined."""
        self._twins: dict[tuple[str, str], list[Trial]] | None = None
        """By coding and `text_mark`, the trials that code an answer with that text."""
        self._blank = lru_cache(256)(lambda name: Blank.model_validate_json(prompts(name)))
        self._heard = lru_cache(256)(self._said)
        self._filled = lru_cache(256)(self._fill)
        self.models: defaultdict[str, ModelTotals] = defaultdict(ModelTotals)
        self.bills = Bills()
        self.stored_prompt = prompts
        self.shelf = Shelf()
        self._answers: dict[str, dict[int, int]] = {}
        """Where on the shelf each answer is, by key and repetition."""
        self.failures: dict[TrialKey, Counter[str]] = {}
        """The verdicts on each trial's attempts that gave no answer."""
        self.declined: dict[TrialKey, str] = {}
        """The trials that the provider's policy refused, with its reason."""
        self.newly_invalid: set[TrialKey] = set()
        """Trials whose last response is invalid now, and was not known to be when it came."""
        self.outside: Counter[str] = Counter()
        """Responses in the log that belong to no cell, by key."""
        self.outside_trials: dict[TrialKey, Slot] = {}
        """Where each of those stood when it was asked."""
        self.attempts = self.lost_lines = self.unpriced_calls = 0
        self.logged_cost = self._logged_worst_cases = 0.0

    def add(self, attempt: Attempt, reply: Reply | None = None) -> Verdict:
        self.ledger.unsettled.pop(attempt.id, None)
        self.attempts += 1
        if attempt.rejected:
            self.ledger.rejected.add(attempt.id)
        cell = self.cells.get(attempt.key)
        reply = self.replies.read(attempt, reply)
        is_error = reply.ending == "errors"
        # Format 1 booked an error that came with status 200 at its worst case.
        cost = 0.0 if is_error and attempt.status == 200 and attempt.worst_case else attempt.cost
        is_called = not (attempt.replayed or attempt.via == "pasted")
        if is_called:
            self.logged_cost += cost or 0
            if attempt.worst_case:
                self._logged_worst_cases += cost or 0
            self.unpriced_calls += cost is None
        if cell is None or attempt.follows != self.follows(Trial(cell, attempt.rep)):
            self.outside[attempt.key] += attempt.status == 200 and not is_error
            self.has_forks |= cell is not None
            if is_called and not is_error and cell:
                self.newly_invalid.add((attempt.key, attempt.rep))
            elif not (is_error or cell):
                slot = Slot(*attempt.place, attempt.turn, attempt.rep)
                self.outside_trials[attempt.key, attempt.rep] = slot
            was_valid = reply.ending == "complete" and attempt.id not in self.ledger.rejected
            self.bills.add(attempt, reply, settles=was_valid, in_design=False)
            return "errors"
        trial, totals = Trial(cell, attempt.rep), self.models[cell.model]
        verdict = self._judge(attempt, reply, trial, totals)
        self.newly_invalid.discard(trial.key)
        if verdict != "valid":
            self.failures.setdefault(trial.key, Counter())[verdict] += 1
            if is_called and not is_error and attempt.id not in self.ledger.rejected:
                self.newly_invalid.add(trial.key)
        self.bills.add(attempt, reply, settles=verdict == "valid", in_design=True)
        totals.verdicts[verdict] += 1
        totals.cost += float("nan") if cost is None else cost
        totals.cache_saving += attempt.cache_saving or 0
        for kind in TOKENS if attempt.usage else ():
            totals.tokens[kind] += getattr(attempt.usage, kind)
        return verdict

    def _judge(self, attempt: Attempt, reply: Reply, trial: Trial, totals: ModelTotals) -> Verdict:
        if reply.ending != "complete":
            if reply.ending != "errors":
                totals.last_problem = attempt.error or reply.problem
            if reply.final:
                self.declined[trial.key] = reply.problem
                self._bar([trial.key])
            return reply.ending
        try:
            answer = trial.cell.form.read(reply.text)
        except InvalidAnswerError as error:
            totals.last_problem = str(error)
            return "malformed"
        if attempt.id in self._passed_over:
            return "valid"
        standing = self.answer(trial)
        self.has_forks |= standing is not None and standing.id in self.ledger.rejected
        if standing is None or attempt.replaces == standing.id:
            if standing:  # What waited for an answer belongs to that answer.
                for cell in (trial.cell, *self.waits.behind([attempt.key])):
                    self._forget(Trial(cell, trial.rep))
            served = attempt.served_model or ""
            text = reply.text if attempt.key in self._continued else ""
            self._keep(
                trial, Accepted(answer, attempt.id, served, attempt.started, text, attempt.filled)
            )
            totals.replayed += attempt.replayed
            totals.served_models.update(filter(None, [attempt.served_model]))
            totals.endpoints.update(filter(None, [attempt.endpoint]))
        return "valid"

    def _keep(self, trial: Trial, accepted: Accepted) -> None:
        key, rep = trial.key
        self._answers.setdefault(key, {})[rep] = self.shelf.put(accepted)
        if not trial.cell.coding:
            self._twins = None
        meetings = self.waits.meetings(key)
        if meetings or self.waits.is_awaited(key):
            self._ids[trial.key] = accepted.id
        for meeting in meetings:
            self._spoken[meeting, rep] += 1
            if self._spoken[meeting, rep] == len(members := self.waits.sources(meeting)):
                self._ids[meeting, rep] = mark([self._ids[cell.key, rep] for cell in members])
        if trial.key in self.declined:
            self._barred.clear()
            self._bar(self.declined)

    def _forget(self, trial: Trial) -> None:
        if self._answers.get(trial.cell.key, {}).pop(trial.rep, None) is None:
            return
        self._ids.pop(trial.key, None)
        for meeting in self.waits.meetings(trial.cell.key):
            self._spoken[meeting, trial.rep] -= 1
            self._ids.pop((meeting, trial.rep), None)

    def _bar(self, declined: Iterable[TrialKey]) -> None:
        for key, rep in declined:
            if rep not in self._answers.get(key, ()):
                self._barred.update((cell.key, rep) for cell in self.waits.behind([key]))

    def before(self, trial: Trial) -> Trial | None:
        """The turn before, in the same conversation."""
        cell = self.cells.get(trial.cell.after or "")
        return Trial(cell, trial.rep) if cell else None

    def follows(self, trial: Trial) -> str | None:
        """What an attempt records of the answers that it waited for. None until all are in."""
        cell, rep = trial
        if not cell.waits:
            return self._ids.get((cell.after, rep)) if cell.after else None
        ids = [self._ids.get((wait, rep)) for wait in (cell.after, *cell.waits) if wait]
        return mark(ids) if all(ids) else None

    def is_ready(self, trial: Trial) -> bool:
        """Whether all the answers that it waits for are in."""
        cell, rep = trial
        return all((wait, rep) in self._ids for wait in (cell.after, *cell.waits) if wait)

    def is_due(self, trial: Trial) -> bool:
        """Whether it can be asked now."""
        return self.is_ready(trial) and not self.is_settled(trial)

    def freed_by(self, trial: Trial) -> list[TrialKey]:
        """The trials for which this one's answer has ended a wait. They may have others."""
        key, rep = trial.key
        over = (wait for wait in (key, *self.waits.meetings(key)) if (wait, rep) in self._ids)
        return [(cell.key, rep) for wait in over for cell in self.waits.waiting_for(wait)]

    def held_up(self) -> tuple[list[Trial], set[TrialKey]]:
        """The failed trials that others wait for, and all those others."""
        tried = (Trial(self.cells[key], rep) for key, rep in self.failures)
        failed = [trial for trial in tried if self.is_ready(trial) and not self.is_answered(trial)]
        failed = [trial for trial in failed if any(self.waits.behind([trial.cell.key]))]
        held = {
            (cell.key, rep)
            for rep in {trial.rep for trial in failed}
            for cell in self.waits.behind(t.cell.key for t in failed if t.rep == rep)
        }
        return failed, held

    def filled(self, trial: Trial) -> str | None:
        """What stands in the prompt's blank. None if it has none, or must still wait."""
        if not (trial.cell.blank and trial.cell.key in self.cells):
            return None
        if (accepted := self.answer(trial)) and accepted.filled is not None:
            return accepted.filled
        follows = self.follows(trial)
        return self._filled(trial.key, follows) if follows else None

    def _fill(self, key: TrialKey, _follows: str) -> str:
        """The last argument keeps a cache from outliving the answers, as in `_said`."""
        cell, rep = self.cells[key[0]], key[1]
        heard = [self._heard((wait, rep), self._ids[wait, rep]) for wait in cell.waits]
        return self._blank(cell.blank).filled(cell.persona, heard)

    def _said(self, wait: TrialKey, _ids: str) -> list[Said]:
        name, rep = wait
        cells = self.waits.sources(name)
        return [Said(cell.persona, cell.form, self.answers(cell)[rep].answer) for cell in cells]

    def coded_text(self, trial: Trial) -> str:
        """What a coder's trial reads, once the answer that it waits for is in."""
        [said] = self._said((trial.cell.waits[0], trial.rep), "")
        return said.text(trial.cell.of)

    def twins(self, cell: Cell) -> list[Trial]:
        """For a text of the user's labels, the trials that code an answer with the same text."""
        if not cell.own_text:
            return []
        if self._twins is None:
            self._twins = {}
            # By key, so that the order in which cells were planned leaves no trace.
            for coder in (self.cells[key] for key in sorted(self.cells) if self.cells[key].of):
                for rep in sorted(self._answers.get(coder.waits[0], ())):
                    text = text_mark(self.coded_text(trial := Trial(coder, rep)))
                    self._twins.setdefault((coder.coding, text), []).append(trial)
        return self._twins.get((cell.coding, cell.own_text), [])

    def prompt(self, trial: Trial, prompts: Callable[[str], str]) -> str:
        """The text of one turn, with its blank filled if it can be."""
        text, filled = prompts(trial.cell.prompt), self.filled(trial)
        if filled is None or trial.cell.blank_at is None:
            return text
        start, end = trial.cell.blank_at
        return text[:start] + filled + text[end:]

    def conversation(self, trial: Trial, prompts: Callable[[str], str]) -> Conversation:
        """What a trial sends. An earlier turn that has no answer yet is given an empty one."""
        cell, text = trial.cell, self.prompt(trial, prompts)
        asked = Message("user", text[cell.system_length :])
        if (earlier := self.before(trial)) is None:
            return Conversation((asked,), cell.prefix_length, text[: cell.system_length])
        so_far, accepted = self.conversation(earlier, prompts), self.answer(earlier)
        reply = Message("assistant", accepted.text if accepted else "")
        return replace(so_far, messages=(*so_far.messages, reply, asked))

    def answers(self, cell: Cell) -> CellAnswers:
        """By repetition. The first valid answer stands, unless a pasted one corrects it."""
        return CellAnswers(self.shelf, self._answers.get(cell.key, {}))

    def answer(self, trial: Trial) -> Accepted | None:
        return self.answers(trial.cell)[trial.rep] if self.is_answered(trial) else None

    def is_answered(self, trial: Trial) -> bool:
        return trial.rep in self._answers.get(trial.cell.key, ())

    def is_attempted(self, trial: Trial) -> bool:
        return self.is_answered(trial) or trial.key in self.failures

    def is_settled(self, trial: Trial) -> bool:
        """Whether it is never asked again: it has an answer, or the provider's policy bars one."""
        return self.is_answered(trial) or trial.key in self.declined or trial.key in self._barred

    def missing(self, cells: Iterable[Cell]) -> list[Trial]:
        """A turn that several variants share comes once, and a text with `twins` not at all."""
        distinct: dict[str, Cell] = {}
        for cell in cells:
            if not self.twins(cell):
                distinct.setdefault(cell.key, cell)
        return [t for cell in distinct.values() for t in cell.trials() if not self.is_answered(t)]

    @property
    def unconfirmed(self) -> float:
        """The part of `spent` that is a worst case, not a known cost."""
        return self._logged_worst_cases + sum(self.ledger.unsettled.values())

    @property
    def spent(self) -> float:
        """Everything bought in this folder, with calls lost or still out at their worst case."""
        return self.logged_cost + sum(self.ledger.unsettled.values())
