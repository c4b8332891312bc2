"""Which answer stands, where a trial has several valid ones.

That happens when a wider rule, such as other `bounds`, makes an answer valid that was asked again.
The one with most of the conversation after it stands. Among equals, it is the first that was valid
when it came, so a wider rule changes no finished conversation.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from harness.store.cut_prompts import ReplyReader
from harness.store.log import Attempt
from harness.store.manifest import Cell
from harness.study.answers.spelling import InvalidAnswerError


def passed_over(
    cells: Mapping[str, Cell],
    attempts: Iterable[Attempt],
    prompts: Callable[[str], str],
    rejected: set[str],
) -> set[str]:
    """The ids of the valid answers that came first, and still do not stand."""
    # By the answer that they followed, and then by trial.
    after: defaultdict[str | None, dict[tuple[str, int], list[str]]] = defaultdict(dict)
    for attempt in _valid(cells, attempts, prompts):
        after[attempt.follows].setdefault((attempt.key, attempt.rep), []).append(attempt.id)

    def length(answer: str) -> int:
        return 1 + sum(max(map(length, rivals)) for rivals in after.get(answer, {}).values())

    found: set[str] = set()
    for trials in after.values():
        for rivals in trials.values():
            best = max(rivals, key=lambda answer: (length(answer), answer not in rejected))
            found.update(rivals[: rivals.index(best)])
    return found


def _valid(
    cells: Mapping[str, Cell], attempts: Iterable[Attempt], prompts: Callable[[str], str]
) -> Iterator[Attempt]:
    """A pasted answer is left out, since its owner says which one stands."""
    replies = ReplyReader(cells, prompts)
    for attempt in attempts:
        reply = replies.read(attempt)
        if attempt.key in cells and attempt.via != "pasted" and reply.ending == "complete":
            try:
                cells[attempt.key].form.read(reply.text)
            except InvalidAnswerError:
                continue
            yield attempt
