"""The state of the economy by which `analogue` compares months."""

import numpy as np
import pandas as pd

from analysis.inflation import annualized_growth
from analysis.methods.base import Array, History

GROUPS = {
    "supply prices": ("OILPRICEx", "WPSID62", "PPICMM"),
    "money": ("M2SL",),
    "real rates": ("FEDFUNDS",),
    "slack": ("UNRATE", "CUMFNS"),
    "inflation": ("last year", "last three years"),
}
SERIES = tuple(name for group, names in GROUPS.items() if group != "inflation" for name in names)
"""The FRED-MD series that the states are made from."""

_MONTHS_CARRIED = 3


def states(history: History) -> pd.DataFrame:
    """A column for each member of `GROUPS`, empty where the history lacks its series.

    Prices and money enter by their growth over 12 months, the federal funds rate less the last
    12 months' inflation, unemployment less its five-year mean, and capacity use as it stands.
    """
    panel = pd.DataFrame(index=history.inflation.index) if history.panel is None else history.panel
    months = pd.period_range(min(panel.index[0], history.inflation.index[0]), history.origin)
    # Some series are published a month or two after prices.
    levels = panel.reindex(index=months, columns=SERIES).astype(float).ffill(limit=_MONTHS_CARRIED)
    last_year = history.inflation.rolling(12).mean()
    columns = {
        name: annualized_growth(levels[name]).rolling(12).mean()
        for name in (*GROUPS["supply prices"], *GROUPS["money"])
    }
    columns["FEDFUNDS"] = levels["FEDFUNDS"] - last_year
    columns["UNRATE"] = levels["UNRATE"] - levels["UNRATE"].rolling(60, min_periods=12).mean()
    columns["CUMFNS"] = levels["CUMFNS"]
    columns["last year"] = last_year
    columns["last three years"] = history.inflation.rolling(36, min_periods=12).mean()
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
