"""From a study and a command's flags to a plan and the folder that it goes to."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness._util.output import tell
from harness.data import DataFolder
from harness.experiment.location import left_behind, remember, run_folder
from harness.experiment.merge import Merge, merge
from harness.experiment.plan import Rest, make_plan
from harness.experiment.replay import Replay, recorded_plan, with_recorded_outcomes
from harness.results.rivals import pin_histories
from harness.store.folder import Plan, RunFolder
from harness.study.design import Study
from harness.study.files import as_study

_FLAGS = {
    "vintages": "--vintage",
    "personas": "--persona",
    "models": "--model",
    "reps": "--reps",
    "outcomes": "--outcomes",
}


@dataclass(frozen=True)
class Prepared:
    """A command that is ready to be merged into its folder. Nothing has been written yet."""

    plan: Plan
    rest: Rest
    folder: RunFolder
    source: RunFolder | None
    """The run being replayed."""
    command: str
    is_default_folder: bool
    is_whole_study: bool
    """Whether no flag chooses what is asked."""

    def merge(self) -> Merge:
        others = []
        if self.is_default_folder and not self.source:
            others = left_behind(self.plan.manifest.study, self.folder, self.plan.prompts)
        codes_all = self.is_whole_study and not self.source
        return merge(self.folder, self.plan, self.rest, self.command, others, codes_all=codes_all)

    def store(self, merged: Merge) -> None:
        """Call it while holding the folder's lock."""
        pin_histories(self.folder)
        self.folder.store(merged.plan)
        if self.is_default_folder and not self.source:
            remember(self.plan.manifest.study, self.folder)

    def replays(self, merged: Merge) -> list[Replay]:
        """The run given to replay or, without one, the recordings that the models name."""
        cells = self.plan.manifest.cells
        if self.source:
            return [Replay.of(self.source, self.plan.manifest.every_cell, merged)]
        return [
            Replay.of(recording, [cell for cell in cells if cell.model == label], merged)
            for label, recording in _recordings(self.plan.manifest.study).items()
        ]


def prepare(
    command: str,
    study: Study | str | Path | None,
    flags: Mapping[str, object],
    out: str | Path | None,
    data_dir: str | Path | None,
    replay: str | Path | None = None,
) -> Prepared:
    """`flags` replace the study's settings, except those that are None."""
    changes = {name: value for name, value in flags.items() if value is not None}
    source = None if replay is None else RunFolder.find(replay)
    if source and study is None:
        plan, rest = recorded_plan(source, changes, DataFolder(data_dir, offline=True)), Rest()
        folder = run_folder(plan.manifest.study, out, source)
    else:
        written = as_study(study)
        chosen = as_study(written, changes)
        only = chosen.personas if written.has_many_respondents and "personas" in changes else None
        if only:
            chosen = chosen.model_copy(update={"personas": written.personas})
        folder, recordings = run_folder(chosen, out, source), _recordings(chosen)
        begun = source or folder
        is_replayed = bool(source) or len(recordings) == len(chosen.models)
        if not is_replayed and (outdated := begun.wording().outdated(chosen)):
            tell(
                f"{folder.path} goes on with the wording that it began with. This release has "
                f"newer wording for {', '.join(outdated)}. To use it, start a folder with --out."
            )
        plan, rest = make_plan(
            written,
            chosen,
            DataFolder(data_dir, offline=is_replayed),
            begun,
            begun.manifest_if_begun(),
            only=only,
            with_rest=command != "prompt" and not source,
            with_outcomes=command != "prompt",
        )
    if source:
        plan = with_recorded_outcomes(plan, source)
    line = _command_line(command, plan.manifest.study, changes, replay)
    return Prepared(
        plan,
        rest,
        folder,
        source,
        line,
        is_default_folder=out is None,
        is_whole_study=set(changes) <= {"outcomes"},
    )


def _recordings(study: Study) -> dict[str, RunFolder]:
    return {
        label: RunFolder.find_recording(name, study.folder)
        for label in study.models
        if label in study.model and (name := study.model[label].recording)
    }


def _command_line(
    command: str, study: Study, changes: dict[str, object], replay: str | Path | None
) -> str:
    """The command that does the same as this call, for the record."""
    if study.origin is None and replay is None:
        return f"# {command} of the study {study.name!r}, built in Python and kept in manifest.json"
    words = ["python", "-m", "harness", command]
    words += ["--study", study.origin] if study.origin else []
    words += ["--replay", str(replay)] if replay else []
    for name, value in changes.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            words += [_FLAGS[name], str(item)]
    return shlex.join(words)
