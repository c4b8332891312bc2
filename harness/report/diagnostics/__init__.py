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


def sections(view: View) -> list[Diagnostic]:
    """In reading order."""
    modules = (inference, blind, wording, contrasts, cohorts, leakage, recall)
    return [section for module in modules if (section := module.section(view))]
