"""The checks on any forecast, and those that a study is built for."""

from collections.abc import Iterable

from harness.report import diagnostics
from harness.report.analyses.base import Analysis
from harness.report.document import Section
from harness.report.finding import Finding
from harness.report.view import View

_MAX_QUESTIONS = 6


class Checks(Analysis):
    """Noise, hidden dates, wordings, cohorts, leakage and recall, where the design allows each."""

    def findings(self) -> Iterable[Finding]:
        views = self.shared.numeric_views
        for view in views[:_MAX_QUESTIONS]:
            for check in diagnostics.designed(view):
                topic = check.title if check.title.endswith("?") else f"{check.title}."
                if len(views) > 1:
                    topic = f"Checks on “{view.run.name}”."
                yield Finding(topic, check.finding)

    def question_sections(self, view: View) -> Iterable[Section]:
        has_answers = view.variants or len(view.run.recalls) or len(view.run.date_guesses)
        return self.shared.checks[view] if has_answers else ()
