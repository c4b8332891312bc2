"""A study folder to edit."""

from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import BUILTIN, read_text, user_path, write_atomically

_COPIED = (
    *(f"personas/{name}.toml" for name in ("experienced", "neutral", "young")),
    *(f"prompts/{name}.j2" for name in ("data", "instructions", "persona")),
)
_WRITTEN = {
    ".env": "# Keys for the hosted models. Keep this file to yourself.\n"
    "ANTHROPIC_API_KEY=\nOPENAI_API_KEY=\n",
    ".gitignore": ".env\nvintages/\n",
}


def init_study(folder: str | Path = "my-study") -> Path:
    """Write a commented study with its personas and templates. No file is overwritten."""
    folder = user_path(folder)
    study = folder / "study.toml"
    if study.exists():
        raise InputError(f"{study} exists already. Name another folder.")
    files = {name: read_text(BUILTIN / name) for name in _COPIED} | _WRITTEN
    files["study.toml"] = read_text(Path(__file__).with_name("starter.toml"))
    for name, text in files.items():
        if not (path := folder / name).exists():
            write_atomically(path, text)
    return study
