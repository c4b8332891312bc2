"""A backtest from its request to its results."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import user_path
from harness.backtest.checkpoint import Checkpoint
from harness.backtest.fitting import Fit, Task
from harness.backtest.folder import prepare, save
from harness.backtest.plan import METHODS, PERIODS, Plan, months_between
from harness.backtest.reading import Reader
from harness.backtest.results import Backtest
from harness.backtest.schedule import fit_tasks
from harness.compare import series_id
from harness.data import DataFolder, OwnSeries
from harness.method_settings import Settings, checked_settings, chosen_methods


def backtest(
    first: str,
    last: str,
    methods: Sequence[str] | str = METHODS,
    *,
    series: str | Path | OwnSeries = "CPIAUCSL",
    horizon: int = 12,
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
    """Forecast the `horizon` months after each vintage from `first` to `last`, and score it.

    `series` and `state` are ids in `source` or files of your own. `outcomes` is the vintage to
    score against, by default the newest on disk. `baseline` is `arma` if that is a method, else
    the first. `periods` names ranges of vintages written FROM:TO, and `settings` reads like
    `{"kernel": {"bandwidth": 30}}`. With `out`, the tables are written there, and fits that it
    already holds for the same data, settings and code are not repeated.
    """
    chosen = checked_settings(settings or {}, chosen_methods(methods or METHODS))
    own: dict[str, OwnSeries] = {}
    plan = Plan(
        vintages=months_between(first, last),
        series=series_id(series, own),
        state=None if state is None else series_id(state, own, "the state"),
        methods=chosen,
        horizon=horizon,
        baseline=(baseline or ("arma" if "arma" in chosen else next(iter(chosen)))).lower(),
        periods=periods,
    )
    reader = Reader(plan, DataFolder(data_dir), source, own, outcomes)
    folder = None if out is None else prepare(user_path(out))
    checkpoint, unread = Checkpoint(folder), deque(plan.vintages)
    fits: list[Fit] = []
    reused: list[Fit] = []

    def tasks() -> Iterator[Task]:
        while unread:
            if isinstance(task := reader.task(unread.popleft()), list):
                fits.extend(task)
                continue
            found = checkpoint.find(task)
            reused.extend(found.values())
            if missing := {k: v for k, v in task.methods.items() if k not in found}:
                yield replace(task, methods=missing)

    with closing(fit_tasks(tasks(), lambda: len(unread), scheduler, jobs)) as finished:
        for new in finished:
            checkpoint.keep(new)
            fits += new
            progress(len(fits) + len(reused), len(plan.vintages) * len(plan.methods))
    if not reused and not any(fit.origin for fit in fits):
        raise InputError(fits[-1].failure)
    result = Backtest(plan, [*fits, *reused], reader.outcomes, reader.sources, len(reused))
    if folder:
        save(result, folder)
    return result
