"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., object])


def _several(flag: str, name: str, metavar: str, help_text: str) -> Callable[[F], F]:
    """A repeatable option that is None when absent, so that the study's value stands."""
    return click.option(
        flag,
        name,
        multiple=True,
        metavar=metavar,
        help=f"{help_text} Repeat it for several.",
        callback=lambda _context, _option, values: list(values) or None,
    )


def study_option(function: F) -> F:
    help_text = "A study's name, file or folder. Default: ./study.toml, or else paper."
    return click.option("--study", metavar="NAME|FILE", help=help_text)(function)


def models_option(function: F) -> F:
    help_text = "anthropic:ID, openai:ID, or a name that the study defines."
    return _several("--model", "models", "SPEC", help_text)(function)


def design_options(function: F) -> F:
    reps = click.option("--reps", type=click.IntRange(min=1), metavar="N", help="Repetitions.")
    personas = _several("--persona", "personas", "NAME", "A persona.")
    vintages = _several("--vintage", "vintages", "YYYY-MM", "A data vintage.")
    return vintages(personas(reps(function)))


out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The run folder. Default: runs/STUDY.",
)
no_report_option = click.option(
    "--no-report", is_flag=True, help="Skip the page and the benchmarks; still write the CSVs."
)
