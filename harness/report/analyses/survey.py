"""Everyone's answers together: shares, groups, real people and missing answers."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from harness.report.analyses.base import Analysis
from harness.report.brief import brief
from harness.report.document import Section
from harness.report.finding import THE_LIMIT, THE_QUESTION, Finding, Lead, Rank, Reported
from harness.report.paper.references import Claim
from harness.report.population import answers, balance_in_short, comparisons, design, for_people
from harness.report.population.focus import overall
from harness.results.people import is_trusted, like_real
from harness.results.population_summary import survey_block


class SurveySection(Analysis):
    """One section, whose findings open the page, and some of the run's survey tables."""

    stems: tuple[str, ...] = ()

    def applies(self) -> bool:
        return self.run.is_survey

    def section(self) -> Reported | None:
        raise NotImplementedError

    @cached_property
    def _section(self) -> Reported | None:
        return self.section()

    def findings(self) -> Iterable[Finding]:
        return self._section.findings if self._section else ()

    def sections(self) -> Iterable[Section | None]:
        return [self._section]

    def terminal(self) -> Iterable[str]:
        return (survey_block(self.run, stem) for stem in self.stems)


class Sample(Analysis):
    """Who was asked what, where they are many."""

    def applies(self) -> bool:
        return bool(self.run.respondents.sampled)

    def findings(self) -> Iterable[Finding]:
        yield Finding(THE_QUESTION, design.question(self.run), Rank.QUESTION)
        if self.run.numbers.empty and self.run.shares.empty and not self.run.compared:
            nothing = "There is no answer yet that can be summed up."
            if len(self.run.answer_table):
                nothing = "No answer is a number or a choice, so there is no mean to compare."
            if not (self.run.study.coding and len(self.run.answer_table)):
                yield Finding("The answers.", nothing, Rank.ANSWERS)
        yield Finding(THE_LIMIT, design.limit(self.run), Rank.LIMIT)

    def sections(self) -> Iterable[Section]:
        return [design.section(self.run)]


class Choices(SurveySection):
    stems = ("shares", "balance")

    def section(self) -> Reported | None:
        return answers.choices_section(self.shared.focus)

    def lead(self) -> Lead | None:
        return balance_in_short.lead(self.shared.focus)

    def notebook(self) -> dict[str, pd.DataFrame]:
        shares = overall(self.run.shares)
        return {"The share of each choice.": brief(shares, "period", "choice", "share", "n")}


class Answers(SurveySection):
    """Their centre and spread, and how groups differ."""

    stems = ("summary",)

    def section(self) -> Reported | None:
        return answers.numbers_section(self.shared.focus) if self.run.respondents.sampled else None

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.groups]

    def methods(self) -> Iterable[Claim]:
        summary = self.run.summary()
        if len(summary) and summary["se"].notna().any():
            # These summaries are over respondents even where effects are over repetitions.
            unit = "respondent" if self.run.unit == "repetition" else self.run.unit
            yield Claim(
                "Summaries over respondents divide each one’s weight among their answers, and have "
                f"standard errors clustered by {unit}."
            )
        if self.run.estimator.groups["p_value"].notna().any():
            yield Claim(
                "We test each group’s weighted mean against that of a base group, with jackknife "
                "standard errors and Holm’s correction across the groups.",
                ("holm1979",),
            )

    def notebook(self) -> dict[str, pd.DataFrame]:
        table = brief(overall(self.run.summary()), "mean", "ci_low", "ci_high", "median", "sd", "n")
        return {"The weighted answers, with the mean's 95% interval.": table}


class Humans(SurveySection):
    stems = ("humans",)

    def section(self) -> Reported | None:
        return comparisons.humans_section(self.shared.focus)

    def notebook(self) -> dict[str, pd.DataFrame]:
        if self.run.humans.empty:
            return {}
        figures = "difference", "sd_ratio", "distance", "correlation", "regression_correlation"
        table = like_real(overall(self.run.humans), self.run.study, self.run.turns_of)
        table = brief(table, *figures, "n")
        return {"The model beside the real answers.": table}

    def methods(self) -> Iterable[Claim]:
        humans = self.run.humans
        if humans.empty or not humans["n"].any():
            return
        yield Claim(
            "Over the respondents who have both answers, we give the model’s bias, the ratio of "
            "its spread to the people’s, the distance between the two distributions (Wasserstein’s "
            "for a number, and total variation for a choice), and their correlation. Each "
            "repetition counts as one draw for its respondent."
        )
        if humans["difference_p"].notna().any():
            yield Claim(
                "The interval for the bias is a paired t interval with a jackknife standard "
                "error, which we stretch on one side to allow for skewness.",
                ("johnson1978",),
            )
        if humans["regression_correlation"].notna().any():
            yield Claim(
                "Beside the correlation, we give that of a weighted ridge regression of the real "
                "answers on the columns that describe the personas, cross-fitted in ten folds of "
                "respondents."
            )


class Combined(SurveySection):
    """Estimates for people, from the real answers of some and the model's for all."""

    stems = ("combined",)

    def section(self) -> Reported | None:
        return for_people.combined_section(self.shared.focus)

    def notebook(self) -> dict[str, pd.DataFrame]:
        table = self.run.combined[is_trusted(self.run.combined)]
        if table.empty:
            return {}
        figures = "humans", "estimate", "ci_low", "ci_high", "n_human", "n_model", "worth"
        return {"Estimates for people.": brief(overall(table).round({"worth": 0}), *figures)}

    def methods(self) -> Iterable[Claim]:
        if self.run.combined.empty:
            return
        yield Claim(
            "Where only some respondents have a real answer, we estimate the people’s mean by "
            "prediction-powered inference, with survey weights and with the weight on the model "
            "that minimizes the variance.",
            ("angelopoulos2023",),
        )
        yield Claim(
            "It assumes that those with a real answer are a random part of all the respondents. "
            "The respondent is the unit, and the t intervals allow for skewness.",
            ("johnson1978",),
        )


class Experience(SurveySection):
    stems = ("experience",)

    def section(self) -> Reported | None:
        if not self.run.respondents.sampled:
            return None
        return comparisons.experience_section(self.shared.focus)


class Missing(SurveySection):
    stems = ("nonresponse",)

    def section(self) -> Reported:
        return answers.missing_section(self.shared.focus)
