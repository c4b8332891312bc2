"""What a backtest is asked to do, checked before any of it starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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

Spans = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Plan:
    vintages: Sequence[str]
    series: str
    state: str | None
    """The kernel's state, if the user named one."""
    methods: Settings
    horizon: int
    baseline: str
    periods: Mapping[str, Spans]

    def __post_init__(self) -> None:
        check_horizon(self.horizon)
        if self.baseline not in self.methods:
            listed = ", ".join(self.methods)
            raise InputError(f"The baseline {self.baseline!r} is not one of the methods: {listed}.")

    def chosen_by_outcome(self, period: str) -> bool:
        """Whether it has the name or the vintages of a period that was picked after the event."""
        known = map(spans, CHOSEN_BY_OUTCOME.values())
        return period in CHOSEN_BY_OUTCOME or self.periods[period] in known


def months_between(first: str, last: str) -> list[str]:
    first, last = month_text(first, "first vintage"), month_text(last, "last vintage")
    if first > last:
        raise InputError(f"The first vintage, {first}, comes after the last, {last}.")
    years = range(int(first[:4]), int(last[:4]) + 1)
    months = (f"{year}-{month:02d}" for year in years for month in range(1, 13))
    return [month for month in months if first <= month <= last]


def spans(text: str) -> Spans:
    """The ranges of vintages in FROM:TO[,FROM:TO]. An end left out is open."""
    found = []
    for span in text.split(","):
        first, colon, last = (part.strip() for part in span.partition(":"))
        if not colon:
            raise InputError(f"A period is written FROM:TO, like 2020-07:2022-01, not {text!r}.")
        first = month_text(first, "period's start") if first else "1900-01"
        last = month_text(last, "period's end") if last else "2099-12"
        if first > last:
            raise InputError(f"The period {span.strip()} ends before it starts.")
        found.append((first, last))
    return found
