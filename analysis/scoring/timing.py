"""When the rows of a forecast table were made, and when their periods end."""

import numpy as np
import pandas as pd

from analysis.inference.periods import month_numbers


def overlaps(table: pd.DataFrame) -> np.ndarray:
    """How many successive vintages pass before a forecast's period is over."""
    made = month_numbers(table["vintage"], "start")
    steps = np.diff(np.unique(made))
    spacing = np.median(steps) if len(steps) else month_numbers(table["vintage"], "end") - made + 1
    wait = month_numbers(table["period"], "end") - made + 1
    return np.asarray(np.maximum(np.ceil(wait / spacing), 1))


def is_after(table: pd.DataFrame, cutoff: str) -> np.ndarray:
    """Which forecasts come after a month: their vintage does, and so does their period's end."""
    made, over = month_numbers(table["vintage"], "start"), month_numbers(table["period"], "end")
    return np.asarray(np.minimum(made, over) > pd.Period(cutoff, "M").ordinal)
