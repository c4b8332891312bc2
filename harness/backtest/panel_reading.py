"""What each series of a panel showed at each vintage, and how it turned out."""

from collections.abc import Mapping

import pandas as pd

from analysis.methods.base import History
from analysis.transforms import averaged
from harness._util.errors import HarnessError, InputError
from harness.backtest.plan import Plan
from harness.backtest.reading import Sources
from harness.data import DEFAULT_STATE, DataFolder, OwnSeries
from harness.data.names import vintage_month
from harness.data.panel import Panel, cause
from harness.fitting.task import Fit, Task


class PanelReader:
    """Reads many series from one file of revised data, cutting each off at the vintage."""

    def __init__(
        self, plan: Plan, panel: Panel, data: DataFolder, source: str, own: Mapping[str, OwnSeries]
    ) -> None:
        self._plan, self._panel, self._adjust = plan, panel, plan.target.has_seasons
        hashes = {plan.series: panel.digest}
        self.sources = Sources(
            plan.series, plan.series, [], hashes, refused=panel.left_out, names=panel.names
        )
        self.outcomes = self._outcomes()
        self._state = None
        if plan.state or {"kernel", "pooled"} & set(plan.methods):
            try:
                self._state = self._newest_state(data, source, own)
            except HarnessError as error:
                if plan.state:
                    raise
                self.sources.notes.append(f"The methods had no oil price. {error}")

    def task(self, place: tuple[str, str]) -> Task | list[Fit]:
        """Failed fits where the series had not begun by the vintage, or had ended."""
        (vintage, name), plan = place, self._plan
        series = self._panel.as_of(name, vintage_month(vintage))
        try:
            series.require_recent()
            values = series.values(plan.transform, plan.frequency, adjust=self._adjust)
            if values.empty:
                raise InputError(f"{name} has too few values by then.")
        except InputError as error:
            return [Fit(method, name, vintage, failure=cause(error)) for method in plan.methods]
        origin = values.index[-1]
        history = History(
            values,
            state=None if self._state is None else self._state.loc[:origin],
            transform=plan.transform,
            price_index=series.is_price_index,
            peers=self._panel.published.loc[:origin] if "pooled" in plan.methods else None,
        )
        return Task(name, vintage, history, plan.horizon, plan.methods)

    def _outcomes(self) -> pd.DataFrame:
        """Over whole years the seasons cancel out, so the published figures need no adjusting."""
        plan, values = self._plan, self._panel.published
        if self._adjust and plan.horizon % plan.per_year:
            adjusted = {
                name: self._panel.as_of(name, "2099-12").values(
                    plan.transform, plan.frequency, adjust=True
                )
                for name in self._panel.series
            }
            values = pd.DataFrame(adjusted).reindex(values.index).where(values.notna())
        return values

    def _newest_state(
        self, data: DataFolder, source: str, own: Mapping[str, OwnSeries]
    ) -> pd.Series:
        name = self._plan.state or DEFAULT_STATE
        newest = data.latest(source, own, [name])
        (series := newest.checked(name)).require_frequency(self._plan.frequency)
        self.sources.hashes.update(newest.hashes)
        files = ", ".join(newest.hashes)
        self.sources.notes.append(f"{name} comes from {files}, cut off at each vintage.")
        return averaged(series.as_state(), self._plan.frequency, complete=False)
