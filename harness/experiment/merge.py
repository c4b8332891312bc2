"""Adding a plan to what a run folder already holds, without ever pooling unlike answers."""

import platform
from collections import Counter
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version

from harness._util.errors import InputError
from harness.store.folder import Plan, RunFolder, series_file
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest, Trial
from harness.study.design import FIRST_RELEASE
from harness.study.vintages import LATEST

_EVERYWHERE = ("data", "series", "questions", "assignment")
_PACKAGES = ("persona-harness", "anthropic", "openai", "genai-prices", "numpy", "pandas", "scipy")


@dataclass(frozen=True)
class Merge:
    """A plan set beside what its run folder already holds."""

    plan: Plan
    """With the manifest of the whole folder."""
    logged: LogSummary
    notices: list[str]
    """What the user should know: earlier answers leave the results, say, or the outcomes move."""
    to_buy: list[Trial]
    rebought: list[Trial]
    """Those of `to_buy` that were paid for once already."""
    rebuying_cause: str


def merge(folder: RunFolder, plan: Plan, command: str) -> Merge:
    """What the folder would hold with the plan in it. Nothing is written."""
    new = plan.manifest
    folder.check_is_free()
    old = folder.read_manifest() if folder.exists() else replace(new, cells=[], commands=[])
    # Two studies can share a folder, and neither removes the other's personas.
    listed = old.listed_personas if old.study.name == new.study.name else []
    removed = set(listed) - {*new.listed_personas, *new.study.personas}
    kept, replaced, edited = _sort_out(old, new, removed)
    logged = folder.read_log([*kept, *new.cells])
    earlier = {cell.key: cell for cell in old.cells}
    cells = _without_rejected_models(kept, new, logged)
    cells += (_grown(cell, earlier.get(cell.key), logged) for cell in new.cells)
    check_one_host(logged)

    notices = []
    if renamed := _renamed(old.cells, new.cells):
        notices.append(f"{'; '.join(renamed[:6])}: the request is the same, so its answers move.")
    if count := sum(logged.outside[key] for key in {cell.key for cell in replaced}):
        notices.append(
            f"Changed since the last run: {'; '.join(edited[:6])}. {count} earlier responses stay "
            "in the log and are left out of the results. Undo the edit and run their vintages "
            "again to have them back at no cost."
        )
    plan = _with_outcomes(plan, old, notices)
    ordered, models = logged.ledger.ordered(), new.study.model
    missing = logged.missing(cell for cell in new.cells if models[cell.model].is_called)
    to_buy = [trial for trial in missing if not (trial.key in ordered or logged.is_settled(trial))]
    whole = replace(plan, manifest=_manifest(old, plan.manifest, cells, command))
    # In a population, an edit can give a person another id, arm or document.
    moved = [c for c in replaced if new.study.has_many_respondents or c.persona not in removed]
    edits = _edited(to_buy, earlier, moved, logged)
    return Merge(
        whole, logged, notices, to_buy, *_rebought(to_buy, edits, _edit_cause(old, new), logged)
    )


def _grown(cell: Cell, earlier: Cell | None, logged: LogSummary) -> Cell:
    """`cell` with every repetition that was planned or answered before."""
    answered = logged.answers(cell)
    reps = max(cell.reps, earlier.reps if earlier else 0, *answered)
    dropped = tuple(rep for rep in earlier.dropped if rep > cell.reps) if earlier else ()
    return replace(cell, reps=reps, dropped=dropped) if reps != cell.reps else cell


def _edited(
    trials: list[Trial], earlier: dict[str, Cell], replaced: list[Cell], logged: LogSummary
) -> list[Trial]:
    """The trials that stand in for paid answers. An edit's new cells are asked about once."""
    paid = logged.outside_places | {_slot(trial) for trial in logged.ledger.ordered().values()}
    lost = Counter[tuple[str, str]]()
    for cell in {cell.key: cell for cell in replaced}.values():
        lost[cell.model, cell.vintage] += min(logged.outside[cell.key], cell.reps)
    new = [trial for trial in trials if trial.cell.key not in earlier]
    found = []
    for trial in sorted(new, key=lambda trial: _slot(trial) not in paid):
        if _slot(trial) in paid or lost[trial.cell.model, trial.cell.vintage] > 0:
            lost[trial.cell.model, trial.cell.vintage] -= 1
            found.append(trial)
    return found


def _edit_cause(old: Manifest, new: Manifest) -> str:
    was, now = (
        any(own.adjustment == "stl" for v in each.vintages.values() for own in v.periods.values())
        for each in (old, new)
    )
    if now and not was:
        return (
            "The target is now seasonally adjusted, and was not when they were bought. To keep "
            "them, set adjusted = true under [data]."
        )
    return "The study or its data were edited since."


def _rebought(
    trials: list[Trial], edited: list[Trial], edit_cause: str, logged: LogSummary
) -> tuple[list[Trial], str]:
    """The trials that were paid for once, and why."""
    found = {
        edit_cause: edited,
        "Their responses are in the log, but are not valid by today's rules: see `status`.": [
            trial for trial in trials if trial.key in logged.newly_invalid
        ],
        f"The log has lost {logged.lost_lines:,} lines, perhaps to a sync tool. Put its longer "
        "version beside it as calls-restored.jsonl to have them back.": trials[: logged.lost_lines],
    }
    distinct = {trial.key: trial for group in found.values() for trial in group}
    return list(distinct.values()), " ".join(cause for cause in found if found[cause])


def _slot(trial: Trial) -> tuple[object, ...]:
    return *trial.cell.place, trial.cell.turn, trial.rep


