"""Which folder a run goes to. A study file keeps its folder, wherever it is run from."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import named_files, read_text, user_path, write_atomically
from harness._util.output import tell
from harness.store.folder import RunFolder
from harness.store.migrations import flag_values
from harness.study.design import Study


def run_folder(study: Study, out: str | Path | None, source: RunFolder | None = None) -> RunFolder:
    """`out`, or the study's own folder. A replay stays out of a folder that has paid answers."""
    if out is not None:
        folder = RunFolder(out)
        if source and folder.path.resolve() == source.path.resolve():
            raise InputError(f"--out cannot be {source.path}, the run being replayed.")
        return folder
    folder = RunFolder(Path("runs", study.name))
    if source is None:
        earlier = _earlier_folder(study, look_above=not folder.exists())
        if earlier is None or earlier.path.resolve() == folder.path.resolve():
            return folder
        tell(f"This study has been run before, so it goes on in {earlier.path}.")
        return earlier
    if folder.path.resolve() == source.path.resolve() or folder.has_own_calls():
        folder = RunFolder(Path("runs", f"{study.name}-replay"))
        if folder.path.resolve() == source.path.resolve():
            return RunFolder(f"{folder.path}-again")
    return folder


def remember(study: Study, folder: RunFolder) -> None:
    """Note the folder beside the study's file, by a path that survives moving both."""
    if study.file is None or _noted_folder(study, study.file):
        return
    place = folder.path.resolve()
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        place = Path(os.path.relpath(place, study.file.parent))
    notes = _notes(study.file) | {study.name: place.as_posix()}
    try:
        write_atomically(_note_path(study.file), json.dumps(notes, indent=1) + "\n")
    except OSError:
        tell(f"{study.file.parent} is read-only. From another folder, add --out {place}.")


def left_behind(study: Study, folder: RunFolder, prompts: Iterable[str]) -> list[RunFolder]:
    """Other run folders that have some of these prompts, for a study that is gone or renamed."""
    noted: set[Path] = set()
    for note in study.file.parent.glob(".*.runs.json") if study.file else ():
        file = note.with_name(note.name[1:].removesuffix(".runs.json") + ".toml")
        if not file.exists():
            with suppress(InputError):
                noted.update((file.parent / place).resolve() for place in _notes(file).values())
    # Its `name` may have been edited. One that is named for its folder may be a copy of that.
    if study.file and study.origin and study.name != study.file.parent.name:
        noted.update((study.file.parent / place).resolve() for place in _notes(study.file).values())
    beside = {path.resolve() for path in folder.path.parent.glob("*")}
    names, found = {f"{digest}.txt" for digest in prompts}, []
    for path in sorted((noted | beside) - {folder.path.resolve()}):
        other = RunFolder(path)
        if other.exists() and not names.isdisjoint(p.name for p in path.glob("prompts/*")):
            with suppress(InputError):  # A damaged folder is no reason to stop another.
                if path in noted or _study_is_gone(other):
                    found.append(other)
    return found


def _study_is_gone(folder: RunFolder) -> bool:
    names = _study_names(folder)
    if not names or names.intersection(named_files("studies", ".toml")):
        return False
    return not any(file.is_file() for name in names for file in _study_files(folder, name))


def _earlier_folder(study: Study, look_above: bool) -> RunFolder | None:
    if (file := study.file) is None:
        return None
    # A folder from before such notes is found if it lies above the study, and names its file.
    above = (RunFolder(place / "runs" / study.name) for place in file.parents if look_above)
    return _noted_folder(study, file) or next((f for f in above if _ran(f, file)), None)


def _noted_folder(study: Study, file: Path) -> RunFolder | None:
    notes = _notes(file)
    place = notes.get(study.name)
    if place is None and study.name == file.parent.name:
        # The study is named for its folder, which was renamed. A copy leaves the original behind.
        gone = (name for name in notes if not (file.parents[1] / name / file.name).exists())
        place = notes.get(next(gone, ""))
    folder = RunFolder((file.parent / place).resolve()) if place else None
    return folder if folder and folder.exists() else None


def _ran(folder: RunFolder, file: Path) -> bool:
    return any(file in _study_files(folder, name) for name in _study_names(folder))


def _study_names(folder: RunFolder) -> set[str]:
    """What the folder's commands gave for `--study`."""
    manifest = folder.manifest_if_begun()
    return flag_values(manifest.commands, "--study") if manifest else set()


def _study_files(folder: RunFolder, name: str) -> list[Path]:
    """What `--study NAME` can have meant, where the command that made `folder` was given."""
    places = user_path(name), Path(name, "study.toml"), f"studies/{name}.toml"
    return [(folder.path.parents[1] / place).resolve() for place in places]


def _note_path(file: Path) -> Path:
    return file.with_name(f".{file.stem}.runs.json")


def _notes(file: Path) -> dict[str, str]:
    path = _note_path(file)
    try:
        notes = json.loads(read_text(path)) if path.is_file() else {}
        return {name: str(place) for name, place in notes.items()}
    except (ValueError, AttributeError):
        raise InputError(f"{path} is damaged. Delete it, and name the folder with --out.") from None
