"""The data of a vintage that was asked for as "latest". A folder keeps them, in `data/live/`.

The files that they came from move on, so nothing else could give that vintage's prompts again.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from typing import Self

import pandas as pd

from analysis.transforms import PANDAS_FREQUENCY
from harness._util.errors import HarnessError, InputError
from harness._util.output import tell
from harness._util.settings import Settings
from harness.data import DataFolder
from harness.experiment.scenes import Files, load_scene
from harness.store.folder import RunFolder, series_file
from harness.store.manifest import Manifest, VintageRecord
from harness.study.definitions import mark, scene_marks
from harness.study.design import Study
from harness.study.documents import Document
from harness.study.prompt import Scene
from harness.study.questions import Periods
from harness.study.tables import Shown, Table

Loaded = tuple[Scene, VintageRecord, Files]

# In standard deviations. Even two indexes of the same prices differ by several times as much.
_TYPICAL_REVISION = 0.1
# In standard deviations plus a tenth of the level. No revision of a whole history is so large.
_NO_REVISION = 3


class _KeptTable(Settings):
    frequency: str
    columns: list[Shown]
    rows: dict[str, list[str]]


class _Kept(Settings):
    record: VintageRecord
    tables: list[_KeptTable]
    possible: dict[str, tuple[float, float]]
    survey: dict[str, dict[str, float]]
    documents: list[Document]
    histories: dict[str, str]
    """By question, the text of its file in `data/`."""

    @classmethod
    def of(cls, study: Study, loaded: Loaded) -> Self:
        scene, record, files = loaded
        tables = []
        for table in scene.tables:
            rows = zip(map(str, table.cells.index), table.cells.to_numpy().tolist(), strict=True)
            tables.append(
                _KeptTable(frequency=table.frequency, columns=table.columns, rows=dict(rows))
            )
        return cls(
            record=record,
            tables=tables,
            possible=scene.possible,
            survey={name: own.rename(str).to_dict() for name, own in scene.survey.items()},
            documents=scene.documents,
            histories={
                name: files[series_file(study, name, scene.vintage).name] for name in scene.possible
            },
        )

    def loaded(self, study: Study, vintage: str) -> Loaded:
        tables = []
        for table in self.tables:
            index = pd.PeriodIndex(list(table.rows), freq=PANDAS_FREQUENCY[table.frequency])
            names = [column.name for column in table.columns]
            cells = pd.DataFrame(list(table.rows.values()), index, names, dtype=object)
            tables.append(Table(table.frequency, table.columns, cells))
        periods = {
            name: self.record.periods[name] if question.series else Periods()
            for name, question in study.questions.items()
        }
        survey = {name: pd.Series(medians) for name, medians in self.survey.items()}
        scene = Scene(vintage, periods, tables, self.possible, survey, self.documents)
        files = {series_file(study, q, vintage).name: text for q, text in self.histories.items()}
        return scene, self.record.model_copy(update={"periods": periods}), files


class Scenes:
    """Reads a study's vintages, and keeps each live one as it was when it was first read."""

    def __init__(
        self, study: Study, documents: list[Document], run: RunFolder | None, live: Collection[str]
    ) -> None:
        self._study, self._documents, self._run, self._live = study, documents, run, live
        self.files = Files()
        """The kept data that were used or made, for the run folder."""
        self.lost: set[str] = set()
        """The live vintages of an older format whose data could not be recovered."""

    def to_ask(self, vintage: str, data: DataFolder) -> Loaded:
        """A live vintage follows the files until its first answer is bought."""
        if vintage not in self._live:
            return self._today(vintage, data)
        name = _file_name(self._study, vintage)
        if not (self._run and (kept := self._kept(name, vintage))):
            return self._keep(self._study, self._today(vintage, data))
        try:
            now = self._today(vintage, data)
        except HarnessError:
            if not self._run.has_bought(vintage):
                raise
            return self._keep(self._study, kept)
        if (table_mark(now[0]), now[0].documents) == (table_mark(kept[0]), kept[0].documents):
            return self._keep(self._study, kept)
        if not self._run.has_bought(vintage):
            return self._keep(self._study, now)
        if _is_another(kept, now):
            return now
        tell(
            f"The data of {vintage} have changed since it was first asked, and its prompts stay as "
            f"they were then. To ask on today's data, delete {self._run.path / name}."
        )
        return self._keep(self._study, kept)

    def past(self, vintage: str, data: DataFolder) -> Loaded:
        """A vintage that the command leaves out.

        Each month, a user may point the study at a newer file, or move its `last_actual`. A live
        vintage then keeps its data, provided that they are of the same series.
        """
        if vintage not in self._live:
            return self._today(vintage, data)
        name = _file_name(self._study, vintage)
        if kept := self._kept(name, vintage):
            with suppress(HarnessError):
                # Its answers must not be scored on the outcomes of another series.
                if self._study.data.own and _is_another(kept, now := self._today(vintage, data)):
                    return now
            return self._keep(self._study, kept)
        now, alike = self._today(vintage, data), name.rpartition("-")[0]
        on_disk = self._run.path.glob(f"{alike}-*.json") if self._run else ()
        others = {f"data/live/{path.name}" for path in on_disk} | set(self.files)
        for other in sorted(each for each in others if each.startswith(alike)):
            if (kept := self._kept(other, vintage)) and _is_revision(kept, now):
                return self._keep(self._study, kept)
        return now

    def _today(self, vintage: str, data: DataFolder) -> Loaded:
        return load_scene(self._study, data, vintage, self._documents)

    def _kept(self, name: str, vintage: str) -> Loaded | None:
        text = self.files.get(name)
        if text is None and self._run and (self._run.path / name).is_file():
            text = self._run.text(name)
        if text is None:
            return None
        try:
            return _Kept.model_validate(json.loads(text)).loaded(self._study, vintage)
        except (ValueError, LookupError):
            raise InputError(f"{name} in the run folder is damaged.") from None

    def recover(self, earlier: Manifest, data: DataFolder) -> None:
        """Format 2 did not keep a live vintage's tables, but its prompts show them."""
        if self._run is None:
            return
        places = {"folder", "inherited_folders"}
        then = earlier.study.model_copy(update={n: getattr(self._study, n) for n in places})
        self.lost = set(earlier.asked.unkept)
        for vintage in (name for name in earlier.vintages if name in self._live):
            if earlier.asked.live is None or vintage in earlier.asked.unkept:
                try:
                    self._keep(then, self._from_prompts(self._run, earlier, then, vintage, data))
                except HarnessError:
                    self.lost.add(vintage)

    def _from_prompts(
        self, run: RunFolder, earlier: Manifest, study: Study, vintage: str, data: DataFolder
    ) -> Loaded:
        cells = reversed([cell for cell in earlier.cells if cell.vintage == vintage])
        prompts = {(cell.variant, cell.turn): cell.prompt for cell in cells}
        text = "\n".join(map(run.prompt, prompts.values()))
        documents = [each for each in self._documents if each.text in text] or self._documents
        scene, _, files = load_scene(study, data, vintage, documents)
        if table_mark(scene) != earlier.definitions.get(f"vintage {vintage}"):
            scene = replace(scene, tables=[_as_shown(table, text) for table in scene.tables])
        if table_mark(scene) != earlier.definitions.get(f"vintage {vintage}"):
            raise InputError(f"The prompts of {vintage} do not show its tables.")
        return scene, earlier.vintages[vintage], {name: run.text(name) for name in files}

    def _keep(self, study: Study, loaded: Loaded) -> Loaded:
        kept = _Kept.of(study, loaded).model_dump()
        self.lost.discard(loaded[0].vintage)
        self.files[_file_name(study, loaded[0].vintage)] = json.dumps(kept) + "\n"
        return loaded


