"""The forecasts against benchmarks."""

from collections.abc import Iterable

import pandas as pd

from harness.report import scores
from harness.report.analyses.base import Analysis
from harness.report.document import Section
from harness.report.finding import Finding
from harness.report.score_findings import model_findings
from harness.results.scores import accuracy_estimates, open_scores


class Scoreboard(Analysis):
    """For a run that has been scored."""

    def estimates(self) -> Iterable[pd.DataFrame]:
        if scored := open_scores(self.run):
            yield accuracy_estimates(scored.board)

    def findings(self) -> Iterable[Finding]:
        if scored := open_scores(self.run):
            for own in model_findings(scored.board):
                yield from own

    def sections(self) -> Iterable[Section]:
        return scores.sections(open_scores(self.run), self.run)
