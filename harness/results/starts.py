"""Which conversations share their noise, so that one repetition of them all is one unit."""

from collections.abc import Hashable, Iterator

import numpy as np

from harness.store.manifest import Manifest

Place = tuple[str, ...]


def starts(manifest: Manifest) -> dict[Place, int]:
    """A number for each conversation. Those that begin with the same prompt have the same one.

    So do the members of a meeting and, with memory, all the vintages of a respondent.
    """
    numbers, found = dict[Hashable, int](), dict[Place, int]()
    for cell in manifest.cells:
        found.setdefault(cell.place, numbers.setdefault(cell.key, len(numbers)))
    ties = [(found[place], numbers.setdefault(tie, len(numbers))) for place, tie in _ties(manifest)]
    if not ties:
        return found
    from scipy.sparse import coo_array, csgraph  # They take long to import.

    graph = coo_array((np.ones(len(ties)), tuple(np.transpose(ties))), (len(numbers),) * 2)
    joined = csgraph.connected_components(graph, directed=False)[1].tolist()
    return {place: joined[number] for place, number in found.items()}


def _ties(manifest: Manifest) -> Iterator[tuple[Place, Hashable]]:
    has_memory = bool(manifest.study.memory)
    for cell in manifest.cells:
        if cell.meeting:
            yield cell.place, cell.meeting
        if has_memory:
            yield cell.place, (cell.model, cell.persona, cell.variant)
