"""The state of the economy by which `analogue` compares months."""

from math import ceil

import numpy as np
import pandas as pd

from analysis.methods.base import Array, History
from analysis.transforms import transformed

GROUPS = {
    "supply prices": ("OILPRICEx", "WPSID62", "PPICMM"),
    "money": ("M2SL",),
    "real rates": ("FEDFUNDS",),
    "slack": ("UNRATE", "CUMFNS"),
    "inflation": ("last year", "last three years"),
}
SERIES = tuple(name for group, names in GROUPS.items() if group != "inflation" for name in names)
"""The FRED-MD series that the states are made from."""


def states(history: History) -> pd.DataFrame:
    """A column for each member of `GROUPS`, empty where the history lacks its series.

    Prices and money enter by their growth over 12 months, the federal funds rate less the last
    12 months' inflation, unemployment less its five-year mean, and capacity use as it stands.
    """
    panel = pd.DataFrame(index=history.inflation.index) if history.panel is None else history.panel
    periods = pd.period_range(min(panel.index[0], history.inflation.index[0]), history.origin)
    year = history.per_year
    # Some series are published a month or two after prices, so values are carried for a quarter.
    levels = panel.reindex(index=periods, columns=SERIES).astype(float).ffill(limit=ceil(year / 4))
    last_year = history.inflation.rolling(year).mean()
    columns = {
        name: transformed(levels[name], "log-growth").rolling(year).mean()
        for name in (*GROUPS["supply prices"], *GROUPS["money"])
    }
    columns["FEDFUNDS"] = levels["FEDFUNDS"] - last_year
    columns["UNRATE"] = levels["UNRATE"] - levels["UNRATE"].rolling(5 * year, year).mean()
    columns["CUMFNS"] = levels["CUMFNS"]
    columns["last year"] = last_year
    columns["last three years"] = history.inflation.rolling(3 * year, year).mean()
    return pd.DataFrame(columns)


def squared_distances(known: pd.DataFrame) -> Array:
    """Each month's squared distance from the last, in standard deviations of `known`'s states.

    It is the mean over groups of the mean within each, so that three supply prices count as much
    as one measure of money. A month that lacks a state has no distance.
    """
    values = known.to_numpy()
    apart = ((values - values[-1]) / np.nanstd(values, axis=0)) ** 2
    members = [known.columns.isin(names) for names in GROUPS.values()]
    by_group = np.array([apart[:, member].mean(axis=1) for member in members if member.any()])
    distances: Array = by_group.mean(axis=0)
    return distances
