"""What the log amounts to: answers, failures and money. Runs and reports share this reading."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from harness.providers.base import Reply
from harness.providers.reading import read_reply
from harness.store.ledger import Ledger
from harness.store.log import Attempt
from harness.store.manifest import Cell, Trial
from harness.study.answers.form import Answer
from harness.study.answers.spelling import InvalidAnswerError

Verdict = Literal["valid", "cut_off", "refused", "malformed", "errors"]


@dataclass
class CellTally:
    answers: dict[int, Answer] = field(default_factory=dict)
    """By repetition. The first valid answer stands, unless a pasted one corrects it."""
    answer_ids: dict[int, str] = field(default_factory=dict)
    served: dict[int, str] = field(default_factory=dict)
    """The model that gave each answer, as its server named it."""
    replayed: int = 0
    """How many of the answers were copied from another run."""
    declined: dict[int, str] = field(default_factory=dict)
    """The repetitions that the provider's policy refused, with its reason."""
    attempted: set[int] = field(default_factory=set)
    verdicts: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    costs: list[float | None] = field(default_factory=list)
    savings: list[float] = field(default_factory=list)
    endpoints: set[str] = field(default_factory=set)
    """Those that gave valid answers."""
    last_problem: str = ""

    @property
    def served_models(self) -> Counter[str]:
        return Counter(self.served.values())


class Tally:
    def __init__(self, cells: Iterable[Cell], ledger: Ledger) -> None:
        self.ledger = ledger
        self._cells = {cell.key: cell for cell in cells}
        self.by_key: defaultdict[str, CellTally] = defaultdict(CellTally)
        self.outside: Counter[str] = Counter()
        """Responses in the log that belong to no cell, by key."""
        self.outside_places: set[tuple[str, str, str, str, int]] = set()
        """The model, persona, vintage, variant and repetition that each of those was bought for."""
        self.newly_invalid: dict[tuple[str, int], str] = {}
        """Trials whose last response is invalid now, and was not known to be when it came."""
        self.attempts = self.lost_lines = 0
        self.logged_cost = self._logged_worst_cases = 0.0
        self.unpriced_calls = 0

    def add(self, attempt: Attempt) -> Verdict:
        self.ledger.unsettled.pop(attempt.id, None)
        self.attempts += 1
        cell = self._cells.get(attempt.key)
        size = (cell.prefix_length, cell.fewest_tokens) if cell else (0, 0)
        reply = read_reply(attempt.provider, attempt.status, attempt.response, *size)
        # Format 1 booked an error that came with status 200 at its worst case.
        cost = (
            0.0
            if reply.ending == "errors" and attempt.status == 200 and attempt.worst_case
            else attempt.cost
        )
        is_bought = not (attempt.replayed or attempt.via == "pasted" or reply.ending == "errors")
        if not attempt.replayed:
            self.logged_cost += cost or 0
            self._logged_worst_cases += (cost or 0) * attempt.worst_case
            self.unpriced_calls += cost is None and attempt.via != "pasted"
        if cell is None:
            self.outside[attempt.key] += attempt.status == 200 and reply.ending != "errors"
            if is_bought:
                self.outside_places.add((*attempt.place, attempt.rep))
            return "errors"
        tally = self.by_key[attempt.key]
        verdict = self._judge(attempt, reply, cell, tally)
        self.newly_invalid.pop((attempt.key, attempt.rep), None)
        if verdict != "valid" and is_bought and attempt.id not in self.ledger.rejected:
            self.newly_invalid[attempt.key, attempt.rep] = attempt.id
        tally.attempted.add(attempt.rep)
        tally.verdicts[verdict] += 1
        tally.costs.append(cost)
        if attempt.cache_saving:
            tally.savings.append(attempt.cache_saving)
        if usage := attempt.usage:
            for kind in ("input", "output", "cache_read", "cache_write", "reasoning"):
                tally.tokens[kind] += getattr(usage, kind)
        return verdict

    def _judge(self, attempt: Attempt, reply: Reply, cell: Cell, tally: CellTally) -> Verdict:
        if reply.ending != "complete":
            if reply.ending != "errors":
                tally.last_problem = attempt.error or reply.problem
            if reply.final:
                tally.declined[attempt.rep] = reply.problem
            return reply.ending
        try:
            answer = cell.form.read(reply.text)
        except InvalidAnswerError as error:
            tally.last_problem = str(error)
            return "malformed"
        if attempt.rep not in tally.answers or attempt.replaces == tally.answer_ids[attempt.rep]:
            tally.answers[attempt.rep] = answer
            tally.answer_ids[attempt.rep] = attempt.id
            tally.replayed += attempt.replayed
            if attempt.served_model:
                tally.served[attempt.rep] = attempt.served_model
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
