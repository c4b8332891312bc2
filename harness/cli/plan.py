"""`harness plan`."""

from pathlib import Path

import click


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--detect",
    required=True,
    type=float,
    metavar="X",
    help="The smallest difference that matters, in the units of the answers.",
)
@click.option(
    "--format", "form", type=click.Choice(["table", "csv"]), default="table", show_default=True
)
def plan(path: Path, detect: float, form: str) -> None:
    """From a small run, say how large the study must be and what the rest will cost."""
    from harness import open_run
    from harness._util.output import csv_text
    from harness.report.planning.text import plan_text

    table = open_run(path).plan(detect)
    if form == "csv":
        click.echo(csv_text(table), nl=False)
    else:
        click.echo(plan_text(table, detect))
