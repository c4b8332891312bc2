"""The mean distribution of each persona, for a question answered by quantiles or bins."""

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL, cell_means
from harness.results.results import Results


def mean_distributions(run: Results) -> pd.DataFrame:
    """`model, persona, vintage, variant, period, part, value, n`, then `level` or `low, high`.

    `value` is the mean over repetitions of each quantile, or of each bin's probability. `part`
    numbers those from the lowest. Models are pooled as in the table of means.
    """
    gathered = run._forecasts  # `run.densities` leaves out a question that has no series.
    layout = pd.DataFrame(gathered.answer_type.layout()).rename_axis("part").reset_index()
    rows = gathered.labelled(gathered.long(), CELL).merge(layout[["part"]], how="cross")
    rows["value"] = np.array([value for own in gathered.values for value in own]).ravel()
    means = cell_means(rows, ["period", "part"], "value")
    return means[[*CELL, "period", "part", "value", "n"]].merge(layout, on="part", how="left")
