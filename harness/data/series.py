"""One series of a vintage: the gate that every number of a forecast or a prompt passes through."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from analysis import seasonal, transforms
from harness._util.errors import InputError
from harness.data.meaning import doubts, periods_of, says_adjusted
from harness.data.own import Meaning

Adjustment = Literal["published", "stl", "none"]

_PRICES = re.compile(
    r"cpi|hicp|ppi|pcepi|price index|deflator|^(wps|cusr|d[dns]..rg|pcon)", re.IGNORECASE
)
_QUANTITIES = re.compile(
    r"gdp|product|output|employ|payroll|sales|income|money|exchange", re.IGNORECASE
)

_MAX_MONTHS_OVERDUE = 5
# FRED-MD has no lag to set, and some of its series have run over half a year behind.
_MAX_MONTHS_BEHIND = 12


@dataclass(frozen=True)
class Unvetted:
    """What helps to judge a series from a file that the project does not know."""

    label: str
    lag: int
    whole: pd.Series
    """Not cut off at the vintage. No number is ever made from it."""
    projected_from: str = ""
    doubt: str = ""
    """Why some of its values may be projections that the file does not mark."""
    file: str = ""


@dataclass(frozen=True)
class CheckedSeries:
    """A series' levels in the vintage `month`, given out only for uses that they can bear."""

    levels: pd.Series
    month: str
    meaning: Meaning
    unvetted: Unvetted | None

    @property
    def name(self) -> str:
        return str(self.levels.name)

    @property
    def is_price_index(self) -> bool:
        """Judged by its name and heading. A user's level is one unless they say otherwise."""
        words = f"{self.name} {self.unvetted.label if self.unvetted else ''}"
        is_silent = self.unvetted is not None and not _QUANTITIES.search(words)
        return self.meaning.kind != "rate" and (is_silent or bool(_PRICES.search(words)))

    def doubts(self, growth: bool) -> list[str]:
        """Why its growth, or without `growth` its values, may not mean what they are taken for."""
        if not (own := self.unvetted):
            return []
        found = doubts(self.levels, own.label, self.meaning, growth=growth, whole=own.whole)
        return [f"{self.name} {doubt}" for doubt in found]

    @cached_property
    def adjustment(self) -> Adjustment:
        """The setting `adjusted` decides, then the heading, then a test on this vintage."""
        adjusted = self.meaning.adjusted
        if adjusted is None and self.unvetted:
            adjusted = says_adjusted(self.unvetted.label)
            if adjusted is None and seasonal.is_seasonal(self.levels, logs=self._has_logs):
                return "stl"
        if adjusted is False and seasonal.can_adjust(self.levels):
            return "stl"
        return "published" if adjusted else "none"

    def sound(self, *, growth: bool, adjust: bool = False) -> pd.Series:
        """The levels, unless there is a doubt. `adjust` takes out a seasonal pattern, if any."""
        if found := self.doubts(growth):
            more = f" {len(found) - 1} more like it will follow." if len(found) > 1 else ""
            file = self.unvetted and self.unvetted.file
            raise InputError(found[0] + more + (f" (Read from {file}.)" if file else ""))
        if growth:
            self._require_positive()
        if adjust and self.adjustment == "none" and self.meaning.adjusted is False:
            raise InputError(
                f"{self.name} needs {seasonal.MIN_YEARS} years of values to be seasonally adjusted,"
                f" and vintage {self.month} has fewer. Set adjusted = true to use it as it is."
            )
        return self._without_seasons if adjust and self.adjustment == "stl" else self.levels

    def filled(self, *, growth: bool, adjust: bool) -> pd.Series:
        """`sound`, from the first value to the last, with the gaps between them interpolated."""
        return transforms.filled(self.sound(growth=growth, adjust=adjust), logs=self._has_logs)

    def values(self, transform: str, frequency: str, *, adjust: bool) -> pd.Series:
        """The series as a target: checked, adjusted, filled in, averaged and transformed."""
        growth = transform in transforms.GROWTH_RATES
        if growth and self.meaning.kind == "rate":
            raise InputError(
                f"{self.name} is a rate, so it has no growth rate. Forecast a level, such as an "
                'index, or ask for this series with transform = "level" or "change".'
            )
        self.require_frequency(frequency)
        levels = self.filled(growth=growth, adjust=adjust)
        return transforms.transformed(transforms.averaged(levels, frequency), transform).dropna()

    def as_state(self) -> pd.Series:
        """A rate as it stands, and a level by its annualized growth. Gaps stay."""
        levels = self.sound(growth=False)
        if self.meaning.kind == "rate":
            return levels
        self._require_positive()
        return transforms.transformed(levels, "log-growth")

    def interpolated(self) -> list[str]:
        """The periods inside the series whose change was not published: gaps, and new bases."""
        inside = self.levels.loc[transforms.filled(self.levels, logs=False).index]
        rebased = inside.index.isin(periods_of(self.meaning.rebased, inside))
        return [str(period) for period in inside.index[inside.isna() | rebased]]

    def require_frequency(self, frequency: str) -> None:
        """Refuse periods that are shorter than the series' own."""
        if not transforms.can_average(self.levels, frequency):
            own = transforms.frequency_of(self.levels)
            raise InputError(
                f"{self.name} is not {frequency}ly: it has one value a {own}. "
                f'Ask the question with frequency = "{own}".'
            )

    def require_recent(self) -> None:
        """Refuse a series that ended long before the vintage."""
        own = self.unvetted
        for last in self.levels.dropna().index[-1:]:
            behind = pd.Period(self.month, "M").ordinal - last.asfreq("M").ordinal
            next_due = 12 // transforms.periods_per_year(self.levels) - 1 + (own.lag if own else 0)
            if own and own.projected_from:
                # An outlook can still be the newest when the period after its data is long over.
                next_due += 12 // transforms.periods_per_year(self.levels)
            if behind > (next_due + _MAX_MONTHS_OVERDUE if own else _MAX_MONTHS_BEHIND):
                fix = "Use a newer file or column or, if it is published that late, set its lag."
                if own and own.projected_from:
                    fix = (
                        f"Its values from {own.projected_from} on are projections. "
                        f"If they are not, set last_actual. {fix}"
                    )
                raise InputError(
                    f"{self.name} ends in {last}, {behind} months before vintage {self.month}. "
                    + (fix if own else "Use another series or vintage.")
                )

    @cached_property
    def _without_seasons(self) -> pd.Series:
        return seasonal.seasonally_adjusted(self.levels, logs=self._has_logs)

    @property
    def _has_logs(self) -> bool:
        return self.meaning.kind != "rate" and not (self.levels.to_numpy() <= 0).any()

    def _require_positive(self) -> None:
        for at in np.flatnonzero(self.levels.to_numpy() <= 0).tolist():
            raise InputError(
                f"{self.name} is {self.levels.iloc[at]:g} in {self.levels.index[at]}, so it has no "
                'growth rate. Mark it kind = "rate". Then ask for it with transform = "level" or '
                '"change", and give its column in a prompt unit = "level" or "percent".'
            )
