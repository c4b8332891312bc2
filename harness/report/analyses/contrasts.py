"""The contrasts that a study declares, and those between its variants."""

from collections.abc import Iterable

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import statements
from harness.report.analyses.base import Analysis
from harness.report.finding import Finding, Rank
from harness.report.paper.references import Claim
from harness.report.prose import counted, sentences

_TOPIC = "The study’s contrasts."
_IN_OPENING = 4


class Contrasts(Analysis):
    def applies(self) -> bool:
        return bool(self.study.contrasts or len(self.study.variants) > 1)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.contrasts]

    def findings(self) -> Iterable[Finding]:
        table, others = self.run.estimator.contrasts, self.run.estimator.without_odd
        declared = statements.comparisons(table[table["estimate"].isin(self.study.contrasts)])
        for rows in declared[:_IN_OPENING]:
            first = statements.lead(rows)
            detail = statements.in_detail(rows, others.contrasts if others else None)
            yield Finding(_TOPIC, sentences(self._said(first), detail), Rank.CONTRASTS, first)
        if more := len(declared[_IN_OPENING:]):
            rest = f"results/estimates.csv has {counted(more, 'more contrast')}."
            yield Finding(_TOPIC, rest, Rank.CONTRASTS)

    def methods(self) -> Iterable[Claim]:
        if self.run.estimator.contrasts["p_value"].notna().any():
            yield Claim(
                "We test each contrast by a t test, with Holm’s correction across the vintages and "
                "their mean.",
                ("holm1979",),
            )

    def _said(self, row: pd.Series) -> str:
        what = f"“{row['high']}” less “{row['low']}”"
        if row["variant"] != POOLED:
            what += " in “{}”".format(row["variant"].replace(" − ", "” less the same in “"))
        if len(self.study.questions) > 1:
            what += f" for “{row['question']}”"
        text = f"The contrast “{row['estimate']}”, {what}, is {statements.size(row)}"
        if pd.isna(row["p_adjusted"]):
            return f"{text}. {statements.why_untested(row)}"
        if statements.is_clear(row):
            return f"{text}, which is clearly {row['verdict']} than zero."
        return f"{text}, which cannot be told from noise."
