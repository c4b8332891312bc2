"""The forecasts against benchmarks."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import pandas as pd

from harness.data import spf
from harness.report import glosses, score_leads, scores
from harness.report.analyses.base import Analysis
from harness.report.document import Section
from harness.report.finding import THE_LIMIT, Finding, Lead, Rank
from harness.report.paper.references import Claim
from harness.report.prose import sentences
from harness.report.score_findings import model_findings
from harness.results.scores import accuracy_estimates, open_scores, targets
from harness.results.words import much_missing

_NOT_SCORED = (
    "This run is not scored yet: `harness score` compares it with the Survey of Professional "
    "Forecasters (SPF)."
)


class Scoreboard(Analysis):
    """For a run that has been scored, or that the SPF could be set against."""

    def estimates(self) -> Iterable[pd.DataFrame]:
        if scored := open_scores(self.run):
            yield accuracy_estimates(scored.board)

    def findings(self) -> Iterable[Finding]:
        if scored := open_scores(self.run):
            rank = Rank.SCORES if self._lead else Rank.OTHER
            for own in model_findings(scored.board):
                yield from (replace(finding, rank=rank) for finding in own)
            if which := scored.two_outcomes():
                yield Finding("The outcomes.", which, rank)
        elif self._is_in_spf():
            yield Finding(THE_LIMIT, _NOT_SCORED, Rank.LIMIT)

    def lead(self) -> Lead | None:
        return self._lead

    def sections(self) -> Iterable[Section]:
        return scores.sections(open_scores(self.run), self.run)

    def methods(self) -> Iterable[Claim]:
        if (scored := open_scores(self.run)) and (which := scored.two_outcomes()):
            yield Claim(which)

    @cached_property
    def _lead(self) -> Lead | None:
        scored = open_scores(self.run)
        if not scored or (self.study.gap and not score_leads.is_long_enough(scored.board)):
            return None
        percent = [view.run.name for view in self.shared.numeric_views if view.words.is_percent]
        if not (lead := score_leads.lead(scored, percent)):
            return None
        if table := lead.exhibit:
            variants = glosses.on_variants(self.study, self.study.variants)
            note = sentences(variants, table.note, scored.outcome_key)
            lead = replace(lead, exhibit=replace(table, note=note))
        limit = sentences(much_missing(self.run.cells), lead.limit)
        return replace(lead, limit=limit, is_whole_limit=True)

    def _is_in_spf(self) -> bool:
        return any(
            spf.covers(target) and max(self.study.questions[name].horizons) >= 0
            for name, target in targets(self.run).items()
        )
