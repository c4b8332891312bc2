"""What a declared contrast compares, and whether the study can give it."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from analysis.population.codes import code_text
from analysis.population.groups import AGE_BANDS, grouped
from harness._util.errors import InputError, unknown
from harness.data.rows import spelled
from harness.study.design import Contrast, Study
from harness.study.personas import NOBODY, Persona

_KEYS = {
    "personas": "persona",
    "turns": "turn",
    "variants": "variant",
    "models": "model",
    "vintages": "vintage",
}
FACTOR, COLUMN = "factor", "column"


class Dimension(NamedTuple):
    """`high` less `low`."""

    kind: str
    """A label of the answers, such as "turn", or else `FACTOR` or `COLUMN`."""
    name: str
    high: str
    low: str


def dimensions(study: Study, contrast: Contrast) -> list[Dimension]:
    found = [
        Dimension(kind, kind, *pair)
        for key, kind in _KEYS.items()
        if (pair := getattr(contrast, key))
    ]
    for name, (high, low) in contrast.levels.items():
        kind = FACTOR if name in study.factor else COLUMN
        found.append(Dimension(kind, name, code_text(high), code_text(low)))
    return found


def is_of_personas(study: Study, contrast: Contrast) -> bool:
    """Whether it is a gap, or what two variants change in the gap or in one persona.

    Those also show among the gap's diagnostics. Any other contrast covers all the respondents.
    """
    if {each.kind for each in dimensions(study, contrast)} - {"persona", "variant"}:
        return False
    return bool(
        contrast.personas or study.gap or study.has_many_respondents or not study.personas[1:]
    )


def sides(study: Study, values: pd.Series, dimension: Dimension) -> pd.Series:
    """For each value of a column, `high`, `low` or nothing. Each is a code, label or band."""
    population, name = study.population, dimension.name
    labels, bands = (population.labels, population.bands) if population else ({}, {})
    is_age = name.casefold() == ((population and population.age) or "age").casefold()
    cuts = bands.get(spelled(name, bands), AGE_BANDS if is_age else ())
    names = grouped(values, cuts, labels.get(spelled(name, labels))).astype(str)
    codes = values.map(code_text, na_action="ignore")
    found = pd.Series(None, values.index, object)
    for level in dimension.high, dimension.low:
        found[(codes == level) | (names == level)] = level
    return found


def check_contrasts(study: Study, known: Mapping[str, Collection[str]]) -> None:
    """`study` has its respondents. `known` are all the models and vintages that it may have."""
    columns = {name for each in study.persona.values() for name in each.attributes}
    for name in columns.intersection(study.factor):
        raise InputError(f"The factor {name!r} has the name of a column. Give it another.")
    for name, contrast in study.contrasts.items():
        for problem in _problems(study, contrast, known):
            raise InputError(f"The contrast {name!r} cannot be computed. {problem}")


def _problems(
    study: Study, contrast: Contrast, known: Mapping[str, Collection[str]]
) -> Iterator[object]:
    each = dimensions(study, contrast)
    if not 1 <= len(each) <= 2:
        yield (
            f"It names {len(each) or 'no'} pairs, and needs one or two, from {', '.join(_KEYS)} "
            "and levels."
        )
    if not (study.coding or any(question.is_numeric for question in study.questions.values())):
        yield "No question's answer counts as a number. Give its choices scores."
    turns = {turn.name: turn.ask for turn in study.turn}
    names: dict[str, Collection[str]] = {"persona": study.persona, "turn": turns, **known}
    names["variant"] = study.arms
    for dimension in each:
        kind, name, *pair = dimension
        if pair[0] == pair[1]:
            yield f"It compares {pair[0]!r} with itself."
        if kind == COLUMN:
            yield from _column_problems(study, dimension)
            continue
        present = study.factor[name].levels if kind == FACTOR else names[kind]
        for level in (level for level in pair if level not in present):
            yield unknown("level" if kind == FACTOR else kind, level, present)
    if contrast.turns:
        high, low = (turns[name] for name in contrast.turns)
        coded = ({t.name for t in study.turns_coded(each)} for each in study.coding.values())
        are_coded = any(set(contrast.turns) <= own for own in coded)
        if not (are_coded or any(study.questions[q].is_numeric for q in set(high) & set(low))):
            yield "Its two turns ask no question in common whose answer is a number."
    if contrast.personas and set(contrast.turns or ()) & set(study.shuffle):
        yield "Each persona has one order of the shuffled turns, which could pass for its gap."
    if contrast.personas and contrast.variants and study.assign == "random":
        yield "Each persona is drawn into one side only, so its gap cannot be had on both."


def _column_problems(study: Study, dimension: Dimension) -> Iterator[object]:
    people: list[Persona] = [each for name, each in study.persona.items() if name != NOBODY]
    people += [wave for each in people for wave in each.waves.values()]
    columns = {name for each in people for name in each.attributes}
    if spelled(dimension.name, columns) not in columns:
        yield unknown("factor or column", dimension.name, [*study.factor, *columns])
    values = pd.Series([each.attribute(dimension.name) for each in people]).infer_objects()
    found = set(sides(study, values, dimension).dropna())
    for level in {dimension.high, dimension.low} - found:
        yield f"No respondent has {level!r} in the column {dimension.name!r}."
