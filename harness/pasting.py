"""Prompts out to a chat window, and pasted answers back in, as one text file for each trial."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.answers import InvalidAnswerError, parse_answer
from harness.data import DataFolder
from harness.errors import InputError
from harness.experiment import command_line, given, run_folder
from harness.files import read_text, sha256, write_atomically
from harness.models import Model, resolve_model
from harness.output import tell
from harness.plan import make_plan
from harness.results.files import write_results
from harness.run import Run
from harness.runner.order import interleaved
from harness.runner.recorder import Recorder, new_id, now, trial_fields
from harness.store.accumulate import merge
from harness.store.folder import RunFolder
from harness.store.log import Attempt
from harness.store.manifest import Cell, Manifest, Trial
from harness.store.tally import Tally
from harness.study import Study
from harness.study_files import as_study

_SUFFIXES = (".txt", ".md", ".json")


@dataclass(frozen=True)
class Exported:
    prompts: list[Path]
    """In the order in which to ask them, which takes the personas in turn."""
    answers: Path
    """The folder with an empty file to paste each answer into."""


@dataclass(frozen=True)
class Imported:
    run: Run
    added: int
    rejected: list[str]
    """Each file that was not taken, with the cause."""


def export_prompts(
    study: Study | str | Path = "paper",
    model: str = "chat",
    *,
    vintages: Sequence[str] | None = None,
    personas: Sequence[str] | None = None,
    reps: int | None = None,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
) -> Exported:
    """Write the prompts that `model`, the label of a chat window, has yet to answer."""
    changes = given(vintages=vintages, personas=personas, reps=reps)
    chosen = _pasted_study(study, model, changes)
    plan = make_plan(chosen, DataFolder(data_dir))
    folder = run_folder(chosen, out)
    with folder.locked():
        merged = merge(folder, plan, command_line("export", chosen, changes | {"models": [model]}))
        if merged.notice:
            tell(merged.notice)
        folder.store(plan, merged.manifest)
        desk, written = _desk(folder, model), []
        for trial in interleaved(merged.tally.missing(plan.manifest.cells)):
            name = f"{_stem(trial.cell)}_{trial.rep}.txt"
            prompt, answer = desk / "prompts" / name, desk / "answers" / name
            text = plan.prompts[trial.cell.prompt]
            if _is_for_another_prompt(answer, trial.cell) and answer.stat().st_size:
                aside = desk / "superseded" / f"{new_id()[:8]}_{name}"
                aside.parent.mkdir(exist_ok=True)
                answer.rename(aside)
            write_atomically(prompt, text)
            answer.parent.mkdir(exist_ok=True)
            answer.touch()
            written.append(prompt)
    return Exported(written, desk / "answers")


def import_answers(
    paths: Sequence[str | Path] = (),
    study: Study | str | Path = "paper",
    model: str = "chat",
    *,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    report: bool = True,
) -> Imported:
    """Take answers from files named VINTAGE_PERSONA_REP, by default those that `export` made.

    They belong to the prompts that were exported. Without an export, they belong to the study's.
    """
    chosen = _pasted_study(study, model, {})
    folder = run_folder(chosen, out)
    files = _answer_files([Path(path) for path in paths] or [_desk(folder, model) / "answers"])
    with folder.locked():
        if not (folder.exists() and model in folder.read_manifest().study.models):
            plan = make_plan(chosen, DataFolder(data_dir))
            command = command_line("import", chosen, {"models": [model]})
            folder.store(plan, merge(folder, plan, command).manifest)
        manifest = folder.read_manifest()
        if manifest.study.model[model].provider != "pasted":
            raise InputError(
                f"{model!r} labels API answers in {folder.path}. Choose another label."
            )
        tally = folder.tally(manifest.cells)
        with Recorder(folder, tally) as recorder:
            added, rejected = _take(files, model, folder, manifest, recorder)
        run = Run(folder, manifest, tally, [c for c in manifest.cells if c.model == model], {})
        write_results(run, report=report)
    return Imported(run, added, rejected)


def _take(
    files: list[Path], model: str, folder: RunFolder, manifest: Manifest, recorder: Recorder
) -> tuple[int, list[str]]:
    cells = [cell for cell in manifest.cells if cell.model == model]
    # An answer that is in the log already cannot also be another trial's, or a new prompt's.
    seen = {
        _fingerprint(attempt.response): (attempt.key, attempt.rep)
        for attempt in folder.attempts()
        if attempt.via == "pasted"
    }
    by_stem: dict[str, list[Cell]] = {}
    for cell in cells:
        by_stem.setdefault(_stem(cell).casefold(), []).append(cell)
    added, rejected = 0, []
    for path in files:
        try:
            if not (text := read_text(path)).strip():
                continue
            trial = _trial_for(path, by_stem)
            if seen.get(_fingerprint(text)) == trial.key:
                continue
            _check(path, text, trial, recorder.tally, _fingerprint(text) in seen)
        except InvalidAnswerError as error:
            rejected.append(f"{path}: {error}.")
        except InputError as error:
            rejected.append(str(error))
        else:
            recorder.record(
                Attempt(
                    id=new_id(),
                    **trial_fields(trial),
                    provider="pasted",
                    request={},
                    via="pasted",
                    started=now(),
                    status=200,
                    response=text,
                )
            )
            seen[_fingerprint(text)] = trial.key
            added += 1
    return added, rejected


def _check(path: Path, text: str, trial: Trial, tally: Tally, is_repeat: bool) -> None:
    parse_answer(text, trial.cell.task, trial.cell.months)
    if tally.is_answered(trial):
        raise InvalidAnswerError("its trial already has another answer, which stands")
    if is_repeat:
        raise InvalidAnswerError("the same text is already the answer to another trial or prompt")
    if _is_for_another_prompt(path, trial.cell):
        raise InvalidAnswerError("its prompt has been edited since the export; export again")


def _trial_for(path: Path, by_stem: dict[str, list[Cell]]) -> Trial:
    name = path.name.casefold()
    while name.endswith(_SUFFIXES):  # Windows hides endings, so people add a second one.
        name = name.rpartition(".")[0]
    found = re.fullmatch(r"(.+)_([0-9]{1,7})", name)
    cells = by_stem.get(found[1], []) if found else []
    if len(cells) > 1:
        cells = [cell for cell in cells if path.name.startswith(_stem(cell))]
    if not found or len(cells) != 1:
        raise InvalidAnswerError("its name is not VINTAGE_PERSONA_REP for a prompt of this run")
    if not 1 <= (rep := int(found[2])) <= cells[0].reps:
        raise InvalidAnswerError(
            f"the run has {cells[0].reps} repetitions; export more with --reps"
        )
    return Trial(cells[0], rep)


def _pasted_study(study: Study | str | Path, model: str, changes: dict[str, object]) -> Study:
    chosen = as_study(study, changes | {"models": [model]})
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


def _is_for_another_prompt(answer: Path, cell: Cell) -> bool:
    """Whether the prompt exported beside this file is no longer the cell's."""
    prompt = answer.parent.parent / "prompts" / answer.name
    return answer.is_file() and prompt.is_file() and sha256(read_text(prompt)) != cell.prompt


def _desk(folder: RunFolder, model: str) -> Path:
    return folder.path / "pasted" / _file_safe(model)


def _stem(cell: Cell) -> str:
    variant = "" if cell.variant == "base" else f"_{_file_safe(cell.variant)}"
    return f"{cell.vintage}_{_file_safe(cell.persona)}{variant}"


def _file_safe(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|%]|^\.', lambda found: f"%{ord(found[0]):02X}", name)


def _fingerprint(text: str) -> str:
    return sha256(" ".join(text.split()))
