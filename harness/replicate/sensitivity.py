"""How far the main result depends on the windows, the bandwidth and the base model."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from analysis.methods.base import History
from harness.replicate.findings import Findings, Score, mean_of, means_table
from harness.replicate.inputs import Inputs
from harness.replicate.plots import METHOD_KEYS, REALIZED, chart, method_lines, over_time
from harness.replicate.years import between, in_year, year_mean
from harness.report import style
from harness.report.document import Figure, Panel, Table
from harness.report.prose import sentences

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The paper's grids are not in its main text. These surround its choices.
WINDOWS = [
    {"first": f"{first}-01", "last": f"{last}-12"}
    for first in range(1967, 1980)
    for last in range(first + 1, 1988)
    if last >= 1974
]
# Each grid of seven first years by eight last years that holds 1973 to 1980, by its earliest ones.
GRIDS = [(first, last) for first in range(1967, 1974) for last in range(first + 7, 1981)]
OUR_GRID = (1970, 1978)
ORIGINS = [{"origin": str(month)} for month in pd.period_range("1973-01", "1980-12", freq="M")]
BANDWIDTHS = [{"bandwidth": b} for b in (15, 20, 25, 30, 40, 50, 75, 100, 150, 300)]
BASE_MODELS = {"ARMA(1,1)": (1, 1), "AR(1)": (1, 0), "AR(4)": (4, 0), "ARMA(2,1)": (2, 1)}
# The precedent for the second oil shock is the first.
FIRST_SHOCK = pd.Period("1973-01", "M")
STARTS = pd.period_range("1972-01", "1974-12", freq="M")


def sensitivity(inputs: Inputs) -> Findings:
    """The forecast of 2021 under each window, origin, bandwidth and base model."""
    realized = year_mean(inputs.realized())
    every = _grid(inputs, "similarity", WINDOWS)
    counts = {grid: float(_within(every, *grid)["mean"].between(5.5, 8.5).sum()) for grid in GRIDS}
    windows = _within(every, *OUR_GRID)
    origins = _grid(inputs, "ic", ORIGINS)
    bandwidths = _grid(inputs, "kernel", BANDWIDTHS)
    bases = pd.DataFrame(_base_model(inputs, base) for base in BASE_MODELS)

    quoted = origins.loc[origins["origin"].between("1977-09", "1979-04"), "mean"]
    others = bases[bases["base"] != "ARMA(1,1)"]
    errors = (others[["arma", "ic", "similarity"]] - realized).abs()
    improved = errors[["ic", "similarity"]].max(axis=1, skipna=False) < errors["arma"]
    scores = {
        "windows": Score(
            counts[OUR_GRID],
            "Our windows start in 1970 to 1976 and end in 1978 to 1985. The choices are all the "
            "grids of that size that hold the paper's own window.",
            list(counts.values()),
        ),
        "origins-low": Score(float(quoted.min())),
        "origins-high": Score(float(quoted.max())),
        "base-models": Score(float(improved.all()), f"On {improved.sum()} of {len(others)}."),
    }
    # Each later end moves a window's point on by a month, so that no point hides another.
    fanned = style.years(windows["first"]) + windows.groupby("first").cumcount() / 12
    label = "Start year; later ends lie to the right"
    panels = [
        _panel("similarity", windows.assign(x=fanned), label, realized),
        _panel("ic", origins.assign(x=style.years(origins["origin"])), "Origin", realized),
        _panel("kernel", bandwidths.assign(x=bandwidths["bandwidth"]), "Bandwidth", realized),
    ]
    caption = (
        "The mean forecast for 2021 under other settings. Hollow points are flagged fits, "
        "some of them off the scale."
    )
    tables = [
        Table("base-models", "The mean forecast for 2021 on other base models, in percent.", bases),
        Table("windows", "similarity on each window.", windows, folded=True),
        Table("origins", "ic from each origin.", origins, max_rows=len(origins), folded=True),
        Table("bandwidths", "kernel at each bandwidth.", bandwidths, folded=True),
    ]
    return Findings([Figure("sensitivity", caption, panels, [REALIZED]), *tables], scores)


def surge_of_1979(inputs: Inputs) -> Findings:
    """The same methods in December 1978, with the first oil shock as their precedent."""
    whole = inputs.history()
    earlier = History(between(whole.inflation, 1900, 1978), whole.state)
    outcome = in_year(whole.inflation, 1979)
    realized = outcome.mean()
    results, misses = {}, {}
    for start in STARTS:
        window = {"first": str(start), "last": str(start + 35)}
        methods = {"arma": {}, "ic": {"origin": str(start)}, "robust-ic": window}
        methods |= {"similarity": window, "kernel": {}}
        results[start] = inputs.with_settings(earlier, methods, "1979-01")
        misses[start] = (results[start].means - realized).abs()
    result, ours = results[FIRST_SHOCK], misses[FIRST_SHOCK].drop("arma")
    others = [miss.drop("arma").min() for miss in misses.values()]
    note = sentences(
        f"Ours starts in {FIRST_SHOCK}. The error is that of {ours.idxmin()}, the closest of "
        f"{len(ours)} adjustments, where arma's is {misses[FIRST_SHOCK]['arma']:.2f}. Of the "
        f"{len(others)} starts from 1972 to 1974, {sum(miss <= 0.5 for miss in others)} bring "
        "one within 0.5.",
        mean_of(result, str(ours.idxmin())).note,
    )
    table = means_table(result, result.forecasts)
    table.insert(2, "error", table["mean"] - realized)
    lines = {REALIZED: outcome, **method_lines(result, result.forecasts)}
    blocks = (
        "Every estimate uses months up to December 1978 alone, but as they stood in 2021: there is "
        "no vintage for 1979. The window is 1973 to 1975, and the origin for ic is January 1973.",
        chart("surge-1979", "Forecasts of 1979.", over_time(lines, "On revised data")),
        Table("surge-1979", f"Mean forecasts of 1979, percent. Realized: {realized:.2f}.", table),
    )
    return Findings(blocks, {"surge-1979": Score(ours.min(), note, others)})


def _grid(inputs: Inputs, method: str, grid: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    history, rows = inputs.history(), []
    for settings in grid:
        score = mean_of(inputs.with_settings(history, {method: settings}), method)
        rows.append({**settings, "mean": score.value, "flag": score.note})
    return pd.DataFrame(rows)


def _within(windows: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
    starts = windows["first"].between(f"{first}-01", f"{first + 6}-01")
    ends = windows["last"].between(f"{last}-12", f"{last + 7}-12")
    return windows[starts & ends].reset_index(drop=True)


def _base_model(inputs: Inputs, base: str) -> dict[str, object]:
    ar, ma = BASE_MODELS[base]
    methods = {name: {"ar": ar, "ma": ma} for name in ("arma", "ic", "similarity")}
    result = inputs.with_settings(inputs.history(), methods)
    scores = {name: mean_of(result, name) for name in methods}
    flag = " ".join(f"{name}: {score.note}" for name, score in scores.items() if score.note)
    return {"base": base, **{name: score.value for name, score in scores.items()}, "flag": flag}


def _panel(method: str, grid: pd.DataFrame, label: str, realized: float) -> Panel:
    def draw(axes: "Axes") -> None:
        axes.axhline(realized, **REALIZED.style)
        for flagged, rows in grid.groupby(grid["flag"] != ""):
            key = style.Key(method, METHOD_KEYS[method].colour, "o", "", bool(flagged))
            axes.plot(rows["x"], rows["mean"], markersize=3, **key.style)
        trusted = [realized, *grid.loc[grid["flag"] == "", "mean"]]
        axes.set_ylim(min(trusted) - 1, max(trusted) + 1)
        if method == "kernel":
            axes.set_xscale("log")
            axes.set_xticks([20, 50, 100, 300], ["20", "50", "100", "300"])
            axes.minorticks_off()
        else:
            style.month_axis(axes)

    return Panel(draw, method, label, "Mean forecast of inflation, annualized %")
