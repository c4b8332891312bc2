"""The manual agrees with the program. tests/test_recipes.py runs its examples."""

import re
import shlex

import click
import pytest

import harness
from harness.cli.main import harness as program
from harness.data import OwnSeries
from harness.study.design import Cohorts, Column, Data, Study, Templates, Variant
from harness.study.documents import Documents
from harness.study.models import Model
from harness.study.personas import Persona
from harness.study.population import Population
from harness.study.questions import Turn, WrittenQuestion
from tests.manual import PAGES, blocks, commands, prose, read
from tests.studies import ROOT, write

every_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix()
)
KEYS = {
    "reference/studies.md": (Study, Data, Column, Variant, Templates, Cohorts, Model, Persona),
    "reference/questions.md": (WrittenQuestion, Turn, Documents),
    "reference/populations.md": (Population,),
    "reference/data.md": (OwnSeries,),
}


def named_commands(group=program, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from named_commands(command, f"{name} ")
        else:
            yield prefix + name, command


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_shows_what_the_pilot_prints(cli):
    [shown] = [text for language, _, text in blocks("README.md") if language == "text"]
    assert shown in cli("run --study pilot --no-report").out


def test_the_readme_leads_to_every_page():
    linked = {
        (index.parent / path).resolve()
        for index in (ROOT / "README.md", ROOT / "docs/reference/README.md")
        for path in re.findall(r"\]\(([\w./-]+\.md)", read(index))
    }
    assert not set(ROOT.glob("docs/**/*.md")) - linked


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


@every_page
def test_commands_parse(page):
    shell = (text for language, _, text in blocks(page) if language in ("", "bash", "sh"))
    for line in commands("".join(shell)):
        command, arguments = program, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_context(command.name, arguments)


@every_page
def test_pieces_of_study_files_load(workspace, page):
    for language, title, text in blocks(page):
        if language == "toml" and not title and text.startswith("[") and "[project" not in text:
            harness.load_study(write("piece.toml", f'extends = "paper"\n{text}'))


def test_the_reference_has_exactly_each_commands_flags():
    rows = re.findall(
        r"^\| `([a-z ]+?)(?: [A-Z\[].*?)?` \|.*\|(.*)\|$", read("docs/reference/commands.md"), re.M
    )
    listed = {name: set(re.findall(r"--[a-z-]+", flags)) for name, flags in rows}
    flags = {
        name: {flag for option in command.params for flag in option.opts if "--" in flag}
        for name, command in named_commands()
    }
    assert listed == {name: own - {"--data-dir"} for name, own in flags.items()}


@pytest.mark.parametrize("page", KEYS)
def test_the_reference_names_every_key(page):
    text = prose(f"docs/{page}")
    for kind in KEYS[page]:
        for name, field in kind.model_fields.items():
            assert field.exclude or re.search(rf"`\[*{name}\b", text), (kind.__name__, name)


def test_the_reference_names_every_function_and_built_in_study():
    assert not [
        name for name in harness.__all__ if f"`{name}" not in read("docs/reference/python.md")
    ]
    studies = read("docs/reference/studies.md")
    assert not [path for path in ROOT.glob("studies/*.toml") if f"`{path.stem}`" not in studies]
