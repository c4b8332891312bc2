"""The report's sections on whether the gap is real. Each appears where the design allows it."""

from harness.report.diagnostics import (
    blind,
    cohorts,
    contrasts,
    inference,
    leakage,
    recall,
    wording,
)
from harness.report.diagnostics.parts import Diagnostic
from harness.report.view import View


def designed(view: View) -> list[Diagnostic]:
    """Those with a finding that the study was built for. Every run is checked for the others."""
    found = (module.section(view) for module in (blind, wording, contrasts, cohorts, recall))
    return [section for section in found if section and section.finding]


def sections(view: View) -> list[Diagnostic]:
    """In reading order."""
    modules = (inference, blind, wording, contrasts, cohorts, leakage, recall)
    return [section for module in modules if (section := module.section(view))]
