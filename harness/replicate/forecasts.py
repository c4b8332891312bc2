"""The main result: forecasts of 2021 from its January vintage, and the weights behind them."""

from dataclasses import replace

import pandas as pd

from analysis.methods import ML_METHODS
from harness.compare import Comparison
from harness.replicate.inputs import (
    PAPER_METHODS,
    TARGET,
    VINTAGE,
    YEAR,
    Findings,
    Inputs,
    Score,
    Skipped,
    in_year,
    mean_of,
    starred,
    year_mean,
)
from harness.replicate.kernel import FIXED, PAPER_BANDWIDTH, kernel_scores
from harness.replicate.plots import METHOD_KEYS, REALIZED, between, over_time
from harness.report import style
from harness.report.document import Block, Figure, Table
from harness.report.prose import sentences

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
TVP_NOTE = (
    "We have found no cause for a difference. Our filter starts from least squares on the years "
    "before 2020, and the paper's main text does not say how its own starts."
)


def forecasts(inputs: Inputs) -> Findings:
    methods = [*PAPER_METHODS, "mn", *(ML_METHODS if inputs.ml != "none" else ())]
    result = with_fixed_kernel(inputs, inputs.compare(methods))
    realized = inputs.realized()
    scores = {name: mean_of(result, name) for name in (*PAPER_METHODS, FIXED)}
    scores["realized"] = Score(year_mean(realized), f"Vintage {inputs.outcomes}.")
    skipped = [Skipped(name, why) for name, why in result.not_run.items()]
    if inputs.ml == "none":
        skipped.append(Skipped("Machine learning", "Not asked for.", "harness replicate --ml main"))
        scores["ml"] = Score(note="Not run. `harness replicate --ml main`")
    else:
        scores["ml"] = _ml_score(inputs, result)
    series = len(inputs.vintage(VINTAGE).levels.columns)
    scores["ml-series"] = Score(series, "The publisher has since withdrawn one." * (series == 127))
    scores["tvp-ar"] = replace(scores["tvp-ar"], note=sentences(scores["tvp-ar"].note, TVP_NOTE))

    parameters = _parameters(result)
    for name in parameters.index:
        scores |= {f"{name}-{p}": Score(float(parameters[p][name])) for p in ("alpha", "rho")}
    blocks: list[Block] = [
        _overview(result, realized),
        _table(result, realized),
        _paths(result, realized),
        Table("parameters", "ARMA(1,1) estimates.", parameters.reset_index(), digits=3),
    ]
    if {"arma", "kernel", FIXED} <= set(result.forecasts):
        scores |= kernel_scores(result)
        blocks += [_weights(result), _decades(result)]
    return Findings(blocks, scores, skipped)


def with_fixed_kernel(inputs: Inputs, result: Comparison, series: str = TARGET) -> Comparison:
    """`result` with one more row: the kernel at the paper's bandwidth."""
    settings = {"kernel": {"bandwidth": PAPER_BANDWIDTH}}
    fixed = inputs.compare(["kernel"], VINTAGE, series, settings)
    if "kernel" in fixed.not_run:
        return replace(result, not_run={**result.not_run, FIXED: fixed.not_run["kernel"]})
    return replace(result, forecasts={**result.forecasts, FIXED: fixed.forecasts["kernel"]})


def ml_path(result: Comparison) -> dict[str, pd.Series]:
    """The five models' mean path under "ml", if all five ran."""
    if not set(ML_METHODS) <= set(result.forecasts):
        return {}
    return {"ml": pd.concat([result.forecasts[m].path for m in ML_METHODS], axis=1).mean(axis=1)}


def _ml_score(inputs: Inputs, result: Comparison) -> Score:
    """The five models' mean, and its range when each takes its lowest or highest forecast."""
    means = [result.means]
    for settings in OTHER_SETTINGS:
        untuned = {name: {**each, "folds": 1} for name, each in settings.items()}
        means.append(inputs.compare(ML_METHODS, settings=untuned).means)
    tried = pd.DataFrame(means).reindex(columns=ML_METHODS)
    listed = ", ".join(f"{name} {starred(mean_of(result, name))}" for name in ML_METHODS)
    ends = [tried.min().mean(skipna=False), tried.max().mean(skipna=False)]
    return Score(tried.iloc[0].mean(skipna=False), f"On our own grids: {listed}.", ends)


