"""From a model's name in a study or a command to its full, checked settings."""

from collections.abc import Mapping

from harness._util.errors import InputError, unknown
from harness.providers import provider_names
from harness.study.models import Model


def resolve_model(label: str, defined: Mapping[str, Model]) -> Model:
    """The model behind `PROVIDER:ID` or behind a name that the study defines."""
    if label == "all":
        raise InputError("A model cannot be named 'all': that is the label of the pooled rows.")
    prefix, colon, rest = label.partition(":")
    if label not in defined and not (colon and rest):
        raise unknown("model", label, [*defined, "anthropic:ID", "openai:ID"])
    model = defined.get(label, Model())
    named = bool(colon) and (prefix in provider_names() or label not in defined)
    provider = model.provider or (prefix if named else "openai-compatible")
    if provider not in provider_names():
        raise unknown("provider", provider, provider_names())
    if provider == "openai-compatible" and not model.base_url:
        raise InputError(f"Model {label!r} needs a provider or a base_url in the study file.")
    model_id = model.id or (rest if named else label)
    return model.model_copy(update={"provider": provider, "id": model_id})
