"""The built-in templates, personas and schemas that a run folder began with, and goes on with."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from harness._util.files import BUILTIN, named_files, read_text
from harness.study.answers.choice import needs_escape
from harness.study.design import Study
from harness.study.questions import Question

# Anthropic's models may refuse a field named "reasoning", which format 1 asked for.
EXPLANATION = "explanation"
_FIELD_FILE = "explanation-field.txt"
_REVISIONS_FILE = "revisions.txt"
_SUFFIXES = {"prompts": ".j2", "personas": ".toml"}
# Listed, because in a clone users keep files of their own beside these.
BUILT_IN = {
    "prompts": (
        *("coding", "cohort", "context", "data", "guess-date", "instructions", "memory"),
        *("persona", "questions", "recall", "tables"),
    ),
    "personas": ("experience-only", "experienced", "keywords-only", "neutral", "young"),
}


class Revision(StrEnum):
    """A change to the requests that code makes, as opposed to the text of a template.

    A folder lists the revisions that it began with, and never gains one. To change a request, add
    a member, and make the change only where `Wording.revisions` has it. The values are stored.
    """

    ONE_SCHEMA = "shuffled choices"
    """The schema has the choices in the study's order, and only the text has the shuffled one."""
    NO_ESCAPES = "choices with quotes or backslashes"
    """The schema lists no choice that JSON has to escape."""


_AFFECTS: dict[Revision, Callable[[Question], bool]] = {
    Revision.ONE_SCHEMA: lambda question: question.shuffle and bool(question.choices),
    Revision.NO_ESCAPES: lambda question: any(map(needs_escape, question.choices)),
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

    @property
    def revisions(self) -> list[Revision]:
        """Those that its requests have. A folder without the list is older than them all."""
        if self.folder == BUILTIN:
            return list(Revision)
        path = self.folder / _REVISIONS_FILE
        listed = read_text(path).splitlines() if path.is_file() else []
        return [revision for revision in Revision if revision in listed]

    def search_path(self, folders: tuple[Path, ...]) -> tuple[Path, ...]:
        """A study's folders, and then this one."""
        return *(folder for folder in folders if folder.resolve() != BUILTIN), self.folder

    def files(self) -> dict[str, str]:
        """What a run folder keeps, by path. Built-in files that are newer than it are added."""
        texts: dict[str, str] = {}
        for kind, suffix in _SUFFIXES.items():
            found = named_files(kind, suffix, self.folder)
            texts |= {f"{kind}/{name}{suffix}": read_text(found[name]) for name in BUILT_IN[kind]}
        texts[_REVISIONS_FILE] = "".join(f"{revision}\n" for revision in self.revisions)
        return texts | {_FIELD_FILE: self.explanation + "\n"}  # Last: it marks the rest as whole.

    def outdated(self, study: Study) -> list[str]:
        """The parts that this release words otherwise, and the revisions that `study` misses."""
        current, kept = Wording().files(), self.files()
        changed = [name for name in kept if name != _REVISIONS_FILE and kept[name] != current[name]]
        questions = study.questions.values()
        for revision in Revision:
            if revision not in self.revisions and any(map(_AFFECTS[revision], questions)):
                changed.append(revision.value)
        return ["the answer's format" if name == _FIELD_FILE else name for name in changed]
