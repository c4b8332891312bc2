"""The protocol that every provider follows."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pkgutil import resolve_name
from typing import Any, Literal, Protocol, runtime_checkable

from harness._util.errors import InputError
from harness.providers.cache_markers import CacheRules
from harness.providers.charges import reported_charge
from harness.study.conversation import Conversation, Message
from harness.study.models import Model, ResponseFormat

Json = dict[str, Any]
Ending = Literal["complete", "cut_off", "refused", "malformed", "errors"]


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens. `input` includes the cached ones, and `output` the reasoning."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


@dataclass(frozen=True, slots=True)
class Reply:
    """What a response says, whatever the API."""

    ending: Ending
    text: str = ""
    served_model: str | None = None
    usage: Usage | None = None
    tier: Mapping[str, object] = field(default_factory=dict)
    """The `service_tier`, `speed` or `inference_geo` that served it, whichever was asked for."""
    problem: str = ""
    """Why it is no answer, as a clause: "it was cut off"."""
    final: bool = False
    """Asking again would go against the provider's policy, so the trial stays unanswered."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """What came back for one request. Without a status, `error` says why nothing did."""

    status: int | None
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)
    error: str | None = None
    lost: bool = False
    """The request may have been served, and billed, although no answer arrived."""
    timed_out: bool = False
    cancelled: bool = False
    """Someone cancelled the batch that the request was in."""


class ExchangeError(Exception):
    """A request that brought no successful response."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange.error or f"HTTP {exchange.status}")
        self.exchange = exchange


@dataclass(frozen=True)
class Access:
    """Where a model is called, and with what credentials."""

    endpoint: str
    key: str = field(repr=False)
    key_variable: str | None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The model's `headers_env`, with their values."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The environment, with what `.env` files add to it."""


class Connection(Protocol):
    """Each method makes one try, and raises `ExchangeError` if it fails."""

    async def send(self, body: Json) -> Exchange: ...

    async def close(self) -> None: ...


@runtime_checkable
class BatchConnection(Connection, Protocol):
    async def submit(self, token: str, requests: Sequence[tuple[str, Json]]) -> str:
        """Start a batch of (id, body) requests, and give the provider's id for it."""

    async def find(self, token: str, size: int, since: datetime) -> list[str]:
        """The batches that may be the one submitted under `token`."""

    async def results(self, batch_id: str, ids: Sequence[str]) -> dict[str, Exchange] | None:
        """Results by request id, or None while the batch is running."""


class Provider(ABC):
    """An API. It builds a request body, reads a response, and opens a connection.

    The runner does the retries, the logging and the cap.
    """

    key_variables: tuple[str, ...] = ()
    key_is_optional = False
    base_url_variable: str = ""
    default_base_url: str = ""
    price_list: str | None = None
    """The provider's id in genai-prices."""
    batch_limits: tuple[int, int] | None = None
    """Requests and bytes in one batch, if there is a batch API."""
    response_formats: tuple[ResponseFormat, ...] = ("json_schema",)
    """The ways in which it can be told an answer's form. The first is the default."""

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        """The address to call when neither the study nor `base_url_variable` gives one."""
        return self.default_base_url

    def price_factor(
        self, model: Model, variables: Mapping[str, str], tier: Mapping[str, object]
    ) -> float:
        """What the listed price is multiplied by, where the place that serves a call costs more."""
        return 1.0

    def charge(self, exchange: Exchange) -> float | None:
        """The dollars that the service says it charged for a call, if it says."""
        return None

    def cache_rules(self, model: Model) -> CacheRules:
        """How the service caches the start of a prompt, for this model."""
        return self._cache_rules(model) if model.cache_markers else CacheRules()

    def _cache_rules(self, model: Model) -> CacheRules:
        return CacheRules()

    @abstractmethod
    def parameters(self, model: Model, schema: Json) -> Json:
        """The request body without the prompt, as it is logged."""

    def conversation_fields(self, model: Model, conversation: Conversation) -> Json:
        """The rest of the body: the messages, marked for caching at the conversation's breaks."""
        raise InputError(f"The provider {model.provider!r} takes no system text or later turns.")

    def prompt_fields(self, model: Model, prefix: str, persona: str) -> Json:
        """The same for a single user message. A provider that takes no more defines only this."""
        alone = Conversation(
            messages=(Message("user", prefix + persona),), prefix_length=len(prefix)
        )
        return self.conversation_fields(model, alone)

    def body(self, model: Model, conversation: Conversation, schema: Json) -> Json:
        """The whole request."""
        if conversation.system or len(conversation.messages) > 1:
            fields = self.conversation_fields(model, conversation)
        else:
            text, shared = conversation.messages[0].text, conversation.prefix_length
            fields = self.prompt_fields(model, text[:shared], text[shared:])
        return fields | self.parameters(model, schema)

    @abstractmethod
    def read(self, response: Any) -> Reply:
        """The reply in a successful response. It may raise on a body of the wrong shape."""

    @abstractmethod
    def connect(self, model: Model, access: Access) -> Connection: ...

    def reply(self, response: object) -> Reply:
        """`read`, for a body of any shape."""
        try:
            reply = self.read(response)
        except (LookupError, TypeError, AttributeError, ValueError):
            return Reply("malformed")
        valid = isinstance(reply.text, str) and isinstance(reply.served_model, str | None)
        if reply.text and reply.usage and not reply.usage.output:
            reply = replace(reply, usage=None)  # Text from no tokens: the counts are not real.
        return reply if valid else Reply("malformed", usage=reply.usage)


