"""Answers from a recorded run in place of calls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from harness._util.errors import InputError
from harness.data import DataFolder
from harness.experiment.merge import Merge, check_one_host
from harness.experiment.plan import check_size
from harness.experiment.runner.access import redacted
from harness.experiment.scenes import load_outcomes
from harness.providers.base import Exchange
from harness.results.rivals import kept_benchmarks
from harness.store.folder import Plan, RunFolder, series_file
from harness.store.log import Attempt
from harness.store.manifest import Cell, Trial, trial_name
from harness.store.secrets import secrets_in, without_secrets
from harness.study.definitions import series_mark


def recorded_plan(source: RunFolder, changes: dict[str, object], data: DataFolder) -> Plan:
    """The recording's own design, narrowed by `changes`. It needs no data or study files."""
    manifest = source.read_manifest()
    study = manifest.study.changed(**changes)
    personas = set(study.personas)
    cells = [
        replace(cell, reps=study.reps, dropped=()) if "reps" in changes else cell
        for cell in manifest.cells
        if cell.model in study.models
        and cell.persona in personas
        and cell.vintage in study.vintages
    ]
    check_size(len(cells), study.reps)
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
    for name in manifest.outcomes:
        files.pop(series_file(manifest.study, name, "outcomes").name, None)
    outcomes, texts = (
        load_outcomes(study, data, vintages.values()) if "outcomes" in changes else ({}, {})
    )
    files |= texts
    manifest = replace(manifest, study=study, cells=cells, vintages=vintages, outcomes=outcomes)
    prompts = {digest: source.prompt(digest) for digest in {d for c in cells for d in c.texts}}
    return Plan(manifest, prompts | manifest.coder_texts, files)


def with_recorded_outcomes(plan: Plan, source: RunFolder) -> Plan:
    """The recording's benchmarks, and its outcomes where the plan could not read that series."""
    recorded, study = source.read_manifest(), plan.manifest.study
    outcomes, files, questions = dict(plan.manifest.outcomes), dict(plan.files), study.questions
    for name, kept in recorded.outcomes.items():
        same = name in questions and series_mark(study, name) == series_mark(recorded.study, name)
        if (
            same
            and name not in outcomes
            and study.outcomes in (recorded.study.outcomes, kept.vintage)
        ):
            path = series_file(study, name, "outcomes").name
            outcomes[name], files[path] = kept, source.text(path)
    files |= kept_benchmarks(source, recorded)
    return replace(plan, manifest=replace(plan.manifest, outcomes=outcomes), files=files)


@dataclass(frozen=True)
class Replay:
    """The trials to copy from one recorded run."""

    source: RunFolder
    trials: dict[tuple[str, int], Trial]
    read_before: set[str]
    """The ids of attempts whose low count of tokens is explained by one that may not be copied."""
    rejected: set[str]
    """Those that were invalid when they came. The ledger, which says so, is not copied."""

    @classmethod
    def of(cls, source: RunFolder, cells: list[Cell], merged: Merge) -> "Replay":
        """The trials to copy, once it is certain that all of them can be."""
        target = merged.logged
        # With what they wait for, which an earlier replay may have copied.
        recorded = source.read_log([*target.waits.ahead_of(cells), *cells])
        for trial in (trial for cell in cells for trial in cell.trials()):
            is_needed = recorded.is_ready(trial) and not trial.cell.own_text
            if is_needed and not recorded.is_attempted(trial):
                raise InputError(
                    f"{source.path} has no recording of {trial}, with this prompt and these "
                    "parameters."
                )
            if target.answer(trial) not in (None, recorded.answer(trial)):
                raise InputError(
                    f"The run folder already has another answer for {trial}. Use another --out."
                )
        check_one_host(target, recorded)
        trials = {trial.key: trial for trial in target.missing(cells)}
        return cls(source, trials, recorded.replies.read_before, recorded.ledger.rejected)

    def attempts(self, target: RunFolder) -> Iterator[Attempt]:
        """Every recorded attempt at these trials, failures too, that the target lacks."""
        if not self.trials:
            return
        copied = {attempt.id for attempt in target.attempts()}
        for attempt in self.source.attempts():
            trial = self.trials.get((attempt.key, attempt.rep))
            if trial and attempt.id not in copied:
                update = {
                    "replayed": True,
                    "read_before": attempt.id in self.read_before,
                    "rejected": attempt.id in self.rejected,
                }
                yield _without_keys(attempt).model_copy(update=update)


def _without_keys(attempt: Attempt) -> Attempt:
    """Format 1 logged a key that stood in a model's parameters, and a server may have echoed it."""
    if not (secrets := secrets_in(attempt.request)):
        return attempt
    echo = redacted(Exchange(attempt.status, attempt.response, error=attempt.error), secrets)
    request = without_secrets(attempt.request)
    return attempt.model_copy(
        update={"request": request, "response": echo.body, "error": echo.error}
    )
