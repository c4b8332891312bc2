"""How far a meeting's members converge, and who dissents."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from analysis.inference.differences import POOLED
from analysis.inference.welch import ROUNDING
from harness.report import glosses, in_short, statements
from harness.report.analyses.base import Analysis
from harness.report.cells import number
from harness.report.document import Table
from harness.report.finding import Finding, Lead, Rank, meeting_aim
from harness.report.paper.references import Claim
from harness.report.prose import counted, listed, sentences
from harness.results.estimates import HIGHER, LOWER, stacked
from harness.results.meetings import ESTIMATES, QuestionInMeetings

_IN_OPENING = 3
_TOPIC = "The meetings."
_NAMED = 3
_VERDICTS = {
    "median": {HIGHER: "It clearly rose.", LOWER: "It clearly fell."},
    "dispersion": {
        HIGHER: "The members clearly moved apart.",
        LOWER: "The members clearly converged.",
    },
    "dissent": {HIGHER: "Dissent clearly rose.", LOWER: "Dissent clearly fell."},
}
_LABELS = {"model": "Model", "question": "Question", "variant": "Variant"}


class Meetings(Analysis):
    title = "The meetings"

    def applies(self) -> bool:
        return bool(self.study.quoted)

    @cached_property
    def _questions(self) -> list[QuestionInMeetings]:
        counts = (n for n, q in self.study.questions.items() if q.is_numeric or q.choices)
        asked = (QuestionInMeetings(self.run, name) for name in counts if self.run.turns_of[name])
        return [each for each in asked if len(each.votes)]

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [each.estimates for each in self._questions]

    def findings(self) -> Iterable[Finding]:
        return self._findings

    def lead(self) -> Lead | None:
        if not self._questions or len((asked := self._leading).estimates) == 0:
            return None
        unit = in_short.unit_of(self.run, asked.name)
        measures = {
            "median": ("the median", unit),
            "dispersion": ("the members’ standard deviation", unit),
        }
        if not asked.has_scores:
            measures = {"dispersion": ("the chance that two members differ", "")}
        measures["dissent"] = ("the share who dissent", "")
        each = []
        for variant in self.study.arms:
            for measure, (what, unit) in measures.items():
                rows = _of(asked.estimates, estimate=ESTIMATES[measure], variant=variant)
                if rows.empty:
                    continue
                labels, subject = {"Measure": what}, f"The change in {what}"
                if len(self.study.arms) > 1:
                    labels["Variant"], subject = variant, f"In “{variant}”, the change in {what}"
                if measure == "median":
                    subject += f" answer to “{asked.name}”"
                before, after = self._ends(asked, variant, measure)
                labels |= {"Before": number(before), "After": number(after)}
                note = statements.unlike_its_sides(statements.lead(rows), after, before)
                each.append(
                    in_short.Compared(
                        rows, labels, unit, subject, meanings=_VERDICTS[measure], note=note
                    )
                )
        caption = "How “{}” changed from turn “{}” to turn “{}”".format(asked.name, *asked.turns)
        aim = meeting_aim("answer")
        gloss = glosses.on_variants(self.study, self.study.arms)
        most = in_short.room(self.study)
        exhibit = in_short.table(each, caption, "Change", gloss, most) if each else None
        return in_short.lead(Rank.MEETINGS, aim, each, self._without_odd(asked), exhibit)

    @property
    def _leading(self) -> QuestionInMeetings:
        """The first question, or the first that the members hear about."""
        return max(self._questions, key=lambda each: len(each.turns))

    @cached_property
    def _findings(self) -> list[Finding]:
        """One paragraph, on the leading question."""
        if not self._questions:
            return []
        asked = self._leading
        variants = asked.sittings["variant"].drop_duplicates().sort_values().astype(str).tolist()
        found = [
            self._finding(asked, variant, is_first=variant == variants[0])
            for variant in variants[:_IN_OPENING]
        ]
        rest = {"questions": self._questions[1:], "variants": variants[_IN_OPENING:]}
        if others := [name for name, more in rest.items() if more]:
            text = f"results/meeting_summary.csv has the other {listed(others)}."
            found.append(Finding(_TOPIC, text, Rank.MEETINGS))
        return found

    def _finding(self, asked: QuestionInMeetings, variant: str, *, is_first: bool) -> Finding:
        where = f" on “{asked.name}”" if is_first and len(self.study.questions) > 1 else ""
        where += f" in “{variant}”" if len(self.study.arms) > 1 else ""
        own = asked.sittings[asked.sittings["variant"] == variant]
        own = own[own["model"].isin(self.run.manifest.pool)]
        held = self._held(asked, variant, own["meeting"].nunique())
        when = " to ".join(f"turn “{turn}”" for turn in asked.turns)
        scope = f"{'From' if asked.turns[1:] else 'In'} {when} of {held}"
        spread = "standard deviation" if asked.has_scores else "chance that two members differ"
        centre = "median" if asked.has_scores else "commonest choice"
        rows = _of(asked.estimates, estimate=ESTIMATES["dispersion"], variant=variant)
        lead = statements.lead(rows) if len(rows) else None
        said = [
            f"{scope}{where}:",
            self._measure(asked, variant, "median", "the median") or _choices(own, asked.turns),
            self._measure(asked, variant, "dispersion", f"The {spread} within a meeting"),
            statements.in_detail(rows, self._without_odd(asked)) if len(rows) else "",
            self._measure(asked, variant, "dissent", f"The share who dissent from the {centre}"),
            self._dissenters(asked, variant) if is_first else "",
            self._why_untested(lead),
        ]
        return Finding(_TOPIC, sentences(*said), Rank.MEETINGS, lead)

    def _held(self, asked: QuestionInMeetings, variant: str, meetings: int) -> str:
        """The independent units, and the meetings too where those are more."""
        levels = _of(self._summary, question=asked.name, variant=variant, turn=asked.turns[-1])
        units = statements.lead(levels)["n"] if len(levels) else meetings
        if units >= meetings:
            return counted(meetings, self._unit)
        if self.run.respondents.has_committees:
            return f"{counted(units, 'committee')} ({meetings:,} meetings in all)"
        noun = "chain" if self.study.memory else "independent set"
        return f"{counted(units, noun)} of meetings ({meetings:,} in all)"

    def _ends(self, asked: QuestionInMeetings, variant: str, measure: str) -> list[float]:
        """Its level in the first turn and in the last."""
        levels = _of(self._summary, question=asked.name, variant=variant, estimate=measure)
        if levels.empty:
            return []
        return [statements.lead(_of(levels, turn=turn))["value"] for turn in asked.turns]

    def _measure(self, asked: QuestionInMeetings, variant: str, measure: str, what: str) -> str:
        if not (ends := list(map(number, self._ends(asked, variant, measure)))):
            return ""
        rows = _of(asked.estimates, estimate=ESTIMATES[measure], variant=variant)
        if rows.empty:
            return f"{what} was {ends[-1]}."
        row = statements.lead(rows)
        text = f"{what} went from {ends[0]} to {ends[1]}, a change of {statements.size(row)}"
        if pd.isna(row["p_adjusted"]):
            return f"{text}."
        if not statements.is_clear(row):
            return f"{text}, which {statements.unclear(row)}."
        return sentences(f"{text}.", _VERDICTS.get(measure, {}).get(row["verdict"], ""))

    def _why_untested(self, row: pd.Series | None) -> str:
        if row is None or pd.notna(row["p_adjusted"]):
            return ""
        if row["se"] == 0 and abs(row["value"]) < ROUNDING:
            return "There is no test of convergence, since the spread changed in no meeting."
        more = "committees" if self.run.respondents.has_committees else "repetitions"
        return f"There is no test of convergence: members sway each other, so it takes more {more}."

    def _without_odd(self, asked: QuestionInMeetings) -> pd.DataFrame | None:
        if not asked.votes["odd"].any():
            return None
        return QuestionInMeetings(self.run, asked.name, keep_odd=False).estimates

    def _dissenters(self, asked: QuestionInMeetings, variant: str) -> str:
        own = _of(asked.dissent, variant=variant)
        own = own[own["model"].isin(self.run.manifest.pool)]
        members = own.groupby("persona", observed=True)[["dissent", "above"]].mean()
        if members.empty:
            return ""
        if not members["dissent"].any():
            return "In the end nobody dissented."
        if own.groupby("persona", observed=True)["meetings"].sum().max() == 1:
            return ""  # One meeting shows no habit.
        members = members.assign(distance=members["above"].abs()).round(9)
        order = members.sort_values(["dissent", "distance"], ascending=False, kind="stable")
        parts = [
            f"“{name}” in {row['dissent']:.0%} of its meetings{_side(row['above'])}"
            for name, row in order[order["dissent"] > 0].head(_NAMED).iterrows()
        ]
        return f"In the end, the most frequent dissent was by {listed(parts)}."

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return stacked(
            each.levels(measure).assign(question=each.name, estimate=measure)
            for each in self._questions
            for measure in ESTIMATES
        )

    def tables(self) -> Iterable[Table]:
        return self._tables

    @cached_property
    def _tables(self) -> list[Table]:
        if not self._questions:
            return []
        each, members = (
            pd.concat(parts, ignore_index=True)
            for parts in zip(*((q.table, q.dissent) for q in self._questions), strict=True)
        )
        labels = {name: text for name, text in _LABELS.items() if each[name].nunique() > 1}
        figures = ["turn", "measure", "value", "ci_low", "ci_high", "n"]
        summary = self._summary.rename(columns={"estimate": "measure"})
        summary = summary[[*_LABELS, "vintage", *figures]]
        summary = summary.sort_values("vintage", key=lambda own: own != POOLED, kind="stable")
        headings = ["Turn", "Measure", "Mean", "95% from", "to", "Units"]
        return [
            Table(
                "meeting_summary",
                "The median, the dispersion and the dissent, on average over the meetings.",
                summary.reset_index(drop=True),
                labels | {"vintage": "Vintage"} | dict(zip(figures, headings, strict=True)),
                note="Dispersion is the standard deviation within a meeting or, for choices "
                "without scores, the chance that two members differ. Units counts the "
                "independent meetings, chains of meetings or committees.",
            ),
            Table(
                "dissent",
                "How often each member dissents in the last turn.",
                members,
                labels
                | {"persona": "Member", "meetings": "Meetings", "dissent": "Share dissenting"}
                | {"above": "Above the median by"},
            ),
            Table("meetings", "Each meeting, turn by turn.", each, folded=True),
        ]

    @property
    def _unit(self) -> str:
        return "committee" if self.run.respondents.has_committees else "meeting"

    def notebook(self) -> dict[str, pd.DataFrame]:
        # These show the files' own headings.
        above = "“above” is its answer less the meeting’s median, on average."
        return {
            sentences(table.caption, above if "above" in table.columns else ""): table.frame[
                list(table.columns)
            ]
            for table in self._tables
            if table.columns
        }

    def methods(self) -> Iterable[Claim]:
        yield Claim(
            f"Members of a meeting sway each other, so the {self.run.unit} is the independent unit "
            "of our standard errors."
        )
        if self._questions:
            yield Claim(
                "For each meeting and turn we give the members’ unweighted median, their standard "
                "deviation, and the share whose answer is not the median. For choices without "
                "scores, we give the commonest choice, the chance that two members differ, and the "
                "share who chose otherwise. Ties are split equally."
            )
        if any(each.estimates["p_value"].notna().any() for each in self._questions):
            yield Claim(
                "We test the change in each from the first turn to the last, among members who "
                f"answered both, by a paired t test over {self._unit}s, with Holm’s correction "
                "across variants and vintages.",
                ("holm1979",),
            )


def _of(table: pd.DataFrame, **labels: str) -> pd.DataFrame:
    return statements.matching(table, pd.Series(labels), list(labels))


def _choices(sittings: pd.DataFrame, turns: list[str]) -> str:
    parts = []
    for turn in turns:
        counts = sittings.loc[sittings["turn"] == turn, "choice"].value_counts()
        parts += [f"“{name}” in {count:,}" for name, count in counts.head(1).items()]
    return f"the commonest choice was {', and then '.join(parts)}."


def _side(above: float) -> str:
    if not round(above, 2) or pd.isna(above):
        return ""
    return f" (on average {number(abs(above))} {'above' if above > 0 else 'below'} the median)"
