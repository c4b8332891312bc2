"""The contrasts that a study declares, and those between its variants."""

from collections.abc import Iterable

import pandas as pd

from analysis.inference.differences import POOLED
from harness.data.rows import spelled
from harness.report import glosses, in_short, statements
from harness.report.analyses.base import Analysis
from harness.report.document import Block, Bullets, Section, Table
from harness.report.finding import Finding, Lead, Rank
from harness.report.paper.references import Claim
from harness.report.prose import in_words, listed, sentences
from harness.report.style import shorten
from harness.report.view import INTERVAL
from harness.results.diagnostics import GAP
from harness.results.estimates import FOR_PLANNING
from harness.results.memory import memory_pairs
from harness.study.contrasts import COLUMN, FACTOR, Dimension, dimensions, is_of_personas

_IN_OPENING, _MOST_DECLARED = 4, 8
_MOST_OPEN_ROWS = 20
_MAX_TEXT = 120
_PREPOSITIONS = {"model": "for", "persona": "for", FACTOR: "with"}
_DECLARED = "The study’s contrasts."


class Contrasts(Analysis):
    def applies(self) -> bool:
        return bool(self.study.contrasts or len(self.study.arms) > 1)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.contrasts]

    def findings(self) -> Iterable[Finding]:
        table = self.run.estimator.contrasts
        is_declared = table["estimate"].isin(self.study.contrasts)
        yield from self._declared()
        # Hidden dates, paraphrases and memory have findings of their own.
        checked = [
            name for name, each in self.study.arms.items() if each.hide_dates or each.wording
        ]
        changes = table[(table["estimate"] == GAP) & ~is_declared]
        changes = changes[~changes["variant"].str.replace(" − .*", "", regex=True).isin(checked)]
        of_memory = [
            " − ".join(pair) for own in memory_pairs(self.study) for pair in (own, own[::-1])
        ]
        changes = changes[~changes["variant"].isin(of_memory)]
        yield from self._findings(changes, "The variants.", Rank.OTHER)
        means = table[(table["estimate"] == table["high"]) & ~is_declared]
        yield from self._findings(means, "The variants.", Rank.VARIANTS)

    def _findings(
        self, table: pd.DataFrame, topic: str, rank: Rank, most: int = _IN_OPENING
    ) -> Iterable[Finding]:
        each, others = statements.comparisons(table), self.run.estimator.without_odd
        described = set[str]()
        for position, rows in enumerate(each[:most]):
            first = statements.lead(rows)
            detail = statements.in_detail(
                rows, others.contrasts if others else None, every_part=position == 0
            )
            has_prior = self.run.compared.get(first["question"], (None, None))[1]
            if has_prior and first["turn"] != POOLED and self._is_between_arms(first):
                detail = sentences(detail, "Unlike an effect, it does not allow for the priors.")
            said = self._said(first, again=first["estimate"] in described)
            if first["estimate"] in self.study.contrasts and first["variant"] == POOLED:
                described.add(first["estimate"])
            yield Finding(topic, sentences(said, detail), rank, first)
        if more := len(each[most:]):
            yield Finding(topic, f"results/estimates.csv has {more:,} more.", rank)

    def lead(self) -> Lead | None:
        """On the declared contrasts or, without any, on the variants' mean answers."""
        table, rank = self.run.estimator.contrasts, Rank.CONTRASTS
        own = table[table["estimate"].isin(self.study.contrasts)]
        if not self.study.contrasts:
            own, rank = table[table["estimate"] == table["high"]], Rank.VARIANTS
        each = list(map(self._in_short, statements.comparisons(own)))
        others = self.run.estimator.without_odd
        aim = "How do a language model’s answers differ between the cases that the study compares?"
        exhibit = in_short.table(each, note=self._glosses()) if each else None
        return in_short.lead(rank, aim, each, others.contrasts if others else None, exhibit)

    def _glosses(self) -> str:
        declared = self.study.contrasts.values()
        turns = {name for each in declared for name in each.turns or ()}
        variants = {name for each in declared for name in each.variants or ()}
        return sentences(
            glosses.on_turns(self.study, turns),
            glosses.on_variants(self.study, variants if declared else self.study.arms),
        )

    def _in_short(self, rows: pd.DataFrame) -> in_short.Compared:
        row = statements.lead(rows)
        what = self._what(row)
        subject, labels = f"The difference of {what}", {}
        if self.study.contrasts:
            subject, labels = f"The contrast “{row['estimate']}”", {"Contrast": row["estimate"]}
        brief = self._what(row, is_brief=True)
        labels["What is compared"] = shorten(brief + statements.in_turn(row), _MAX_TEXT)
        if len(self.study.questions) > 1:
            labels["Question"] = row["question"]
        unit = in_short.unit_of(self.run, row["question"])
        return in_short.Compared(rows, labels, unit, sentences(subject, self._where(row)))

    def methods(self) -> Iterable[Claim]:
        if self.run.estimator.contrasts["p_value"].notna().any():
            yield Claim(
                "A contrast is a difference in weighted means, or a difference of two such "
                "differences. We test it by a t test, with Holm’s correction across the vintages "
                "and their mean, and across all the contrasts that the study declares.",
                ("holm1979",),
            )

    def sections(self) -> Iterable[Section]:
        table = self.run.estimator.contrasts
        table = table[table["estimate"].isin(self.study.contrasts) & (table["horizon"] == POOLED)]
        if table.empty:
            return ()
        labels = {
            key: key.capitalize()
            for key in ("question", "model", "vintage", "variant", "turn")
            if table[key].nunique() > 1
        }
        columns = {"estimate": "Contrast", "high": "This", "low": "Less", **labels, "n": "Units"}
        columns |= {"value": "Difference", **INTERVAL, "p_adjusted": "p", "verdict": "Verdict"}
        note = "p has Holm’s correction across all the contrasts of a model."
        blocks: list[Block] = [
            Bullets([each.sentence for each in self._declared()]),
            Table(
                "declared_contrasts",
                "The contrasts that the study declares.",
                table.drop(columns=FOR_PLANNING),
                columns,
                {"p_adjusted": 4},
                note,
                folded=len(table) > _MOST_OPEN_ROWS,
            ),
        ]
        return [Section("The study’s contrasts", blocks)]

    def _declared(self) -> Iterable[Finding]:
        table = self.run.estimator.contrasts
        table = table[table["estimate"].isin(self.study.contrasts)]
        yield from self._findings(table, _DECLARED, Rank.CONTRASTS, _MOST_DECLARED)
        found = set(table["estimate"])
        lacking = [f"“{name}”" for name in self.study.contrasts if name not in found]
        if lacking and (self.run.numeric_questions or not self.study.coding):
            why = "no one served model has answered on all its sides"
            if not self.run.numeric_questions:
                why = "no answer counts as a number"
            text = f"The contrast {listed(lacking)} cannot be computed, since {why}."
            yield Finding(_DECLARED, text, Rank.CONTRASTS)

    def _is_between_arms(self, row: pd.Series) -> bool:
        contrast = self.study.contrasts.get(row["estimate"])
        return contrast is None or contrast.variants is not None

    def _sides(self, dimension: Dimension) -> list[str]:
        kind, name, *pair = dimension
        if kind == "vintage":
            return list(map(in_words, pair))
        if kind == COLUMN and (population := self.study.population):
            labels = population.labels.get(spelled(name, population.labels), {})
            pair = [labels.get(level, level) for level in pair]
        return [f"“{level}”" for level in pair]

    def _named_sides(self, dimension: Dimension) -> list[str]:
        noun = {"vintage": "", COLUMN: "the group"}.get(dimension.kind, dimension.name)
        return [sentences(noun, side) for side in self._sides(dimension)]

    def _briefly(self, each: Iterable[Dimension]) -> str:
        """For a table's cell."""
        return ", for ".join(f"{own.name} {' less '.join(self._sides(own))}" for own in each)

    def _compared(self, first: Dimension, *others: Dimension) -> str:
        """A difference, or a difference in differences."""
        text = " less ".join(self._named_sides(first)) + _column(first)
        for each in others:
            (high, low), at = self._named_sides(each), _PREPOSITIONS.get(each.kind, "in")
            text += f" {at} {high}, less the same {at} {low}{_column(each)}"
        return text

    def _what(self, row: pd.Series, *, is_brief: bool = False) -> str:
        what = f"“{row['high']}” less “{row['low']}”"
        contrast = self.study.contrasts.get(row["estimate"])
        if contrast and not is_of_personas(self.study, contrast):
            each = dimensions(self.study, contrast)
            what = self._briefly(each) if is_brief else self._compared(*each)
        if row["variant"] != POOLED:
            what += " in “{}”".format(row["variant"].replace(" − ", "” less the same in “"))
        return what

    def _where(self, row: pd.Series) -> str:
        where = f" for “{row['question']}”" if len(self.study.questions) > 1 else ""
        return (where + statements.in_turn(row)).strip()

    def _said(self, row: pd.Series, *, again: bool) -> str:
        """A contrast that comes `again` goes by its name alone."""
        what, where = self._what(row), self._where(row)
        name = f"contrast “{row['estimate']}”"
        if row["estimate"] not in self.study.contrasts:
            name = (
                "change in the gap" if row["estimate"] == GAP else "difference in the mean answer"
            )
        start = f"{where[0].upper()}{where[1:]}, the" if where else "The"
        name += "" if again else f", {what},"
        text = f"{start} {name} is {statements.size(row)}"
        if pd.isna(row["p_adjusted"]):
            return f"{text}. {statements.why_untested(row)}"
        if statements.is_clear(row):
            return f"{text}, which is clearly {row['verdict']} than zero."
        return f"{text}, which {statements.unclear(row)}."


def _column(dimension: Dimension) -> str:
    return f" (by the column “{dimension.name}”)" if dimension.kind == COLUMN else ""
