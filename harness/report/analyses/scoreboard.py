"""The forecasts against benchmarks."""

from collections.abc import Iterable

from harness.report import scores
from harness.report.analyses.base import Analysis
from harness.report.document import Section
from harness.report.finding import Finding
from harness.report.prose import sentences
from harness.report.score_findings import findings
from harness.results.scores import open_scores


class Scoreboard(Analysis):
    """For a run that has been scored."""

    def findings(self) -> Iterable[Finding]:
        if scored := open_scores(self.run):
            yield Finding("Against the benchmarks.", sentences(*findings(scored.board)))

    def sections(self) -> Iterable[Section]:
        return scores.sections(open_scores(self.run))
