"""The same methods and settings on other price indexes."""

import pandas as pd

from analysis.methods import ML_METHODS
from harness.replicate.forecasts import with_fixed_kernel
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
from harness.replicate.kernel import FIXED, PAPER_BANDWIDTH
from harness.report.document import Table

# The paper has six producer price indexes and does not name them. These are FRED-MD's five.
INDEXES = ("PCEPI", "CPILFESL", "WPSFD49207", "WPSFD49502", "WPSID61", "WPSID62", "PPICMM")
_MOST_VOLATILE = "WPSID62"
# The paper does not enter them in this comparison.
_NOT_RIVALS = ("ic", "robust-ic")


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

    closest = _closest(means[~means["method"].isin([FIXED, *_NOT_RIVALS])])
    wins = closest.isin(["similarity", "kernel"])
    with_ic = _closest(means[means["method"] != FIXED]).isin(["similarity", "kernel"])
    doubtful = means[(means["method"] == means["series"].map(closest)) & (means["flag"] != "")]
    notes = [
        f"{wins.sum()} of {len(wins)}, among the methods that the paper compares there.",
        f"With the intercept corrections as rivals too, it is {with_ic.sum()}.",
        *(f"On {series} it is {method}." for series, method in closest[~wins].items()),
        *(f"The closest fit on {series} is flagged." for series in doubtful["series"]),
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
        _summary(means, closest),
        Table("index-means", "Each forecast, with its flag.", means, max_rows=200, folded=True),
        Table("index-paths", "Monthly forecasts.", pd.concat(paths), digits=1, folded=True),
    ]
    skipped = []
    if not inputs.more_series:
        reason = "The paper does not name its six, and FRED-MD has five."
        command = "harness replicate --series FILE"
        skipped.append(Skipped("A sixth producer price index", reason, command))
    return Findings(blocks, scores, skipped)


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
        f"Mean forecasts for 2021 of other price indexes, in percent, from vintage {VINTAGE}.",
        pd.DataFrame(rows),
        note=f"* Flagged or not run: the next table says why. {FIXED} has bandwidth "
        f"{PAPER_BANDWIDTH}. It and the intercept corrections do not compete for closest. "
        f"Revised, not real-time: {revised}.",
    )
