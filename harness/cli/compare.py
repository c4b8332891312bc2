"""`harness compare`."""

from typing import Any

import click

from harness._util.errors import HarnessError
from harness._util.output import csv_text, printable, tell
from harness.cli.data import data_dir_option
from harness.cli.method_options import (
    method_options,
    series_and_settings,
    target_options,
    worker_options,
)


@click.command()
@click.option(
    "--vintage",
    required=True,
    metavar="WHEN",
    help="Use what was known then: a month (2021-01), a quarter (2021Q1) or latest.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Repeat for several. By default: arma, ic, robust-ic, similarity, kernel, ms-ar, tvp-ar, "
    "last-year and mn. On request: constant, analogue, ridge, lasso, elastic-net, random-forest, "
    "neural-net, or ml for those last five.",
)
@click.option(
    "--horizon", type=int, metavar="N", help="How many periods. By default, to the year's end."
)
@method_options
@target_options
@click.option(
    "--format", "form", type=click.Choice(["table", "csv"]), default="table", show_default=True
)
@click.option("--details", is_flag=True, help="Also show each method's estimates, on stderr.")
@data_dir_option
@worker_options
def compare(methods: tuple[str, ...], form: str, details: bool, **options: Any) -> None:
    """Forecast inflation, or any series, from one vintage with the statistical methods."""
    from harness.compare import compare as run_methods

    given = options.pop("series"), options.pop("state"), options.pop("assignments")
    series, state, settings = series_and_settings(*given)
    result = run_methods(series=series, methods=methods, state=state, settings=settings, **options)
    if form == "csv":
        click.echo(csv_text(result.table), nl=False)
        for note in result.notes:
            tell(note)
    else:
        click.echo(printable(str(result)))
    if details:
        for name, forecast in result.forecasts.items():
            shown = [
                f"{key} = {value if isinstance(value, str) else format(value, '.4g')}"
                for key, value in forecast.details.items()
            ]
            tell(f"{name}: {', '.join(shown) or 'nothing is estimated'}")
    if not result.forecasts or (methods and result.not_run):
        raise HarnessError(f"No forecast from {', '.join(result.not_run)}.")
