"""What was known in one month, and where it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.inflation import annualized_growth, inflation
from analysis.methods.base import History
from harness._util.errors import InputError, unknown
from harness.data import DEFAULT_STATE

_MAX_MONTHS_STALE = 13


@dataclass(frozen=True)
class Part:
    """The series that one file contributes to a vintage."""

    levels: pd.DataFrame
    description: str
    hashes: Mapping[str, str]
    real_time: bool = False
    transform_codes: Mapping[str, int] = field(default_factory=dict)
    rates: frozenset[str] = frozenset()
    """Series that are used as they stand, not in logs."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    known: tuple[str, ...] = ()
    """Series in the file, whether read or not."""


class Vintage:
    """Monthly series with nothing in them that was unpublished in `month`."""

    def __init__(self, month: str, source: str, parts: Sequence[Part]) -> None:
        """Where two parts have a series of the same name, the later one's is used."""
        self.month = month
        self.source = source
        self.levels = _joined([part.levels for part in parts])
        self.transform_codes = {k: v for part in parts for k, v in part.transform_codes.items()}
        self.hashes = {name: digest for part in parts for name, digest in part.hashes.items()}
        self.real_time = all(part.real_time for part in parts)
        # A file that gave no series must not lend the others its standing as real-time.
        used = [part for part in parts if part.levels.shape[1]] or parts
        described = "; ".join(part.description for part in used)
        self.provenance = f"{described[0].upper()}{described[1:]}."
        self._part_of = {name: part for part in parts for name in part.levels.columns.tolist()}
        self._aliases = {old: new for part in parts for old, new in part.aliases.items()}
        self._known = {*self._part_of, *(name for part in parts for name in part.known)}

    def __repr__(self) -> str:
        return f"<Vintage {self.month}, {self.source}, {self.levels.shape[1]} series>"

    def __contains__(self, name: str) -> bool:
        return resolve(name, self._part_of, self._aliases) is not None

    def series(self, name: str) -> pd.Series:
        """A series' levels, by its current or a former name, in any letter case."""
        if column := resolve(name, self._part_of, self._aliases):
            return self.levels[column]
        if resolve(name, self._known, self._aliases):
            raise InputError(f"{name} was not among the series read for vintage {self.month}.")
        error = unknown("series", name, self._known)
        raise InputError(f"{error} (Looked in {self.source} vintage {self.month}.)")

    def growth(self, name: str) -> pd.Series:
        """Annualized monthly growth in percent, with gaps left as they are."""
        return annualized_growth(self._positive(name))

    def inflation(self, target: str) -> pd.Series:
        """Annualized monthly growth of a price index, with inner gaps interpolated."""
        if self._is_rate(self.series(target)):
            raise InputError(f"{target} is a rate. The target must be a level, such as an index.")
        return inflation(self._positive(target))

    def history(self, target: str, state: str | None = DEFAULT_STATE) -> History:
        """What a forecasting method may use. It ends with the target's last published month."""
        rates = self.inflation(target)
        if rates.empty:
            raise InputError(f"{target} has fewer than two values in vintage {self.month}.")
        origin = rates.index[-1]
        self._require_recent(target, origin)
        rows = origin.ordinal - self.levels.index[0].ordinal + 1
        if state is None or (state == DEFAULT_STATE and state not in self):
            return History(rates, None, self.levels.iloc[:rows], self.transform_codes)
        levels = self.series(state)
        values = (levels if self._is_rate(levels) else self.growth(state)).iloc[:rows]
        if len(known := np.flatnonzero(~np.isnan(values.to_numpy()))):
            self._require_recent(state, values.index[known[-1]])
        return History(rates, values, self.levels.iloc[:rows], self.transform_codes)

    def interpolated(self, target: str) -> list[str]:
        """The months inside the series that have no published level."""
        levels = self.series(target)
        inside = levels.ffill().notna() & levels.bfill().notna()
        return [str(month) for month in levels.index[inside & levels.isna()]]

    def _is_rate(self, levels: pd.Series) -> bool:
        return levels.name in self._part_of[str(levels.name)].rates

    def _positive(self, name: str) -> pd.Series:
        levels = self.series(name)
        if len(bad := np.flatnonzero(levels.to_numpy() <= 0)):
            raise InputError(
                f"{name} is {levels.iloc[bad[0]]:g} in {levels.index[bad[0]]}, so it has no growth "
                'rate. A target must be a positive level; mark any other series kind = "rate".'
            )
        return levels

    def _require_recent(self, name: str, last: pd.Period) -> None:
        if pd.Period(self.month, "M").ordinal - last.ordinal > _MAX_MONTHS_STALE:
            raise InputError(f"{name} ends in {last}, over a year before vintage {self.month}.")


def resolve(name: str, columns: Iterable[str], aliases: Mapping[str, str]) -> str | None:
    """The column that `name` means: itself, itself in another case, or its successor."""
    spelled = {column.casefold(): column for column in columns}
    successor = next((new for old, new in aliases.items() if old.casefold() == name.casefold()), "")
    return spelled.get(name.casefold()) or spelled.get(successor.casefold())


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    joined = pd.concat(frames, axis=1)
    months = pd.period_range(joined.index.min(), joined.index.max(), freq="M")
    return joined.loc[:, ~joined.columns.duplicated(keep="last")].reindex(months)
