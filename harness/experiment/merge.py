"""Adding a plan to what a run folder already holds, without ever pooling unlike answers."""

import platform
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from harness._util.errors import InputError
from harness.data.names import FIRST_RELEASE, LATEST
from harness.experiment.coding import to_code
from harness.experiment.plan import Rest
from harness.experiment.rebuying import rebuying
from harness.store.folder import Plan, RunFolder, series_file
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest, Trial, TrialKey
from harness.study.definitions import series_mark

_EVERYWHERE = ("data", "series", "questions", "assignment")
_PACKAGES = ("persona-harness", "anthropic", "openai", "genai-prices", "numpy", "pandas", "scipy")


@dataclass(frozen=True)
class Merge:
    """A plan set beside what its run folder already holds."""

    plan: Plan
    """With the manifest of the whole folder, as it is once the user agrees to `rebought`."""
    logged: LogSummary
    notices: list[str]
    """What the user should know: earlier answers leave the results, say, or the outcomes move."""
    to_buy: list[Trial]
    rebought: list[Trial]
    """Those of `to_buy` that were paid for once already."""
    rebuying_cause: str
    coding: list[Cell]
    """The coders' cells that the command asks for."""


def merge(
    folder: RunFolder,
    plan: Plan,
    rest: Rest,
    command: str,
    left_behind: Sequence[RunFolder] = (),
    *,
    codes_all: bool = False,
) -> Merge:
    """What the folder would hold with the plan in it. Nothing is written.

    With `codes_all`, the command also codes the answers that earlier ones asked for.
    """
    new = plan.manifest
    folder.check_is_free()
    old = folder.manifest_if_begun() or replace(new, cells=[], commands=[], coders={})
    edits = _Edits(old, new)
    others = [*rest.cells, *_carried_over(old, new, rest, edits)]
    coding = new.coding_of([*new.cells, *others])
    logged = folder.read_log([*others, *new.cells, *coding])
    check_one_host(logged)
    earlier = {cell.key: cell for cell in old.cells}
    cells = _without_rejected_models(list(_begun(others, earlier, logged)), new, logged)
    cells += (_grown(cell, earlier.get(cell.key), logged) for cell in new.cells)

    notices = []
    if renamed := _renamed(old.cells, cells):
        notices.append(f"{'; '.join(renamed[:6])}: the request is the same, so its answers move.")
    replaced = [cell for key, cell in earlier.items() if key not in logged.cells]
    if count := sum(logged.outside[cell.key] for cell in replaced):
        edited = sorted({name for cell in replaced for name in edits.of(cell) or ["the prompt"]})
        notices.append(
            f"Changed since the last run: {'; '.join(edited[:6])}. {count} earlier responses stay "
            "in the log and are left out of the results. Undo the edit to have them back at no "
            "cost."
        )
    recoded = {cell.key for cell in old.coding if cell.key not in logged.cells}
    if count := sum(logged.outside[key] for key in recoded):
        notices.append(
            f"The codes of {count:,} texts stay in the log and are left out of the results, since "
            "their coding or their answer has changed. Undo the edit to have them back at no cost."
        )
    plan = _with_outcomes(plan, old, notices)
    ordered, models = logged.ledger.ordered(), new.study.model
    _check_waits(new.cells, logged, ordered)
    manifest = _manifest(old, plan.manifest, cells, command)
    coded = to_code(new, manifest, logged, codes_all)
    missing = logged.missing([*(c for c in new.cells if models[c.model].is_called), *coded])
    to_buy = [trial for trial in missing if not (trial.key in ordered or logged.is_settled(trial))]
    again = rebuying(old, new, [*new.cells, *others, *coding], logged, to_buy, left_behind)
    uncoded = sorted(set(old.uncoded).difference(trial.key for trial in missing).union(new.uncoded))
    manifest = replace(manifest, replacements=again.waiting, uncoded=uncoded)
    used = {digest for cell in cells for digest in cell.texts}.union(new.coder_texts)
    prompts = {digest: text for digest, text in plan.prompts.items() if digest in used}
    whole = Plan(manifest, prompts, plan.files)
    return Merge(whole, logged, notices, to_buy, again.trials, again.cause, coded)


class _Edits:
    """Names what has been edited behind a cell, by the marks of two manifests."""

    def __init__(self, old: Manifest, new: Manifest) -> None:
        self._old, self._new = old, new
        marks = old.definitions.items()
        self._differing = {name for name, mark in marks if new.definitions.get(name, mark) != mark}
        self._everywhere = {n for n in self._differing if n.partition(" ")[0] in _EVERYWHERE}
        # Two studies can share a folder, and neither removes the other's personas or variants.
        self._is_same_study = old.study.name == new.study.name
        self._removed = set(old.listed_personas) - {*new.listed_personas, *new.study.personas}

    def of(self, cell: Cell) -> set[str]:
        if self._is_same_study and cell.persona in self._removed:
            return {f"{len(self._removed):,} respondents or readings are no longer in the study"}
        variants = self._new.study.variants, self._new.asked.variants
        if self._is_same_study and not any(cell.variant in own for own in variants):
            return {f"variant {cell.variant} is no longer in the study"}
        wording = self._old.study.variants[cell.variant].wording
        behind = [
            f"model {cell.model}",
            f"persona {cell.persona}, wording {wording}",
            f"vintage {cell.vintage}",
            f"prompt {cell.variant}",
        ]
        changed = self._everywhere | self._differing.intersection(behind)
        return {name.removesuffix(", wording 0") for name in changed}


