"""What a question is about. Reading a study loads this module, so it does without pandas."""

from typing import TYPE_CHECKING

from harness._util.settings import Settings
from harness.data.names import DEFAULT_STATE, Frequency, Transform

if TYPE_CHECKING:
    import pandas as pd

    from analysis.methods.base import History
    from harness.data.series import Adjustment
    from harness.data.vintage import Vintage


class Target(Settings):
    """A series, averaged to a frequency and then transformed.

    `Target(series="CPIAUCSL")` is the paper's monthly inflation, and
    `Target(series="UNRATE", transform="level", frequency="quarter")` a quarter's mean unemployment
    rate. `analysis.transforms.transformed` has the formulas.
    """

    series: str
    transform: Transform = "log-growth"
    frequency: Frequency = "month"

    @property
    def has_seasons(self) -> bool:
        """Whether a seasonal pattern would show in it. In a whole year the seasons cancel out."""
        return self.transform != "yearly" and self.frequency != "year"

    def values(self, vintage: "Vintage") -> "pd.Series":
        """Its value in each period that the vintage shows in full, oldest first, without gaps."""
        series = vintage.checked(self.series)
        return series.values(self.transform, self.frequency, adjust=self.has_seasons)

    def history(self, vintage: "Vintage", state: str | None = DEFAULT_STATE) -> "History":
        """What a forecasting method may use, with the state and the panel at the same frequency."""
        vintage.checked(self.series).require_recent()
        return vintage.history_with(self.values(vintage), self.transform, state)

    def shown_history(self, vintage: "Vintage", state: str | None = DEFAULT_STATE) -> "History":
        """`history`, with the underlying series that a study's prompt shows beside the target."""
        return vintage.with_underlying(self.history(vintage, state), self.has_seasons, state)

    def adjustment(self, vintage: "Vintage") -> "Adjustment":
        """Who has adjusted these values for the seasons: the publisher, we by STL, or nobody."""
        found = vintage.adjustment(self.series)
        return "none" if found == "stl" and not self.has_seasons else found
