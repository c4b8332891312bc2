"""From a study to its cells, prompts and data, before anything is written or bought."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from harness import wordlists
from harness._util.errors import HarnessError, InputError, unknown
from harness._util.files import file_sha256
from harness._util.output import tell
from harness.data import DataFolder
from harness.data.names import LATEST, vintage_month
from harness.experiment.asked import with_command
from harness.experiment.cells import Conversations, Covered, Sources
from harness.experiment.coding import make_coders
from harness.experiment.live_data import Loaded, Scenes, table_mark
from harness.experiment.resolve import resolve
from harness.experiment.respondents import Everyone, load_personas, respondents
from harness.experiment.scenes import load_outcomes, published
from harness.store.folder import Plan, RunFolder
from harness.store.manifest import Cell, Manifest, VintageRecord
from harness.store.memory import Asked, Draws
from harness.study.contrasts import check_contrasts
from harness.study.definitions import prompt_mark, study_marks
from harness.study.design import Study
from harness.study.documents import Document, files_in
from harness.study.factors import Conditions
from harness.study.personas import Respondent, plain_id
from harness.study.prompt import PromptMaker, Scene
from harness.study.templates import keys_used
from harness.study.wording import Wording

MAX_CELLS = 500_000
MAX_TRIALS = 1_000_000
_NOBODY_TO_ASK = "No respondent or document belongs to any of these vintages."


@dataclass(frozen=True)
class Rest:
    """The part of a folder's design that a command leaves out, derived again from the study."""

    cells: list[Cell] = field(default_factory=list)
    covers: set[tuple[str, str]] = field(default_factory=set)
    """Each model and vintage whose cells are all here or in the command's plan."""


def make_plan(
    written: Study,
    chosen: Study,
    data: DataFolder,
    run: RunFolder | None = None,
    earlier: Manifest | None = None,
    *,
    only: Sequence[str] | None = None,
    with_rest: bool = True,
    with_outcomes: bool = True,
) -> tuple[Plan, Rest]:
    """The plan of `chosen`, which is the `written` study under a command's flags.

    It goes on from the wording and the draws of `run`, whose manifest is `earlier`. `only` narrows
    the respondents to these ids.
    """
    study = resolve(chosen, data)
    wording = run.wording() if run else Wording()
    coders = make_coders(chosen, wording)
    asked = with_command(earlier, written, chosen, study, only)
    documents = study.documents.read(study.located(study.documents.path)) if study.documents else []
    everyone, draws, population = _everyone(written, study, wording, documents, asked, earlier)
    if not (only or study.has_many_respondents):
        only = study.persona_names
    if not everyone:
        raise InputError(_NOBODY_TO_ASK)
    chosen_people = _narrowed(everyone, only)
    _check_careers(chosen_people, study.vintages)
    study = study.with_respondents(everyone).model_copy(update={"population": population})
    known = {
        "model": {*written.models, *asked.models},
        "vintage": {*written.vintages, *asked.vintages},
    }
    check_contrasts(study, known)
    panels = {name: _panel(study, chosen_people, name) for name in study.vintages}
    conditions = Conditions(study.variants)
    size = sum(len(conditions.of(each)) for panel in panels.values() for each in panel)
    coded = (turn for each in study.coding.values() for turn in study.turns_coded(each))
    check_size(size * len(study.models) * len([*study.turns, *coded]), study.reps)

    scenes = Scenes(study, documents, run, asked.live or ())
    at_hand = DataFolder(data.path, offline=True)
    if earlier:
        scenes.recover(earlier, at_hand)
    covered = _covered(written, asked, earlier.asked if earlier else Asked())
    planner = _Planner(study, asked, wording, scenes, everyone, covered, data)
    panels = {name: panel for name, panel in panels.items() if panel}
    for vintage in panels:
        planner.add(scenes.to_ask(vintage, data))
    cells: list[Cell] = []
    for vintage, panel in panels.items():
        seats: dict[str, list[Respondent]] = {variant: [] for variant in study.variants}
        for respondent in panel:
            for variant in conditions.of(respondent):
                seats[variant].append(respondent)
        for variant, own in seats.items():
            for respondent in own:
                cells += planner.cells(study.models, respondent, vintage, variant)
    if not cells:
        raise InputError(_NOBODY_TO_ASK)
    planner.check_factors()
    _check_distinct(_last_turns(cells), planner.request)
    rest = planner.rest(cells, at_hand) if with_rest else Rest()

    files = planner.files() | scenes.files
    lists = wordlists.own_texts(*study.folders)
    files |= {f"data/wordlists/{name}": text for name, text in lists.items()}
    kept = list(earlier.vintages.values()) if earlier else []
    outcomes, texts = (
        load_outcomes(study, data, planner.records.values(), kept) if with_outcomes else ({}, {})
    )
    listed = list(study.personas) if written.has_many_respondents else written.persona_names
    manifest = Manifest(
        study, planner.records, outcomes, cells, planner.definitions(), written.models, listed,
        asked=asked.model_copy(update={"unkept": sorted(scenes.lost)}), draws=draws,
        coders=coders, own_files=_own_files(study),
    )  # fmt: skip
    return Plan(manifest, planner.prompts | manifest.coder_texts, files | texts), rest


