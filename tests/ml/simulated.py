"""Small simulated panels with a known signal."""

import numpy as np
import pandas as pd

from analysis.methods.base import History

QUICK = {"random-forest": {"trees": 8, "tuning_trees": 4}, "neural-net": {"starts": 2}}


def simulated_history(months=200, series=6, seed=0, last_signals=(1.0, -1.0)):
    """Inflation is 3 + 2 × the growth of `s0` two months before, plus a little noise."""
    random = np.random.default_rng(seed)
    index = pd.period_range("1990-01", periods=months, freq="M")
    growth = random.normal(size=(months, series))
    growth[-2:, 0] = last_signals
    inflation = 3 + 2 * np.roll(growth[:, 0], 2) + 0.2 * random.normal(size=months)
    names = [f"s{number}" for number in range(series)]
    panel = pd.DataFrame(100 * np.exp(growth.cumsum(axis=0) / 100), index, names)
    return History(pd.Series(inflation, index)[2:], None, panel, dict.fromkeys(names, 5))
