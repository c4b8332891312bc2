"""Drawing a sample and random arms. Whoever was drawn before keeps their place."""

import operator
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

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
    """Each person's respondents, in that person's arm.

    In a random order, each newcomer goes to the arm that has fewest of their stratum.
    """
    draw = next((each for each in draws.assignments if _is_draw_of(study, unit, each)), None)
    namings, arms = (draw.namings, dict(draw.arms)) if draw else ([], {})
    naming = _naming(study.variants, namings)
    names, counts = list(naming), Counter[object]()
    for person in sorted(people, key=lambda p: (p not in arms, digest("order", study.seed, p))):
        stratum = tuple(map(people[person][0].persona.attribute, study.strata))
        if person not in arms:
            ranks = [
                (counts[stratum, number], counts[number], digest(study.seed, person, name), number)
                for number, name in enumerate(names)
            ]
            arms[person] = min(ranks)[-1]
        counts.update([(stratum, arms[person]), arms[person]])
    found = [
        replace(each, variant=names[arms.get(each.id, arms[person])])
        for person, own in people.items()
        for each in own
    ]
    namings = [*(each for each in namings if each != naming), naming]
    latest = Assignment(
        seed=study.seed,
        strata=study.strata,
        unit=draw.unit if draw else unit,
        namings=namings,
        arms=arms,
    )
    others = [each for each in draws.assignments if each is not draw]
    return found, draws.model_copy(update={"assignments": [*others, latest]})


def _is_draw_of(study: Study, unit: Unit, draw: Assignment) -> bool:
    return (
        draw.unit in (unit, "reading")
        and draw.seed == study.seed
        and set(draw.strata) == set(study.strata)
        and len(draw.namings[-1]) == len(study.variants)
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
