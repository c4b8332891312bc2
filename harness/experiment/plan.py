"""From a study to its cells, prompts and data, before anything is written or bought."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from harness import wordlists
from harness._util.errors import InputError, unknown
from harness._util.files import sha256
from harness._util.output import tell
from harness.data import DataFolder
from harness.data.names import vintage_month
from harness.experiment.resolve import resolve
from harness.experiment.respondents import respondents
from harness.experiment.scenes import load_outcomes, load_scene
from harness.providers.reading import fewest_tokens
from harness.store.folder import Plan
from harness.store.manifest import Cell, Manifest
from harness.study.definitions import digest, mark, prompt_mark, study_marks
from harness.study.design import Study
from harness.study.personas import Respondent
from harness.study.prompt import Prompt, PromptMaker, Scene
from harness.study.vintages import LATEST
from harness.study.wording import Wording

MAX_CELLS = 500_000
MAX_TRIALS = 1_000_000


def make_plan(
    study: Study,
    folder: DataFolder,
    wording: Wording,
    recorded: Mapping[str, Wording],
    earlier: Manifest | None = None,
    only: Sequence[str] | None = None,
    written_vintages: Sequence[str] = (),
    with_outcomes: bool = True,
) -> Plan:
    """Models that are replayed keep the wording of their recording, which `recorded` gives.

    `earlier` is what the run folder holds, and `only` narrows the respondents to these ids. They
    are drawn for the study's `written_vintages`, whichever of those a command asks for.
    """
    study = resolve(study, folder)
    documents = study.documents.read(study.located(study.documents.path)) if study.documents else []
    drawn_for = [name for name in written_vintages if name != LATEST] or study.vintages
    everyone = respondents(
        study.model_copy(update={"vintages": drawn_for}), wording, documents, earlier
    )
    asked = _narrowed(everyone, only)
    study = study.with_respondents(asked)
    asked = _in_work(asked, study.vintages)
    panels = {name: _panel(study, asked, name) for name in study.vintages}
    size = sum(1 if r.variant else len(study.variants) for panel in panels.values() for r in panel)
    check_size(size * len(study.models) * len(study.turns), study.reps)
    wordings = {label: recorded.get(label, wording) for label in study.models}
    makers = {
        (name, used): PromptMaker(study, variant, used)
        for name, variant in study.variants.items()
        for used in (wording, *wordings.values())
    }
    cells, prompts = list[Cell](), dict[str, str]()
    files, records, definitions = dict[str, str](), {}, study_marks(study)
    for vintage in (name for name, panel in panels.items() if panel):
        scene, records[vintage], histories = load_scene(study, folder, vintage, documents)
        files |= histories
        definitions[f"vintage {vintage}"] = _scene_mark(scene)
        for (variant, used), maker in makers.items():
            models = {m: study.model[m].identity for m in study.models if wordings[m] == used}
            for respondent in (r for r in panels[vintage] if r.variant in (None, variant)):
                turns = maker.prompts(scene, respondent)
                place = respondent, vintage, variant
                cells += _cells(models, *place, turns, study.reps, prompts)
    if not cells:
        raise InputError("No respondent or document belongs to any of these vintages.")
    _check_distinct([cell for cell in cells if cell.turn == study.turns[-1].name])
    for name, level in study.variants.items():
        if not (maker := makers[name, wording]).has_rendered:
            continue
        sources = maker.templates.sources
        definitions[f"prompt {name}"] = prompt_mark(study, level, maker.names, sources)
        if wording in wordings.values():
            files |= {f"templates/used/{stem}.j2": text for stem, text in sources.items()}
    files |= {f"templates/{name}": text for name, text in wording.files().items()}
    lists = wordlists.own_texts(*study.folders)
    files |= {f"data/wordlists/{name}": text for name, text in lists.items()}
    known = list(earlier.vintages.values()) if earlier else []
    outcomes, texts = (
        load_outcomes(study, folder, records.values(), known) if with_outcomes else ({}, {})
    )
    listed = [respondent.id for respondent in everyone]
    manifest = Manifest(study, records, outcomes, cells, definitions, study.models, listed)
    return Plan(manifest, prompts, files | texts)


def check_size(cells: int, reps: int) -> None:
    if cells > MAX_CELLS or cells * reps > MAX_TRIALS:
        raise InputError(
            f"The study has {cells * reps:,} trials in {cells:,} cells. "
            f"The limits are {MAX_TRIALS:,} and {MAX_CELLS:,}."
        )


def _narrowed(everyone: list[Respondent], only: Sequence[str] | None) -> list[Respondent]:
    by_id = {respondent.id: respondent for respondent in everyone}
    for name in only or ():
        if name not in by_id:
            raise unknown("respondent", name, by_id)
    return [by_id[name] for name in only] if only else everyone


def _panel(study: Study, asked: list[Respondent], vintage: str) -> list[Respondent]:
    """Those who take part in a vintage."""
    month = vintage_month(vintage)
    panel = [each for each in asked if each.months is None or month in each.months]
    if study.documents and study.documents.each:
        read = list({each.document for each in panel if each.document})
        shown = set(study.documents.shown_at(read, vintage))
        panel = [each for each in panel if each.document in shown]
    return panel


def _in_work(asked: list[Respondent], vintages: list[str]) -> list[Respondent]:
    """A persona takes no part in the vintages before its career starts."""
    months, found = set(map(vintage_month, vintages)), []
    for each in asked:
        if (start := each.persona.career_start) and start > max(months):
            raise InputError(
                f"Persona {each.id!r} starts work in {start}, after vintage {max(months)}."
            )
        if start and start > min(months):
            each = replace(each, months=frozenset(month for month in months if month >= start))
            if not each.document:
                tell(f"Persona {each.id!r} starts work in {start}, and is not asked before then.")
        found.append(each)
    return found


def _cells(
    models: Mapping[str, object],
    respondent: Respondent,
    vintage: str,
    variant: str,
    turns: list[Prompt],
    reps: int,
    prompts: dict[str, str],
) -> Iterator[Cell]:
    """One conversation's cells, for each model. Its texts are added to `prompts`."""
    for label, identity in models.items():
        after = None
        for turn in turns:
            prompt_hash, fewest = _fingerprint(turn.text)
            prompts[prompt_hash] = turn.text
            # Two people with the same text are still two people.
            facts = {
                "respondent": respondent.id if respondent.is_sampled else None,
                "system": turn.system_length,
                "after": after,
            }
            further = [(name, value) for name, value in facts.items() if value]
            key = digest(identity, turn.form.answer_schema, prompt_hash, *further)
            place = label, respondent.id, vintage, variant
            yield Cell(
                *place, reps, key, prompt_hash, turn.prefix_length, turn.form, fewest,
                turn=turn.turn, after=after, system_length=turn.system_length,
            )  # fmt: skip
            after = key


@lru_cache(maxsize=64)
def _fingerprint(text: str) -> tuple[str, int]:
    return sha256(text), fewest_tokens(text)


def _scene_mark(scene: Scene) -> str:
    survey = [(name, medians.round(2).tolist()) for name, medians in scene.survey.items()]
    return mark(*(table.cells.to_numpy().tolist() for table in scene.tables), *survey)


def _check_distinct(cells: list[Cell]) -> None:
    """Two cells with one key would share their answers, and pass for independent samples."""
    seen: dict[str, Cell] = {}
    for cell in cells:
        if (twin := seen.setdefault(cell.key, cell)) is not cell:
            kinds = zip(
                ("Models", "Personas", "Vintages", "Variants"), twin.place, cell.place, strict=True
            )
            kind, one, other = next(found for found in kinds if found[1] != found[2])
            raise InputError(f"{kind} {one!r} and {other!r} make the very same request.")
