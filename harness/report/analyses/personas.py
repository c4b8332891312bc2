"""Personas one by one, and the gap between two of them."""

from collections.abc import Iterable

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report import findings, forecasts, gaps, in_short, methods, opening
from harness.report.analyses.base import Analysis
from harness.report.brief import brief
from harness.report.document import Section
from harness.report.finding import THE_LIMIT, THE_QUESTION, Finding, Lead, Rank
from harness.report.paper.references import Claim
from harness.report.prose import sentences
from harness.report.view import View
from harness.results.gap_notes import agreeing_models
from harness.results.question_summary import question_blocks
from harness.results.words import main_limit

_MAX_QUESTIONS = 6


class _OneByOne(Analysis):
    def applies(self) -> bool:
        """A sample has too many respondents for this."""
        return not self.run.respondents.sampled


class Personas(_OneByOne):
    """Who was asked what."""

    def findings(self) -> Iterable[Finding]:
        yield Finding(THE_QUESTION, opening.question(self.shared.views), Rank.QUESTION)
        yield Finding(THE_LIMIT, main_limit(self.run), Rank.LIMIT)

    def sections(self) -> Iterable[Section | None]:
        return [opening.personas(self.shared.views[0])]


class Gap(Analysis):
    """Each persona's answers, and Δ."""

    def applies(self) -> bool:
        return bool(self.study.gap or not self.run.respondents.sampled)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.gap]

    def findings(self) -> Iterable[Finding]:
        views, rank = self.shared.numeric_views, Rank.GAP if self.study.gap else Rank.ANSWERS
        topic = "The gap." if self.study.gap else "The answers."
        if not views and not self.study.coding:
            yield Finding(topic, "No answer is a number, so there is no mean to compare.", rank)
        for view in views[:_MAX_QUESTIONS]:
            said, name = opening.gap(view), view.run.name
            if len(views) > 1:
                yield Finding(f"{topic[:-1]} for “{name}”.", said, rank, view.gap_estimate)
            else:
                which = f"This is for “{name}”." if len(self.study.questions) > 1 else ""
                scope = view.scope
                if self.study.factor:
                    scope = f"This is variant “{view.arm}”." if len(self.study.arms) > 1 else ""
                yield Finding(topic, sentences(said, which, scope), rank, view.gap_estimate)
        if len(views) > _MAX_QUESTIONS:
            yield Finding("The other questions.", "The page has the findings of each.", rank)
        if len(views) > 1 and len(views[0].variants) > 1 and len(self.study.arms) > 1:
            yield Finding("The variant.", f"These findings are for “{views[0].arm}”.", rank)

    def lead(self) -> Lead | None:
        """With one question, its finding is short enough."""
        views = [view for view in self.shared.numeric_views if len(view.gap_estimates)]
        if len(views) < 2:
            return None
        pair = "“{}” less “{}”".format(*self.study.pair)
        each = [
            in_short.Compared(
                view.gap_estimates,
                {"Question": view.run.name},
                in_short.unit_of(self.run, view.run.name),
                f"For “{view.run.name}”, the gap Δ, {pair},",
                digits=view.words.digits,
            )
            for view in views
        ]
        others = self.run.estimator.without_odd
        return in_short.lead(
            Rank.GAP,
            "Does a language model’s answer depend on who it is told it is?",
            each,
            others.gap if others else None,
            in_short.table(each, f"The gap Δ, {pair}, for each question", "Gap"),
        )

    def question_sections(self, view: View) -> Iterable[Section | None]:
        yield findings.section(view, self.shared.checks[view])
        if view.variants:
            yield from (forecasts.section(view), gaps.section(view))

    def terminal(self) -> Iterable[str]:
        return question_blocks(self.run, self.shared.in_full)

    def notebook(self) -> dict[str, pd.DataFrame]:
        caption = "The gap between {} and {}, with its 95% interval.".format(*self.study.pair)
        means = self.run.means.rename(columns={"headline": "mean"})
        return {
            caption: brief(self.run.gaps, "gap", "ci_low", "ci_high"),
            "Each persona's mean answer.": brief(means, "mean", "sd", "n"),
        }

    def methods(self) -> Iterable[Claim]:
        table = self.run.estimator.gap
        if table.empty:
            return
        yield Claim(
            "The gap Δ is the mean answer of “{}” less that of “{}”.".format(*self.study.pair)
        )
        tested = table.dropna(subset="p_value")
        is_dated = (tested["vintage"] != POOLED).any()
        if is_dated and self.run.respondents.meets:
            yield Claim(
                f"We test it by a t test over {self.run.unit}s, which pairs two personas who meet, "
                "with Holm’s correction across vintages.",
                ("holm1979",),
            )
        elif is_dated:
            yield Claim(
                "Its 95% interval is Welch’s, and reflects only the variation between repetitions.",
                ("welch1947",),
            )
            if any(agreeing_models(view.diagnostics) for view in self.shared.numeric_views):
                yield Claim(
                    "Where no repetition differs from another, the standard error is the one at "
                    "which the t test agrees with the exact permutation test."
                )
            yield Claim(
                "We test the gap by Welch’s test and by a permutation test, with Holm’s correction "
                "across vintages.",
                ("holm1979",),
            )
        elif len(tested):
            yield Claim(
                "We test its mean over the n vintages by a t test with √n degrees of freedom. The "
                "long-run variance is the larger of the equal-weighted cosine estimate and that of "
                "an AR(1) whose coefficient is 1.5/√n above the sample’s, up to 0.8 or what the "
                "overlap of the forecasts implies.",
                ("lazarus2018",),
            )
        else:
            yield Claim("It has no interval and no test, since no repetitions differ.")


class Benchmarks(_OneByOne):
    """The personas beside statistical forecasts."""

    def question_sections(self, view: View) -> Iterable[Section | None]:
        return [methods.section(view)] if view.variants else []
