"""The main result: forecasts of 2021 from its January vintage."""

import pandas as pd

from analysis.methods import ML_METHODS, PAPER_METHODS
from harness.compare import Comparison
from harness.replicate import kernel
from harness.replicate.findings import Findings, Score, mean_of, means_table
from harness.replicate.inputs import FIXED, PAPER_BANDWIDTH, VINTAGE, Inputs
from harness.replicate.plots import REALIZED, chart, method_lines, over_time
from harness.replicate.years import YEAR, between, in_year, year_mean
from harness.report.cells import number
from harness.report.document import Block, Table

# Where another grid could lead each model: a setting that shrinks more, and one that shrinks less.
OTHER_SETTINGS: list[dict[str, dict[str, object]]] = [
    {
        "ridge": {"penalties": ridge},
        "lasso": {"penalties": lasso},
        "elastic-net": {"penalties": lasso, "l1_ratios": 0.5},
        "random-forest": {"depths": depth, "split_sizes": 10, "tuning_trees": 1},
        "neural-net": {"penalties": network},
    }
    for ridge, lasso, depth, network in ((10, 0.2, 4, 1), (1, 0.05, 12, 0.25))
]
_GROUPS = {
    "Historically informed": ("similarity", "kernel", "ic", "robust-ic"),
    "Benchmark and competitors": ("arma", "ms-ar", "tvp-ar", "ml"),
}
_PARAMETERS = ("alpha", "rho", "theta", "sigma", "bandwidth", "effective_sample")
_SERIES_LEFT = 127  # In the vintage's file as it is published today.


def forecasts(inputs: Inputs) -> Findings:
    """Every method's forecast of the CPI, beside the outcome."""
    ml = ML_METHODS if inputs.ml != "none" else ()
    result, realized = inputs.compare([*PAPER_METHODS, "mn", *ml, FIXED]), inputs.realized()
    scores = {name: mean_of(result, name) for name in (*PAPER_METHODS, FIXED)}
    scores["realized"] = Score(year_mean(realized), f"Vintage {inputs.outcomes}.")
    series = len(inputs.vintage().levels.columns)
    note = "The publisher has since withdrawn one." if series == _SERIES_LEFT else ""
    scores["ml-series"] = Score(series, note)
    not_run = [(name, why, "") for name, why in result.not_run.items()]
    if ml:
        scores["ml"] = _ml_score(inputs, result)
    else:
        not_run.append(("Machine learning", "Not asked for.", "harness replicate --ml main"))
        scores["ml"] = Score(note="Not run. `harness replicate --ml main`")

    fitted = [name for name in ("arma", "similarity", "kernel", FIXED) if name in result.forecasts]
    details = [{"method": name, **result.forecasts[name].details} for name in fitted]
    parameters = pd.DataFrame(details, columns=["method", *_PARAMETERS])
    for row in parameters.to_dict("records"):
        scores |= {f"{row['method']}-{name}": Score(row[name]) for name in ("alpha", "rho")}

    outcome = {REALIZED: in_year(realized)}
    groups = [over_time(outcome | method_lines(result, _GROUPS[name]), name) for name in _GROUPS]
    blocks: list[Block] = [
        chart(
            "overview",
            "The surge, and the same model estimated on the whole sample and on the 1970s.",
            over_time({REALIZED: between(realized, 1960, 2024)}, "CPI inflation since 1960"),
            over_time(outcome | method_lines(result, ["arma", "similarity"]), str(YEAR)),
        ),
        _table(result, in_year(realized)),
        chart("paths", f"Monthly forecasts from vintage {VINTAGE}.", *groups),
        Table("parameters", "ARMA(1,1) estimates.", parameters, digits=3),
    ]
    if {"arma", "kernel", FIXED} <= set(fitted):
        scores |= kernel.scores(result)
        blocks += kernel.weights(result)
    return Findings(blocks, scores, not_run)


def starred(mean: float, flag: str) -> str:
    """A forecast for a table or a note, with a star if something must be said about it."""
    return f"{number(mean)}*" if flag else number(mean)


def _ml_score(inputs: Inputs, result: Comparison) -> Score:
    """The five models' mean, and its range when each takes its lowest or highest forecast."""
    means = [result.means]
    for settings in OTHER_SETTINGS:
        untuned = {name: {**each, "folds": 1} for name, each in settings.items()}
        means.append(inputs.with_settings(result.history, untuned).means)
    tried = pd.DataFrame(means).reindex(columns=ML_METHODS)
    rows = means_table(result, ML_METHODS).itertuples(index=False)
    listed = ", ".join(f"{name} {starred(mean, flag)}" for name, mean, flag in rows)
    ends = [tried.min().mean(skipna=False), tried.max().mean(skipna=False)]
    return Score(tried.iloc[0].mean(skipna=False), f"On our own grids: {listed}.", ends)


def _table(result: Comparison, realized: pd.Series) -> Table:
    table = result.table
    table.loc[len(table)] = pd.Series(["realized", year_mean(realized), *realized], table.columns)
    table.insert(2, "error", table["mean"] - year_mean(realized))
    table["flag"] = [" ".join(result.flags.get(name, ())) for name in table["method"]]
    months = {str(month): month.strftime("%b") for month in realized.index}
    shown = {"method": "Method", "mean": "Mean", "error": "Error", **months}
    if result.flags:
        shown["flag"] = "Flag"
    return Table(
        "forecasts",
        f"Forecasts of CPI inflation in {YEAR}, in percent, from vintage {VINTAGE}.",
        table,
        shown,
        digits=dict.fromkeys(months, 1),
        note=f"{FIXED} has the paper's bandwidth, {PAPER_BANDWIDTH}. mn is a learner born in 1948.",
    )
