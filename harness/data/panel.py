"""A file of many series, such as every country's CPI. It holds today's values, not editions."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import pandas as pd

from analysis import transforms
from analysis.methods.base import History
from harness._util.errors import InputError, unknown
from harness._util.files import sha256, user_path
from harness.data.grid import read_bytes
from harness.data.layout import Layout
from harness.data.own import OwnSeries
from harness.data.reader import read_panel
from harness.data.series import CheckedSeries, Unvetted
from harness.data.store import PANELS
from harness.data.vintage import Vintage, resolve

_WORLD_BANK_SHEET = "hcpi_m"


class _Passed(CheckedSeries):
    """The start of a series that has passed its checks as a whole."""

    def doubts(self, growth: bool) -> list[str]:
        return []


@dataclass(frozen=True)
class Panel:
    """The series of a file that can bear `transform` at `frequency`, and why the rest cannot."""

    file: OwnSeries
    digest: str
    transform: str
    frequency: str
    series: Mapping[str, CheckedSeries]
    left_out: Mapping[str, str]
    names: Mapping[str, str] = field(default_factory=dict)
    """What the file calls each series besides its code, where it says."""

    @classmethod
    def read(
        cls,
        file: OwnSeries,
        transform: str,
        frequency: str | None = None,
        chosen: Sequence[str] = (),
    ) -> Self:
        """The `chosen` series, or all. By default they keep the file's frequency."""
        if file.rebased or file.frequency:
            raise InputError(
                "rebased and frequency describe one series, so a panel cannot take them."
            )
        if file.path.name == Path(PANELS["worldbank"]).name and not file.sheet:
            file = file.model_copy(update={"sheet": _WORLD_BANK_SHEET})
        content = read_bytes(user_path(file.path))
        table = read_panel(content, str(file.path), file)
        labels, unread = table.attrs.pop("labels"), table.attrs.pop("unread")
        names = [*labels, *unread]
        frequency = frequency or transforms.frequency_of(table)
        if strange := [name for name in chosen if not resolve(name, names)]:
            raise InputError(f"{unknown('series', strange[0], names)} (Looked in {file.path}.)")
        # Months that repeat a quarter's value do no harm once they are averaged.
        meaning = file if frequency == "month" else file.model_copy(update={"frequency": frequency})
        series, left_out = {}, {}
        for name in dict.fromkeys([str(resolve(name, names)) for name in chosen] or names):
            if name in unread:
                left_out[name] = f"{name} cannot be read: {unread[name]}"
                continue
            one = CheckedSeries(
                table[name], "", meaning, Unvetted(labels[name], file.lag, table[name])
            )
            one.require_frequency(frequency)
            try:
                one.values(transform, frequency, adjust=False)
                series[name] = one
            except InputError as error:
                left_out[name] = cause(error)
        in_full = {code: name for code, name in _names(labels).items() if code in series}
        return cls(file, sha256(content), transform, frequency, series, left_out, in_full)

    @cached_property
    def published(self) -> pd.DataFrame:
        """Each series averaged and transformed, with its seasons and its gaps left in."""
        return pd.DataFrame(
            {
                name: _transformed(one.levels, self.transform, self.frequency)
                for name, one in self.series.items()
            }
        )

    def as_of(self, name: str, month: str) -> CheckedSeries:
        """A series cut off at a vintage, so that later values cannot reach its adjustment."""
        whole = self.series[name]
        last = pd.Period(month, "M") - self.file.lag
        known = pd.PeriodIndex(whole.levels.index).asfreq("M").asi8 <= last.ordinal
        return _Passed(whole.levels.iloc[: known.sum()], month, whole.meaning, whole.unvetted)


def _names(labels: Mapping[str, str]) -> dict[str, str]:
    """Germany, from "DE:Germany" or from the one label in words that no other series has."""
    parts = {code: label.split("; ") for code, label in labels.items()}
    uses = Counter(part for own in parts.values() for part in own)
    names = {}
    for code, own in parts.items():
        unique = [part.removeprefix(f"{code}:") for part in own if uses[part] == 1]
        words = [part for part in unique if part != code and not any(map(str.isdigit, part))]
        if len(words) == 1 and len(labels) > 1:
            names[code] = words[0]
    return names


def cause(error: InputError) -> str:
    """The first sentence of an error. The rest is advice for a file of one series."""
    return str(error).partition(". ")[0].rstrip(".") + "."


def panel_file(folder: Layout, name: str | Path) -> Path:
    """The file that `name` stands for: itself, or that of a publisher in the data folder."""
    if name not in PANELS:
        return Path(name)
    if found := _international_file(folder, str(name)):
        return found
    raise InputError(f"{folder.path} has no {name} file. Get it with `harness data fetch {name}`.")


def _international_file(folder: Layout, publisher: str | None = None) -> Path | None:
    """The price file of "worldbank" or "bis" in the data folder. By default, the first there."""
    workbook, bis = folder.path / PANELS["worldbank"], folder.path / PANELS["bis"]
    # A sheet of the World Bank's workbook that was saved as CSV keeps the name it came with.
    sheets = sorted(workbook.parent.glob(f"*{_WORLD_BANK_SHEET}*.csv"))
    places = {"worldbank": [workbook, *sheets], "bis": [bis]}
    found = (path for key in places if publisher in (None, key) for path in places[key])
    return next(filter(Path.is_file, found), None)


def with_peers(
    history: History, vintage: Vintage, folder: Layout, methods: Collection[str]
) -> tuple[History, list[str]]:
    """`history` with other countries' inflation up to its origin, if `methods` need it.

    A sentence on where those data came from is given with it.
    """
    path = _international_file(folder) if "pooled" in methods and history.is_inflation else None
    if path is None:
        return history, []
    peers = _inflation(path, path.stat().st_mtime_ns, history.transform, history.frequency)
    name = str(history.inflation.name)
    own = _transformed(vintage.series(name), history.transform, history.frequency)
    peers = pd.concat([peers.drop(columns=name, errors="ignore"), own.rename(name)], axis=1)
    said = (
        f"pooled learns from other countries in {path.name}. Those are revised data, not "
        "real-time, cut off where the target ends."
    )
    return replace(history, peers=peers.sort_index().loc[: history.origin]), [said]


@lru_cache(maxsize=4)
def _inflation(path: Path, changed: int, transform: str, frequency: str) -> pd.DataFrame:
    return Panel.read(OwnSeries(path=path), transform, frequency).published


def _transformed(levels: pd.Series, transform: str, frequency: str) -> pd.Series:
    return transforms.transformed(transforms.averaged(levels, frequency), transform)
