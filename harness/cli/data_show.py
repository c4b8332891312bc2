"""`harness data show`: what the reader understood of a file."""

import shlex
from pathlib import Path

import click
import pandas as pd

from harness._util.errors import InputError
from harness._util.files import user_path
from harness._util.output import csv_text, printable, table_text, tell
from harness._util.settings import validated
from harness.data.catalog import SeveralSeriesError
from harness.data.grid import encoding_hint, read_bytes
from harness.data.meaning import doubts
from harness.data.names import vintage_name
from harness.data.own import OwnSeries
from harness.data.reader import Published, read_series
from harness.data.releases import ids_in
from harness.data.revised import cut_off

_FREQUENCIES = {"M": "monthly", "Q": "quarterly", "Y": "annual"}
_VALUES_AT_EACH_END = 3
_MOST_CHOICES = 300


def show_series(
    file: Path, assignments: tuple[str, ...], vintage: str | None, *, as_csv: bool
) -> None:
    """Print a file's series as published. Doubts are reported, and never acted on."""
    own = validated(OwnSeries, _settings(assignments) | {"path": file}, "--set")
    vintage = vintage and vintage_name(vintage)
    content = read_bytes(user_path(file))
    try:
        published = read_series(content, str(file), own)
    except SeveralSeriesError as error:
        _list_choices(error, encoding_hint(content, own.encoding))
        raise InputError(
            f"{file} has {len(error.choices)} series. Add one of the settings above."
        ) from None
    values = _known_at(published, vintage, own.lag) if vintage else published.values
    reasons = [*doubts(values, published.label, own), published.doubt]
    if published.projected_from and not own.last_actual:
        reasons.append(
            f"is marked as a projection from {published.projected_from} on, so those values are "
            "left out. If some were measured, set last_actual to the last such period."
        )
    found = [f"Doubt: the series {doubt}" for doubt in reasons if doubt]
    table = values.dropna().rename_axis("period").reset_index(name="value").astype({"period": str})
    if as_csv:
        click.echo(csv_text(table), nl=False)
        for doubt in found:
            tell(doubt)
        return
    lines = [*_summary(published, values, vintage), "", _ends(table)]
    if notes := [*(f"Skipped: {what}" for what in published.skipped), *found]:
        lines += ["", *notes]
    if "\ufffd" in published.label:
        lines.append(encoding_hint(content, own.encoding))
    click.echo(printable("\n".join(lines)))


def _settings(assignments: tuple[str, ...]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if not (name.strip() and value.strip()):
            raise InputError(f"Write a setting as NAME=VALUE, not {assignment!r}.")
        settings[name.strip().removeprefix("series.")] = value.strip()
    return settings


def _list_choices(error: SeveralSeriesError, hint: str) -> None:
    lines = [
        " ".join(f"--set {shlex.quote(setting)}" for setting in settings) + f"    {name}"
        for settings, name in error.choices[:_MOST_CHOICES]
    ]
    if len(error.choices) > _MOST_CHOICES:
        lines.append("... Give one `where` setting at a time to see the rest.")
    if "\ufffd" in "".join(lines):
        lines.append(hint)
    for line in lines:
        tell(" ".join(line.rstrip().splitlines()))


def _known_at(published: Published, vintage: str, lag: int) -> pd.Series:
    if published.editions is not None:
        return published.as_of(vintage)
    return cut_off(published.values, vintage, lag, "The series", *ids_in(published.label))


def _summary(published: Published, values: pd.Series, vintage: str | None) -> list[str]:
    periods = pd.PeriodIndex(values.index)
    span = f"{values.count()} {_FREQUENCIES[periods.freqstr[0]]} values"
    span += f", from {periods[0]} to {periods[-1]}."
    if len(gaps := periods[values.isna()]):
        listed = ", ".join(map(str, gaps[:4])) + (
            f" and {len(gaps) - 4} more" if gaps[4:].size else ""
        )
        span += f" There is none for {listed}."
    if (editions := published.editions) is None:
        source = "Revised data, not real-time: the file holds one edition."
        source += f" It is cut off for vintage {vintage}." if vintage else ""
    else:
        shown = values.name if vintage else editions.columns[-1]
        source = (
            f"Real-time data, with {editions.shape[1]} editions from {editions.columns[0]} to "
            f"{editions.columns[-1]}. This is the edition of {shown}."
        )
    return [
        f"Series: {' '.join(published.label.split())[:400] or published.values.name}",
        span,
        source,
    ]


def _ends(table: pd.DataFrame) -> str:
    shown = table.assign(value=table["value"].map("{:.12g}".format))
    if len(shown) > 2 * _VALUES_AT_EACH_END:
        middle = pd.DataFrame({"period": ["..."], "value": ["..."]})
        shown = pd.concat(
            [shown.head(_VALUES_AT_EACH_END), middle, shown.tail(_VALUES_AT_EACH_END)]
        )
    return table_text(shown)
