"""Hashes of the things behind a prompt, which tell an edit from an unchanged study.

Each is built from a written list of fields, so that a new setting changes none. A setting that
came after format 1 enters only when it is not at its default.
"""

import json

from pydantic import BaseModel

from harness._util.files import sha256
from harness.data import OwnSeries
from harness.study.design import Study, Variant


def digest(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True))


def mark(*values: object) -> str:
    """A digest long enough to tell that a definition has changed."""
    return digest(*values)[:16]


def data_mark(study: Study) -> str:
    asked = _fields(study.data, "source target target_label region months", later="adjusted")
    columns = [_fields(column, "series name label unit") for column in study.data.columns]
    return mark(asked | {"columns": columns}, study.horizon)


def series_mark(own: OwnSeries) -> str:
    fields = _fields(own, "column lag sheet dates decimal", later="adjusted rebased where")
    return mark(own.path.as_posix(), fields)


def prompt_mark(variant: Variant, names: dict[str, str], sources: dict[str, str]) -> str:
    templates = _fields(variant.templates, "data instructions persona")
    fields = _fields(variant, "task hide_dates wording values") | {"templates": templates}
    return mark(fields, names, sources)


def _fields(settings: BaseModel, always: str, later: str = "") -> dict[str, object]:
    kept = settings.model_dump(mode="json", include=set(always.split()))
    return kept | settings.model_dump(
        mode="json", include=set(later.split()), exclude_defaults=True
    )
