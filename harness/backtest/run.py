"""A backtest from its request to its results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness._util.errors import InputError
from harness._util.files import user_path
from harness.backtest.checkpoint import Checkpoint
from harness.backtest.fitting import Fit, Task
from harness.backtest.folder import prepare, save
from harness.backtest.plan import METHODS, PERIODS, Plan, months_between, spans
from harness.backtest.reading import Reader
from harness.backtest.results import Backtest, Sources
from harness.backtest.schedule import fit_tasks
from harness.compare import series_id
from harness.data import DEFAULT_STATE, DataFolder
from harness.method_settings import Settings, checked_settings, chosen_methods

if TYPE_CHECKING:
    from harness.data import OwnSeries


def backtest(
    first: str,
    last: str,
    methods: Sequence[str] | str = METHODS,
    *,
    series: "str | Path | OwnSeries" = "CPIAUCSL",
    horizon: int = 12,
    outcomes: str | None = None,
    baseline: str | None = None,
    periods: Mapping[str, str] = PERIODS,
    settings: Settings | None = None,
    state: "str | Path | OwnSeries | None" = None,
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
        periods={name: spans(text) for name, text in periods.items()},
    )
    reader = Reader(plan, DataFolder(data_dir), source, own)
    reader.fetch_missing()
    realized = reader.outcomes(outcomes)
    inflation = realized.inflation(plan.series)
    folder = None if out is None else prepare(user_path(out))

    work = _Work(plan, reader, Checkpoint(folder))
    with closing(fit_tasks(work.tasks(), lambda: work.unread, scheduler, jobs)) as finished:
        for fits in finished:
            work.checkpoint.keep(fits)
            work.fits += fits
            progress(len(work.fits), len(plan.vintages) * len(plan.methods))
    if not any(fit.origin for fit in work.fits):
        raise InputError(work.fits[-1].failure)

    sources = Sources(
        name=source,
        outcomes=realized.month,
        revised=work.revised,
        interpolated=realized.interpolated(plan.series),
        hashes={**work.hashes, **realized.hashes},
    )
    result = Backtest(plan, work.fits, inflation, sources, work.reused)
    if folder:
        save(result, folder)
    return result


class _Work:
    """The fits still to do, and a record of what was read to find them."""

    def __init__(self, plan: Plan, reader: Reader, checkpoint: Checkpoint) -> None:
        self._plan, self._reader, self.checkpoint = plan, reader, checkpoint
        self.unread = len(plan.vintages)
        self.fits: list[Fit] = []
        self.reused = 0
        self.hashes: dict[str, str] = {}
        self.revised: dict[str, str] = {}

    def tasks(self) -> Iterator[Task]:
        for month in self._plan.vintages:
            self.unread -= 1
            if (task := self._task(month)) is None:
                continue
            found = self.checkpoint.find(task)
            self.fits += found.values()
            self.reused += len(found)
            if missing := {k: v for k, v in task.methods.items() if k not in found}:
                yield replace(task, methods=missing)

    def _task(self, month: str) -> Task | None:
        """None where the vintage lacks the series. A file that cannot be read is an error."""
        plan = self._plan
        vintage = self._reader.vintage(month)
        self.hashes |= vintage.hashes
        if not vintage.real_time:
            self.revised[month] = vintage.provenance
        try:
            history = vintage.history(plan.series, plan.state or DEFAULT_STATE)
        except InputError as error:
            reason = str(error) if plan.series in vintage else f"The vintage has no {plan.series}."
            self.fits += [Fit(name, month, failure=reason) for name in plan.methods]
            return None
        return Task(month, history, plan.horizon, plan.methods)
