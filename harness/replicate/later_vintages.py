"""Whether the methods catch up once the surge is in the data."""

import pandas as pd

from analysis.methods import ML_METHODS, PAPER_METHODS
from analysis.methods.tvp_ar import one_step_forecasts
from harness.compare import Comparison
from harness.data.surveys import MissingDataError
from harness.replicate.findings import Findings, Score, means_table
from harness.replicate.inputs import Inputs
from harness.replicate.plots import METHOD_KEYS, REALIZED, chart, method_lines, over_time
from harness.replicate.years import YEAR, in_year, year_mean
from harness.report.document import Figure, Table
from harness.report.style import Key

VINTAGES = [f"{YEAR}-{month:02d}" for month in range(1, 10)]
_WHOLE_YEAR = f"{YEAR + 1}-01"
# Early vintages are light and late ones dark.
_BLUES = ["#9ecae1", "#85bcdb", "#6baed6", "#529dcc", "#3a8ac2", "#2575b7", "#1361a9", "#084d96"]
_SHADES = dict(zip(VINTAGES, [*_BLUES, "#08306b"], strict=True))
_SLOW = (
    "Machine learning on later vintages and other indexes",
    "Slow: 15 more sets of fits.",
    "harness replicate --ml all",
)


def later_vintages(inputs: Inputs) -> Findings:
    """Each method estimated again on every vintage from January to September."""
    methods = [*PAPER_METHODS, *(ML_METHODS if inputs.ml == "all" else ())]
    try:
        for vintage in VINTAGES:
            inputs.history(vintage)
    except MissingDataError as error:
        command = f"harness data fetch {VINTAGES[0]}..{VINTAGES[-1]}"
        raise MissingDataError(error.what, command) from None
    results = [inputs.compare(methods, vintage) for vintage in VINTAGES]
    table = pd.concat(_means(result, methods) for result in results)
    ahead = table.pivot(index="vintage", columns="method", values="ahead")
    scores = {
        f"later-{name}": Score(
            ahead[name].max(),
            f"The mean of the months left, from vintages {VINTAGES[0]} to {VINTAGES[-1]}. "
            "Our fit follows the latest months of high inflation up, and peaks in vintage "
            f"{ahead[name].idxmax()}. By {VINTAGES[-1]} it gives {ahead[name].iloc[-1]:.2f}.",
            cause="Ours follows the latest high months.",
        )
        for name in ("arma", "ms-ar")
    }
    caption = "The year's mean, and the mean of the months ahead, from each vintage, in percent."
    listing = Table("later-vintages", caption, table, max_rows=len(table), folded=True)
    figure = _figure(results, in_year(inputs.realized()))
    return Findings([figure, listing], scores, [] if inputs.ml == "all" else [_SLOW])


def updating(inputs: Inputs) -> Findings:
    """`tvp-ar` one month ahead, through the year."""
    history = inputs.history(_WHOLE_YEAR)
    predictions = in_year(one_step_forecasts(history))
    figure = chart(
        "tvp-one-step",
        f"tvp-ar one month ahead, on vintage {_WHOLE_YEAR}. It sees each outcome before its next "
        "forecast, so this is an evaluation and not a forecast of the year.",
        over_time({REALIZED: in_year(history.inflation), METHOD_KEYS["tvp-ar"]: predictions}),
    )
    score = Score(year_mean(predictions), f"On vintage {_WHOLE_YEAR}.")
    return Findings([figure], {"tvp-one-step": score})


def _means(result: Comparison, methods: list[str]) -> pd.DataFrame:
    table = means_table(result, methods).assign(vintage=result.vintage)
    table["ahead"] = table["method"].map({k: f.path.mean() for k, f in result.forecasts.items()})
    return table[["vintage", "method", "mean", "ahead", "flag"]]


def _figure(results: list[Comparison], realized: pd.Series) -> Figure:
    panels = []
    for name in ("arma", "kernel", "ms-ar", "tvp-ar", "ml"):
        if lines := {
            Key(each.vintage, _SHADES[each.vintage], line="--" if name in each.flags else "-"): path
            for each in results
            for path in method_lines(each, [name]).values()
        }:
            panels.append(over_time({REALIZED: realized, **lines}, name))
    return Figure(
        "later-vintages",
        "Each model estimated again on every vintage from January (light) to September (dark). "
        "Dashed paths are flagged fits.",
        panels,
        [REALIZED, *(Key(month, _SHADES[month]) for month in VINTAGES[::4])],
    )
