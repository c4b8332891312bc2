"""Finished fits on disk, so that an interrupted backtest goes on where it stopped."""

from collections.abc import Iterable
from pathlib import Path

from harness.fits import FILE, FitCache, fit_key, history_hash, source_hash
from harness.fitting.task import Fit, Task


class Checkpoint:
    """The cache of fits in a backtest's folder. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._cache = FitCache(folder / FILE) if folder else None
        self._keys: dict[tuple[str, str, str], str] = {}

    def find(self, task: Task) -> dict[str, Fit]:
        """The task's fits that are already done, by method. Call it before `keep`."""
        if self._cache is None:
            return {}
        request = (
            history_hash(task.history),
            task.series,
            task.vintage,
            task.steps,
            source_hash(Fit.__module__),
        )
        found = {}
        for name, settings in task.methods.items():
            key = fit_key(name, *request, settings)
            if key in self._cache.stored:
                found[name] = Fit(**self._cache.stored[key])
            else:
                self._keys[task.series, task.vintage, name] = key
        return found

    def keep(self, fits: Iterable[Fit]) -> None:
        """Store the fits that succeeded. The others are tried again next time."""
        if self._cache:
            keyed = {self._keys.pop((f.series, f.vintage, f.method)): f for f in fits}
            self._cache.add({key: vars(fit) for key, fit in keyed.items() if not fit.failure})
