"""Holding calls back while the cache entry that they would read is being written."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from harness.experiment.caching import Entry


class Warming:
    """An entry can be read only once a response has begun. Calls sent before then all miss."""

    def __init__(self) -> None:
        self._warm: set[Entry] = set()
        self._writing: dict[Entry, asyncio.Event] = {}

    def awaited(self, entries: Iterable[Entry]) -> Entry | None:
        """The first of `entries` that another call is writing."""
        return next((entry for entry in entries if entry in self._writing), None)

    async def wait_for(self, entry: Entry) -> None:
        if written := self._writing.get(entry):
            await written.wait()

    @contextmanager
    def writing(self, entries: Iterable[Entry]) -> Iterator[None]:
        """Around a call that marks `entries`. If it fails, the next call writes them."""
        cold = [entry for entry in entries if entry not in self._warm]
        if not cold:
            yield
            return
        over = asyncio.Event()
        self._writing |= dict.fromkeys(cold, over)
        try:
            yield
            self._warm.update(cold)
        finally:
            for entry in cold:
                del self._writing[entry]
            over.set()
