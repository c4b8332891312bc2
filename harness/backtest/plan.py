"""What a backtest is asked to do, checked before any of it starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil

import pandas as pd

from analysis.transforms import PER_YEAR
from harness._util.errors import InputError
from harness.compare import check_horizon, chosen_target
from harness.data import Target
from harness.data.names import vintage_month, vintage_name
from harness.method_settings import Settings, checked_settings, chosen_methods

METHODS = ("arma", "last-year", "constant", "similarity", "kernel", "analogue")
PANEL_METHODS = ("arma", "last-year", "constant", "similarity", "pooled")
FOR_ANY_TARGET = ("arma", "last-year")
DESIGNED_BEFORE_2015 = ("analogue",)
HELD_OUT = "from 2015"
# A test on vintages that were picked for how they turned out would find what the picking put there.
CHOSEN_BY_OUTCOME = {
    "surge": "2020-07:2022-01",
    "outside the surge": ":2020-06,2022-02:",
    "2021": "2021-01:2021-12",
    "2022": "2022-01:2022-12",
}
PERIODS = {"before 2015": ":2014-12", HELD_OUT: "2015-01:", **CHOSEN_BY_OUTCOME}
PAPER_VINTAGE = "January 2021"
PANEL_PERIODS = {**PERIODS, PAPER_VINTAGE: "2021-01:2021-01"}
_WINDOWS = {"similarity": {"first", "last"}, "robust-ic": {"first", "last"}, "ic": {"origin"}}


@dataclass(frozen=True)
class Plan:
    """The request. `state` is the kernel's, if named, and `periods` are written FROM:TO.

    `horizon` is the number of periods in a path. For a panel, `series` is the name of its file.
    """

    vintages: Sequence[str]
    series: str
    transform: str
    frequency: str
    is_inflation: bool
    state: str | None
    methods: Settings
    horizon: int
    baseline: str
    periods: Mapping[str, str]
    is_panel: bool = False

    def __post_init__(self) -> None:
        check_horizon(self.horizon)
        if self.baseline not in self.methods:
            listed = ", ".join(self.methods)
            raise InputError(f"The baseline {self.baseline!r} is not one of the methods: {listed}.")
        for period in self.periods:
            self.ranges(period)

    @property
    def target(self) -> Target:
        """What is forecast."""
        return chosen_target(self.series, self.transform, self.frequency)

    @property
    def per_year(self) -> int:
        """The number of the target's periods in a year."""
        return PER_YEAR[self.frequency]

    def overlap(self, steps: int) -> int:
        """How many successive vintages share a shock to a forecast of `steps` periods."""
        months = [pd.Period(vintage_month(name)).ordinal for name in self.vintages[:2]]
        return ceil(steps * 12 / self.per_year / max(months[-1] - months[0], 1))

    def ranges(self, period: str) -> list[list[str]]:
        """The vintages in each range of a named period. An end that is left out is open."""
        found = []
        for span in self.periods[period].split(","):
            first, colon, last = (part.strip() for part in span.partition(":"))
            if not colon:
                raise InputError(
                    f"A period is written FROM:TO, like 2020-07:2022-01, not {span!r}."
                )
            first = str(pd.Period(vintage_name(first or "1900-01")).asfreq("M", "start"))
            last = str(pd.Period(vintage_name(last or "2099-12")).asfreq("M", "end"))
            if first > last:
                raise InputError(f"The period {span.strip()} ends before it starts.")
            found.append([name for name in self.vintages if first <= vintage_month(name) <= last])
        return found

    def by_period(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `table` once for each named `period` that holds their vintage."""
        inside = [(name, at) for name in self.periods for at in chain(*self.ranges(name))]
        return pd.DataFrame(inside, columns=["period", "vintage"]).drop_duplicates().merge(table)

    @property
    def untested(self) -> list[str]:
        """The periods with the name or the ranges of one that was chosen by its outcome."""
        chosen = {*CHOSEN_BY_OUTCOME, *CHOSEN_BY_OUTCOME.values()}
        return [name for name, text in self.periods.items() if {name, text} & chosen]

    @property
    def with_hindsight(self) -> list[str]:
        """The methods that use the paper's 1970s window."""
        return [
            name for name, given in self.methods.items() if _WINDOWS.get(name, set()) - {*given}
        ]


def vintages_between(
    first: str, last: str, every: int | None = None, frequency: str = "month"
) -> list[str]:
    """Every `every`th month or quarter from `first`. By default, one in each period."""
    first, last = vintage_name(first), vintage_name(last)
    start, end = pd.Period(first), pd.Period(last)
    if start > (end := end.asfreq(start.freqstr)):
        raise InputError(f"The first vintage, {first}, comes after the last, {last}.")
    if every is None:
        every = max((4 if "Q" in first else 12) // PER_YEAR[frequency], 1)
    if every < 1:
        raise InputError(f"The step between vintages must be 1 or more, not {every}.")
    return pd.period_range(start, end)[::every].astype(str).tolist()


def methods_to_run(
    names: Sequence[str] | str, defaults: Sequence[str], inflation: bool, settings: Settings | None
) -> Settings:
    """Each method with its settings. Most of the defaults are made for inflation alone."""
    chosen = chosen_methods(names or (defaults if inflation else FOR_ANY_TARGET))
    return checked_settings(settings or {}, chosen)


def chosen_baseline(name: str | None, methods: Settings) -> str:
    """The method named, else `arma`, else the first."""
    return (name or ("arma" if "arma" in methods else next(iter(methods)))).lower()
