"""Jinja templates, in a sandbox: a study file runs no code."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from traceback import extract_tb

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness._util.errors import InputError, unknown
from harness._util.files import named_files, read_text

MAX_PROMPT_CHARACTERS = 2_000_000

SANDBOX = ImmutableSandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


class TemplateSet:
    """The templates in `prompts/`. `sources` keeps the text of each one used."""

    def __init__(self, *folders: Path) -> None:
        self._files = named_files("prompts", ".j2", *folders)
        self.sources: dict[str, str] = {}
        self._environment = SANDBOX.overlay(loader=jinja2.FunctionLoader(self._load))

    def _load(self, name: str) -> tuple[str, str, None]:
        stem = name.removesuffix(".j2")
        if stem not in self._files:
            raise unknown("template", stem, self._files)
        self.sources[stem] = read_text(self._files[stem])
        return self.sources[stem], str(self._files[stem]), None

    def keep(self, name: str) -> None:
        """Count a template as used, whether or not this command renders it."""
        self._load(name)

    def render(self, name: str, values: Mapping[str, object]) -> str:
        return _rendered(lambda: self._environment.get_template(name), values, f"Template {name}")


def render_text(text: str, values: Mapping[str, object], where: str) -> str:
    """A template that stands in the study file. `where` names it in an error."""
    return _rendered(lambda: _compiled(text), values, where).strip()


@lru_cache(maxsize=256)
def _compiled(text: str) -> jinja2.Template:
    return SANDBOX.from_string(text)


def _rendered(load: Callable[[], jinja2.Template], values: Mapping[str, object], where: str) -> str:
    pieces, length = [], 0
    try:
        for piece in load().generate(values):
            pieces.append(piece)
            if (length := length + len(piece)) > MAX_PROMPT_CHARACTERS:
                raise OverflowError(f"it renders over {MAX_PROMPT_CHARACTERS:,} characters")
    except InputError:
        raise
    except Exception as error:  # A template is the user's code and can raise anything.
        frames = [f for f in extract_tb(error.__traceback__) if f.filename.endswith(".j2")]
        place = f"Template {frames[-1].filename}, line {frames[-1].lineno}" if frames else where
        raise InputError(f"{place}: {error}") from error
    # Line ends in text from Python must hash as those from a file do.
    return re.sub(r"\r\n?", "\n", "".join(pieces)).strip("\n")
