"""`harness backtest`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness._util.errors import HarnessError, InputError
from harness._util.output import printable, table_text, tell
from harness.cli.data import data_dir_option
from harness.cli.method_options import described, source_options, target_options, worker_options

if TYPE_CHECKING:
    from harness.backtest import Backtest

_SECONDS_BETWEEN_PROGRESS = 5.0


@click.command()
@click.option("--from", "first", metavar="VINTAGE", help="The first, as 2000-01 or 2000Q1.")
@click.option("--to", "last", metavar="VINTAGE", help="The last. Only a panel can do without them.")
@click.option("--every", type=int, metavar="N", help="Take every Nth month or quarter.")
@click.option(
    "--panel",
    metavar="FILE",
    help="Score every series of this file, or of worldbank or bis in the data folder.",
)
@click.option(
    "--series",
    multiple=True,
    metavar="ID|FILE",
    help="What to forecast: an id in the source, or your own file. By default, CPIAUCSL. "
    "With --panel, repeat it to choose among the file's series.",
)
@target_options
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Any method of `compare`; repeat for several. "
    "By default: arma and last-year, and for inflation also constant, similarity, kernel and "
    "analogue. A panel has pooled in place of the last two.",
)
@click.option("--outcomes", metavar="VINTAGE", help="Or first-release. By default, the newest.")
@click.option("--horizon", type=int, metavar="N", help="How many periods. By default, a year's.")
@click.option("--baseline", metavar="NAME", help="Test the others against it. By default, arma.")
@click.option(
    "--period",
    "periods",
    multiple=True,
    metavar="NAME=FROM:TO",
    help="Also score these vintages apart, as in crisis=2007-07:2009-06. Repeat for several.",
)
@source_options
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
def backtest(*, no_report: bool, export: bool, **options: Any) -> None:
    """Score forecasting methods over a range of vintages, each seeing only its own."""
    from harness.report.backtest_findings import description, for_terminal

    if export and no_report:
        raise InputError("--export is part of the report, so it cannot go with --no-report.")
    result = _run(**options)
    if result.reused:
        tell(f"Fits reused from an earlier run: {result.reused}.")
    scores, said = result.overall, [*for_terminal(result), *result.notes]
    lines = [description(result), "", table_text(scores, digits=3), "", *said]
    click.echo(printable("\n".join(lines)).rstrip())
    if no_report:
        tell(f"Scores: {options['out'] / 'scores.csv'}")
    else:
        from harness.report.backtest import write_report

        tell(f"Report: {write_report(result, options['out'], export)}")
    unscored = scores.loc[scores["n"] == 0, "method"].tolist()
    # A default method that does not suit the source is noted, but nobody asked for it.
    if unscored and (options["methods"] or len(unscored) == len(scores)):
        raise HarnessError(f"No score for {', '.join(unscored)}.")


def _run(
    *,
    panel: str | None,
    series: tuple[str, ...],
    state: str | None,
    outcomes: str | None,
    assignments: tuple[str, ...],
    periods: tuple[str, ...],
    **options: Any,
) -> "Backtest":
    from harness.backtest import backtest, backtest_panel
    from harness.backtest.plan import PANEL_PERIODS, PERIODS
    from harness.data import DataFolder
    from harness.data.panel import panel_file
    from harness.method_settings import parse_assignments

    settings = parse_assignments(assignments)
    named = {name.strip() or span: span for name, _, span in (p.rpartition("=") for p in periods)}
    options |= {
        "state": described("state", state or "", settings.pop("state", {})) or None,
        "periods": (PERIODS if panel is None else PANEL_PERIODS) | named,
        "settings": settings,
        "progress": _occasional_progress(),
    }
    reading = settings.pop("series", {})
    if panel is not None:
        if outcomes not in (None, "latest"):
            raise InputError("A panel is scored against its own file, so it takes no --outcomes.")
        path = str(panel_file(DataFolder(options["data_dir"]), panel))
        file = described("panel", path, reading | settings.pop("panel", {}))
        return backtest_panel(file, series=series, **options)
    if not (options["first"] and options["last"]):
        raise click.UsageError("Give the first and the last vintage, with --from and --to.")
    if len(series) > 1:
        raise InputError("Several series need --panel, and the file that holds them.")
    target = described("series", series[0] if series else "CPIAUCSL", reading)
    return backtest(series=target, outcomes=outcomes, **options)


def _occasional_progress() -> Callable[[int, int], None]:
    told = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_PROGRESS:
            tell(f"{done} of {total} fits")
            told = time.monotonic()

    return progress