def table_mark(scene: Scene) -> str:
    """Of the figures that a vintage shows."""
    survey = [(name, medians.round(2).tolist()) for name, medians in scene.survey.items()]
    return mark(*(table.cells.to_numpy().tolist() for table in scene.tables), *survey)


def _file_name(study: Study, vintage: str) -> str:
    """Other settings choose other data, and undoing them finds the earlier file again."""
    return f"data/live/{vintage}-{'-'.join(scene_marks(study))}.json"


def _is_revision(kept: Loaded, now: Loaded) -> bool:
    """Whether the histories differ no more than two editions of one series usually do."""
    return all(moved <= _TYPICAL_REVISION * was.std() for was, moved in _changes(kept, now))


def _is_another(kept: Loaded, now: Loaded) -> bool:
    """Whether a history has changed so much that the file must hold another series."""
    return any(
        moved > _NO_REVISION * (was.std() + abs(was.median()) / 10)
        for was, moved in _changes(kept, now)
    )


def _changes(kept: Loaded, now: Loaded) -> Iterator[tuple[pd.Series, float]]:
    """Each kept history, with the median change in its figures since."""
    for name in kept[2]:
        texts = kept[2][name], now[2][name]
        was, today = (pd.read_csv(StringIO(text), index_col=0).iloc[:, 0] for text in texts)
        yield was, float((was - today).abs().median())


def _as_shown(table: Table, prompts: str) -> Table:
    cells = table.cells.copy()
    for position, period in enumerate(cells.index):
        if found := re.search(rf"^{period},(.*)$", prompts, re.MULTILINE):
            row = found[1].split(",")
            if len(row) == len(table.columns):
                cells.iloc[position] = row
    return replace(table, cells=cells)
