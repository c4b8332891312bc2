"""What each factor does to the answers, and where their variance comes from."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import factors, in_short, statements
from harness.report.analyses.base import Analysis, terminal_table
from harness.report.document import Block, Bullets, Section, Table
from harness.report.finding import Finding, Lead, Rank
from harness.report.paper.references import Claim
from harness.report.population.focus import MAX_DOTS, MAX_QUESTIONS, dots_figure, pick
from harness.report.prose import sentences
from harness.report.style import shorten
from harness.report.view import INTERVAL, MAX_OPEN_ROWS
from harness.results.by_level import by_level
from harness.results.estimates import FOR_PLANNING, Estimator, stacked
from harness.results.variance import variance_table

_EFFECTS, _VARIANCE, _OTHER_PROMPTS = "The factors.", "The variance.", "Other prompts."
_IN_OPENING = 4
_MAX_TEXT = 60
_PANELS = {"Effect": "effect", "Effect on a choice’s share": "share_effect"}


class Factors(Analysis):
    title = "The factors"

    def applies(self) -> bool:
        return bool(self.study.factor)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self._effects]

    def findings(self) -> Iterable[Finding]:
        if not self._questions:
            yield Finding(_EFFECTS, factors.NO_EFFECTS, Rank.FACTORS)
        for question in self._questions:
            each = self._findings[question]
            if len(each) > _IN_OPENING:
                yield Finding(_EFFECTS, factors.count(each), Rank.FACTORS)
                each = sorted(each, key=factors.clearest_first)[: _IN_OPENING - 1]
            yield from each
        yield Finding(_EFFECTS, self._limits, Rank.FACTORS)
        for question in self._questions:
            yield Finding(_VARIANCE, self._shares(question), Rank.FACTORS)
        for question in self._questions:
            said = factors.other_prompts(self.study, pick(self._by_level, question=question))
            yield Finding(_OTHER_PROMPTS, said, Rank.FACTORS)

    def lead(self) -> Lead | None:
        found = (each.estimate for name in self._questions for each in self._findings[name])
        rows = [row for row in found if row is not None]
        # Every factor has had its say by the last turn.
        rows.sort(key=lambda row: row["turn"] != self.study.turns[-1].name)
        outcomes = {(row["question"], row["turn"]) for row in rows}
        each = [self._compared(row, names_outcome=len(outcomes) > 1) for row in rows]
        others = self.run.estimator.without_odd
        aim = "Does a language model’s answer depend on how it is asked?"
        # A share of a choice has no estimate without the odd answers.
        has_shares = any(own.first["question"] not in self.study.questions for own in each)
        without_odd = others.factors if others and not has_shares else None
        exhibit = in_short.table(each, most=in_short.room(self.study)) if each else None
        return in_short.lead(Rank.FACTORS, aim, each, without_odd, exhibit, self._limits)

    def _compared(self, row: pd.Series, *, names_outcome: bool) -> in_short.Compared:
        name, levels = row["estimate"], self.study.factor[row["estimate"]].levels
        what = factors.asked(self.study, row["question"])[1] + statements.in_turn(row)
        high, low = (shorten(str(levels[row[side]]), _MAX_TEXT) for side in ("high", "low"))
        labels = {"Factor": name, "With": high, "In place of": low}
        if names_outcome:
            labels["Effect on"] = what
        return in_short.Compared(
            pick(self._effects, by=POOLED, **row[statements.COMPARISON]),
            labels,
            in_short.unit_of(self.run, row["question"]),
            f"Against “{row['low']}”, {name} “{row['high']}”",
            what,
        )

    def tables(self) -> Iterable[Table]:
        return self._tables

    def sections(self) -> Iterable[Section]:
        blocks: list[Block] = [
            "A factor is a part of the prompt that varies on its own. Its versions are its levels.",
            Bullets(factors.described(self.study)),
            sentences(
                "A level’s effect is its mean answer less that of the first level, on average over "
                "the other factors and any arms. It is called clear if it passes a 5% test that "
                "allows for the number of levels.",
                self._limits,
            ),
        ]
        for question in self._questions:
            blocks += self._question(question)
        return [Section(self.title, [*blocks, *self._tables])]

    def terminal(self) -> Iterable[str]:
        """The estimates at each level are too many for it."""
        for table in self._tables:
            if table.name != "by_level":
                shown = table.frame[list(table.columns or ())]
                shown = shown.rename(columns=dict(table.columns or {}))
                yield terminal_table(f"{table.caption[:-1]} (results/{table.name}.csv)", shown, 3)

    def methods(self) -> Iterable[Claim]:
        if len(self._effects):
            yield Claim(
                "A level’s average marginal effect is the weighted mean answer at that level less "
                "that at its factor’s first level, over the other factors and any arms.",
                ("hainmueller2014",),
            )
        if self._effects["p_value"].notna().any():
            yield Claim(
                f"Its standard error is the jackknife’s over {self.run.unit}s, and its test has "
                "Holm’s correction across the levels of all factors.",
                ("holm1979",),
            )
        if self._variance["share"].notna().any():
            yield Claim(
                "To divide the variance, we fit the last answers to a question as a sum of fixed "
                "effects of the factors, the model, the vintage and the arm, and a random effect "
                "of the respondent. A source’s part is the variance of its effects less what noise "
                "alone would give, and at least zero. Arms, interactions and noise make up the "
                "rest."
            )
        if self._by_level["p_value"].notna().any():
            yield Claim(
                "We also give each main estimate at each level of each factor, and test its change "
                "from the first level, with Holm’s correction across all of a question’s changes.",
                ("holm1979",),
            )

    @cached_property
    def _effects(self) -> pd.DataFrame:
        return stacked([self.run.estimator.factors, self._on_choices()])

    def _on_choices(self) -> pd.DataFrame:
        """Where choices have no scores, the share of each is a question, `QUESTION.CHOICE`."""
        answers, tables = self.run.answer_table, []
        for name, question in self.study.questions.items():
            if question.choices and not question.is_numeric:
                own = answers[answers["question"] == name].assign(horizon=POOLED)
                rows = pd.concat(
                    own.assign(question=f"{name}.{choice}", value=(own["text"] == choice) * 1.0)
                    for choice in question.choices
                )
                tables.append(Estimator(self.run, rows, together=True).factors)
        return stacked(tables)

    @cached_property
    def _variance(self) -> pd.DataFrame:
        return variance_table(self.run)

    @cached_property
    def _without_odd(self) -> pd.DataFrame:
        has_odd = self.run.estimator.without_odd
        return variance_table(self.run, keep_odd=False) if has_odd else self._variance

    @cached_property
    def _by_level(self) -> pd.DataFrame:
        return by_level(self.run)

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        """By the study's question."""
        without_odd = self.run.estimator.without_odd
        found: dict[str, list[Finding]] = {name: [] for name in self.study.questions}
        # Of two choices, one gains what the other loses.
        mirrored = [
            f"{name}.{list(question.choices)[1]}"
            for name, question in self.study.questions.items()
            if len(question.choices) == 2
        ]
        for rows in statements.comparisons(self._effects):
            first = statements.lead(rows)
            if factors.comes_before(self.run, first) or first["question"] in mirrored:
                continue
            is_share = first["question"] not in found
            others = without_odd.factors if without_odd and not is_share else None
            detail = statements.in_detail(rows, others, every_part=not any(found.values()))
            said = sentences(factors.effect(self.study, first), detail)
            question = factors.asked(self.study, first["question"])[0]
            found[question].append(Finding(_EFFECTS, said, Rank.FACTORS, first))
        return found

    @property
    def _limits(self) -> str:
        return sentences(factors.lacking(self.study, self._effects), factors.confounded(self.run))

    @property
    def _questions(self) -> list[str]:
        return [name for name, own in self._findings.items() if own][:MAX_QUESTIONS]

    def _shares(self, question: str) -> str:
        tables = self._variance, self._without_odd
        return factors.shares(self.run, question, *(pick(t, question=question) for t in tables))

    def _question(self, question: str) -> Iterator[Block]:
        findings = self._findings[question]
        yield Bullets([each.sentence for each in findings[:MAX_DOTS]])
        leads = pd.DataFrame([each.estimate for each in findings])
        labels = leads["estimate"] + ": " + leads["high"] + " − " + leads["low"]
        turns = leads["turn"].where(leads["turn"] != POOLED, "")
        series = leads["question"] if leads["question"].nunique() > 1 else ""
        is_share = leads["question"] != question
        effects = {
            "effect": leads["value"].mask(is_share),
            "share_effect": leads["value"].where(is_share),
        }
        yield dots_figure(
            self.shared.focus,
            question,
            self.shared.focus.name("factors", question),
            f"The factors’ effects on “{question}”",
            leads.assign(turn=(series + " " + turns).str.strip(), **effects),
            labels,
            "turn",
            {title: (column, "") for title, column in _PANELS.items()},
            zero=True,
        )
        said = factors.other_prompts(self.study, pick(self._by_level, question=question))
        yield from filter(None, [self._shares(question), said])

    @cached_property
    def _tables(self) -> list[Table]:
        leads = [each.estimate for own in self._findings.values() for each in own]
        tested = {"p_adjusted": "p", "verdict": "Verdict"}
        tables = [
            _table(
                "factors",
                "Each level against its factor’s first.",
                pd.DataFrame(leads, columns=self._effects.columns).reset_index(drop=True),
                {"estimate": "Factor", "high": "Level", "low": "Against", "n": "Units"}
                | {"value": "Effect", "se": "Std. error", **INTERVAL, **tested},
                "p has Holm’s correction. results/estimates.csv has each model and vintage.",
            ),
            _table(
                "variance",
                "The shares of the answers’ variance.",
                self._variance,
                {"source": "Source", "share": "Share"},
                "“other” holds arms, interactions and noise, and any source whose share is blank.",
            ),
            _table(
                "by_level",
                "Each main estimate at each level of each factor.",
                self._by_level,
                {"estimate": "Estimate", "high": "This", "low": "Less", "factor": "Factor"}
                | {"level": "Level", "value": "Value", **INTERVAL, "change": "Change", **tested},
                "The change is from the factor’s first level, and p and the verdict are about it. "
                "p has Holm’s correction across all of a question’s changes.",
            ),
        ]
        return [table for table in tables if len(table.frame)]


def _table(
    name: str, caption: str, frame: pd.DataFrame, columns: dict[str, str], note: str
) -> Table:
    """Led by the labels that vary."""
    places = frame.filter(["question", "model", "vintage", "variant", "turn"])
    labels = {key: key.capitalize() for key in places.columns if frame[key].nunique() > 1}
    digits, folded = {"p_adjusted": 4, "share": 3}, len(frame) > MAX_OPEN_ROWS
    frame = frame.drop(columns=FOR_PLANNING, errors="ignore")
    return Table(name, caption, frame, labels | columns, digits, note, folded=folded)
