"""A run's derived files: `results/` and `report.html`."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import pandas as pd

from harness._util.files import read_text, write_atomically
from harness._util.output import in_parts, printable, write_csv
from harness.results.answers import EXPLANATIONS_AT_A_TIME
from harness.results.population import PopulationResults
from harness.results.scores import open_scores

_INDEX = ".written"

Table = pd.DataFrame | Iterable[pd.DataFrame]
"""Whole, or in parts."""


def write_results(
    run: PopulationResults,
    analysed: Mapping[str, pd.DataFrame],
    write_page: Callable[[bool], None] | None,
    export: bool,
) -> None:
    """Replace every derived file, so that none is left from before the latest answers.

    Only files written here are ever removed. Once exported, figures and tables are kept current.
    """
    results = run.path / "results"
    index = results / _INDEX
    earlier = set(read_text(index).splitlines()) if index.is_file() else set()
    export = export or any(name.endswith(".tex") for name in earlier)
    tables = _tables(run, report=write_page is not None) | dict(analysed)
    for name in earlier.intersection(_files(results)):
        (results / name).unlink()
    (run.path / "report.html").unlink(missing_ok=True)
    others = _files(results)
    try:
        for name, table in tables.items():
            write_csv(results / f"{name}.csv", table)
        if write_page:
            write_page(export)
    finally:
        written = [name for name, stamp in _files(results).items() if others.get(name) != stamp]
        write_atomically(index, "".join(f"{name}\n" for name in sorted(written)))


def answers_table(answers: pd.DataFrame, is_explained: bool) -> pd.DataFrame:
    """`answers` as its files have it. The explanation comes last, where it hides no number."""
    numbers = answers.drop(columns=["reasoning", "explanation"])
    if not is_explained:
        return numbers
    return for_a_file(numbers.assign(explanation=answers["explanation"]))


def for_a_file(table: pd.DataFrame) -> pd.DataFrame:
    """With no control character in its `explanation`."""
    # A lone carriage return would start a new row in a spreadsheet.
    texts = [printable(re.sub(r"\r\n?", "\n", text)) for text in table["explanation"]]
    return table.assign(explanation=texts)


def _tables(run: PopulationResults, report: bool) -> dict[str, Table]:
    unused = ["variant"] if list(run.study.variants) == ["base"] else []
    answers = map(run.explained, in_parts(run.headlines, EXPLANATIONS_AT_A_TIME))
    tables: dict[str, Table] = {
        "forecasts": (part.drop(columns=unused) for part in run.forecasts_in_parts()),
        "answers": (answers_table(part, run.study.is_explained) for part in answers),
        "means": run.means,
        "paths": run.paths,
        "cells": run.cells,
        "usage": run.usage,
    }
    if run.study.gap:
        tables["gaps"] = run.gaps
    if run.study.gap and "neutral" in run.study.personas:
        tables["ordering"] = run.ordering
    if any(question.series for question in run.study.questions.values()):
        tables["errors"] = run.errors
    if run.study.question or run.study.turn or run.study.population:
        tables["responses"] = run.responses
    # answers.csv has only the last turn that asks for a number.
    if run.study.is_explained and (run.study.turns[1:] or not run.numeric_questions):
        tables["explanations"] = map(for_a_file, run.explanations_in_parts())
    tables |= run.population_tables
    other_tasks = {"recalls": run.recalls, "date_guesses": run.date_guesses}
    tables |= {name: table for name, table in other_tasks.items() if len(table)}
    if scores := open_scores(run):
        tables |= scores.tables()
    if report and run.study.gap and len(run.benchmark):
        tables["benchmark"] = run.benchmark
    return tables


def _files(folder: Path) -> dict[str, int]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != _INDEX)
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in found}
