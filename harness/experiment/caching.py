"""Which calls write shared text to a service's cache, and which read it."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from harness._util.defaults import DEFAULT_CONCURRENCY
from harness.experiment.order import has_readings, interleaved
from harness.experiment.shared_text import SharedText, Stretch
from harness.providers import get_provider
from harness.store.folder import Plan
from harness.store.manifest import Cell, Trial, TrialKey
from harness.study.answers.form import Form
from harness.study.conversation import Break
from harness.study.models import Model

_MOST_MARKERS = 4
# A call with reasoning takes about this long, which says how many calls an entry outlasts.
_SECONDS_A_CALL = 30
# A marker on too short a text is ignored at no cost, so this errs low.
_FEWEST_CHARACTERS_PER_TOKEN = 1.5
# Less than this is not worth another call's wait.
_SMALLEST_GAIN = 40
# A batch's calls run in no order, and many miss. A write then pays only if many could read it.
_FEWEST_CALLS_IN_A_BATCH = 8


class CacheUse(NamedTuple):
    """Characters of one call's input."""

    read: int = 0
    written: int = 0


@dataclass(eq=False, slots=True)
class Entry:
    """The start of a conversation, from its writing to the cache until it lapses."""

    stretch: Stretch
    last_used: int
    """A position in the order of the calls."""
    calls: int = 0


class CachePlan:
    """The entries that each of one model's trials marks, if they are asked in this order."""

    def __init__(
        self,
        model: Model,
        trials: list[Trial],
        cells: Mapping[str, Cell],
        prompts: Callable[[str], str],
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        batch: bool = False,
        characters_per_token: float = _FEWEST_CHARACTERS_PER_TOKEN,
    ) -> None:
        provider = get_provider(model.provider)
        self._rules = provider.cache_rules(model)
        self._shortest = self._rules.fewest_tokens * characters_per_token
        self._reach = len(trials) if batch else concurrency * self._rules.seconds // _SECONDS_A_CALL
        self._fewest_readers = _FEWEST_CALLS_IN_A_BATCH - 1 if batch else 1
        self._entries: dict[TrialKey, list[Entry]] = {}
        self._divided: set[Stretch] = set()
        self.use: dict[TrialKey, CacheUse] = {}

        @cache
        def settings(form: Form) -> str:
            return json.dumps(provider.parameters(model, form.answer_schema))

        tree = SharedText(cells, prompts)
        # Another schema starts another cache. In batches, each turn comes hours after the last.
        groups: defaultdict[object, dict[int, Stretch]] = defaultdict(dict)
        for position, trial in enumerate(trials):
            end = tree.add(trial)
            groups[settings(trial.cell.form), end.part if batch else 0][position] = end
        for ends in groups.values():
            self._plan(trials, ends)

    def entries(self, trial: Trial) -> list[Entry]:
        """Those that the trial marks, to read or to write them, with the shortest first."""
        return self._entries.get(trial.key, [])

    def breaks(self, trial: Trial) -> tuple[Break, ...]:
        """All who share an entry divide its text alike, whichever of the parts they mark."""
        if not (marked := [entry.stretch for entry in self.entries(trial)]):
            return ()
        divided = (stretch for stretch in marked[-1].path() if stretch in self._divided)
        return tuple(Break(each.part, each.end, each in marked) for each in divided)

    def _plan(self, trials: list[Trial], ends: dict[int, Stretch]) -> None:
        paths = {end: self._markable(end) for end in set(ends.values())}
        to_come: defaultdict[Stretch, deque[int]] = defaultdict(deque)
        for position, end in ends.items():
            for stretch in paths[end]:
                to_come[stretch].append(position)
        written: dict[Stretch, Entry] = {}
        for position, end in ends.items():
            held: list[Entry] = []
            wanted: list[Stretch] = []
            for stretch in paths[end]:
                (readers := to_come[stretch]).popleft()
                entry = written.get(stretch)
                if entry and position - entry.last_used <= self._reach:
                    held.append(entry)
                    wanted.clear()
                elif len(readers) >= self._fewest_readers and readers[0] - position <= self._reach:
                    wanted.append(stretch)
            read = held[-1].stretch.length if held else 0
            new = [Entry(each, position) for each in _best(wanted, read, to_come, bool(held))]
            # Spare markers keep the shorter entries alive, which other calls begin with.
            marked = held[:-1][: _MOST_MARKERS - 1 - len(new)] + held[-1:] + new
            for entry in marked:
                entry.last_used, entry.calls = position, entry.calls + 1
                written[entry.stretch] = entry
                self._divided.add(entry.stretch)
            if marked:
                key = trials[position].key
                self._entries[key] = marked
                self.use[key] = CacheUse(read, marked[-1].stretch.length - read)

    def _markable(self, end: Stretch) -> list[Stretch]:
        return [
            stretch
            for stretch in end.path()
            if stretch.length >= self._shortest
            and (self._rules.takes_answers or not stretch.is_answer)
        ]


def _best(
    wanted: list[Stretch], read: int, readers: Mapping[Stretch, deque[int]], is_reading: bool
) -> list[Stretch]:
    """The stretches whose writing saves most, as far as markers go, with the shortest first."""
    savings: dict[Stretch, int] = {}
    start = read
    for stretch, longer in zip(wanted, [*wanted[1:], None], strict=False):
        has_own_readers = longer is None or len(readers[stretch]) > len(readers[longer])
        if has_own_readers and stretch.length - start >= _SMALLEST_GAIN:
            savings[stretch] = (stretch.length - start) * len(readers[stretch])
            start = stretch.length
    best = sorted(savings, key=savings.__getitem__, reverse=True)[: _MOST_MARKERS - is_reading]
    return [stretch for stretch in savings if stretch in best]


def expected_cache_use(
    plan: Plan, trials: Iterable[Trial], batch: bool, characters_per_token: float = 2.0
) -> dict[TrialKey, CacheUse]:
    """What each trial reads and writes at the default concurrency, if no entry is lost."""
    by_model: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_model[trial.cell.model].append(trial)
    cells = {cell.key: cell for cell in plan.manifest.cells}
    models, found = plan.manifest.every_model, dict[TrialKey, CacheUse]()
    for label, own in by_model.items():
        found |= dict.fromkeys((trial.key for trial in own), CacheUse())
        found |= CachePlan(
            models[label],
            interleaved(own, has_readings(plan.manifest.study)),
            cells,
            plan.prompts.__getitem__,
            batch=batch,
            characters_per_token=characters_per_token,
        ).use
    return found
