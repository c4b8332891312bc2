"""What each arm of an experiment did to the answers."""

from collections.abc import Iterable

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report.analyses.survey import SurveySection
from harness.report.brief import brief
from harness.report.finding import Lead, Reported
from harness.report.paper.references import Claim
from harness.report.population import arms_in_short, effects
from harness.results.effects import is_adjusted


class Effects(SurveySection):
    stems = ("effects",)

    def applies(self) -> bool:
        return bool(self.study.control)

    def section(self) -> Reported | None:
        return effects.section(self.shared.focus)

    def lead(self) -> Lead | None:
        return arms_in_short.lead(self.run)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.arms]

    def notebook(self) -> dict[str, pd.DataFrame]:
        table = brief(
            self.run.effects, "effect", "ci_low", "ci_high", "huber", "learning_rate", "n"
        )
        return {f"Each arm against {self.study.control}.": table}

    def methods(self) -> Iterable[Claim]:
        table = self.run.estimator.arms
        questions = set(table["question"])
        asked_once = {name for name in questions if not self.run.compared[name][1]}
        adjusted = {name for name in questions if is_adjusted(self.run, name)}
        if adjusted:
            yield Claim(
                "With random arms, we estimate effects by a weighted regression of the last answer "
                "on the arm, the centred first answer and their interaction. An arm with under "
                "five respondents, or whose slope rests on one, keeps a slope of one.",
                ("lin2013",),
            )
        if questions - asked_once - adjusted:
            yield Claim(
                "An arm’s effect is its weighted mean change from the first answer to the last, "
                "less the control’s."
            )
        if asked_once:
            yield Claim(
                "For a question that is asked once, an arm’s effect is its weighted mean answer "
                "less the control’s."
            )
        if questions:
            yield Claim(
                "Beside each effect we give the same comparison by robust regression, with a "
                "tuning constant of 1.345.",
                ("huber1964",),
            )
        if self.run.effects["learning_rate"].notna().any():
            yield Claim(
                "An arm’s learning rate is one less the ratio of its slope of the last answer on "
                "the first to the control’s, with a standard error by the delta method. We give "
                "none where the control’s slope cannot be told from zero."
            )
        if table.loc[table["vintage"] != POOLED, "p_value"].notna().any():
            yield Claim(
                f"Standard errors of effects are the jackknife’s over {self.run.unit}s, and their "
                "tests have Holm’s correction across the arms.",
                ("holm1979",),
            )
