"""`harness compare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli.data import data_dir_option
from harness.errors import HarnessError, InputError, unknown
from harness.output import csv_text, printable, tell

if TYPE_CHECKING:
    from harness.data import OwnSeries


@click.command()
@click.option("--vintage", required=True, metavar="YYYY-MM", help="Use what was known this month.")
@click.option(
    "--series",
    default="CPIAUCSL",
    show_default=True,
    metavar="ID|FILE",
    help="The price index: an id in the source, or your own CSV file or workbook.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Repeat for several. By default: arma, ic, robust-ic, similarity, kernel, ms-ar, tvp-ar, "
    "last-year and mn. On request: analogue, ridge, lasso, elastic-net, random-forest, "
    "neural-net, or ml for those last five.",
)
@click.option("--horizon", type=int, metavar="N", help="Months ahead. By default, to December.")
@click.option(
    "--source",
    type=click.Choice(["fred-md", "bls"]),
    default="fred-md",
    show_default=True,
    help="FRED-MD is real-time. The bundled BLS extract is revised data and needs no network.",
)
@click.option("--state", metavar="ID|FILE", help="The kernel's state. By default, the oil price.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="METHOD.NAME=VALUE",
    help="A method's setting, as in kernel.bandwidth=30, or how to read a file of your own, as in "
    "series.column=CPI or state.kind=rate. Repeat for several.",
)
@click.option(
    "--format", "form", type=click.Choice(["table", "csv"]), default="table", show_default=True
)
@click.option("--details", is_flag=True, help="Also show each method's estimates, on stderr.")
@data_dir_option
@click.option("--jobs", type=int, default=-1, metavar="N", help="Processes for the slow methods.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler for the slow methods.")
def compare(
    vintage: str,
    series: str,
    methods: tuple[str, ...],
    horizon: int | None,
    source: str,
    state: str | None,
    assignments: tuple[str, ...],
    form: str,
    details: bool,
    data_dir: Path | None,
    jobs: int,
    scheduler: str | None,
) -> None:
    """Forecast inflation from one vintage with the statistical methods."""
    from harness.compare import compare as run_methods
    from harness.method_settings import parse_assignments

    settings = parse_assignments(assignments)
    target = _described("series", series, settings.pop("series", {}))
    state_series = _described("state", state or "", settings.pop("state", {}))
    result = run_methods(
        vintage,
        target,
        methods,
        horizon=horizon,
        source=source,
        state=state_series or None,
        settings=settings,
        data_dir=data_dir,
        scheduler=scheduler,
        jobs=jobs,
    )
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


def _described(role: str, series: str, options: Mapping[str, object]) -> "str | OwnSeries":
    """`series` with the `--set` options that say how to read its file."""
    if not options:
        return series
    from pydantic import ValidationError

    from harness.compare import is_file_name
    from harness.data import OwnSeries

    if not is_file_name(series):
        raise InputError(f"Settings for {role} describe a file, and --{role} does not name one.")
    known = set(OwnSeries.model_fields) - {"path"}
    if strange := sorted(set(options) - known):
        raise unknown(f"{role} setting", strange[0], known)
    try:
        return OwnSeries.model_validate({**options, "path": series})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{role}.{first['loc'][0]}: {first['msg']}.") from None
