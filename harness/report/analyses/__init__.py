"""The one list of analyses, which serves every study and every output."""

from functools import cached_property

import pandas as pd

from harness.report.analyses import (
    checks,
    codes,
    contrasts,
    effects,
    factors,
    meetings,
    memory,
    personas,
    reading,
    scoreboard,
    survey,
)
from harness.report.analyses.base import Analysis, Shared
from harness.report.finding import Finding, Lead, Rank, leading_rank
from harness.report.first_screen import Opening, opened
from harness.results.estimates import EstimatedResults, stacked

ANALYSES: list[type[Analysis]] = [
    scoreboard.Scoreboard,
    personas.Personas,
    survey.Sample,
    survey.Humans,
    survey.Combined,
    contrasts.Contrasts,
    meetings.Meetings,
    memory.Memory,
    factors.Factors,
    personas.Gap,
    effects.Effects,
    codes.Codes,
    survey.Choices,
    survey.Answers,
    survey.Experience,
    checks.Checks,
    personas.Benchmarks,
    survey.Missing,
    reading.Text,
    reading.Answers,
    reading.Conversations,
]
"""In the order of the page."""


class Analyses:
    """Those that apply to one run."""

    def __init__(self, run: EstimatedResults, *, in_full: bool = True) -> None:
        self.run, self.shared = run, Shared(run, in_full=in_full)
        self.each = [found for kind in ANALYSES if (found := kind(self.shared)).applies()]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return stacked(table for analysis in self.each for table in analysis.estimates())

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for analysis in self.each for finding in analysis.findings()]

    @cached_property
    def lead(self) -> Lead | None:
        """None where the leading findings are short enough to speak for themselves."""
        first = min(self._leads, key=lambda lead: lead.rank, default=None)
        return first if first and first.rank <= leading_rank(self.findings) else None

    @cached_property
    def _leads(self) -> list[Lead]:
        return list(filter(None, (analysis.lead() for analysis in self.each)))

    @cached_property
    def opening(self) -> Opening:
        """The question, what was found, and the main limit."""
        arms = next((lead for lead in self._leads if lead.rank == Rank.ARMS), None)
        return opened(self.shared.views, self.findings, self.lead, arms)
