"""How the sections on several questions share a page and a folder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from harness.report import findings
from harness.report.document import Block, Figure, Section, Table
from harness.report.view import View

Part = TypeVar("Part")


def under_question(view: View, sections: Sequence[Section]) -> list[Section]:
    """Among several questions, one section that shows its findings and folds the rest."""
    if sections and not view.is_alone:
        blocks: list[Block] = []
        for section in sections:
            is_open = section.title == findings.TITLE
            blocks += section.blocks if is_open else [replace(section, folded=True)]
        sections = [Section(view.title, blocks)]
    return [of_question(section, view) for section in sections]


def of_question(block: Part, view: View) -> Part:
    """`block` with the question's name in those of its files, and its words in saved figures."""
    if isinstance(block, Section):
        return replace(block, blocks=[of_question(inner, view) for inner in block.blocks])
    if isinstance(block, Figure):
        return replace(block, name=block.name + view.suffix, context=view.words.key_to_axis)
    return suffixed(block, view.suffix)


def suffixed(block: Part, suffix: str) -> Part:
    """`block` with `suffix` on the names of its files."""
    if isinstance(block, Section):
        return replace(block, blocks=[suffixed(inner, suffix) for inner in block.blocks])
    return replace(block, name=block.name + suffix) if isinstance(block, Table | Figure) else block
