"""Options of the commands that run statistical methods."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from harness._util.errors import InputError, unknown
from harness.cli.options import F

if TYPE_CHECKING:
    from harness.data import OwnSeries


def method_options(function: F) -> F:
    """Add `--series`, `--source`, `--state` and `--set`."""
    series = click.option(
        "--series",
        default="CPIAUCSL",
        show_default=True,
        metavar="ID|FILE",
        help="What to forecast: an id in the source, or your own CSV file or workbook.",
    )
    return series(source_options(function))


def source_options(function: F) -> F:
    """Add `--source`, `--state` and `--set`."""
    source = click.option(
        "--source",
        type=click.Choice(["fred-md", "bls"]),
        default="fred-md",
        show_default=True,
        help="FRED-MD is real-time. The bundled BLS extract is revised data and needs no network.",
    )
    state = click.option(
        "--state", metavar="ID|FILE", help="The kernel's state. By default, the oil price."
    )
    settings = click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="METHOD.NAME=VALUE",
        help="A method's setting, as in kernel.bandwidth=30, or how to read a file of your own, "
        "as in series.column=CPI or state.kind=rate. Repeat for several.",
    )
    return source(state(settings(function)))


def target_options(function: F) -> F:
    """Add `--transform` and `--frequency`, which are those of a question."""
    transform = click.option(
        "--transform",
        type=click.Choice(["level", "change", "log-growth", "growth", "yearly"]),
        default="log-growth",
        show_default=True,
        help="Both log-growth and growth, which is compounded, are at an annual rate. yearly is "
        "the percent change on a year before.",
    )
    frequency = click.option(
        "--frequency",
        type=click.Choice(["month", "quarter", "year"]),
        help="Average the series to this frequency first. By default, it keeps its own.",
    )
    return transform(frequency(function))


def worker_options(function: F) -> F:
    """Add `--jobs` and `--scheduler`."""
    jobs = click.option("--jobs", default=-1, metavar="N", help="Processes. Default: one a core.")
    cluster = click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
    return jobs(cluster(function))


def series_and_settings(
    series: str, state: str | None, assignments: tuple[str, ...]
) -> "tuple[str | OwnSeries, str | OwnSeries | None, dict[str, dict[str, Any]]]":
    """The target, the state and each method's settings, from `--series`, `--state` and `--set`."""
    from harness.method_settings import parse_assignments

    settings = parse_assignments(assignments)
    target = described("series", series, settings.pop("series", {}))
    return target, described("state", state or "", settings.pop("state", {})) or None, settings


def described(role: str, series: str, options: Mapping[str, object]) -> "str | OwnSeries":
    """`series` with the `--set` options that say how to read its file."""
    if not options:
        return series
    from pydantic import ValidationError

    from harness.compare import is_file_name
    from harness.data import OwnSeries

    if not is_file_name(series):
        raise InputError(f"Settings for {role} describe a file, and --{role} does not name one.")
    known = set(OwnSeries.model_fields) - {"path"}
    if strange := sorted({key.partition(".")[0] for key in options} - known):
        raise unknown(f"{role} setting", strange[0], known)
    try:
        return OwnSeries.model_validate({**options, "path": series})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{role}.{first['loc'][0]}: {first['msg']}.") from None