def _own_files(study: Study) -> dict[str, dict[str, str]]:
    files = {}
    if study.population:
        files["population"] = [study.located(study.population.file)]
    if study.documents:
        files["documents"] = files_in(study.located(study.documents.path))
    return {use: {path.name: file_sha256(path) for path in own} for use, own in files.items()}


def _covered(written: Study, asked: Asked, before: Asked) -> Covered:
    """What a command asks is kept for good, so it must never change what others remember."""
    listed = {*written.vintages, *(asked.live or ())} - {LATEST}
    every = sorted({*listed, *asked.vintages}, key=vintage_month)
    last = max(map(vintage_month, {*listed, *before.vintages}), default="")
    for name in set(asked.vintages) - listed - set(before.vintages) if written.memory else ():
        if vintage_month(name) < last:
            raise InputError(
                f"The study has a memory, and its later vintages would not remember {name}, "
                "since it is not among the study's `vintages`. List it there."
            )
    return Covered(listed, every)


def _everyone(
    written: Study,
    study: Study,
    wording: Wording,
    documents: list[Document],
    asked: Asked,
    earlier: Manifest | None,
) -> Everyone:
    """They are drawn for the study as it is written, whatever part of it a command asks for."""
    named = [name for name in written.vintages if name != LATEST]
    drawn_for = named or asked.live or study.vintages
    others = dict.fromkeys(written.persona_names) | asked.personas
    personas = load_personas(study, wording, others, earlier.study.persona if earlier else {})
    whole = study.model_copy(update={"vintages": drawn_for})
    draws = earlier.draws if earlier else Draws()
    return respondents(whole, personas, documents, draws, asked.vintages, is_live=not named)


