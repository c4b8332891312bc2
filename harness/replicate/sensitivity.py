"""How far the main result depends on the windows, the bandwidth and the base model."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from analysis.methods.base import History
from harness.compare import Comparison, compare_history
from harness.replicate.inputs import Findings, Inputs, Score, in_year, mean_of, year_mean
from harness.replicate.plots import METHOD_KEYS, REALIZED, over_time, years
from harness.report import style
from harness.report.document import Figure, Panel, Table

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
OTHER_STARTS = pd.period_range("1972-01", "1974-12", freq="M")


def sensitivity(inputs: Inputs) -> Findings:
    realized = year_mean(inputs.realized())
    every = _grid(inputs, "similarity", WINDOWS)
    counts = {grid: float(_within(every, *grid)["mean"].between(5.5, 8.5).sum()) for grid in GRIDS}
    windows = _within(every, *OUR_GRID)
    origins = _grid(inputs, "ic", ORIGINS)
    bandwidths = _grid(inputs, "kernel", BANDWIDTHS)
    bases = _base_models(inputs)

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
    figure = Figure(
        "sensitivity",
        "The mean forecast for 2021 under other settings. Hollow points are flagged fits, "
        "some of them off the scale.",
        [
            _panel(windows, _fanned(windows), "similarity", realized),
            _panel(origins, pd.PeriodIndex(origins["origin"], freq="M"), "ic", realized),
            _panel(bandwidths, pd.Index(bandwidths["bandwidth"]), "kernel", realized),
        ],
        [REALIZED],
    )
    tables = [
        Table("base-models", "The mean forecast for 2021 on other base models, in percent.", bases),
        Table("windows", "similarity on each window.", windows, folded=True),
        Table("origins", "ic from each origin.", origins, max_rows=len(origins), folded=True),
        Table("bandwidths", "kernel at each bandwidth.", bandwidths, folded=True),
    ]
    return Findings([figure, *tables], scores)


def surge_of_1979(inputs: Inputs) -> Findings:
    """The same methods in December 1978, with the first oil shock as their precedent."""
    whole = inputs.history()
    earlier = History(whole.inflation[whole.inflation.index < "1979-01"], whole.state)
    realized = year_mean(whole.inflation, 1979)
    result = _from_precedent(earlier, FIRST_SHOCK)
    others = [
        float((_from_precedent(earlier, start).means.drop("arma") - realized).abs().min())
        for start in OTHER_STARTS
    ]
    errors = result.means - realized
    table = pd.DataFrame({"mean": result.means, "error": errors}).reset_index()
    table["flag"] = [mean_of(result, name).note for name in table["method"]]
    misses = errors.drop("arma", errors="ignore").abs()
    closest = str(misses.idxmin())
    note = (
        f"Ours starts in {FIRST_SHOCK}. The error is that of {closest}, the closest of "
        f"{len(misses)} adjustments, where arma's is {abs(errors['arma']):.2f}. Of the "
        f"{len(others)} starts from 1972 to 1974, {sum(miss <= 0.5 for miss in others)} bring "
        "one within 0.5."
    )
    score = Score(float(misses[closest]), " ".join([note, *result.flags.get(closest, ())]), others)
    lines = [(METHOD_KEYS[name], each.path) for name, each in result.forecasts.items()]
    lines = [(REALIZED, in_year(whole.inflation, 1979)), *lines]
    blocks = (
        "Every estimate uses months up to December 1978 alone, but as they stood in 2021: there is "
        "no vintage for 1979. The window is 1973 to 1975, and the origin for ic is January 1973.",
        Figure(
            "surge-1979",
            "Forecasts of 1979.",
            [over_time(lines, "On revised data")],
            [key for key, _ in lines],
        ),
        Table(
            "surge-1979", f"Mean forecasts of 1979, in percent. Realized: {realized:.2f}.", table
        ),
    )
    return Findings(blocks, {"surge-1979": score})


def _from_precedent(history: History, start: pd.Period) -> Comparison:
    """Forecasts of 1979 that borrow from the three years after `start`."""
    window = {"first": str(start), "last": str(start + 35)}
    settings = {"ic": {"origin": str(start)}, "robust-ic": window, "similarity": window}
    methods = ["arma", *settings, "kernel"]
    return compare_history(history, "1979-01", methods=methods, settings=settings)


def _grid(inputs: Inputs, method: str, grid: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    rows = []
    for settings in grid:
        score = mean_of(inputs.compare([method], settings={method: settings}), method)
        rows.append({**settings, "mean": score.value, "flag": score.note})
    return pd.DataFrame(rows)


def _within(windows: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
    starts = windows["first"].between(f"{first}-01", f"{first + 6}-01")
    ends = windows["last"].between(f"{last}-12", f"{last + 7}-12")
    return windows[starts & ends].reset_index(drop=True)


def _base_models(inputs: Inputs) -> pd.DataFrame:
    methods, rows = ("arma", "ic", "similarity"), []
    for base, (ar, ma) in BASE_MODELS.items():
        result = inputs.compare(methods, settings={name: {"ar": ar, "ma": ma} for name in methods})
        scores = {name: mean_of(result, name) for name in methods}
        flag = " ".join(f"{name}: {score.note}" for name, score in scores.items() if score.note)
        rows.append({"base": base, **{k: score.value for k, score in scores.items()}, "flag": flag})
    return pd.DataFrame(rows)


def _fanned(windows: pd.DataFrame) -> pd.PeriodIndex:
    """Each window's start, moved on a month for each later end, so that no point hides another."""
    starts = pd.PeriodIndex(windows["first"], freq="M")
    steps = windows.groupby("first").cumcount()
    return pd.PeriodIndex([start + step for start, step in zip(starts, steps, strict=True)])


def _panel(grid: pd.DataFrame, setting: pd.Index, method: str, realized: float) -> Panel:
    dated = isinstance(setting, pd.PeriodIndex)
    x = pd.Series(years(setting) if dated else setting)

    def draw(axes: "Axes") -> None:
        axes.axhline(realized, **REALIZED.style)
        for hollow in (False, True):
            rows = (grid["flag"] != "") == hollow
            key = style.Key(method, METHOD_KEYS[method].colour, "o", "", hollow)
            axes.plot(x[rows], grid.loc[rows, "mean"], markersize=3, **key.style)
        trusted = [realized, *grid.loc[grid["flag"] == "", "mean"]]
        axes.set_ylim(min(trusted) - 1, max(trusted) + 1)
        if dated:
            style.month_axis(axes)
        else:
            axes.set_xscale("log")
            axes.set_xticks([20, 50, 100, 300], ["20", "50", "100", "300"])
            axes.minorticks_off()

    labels = {"similarity": "Start year; later ends lie to the right", "ic": "Origin"}
    return Panel(draw, method, labels.get(method, "Bandwidth"), "Percent")
