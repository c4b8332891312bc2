"""Prompts out to a chat window, and pasted answers back in, as one text file for each trial."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import read_text, sha256, user_path
from harness._util.output import tell
from harness.api.run import Run
from harness.data import DataFolder
from harness.experiment.location import run_folder
from harness.experiment.order import interleaved
from harness.experiment.prepare import Prepared, prepare
from harness.experiment.runner.recorder import Recorder, new_id, now, trial_fields
from harness.providers.resolve import resolve_model
from harness.results.opened import Opened
from harness.store.folder import RunFolder
from harness.store.log import Attempt
from harness.store.manifest import Manifest, Trial
from harness.store.pasted_files import PastedFiles, answers_folder, is_named_for
from harness.study.answers.spelling import InvalidAnswerError
from harness.study.design import Study
from harness.study.files import as_study
from harness.study.models import Model


@dataclass(frozen=True)
class Exported:
    """The files that `export_prompts` wrote."""

    prompts: list[Path]
    """In the order in which to ask them, which takes the personas in turn."""
    answers: Path
    """The folder with an empty file to paste each answer into."""


@dataclass(frozen=True)
class Imported:
    """What `import_answers` took, and what it did not."""

    run: Run
    added: int
    rejected: list[str]
    """Each file that was not taken, with the cause."""


def export_prompts(
    study: Study | str | Path | None = None,
    model: str = "chat",
    *,
    vintages: Sequence[str] | None = None,
    personas: Sequence[str] | None = None,
    reps: int | None = None,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
) -> Exported:
    """Write the prompts that `model`, the label of a chat window, has yet to answer."""
    flags = {"vintages": vintages, "personas": personas, "reps": reps}
    prepared = _prepared("export", study, model, flags, out, data_dir)
    plan, folder = prepared.plan, prepared.folder
    with folder.locked():
        merged = prepared.merge()
        pasted_files = PastedFiles(folder, model, merged.plan.manifest.cells, merged.logged)
        for notice in merged.notices:
            tell(notice)
        prepared.store(merged)
        trials = interleaved(
            list(filter(merged.logged.is_due, merged.logged.missing(plan.manifest.cells)))
        )
        return Exported(pasted_files.lay_out(trials), pasted_files.answers)


def import_answers(
    paths: str | Path | Iterable[str | Path] = (),
    study: Study | str | Path | None = None,
    model: str = "chat",
    *,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    report: bool = True,
) -> Imported:
    """Take answers from files named VINTAGE_PERSONA_REP, by default those that `export` made.

    They belong to the prompts that were exported. Without an export, they belong to the study's.
    A file with new text replaces its trial's earlier answer, which stays in the log.
    """
    folder = run_folder(_pasted_study(study, model), out)
    named = [paths] if isinstance(paths, str | Path) else list(paths)
    files = _answer_files(map(user_path, named or [answers_folder(folder, model)]))
    with folder.locked():
        earlier = folder.manifest_if_begun()
        if earlier is None or model not in earlier.study.models:
            prepared = _prepared("import", study, model, {}, out, data_dir)
            prepared.store(prepared.merge())
        manifest = folder.read_manifest()
        if manifest.study.model[model].provider != "pasted":
            raise InputError(
                f"{model!r} labels API answers in {folder.path}. Choose another label."
            )
        logged = folder.read_log(manifest.every_cell)
        with Recorder(folder, logged) as recorder:
            added, rejected = _take(files, model, folder, manifest, recorder)
        asked = [cell for cell in manifest.cells if cell.model == model]
        run = Run(Opened(folder, manifest, logged, asked, {}))
        run.read_outcomes_again(DataFolder(data_dir))
        run.write(report=report)
    return Imported(run, added, rejected)


def _take(
    files: list[Path], model: str, folder: RunFolder, manifest: Manifest, recorder: Recorder
) -> tuple[int, list[str]]:
    pasted_files, logged = (
        PastedFiles(folder, model, manifest.cells, recorder.logged),
        recorder.logged,
    )
    # An answer that is in the log already cannot also be another trial's, or a new prompt's.
    taken: defaultdict[str, list[Attempt]] = defaultdict(list)
    for each in folder.attempts():
        if each.via == "pasted":
            taken[_fingerprint(each.response)].append(each)
    is_explained = manifest.study.is_explained
    added, rejected = 0, []
    for path in files:
        try:
            if not (text := read_text(path)).strip():
                continue
            alike, named = taken[_fingerprint(text)], pasted_files.trial_for(path)
            if not is_explained:  # Bare answers often agree, so only this file can be a repeat.
                alike = [a for a in alike if a.model == model and is_named_for(path, a)]
                alike = [a for a in alike if named and a.key == named.cell.key] or alike
            earlier = alike[-1] if alike else None
            standing = logged.answer(named) if named else None
            if earlier and named and named.key == (earlier.key, earlier.rep):
                # An old file that lies around must not undo its correction. One saved anew may.
                if standing and (earlier.id == standing.id or _saved(path) < standing.started):
                    continue
                earlier = None
            awaited = named and not (standing or pasted_files.is_stale(named))
            if earlier and earlier.model == model and is_named_for(path, earlier) and not awaited:
                continue  # It was taken before an edit or a rename.
            if named and not logged.is_ready(named):
                if named.cell.waits:
                    raise InvalidAnswerError("the answers that its prompt quotes are not all in")
                raise InvalidAnswerError("the turn before it has no answer yet")
            if earlier and not is_explained and _saved(path) > earlier.started:
                earlier = None  # It was saved anew, for a prompt that has been edited.
            trial = _checked(named, text, pasted_files, is_repeat=earlier is not None)
        except InvalidAnswerError as error:
            rejected.append(f"{path}: {error}.")
        except InputError as error:
            rejected.append(str(error))
        else:
            attempt = Attempt(
                id=new_id(),
                **trial_fields(trial),
                provider="pasted",
                request={},
                via="pasted",
                follows=logged.follows(trial),
                filled=logged.filled(trial),
                replaces=standing.id if standing else None,
                started=now(),
                status=200,
                response=text,
            )
            recorder.record(attempt)
            taken[_fingerprint(text)].append(attempt)
            added += 1
            if standing:
                tell(f"{path} replaces an earlier answer, which stays in the log.")
    return added, rejected


def _checked(trial: Trial | None, text: str, pasted_files: PastedFiles, is_repeat: bool) -> Trial:
    if trial is None:
        raise InvalidAnswerError("its name is not VINTAGE_PERSONA_REP for a prompt of this run")
    if not 1 <= trial.rep <= trial.cell.reps:
        raise InvalidAnswerError(
            f"the run has {trial.cell.reps} repetitions; export more with --reps"
        )
    trial.cell.form.read(text)
    if is_repeat:
        raise InvalidAnswerError("the same text is already the answer to another trial or prompt")
    if pasted_files.is_stale(trial):
        raise InvalidAnswerError("its prompt has been edited since the export; export again")
    return trial


def _prepared(
    command: str,
    study: Study | str | Path | None,
    model: str,
    flags: Mapping[str, object],
    out: str | Path | None,
    data_dir: str | Path | None,
) -> Prepared:
    """A chat window joins the pool of the study's own models."""
    written = _pasted_study(study, model)
    joined = written.model_copy(update={"models": list(dict.fromkeys([*written.models, model]))})
    return prepare(command, joined, {**flags, "models": [model]}, out, data_dir)


def _pasted_study(study: Study | str | Path | None, model: str) -> Study:
    chosen = as_study(study)
    if model not in chosen.model and ":" not in model:
        defined = chosen.model | {model: Model(provider="pasted")}
        chosen = chosen.model_copy(update={"model": defined})
    if resolve_model(model, chosen.model).provider != "pasted":
        raise InputError(
            f"{model!r} is an API model. Pasted answers keep a label of their own: --model chatgpt"
        )
    return chosen


def _answer_files(paths: Iterable[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no {path}. `export` makes the files to paste answers into.")
        inside = (file for file in path.glob("[!.]*") if file.is_file())
        files += sorted(inside) if path.is_dir() else [path]
    return files


def _saved(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="milliseconds")


def _fingerprint(text: str) -> str:
    return sha256(" ".join(text.split()))
