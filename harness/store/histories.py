"""A question's history at a vintage as a table, with a row for each of the question's periods.

Beside its `value` and `state`, a quarter has its months in `level_1` to `level_3` and `state_1` to
`state_3`. The last row may be an unfinished quarter, and its `latest` is the last month's figure.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.methods.base import History
from analysis.methods.chained import underlying_of
from analysis.transforms import PANDAS_FREQUENCY, PER_YEAR

_FREQUENCY_OF_COUNT = {count: PANDAS_FREQUENCY[name] for name, count in PER_YEAR.items()}


def history_table(history: History, heading: str) -> pd.DataFrame:
    """`heading` names the column of the target's values."""
    columns = {heading: history.inflation}
    if history.state is not None:
        columns["state"] = history.state
    if underlying := history.underlying:
        parts = underlying.history.per_year // history.per_year
        code = history.origin.freqstr
        columns |= _side_by_side("level", underlying.levels, parts, code)
        if underlying.history.state is not None:
            columns |= _side_by_side("state", underlying.history.state, parts, code)
        last = pd.PeriodIndex([underlying.history.origin.asfreq(code)])
        columns["latest"] = pd.Series(underlying.latest, last)
    return pd.DataFrame(columns)


def history_from(table: pd.DataFrame, transform: str, price_index: bool) -> History:
    """The inverse of `history_table`. Formats 1 and 2 have only the first two columns."""
    values = table.iloc[:, 0].dropna()
    state = table["state"].loc[: values.index[-1]] if "state" in table else None
    history = History(values, state, transform=transform, price_index=price_index)
    if (levels := _in_turn("level", table, history.per_year)) is None:
        return history
    levels = levels.dropna()
    if (states := _in_turn("state", table, history.per_year)) is not None:
        states = states.loc[: levels.index[-1]]
    latest = float(table["latest"].iloc[-1])
    return replace(history, underlying=underlying_of(history, levels, latest, states))


def _side_by_side(name: str, values: pd.Series, parts: int, code: str) -> dict[str, pd.Series]:
    periods = pd.PeriodIndex(values.index)
    whole, places = values.set_axis(periods.asfreq(code)), periods.asi8 % parts
    return {f"{name}_{place + 1}": whole[places == place] for place in range(parts)}


def _in_turn(name: str, table: pd.DataFrame, per_year: int) -> pd.Series | None:
    parts = table.loc[:, table.columns.str.startswith(f"{name}_")].to_numpy()
    if not (count := parts.shape[1]):
        return None
    ordinals = pd.PeriodIndex(table.index).asi8[:, None] * count + np.arange(count)
    code = _FREQUENCY_OF_COUNT[per_year * count]
    return pd.Series(parts.ravel(), pd.PeriodIndex.from_ordinals(ordinals.ravel(), freq=code))