class _Planner:
    """Makes cells, and gathers the prompts, data and definitions behind them."""

    def __init__(
        self,
        study: Study,
        asked: Asked,
        wording: Wording,
        scenes: Scenes,
        everyone: list[Respondent],
        covered: Covered,
        data: DataFolder,
    ) -> None:
        self._everyone, self._covered, self._data = everyone, covered, data
        self._study, self._asked, self._wording, self._scenes = study, asked, wording, scenes
        self._variants = study.variants | asked.variants
        self._identities = {label: model.identity for label, model in asked.models.items()}
        # Models that are replayed keep the wording of their recording.
        self._wordings: dict[str, Wording] = {}
        for label, model in asked.models.items():
            if not model.recording:
                self._wordings[label] = wording
                continue
            with suppress(InputError):  # The command has checked those that it names.
                recording = RunFolder.find_recording(model.recording, study.folder)
                self._wordings[label] = recording.wording()
        self._makers: dict[tuple[str, Wording], PromptMaker] = {}
        self._planned: dict[Wording, Conversations] = {}
        self._loaded: dict[str, Scene] = {}
        self._histories: dict[str, str] = {}
        self.records: dict[str, VintageRecord] = {}
        self.prompts: dict[str, str] = {}

    def add(self, loaded: Loaded) -> Scene:
        scene, record, files = loaded
        if self._study.memory:
            scene = replace(scene, outcomes=published(self._study, loaded))
        self._loaded[scene.vintage], self.records[scene.vintage] = scene, record
        self._histories |= files
        return scene

    def cells(
        self, models: Sequence[str], respondent: Respondent, vintage: str, variant: str
    ) -> list[Cell]:
        """One conversation's cells, for each model."""
        cells: list[Cell] = []
        for wording in dict.fromkeys(self._wordings[label] for label in models):
            own = self._conversations(wording).of(respondent, vintage, variant)
            cells += (cell for cell in own if cell.model in models)
        return cells

    def _conversations(self, wording: Wording) -> Conversations:
        if wording not in self._planned:
            models = {m: self._identities[m] for m, own in self._wordings.items() if own == wording}
            panel = partial(_panel, self._study, self._everyone)
            sources = Sources(self._scene, panel, partial(self._maker, wording=wording))
            self._planned[wording] = Conversations(
                self._study, models, self._covered, sources, self.prompts
            )
        return self._planned[wording]

    def _scene(self, vintage: str) -> Scene:
        return self._loaded.get(vintage) or self.add(self._scenes.past(vintage, self._data))

    def rest(self, planned: list[Cell], data: DataFolder) -> Rest:
        """What cannot be derived, such as a vintage whose data are not at hand, stops nothing."""
        rest, places, self._data = Rest(), {cell.place for cell in planned}, data
        taken = {self.request(cell) for cell in _last_turns(planned)}
        conditions = Conditions(self._variants)
        for vintage in self._asked.vintages:
            if vintage in self._scenes.lost:
                continue
            try:
                self._scene(vintage)
            except HarnessError:
                if self._study.memory:  # The later vintages cannot be derived without it.
                    break
                continue
            rest.covers.update((label, vintage) for label in self._wordings)
            panel = _panel(self._study, self._everyone, vintage)
            if only := set(map(plain_id, self._asked.only.get(vintage, ()))):
                panel = [each for each in panel if plain_id(each.id) in only]
            for respondent in panel:
                for variant in conditions.of(respondent):
                    place = respondent.id, vintage, variant
                    models = [label for label in self._wordings if (label, *place) not in places]
                    with suppress(InputError):
                        cells = self.cells(models, respondent, vintage, variant)
                        ends = {cell.model: self.request(cell) for cell in cells}
                        rest.cells.extend(c for c in cells if ends[c.model] not in taken)
                        taken.update(ends.values())
        return rest

    def request(self, cell: Cell) -> object:
        """Before there is anything to remember, variants with and without memory share one."""
        return cell.key, self._variants[cell.variant].remembers

    def check_factors(self) -> None:
        texts = [
            text for maker in self._makers.values() for text in maker.templates.sources.values()
        ]
        texts = list({*texts, *self._study.texts})
        for name in self._study.factor:
            if not any(keys_used(text, "values", [name]) for text in texts):
                raise InputError(
                    f"No template uses the factor {name!r}. Put {{{{ values.{name} }}}} in the "
                    "text of a turn or of a question."
                )

    def definitions(self) -> dict[str, str]:
        found = study_marks(self._study)
        found |= {f"vintage {name}": table_mark(scene) for name, scene in self._loaded.items()}
        for (name, wording), maker in self._makers.items():
            if wording == self._wording and maker.has_rendered:
                parts = self._variants[name], maker.names, maker.templates.sources
                found[f"prompt {name}"] = prompt_mark(self._study, *parts)
        return found

    def files(self) -> dict[str, str]:
        files = dict(self._histories)
        for (_, wording), maker in self._makers.items():
            if wording == self._wording and maker.has_rendered:
                sources = maker.templates.sources
                files |= {f"templates/used/{stem}.j2": text for stem, text in sources.items()}
        return files | {f"templates/{name}": text for name, text in self._wording.files().items()}

    def _maker(self, variant: str, wording: Wording) -> PromptMaker:
        if (variant, wording) not in self._makers:
            maker = PromptMaker(self._study, self._variants[variant], wording)
            self._makers[variant, wording] = maker
        return self._makers[variant, wording]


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
    """Those who take part in a vintage. A persona does not before its career starts."""
    month = vintage_month(vintage)
    panel = [
        each
        for each in asked
        if (each.months is None or month in each.months)
        and (each.persona.career_start or month) <= month
    ]
    if study.documents and study.documents.each:
        read = list({each.document for each in panel if each.document})
        shown = set(study.documents.shown_at(read, vintage))
        panel = [each for each in panel if each.document in shown]
    return panel


def _check_careers(asked: list[Respondent], vintages: list[str]) -> None:
    months = set(map(vintage_month, vintages))
    for each in asked:
        if (start := each.persona.career_start) and start > max(months):
            raise InputError(
                f"Persona {each.id!r} starts work in {start}, after vintage {max(months)}."
            )
        if start and start > min(months) and not each.document:
            tell(f"Persona {each.id!r} starts work in {start}, and is not asked before then.")


def _last_turns(cells: list[Cell]) -> list[Cell]:
    return list({cell.place: cell for cell in cells}.values())


def _check_distinct(cells: list[Cell], request: Callable[[Cell], object]) -> None:
    """Two cells with one key would share their answers, and pass for independent samples."""
    seen: dict[object, Cell] = {}
    for cell in cells:
        if (twin := seen.setdefault(request(cell), cell)) is not cell:
            kinds = zip(
                ("Models", "Personas", "Vintages", "Variants"), twin.place, cell.place, strict=True
            )
            kind, one, other = next(found for found in kinds if found[1] != found[2])
            raise InputError(f"{kind} {one!r} and {other!r} make the very same request.")
