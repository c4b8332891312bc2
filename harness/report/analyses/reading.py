"""What the explanations say, and the browsers in which to read them."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import answers, statements, text
from harness.report.analyses.base import Analysis, Shared
from harness.report.cards import Cards
from harness.report.document import Bullets, Section
from harness.report.population import conversations
from harness.report.questions import suffixed
from harness.report.view import View
from harness.results.diagnostics import GAP
from harness.results.estimates import Estimator, stacked

_MOST_LISTED = 12


class Text(Analysis):
    """Each indicator is a question of its own among the estimates."""

    def applies(self) -> bool:
        return self.shared.in_full

    def estimates(self) -> Iterable[pd.DataFrame]:
        return self._estimates.values()

    def sections(self) -> Iterable[Section]:
        for position, (view, found) in enumerate(self.shared.texts):
            section = text.section(view, found, is_first=not position)
            blocks = [*section.blocks[:1], *self._clear(view), *section.blocks[1:]]
            # Only the first text's files have plain names.
            yield suffixed(Section(section.title, blocks), view.suffix if position else "")

    @cached_property
    def _estimates(self) -> dict[View, pd.DataFrame]:
        tables = {}
        for position, (view, found) in enumerate(self.shared.texts):
            prefix = f"{view.run.name}." if position else ""
            each = Estimator.of_measures(view.run, found.answers[found.names].add_prefix(prefix))
            tables[view] = stacked([each.gap, each.contrasts, each.factors, each.arms, each.groups])
        return tables

    def _clear(self, view: View) -> list[str | Bullets]:
        """Of arms, contrasts and groups. The section has sentences of its own on the gap."""
        table = self._estimates[view]
        table = table[(table["estimate"] != GAP) & (table["variant"] == POOLED)]
        if not (leads := list(map(statements.lead, statements.comparisons(table)))):
            return []
        clear = [
            f"{text.title(row['question'].rpartition('.')[2])} is {row['verdict']} for "
            f"“{row['high']}” than for “{row['low']}” ({row['estimate']}), by "
            f"{abs(row['value']):.2f}."
            for row in leads
            if statements.is_clear(row)
        ]
        sides = "levels, arms or groups" if self.study.factor else "arms or groups"
        said = (
            f"Of {len(leads):,} comparisons of the indicators between {sides}, "
            f"{len(clear) or 'none'} {'are' if clear[1:] else 'is'} clear {statements.CORRECTED}. "
            "They are in results/estimates.csv."
        )
        return [said, Bullets(clear[:_MOST_LISTED])] if clear else [said]


class Answers(Analysis):
    """Every answer of a few personas, with the counted words marked."""

    def applies(self) -> bool:
        return not self.run.respondents.sampled

    def sections(self) -> Iterable[Section]:
        if any(view.variants for view in self.shared.views):
            yield answers.section(self.study, _cards(self.shared))


class Conversations(Analysis):
    """Those of a sample, with each respondent's description."""

    def applies(self) -> bool:
        return bool(self.run.respondents.sampled)

    def sections(self) -> Iterable[Section | None]:
        return [conversations.section(_cards(self.shared))]


def _cards(shared: Shared) -> Cards:
    return Cards(shared.views, (found for _, found in shared.texts))
