"""Accuracy and revisions, with memory and without."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import in_short, statements
from harness.report.analyses.base import Analysis
from harness.report.cells import number
from harness.report.document import Table
from harness.report.finding import Finding, Lead, Rank, memory_aim
from harness.report.paper.references import Claim
from harness.report.prose import estimate, listed, sentences
from harness.results.estimates import HIGHER, LOWER, stacked
from harness.results.memory import ERROR, GAP, RESPONSE, REVISION, QuestionWithMemory, estimate_name
from harness.results.words import Words

_IN_OPENING = 3
_VERDICTS = {
    ERROR: {
        LOWER: "At these vintages, memory clearly made the forecasts more accurate.",
        HIGHER: "At these vintages, memory clearly made the forecasts less accurate.",
    },
    REVISION: {
        LOWER: "Memory clearly made the answers steadier.",
        HIGHER: "Memory clearly made the answers move more.",
    },
    RESPONSE: {
        LOWER: "Memory clearly lowered that slope.",
        HIGHER: "Memory clearly raised that slope.",
    },
    GAP: {LOWER: "Memory clearly lowered the gap.", HIGHER: "Memory clearly raised the gap."},
}


class Memory(Analysis):
    title = "Memory"

    def applies(self) -> bool:
        return bool(self.study.memory)

    @cached_property
    def _questions(self) -> list[QuestionWithMemory]:
        names = (name for name in self.run.numeric_questions if self.run.turns_of[name])
        asked = (QuestionWithMemory(self.run, name) for name in names)
        return [each for each in asked if len(each.answers)]

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [each.estimates for each in self._questions]

    def findings(self) -> Iterable[Finding]:
        return self._findings

    def lead(self) -> Lead | None:
        """On the first question and the first two variants that differ in memory alone."""
        asked = next((each for each in self._questions if len(each.estimates)), None)
        if asked is None:
            return None
        pair, points = asked.pairs[0], in_short.unit_of(self.run, asked.name)
        change = "revision" if self._revises(asked) else "change in an answer"
        measures = {
            ERROR: "the mean absolute error",
            REVISION: f"the mean size of a {change}",
            RESPONSE: "the response to the last error",
            GAP: "the gap between “{}” and “{}”".format(*self.study.pair),
        }
        each = []
        for measure, what in measures.items():
            rows = _of(asked.estimates, estimate=estimate_name(measure), high=pair[0], low=pair[1])
            if rows.empty:
                continue
            row = statements.lead(rows)
            high, low = (_level(asked, measure, name)["value"] for name in pair)
            labels = {"Measure": what, "With": number(high), "Without": number(low)}
            unit = "per unit of error" if measure == RESPONSE else points
            own = _of(rows, vintage=row["vintage"])
            note = statements.unlike_its_sides(row, high, low)
            each.append(in_short.Compared(own, labels, unit, "Memory", what, note=note))
        aim = memory_aim(Words(self.run.question(asked.name)).noun)
        which = " (“{}” and “{}”)".format(*pair) if asked.pairs[1:] else ""
        caption = (
            f"Answers to “{asked.name}” with memory and without{which}, from the second date on"
        )
        exhibit = in_short.table(each, caption) if each else None
        return in_short.lead(Rank.MEMORY, aim, each, self._without_odd(asked), exhibit)

    def _without_odd(self, asked: QuestionWithMemory) -> pd.DataFrame | None:
        if asked.estimates.empty or not self.run.answer_table["odd"].any():
            return None
        return QuestionWithMemory(self.run, asked.name, keep_odd=False).estimates

    @cached_property
    def _findings(self) -> list[Finding]:
        if not self._questions:
            why = "no respondent has answered with a number at a second vintage"
            return [Finding("Memory.", f"There is nothing to say of memory: {why}.", Rank.OTHER)]
        # Without a comparison, further questions would only repeat that there is none.
        most = _IN_OPENING if any(len(each.estimates) for each in self._questions) else 1
        found, rank = [], Rank.MEMORY if self._questions[0].pairs else Rank.MEMORY_ALONE
        for asked in self._questions[:most]:
            topic = f"Memory, for “{asked.name}”." if self._questions[1:] else "Memory."
            found += [Finding(topic, text, rank, row) for text, row in self._said(asked)]
        if self._questions[most:]:
            more = "results/memory.csv has the other questions."
            found.append(Finding(found[-1].topic, more, rank))
        return found

    def _said(self, asked: QuestionWithMemory) -> Iterator[tuple[str, pd.Series | None]]:
        if asked.estimates.empty:
            yield self._alone(asked), None
        others = self._without_odd(asked)
        untested, leads = False, True
        for high, low in asked.pairs[:_IN_OPENING]:
            for measure, what in self._measures(asked).items():
                rows = _of(asked.estimates, estimate=estimate_name(measure), high=high, low=low)
                if rows.empty:
                    continue
                row = statements.lead(rows)
                levels = [_level(asked, measure, name)["value"] for name in (high, low)]
                ends = list(map(number, levels))
                names = [f" (“{name}”)" if asked.pairs[1:] else "" for name in (high, low)]
                text = (
                    f"{what} is {ends[0]} with memory{names[0]} and {ends[1]} without"
                    f"{names[1]}, a difference of {statements.size(row)}"
                )
                if statements.is_clear(row):
                    text += f". {_VERDICTS[measure][row['verdict']]}"
                elif pd.notna(row["p_adjusted"]):
                    text += f", which {statements.unclear(row)}."
                else:
                    text, untested = f"{text}.", untested or pd.isna(row["se"])
                detail = _detail(rows, others, row["vintage"], every_part=leads)
                yield sentences(text, statements.unlike_its_sides(row, *levels), detail), row
                leads = False
        if untested:
            why = "since each answer builds on the one before"
            yield f"A test takes more repetitions or respondents, {why}.", None
        if not (asked.levels["estimate"] == ERROR).any():
            yield "There are no outcomes to judge the answers’ accuracy by.", None

    def _alone(self, asked: QuestionWithMemory) -> str:
        """Without a comparison, a slope on the last error would show noise as learning."""
        parts = []
        for measure, what in self._measures(asked).items():
            variants = _of(asked.levels, estimate=measure)["variant"].unique()
            if measure in (ERROR, REVISION) and len(variants):
                figures = (
                    estimate(_level(asked, measure, name), "value")
                    + (f" in “{name}”" if len(self.study.arms) > 1 else "")
                    for name in variants
                )
                parts.append(f"{what} is {listed(figures)}.")
        why = 'That takes answers from two variants that differ only in hide = ["memory"].'
        if asked.pairs:
            why = (
                "Answers are missing: no served model has answered at a later vintage in both "
                "“{}” and “{}”.".format(*asked.pairs[0])
            )
        return sentences(*parts, "This run cannot tell what memory does.", why)

    def _measures(self, asked: QuestionWithMemory) -> dict[str, str]:
        change = "revision of a forecast" if self._revises(asked) else "change in an answer"
        return {
            ERROR: "Leaving out each respondent’s first vintage, the mean absolute error",
            REVISION: f"The mean size of the {change} from one vintage to the next",
            RESPONSE: "The slope of that change on the last published error",
            GAP: "The gap between “{}” and “{}”".format(*self.study.pair),
        }

    def _revises(self, asked: QuestionWithMemory) -> bool:
        return bool(self.study.questions[asked.name].series and asked.same_period)

    def tables(self) -> Iterable[Table]:
        if not self._questions:
            return []
        table = stacked(each.levels for each in self._questions)
        table = table.rename(columns={"estimate": "measure"})
        table = table.sort_values("vintage", key=lambda own: own != POOLED, kind="stable")
        labels = {"model": "Model", "question": "Question"}
        figures = {
            **{"vintage": "Vintage", "measure": "Measure", "variant": "Variant", "value": "Value"},
            **{"ci_low": "95% from", "ci_high": "to", "n": "Units"},
        }
        shown = {name: text for name, text in labels.items() if table[name].nunique() > 1}
        note = (
            "Errors and revisions are absolute, and leave out each respondent’s first vintage. The "
            "response is the slope of the revision on the last published error. Noise alone makes "
            "it positive, so only its difference between variants shows learning."
        )
        frame = table[[*labels, *figures]].reset_index(drop=True)
        caption = "Accuracy and revisions in each variant."
        return [Table("memory", caption, frame, shown | figures, note=note)]

    def notebook(self) -> dict[str, pd.DataFrame]:
        return {
            caption: frame[frame["vintage"] == frame["vintage"].iloc[0]]
            for caption, frame in super().notebook().items()
            if len(frame)
        }

    def methods(self) -> Iterable[Claim]:
        if not self._questions:
            return
        yield Claim(
            "From each respondent’s second vintage on, we give the mean absolute error where there "
            "are outcomes, and the mean absolute change from its last answer. The change is for "
            "the same period or, where no period is asked twice, for the same horizon."
        )
        table = stacked(self.estimates())
        if (table["estimate"] == estimate_name(RESPONSE)).any():
            yield Claim(
                "We regress that change on the error of the respondent’s latest forecast whose "
                "outcome the vintage had published, with memory and without."
            )
        if table["p_value"].notna().any():
            yield Claim(
                "A respondent’s vintages in one repetition form one chain. Means over vintages "
                "never count a chain as more than one independent unit, and variants that share "
                "its first answer are paired."
            )


def _of(table: pd.DataFrame, **labels: str) -> pd.DataFrame:
    return statements.matching(table, pd.Series(labels), list(labels))


def _detail(
    rows: pd.DataFrame, without_odd: pd.DataFrame | None, vintage: str, *, every_part: bool
) -> str:
    """The models, and what odd answers do. The vintages are left to the table."""
    if without_odd is not None:
        without_odd = _of(without_odd, vintage=vintage).assign(vintage="")
    own = _of(rows, vintage=vintage).assign(vintage="")
    return statements.in_detail(own, without_odd, every_part=every_part)


def _level(asked: QuestionWithMemory, measure: str, variant: str) -> pd.Series:
    return statements.lead(_of(asked.levels, estimate=measure, variant=variant))
