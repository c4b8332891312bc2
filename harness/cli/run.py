"""`harness run`, `report` and `status`."""

from pathlib import Path
from typing import Any

import click

from harness._util.defaults import DEFAULT_CONCURRENCY, DEFAULT_MAX_COST
from harness._util.output import printable, tell
from harness.cli.data import data_dir_option
from harness.cli.options import (
    design_options,
    models_option,
    no_report_option,
    out_option,
    study_option,
)


@click.command()
@study_option
@design_options
@models_option
@out_option
@click.option("--replay", metavar="RUN", help="Take the answers from a recorded run, offline.")
@click.option("--outcomes", metavar="YYYY-MM", help="The vintage that outcomes come from.")
@click.option(
    "--concurrency",
    default=DEFAULT_CONCURRENCY,
    show_default=True,
    metavar="N",
    help="The most calls at a time, for each provider.",
)
@click.option(
    "--max-cost",
    default=DEFAULT_MAX_COST,
    show_default=True,
    metavar="USD",
    help="A hard cap on all that this run folder spends.",
)
@click.option("--batch", is_flag=True, help="Use the batch APIs: half the price, a day a round.")
@click.option("--dry-run", is_flag=True, help="Show calls, tokens and cost, and send nothing.")
@click.option("--yes", is_flag=True, help="Agree to buy again the answers that an edit took out.")
@no_report_option
@data_dir_option
def run(
    concurrency: int, max_cost: float, dry_run: bool, no_report: bool, yes: bool, **design: Any
) -> int:
    """Ask the models for what is missing, and show the persona gap."""
    if dry_run:
        from harness.api import costs

        click.echo(costs.dry_run(**design).text(max_cost))
        return 0
    from harness import run_study
    from harness.report.terminal import results_text

    result = run_study(
        **design, concurrency=concurrency, max_cost=max_cost, report=not no_report, yes=yes
    )
    click.echo(results_text(result, benchmark=not no_report))
    page = result.path / "report.html"
    tell(f"Results: {result.path / 'results'}" + (f"\nReport: {page}" if page.exists() else ""))
    return 0 if result.complete else 1


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--export", is_flag=True, help="Also write figures as PDF and PNG, tables as LaTeX.")
def report(path: Path, export: bool) -> None:
    """Write results/ and report.html, from the run folder alone."""
    from harness import open_run, run_study
    from harness.store.folder import RunFolder

    if RunFolder.find(path).is_recording:
        tell(f"{path} is never written to, so the report is made from a replay of it.")
        opened = run_study(replay=path, report=False)
    else:
        opened = open_run(path)
    click.echo(printable(str(opened.report(export))))


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
def status(path: Path) -> int:
    """Show what is done, failed, pending and spent."""
    from harness import open_run
    from harness.results.summary import status_text

    opened = open_run(path)
    click.echo(status_text(opened))
    return 0 if opened.complete else 1


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
def drop(path: Path) -> None:
    """Drop the trials that were planned and never asked. No answer is lost."""
    from harness import drop_pending

    click.echo(f"Dropped {drop_pending(path):,} trials that were never asked.")
