"""What was known in one month, and where it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any

import pandas as pd

from analysis.methods.base import History
from analysis.transforms import averaged, frequency_of, transformed
from harness._util.errors import InputError, unknown
from harness.data.names import DEFAULT_STATE
from harness.data.own import Meaning
from harness.data.series import Adjustment, CheckedSeries, Unvetted

NOTHING: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class Part:
    """The series that one file contributes to a vintage."""

    levels: pd.DataFrame
    meanings: Mapping[str, Meaning]
    description: str
    hashes: Mapping[str, str]
    transform_codes: Mapping[str, int]
    real_time: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    known: tuple[str, ...] = ()
    """Series in the file, whether read or not."""
    unvetted: Unvetted | None = None


class Vintage:
    """Series with nothing in them that was unpublished in `month`. `DataFolder` makes them."""

    def __init__(
        self,
        month: str,
        source: str,
        parts: Sequence[Part],
        adjusted: Mapping[str, bool] = NOTHING,
        targets: Sequence[str] = (),
    ) -> None:
        """Where two parts have a series of the same name, the later one's is used."""
        self.month = month
        self.source = source
        self.levels = _joined([part.levels for part in parts])
        self.transform_codes = {k: v for part in parts for k, v in part.transform_codes.items()}
        self.hashes = {name: digest for part in parts for name, digest in part.hashes.items()}
        self.real_time = all(part.real_time for part in parts)
        self._parts = parts
        self._part_of = {name: part for part in parts for name in part.meanings}
        self._aliases = {old: new for part in parts for old, new in part.aliases.items()}
        self._adjusted = {self._column(name): value for name, value in adjusted.items()}
        self._targets = [*dict.fromkeys(filter(None, map(self._column, targets)))]
        self._checked: dict[str, CheckedSeries] = {}

    def __repr__(self) -> str:
        return f"<Vintage {self.month}, {self.source}, {len(self._part_of)} series>"

    def __contains__(self, name: str) -> bool:
        return self._column(name) is not None

    @cached_property
    def provenance(self) -> str:
        """Where the data came from and what is done to the targets, in a sentence or two."""
        # A file that gave no series must not lend the others its standing as real-time.
        used = [part for part in self._parts if part.meanings] or self._parts
        described = "; ".join(part.description for part in used)
        return f"{described[0].upper()}{described[1:]}." + "".join(
            f" {name} is not seasonally adjusted as published, so it is adjusted by STL, on the "
            f"data up to {self.series(name).dropna().index[-1]}."
            for name in self._targets
            if self.adjustment(name) == "stl"
        )

    def checked(self, name: str) -> CheckedSeries:
        """A series with what is known of it, by its current or a former name, in any case."""
        if not (column := self._column(name)):
            known = {*self._part_of, *(name for part in self._parts for name in part.known)}
            if resolve(name, known, self._aliases):
                raise InputError(f"{name} was not among the series read for vintage {self.month}.")
            error = unknown("series", name, known)
            raise InputError(f"{error} (Looked in {self.source} vintage {self.month}.)")
        if column not in self._checked:
            part = self._part_of[column]
            meaning, levels = part.meanings[column], self.levels[column]
            if column in self._adjusted:
                meaning = meaning.model_copy(update={"adjusted": self._adjusted[column]})
            self._checked[column] = CheckedSeries(levels, self.month, meaning, part.unvetted)
        return self._checked[column]

    def series(self, name: str) -> pd.Series:
        """A series' levels as published, unchecked."""
        return self.checked(name).levels

    def doubts(self, name: str, growth: bool = True) -> list[str]:
        """Why its growth, or without `growth` its values, may not mean what they are taken for."""
        return self.checked(name).doubts(growth)

    def adjustment(self, name: str) -> Adjustment:
        """Who adjusts it for the seasons when it is a target: its publisher, we or nobody."""
        return self.checked(name).adjustment

    def interpolated(self, name: str) -> list[str]:
        """The periods inside the series whose change was not published: gaps, and new bases."""
        return self.checked(name).interpolated()

    def shown(self, name: str, growth: bool) -> pd.Series:
        """The levels behind a prompt's column: recent, checked, and adjusted if it is a target.

        `growth` says whether the column shows their growth, or the values as they stand.
        """
        (series := self.checked(name)).require_recent()
        return series.sound(growth=growth, adjust=series.name in self._targets)

    def growth(self, name: str) -> pd.Series:
        """Annualized growth in percent, not seasonally adjusted, with gaps left as they are."""
        return transformed(self.checked(name).sound(growth=True), "log-growth")

    def inflation(self, target: str) -> pd.Series:
        """Annualized monthly growth of a price index, checked, adjusted and without gaps."""
        return self.checked(target).values("log-growth", "month", adjust=True)

    def history(self, target: str, state: str | None = DEFAULT_STATE) -> History:
        """What a method may use to forecast the monthly inflation of a price index."""
        self.checked(target).require_recent()
        return self.history_with(self.inflation(target), state)

    def history_with(self, values: pd.Series, state: str | None) -> History:
        """A target's values, with the state and the panel at their frequency, up to their end."""
        if values.empty:
            raise InputError(f"{values.name} has too few values in vintage {self.month}.")
        frequency, origin = frequency_of(values), values.index[-1]
        panel = averaged(self.levels, frequency).loc[:origin]
        if state is None or (state == DEFAULT_STATE and state not in self):
            return History(values, None, panel, self.transform_codes)
        (series := self.checked(state)).require_recent()
        states = averaged(series.as_state(), frequency, complete=False).loc[:origin]
        return History(values, states, panel, self.transform_codes)

    def _column(self, name: str) -> str | None:
        return name if name in self._part_of else resolve(name, self._part_of, self._aliases)


def resolve(name: str, columns: Iterable[str], aliases: Mapping[str, str] = NOTHING) -> str | None:
    """The column that `name` means: itself, itself in another case, or its successor."""
    spelled = {column.casefold(): column for column in columns}
    successor = next((new for old, new in aliases.items() if old.casefold() == name.casefold()), "")
    return spelled.get(name.casefold()) or spelled.get(successor.casefold())


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    joined = pd.concat(frames, axis=1)
    periods = pd.period_range(joined.index.min(), joined.index.max())
    return joined.loc[:, ~joined.columns.duplicated(keep="last")].reindex(periods)
