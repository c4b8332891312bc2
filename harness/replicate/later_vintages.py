"""Whether the methods catch up once the surge is in the data."""

import pandas as pd

from analysis.methods import ML_METHODS
from analysis.methods.tvp_ar import one_step_forecasts
from harness.compare import Comparison
from harness.data.surveys import MissingDataError
from harness.replicate.forecasts import TVP_NOTE, ml_path
from harness.replicate.inputs import (
    PAPER_METHODS,
    YEAR,
    Findings,
    Inputs,
    Score,
    Skipped,
    in_year,
    mean_of,
    year_mean,
)
from harness.replicate.plots import METHOD_KEYS, REALIZED, over_time
from harness.report import style
from harness.report.document import Block, Figure, Table

VINTAGES = [f"{YEAR}-{month:02d}" for month in range(1, 10)]
_WHOLE_YEAR = f"{YEAR + 1}-01"
# Early vintages are light and late ones dark.
_SHADES = ["#9ecae1", "#85bcdb", "#6baed6", "#529dcc", "#3a8ac2", "#2575b7", "#1361a9", "#084d96"]
_VINTAGE_KEYS = dict(zip(VINTAGES, [*_SHADES, "#08306b"], strict=True))


def later_vintages(inputs: Inputs) -> Findings:
    methods = [*PAPER_METHODS, *(ML_METHODS if inputs.ml == "all" else ())]
    try:
        for vintage in VINTAGES:
            inputs.history(vintage)
    except MissingDataError as error:
        command = f"harness data fetch {VINTAGES[0]}..{VINTAGES[-1]}"
        raise MissingDataError(error.what, command) from None
    results = [inputs.compare(methods, vintage) for vintage in VINTAGES]
    table = pd.DataFrame([_row(result, method) for result in results for method in methods])
    ahead = table.pivot(index="vintage", columns="method", values="ahead")
    scores = {
        f"later-{name}": Score(
            ahead[name].max(),
            f"Our fit follows the latest months of high inflation up, and peaks in vintage "
            f"{ahead[name].idxmax()}. By {VINTAGES[-1]} it gives {ahead[name].iloc[-1]:.2f}.",
        )
        for name in ("arma", "ms-ar")
    }
    blocks: list[Block] = [
        _figure(results, in_year(inputs.realized())),
        Table(
            "later-vintages",
            "The year's mean, and the mean of the months ahead, from each vintage, in percent.",
            table,
            max_rows=len(table),
            folded=True,
        ),
    ]
    skipped = []
    if inputs.ml != "all":
        what = "Machine learning on later vintages and other indexes"
        skipped.append(Skipped(what, "Slow: 15 more sets of fits.", "harness replicate --ml all"))
    return Findings(blocks, scores, skipped)


def updating(inputs: Inputs) -> Findings:
    history = inputs.history(_WHOLE_YEAR)
    predictions = in_year(one_step_forecasts(history))
    lines = [(REALIZED, in_year(history.inflation)), (METHOD_KEYS["tvp-ar"], predictions)]
    figure = Figure(
        "tvp-one-step",
        f"tvp-ar one month ahead, on vintage {_WHOLE_YEAR}. It sees each outcome before its next "
        "forecast, so this is an evaluation and not a forecast of the year.",
        [over_time(lines)],
        [key for key, _ in lines],
    )
    score = Score(year_mean(predictions), f"On vintage {_WHOLE_YEAR}. {TVP_NOTE}")
    return Findings([figure], {"tvp-one-step": score})


def _row(result: Comparison, method: str) -> dict[str, object]:
    score = mean_of(result, method)
    ahead = result.forecasts[method].path.mean() if method in result.forecasts else score.value
    found = {"mean": score.value, "ahead": ahead, "flag": score.note}
    return {"vintage": result.vintage, "method": method, **found}


def _figure(results: list[Comparison], realized: pd.Series) -> Figure:
    lines: dict[str, list[tuple[style.Key, pd.Series]]] = {}
    for result in results:
        paths = {name: each.path for name, each in result.forecasts.items()} | ml_path(result)
        for name, path in paths.items():
            dashes = "--" if name in result.flags else "-"
            key = style.Key(result.vintage, _VINTAGE_KEYS[result.vintage], line=dashes)
            lines.setdefault(name, []).append((key, path))
    panels = [
        over_time([(REALIZED, realized), *lines[name]], name)
        for name in ("arma", "kernel", "ms-ar", "tvp-ar", "ml")
        if name in lines
    ]
    return Figure(
        "later-vintages",
        "Each model estimated again on every vintage from January (light) to September (dark). "
        "Dashed paths are flagged fits.",
        panels,
        [REALIZED, *(style.Key(month, _VINTAGE_KEYS[month]) for month in VINTAGES[::4])],
    )
