"""Which trials would be paid for a second time, and why.

When an edit takes paid answers out of a design, each is paired with a trial that the edit brings
in, anywhere in the folder. That trial is then bought only by a command that has counted it and
been agreed to, however many commands come between.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from harness.store.folder import RunFolder
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest, Trial, TrialKey
from harness.store.memory import Replacement, Slot
from harness.study.personas import plain_id


class Rebuying(NamedTuple):
    trials: list[Trial]
    """Those that the command would buy again."""
    cause: str
    waiting: list[Replacement]
    """Those that it leaves for a later command, which must ask too."""


def rebuying(
    old: Manifest,
    new: Manifest,
    design: list[Cell],
    logged: LogSummary,
    to_buy: list[Trial],
    left_behind: Sequence[RunFolder],
) -> Rebuying:
    """`design` is every cell that the study gives, with the command's own first."""
    present = {cell.key for cell in old.every_cell}
    entering = [cell for cell in design if cell.key not in present]
    edited = _replacements(old, new, entering, logged)
    edit_cause = _edit_cause(old, new)
    causes = {edit_cause: dict(edited)}
    for folder in left_behind if entering else ():
        cause = (
            f"They are in {folder.path}, from a study that has since been renamed or deleted. "
            f"To go on with them, move that folder to runs/{new.study.name}, in place of any "
            "that is there."
        )
        causes[cause] = {trial.key: trial for trial in _held_in(folder, entering)}
        edited |= causes[cause]
        causes[edit_cause] = {k: t for k, t in causes[edit_cause].items() if k not in causes[cause]}
    found = {cause: [t for t in to_buy if t.key in own] for cause, own in causes.items()}
    found["Their responses are in the log, but are not valid by today's rules: see `status`."] = [
        trial for trial in to_buy if trial.key in logged.newly_invalid
    ]
    found[
        f"The log has lost {logged.lost_lines:,} lines, perhaps to a sync tool. Put its longer "
        "version beside it as calls-restored.jsonl to have them back."
    ] = to_buy[: logged.lost_lines]
    trials = {trial.key: trial for group in found.values() for trial in group}
    waiting = [
        Replacement(trial.cell.key, trial.slot)
        for trial in edited.values()
        if not (trial.key in trials or logged.is_answered(trial))
    ]
    cause = " ".join(cause for cause in found if found[cause])
    return Rebuying(list(trials.values()), cause, waiting)


def _replacements(
    old: Manifest, new: Manifest, entering: list[Cell], logged: LogSummary
) -> dict[TrialKey, Trial]:
    """The trials that stand in for paid answers: by this edit, or still from an earlier one."""
    found = {
        (key, slot.rep): Trial(logged.cells[key], slot.rep)
        for key, slot in old.replacements
        if key in logged.cells
    }
    # An answer that comes back settles a loss, before any new trial is taken to replace it.
    entering = sorted(entering, key=lambda cell: not logged.answers(cell))
    paid = logged.outside_trials | {
        key: trial.slot
        for key, trial in logged.ledger.ordered().items()
        if trial.cell.key not in logged.cells
    }
    leaving = {cell.key: cell for cell in reversed(old.every_cell) if cell.key not in logged.cells}
    lost = [Trial(leaving[key], rep).slot for key, rep in paid if key in leaving]
    lost += (slot for key, slot in old.replacements if key not in logged.cells)
    labels = _new_labels(old, new)
    lost = [slot._replace(model=labels.get(slot.model, slot.model)) for slot in lost]

    was, now = set(old.listed_personas), set(new.listed_personas)
    newcomers = [cell for cell in entering if cell.persona not in was]
    out_before = [slot for (key, _), slot in paid.items() if key not in leaving]

    lost = _pair(lost, entering, found, _same_place)
    out_before = _pair(out_before, entering, found, _same_place)
    # An edit can give a person another variant or turn, also while they are out of the study.
    for group in (_same_turn, _same_person):
        lost = _pair(lost, entering, found, group)
        out_before = _pair(out_before, newcomers, found, group)
    if new.study.has_many_respondents:
        # It can also give them another id, or draw someone else in their place.
        gone = [slot for slot in lost if slot.persona not in now]
        _pair(gone, newcomers, found, lambda slot: (slot.model, slot.vintage))
    return found


def _same_place(slot: Slot) -> object:
    return _same_turn(slot), slot.variant


def _same_turn(slot: Slot) -> object:
    return _same_person(slot), slot.turn


def _same_person(slot: Slot) -> object:
    return slot.model, slot.vintage, plain_id(slot.persona)


def _pair(
    lost: Iterable[Slot],
    cells: list[Cell],
    found: dict[TrialKey, Trial],
    group: Callable[[Slot], object],
) -> list[Slot]:
    """Add to `found` a trial for each lost answer of its group and repetition. Gives the others."""
    waiting: defaultdict[object, dict[int, list[Slot]]] = defaultdict(dict)
    for slot in lost:
        waiting[group(slot)].setdefault(slot.rep, []).append(slot)
    for cell in cells if waiting else ():
        for rep, slots in waiting.get(group(Trial(cell, 1).slot), {}).items():
            if slots and (cell.key, rep) not in found:
                slots.pop()
                found[cell.key, rep] = Trial(cell, rep)
    return [slot for by_rep in waiting.values() for slots in by_rep.values() for slot in slots]


def _new_labels(old: Manifest, new: Manifest) -> dict[str, str]:
    """Of the models that were renamed."""
    return {
        was: now
        for was, before in old.asked.models.items()
        for now, model in new.asked.models.items()
        if was not in new.asked.models and before.identity == model.identity
    }


def _held_in(folder: RunFolder, cells: list[Cell]) -> list[Trial]:
    """The trials of `cells` that another folder has paid for, under its schemas or under these."""
    theirs = folder.read_manifest().every_cell
    logged = folder.read_log(theirs)
    ordered = logged.ledger.ordered()
    paid: dict[object, list[int]] = {}
    for cell in theirs:
        reps = [t.rep for t in cell.trials() if logged.is_answered(t) or t.key in ordered]
        paid[cell.key] = reps
        if not cell.coding:  # A coder has one prompt for all texts.
            paid[cell.place, cell.prompt] = reps
    return [
        Trial(cell, rep)
        for cell in cells
        for rep in paid.get(cell.key) or paid.get((cell.place, cell.prompt), [])
    ]


def _edit_cause(old: Manifest, new: Manifest) -> str:
    if old.study.explanation != new.study.explanation:
        return (
            f'The study now has explanation = "{new.study.explanation}", which changes every '
            f'request. Before this edit it had explanation = "{old.study.explanation}".'
        )
    if old.study.system != new.study.system:
        return "The study's `system` has changed, which moves a part of every prompt."
    was, now = (
        any(own.adjustment == "stl" for v in each.vintages.values() for own in v.periods.values())
        for each in (old, new)
    )
    if now and not was:
        return (
            "The target is now seasonally adjusted, and was not when they were bought. To keep "
            "them, set adjusted = true under [data]."
        )
    return "Other requests take their place, since the study, its data or the release has changed."
