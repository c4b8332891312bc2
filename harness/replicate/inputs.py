"""What the exercises read, and what each of them hands back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING

import pandas as pd

from analysis.methods import ML_METHODS
from analysis.methods.base import History
from harness._util.errors import InputError
from harness._util.output import tell
from harness.compare import Comparison, compare_history
from harness.data import DataFolder, OwnSeries, Vintage
from harness.data.fetch import fetch_vintage
from harness.data.layout import command_for
from harness.data.surveys import MissingDataError
from harness.method_settings import Settings
from harness.report.cells import number
from harness.report.document import Block

if TYPE_CHECKING:
    from harness.api.run import Run

TARGET = "CPIAUCSL"
VINTAGE = "2021-01"
YEAR = 2021
PAPER_METHODS = ("arma", "ic", "robust-ic", "similarity", "kernel", "ms-ar", "tvp-ar")


@dataclass(frozen=True)
class Score:
    """Our value for one published figure. Without a value, the note says why."""

    value: float = nan
    note: str = ""
    alternatives: Sequence[float] = ()
    """The values under other reasonable choices, where the paper leaves one open."""


@dataclass(frozen=True)
class Skipped:
    what: str
    reason: str
    command: str = ""


@dataclass(frozen=True)
class Findings:
    blocks: Sequence[Block] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By the key in published.csv."""
    skipped: Sequence[Skipped] = ()


@dataclass
class Inputs:
    folder: DataFolder
    outcomes: str
    ml: str
    run: "Run | None" = None
    more_series: Sequence[str] = ()
    own: Mapping[str, OwnSeries] = field(default_factory=dict)
    scheduler: str | None = None
    jobs: int = -1
    _read: dict[tuple[str, str], Vintage] = field(default_factory=dict)

    def vintage(self, month: str, series: str = TARGET) -> Vintage:
        """The FRED-MD vintage, with `series` from elsewhere if it is not in it."""
        if (month, series) not in self._read:
            self._fetch(month)
            own = {name: spec for name, spec in self.own.items() if name == series}
            self._read[month, series] = self.folder.vintage(month, own=own, also=[series])
        return self._read[month, series]

    def history(self, month: str = VINTAGE, series: str = TARGET) -> History:
        return self.vintage(month, series).history(series)

    def realized(self, series: str = TARGET) -> pd.Series:
        """Monthly inflation as the outcomes vintage has it."""
        self._fetch(self.outcomes)
        if series == TARGET or series in self.vintage(self.outcomes):
            return self.vintage(self.outcomes, series).inflation(series)
        # The BLS extract is revised already, and may end before the outcomes vintage.
        return self.folder.latest("bls", self.own, [series]).inflation(series)

    def compare(
        self,
        methods: Iterable[str],
        month: str = VINTAGE,
        series: str = TARGET,
        settings: Settings | None = None,
    ) -> Comparison:
        methods = list(methods)
        if set(methods) & set(ML_METHODS) and not settings:
            tell(f"  machine learning for {series}, vintage {month} (slow once, then cached)")
        return compare_history(
            self.history(month, series),
            month,
            methods=methods,
            settings=settings,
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


def in_year(monthly: pd.Series, year: int = YEAR) -> pd.Series:
    """The year's twelve months, with NaN for those that `monthly` lacks."""
    return monthly.reindex(pd.period_range(f"{year}-01", periods=12, freq="M"))


def year_mean(monthly: pd.Series, year: int = YEAR) -> float:
    return float(in_year(monthly, year).mean(skipna=False))


def labelled(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """With its dates as text, in a first column called `name`."""
    return table.set_axis(table.index.astype(str)).rename_axis(name).reset_index()


def mean_of(result: Comparison, method: str) -> Score:
    """The method's headline, with whatever must be said about it."""
    if method in result.not_run:
        return Score(note=result.not_run[method])
    return Score(float(result.means[method]), " ".join(result.flags.get(method, ())))


def starred(score: Score) -> str:
    return number(score.value) + "*" * bool(score.note)
