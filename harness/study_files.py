"""Finding a study's file and reading it, along with the studies that it extends."""

from pathlib import Path
from typing import Any

from harness.errors import InputError, unknown
from harness.files import BUILTIN, named_files
from harness.settings import read_toml, validated
from harness.study import Study, merged


def load_study(study: str | Path = "paper", **changes: object) -> Study:
    """A study by name or file, with any settings changed."""
    path = _find(str(study), Path())
    folder = path.resolve().parent
    if folder.name == "studies":
        folder = Path() if folder.parent == BUILTIN else folder.parent
    name = path.resolve().parent.name if path.stem == "study" else path.stem
    values = {"name": name} | _read(path, ()) | {"folder": folder, "origin": str(study)}
    loaded = validated(Study, values, path)
    return loaded.changed(**changes) if changes else loaded


def as_study(study: Study | str | Path, changes: dict[str, object]) -> Study:
    """A study or its name, with the changes that flags make."""
    study = study if isinstance(study, Study) else load_study(study)
    return study.changed(**changes).model_copy(update={"origin": study.origin})


def _find(study: str, folder: Path, skip: tuple[Path, ...] = ()) -> Path:
    for path in (folder / study, folder / study / "study.toml"):
        if path.suffix.lower() == ".toml" and path.is_file():
            return path
    if study.lower().endswith(".toml"):
        raise InputError(f"There is no study file {folder / study}.")
    for files in (named_files("studies", ".toml", folder, Path()), named_files("studies", ".toml")):
        if study in files and files[study].resolve() not in skip:
            return files[study]
    raise unknown("study", study, named_files("studies", ".toml", folder, Path()))


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise InputError(f"{path} extends itself.")
    values = read_toml(path)
    if (parent := values.pop("extends", None)) is None:
        return values
    children = (*children, path.resolve())
    inherited = _read(_find(str(parent), path.parent, children), children)
    inherited.pop("name", None)
    inherited.pop("description", None)
    return merged(inherited, values)
