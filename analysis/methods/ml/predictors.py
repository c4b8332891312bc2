"""From a panel of levels to the predictors that the machine-learning models share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.base import Array, CannotForecastError, History
from analysis.methods.sample import Sample, month
from analysis.transforms import frequency_of, periods_per_year

FEWEST_OBSERVATIONS = 12
OUTLIER_RANGES = 10
EM_STEPS = 10


def stationary(levels: pd.DataFrame, codes: Mapping[str, int]) -> pd.DataFrame:
    """Each column under its code from McCracken and Ng (2016). Undefined values are missing.

    1: x.  2: Δx.  3: Δ²x.  4: log x.  5: Δ log x.  6: Δ² log x.  7: Δ(x(t)/x(t−1) − 1).
    """
    if uncoded := [name for name in levels if codes.get(str(name)) not in range(1, 8)]:
        raise CannotForecastError(f"{uncoded[0]} has no transformation code from 1 to 7.")
    code = np.array([codes[name] for name in levels.columns])
    values = levels.to_numpy(dtype=float)
    with np.errstate(all="ignore"):
        values = np.select(
            [code == 7, code >= 4], [values / _previous(values) - 1, np.log(values)], values
        )
        for differenced in ((2, 3, 5, 6, 7), (3, 6)):
            values = np.where(np.isin(code, differenced), values - _previous(values), values)
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), levels.index, levels.columns)


def realigned(panel: pd.DataFrame, recent: int) -> pd.DataFrame:
    """The panel with each series moved down until its last value is in the last row.

    A series that comes out late is then just as late in training as it is at the origin. One
    with no value in the last `recent` rows is dropped.
    """
    delays = dict(zip(panel.columns, panel.notna().to_numpy()[::-1].argmax(axis=0), strict=True))
    current = panel.columns[panel.tail(recent).notna().any()]
    return pd.DataFrame({name: panel[name].shift(delays[name]) for name in current}, panel.index)


@dataclass(frozen=True)
class Predictors:
    """The target and the stationary panel, period by period, before anything is estimated."""

    target: Array
    panel: Array
    lags: int
    components: int

    @classmethod
    def from_history(cls, history: History, start: str, lags: int, components: int) -> "Predictors":
        """Transform the history's panel, and keep the periods from `start`."""
        if (levels := history.panel) is None or levels.empty:
            raise CannotForecastError("It needs a panel of predictors, such as FRED-MD.")
        if frequency_of(levels) != (frequency := frequency_of(target := history.inflation)):
            raise CannotForecastError(f"It needs predictors for each {frequency}.")
        if (begins := month(start, "start").asfreq(history.origin.freqstr)) > history.origin:
            raise CannotForecastError(f"The history ends before the sample's start, {start}.")
        sample = Sample.of(target.loc[max(begins, levels.index[0]) :])
        sample.require()
        levels = levels.reindex(pd.period_range(levels.index[0], history.origin))
        panel = realigned(stationary(levels, history.transform_codes), periods_per_year(target))
        if panel.empty:
            raise CannotForecastError("No predictor has data in the last 12 months.")
        return cls(sample.values, panel.loc[sample.periods].to_numpy(dtype=float), lags, components)

    @property
    def rows(self) -> int:
        """The number of periods that have all their lags. The last is the forecast origin."""
        return len(self.target) - self.lags + 1

    def matrix(self, training_rows: int) -> Array:
        """Lags of the target, components and series, with all estimates from the first rows."""
        periods = training_rows + self.lags - 1
        series = _standardized(_without_outliers(self.panel, periods), periods)
        series, factors = _factor_model(series, periods, self.components)
        leading = _standardized(np.column_stack([self.target, factors]), periods)
        columns = np.hstack([leading, series])
        if not columns.size:
            raise CannotForecastError("No predictor varies over the training sample.")
        lagged = [columns[self.lags - 1 - lag :][: self.rows] for lag in range(self.lags)]
        return np.ascontiguousarray(np.hstack(lagged))

    def targets(self, horizon: int) -> Array:
        """The target `horizon` periods after each row, for the rows where it is known."""
        return self.target[self.lags - 1 + horizon :]


def _previous(values: Array) -> Array:
    return np.vstack([np.full_like(values[:1], np.nan), values[:-1]])


def _without_outliers(panel: Array, periods: int) -> Array:
    """McCracken and Ng's rule: over ten interquartile ranges from the median counts as missing."""
    panel = panel[:, np.isfinite(panel[:periods]).sum(axis=0) >= FEWEST_OBSERVATIONS]
    if not panel.size:
        return panel
    low, median, high = np.nanpercentile(panel[:periods], [25, 50, 75], axis=0)
    return np.where(np.abs(panel - median) > OUTLIER_RANGES * (high - low), np.nan, panel)


def _standardized(columns: Array, periods: int) -> Array:
    """Z-scores by the first periods. Columns that are constant there are dropped."""
    mean, spread = np.nanmean(columns[:periods], axis=0), np.nanstd(columns[:periods], axis=0)
    varies = spread > 1e-10 * np.maximum(np.abs(mean), 1e-2)
    scores: Array = (columns[:, varies] - mean[varies]) / spread[varies]
    return scores


def _factor_model(series: Array, periods: int, components: int) -> tuple[Array, Array]:
    """The series with their gaps filled by EM (Stock and Watson 2002), and their components."""
    missing = np.isnan(series)
    filled = np.where(missing, 0.0, series)
    for _ in range(EM_STEPS):
        _, directions = np.linalg.eigh(filled[:periods].T @ filled[:periods])
        loadings = directions[:, ::-1][:, :components]
        # An eigenvector's sign is arbitrary, and the seeded models would notice a flip.
        loadings = loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)
        factors = filled @ loadings
        filled = np.where(missing, factors @ loadings.T, series)
    return filled, factors
