"""A study folder to edit."""

import os
import tomllib
from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import BUILTIN, named_files, read_text, user_path, write_atomically
from harness.study.design import Study
from harness.study.files import load_study
from harness.study.prompt import templates_used

_STUDY = "study.toml"
_WRITTEN = {
    ".env": "# Keys for the hosted models. Keep this file to yourself.\n"
    "ANTHROPIC_API_KEY=\nOPENAI_API_KEY=\n",
    ".gitignore": ".env\nvintages/\n",
}


def init_study(folder: str | Path = "my-study", study: str | None = None) -> Path:
    """Write a study with the personas, templates and tables that it uses, and give its file.

    `study` names the built-in study or example to copy. The default is a commented one that asks
    what the paper asks. No file is overwritten.
    """
    folder = user_path(folder)
    if study is None:
        files = {_STUDY: read_text(Path(__file__).with_name("starter.toml"))}
    else:
        files = _copied(study, _STUDY)
    studies = [name for name in files if name.endswith(".toml")]
    for name in studies:
        if os.path.lexists(folder / name):
            raise InputError(f"{folder / name} exists already. Name another folder.")
    for name in studies:
        write_atomically(folder / name, files.pop(name))

    written = load_study(folder / _STUDY)
    parts = [f"prompts/{name}.j2" for name in templates_used(written)]
    parts += [f"personas/{name}.toml" for name in written.personas if name not in written.persona]
    files |= {name: read_text(BUILTIN / name) for name in parts if (BUILTIN / name).is_file()}
    for name, text in (files | _WRITTEN).items():
        if not os.path.lexists(path := written.folder / name):
            write_atomically(path, text)
    _keep_keys_out_of_git(written.folder / ".gitignore")
    return folder / _STUDY


def _keep_keys_out_of_git(ignored: Path) -> None:
    """The folder may have had a list of its own, which then gains a line."""
    if ignored.is_file() and b".env" not in ignored.read_bytes().splitlines():
        with ignored.open("ab") as file:
            file.write(b"\n.env\n")


def files_to_bring(study: Study) -> list[Path]:
    """The tables of people and of documents that a study names, and that are not there."""
    named = [study.population.file] if study.population else []
    named += [study.documents.path] if study.documents else []
    return [path for path in map(study.located, named) if not path.exists()]


def _copied(study: str, name: str) -> dict[str, str]:
    """A study's text under a new name, with the studies that it extends and its bundled table."""
    known = named_files("studies", ".toml") | named_files("examples", ".toml")
    if study not in known:
        choices = ", ".join(sorted(known))
        raise InputError(f"Unknown study {study!r}. Start from one of these: {choices}.")
    text = read_text(known[study])
    settings = tomllib.loads(text)
    others: dict[str, str] = {}
    if parent := settings.get("extends"):
        text = text.replace(f'extends = "{parent}"', f'extends = "{parent}.toml"')
        others |= _copied(parent, f"{parent}.toml")
    if table := settings.get("population", {}).get("file"):
        bundled = known[study].with_name(Path(table).name)
        if bundled.is_file():
            text = text.replace(f'file = "{table}"', f'file = "{bundled.name}"')
            others[bundled.name] = read_text(bundled)
    return {name: text} | others
