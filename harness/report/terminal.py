"""A run's results as text for the terminal."""

from harness._util.output import printable, wrapped
from harness.report.analyses import Analyses
from harness.results.estimates import EstimatedResults
from harness.results.summary import closing_blocks


def results_text(run: EstimatedResults, *, benchmark: bool) -> str:
    """The page's opening, each analysis's tables, and the cost. `benchmark` allows slow work."""
    analyses = Analyses(run, in_full=benchmark)
    opening = analyses.opening if run.pooled is run else Analyses(run.pooled).opening
    blocks = [wrapped(f"{topic} {said}") for topic, said in opening.points]
    blocks += [block for analysis in analyses.each for block in analysis.terminal()]
    return printable("\n\n".join(filter(None, [*blocks, *closing_blocks(run)])))
