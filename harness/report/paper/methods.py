"""`methods.tex`: what this run did, from its manifest, its log and the tables that it wrote."""

import re
from collections.abc import Collection, Sequence

from harness.report.latex import escape
from harness.report.paper import data, design, estimators, models
from harness.report.paper.references import Claim
from harness.results.results import Results
from harness.store.log_summary import LogSummary

_HEAD = [
    r"% The works cited are in references.bib. Without natbib, \citep is the plain \cite.",
    r"\providecommand{\citep}{\cite}",
]


def paragraphs(
    run: Results, logged: LogSummary, filled: Collection[str], analysed: Sequence[Claim]
) -> list[list[Claim]]:
    """The design, the models, the data and the estimators. `filled` names the CSV with rows."""
    parts = (
        design.claims(run.pooled),
        models.claims(run, logged),
        data.claims(run.pooled),
        estimators.claims(run.pooled, filled, analysed),
    )
    return list(map(list, parts))


def latex(text: Sequence[Sequence[Claim]]) -> str:
    """Paragraphs to `\\input`, with a claim on each line so that they are easy to edit."""
    body = "\n\n".join("\n".join(map(_line, paragraph)) for paragraph in text)
    return "\n".join([*_HEAD, r"\begin{sloppypar}", body, r"\end{sloppypar}", ""])


def _line(claim: Claim) -> str:
    text = claim.text.removesuffix(".") if claim.sources else claim.text
    # A long name has no spaces, and needs places to break.
    pieces = re.sub(r"(\S{30})(?=\S{5})", "\\1\0", text.replace("\0", "\ufffd")).split("\0")
    line = "\\allowbreak%\n".join(map(escape, pieces))
    if claim.sources:
        line += f" \\citep{{{','.join(claim.sources)}}}."
    return line
