"""The report's sections on whether the gap is real. Each appears where the design allows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.report.diagnostics import blind, cohorts, contrasts, inference, leakage, wording
from harness.report.document import Section

if TYPE_CHECKING:
    from harness.run import Run


def sections(run: Run) -> list[Section]:
    builders = (
        contrasts.section,
        blind.section,
        wording.section,
        cohorts.section,
        inference.section,
        leakage.section,
        leakage.recall_section,
    )
    return [section for build in builders if (section := build(run.diagnostics))]
