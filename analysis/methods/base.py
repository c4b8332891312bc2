"""What every forecasting method takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Concatenate

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.transforms import GROWTH_RATES, frequency_of, periods_per_year

Array = NDArray[np.float64]


class CannotForecastError(Exception):
    """The method cannot run on this history, or its fit failed. The message says why."""


class SettingError(ValueError):
    """A method's name or one of its settings is wrong, whatever the data."""


@dataclass(frozen=True)
class History:
    """What one vintage shows. All indexes hold the same periods: months, quarters or years."""

    inflation: pd.Series
    """The target, which is inflation unless said below, without gaps and up to the origin."""
    state: pd.Series | None = None
    """The kernel's state variable. It may have gaps."""
    panel: pd.DataFrame | None = None
    """Levels of the other series, under their current FRED-MD names."""
    transform_codes: Mapping[str, int] = field(default_factory=dict)
    """FRED-MD's code, 1 to 7, for each column of the panel."""
    transform: str = "log-growth"
    """What was done to the target's series: level, change, log-growth, growth or yearly."""
    price_index: bool = True
    """Whether that series is a price index, so that its growth is inflation."""
    peers: pd.DataFrame | None = None
    """The same quantity in many countries, unadjusted and with gaps. One may be the target."""
    underlying: "Underlying | None" = None
    """For a study's question, what its prompt shows beyond these periods."""
    flags: tuple[str, ...] = ()
    """Reasons for doubt that hold for any forecast from these data."""

    @property
    def origin(self) -> pd.Period:
        """The last period that is known."""
        last: pd.Period = self.inflation.index[-1]
        return last

    @property
    def frequency(self) -> str:
        """The length of a period: "month", "quarter" or "year"."""
        return frequency_of(self.inflation)

    @property
    def per_year(self) -> int:
        """The number of periods in a year."""
        return periods_per_year(self.inflation)

    @property
    def is_inflation(self) -> bool:
        """Whether the target is the growth of a price index."""
        return self.price_index and self.transform in GROWTH_RATES

    def months_ahead(self, horizon: int) -> pd.PeriodIndex:
        """The index of a forecast's path: the `horizon` periods after the origin."""
        return pd.period_range(self.origin + 1, periods=horizon)


@dataclass(frozen=True)
class Underlying:
    """The series that a target is made from, at its own frequency and to its last published value.

    It says more than the target if that is an average, such as a quarter's, or a rate over a year.
    """

    history: History
    """What models are fitted on: the series' level, its change, or its log growth."""
    levels: pd.Series
    """Seasonally adjusted, and without gaps."""
    latest: float
    """The series' last value under the target's transform, as a prompt shows it."""


class Status(Enum):
    """How a fit ended. The number from one that did not converge is never shown or scored."""

    CONVERGED = auto()
    NOT_CONVERGED = auto()


@dataclass(frozen=True)
class Forecast:
    """What a method gives. Only the path is required."""

    path: pd.Series
    """Inflation in each month after the origin."""
    flags: tuple[str, ...] = ()
    """Reasons for doubt, such as a fit on its bound. They are shown wherever the number is."""
    details: Mapping[str, float | str] = field(default_factory=dict)
    """Estimated parameters and chosen settings."""
    weights: pd.Series | None = None
    """The weight given to each past month, summing to one."""
    error_covariance: pd.DataFrame | None = None
    """Covariance of the path's errors, month by month, from which intervals follow."""
    status: Status = Status.CONVERGED
    """If the fit did not converge, the first flag says where."""


Method = Callable[Concatenate[History, int, ...], Forecast]
"""`method(history, horizon, **settings)`, with a default for every setting."""