class SdkProvider(Provider):
    """A provider that is called through Anthropic's or OpenAI's SDK."""

    route: str
    connection: str
    """`module:class` in this package, named so because an SDK takes a second to import."""
    account_variables: tuple[str, ...] = ()
    """How the variables begin that its client may read."""

    def charge(self, exchange: Exchange) -> float | None:
        header = exchange.headers.get("x-litellm-response-cost")
        charged = reported_charge(dig(exchange.body, "usage"), header)
        # A gateway reports zero for a model that it has no price for, which would lift the cap.
        return None if charged == 0 and self.price_list != "openrouter" else charged

    def body(self, model: Model, conversation: Conversation, schema: Json) -> Json:
        return self.conversation_fields(model, conversation) | self.parameters(model, schema)

    def connect(self, model: Model, access: Access) -> Connection:
        opened: Connection = resolve_name(f"{__package__}.{self.connection}")(self, model, access)
        return opened


def required(variables: Mapping[str, str], *names: str) -> str:
    """The value of the first of `names` that is set."""
    if name := next((name for name in names if name in variables), None):
        return variables[name]
    raise InputError(f"Set {names[0]}, in the environment or in .env. Nothing was spent.")


def refusal(reply: Reply, categories: Sequence[object]) -> Reply:
    """`reply` as a refusal. One that names a category of the provider's policy is final."""
    if not (named := ", ".join(str(category)[:60] for category in categories if category)):
        return replace(reply, ending="refused")
    problem = f"it was refused under the provider's policy ({named}), and is not asked again"
    return replace(reply, ending="refused", problem=problem, final=True)


def is_json_object(text: object) -> bool:
    """Whether `text` is one JSON object and nothing else."""
    try:
        return isinstance(text, str) and isinstance(json.loads(text, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def dig(value: object, *keys: str) -> Any:
    """`value[a][b]...`, or None where the path breaks off."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def usage_of(input_tokens: object, output_tokens: object, *details: object) -> Usage | None:
    """Usage from a response's counts, in the order of its fields. None if they make no sense."""
    counts = [input_tokens, output_tokens, *(detail or 0 for detail in details)]
    sound = [count for count in counts if isinstance(count, int) and 0 <= count < 10**9]
    # No prompt is empty: a server that counts nothing fills in zeros.
    if len(sound) < len(counts) or not sound[0]:
        return None
    usage = Usage(*sound)
    # Some servers count cached tokens apart from the input.
    cached = usage.cache_read + usage.cache_write
    return replace(usage, input=usage.input + cached) if cached > usage.input else usage


def response_timeout(model: Model) -> float:
    """By default, time enough for `max_tokens` at the pace that Anthropic's SDK assumes."""
    if model.timeout != type(model).model_fields["timeout"].default:
        return model.timeout
    return max(model.timeout, 3600 * model.max_tokens / 128_000)


def with_nested(params: Mapping[str, object], key: str, **values: object) -> Json:
    """`params` with `values` added to its table `key`."""
    nested = params.get(key)
    return {**params, key: {**(nested if isinstance(nested, dict) else {}), **values}}
