"""A panel of forecasters as one: its median and its dispersion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.quantiles import WeightedQuantiles


def quartiles(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The median `value` of each group `by`, and its interquartile range `iqr`.

    Rows count by their `weight`, if the table has one. One forecaster alone has no range.
    """
    table = table.assign(weight=table.get("weight", 1.0)).dropna(subset="value")
    table = table[table["weight"] > 0]
    groups = table.groupby(list(by), observed=True)
    values, weights = table["value"].to_numpy(float), table["weight"].to_numpy(float)
    quantiles = WeightedQuantiles(values, weights, np.asarray(groups.ngroup(), np.intp))
    low, middle, high = map(quantiles.at, (0.25, 0.5, 0.75))
    sizes = groups.size()
    found = {"value": middle, "iqr": np.where(sizes > 1, high - low, np.nan)}
    return pd.DataFrame(found, sizes.index).reset_index()
