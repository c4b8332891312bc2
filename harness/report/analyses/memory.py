"""What a memory does to forecasts."""

from harness.report.analyses.base import Analysis


class Memory(Analysis):
    def applies(self) -> bool:
        return bool(self.study.memory)
