"""What an analysis is, and what all the analyses of one run share."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from harness._util.output import table_text, wrapped
from harness.indicators import TextIndicators
from harness.report import diagnostics, text
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Block, Section, Table
from harness.report.finding import Finding, Lead
from harness.report.paper.references import Claim
from harness.report.population.focus import Focus
from harness.report.prose import counted
from harness.report.view import View
from harness.results.estimates import EstimatedResults

_ROWS_IN_TERMINAL = 24


def terminal_table(caption: str, frame: pd.DataFrame, digits: int = 2) -> str:
    """The start of a table, with a note if there is more."""
    text = f"{wrapped(caption)}\n{table_text(frame.head(_ROWS_IN_TERMINAL), digits)}"
    more = len(frame) - _ROWS_IN_TERMINAL
    return f"{text}\n... and {counted(more, 'more row')} in results/" if more > 0 else text


class Shared:
    """Work that several analyses of a run need, done when the first one asks."""

    def __init__(self, run: EstimatedResults, *, in_full: bool) -> None:
        self.run = run
        self.in_full = in_full
        """False without a report, when slow work such as scoring the texts is left out."""

    @cached_property
    def views(self) -> list[View]:
        return [View(self.run.question(name)) for name in self.run.study.questions]

    @property
    def numeric_views(self) -> list[View]:
        return [view for view in self.views if view.run.asked.is_numeric]

    @cached_property
    def checks(self) -> dict[View, list[Diagnostic]]:
        return {view: diagnostics.sections(view) for view in self.numeric_views}

    @cached_property
    def texts(self) -> list[tuple[View, TextIndicators]]:
        return text.scored(self.views)

    @cached_property
    def focus(self) -> Focus:
        return Focus(self.run)


class Analysis:
    """One thing to learn from a run. A subclass overrides only what it has to add.

    With `findings` and `tables` alone, it shows in the terminal, the notebook, the page and LaTeX.
    """

    title = ""

    def __init__(self, shared: Shared) -> None:
        self.shared, self.run, self.study = shared, shared.run, shared.run.study

    def applies(self) -> bool:
        """Whether the study's design allows it. If not, nothing else is asked of it."""
        return True

    def estimates(self) -> Iterable[pd.DataFrame]:
        """Its rows of `estimates.csv`."""
        return ()

    def findings(self) -> Iterable[Finding]:
        """Its part of the opening. It must be quick, since every run prints it."""
        return ()

    def lead(self) -> Lead | None:
        """Its findings in short, for the first screen of a study that was built to test them."""
        return None

    def tables(self) -> Iterable[Table]:
        """Each is written to `results/NAME.csv`, and is shown in every output."""
        return ()

    def sections(self) -> Iterable[Section | None]:
        """Its part of the page, and so of the LaTeX tables and the figures."""
        if not self.title:
            return ()
        blocks: list[Block] = [each.sentence for each in self.findings()]
        return [Section(self.title, [*blocks, *self.tables()])]

    def question_sections(self, view: View) -> Iterable[Section | None]:
        """As `sections`, for those that belong under one question's heading."""
        return ()

    def terminal(self) -> Iterable[str]:
        """Blocks of text, below the opening."""
        for caption, frame in self.notebook().items():
            yield terminal_table(caption, frame)

    def notebook(self) -> dict[str, pd.DataFrame]:
        """Tables by their captions, below the opening."""
        return {
            table.caption: table.frame[list(table.columns or table.frame)]
            for table in self.tables()
        }

    def methods(self) -> Iterable[Claim]:
        """What `methods.tex` says that it computed."""
        return ()
