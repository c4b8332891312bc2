"""The sections on one question, and how those of several share a page and a folder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from harness.report import diagnostics, findings, forecasts, gaps, methods
from harness.report.document import Figure, Section, Table
from harness.report.view import View

Part = TypeVar("Part")


class QuestionReport:
    """Every section that one question's design and answers allow."""

    def __init__(self, view: View) -> None:
        self.view, self.checks = view, diagnostics.sections(view)

    def sections(self) -> list[Section]:
        """Among several questions, one section that shows its findings and folds the rest."""
        view = self.view
        details: Sequence[Section | None] = []
        if view.variants:
            details = [forecasts.section(view), gaps.section(view), *self.checks]
            details = [*details, methods.section(view)]
        elif len(view.run.recalls) or len(view.run.date_guesses):
            details = self.checks
        found, rest = findings.section(view, self.checks), list(filter(None, details))
        if not view.is_alone:
            folded = [replace(section, folded=True) for section in rest]
            found, rest = Section(view.title, [*found.blocks, *folded]), []
        return [suffixed(section, view.suffix) for section in (found, *rest)]


def suffixed(block: Part, suffix: str) -> Part:
    """`block` with `suffix` on the names of its files."""
    if isinstance(block, Section):
        return replace(block, blocks=[suffixed(inner, suffix) for inner in block.blocks])
    return replace(block, name=block.name + suffix) if isinstance(block, Table | Figure) else block
