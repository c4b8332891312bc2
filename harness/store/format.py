"""A manifest as JSON, in the current format. Older ones pass through migrations.py first."""

import json
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from harness._util.errors import InputError
from harness._util.settings import Settings, validated
from harness.store.manifest import (
    Cell,
    Coder,
    Manifest,
    OutcomeRecord,
    TrialKey,
    Vintage,
    VintageRecord,
)
from harness.store.memory import Asked, Draws, Replacement
from harness.store.migrations import FORMAT_VERSION, migrated
from harness.study.answers.form import Form
from harness.study.design import Study

MAX_FILE_BYTES = 500_000_000

_CELL_DEFAULTS = {field.name: field.default for field in fields(Cell)}


class _Stored(Settings):
    format_version: int
    study: dict[str, JsonValue]
    """In the keys of a study file. Any that a later release adds have their defaults."""
    vintages: dict[Vintage, VintageRecord]
    outcomes: dict[str, OutcomeRecord]
    definitions: dict[str, str]
    pool: list[str]
    listed_personas: list[str]
    versions: dict[str, str]
    commands: list[str]
    asked: Asked
    draws: Draws
    replacements: list[Replacement]
    coders: dict[str, Coder] = {}
    uncoded: list[TrialKey] = []
    own_files: dict[str, dict[str, str]] = {}
    cells: list[Cell]


_SHARED = [field.name for field in fields(Manifest) if field.name != "study"]


def parse_manifest(text: str, path: Path) -> Manifest:
    """The manifest of any released format, from the text of the file at `path`."""
    try:
        values = json.loads(text)
        if not 1 <= (version := values["format_version"]) <= FORMAT_VERSION:
            raise InputError(f"{path.parent} has format {version!r}. Upgrade persona-harness.")
        values = migrated(values, path.parent)
        forms = [validated(Form, form, path) for form in values.pop("forms")]
        for cell in values["cells"]:
            cell["form"] = forms[cell["form"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged, or is not a run's manifest.") from None
    stored = validated(_Stored, values, path)
    study = validated(Study, stored.study, path)
    return Manifest(study, **{name: getattr(stored, name) for name in _SHARED})


def manifest_text(manifest: Manifest) -> str:
    """Each cell takes one line, and names its form by its position in `forms`."""
    forms = {form: i for i, form in enumerate(dict.fromkeys(c.form for c in manifest.cells))}
    head = _Stored.model_construct(
        format_version=FORMAT_VERSION,
        study=manifest.study.model_dump(mode="json"),
        **{name: getattr(manifest, name) for name in _SHARED},
    ).model_dump(mode="json", exclude={"cells"})
    head["forms"] = [form.model_dump(mode="json") for form in forms]
    lines = ",\n".join(json.dumps(_cell(c) | {"form": forms[c.form]}) for c in manifest.cells)
    opening = json.dumps(head, indent=1, ensure_ascii=False).removesuffix("\n}")
    return f'{opening},\n "cells": [\n{lines}\n ]\n}}\n'


def _cell(cell: Cell) -> dict[str, Any]:
    values = ((name, getattr(cell, name), default) for name, default in _CELL_DEFAULTS.items())
    return {name: v for name, v, default in values if default is MISSING or v != default}
