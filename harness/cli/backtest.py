"""`harness backtest`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from harness._util.errors import HarnessError, InputError
from harness._util.output import printable, table_text, tell
from harness.cli.data import data_dir_option
from harness.cli.method_options import method_options, series_and_settings, worker_options

_SECONDS_BETWEEN_PROGRESS = 5.0


@click.command()
@click.option("--from", "first", required=True, metavar="YYYY-MM", help="The first vintage.")
@click.option("--to", "last", required=True, metavar="YYYY-MM", help="The last vintage.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Any method of `compare`; repeat for several. "
    "By default: arma, last-year, constant, similarity, kernel and analogue.",
)
@click.option("--outcomes", metavar="YYYY-MM", help="Score against it. By default, the newest.")
@click.option("--horizon", default=12, show_default=True, metavar="N", help="Months ahead.")
@click.option("--baseline", metavar="NAME", help="Test the others against it. By default, arma.")
@click.option(
    "--period",
    "periods",
    multiple=True,
    metavar="NAME=FROM:TO",
    help="Also score these vintages apart, as in crisis=2007-07:2009-06. Repeat for several.",
)
@method_options
@click.option(
    "--out",
    default="runs/backtest",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for results. Running again reuses the fits in it.",
)
@data_dir_option
@worker_options
@click.option("--no-report", is_flag=True, help="Write the tables without the page.")
@click.option("--export", is_flag=True, help="Also write LaTeX tables and PDF and PNG figures.")
def backtest(
    *,
    series: str,
    state: str | None,
    assignments: tuple[str, ...],
    periods: tuple[str, ...],
    no_report: bool,
    export: bool,
    **options: Any,
) -> None:
    """Score forecasting methods over a range of vintages, each seeing only its own."""
    from harness.backtest import backtest as run_backtest
    from harness.backtest.plan import PERIODS
    from harness.report.backtest_findings import description, finding

    if export and no_report:
        raise InputError("--export is part of the report, so it cannot go with --no-report.")
    target, state_series, settings = series_and_settings(series, state, assignments)
    named = {name.strip() or span: span for name, _, span in (p.rpartition("=") for p in periods)}
    options |= {"series": target, "state": state_series, "periods": PERIODS | named}
    result = run_backtest(**options, settings=settings, progress=_occasional_progress())
    if result.reused:
        tell(f"Fits reused from an earlier run: {result.reused}.")
    table, verdict = table_text(result.scores, digits=3), finding(result.scores, result.baseline)
    lines = [description(result), "", table, "", verdict, *result.notes]
    click.echo(printable("\n".join(lines)).rstrip())
    if no_report:
        tell(f"Scores: {options['out'] / 'scores.csv'}")
    else:
        from harness.report.backtest import write_report

        tell(f"Report: {write_report(result, options['out'], export)}")
    unscored = result.scores.loc[result.scores["n"] == 0, "method"].tolist()
    # A default method that does not suit the source is noted, but nobody asked for it.
    if unscored and (options["methods"] or len(unscored) == len(result.scores)):
        raise HarnessError(f"No score for {', '.join(unscored)}.")


def _occasional_progress() -> Callable[[int, int], None]:
    told = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_PROGRESS:
            tell(f"{done} of {total} fits")
            told = time.monotonic()

    return progress
