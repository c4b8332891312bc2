"""The vintages of a backtest, read one at a time and only as far as its methods need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from analysis.methods import LIGHT_METHODS
from analysis.methods.analogue_states import SERIES
from analysis.transforms import PANDAS_FREQUENCY
from harness._util.errors import InputError
from harness.backtest.plan import Plan
from harness.data import DEFAULT_STATE, DataFolder, OwnSeries, Vintage
from harness.data.names import FIRST_RELEASE, vintage_month
from harness.data.panel import with_peers
from harness.fitting.task import Fit, Task

_MONTHS_LATE = 3


@dataclass(frozen=True)
class Sources:
    """What was read: the source's name, and the vintage that `outcomes` come from."""

    name: str
    outcomes: str
    interpolated: Sequence[str]
    """Periods of the outcomes that have no published level."""
    hashes: dict[str, str]
    revised: dict[str, str] = field(default_factory=dict)
    """The provenance of each vintage that is not real-time."""
    notes: list[str] = field(default_factory=list)
    refused: Mapping[str, str] = field(default_factory=dict)
    """Why each series that failed its checks could not be used."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What a panel's file calls each series besides its code, such as Germany for DEU."""


class Reader(Protocol):
    """Where a backtest's data come from."""

    outcomes: pd.DataFrame
    """A row for each period, and a column for each series to forecast."""
    sources: Sources

    def task(self, place: tuple[str, str]) -> Task | list[Fit]:
        """What to fit for a vintage and a series, or failed fits if there are no data."""


class VintageReader:
    """Reads one series from the editions of its source."""

    def __init__(
        self,
        plan: Plan,
        folder: DataFolder,
        source: str,
        own: Mapping[str, OwnSeries],
        outcomes: str | None,
    ) -> None:
        self._plan, self._folder, self._source, self._own = plan, folder, source, own
        # Download first, so that a vintage that cannot be had stops the job before it starts.
        on_disk = set(folder.available())
        missing = [name for name in plan.vintages if vintage_month(name) not in on_disk]
        if missing and source == "fred-md":
            for name in [plan.vintages[-1], *missing]:
                self._vintage(name)
        periods = self._periods() if outcomes == FIRST_RELEASE else None
        found = folder.outcomes(plan.target, outcomes or "latest", source, own, periods=periods)
        self.outcomes = found.values.to_frame(plan.series)
        self.sources = Sources(found.source, found.vintage, found.interpolated, {**found.hashes})

    def task(self, place: tuple[str, str]) -> Task | list[Fit]:
        """Failed fits where the vintage lacks the series. An unreadable file is an error."""
        name, series = place
        plan, vintage = self._plan, self._vintage(name)
        self.sources.hashes.update(vintage.hashes)
        if not vintage.real_time:
            self.sources.revised[name] = vintage.provenance
        try:
            history = plan.target.history(vintage, plan.state or DEFAULT_STATE)
        except InputError as error:
            reason = str(error) if series in vintage else f"The vintage has no {series}."
            return [Fit(method, series, name, failure=reason) for method in plan.methods]
        history, on_peers = with_peers(history, vintage, self._folder, plan.methods)
        self.sources.notes.extend(note for note in on_peers if note not in self.sources.notes)
        return Task(series, name, history, plan.horizon, plan.methods)

    def _periods(self) -> pd.PeriodIndex:
        """Those that a forecast may be for. A late release moves its origin back a little."""
        plan, frequency = self._plan, PANDAS_FREQUENCY[self._plan.frequency]
        first, last = (pd.Period(vintage_month(plan.vintages[at])) for at in (0, -1))
        start = (first - _MONTHS_LATE).asfreq(frequency)
        return pd.period_range(start, last.asfreq(frequency) + plan.horizon - 1)

    def _vintage(self, name: str) -> Vintage:
        plan, methods = self._plan, set(self._plan.methods)
        named = [plan.series, plan.state] if plan.state else [plan.series]
        needed = list(named)
        # pooled can do without oil, so it is no reason to download a vintage.
        at_hand = "pooled" in methods and self._folder.file("fred-md", vintage_month(name)).exists()
        if not plan.state and ("kernel" in methods or at_hand):
            needed.append(DEFAULT_STATE)
        if "analogue" in methods:
            needed += SERIES
        # Machine learning uses the whole panel, and a plug-in may.
        whole = self._source != "fred-md" or methods - {*LIGHT_METHODS, "analogue", "pooled"}
        seasonal = [plan.series] if plan.target.has_seasons else []
        return self._folder.vintage(
            name, self._source, self._own, None if whole else needed, also=named, targets=seasonal
        )
