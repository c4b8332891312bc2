"""Running a study: plan, check, ask for what is missing, and write the results."""

from collections.abc import Sequence
from pathlib import Path

from harness._util.defaults import DEFAULT_CONCURRENCY, DEFAULT_MAX_COST, MAX_CONCURRENCY
from harness._util.errors import InputError
from harness._util.output import tell
from harness.api.run import Run
from harness.data import DataFolder
from harness.experiment.consent import confirm_rebuying, rounds_notice
from harness.experiment.merge import Merge
from harness.experiment.prepare import Prepared, prepare
from harness.experiment.replay import Replay
from harness.experiment.runner.jobs import Job, make_jobs
from harness.experiment.runner.recorder import Recorder
from harness.results.opened import Opened
from harness.study.design import Study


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
    yes: bool = False,
) -> Run:
    """Ask for the answers that the run folder lacks, and write its results.

    The default study is the working folder's `study.toml`, else `paper`; with `replay`, it is the
    recorded one. `yes` agrees to buy again the answers that an edit took out of the results. A run
    that stops early is returned all the same: `Run.complete` and `Run.problems` tell.
    """
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"The concurrency must be from 1 to {MAX_CONCURRENCY}, not {concurrency}.")
    if not max_cost >= 0:
        raise InputError(f"The cost cap must be zero or more dollars, not {max_cost}.")
    flags = {"vintages": vintages, "personas": personas, "models": models, "reps": reps}
    prepared = prepare("run", study, flags | {"outcomes": outcomes}, out, data_dir, replay)
    plan, folder = prepared.plan, prepared.folder

    def check() -> tuple[Merge, list[Replay], list[Job]]:
        merged, jobs = prepared.merge(), []
        if not prepared.source:
            jobs = make_jobs(
                plan.manifest, merged.coding, merged.logged, max_cost=max_cost, batch=batch
            )
        replays = prepared.replays(merged)
        for notice in merged.notices:
            tell(notice)
        if not prepared.source:
            _tell_of_replayed(prepared, merged)
            if batch and (rounds := rounds_notice(merged)):
                tell(rounds)
            confirm_rebuying(plan, merged, batch, yes)
        return merged, replays, jobs

    # Bad input, or a no to the question, should not leave an empty folder behind.
    checked = None if folder.path.exists() else check()
    with folder.locked():
        merged, replays, jobs = checked if checked and not folder.exists() else check()
        prepared.store(merged)
        stopped: dict[str, str] = {}
        with Recorder(folder, merged.logged) as recorder:
            for recording in replays:
                for attempt in recording.attempts(folder):
                    recorder.record(attempt)
            if jobs:
                from harness.experiment.runner.session import Limits, ask_all

                limits = Limits(concurrency, max_cost, batch)
                stopped = ask_all(jobs, plan.prompts.__getitem__, recorder, limits)
        manifest, logged = merged.plan.manifest, merged.logged
        if replays and logged.has_forks:  # Which answer stands is known once all are copied.
            logged = folder.read_log(manifest.every_cell)
        coding = plan.manifest.coding if prepared.source else merged.coding
        run = Run(Opened(folder, manifest, logged, [*plan.manifest.cells, *coding], stopped))
        if not (prepared.source and study is None):  # A bare replay has no files to read.
            run.read_outcomes_again(DataFolder(data_dir, offline=bool(prepared.source)))
        for problem in run.problems:
            tell(problem)
        run.write(report=report and not run.interrupted)
    return run


def _tell_of_replayed(prepared: Prepared, merged: Merge) -> None:
    """A live run after a replay must not pass for a fresh sample."""
    study = prepared.plan.manifest.study
    live = (label for label in study.models if not study.model[label].recording)
    if count := sum(merged.logged.models[label].replayed for label in live):
        tell(
            f"{count:,} answers in {prepared.folder.path} come from a replay, and are not asked "
            "again. For answers of your own, use another --out."
        )