def _carried_over(old: Manifest, new: Manifest, rest: Rest, edits: _Edits) -> Iterator[Cell]:
    """Old cells that could not be derived again stay, unless something behind them was edited."""
    keys = {cell.key for cell in (*new.cells, *rest.cells)}
    # Where a study is one design, what it no longer has for a respondent does not linger.
    axes = 3 if new.study.is_one_design or old.study.is_one_design else 4
    places = {cell.place[:axes] for cell in new.cells}
    for cell in old.cells:
        is_derived = (cell.model, cell.vintage) in rest.covers or cell.place[:axes] in places
        if not (is_derived or cell.key in keys or edits.of(cell)):
            yield cell


def _begun(cells: list[Cell], earlier: dict[str, Cell], logged: LogSummary) -> Iterator[Cell]:
    """Of cells that a command leaves out, the repetitions that were planned or asked before."""
    asked = defaultdict(set)
    for key, rep in (*logged.failures, *logged.ledger.ordered()):
        asked[key].add(rep)
    for cell in cells:
        reps = {*asked.get(cell.key, ()), *logged.answers(cell)}
        if cell.key in earlier:
            reps.update(trial.rep for trial in earlier[cell.key].trials())
        if reps:
            yield cell.with_only(reps)


def _grown(cell: Cell, earlier: Cell | None, logged: LogSummary) -> Cell:
    """`cell` with every repetition that was planned or answered before."""
    answered = logged.answers(cell)
    reps = max(cell.reps, earlier.reps if earlier else 0, *answered)
    dropped = tuple(rep for rep in earlier.dropped if rep > cell.reps) if earlier else ()
    return replace(cell, reps=reps, dropped=dropped) if reps != cell.reps else cell


def _with_outcomes(plan: Plan, old: Manifest, notices: list[str]) -> Plan:
    """A publisher's outcomes stay unless the plan has others, and never go back in time unasked.

    Those of a user's own file are what the file says now.
    """
    study, outcomes, files = plan.manifest.study, dict(plan.manifest.outcomes), dict(plan.files)
    said = []
    for name, was in old.outcomes.items():
        if name not in study.questions or series_mark(study, name) != series_mark(old.study, name):
            continue
        if name in outcomes and study.is_own(name):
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


def _check_waits(cells: list[Cell], logged: LogSummary, ordered: Collection[TrialKey]) -> None:
    """A command buys only what it names, so no trial may wait for one that it leaves out."""
    if not any(cell.waits for cell in cells):
        return
    held = logged.held_up()[1]  # Those wait, and the run says for what.
    missing = [trial for trial in logged.missing(cells) if not logged.is_settled(trial)]
    coming = {*ordered, *(trial.key for trial in missing)}
    free = [trial for trial in reversed(missing) if trial.key not in held]
    waiting = {(wait, trial.rep): trial for trial in free for wait in trial.cell.waits}
    for (wait, rep), trial in reversed(waiting.items()):
        sources = [Trial(cell, rep) for cell in logged.waits.sources(wait)]
        if not sources or not all(t.key in coming or logged.is_answered(t) for t in sources):
            whose = "the others' answers" if trial.cell.after else "its earlier answers"
            raise InputError(
                f"The prompt of {trial} quotes {whose}, and this command leaves some of those out. "
                "Ask for them first, or run the whole study."
            )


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


def _without_rejected_models(kept: list[Cell], new: Manifest, logged: LogSummary) -> list[Cell]:
    """A model that only ever gave errors, such as a misspelt one, does not stay pending forever."""
    waiting = {cell.model for batch in logged.ledger.open_batches() for cell in batch.cells}
    rejected = {label for label, own in logged.models.items() if set(own.verdicts) == {"errors"}}
    dropped = rejected - waiting - set(new.study.models)
    return [cell for cell in kept if cell.model not in dropped]


def _manifest(old: Manifest, new: Manifest, cells: list[Cell], command: str) -> Manifest:
    was, now, asked = old.study, new.study, new.asked
    study = now.model_copy(
        update={
            "models": [*asked.models, *was.models, *now.models],
            "personas": [*now.personas, *was.personas],
            "vintages": sorted({*asked.vintages, *was.vintages, *now.vintages}),
            "model": was.model | asked.models | now.model,
            "persona": was.persona | now.persona,
            "variants": now.variants | was.variants | asked.variants | now.variants,
        }
    )
    # A replay brings what its source was asked, and the folder may have been asked for more.
    for_both = {
        "vintages": sorted({*old.asked.vintages, *asked.vintages}),
        "live": None if asked.live is None else sorted({*(old.asked.live or ()), *asked.live}),
    }
    whole = replace(
        new,
        study=study,
        asked=asked.model_copy(update=for_both),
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


@cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = "not installed"
    return found
