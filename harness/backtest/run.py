"""A backtest of one series, from its request to its results."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from analysis.transforms import GROWTH_RATES, PER_YEAR, frequency_of
from harness._util.files import user_path
from harness.backtest.checkpoint import Checkpoint
from harness.backtest.folder import prepare, save
from harness.backtest.plan import (
    METHODS,
    PERIODS,
    Plan,
    chosen_baseline,
    methods_to_run,
    vintages_between,
)
from harness.backtest.reading import Reader
from harness.backtest.results import Backtest
from harness.backtest.schedule import fit_everywhere
from harness.compare import chosen_target, series_id
from harness.data import DataFolder, OwnSeries
from harness.method_settings import Settings, chosen_methods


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
    reader = Reader(plan, data, source, own, outcomes)
    folder = None if out is None else prepare(user_path(out))
    fits, reused = fit_everywhere(
        plan.vintages,
        reader.task,
        Checkpoint(folder),
        scheduler,
        jobs,
        lambda done: progress(done, len(plan.vintages) * len(chosen)),
    )
    result = Backtest(plan, fits, reader.outcomes, reader.sources, reused)
    if folder:
        save(result, folder)
    return result
