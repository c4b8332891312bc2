"""What the latest calls were billed for. The cost of further calls is estimated from it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from harness.providers.base import Json, Reply, Usage
from harness.providers.charges import reported_charge
from harness.store.log import Attempt
from harness.study.definitions import mark

# Of each model, turn and variant. More would hardly move a mean.
_MOST_KEPT = 1000
# These change what an answer costs, and not how long it is.
_TIER_PARAMETERS = ("service_tier", "speed")


class Bill(NamedTuple):
    """One response that came with counts of its tokens."""

    model: str
    turn: str
    variant: str
    key: str
    rep: int
    prompt: str | None
    """The hash of its prompt, if that is all that was sent."""
    request: str | None
    """The `request_mark` of one that is no longer part of the design."""
    usage: Usage
    cost: float | None
    is_charge: bool
    """Whether `cost` is what the response itself says that the service charged."""
    tier: Mapping[str, object]
    batch: bool
    settles: bool
    """Whether its trial did not have to be asked again."""
    characters: int
    """Of the reply, without its reasoning."""


class Bills:
    def __init__(self) -> None:
        self._kept: defaultdict[object, deque[Bill]] = defaultdict(lambda: deque(maxlen=_MOST_KEPT))

    def add(self, attempt: Attempt, reply: Reply, *, settles: bool, in_design: bool) -> None:
        if attempt.usage is None or reply.ending == "errors":
            return
        counts = attempt.response.get("usage") if isinstance(attempt.response, dict) else None
        bill = Bill(
            attempt.model, attempt.turn, attempt.variant, attempt.key, attempt.rep,
            prompt=None if attempt.follows else attempt.prompt,
            request=None if in_design else request_mark(attempt.request),
            usage=attempt.usage,
            cost=attempt.cost,
            is_charge=bool(reported_charge(counts, None)),
            tier=reply.tier,
            batch=attempt.via == "batch",
            settles=settles or reply.final,
            characters=len(reply.text),
        )  # fmt: skip
        self._kept[attempt.model, attempt.turn, attempt.variant, in_design].append(bill)

    def __iter__(self) -> Iterator[Bill]:
        return (bill for own in self._kept.values() for bill in own)


def request_mark(request: Json) -> str:
    """The same for requests whose answers are alike in length, given alike prompts."""
    return mark({name: request[name] for name in request if name not in _TIER_PARAMETERS})
