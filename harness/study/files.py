"""Finding a study's file and reading it, along with the studies that it extends."""

from pathlib import Path
from typing import Any

from harness._util.errors import InputError, unknown
from harness._util.files import BUILTIN, named_files, user_path
from harness._util.settings import read_toml, validated
from harness.study.design import Study, merged


def load_study(study: str | Path | None = None, **changes: object) -> Study:
    """A study by name or file, with any settings changed.

    The default is the working folder's `study.toml` or, without one, the built-in `paper`.
    """
    if study is None:
        study = "study.toml" if Path("study.toml").is_file() else "paper"
    path = _find(str(study), Path())
    name = path.resolve().parent.name if path.stem == "study" else path.stem
    values, files = _read(path, ())
    folder, *others = dict.fromkeys(map(_folder_of, files))
    places = {
        "folder": folder,
        "inherited_folders": [other for other in others if other != Path()],
        "file": None if files[0].parent == BUILTIN / "studies" else files[0],
    }
    loaded = validated(Study, {"name": name} | values | places | {"origin": str(study)}, path)
    return loaded.changed(**changes) if changes else loaded


def as_study(study: Study | str | Path | None, changes: dict[str, object] | None = None) -> Study:
    """A study or its name, with the changes that flags make."""
    study = study if isinstance(study, Study) else load_study(study)
    if not changes:
        return study
    return study.changed(**changes).model_copy(update={"origin": study.origin})


def _folder_of(file: Path) -> Path:
    """Where a study's own files are. A built-in study takes the working folder's."""
    folder = file.resolve().parent
    if folder.name != "studies":
        return folder
    return Path() if folder.parent == BUILTIN else folder.parent


def _find(study: str, folder: Path, skip: tuple[Path, ...] = ()) -> Path:
    place = folder / user_path(study)
    for path in (place, place / "study.toml"):
        if path.suffix.lower() == ".toml" and path.is_file():
            return path
    if study.lower().endswith(".toml"):
        raise InputError(f"There is no study file {place}.")
    known = named_files("studies", ".toml", *map(_folder_of, skip[-1:]), Path())
    for files in (known, named_files("studies", ".toml")):
        if study in files and files[study].resolve() not in skip:
            return files[study]
    raise unknown("study", study, known)


def _read(path: Path, children: tuple[Path, ...]) -> tuple[dict[str, Any], tuple[Path, ...]]:
    """The settings, and the files that they come from, nearest first."""
    if path.resolve() in children:
        raise InputError(f"{path} extends itself.")
    values = read_toml(path)
    children = (*children, path.resolve())
    if (parent := values.pop("extends", None)) is None:
        return values, children
    inherited, files = _read(_find(str(parent), path.parent, children), children)
    inherited.pop("name", None)
    inherited.pop("description", None)
    return merged(inherited, values), files
