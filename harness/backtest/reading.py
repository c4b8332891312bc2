"""The vintages of a backtest, read one at a time and only as far as its methods need."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from analysis.methods import DEFAULT_METHODS
from analysis.methods.analogue_states import SERIES
from harness.backtest.plan import Plan
from harness.data import DEFAULT_STATE, DataFolder, Vintage

if TYPE_CHECKING:
    from harness.data import OwnSeries


class Reader:
    def __init__(
        self, plan: Plan, folder: DataFolder, source: str, own: Mapping[str, "OwnSeries"]
    ) -> None:
        self._plan, self._folder, self._source, self._own = plan, folder, source, own
        self._named = [plan.series, plan.state] if plan.state else [plan.series]
        self._series = self._needed_series()

    def fetch_missing(self) -> None:
        """Download first, so that a vintage that cannot be had stops the job before it starts."""
        vintages = self._plan.vintages
        missing = sorted(set(vintages) - set(self._folder.available()))
        for month in [vintages[-1], *missing] if missing and self._source == "fred-md" else []:
            self.vintage(month)

    def vintage(self, month: str) -> Vintage:
        return self._folder.vintage(month, self._source, self._own, self._series, also=self._named)

    def outcomes(self, month: str | None) -> Vintage:
        if month is None:
            return self._folder.latest(self._source, self._own, [self._plan.series])
        return self._folder.vintage(month, self._source, self._own, [self._plan.series])

    def _needed_series(self) -> list[str] | None:
        """None is the whole panel, which machine learning uses and a plug-in may."""
        methods = set(self._plan.methods)
        if self._source != "fred-md" or methods - {*DEFAULT_METHODS, "analogue", "constant"}:
            return None
        oil = [DEFAULT_STATE] if "kernel" in methods and not self._plan.state else []
        return [*self._named, *oil, *(SERIES if "analogue" in methods else ())]
