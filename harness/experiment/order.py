"""The order in which trials are asked."""

from collections import Counter, defaultdict

from harness.store.manifest import Cell, Trial
from harness.study.definitions import digest
from harness.study.design import Study

# Few enough that a cached prefix is used again before it expires, and enough to warm side by side.
_VINTAGES_AT_A_TIME = _DOCUMENTS_AT_A_TIME = 8
_CALLS_WHILE_CACHED = 64
# With this many calls to read it, writing a vintage's text again in each repetition costs little.
_CALLS_THAT_REPAY_A_WRITE = 200
_FEW_PERSONAS = 10


def has_readings(study: Study) -> bool:
    """Whether each respondent is one reading of one document, named READER/DOCUMENT."""
    return bool(study.documents and study.documents.each)


def interleaved(trials: list[Trial], by_document: bool = False) -> list[Trial]:
    """Every respondent once before any twice, with a different one first in each repetition.

    Each respondent begins with another variant, and random arms take turns. A run that stops early,
    or a model that drifts, then bears on all personas and variants alike.
    """
    cells = {trial.cell.key: trial.cell for trial in trials}
    vintages = {v: i for i, v in enumerate(sorted({cell.vintage for cell in cells.values()}))}
    variants = {v: i for i, v in enumerate(dict.fromkeys(c.variant for c in cells.values()))}
    personas = _arm_by_arm(list(cells.values()), by_document)
    together = _vintages_at_a_time(len(cells) // max(len(vintages), 1))

    def turns_before(cell: Cell) -> int:
        return 1 + turns_before(cells[cell.after]) if cell.after in cells else 0

    def position(trial: Trial) -> tuple[int, ...]:
        cell = trial.cell
        vintage = vintages[cell.vintage]
        persona = (personas[cell.persona] + trial.rep - 1) % len(personas)
        first = personas[cell.persona] + trial.rep - 1 + vintage
        variant = (variants[cell.variant] - first) % len(variants)
        block = vintage // together
        return block, trial.rep, vintage, persona, turns_before(cell), variant

    return sorted(trials, key=position)


def _vintages_at_a_time(calls_in_each: int) -> int:
    if calls_in_each >= _CALLS_THAT_REPAY_A_WRITE:
        return _VINTAGES_AT_A_TIME
    return min(max(_CALLS_WHILE_CACHED // max(calls_in_each, 1), 1), _VINTAGES_AT_A_TIME)


def _mixed(cells: list[Cell], by_document: bool) -> list[str]:
    """Many respondents in an order that looks random, with each meeting's members together.

    A file may be sorted, and a run that stops early must not have asked only its first rows.
    """
    personas = list(dict.fromkeys(cell.persona for cell in cells))
    if len(personas) <= _FEW_PERSONAS:
        return personas
    meetings = {cell.persona: cell.meeting for cell in reversed(cells) if cell.meeting}
    personas.sort(key=lambda name: meetings.get(name) or digest("asked", name))
    if by_document:
        read = {name: name.rpartition("/")[2] for name in personas}
        ranks = {document: rank for rank, document in enumerate(dict.fromkeys(read.values()))}
        personas.sort(key=lambda name: ranks[read[name]] // _DOCUMENTS_AT_A_TIME)
    return personas


def _arm_by_arm(cells: list[Cell], by_document: bool) -> dict[str, int]:
    """Each respondent's rank: the first of each arm, then the second of each, and so on."""
    variants: defaultdict[str, set[str]] = defaultdict(set)
    for cell in cells:
        variants[cell.persona].add(cell.variant)
    seen, rounds = Counter[frozenset[str]](), {}
    for persona in _mixed(cells, by_document):
        own = variants[persona]
        rounds[persona] = seen[frozenset(own)]
        seen[frozenset(own)] += 1
    return {persona: rank for rank, persona in enumerate(sorted(rounds, key=rounds.__getitem__))}
