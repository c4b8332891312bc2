"""Numbered steps from each released format to the next. They work on plain JSON, in memory.

A step is never changed once its format is released. The log needs none: it is only appended to.
"""

import math
import shlex
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.inference.odd import possible_range
from harness._util.errors import InputError
from harness.store.secrets import without_secrets
from harness.study.definitions import digest

Json = dict[str, Any]

FORMAT_1_WORDING = Path(__file__).with_name("format1")
"""The built-in templates and personas of format 1, whose folders did not keep them."""
# Format 1 kept inflation and not the index, whose base year is 100 nearly everywhere.
_USUAL_LEVEL = 100.0


def migrated(manifest: Json, folder: Path) -> Json:
    for step in _STEPS[manifest["format_version"] - 1 :]:
        manifest = step(manifest, folder)
    return manifest


def with_form(cell: Json, ends: Json | None = None) -> Json:
    """A format 1 cell, as manifests and the ledger's batches hold them, in format 2."""
    kept = ("model", "persona", "vintage", "variant", "reps", "key", "prompt", "prefix_length")
    field = {"forecast": "forecast", "recall": "actual", "date": "month"}[cell["task"]]
    dated = {"periods": cell["months"], "takes_tables": True, **(ends or {})}
    item = {"answer": {"name": "date"}} if cell["task"] == "date" else dated
    item |= {"question": "inflation", "field": field}
    form = {"explanation": "reasoning", "task": cell["task"], "items": [item]}
    return {name: cell[name] for name in kept} | {"form": form}


def flag_values(commands: list[str], flag: str) -> set[str]:
    """All that a manifest's commands gave for a flag."""
    lines = [shlex.split(line) for line in commands if line.startswith("python")]
    return {value for words in lines for name, value in pairwise(words) if name == flag}


def _from_1_to_2(manifest: Json, folder: Path) -> Json:
    """Cells share their forms and definitions, and the manifest says what is pooled."""
    ranges = {vintage: _range(folder, vintage) for vintage in manifest["vintages"]}
    cells = [with_form(cell, ranges[cell["vintage"]]) for cell in manifest["cells"]]
    study = manifest["study"]
    forms: dict[str, tuple[int, Json]] = {}
    for cell in cells:
        cell["form"] = forms.setdefault(repr(cell["form"]), (len(forms), cell["form"]))[0]
    marks = {k: v for cell in manifest["cells"] for k, v in cell["definitions"].items()}
    added = flag_values(manifest["commands"], "--persona")
    return manifest | {
        "format_version": 2,
        "vintages": {name: _by_question(name, v) for name, v in manifest["vintages"].items()},
        "outcomes": {"inflation": manifest["outcomes"]} if manifest["outcomes"] else {},
        "cells": cells,
        "forms": [form for _, form in forms.values()],
        "definitions": marks | {"questions": "paper"},
        "pool": study["models"],
        "listed_personas": [name for name in study["personas"] if name not in added],
    }


def _by_question(vintage: str, record: Json) -> Json:
    asked = record.pop("forecast_months")
    periods = {
        "asked": asked,
        "horizons": [pd.Period(month).ordinal - pd.Period(vintage).ordinal for month in asked],
        "published": record.pop("published"),
        "averaged": record.pop("headline_months"),
    }
    return record | {"periods": {"inflation": periods}}


def _range(folder: Path, vintage: str) -> Json:
    try:
        history = pd.read_csv(path := folder / "data" / f"{vintage}.csv")["inflation"]
    except (OSError, ValueError, KeyError):
        raise InputError(f"{path} is missing or damaged.") from None
    ends = possible_range(history.to_numpy(dtype=float), _USUAL_LEVEL)
    return {
        name: end for name, end in zip(("low", "high"), ends, strict=True) if math.isfinite(end)
    }


def _from_2_to_3(manifest: Json, folder: Path) -> Json:
    """The manifest records what was asked and drawn, and no key that format 1 let into it."""
    study, listed = manifest["study"], set(manifest["listed_personas"])
    for model in study["model"].values():
        model["params"] = without_secrets(model["params"])
    reads_each = bool(study.get("documents") and study["documents"]["each"])
    added = [name for name in study["personas"] if name not in listed]
    is_shared = len(flag_values(manifest["commands"], "--study")) > 1
    asked = {
        "vintages": study["vintages"],
        "live": None,
        "models": {label: study["model"][label] for label in study["models"]},
        "personas": {} if study.get("population") or reads_each else dict.fromkeys(added),
        "variants": study["variants"] if is_shared else {},
    }
    draws: Json = {"samples": {}, "assignments": []}
    if study.get("population") and study["population"]["sample"]:
        people = {name.rpartition("/")[0] for name in listed} if reads_each else listed
        drawn = sorted(people, key=lambda name: digest("sample", study["seed"], name))
        draws["samples"][manifest["definitions"]["sample"]] = drawn
    if study.get("assign") == "random":
        unit = "reading" if reads_each else "person"
        numbers = {name: number for number, name in enumerate(study["variants"])}
        arms = {cell["persona"]: numbers[cell["variant"]] for cell in manifest["cells"]}
        design = {"seed": study["seed"], "strata": study["strata"], "namings": [study["variants"]]}
        draws["assignments"].append(design | {"arms": arms, "unit": unit})
    return manifest | {"format_version": 3, "asked": asked, "draws": draws, "replacements": []}


_STEPS = (_from_1_to_2, _from_2_to_3)
FORMAT_VERSION = len(_STEPS) + 1
