"""What each arm of an experiment did to the answers."""

from collections.abc import Iterable

import pandas as pd

from analysis.inference.differences import POOLED
from harness.report.analyses.survey import SurveySection
from harness.report.brief import brief
from harness.report.finding import Reported
from harness.report.paper.references import Claim
from harness.report.population import effects


class Effects(SurveySection):
    stems = ("effects",)

    def applies(self) -> bool:
        return bool(self.study.control)

    def section(self) -> Reported | None:
        return effects.section(self.shared.focus)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self.run.estimator.arms]

    def notebook(self) -> dict[str, pd.DataFrame]:
        table = brief(self.run.effects, "effect", "ci_low", "ci_high", "learning_rate", "n")
        return {f"Each arm against {self.study.control}.": table}

    def methods(self) -> Iterable[Claim]:
        table = self.run.estimator.arms
        priors = [self.run.compared[name][1] for name in table["question"].unique()]
        if any(priors):
            yield Claim(
                "An arm’s effect is its weighted mean change from the first answer to the last, "
                "less the control’s."
            )
        if not all(priors):
            yield Claim(
                "For a question that is asked once, an arm’s effect is its weighted mean answer "
                "less the control’s."
            )
        if self.run.effects["learning_rate"].notna().any():
            yield Claim(
                "An arm’s learning rate is the control’s slope of the last answer on the first, "
                "less the arm’s."
            )
        if table.loc[table["vintage"] != POOLED, "p_value"].notna().any():
            yield Claim(
                f"Standard errors of effects are the jackknife’s over {self.run.unit}s, and their "
                "tests have Holm’s correction across the arms.",
                ("holm1979",),
            )
