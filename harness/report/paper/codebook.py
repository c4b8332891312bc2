"""The meaning and unit of each column in `results/`. The words are in `columns/`."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.data.rows import spelled
from harness.report.paper import units
from harness.results.answers import factor_in_explanations
from harness.results.results import Results

Wording = str | list[str]
"""A meaning, or a meaning and a unit."""


@dataclass(frozen=True)
class Entry:
    column: str
    meaning: str = ""
    """Empty for a column that is not known, as in a file that the user put there."""
    unit: str = ""
    codes: Mapping[str, str] = field(default_factory=dict)
    """The words that the column's values stand for."""


class Codebook:
    """The columns' meanings, in the terms of one run's questions and personas."""

    def __init__(self, run: Results) -> None:
        self._run = run
        book: dict[str, dict[str, Any]] = {"file": {}, "shared": {}, "part": {}}
        for path in sorted(Path(__file__).with_name("columns").glob("*.toml")):
            for kind, lines in tomllib.loads(path.read_text("utf-8")).items():
                book[kind] |= lines
        self._files: dict[str, dict[str, Wording]] = book["file"]
        self._shared: dict[str, Wording] = book["shared"]
        self._parts: dict[str, Wording] = book["part"]

    def entries(self, stem: str, columns: Sequence[str]) -> list[Entry]:
        """An entry for each of these columns of the file `stem`."""
        kind, _, suffix = stem.partition("-")
        sections = [own for files, own in self._files.items() if re.fullmatch(files, kind)]
        if not sections:
            return list(map(Entry, columns))
        known = {name: text for own in (self._shared, *sections) for name, text in own.items()}
        terms = self._terms(self._questions_of(suffix, columns))
        theirs = self._respondents_columns(columns) if stem == "responses" else {}
        if stem == "explanations":
            theirs = self._factors_columns(factor_in_explanations)
        return [theirs.get(name) or self._entry(name, known, terms) for name in columns]

    def _questions_of(self, suffix: str, columns: Sequence[str]) -> list[str]:
        """A file has a column of questions, or is named for one, or else is about `data.target`."""
        names = self._run.numeric_questions
        if suffix:
            own = [suffix, suffix.rpartition("--")[0]]
        else:
            own = [name for name in names if self._run.question(name).asked.is_data_target]
        return names if "question" in columns else [n for n in own if n in names][:1] or names

    def _entry(self, column: str, known: Mapping[str, Wording], terms: Mapping[str, str]) -> Entry:
        for pattern in sorted(known, key=lambda pattern: pattern != column):
            if match := re.fullmatch(pattern, column):
                return _worded(column, known[pattern], match.groups(), terms)
        for part, wording in self._parts.items():
            if match := re.fullmatch(rf"(?:(.+)_)?{part}", column):
                name = str(known.get(f"of {match[1]}" if match[1] else "of", match[1] or ""))
                if name and (whole := self._entry(name, known, terms)).meaning:
                    return _worded(column, wording, [name, whole.unit], terms)
        return Entry(column)

    def _terms(self, names: Sequence[str]) -> dict[str, str]:
        """What the placeholders of `columns/` stand for."""
        study = self._run.study
        questions = {name: self._run.question(name) for name in names}

        def each(describe: Callable[[Results], str]) -> str:
            found = {name: describe(question) for name, question in questions.items()}
            if len(set(found.values())) > 1:
                return "; ".join(f"for {name}, {text}" for name, text in found.items())
            return next(iter(found.values()), "none, since no answer is a number")

        high, low = study.gap or ("the first of a pair", "the second")
        return {
            "unit": each(units.unit),
            "difference": each(partial(units.unit, of_difference=True)),
            "point": each(units.point),
            "summary": each(units.summary),
            "high": high,
            "low": low,
        }

    def _respondents_columns(self, columns: Sequence[str]) -> dict[str, Entry]:
        """The factors, and the user's table's. One of those with a name of ours gains `_own`."""
        study, found = self._run.study, {}
        population = study.population
        source = f"in {population.file.name}" if population else "as an attribute of the persona"
        names = {name for persona in study.persona.values() for name in persona.attributes}
        labels = {
            spelled(k, names): v for k, v in (population.labels if population else {}).items()
        }
        if study.documents and study.documents.each:
            names -= {"reader", "document_date"}
        for name in names:
            entry = Entry(name, f"The respondent's {name}, {source}.", f"as {source}")
            if codes := labels.get(name):
                listed = "; ".join(f"{code} = {label}" for code, label in codes.items())
                entry = replace(entry, unit=listed, codes=codes)
            if f"{name}_own" in columns and f"{name}_own" not in names:
                found[f"{name}_own"] = replace(entry, column=f"{name}_own")
            elif name != "weight":
                found[name] = entry
        return found | self._factors_columns(str)

    def _factors_columns(self, heading: Callable[[str], str]) -> dict[str, Entry]:
        entries = (
            Entry(heading(name), f"The level of the factor {name}.", ", ".join(factor.levels))
            for name, factor in self._run.study.factor.items()
        )
        return {entry.column: entry for entry in entries}


def _worded(
    column: str, wording: Wording, groups: Sequence[str], terms: Mapping[str, str]
) -> Entry:
    texts = [wording] if isinstance(wording, str) else wording
    meaning, unit = [*(text.format(*groups, **terms) for text in texts), "text"][:2]
    return Entry(column, meaning, unit)
