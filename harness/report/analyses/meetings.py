"""How far a meeting's members converge, and who dissents."""

from harness.report.analyses.base import Analysis


class Meetings(Analysis):
    def applies(self) -> bool:
        return bool(self.study.quoted)
