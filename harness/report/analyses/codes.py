"""The reasons in the answers, as another model has coded them."""

from harness.report.analyses.base import Analysis


class Codes(Analysis):
    def applies(self) -> bool:
        return False
