"""The contrasts that a study declares, and those between its variants."""

from collections.abc import Iterable

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import statements
from harness.report.analyses.base import Analysis
from harness.report.finding import Finding, Rank
from harness.report.paper.references import Claim
from harness.report.prose import sentences
from harness.results.diagnostics import GAP

_IN_OPENING = 4


class Contrasts(Analysis):
    def applies(self) -> bool:
        return bool(self.study.contrasts or len(self.study.variants) > 1)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.contrasts]

    def findings(self) -> Iterable[Finding]:
        table = self.run.estimator.contrasts
        is_declared = table["estimate"].isin(self.study.contrasts)
        yield from self._findings(table[is_declared], "The study’s contrasts.", Rank.CONTRASTS)
        if self.study.contrasts and not self.run.numeric_questions:
            why = "No contrast can be computed, since no answer counts as a number."
            yield Finding("The study’s contrasts.", why, Rank.CONTRASTS)
        # Hidden dates and paraphrases have findings of their own.
        checked = [
            name for name, each in self.study.variants.items() if each.hide_dates or each.wording
        ]
        changes = table[(table["estimate"] == GAP) & ~is_declared]
        changes = changes[~changes["variant"].str.replace(" − .*", "", regex=True).isin(checked)]
        yield from self._findings(changes, "The variants.", Rank.OTHER)
        means = table[(table["estimate"] == table["high"]) & ~is_declared]
        yield from self._findings(means, "The variants.", Rank.ARMS)

    def _findings(self, table: pd.DataFrame, topic: str, rank: Rank) -> Iterable[Finding]:
        each, others = statements.comparisons(table), self.run.estimator.without_odd
        for rows in each[:_IN_OPENING]:
            first = statements.lead(rows)
            detail = statements.in_detail(rows, others.contrasts if others else None)
            if self.run.compared.get(first["question"], (None, None))[1]:
                detail = sentences(detail, "Unlike an effect, it does not allow for the priors.")
            yield Finding(topic, sentences(self._said(first), detail), rank, first)
        if more := len(each[_IN_OPENING:]):
            yield Finding(topic, f"results/estimates.csv has {more:,} more.", rank)

    def methods(self) -> Iterable[Claim]:
        if self.run.estimator.contrasts["p_value"].notna().any():
            yield Claim(
                "A contrast compares the last answers to a question. We test it by a t test, with "
                "Holm’s correction across the vintages and their mean.",
                ("holm1979",),
            )

    def _said(self, row: pd.Series) -> str:
        what = f"“{row['high']}” less “{row['low']}”"
        if row["variant"] != POOLED:
            what += " in “{}”".format(row["variant"].replace(" − ", "” less the same in “"))
        if len(self.study.questions) > 1:
            what += f" for “{row['question']}”"
        what += statements.in_turn(row)
        name = f"contrast “{row['estimate']}”"
        if row["estimate"] not in self.study.contrasts:
            name = (
                "change in the gap" if row["estimate"] == GAP else "difference in the mean answer"
            )
        text = f"The {name}, {what}, is {statements.size(row)}"
        if pd.isna(row["p_adjusted"]):
            return f"{text}. {statements.why_untested(row)}"
        if statements.is_clear(row):
            return f"{text}, which is clearly {row['verdict']} than zero."
        return f"{text}, which cannot be told from noise."
