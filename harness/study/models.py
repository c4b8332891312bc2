"""Which model is asked, where, and with what parameters."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

from harness._util.settings import Count, Month, Settings

ResponseFormat = Literal["json_schema", "json_object", "none"]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]

# These would add to the prompt unseen, change the answer's form, or bill past the worst case.
_RESERVED = frozenset(
    {
        *("model", "messages", "input", "system", "instructions", "prompt", "conversation"),
        *("previous_response_id", "stream", "background", "n", "tools"),
        *("max_tokens", "max_completion_tokens", "max_output_tokens", "web_search_options"),
        *("api_key", "cache_control"),
    }
)
_FIRST_IDENTITY = ("provider", "id", "params", "max_tokens", "base_url")
# These count only away from their defaults, so that adding one changes no existing key.
_LATER_IDENTITY = {"response_format"}


class Price(Settings):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Model(Settings):
    """A stored study must always load, so a new rule belongs in `resolve_model`, not here."""

    provider: str = ""
    """Taken from a name such as `openai:ID`; `openai-compatible` if there is only a base URL."""
    id: str = ""
    params: dict[str, JsonValue] = {}
    """Added to the request body as they stand."""
    max_tokens: Annotated[Count, Field(ge=1, le=1_000_000)] = 8000
    """The output limit, reasoning included."""
    response_format: ResponseFormat | None = None
    """How the server is told the answer's form, if not in the provider's usual way."""
    base_url: str | None = None
    api_key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    """The variable that holds the key. A `base_url` gets no key unless this names one."""
    headers_env: dict[str, str] = {}
    """Further HTTP headers, each with the variable that holds its value."""
    cache_markers: bool = True
    """False for a server that rejects them. They change no answer, and so no trial's key."""
    price: Price | None = None
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 600
    recording: str | None = None
    """A run that this model's answers are replayed from."""
    cutoff: Month | None = None
    """The last month of its training data. Only forecasts made after it are out of sample."""
    note: str = ""
    """Provenance, shown wherever the model's results are."""

    @field_validator("params")
    @classmethod
    def _not_reserved(cls, params: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in _RESERVED.intersection(params):
            hint = " (set max_tokens beside id)" if name.startswith("max_") else ""
            raise ValueError(f"{name!r} cannot be set in params{hint}")
        return params

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if address is not None and not is_plain_address(address):
            raise ValueError("must be an http(s) address without password or query")
        return address and address.rstrip("/")

    @property
    def is_called(self) -> bool:
        """Whether answers come from calls, rather than from a recording or by pasting."""
        return not self.recording and self.provider != "pasted"

    @property
    def identity(self) -> dict[str, Any]:
        """The settings that can change an answer. Trials' keys are hashed from them."""
        always = {name: getattr(self, name) for name in _FIRST_IDENTITY}
        return always | self.model_dump(include=_LATER_IDENTITY, exclude_defaults=True)


def is_plain_address(address: str) -> bool:
    """An http(s) address with no room for a secret, since addresses are logged."""
    try:
        parts = urlsplit(address)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and not ("@" in parts.netloc or parts.query)
        )
    except ValueError:
        return False
