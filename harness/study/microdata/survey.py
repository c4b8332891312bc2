"""The columns that a study names in its population's table, each with its type."""

import re
from collections import ChainMap
from pathlib import Path

import numpy as np
import pandas as pd

from harness._util.errors import InputError
from harness.data.rows import column_name, garbled, read_rows
from harness.study.design import Study
from harness.study.microdata import expressions, strays, waves
from harness.study.microdata.columns import (
    BLANKS,
    Cell,
    Column,
    Kind,
    Notation,
    decimal_mark,
    typed,
)
from harness.study.microdata.expressions import PREVIOUS
from harness.study.population import Population

_MOST_LISTED = 12


class Survey:
    """Rows are known by their position here. `where` gives a row as the user sees it."""

    def __init__(self, study: Study, settings: Population, path: Path) -> None:
        self.settings = settings
        self.text = expressions.text_expression(settings.text)
        self.conditions = expressions.conditions(settings.filter)
        self._expressions = [self.text, *self.conditions]
        self._questions = [question for question in study.question.values() if question.human]
        in_expressions = [name for each in self._expressions for name in each.columns]
        humans = [question.human for question in self._questions]
        named = [settings.born, settings.age, *settings.by, *settings.bands, *study.strata, *humans]
        named += [settings.meeting, *study.columns_asked]
        compared = (name for each in study.contrasts.values() for name in each.levels)
        named += [name for name in compared if name not in study.factor]
        kept = [*in_expressions, *(column_name(name) for name in named if name)]
        others = [column_name(n) for n in (settings.id, settings.weight, settings.vintages) if n]
        names = list(dict.fromkeys(name.rpartition(".")[2] for name in (*others, *kept)))
        self._rows = rows = read_rows(path, names, settings.encoding, settings.sheet)
        self.name = rows.name
        is_panel = any("." in name for name in kept)
        if PREVIOUS in kept and (is_panel or not rows.has(PREVIOUS)):
            is_panel, kept = True, [name for name in kept if name != PREVIOUS]
            names.remove(PREVIOUS)
        declared = settings.missing if isinstance(settings.missing, dict) else ()
        for name in (*names, *settings.labels, *settings.carry, *settings.as_text, *declared):
            rows.position(name)

        self._cells = strays.people_only(
            rows, rows.position(settings.id), self.is_text(settings.id)
        )
        if self._cells.empty:
            raise InputError(f"{self.name} has no rows under its header.")
        self.people, self.ids = self._ids()
        self._times: np.ndarray | None = None
        self.months = self._months() if settings.vintages else None
        """For each row, those in which it takes part. None stands for a cell that is no date."""
        typed_names = [*kept, *filter(None, [settings.weight])]
        positions = {rows.position(name.rpartition(".")[2]) for name in typed_names}
        self._columns = self._typed(sorted(positions), names)
        self._earlier: np.ndarray | None = None
        self._twins = np.full(len(self.people), -1)
        if settings.carry or is_panel:
            self._follow_people(is_panel)
        own = {rows.position(name) for name in kept if "." not in name}
        self.kept = [column for position, column in self._columns.items() if position in own]
        """Those that results hold, in the file's order."""
        self._named: dict[str, Column] = {}
        self._check_comparisons()

    def __getitem__(self, name: str) -> Column:
        if name not in self._named:
            self._named[name] = self._column(name)
        return self._named[name]

    def _column(self, name: str) -> Column:
        if self._earlier is not None and name == PREVIOUS:
            cells, codes = [Cell("", 1, 1), Cell("")], np.where(self._earlier < 0, -1, 0)
            return Column(name, cells, codes, self._earlier, {}, is_numeric=False)
        if self._earlier is not None and name.startswith(f"{PREVIOUS}."):
            return self[name.partition(".")[2]].taken_from(self._earlier)
        return self._columns[self._rows.position(name)]

    def read_by(self, expression: expressions.Expression) -> dict[str, Column]:
        """The columns that it needs, with one that says whether there was a wave before."""
        has_earlier = any("." in name for name in expression.columns)
        return {
            name: self[name] for name in [*expression.columns, *([PREVIOUS] if has_earlier else [])]
        }

    def where(self, row: int) -> str:
        return f"{self.name}, row {self._cells.index[row]}"

    def refusal(self, column: Column, rows: np.ndarray, problem: str = "") -> InputError:
        """For the flaw in the first of these rows, or for another `problem` with their cells."""
        cell, where = column[rows[0]], self.where(int(column.sources[rows[0]]))
        said = f"{where}: {cell.text[:40]!r} in column {column.name!r}"
        if cell.flaw == "garbled":
            return garbled(said)
        if cell.flaw == "two numbers":
            return InputError(f'{said} could be two numbers. Set population.decimal to "." or ",".')
        cells = [column.cells[code] for code in pd.unique(column.codes[rows])][:_MOST_LISTED]
        codes = ", ".join(f'"{c.text[:40]}"' if c.value is None else str(c.value) for c in cells)
        remedy = f"If that stands for no answer, set missing.{column.name} = [{codes}]"
        if problem:
            return InputError(f"{said} {problem}. {remedy} under [population].")
        return InputError(
            f"{said} is not a number. {remedy} under [population]. If it stands for a number, "
            f"give it as that number's label in labels.{column.name}. If the study needs no "
            f'number from this column, set as_text = ["{column.name}"].'
        )

    def check_sources(self, column: Column, rows: np.ndarray) -> None:
        """A cell from an earlier wave must not depend on which of two rows for it came last."""
        if column.name == PREVIOUS and self._earlier is not None:
            return
        sources = column.sources[rows]
        sources = sources[(sources != rows) & (column.codes[rows] >= 0)]
        for source in sources[self._twins[sources] >= 0]:
            cells, twin = self._cells[self._rows.position(column.name)], self._twins[source]
            while twin >= 0 and cells.iloc[twin] in (cells.iloc[source], *BLANKS):
                twin = self._twins[twin]
            if twin >= 0:
                raise InputError(
                    f"{self.where(source)} repeats the person and wave of row "
                    f"{self._cells.index[twin]}, with another {column.name!r}. A later wave takes "
                    "that value, so delete one of the two rows."
                )

    def written(self, name: str, row: int) -> str:
        return str(self._cells[self._rows.position(name)].iloc[row])

    def _coded(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Each row's code, and the texts. A labelled id or date is known by its label."""
        cells = self._cells[position := self._rows.position(name)]
        codes, present = pd.factorize(cells.cat.codes.to_numpy(int))
        labels = self._rows.labels.get(position, {})
        return codes, [labels.get(text, text) for text in cells.cat.categories[present].tolist()]

    def _ids(self) -> tuple[np.ndarray, list[str]]:
        codes, texts = self._coded(self.settings.id)
        texts = [re.sub(r"(?<=[0-9])\.0$", "", t) if t.endswith(".0") else t for t in texts]
        same, ids = pd.factorize(np.array(texts, object))
        people = same[codes]
        if not self.is_text(self.settings.id):
            others = [name for at, name in enumerate(ids) if at != people[-1]]
            strays.check_last_id(self.where(-1), [*others, ids[people[-1]]])
        return people, list(ids)

    def _months(self) -> tuple[np.ndarray, list[waves.Months | None]]:
        name = self.settings.vintages or ""
        codes, texts = self._coded(name)
        texts = ["" if text in BLANKS else text for text in texts]
        months, times = waves.read_dates(f"{self.name}: column {name!r}", texts)
        self._times = times[codes]
        return codes, months

    def _is_among(self, position: int, names: list[str]) -> bool:
        return any(self._rows.position(name) == position for name in names)

    def _typed(self, positions: list[int], names: list[str]) -> dict[int, Column]:
        settings, rows = self.settings, self._rows
        marks = {at: decimal_mark(self._cells[at].cat.categories) for at in positions}
        evident = {mark for mark in marks.values() if mark}
        of_file = next(iter(evident)) if len(evident) == 1 and rows.delimiter else None
        if rows.delimiter == ",":  # A cell such as "1,3" elsewhere may be a list, and no number.
            of_file = None if "," in evident else "."
        spelled = {rows.position(name): name for name in reversed(names)}
        found = {}
        for at in positions:
            notation = Notation(
                settings.decimal or marks[at] or of_file,
                doubts_points=rows.delimiter == ";",
                has_true_numbers=rows.delimiter is None,
            )
            own = [codes for name, codes in settings.labels.items() if rows.position(name) == at]
            labels = rows.labels.get(at, {}), dict(ChainMap(*own))
            cells, kind = self._cells[at], self._kind(at)
            found[at] = typed(spelled[at], cells, kind, notation, self._missing(at), *labels)
        return found

    def is_text(self, name: str) -> bool:
        """Whether the study wants a column as it is written."""
        return self._is_among(self._rows.position(name.rpartition(".")[2]), self.settings.as_text)

    def _kind(self, position: int) -> Kind:
        settings = self.settings
        numeric = [settings.weight, settings.born, settings.age, *settings.bands]
        numeric += [question.human for question in self._questions if not question.choices]
        numeric += [
            name.rpartition(".")[2]
            for each in self._expressions
            for name, value, _ in each.compared
            if isinstance(value, int | float)
        ]
        if self._is_among(position, list(filter(None, numeric))):
            return "number"
        if self._is_among(position, settings.as_text):
            return "text"
        if self._is_among(position, [question.human or "" for question in self._questions]):
            return "either"
        if self._is_among(position, [settings.id]) and not all(map(str.isdigit, self.ids)):
            return "text"
        return "usual"

    def _missing(self, position: int) -> list[int | float | str]:
        missing, keys = self.settings.missing, [self.settings.id, self.settings.vintages]
        if isinstance(missing, list):
            return [] if self._is_among(position, list(filter(None, keys))) else missing
        return [c for name in missing if self._is_among(position, [name]) for c in missing[name]]

    def _follow_people(self, is_panel: bool) -> None:
        if self._times is not None:
            times = self._times
        elif len(self.ids) == len(self.people):
            times = np.zeros(len(self.people))
        else:
            names = [n for each in self.conditions for n in each.columns if PREVIOUS not in n]
            columns = {name: self._columns[self._rows.position(name)] for name in names}
            chosen = [
                columns[name].name
                for each in self.conditions
                for name, _, operator in each.compared
                if operator == "eq" and name in columns
            ]
            apart = [
                column
                for column in columns.values()
                if not pd.DataFrame({0: self.people, 1: column.codes}).duplicated().any()
            ]
            times = waves.inferred_times(self.name, apart, chosen)
        histories = waves.Histories(self.people, times)
        self._twins = histories.twins()
        for position, column in self._columns.items():
            if self._is_among(position, self.settings.carry):
                self._columns[position] = histories.carried(column)
        if is_panel:
            self._earlier = histories.previous_rows()

    def _check_comparisons(self) -> None:
        """A number is never equal to a text, so the condition would quietly hold for nobody."""
        for name, value, operator in (found for e in self._expressions for found in e.compared):
            column, is_test = self[name], operator in ("eq", "ne", "in", "notin")
            if not (is_test and column.is_numeric and value and isinstance(value, str)):
                continue
            if value not in column.labels.values() and all(c.shown != value for c in column.cells):
                raise InputError(
                    f"{self.name}: column {column.name!r} holds numbers, and none has the label "
                    f"{value!r}. In population.text and population.filter, compare it with a "
                    "number, without quotes."
                )
