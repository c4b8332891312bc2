"""Drawing a sample, arms and factors' levels. Whoever was drawn before keeps their place."""

import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sized
from dataclasses import replace
from itertools import chain

from harness._util.errors import InputError
from harness._util.output import tell
from harness.data.names import vintage_month
from harness.store.memory import Assignment, Draws, Unit
from harness.study.definitions import digest, sample_mark
from harness.study.design import Study, Variant
from harness.study.microdata.waves import Months
from harness.study.personas import Respondent

_Arm = tuple[str, Variant]
# How today's variant is recognised as an earlier one, surest first.
_SAME_ARM: tuple[Callable[[_Arm, _Arm], bool], ...] = (
    operator.eq,
    lambda one, other: one[1] == other[1],
    lambda one, other: one[0] == other[0],
    lambda one, other: True,
)


def sampled(
    study: Study, people: Mapping[str, Months | None], size: int, draws: Draws, is_live: bool
) -> tuple[dict[str, Months | None], Draws]:
    """A simple random sample of those who take part in the study's vintages, in the file's order.

    A larger one holds the smaller. A live study of waves cannot know who will take part later, so
    each month it fills the places of those who have left.
    """
    months = sorted(map(vintage_month, study.vintages))
    by_wave = is_live and None not in people.values()
    order = draws.samples.get(sample_mark(study), [])
    members: dict[str, set[str]] = {}
    for wave in [{month} for month in months] if by_wave else [set(months)]:
        ids = {name for name, own in people.items() if own is None or own & wave}
        if size > len(ids) and months[-1] in wave:
            raise InputError(
                f"population.sample is {size:,}, and there are only {len(ids):,} rows to draw from."
            )
        fresh = sorted(ids, key=lambda name: digest("sample", study.seed, name))
        chosen = [name for name in dict.fromkeys([*order, *fresh]) if name in ids][:size]
        if set(chosen) != set(fresh[:size]) and not by_wave:
            tell(
                "The table has changed, and the sample keeps those who were drawn before. For a "
                "draw from the table as it is now, change `seed` or use another --out."
            )
        order = list(dict.fromkeys([*order, *chosen]))
        for name in chosen:
            members.setdefault(name, set()).update(wave)
    drawn = {name: own for name, own in people.items() if name in members}
    if by_wave:
        drawn = {name: frozenset(members[name]) for name in drawn}
    return drawn, draws.model_copy(update={"samples": draws.samples | {sample_mark(study): order}})


def assigned(
    study: Study, people: Mapping[str, list[Respondent]], unit: Unit, draws: Draws
) -> tuple[list[Respondent], Draws]:
    """Each person's respondents, in that person's arm."""
    draw = next(
        (d for d in draws.assignments if not d.factor and _fits(d, study, unit, study.arms)), None
    )
    latest = _drawn(study, study.arms, people, unit, draw)
    names, arms = list(latest.namings[-1]), latest.arms
    found = [
        replace(each, variant=names[arms.get(each.id, arms[person])])
        for person, own in people.items()
        for each in own
    ]
    return found, _with(draws, draw, latest)


def with_levels(
    study: Study, people: Mapping[str, list[Respondent]], unit: Unit, draws: Draws
) -> tuple[dict[str, list[Respondent]], Draws]:
    """With each person's level of every factor that is drawn. Factors are drawn independently."""
    levels: dict[str, list[tuple[str, str]]] = {person: [] for person in people}
    used: set[str] = set()
    for name, factor in study.factor.items():
        if factor.assign != "random":
            continue
        options = {level: Variant(values={"": text}) for level, text in factor.levels.items()}
        free = [
            d
            for d in draws.assignments
            if d.factor not in ("", *used) and _fits(d, study, unit, options)
        ]
        # A factor that was renamed is known by its levels.
        renamed = (d for d in free if d.factor not in study.factor and options in d.namings)
        draw = next(chain((d for d in free if d.factor == name), renamed), None)
        latest = _drawn(study, options, people, unit, draw, draw.factor if draw else name)
        draws, names = _with(draws, draw, latest), list(latest.namings[-1])
        used.add(latest.factor)
        for person, own in levels.items():
            own.append((name, names[latest.arms[person]]))
    found = {
        person: [replace(each, levels=tuple(levels[person])) for each in own]
        for person, own in people.items()
    }
    return found, draws


def _drawn(
    study: Study,
    options: dict[str, Variant],
    people: Mapping[str, list[Respondent]],
    unit: Unit,
    draw: Assignment | None,
    factor: str = "",
) -> Assignment:
    """In a random order, each newcomer goes to the option that has fewest of their stratum."""
    namings, arms = (draw.namings, dict(draw.arms)) if draw else ([], {})
    naming = _naming(options, namings)
    seed, counts = (study.seed, factor) if factor else study.seed, Counter[object]()
    for person in sorted(people, key=lambda p: (p not in arms, digest("order", seed, p))):
        stratum = tuple(map(people[person][0].persona.attribute, study.strata))
        if person not in arms:
            ranks = [
                (counts[stratum, number], counts[number], digest(seed, person, name), number)
                for number, name in enumerate(naming)
            ]
            arms[person] = min(ranks)[-1]
        counts.update([(stratum, arms[person]), arms[person]])
    return Assignment(
        seed=study.seed,
        strata=study.strata,
        unit=draw.unit if draw else unit,
        namings=[*(each for each in namings if each != naming), naming],
        arms=arms,
        factor=factor,
    )


def _with(draws: Draws, earlier: Assignment | None, latest: Assignment) -> Draws:
    others = [each for each in draws.assignments if each is not earlier]
    return draws.model_copy(update={"assignments": [*others, latest]})


def _fits(draw: Assignment, study: Study, unit: Unit, options: Sized) -> bool:
    return (
        draw.unit in (unit, "reading")
        and draw.seed == study.seed
        and set(draw.strata) == set(study.strata)
        and len(draw.namings[-1]) == len(options)
    )


def _naming(variants: dict[str, Variant], earlier: list[dict[str, Variant]]) -> dict[str, Variant]:
    """`variants` in the order of the arms that they stand for, through any renaming or edit."""
    if not earlier:
        return variants
    if variants in earlier:
        return earlier[earlier.index(variants)]
    free, found = list(variants.items()), {}
    for is_same in _SAME_ARM:
        for number, arm in enumerate(earlier[-1].items()):
            match = next((each for each in free if is_same(arm, each)), None)
            if match and number not in found:
                found[number] = match
                free.remove(match)
    return dict(found[number] for number in sorted(found))
