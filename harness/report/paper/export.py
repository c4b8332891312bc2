"""The files that `--export` adds to `results/`, once its CSV files are written."""

import csv
from collections.abc import Sequence
from itertools import islice

import pandas as pd

from harness._util.files import write_atomically
from harness._util.output import write_csv
from harness.report.paper import appendix, methods, references
from harness.report.paper.codebook import Codebook
from harness.report.paper.stata import stata_file
from harness.results.files import answers_table, for_a_file
from harness.results.population import PopulationResults
from harness.store.log_summary import LogSummary


def write_paper_files(
    run: PopulationResults, logged: LogSummary, analysed: Sequence[references.Claim]
) -> None:
    """Write `methods.tex`, `prompts.tex`, `references.bib`, `codebook.csv` and the `.dta` files."""
    results, codebook = run.path / "results", Codebook(run)
    entries, filled = {}, set()
    for path in sorted(set(results.glob("*.csv")) - {results / "codebook.csv"}):
        # A user may keep files of their own here, in any state.
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            heading, first_row = [*islice(file, 2), "", ""][:2]
        entries[path.name] = codebook.entries(path.stem, next(csv.reader([heading[:100_000]]), []))
        filled |= {path.stem.partition("-")[0]} if first_row else set()

    tables = {"answers": answers_table(run.answers, run.study.is_explained)}
    if "responses.csv" in entries:
        tables["responses"] = run.responses
    if "explanations.csv" in entries:
        tables["explanations"] = for_a_file(run.explanations)
    if "combined.csv" in entries:
        tables["combined"] = run.combined
    for stem, table in tables.items():
        content, entries[f"{stem}.dta"] = stata_file(
            table, codebook.entries(stem, list(table.columns)), f"{run.study.name}: {stem}"
        )
        write_atomically(results / f"{stem}.dta", content)

    columns = ["file", "column", "meaning", "unit"]
    entries["codebook.csv"] = codebook.entries("codebook", columns)
    rows = [(file, e.column, e.meaning, e.unit) for file, own in entries.items() for e in own]
    write_csv(results / "codebook.csv", pd.DataFrame(rows, columns=columns))

    paragraphs = methods.paragraphs(run, logged, filled, analysed)
    cited = [key for paragraph in paragraphs for claim in paragraph for key in claim.sources]
    write_atomically(results / "methods.tex", methods.latex(paragraphs))
    write_atomically(results / "references.bib", references.bibliography(cited))
    write_atomically(results / "prompts.tex", appendix.latex(run.pooled))
