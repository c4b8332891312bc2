"""The manual's pages, and the blocks of code in them."""

import re

from tests.studies import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "CONTRIBUTING.md"]
_BLOCK = re.compile(r"^```(\w*)(?: title=\"(\S+)\")?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page):
    """Each block's language, the file that it is to be saved as, and its text."""
    return _BLOCK.findall(read(page))


def prose(page):
    return _BLOCK.sub("", read(page))


def commands(block):
    """The arguments of each call of the program."""
    lines = re.findall(r"(?:^|-m )harness (.+)", block.replace("\\\n", ""), re.MULTILINE)
    return [line.partition(" > ")[0] for line in lines]
