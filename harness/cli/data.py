"""`harness data`: fetch, add and list the files in the data folder."""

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

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The data folder. Default: HARNESS_DATA, else ./vintages.",
)
_replace_option = click.option("--replace", is_flag=True, help="Overwrite a file that differs.")


@click.group()
def data() -> None:
    """Fetch, add and list FRED-MD vintages and surveys."""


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
    sce, spf, gscpi     a survey or index
    PPIACO              any monthly series on FRED, by its id
    """
    if not items + vintages:
        raise InputError("Name what to fetch, such as 2021-04, 2021-01..2021-10 or sce.")
    from harness.data import DataFolder
    from harness.data.fetch import fetch as fetch_items

    _show(fetch_items(DataFolder(data_dir), *items, *vintages, replace=replace))


@data.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--as", "kind", type=click.Choice(KINDS), help="What it is, if that is not evident.")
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
    """Check FILES saved from a browser and copy them in: vintages, zips of them, surveys."""
    month = month_text(vintage, "vintage") if vintage else None
    from harness.data import DataFolder, store

    folder = DataFolder(data_dir)
    _show(one for file in files for one in store.add(folder, file, kind, month, replace=replace))


@data.command("list")
@data_dir_option
def list_data(data_dir: Path | None) -> None:
    """Show what the data folder holds, and how to get the rest."""
    for what, held in Layout(data_dir).contents().items():
        click.echo(printable(f"{what:<10} {held}"))


def _show(results: Iterable["Stored"]) -> None:
    reasons = []
    for stored in results:
        click.echo(printable(f"{stored.name}: {stored.outcome}"))
        reasons += [stored.reason] if stored.reason else []
    if reasons:
        more = f" ({len(reasons) - 1} more were refused.)" if len(reasons) > 1 else ""
        raise InputError(reasons[0] + more)
