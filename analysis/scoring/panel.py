"""A panel of forecasters as one: its median and its dispersion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def quartiles(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The median `value` of each group `by`, and its interquartile range `iqr`.

    Rows count by their `weight`, if the table has one. Where a quartile falls between two values
    it is their mean (Hyndman and Fan's second definition, the default of Stata and SAS). One
    forecaster alone has no range.
    """
    table = table.assign(weight=table.get("weight", 1.0)).dropna(subset="value")
    table = table[table["weight"] > 0].sort_values("value", kind="stable")
    groups = table.groupby(list(by), observed=True)
    share = (groups["weight"].cumsum() / groups["weight"].transform("sum")).to_numpy()
    number, values = groups.ngroup().to_numpy(), table["value"].to_numpy()

    def first_past(level: float) -> np.ndarray:
        past = share > level
        found: np.ndarray = values[past][np.unique(number[past], return_index=True)[1]]
        return found

    low, middle, high = (
        (first_past(q - 1e-9) + first_past(q + 1e-9)) / 2 for q in (0.25, 0.5, 0.75)
    )
    sizes = groups.size()
    found = {"value": middle, "iqr": np.where(sizes > 1, high - low, np.nan)}
    return pd.DataFrame(found, sizes.index).reset_index()
