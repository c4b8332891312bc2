"""Answers from a recorded run in place of calls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from harness._util.errors import InputError
from harness.data import DataFolder
from harness.experiment.merge import Merge, check_one_host
from harness.experiment.plan import check_size, load_outcomes
from harness.store.folder import OUTCOMES_FILE, Plan, RunFolder
from harness.store.log import Attempt
from harness.store.manifest import Cell, Trial, trial_name


def recorded_plan(source: RunFolder, changes: dict[str, object], data: DataFolder) -> Plan:
    """The recording's own design, narrowed by `changes`. It needs no data or study files."""
    manifest = source.read_manifest()
    study = manifest.study.changed(**changes)
    cells = [
        replace(cell, reps=study.reps, dropped=()) if "reps" in changes else cell
        for cell in manifest.cells
        if cell.model in study.models
        and cell.persona in study.personas
        and cell.vintage in study.vintages
    ]
    check_size(study)
    present = [{cell.place[axis] for cell in cells} for axis in range(3)]
    named = [
        axis for axis, name in enumerate(("models", "personas", "vintages")) if name in changes
    ]
    for place in product(study.models, study.personas, study.vintages):
        if any(place[axis] not in present[axis] for axis in named):
            name = trial_name(*place, next(iter(study.variants)), 1)
            raise InputError(f"{source.path} has no recording of {name}.")

    vintages = {month: manifest.vintages[month] for month in sorted(present[2])}
    files = source.kept_files()
    files.pop(OUTCOMES_FILE, None)
    outcomes = None
    if "outcomes" in changes and (found := load_outcomes(study, data, vintages)):
        outcomes, files[OUTCOMES_FILE] = found
    manifest = replace(manifest, study=study, cells=cells, vintages=vintages, outcomes=outcomes)
    prompts = {digest: source.prompt(digest) for digest in {cell.prompt for cell in cells}}
    return Plan(manifest, prompts, files)


def with_recorded_outcomes(plan: Plan, source: RunFolder) -> Plan:
    """The recording's outcomes, where the plan could not read any for the same series."""
    recorded, study = source.read_manifest(), plan.manifest.study
    same = recorded.study.data.target == study.data.target
    if plan.manifest.outcomes or not (recorded.outcomes and same):
        return plan
    if study.outcomes not in (recorded.study.outcomes, recorded.outcomes.vintage):
        return plan
    files = plan.files | {OUTCOMES_FILE: source.text(OUTCOMES_FILE)}
    return replace(plan, manifest=replace(plan.manifest, outcomes=recorded.outcomes), files=files)


@dataclass(frozen=True)
class Replay:
    source: RunFolder
    trials: dict[tuple[str, int], Trial]

    @classmethod
    def of(cls, source: RunFolder, cells: list[Cell], merged: Merge) -> "Replay":
        """The trials to copy, once it is certain that all of them can be."""
        recorded, target = source.read_log(cells), merged.logged
        for trial in (trial for cell in cells for trial in cell.trials()):
            if not recorded.is_attempted(trial):
                raise InputError(
                    f"{source.path} has no recording of {trial}, with this prompt and these "
                    "parameters."
                )
            if target.answer(trial) not in (None, recorded.answer(trial)):
                raise InputError(
                    f"The run folder already has another answer for {trial}. Use another --out."
                )
        check_one_host(target, recorded)
        return cls(source, {trial.key: trial for trial in target.missing(cells)})

    def attempts(self, target: RunFolder) -> Iterator[Attempt]:
        """Every recorded attempt at these trials, failures too, that the target lacks."""
        if not self.trials:
            return
        copied = {attempt.id for attempt in target.attempts()}
        for attempt in self.source.attempts():
            trial = self.trials.get((attempt.key, attempt.rep))
            if trial and attempt.id not in copied:
                yield attempt.model_copy(update={"replayed": True})
