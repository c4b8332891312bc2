"""What was known in one month, and where it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import pandas as pd

from analysis.methods.base import History
from analysis.methods.chained import underlying_of
from analysis.transforms import (
    GROWTH_RATES,
    averaged,
    can_average,
    frequency_of,
    has_underlying,
    transformed,
)
from harness._util.errors import InputError, unknown
from harness.data.names import DEFAULT_STATE, fred_id, vintage_month
from harness.data.own import Meaning
from harness.data.series import Adjustment, CheckedSeries, Unvetted

NOTHING: Mapping[str, Any] = MappingProxyType({})
_PERIODS_COMPARED = 36


@dataclass(frozen=True)
class Part:
    """The series that one file contributes to a vintage."""

    levels: pd.DataFrame
    meanings: Mapping[str, Meaning]
    description: str
    hashes: Mapping[str, str]
    transform_codes: Mapping[str, int]
    dated: str
    """The month of this edition or, for revised data, in which its last value was out."""
    real_time: bool = False
    editions: tuple[str, ...] = ()
    """The month of each edition in a file of several, oldest first."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    known: tuple[str, ...] = ()
    """Series in the file, whether read or not."""
    unvetted: Unvetted | None = None


class Vintage:
    """Series with nothing in them that was unpublished at one time. `DataFolder` makes them.

    `name` is the month or quarter that was asked for, and `month` is that month or the quarter's
    first. `levels` is a table of the monthly series.
    """

    def __init__(
        self,
        name: str,
        source: str,
        parts: Sequence[Part],
        adjusted: Mapping[str, bool] = NOTHING,
        targets: Sequence[str] = (),
    ) -> None:
        """Where two parts have a series of the same name, the later one's is used."""
        self.name = name
        self.month = vintage_month(name)
        self.source = source
        self.levels = _joined([p.levels for p in parts if frequency_of(p.levels) == "month"])
        self.transform_codes = {k: v for part in parts for k, v in part.transform_codes.items()}
        self.hashes = {name: digest for part in parts for name, digest in part.hashes.items()}
        self._parts = parts
        # A file that gave no series must not lend the others its standing as real-time.
        self._used = [part for part in parts if part.meanings] or parts
        self.real_time = all(part.real_time for part in self._used)
        self.edition = max(part.dated for part in self._used) if self.real_time else self.month
        self._part_of = {name: part for part in parts for name in part.meanings}
        self._aliases = {old: new for part in parts for old, new in part.aliases.items()}
        self._adjusted = {self._column(name): value for name, value in adjusted.items()}
        self._targets = [*dict.fromkeys(filter(None, map(self._column, targets)))]
        self._checked: dict[str, CheckedSeries] = {}

    def __repr__(self) -> str:
        return f"<Vintage {self.name}, {self.source}, {len(self._part_of)} series>"

    def __contains__(self, name: str) -> bool:
        return self._column(name) is not None

    @cached_property
    def provenance(self) -> str:
        """Where the data came from and what is done to the targets, in a sentence or two."""
        described = "; ".join(part.description for part in self._used)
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
                raise InputError(f"{name} was not among the series read for vintage {self.name}.")
            error = unknown("series", name, known)
            raise InputError(f"{error} (Looked in {self.source} vintage {self.name}.)")
        if column not in self._checked:
            part = self._part_of[column]
            table = self.levels if frequency_of(part.levels) == "month" else part.levels
            meaning, levels = part.meanings[column], table[column]
            if column in self._adjusted:
                meaning = meaning.model_copy(update={"adjusted": self._adjusted[column]})
            self._checked[column] = CheckedSeries(levels, self.month, meaning, part.unvetted)
        return self._checked[column]

    def series(self, name: str) -> pd.Series:
        """A series' levels as published, unchecked, by month, quarter or year."""
        return self.checked(name).levels

    def is_same_series(self, one: str, other: str) -> bool:
        """Whether two names stand for one series, going by the publishers' names or the values."""
        first, second = self.series(one), self.series(other)
        if fred_id(str(first.name)) == fred_id(str(second.name)):
            return True
        if frequency_of(first) != frequency_of(second):
            return False
        both = pd.concat([first, second], axis=1).dropna().to_numpy()[-_PERIODS_COMPARED:]
        # Two rates may rest at one value for years.
        return len(set(both[:, 0])) > 3 and bool((both[:, 0] == both[:, 1]).all())

    def part(self, name: str) -> Part:
        """What the file that holds this series gave."""
        return self._part_of[self.checked(name).name]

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
        return self.history_with(self.inflation(target), "log-growth", state)

    def history_with(self, values: pd.Series, transform: str, state: str | None) -> History:
        """A target's values, with the state and the panel at their frequency, up to their end."""
        name, frequency = str(values.name), frequency_of(values)
        if values.empty:
            raise InputError(f"{name} has too few values in vintage {self.name}.")
        origin, states = values.index[-1], None
        tables = [
            self.levels,
            *(p.levels for p in self._parts if frequency_of(p.levels) != "month"),
        ]
        fine_enough = [table for table in tables if can_average(table, frequency) and len(table)]
        panel = _joined([averaged(table, frequency) for table in fine_enough]).loc[:origin]
        if state is not None and (state != DEFAULT_STATE or state in self):
            (series := self.checked(state)).require_recent()
            series.require_frequency(frequency)
            states = averaged(series.as_state(), frequency, complete=False).loc[:origin]
        prices = self.checked(name).is_price_index
        return History(values, states, panel, self.transform_codes, transform, prices)

    def with_underlying(self, history: History, is_adjusted: bool, state: str | None) -> History:
        """`history` with the series that it is made from, where that says more."""
        series = self.checked(str(history.inflation.name))
        frequency = frequency_of(series.levels)
        if not has_underlying(history.transform, history.frequency, frequency != history.frequency):
            return history
        latest = series.values(history.transform, frequency, adjust=is_adjusted).iloc[-1]
        # Seasons cancel out of a whole year, but a model of the months would be misled by them.
        levels = series.filled(
            growth=history.transform in GROWTH_RATES, adjust=series.adjustment == "stl"
        )
        underlying = underlying_of(history, levels, float(latest))
        values, transform = underlying.history.inflation, underlying.history.transform
        if state and history.state is not None and not can_average(self.series(state), frequency):
            # The state has no months, so each takes that of its quarter or year.
            holding = pd.PeriodIndex(values.index).asfreq(history.origin.freqstr)
            states = history.state.reindex(holding).set_axis(values.index)
            own = replace(self.history_with(values, transform, None), state=states)
        else:
            own = self.history_with(values, transform, state)
        return replace(history, underlying=replace(underlying, history=own))

    def _column(self, name: str) -> str | None:
        return name if name in self._part_of else resolve(name, self._part_of, self._aliases)


def resolve(name: str, columns: Iterable[str], aliases: Mapping[str, str] = NOTHING) -> str | None:
    """The column that `name` means: itself, itself in another case, or its successor."""
    spelled = {column.casefold(): column for column in columns}
    successor = next((new for old, new in aliases.items() if old.casefold() == name.casefold()), "")
    return spelled.get(name.casefold()) or spelled.get(successor.casefold())


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) < 2:
        return frames[0] if frames else pd.DataFrame(index=pd.PeriodIndex([], freq="M"))
    joined = pd.concat(frames, axis=1)
    periods = pd.period_range(joined.index.min(), joined.index.max())
    return joined.loc[:, ~joined.columns.duplicated(keep="last")].reindex(periods)
