"""The checks on any forecast, and those that a study is built for."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from harness.report import diagnostics
from harness.report.analyses.base import Analysis
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Section
from harness.report.finding import Finding, Lead, Rank
from harness.report.prose import sentences
from harness.report.view import View

_MAX_QUESTIONS = 6


class Checks(Analysis):
    """Noise, hidden dates, wordings, cohorts, leakage and recall, where the design allows each."""

    @cached_property
    def _designed(self) -> list[tuple[View, Diagnostic]]:
        views = self.shared.numeric_views[:_MAX_QUESTIONS]
        return [(view, check) for view in views for check in diagnostics.designed(view)]

    def findings(self) -> Iterable[Finding]:
        for view, check in self._designed:
            topic = check.title if check.title.endswith("?") else f"{check.title}."
            if len(self.shared.numeric_views) > 1:
                topic = f"Checks on “{view.run.name}”."
            rank = check.lead.rank if check.lead else Rank.OTHER
            yield Finding(topic, check.finding, rank, check.estimate)

    def lead(self) -> Lead | None:
        leads = [(view, check.lead) for view, check in self._designed if check.lead]
        if not leads:
            return None
        view, lead = min(leads, key=lambda each: each[1].rank)
        which = f"This is for “{view.run.name}”." if len(self.study.questions) > 1 else ""
        return replace(lead, answer=sentences(lead.answer, which))

    def question_sections(self, view: View) -> Iterable[Section]:
        has_answers = view.variants or len(view.run.recalls) or len(view.run.date_guesses)
        return self.shared.checks[view] if has_answers else ()
