"""The one list of analyses, which serves every study and every output."""

from functools import cached_property

import pandas as pd

from harness.report.analyses import (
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
from harness.report.finding import Finding, opening
from harness.report.statements import weights_once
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
    personas.Checks,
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

    @property
    def opening(self) -> list[tuple[str, str]]:
        """The question, what was found, and the main limit."""
        points = dict(opening(self.findings))
        return list(zip(points, weights_once(points.values()), strict=True))
