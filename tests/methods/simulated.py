"""Simulated inflation, and files in FRED-MD's layout made from it."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from analysis.methods.base import History


def arma_series(n, alpha=0.5, ar=(0.85,), ma=-0.4, sigma=2.0, seed=0):
    shocks = np.random.default_rng(seed).normal(0, sigma, n + 200)
    return alpha / (1 - sum(ar)) + lfilter([1, ma], [1, *np.negative(ar)], shocks)[200:]


def monthly(values, start="1959-02"):
    return pd.Series(values, pd.period_range(start, periods=len(values), freq="M"), dtype=float)


def history(start="1959-02", end="2020-12", seed=0):
    n = (pd.Period(end) - pd.Period(start)).n + 1
    state = np.random.default_rng(seed + 1000).normal(0, 80, n)
    return History(monthly(arma_series(n, seed=seed), start), monthly(state, start))


def levels(names=("CPIAUCSL", "OILPRICEx"), end="2022-12", start="1959-01"):
    """Price levels whose inflation is the simulated ARMA, a different draw for each name."""
    n = (pd.Period(end) - pd.Period(start)).n + 1
    return pd.DataFrame(
        {
            name: monthly(100 * np.exp(arma_series(n, seed=seed).cumsum() / 1200), start)
            for seed, name in enumerate(names)
        }
    )


def write_vintage(folder, vintage, table):
    """Save the months of `table` before `vintage` as that FRED-MD file."""
    shown = table[table.index < pd.Period(vintage)]
    lines = [",".join(["sasdate", *shown]), ",".join(["Transform:", *["6"] * shown.shape[1]])]
    for month, row in zip(shown.index, shown.to_numpy().tolist(), strict=True):
        lines.append(",".join([f"{month.month}/1/{month.year}", *map(repr, row)]))
    (folder / "fred-md").mkdir(parents=True, exist_ok=True)
    (folder / "fred-md" / f"{vintage}.csv").write_text("\n".join(lines), encoding="utf-8")
