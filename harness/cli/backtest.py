"""`harness backtest`."""

import time
from collections.abc import Callable
from pathlib import Path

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
    first: str,
    last: str,
    series: str,
    methods: tuple[str, ...],
    outcomes: str | None,
    horizon: int,
    baseline: str | None,
    periods: tuple[str, ...],
    state: str | None,
    assignments: tuple[str, ...],
    source: str,
    out: Path,
    data_dir: Path | None,
    jobs: int,
    scheduler: str | None,
    no_report: bool,
    export: bool,
) -> None:
    """Score forecasting methods over a range of vintages, each seeing only its own."""
    from harness.backtest import backtest as run_backtest
    from harness.backtest.notes import description
    from harness.backtest.plan import PERIODS
    from harness.report.backtest_findings import finding

    if export and no_report:
        raise InputError("--export is part of the report, so it cannot go with --no-report.")
    target, state_series, settings = series_and_settings(series, state, assignments)
    result = run_backtest(
        first,
        last,
        methods,
        series=target,
        state=state_series,
        horizon=horizon,
        outcomes=outcomes,
        baseline=baseline,
        periods=PERIODS | dict(map(_named_period, periods)),
        settings=settings,
        data_dir=data_dir,
        source=source,
        out=out,
        jobs=jobs,
        scheduler=scheduler,
        progress=_occasional_progress(),
    )
    if result.reused:
        tell(f"Fits reused from an earlier run: {result.reused}.")
    table, verdict = table_text(result.scores, digits=3), finding(result.scores, result.baseline)
    lines = [description(result), "", table, "", verdict, *result.notes]
    click.echo(printable("\n".join(lines)).rstrip())
    if no_report:
        tell(f"Scores: {out / 'scores.csv'}")
    else:
        from harness.report.backtest import write_report

        tell(f"Report: {write_report(result, out, export)}")
    unscored = result.scores.loc[result.scores["n"] == 0, "method"].tolist()
    # A default method that does not suit the source is noted, but nobody asked for it.
    if unscored and (methods or len(unscored) == len(result.scores)):
        raise HarnessError(f"No score for {', '.join(unscored)}.")


def _named_period(text: str) -> tuple[str, str]:
    name, _, spans = text.rpartition("=")
    return name.strip() or spans, spans


def _occasional_progress() -> Callable[[int, int], None]:
    told = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_PROGRESS:
            tell(f"{done} of {total} fits")
            told = time.monotonic()

    return progress
