"""What every forecasting method takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Concatenate

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[np.float64]


class CannotForecastError(Exception):
    """The method cannot run on this history, or its fit failed. The message says why."""


class SettingError(ValueError):
    """A method's name or one of its settings is wrong, whatever the data."""


@dataclass(frozen=True)
class History:
    """What one vintage shows. Every index is a monthly `PeriodIndex`."""

    inflation: pd.Series
    """Annualized monthly inflation in percent, without gaps, up to the forecast origin."""
    state: pd.Series | None = None
    """The kernel's state variable. It may have gaps."""
    panel: pd.DataFrame | None = None
    """Levels of the other series, under their current FRED-MD names."""
    transform_codes: Mapping[str, int] = field(default_factory=dict)
    """FRED-MD's code, 1 to 7, for each column of the panel."""

    @property
    def origin(self) -> pd.Period:
        last: pd.Period = self.inflation.index[-1]
        return last

    def months_ahead(self, horizon: int) -> pd.PeriodIndex:
        return pd.period_range(self.origin + 1, periods=horizon, freq="M")


@dataclass(frozen=True)
class Forecast:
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


Method = Callable[Concatenate[History, int, ...], Forecast]
"""`method(history, horizon, **settings)`, with a default for every setting."""
