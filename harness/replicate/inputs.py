"""What the exercises read: the user's choices, the vintages, and forecasts made from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from analysis.methods import ML_METHODS
from analysis.methods.base import History
from harness._util.errors import InputError
from harness._util.output import tell
from harness.api.run import Run
from harness.compare import Comparison, compare_history
from harness.data import DataFolder, OwnSeries, Vintage
from harness.data.fetch import fetch_vintage
from harness.data.layout import command_for
from harness.data.surveys import MissingDataError

TARGET = "CPIAUCSL"
VINTAGE = "2021-01"
PAPER_BANDWIDTH = 23.18
FIXED = "kernel-fixed"
"""The kernel at the paper's bandwidth, a setting like its windows. `kernel` chooses its own."""


@dataclass
class Inputs:
    """The arguments of `replicate`, and the vintages read so far."""

    folder: DataFolder
    outcomes: str
    ml: str
    run: Run | None
    more_series: Sequence[str]
    own: Mapping[str, OwnSeries]
    scheduler: str | None
    jobs: int
    _read: dict[tuple[str, str], Vintage] = field(default_factory=dict)

    def vintage(self, month: str = VINTAGE, series: str = TARGET) -> Vintage:
        """The FRED-MD vintage, with `series` from elsewhere if it is not in it."""
        if (month, series) not in self._read:
            self._fetch(month)
            own = {name: spec for name, spec in self.own.items() if name == series}
            self._read[month, series] = self.folder.vintage(month, own=own, also=[series])
        return self._read[month, series]

    def history(self, month: str = VINTAGE, series: str = TARGET) -> History:
        """What a method may see of `series` in that vintage."""
        return self.vintage(month, series).history(series)

    def realized(self, series: str = TARGET) -> pd.Series:
        """Monthly inflation as the outcomes vintage has it."""
        if series in self.vintage(self.outcomes):
            return self.vintage(self.outcomes, series).inflation(series)
        # The BLS extract is revised already, and may end before the outcomes vintage.
        return self.folder.latest("bls", self.own, [series]).inflation(series)

    def compare(
        self, methods: Sequence[str], month: str = VINTAGE, series: str = TARGET
    ) -> Comparison:
        """Forecasts to December by `methods`, which may include `FIXED`."""
        if set(methods) & set(ML_METHODS):
            tell(f"  machine learning for {series}, vintage {month} (slow once, then cached)")
        history = self.history(month, series)
        result = self.with_settings(history, {name: {} for name in methods if name != FIXED}, month)
        if FIXED not in methods:
            return result
        fixed = self.with_settings(history, {"kernel": {"bandwidth": PAPER_BANDWIDTH}}, month)
        if fixed.not_run:
            return replace(result, not_run={**result.not_run, FIXED: fixed.not_run["kernel"]})
        return replace(result, forecasts={**result.forecasts, FIXED: fixed.forecasts["kernel"]})

    def with_settings(
        self, history: History, methods: Mapping[str, Mapping[str, object]], month: str = VINTAGE
    ) -> Comparison:
        """Forecasts to December by each of `methods`, under the settings given for it."""
        return compare_history(
            history,
            month,
            None,
            methods,
            settings=methods,
            scheduler=self.scheduler,
            jobs=self.jobs,
        )

    def _fetch(self, month: str) -> None:
        try:
            fetch_vintage(self.folder, month)
        except InputError as error:
            if not self.folder.offline:
                tell(str(error))
                # One failure is enough: a dozen more would each wait for their timeouts.
                self.folder = DataFolder(self.folder.path, offline=True)
            what = f"FRED-MD vintage {month}"
            raise MissingDataError(what, command_for("fred-md", month)) from None
