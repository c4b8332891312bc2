"""The same methods and settings on other price indexes."""

import pandas as pd

from analysis.methods import ML_METHODS, PAPER_METHODS
from harness.replicate.findings import Findings, Score, means_table
from harness.replicate.forecasts import starred
from harness.replicate.inputs import FIXED, PAPER_BANDWIDTH, VINTAGE, Inputs
from harness.replicate.years import year_mean
from harness.report.document import Table

# The paper has six producer price indexes and does not name them. These are FRED-MD's five.
INDEXES = ("PCEPI", "CPILFESL", "WPSFD49207", "WPSFD49502", "WPSID61", "WPSID62", "PPICMM")
_MOST_VOLATILE = "WPSID62"
_SIXTH = (
    "A sixth producer price index",
    "The paper does not name its six, and FRED-MD has five.",
    "harness replicate --series FILE",
)


def other_indexes(inputs: Inputs) -> Findings:
    """Which method comes closest on each index. As in the paper, no intercept correction counts."""
    methods = [*PAPER_METHODS, *(ML_METHODS if inputs.ml == "all" else ()), FIXED]
    tables, paths = [], []
    for series in dict.fromkeys([*INDEXES, *inputs.more_series]):
        result = inputs.compare(methods, VINTAGE, series)
        table = means_table(result, methods).assign(realized=year_mean(inputs.realized(series)))
        real_time = inputs.vintage(VINTAGE, series).real_time
        tables.append(table.assign(series=series, real_time=real_time))
        paths.append(result.table.assign(series=series).set_index("series").reset_index())
    columns = ["series", "real_time", "method", "mean", "realized", "flag"]
    means = pd.concat(tables, ignore_index=True)[columns]

    closest = _closest(means, FIXED, "ic", "robust-ic")
    wins = closest["method"].isin(["similarity", "kernel"])
    with_ic = _closest(means, FIXED)["method"].isin(["similarity", "kernel"])
    notes = [
        f"{wins.sum()} of {len(wins)}, among the methods that the paper compares there.",
        f"With the intercept corrections as rivals too, it is {with_ic.sum()}.",
        *(f"On {series} it is {method}." for series, method in closest["method"][~wins].items()),
        *(f"The closest fit on {name} is flagged." for name in closest.query("flag != ''").index),
    ]
    arma = means[(means["method"] == "arma") & (means["series"] == _MOST_VOLATILE)].iloc[0]
    scores = {
        "indexes": Score(100 * float(wins.mean()), " ".join(notes)),
        "indexes-arma": Score(
            float(arma["realized"] > 10**0.5 * arma["mean"]),  # Nearer ten times than once.
            f"On {_MOST_VOLATILE} it gives {arma['mean']:.1f}, against {arma['realized']:.1f}.",
        ),
    }
    blocks = [
        _summary(means, closest["method"]),
        Table("index-means", "Each forecast, with its flag.", means, max_rows=200, folded=True),
        Table("index-paths", "Monthly forecasts.", pd.concat(paths), digits=1, folded=True),
    ]
    return Findings(blocks, scores, [] if inputs.more_series else [_SIXTH])


def _closest(means: pd.DataFrame, *left_out: str) -> pd.DataFrame:
    """The row with the smallest error, for each series that has an outcome."""
    errors = (means["mean"] - means["realized"]).abs()[~means["method"].isin(left_out)].dropna()
    return means.loc[errors.groupby(means["series"], sort=False).idxmin()].set_index("series")


def _summary(means: pd.DataFrame, closest: pd.Series) -> Table:
    rows = [
        {"series": series, "realized": group["realized"].iloc[0], "closest": closest.get(series)}
        | dict(zip(group["method"], map(starred, group["mean"], group["flag"]), strict=True))
        for series, group in means.groupby("series", sort=False)
    ]
    revised = ", ".join(means.loc[~means["real_time"], "series"].unique())
    return Table(
        "indexes",
        f"Mean forecasts for 2021 of other price indexes, in percent, from vintage {VINTAGE}.",
        pd.DataFrame(rows),
        note=f"* Flagged or not run: the next table says why. {FIXED} has bandwidth "
        f"{PAPER_BANDWIDTH}. It and the intercept corrections do not compete for closest. "
        f"Revised, not real-time: {revised}.",
    )