def _table(result: Comparison, realized: pd.Series) -> Table:
    table = result.table
    outcome = pd.DataFrame([["realized", year_mean(realized), *in_year(realized)]])
    table = pd.concat([table, outcome.set_axis(table.columns, axis=1)], ignore_index=True)
    table.insert(2, "error", table["mean"] - year_mean(realized))
    table["flag"] = [" ".join(result.flags.get(name, ())) for name in table["method"]]
    months = {str(month): month.strftime("%b") for month in in_year(realized).index}
    shown = {"method": "Method", "mean": "Mean", "error": "Error", **months}
    return Table(
        "forecasts",
        f"Forecasts of CPI inflation in {YEAR}, in percent, from vintage {VINTAGE}.",
        table,
        shown | ({"flag": "Flag"} if result.flags else {}),
        digits=dict.fromkeys(months, 1),
        note=f"{FIXED} has the paper's bandwidth, {PAPER_BANDWIDTH}. mn is a learner born in 1948.",
    )


def _parameters(result: Comparison) -> pd.DataFrame:
    names = [name for name in ("arma", "similarity", "kernel", FIXED) if name in result.forecasts]
    table = pd.DataFrame(
        [dict(result.forecasts[name].details) for name in names], pd.Index(names, name="method")
    )
    return table.reindex(
        columns=["alpha", "rho", "theta", "sigma", "bandwidth", "effective_sample"]
    )


def _overview(result: Comparison, realized: pd.Series) -> Figure:
    shown = [name for name in ("arma", "similarity") if name in result.forecasts]
    lines = [(METHOD_KEYS[name], result.forecasts[name].path) for name in shown]
    return Figure(
        "overview",
        "The surge, and the same model estimated on the whole sample and on the 1970s.",
        [
            over_time([(REALIZED, between(realized, 1960, 2024))], "CPI inflation since 1960"),
            over_time([(REALIZED, in_year(realized)), *lines], str(YEAR)),
        ],
        [REALIZED, *(key for key, _ in lines)],
    )


def _paths(result: Comparison, realized: pd.Series) -> Figure:
    paths = {name: each.path for name, each in result.forecasts.items()} | ml_path(result)
    groups = {
        "Historically informed": ("ic", "robust-ic", "similarity", "kernel"),
        "Benchmark and competitors": ("arma", "ms-ar", "tvp-ar", "ml"),
    }
    panels = [
        over_time(
            [
                (REALIZED, in_year(realized)),
                *((METHOD_KEYS[name], paths[name]) for name in names if name in paths),
            ],
            title,
        )
        for title, names in groups.items()
    ]
    legend = [REALIZED, *(key for name, key in METHOD_KEYS.items() if name in paths)]
    return Figure("paths", f"Monthly forecasts from vintage {VINTAGE}.", panels, legend)


def _weights(result: Comparison) -> Figure:
    weights = 100 * result.weights
    keys = {
        "similarity": style.Key("similarity", style.VERMILION),
        "kernel": style.Key("kernel", style.GREEN),
        "mn": style.Key("learner born in 1948", style.PURPLE),
        "arma": style.Key("arma", style.BLUE),
    }
    lines = [(key, weights[name].cumsum()) for name, key in keys.items() if name in weights]
    return Figure(
        "weights",
        "The methods differ in the weight that they give each past month. "
        "A line is steep where its method looks.",
        [over_time(lines, unit="Cumulative weight, percent")],
        [key for key, _ in lines],
        wide=True,
    )


def _by_decade(result: Comparison) -> pd.DataFrame:
    decades = pd.PeriodIndex(result.weights.index).year // 10 * 10
    return 100 * result.weights.groupby([f"{decade}s" for decade in decades]).sum()


def _decades(result: Comparison) -> Table:
    table = _by_decade(result).rename_axis("decade").reset_index()
    return Table("weights", "Weight by decade, percent.", table, digits=1)
