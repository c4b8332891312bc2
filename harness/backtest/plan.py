"""What a backtest is asked to do, checked before any of it starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from harness._util.errors import InputError
from harness._util.periods import month_text
from harness.compare import check_horizon
from harness.method_settings import Settings

METHODS = ("arma", "last-year", "constant", "similarity", "kernel", "analogue")
HELD_OUT = "from 2015"
# A test on vintages that were picked for how they turned out would find what the picking put there.
CHOSEN_BY_OUTCOME = {
    "surge": "2020-07:2022-01",
    "outside the surge": ":2020-06,2022-02:",
    "2021": "2021-01:2021-12",
    "2022": "2022-01:2022-12",
}
PERIODS = {"before 2015": ":2014-12", HELD_OUT: "2015-01:", **CHOSEN_BY_OUTCOME}
_WINDOWS = {"similarity": {"first", "last"}, "robust-ic": {"first", "last"}, "ic": {"origin"}}


@dataclass(frozen=True)
class Plan:
    """The request. `state` is the kernel's, if named, and `periods` are written FROM:TO."""

    vintages: Sequence[str]
    series: str
    state: str | None
    methods: Settings
    horizon: int
    baseline: str
    periods: Mapping[str, str]

    def __post_init__(self) -> None:
        check_horizon(self.horizon)
        if self.baseline not in self.methods:
            listed = ", ".join(self.methods)
            raise InputError(f"The baseline {self.baseline!r} is not one of the methods: {listed}.")
        for period in self.periods:
            self.ranges(period)

    def ranges(self, period: str) -> list[list[str]]:
        """The vintages in each range of a named period. An end that is left out is open."""
        found = []
        for span in self.periods[period].split(","):
            first, colon, last = (part.strip() for part in span.partition(":"))
            if not colon:
                raise InputError(
                    f"A period is written FROM:TO, like 2020-07:2022-01, not {span!r}."
                )
            first = month_text(first or "1900-01", "period's start")
            last = month_text(last or "2099-12", "period's end")
            if first > last:
                raise InputError(f"The period {span.strip()} ends before it starts.")
            found.append([month for month in self.vintages if first <= month <= last])
        return found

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


def months_between(first: str, last: str) -> list[str]:
    """Every month from `first` to `last`, as YYYY-MM."""
    first, last = month_text(first, "first vintage"), month_text(last, "last vintage")
    if first > last:
        raise InputError(f"The first vintage, {first}, comes after the last, {last}.")
    return pd.period_range(first, last, freq="M").astype(str).tolist()
