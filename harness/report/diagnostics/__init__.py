"""The report's sections on whether the gap is real. Each appears where the design allows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.diagnostics import Diagnostics
from harness.report.diagnostics import blind, cohorts, contrasts, inference, leakage, wording
from harness.report.document import Section

if TYPE_CHECKING:
    from harness.run import Run


def sections(run: Run, diagnostics: Diagnostics | None = None) -> list[Section]:
    """Pass `diagnostics` if some of its tables are already computed."""
    diagnostics = diagnostics or Diagnostics(run)
    builders = (
        contrasts.section,
        blind.section,
        wording.section,
        cohorts.section,
        inference.section,
        leakage.section,
        leakage.recall_section,
    )
    return [section for build in builders if (section := build(diagnostics))]
