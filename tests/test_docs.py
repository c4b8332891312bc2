"""The manual's examples, run in order in an empty folder against a loopback server."""

import re
import shlex

import pytest

import harness
from harness.cli.main import harness as program
from harness.study.design import Column, Data, Study, Variant
from harness.study.models import Model
from harness.study.personas import Persona
from tests.studies import ROOT, write

BLOCK = re.compile(r"^```(\w+)(?: title=\"(\S+)\")?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CONTRIBUTING.md"]


def read(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("page", ["docs/tutorial.md", "docs/python.md"])
def test_a_page_runs_from_top_to_bottom(cli, server, page):
    names, printed, steps = {}, "", 0
    for language, title, text in BLOCK.findall(read(page)):
        if title:
            write(title, text.replace("http://127.0.0.1:8080", server.url))
        elif language == "python":
            exec(text, names)
        elif language == "bash":
            for line in text.splitlines():
                status, printed, err = cli(line.removeprefix("python -m harness "))
                assert status == 0, (line, err)
        elif language == "text":
            assert text in printed
        steps += 1
    assert steps > 3
    assert server.count


def test_the_readme_shows_what_the_pilot_prints(cli):
    [shown] = [text for language, _, text in BLOCK.findall(read("README.md")) if language == "text"]
    assert shown in cli("run --study pilot --no-report").out


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for language, _, block in BLOCK.findall(text):
        for line in re.findall(r"(?:^|-m )harness (.+)", block.replace("\\\n", ""), re.MULTILINE):
            if language in ("bash", "sh", "console"):
                name, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
                program.commands[name].make_context(name, arguments)


def test_the_reference_names_every_flag_setting_and_function():
    commands = read("docs/commands.md")
    for name, command in program.commands.items():
        assert f"`{name}" in commands
        for flag in (flag for option in command.params for flag in option.opts if "--" in flag):
            assert flag in commands, (name, flag)
    studies = read("docs/studies.md")
    for kind in (Study, Data, Column, Variant, Model, Persona):
        for name, field in kind.model_fields.items():
            assert field.exclude or re.search(rf"[`\[.]{name}\b", studies), name
    assert all(f"`{name}" in read("docs/python.md") for name in harness.__all__)
