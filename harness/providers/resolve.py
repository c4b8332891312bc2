"""From a model's name in a study or a command to its full, checked settings."""

import re
from collections.abc import Iterator, Mapping

from harness._util.errors import InputError, unknown
from harness.providers import get_provider, provider_names
from harness.providers.services import SERVICES
from harness.study.models import Model

SECRET_NAME = re.compile(
    r"headers?$|extra_query|secret|password|credential|authorization|^(key|token)$"
    r"|(api|access|private|subscription|virtual)[-_]?key"
    r"|(api|access|auth|bearer|session|_ad|hf)[-_]?token$",
    re.IGNORECASE,
)
# Ollama's names for Mistral's open weights, such as mistral:7b. Mistral's own ids all have "tral".
_OLLAMA_TAG = re.compile(r"mistral:(?!.*tral)")


def resolve_model(label: str, defined: Mapping[str, Model]) -> Model:
    """The model behind `PROVIDER:ID` or behind a name that the study defines."""
    if label == "all":
        raise InputError("A model cannot be named 'all': that is the label of the pooled rows.")
    prefix, colon, rest = label.partition(":")
    if label not in defined and not (colon and rest):
        raise unknown("model", label, [*defined, "anthropic:ID", "openai:ID"])
    model = defined.get(label, Model())
    named = bool(colon) and (prefix in provider_names() or label not in defined)
    if prefix in SERVICES and model.base_url and (model.id or _OLLAMA_TAG.match(label)):
        named = False  # The study has said which model on which server: the label is only a name.
    provider = model.provider or (prefix if named else "openai-compatible")
    if provider not in provider_names():
        raise unknown("provider", provider, provider_names())
    if provider == "openai-compatible" and not model.base_url:
        raise InputError(f"Model {label!r} needs a provider or a base_url in the study file.")
    _refuse_secrets(label, model)
    model_id = model.id or (rest if named else label)
    return _with_format(label, model.model_copy(update={"provider": provider, "id": model_id}))


def _with_format(label: str, model: Model) -> Model:
    """`model` with its response format in one spelling, so that equal requests have equal keys."""
    params, offered = dict(model.params), get_provider(model.provider).response_formats
    chosen: str | None = model.response_format
    if (written := params.pop("response_format", None)) is not None:
        chosen = "json_object" if written == {"type": "json_object"} else "another"
    if chosen and chosen not in offered:
        choices = " or ".join(f'"{name}"' for name in offered)
        raise InputError(f"Model {label!r}: set response_format beside id, to {choices}.")
    chosen = None if chosen == offered[0] else chosen
    return model.model_copy(update={"params": params, "response_format": chosen})


def _refuse_secrets(label: str, model: Model) -> None:
    if name := next(filter(SECRET_NAME.search, _names_in(model.params)), None):
        raise InputError(
            f"Model {label!r}: {name!r} cannot be set in params, which are written to the run "
            "folder. Put the value in an environment variable, and name that in api_key_env or "
            'in headers_env = { "Header-Name" = "VARIABLE" }.'
        )
    for header, variable in model.headers_env.items():
        if not (
            re.fullmatch(r"[\w-]+", header, re.ASCII)
            and re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable)
        ):
            raise InputError(
                f"Model {label!r}: headers_env takes a header's name and the name of the variable "
                'that holds its value, in capitals, as in { "X-Api-Key" = "GATEWAY_KEY" }.'
            )


def _names_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _names_in(item)
