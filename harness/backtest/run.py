"""A backtest of one series or of a panel, from its request to its results."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from analysis.scoring.across import ALL
from analysis.transforms import GROWTH_RATES, PER_YEAR, frequency_of
from harness._util.errors import InputError
from harness._util.files import user_path
from harness.backtest.folder import prepare, save
from harness.backtest.panel_reading import PanelReader
from harness.backtest.plan import (
    METHODS,
    PANEL_METHODS,
    PANEL_PERIODS,
    PERIODS,
    Plan,
    chosen_baseline,
    methods_to_run,
    vintages_between,
)
from harness.backtest.reading import Reader, VintageReader
from harness.backtest.results import Backtest
from harness.compare import chosen_target, series_id
from harness.data import DataFolder, OwnSeries
from harness.data.panel import Panel, panel_file
from harness.fitting.schedule import fit_everywhere
from harness.method_settings import Settings, chosen_methods
from harness.parallel import workers

_PANEL_START = "1995-01"
_YEARS_TO_LEARN = 5


def backtest(
    first: str,
    last: str,
    methods: Sequence[str] | str = (),
    *,
    series: str | Path | OwnSeries = "CPIAUCSL",
    transform: str = "log-growth",
    frequency: str | None = None,
    horizon: int | None = None,
    every: int | None = None,
    outcomes: str | None = None,
    baseline: str | None = None,
    periods: Mapping[str, str] = PERIODS,
    settings: Settings | None = None,
    state: str | Path | OwnSeries | None = None,
    data_dir: Path | str | None = None,
    source: str = "fred-md",
    out: Path | str | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Backtest:
    """Forecast the `horizon` periods after each vintage from `first` to `last`, and score it.

    Vintages are months or quarters. `every` is the step between them, by default one period of the
    target, and `horizon` is by default a year. `series` and `state` are ids in `source` or files
    of your own, and `transform` and `frequency` are those of a `Target`. `outcomes` is the vintage
    to score against or "first-release", by default the newest on disk. `baseline` is `arma` if
    that is a method, else the first. `periods` names ranges of vintages written FROM:TO, and
    `settings` reads like `{"kernel": {"bandwidth": 30}}`. With `out`, the tables are written there,
    and fits that it already holds for the same data, settings and code are not repeated.
    """
    data = DataFolder(data_dir)
    own: dict[str, OwnSeries] = {}
    name = chosen_target(series_id(series, own), transform, frequency).series
    chosen_methods(methods)  # A misspelt name should not wait for a download.
    shown = data.vintage(vintages_between(first, last, every)[-1], source, own, [name])
    levels = (shown if name in shown else data.latest(source, own, [name])).checked(name)
    frequency = frequency or frequency_of(levels.levels)
    is_inflation = levels.is_price_index and transform in GROWTH_RATES
    chosen = methods_to_run(methods, METHODS, is_inflation, settings)
    plan = Plan(
        vintages=vintages_between(first, last, every, frequency),
        series=name,
        transform=transform,
        frequency=frequency,
        is_inflation=is_inflation,
        state=None if state is None else series_id(state, own, "the state"),
        methods=chosen,
        horizon=PER_YEAR[frequency] if horizon is None else horizon,
        baseline=chosen_baseline(baseline, chosen),
        periods=periods,
    )
    reader = VintageReader(plan, data, source, own, outcomes)
    return _run(plan, reader, out, scheduler, jobs, progress)


def backtest_panel(
    panel: str | Path | OwnSeries,
    first: str | None = None,
    last: str | None = None,
    methods: Sequence[str] | str = (),
    *,
    series: Sequence[str] | str = (),
    transform: str = "log-growth",
    frequency: str | None = None,
    horizon: int | None = None,
    every: int | None = None,
    baseline: str | None = None,
    periods: Mapping[str, str] = PANEL_PERIODS,
    settings: Settings | None = None,
    state: str | Path | OwnSeries | None = None,
    data_dir: Path | str | None = None,
    source: str = "fred-md",
    out: Path | str | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Backtest:
    """`backtest` for the `series` of a file, or all of them, each cut off at every vintage.

    `panel` is the file, an `OwnSeries` that says how to read it, or "worldbank" or "bis" for those
    in the data folder. Vintages run by default from 1995, or five years into a later file, to the
    last that has outcomes. `pooled` learns from the series that are chosen.

        backtest_panel("worldbank", series=["DEU", "FRA", "JPN", "USA"], every=3).overall
    """
    data = DataFolder(data_dir)
    own: dict[str, OwnSeries] = {}
    file = panel if isinstance(panel, OwnSeries) else OwnSeries(path=panel_file(data, panel))
    chosen_target(file.path.name, transform, frequency)
    read = Panel.read(file, transform, frequency, [series] if isinstance(series, str) else series)
    if not read.series:
        raise InputError(f"No series can be used. {next(iter(read.left_out.values()))}")
    if ALL in read.series:
        raise InputError(f"The name {ALL!r} is kept for the overall scores. Rename that series.")
    horizon = PER_YEAR[read.frequency] if horizon is None else horizon
    known = pd.PeriodIndex(read.published.dropna(how="all").index)
    if known.empty:
        raise InputError(f"{file.path} has too few values for a backtest.")
    first = first or max(_PANEL_START, str(known[0].asfreq("M", "start") + 12 * _YEARS_TO_LEARN))
    last = last or str((known[-1] - horizon).asfreq("M") + file.lag)
    prices = any(one.is_price_index for one in read.series.values())
    is_inflation = prices and transform in GROWTH_RATES
    chosen = methods_to_run(methods, PANEL_METHODS, is_inflation, settings)
    plan = Plan(
        vintages=vintages_between(first, last, every, read.frequency),
        series=file.path.name,
        transform=transform,
        frequency=read.frequency,
        is_inflation=is_inflation,
        state=None if state is None else series_id(state, own, "the state"),
        methods=chosen,
        horizon=horizon,
        baseline=chosen_baseline(baseline, chosen),
        periods=periods,
        is_panel=True,
    )
    reader = PanelReader(plan, read, data, source, own)
    return _run(plan, reader, out, scheduler, jobs, progress)


def _run(
    plan: Plan,
    reader: Reader,
    out: Path | str | None,
    scheduler: str | None,
    jobs: int,
    progress: Callable[[int, int], object],
) -> Backtest:
    folder = None if out is None else prepare(user_path(out))
    places = list(product(plan.vintages, map(str, reader.outcomes)))
    with workers(scheduler, jobs):
        fits, reused = fit_everywhere(
            places,
            reader.task,
            folder=folder,
            on_cluster=scheduler is not None,
            progress=lambda done: progress(done, len(places) * len(plan.methods)),
        )
    if not any(fit.origin for fit in fits):  # No vintage had any data.
        raise InputError(fits[-1].failure)
    result = Backtest(plan, fits, reader.outcomes, reader.sources, reused)
    if folder:
        save(result, folder)
    return result
