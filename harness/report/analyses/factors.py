"""What each factor does to the answers, and where their variance comes from."""

from harness.report.analyses.base import Analysis


class Factors(Analysis):
    def applies(self) -> bool:
        return bool(self.study.factor)
