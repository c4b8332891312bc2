"""The same methods and settings on other price indexes."""

import pandas as pd

from analysis.methods import ML_METHODS
from harness.replicate.forecasts import FIXED, PAPER_BANDWIDTH, with_fixed_kernel
from harness.replicate.inputs import (
    PAPER_METHODS,
    VINTAGE,
    Findings,
    Inputs,
    Score,
    Skipped,
    mean_of,
    starred,
    year_mean,
)
from harness.report.document import Table

# The paper has six producer price indexes and does not name them. These are FRED-MD's five.
INDEXES = ("PCEPI", "CPILFESL", "WPSFD49207", "WPSFD49502", "WPSID61", "WPSID62", "PPICMM")


def other_indexes(inputs: Inputs) -> Findings:
    methods = [*PAPER_METHODS, *(ML_METHODS if inputs.ml == "all" else ())]
    rows, paths = [], []
    for series in dict.fromkeys([*INDEXES, *inputs.more_series]):
        result = with_fixed_kernel(inputs, inputs.compare(methods, VINTAGE, series), series)
        about = {"series": series, "real_time": inputs.vintage(VINTAGE, series).real_time}
        realized = year_mean(inputs.realized(series))
        for method in (*methods, FIXED):
            score = mean_of(result, method)
            found = {"mean": score.value, "realized": realized, "flag": score.note}
            rows.append({**about, "method": method, **found})
        paths.append(result.table.assign(series=series).set_index("series").reset_index())
    means = pd.DataFrame(rows)

    closest = _closest(means[means["method"] != FIXED])
    at_fixed = _closest(means[means["method"] != "kernel"]).isin(["similarity", FIXED])
    wins = closest.isin(["similarity", "kernel"])
    doubtful = means[(means["method"] == means["series"].map(closest)) & (means["flag"] != "")]
    notes = [
        f"{wins.sum()} of {len(wins)}, or {at_fixed.sum()} at the paper's bandwidth.",
        *(f"On {series} it is {method}." for series, method in closest[~wins].items()),
        *(f"The closest fit on {series} is flagged." for series in doubtful["series"]),
    ]
    score = Score(100 * float(wins.mean()), " ".join(notes))

    blocks = [
        _summary(means, closest),
        Table("index-means", "Each forecast, with its flag.", means, max_rows=200, folded=True),
        Table("index-paths", "Monthly forecasts.", pd.concat(paths), digits=1, folded=True),
    ]
    skipped = []
    if not inputs.more_series:
        reason = "The paper does not name its six, and FRED-MD has five."
        command = "harness replicate --series FILE"
        skipped.append(Skipped("A sixth producer price index", reason, command))
    return Findings(blocks, {"indexes": score}, skipped)


def _closest(means: pd.DataFrame) -> pd.Series:
    """The method with the smallest error, for each series that has an outcome."""
    errors = means.assign(error=(means["mean"] - means["realized"]).abs()).dropna(subset="error")
    best = errors.groupby("series", sort=False)["error"].idxmin()
    return errors.loc[best].set_index("series")["method"]


def _summary(means: pd.DataFrame, closest: pd.Series) -> Table:
    rows = []
    for series, group in means.groupby("series", sort=False):
        cells = zip(group["method"], group["mean"], group["flag"], strict=True)
        rows.append(
            {
                "series": series,
                "realized": group["realized"].iloc[0],
                "closest": closest.get(series),
                **{method: starred(Score(mean, flag)) for method, mean, flag in cells},
            }
        )
    revised = ", ".join(means.loc[~means["real_time"], "series"].unique())
    return Table(
        "indexes",
        f"Mean forecasts for 2021 of other price indexes, from vintage {VINTAGE}.",
        pd.DataFrame(rows),
        note=f"* Flagged or not run: the next table says why. {FIXED} has bandwidth "
        f"{PAPER_BANDWIDTH} and does not compete for closest. Revised, not real-time: {revised}.",
    )
