"""What was known in one month, and where it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Literal

import numpy as np
import pandas as pd

from analysis.inflation import annualized_growth, inflation
from analysis.methods.base import History
from analysis.seasonal import MIN_YEARS, can_adjust, is_seasonal, seasonally_adjusted
from harness._util.errors import InputError, unknown
from harness.data import DEFAULT_STATE
from harness.data.meaning import doubts, says_adjusted
from harness.data.own import OwnSeries

Adjustment = Literal["published", "stl", "none"]

NO_OVERRIDES: Mapping[str, bool] = MappingProxyType({})

_MAX_MONTHS_OVERDUE = 5
# FRED-MD has no lag to set, and some of its series have run over half a year behind.
_MAX_MONTHS_BEHIND = 12


@dataclass(frozen=True)
class Unvetted:
    """A series from outside FRED-MD and the BLS extract, whose meaning has to be checked."""

    settings: OwnSeries
    label: str
    whole: pd.Series
    """Not cut off at the vintage. No number is ever made from it."""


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
    unadjusted: frozenset[str] = frozenset()
    """Vetted series that their publisher does not adjust for the seasons."""
    unvetted: Unvetted | None = None


class Vintage:
    """Monthly series with nothing in them that was unpublished in `month`."""

    def __init__(
        self,
        month: str,
        source: str,
        parts: Sequence[Part],
        adjusted: Mapping[str, bool] = NO_OVERRIDES,
        targets: Sequence[str] = (),
    ) -> None:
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
        self._described = f"{described[0].upper()}{described[1:]}."
        self._part_of = {name: part for part in parts for name in part.levels.columns.tolist()}
        self._aliases = {old: new for part in parts for old, new in part.aliases.items()}
        self._known = {*self._part_of, *(name for part in parts for name in part.known)}
        self._stated = {self._column(name): value for name, value in adjusted.items()}
        self._targets = set(map(self._column, targets))
        self._adjusted: dict[str, pd.Series] = {}

    def __repr__(self) -> str:
        return f"<Vintage {self.month}, {self.source}, {self.levels.shape[1]} series>"

    def __contains__(self, name: str) -> bool:
        return self._column(name) is not None

    @cached_property
    def provenance(self) -> str:
        """Where the data came from and what is done to them, in a sentence or two."""
        sentences = [self._described]
        for name, part in self._part_of.items():
            if (part.unvetted or name in self._stated) and self.adjustment(name) == "stl":
                role = "it" if name in self._targets else "as a target it"
                sentences.append(
                    f"{name} is not seasonally adjusted as published, so {role} is adjusted by "
                    f"STL, on the data up to {self.levels[name].dropna().index[-1]}."
                )
        return " ".join(sentences)

    def series(self, name: str) -> pd.Series:
        """A series' levels, by its current or a former name, in any letter case."""
        if column := self._column(name):
            return self.levels[column]
        if resolve(name, self._known, self._aliases):
            raise InputError(f"{name} was not among the series read for vintage {self.month}.")
        error = unknown("series", name, self._known)
        raise InputError(f"{error} (Looked in {self.source} vintage {self.month}.)")

    def doubts(self, name: str, growth: bool = True) -> list[str]:
        """Why the series may not mean what it is taken for, each with the setting that settles it.

        With `growth` it is taken for a level whose growth is wanted, and otherwise as it stands.
        """
        levels = self.series(name)
        if not (own := self._part(name).unvetted):
            return []
        found = doubts(levels, own.label, own.settings, growth=growth, whole=own.whole)
        return [f"{levels.name} {doubt}" for doubt in found]

    def adjustment(self, name: str) -> Adjustment:
        """Who adjusts the series for the seasons when it is a target: its publisher, we or nobody.

        The setting `adjusted` decides, then the series' heading, then a test on this vintage.
        """
        levels, part = self.series(name), self._part(name)
        stated = self._stated_adjusted(name)
        if stated is None and not part.unvetted:
            return "none" if levels.name in part.unadjusted else "published"
        if stated is None and part.unvetted:
            stated = says_adjusted(part.unvetted.label)
        if stated:
            return "published"
        seasonal = stated is False or is_seasonal(levels, logs=self._has_logs(name))
        return "stl" if seasonal and can_adjust(levels) else "none"

    def shown(self, name: str, growth: bool) -> pd.Series:
        """The levels behind a prompt's column: recent, checked, and adjusted if it is a target.

        `growth` says whether the column shows their growth, or the values as they stand.
        """
        self._require_recent(name)
        levels = self._checked(name, growth)
        return self._without_seasons(name) if levels.name in self._targets else levels

    def growth(self, name: str) -> pd.Series:
        """Annualized monthly growth in percent, with gaps left as they are."""
        self._checked(name, growth=False)
        return annualized_growth(self._positive(name))

    def inflation(self, target: str) -> pd.Series:
        """Annualized monthly growth of a price index, with inner gaps interpolated.

        The index is checked for what it means, and seasonally adjusted if it needs to be.
        """
        if self._is_rate(target):
            raise InputError(f"{target} is a rate. The target must be a level, such as an index.")
        self._checked(target, growth=True)
        return inflation(self._without_seasons(target))

    def history(self, target: str, state: str | None = DEFAULT_STATE) -> History:
        """What a forecasting method may use. It ends with the target's last published month."""
        if self.series(target).count() < 2:
            raise InputError(f"{target} has fewer than two values in vintage {self.month}.")
        self._require_recent(target)
        rates = self.inflation(target)
        rows = rates.index[-1].ordinal - self.levels.index[0].ordinal + 1
        if state is None or (state == DEFAULT_STATE and state not in self):
            return History(rates, None, self.levels.iloc[:rows], self.transform_codes)
        self._require_recent(state)
        values = self._checked(state, False) if self._is_rate(state) else self.growth(state)
        return History(rates, values.iloc[:rows], self.levels.iloc[:rows], self.transform_codes)

    def interpolated(self, target: str) -> list[str]:
        """The months inside the series whose change was not published: gaps, and new bases."""
        levels, own = self.series(target), self._part(target).unvetted
        inside = levels.ffill().notna() & levels.bfill().notna()
        rebased = levels.index.astype(str).isin(own.settings.rebased) if own else False
        return [str(month) for month in levels.index[inside & (levels.isna() | rebased)]]

    def _column(self, name: str) -> str | None:
        return name if name in self._part_of else resolve(name, self._part_of, self._aliases)

    def _part(self, name: str) -> Part:
        return self._part_of[str(self.series(name).name)]

    def _is_rate(self, name: str) -> bool:
        return self._column(name) in self._part(name).rates

    def _has_logs(self, name: str) -> bool:
        return not self._is_rate(name) and not (self.series(name) <= 0).any()

    def _stated_adjusted(self, name: str) -> bool | None:
        own = self._part(name).unvetted
        return self._stated.get(self._column(name), own.settings.adjusted if own else None)

    def _checked(self, name: str, growth: bool) -> pd.Series:
        """The one gate that every forecast's and prompt's numbers pass through."""
        if found := self.doubts(name, growth):
            more = f" {len(found) - 1} more like it will follow." if len(found) > 1 else ""
            raise InputError(found[0] + more)
        return self._positive(name) if growth else self.series(name)

    def _without_seasons(self, name: str) -> pd.Series:
        levels = self.series(name)
        if self.adjustment(name) == "stl":
            if name not in self._adjusted:
                self._adjusted[name] = seasonally_adjusted(levels, logs=self._has_logs(name))
            return self._adjusted[name]
        if self._stated_adjusted(name) is False:
            raise InputError(
                f"{name} needs {MIN_YEARS} years of values to be seasonally adjusted, and vintage "
                f"{self.month} has fewer. Set adjusted = true to use it as it is."
            )
        return levels

    def _positive(self, name: str) -> pd.Series:
        levels = self.series(name)
        if len(bad := np.flatnonzero(levels.to_numpy() <= 0)):
            raise InputError(
                f"{name} is {levels.iloc[bad[0]]:g} in {levels.index[bad[0]]}, so it has no growth "
                'rate. A target must be a positive level. Mark any other series kind = "rate", '
                'and give its column in a prompt unit = "level" or "percent".'
            )
        return levels

    def _require_recent(self, name: str) -> None:
        known, own = self.series(name).dropna(), self._part(name).unvetted
        if known.empty:
            return
        behind = pd.Period(self.month, "M").ordinal - known.index[-1].ordinal
        if behind > (own.settings.lag + _MAX_MONTHS_OVERDUE if own else _MAX_MONTHS_BEHIND):
            fix = "Use a newer file or column or, if it is published that late, set its lag."
            raise InputError(
                f"{name} ends in {known.index[-1]}, {behind} months before vintage {self.month}. "
                + (fix if own else "Use another series or vintage.")
            )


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