def _with_outcomes(plan: Plan, old: Manifest, notices: list[str]) -> Plan:
    """Outcomes stay as they are unless the plan has others, and never go back in time unasked."""
    study, outcomes, files = plan.manifest.study, dict(plan.manifest.outcomes), dict(plan.files)
    asked, earlier, said = study.questions, old.study.questions, []
    for name, was in old.outcomes.items():
        same_source = old.study.data.source == study.data.source
        if not (same_source and name in asked and asked[name].target == earlier[name].target):
            continue
        now = outcomes.get(name)
        is_older = now and (now.vintage < was.vintage or now.ends < was.ends)
        is_open = study.outcomes == old.study.outcomes and study.outcomes in (LATEST, FIRST_RELEASE)
        if now is None or (is_older and is_open):
            said.append(f"The outcomes stay those of vintage {was.vintage}, kept in the folder.")
            outcomes[name] = was
            files.pop(series_file(study, name, "outcomes").name, None)
        elif now.vintage != was.vintage:
            said.append(f"The outcomes move from vintage {was.vintage} to {now.vintage}.")
    notices += dict.fromkeys(said)
    return replace(plan, manifest=replace(plan.manifest, outcomes=outcomes), files=files)


def check_one_host(*logs: LogSummary) -> None:
    """A key leaves out a base URL from the environment, so two hosts can answer under one."""
    for label in {label for logged in logs for label in logged.models}:
        hosts = sorted({host for logged in logs for host in logged.models[label].endpoints})
        if len(hosts) > 1:
            raise InputError(
                f"{label} would have answers from {' and '.join(hosts)}, and answers from two "
                "hosts are never pooled. Use another --out."
            )


def _renamed(old: list[Cell], new: list[Cell]) -> list[str]:
    present = {(cell.key, cell.place) for cell in old}
    shared = {cell.after for cell in new}
    places = {cell.key: cell.place for cell in old if cell.key not in shared}
    moved = (cell for cell in new if cell.key in places and (cell.key, cell.place) not in present)
    pairs = (zip(places[cell.key], cell.place, strict=True) for cell in moved)
    return sorted({f"{was!r} is now {now!r}" for pair in pairs for was, now in pair if was != now})


def _sort_out(
    old: Manifest, new: Manifest, removed: set[str]
) -> tuple[list[Cell], list[Cell], list[str]]:
    """The old cells that stay, those that an edit replaces, and what was edited."""
    differing = {n for n, mark in old.definitions.items() if new.definitions.get(n, mark) != mark}
    everywhere = {name for name in differing if name.partition(" ")[0] in _EVERYWHERE}
    keys = {cell.key for cell in new.cells}
    places, study = {cell.place for cell in new.cells}, new.study
    # Conversations, arms and waves are whole designs: what a study no longer has does not linger.
    is_whole = study.turn or study.has_many_respondents or old.study.turn
    covered = set(study.models), set(study.personas), set(study.vintages)
    kept, replaced, edited = [], [], set()
    for cell in old.cells:
        if cell.key in keys:
            continue
        changed = everywhere | differing.intersection(_definitions_behind(cell, old))
        if cell.persona in removed:
            changed = {f"{len(removed):,} personas are no longer in the study"}
        is_covered = is_whole and all(map(set.__contains__, covered, cell.place))
        if changed or is_covered or cell.place in places:
            replaced.append(cell)
            edited |= changed or {"the prompt"}
        else:
            kept.append(cell)
    return kept, replaced, sorted(name.removesuffix(", wording 0") for name in edited)


def _definitions_behind(cell: Cell, manifest: Manifest) -> list[str]:
    wording = manifest.study.variants[cell.variant].wording
    persona = f"persona {cell.persona}, wording {wording}"
    return [f"model {cell.model}", persona, f"vintage {cell.vintage}", f"prompt {cell.variant}"]


def _without_rejected_models(kept: list[Cell], new: Manifest, logged: LogSummary) -> list[Cell]:
    """A model that only ever gave errors, such as a misspelt one, does not stay pending forever."""
    waiting = {cell.model for batch in logged.ledger.open_batches() for cell in batch.cells}
    rejected = {label for label, own in logged.models.items() if set(own.verdicts) == {"errors"}}
    dropped = rejected - waiting - set(new.study.models)
    return [cell for cell in kept if cell.model not in dropped]


def _manifest(old: Manifest, new: Manifest, cells: list[Cell], command: str) -> Manifest:
    was, now = old.study, new.study
    study = now.model_copy(
        update={
            "models": [*was.models, *now.models],
            "personas": [*was.personas, *now.personas],
            "vintages": sorted({*was.vintages, *now.vintages}),
            "model": was.model | now.model,
            "persona": was.persona | now.persona,
            "variants": now.variants | was.variants | now.variants,
        }
    )
    whole = replace(
        new,
        study=study,
        pool=_pool(new, cells),
        vintages=old.vintages | new.vintages,
        definitions=old.definitions | new.definitions,
        versions=_versions(),
        commands=list(dict.fromkeys([*old.commands, command])),
    )
    return whole.narrowed(cells)


def _pool(new: Manifest, cells: list[Cell]) -> list[str]:
    """The study's models. Others join only when a command names them beside one of those.

    A smoke test with another model thus stays out of `all`, unless there is nothing else.
    """
    listed, asked = new.pool, new.study.models
    if not {cell.model for cell in cells}.intersection(listed):
        return asked
    return listed if set(asked) <= set(listed) or set(asked).isdisjoint(listed) else asked


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = "not installed"
    return found
