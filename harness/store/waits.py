"""Which cells wait for which: for the turn before, for earlier vintages, or for a meeting."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from graphlib import TopologicalSorter

from harness.store.manifest import Cell
from harness.study.definitions import digest


def meeting_name(keys: Iterable[str]) -> str:
    """Of the cells in which a meeting's members answer one turn."""
    return digest("meeting", sorted(keys))


class Waits:
    """A wait is a cell's key, or a `meeting_name`. It holds within each repetition."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells: dict[str, Cell] = {}
        self._waiting: defaultdict[str, dict[str, Cell]] = defaultdict(dict)
        members: defaultdict[str, dict[str, Cell]] = defaultdict(dict)
        for cell in cells:
            self._cells[cell.key] = cell
            for wait in filter(None, (cell.after, *cell.waits)):
                self._waiting[wait][cell.key] = cell
            if cell.meeting:
                members[cell.meeting][cell.key] = cell
        # A part of a meeting must not pass for the whole. By key, no member always speaks first.
        self._members = {
            name: [own[key] for key in sorted(own)]
            for name, own in members.items()
            if meeting_name(own) == name
        }
        self._meetings: defaultdict[str, list[str]] = defaultdict(list)
        for name, own in self._members.items():
            for cell in own:
                self._meetings[cell.key].append(name)

    def sources(self, wait: str) -> list[Cell]:
        """The cells that answer it. There are none if the design lacks any of them."""
        return [self._cells[wait]] if wait in self._cells else self._members.get(wait, [])

    def meetings(self, key: str) -> list[str]:
        """Those that a cell speaks in."""
        return self._meetings.get(key, [])

    def is_awaited(self, wait: str) -> bool:
        return wait in self._waiting

    def waiting_for(self, wait: str) -> Iterable[Cell]:
        return self._waiting.get(wait, {}).values()

    def rounds(self, keys: Collection[str]) -> int:
        """The longest line of these cells in which each waits for the one before."""
        order: TopologicalSorter[str] = TopologicalSorter()
        for key in keys:
            order.add(key, *filter(None, (self._cells[key].after, *self._cells[key].waits)))
        for name, members in self._members.items():
            order.add(name, *(cell.key for cell in members))
        depths: dict[str, int] = {}
        for name in order.static_order():
            if name in keys:
                cell = self._cells[name]
                depths[name] = 1 + max(
                    (depths[w] for w in (cell.after, *cell.waits) if w), default=0
                )
            else:
                depths[name] = max(
                    (depths[cell.key] for cell in self._members.get(name, ())), default=0
                )
        return max(depths.values(), default=0)

    def ahead_of(self, cells: Iterable[Cell]) -> Iterator[Cell]:
        """Every cell that one of these waits for, at any remove."""
        queue, seen = list(cells), set[str]()
        while queue:
            cell = queue.pop()
            for wait in filter(None, (cell.after, *cell.waits)):
                if wait not in seen:
                    seen.add(wait)
                    queue += self.sources(wait)
                    yield from self.sources(wait)

    def behind(self, keys: Iterable[str]) -> Iterator[Cell]:
        """Every cell that waits for one of these, at any remove."""
        queue = list(keys)
        seen = set(queue)
        while queue:
            name = queue.pop()
            cells = {cell.key: cell for cell in self.waiting_for(name)}
            for found in (*cells, *self.meetings(name)):
                if found not in seen:
                    seen.add(found)
                    queue.append(found)
                    if found in cells:
                        yield cells[found]
