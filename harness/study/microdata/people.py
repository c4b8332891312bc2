"""The rows of a survey that a study uses, as respondents."""

import re
from collections.abc import Collection, Mapping
from itertools import combinations

import jinja2
import numpy as np
import pandas as pd

from analysis.population.codes import code_text
from harness._util.errors import InputError
from harness._util.output import tell
from harness.data.numbers import number
from harness.study.design import Study
from harness.study.microdata import expressions
from harness.study.microdata.columns import Cell, Column
from harness.study.microdata.real_answers import check_real_answers
from harness.study.microdata.survey import Survey
from harness.study.microdata.waves import Months
from harness.study.personas import Persona, Respondent
from harness.study.population import Population
from harness.study.templates import render_text

_OLDEST = 120
_FIRST_BIRTH = 1900


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _allows_blank(column: str, texts: str) -> bool:
    return bool(re.search(rf"\b{re.escape(column)}\W*(is (not |un)?defined|default|d\()", texts))


class People:
    """Those who pass the filter and take part in one of `months`. No other row is checked."""

    def __init__(self, study: Study, settings: Population, months: Collection[str]) -> None:
        self._study, self._settings, self._months = study, settings, frozenset(months)
        self._survey = Survey(study, settings, study.located(settings.file))
        self._texts: dict[tuple[int, ...], str | None] = {}
        self._in_text = self._survey.read_by(self._survey.text)
        self._kept = {column.name: column for column in self._survey.kept} | {
            f"{expressions.PREVIOUS}.{column.name}": column
            for name, column in self._in_text.items()
            if "." in name
        }
        rows = self._with_weight(self._chosen())
        self._check_cells(rows)
        rows = self._without_blanks(rows)
        if not len(rows):
            raise InputError(
                f"No row of {self._survey.name} is left to ask. Check population.filter"
                + (", and the study's vintages." if settings.vintages else ".")
            )
        self._rows = self._by_person(rows)
        if settings.vintages:
            self._tell_empty_months(rows)
        for name, question in study.question.items():
            if question.human:
                column = self._survey[question.human]
                check_real_answers(self._survey.name, name, question, column, rows)

    @property
    def taking_part(self) -> dict[str, Months | None]:
        """Each person's months, in the file's order. None stands for all."""
        if self._survey.months is None:
            return dict.fromkeys(self._rows)
        return {
            name: frozenset().union(*map(self._months_of, rows))
            for name, rows in self._rows.items()
        }

    def respondents(self, chosen: Mapping[str, Months | None]) -> list[Respondent]:
        found = []
        for name, months in chosen.items():
            first, *later = self._rows[name]
            waves: dict[str, Persona] = {}
            for row in later:
                waves |= dict.fromkeys(
                    sorted(self._months_of(row) & self._months), self._persona(row)
                )
            found.append(Respondent(name, self._persona(first, waves), months, is_sampled=True))
        return found

    def labels(self, respondents: list[Respondent]) -> dict[str, dict[str, str]]:
        """The study's labels, and the file's for the codes that these respondents have."""
        rows = [row for each in respondents for row in self._rows.get(each.id, ())]
        found = dict(self._settings.labels)
        for column in self._survey.kept:
            values = (column.cells[code].value for code in np.unique(column.codes[rows]))
            codes = [code for code in map(code_text, values) if code in column.labels]
            spelled = [name for name in found if name.casefold() == column.name.casefold()]
            if codes:
                name = spelled[0] if spelled else column.name
                found[name] = {code: column.labels[code] for code in codes} | found.get(name, {})
        return found

    def _months_of(self, row: int) -> Months:
        if self._survey.months is None:
            return frozenset()
        codes, months = self._survey.months
        return months[codes[row]] or frozenset()

    def _tell_empty_months(self, rows: np.ndarray) -> None:
        if empty := sorted(self._months.difference(*map(self._months_of, rows))):
            tell(f"{self._survey.name} has nobody to ask in {', '.join(empty)}.")

    def _chosen(self) -> np.ndarray:
        """A row whose flaw leaves it in doubt is refused, unless another condition rules it out."""
        survey, rows = self._survey, np.arange(len(self._survey.people))
        if survey.months:
            codes, months = survey.months
            rows = rows[np.array([not own or bool(own & self._months) for own in months])[codes]]
        errors = np.full(len(survey.people), None, object)
        for condition in survey.conditions:
            columns = survey.read_by(condition)
            keys = pd.DataFrame(
                {"": 0} | {n: c.codes[rows] for n, c in columns.items()}, index=rows
            )
            groups = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
            stays = np.ones(groups.max(initial=-1) + 1, bool)
            raised = np.full(len(stays), None, object)
            for group, at in zip(*np.unique(groups, return_index=True), strict=True):
                cells = {name: column[rows[at]] for name, column in columns.items()}
                if any(cell.flaw for cell in cells.values()):
                    continue
                try:
                    stays[group] = condition.holds({n: cell.shown for n, cell in cells.items()})
                except Exception as error:
                    raised[group] = str(error)
            errors[rows] = np.where(pd.isna(raised)[groups], errors[rows], raised[groups])
            rows = rows[stays[groups]]
        for row in rows[pd.notna(errors[rows])][:1]:
            raise InputError(f"{survey.where(row)}: population.filter: {errors[row]}")
        return np.asarray(rows)

    def _with_weight(self, rows: np.ndarray) -> np.ndarray:
        if not self._settings.weight:
            return rows
        column = self._survey[self._settings.weight]
        is_zero = column.where(cell.value == 0 for cell in column.cells)[rows]
        if is_zero.any():
            tell(f"{self._survey.name}: nobody is asked for {_rows(is_zero.sum())} of no weight.")
        return np.asarray(rows[~is_zero])

    def _check_cells(self, rows: np.ndarray) -> None:
        survey, settings = self._survey, self._settings

        def refuse(column: Column, flags: list[bool], problem: str = "") -> None:
            if len(wrong := rows[column.where(flags)[rows]]):
                raise survey.refusal(column, wrong, problem)

        def refuse_outside(name: str, low: float, high: float, problem: str) -> None:
            cells = survey[name].cells
            values = [number(c.text) if isinstance(c.value, str) else c.value for c in cells]
            outside = [isinstance(v, int | float) and (v < low or v > high) for v in values]
            refuse(survey[name], outside, problem)

        weight = [survey[settings.weight]] if settings.weight else []
        in_filter = [c for each in survey.conditions for c in survey.read_by(each).values()]
        for column in (*in_filter, *weight, *self._in_text.values(), *survey.kept):
            refuse(column, [bool(cell.flaw) for cell in column.cells])
            survey.check_sources(column, rows)
        if settings.weight:
            refuse_outside(settings.weight, 0, np.inf, "is a weight below zero")
        ages = [name for name in expressions.told_as_ages(settings.text) if name in self._in_text]
        ages += [column.name for column in survey.kept if column.name.casefold() == "age"]
        for name in [*ages, *filter(None, [settings.age])]:
            if not survey.is_text(name):
                problem = "is not an age, unless you list the column in as_text"
                refuse_outside(name, 0, _OLDEST, problem)
        if settings.born:
            last_year = int(max(self._months)[:4])
            refuse_outside(settings.born, _FIRST_BIRTH, last_year, "is not a year of birth")
        for heading, labels in settings.labels.items():
            for name, column in self._in_text.items():
                if name.rpartition(".")[2].casefold() == heading.casefold():
                    self._check_labels(heading, labels, column, rows)
        for row in rows if survey.months else ():
            if survey.months and survey.months[1][survey.months[0][row]] is None:
                text = survey.written(settings.vintages or "", row)
                raise InputError(
                    f"{survey.where(row)}: its {settings.vintages!r} is not a vintage such as "
                    f"2021-10 or 2021Q4, but {text[:40]!r}. Correct it, or leave the row out with "
                    "population.filter."
                )

    def _check_labels(
        self, heading: str, labels: Mapping[str, str], column: Column, rows: np.ndarray
    ) -> None:
        """Labels for some codes only would show the others as bare numbers, by an oversight.

        That is meant where the file itself writes a label among numbers, as in "89 or older".
        """
        has_some = any(cell.text in labels.values() for cell in column.cells)

        def lacks_label(cell: Cell) -> bool:
            if cell.value is None or {code_text(cell.value), cell.text} & column.labels.keys():
                return False
            return not has_some or cell.text.startswith("-")

        for row in rows[column.where(map(lacks_label, column.cells))[rows]][:1]:
            raise InputError(
                f"{self._survey.where(column.sources[row])}: population.labels has no {heading} "
                f"{column[row].value!r}. Add its label or, if it stands for no answer, list it in "
                "population.missing."
            )

    def _without_blanks(self, rows: np.ndarray) -> np.ndarray:
        survey, settings = self._survey, self._settings
        kept, texts = [], " ".join(self._study.texts)
        needed = [name for name in self._study.columns_asked if not _allows_blank(name, texts)]
        needed += filter(None, [settings.weight, settings.meeting])
        for row in rows.tolist():
            blanks = []
            if self._text(row) is None:
                blanks = [name for name, column in self._in_text.items() if column[row].is_blank]
            blanks += [name for name in needed if survey[name][row].is_blank]
            if settings.vintages and not self._months_of(row):
                blanks.append(settings.vintages)
            if not blanks:
                kept.append(row)
            elif settings.blank == "refuse":
                carry = ", or list the column in `carry` if a panel asks it only once"
                if blanks[0].casefold() in map(str.casefold, settings.carry):
                    carry = ", since no earlier row of this person has one to carry"
                raise InputError(
                    f'{survey.where(row)} has no {blanks[0]!r}. Set blank = "skip" under '
                    f"[population] to leave such rows out{carry}. "
                    "A text can also word them otherwise, with "
                    f"{{% if {blanks[0]} is defined %}}."
                )
        if skipped := len(rows) - len(kept):
            tell(f"{survey.name}: nobody is asked for {_rows(skipped)} with a blank.")
        return np.array(kept, int)

    def _text(self, row: int) -> str | None:
        """None if it needs a column that is blank."""
        key = tuple(column.codes[row] for column in self._in_text.values())
        if key not in self._texts:
            shown = {name: column[row].shown for name, column in self._in_text.items()}
            where = f"{self._survey.where(row)}: population.text"
            try:
                text = render_text(self._settings.text, expressions.template_values(shown), where)
            except InputError as error:
                has_blank = any(value is None for value in shown.values())
                if not (isinstance(error.__cause__, jinja2.UndefinedError) and has_blank):
                    raise
                text = None
            if text == "":
                raise InputError(f"{where} comes out empty.")
            self._texts[key] = text
        return self._texts[key]

    def _by_person(self, rows: np.ndarray) -> dict[str, list[int]]:
        """Each one's rows, oldest first."""
        survey, found = self._survey, dict[str, list[int]]()
        for row in rows.tolist():
            name = survey.ids[survey.people[row]]
            if not name or len(name) > 100 or not name.isprintable() or "\ufffd" in name:
                raise InputError(
                    f"{survey.where(row)}: the id {name[:40]!r} in column {self._settings.id!r} is "
                    "not 1 to 100 printable characters. If the row is no person, delete it."
                )
            found.setdefault(name, []).append(row)
        for name, own in found.items():
            for first, second in combinations(own, 2):
                if survey.months is None or self._months_of(first) & self._months_of(second):
                    raise self._repeated(name, first, second)
            if len(own) > 1:
                own.sort(key=lambda row: min(self._months_of(row)))
        return found

    def _repeated(self, name: str, first: int, second: int) -> InputError:
        remedy = (
            "If the table has a row for each person and wave, name the column of dates in "
            "population.vintages, or choose one wave with population.filter."
        )
        if self._settings.vintages:
            remedy = "Both take part in the same month. Leave one out with population.filter."
        earlier = self._survey.where(first).rpartition(", ")[2]
        return InputError(
            f"{self._survey.where(second)} repeats the id {name!r} of {earlier}. {remedy}"
        )

    def _persona(self, row: int, waves: Mapping[str, Persona] | None = None) -> Persona:
        survey, weight = self._survey, self._settings.weight
        return Persona.model_validate(
            {
                "text": self._text(row),
                "born": self._born(row),
                "weight": survey[weight][row].value if weight else 1,
                "attributes": {name: column[row].value for name, column in self._kept.items()},
                "waves": waves or {},
            }
        )

    def _born(self, row: int) -> str | None:
        """The middle of the year of birth. An age is as of the wave in which it was given."""
        settings, survey = self._settings, self._survey
        usual = next((c.name for c in survey.kept if c.name.casefold() == "age"), None)
        if not (name := settings.born or settings.age or usual):
            return None
        if not isinstance(value := survey[name][row].value, int | float):
            return None
        then = min(self._months_of(survey[name].sources[row]) or [self._study.first_month])
        year = int(value if settings.born else int(then[:4]) - value)
        return f"{year}-07" if year >= _FIRST_BIRTH else None
