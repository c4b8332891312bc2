"""`methods.tex`: what this run did, from its manifest, its log and the tables that it wrote."""

import re
from collections.abc import Collection, Iterator, Sequence

from harness.report.latex import escape
from harness.report.paper import data, design, models, units
from harness.report.paper.references import Claim
from harness.results.results import Results
from harness.store.log_summary import LogSummary

# What to say if the file with this stem has rows.
_ESTIMATORS = {
    "gap_tests": Claim(
        "We test the gap by Welch’s test and by a permutation test, with Holm’s correction across "
        "vintages.",
        ("holm1979",),
    ),
    "benchmark": Claim(
        "The benchmark for the gap is that between people of the personas’ ages who learn from "
        "their experience of inflation.",
        ("malmendier2016",),
    ),
    "leakage": Claim(
        "To look for knowledge of the outcomes, we regress the forecasts on the surprises, which "
        "are the outcomes less an ARMA(1,1) forecast from the same vintage."
    ),
    "text_cells": Claim(
        "We count phrases from word lists in the explanations, per thousand words, and score "
        "their tone with VADER.",
        ("hutto2014",),
    ),
}
_HEAD = [
    r"% The works cited are in references.bib. Without natbib, \citep is the plain \cite.",
    r"\providecommand{\citep}{\cite}",
]


def paragraphs(run: Results, logged: LogSummary, filled: Collection[str]) -> list[list[Claim]]:
    """The design, the models, the data and the estimators. `filled` names the CSV with rows."""
    parts = (
        design.claims(run.pooled),
        models.claims(run, logged),
        data.claims(run.pooled),
        _estimators(run.pooled, filled),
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
    return line + f" \\citep{{{','.join(claim.sources)}}}." * bool(claim.sources)


def _estimators(run: Results, filled: Collection[str]) -> Iterator[Claim]:
    study = run.study
    rules = {name: units.summary(run.question(name)) for name in run.numeric_questions}
    for rule in dict.fromkeys(rule for rule in rules.values() if rule != units.AS_GIVEN):
        names = design.quoted(name for name in rules if rules[name] == rule)
        yield Claim(f"We sum up an answer to {names} by {rule}.")
    if study.gap and len(run.gaps):
        yield Claim(
            "The gap Δ is the mean answer of “{}” less that of “{}”. Its 95% interval is Welch’s, "
            "and reflects only the variation between repetitions.".format(*study.gap),
            ("welch1947",),
        )
    yield from (claim for stem, claim in _ESTIMATORS.items() if stem in filled)
    version = run.manifest.versions.get("persona-harness")
    yield Claim(
        f"The run was made with persona-harness{f' {version}' * bool(version)}.",
        ("persona-harness",),
    )
