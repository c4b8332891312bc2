"""A run as a notebook shows it: the page's opening, the main tables, and their caveats."""

import pandas as pd

from harness._util.notebook import display
from harness.report.analyses import Analyses
from harness.report.prose import counted
from harness.results.estimates import EstimatedResults


def run_html(run: EstimatedResults) -> str:
    """It draws no figure and scores no text, so that showing a run is quick."""
    analyses = Analyses(run.pooled.whole, in_full=False)
    tables: dict[str, pd.DataFrame] = {}
    for analysis in analyses.each:
        tables |= analysis.notebook()
    answered, asked = run.cells[["answered", "asked"]].sum()
    title = f"Run of {run.study.name}: {answered:,} of {counted(asked, 'answer')}"
    notes = [*run.problems, *run.caveats, f"The folder is {run.path}."]
    return display(title, tables, notes, analyses.opening.points)
