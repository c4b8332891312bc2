"""Answers that a person carries over from a chat window."""

from typing import Any, NoReturn

from harness._util.errors import InputError
from harness.providers.base import Access, Json, Provider, Reply
from harness.study.models import Model


class Pasted(Provider):
    def parameters(self, model: Model, schema: Json) -> Json:
        return {}

    def prompt_fields(self, model: Model, prefix: str, persona: str) -> Json:
        return {}

    def read(self, response: Any) -> Reply:
        return Reply("complete", response)

    def connect(self, model: Model, access: Access) -> NoReturn:
        raise InputError(f"{model.id!r} is a chat window: use `export` and `import` with it.")
