"""Jinja templates, in a sandbox: a study file runs no code."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from traceback import extract_tb

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness._util.errors import InputError, unknown
from harness._util.files import named_files, read_text
from harness.study.explanation import Position, reworded

MAX_PROMPT_CHARACTERS = 2_000_000

SANDBOX = ImmutableSandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


class TemplateSet:
    """The templates in `prompts/`. `sources` keeps the text of each one used."""

    def __init__(self, *folders: Path, explanation: Position = "first") -> None:
        self._explanation = explanation
        self._files = named_files("prompts", ".j2", *folders)
        self.sources: dict[str, str] = {}
        self._environment = SANDBOX.overlay(loader=jinja2.FunctionLoader(self._load))

    def _load(self, name: str) -> tuple[str, str, None]:
        stem = name.removesuffix(".j2")
        if stem not in self._files:
            raise unknown("template", stem, self._files)
        self.sources[stem] = reworded(read_text(self._files[stem]), self._explanation)
        return self.sources[stem], str(self._files[stem]), None

    def keep(self, name: str) -> None:
        """Count a template as used, whether or not this command renders it."""
        self._load(name)

    def render(self, name: str, values: Mapping[str, object]) -> str:
        return _rendered(lambda: self._environment.get_template(name), values, f"Template {name}")


def render_text(text: str, values: Mapping[str, object], where: str) -> str:
    """A template that stands in the study file. `where` names it in an error."""
    return _rendered(lambda: _compiled(text), values, where).strip()


def keys_used(text: str, name: str, keys: Iterable[str]) -> list[str]:
    """Which keys of the variable `name` a template may read. One that loops over it reads all."""
    named = keys_named(text, name)
    return [key for key in keys if key in named or None in named]


@lru_cache(maxsize=256)
def keys_named(text: str, name: str) -> frozenset[str | None]:
    """As in `name.key` or `name["key"]`. None stands for any other use of the variable."""
    try:
        tree = SANDBOX.parse(text)
    except jinja2.TemplateSyntaxError:  # Rendering it says where.
        return frozenset()
    keys: dict[int, str] = {}
    for attribute in tree.find_all(nodes.Getattr):
        if attribute.attr not in ("get", "items", "keys", "values"):
            keys[id(attribute.node)] = attribute.attr
    for item in tree.find_all(nodes.Getitem):
        if isinstance(item.arg, nodes.Const):
            keys[id(item.node)] = str(item.arg.value)
    for call in tree.find_all(nodes.Call):
        method, first = call.node, next(iter(call.args), None)
        if isinstance(method, nodes.Getattr) and isinstance(first, nodes.Const):
            keys[id(method.node)] = str(first.value)
    return frozenset(keys.get(id(use)) for use in tree.find_all(nodes.Name) if use.name == name)


def quotes_explanations(text: str) -> bool:
    """As in `member.explanation`, `member["explanation"]` or `map(attribute="explanation")`."""
    try:
        tree = SANDBOX.parse(text)
    except jinja2.TemplateSyntaxError:  # Rendering it says where.
        return False
    owners = [each.node for each in tree.find_all(nodes.Getattr) if each.attr == "explanation"]
    field = nodes.Const("explanation")
    owners += [each.node for each in tree.find_all(nodes.Getitem) if each.arg == field]
    owners += [each.value for each in tree.find_all(nodes.Keyword) if each.value == field]
    # A study's own values and columns may have that name too.
    own = nodes.Name("values", "load"), nodes.Name("respondent", "load")
    return any(owner not in own for owner in owners)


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
