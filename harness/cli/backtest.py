"""`harness backtest`."""

import time
from collections.abc import Callable
from pathlib import Path

import click

from harness.cli.compare import _described
from harness.errors import HarnessError, InputError
from harness.output import printable, table_text, tell

_SECONDS_BETWEEN_PROGRESS = 5.0


@click.command()
@click.option("--from", "first", required=True, metavar="YYYY-MM", help="The first vintage.")
@click.option("--to", "last", required=True, metavar="YYYY-MM", help="The last vintage.")
@click.option(
    "--series",
    default="CPIAUCSL",
    metavar="ID|FILE",
    help="The price index, by default CPIAUCSL. A file of your own counts as revised data.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Any method of `compare`; repeat for several. "
    "By default: arma, last-year, similarity, kernel and analogue.",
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
@click.option("--state", metavar="ID|FILE", help="The kernel's state. By default, the oil price.")
@click.option("--set", "assignments", multiple=True, metavar="METHOD.NAME=VALUE", help="A setting.")
@click.option(
    "--source",
    default="fred-md",
    type=click.Choice(["fred-md", "bls"]),
    help="FRED-MD (the default) is real-time. The bundled BLS extract is revised data.",
)
@click.option(
    "--out",
    default="runs/backtest",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for results. Running again reuses the fits in it.",
)
@click.option("--data-dir", metavar="DIR", help="By default HARNESS_DATA, else ./vintages.")
@click.option("--jobs", default=-1, metavar="N", help="Processes. By default, one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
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
    data_dir: str | None,
    jobs: int,
    scheduler: str | None,
    no_report: bool,
    export: bool,
) -> None:
    """Score forecasting methods over a range of vintages, each seeing only its own."""
    from harness.backtest import backtest as run_backtest
    from harness.backtest.notes import description
    from harness.backtest.plan import PERIODS
    from harness.method_settings import parse_assignments

    if export and no_report:
        raise InputError("--export is part of the report, so it cannot go with --no-report.")
    settings = parse_assignments(assignments)
    result = run_backtest(
        first,
        last,
        methods,
        series=_described("series", series, settings.pop("series", {})),
        state=_described("state", state or "", settings.pop("state", {})) or None,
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
    lines = [description(result), "", table_text(result.scores, digits=3), "", *result.notes]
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
