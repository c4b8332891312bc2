"""Adding a plan to what a run folder already holds, without ever pooling unlike answers."""

import platform
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version

from harness._util.errors import InputError
from harness.experiment.plan import Plan
from harness.store.folder import RunFolder
from harness.store.manifest import Cell, Manifest
from harness.store.tally import Tally

_PACKAGES = ("persona-harness", "anthropic", "openai", "genai-prices", "numpy", "pandas", "scipy")


@dataclass(frozen=True)
class Merge:
    manifest: Manifest
    tally: Tally
    notice: str | None
    """Set when an edit takes earlier answers out of the results, or gives them another name."""


def merge(folder: RunFolder, plan: Plan, command: str) -> Merge:
    """What the folder would hold with the plan in it. Nothing is written."""
    new = plan.manifest
    if not folder.exists():
        folder.check_is_free()
        old = new.model_copy(update={"cells": [], "commands": []})
    else:
        old = folder.read_manifest()
    kept, replaced, edited = _sort_out(old.cells, new.cells)
    tally = folder.tally([*kept, *new.cells])
    kept = _without_rejected_models(kept, new, tally)

    earlier_reps = {cell.key: cell.reps for cell in old.cells}
    cells = [*kept]
    for cell in new.cells:
        answered = tally.by_key[cell.key].answers
        reps = max(cell.reps, earlier_reps.get(cell.key, 0), *answered)
        cells.append(cell.model_copy(update={"reps": reps}))

    check_one_host(cells, tally)

    notices = []
    if renamed := _renamed(old.cells, new.cells):
        notices.append(f"{'; '.join(renamed[:6])}: the request is the same, so its answers move.")
    if count := sum(tally.outside[cell.key] for cell in replaced):
        notices.append(
            f"Changed since the last run: {'; '.join(edited[:6])}. {count} earlier responses stay "
            "in the log and are left out of the results. Undo the edit and run their vintages "
            "again to have them back at no cost."
        )
    return Merge(_manifest(old, new, cells, command), tally, " ".join(notices) or None)


def check_one_host(cells: list[Cell], *tallies: Tally) -> None:
    """A key leaves out a base URL from the environment, so two hosts can answer under one."""
    hosts: dict[str, set[str]] = {}
    for cell in cells:
        found = hosts.setdefault(cell.model, set())
        found.update(*(tally.by_key[cell.key].endpoints for tally in tallies))
        if len(found) > 1:
            raise InputError(
                f"{cell.model} would have answers from {' and '.join(sorted(found))}, and answers "
                "from two hosts are never pooled. Use another --out."
            )


def _renamed(old: list[Cell], new: list[Cell]) -> list[str]:
    places = {cell.key: cell.place for cell in old}
    pairs = (zip(places.get(cell.key, cell.place), cell.place, strict=True) for cell in new)
    return sorted({f"{was!r} is now {now!r}" for pair in pairs for was, now in pair if was != now})


def _sort_out(old: list[Cell], new: list[Cell]) -> tuple[list[Cell], list[Cell], list[str]]:
    """The old cells that stay, those that an edit replaces, and what was edited."""
    definitions = {name: digest for cell in new for name, digest in cell.definitions.items()}
    keys, places = {cell.key for cell in new}, {cell.place for cell in new}
    kept, replaced, edited = [], [], set()
    for cell in old:
        if cell.key in keys:
            continue
        changed = {
            n for n, digest in cell.definitions.items() if definitions.get(n, digest) != digest
        }
        if changed or cell.place in places:
            replaced.append(cell)
            edited |= changed or {"the prompt"}
        else:
            kept.append(cell)
    return kept, replaced, sorted(name.removesuffix(", wording 0") for name in edited)


def _without_rejected_models(kept: list[Cell], new: Manifest, tally: Tally) -> list[Cell]:
    """A model that only ever gave errors, such as a misspelt one, does not stay pending forever."""
    verdicts: dict[str, set[str]] = {}
    for cell in kept:
        verdicts.setdefault(cell.model, set()).update(tally.by_key[cell.key].verdicts)
    waiting = {cell.model for batch in tally.ledger.open_batches() for cell in batch.cells}
    rejected = {model for model, seen in verdicts.items() if seen == {"errors"}}
    dropped = rejected - waiting - set(new.study.models)
    return [cell for cell in kept if cell.model not in dropped]


def _manifest(old: Manifest, new: Manifest, cells: list[Cell], command: str) -> Manifest:
    def in_use(field: str, *orders: list[str]) -> list[str]:
        used = {getattr(cell, field) for cell in cells}
        return [name for name in dict.fromkeys(n for o in orders for n in o) if name in used]

    was, now = old.study, new.study
    models = in_use("model", was.models, now.models)
    personas = in_use("persona", was.personas, now.personas)
    variants = in_use("variant", list(now.variants), list(was.variants))
    vintages = sorted({cell.vintage for cell in cells})
    study = now.model_copy(
        update={
            "models": models,
            "personas": personas,
            "vintages": vintages,
            "reps": max(cell.reps for cell in cells),
            "model": {name: (was.model | now.model)[name] for name in models},
            "persona": {name: (was.persona | now.persona)[name] for name in personas},
            "variants": {name: (was.variants | now.variants)[name] for name in variants},
        }
    )
    orders = [{name: i for i, name in enumerate(o)} for o in (models, personas, vintages, variants)]
    same_target = (was.data.source, was.data.target) == (now.data.source, now.data.target)
    records = old.vintages | new.vintages
    return Manifest(
        study=study,
        vintages={month: records[month] for month in vintages},
        outcomes=new.outcomes or (old.outcomes if same_target else None),
        versions=_versions(),
        commands=list(dict.fromkeys([*old.commands, command])),
        cells=sorted(cells, key=lambda c: [o[n] for o, n in zip(orders, c.place, strict=True)]),
    )


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = "not installed"
    return found
