"""`harness data`: fetch, add and list the data folder's files, and show how a file is read."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness._util.errors import InputError
from harness._util.output import printable
from harness._util.periods import month_text
from harness.data.layout import KINDS, Layout

if TYPE_CHECKING:
    from harness.data.store import Stored

_ADDED_KINDS = tuple(dict.fromkeys([*KINDS, "real-time", "bis", "worldbank"]))
# The lines of `data list` that name files: where those are, and how to get them.
_LISTED_FILES = {
    "spf": ("surveys", r"(individual_|mean|median|prob).*\.xlsx", "spf"),
    "real-time": ("real-time", r"[^.].*", "spf"),
    "countries": ("international", r"[^.].*", "bis worldbank"),
}

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The data folder. Default: HARNESS_DATA, else ./vintages.",
)
_replace_option = click.option("--replace", is_flag=True, help="Overwrite a file that differs.")


@click.group()
def data() -> None:
    """Fetch, add and list data, and show how a file of your own is read."""


@data.command()
@click.argument("items", nargs=-1, metavar="ITEM...")
@click.option("--vintage", "vintages", multiple=True, metavar="YYYY-MM", help="Same as an ITEM.")
@_replace_option
@data_dir_option
def fetch(
    items: tuple[str, ...], vintages: tuple[str, ...], replace: bool, data_dir: Path | None
) -> None:
    """Download each ITEM from its publisher, unless it is there already.

    \b
    2021-04             a FRED-MD vintage
    2021-01..2021-10    a range of them
    fred-qd:2026-02     a FRED-QD vintage
    sce, gscpi          a survey or index
    spf                 the SPF, and all that its studies need
    spf:cpi             the SPF's forecasts of one variable
    pcpiMvMd            a matrix of the Philadelphia Fed's editions
    bis, worldbank      the CPI of many countries
    PPIACO              a series on FRED, by its id
    alfred:GDPC1:2009-01..2009-12    its vintages on ALFRED
    """
    if not items + vintages:
        raise InputError("Name what to fetch, such as 2021-04, 2021-01..2021-10 or sce.")
    from harness.data import DataFolder
    from harness.data.fetch import fetch as fetch_items

    _report(fetch_items(DataFolder(data_dir), *items, *vintages, replace=replace))


@data.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--as", "kind", type=click.Choice(_ADDED_KINDS), help="What it is, if that is not evident."
)
@click.option("--vintage", metavar="YYYY-MM", help="Its vintage, if its name does not say.")
@_replace_option
@data_dir_option
def add(
    files: tuple[Path, ...],
    kind: str | None,
    vintage: str | None,
    replace: bool,
    data_dir: Path | None,
) -> None:
    """Check FILES saved from a browser and copy them in: vintages, surveys, price panels."""
    month = month_text(vintage, "vintage") if vintage else None
    from harness.data import DataFolder, store

    folder = DataFolder(data_dir)
    _report(one for file in files for one in store.add(folder, file, kind, month, replace=replace))


@data.command("list")
@data_dir_option
def list_data(data_dir: Path | None) -> None:
    """Show what the data folder holds, and how to get the rest."""
    folder = Layout(data_dir)
    lines = folder.contents()
    for what, (place, pattern, items) in _LISTED_FILES.items():
        names = sorted(file.name for file in (folder.path / place).glob("*"))
        held = ", ".join(name for name in names if re.fullmatch(pattern, name, re.IGNORECASE))
        lines[what] = held or f"none; get it with `harness data fetch {items}`"
    for what, held in lines.items():
        click.echo(printable(f"{what:<10} {held}"))


@data.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="How to read it, as in column=CPI or where.UNIT=index. Repeat for several.",
)
@click.option("--vintage", metavar="YYYY-MM|YYYYQN", help="Show only what was known then.")
@click.option("--format", "form", type=click.Choice(["table", "csv"]), default="table")
def show(file: Path, assignments: tuple[str, ...], vintage: str | None, form: str) -> None:
    """Print the series that is read from FILE, what was skipped, and any doubts about it."""
    from harness.cli.data_show import show_series

    show_series(file, assignments, vintage, as_csv=form == "csv")


def _report(results: Iterable["Stored"]) -> None:
    reasons = []
    for stored in results:
        click.echo(printable(f"{stored.name}: {stored.outcome}"))
        reasons += [stored.reason] if stored.reason else []
    if reasons:
        more = f" ({len(reasons) - 1} more were refused.)" if len(reasons) > 1 else ""
        raise InputError(reasons[0] + more)
