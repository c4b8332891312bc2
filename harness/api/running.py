"""Running a study: plan, check, ask for what is missing, and write the results."""

import shlex
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from harness._util.defaults import DEFAULT_CONCURRENCY, DEFAULT_MAX_COST, MAX_CONCURRENCY
from harness._util.errors import InputError
from harness._util.output import tell
from harness.api.run import Run
from harness.data import DataFolder
from harness.experiment.plan import Plan, make_plan
from harness.experiment.replay import Replay, recorded_plan, with_recorded_outcomes
from harness.experiment.runner.jobs import Job, make_jobs
from harness.experiment.runner.recorder import Recorder
from harness.results.files import write_results
from harness.store.accumulate import Merge, merge
from harness.store.folder import RunFolder
from harness.study.design import Study
from harness.study.files import as_study

_FLAGS = {
    "vintages": "--vintage",
    "personas": "--persona",
    "models": "--model",
    "reps": "--reps",
    "outcomes": "--outcomes",
}


def run_study(
    study: Study | str | Path | None = None,
    *,
    vintages: Sequence[str] | None = None,
    personas: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    reps: int | None = None,
    outcomes: str | None = None,
    out: str | Path | None = None,
    replay: str | Path | None = None,
    data_dir: str | Path | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    max_cost: float = DEFAULT_MAX_COST,
    batch: bool = False,
    report: bool = True,
) -> Run:
    """Ask for the answers that the run folder lacks, and write its results.

    The default study is `paper` or, with `replay`, the recorded one. A run that stops early is
    returned all the same: `Run.complete` and `Run.problems` tell.
    """
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"The concurrency must be from 1 to {MAX_CONCURRENCY}, not {concurrency}.")
    if not max_cost >= 0:
        raise InputError(f"The cost cap must be zero or more dollars, not {max_cost}.")
    changes = given(
        vintages=vintages, personas=personas, models=models, reps=reps, outcomes=outcomes
    )
    source = None if replay is None else RunFolder.find(replay)
    plan = plan_run(study, changes, source, data_dir)
    folder = run_folder(plan.manifest.study, out, source)
    command = command_line("run", plan.manifest.study, changes, replay)

    def prepare() -> tuple[Merge, list[Replay], list[Job]]:
        merged = merge(folder, plan, command)
        replays = find_replays(plan, source, merged)
        if source:
            return merged, replays, []
        jobs = make_jobs(
            plan.manifest, merged.manifest, merged.tally, max_cost=max_cost, batch=batch
        )
        return merged, replays, jobs

    if not folder.path.exists():
        prepare()  # Bad input should not leave an empty folder behind.
    with folder.locked():
        merged, replays, jobs = prepare()
        if merged.notice:
            tell(merged.notice)
        if not source:
            _tell_of_replayed(plan, merged, folder)
        folder.store(plan, merged.manifest)
        stopped: dict[str, str] = {}
        with Recorder(folder, merged.tally) as recorder:
            for recording in replays:
                for attempt in recording.attempts(folder):
                    recorder.record(attempt)
            if jobs:
                from harness.experiment.runner.session import Limits, ask_all

                limits = Limits(concurrency, max_cost, batch)
                stopped = ask_all(jobs, cache(folder.prompt), recorder, limits)
        run = Run(folder, merged.manifest, merged.tally, plan.manifest.cells, stopped)
        for problem in run.problems:
            tell(problem)
        write_results(run, report=report and not run.interrupted)
    return run


def _tell_of_replayed(plan: Plan, merged: Merge, folder: RunFolder) -> None:
    """A live run after a replay must not pass for a fresh sample."""
    study = plan.manifest.study
    live = (cell for cell in plan.manifest.cells if not study.model[cell.model].recording)
    if count := sum(merged.tally.by_key[cell.key].replayed for cell in live):
        tell(
            f"{count:,} answers in {folder.path} come from a replay, and are not asked again. "
            "For answers of your own, use another --out."
        )


def given(**values: object) -> dict[str, object]:
    """The settings that were given, to replace the study's."""
    return {name: value for name, value in values.items() if value is not None}


def plan_run(
    study: Study | str | Path | None,
    changes: dict[str, object],
    source: RunFolder | None,
    data_dir: str | Path | None,
) -> Plan:
    if source and study is None:
        plan = recorded_plan(source, changes, DataFolder(data_dir, offline=True))
    else:
        chosen = as_study(study or "paper", changes)
        recorded = all(m in chosen.model and chosen.model[m].recording for m in chosen.models)
        plan = make_plan(chosen, DataFolder(data_dir, offline=bool(source) or recorded))
    return with_recorded_outcomes(plan, source) if source else plan


def run_folder(study: Study, out: str | Path | None, source: RunFolder | None = None) -> RunFolder:
    folder = RunFolder(Path("runs", study.name) if out is None else out)
    if source is None:
        return folder
    is_source = folder.path.resolve() == source.path.resolve()
    if out is None and (is_source or folder.has_own_calls()):
        folder = RunFolder(Path("runs", f"{study.name}-replay"))
        if folder.path.resolve() == source.path.resolve():
            return RunFolder(f"{folder.path}-again")
    elif is_source:
        raise InputError(f"--out cannot be {source.path}, the run being replayed.")
    return folder


def find_replays(plan: Plan, source: RunFolder | None, merged: Merge) -> list[Replay]:
    """The run given to replay or, without one, the recordings that the study's models name."""
    study, cells = plan.manifest.study, plan.manifest.cells
    if source:
        return [Replay.of(source, cells, merged)]
    return [
        Replay.of(
            RunFolder.find_recording(name, study.folder),
            [cell for cell in cells if cell.model == label],
            merged,
        )
        for label in study.models
        if (name := study.model[label].recording)
    ]


def command_line(
    command: str, study: Study, changes: dict[str, object], replay: str | Path | None = None
) -> str:
    """The command that does the same as this call, for the record."""
    if study.origin is None and replay is None:
        return f"# {command} of the study {study.name!r}, built in Python and kept in manifest.json"
    words = ["python", "-m", "harness", command]
    words += ["--study", study.origin] if study.origin else []
    words += ["--replay", str(replay)] if replay else []
    for name in changes:
        value = getattr(study, name)
        for item in value if isinstance(value, list) else [value]:
            words += [_FLAGS[name], str(item)]
    return shlex.join(words)
