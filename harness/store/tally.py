"""What the log amounts to: answers, failures and money. Runs and reports share this reading."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from harness.providers.reading import read_reply
from harness.store.ledger import Ledger
from harness.store.log import Attempt
from harness.store.manifest import Cell, Trial
from harness.study.answers import Answer, InvalidAnswerError, parse_answer

Verdict = Literal["valid", "cut_off", "refused", "malformed", "errors"]


@dataclass
class CellTally:
    answers: dict[int, Answer] = field(default_factory=dict)
    """By repetition. The first valid answer stands."""
    answer_ids: dict[int, str] = field(default_factory=dict)
    replayed: int = 0
    """How many of the answers were copied from another run."""
    declined: dict[int, str] = field(default_factory=dict)
    """The repetitions that the provider's policy refused, with its reason."""
    attempted: set[int] = field(default_factory=set)
    verdicts: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    costs: list[float | None] = field(default_factory=list)
    savings: list[float] = field(default_factory=list)
    served_models: Counter[str] = field(default_factory=Counter)
    endpoints: set[str] = field(default_factory=set)
    """Those that gave valid answers."""
    last_problem: str = ""


class Tally:
    def __init__(self, cells: Iterable[Cell], ledger: Ledger) -> None:
        self.ledger = ledger
        self._cells = {cell.key: cell for cell in cells}
        self.by_key: defaultdict[str, CellTally] = defaultdict(CellTally)
        self.outside: Counter[str] = Counter()
        """Responses in the log that belong to no cell, by key."""
        self.logged_cost = self._logged_worst_cases = 0.0
        self.unpriced_calls = 0

    def add(self, attempt: Attempt) -> Verdict:
        self.ledger.unsettled.pop(attempt.id, None)
        if not attempt.replayed:
            self.logged_cost += attempt.cost or 0
            self._logged_worst_cases += (attempt.cost or 0) * attempt.worst_case
            self.unpriced_calls += attempt.cost is None and attempt.via != "pasted"
        if attempt.key not in self._cells:
            self.outside[attempt.key] += attempt.status == 200
            return "errors"
        tally = self.by_key[attempt.key]
        verdict = self._judge(attempt, tally)
        tally.attempted.add(attempt.rep)
        tally.verdicts[verdict] += 1
        tally.costs.append(attempt.cost)
        if attempt.cache_saving:
            tally.savings.append(attempt.cache_saving)
        if usage := attempt.usage:
            for kind in ("input", "output", "cache_read", "cache_write", "reasoning"):
                tally.tokens[kind] += getattr(usage, kind)
        return verdict

    def _judge(self, attempt: Attempt, tally: CellTally) -> Verdict:
        cell = self._cells[attempt.key]
        reply = read_reply(attempt.provider, attempt.status, attempt.response, cell.prefix_length)
        if reply.ending != "complete":
            if reply.ending != "errors":
                tally.last_problem = attempt.error or reply.problem
            if reply.final:
                tally.declined[attempt.rep] = reply.problem
            return reply.ending
        try:
            answer = parse_answer(reply.text, cell.task, cell.months)
        except InvalidAnswerError as error:
            tally.last_problem = str(error)
            return "malformed"
        if attempt.rep not in tally.answers:
            tally.answers[attempt.rep] = answer
            tally.answer_ids[attempt.rep] = attempt.id
            tally.replayed += attempt.replayed
            if attempt.served_model:
                tally.served_models[attempt.served_model] += 1
            if attempt.endpoint:
                tally.endpoints.add(attempt.endpoint)
        return "valid"

    def is_answered(self, trial: Trial) -> bool:
        return trial.rep in self.by_key[trial.cell.key].answers

    def is_settled(self, trial: Trial) -> bool:
        """Whether it is never asked again: it has an answer, or the provider's policy bars one."""
        return self.is_answered(trial) or trial.rep in self.by_key[trial.cell.key].declined

    def missing(self, cells: Iterable[Cell]) -> list[Trial]:
        return [trial for cell in cells for trial in cell.trials() if not self.is_answered(trial)]

    @property
    def unconfirmed(self) -> float:
        """The part of `spent` that is a worst case, not a known cost."""
        return self._logged_worst_cases + sum(self.ledger.unsettled.values())

    @property
    def spent(self) -> float:
        """Everything bought in this folder, with calls lost or still out at their worst case."""
        return self.logged_cost + sum(self.ledger.unsettled.values())
