"""The vintages of a backtest, read one at a time and only as far as its methods need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from analysis.methods import DEFAULT_METHODS
from analysis.methods.analogue_states import SERIES
from harness._util.errors import InputError
from harness.backtest.fitting import Fit, Task
from harness.backtest.plan import Plan
from harness.data import DEFAULT_STATE, DataFolder, OwnSeries, Vintage


@dataclass(frozen=True)
class Sources:
    """What was read: the source's name, and the vintage that `outcomes` come from."""

    name: str
    outcomes: str
    interpolated: Sequence[str]
    """Months of the outcomes that have no published level."""
    hashes: dict[str, str]
    revised: dict[str, str] = field(default_factory=dict)
    """The provenance of each vintage that is not real-time."""


class Reader:
    """Gives each vintage's task, and keeps the `outcomes` and a record of the `sources`."""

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
        missing = sorted(set(plan.vintages) - set(folder.available()))
        for month in [plan.vintages[-1], *missing] if missing and source == "fred-md" else []:
            self._vintage(month)
        target = source, own, [plan.series]
        data = folder.latest(*target) if outcomes is None else folder.vintage(outcomes, *target)
        self.outcomes = data.inflation(plan.series)
        self.sources = Sources(source, data.month, data.interpolated(plan.series), {**data.hashes})

    def task(self, month: str) -> Task | list[Fit]:
        """Failed fits where the vintage lacks the series. An unreadable file is an error."""
        plan, vintage = self._plan, self._vintage(month)
        self.sources.hashes.update(vintage.hashes)
        if not vintage.real_time:
            self.sources.revised[month] = vintage.provenance
        try:
            history = vintage.history(plan.series, plan.state or DEFAULT_STATE)
        except InputError as error:
            reason = str(error) if plan.series in vintage else f"The vintage has no {plan.series}."
            return [Fit(name, month, failure=reason) for name in plan.methods]
        return Task(month, history, plan.horizon, plan.methods)

    def _vintage(self, month: str) -> Vintage:
        plan, methods = self._plan, set(self._plan.methods)
        named = [plan.series, plan.state] if plan.state else [plan.series]
        oil = [DEFAULT_STATE] if "kernel" in methods and not plan.state else []
        needed = [*named, *oil, *(SERIES if "analogue" in methods else ())]
        # Machine learning uses the whole panel, and a plug-in may.
        whole = self._source != "fred-md" or methods - {*DEFAULT_METHODS, "analogue", "constant"}
        series = None if whole else needed
        return self._folder.vintage(month, self._source, self._own, series, also=named)
