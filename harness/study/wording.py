"""The built-in templates and personas that a run folder began with, and goes on with."""

from dataclasses import dataclass
from pathlib import Path

from harness._util.files import BUILTIN, named_files, read_text

# Anthropic's models may refuse a field named "reasoning", which format 1 asked for.
EXPLANATION = "explanation"
_FIELD_FILE = "explanation-field.txt"
_SUFFIXES = {"prompts": ".j2", "personas": ".toml"}
# Listed, because in a clone users keep files of their own beside these.
BUILT_IN = {
    "prompts": (
        *("cohort", "context", "data", "guess-date", "instructions", "persona"),
        *("questions", "recall", "tables"),
    ),
    "personas": ("experience-only", "experienced", "keywords-only", "neutral", "young"),
}


@dataclass(frozen=True)
class Wording:
    """A folder with `prompts/` and `personas/` that stands in for the built-in ones."""

    folder: Path = BUILTIN

    @staticmethod
    def is_kept_in(folder: Path) -> bool:
        return (folder / _FIELD_FILE).is_file()

    @property
    def explanation(self) -> str:
        """The name of the answer's field for the explanation."""
        path = self.folder / _FIELD_FILE
        return read_text(path).strip() if path.is_file() else EXPLANATION

    def search_path(self, folders: tuple[Path, ...]) -> tuple[Path, ...]:
        """A study's folders, and then this one."""
        return *(folder for folder in folders if folder.resolve() != BUILTIN), self.folder

    def files(self) -> dict[str, str]:
        """What a run folder keeps, by path. Built-in files that are newer than it are added."""
        texts: dict[str, str] = {}
        for kind, suffix in _SUFFIXES.items():
            found = named_files(kind, suffix, self.folder)
            texts |= {f"{kind}/{name}{suffix}": read_text(found[name]) for name in BUILT_IN[kind]}
        return texts | {_FIELD_FILE: self.explanation + "\n"}  # Last: it marks the rest as whole.

    def outdated(self) -> list[str]:
        """The parts that this release words otherwise."""
        current = Wording().files()
        changed = [name for name, text in self.files().items() if text != current[name]]
        return ["the answer's format" if name == _FIELD_FILE else name for name in changed]
