"""A run folder as it was when it was read."""

from collections.abc import Mapping, Sequence

from analysis.methods.base import History
from harness._util.errors import INTERRUPTED
from harness.results import caveats
from harness.store.folder import RunFolder
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest


class Opened:
    """`asked` are the cells that the command asked for, and `stopped` says why a model stopped."""

    def __init__(
        self,
        folder: RunFolder,
        manifest: Manifest,
        logged: LogSummary,
        asked: Sequence[Cell],
        stopped: Mapping[str, str],
    ) -> None:
        # Files are read on demand, when a notebook may have changed its working folder.
        self.folder, self.stamp = RunFolder(folder.path.absolute()), folder.stamp()
        self.manifest, self.logged = manifest, logged
        self.complete = not logged.missing(asked)
        self.interrupted = INTERRUPTED in stopped.values()
        self.problems = list(caveats.problems(manifest, logged, asked, stopped))
        self.histories: dict[tuple[str, str], History] = {}
        """Those read so far, by question and vintage."""
